//! Parallel moves: all sources are read before any destination is written.
//!
//! A move is made once nothing still reads its destination. What is left then are cycles, each broken by setting one
//! source aside. No spare register is needed: a scratch slot serves instead, and a register is borrowed for a move
//! from memory to memory.

use super::Allocator;
use crate::index::Id;
use crate::ir::{SlotId, Type};
use crate::mir::{FrameSlot, SlotKind, VReg, VirtualRegister};
use crate::target::{Reg, registers_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Register(Reg),
    /// The value's own slot.
    Slot,
    /// Nowhere: the value is a constant.
    Recipe,
}

/// Gives `result`, at `to`, the contents of `value`, at `from`.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub result: VReg,
    pub to: Place,
    pub value: VReg,
    pub from: Place,
}

#[derive(Default)]
pub(super) struct Resolver {
    to_registers: Vec<Move>,
    to_slots: Vec<Option<Move>>,
    /// For each slot: how many pending moves read it, and which of `to_slots` writes it.
    slots: Vec<(u32, u32)>,
    /// Values that only serve to own a scratch slot. Those before `scratch_used` are taken.
    scratch: Vec<VReg>,
    scratch_used: usize,
    /// How many pending moves read each unit.
    readers: Vec<u32>,
    read_units: u64,
    /// The units that hold something: a source, a result, or a value that stays.
    busy: u64,
}

impl Resolver {
    pub fn reset(&mut self) {
        self.scratch.clear();
        self.readers.resize(64, 0);
    }

    #[inline]
    pub fn push(&mut self, entry: Move) {
        match entry.to {
            Place::Register(_) if entry.to == entry.from => {}
            Place::Register(_) => self.to_registers.push(entry),
            _ => self.to_slots.push(Some(entry)),
        }
    }
}

