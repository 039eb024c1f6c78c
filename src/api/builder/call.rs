//! Both ends of a call: parameters and returns, and arguments and results. A struct is an address to the builder's
//! user, and is taken apart or put together here as [`abi`] says.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{FunctionBuilder, Value, Workspace};
use crate::api::abi::{self, Pieces};
use crate::api::{FunctionId, Layout, Module, Param, Signature, require};
use crate::error::{Error, Result};
use crate::ir::{self, CallSite, Function, GlobalId, Op, SymbolId, Tail, Type};
use crate::target::Variadic;

/// No convention's `va_list` has more words.
const VA_LIST_WORDS: u32 = 4;

/// What is called.
#[derive(Clone, Copy)]
pub(super) enum Callee<'a> {
    Function(FunctionId),
    Address(&'a Signature, Value),
}

fn signature_of(module: &Module, id: GlobalId) -> Result<&Signature> {
    let item = module.items.get(id.0 as usize);
    item.and_then(|item| item.signature.as_ref()).ok_or_else(|| Error::invalid("the function is not this module's"))
}

fn align_at(layout: &Layout, offset: u32) -> u8 {
    layout.align_log2().min(offset.trailing_zeros() as u8)
}

/// Appends the pieces of the struct at `address` to `values`.
fn load_pieces(
    function: &mut Function,
    layout: &Layout,
    pieces: &Pieces,
    address: ir::Value,
    values: &mut Vec<ir::Value>,
) {
    values.extend(pieces.iter().map(|&(offset, ty)| {
        let place = function.offset(address, offset.into());
        function.load(ty, place, align_at(layout, offset))
    }));
}

/// Puts the pieces of a struct, which are the values from `first` on, in a new slot. Gives its address.
fn store_pieces(function: &mut Function, layout: &Layout, pieces: &Pieces, first: ir::Value) -> ir::Value {
    let slot = function.new_slot(layout.size().into(), layout.align_log2());
    for (index, &(offset, _)) in pieces.iter().enumerate() {
        let place = function.offset(slot, offset.into());
        function.store(place, first.result(index), align_at(layout, offset));
    }
    slot
}

