//! The `extern` functions of `specs/common`: division by a constant as a multiplication.
//!
//! `x / d` is `x * m >> (bits + s)`, where `m` is `2^(bits + s) / d` rounded up, as long as the rounding error
//! times the largest `x` stays below `2^(bits + s)`. The smallest such `s` is taken.

/// The multiplier and the shift for dividends below `2^precision`. The divisor is no power of two.
fn reciprocal(divisor: i64, bits: i64, precision: i64) -> (u128, i64) {
    let divisor = u128::from(divisor as u64 & u64::MAX >> (64 - bits)).max(1);
    let (mut quotient, mut remainder) = ((1u128 << bits) / divisor, (1u128 << bits) % divisor);
    let mut shift = 0;
    while divisor - remainder > 1 << (bits + shift - precision) {
        (quotient, remainder) = (2 * quotient + 2 * remainder / divisor, 2 * remainder % divisor);
        shift += 1;
    }
    (quotient + 1, shift)
}

pub fn unsigned_multiplier(divisor: i64, bits: i64) -> i64 {
    reciprocal(divisor, bits, bits).0 as i64
}

/// 1 if the multiplier has `bits + 1` bits. Then the rule adds the dividend back in, and shifts once in doing so.
pub fn unsigned_overflows(divisor: i64, bits: i64) -> i64 {
    (reciprocal(divisor, bits, bits).0 >> bits) as i64
}

pub fn unsigned_shift(divisor: i64, bits: i64) -> i64 {
    reciprocal(divisor, bits, bits).1 - unsigned_overflows(divisor, bits)
}

/// Sign-extended from `bits`.
pub fn signed_multiplier(divisor: i64, bits: i64) -> i64 {
    (reciprocal(divisor, bits, bits - 1).0 as i64) << (64 - bits) >> (64 - bits)
}

pub fn signed_shift(divisor: i64, bits: i64) -> i64 {
    reciprocal(divisor, bits, bits - 1).1
}

/// Each round of Newton's method doubles the number of right bits, from 3.
pub fn inverse(odd: i64) -> i64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(guess))))
}
