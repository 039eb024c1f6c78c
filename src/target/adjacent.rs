//! Places values under a convention with `adjacent_groups`.
//!
//! The parts of a wide integer, an array or a structure take adjacent registers. Integer registers go in order, from
//! one that is aligned as the whole is, and a group runs on into the stack if nothing is there yet. Floats fill any
//! gap, until one has gone to the stack. A float that has no registers of its own goes as words.

use smallvec::SmallVec;

use super::{Assignment, CallingConvention, Location, Machine, Reg};
use crate::error::Result;
use crate::ir::{Grouping, Param, Passing, Type};

/// The most floats or vectors that are placed as one.
const MAX_FLOAT_MEMBERS: usize = 4;

impl CallingConvention {
    pub(super) fn assign_adjacent(
        &self,
        machine: &Machine,
        hidden: Option<Param>,
        params: &[Param],
    ) -> Result<Assignment> {
        let params: SmallVec<[Param; 8]> = hidden.iter().chain(params).copied().collect();
        let mut places = Assignment::default();
        while let rest @ [param, ..] = &params[places.locations.len()..] {
            let members = if param.grouping == Grouping::Members { param.size as usize } else { 1 };
            let alike = rest.get(..members).filter(|group| group.iter().all(|member| member.ty == param.ty));
            let count = alike.map_or(1, <[_]>::len).max(1);
            if param.passing == Passing::Nest && self.nest.is_some() {
                places.take_register(machine, self.nest, param.ty);
            } else if param.ty.is_integer() || self.arguments[param.ty.index()].is_empty() {
                self.place_words(machine, &mut places, param, count as u32)?;
            } else {
                // The lanes of a vector are a group within the group, and count as one member.
                let later_vectors = rest[1..count].iter().filter(|lane| lane.grouping == Grouping::Members).count();
                let is_one = if later_vectors == 0 { count } else { 1 + later_vectors } <= MAX_FLOAT_MEMBERS;
                self.place_floats(machine, &mut places, param, if is_one { count } else { 1 })?;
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
        places.used |= registers[..first + count].iter().fold(0, |all, register| all | register.bit());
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

    /// Places a float result in the integer registers.
    pub(super) fn result_in_words(&self, machine: &Machine, places: &mut Assignment, ty: Type) -> Option<()> {
        let (registers, words) = (self.results[machine.word.index()], (ty.bytes() / machine.word.bytes()) as usize);
        let end = places.words_used(registers).next_multiple_of(words) + words;
        places.used |= registers.get(..end)?.iter().fold(0, |all, register| all | register.bit());
        places.locations.push(Location::in_words(&registers[end - words..end]));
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
