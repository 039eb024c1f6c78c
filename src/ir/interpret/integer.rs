//! The integer operations: each is computed exactly, and then wrapped to its type.

use num_bigint::{BigInt, BigUint, Sign};

use super::{Lane, Stop};
use crate::ir::{Inst, Op, Predicate, Type};

pub(super) fn low_bits(number: &BigUint, bits: u32) -> BigUint {
    if number.bits() <= bits.into() { number.clone() } else { number - (number >> bits << bits) }
}

/// The lowest 64 bits.
pub(super) fn word(number: &BigUint) -> u64 {
    number.iter_u64_digits().next().unwrap_or(0)
}

/// The number that `bits` stand for.
pub(super) fn number(bits: &BigUint, ty: Type, signed: bool) -> BigInt {
    let unsigned = BigInt::from(bits.clone());
    if signed && bits.bit((ty.bits() - 1).into()) { unsigned - power(ty.bits()) } else { unsigned }
}

pub(super) fn wrap(number: &BigInt, ty: Type) -> BigUint {
    let low = low_bits(number.magnitude(), ty.bits());
    if number.sign() == Sign::Minus && low.bits() > 0 { power(ty.bits()).magnitude() - low } else { low }
}

pub(super) fn fits(exact: &BigInt, ty: Type, signed: bool) -> bool {
    number(&wrap(exact, ty), ty, signed) == *exact
}

fn power(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

/// `operands` are of type `ty`, and a divisor is not zero.
pub(super) fn compute(inst: Inst, ty: Type, operands: &[&BigUint]) -> Result<Lane, Stop> {
    use Op::*;
    let (op, bits) = (inst.op, ty.bits());
    let signed = match op {
        Icmp => Predicate::from_attribute(inst.attribute).is_signed(),
        Sdiv | Srem | Ashr | Smin | Smax | Abs | Sext | SmulHigh | SaddSat | SsubSat => true,
        _ => matches!(op, SaddOverflows | SsubOverflows | SmulOverflows),
    };
    let (first, last) = (operands[0], operands[operands.len() - 1]);
    let (a, b) = (number(first, ty, signed), number(last, ty, signed));
    let clamp = |exact: BigInt| {
        let limit = power(bits - u32::from(signed));
        exact.clamp(if signed { -&limit } else { BigInt::ZERO }, limit - 1)
    };
    let exact: BigInt = match op {
        Sdiv | Srem if !fits(&(&a / &b), ty, true) => return Err(Stop::Undefined("a quotient that does not fit")),
        Udiv | Sdiv if inst.attribute != 0 && (&a % &b).bits() != 0 => return Ok(None),
        Shl | Lshr | Ashr if *last >= bits.into() => return Ok(None),
        Ctlz | Cttz if inst.attribute != 0 && a.bits() == 0 => return Ok(None),
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        UmulHigh | SmulHigh => (a * b) >> bits,
        Udiv | Sdiv => a / b,
        Urem | Srem => a % b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << word(last),
        Lshr | Ashr => a >> word(last),
        Fshl => (((first << bits) + operands[1]) << word(&(last % bits)) >> bits).into(),
        Fshr => (((first << bits) + operands[1]) >> word(&(last % bits))).into(),
        Smin | Umin => a.min(b),
        Smax | Umax => a.max(b),
        Abs => a.into_parts().1.into(),
        Ctlz => (u64::from(bits) - a.bits()).into(),
        Cttz => a.trailing_zeros().unwrap_or(bits.into()).into(),
        Ctpop => first.count_ones().into(),
        Bswap => reverse(first, bits, bits.min(8)).into(),
        Bitreverse => reverse(first, bits, 1).into(),
        UaddSat | SaddSat => clamp(a + b),
        UsubSat | SsubSat => clamp(a - b),
        UaddOverflows | SaddOverflows => (!fits(&(a + b), ty, signed)).into(),
        SsubOverflows => (!fits(&(a - b), ty, signed)).into(),
        UmulOverflows | SmulOverflows => (!fits(&(a * b), ty, signed)).into(),
        Icmp => holds(Predicate::from_attribute(inst.attribute), a.cmp(&b)).into(),
        Zext | Sext | Trunc => a,
        _ => return Err(Stop::NeedsMachine(op)),
    };
    Ok(Some(wrap(&exact, inst.ty)))
}

fn holds(predicate: Predicate, order: std::cmp::Ordering) -> bool {
    match predicate {
        Predicate::Eq => order.is_eq(),
        Predicate::Ult | Predicate::Slt => order.is_lt(),
        Predicate::Ugt | Predicate::Sgt => order.is_gt(),
        _ => !holds(predicate.inverse(), order),
    }
}

/// The groups of `unit` bits in reverse order.
fn reverse(number: &BigUint, bits: u32, unit: u32) -> BigUint {
    (0..bits / unit).fold(BigUint::ZERO, |upper, n| (upper << unit) + low_bits(&(number >> (n * unit)), unit))
}
