//! `f16`, which is held as an `i16`. An operation widens its operands, and rounds its result back.
//!
//! An `f32` has more than twice the precision, so rounding twice gives what rounding once would. The conversions are
//! written out here, since runtimes differ in which they have and in how those are called.

use smallvec::SmallVec;

use super::emitter::{Emitter, Parts, Split};
use super::rebuild::refusal;
use crate::error::Result;
use crate::ir::{FloatFormat, FloatPredicate, Inst, Op, Predicate, Type, Value};

const SIGN: i64 = 0x8000;
const INFINITY: i64 = 0x7C00;
const QUIET_NAN: i64 = 0x7E00;
const FRACTION: i64 = 10;
/// The exponents of the least and the greatest normal numbers.
const LEAST_EXPONENT: i64 = -14;
const BIAS: i64 = 15;

impl Emitter<'_> {
    /// Replaces an instruction that has an `f16` operand or result, and no `f128`.
    pub fn half_operation(&mut self, inst: Inst, operands: &[Split]) -> Result<Parts> {
        use Op::*;
        let (op, ty) = (inst.op, inst.ty);
        let result = match (op, operands) {
            (Copy | Select | Load | VolatileLoad | Store, _) => return self.integer_operation(inst, operands),
            (Bitcast, &[a]) => return Ok(a.parts),
            (Fneg, &[a]) => self.fold_const(Xor, self.low(a.parts), SIGN),
            (Fabs, &[a]) => self.fold_const(And, self.low(a.parts), !SIGN),
            (Copysign, &[a, b]) => {
                let magnitude = self.fold_const(And, self.low(a.parts), !SIGN);
                let sign = self.fold_const(And, self.low(b.parts), SIGN);
                self.fold(Or, magnitude, sign)
            }
            (Fpext, &[a]) => self.widen_half(self.low(a.parts), ty),
            (Fptrunc, &[a]) => self.round_to_half(self.low(a.parts)),
            // An integer that an `f32` does not hold exactly is far too large.
            (Sitofp | Uitofp, &[a]) => {
                let extended = self.extend(a, op == Sitofp);
                let float = self.integer_to_float(extended, op == Sitofp, Type::F32);
                self.round_to_half(float)
            }
            (Fptosi | Fptoui, &[a]) => {
                let float = self.widen_half(self.low(a.parts), Type::F32);
                let whole = self.function.unary(Fptosi, Type::I32, float);
                let whole = self.parts([whole]);
                return Ok(self.resize(whole, ty, true));
            }
            (Fadd | Fsub | Fmul | Fdiv | Frem | Fma | Sqrt | Floor | Ceil | Ftrunc | Rint | Fmin | Fmax | Fcmp, _) => {
                // In an `f64` a product is exact.
                let wide = if op == Fma { Type::F64 } else { Type::F32 };
                let floats: SmallVec<[Value; 3]> =
                    operands.iter().map(|operand| self.widen_half(self.low(operand.parts), wide)).collect();
                let result = self.function.operation(op, inst.attribute, if op == Fcmp { ty } else { wide }, &floats);
                if op == Fcmp { result } else { self.round_to_half(result) }
            }
            _ => return Err(refusal(op, Type::F16)),
        };
        Ok(self.parts([result]))
    }

    /// The float of type `ty` that equals the `f16` with these bits.
    pub fn widen_half(&mut self, half: Value, ty: Type) -> Value {
        const REBIAS: i64 = (127 - BIAS) << 23;
        let half = self.function.resize(half, Type::I32, false);
        let magnitude = self.fold_const(Op::And, half, !SIGN & 0xFFFF);
        let placed = self.fold_const(Op::Shl, magnitude, 23 - FRACTION);
        let is_finite = self.test_const(Predicate::Ult, magnitude, INFINITY);
        let [once, twice] = [REBIAS, 2 * REBIAS].map(|rebias| self.function.constant(Type::I32, rebias));
        let rebias = self.choose(is_finite, once, twice);
        let normal = self.fold(Op::Add, placed, rebias);

        let steps = self.function.unary(Op::Sitofp, Type::F32, magnitude);
        let step = self.function.float_constant(Type::F32, ((127 + LEAST_EXPONENT - FRACTION) << 23) as u64);
        let subnormal = self.function.binary(Op::Fmul, steps, step);
        let subnormal = self.function.unary(Op::Bitcast, Type::I32, subnormal);
        let is_subnormal = self.test_const(Predicate::Ult, magnitude, 1 << FRACTION);

        let bits = self.choose(is_subnormal, subnormal, normal);
        let sign = self.fold_const(Op::And, half, SIGN);
        let sign = self.fold_const(Op::Shl, sign, 16);
        let bits = self.fold(Op::Or, bits, sign);
        let float = self.function.unary(Op::Bitcast, Type::F32, bits);
        if ty == Type::F32 { float } else { self.function.unary(Op::Fpext, ty, float) }
    }

    /// Adds a power of two so large that the sum's last bit weighs what the result's does. The processor thus rounds,
    /// in its current mode, and leaves the result's significand in the sum's lowest bits.
    pub fn round_to_half(&mut self, float: Value) -> Value {
        let ty = self.function.ty(float);
        let (format, bits) = (FloatFormat::of(ty), self.float_bits(float));
        let (exponent, negative) = self.exponent_and_sign(bits, ty);
        let sign = self.fold_const(Op::Shl, negative, 15);

        // Whatever is larger rounds as the greatest number with the greatest exponent does.
        let is_large = self.test_const(Predicate::Ugt, exponent, format.bias + BIAS);
        let greatest = self.function.float_constant(Type::F32, 65535f32.to_bits().into());
        let greatest = if ty == Type::F32 { greatest } else { self.function.unary(Op::Fpext, ty, greatest) };
        let greatest = self.function.binary(Op::Copysign, greatest, float);
        let limited = self.choose(is_large, greatest, float);

        let scale = self.fold_const(Op::Umax, exponent, format.bias + LEAST_EXPONENT);
        let scale = self.fold_const(Op::Umin, scale, format.bias + BIAS);
        let power = self.fold_const(Op::Add, scale, i64::from(format.fraction) - FRACTION);
        let power = self.power_of_two(power, ty);
        let power = self.function.binary(Op::Copysign, power, float);
        let sum = self.function.binary(Op::Fadd, limited, power);
        let sum = self.float_bits(sum);
        // The leading one, or the carry out of it, adds to the exponent.
        let significand = self.fold_const(Op::And, self.low(sum), (4 << FRACTION) - 1);
        let scale = self.fold_const(Op::Add, scale, -(format.bias + LEAST_EXPONENT));
        let scale = self.fold_const(Op::Shl, scale, FRACTION);
        let finite = self.fold(Op::Add, scale, significand);

        let is_nan = self.function.operation(Op::Fcmp, FloatPredicate::Uno as u8, Type::I1, &[float, float]);
        let [nan, infinity] = [QUIET_NAN, INFINITY].map(|bits| self.function.constant(self.word, bits));
        let special = self.choose(is_nan, nan, infinity);
        let is_special = self.test_const(Predicate::Eq, exponent, format.top_exponent());
        let magnitude = self.choose(is_special, special, finite);
        let half = self.fold(Op::Or, magnitude, sign);
        self.function.resize(half, Type::I16, false)
    }

    fn test_const(&mut self, predicate: Predicate, a: Value, b: i64) -> Value {
        let b = self.function.constant(self.function.ty(a), b);
        self.function.icmp(predicate, a, b)
    }
}
