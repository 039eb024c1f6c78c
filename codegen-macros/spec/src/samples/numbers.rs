//! Values for immediates, conditions, labels and register lists.

use std::collections::BTreeSet;

use super::{Sampler, compared};
use crate::model::{Fact, Form, Immediate, OperandKind, Term, Variable};

/// The immediate of a plain sample is the one nearest to this.
pub const TYPICAL: i64 = 5;
/// A range with at most this many values is tried in full.
const SMALL_RANGE: u64 = 16;
/// How many members of a set with a condition are tried, besides the edges.
const SPREAD: usize = 10;
/// Some machines take only short lists of neighbours, so all samples are such.
const LONG_LIST: usize = 8;

pub fn contains(set: &Immediate, value: i64) -> bool {
    (set.min..=set.max).contains(&value) && set.contains(&Term::Const(value)) == Term::TRUE
}

/// The ends of a range, the values around zero, and one on each side whose digits all differ.
pub fn edges(min: i64, max: i64) -> [i64; 8] {
    let within = |bound: i64| 0x1234_5678_9ABC_DEF0 >> (bound.leading_zeros().max(3) - 2);
    [min, max, -1, 0, 1, TYPICAL, within(max), !within(!min)]
}

/// `value` with one more bit, so that it is no longer `admitted`: the lowest and the highest such bit. A machine
/// computes modulo its word, so bits beyond that are left alone.
pub fn strays(value: i64, word_bits: u32, admitted: impl Fn(i64) -> bool) -> Vec<i64> {
    let mut strays = (0..word_bits - 1).filter_map(|bit| value.checked_add(1 << bit)).filter(|&stray| !admitted(stray));
    [strays.next(), strays.next_back()].into_iter().flatten().collect()
}

/// The bit patterns that machines' immediates tend to take: small numbers, and runs of ones at every place.
fn patterns() -> BTreeSet<i64> {
    let runs = [1, 2, 3, 7, 8, 10, 16, 24].map(|length| (1i64 << length) - 1).into_iter().chain([0x81, 0xA5, 0x101]);
    let placed = runs.flat_map(|run| {
        let rotated = (0..32).map(move |by| (run as u32).rotate_left(by));
        let rotated = rotated.flat_map(|bits| [i64::from(bits), i64::from(bits as i32)]);
        (0..64).map(move |by| run << by).chain(rotated)
    });
    placed.chain(0..=64).flat_map(|value| [value, !value, value.wrapping_neg()]).collect()
}

impl Sampler<'_> {
    /// The values to try for an operand that is neither a place nor a symbol.
    pub(super) fn numbers(&mut self, form: &Form, position: usize) -> Vec<i64> {
        match &form.operands[position].kind {
            OperandKind::Immediate(set) => {
                let mut values = compared(self.spec, form, Variable::Field(position));
                // A sequence may negate what it passes on.
                if form.text.is_none() {
                    values.extend(values.clone().iter().map(|value| value.wrapping_neg()));
                }
                values.extend(self.members_of(set));
                values.into_iter().filter(|&value| contains(set, value)).collect()
            }
            OperandKind::Condition(entry) => (0..self.spec.conditions[*entry].len() as i64).collect(),
            // A sequence only hands its label to branches, which have their own samples.
            OperandKind::Label(_) if form.text.is_none() => vec![0],
            OperandKind::Label(reach) => self.distances(form, reach),
            OperandKind::List(view) => {
                let members: Vec<_> = self.usable(*view, u64::MAX).iter().map(|number| 1 << number).collect();
                let run = |first: usize, length: usize| members.iter().skip(first).take(length).sum();
                let from_end = |length: usize| run(members.len().saturating_sub(length), length);
                vec![run(1, 3), run(0, 1), run(0, LONG_LIST), from_end(1), from_end(2), from_end(LONG_LIST)]
            }
            _ => vec![],
        }
    }

    fn members_of(&mut self, set: &Immediate) -> Vec<i64> {
        if set.max.abs_diff(set.min) < SMALL_RANGE {
            return (set.min..=set.max).collect();
        }
        let mut values = edges(set.min, set.max).to_vec();
        if set.condition != Term::TRUE {
            values.extend(&*self.members.entry(set.clone()).or_insert_with(|| {
                let members: Vec<_> = patterns().into_iter().filter(|&value| contains(set, value)).collect();
                let spread = members.iter().step_by(members.len().div_ceil(SPREAD).max(1));
                spread.chain(members.last()).copied().collect()
            }));
        }
        values
    }

    /// The ends of a label's reach, and near distances. Where a shorter form grows into this one, an assembler would
    /// pick that for those, so the distances just beyond its reach take their place.
    fn distances(&self, form: &Form, reach: &Immediate) -> Vec<i64> {
        let shorter = self
            .spec
            .forms
            .iter()
            .filter(|other| other.grows.is_some_and(|grown| self.spec.forms[grown].name == form.name));
        let shorter = shorter.flat_map(|other| &other.operands).find_map(|operand| match &operand.kind {
            OperandKind::Label(reach) => Some(reach),
            _ => None,
        });
        let unit = self.instruction_unit();
        let near =
            shorter.map_or([4 * unit, 0, -4 * unit], |short| [short.max + unit, short.min - unit, 2 * short.max]);
        let ends = [reach.min.max(i32::MIN.into()) + unit - 1, reach.max.min(i32::MAX.into())];
        let distances = near.into_iter().chain(ends).map(|distance| distance - distance.rem_euclid(unit));
        distances.filter(|&distance| contains(reach, distance)).collect()
    }

    /// What the distances between instructions are multiples of: the size of the code that fills gaps.
    fn instruction_unit(&self) -> i64 {
        match self.spec.facts.get("code_fill") {
            Some(Fact::Bytes(bytes)) => bytes.len().max(1) as i64,
            _ => 1,
        }
    }
}
