//! Values that enter and leave a function: parameters, results, calls and inline assembly.
//!
//! A wide integer crosses as a group of words. How a vector crosses is up to [`super::vector`].

use super::emitter::{Parts, Split};
use super::rebuild::{Rebuild, Step, refusal};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{Block, CallSite, Constraint, Grouping, InlineAsm, Op, Param, Passing, Signature, Tail, Type, Value};

impl Rebuild<'_> {
    pub fn params(&mut self) -> Result<()> {
        let old = self.old;
        let signature = self.signature(old.signature, Op::Param, Op::Return)?;
        self.out.vectors.are_results = false;
        let function = &mut *self.out.function;
        function.signature = signature;
        let first = function.insts.next_id();
        for (position, param) in signature.params.range().enumerate() {
            function.param(function.param_pool[param].ty, position as u32);
        }
        self.receive(old.block_insts(Block(0)).take_while(|&value| old.op(value) == Op::Param), first);
        Ok(())
    }

    pub fn exit(&mut self, operands: &[Split]) -> Result<()> {
        if self.step == Step::Vectors {
            self.out.cross_call(self.old.signature)?;
        }
        self.out.vectors.are_results = true;
        self.send_all(operands, self.old.signature.results);
        self.out.function.operation(Op::Return, 0, Type::VOID, self.values);
        Ok(())
    }

    pub fn call(&mut self, value: Value, operands: &[Split]) -> Result<()> {
        let old = self.old;
        let site = old.calls[old.insts[value].table_index()];
        let signature = self.signature(site.signature, Op::Call, Op::Call)?;
        self.out.vectors.are_results = false;
        self.send_all(&operands[1..], site.signature.params);
        self.out.vectors.are_results = true;
        let callee = self.out.low(operands[0].parts);
        let first = self.out.function.call(CallSite { signature, ..site }, callee, self.values);
        if value == self.forwarded {
            self.values.clear();
            self.values.extend((0..signature.results.len()).map(|index| first.result(index)));
            self.out.function.operation(Op::Return, 0, Type::VOID, self.values);
        } else {
            self.receive(old.results_of(value), first);
        }
        Ok(())
    }

    /// The tail call whose results a block returns in the form in which they arrive. Converting those there and back
    /// would keep the call from being a jump.
    pub fn forwarded_call(&self, block: Block) -> Option<Value> {
        let (old, exit) = (self.old, self.old.terminator(block));
        let (call, site) =
            (old.op(exit) == Op::Return).then(|| old.last_call(old.blocks[block].insts.start..exit.0))??;
        let form = |signature: Signature| {
            (signature.convention, signature.fixed_params.is_some(), self.out.function.params(signature.results))
        };
        let returns_results = old.results_of(call).eq(old.operands(exit).iter().copied());
        (site.tail != Tail::Never && returns_results && form(site.signature) == form(old.signature)).then_some(call)
    }

    /// Calls a function of the compiler's runtime or the C library on scalars of any type.
    pub fn call_runtime(&mut self, name: &'static str, operands: &[Split], result: Type) -> Result<Parts> {
        let pool = &mut self.out.function.param_pool;
        let params = Span::append(pool, operands.iter().map(|operand| Param::from(operand.ty)));
        let results = Span::append(pool, [Param::from(result)]);
        let signature = self.signature(Signature { params, results, ..Signature::default() }, Op::Call, Op::Call)?;
        self.values.clear();
        self.send_all(operands, params);
        let symbol = self.out.function.runtime_symbol(name);
        let callee = self.out.function.symbol(symbol, 0);
        let first = self.out.function.call(CallSite { signature, ..CallSite::default() }, callee, self.values);
        Ok(match self.float_carrier(result) {
            Some(_) => self.unpack_float(first),
            None => self.out.collect(signature.results.len(), |_, index| first.result(index)),
        })
    }

    /// Repeats the constraint of a wide operand for each of its words.
    pub fn inline_asm(&mut self, value: Value, operands: &[Split]) -> Result<()> {
        let old = self.old;
        self.out.cross_assembly();
        let source = &old.assembly[old.insts[value].table_index()];
        let mut assembly = InlineAsm { outputs: Vec::new(), inputs: Vec::new(), ..source.clone() };
        let (mut results, mut places) = (Vec::new(), Vec::new());
        for (result, constraint) in old.results_of(value).zip(&source.outputs) {
            let (ty, count) = self.assembly_carrier(old.ty(result), source, constraint)?;
            places.push(Span::append(&mut results, std::iter::repeat_n(ty, count)));
            assembly.outputs.extend(std::iter::repeat_n(constraint, count).cloned());
        }
        for (&operand, constraint) in operands.iter().zip(&source.inputs) {
            let (_, count) = self.assembly_carrier(operand.ty, source, constraint)?;
            let tie = constraint.tied_to.map(|output| places[output as usize]);
            if tie.is_some_and(|tie| tie.len() != count) {
                return Err(Error::unsupported("inline assembly that ties operands of different widths"));
            }
            let word = |n| Constraint { tied_to: tie.map(|tie| tie.start + n), ..constraint.clone() };
            assembly.inputs.extend((0..count as u32).map(word));
            self.send(operand, Passing::Plain);
        }
        let first = self.out.function.inline_asm(assembly, self.values, &results);
        self.receive(old.results_of(value), first);
        Ok(())
    }

    /// A text can name the words of an integer, but not the parts of anything else.
    fn assembly_carrier(&self, ty: Type, assembly: &InlineAsm, constraint: &Constraint) -> Result<(Type, usize)> {
        let carrier = self.carrier(ty, Op::InlineAsm)?;
        let splits = if assembly.has_code() { ty.is_integer() } else { !constraint.codes.starts_with('{') };
        if carrier.1 == 1 || splits { Ok(carrier) } else { Err(refusal(Op::InlineAsm, ty)) }
    }

    /// The type and the number of the values in which one of type `ty` crosses.
    pub fn carrier(&self, ty: Type, op: Op) -> Result<(Type, usize)> {
        self.check(ty, op)?;
        match ty.is_vector() {
            false => Ok(self.float_carrier(ty).map_or(self.shape(ty), |carrier| (carrier, 1))),
            true if self.keeps(ty) => Ok((ty, 1)),
            true => self.out.vector_carrier(ty, op),
        }
    }

    fn signature(&mut self, old: Signature, takes: Op, gives: Op) -> Result<Signature> {
        if self.step == Step::Vectors {
            self.out.vectors.are_results = false;
            self.out.cross_call(old)?;
        }
        let declared = |fixed| self.count(Span { end: old.params.start + fixed, ..old.params }, takes);
        let fixed_params = old.fixed_params.map(declared).transpose()?;
        let (params, results) =
            (self.param_list(old.params, takes, false)?, self.param_list(old.results, gives, true)?);
        Ok(Signature { params, results, fixed_params, ..old })
    }

    /// How many values `params` become.
    fn count(&self, params: Span, op: Op) -> Result<u32> {
        self.out.function.params(params).iter().map(|param| Ok(self.carrier(param.ty, op)?.1 as u32)).sum()
    }

    fn param_list(&mut self, params: Span, op: Op, are_results: bool) -> Result<Span> {
        if self.out.function.params(params).iter().all(|param| self.keeps(param.ty)) {
            return Ok(params);
        }
        self.out.vectors.are_results = are_results;
        let start = self.out.function.param_pool.len();
        for index in params.range() {
            let param = self.out.function.param_pool[index];
            let (ty, count) = self.carrier(param.ty, op)?;
            let word = Param { in_register: param.in_register, ..Param::from(ty) };
            let mut first = Param { ty, ..param };
            if param.ty.is_vector() && self.step == Step::Vectors {
                self.out.place_vector(param.ty, count, &mut first);
            } else if count > 1 {
                // A vector's first lane has the alignment that the whole asks of the results' memory.
                let align_log2 = ((2 * ty.bytes()).ilog2() as u8).max(if are_results { param.align_log2 } else { 0 });
                first = Param { grouping: Grouping::Words, size: count as u32, align_log2, ..word };
            }
            self.place_float(param.ty, are_results, &mut first);
            if param.grouping == Grouping::Members {
                let size = self.count(Span::new(index, index + param.size as usize), op)?;
                first = Param { grouping: Grouping::Members, size, align_log2: param.align_log2, ..first };
            }
            let carriers = (0..count as u32).map(|n| Param {
                offset: param.offset.saturating_add(n * ty.bytes()),
                ..if n == 0 { first } else { word }
            });
            let carriers = Span::append(&mut self.out.function.param_pool, carriers);
            if self.step == Step::Vectors {
                self.out.pair_pieces(carriers);
            }
        }
        Ok(Span::new(start, self.out.function.param_pool.len()))
    }

    fn send_all(&mut self, operands: &[Split], params: Span) {
        for (&operand, param) in operands.iter().zip(params.range()) {
            self.send(operand, self.out.function.param_pool[param].passing);
        }
    }

    /// Appends the carriers of `value` to the operands of the instruction being made.
    pub fn send(&mut self, value: Split, passing: Passing) {
        let parts = match (self.step, passing) {
            _ if self.keeps(value.ty) => value.parts,
            (Step::Vectors, _) => self.out.send_vector(value),
            _ if let Some(carrier) = self.float_carrier(value.ty) => self.pack_float(value.parts, carrier),
            (_, Passing::ZeroExtended | Passing::SignExtended) => {
                self.out.extend(value, passing == Passing::SignExtended)
            }
            _ => value.parts,
        };
        self.values.extend((0..parts.len()).map(|index| self.out.at(parts, index)));
    }

    /// Defines old values by their carriers, which lie in a row from `next` on.
    pub fn receive(&mut self, values: impl Iterator<Item = Value>, mut next: Value) {
        for value in values {
            let ty = self.old.ty(value);
            if self.float_carrier(ty).is_some() {
                let parts = self.unpack_float(next);
                self.define(value, parts);
                next = next.result(1);
                continue;
            }
            let count = self.carrier(ty, Op::Result).map_or(1, |carrier| carrier.1);
            let mut parts = self.out.collect(count, |_, index| next.result(index));
            if !self.keeps(ty) && ty.is_vector() {
                parts = self.out.receive_vector(ty, parts);
            }
            self.define(value, parts);
            next = next.result(count);
        }
    }
}
