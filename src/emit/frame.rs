//! The stack frame: where each slot is, and the code that builds the frame and takes it down.
//!
//! From the canonical frame address (the stack pointer before the call) downward: what the call pushed, the arguments
//! that came in registers but must adjoin the others, the link register, the frame pointer if one is kept, the other
//! pushed registers, the slots, and the arguments of the function's own calls.
//!
//! A target in which nothing serves `save` has no pushes: it makes room once, and spills the registers there.

use super::function::Writer;
use super::verbose::SlotTerms;
use super::{Address, UnwindStep};
use crate::error::{Error, Result};
use crate::index::{IdVec, sort_by_number};
use crate::ir::{SlotId, Type};
use crate::mir::{MachineFunction, SlotKind};
use crate::target::{FormId, Machine, OperandUse, Reg, registers_of};

/// The most that a frame may take.
const MAX_FRAME_BYTES: u64 = (1 << 31) - (1 << 16);

#[derive(Default)]
pub(super) struct Frame {
    /// Each slot's base register, and its offset from it. The stack pointer counts as the prologue leaves it.
    places: IdVec<SlotId, (Reg, i64)>,
    /// The registers to push, in order, each with its type.
    pushed: Vec<(Reg, Type)>,
    /// From the canonical frame address to the stack pointer after the pushes, and how much lower that then goes.
    pushed_bytes: i64,
    reserved_bytes: i64,
    /// From the canonical frame address to the saved frame pointer, at which the new one points.
    frame_pointer_depth: i64,
    order: Vec<SlotId>,
}

impl Frame {
    pub fn lay_out(&mut self, machine: &Machine, mir: &MachineFunction) -> Result<()> {
        let (needs, word) = (&mir.frame, i64::from(machine.word.bytes()));
        // Small slots come first, where offsets are shortest.
        self.order.clear();
        self.order.extend(mir.slots.ids().filter(|&slot| !matches!(mir.slots[slot].kind, SlotKind::Incoming(_))));
        sort_by_number(&mut self.order, |&slot| {
            let rank = match mir.slots[slot].kind {
                SlotKind::Outgoing => 0,
                SlotKind::Spill => 1,
                SlotKind::Guard => 3,
                _ => 2,
            };
            rank << 32 | mir.slots[slot].size.min(u32::MAX.into())
        });
        self.places.reset(mir.slots.len(), (machine.stack_pointer, 0));
        let (mut end, mut align) = (0u64, word as u64);
        for &id in &self.order {
            let slot = &mir.slots[id];
            let own_align = 1 << slot.align_log2.min(32);
            // Distinct objects have distinct addresses.
            let (start, size) = (end.next_multiple_of(own_align), slot.size.max((slot.kind == SlotKind::Local).into()));
            (end, align) = (start.saturating_add(size), align.max(own_align));
            if end > MAX_FRAME_BYTES || align > 1 << 30 {
                return Err(Error::unsupported("a stack frame of 2 GiB or more"));
            }
            self.places[id].1 = start as i64;
        }
        self.choose_pushed(machine, mir, end != 0);
        if needs.has_calls || needs.is_dynamic {
            align = align.max(needs.stack_align.into());
        }
        let aligned_above = if needs.realign_log2.is_some() { 0 } else { self.pushed_bytes as u64 };
        let bytes = if end == 0 && !needs.has_calls && !needs.is_dynamic {
            0
        } else {
            ((aligned_above + end).next_multiple_of(align) - aligned_above) as i64
        };
        let is_in_red_zone =
            !needs.has_calls && !needs.is_dynamic && needs.realign_log2.is_none() && bytes <= needs.red_zone.into();
        self.reserved_bytes = if is_in_red_zone { 0 } else { bytes };

        let frame_pointer_depth = self.frame_pointer_depth;
        for id in mir.slots.ids() {
            let offset = self.places[id].1;
            self.places[id] = match mir.slots[id].kind {
                SlotKind::Incoming(offset) if needs.has_frame_pointer => {
                    (machine.frame_pointer, frame_pointer_depth + i64::from(offset))
                }
                SlotKind::Incoming(offset) => {
                    (machine.stack_pointer, self.pushed_bytes + self.reserved_bytes + i64::from(offset))
                }
                SlotKind::Outgoing => (machine.stack_pointer, 0),
                _ if !needs.is_dynamic => (machine.stack_pointer, offset + self.reserved_bytes - bytes),
                _ if needs.realign_log2.is_some() => (machine.base_pointer, offset),
                _ => (machine.frame_pointer, offset - bytes - self.pushed_bytes + frame_pointer_depth),
            };
        }
        // One step makes room for all, if the saved registers stay in reach.
        let total = self.pushed_bytes + self.reserved_bytes;
        if !has_pushes(machine) && needs.realign_log2.is_none() && total < least_reach(machine) {
            (self.pushed_bytes, self.reserved_bytes) = (total, 0);
        }
        Ok(())
    }

