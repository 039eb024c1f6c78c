//! Bounds on the integer lanes of a piece, from the last few operations that made it.
//!
//! Vectorized C computes in `int` what fits in far fewer bits, and the narrower instructions are the cheaper ones.

use crate::ir::{Function, Op, Type, Value};

/// How many operations back the bounds are followed.
const MAX_DEPTH: u32 = 5;

/// Every lane, taken as signed, lies from `least` to `most`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Range {
    pub least: i128,
    pub most: i128,
}

impl Range {
    pub fn signed(bits: u32) -> Self {
        Self { least: -1 << (bits - 1), most: (1 << (bits - 1)) - 1 }
    }

    pub fn unsigned(bits: u32) -> Self {
        Self { least: 0, most: (1 << bits) - 1 }
    }

    pub fn of(function: &Function, piece: Value) -> Self {
        Self::at_depth(function, piece, 0)
    }

    pub fn of_all(function: &Function, pieces: impl Iterator<Item = Value>) -> Self {
        Self::spanning(pieces.map(|piece| Self::of(function, piece)).flat_map(|range| [range.least, range.most]))
    }

    pub fn is_within(self, other: Self) -> bool {
        other.least <= self.least && self.most <= other.most
    }

    fn spanning(numbers: impl IntoIterator<Item = i128>) -> Self {
        let widen = |range: Self, number| Self { least: range.least.min(number), most: range.most.max(number) };
        numbers.into_iter().fold(Self { least: i128::MAX, most: i128::MIN }, widen)
    }

    /// The bounds of the same lanes, taken as unsigned.
    fn as_unsigned(self, lane: Type) -> Self {
        if self.least >= 0 { self } else { Self::unsigned(lane.bits()) }
    }

    fn at_depth(function: &Function, piece: Value, depth: u32) -> Self {
        let inst = function.insts[piece];
        let (lane, all) = (inst.ty.lane(), Self::signed(inst.ty.lane().bits()));
        let operand = |position: usize| Self::at_depth(function, inst.args[position], depth + 1);
        let amount = || function.as_const(inst.args[1]).filter(|amount| (0..lane.bits().into()).contains(amount));
        let range = match inst.op {
            _ if let Some(bits) = function.as_wide_const(piece) => {
                Self::spanning((0..128).step_by(lane.bits() as usize).map(|at| lane.wrap((bits >> at) as i64).into()))
            }
            _ if depth == MAX_DEPTH => all,
            Op::ZextLow | Op::ZextHigh => operand(0).as_unsigned(function.ty(inst.args[0]).lane()),
            Op::SextLow | Op::SextHigh => operand(0),
            Op::LshrLanes | Op::AshrLanes if let Some(amount) = amount() => {
                let whole = if inst.op == Op::LshrLanes { operand(0).as_unsigned(lane) } else { operand(0) };
                Self { least: whole.least >> amount, most: whole.most >> amount }
            }
            Op::ShlLanes if let Some(amount) = amount() => operand(0).combined(Op::Mul, Self::spanning([1 << amount])),
            Op::Abs => Self::spanning([0, operand(0).magnitude()]),
            Op::Add | Op::Sub | Op::Mul | Op::Smin | Op::Smax => operand(0).combined(inst.op, operand(1)),
            Op::And | Op::Umin | Op::Or | Op::Xor => {
                operand(0).as_unsigned(lane).combined(inst.op, operand(1).as_unsigned(lane))
            }
            _ => all,
        };
        // Otherwise the result may have wrapped.
        if range.is_within(all) { range } else { all }
    }

    fn magnitude(self) -> i128 {
        self.most.max(-self.least)
    }

    /// The bounds of an exact result. The operands of a bitwise operation are not negative.
    fn combined(self, op: Op, other: Self) -> Self {
        let corners = [self.least, self.most].map(|a| [other.least, other.most].map(|b| (a, b)));
        let corners = corners.into_iter().flatten();
        match op {
            Op::And => Self { least: 0, most: self.most.min(other.most) },
            Op::Or | Op::Xor => Self::unsigned(i128::BITS - (self.most | other.most).leading_zeros()),
            Op::Add => Self::spanning(corners.map(|(a, b)| a + b)),
            Op::Sub => Self::spanning(corners.map(|(a, b)| a - b)),
            Op::Mul => Self::spanning(corners.map(|(a, b)| a * b)),
            Op::Smax => Self::spanning(corners.map(|(a, b)| a.max(b))),
            _ => Self::spanning(corners.map(|(a, b)| a.min(b))),
        }
    }
}
