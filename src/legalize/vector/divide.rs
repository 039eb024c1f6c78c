//! Division of all lanes by one constant, as the [multiplication](crate::select::arithmetic) that scalars get.

use crate::ir::{Op, Type, Value};
use crate::legalize::emitter::{Emitter, Parts};
use crate::select::arithmetic::{signed_multiplier, signed_shift};
use crate::select::arithmetic::{unsigned_multiplier, unsigned_overflows, unsigned_shift};

impl Emitter<'_> {
    /// `None` unless the divisors are one positive constant, and the target multiplies such lanes.
    pub(super) fn divide_pieces(&mut self, op: Op, pieces: Parts, divisors: Parts) -> Option<Parts> {
        let (ty, first) = (self.part_type(pieces), self.low(divisors));
        let divisor = self.function.as_splat_const(first).filter(|&divisor| divisor > 1)?;
        let is_uniform = (1..divisors.len()).all(|index| self.function.is_same(self.at(divisors, index), first));
        let is_signed = matches!(op, Op::Sdiv | Op::Srem);
        let needed = if is_signed { [Op::SmulHigh, Op::AshrLanes] } else { [Op::UmulHigh, Op::LshrLanes] };
        let has = |op| self.vectors.has(op, ty, Type::VOID);
        if !is_uniform || !needed.into_iter().chain([Op::LshrLanes, Op::Add, Op::Sub, Op::Mul]).all(has) {
            return None;
        }
        Some(self.map(pieces, |out, a| {
            let quotient = if is_signed { out.signed_quotient(a, divisor) } else { out.unsigned_quotient(a, divisor) };
            if matches!(op, Op::Udiv | Op::Sdiv) {
                return quotient;
            }
            let product = out.function.binary(Op::Mul, quotient, first);
            out.function.binary(Op::Sub, a, product)
        }))
    }

    fn unsigned_quotient(&mut self, a: Value, divisor: i64) -> Value {
        let bits = self.lane_bits(a);
        if divisor.count_ones() == 1 {
            return self.lanes_shifted(Op::LshrLanes, a, divisor.trailing_zeros().into());
        }
        let mut high = self.upper_product(Op::UmulHigh, a, unsigned_multiplier(divisor, bits));
        if unsigned_overflows(divisor, bits) != 0 {
            let rest = self.function.binary(Op::Sub, a, high);
            let half = self.lanes_shifted(Op::LshrLanes, rest, 1);
            high = self.function.binary(Op::Add, half, high);
        }
        self.lanes_shifted(Op::LshrLanes, high, unsigned_shift(divisor, bits))
    }

    fn signed_quotient(&mut self, a: Value, divisor: i64) -> Value {
        let bits = self.lane_bits(a);
        if divisor.count_ones() == 1 {
            let (shift, signs) = (divisor.trailing_zeros().into(), self.lanes_shifted(Op::AshrLanes, a, bits - 1));
            let bias = self.lanes_shifted(Op::LshrLanes, signs, bits - shift);
            let biased = self.function.binary(Op::Add, a, bias);
            return self.lanes_shifted(Op::AshrLanes, biased, shift);
        }
        let multiplier = signed_multiplier(divisor, bits);
        let mut high = self.upper_product(Op::SmulHigh, a, multiplier);
        if multiplier < 0 {
            high = self.function.binary(Op::Add, high, a);
        }
        let floor = self.lanes_shifted(Op::AshrLanes, high, signed_shift(divisor, bits));
        let is_negative = self.lanes_shifted(Op::LshrLanes, a, bits - 1);
        self.function.binary(Op::Add, floor, is_negative)
    }

    fn lane_bits(&self, piece: Value) -> i64 {
        self.function.ty(piece).lane().bits().into()
    }

    fn upper_product(&mut self, op: Op, piece: Value, multiplier: i64) -> Value {
        let multipliers = self.splat_constant(self.function.ty(piece), multiplier);
        self.function.binary(op, piece, multipliers)
    }

    fn lanes_shifted(&mut self, op: Op, piece: Value, amount: i64) -> Value {
        if amount == 0 {
            return piece;
        }
        let amount = self.function.constant(Type::I32, amount);
        self.function.binary(op, piece, amount)
    }
}
