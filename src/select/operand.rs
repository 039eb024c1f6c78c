//! From a rule's arguments to an instruction's operands: registers, folded loads, addresses and conditions.

use super::Selector;
use super::argument::{Arguments, Draft};
use crate::address::{Access, Address, Anchor};
use crate::index::bits_of;
use crate::ir::{Op, Value};
use crate::mir::{Operand, Role};
use crate::target::{Form, FormId, FormTraits, OperandSpec, OperandUse};

impl Selector<'_> {
    /// Appends an instruction. Its results are `results` and those after it, or new values if that is
    /// [`Value::NONE`]. Gives the first.
    ///
    /// What the arguments need is lowered on the way. A condition comes last, so that nothing lies between the flags
    /// and their reader.
    #[inline(never)]
    pub fn emit<List: Arguments>(&mut self, id: FormId, results: Value, arguments: List) -> Value {
        let (form, mut draft) = (self.machine.form(id), Draft::default());
        let operands = &mut [Operand::new(Role::Immediate, 0); Form::MAX_OPERANDS][..List::COUNT];
        let (before, flags_writer) = (self.work.insts.len(), self.flags_writer);
        if form.is(FormTraits::CALLS.with(FormTraits::RETURNS)) {
            self.set_pending_aside();
        }
        arguments.lower(self, &form.operands[..List::COUNT], operands, &mut draft);
        if let Some((position, value)) = draft.condition {
            let code = self.condition(value);
            operands[position] = self.immediate(code);
        } else if form.is(FormTraits::READS_FLAGS) {
            self.keep_flags_last(flags_writer, before);
        }
        let first_result =
            if draft.results != 0 && results == Value::NONE { self.new_results(form, draft.results) } else { results };
        let result =
            |position: usize| first_result.result((draft.results & ((1 << position) - 1)).count_ones() as usize);
        bits_of(draft.results & !draft.tied).for_each(|position| operands[position].value = result(position).0);
        for position in bits_of(draft.temporaries) {
            operands[position].value = self.new_results(form, 1 << position).0;
        }
        let first = self.work.operands.len();
        self.work.operands.extend_from_slice(operands);
        if let Some(address) = draft.address {
            self.push_address_parts(address);
        }
        for position in bits_of(draft.tied) {
            let result = Operand::of_class(Role::TiedDef, result(position).0, operands[position].class);
            self.work.operands.push(Operand { detail: position as u8, ..result });
        }
        self.finish_inst(id, form, first);
        first_result
    }

    /// The operands of a commutative instruction, with a load last, where it can be folded.
    #[inline]
    pub fn commuted(&self, a: Value, b: Value) -> (Value, Value) {
        if self.folds(a, Op::Load) && !self.folds(b, Op::Load) && !self.is(b, Op::WideConst) { (b, a) } else { (a, b) }
    }

    /// Moves the instructions from `needed` on before the one that set the flags.
    #[inline(never)]
    fn keep_flags_last(&mut self, flags_writer: usize, needed: usize) {
        if self.work.insts.len() > needed {
            self.flags_writer = flags_writer + self.work.insts.len() - needed;
            self.work.insts[flags_writer..].rotate_left(needed - flags_writer);
        }
    }

    /// Makes values for the operands at `positions`. Gives the first.
    #[inline(never)]
    fn new_results(&mut self, form: &Form, positions: u64) -> Value {
        let first = self.function.insts.next_id();
        bits_of(positions).for_each(|position| _ = self.temporary(form.operands[position].ty));
        first
    }

    #[inline(never)]
    fn finish_inst(&mut self, id: FormId, form: &Form, first: usize) {
        if form.is(FormTraits::CALLS.with(FormTraits::RETURNS)) {
            self.push_call_operands(form);
        }
        self.flags_writer = if form.is(FormTraits::WRITES_FLAGS) { self.work.insts.len() } else { self.flags_writer };
        self.push_inst(id, first);
    }

    #[inline]
    pub(super) fn immediate(&mut self, number: i64) -> Operand {
        i32::try_from(number).map_or_else(
            |_| self.wide_operand(Role::WideImmediate, number),
            |small| Operand::new(Role::Immediate, small as u32),
        )
    }

    pub(super) fn wide_operand(&mut self, role: Role, number: i64) -> Operand {
        self.mir.wide.push(number);
        Operand::new(role, self.mir.wide.len() as u32 - 1)
    }

    /// Where to read a value in place: a load that is at least as wide as the operand, or the function's data.
    #[inline(never)]
    pub(super) fn memory_of(&mut self, value: Value, spec: &OperandSpec) -> Option<Value> {
        let inst = &self.function.insts[value];
        let is_wide_enough = || inst.ty.bytes() >= spec.bytes.into();
        match inst.op {
            Op::Load
                if is_wide_enough() && self.folds(value, Op::Load) && self.is_aligned_for(inst.attribute, spec) =>
            {
                Some(inst.args[0])
            }
            Op::Const | Op::Undef if spec.usage == OperandUse::Either => None,
            Op::WideConst if spec.usage == OperandUse::Either && self.is_zero(value) => None,
            Op::Const | Op::Undef | Op::Fconst | Op::WideConst if is_wide_enough() => Some(self.pooled(value)),
            _ => None,
        }
    }

    /// A vector operand that could also be a register is taken to need its natural alignment.
    fn is_aligned_for(&self, align_log2: u8, spec: &OperandSpec) -> bool {
        !spec.ty.is_vector() || u32::from(align_log2) >= spec.ty.bytes().ilog2()
    }

    #[inline(never)]
    pub(super) fn address(&mut self, pointer: Value, spec: &OperandSpec) -> Address {
        let (session, function) = (self.session, &*self.function);
        let modes = self.machine.addresses[usize::from(spec.address)];
        let mut address = Access {
            function,
            usage: &self.cfg.usage,
            node: self.node,
            modes,
            features: self.features,
            is_direct: |symbol| session.is_direct(function.resolve(symbol)),
        }
        .optimize(pointer);
        // The global offset table holds a symbol without its offset.
        if let Some(symbol) = function.insts.get(address.base.0 as usize).filter(|base| base.op == Op::Symbol)
            && symbol.offset() != 0
            && !self.is_direct(address.base)
            && let Some(moved) =
                address.plus(symbol.offset().into(), 0).filter(|moved| moved.is_legal(modes, self.features))
        {
            address = Address { base: self.bare(address.base), ..moved };
        }
        // Small offsets can add up to a large one.
        if self.protector.is_some() && !super::protect::is_small(address.offset.into()) {
            address = Address::of(pointer);
        }
        if let Some(folded) = &mut self.work.folded_addresses {
            folded.push((self.root, address));
        }
        if matches!(address.anchor, Anchor::Symbol(_))
            && self.machine.pic_uses_got_base
            && self.session.options.is_pic()
        {
            address.base = self.got_base();
        }
        address
    }

    #[inline(never)]
    pub(super) fn need_address(&mut self, address: Address) -> Address {
        let mut need = |part| if part == Value::NONE { part } else { self.need(part) };
        Address { base: need(address.base), index: need(address.index), ..address }
    }

    #[inline(never)]
    fn push_address_parts(&mut self, address: Address) {
        let (class, operands) = (self.machine.type_info(self.machine.word).class, &mut self.work.operands);
        if address.base != Value::NONE {
            operands.push(Operand::of_class(Role::Base, address.base.0, class));
        }
        if address.index != Value::NONE {
            operands.push(Operand::of_class(Role::Index, address.index.0, class));
        }
        match address.anchor {
            Anchor::None => {}
            Anchor::Slot(slot) => operands.push(Operand::new(Role::Slot, slot.0)),
            Anchor::Symbol(symbol) => operands.push(Operand::new(Role::Symbol, symbol.0)),
        }
    }
}
