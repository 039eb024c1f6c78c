//! `invoke`, `landingpad` and `resume`, as the Itanium ABI and its ARM variant have them.

use super::intrinsic::bad_signature;
use super::{Call, Callee, Operand, OperandType, Translator};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{Block, Clause, GlobalId, Op, Symbol, Type, Value};
use crate::llvm::constants::ConstantId;
use crate::llvm::types::TypeId;

/// The personalities that do nothing for a function without landing pads.
const IDLE_WITHOUT_PADS: [&[u8]; 3] = [b"__gxx_personality_v0", b"__gcc_personality_v0", b"rust_eh_personality"];

impl Translator<'_> {
    /// Gives the function its personality, if that has anything to do.
    pub(super) fn finish_exceptions(&mut self, personality: Option<ConstantId>) -> Result<()> {
        let has_pads = !self.function.exceptions.pads.is_empty();
        let Some(personality) = personality else {
            return if has_pads { Err(Error::invalid("a `landingpad` needs a personality")) } else { Ok(()) };
        };
        let address = self.constant(personality)?.scalar()?;
        let routine = self.descriptor(address)?.ok_or_else(|| Error::unsupported("a null personality"))?;
        let name = &*self.source.declarations[self.source.symbols[routine] as usize].name;
        if name.ends_with(b"_sj0") {
            return Err(Error::unsupported("exceptions by `setjmp` and `longjmp`"));
        }
        if has_pads || !(self.function.attributes.no_unwind_table || IDLE_WITHOUT_PADS.contains(&name)) {
            self.function.exceptions.personality = Some(routine);
        }
        Ok(())
    }

    /// A call that ends its block. `targets` are where it returns to and where it unwinds to.
    pub fn invoke(&mut self, call: &Call<'_>, arguments: &[Operand], targets: [Block; 2]) -> Result<Option<Operand>> {
        match call.callee {
            Callee::Address(..) => {}
            Callee::Assembly(_) => return Err(Error::unsupported("inline assembly that may unwind")),
            _ => return self.call(call, arguments).and_then(|result| self.jump(targets[0]).map(|()| result)),
        }
        if self.block == self.entry_end {
            // What is later put at the end of the entry block must come before the call.
            let (entry, rest) = (self.block, self.last_part_of(self.block));
            self.function.end_block(entry, Op::Jump, &[], [rest.into()]);
            self.resume_in(rest);
            self.entry_end = entry;
        }
        let result = self.call(&Call { unwinds: true, ..*call }, arguments)?;
        self.end(Op::Invoke, &[], &targets).map(|()| result)
    }

    /// Each of `clauses` is a type to catch, or an array of those that a filter allows.
    pub fn landing_pad(&mut self, ty: TypeId, is_cleanup: bool, clauses: &[Operand]) -> Result<Operand> {
        if self.block == self.entry_end || !self.only_constants_since(self.phis_end) {
            return Err(Error::invalid("a `landingpad` must follow the phis of its block, which cannot be the entry"));
        }
        let word = self.function.word;
        if !matches!(self.result_scalars(ty)?[..], [first, second] if first == word && [Type::I32, word].contains(&second))
        {
            return Err(Error::unsupported("a `landingpad` that gives anything but a pointer and a selector"));
        }
        let mut translated = Vec::with_capacity(clauses.len() + 1);
        for &clause in clauses {
            let first = self.function.exceptions.allowed.len();
            for index in 0..self.scalar_count(clause) {
                let selector = self.selector_of(self.scalar_at(clause, index))?;
                self.function.exceptions.allowed.push(selector);
            }
            let allowed = &mut self.function.exceptions.allowed;
            let caught = allowed.pop_if(|_| clause.as_scalar().is_some());
            translated.push(caught.map_or(Clause::Filter(Span::new(first, allowed.len())), Clause::Catch));
            self.check_size()?;
        }
        translated.extend((is_cleanup || clauses.is_empty()).then_some(Clause::Cleanup));
        let exception = self.function.landing_pad(self.block, translated);
        self.build_aggregate(ty, |this, index, ty, _| Ok(this.function.resize(exception.result(index), ty, false)))
    }

    pub fn resume(&mut self, exception: Operand) -> Result<()> {
        if !matches!(self.type_of(exception), OperandType::Aggregate(_)) || self.scalar_count(exception) == 0 {
            return Err(Error::unsupported("a `resume` of anything but a pointer and a selector"));
        }
        let pointer = self.address(self.scalar_at(exception, 0))?;
        self.function.operation(Op::Resume, 0, Type::VOID, &[pointer]);
        self.unreachable()
    }

    /// `llvm.eh.typeid.for`.
    pub(super) fn type_selector(&mut self, arguments: &[Value]) -> Result<Value> {
        let &[descriptor] = arguments else { return Err(bad_signature()) };
        let selector = self.selector_of(descriptor)?;
        Ok(self.function.constant(Type::I32, selector.into()))
    }

    fn selector_of(&mut self, descriptor: Value) -> Result<u32> {
        let ty = self.descriptor(descriptor)?;
        Ok(self.function.exceptions.selector(ty))
    }

    /// The global at an address, or `None` for a null one.
    fn descriptor(&self, address: Value) -> Result<Option<GlobalId>> {
        let inst = &self.function.insts[address];
        match (inst.op == Op::Symbol && inst.offset() == 0).then(|| self.function.resolve(inst.symbol())) {
            Some(Symbol::Global(id)) => Ok(Some(id)),
            _ if self.function.as_const(address) == Some(0) => Ok(None),
            _ => Err(Error::unsupported("an exception type or a personality that is not a global")),
        }
    }
}
