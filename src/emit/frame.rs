//! The stack frame: where each slot is, and the code that builds the frame and takes it down.
//!
//! From the canonical frame address (the stack pointer before the call) downward: what the call pushed, the frame
//! pointer if one is kept, the other pushed registers, the slots, and the arguments of the function's own calls.

use super::function::Writer;
use super::{Address, UnwindStep};
use crate::error::{Error, Result};
use crate::index::IdVec;
use crate::ir::{SlotId, Type};
use crate::mir::{MachineFunction, SlotKind};
use crate::target::{FormId, Machine, Reg, registers_of};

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
    order: Vec<SlotId>,
}

impl Frame {
    pub fn lay_out(&mut self, machine: &Machine, mir: &MachineFunction) -> Result<()> {
        let (needs, word) = (&mir.frame, i64::from(machine.word.bytes()));
        let frame_pointer = if needs.has_frame_pointer { machine.frame_pointer.bit() } else { 0 };
        self.pushed.clear();
        self.pushed.extend(
            registers_of(frame_pointer)
                .chain(registers_of(needs.written & needs.preserved & !frame_pointer))
                .map(|reg| (reg, machine.word)),
        );
        self.pushed_bytes = i64::from(machine.object.call_pushes) + word * self.pushed.len() as i64;

        // Small slots come first, where offsets are shortest.
        self.order.clear();
        self.order.extend(mir.slots.ids().filter(|&slot| !matches!(mir.slots[slot].kind, SlotKind::Incoming(_))));
        self.order.sort_unstable_by_key(|&slot| {
            (
                mir.slots[slot].kind != SlotKind::Outgoing,
                mir.slots[slot].kind != SlotKind::Spill,
                mir.slots[slot].kind == SlotKind::Guard,
                mir.slots[slot].size,
                slot,
            )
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

        let frame_pointer_depth = i64::from(machine.object.call_pushes) + word;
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
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.pushed.is_empty() && self.reserved_bytes == 0
    }
}

impl Writer<'_> {
    /// The one place where a slot becomes a base register and an offset.
    #[inline]
    pub(super) fn resolve_slot(&self, slot: SlotId, address: &mut Address) {
        let (base, offset) = self.frame.places[slot];
        address.base = Some(self.word_number(base));
        let moves_with_stack = base == self.machine.stack_pointer && self.mir.slots[slot].kind != SlotKind::Outgoing;
        address.offset += offset + if moves_with_stack { self.pending } else { 0 };
    }

    /// Notes that the last instruction moved the stack pointer, on the way to or from a call.
    pub(super) fn note_stack_change(&mut self, amount: i64) {
        self.pending -= amount;
        if !self.mir.frame.has_frame_pointer {
            self.unwind(UnwindStep::FrameOffset(
                (self.frame.pushed_bytes + self.frame.reserved_bytes + self.pending) as i32,
            ));
        }
    }

    #[inline]
    pub(super) fn word_number(&self, reg: Reg) -> u8 {
        self.machine.number_of(reg, self.machine.word)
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

    fn push_or_pop(&mut self, form: FormId, reg: Reg, ty: Type) {
        self.emitter.inst(form, &[self.machine.number_of(reg, ty).into()]);
    }

    pub(super) fn prologue(&mut self) {
        let (machine, needs) = (self.machine, self.mir.frame);
        let mut depth = i32::from(machine.object.call_pushes);
        for index in 0..self.frame.pushed.len() {
            let (reg, ty) = self.frame.pushed[index];
            self.push_or_pop(machine.type_info(ty).save, reg, ty);
            depth += ty.bytes() as i32;
            if index == 0 || !needs.has_frame_pointer {
                self.unwind(UnwindStep::FrameOffset(depth));
            }
            self.unwind(UnwindStep::Saved { register: self.dwarf_number(reg, ty), offset: -depth });
            if index == 0 && needs.has_frame_pointer {
                self.copy_word(reg, machine.stack_pointer);
                self.unwind(UnwindStep::Frame { register: self.dwarf_number(reg, ty), offset: depth });
            }
        }
        if let Some(align_log2) = needs.realign_log2 {
            self.emitter.inst(machine.hooks.align_stack, &[1 << align_log2]);
        }
        if self.frame.reserved_bytes != 0 {
            self.emitter.inst(machine.hooks.adjust_stack, &[-self.frame.reserved_bytes]);
            if !needs.has_frame_pointer {
                self.unwind(UnwindStep::FrameOffset(depth + self.frame.reserved_bytes as i32));
            }
        }
        if needs.is_dynamic && needs.realign_log2.is_some() {
            self.copy_word(machine.base_pointer, machine.stack_pointer);
        }
    }

    pub(super) fn epilogue(&mut self) {
        let (machine, needs) = (self.machine, self.mir.frame);
        let mut depth = self.frame.pushed_bytes as i32;
        if needs.is_dynamic || needs.realign_log2.is_some() {
            let below =
                i64::from(machine.object.call_pushes) + i64::from(machine.word.bytes()) - self.frame.pushed_bytes;
            let (stack_pointer, frame_pointer) =
                (self.word_number(machine.stack_pointer), self.word_number(machine.frame_pointer));
            self.emitter.inst_at(
                machine.hooks.address,
                &[stack_pointer.into(), -1],
                [frame_pointer.into(), -1, 0, below],
            );
        } else if self.frame.reserved_bytes != 0 {
            self.emitter.inst(machine.hooks.adjust_stack, &[self.frame.reserved_bytes]);
            if !needs.has_frame_pointer {
                self.unwind(UnwindStep::FrameOffset(depth));
            }
        }
        for index in (0..self.frame.pushed.len()).rev() {
            let (reg, ty) = self.frame.pushed[index];
            self.push_or_pop(machine.type_info(ty).restore, reg, ty);
            depth -= ty.bytes() as i32;
            if !needs.has_frame_pointer {
                self.unwind(UnwindStep::FrameOffset(depth));
            } else if index == 0 {
                self.unwind(UnwindStep::Frame { register: machine.object.dwarf_stack_pointer, offset: depth });
            }
        }
    }
}