/// # Calls
impl FunctionBuilder<'_> {
    /// The function's parameter at `index`. It can be used in every block.
    #[track_caller]
    pub fn param(&mut self, index: usize) -> Value {
        self.provide("param", |this| {
            let params = &this.work.params;
            require!(index < params.len(), "the function has {} parameters, and so no number {index}", params.len());
            Ok(params[index])
        })
    }

    /// Returns these values.
    #[track_caller]
    pub fn ret(&mut self, values: &[Value]) {
        self.append("ret", |this| {
            let mut operands = this.take_all(values)?;
            let (word, Workspace { function, result, .. }) = (this.machine.word, &mut *this.work);
            let results = &signature_of(this.module, function.id)?.results;
            check_values("result", results, values, word)?;
            if let ([Param::Struct(layout)], Some(pieces)) = (&results[..], result) {
                let address = operands.remove(0);
                load_pieces(function, layout, pieces, address, &mut operands);
                if pieces.is_empty() {
                    let size = function.constant(word, layout.size().into());
                    function.push(Op::Memcpy, layout.align_log2(), Type::VOID, [ir::Value(0), address, size]);
                }
            }
            this.end(Op::Return, &operands, [])?;
            this.work.operands = operands;
            Ok(())
        });
    }

    /// Calls a function. Gives its first result, which cannot be used if there is none.
    ///
    /// The unnamed arguments of a variadic function must be widened as C would: to `i32` or `f64` at least.
    #[track_caller]
    pub fn call(&mut self, function: FunctionId, arguments: &[Value]) -> Value {
        self.compute("call", |this| this.make_call(Callee::Function(function), arguments, Tail::Never, None))
    }

    /// Calls the function at an address, which must have this signature.
    #[track_caller]
    pub fn call_indirect(&mut self, signature: &Signature, address: Value, arguments: &[Value]) -> Value {
        self.compute("call_indirect", |this| {
            this.make_call(Callee::Address(signature, address), arguments, Tail::Never, None)
        })
    }

    /// Result number `index` of a call, an intrinsic or inline assembly.
    #[track_caller]
    pub fn result(&mut self, call: Value, index: usize) -> Value {
        let id = self.attempt("result", |this| {
            let function = &this.work.function;
            let is_call = call.function == this.stamp
                && function.insts.get(call.id.0 as usize).is_some_and(|inst| inst.op.has_operand_list());
            let id = is_call.then(|| function.results_of(call.id).nth(index)).flatten();
            id.ok_or_else(|| {
                Error::invalid(format_args!("the value is no call of this function with a result {index}"))
            })
        });
        id.map_or(Value::FAILED, |id| self.handle(id, call.home))
    }

    /// Leaves this function for another with the same results, and takes no more stack. Compiling fails if the
    /// callee's arguments need more of the stack than this function's own.
    #[track_caller]
    pub fn tail_call(&mut self, function: FunctionId, arguments: &[Value]) {
        self.append("tail_call", |this| this.jump_to(Callee::Function(function), arguments));
    }

    /// The same for the function at an address.
    #[track_caller]
    pub fn tail_call_indirect(&mut self, signature: &Signature, address: Value, arguments: &[Value]) {
        self.append("tail_call_indirect", |this| this.jump_to(Callee::Address(signature, address), arguments));
    }

    /// The address of a new `va_list` of this variadic function's unnamed arguments.
    #[track_caller]
    pub fn va_start(&mut self) -> Value {
        self.compute("va_start", |this| {
            require!(this.work.function.signature.fixed_params.is_some(), "the function is not variadic");
            let list = this.new_va_list();
            this.push(Op::VaStart, 0, Type::VOID, &[list]).map(|_| list)
        })
    }

    /// The address of a copy of the `va_list` at `list`.
    #[track_caller]
    pub fn va_copy(&mut self, list: Value) -> Value {
        self.compute("va_copy", |this| {
            let (list, copy) = (this.take_word(list)?, this.new_va_list());
            this.push(Op::VaCopy, 0, Type::VOID, &[copy, list]).map(|_| copy)
        })
    }

    /// Takes an `i32`, an `i64` or an `f64` from the `va_list` at `list`.
    #[track_caller]
    pub fn va_arg(&mut self, ty: Type, list: Value) -> Value {
        self.compute("va_arg", |this| {
            require!(matches!(ty, Type::I32 | Type::I64 | Type::F64), "expected i32, i64 or f64, found {ty}");
            let list = this.take_word(list)?;
            Ok(this.work.function.next_argument(list, ty))
        })
    }

    /// The `va_list` at `list`, as C passes one to `vprintf`: by its address or by its one word.
    #[track_caller]
    pub fn va_list_argument(&mut self, list: Value) -> Value {
        self.compute("va_list_argument", |this| {
            let (list, word) = (this.take_word(list)?, this.machine.word);
            let is_word = this.machine.convention(ir::Convention::C)?.variadic != Variadic::SaveArea;
            Ok(if is_word { this.work.function.load(word, list, word.bytes().ilog2() as u8) } else { list })
        })
    }

    fn new_va_list(&mut self) -> ir::Value {
        let word = self.machine.word.bytes();
        self.work.function.new_slot((VA_LIST_WORDS * word).into(), word.ilog2() as u8)
    }

    /// Opens the entry block. The address for a struct result, if there is one, becomes value 0.
    pub(super) fn receive_params(&mut self) -> Result<()> {
        let Workspace { function, params, result, .. } = &mut *self.work;
        let (signature, carriers) = (signature_of(self.module, function.id)?, &mut abi::Carriers::default());
        (function.signature, *carriers) = abi::lower(self.machine, signature, &mut function.param_pool)?;
        for position in 0..function.signature.params.len() {
            function.param(function.param_pool[position].ty, position as u32);
        }
        *result = carriers.result.take();
        let mut next = ir::Value(result.as_ref().is_some_and(Pieces::is_empty).into());
        let mut structs = carriers.params.iter();
        for param in &signature.params {
            let (value, count) = match (param, if let Param::Struct(_) = param { structs.next() } else { None }) {
                (Param::Struct(layout), Some(pieces)) if !pieces.is_empty() => {
                    (store_pieces(function, layout, pieces, next), pieces.len())
                }
                _ => (next, 1),
            };
            params.push(value);
            next = next.result(count);
        }
        Ok(())
    }

    /// Accepts values of any type. The caller gives the buffer back.
    pub(super) fn take_all(&mut self, values: &[Value]) -> Result<Vec<ir::Value>> {
        let mut operands = std::mem::take(&mut self.work.operands);
        operands.clear();
        for &value in values {
            operands.push(self.take(value)?);
        }
        Ok(operands)
    }

    fn jump_to(&mut self, callee: Callee<'_>, arguments: &[Value]) -> Result<()> {
        let call = self.make_call(callee, arguments, Tail::Required, None)?;
        let results: SmallVec<[_; 4]> = self.work.function.results_of(call).collect();
        self.end(Op::Return, &results, [])
    }

    /// A call that unwinds to `pad` ends its block, and what follows goes in a new one.
    pub(super) fn make_call(
        &mut self,
        callee: Callee<'_>,
        arguments: &[Value],
        tail: Tail,
        pad: Option<ir::Block>,
    ) -> Result<ir::Value> {
        let mut operands = self.take_all(arguments)?;
        let (address, signature) = match callee {
            Callee::Address(signature, address) => (self.take_word(address)?, signature),
            Callee::Function(function) => {
                let id = self.take_symbol(function.into())?;
                (self.work.function.symbol(SymbolId::global(id), 0), signature_of(self.module, id)?)
            }
        };
        let (word, function, mut signature) = (self.machine.word, &mut self.work.function, Cow::Borrowed(signature));
        if let Some(unnamed @ [_, ..]) = arguments.get(signature.params.len()..).filter(|_| signature.named.is_some()) {
            signature.to_mut().params.extend(unnamed.iter().map(|argument| argument.ty.into()));
        }
        check_values("argument", &signature.params, arguments, word)?;
        let (lowered, carriers) = abi::lower(self.machine, &signature, &mut function.param_pool)?;
        if tail == Tail::Required {
            let own = signature_of(self.module, function.id)?;
            require!(own.results == signature.results, "{signature} does not have the results of {own}");
            if carriers.result.is_some() {
                return Err(Error::unsupported("a tail call whose result is a struct"));
            }
        }
        if !carriers.params.is_empty() {
            let mut structs = carriers.params.iter();
            for (param, value) in signature.params.iter().zip(std::mem::take(&mut operands)) {
                match (param, if let Param::Struct(_) = param { structs.next() } else { None }) {
                    (Param::Struct(layout), Some(pieces)) if !pieces.is_empty() => {
                        load_pieces(function, layout, pieces, value, &mut operands)
                    }
                    _ => operands.push(value),
                }
            }
        }
        let site = CallSite {
            signature: lowered,
            tail,
            returns_twice: signature.returns_twice,
            unwinds: pad.is_some(),
            ..CallSite::default()
        };
        let returned = if let [Param::Struct(layout)] = &signature.results[..] { Some(layout.clone()) } else { None };
        let returned = returned.zip(carriers.result);
        drop(signature);
        let new_slot =
            |function: &mut Function, layout: &Layout| function.new_slot(layout.size().into(), layout.align_log2());
        if let Some((layout, _)) = returned.as_ref().filter(|(_, pieces)| pieces.is_empty()) {
            operands.insert(0, new_slot(function, layout));
        }
        let call = function.call(site, address, &operands);
        if let Some(pad) = pad {
            let rest = self.new_block();
            self.end(Op::Invoke, &[], [rest.into(), pad.into()])?;
            self.begin(rest);
        }
        let function = &mut self.work.function;
        let result = match returned {
            None => call,
            Some((layout, pieces)) if !pieces.is_empty() => store_pieces(function, &layout, &pieces, call),
            Some((layout, _)) => {
                // The callee may be reading the last result while it writes this one, so that is a copy.
                let (copy, size) = (new_slot(function, &layout), function.constant(word, layout.size().into()));
                function.push(Op::Memcpy, layout.align_log2(), Type::VOID, [copy, operands[0], size]);
                copy
            }
        };
        self.work.operands = operands;
        Ok(result)
    }
}

#[inline]
fn check_values(what: &str, params: &[Param], values: &[Value], word: Type) -> Result<()> {
    require!(params.len() == values.len(), "expected {} {what}s, found {}", params.len(), values.len());
    for (index, (param, value)) in params.iter().zip(values).enumerate() {
        let ty = param.value_type(word);
        require!(value.ty == ty, "expected {ty} for {what} {index}, found {}", value.ty);
    }
    Ok(())
}
