//! Conversions between floats and whole containers. Beyond two words they work on the float's fields.

use super::emitter::{Emitter, Parts, Split};
use crate::ir::{FloatFormat, Op, Predicate, Type, Value};

/// The integer with the bits of an `f80`.
const I80: Type = Type::integer(80).unwrap();

impl Emitter<'_> {
    /// The bits of a float, in words.
    pub fn float_bits(&mut self, float: Value) -> Parts {
        let ty = self.function.ty(float);
        if ty == Type::F80 {
            let (slot, align) = self.word_slot(self.limbs(I80).1);
            self.function.store(slot, float, align);
            self.load(Op::Load, I80, slot, align)
        } else if ty.bits() > self.width {
            let words = self.double(Op::SplitFloat, 0, &[float]);
            self.parts(words)
        } else {
            let bits = self.function.unary(Op::Bitcast, if ty == Type::F32 { Type::I32 } else { Type::I64 }, float);
            let word = self.function.resize(bits, self.word, false);
            self.parts([word])
        }
    }

    pub fn float_of_bits(&mut self, words: Parts, ty: Type) -> Value {
        if ty == Type::F80 {
            let (slot, align) = self.word_slot(words.len());
            self.store(slot, Split { ty: I80, parts: words }, align);
            self.function.load(ty, slot, align)
        } else if ty.bits() > self.width {
            self.function.operation(Op::JoinFloat, 0, ty, &[self.low(words), self.top(words)])
        } else {
            let bits =
                self.function.resize(self.low(words), if ty == Type::F32 { Type::I32 } else { Type::I64 }, false);
            self.function.unary(Op::Bitcast, ty, bits)
        }
    }

    pub fn integer_to_float(&mut self, a: Parts, signed: bool, ty: Type) -> Value {
        let (low, top, count) = (self.low(a), self.top(a), a.len());
        match count {
            1 => self.function.unary(if signed { Op::Sitofp } else { Op::Uitofp }, ty, low),
            2 if signed && self.is_sign_of(top, low) => self.integer_to_float(a.take(1), true, ty),
            _ if self.is(top, 0) => self.integer_to_float(a.take(count - 1), false, ty),
            2 => self.function.operation(if signed { Op::SitofpWide } else { Op::UitofpWide }, 0, ty, &[low, top]),
            _ if signed => {
                let magnitude = self.absolute(a);
                let positive = self.long_to_float(magnitude, ty);
                let negative = self.function.unary(Op::Fneg, ty, positive);
                let is_negative = self.test(Predicate::Slt, top, self.zero);
                self.choose(is_negative, negative, positive)
            }
            _ => self.long_to_float(a, ty),
        }
    }

    /// Shifts the leading one to the top, converts the upper words, and scales the result back.
    fn long_to_float(&mut self, a: Parts, ty: Type) -> Value {
        let (format, count) = (FloatFormat::of(ty), a.len());
        let zeros = self.count_zeros(Op::Ctlz, 0, a);
        let amount = self.fold_const(Op::Umin, zeros, count as i64 * i64::from(self.width) - 1);
        let normal = self.shift(Op::Shl, a, amount);

        // Past the significand, rounding needs one bit, and another that says whether any later one is set.
        let kept = (format.fraction + 3).div_ceil(self.width) as usize;
        let mut upper = normal.skip(count - kept);
        if kept < count {
            let dropped = self.reduce(Op::Or, normal.take(count - kept));
            let inexact = self.test(Predicate::Ne, dropped, self.zero);
            let inexact = self.function.resize(inexact, self.word, false);
            let lowest = self.fold(Op::Or, self.low(upper), inexact);
            upper = self.replace(upper, 0, lowest);
        }
        // Three words convert as two pieces, each exactly, so that only their sum rounds.
        let first = kept.min(2);
        let mut significand = self.scaled_down(upper.skip(kept - first), first as u32 * self.width - 1, ty);
        if kept > first {
            let rest = self.scaled_down(upper.take(kept - first), kept as u32 * self.width - 1, ty);
            significand = self.function.binary(Op::Fadd, significand, rest);
        }

        let greatest = self.function.constant(self.word, count as i64 * i64::from(self.width) - 1 + format.bias);
        let exponent = self.fold(Op::Sub, greatest, amount);
        let exponent = self.fold_const(Op::Umin, exponent, format.top_exponent());
        let scale = self.power_of_two(exponent, ty);
        self.function.binary(Op::Fmul, significand, scale)
    }

    /// An unsigned number of one or two words as a float, divided by two to the `power`.
    fn scaled_down(&mut self, a: Parts, power: u32, ty: Type) -> Value {
        let float = self.integer_to_float(a, false, ty);
        let exponent = self.function.constant(self.word, FloatFormat::of(ty).bias - i64::from(power));
        let scale = self.power_of_two(exponent, ty);
        self.function.binary(Op::Fmul, float, scale)
    }

    /// The positive float with this exponent field and no fraction. The greatest exponent gives infinity.
    pub fn power_of_two(&mut self, exponent: Value, ty: Type) -> Value {
        let (format, count) = (FloatFormat::of(ty), ty.bits().div_ceil(self.width) as usize);
        let exponent = self.parts([exponent]);
        let exponent = self.window(exponent, -i64::from(format.exponent_at), count, self.zero);
        let leading_one = self.number(count, format.leading_one());
        let bits = self.bitwise(Op::Or, exponent, leading_one);
        self.float_of_bits(bits, ty)
    }

    pub fn float_to_integer(&mut self, float: Value, signed: bool, ty: Type) -> Parts {
        match self.limbs(ty) {
            (limb, 1) => {
                let integer = self.function.unary(if signed { Op::Fptosi } else { Op::Fptoui }, limb, float);
                self.parts([integer])
            }
            (_, 2) => {
                let words = self.double(if signed { Op::FptosiWide } else { Op::FptouiWide }, 0, &[float]);
                self.parts(words)
            }
            (_, count) => {
                let bits = self.float_bits(float);
                self.bits_to_long(bits, self.function.ty(float), count)
            }
        }
    }

    /// The biased exponent of the float with these bits, and 1 if it is negative.
    pub fn exponent_and_sign(&mut self, bits: Parts, ty: Type) -> (Value, Value) {
        let format = FloatFormat::of(ty);
        let mut field = |start: u32, mask| {
            let word = self.window(bits, start.into(), 1, self.zero);
            self.fold_const(Op::And, self.low(word), mask)
        };
        (field(format.exponent_at, format.top_exponent()), field(ty.bits() - 1, 1))
    }

    /// Shifts the significand up by the exponent, and drops the fraction.
    pub fn bits_to_long(&mut self, bits: Parts, ty: Type, count: usize) -> Parts {
        let (format, (exponent, negative)) = (FloatFormat::of(ty), self.exponent_and_sign(bits, ty));
        let exponent = self.fold_const(Op::Add, exponent, -format.bias);

        let room = count + format.fraction.div_ceil(self.width) as usize;
        let (mask, leading_one) =
            (self.number(room, (1 << format.fraction) - 1), self.number(room, 1 << format.fraction));
        let bits = self.pad(bits, room, self.zero);
        let fraction = self.bitwise(Op::And, bits, mask);
        let significand = self.bitwise(Op::Or, fraction, leading_one);
        let shifted = self.shift(Op::Shl, significand, exponent);
        let whole = self.window(shifted, format.fraction.into(), count, self.zero);

        let (below_one, zeros) = (self.test(Predicate::Slt, exponent, self.zero), self.splat(count, self.zero));
        let magnitude = self.select(below_one, zeros, whole);
        let sign = self.fold(Op::Sub, self.zero, negative);
        self.negate_if(sign, magnitude)
    }
}
