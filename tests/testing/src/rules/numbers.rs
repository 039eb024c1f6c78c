//! Random operands that favour the edges: of types, of immediates, and of each other.

use fastrand::Rng;
use frazil::ir::Type;

pub fn low_bits(bits: u128, ty: Type) -> u128 {
    bits & u128::MAX >> (128 - ty.bits())
}

/// The bits of a value of type `ty`. Some are near, or multiples of, one of `others`.
pub fn sample(rng: &mut Rng, ty: Type, others: &[(Type, u128)]) -> u128 {
    if ty.is_vector() {
        return vector(rng, ty, others);
    }
    let alike: Vec<_> = others.iter().filter(|other| other.0 == ty).collect();
    let other = rng.choice(alike).map(|other| other.1).filter(|_| rng.u8(..5) < 2);
    match other {
        Some(other) if ty.is_float() => other ^ u128::from(rng.u8(..4) == 0) << (ty.bits() - 1),
        Some(other) => low_bits(related(rng, ty, other as i64) as u128, ty),
        None if ty.is_float() => float(rng, ty),
        None => low_bits(integer(rng, ty) as u128, ty),
    }
}

/// The bits of a 128-bit vector with these lanes.
pub fn from_lanes(ty: Type, mut lane: impl FnMut(u32) -> u128) -> u128 {
    (0..ty.lanes()).map(|place| lane(place) << (place * ty.lane().bits())).sum()
}

pub fn lane_of(bits: u128, ty: Type, place: u32) -> u128 {
    low_bits(bits >> (place * ty.lane().bits()), ty.lane())
}

/// Whether a float is not zero, and too small for vector units that flush such numbers, or nearly so.
pub fn is_tiny(bits: u128, ty: Type) -> bool {
    !is_zero(bits, ty) && low_bits(bits << 1, ty) >> (fields(ty).1 + 2) == 0
}

/// Lanes are often related to those of another vector, or all small. No float is tiny.
fn vector(rng: &mut Rng, ty: Type, others: &[(Type, u128)]) -> u128 {
    let (lane, other) = (ty.lane(), rng.choice(Vec::from_iter(others.iter().filter(|other| other.0 == ty))));
    let is_small = rng.u8(..4) == 0;
    from_lanes(ty, |place| {
        let beside = Vec::from_iter(other.map(|other| (lane, lane_of(other.1, ty, place))));
        match sample(rng, lane, &beside) {
            _ if is_small && lane == Type::F32 => (f32::from(rng.u8(..)) / 4.0).to_bits().into(),
            _ if is_small && lane == Type::F64 => (f64::from(rng.u8(..)) / 4.0).to_bits().into(),
            _ if is_small => rng.u32(..lane.bits()).into(),
            bits if lane.is_float() && is_tiny(bits, lane) => 0,
            bits => bits,
        }
    })
}

fn related(rng: &mut Rng, ty: Type, other: i64) -> i64 {
    let any = rng.i64(..);
    let near = match rng.u8(..8) {
        0..3 => return other,
        3 => other,
        4 => other.wrapping_neg(),
        5 => ty.wrap(any).wrapping_sub(ty.wrap(any).checked_rem(ty.wrap(other)).unwrap_or(0)),
        _ => (ty.unsigned(any) - ty.unsigned(any).checked_rem(ty.unsigned(other)).unwrap_or(0)) as i64,
    };
    near.wrapping_add([0, 0, 1, -1][rng.usize(..4)])
}

fn integer(rng: &mut Rng, ty: Type) -> i64 {
    let (bits, place) = (ty.bits(), rng.u32(..ty.bits()));
    let magnitude = match rng.u8(..12) {
        0 => return rng.i64(-1..=1),
        1 => return (-1i64 << (bits - 1)).wrapping_sub(rng.i64(-1..=1)),
        2 | 3 => return place.into(),
        4 => return rng.i64(0..=2 * i64::from(bits)),
        5 => 1 << place,
        6 => (1i64 << place).wrapping_add(rng.i64(-1..=1)),
        7 => rng.i64(1..256) << place,
        8 => rng.i64(0..) >> rng.u32(..64),
        _ => rng.i64(..),
    };
    if rng.u8(..4) == 0 { magnitude.wrapping_neg() } else { magnitude }
}

/// The bits of a float's exponent, and those of its fraction.
fn fields(ty: Type) -> (u32, u32) {
    match ty {
        Type::F16 => (5, 10),
        Type::F32 => (8, 23),
        Type::F64 => (11, 52),
        Type::F80 => (15, 63),
        _ => (15, 112),
    }
}

/// Never a signalling NaN, which merely moving may change.
fn float(rng: &mut Rng, ty: Type) -> u128 {
    let (exponent_bits, fraction_bits) = fields(ty);
    let (greatest, all) = ((1u32 << exponent_bits) - 1, (1u128 << fraction_bits) - 1);
    let exponent = match rng.u8(..12) {
        0 | 1 => 0,
        2 => greatest,
        3 => rng.u32(..greatest),
        4 | 5 => greatest / 2 + [6, 7, 14, 15, 30, 31, 32, 62, 63, 64][rng.usize(..10)],
        6 | 7 => greatest / 2 + rng.u32(..128),
        _ => greatest / 2 - 2 + rng.u32(..9),
    };
    let exponent = exponent.min(greatest);
    let fraction = match rng.u8(..8) {
        0..3 => 0,
        3 => all,
        4 | 5 => rng.u128(..16) << (fraction_bits - 4),
        _ => rng.u128(..=all),
    };
    let quiet = u128::from(exponent == greatest && fraction != 0) << (fraction_bits - 1);
    let leading_one = u128::from(ty == Type::F80 && exponent != 0) << fraction_bits;
    let upper = u128::from(rng.bool()) << exponent_bits | u128::from(exponent);
    upper << (ty.bits() - 1 - exponent_bits) | leading_one | quiet | fraction
}

pub fn is_nan(bits: u128, ty: Type) -> bool {
    let (exponent_bits, fraction_bits) = fields(ty);
    let greatest = (1 << exponent_bits) - 1;
    bits >> (ty.bits() - 1 - exponent_bits) & greatest == greatest && bits & ((1 << fraction_bits) - 1) != 0
}

pub fn is_zero(bits: u128, ty: Type) -> bool {
    low_bits(bits << 1, ty) == 0
}
