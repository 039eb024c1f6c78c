//! Registers for samples, in the combinations that the allocator may choose.

use super::{Sample, Sampler, compared};
use crate::model::{Direction, Fact, Form, Register, Variable};

/// The registers that the core uses without the allocator.
const SPECIAL: [&str; 5] = ["stack_pointer", "frame_pointer", "base_pointer", "scratch_register", "link_register"];

/// The first and the last of `numbers`, and those on both sides of a power of two from 4 up.
pub fn edges(numbers: &[i64]) -> Vec<i64> {
    let is_edge = |number: &i64| {
        [numbers.first(), numbers.last()].contains(&Some(number))
            || *number >= 3 && [*number, number + 1].iter().any(|near| near.count_ones() == 1)
    };
    numbers.iter().copied().filter(is_edge).collect()
}

impl Sampler<'_> {
    fn special(&self, name: &str) -> u64 {
        match self.spec.facts.get(name) {
            Some(Fact::Register(Some(unit))) => 1 << unit,
            _ => 0,
        }
    }

    fn numbers_in(&self, view: usize, first_units: u64) -> Vec<i64> {
        let registers = &self.spec.registers;
        let members =
            registers.of_view(view).filter(|&register| first_units >> registers.first_unit(register) & 1 != 0);
        members.map(|register| register.number as i64).collect()
    }

    /// Those of the `allowed` registers that are allocated, or all if none is.
    pub(super) fn usable(&self, view: usize, allowed: u64) -> Vec<i64> {
        let registers = &self.spec.registers;
        let allocated = allowed & registers.within(view, registers.allocatable);
        self.numbers_in(view, if allocated == 0 { allowed } else { allocated })
    }

    /// The registers that may be the base of an address.
    pub(super) fn bases(&self) -> Vec<i64> {
        let special = SPECIAL.iter().fold(0, |units, name| units | self.special(name));
        self.numbers_in(self.word_view(), self.spec.registers.allocatable | special)
    }

    pub(super) fn word_view(&self) -> usize {
        self.spec.registers.view_of(self.spec.word()).unwrap_or_default()
    }

    fn choices(&self, form: &Form, position: usize) -> Vec<i64> {
        let registers = form.operands[position].place().and_then(|place| place.registers);
        registers.map_or(vec![], |(view, allowed)| self.usable(view, allowed))
    }

    /// The registers to try for an operand, in order.
    pub(super) fn edge_registers(&self, form: &Form, position: usize) -> Vec<i64> {
        let mut numbers = self.choices(form, position);
        let (edges, special) = (edges(&numbers), compared(self.spec, form, Variable::Field(position)));
        numbers.retain(|number| edges.contains(number) || special.contains(number));
        numbers
    }

    fn units(&self, view: usize, number: i64) -> u64 {
        self.spec.registers.units(Register { view, number: number as usize })
    }

    /// The units of the sample's register operands, and those that the form clobbers.
    pub(super) fn taken(&self, form: &Form, sample: &Sample) -> u64 {
        let held = form.operands.iter().zip(&sample.fields).filter(|(_, number)| **number >= 0);
        let units = held.filter_map(|(operand, &number)| Some(self.units(operand.place()?.registers?.0, number)));
        units.fold(form.clobbers, |all, units| all | units)
    }

    pub(super) fn is_free_word(&self, number: i64, taken: u64) -> bool {
        self.units(self.word_view(), number) & taken == 0
    }

    /// Gives the operands in `fixed` their registers, and each other operand and the base one of its own.
    pub(super) fn assign(&self, form: &Form, start: &Sample, fixed: &[(usize, i64)]) -> Option<Sample> {
        let view = |position: usize| Some(form.operands[position].place()?.registers?.0);
        let (mut sample, mut taken) = (start.clone(), 0);
        for &(position, number) in fixed {
            sample.fields[position] = number;
            taken |= self.units(view(position)?, number);
        }
        let open = (0..form.operands.len()).filter(|position| fixed.iter().all(|(other, _)| other != position));
        let mut open: Vec<_> = open.filter_map(|at| Some((at, view(at)?, self.choices(form, at)))).collect();
        open.sort_by_key(|(_, _, choices)| choices.len());
        let mut pinned = 0;
        for (position, view, choices) in open {
            // Register 0 hides a field that is never written, so it comes last.
            let order = choices.iter().skip(1).chain(choices.first());
            let blocked = if choices.len() == 1 { taken & !pinned } else { taken | form.clobbers };
            let number = *order.into_iter().find(|&&number| self.units(view, number) & blocked == 0)?;
            sample.fields[position] = number;
            taken |= self.units(view, number);
            pinned |= if choices.len() == 1 { self.units(view, number) } else { 0 };
        }
        if form.operands.iter().any(|operand| operand.place().is_some_and(|place| place.memory.is_some())) {
            let words = self.usable(self.word_view(), u64::MAX);
            let mut words = words.iter().skip(1).chain(words.first());
            sample.address.base = Some(*words.find(|&&number| self.is_free_word(number, taken | form.clobbers))?);
        }
        Some(sample)
    }

    /// The sample in which two operands have one register, if the allocator may do that.
    pub(super) fn shared(&self, form: &Form, plain: &Sample, first: usize, second: usize) -> Option<Sample> {
        let [a, b] = [first, second].map(|position| &form.operands[position]);
        let shape = |view: usize| self.spec.registers.views[view].shape;
        let may_share = match (a.direction, b.direction) {
            (Direction::In, Direction::In | Direction::Out) | (Direction::Out, Direction::In) => true,
            // This happens when a rule gives one value for both.
            (Direction::In, Direction::InOut) | (Direction::InOut, Direction::In) => {
                self.selected.contains(&*form.name)
            }
            _ => false,
        };
        if !may_share || shape(a.place()?.registers?.0) != shape(b.place()?.registers?.0) {
            return None;
        }
        let suits = |number: &i64| [first, second].iter().all(|&at| self.choices(form, at).contains(number));
        let number = [plain.fields[first], plain.fields[second]].into_iter().find(suits)?;
        self.assign(form, plain, &[(first, number), (second, number)])
    }
}
