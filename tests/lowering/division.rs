//! The multipliers and shifts that divide by a constant, applied as the rules apply them, against real division.

use frazil::ir::Type;
use frazil::select::arithmetic::*;

use crate::Random;

fn check_unsigned(ty: Type, divisor: i64, dividend: i64) {
    let (bits, wide) = (i64::from(ty.bits()), |number| u128::from(ty.unsigned(number)));
    if wide(divisor).count_ones() < 2 {
        return;
    }
    let high = (wide(dividend) * wide(unsigned_multiplier(divisor, bits))) >> bits;
    let unshifted = if unsigned_overflows(divisor, bits) == 0 { high } else { (wide(dividend) - high) / 2 + high };
    let shift = unsigned_shift(divisor, bits);
    assert!((0..bits).contains(&shift), "{ty}: {divisor} has the shift {shift}");
    assert_eq!(unshifted >> shift, wide(dividend) / wide(divisor), "{ty}: {dividend} / {divisor}");
}

fn check_signed(ty: Type, divisor: i64, dividend: i64) {
    if divisor < 0 || divisor.count_ones() < 2 {
        return;
    }
    let bits = i64::from(ty.bits());
    let multiplier = signed_multiplier(divisor, bits);
    let high = ((i128::from(dividend) * i128::from(multiplier)) >> bits) as i64;
    let unshifted = ty.wrap(high.wrapping_add(if multiplier < 0 { dividend } else { 0 }));
    let quotient = (unshifted >> signed_shift(divisor, bits)) + i64::from(dividend < 0);
    assert_eq!(quotient, dividend / divisor, "{ty}: {dividend} / {divisor}");
}

fn check(ty: Type, divisor: i64, dividend: i64) {
    check_unsigned(ty, ty.wrap(divisor), ty.wrap(dividend));
    check_signed(ty, ty.wrap(divisor), ty.wrap(dividend));
}

#[test]
fn every_pair_of_bytes() {
    (0..1 << 16).for_each(|pair| check(Type::I8, pair >> 8, pair));
}

/// The error is greatest beside the multiples of the divisor that are farthest from zero.
#[test]
fn words_at_their_worst() {
    let mut random = Random::new();
    for ty in [Type::I32, Type::I64] {
        let near_powers = (0..ty.bits()).flat_map(|place| (-3..=3).map(move |n| (1i64 << place).wrapping_add(n)));
        let others: Vec<_> = (0..2000).map(|_| random.bits() >> random.below(64)).collect();
        for divisor in (-500..500).chain(near_powers).chain(others).filter(|&divisor| ty.wrap(divisor) != 0) {
            let (unsigned, most) = (ty.unsigned(divisor), ty.unsigned(-1));
            let [top, middle] = [most, most / 2].map(|limit| (limit - limit % unsigned) as i64);
            for centre in [0, divisor, top, middle, -middle, (most / 2) as i64, random.bits()] {
                (-1..=1).for_each(|n| check(ty, divisor, centre.wrapping_add(n)));
            }
        }
    }
}

#[test]
fn inverses_undo_multiplication() {
    let mut random = Random::new();
    for odd in (0..1000).map(|_| random.bits() | 1).chain([1, -1, 3, i64::MAX, i64::MIN + 1]) {
        assert_eq!(inverse(odd).wrapping_mul(odd), 1, "{odd}");
    }
}
