//! The float operations, in software, rounding to nearest. Which NaN an operation gives is not the IR's to say.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::integer::{fits, number, wrap};
use super::{Lane, Stop};
use crate::ir::{Inst, Op, Type};

/// More bits than any significand has, and fewer than a `u128`.
const WORKING_BITS: u64 = 120;

/// Calls `function::<F>` with the `F` that `ty` stands for.
macro_rules! in_format {
    ($ty:expr, $function:ident($($argument:expr),*)) => {
        match $ty {
            Type::F16 => $function::<Half>($($argument),*),
            Type::F32 => $function::<Single>($($argument),*),
            Type::F64 => $function::<Double>($($argument),*),
            Type::F80 => $function::<X87DoubleExtended>($($argument),*),
            _ => $function::<Quad>($($argument),*),
        }
    };
}

/// An operation that takes or gives a float. Its first operand has type `source`.
pub(super) fn compute(inst: Inst, source: Type, operands: &[&BigUint]) -> Result<Lane, Stop> {
    let bits = match inst.op {
        Op::Sitofp | Op::Uitofp => in_format!(inst.ty, of_integer(&number(operands[0], source, inst.op == Op::Sitofp))),
        Op::Fpext | Op::Fptrunc => in_format!(inst.ty, narrow(in_format!(source, widen(operands[0])))),
        Op::Fptosi | Op::Fptoui => {
            let whole = truncate(in_format!(source, widen(operands[0])));
            return Ok(whole
                .filter(|whole| fits(whole, inst.ty, inst.op == Op::Fptosi))
                .map(|whole| wrap(&whole, inst.ty)));
        }
        _ => in_format!(source, arithmetic(inst, operands))?,
    };
    Ok(Some(bits.into()))
}

fn decode<F: Float>(bits: &BigUint) -> F {
    F::from_bits(bits.iter_u64_digits().rfold(0, |upper, word| upper << 64 | u128::from(word)))
}

fn widen<F: FloatConvert<Quad>>(bits: &BigUint) -> Quad {
    decode::<F>(bits).convert(&mut false).value
}

fn narrow<F: Float>(wide: Quad) -> u128
where
    Quad: FloatConvert<F>,
{
    wide.convert(&mut false).value.to_bits()
}

fn of_integer<F: Float>(number: &BigInt) -> u128 {
    let magnitude = scaled::<F>(number.magnitude(), 0);
    if number.sign() == Sign::Minus { -magnitude } else { magnitude }.to_bits()
}

/// `magnitude` times two to the `exponent`, rounded once.
fn scaled<F: Float>(magnitude: &BigUint, exponent: i32) -> F {
    let dropped = magnitude.bits().saturating_sub(WORKING_BITS);
    let inexact = magnitude.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let kept = u128::try_from(magnitude >> dropped).unwrap_or_default() | u128::from(inexact);
    F::from_u128(kept).value.scalbn(exponent + dropped as i32)
}

/// A finite magnitude as a whole number and the power of two that scales it.
fn decompose<F: Float>(float: F) -> (BigUint, i32) {
    let mut exponent = 0;
    let significand = float.abs().frexp(&mut exponent).scalbn(F::PRECISION as i32);
    (significand.to_u128(128).value.into(), exponent - F::PRECISION as i32)
}

fn truncate(float: Quad) -> Option<BigInt> {
    let (significand, exponent) = decompose(float.is_finite().then_some(float)?);
    let whole = if exponent < 0 { significand >> -exponent } else { significand << exponent };
    Some(BigInt::from_biguint(if float.is_negative() { Sign::Minus } else { Sign::Plus }, whole))
}

fn square_root<F: Float>(float: F) -> F {
    if float.is_negative() && !float.is_zero() {
        return F::NAN;
    }
    if !float.is_finite_non_zero() {
        return float;
    }
    // The root gets more bits than the format has, and a last one that says whether it is inexact.
    let (significand, exponent) = decompose(float);
    let raised = F::PRECISION as i32 + 3;
    let raised = raised + (exponent - raised).rem_euclid(2);
    let square = significand << raised;
    let root = square.sqrt();
    let inexact = &root * &root != square;
    scaled(&((root << 1u8) + u8::from(inexact)), (exponent - raised) / 2 - 1)
}

fn arithmetic<F: Float>(inst: Inst, operands: &[&BigUint]) -> Result<u128, Stop> {
    let [a, b, c] = [0, 1, 2].map(|n| operands.get(n).map_or(F::ZERO, |bits| decode::<F>(bits)));
    let result = match inst.op {
        Op::Fadd => (a + b).value,
        Op::Fsub => (a - b).value,
        Op::Fmul => (a * b).value,
        Op::Fdiv => (a / b).value,
        Op::Frem => a.c_fmod(b).value,
        Op::Fma => a.mul_add(b, c).value,
        Op::Fneg => -a,
        Op::Fabs => a.abs(),
        Op::Copysign => a.copy_sign(b),
        Op::Sqrt => square_root(a),
        Op::Floor => a.round_to_integral(Round::TowardNegative).value,
        Op::Ceil => a.round_to_integral(Round::TowardPositive).value,
        Op::Ftrunc => a.round_to_integral(Round::TowardZero).value,
        Op::Rint => a.round_to_integral(Round::NearestTiesToEven).value,
        Op::Fmin => a.min(b),
        Op::Fmax => a.max(b),
        Op::Fcmp => {
            let outcome = match a.partial_cmp(&b) {
                Some(Ordering::Equal) => 1,
                Some(Ordering::Greater) => 2,
                Some(Ordering::Less) => 4,
                None => 8,
            };
            return Ok((inst.attribute & outcome != 0).into());
        }
        op => return Err(Stop::NeedsMachine(op)),
    };
    Ok(result.to_bits())
}
