//! Emits machine instructions: resolves their operands to fields and an address, and hands those to the emitter.

use super::function::Writer;
use super::{Address, Fields, UnwindStep};
use crate::built::HAS_TEXT;
use crate::index::Span;
use crate::ir::{SlotId, SymbolId};
use crate::mir::{MachineInst, Operand, Role};
use crate::target::{Form, FormId, FormTraits, Reg};

impl Writer<'_> {
    #[inline(always)]
    pub(super) fn insts(&mut self, insts: Span) {
        if !insts.is_empty() {
            self.run(&self.mir.insts[insts.range()]);
        }
    }

    #[inline(never)]
    fn run(&mut self, insts: &[MachineInst]) {
        let (mut fields, is_watched) = (Fields::default(), self.is_verbose() || self.emitter.tracing().is_some());
        for &inst in insts {
            self.emitter.check_pool();
            if is_watched {
                self.announce(inst);
            }
            let form = self.machine.form(inst.form);
            if inst.form.0 < FormId::FIRST_OF_TARGET {
                self.core_inst(inst, &mut fields);
            } else if form.is(FormTraits::CALLS.with(FormTraits::RETURNS).with(FormTraits::PUSHES)) {
                self.frame_inst(inst, form, &mut fields);
            } else {
                self.resolve(inst, form, &mut fields);
                self.emitter.emit(inst.form, &fields);
            }
        }
        self.emitter.attribute_to(None);
    }

    /// Tells verbose text and the trace which instruction comes next.
    #[inline]
    pub(super) fn announce(&mut self, inst: MachineInst) {
        if self.is_verbose() {
            self.describe_inst(inst);
        }
        self.emitter.attribute_to(Some(inst));
    }

    /// Emits an instruction that calls, returns or pushes.
    #[inline(never)]
    fn frame_inst(&mut self, inst: MachineInst, form: &Form, fields: &mut Fields) {
        if form.is(FormTraits::CALLS) && self.function.exceptions.personality.is_some() {
            self.note_call(inst);
        }
        let leaves_frame = form.is(FormTraits::RETURNS) && !self.frame.is_empty(self.machine);
        if leaves_frame {
            self.unwind(UnwindStep::RememberState);
        }
        if !(leaves_frame && self.epilogue(form.operands.is_empty())) {
            self.resolve(inst, form, fields);
            self.emitter.emit(inst.form, fields);
        }
        if form.is(FormTraits::CALLS) {
            self.emitter.scratch = None;
        }
        if leaves_frame {
            self.unwind(UnwindStep::RestoreState);
        } else if form.is(FormTraits::PUSHES) {
            self.note_stack_change(-i64::from(self.machine.word.bytes()));
        } else if form.is(FormTraits::CALLS)
            && let Some(freed) = self.mir.operands_of(inst).last().filter(|operand| operand.role == Role::Frees)
        {
            self.note_stack_change(freed.value.into());
        }
        if form.is(FormTraits::CALLS) {
            self.mark_second_return(inst.origin);
        }
    }

    /// Resolves an instruction's operands to its fields and the emitter's address.
    #[inline(always)]
    pub(super) fn resolve(&mut self, inst: MachineInst, form: &Form, fields: &mut Fields) {
        let (declared, parts) = self.mir.operands_of(inst).split_at(form.operands.len());
        for ((field, spec), &operand) in fields.iter_mut().zip(form.operands).zip(declared) {
            *field = if operand.reg.is_some() {
                self.machine.shapes[usize::from(spec.shape)].numbers[operand.reg.index()].into()
            } else if matches!(operand.role, Role::Immediate | Role::WideImmediate) {
                self.mir.number(operand)
            } else if operand.role == Role::Address {
                self.resolve_address(operand, parts, spec.address)
            } else if operand.role.is_virtual() {
                self.address_spilled(operand, spec.address)
            } else {
                0
            };
        }
    }

    /// Like the next, it sets the emitter's address and gives the field that stands for memory.
    #[inline(always)]
    fn resolve_address(&mut self, operand: Operand, parts: &[Operand], kind: u8) -> i64 {
        self.emitter.address =
            Address { offset: (operand.value as i32).into(), shift: operand.detail, ..Address::default() };
        for part in parts {
            if part.role == Role::Base {
                self.emitter.address.base = Some(self.word_number(part.reg));
            } else if part.role == Role::Index {
                self.emitter.address.index = Some(self.word_number(part.reg));
            } else if part.role == Role::Slot {
                self.emitter.address = self.in_slot(SlotId(part.value), self.emitter.address);
                self.bring_in_reach(kind);
            } else if part.role == Role::Symbol {
                self.emitter.address.symbol = Some(self.final_symbol(self.function.resolve(SymbolId(part.value))));
            }
        }
        -1
    }

    #[inline(always)]
    pub(super) fn address_spilled(&mut self, operand: Operand, kind: u8) -> i64 {
        self.emitter.address = self.in_slot(self.mir.registers[operand.vreg()].slot, Address::default());
        self.bring_in_reach(kind);
        -1
    }

    #[inline(always)]
    fn core_inst(&mut self, inst: MachineInst, fields: &mut Fields) {
        let (machine, operands) = (self.machine, self.mir.operands_of(inst));
        let (FormId::MOVE | FormId::SPILL | FormId::RELOAD, &[result, source]) = (inst.form, operands) else {
            return self.rare_core_inst(inst);
        };
        let info = machine.type_info(self.mir.registers[result.vreg()].ty);
        let numbers = &machine.shapes[usize::from(info.shape)].numbers;
        (fields[0], fields[1]) = (numbers[result.reg.index()].into(), numbers[source.reg.index()].into());
        let (form, memory, owner) = match inst.form {
            FormId::MOVE => return self.emitter.emit(info.copy, fields),
            FormId::SPILL => (info.spill, 0, result),
            _ => (info.reload, 1, source),
        };
        // A draft may lack the hook.
        let Some(spec) = machine.form(form).operands.get(memory) else { return self.emitter.refuse(form) };
        fields[memory] = self.address_spilled(owner, spec.address);
        self.emitter.emit(form, fields);
    }

    #[inline(never)]
    fn rare_core_inst(&mut self, inst: MachineInst) {
        let operands = self.mir.operands_of(inst);
        match inst.form {
            FormId::READ_REGISTER => self.copy_word(operands[0].reg, Reg(operands[1].value as u8)),
            FormId::WRITE_REGISTER => {
                self.emitter.scratch = None;
                self.copy_word(Reg(operands[1].value as u8), operands[0].reg);
            }
            FormId::ASSEMBLY if HAS_TEXT && operands.first().is_some_and(|first| first.role == Role::Immediate) => {
                self.inline_assembly(inst)
            }
            FormId::ADJUST_STACK => self.adjust_for_call(self.mir.number(operands[0])),
            _ => {}
        }
    }
}
