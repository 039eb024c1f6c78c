//! Finds the operands for which a form would print the text that was read.
//!
//! Each piece of the text is a fact about a term. A term with one unknown is undone where that can be, and otherwise
//! the small values of an unknown are tried in turn. Every fact is checked in the end, so undoing need not be exact.

use crate::emit::{Address, Fields};
use crate::target::{Features, Operator, Term, TermId};

/// The slots of variables, after the fields.
const BASE: u8 = 10;
const INDEX: u8 = 11;
const SHIFT: u8 = 12;
pub(super) const OFFSET: u8 = 13;
const HAS_BASE: u8 = 14;
const HAS_INDEX: u8 = 15;
pub(super) const HAS_SYMBOL: u8 = 16;
const FIRST_FEATURE: u8 = 18;
const SLOTS: usize = FIRST_FEATURE as usize + 64;

/// How many values may be tried for one instruction.
const MAX_TRIALS: u32 = 5000;

#[derive(Clone, Copy, Debug)]
pub(super) enum Want {
    Equal(i64),
    NotZero,
}

pub(super) type Fact = (TermId, Want);

#[derive(Clone)]
pub(super) struct Solution {
    terms: &'static [Term],
    values: [i64; SLOTS],
    known: u128,
}

impl Solution {
    pub fn new(terms: &'static [Term]) -> Self {
        Self { terms, values: [0; SLOTS], known: 0 }
    }

    pub fn set(&mut self, slot: u8, value: i64) {
        self.values[usize::from(slot)] = value;
        self.known |= 1 << slot;
    }

    /// Gives the variables values for which all facts hold, if it finds any. The others stay zero.
    pub fn solve(&mut self, facts: &[Fact]) -> bool {
        self.search(facts, &mut 0)
    }

    /// Whether the facts contradict each other, with no value tried.
    pub fn is_refuted(&mut self, facts: &[Fact]) -> bool {
        self.deduce(facts).is_none()
    }

    fn search(&mut self, facts: &[Fact], trials: &mut u32) -> bool {
        self.deduce(facts).is_some_and(|unknown| unknown.is_none_or(|slot| self.try_values(slot, facts, trials)))
    }

    /// Sets all that follows from the facts. Unless one fails, gives a variable that is still needed, if any is.
    fn deduce(&mut self, facts: &[Fact]) -> Option<Option<u8>> {
        loop {
            let (before, mut unknown) = (self.known, None);
            for &(term, want) in facts {
                match (self.value(term), want) {
                    (Ok(value), Want::Equal(wanted)) if value != wanted => return None,
                    (Ok(0), Want::NotZero) => return None,
                    (Ok(_), _) => {}
                    (Err(slot), _) => {
                        unknown.get_or_insert(slot);
                        self.undo(term, want);
                    }
                }
            }
            if unknown.is_none() || self.known == before {
                return Some(unknown);
            }
        }
    }

    fn try_values(&mut self, slot: u8, facts: &[Fact], trials: &mut u32) -> bool {
        let count = if slot >= HAS_BASE { 2 } else { 256 };
        (0..count).chain((slot < BASE).then_some(-1)).any(|value| {
            let mut trial = self.clone();
            trial.set(slot, value);
            *trials += 1;
            let is_solved = *trials < MAX_TRIALS && trial.search(facts, trials);
            if is_solved {
                *self = trial;
            }
            is_solved
        })
    }

    /// The value of a term, or a variable that it needs.
    fn value(&self, term: TermId) -> Result<i64, u8> {
        match self.terms[term as usize] {
            Term::Constant(value) => Ok(value),
            Term::Variable(slot) if self.known >> slot & 1 != 0 => Ok(self.values[usize::from(slot)]),
            Term::Variable(slot) => Err(slot),
            Term::Choose(condition, yes, no) => self.value(if self.value(condition)? != 0 { yes } else { no }),
            Term::Apply(operator @ (Operator::Both | Operator::Either), left, right) => {
                let (left, decisive) = (self.value(left), Ok((operator == Operator::Either).into()));
                let right = if left == decisive { left } else { self.value(right) };
                if right == decisive { right } else { left.and(right) }
            }
            Term::Apply(operator, left, right) => {
                let a = self.value(left)?;
                Ok(operator.apply(a, if left == right { a } else { self.value(right)? }))
            }
        }
    }