impl Allocator<'_> {
    /// Emits the moves that have been pushed. Units outside `busy` may be used freely.
    #[inline]
    pub(super) fn resolve_moves(&mut self, busy: u64) {
        match (&self.work.resolver.to_registers[..], &self.work.resolver.to_slots[..]) {
            ([], []) => {}
            (&[only], []) => {
                self.work.resolver.to_registers.clear();
                self.emit_transfer(only);
            }
            (_, []) if self.are_independent() => {
                for index in 0..self.work.resolver.to_registers.len() {
                    self.emit_transfer(self.work.resolver.to_registers[index]);
                }
                self.work.resolver.to_registers.clear();
            }
            _ => self.resolve_several(busy),
        }
    }

    /// Whether no move to a register writes what another reads.
    fn are_independent(&self) -> bool {
        let (mut read, mut written) = (0, 0);
        for entry in &self.work.resolver.to_registers {
            read |= self.units_at(entry.value, entry.from);
            written |= self.units_at(entry.result, entry.to);
        }
        read & written == 0
    }

    fn resolve_several(&mut self, busy: u64) {
        self.work.resolver.busy = busy;
        if !self.work.resolver.to_slots.is_empty() {
            self.work.resolver.slots.resize(self.mir.slots.len(), (0, u32::MAX));
        }
        for index in 0..self.work.resolver.to_registers.len() {
            let entry = self.work.resolver.to_registers[index];
            self.count_reader(entry, true);
            self.work.resolver.busy |= self.units_at(entry.result, entry.to);
        }
        for index in 0..self.work.resolver.to_slots.len() {
            let Some(entry) = self.work.resolver.to_slots[index] else { continue };
            self.count_reader(entry, true);
            self.work.resolver.slots[self.mir.registers[entry.result].slot.index()].1 = index as u32;
        }
        (0..self.work.resolver.to_slots.len()).for_each(|index| self.follow_chain(index));
        self.drain_registers();
        while let Some(&entry) = self
            .work
            .resolver
            .to_registers
            .iter()
            .find(|entry| entry.from != Place::Recipe && self.blocks_another(entry))
        {
            let index =
                self.work.resolver.to_registers.iter().position(|other| other.to == entry.to).unwrap_or_default();
            self.work.resolver.to_registers[index] = self.set_aside(entry);
            self.after_read(entry);
            self.drain_registers();
        }
        for index in 0..self.work.resolver.to_slots.len() {
            if let Some(entry) = self.work.resolver.to_slots[index] {
                self.work.resolver.to_slots[index] = Some(self.set_aside(entry));
                self.after_read(entry);
                self.drain_registers();
            }
        }
        debug_assert!(
            self.work.resolver.to_registers.is_empty() && self.work.resolver.to_slots.iter().all(Option::is_none)
        );
        self.work.resolver.to_slots.clear();
        self.work.resolver.scratch_used = 0;
    }

    fn units_at(&self, value: VReg, place: Place) -> u64 {
        if let Place::Register(reg) = place { self.units(value, reg) } else { 0 }
    }

    /// The readers and the writer of the slot that a move reads, if some move may write a slot.
    fn source_slot(&self, entry: &Move) -> Option<usize> {
        let slot = self.mir.registers[entry.value].slot.index();
        (entry.from == Place::Slot && !self.work.resolver.to_slots.is_empty() && slot < self.work.resolver.slots.len())
            .then_some(slot)
    }

    fn count_reader(&mut self, entry: Move, is_added: bool) {
        let (change, units) = (if is_added { 1 } else { -1 }, self.units_at(entry.value, entry.from));
        let (slot, resolver) = (self.source_slot(&entry), &mut self.work.resolver);
        for unit in registers_of(units) {
            let count = &mut resolver.readers[unit.index()];
            *count = count.wrapping_add_signed(change);
            resolver.read_units = resolver.read_units & !unit.bit() | if *count == 0 { 0 } else { unit.bit() };
        }
        if let Some(slot) = slot {
            resolver.slots[slot].0 = resolver.slots[slot].0.wrapping_add_signed(change);
        }
    }

    /// Whether some pending move writes what this one reads.
    fn blocks_another(&self, entry: &Move) -> bool {
        let (resolver, units) = (&self.work.resolver, self.units_at(entry.value, entry.from));
        resolver.to_registers.iter().any(|other| self.units_at(other.result, other.to) & units != 0)
            || self.source_slot(entry).is_some_and(|slot| resolver.slots[slot].1 != u32::MAX)
    }

    /// Notes that a move's source has been read, and makes the moves to slots that were waiting for that.
    fn after_read(&mut self, entry: Move) {
        self.count_reader(entry, false);
        if let Some(slot) = self.source_slot(&entry) {
            self.follow_chain(self.work.resolver.slots[slot].1 as usize);
        }
    }

    /// Makes a move to a slot if it is ready, then the one to the slot that it read, and so on.
    fn follow_chain(&mut self, mut index: usize) {
        while let Some(&Some(entry)) = self.work.resolver.to_slots.get(index) {
            let target = &mut self.work.resolver.slots[self.mir.registers[entry.result].slot.index()];
            if target.0 != 0 {
                return;
            }
            target.1 = u32::MAX;
            self.work.resolver.to_slots[index] = None;
            self.emit_transfer(entry);
            self.count_reader(entry, false);
            index = self.source_slot(&entry).map_or(usize::MAX, |slot| self.work.resolver.slots[slot].1 as usize);
        }
    }

    fn drain_registers(&mut self) {
        let is_ready = |allocator: &Self, entry: &Move| {
            allocator.units_at(entry.result, entry.to) & allocator.work.resolver.read_units == 0
        };
        while let Some(index) = self.work.resolver.to_registers.iter().position(|entry| is_ready(self, entry)) {
            let entry = self.work.resolver.to_registers.swap_remove(index);
            self.emit_transfer(entry);
            self.after_read(entry);
        }
    }

    /// Copies a move's source to where no move writes. Gives the move from there.
    fn set_aside(&mut self, entry: Move) -> Move {
        let (value, from) = match self.spare_register(entry.value) {
            Some(spare) => {
                self.work.resolver.busy |= self.units(entry.value, spare);
                (entry.value, Place::Register(spare))
            }
            None => (self.scratch(self.mir.registers[entry.value].ty), Place::Slot),
        };
        self.emit_transfer(Move { result: value, to: from, ..entry });
        let redirected = Move { value, from, ..entry };
        self.count_reader(redirected, true);
        redirected
    }

    /// A register that holds nothing and costs no save.
    fn spare_register(&self, value: VReg) -> Option<Reg> {
        let frame = &self.mir.frame;
        let free = self.available(
            value,
            self.natural_class(value),
            self.work.resolver.busy | frame.preserved & !frame.written,
        );
        registers_of(free).next()
    }

    /// A value that stands for a free scratch slot.
    fn scratch(&mut self, ty: Type) -> VReg {
        let (resolver, mir) = (&mut self.work.resolver, &mut self.mir);
        let free = resolver.scratch[resolver.scratch_used..].iter().position(|&known| mir.registers[known].ty == ty);
        let index = free.map_or(resolver.scratch.len(), |free| free + resolver.scratch_used);
        if free.is_none() {
            let size = self.machine.slot_bytes(ty);
            let slot = mir.slots.add(FrameSlot {
                size: size.into(),
                align_log2: size.min(mir.frame.stack_align).ilog2() as u8,
                kind: SlotKind::Spill,
            });
            let register = VirtualRegister {
                ty,
                zero_above: u8::MAX,
                constant: VirtualRegister::NOT_CONSTANT,
                slot,
                source: crate::ir::Value::NONE,
            };
            resolver.scratch.push(mir.registers.add(register));
            self.work.liveness.lives.push(super::Life::new(self.machine, &register));
            if !resolver.to_slots.is_empty() {
                resolver.slots.resize(mir.slots.len(), (0, u32::MAX));
            }
        }
        resolver.scratch.swap(index, resolver.scratch_used);
        resolver.scratch_used += 1;
        resolver.scratch[resolver.scratch_used - 1]
    }

    fn emit_transfer(&mut self, entry: Move) {
        match (entry.to, entry.from) {
            (Place::Register(to), Place::Register(from)) => self.emit_move(entry.result, to, entry.value, from),
            (Place::Register(to), _) => self.emit_load(entry.value, to),
            (_, Place::Register(from)) => self.emit_store(entry.result, entry.value, from),
            _ => self.emit_through_register(entry),
        }
    }

    /// A type that lives in memory has a register that is never allocated, for just this.
    fn emit_through_register(&mut self, entry: Move) {
        debug_assert!(self.mir.registers[entry.result].slot != SlotId::NONE);
        let class = self.natural_class(entry.value);
        let (usable, spare) = (self.available(entry.value, class, 0), self.spare_register(entry.value));
        let reg = spare.unwrap_or(Reg::first_of(if usable == 0 { class } else { usable }));
        let widest = Some(self.mir.registers[entry.value].ty)
            .filter(|_| spare.is_none() && usable != 0)
            .map(|ty| self.machine.widest_like(ty));
        let borrowed = widest.map(|ty| self.scratch(ty));
        borrowed.inspect(|&owner| self.emit_store(owner, owner, reg));
        self.emit_load(entry.value, reg);
        self.emit_store(entry.result, entry.value, reg);
        if let Some(owner) = borrowed {
            self.emit_load(owner, reg);
            self.work.resolver.scratch_used -= 1;
        }
    }
}