    fn choose_pushed(&mut self, machine: &Machine, mir: &MachineFunction, has_slots: bool) {
        let (needs, word) = (&mir.frame, machine.word);
        let frame_pointer = if needs.has_frame_pointer { machine.frame_pointer.bit() } else { 0 };
        let mut units = needs.written & needs.preserved | frame_pointer;
        let words = machine.class(machine.type_info(word).class);
        self.pushed.clear();
        // The link register may be the scratch register too, which any frame may need.
        let has_frame = || units != 0 || has_slots || needs.argument_area != 0 || has_far_arguments(machine, mir);
        if machine.link_register.is_some()
            && (needs.has_calls
                || needs.has_frame_pointer
                || machine.link_register == machine.scratch_register && has_frame())
        {
            self.pushed.push((machine.link_register, word));
            // Saving one more register aligns the stack at no cost.
            let bytes = needs.argument_area + word.bytes() * ((units & words).count_ones() + 1);
            if has_pushes(machine) && needs.has_calls && !has_slots && !bytes.is_multiple_of(needs.stack_align) {
                units |= Reg::first_of(needs.preserved & needs.allocatable & words & !units).bit();
            }
        }
        let others = registers_of(units & words & !frame_pointer);
        self.pushed.extend(registers_of(frame_pointer).chain(others).map(|reg| (reg, word)));
        if takes_list(machine, machine.type_info(word).save) {
            sort_by_number(&mut self.pushed, |&(reg, _)| !(machine.number_of(reg, word) as u64));
        }
        if !has_pushes(machine) {
            self.pushed.extend(registers_of(units & !words).map(|reg| (reg, machine.widest_like(Type::F64))));
        } else if units & !words != 0 {
            self.push_floats(machine, units & !words);
        }
        let top = i64::from(machine.object.call_pushes) + i64::from(needs.argument_area);
        let above = self.pushed.iter().take_while(|pushed| pushed.0 != machine.frame_pointer).count();
        self.frame_pointer_depth = top + i64::from(word.bytes()) * (above as i64 + 1);
        self.pushed_bytes = top + self.pushed.iter().map(|pushed| i64::from(pushed.1.bytes())).sum::<i64>();
        if !has_pushes(machine) && self.pushed_bytes != top - i64::from(needs.argument_area) {
            self.pushed_bytes = (self.pushed_bytes as u64).next_multiple_of(needs.stack_align.into()) as i64;
        }
    }

    /// Floats are saved as one run of registers, from the last that is written to the first.
    fn push_floats(&mut self, machine: &Machine, units: u64) {
        let ty = machine.widest_like(Type::F64);
        let (shape, class) = (machine.shape_of(ty), machine.class(machine.type_info(ty).class));
        let numbers = || {
            let written = registers_of(class).filter(|reg| shape.units[reg.index()] & units != 0);
            written.map(|reg| usize::from(shape.numbers[reg.index()]))
        };
        let run = numbers().min().into_iter().zip(numbers().max()).flat_map(|(first, last)| (first..=last).rev());
        self.pushed.extend(run.filter_map(|number| Some((shape.register_numbered(number)?, ty))));
    }

    /// The pushed registers, as the instructions take them.
    fn groups(&self, machine: &'static Machine) -> impl DoubleEndedIterator<Item = &[(Reg, Type)]> {
        self.pushed.chunk_by(|a, b| a.1 == b.1 && takes_list(machine, machine.type_info(a.1).save))
    }

    /// A slot's offset from its base register.
    pub fn offset_of(&self, slot: SlotId) -> i64 {
        self.places[slot].1
    }

    pub fn is_empty(&self, machine: &Machine) -> bool {
        self.pushed_bytes == machine.object.call_pushes.into() && self.reserved_bytes == 0
    }
}

/// Whether some address kind cannot reach all the arguments on the stack.
fn has_far_arguments(machine: &Machine, mir: &MachineFunction) -> bool {
    let reach = least_reach(machine) as u64;
    mir.slots.iter().any(|slot| slot.size > reach)
}

/// The greatest offset that every address kind takes.
fn least_reach(machine: &Machine) -> i64 {
    let modes = machine.addresses.iter().copied().flatten().filter(|mode| mode.shifts == 0);
    modes.map(|mode| mode.max.into()).min().unwrap_or_default()
}

fn has_pushes(machine: &Machine) -> bool {
    machine.type_info(machine.word).save != FormId::NONE
}

