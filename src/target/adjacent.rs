//! Places values under a convention with `adjacent_groups`.
//!
//! The parts of a wide integer, or of an aggregate that is a group, take adjacent registers. Integer registers go
//! in order, from one that is aligned as the whole is, and a group runs on into the stack if nothing is there yet.
//! Floats fill any gap, until one has gone to the stack. A float that has no registers of its own goes as words.

use super::{Assignment, CallingConvention, Location, Machine, Reg};
use crate::error::Result;
use crate::ir::{Grouping, Param, Passing, Type};

fn bits(registers: &[Reg]) -> u64 {
    registers.iter().fold(0, |all, register| all | register.bit())
}

impl CallingConvention {
    /// Whether the members of an aggregate are placed as one. Without registers for floats, each goes by itself.
    pub fn keeps_members_together(&self) -> bool {
        self.adjacent_groups && !self.arguments[Type::F64.index()].is_empty()
    }

    pub(super) fn assign_adjacent(&self, machine: &Machine, params: &[Param]) -> Result<Assignment> {
        let mut places = Assignment::default();
        while let rest @ [param, ..] = &params[places.locations.len()..] {
            let members = if param.grouping == Grouping::Members && self.keeps_members_together() {
                param.size as usize
            } else {
                1
            };
            let alike = rest.get(..members).filter(|group| group.iter().all(|member| member.ty == param.ty));
            let count = alike.map_or(1, <[_]>::len).max(1);
            if param.passing == Passing::Nest && self.nest.is_some() {
                places.take_register(machine, self.nest, param.ty);
            } else if param.ty.is_integer() || self.arguments[param.ty.index()].is_empty() {
                self.place_words(machine, &mut places, param, count as u32)?;
                // The rest of a group follows without gaps.
                (1..count).try_for_each(|_| self.place_words(machine, &mut places, &param.ty.into(), 1))?;
            } else {
                self.place_floats(machine, &mut places, param, count)?;
            }
        }
        Ok(places)
    }

    fn place_floats(&self, machine: &Machine, places: &mut Assignment, param: &Param, count: usize) -> Result<()> {
        let ty = param.ty;
        let (registers, shape) = (self.arguments[ty.index()], machine.shape_of(ty));
        let units = |registers: &[Reg]| registers.iter().fold(0, |all, register| all | shape.units[register.index()]);
        if let Some(run) = registers.windows(count).find(|run| units(run) & places.used == 0) {
            run.iter().for_each(|&register| places.take_register(machine, register, ty));
            return Ok(());
        }
        places.used |= units(registers);
        let whole = if param.grouping == Grouping::Members { 1 << param.align_log2.min(30) } else { 1 };
        let align = |n| {
            self.slot_align[ty.index()]
                .max(if n == 0 { whole } else { 1 })
                .clamp(machine.word.bytes(), self.stack_align)
        };
        (0..count).try_for_each(|n| places.take_stack(ty.bytes(), align(n)))
    }

    /// Places one parameter, which is the first of `members` like it.
    fn place_words(&self, machine: &Machine, places: &mut Assignment, param: &Param, members: u32) -> Result<()> {
        let (registers, word) = (self.arguments[machine.word.index()], machine.word.bytes());
        let is_copied = param.passing == Passing::ByValue;
        let is_group = is_copied || param.grouping != Grouping::Alone;
        let align = if is_group { 1 << param.align_log2.min(30) } else { self.slot_align[param.ty.index()] };
        let align = align.clamp(word, self.stack_align);
        let words = if is_copied { param.size.max(1) } else { param.ty.bytes() }.div_ceil(word);
        let mut first = places.words_used(registers).next_multiple_of((align / word) as usize).min(registers.len());
        if places.stack_bytes != 0 && (words * members) as usize > registers.len() - first {
            first = registers.len();
        }
        let count = (words as usize).min(registers.len() - first);
        places.used |= bits(&registers[..first + count]);
        let location = match registers[first..first + count] {
            [] => return places.take_stack(words.saturating_mul(word), align),
            _ if is_copied => Location::Split { first: first as u8, count: count as u8 },
            [only] if param.ty.is_integer() => Location::Register(only),
            ref taken => Location::in_words(taken),
        };
        places.take_stack((words - count as u32).saturating_mul(word), 1)?;
        *places.locations.last_mut().expect("just placed") = location;
        Ok(())
    }

    /// Places a float result in the first free integer registers that are aligned as it is.
    pub(super) fn result_in_words(&self, machine: &Machine, places: &mut Assignment, ty: Type) -> Option<()> {
        let (registers, words) = (self.results[machine.word.index()], (ty.bytes() / machine.word.bytes()) as usize);
        let run = registers.chunks_exact(words).find(|run| bits(run) & places.used == 0)?;
        places.used |= bits(run);
        places.locations.push(Location::in_words(run));
        Some(())
    }
}

impl Assignment {
    /// How many of `registers`, from the first, are taken or skipped.
    pub fn words_used(&self, registers: &[Reg]) -> usize {
        registers.iter().take_while(|register| register.bit() & self.used != 0).count()
    }
}

impl Location {
    fn in_words(registers: &[Reg]) -> Self {
        Self::Words([registers[0], registers.get(1).copied().unwrap_or(Reg::NONE)])
    }
}
