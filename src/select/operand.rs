//! From a rule's arguments to an instruction's operands: registers, folded loads, addresses and conditions.

use super::Selector;
use crate::address::{Access, Address, Anchor};
use crate::index::bits_of;
use crate::ir::{Op, Value};
use crate::mir::{Operand, Role};
use crate::target::{Form, FormId, FormTraits, OperandSpec, OperandUse};

/// What a rule gives for one input of an instruction.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    Value(Value),
    Number(i64),
    /// The memory that a value points to.
    Pointer(Value),
    Address(Address),
    /// The target of the branch being lowered.
    Taken,
}

impl Argument {
    #[inline]
    pub fn composed(base: Value, index: Value, shift: i64, offset: i64) -> Self {
        Self::Address(Address { anchor: Anchor::None, base, index, shift: shift as u8, offset: offset as i32 })
    }
}

/// The instruction being made.
struct Parts {
    /// Where its operands start in the pool.
    first: usize,
    /// The positions of the operands that it writes.
    results: u64,
    address: Option<Address>,
    /// The position of the condition code, and the `i1` that it is to test.
    condition: Option<(usize, Value)>,
}

impl Selector<'_> {
    /// Appends an instruction. Its results are `results` and those after it, or new values if that is
    /// [`Value::NONE`]. Gives the first.
    ///
    /// What the arguments need is lowered on the way. A condition comes last, so that nothing lies between the flags
    /// and their reader.
    pub fn emit(&mut self, id: FormId, results: Value, arguments: &mut [Argument]) -> Value {
        let form = self.machine.form(id);
        let is_call = form.is(FormTraits::CALLS.with(FormTraits::RETURNS));
        let pending = is_call.then(|| std::mem::take(&mut self.work.pending));
        if form.is(FormTraits::COMMUTES)
            && let [Argument::Value(a), Argument::Value(b)] = arguments
            && self.folds(*a, Op::Load)
            && !self.folds(*b, Op::Load)
        {
            std::mem::swap(a, b);
        }
        let (before, flags_writer, mut arguments) = (self.work.insts.len(), self.flags_writer, arguments.iter());
        let mut parts = Parts { first: self.work.operands.len(), results: 0, address: None, condition: None };
        for (position, spec) in form.operands.iter().enumerate() {
            let argument = if spec.usage.is_input() { arguments.next() } else { None };
            let operand = self.operand(argument, spec, position, &mut parts);
            self.keep_together(&mut parts, position);
            self.work.operands.push(operand);
        }
        if let Some((position, value)) = parts.condition {
            let code = self.condition(value);
            self.keep_together(&mut parts, form.operands.len());
            self.work.operands[parts.first + position] = self.immediate(code);
        } else if form.is(FormTraits::READS_FLAGS) && self.work.insts.len() > before {
            // What the operands needed goes before the instruction that set the flags.
            self.flags_writer = flags_writer + self.work.insts.len() - before;
            self.work.insts[flags_writer..].rotate_left(before - flags_writer);
        }
        if let Some(address) = &parts.address {
            self.push_address_parts(address);
        }
        let first_result = self.define_results(form, results, &parts);
        if let Some(pending) = pending {
            self.push_call_operands(form, pending);
        }
        if form.is(FormTraits::WRITES_FLAGS) {
            self.flags_writer = self.work.insts.len();
        }
        self.push_inst(id, parts.first);
        first_result
    }

    /// One of the declared operands. A result has no value yet.
    #[inline(always)]
    fn operand(
        &mut self,
        argument: Option<&Argument>,
        spec: &OperandSpec,
        position: usize,
        parts: &mut Parts,
    ) -> Operand {
        let register =
            |role, value: Value| Operand { detail: spec.bytes, ..Operand::of_class(role, value.0, spec.class) };
        let address = match argument {
            None => {
                parts.results |= 1 << position;
                let role = match spec.usage {
                    OperandUse::Output => Role::Def,
                    OperandUse::MemoryOutput => Role::MemoryDef,
                    _ => Role::EarlyDef,
                };
                return register(role, Value::NONE);
            }
            Some(&Argument::Value(value)) => match spec.usage {
                OperandUse::Register => return register(Role::Use, self.need(value)),
                OperandUse::Tied => {
                    parts.results |= 1 << position;
                    return register(Role::TiedUse, self.need(value));
                }
                OperandUse::Condition => {
                    parts.condition = Some((position, value));
                    return Operand::new(Role::Immediate, 0);
                }
                OperandUse::Symbol => {
                    let inst = &self.function.insts[value];
                    Address { anchor: Anchor::Symbol(inst.symbol()), offset: inst.offset(), ..Address::of(Value::NONE) }
                }
                usage => match self.memory_of(value, spec) {
                    Some(pointer) => self.address(pointer, spec),
                    None if usage == OperandUse::Either => return register(Role::UseEither, self.need(value)),
                    None => return register(Role::UseMemory, self.need(value)),
                },
            },
            Some(&Argument::Number(number)) => return self.immediate(number),
            Some(Argument::Taken) => return Operand::new(Role::Label, self.cfg.nodes[self.node].successors.start),
            Some(&Argument::Pointer(pointer)) => self.address(pointer, spec),
            Some(&Argument::Address(address)) => address,
        };
        let mut need = |part| if part == Value::NONE { part } else { self.need(part) };
        parts.address = Some(Address { base: need(address.base), index: need(address.index), ..address });
        Operand { detail: address.shift, ..Operand::new(Role::Address, address.offset as u32) }
    }

    /// Moves the instruction's `count` operands so far to the end of the pool, if another instruction's have come after.
    #[inline(always)]
    fn keep_together(&mut self, parts: &mut Parts, count: usize) {
        let end = self.work.operands.len();
        if end != parts.first + count {
            self.work.operands.extend_from_within(parts.first..parts.first + count);
            parts.first = end;
        }
    }

    /// Gives the results their values, and then the temporaries. Gives the first.
    #[inline(always)]
    fn define_results(&mut self, form: &Form, results: Value, parts: &Parts) -> Value {
        let first = if results == Value::NONE { self.function.insts.next_id() } else { results };
        let (mut next, mut temporaries) = (first, 0);
        for position in bits_of(parts.results) {
            let spec = &form.operands[position];
            if spec.usage == OperandUse::Temporary {
                temporaries |= 1 << position;
                continue;
            }
            if results == Value::NONE {
                self.temporary(spec.ty);
            }
            if spec.usage == OperandUse::Tied {
                let result = Operand::of_class(Role::TiedDef, next.0, spec.class);
                self.work.operands.push(Operand { detail: position as u8, ..result });
            } else {
                self.work.operands[parts.first + position].value = next.0;
            }
            next = next.result(1);
        }
        for position in bits_of(temporaries) {
            self.work.operands[parts.first + position].value = self.temporary(form.operands[position].ty).0;
        }
        first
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
    #[inline(always)]
    fn memory_of(&mut self, value: Value, spec: &OperandSpec) -> Option<Value> {
        let inst = &self.function.insts[value];
        let is_wide_enough = || inst.ty.bytes() >= spec.bytes.into();
        match inst.op {
            Op::Load
                if is_wide_enough() && self.folds(value, Op::Load) && self.is_aligned_for(inst.attribute, spec) =>
            {
                Some(inst.args[0])
            }
            Op::Const | Op::Undef if spec.usage == OperandUse::Either => None,
            Op::Const | Op::Undef | Op::Fconst | Op::WideConst if is_wide_enough() => Some(self.pooled(value)),
            _ => None,
        }
    }

    /// A vector operand that could also be a register is taken to need its natural alignment.
    fn is_aligned_for(&self, align_log2: u8, spec: &OperandSpec) -> bool {
        !spec.ty.is_vector() || u32::from(align_log2) >= spec.ty.bytes().ilog2()
    }

    #[inline(never)]
    fn address(&mut self, pointer: Value, spec: &OperandSpec) -> Address {
        let (session, function) = (self.session, &*self.function);
        let mut address = Access {
            function,
            usage: &self.cfg.usage,
            node: self.node,
            modes: self.machine.addresses[usize::from(spec.address)],
            features: self.features,
            is_direct: |symbol| session.is_direct(function.resolve(symbol)),
        }
        .optimize(pointer);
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

    #[inline]
    fn push_address_parts(&mut self, address: &Address) {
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