impl<'a> Writer<'a> {
    /// The one place where a slot becomes a base register and an offset. Gives `within`, counted from the slot.
    #[inline(always)]
    pub(super) fn in_slot(&self, slot: SlotId, within: Address) -> Address {
        let (base, offset) = self.frame.places[slot];
        let moves_with_stack =
            self.pending != 0 && base == self.machine.stack_pointer && self.mir.slots[slot].kind != SlotKind::Outgoing;
        let pending = if moves_with_stack { self.pending } else { 0 };
        Address {
            base: Some(self.word_number(base)),
            offset: within.offset + offset + pending,
            slot: self.is_verbose().then_some(SlotTerms { slot, pending: pending as i32 }),
            ..within
        }
    }

    /// Notes that the last instruction moved the stack pointer, on the way to or from a call.
    pub(super) fn note_stack_change(&mut self, amount: i64) {
        self.pending -= amount;
        self.emitter.scratch = None;
        if !self.mir.frame.has_frame_pointer {
            self.unwind(UnwindStep::FrameOffset(self.frame_offset() as i32));
        }
    }

    /// How far the canonical frame address lies above the register that unwinders find it by.
    pub(super) fn frame_offset(&self) -> i64 {
        let Frame { frame_pointer_depth, pushed_bytes, reserved_bytes, .. } = *self.frame;
        if self.mir.frame.has_frame_pointer {
            frame_pointer_depth
        } else {
            pushed_bytes + reserved_bytes + self.pending
        }
    }

    #[inline]
    pub(super) fn word_number(&self, reg: Reg) -> u8 {
        self.word_numbers[reg.index()]
    }

    fn dwarf_number(&self, reg: Reg, ty: Type) -> u16 {
        let numbers = self.machine.views[usize::from(self.machine.type_info(ty).view)].dwarf;
        numbers.get(usize::from(self.machine.number_of(reg, ty))).copied().unwrap_or_default()
    }

    pub(super) fn copy_word(&mut self, to: Reg, from: Reg) {
        self.emitter.inst(
            self.machine.type_info(self.machine.word).copy,
            &[self.word_number(to).into(), self.word_number(from).into()],
        );
    }

    /// The registers that one instruction saves or restores, as its operand.
    fn push_or_pop(&mut self, form: FormId, group: &[(Reg, Type)]) {
        let numbers = group.iter().map(|&(reg, ty)| i64::from(self.machine.number_of(reg, ty)));
        let is_list = takes_list(self.machine, form);
        self.emitter.inst(form, &[numbers.map(|number| if is_list { 1 << number } else { number }).sum()]);
    }

    pub(super) fn prologue(&mut self) {
        let (machine, needs, frame) = (self.machine, self.mir.frame, self.frame);
        if has_pushes(machine) {
            self.push_registers()
        } else {
            self.store_registers()
        }
        let is_made = self.reserve_with_probes(frame.reserved_bytes);
        if let Some(align_log2) = needs.realign_log2.filter(|_| !is_made) {
            self.emitter.inst(machine.hooks.align_stack, &[1 << align_log2]);
        }
        if frame.reserved_bytes != 0 && !is_made {
            self.emitter.inst(machine.hooks.adjust_stack, &[-frame.reserved_bytes]);
            if !needs.has_frame_pointer {
                self.unwind(UnwindStep::FrameOffset((frame.pushed_bytes + frame.reserved_bytes) as i32));
            }
        }
        if needs.is_dynamic && needs.realign_log2.is_some() {
            self.copy_word(machine.base_pointer, machine.stack_pointer);
        }
    }

    fn push_registers(&mut self) {
        let (machine, needs, frame) = (self.machine, self.mir.frame, self.frame);
        let mut depth = i32::from(machine.object.call_pushes);
        if needs.argument_area != 0 {
            self.emitter.inst(machine.hooks.adjust_stack, &[-i64::from(needs.argument_area)]);
            depth += needs.argument_area as i32;
            self.unwind(UnwindStep::FrameOffset(depth));
        }
        for (index, group) in frame.groups(machine).enumerate() {
            let ty = group[0].1;
            self.push_or_pop(machine.type_info(ty).save, group);
            if index == 0 || !needs.has_frame_pointer {
                self.unwind(UnwindStep::FrameOffset(depth + (group.len() as u32 * ty.bytes()) as i32));
            }
            for &(reg, _) in group {
                depth += ty.bytes() as i32;
                self.unwind(UnwindStep::Saved { register: self.dwarf_number(reg, ty), offset: -depth });
            }
            if index == 0 && needs.has_frame_pointer {
                self.set_frame_pointer(depth.into());
            }
        }
    }

