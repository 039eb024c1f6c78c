//! Products and quotients of whole containers.

use super::emitter::{Emitter, Parts};
use super::known::upper_bound;
use crate::ir::{Op, Predicate, Type, Value};

/// A product of more words than this is made by a loop.
const MAX_STRAIGHT_WORDS: usize = 8;

impl Emitter<'_> {
    pub fn multiply(&mut self, a: Parts, b: Parts) -> Parts {
        let count = a.len();
        if count == 1 {
            return self.bitwise(Op::Mul, a, b);
        }
        if self.is_signed_word(a) && self.is_signed_word(b) && !(self.is(self.top(a), 0) && self.is(self.top(b), 0)) {
            let product = self.double(Op::SmulWide, 0, &[self.low(a), self.low(b)]);
            return self.parts(product);
        }
        let (zeros, digits) = (self.splat(count, self.zero), self.significant_words(b));
        if count <= MAX_STRAIGHT_WORDS || digits == 1 {
            return (0..digits).fold(zeros, |sum, index| {
                let upper = self.multiply_add(sum.skip(index), a, self.at(b, index));
                self.concat(sum.take(index), upper)
            });
        }
        let slot = self.spill(b.take(digits));
        self.count_down(digits, zeros, |out, index, sum| {
            let (digit, raised) = (out.reload(slot, index, 1), out.shift_by(Op::Shl, sum, out.width));
            out.multiply_add(raised, a, out.low(digit))
        })
    }

    fn is_signed_word(&self, a: Parts) -> bool {
        a.len() == 2 && self.is_sign_of(self.top(a), self.low(a))
    }

    /// How many words are left, at least one, without the upper ones that are known to be zero.
    fn significant_words(&self, a: Parts) -> usize {
        (1..a.len()).rfind(|&index| !self.is(self.at(a, index), 0)).map_or(1, |index| index + 1)
    }

    /// `sum + a * digit`, in as many words as `sum` has.
    fn multiply_add(&mut self, sum: Parts, a: Parts, digit: Value) -> Parts {
        let mut carry = self.zero;
        self.collect(sum.len(), |out, index| {
            let (word, addend) = (out.at(a, index), out.at(sum, index));
            if index + 1 == sum.len() {
                let product = out.fold(Op::Mul, word, digit);
                let total = out.fold(Op::Add, addend, product);
                return out.fold(Op::Add, carry, total);
            }
            let product = out.multiply_words(word, digit);
            let total = out.add_double(Op::Add, product, [addend, out.zero]);
            let total = out.add_double(Op::Add, total, [carry, out.zero]);
            carry = total[1];
            total[0]
        })
    }

    fn multiply_words(&mut self, a: Value, b: Value) -> [Value; 2] {
        let (a, b) = if self.function.op(a) == Op::Const { (b, a) } else { (a, b) };
        let bound = u128::from(upper_bound(self.function, a)) * u128::from(upper_bound(self.function, b));
        if bound >> self.width == 0 {
            [self.fold(Op::Mul, a, b), self.zero]
        } else {
            self.double(Op::UmulWide, 0, &[a, b])
        }
    }

    /// The product's upper half, or whether the product needs it.
    pub fn beyond_product(&mut self, op: Op, a: Parts, b: Parts) -> Parts {
        let (count, is_test) = (a.len(), matches!(op, Op::UmulOverflows | Op::SmulOverflows));
        if count == 1 {
            return self.on_limbs(op, 0, if is_test { Type::I1 } else { self.limb_type(a) }, &[a, b]);
        }
        let (long_a, long_b) = (self.pad(a, 2 * count, self.zero), self.pad(b, 2 * count, self.zero));
        let product = self.multiply(long_a, long_b);
        let mut high = product.skip(count);
        if matches!(op, Op::SmulHigh | Op::SmulOverflows) {
            for (factor, other) in [(a, b), (b, a)] {
                let sign = self.sign(factor);
                let excess = self.map(other, |out, word| out.fold(Op::And, word, sign));
                high = self.add_or_sub(Op::Sub, high, excess);
            }
        }
        if !is_test {
            return high;
        }
        let fill = if op == Op::SmulOverflows { self.sign(product.take(count)) } else { self.zero };
        let fill = self.splat(count, fill);
        let overflows = self.compare(Predicate::Ne, high, fill);
        self.parts([overflows])
    }

    /// `udiv`, `sdiv`, `urem` or `srem`.
    pub fn divide(&mut self, op: Op, exact: u8, a: Parts, b: Parts) -> Parts {
        let (signed, quotient) = (matches!(op, Op::Sdiv | Op::Srem), matches!(op, Op::Udiv | Op::Sdiv));
        let count = a.len();
        if count == 1 {
            return if quotient {
                self.on_limbs(op, exact, self.limb_type(a), &[a, b])
            } else {
                self.bitwise(op, a, b)
            };
        }
        let used = self.significant_words(a).max(self.significant_words(b));
        if used < count {
            let narrow = self.divide(if quotient { Op::Udiv } else { Op::Urem }, exact, a.take(used), b.take(used));
            return self.pad(narrow, count, self.zero);
        }
        let divisor = self.as_number(b);
        if let Some(power) = divisor.filter(|divisor| divisor.is_power_of_two()).map(u128::ilog2)
            && !(signed && power + 1 == count as u32 * self.width)
        {
            return self.divide_by_power(op, exact, a, power);
        }
        if signed && divisor.is_some() && self.is_signed_word(a) && self.is_signed_word(b) && !self.is(self.low(b), -1)
        {
            let narrow = self.divide(op, exact, a.take(1), b.take(1));
            let sign = self.sign(narrow);
            return self.pad(narrow, count, sign);
        }
        let keep_short = self.function.attributes.optimize_size || self.function.blocks[self.block].cold;
        if count == 2 && (keep_short || divisor.is_none()) {
            let wide = match op {
                Op::Udiv => Op::UdivWide,
                Op::Sdiv => Op::SdivWide,
                Op::Urem => Op::UremWide,
                _ => Op::SremWide,
            };
            let result = self.double(wide, 0, &[self.low(a), self.top(a), self.low(b), self.top(b)]);
            return self.parts(result);
        }

        let [a_sign, b_sign] = [a, b].map(|side| if signed { self.sign(side) } else { self.zero });
        let (a, b) = (self.negate_if(a_sign, a), self.negate_if(b_sign, b));
        let magnitude = match self.as_number(b) {
            Some(divisor @ 1..) if count == 2 && quotient => self.divide_by_reciprocal(a, divisor, signed),
            Some(divisor @ 1..) if count == 2 => {
                let times = self.divide_by_reciprocal(a, divisor, signed);
                // The remainder is below the divisor, so it needs no more words than that has.
                let used = self.significant_words(b);
                let taken = self.multiply(times.take(used), b.take(used));
                let left = self.add_or_sub(Op::Sub, a.take(used), taken);
                self.pad(left, count, self.zero)
            }
            _ => self.long_division(a, b).skip(if quotient { 0 } else { count }).take(count),
        };
        let sign = if quotient { self.fold(Op::Xor, a_sign, b_sign) } else { a_sign };
        self.negate_if(sign, magnitude)
    }

    /// The value of constant words, if it fits.
    fn as_number(&self, a: Parts) -> Option<u128> {
        (0..a.len()).rev().try_fold(0u128, |upper, index| {
            let word = self.word.unsigned(self.function.as_const(self.at(a, index))?);
            Some(upper.checked_mul(1 << self.width)? | u128::from(word))
        })
    }

    fn divide_by_power(&mut self, op: Op, exact: u8, a: Parts, power: u32) -> Parts {
        if op == Op::Udiv {
            return self.shift_by(Op::Lshr, a, power);
        }
        let mask = self.number(a.len(), (1 << power) - 1);
        if op == Op::Urem {
            return self.bitwise(Op::And, a, mask);
        }
        // The bias makes a negative number round toward zero.
        let sign = if exact == 0 { self.sign(a) } else { self.zero };
        let bias = self.map(mask, |out, word| out.fold(Op::And, sign, word));
        let biased = self.add_or_sub(Op::Add, a, bias);
        if op == Op::Sdiv {
            return self.shift_by(Op::Ashr, biased, power);
        }
        let left = self.bitwise(Op::And, biased, mask);
        self.add_or_sub(Op::Sub, left, bias)
    }

    /// Divides a double word by multiplying with the divisor's reciprocal, rounded up. `halved` says that the
    /// dividend is at most half the range, so that the rounding error cannot reach the quotient.
    fn divide_by_reciprocal(&mut self, a: Parts, divisor: u128, halved: bool) -> Parts {
        let shift = divisor.ilog2();
        if divisor.is_power_of_two() {
            return self.shift_by(Op::Lshr, a, shift);
        }
        let next_bit = |(quotient, left): (u128, u128), _| match left.checked_sub(divisor - left) {
            Some(left) => (quotient << 1 | 1, left),
            None => (quotient << 1, left << 1),
        };
        let (reciprocal, left) = (0..2 * self.width).fold((0, 1 << shift), next_bit);
        let suffices = halved || divisor - left <= 1 << shift;
        let reciprocal = if suffices { reciprocal } else { next_bit((reciprocal, left), 0).0 };
        let reciprocal = self.number(2, reciprocal + 1);
        let mut high = self.beyond_product(Op::UmulHigh, a, reciprocal);
        if !suffices {
            // The reciprocal has one more bit than fits: add the dividend, halving so that nothing wraps.
            let excess = self.add_or_sub(Op::Sub, a, high);
            let half = self.shift_by(Op::Lshr, excess, 1);
            high = self.add_or_sub(Op::Add, half, high);
        }
        self.shift_by(Op::Lshr, high, shift)
    }

    /// Finds one bit of the quotient in each round. Gives the quotient's words, then the remainder's.
    fn long_division(&mut self, a: Parts, b: Parts) -> Parts {
        let count = a.len();
        let initial = self.pad(a, 2 * count, self.zero);
        self.count_down(count * self.width as usize, initial, |out, _, state| {
            let state = out.shift_by(Op::Shl, state, 1);
            let left = state.skip(count);
            let fits = out.compare(Predicate::Uge, left, b);
            let reduced = out.add_or_sub(Op::Sub, left, b);
            let left = out.select(fits, reduced, left);
            let bit = out.function.resize(fits, out.word, false);
            let lowest = out.fold(Op::Or, out.low(state), bit);
            let quotient = out.replace(state.take(count), 0, lowest);
            out.concat(quotient, left)
        })
    }
}
