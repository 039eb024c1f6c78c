//! What the core lowers of vectors: one that is built from its lanes, and the target's intrinsics.

use smallvec::SmallVec;

use super::Selector;
use crate::error::Error;
use crate::ir::{Op, Type, Value};
use crate::target::FormTraits;

impl Selector<'_> {
    /// Inserts the lanes one by one if the target can, and else interleaves them in pairs.
    pub(super) fn lower_build_vector(&mut self, value: Value) {
        let (ty, mut parts) = (self.ty(value), SmallVec::<[Value; 16]>::from(self.function.operands(value)));
        while parts.len() > 1 && self.is(parts[parts.len() - 1], Op::Undef) {
            parts.pop();
        }
        let mut whole = self.operation(Op::VectorOf, 0, ty, &parts[..1]);
        if ty.lane().is_integer() && parts.len() > 2 && parts[1..].iter().all(|&lane| self.is_zero(lane)) {
            let first_lane = self.constant(Op::WideConst, ty, &[ty.lane().unsigned(-1) as i64]);
            let alone = self.operation(Op::And, 0, ty, &[whole, first_lane]);
            return self.define(value, &[alone]);
        }
        if self.machine.has_vector_operation(Op::WithLane, [ty, ty.lane()], self.features) {
            for (place, &lane) in parts.iter().enumerate().skip(1) {
                if !self.is(lane, Op::Undef) {
                    whole = self.operation(Op::WithLane, place as u8, ty, &[whole, lane]);
                }
            }
            return self.define(value, &[whole]);
        }
        parts[0] = whole;
        for lane in &mut parts[1..] {
            *lane = if self.is(*lane, Op::Undef) { Value::NONE } else { self.operation(Op::VectorOf, 0, ty, &[*lane]) };
        }
        for step in Type::WHOLE_VECTORS[..4].iter().copied().filter(|step| step.lanes() <= ty.lanes()) {
            let join = |pair: &[Value]| match *pair {
                [a, b] if b != Value::NONE => {
                    let pair = [self.viewed_as(if a == Value::NONE { b } else { a }, step), self.viewed_as(b, step)];
                    self.operation(Op::InterleaveLow, 0, step, &pair)
                }
                _ => pair[0],
            };
            parts = parts.chunks(2).map(join).collect();
        }
        self.define(value, &parts);
    }

    fn viewed_as(&mut self, vector: Value, ty: Type) -> Value {
        if self.ty(vector) == ty { vector } else { self.operation(Op::Bitcast, 0, ty, &[vector]) }
    }

    pub(super) fn lower_intrinsic(&mut self, value: Value) {
        let call = &self.function.intrinsics[self.function.insts[value].table_index()];
        let intrinsic = &self.machine.intrinsics[call.entry as usize];
        if (intrinsic.lower)(self, value).is_none() {
            let name = intrinsic.name;
            self.refuse(Error::unsupported(format_args!("the intrinsic `llvm.{name}` with these operands")));
        }
    }

    /// Whether vectors serve to copy memory. They do if one instruction reaches any slot.
    pub(super) fn copies_with_vectors(&self) -> bool {
        let machine = self.machine;
        machine.holds(Type::V2I64)
            && !machine.forbids(Type::V2I64, self.features)
            && !machine.form(machine.type_info(Type::V2I64).reload).is(FormTraits::SEQUENCE)
    }

    /// Whether a value is a constant vector whose lanes are all alike.
    pub fn is_splat(&self, value: Value) -> bool {
        self.function.as_splat_const(value).is_some()
    }

    /// The first lane of a constant vector, sign-extended.
    pub fn first_lane(&self, value: Value) -> i64 {
        self.ty(value).lane().wrap(self.low_half(value))
    }

    /// The lower 64 bits of a constant.
    pub fn low_half(&self, value: Value) -> i64 {
        self.constant_bits(value).unwrap_or(0) as i64
    }

    /// The next 64.
    pub fn high_half(&self, value: Value) -> i64 {
        (self.constant_bits(value).unwrap_or(0) >> 64) as i64
    }
}
