//! Finds whether a function's vectors call for rebuilding it. Most functions that have any only move them.
//!
//! A whole vector that is built from constants becomes a constant where it stands. If nothing else is in the way, a
//! short vector that is only loaded, or constant, and then stored becomes a scalar of its size.

use super::VectorUnit;
use super::piece::constant_bits;
use crate::ir::{Function, Inst, Op, Type, TypeMask, Value};

impl VectorUnit {
    /// Whether any vector is left that the target cannot take as it is.
    pub fn needs_rebuilding(&mut self, function: &mut Function) -> bool {
        self.constants.clear();
        self.merged_masks.clear();
        self.short_values.clear();
        let (mut has_vectors, mut is_needed) = (false, function.param_pool.iter().any(|param| param.ty.is_vector()));
        for value in function.insts.ids() {
            if function.ty(value).is_vector() {
                has_vectors = true;
                is_needed |= !self.can_stay(function, value);
            }
        }
        self.merged_masks.sort_unstable();
        let has_short_values = !self.short_values.is_empty();
        let takes_vectors = |inst: &Inst| match inst.op {
            Op::ExtractLane => true,
            Op::Bitcast => !inst.ty.is_vector() && function.ty(inst.args[0]).is_vector(),
            Op::InlineAsm | Op::Intrinsic | Op::EffectfulIntrinsic => has_short_values,
            _ => false,
        };
        if is_needed || has_vectors && function.insts.iter().any(takes_vectors) {
            return true;
        }
        if has_short_values {
            self.short_values.iter().for_each(|&value| make_scalar(function, value));
            function.types = function.insts.iter().map(|inst| inst.ty).fold(TypeMask::EMPTY, TypeMask::with);
        }
        false
    }

    /// Looks at an instruction that gives a vector.
    fn can_stay(&mut self, function: &mut Function, value: Value) -> bool {
        let inst = function.insts[value];
        if inst.op == Op::Phi && inst.ty.lane() == Type::I1 {
            self.merged_masks.extend(function.operands(value));
        }
        let is_short = matches!(inst.ty.bits(), 16 | 32 | 64) && inst.ty.whole_vector().is_some();
        let is_constant = || constant_bits(function, inst.ty, function.operands(value));
        let operand = |position: usize| function.insts[inst.args[position]];
        match inst.op {
            Op::Load | Op::BuildVector
                if is_short && (self.has_registers || inst.ty.bits() <= function.word.bits()) =>
            {
                self.short_values.push(value);
                inst.op == Op::Load || is_constant().is_some()
            }
            _ if !self.has_registers || !inst.ty.is_common() => false,
            Op::Phi | Op::Undef | Op::WideConst | Op::Result => true,
            Op::InlineAsm | Op::Intrinsic | Op::EffectfulIntrinsic => true,
            Op::BuildVector => is_constant().is_some_and(|bits| {
                let constant = function.wide_constant(inst.ty, [bits as u64, (bits >> 64) as u64]);
                function.insts[value] = function.insts[constant];
                true
            }),
            Op::Shl | Op::Lshr | Op::Ashr if matches!(operand(1).op, Op::WideConst | Op::BuildVector) => false,
            Op::Select if operand(0).ty != Type::I1 => false,
            _ => self.has_inst(inst, |position| operand(position).ty),
        }
    }
}

/// Turns a load or a constant of a short vector into one of a scalar with the same bits.
fn make_scalar(function: &mut Function, value: Value) {
    let Inst { op, ty, .. } = function.insts[value];
    let scalar = Type::integer(ty.bits()).filter(|_| ty.bits() <= function.word.bits()).unwrap_or(Type::F64);
    if op == Op::BuildVector {
        let bits = constant_bits(function, ty, function.operands(value)).unwrap_or(0) as u64;
        let constant = if scalar.is_float() {
            function.float_constant(scalar, bits)
        } else {
            function.constant(scalar, bits as i64)
        };
        function.insts[value] = function.insts[constant];
    }
    function.insts[value].ty = scalar;
}
