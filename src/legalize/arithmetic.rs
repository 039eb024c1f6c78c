//! Sums, compares and counts of whole containers. One limb takes the plain operation, and two words the `_wide` one.

use super::emitter::{Emitter, Parts};
use crate::ir::{Op, Predicate, Type, Value};

impl Emitter<'_> {
    /// The operation itself, on containers of one limb.
    pub fn on_limbs(&mut self, op: Op, attribute: u8, ty: Type, operands: &[Parts]) -> Parts {
        let values = std::array::from_fn(|n| operands.get(n).map_or(Value(0), |&parts| self.low(parts)));
        let result = self.function.push(op, attribute, ty, values);
        self.parts([result])
    }

    pub fn limb_type(&self, parts: Parts) -> Type {
        self.function.ty(self.low(parts))
    }

    /// `count` words that hold `number`.
    pub fn number(&mut self, count: usize, number: u128) -> Parts {
        self.collect(count, |out, n| out.function.constant(out.word, number.unbounded_shr(n as u32 * out.width) as i64))
    }

    /// `count` copies of one word.
    pub fn splat(&mut self, count: usize, word: Value) -> Parts {
        self.collect(count, |_, _| word)
    }

    /// An operation on each limb by itself.
    pub fn bitwise(&mut self, op: Op, a: Parts, b: Parts) -> Parts {
        self.collect(a.len(), |out, index| out.fold(op, out.at(a, index), out.at(b, index)))
    }

    /// Adds or subtracts double words.
    pub fn add_double(&mut self, op: Op, a: [Value; 2], b: [Value; 2]) -> [Value; 2] {
        let (a, b) =
            if op == Op::Add && self.function.op(a[0]) == Op::Const && !self.is(b[0], 0) { (b, a) } else { (a, b) };
        let carry = match [a[0], b[0]].map(|low| self.function.as_const(low).map(|low| self.word.unsigned(low))) {
            [_, Some(0)] => false,
            [Some(a), Some(b)] if op == Op::Add => a > self.word.unsigned(-1) - b,
            [Some(a), Some(b)] => a < b,
            _ => {
                return self.double(
                    if op == Op::Add { Op::AddWide } else { Op::SubWide },
                    0,
                    &[a[0], a[1], b[0], b[1]],
                );
            }
        };
        let high = self.fold(op, a[1], b[1]);
        [self.fold(op, a[0], b[0]), if carry { self.fold_const(op, high, 1) } else { high }]
    }

    pub fn add_or_sub(&mut self, op: Op, a: Parts, b: Parts) -> Parts {
        if a.len() == 2 {
            let sum = self.add_double(op, [self.low(a), self.top(a)], [self.low(b), self.top(b)]);
            return self.parts(sum);
        }
        // The carry is 0 or 1, and the borrow 0 or -1.
        let mut carry = self.zero;
        self.collect(a.len(), |out, index| {
            let (x, y) = (out.at(a, index), out.at(b, index));
            if index + 1 == a.len() {
                let sum = out.fold(op, x, y);
                return if index == 0 { sum } else { out.fold(Op::Add, sum, carry) };
            }
            let sum = out.add_double(op, [x, out.zero], [y, out.zero]);
            let sum = out.add_double(Op::Add, sum, [carry, if op == Op::Add { out.zero } else { carry }]);
            carry = sum[1];
            sum[0]
        })
    }

    /// Negates `a` if the word `sign` is -1, and keeps it if that is 0.
    pub fn negate_if(&mut self, sign: Value, a: Parts) -> Parts {
        let signs = self.splat(a.len(), sign);
        let flipped = self.bitwise(Op::Xor, a, signs);
        self.add_or_sub(Op::Sub, flipped, signs)
    }

    pub fn absolute(&mut self, a: Parts) -> Parts {
        if a.len() == 1 {
            return self.on_limbs(Op::Abs, 0, self.limb_type(a), &[a]);
        }
        let sign = self.sign(a);
        self.negate_if(sign, a)
    }

    pub fn min_or_max(&mut self, op: Op, a: Parts, b: Parts) -> Parts {
        if a.len() == 1 {
            return self.on_limbs(op, 0, self.limb_type(a), &[a, b]);
        }
        let predicate = match op {
            Op::Umin => Predicate::Ult,
            Op::Umax => Predicate::Ugt,
            Op::Smin => Predicate::Slt,
            _ => Predicate::Sgt,
        };
        let first = self.compare(predicate, a, b);
        self.select(first, a, b)
    }

    pub fn compare(&mut self, predicate: Predicate, a: Parts, b: Parts) -> Value {
        use Predicate::*;
        let last = a.len() - 1;
        if last == 0 {
            return self.test(predicate, self.low(a), self.low(b));
        }
        let unsigned = if predicate.is_signed() { Predicate::ALL[predicate as usize - 4] } else { predicate };
        // Words that cannot change the answer are dropped from both ends.
        let (mut a, mut b, mut predicate) = (a, b, predicate);
        while a.len() > 1 {
            let rest = a.len() - 1;
            if self.are_equal(self.top(a), self.top(b)) {
                (a, b, predicate) = (a.take(rest), b.take(rest), unsigned);
            } else if [a, b].iter().all(|&side| self.is_sign_of(self.top(side), self.at(side, rest - 1))) {
                (a, b) = (a.take(rest), b.take(rest));
            } else if matches!(
                (unsigned, self.function.as_const(self.low(b))),
                (Ult | Uge, Some(0)) | (Ugt | Ule, Some(-1))
            ) {
                (a, b) = (a.skip(1), b.skip(1));
            } else {
                break;
            }
        }
        match (a.len(), predicate) {
            (1, _) => self.test(predicate, self.low(a), self.low(b)),
            (_, Eq | Ne) => self.equality(predicate, a, b),
            (2, _) => {
                // A subtraction answers "less" directly, so a constant is stepped up and not moved to the left.
                let mut low = self.low(b);
                if matches!(unsigned, Ugt | Ule) && self.function.op(low) == Op::Const {
                    (low, predicate) = (self.fold_const(Op::Add, low, 1), predicate.swapped().inverse());
                }
                let words = [self.low(a), self.top(a), low, self.top(b)];
                self.function.operation(Op::IcmpWide, predicate as u8, Type::I1, &words)
            }
            (count, _) => {
                let lowest = self.test(unsigned, self.low(a), self.low(b));
                (1..count).fold(lowest, |below, index| {
                    let (x, y) = (self.at(a, index), self.at(b, index));
                    let here = self.test(if index + 1 == count { predicate } else { unsigned }, x, y);
                    let equal = self.test(Eq, x, y);
                    self.choose(equal, below, here)
                })
            }
        }
    }

    fn equality(&mut self, predicate: Predicate, a: Parts, b: Parts) -> Value {
        if (0..b.len()).all(|index| self.is(self.at(b, index), -1)) {
            let all = self.reduce(Op::And, a);
            return self.test(predicate, all, self.low(b));
        }
        let differences = self.bitwise(Op::Xor, a, b);
        let any = self.reduce(Op::Or, differences);
        self.test(predicate, any, self.zero)
    }

    /// Combines all limbs into one.
    pub fn reduce(&mut self, op: Op, a: Parts) -> Value {
        (1..a.len()).fold(self.low(a), |sum, index| self.fold(op, sum, self.at(a, index)))
    }

    pub fn sum_overflows(&mut self, op: Op, a: Parts, b: Parts) -> Value {
        if a.len() == 1 {
            let overflows = self.on_limbs(op, 0, Type::I1, &[a, b]);
            return self.low(overflows);
        }
        self.checked_sum(op != Op::UaddOverflows, if op == Op::SsubOverflows { Op::Sub } else { Op::Add }, a, b).1
    }

    pub fn saturate(&mut self, op: Op, a: Parts, b: Parts) -> Parts {
        if a.len() == 1 {
            return self.on_limbs(op, 0, self.limb_type(a), &[a, b]);
        }
        let (signed, adds) = (matches!(op, Op::SaddSat | Op::SsubSat), matches!(op, Op::UaddSat | Op::SaddSat));
        let (sum, overflows) = self.checked_sum(signed, if adds { Op::Add } else { Op::Sub }, a, b);
        let fill = if signed { self.sign(sum) } else { self.function.constant(self.word, -i64::from(adds)) };
        let top = self.fold_const(Op::Xor, fill, i64::from(signed) << (self.width - 1));
        let limit = self.collect(a.len(), |_, index| if index + 1 == a.len() { top } else { fill });
        self.select(overflows, limit, sum)
    }

    /// The sum or difference, and whether it wrapped.
    fn checked_sum(&mut self, signed: bool, op: Op, a: Parts, b: Parts) -> (Parts, Value) {
        let sum = self.add_or_sub(op, a, b);
        if !signed {
            let (less, greater) = if op == Op::Add { (sum, a) } else { (a, b) };
            return (sum, self.compare(Predicate::Ult, less, greater));
        }
        let changed = self.fold(Op::Xor, self.top(sum), self.top(a));
        let possible = self.fold(Op::Xor, self.top(if op == Op::Add { sum } else { a }), self.top(b));
        let both = self.fold(Op::And, changed, possible);
        (sum, self.test(Predicate::Slt, both, self.zero))
    }

    pub fn count_ones(&mut self, a: Parts) -> Value {
        let ty = self.limb_type(a);
        let counts =
            self.map(a, |out, limb| if out.is(limb, 0) { limb } else { out.function.unary(Op::Ctpop, ty, limb) });
        self.reduce(Op::Add, counts)
    }

    /// `ctlz` or `cttz`: starts at the far end, and lets each nearer word that is not zero take over.
    pub fn count_zeros(&mut self, op: Op, nonzero: u8, a: Parts) -> Value {
        let (ty, last) = (self.limb_type(a), a.len() - 1);
        let count_in = |out: &mut Self, distance: usize, nonzero| {
            let limb = out.at(a, if op == Op::Cttz { distance } else { last - distance });
            let count = out.function.operation(op, nonzero, ty, &[limb]);
            (limb, out.fold_const(Op::Add, count, distance as i64 * i64::from(out.width)))
        };
        let farthest = count_in(self, last, nonzero).1;
        (0..last).rev().fold(farthest, |farther, distance| {
            let (limb, here) = count_in(self, distance, 1);
            let decides = self.test(Predicate::Ne, limb, self.zero);
            self.choose(decides, here, farther)
        })
    }
}
