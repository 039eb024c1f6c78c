//! What vectorized code spells out in several operations, and targets have as one: clamped narrowing, averages,
//! products of narrow factors, and the lesser of two floats.
//!
//! Each is found in the pieces that have already been made. Those that it leaves unused are never selected.

use super::integer_piece;
use super::range::Range;
use crate::ir::{FloatPredicate, Inst, Op, Type, Value};
use crate::legalize::emitter::{Emitter, Parts};

/// What two pieces come to when their lanes are truncated by half, in terms of pieces that are that narrow.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Narrow {
    Binary(Op, [Value; 2]),
    /// The greater less the lesser, by these two operations.
    Distance([Op; 2], [Value; 2]),
}

/// The operations that widen one half of a piece: with zeros, and with signs.
const WIDENINGS: [[Op; 2]; 2] = [[Op::ZextLow, Op::SextLow], [Op::ZextHigh, Op::SextHigh]];

impl Emitter<'_> {
    /// Truncates lanes to `bits` bits, if what made them allows a better way than a shuffle.
    pub(super) fn truncate_by_idiom(&mut self, pieces: Parts, bits: u32) -> Option<Parts> {
        if self.part_type(pieces).lane().bits() == 2 * bits
            && let Some(narrowed) = self.computed_narrow(pieces)
        {
            return Some(narrowed);
        }
        let range = Range::of_all(self.function, (0..pieces.len()).map(|index| self.at(pieces, index)));
        [Range::signed(bits), Range::unsigned(bits)].into_iter().filter(|&bounds| range.is_within(bounds)).find_map(
            |bounds| {
                let unclamped = self.map(pieces, |out, piece| out.unclamped(piece, bounds));
                self.pack_clamped(unclamped, bits, bounds.least < 0)
            },
        )
    }

    /// Clamps signed lanes to the integers of `bits` bits, if the target has each step.
    pub(super) fn pack_clamped(&mut self, mut pieces: Parts, bits: u32, is_signed: bool) -> Option<Parts> {
        while self.part_type(pieces).lane().bits() > bits {
            let from = self.part_type(pieces);
            let to = integer_piece(from.lane().bits() / 2);
            let op = if is_signed || to.lane().bits() > bits { Op::PackSigned } else { Op::PackUnsigned };
            self.vectors.has(op, to, from).then_some(())?;
            pieces = self.collect(pieces.len().div_ceil(2), |out, index| {
                let pair = [2 * index, (2 * index + 1).min(pieces.len() - 1)].map(|at| out.at(pieces, at));
                out.function.operation(op, 0, to, &pair)
            });
        }
        Some(pieces)
    }

    /// A piece without the operations that only bring it within `bounds`.
    fn unclamped(&self, mut piece: Value, bounds: Range) -> Value {
        // One for each bound.
        for _ in 0..2 {
            let inst = self.function.insts[piece];
            let is_at = |bound| self.function.as_splat_const(inst.args[1]).map(i128::from) == Some(bound);
            let is_clamp = match inst.op {
                Op::Smax => is_at(bounds.least),
                Op::Smin => is_at(bounds.most),
                Op::Umin => is_at(bounds.most) && Range::of(self.function, inst.args[0]).least >= 0,
                _ => false,
            };
            piece = if is_clamp { inst.args[0] } else { piece };
        }
        piece
    }

    /// Computes in narrow lanes what was widened only to be truncated by half again.
    fn computed_narrow(&mut self, pieces: Parts) -> Option<Parts> {
        let ty = integer_piece(self.part_type(pieces).lane().bits() / 2);
        let found: Vec<_> =
            (0..pieces.len()).map(|index| self.narrow(self.at(pieces, index), index % 2)).collect::<Option<_>>()?;
        let has = |op| self.vectors.has(op, ty, Type::VOID);
        let is_possible = |pair: &[Narrow]| {
            pair[0] == pair[pair.len() - 1]
                && match pair[0] {
                    Narrow::Binary(op, _) => has(op),
                    Narrow::Distance(extremes, _) => extremes.into_iter().all(has),
                }
        };
        found.chunks(2).all(is_possible).then_some(())?;
        Some(self.collect(found.len().div_ceil(2), |out, index| match found[2 * index] {
            Narrow::Binary(op, [a, b]) => out.function.binary(op, a, b),
            Narrow::Distance(extremes, [a, b]) => {
                let [greater, lesser] = extremes.map(|op| out.function.binary(op, a, b));
                out.function.binary(Op::Sub, greater, lesser)
            }
        }))
    }

    /// What the lower bits of a piece's lanes are, if it was computed from this half of narrower pieces.
    fn narrow(&self, piece: Value, half: usize) -> Option<Narrow> {
        let function = &*self.function;
        let (inst, [zext, sext]) = (function.insts[piece], WIDENINGS[half]);
        let inner = matches!(inst.op, Op::Abs | Op::LshrLanes | Op::AshrLanes).then(|| function.insts[inst.args[0]])?;
        let sources = |widening: Op, pair: [Value; 2]| {
            let [a, b] = pair.map(|operand| function.insts[self.uncast(operand)]);
            let is_widened = |operand: Inst| operand.op == widening && operand.ty == inst.ty;
            (is_widened(a) && is_widened(b)).then_some([a.args[0], b.args[0]])
        };
        let (operands, is_by) =
            ([inner.args[0], inner.args[1]], |amount: u32| function.as_const(inst.args[1]) == Some(amount.into()));
        match (inst.op, inner.op) {
            (Op::Abs, Op::Sub) => match sources(zext, operands) {
                Some(pair) => Some(Narrow::Distance([Op::Umax, Op::Umin], pair)),
                None => Some(Narrow::Distance([Op::Smax, Op::Smin], sources(sext, operands)?)),
            },
            (Op::Abs, _) => None,
            (_, Op::Mul | Op::SumProducts) if is_by(inst.ty.lane().bits() / 2) => {
                let op = if inner.op == Op::Mul { Op::UmulHigh } else { Op::SmulHigh };
                Some(Narrow::Binary(op, sources(zext, operands)?))
            }
            (_, Op::Add) if is_by(1) => {
                let first = operands.into_iter().position(|operand| function.op(operand) == Op::Add)?;
                let [a, b, _] = function.insts[operands[first]].args;
                let is_one = |term: Value| function.as_splat_const(term) == Some(1);
                let terms = [(b, [a, operands[1 - first]]), (operands[1 - first], [a, b])];
                let (_, pair) = terms.into_iter().find(|(rounding, _)| is_one(*rounding))?;
                Some(Narrow::Binary(Op::Average, sources(zext, pair)?))
            }
            _ => None,
        }
    }

    fn uncast(&self, piece: Value) -> Value {
        let inst = self.function.insts[piece];
        if inst.op == Op::Bitcast { inst.args[0] } else { piece }
    }

    /// A product of lanes that both fit in half their width, if the target has a cheaper way for those.
    pub(super) fn narrow_product(&mut self, mut factors: [Value; 2]) -> Option<Value> {
        let ty = self.function.ty(factors[0]);
        let half = ty.lane().bits() / 2;
        let ops = [Op::UmulHalves, Op::SmulHalves].map(|op| self.vectors.has(op, ty, Type::VOID).then_some(op));
        let has_sums = ty == Type::V4I32 && self.vectors.has(Op::SumProducts, ty, Type::V8I16);
        let ranges = (has_sums || ops != [None; 2]).then(|| factors.map(|factor| Range::of(self.function, factor)))?;
        let fit = |bounds: Range| ranges.iter().all(|range| range.is_within(bounds));
        if let Some(op) = ops[0].filter(|_| fit(Range::unsigned(half))).or(ops[1].filter(|_| fit(Range::signed(half))))
        {
            let [a, b] = factors.map(|factor| self.lower_halves(factor));
            return Some(self.function.binary(op, a, b));
        }
        (has_sums && fit(Range::signed(half))).then_some(())?;
        // The upper halves add nothing if those of one factor are zero.
        let is_clear = |(factor, range): (&Value, &Range)| range.least >= 0 || self.widening_of(*factor).is_some();
        if !factors.iter().zip(&ranges).any(is_clear) {
            let mask = self.splat_constant(ty, 0xFFFF);
            factors[0] = self.function.binary(Op::And, factors[0], mask);
        }
        let halves = factors.map(|factor| {
            let factor = self.widened_with_zeros(factor);
            self.cast(factor, Type::V8I16)
        });
        Some(self.function.operation(Op::SumProducts, 0, ty, &halves))
    }

    fn widening_of(&self, piece: Value) -> Option<[Op; 2]> {
        WIDENINGS.into_iter().find(|ops| ops.contains(&self.function.op(piece)))
    }

    /// The piece itself, unless it is lanes that were widened with their signs.
    fn widened_with_zeros(&mut self, piece: Value) -> Value {
        let inst = self.function.insts[piece];
        match self.widening_of(piece) {
            Some([zext, sext]) if inst.op == sext => self.function.unary(zext, inst.ty, inst.args[0]),
            _ => piece,
        }
    }

    /// The cheapest piece that agrees with this one in the lower half of each lane.
    fn lower_halves(&mut self, piece: Value) -> Value {
        let function = &*self.function;
        let (inst, half) = (function.insts[piece], i64::from(function.ty(piece).lane().bits() / 2));
        let is_shift = |op: Op, value: Value| {
            function.op(value) == op && function.as_const(function.insts[value].args[1]) == Some(half)
        };
        if inst.op == Op::And && function.as_splat_const(inst.args[1]) == Some((1 << half) - 1) {
            inst.args[0]
        } else if is_shift(Op::AshrLanes, piece) && is_shift(Op::ShlLanes, inst.args[0]) {
            function.insts[inst.args[0]].args[0]
        } else {
            self.widened_with_zeros(piece)
        }
    }

    /// A piece with the same lower `bits` bits in each lane. Those of a product depend only on its factors' own.
    pub(super) fn for_lower_bits(&mut self, piece: Value, bits: u32) -> Value {
        let inst = self.function.insts[piece];
        if inst.op == Op::Mul
            && 2 * bits <= inst.ty.lane().bits()
            && self.vectors.has(Op::UmulHalves, inst.ty, Type::VOID)
        {
            self.function.binary(Op::UmulHalves, inst.args[0], inst.args[1])
        } else {
            piece
        }
    }

    /// The choice between two floats by the mask that compares them, as one operation.
    pub(super) fn chosen_extreme(&mut self, mask: Value, choices: [Value; 2]) -> Option<Value> {
        let test = self.function.insts[self.uncast(mask)];
        let is_by = |predicate: FloatPredicate| test.op == Op::FcmpMask && test.attribute == predicate as u8;
        let is_less = [FloatPredicate::Olt, FloatPredicate::Ogt].into_iter().position(is_by)? == 0;
        let is_first = [[0, 1], [1, 0]].iter().position(|order| order.map(|at| test.args[at]) == choices)? == 0;
        let op = if is_less == is_first { Op::Lesser } else { Op::Greater };
        self.vectors.has(op, test.ty, Type::VOID).then(|| self.function.operation(op, 0, test.ty, &choices))
    }
}
