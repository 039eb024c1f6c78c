//! Values that enter and leave a function: parameters, results, calls and inline assembly.

use super::emitter::{Parts, Split};
use super::rebuild::{Rebuild, refusal};
use super::results::have_moved;
use super::splitting::Step;
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{Block, CallSite, Constraint, InlineAsm, Op, Param, Passing, Signature, Tail, Type, Value};

impl Rebuild<'_> {
    pub fn params(&mut self) -> Result<()> {
        let old = self.old;
        let signature = self.signature(self.splitting.step, old.signature, Op::Return)?;
        let function = &mut *self.out.function;
        function.signature = signature;
        let mut first = function.insts.next_id();
        for (position, param) in signature.params.range().enumerate() {
            function.param(function.param_pool[param].ty, position as u32);
        }
        if have_moved(old.signature, signature) {
            (self.result_address, first) = (first, first.result(1));
        }
        self.receive(old.block_insts(Block(0)).take_while(|&value| old.op(value) == Op::Param), first);
        Ok(())
    }

    pub fn exit(&mut self, operands: &[Split]) -> Result<()> {
        if self.splitting.step == Step::Vectors {
            self.out.vectors.cross_call(self.old.signature, &self.out.function.param_pool)?;
        }
        if self.result_address == Value::NONE {
            self.send_all(operands, self.old.signature.results);
        } else {
            self.store_results(operands);
        }
        self.out.function.operation(Op::Return, 0, Type::VOID, self.values);
        Ok(())
    }

    pub fn call(&mut self, value: Value, operands: &[Split]) -> Result<()> {
        let old = self.old;
        let mut site = old.calls[old.insts[value].table_index()];
        let signature = self.signature(self.splitting.step, site.signature, Op::Call)?;
        let address = have_moved(site.signature, signature).then(|| {
            if value == self.forwarded { self.result_address } else { self.result_slot(site.signature.results) }
        });
        if site.tail == Tail::Allowed && address.is_some_and(|address| address != self.result_address) {
            site.tail = Tail::Never;
        }
        self.values.extend(address);
        self.send_all(&operands[1..], site.signature.params);
        let callee = self.out.low(operands[0].parts);
        let first = self.out.function.call(CallSite { signature, ..site }, callee, self.values);
        if value == self.forwarded {
            self.values.clear();
            self.values.extend((0..signature.results.len()).map(|index| first.result(index)));
            self.out.function.operation(Op::Return, 0, Type::VOID, self.values);
        } else if let Some(slot) = address {
            for (result, parts) in old.results_of(value).zip(self.load_results(site.signature.results, slot)) {
                self.define(result, parts);
            }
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
        let declared = Signature { params, results, ..Signature::default() };
        let signature = self.signature(Step::Results, declared, Op::Call)?;
        let slot = have_moved(declared, signature).then(|| self.result_slot(results));
        let signature = self.signature(Step::Integers, signature, Op::Call)?;
        self.values.clear();
        self.values.extend(slot);
        self.send_all(operands, params);
        let symbol = self.out.function.runtime_symbol(name);
        let callee = self.out.function.symbol(symbol, 0);
        let first = self.out.function.call(CallSite { signature, ..CallSite::default() }, callee, self.values);
        Ok(match (slot, self.splitting.float_carrier(result)) {
            (Some(slot), _) => self.load_results(results, slot)[0],
            (None, Some(_)) => self.unpack_float(first),
            (None, None) => self.out.collect(signature.results.len(), |_, index| first.result(index)),
        })
    }

    /// Repeats the constraint of a wide operand for each of its words.
    pub fn inline_asm(&mut self, value: Value, operands: &[Split]) -> Result<()> {
        let old = self.old;
        self.out.vectors.cross_assembly();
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

    pub fn carrier(&self, ty: Type, op: Op) -> Result<(Type, usize)> {
        self.splitting.carrier(self.out.vectors, ty, op)
    }

    fn signature(&mut self, step: Step, old: Signature, op: Op) -> Result<Signature> {
        self.splitting.at(step).signature(self.out.vectors, &mut self.out.function.param_pool, old, op)
    }

    fn send_all(&mut self, operands: &[Split], params: Span) {
        for (&operand, param) in operands.iter().zip(params.range()) {
            self.send(operand, self.out.function.param_pool[param].passing);
        }
    }

    /// Appends the carriers of `value` to the operands of the instruction being made.
    pub fn send(&mut self, value: Split, passing: Passing) {
        let parts = match (self.splitting.step, passing) {
            _ if self.keeps(value.ty) => value.parts,
            (Step::Vectors, _) => self.out.send_vector(value),
            _ if let Some(carrier) = self.splitting.float_carrier(value.ty) => self.pack_float(value.parts, carrier),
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
            if self.splitting.float_carrier(ty).is_some() {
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