    /// Sets what follows from a term's being as wanted.
    fn undo(&mut self, term: TermId, want: Want) {
        use Operator::*;
        let (operator, left, right) = match (self.terms[term as usize], want) {
            _ if self.value(term).is_ok() => return,
            (Term::Variable(slot), Want::Equal(value)) => return self.set(slot, value),
            (Term::Variable(slot @ HAS_BASE..), _) => return self.set(slot, 1),
            (Term::Choose(condition, yes, no), _) if let Ok(holds) = self.value(condition) => {
                return self.undo(if holds != 0 { yes } else { no }, want);
            }
            (Term::Apply(operator, left, right), _) => (operator, left, right),
            _ => return,
        };
        let holds = !matches!(want, Want::Equal(0));
        let (unknown, other, is_left) = match (operator, self.value(left), self.value(right)) {
            (Not, ..) => return self.undo(left, if holds { Want::Equal(0) } else { Want::NotZero }),
            (Both | Either, ..) if holds == (operator == Both) => {
                return [left, right].into_iter().for_each(|side| self.undo(side, want));
            }
            (_, Err(_), Ok(other)) => (left, other, true),
            (_, Ok(other), Err(_)) => (right, other, false),
            _ => return,
        };
        let value = match (operator, want) {
            (Both | Either, _) => return self.undo(unknown, want),
            (Equal | Unequal, _) if holds == (operator == Equal) => other,
            (Add, Want::Equal(sum)) => sum.wrapping_sub(other),
            (Subtract, Want::Equal(difference)) if is_left => difference.wrapping_add(other),
            (Subtract, Want::Equal(difference)) => other.wrapping_sub(difference),
            (Xor, Want::Equal(bits)) => bits ^ other,
            (Multiply, Want::Equal(product)) => Divide.apply(product, other),
            (ShiftLeft, Want::Equal(bits)) if is_left => ShiftRight.apply(bits, other),
            (ShiftLeft, Want::Equal(bits)) => i64::from(bits.trailing_zeros()) - i64::from(other.trailing_zeros()),
            _ => return,
        };
        self.undo(unknown, Want::Equal(value));
    }

    pub fn fields(&self) -> Fields {
        std::array::from_fn(|slot| self.values[slot])
    }

    /// The address, without its symbol.
    pub fn address(&self) -> Address {
        let get = |slot: u8| self.values[usize::from(slot)];
        let register = |is_present, number| (get(is_present) != 0).then_some(get(number) as u8);
        let (base, index) = (register(HAS_BASE, BASE), register(HAS_INDEX, INDEX));
        Address { base, index, shift: get(SHIFT) as u8, offset: get(OFFSET), ..Address::default() }
    }

    pub fn features(&self) -> Features {
        Features(self.values[FIRST_FEATURE.into()..].iter().rfold(0, |set, &bit| set << 1 | bit as u64 & 1))
    }
}

impl Operator {
    /// As the spec language computes.
    pub(super) fn apply(self, a: i64, b: i64) -> i64 {
        match self {
            Self::Not => (a == 0).into(),
            Self::TrailingZeros => a.trailing_zeros().into(),
            Self::LeadingZeros => a.leading_zeros().into(),
            Self::Ones => a.count_ones().into(),
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide => a.checked_div(b).unwrap_or(0),
            Self::Remainder => a.checked_rem(b).unwrap_or(0),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftLeft => a.wrapping_shl(b as u32),
            Self::ShiftRight => a.wrapping_shr(b as u32),
            Self::ShiftRightLogical => (a as u64).wrapping_shr(b as u32) as i64,
            Self::Both => (a != 0 && b != 0).into(),
            Self::Either => (a != 0 || b != 0).into(),
            Self::Equal => (a == b).into(),
            Self::Unequal => (a != b).into(),
            Self::Less => (a < b).into(),
            Self::AtMost => (a <= b).into(),
            Self::Greater => (a > b).into(),
            Self::AtLeast => (a >= b).into(),
        }
    }
}