    fn store_registers(&mut self) {
        let (machine, frame) = (self.machine, self.frame);
        let room = frame.pushed_bytes - i64::from(machine.object.call_pushes);
        if room == 0 {
            return;
        }
        self.emitter.inst(machine.hooks.adjust_stack, &[-room]);
        self.unwind(UnwindStep::FrameOffset(frame.pushed_bytes as i32));
        for (reg, ty, depth) in self.saved_places() {
            self.move_saved(machine.type_info(ty).spill, [-1, machine.number_of(reg, ty).into()], depth);
            self.unwind(UnwindStep::Saved { register: self.dwarf_number(reg, ty), offset: -depth as i32 });
        }
        if self.mir.frame.has_frame_pointer {
            self.set_frame_pointer(frame.pushed_bytes);
        }
    }

    fn load_registers(&mut self) {
        let (machine, frame) = (self.machine, self.frame);
        if self.mir.frame.has_frame_pointer {
            let (register, offset) = (machine.object.dwarf_stack_pointer, frame.pushed_bytes as i32);
            self.unwind(UnwindStep::Frame { register, offset });
        }
        for (reg, ty, depth) in self.saved_places() {
            self.move_saved(machine.type_info(ty).reload, [machine.number_of(reg, ty).into(), -1], depth);
        }
        let room = frame.pushed_bytes - i64::from(machine.object.call_pushes);
        if room != 0 {
            self.emitter.inst(machine.hooks.adjust_stack, &[room]);
            self.unwind(UnwindStep::FrameOffset(machine.object.call_pushes.into()));
        }
    }

    /// Each saved register, with how far it lies below the canonical frame address.
    fn saved_places(&self) -> impl Iterator<Item = (Reg, Type, i64)> + use<'a> {
        let mut depth = i64::from(self.machine.object.call_pushes) + i64::from(self.mir.frame.argument_area);
        self.frame.pushed.iter().map(move |&(reg, ty)| {
            depth += i64::from(ty.bytes());
            (reg, ty, depth)
        })
    }

    fn move_saved(&mut self, form: FormId, fields: [i64; 2], depth: i64) {
        let base = self.word_number(self.machine.stack_pointer).into();
        self.emitter.inst_at(form, &fields, [base, -1, 0, self.frame.pushed_bytes - depth]);
    }

    /// `depth` is how far the stack pointer is below the canonical frame address.
    fn set_frame_pointer(&mut self, depth: i64) {
        let (pointer, offset) = (self.machine.frame_pointer, self.frame.frame_pointer_depth);
        self.point_at(pointer, self.machine.stack_pointer, depth - offset);
        self.unwind(UnwindStep::Frame {
            register: self.dwarf_number(pointer, self.machine.word),
            offset: offset as i32,
        });
    }

    fn point_at(&mut self, pointer: Reg, base: Reg, offset: i64) {
        if offset == 0 {
            return self.copy_word(pointer, base);
        }
        let (pointer, base) = (self.word_number(pointer).into(), self.word_number(base).into());
        self.emitter.inst_at(self.machine.hooks.address, &[pointer, -1], [base, -1, 0, offset]);
    }

    /// Takes the frame down. If a plain return comes next, its last instruction may return too: gives whether it did.
    pub(super) fn epilogue(&mut self, is_plain_return: bool) -> bool {
        let (machine, needs, frame) = (self.machine, self.mir.frame, self.frame);
        let mut depth = frame.pushed_bytes as i32;
        if needs.is_dynamic || needs.realign_log2.is_some() {
            self.point_at(machine.stack_pointer, machine.frame_pointer, frame.frame_pointer_depth - frame.pushed_bytes);
        } else if frame.reserved_bytes != 0 {
            self.emitter.inst(machine.hooks.adjust_stack, &[frame.reserved_bytes]);
            if !needs.has_frame_pointer {
                self.unwind(UnwindStep::FrameOffset(depth));
            }
        }
        if !has_pushes(machine) {
            self.load_registers();
            return false;
        }
        let may_return =
            is_plain_return && needs.argument_area == 0 && machine.hooks.restore_and_return != FormId::NONE;
        for group in frame.groups(machine).rev() {
            let (first, ty) = group[0];
            if may_return && first == machine.link_register {
                self.push_or_pop(machine.hooks.restore_and_return, group);
                return true;
            }
            self.push_or_pop(machine.type_info(ty).restore, group);
            depth -= (group.len() as u32 * ty.bytes()) as i32;
            if !needs.has_frame_pointer {
                self.unwind(UnwindStep::FrameOffset(depth));
            } else if first == frame.pushed[0].0 {
                self.unwind(UnwindStep::Frame { register: machine.object.dwarf_stack_pointer, offset: depth });
            }
        }
        if needs.argument_area != 0 {
            self.emitter.inst(machine.hooks.adjust_stack, &[needs.argument_area.into()]);
            self.unwind(UnwindStep::FrameOffset(depth - needs.argument_area as i32));
        }
        false
    }
}

fn takes_list(machine: &Machine, form: FormId) -> bool {
    form != FormId::NONE && machine.form(form).operands[0].usage == OperandUse::List
}
