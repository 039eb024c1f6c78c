//! Shifts of whole containers. An amount is one limb.

use super::emitter::{Emitter, Parts};
use super::known::upper_bound;
use crate::ir::{Op, Predicate, Value};

impl Emitter<'_> {
    pub fn shift(&mut self, op: Op, a: Parts, amount: Value) -> Parts {
        if let Some(amount) = self.function.as_const(amount) {
            return self.shift_by(op, a, amount as u32);
        }
        let (low, high) = (self.low(a), self.top(a));
        match a.len() {
            1 => self.map(a, |out, limb| out.fold(op, limb, amount)),
            2 if upper_bound(self.function, amount) < self.width.into() => {
                let funnel = if op == Op::Shl { Op::Fshl } else { Op::Fshr };
                let mixed = self.function.operation(funnel, 0, self.word, &[high, low, amount]);
                let plain = self.fold(op, if op == Op::Shl { low } else { high }, amount);
                self.parts(if op == Op::Shl { [plain, mixed] } else { [mixed, plain] })
            }
            2 => {
                let wide = match op {
                    Op::Shl => Op::ShlWide,
                    Op::Lshr => Op::LshrWide,
                    _ => Op::AshrWide,
                };
                let shifted = self.double(wide, 0, &[low, high, amount]);
                self.parts(shifted)
            }
            count => {
                let fill = if op == Op::Ashr { self.sign(a) } else { self.zero };
                let fill = self.splat(count, fill);
                if op == Op::Shl {
                    self.funnel(Op::Fshl, a, fill, amount)
                } else {
                    self.funnel(Op::Fshr, fill, a, amount)
                }
            }
        }
    }

    pub fn shift_by(&mut self, op: Op, a: Parts, amount: u32) -> Parts {
        match op {
            _ if amount == 0 => a,
            _ if a.len() == 1 => self.map(a, |out, limb| out.fold_const(op, limb, amount.into())),
            Op::Shl if amount == 1 && a.len() == 2 && self.function.op(self.top(a)) != Op::Const => {
                self.add_or_sub(Op::Add, a, a)
            }
            Op::Shl => self.window(a, -i64::from(amount), a.len(), self.zero),
            _ => {
                let fill = if op == Op::Ashr { self.sign(a) } else { self.zero };
                self.window(a, amount.into(), a.len(), fill)
            }
        }
    }

    /// `count` words of `a` from bit `start` on. Below `a` are zeros, and above it copies of `fill`.
    pub fn window(&mut self, a: Parts, start: i64, count: usize, fill: Value) -> Parts {
        let (first, bits) = (start >> self.width.ilog2(), start & i64::from(self.width - 1));
        self.collect(count, |out, index| {
            let [low, high] = [0, 1].map(|next| match usize::try_from(first + index as i64 + next) {
                Ok(index) if index < a.len() => out.at(a, index),
                Ok(_) => fill,
                Err(_) => out.zero,
            });
            let rest = i64::from(out.width) - bits;
            if bits == 0 {
                low
            } else if out.is(high, 0) {
                out.fold_const(Op::Lshr, low, bits)
            } else if high == low && high == fill || out.is_sign_of(high, low) {
                out.fold_const(Op::Ashr, low, bits)
            } else if out.function.op(low) == Op::Const {
                let (high, low) = (out.fold_const(Op::Shl, high, rest), out.fold_const(Op::Lshr, low, bits));
                out.fold(Op::Or, high, low)
            } else {
                let (op, amount) = if start < 0 { (Op::Fshl, rest) } else { (Op::Fshr, bits) };
                let amount = out.function.constant(out.word, amount);
                out.function.operation(op, 0, out.word, &[high, low, amount])
            }
        })
    }

    /// `fshl` or `fshr`. An amount of the container's width or more gives any value.
    pub fn funnel(&mut self, op: Op, high: Parts, low: Parts, amount: Value) -> Parts {
        let count = low.len();
        if count == 1 {
            let amount = self.parts([amount]);
            return self.on_limbs(op, 0, self.limb_type(low), &[high, low, amount]);
        }
        let both = self.concat(low, high);
        if let Some(amount) = self.function.as_const(amount) {
            let start = if op == Op::Fshl { count as i64 * i64::from(self.width) - amount } else { amount };
            return self.window(both, start, count, self.zero);
        }
        let words = self.move_words(op, both, amount);
        self.collect(count, |out, index| {
            let operands = [out.at(words, index + 1), out.at(words, index), amount];
            out.function.operation(op, 0, out.word, &operands)
        })
    }

    /// The words of a funnel shift's two operands that its result draws on: one more than it has.
    fn move_words(&mut self, op: Op, both: Parts, amount: Value) -> Parts {
        let count = both.len() / 2;
        if count == 2 {
            let far = self.fold_const(Op::And, amount, self.width.into());
            let upper = self.test(if op == Op::Fshl { Predicate::Eq } else { Predicate::Ne }, far, self.zero);
            return self.select(upper, both.skip(1), both.take(3));
        }
        let last = self.function.constant(self.word, count as i64 - 1);
        let moved = self.fold_const(Op::Lshr, amount, self.width.ilog2().into());
        let moved = self.fold(Op::Umin, moved, last);
        let first = if op == Op::Fshl { self.fold(Op::Sub, last, moved) } else { moved };
        let slot = self.spill(both);
        self.reload(slot, first, count + 1)
    }
}
