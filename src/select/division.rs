//! A quotient and a remainder of the same operands are computed together, where the first of them stands.

use super::Selector;
use crate::ir::{Op, Value};

/// How far back the other half of a pair is looked for.
const MAX_DISTANCE: u32 = 24;

/// The operation that gives the other half, and the one that gives both.
fn relatives(op: Op) -> (Op, Op) {
    match op {
        Op::Udiv => (Op::Urem, Op::Udivrem),
        Op::Urem => (Op::Udiv, Op::Udivrem),
        Op::Sdiv => (Op::Srem, Op::Sdivrem),
        _ => (Op::Sdiv, Op::Sdivrem),
    }
}

impl Selector<'_> {
    pub(super) fn lower_division(&mut self, value: Value) {
        let inst = self.function.insts[value];
        let (other, both) = relatives(inst.op);
        if let Some((first, second)) = self.division_pair.take_if(|pair| pair.0 == value) {
            let results = self.operation(both, 0, inst.ty, &inst.args[..2]);
            for half in [first, second] {
                self.define(half, &[results.result(matches!(self.function.op(half), Op::Urem | Op::Srem).into())]);
            }
            return;
        }
        let may_pair = self.optimizes() && self.division_pair.is_none();
        let is_alike = |first| (0..2).all(|n| self.same(self.operands(first)[n], inst.args[n]));
        let mut earlier = (self.block.start.max(value.0.saturating_sub(MAX_DISTANCE))..value.0).map(Value);
        match earlier.rfind(|&first| may_pair && self.is(first, other) && is_alike(first)) {
            Some(first) => self.division_pair = Some((self.need(first), value)),
            None => self.lower(value),
        }
    }
}
