//! What a value's own definition says about its range.

use crate::ir::{Function, Op, Value};

/// A number that `value`, an integer of at most 64 bits taken as unsigned, never exceeds.
pub(super) fn upper_bound(function: &Function, value: Value) -> u64 {
    let inst = function.insts[value];
    let all = inst.ty.unsigned(-1);
    let right = || function.as_const(inst.args[1]).map(|bits| inst.ty.unsigned(bits));
    let bound = match inst.op {
        Op::Const => Some(inst.ty.unsigned(inst.bits())),
        Op::Zext => Some(function.ty(inst.args[0]).unsigned(-1)),
        Op::And | Op::Umin => right(),
        Op::Lshr => right().filter(|&amount| amount < inst.ty.bits().into()).map(|amount| all >> amount),
        Op::Urem => right().and_then(|divisor| divisor.checked_sub(1)),
        _ => None,
    };
    bound.unwrap_or(all)
}
