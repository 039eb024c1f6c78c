//! From a rule's arguments to an instruction's operands: registers, folded loads, addresses and conditions.

use super::Selector;
use crate::address::{Access, Address, Anchor};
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

impl Selector<'_> {
    /// Appends an instruction. Its results are `results` and those after it, or new values if that is
    /// [`Value::NONE`]. Gives the first.
    pub fn emit(&mut self, id: FormId, results: Value, arguments: &mut [Argument]) -> Value {
        let form = self.machine.form(id);
        let pending =
            form.is(FormTraits::CALLS.with(FormTraits::RETURNS)).then(|| std::mem::take(&mut self.work.pending));
        self.prepare_arguments(form, arguments);
        let first_result = if results == Value::NONE { self.function.insts.next_id() } else { results };
        let (first, mut next_result, mut arguments) = (self.work.operands.len(), first_result, arguments.iter());
        let mut result = |selector: &mut Self, spec: &OperandSpec| {
            if results == Value::NONE {
                selector.temporary(spec.ty);
            }
            next_result.0 += 1;
            next_result.0 - 1
        };
        let (mut address, mut tied, mut has_temporaries) = (None, [(0, 0); 10], false);
        let mut tied_count = 0;
        for (position, spec) in form.operands.iter().enumerate() {
            let register = |role, value| Operand { detail: spec.bytes, ..Operand::of_class(role, value, spec.class) };
            let argument = if spec.usage.is_input() { arguments.next() } else { None };
            let operand = match (argument, spec.usage) {
                (Some(&Argument::Value(value)), OperandUse::Register) => register(Role::Use, value.0),
                (Some(&Argument::Value(value)), OperandUse::Either) => register(Role::UseEither, value.0),
                (Some(&Argument::Value(value)), OperandUse::Tied) => {
                    tied[tied_count] = (position as u8, result(self, spec));
                    tied_count += 1;
                    register(Role::TiedUse, value.0)
                }
                (Some(&Argument::Value(value) | &Argument::Pointer(value)), _) => register(Role::UseMemory, value.0),
                (Some(&Argument::Number(number)), _) => self.immediate(number),
                (Some(Argument::Address(parts)), _) => {
                    address = Some(parts);
                    Operand { detail: parts.shift, ..Operand::new(Role::Address, parts.offset as u32) }
                }
                (Some(Argument::Taken), _) => Operand::new(Role::Label, self.cfg.nodes[self.node].successors.start),
                (None, OperandUse::Output) => register(Role::Def, result(self, spec)),
                (None, OperandUse::EarlyOutput) => register(Role::EarlyDef, result(self, spec)),
                (None, OperandUse::MemoryOutput) => register(Role::MemoryDef, result(self, spec)),
                (None, _) => {
                    has_temporaries = true;
                    register(Role::EarlyDef, Value::NONE.0)
                }
            };
            self.work.operands.push(operand);
        }
        if has_temporaries {
            for (position, spec) in
                form.operands.iter().enumerate().filter(|(_, spec)| spec.usage == OperandUse::Temporary)
            {
                self.work.operands[first + position].value = self.temporary(spec.ty).0;
            }
        }
        if let Some(address) = address {
            self.push_address_parts(address);
        }
        for &(position, value) in &tied[..tied_count] {
            let class = form.operands[usize::from(position)].class;
            self.work.operands.push(Operand { detail: position, ..Operand::of_class(Role::TiedDef, value, class) });
        }
        if let Some(pending) = pending {
            self.push_call_operands(form, pending);
        }
        if form.is(FormTraits::WRITES_FLAGS) {
            self.flags_writer = self.work.insts.len();
        }
        self.push_inst(id, first);
        first_result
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

    /// Lowers what the arguments need, and leaves each a value, a number or an address. A condition comes last, so
    /// that nothing lies between the flags and their reader.
    #[inline]
    fn prepare_arguments(&mut self, form: &Form, arguments: &mut [Argument]) {
        if form.is(FormTraits::COMMUTES)
            && let [Argument::Value(a), Argument::Value(b)] = arguments
            && self.folds(*a, Op::Load)
            && !self.folds(*b, Op::Load)
        {
            std::mem::swap(a, b);
        }
        let (before, flags_writer, mut condition) = (self.work.insts.len(), self.flags_writer, None);
        for (spec, argument) in form.operands.iter().filter(|spec| spec.usage.is_input()).zip(arguments) {
            match (*argument, spec.usage) {
                (Argument::Value(value), OperandUse::Register | OperandUse::Tied) => {
                    *argument = Argument::Value(self.need(value))
                }
                (Argument::Value(value), OperandUse::Condition) => condition = Some((value, argument)),
                (Argument::Value(symbol), OperandUse::Symbol) => {
                    let inst = self.function.insts[symbol];
                    *argument = Argument::Address(Address {
                        anchor: Anchor::Symbol(inst.symbol()),
                        offset: inst.offset(),
                        ..Address::of(Value::NONE)
                    });
                }
                (Argument::Value(value), _) => *argument = self.memory_or_register(value, spec),
                (Argument::Pointer(pointer), _) => *argument = self.address(pointer, spec),
                (Argument::Address(address), _) => *argument = self.need_address(address),
                (Argument::Number(_) | Argument::Taken, _) => {}
            }
        }
        if let Some((value, argument)) = condition {
            *argument = Argument::Number(self.condition(value));
        } else if form.is(FormTraits::READS_FLAGS) && self.work.insts.len() > before {
            // What the operands needed goes before the instruction that set the flags.
            self.flags_writer = flags_writer + self.work.insts.len() - before;
            self.work.insts[flags_writer..].rotate_left(before - flags_writer);
        }
    }

    /// Folds a load that is at least as wide as the operand, or takes a constant from the function's data.
    #[inline]
    fn memory_or_register(&mut self, value: Value, spec: &OperandSpec) -> Argument {
        let inst = self.function.insts[value];
        let is_wide_enough = || inst.ty.bytes() >= spec.bytes.into();
        match inst.op {
            Op::Load
                if is_wide_enough() && self.folds(value, Op::Load) && self.is_aligned_for(inst.attribute, spec) =>
            {
                self.address(inst.args[0], spec)
            }
            Op::Const | Op::Undef if spec.usage == OperandUse::Either => Argument::Value(self.need(value)),
            Op::Const | Op::Undef | Op::Fconst | Op::WideConst if is_wide_enough() => {
                let pointer = self.pooled(value);
                self.address(pointer, spec)
            }
            _ => Argument::Value(self.need(value)),
        }
    }

    /// A vector operand that could also be a register is taken to need its natural alignment.
    fn is_aligned_for(&self, align_log2: u8, spec: &OperandSpec) -> bool {
        !spec.ty.is_vector() || u32::from(align_log2) >= spec.ty.bytes().ilog2()
    }

    #[inline]
    fn address(&mut self, pointer: Value, spec: &OperandSpec) -> Argument {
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
        self.need_address(address)
    }

    #[inline]
    fn need_address(&mut self, mut address: Address) -> Argument {
        for part in [&mut address.base, &mut address.index] {
            if *part != Value::NONE {
                *part = self.need(*part);
            }
        }
        Argument::Address(address)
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
