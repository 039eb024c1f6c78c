//! `f16` and `f128`, which no register holds: which code takes an operation on them, and how they cross calls.
//!
//! An `f16` crosses in the low bits of an `f32` whose other bits are set. An `f128` crosses as the target says.

use super::emitter::{Parts, Split};
use super::rebuild::Rebuild;
use super::splitting::Splitting;
use crate::error::Result;
use crate::ir::{Inst, Op, Type, Value};
use crate::target::Machine;

/// How a target passes an `f128`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Quads {
    #[default]
    Refused,
    /// As a group of words with this alignment.
    InWords {
        align_log2: u8,
    },
    InVectors,
}

impl Quads {
    pub fn of(machine: &Machine) -> Self {
        match machine.quad_align {
            _ if machine.quads_in_vectors => Self::InVectors,
            _ if !machine.quads_in_words => Self::Refused,
            0 => Self::InWords { align_log2: 4 },
            align => Self::InWords { align_log2: align.ilog2() as u8 },
        }
    }
}

impl Splitting {
    /// Whether the type is a float that can be turned into integers.
    pub fn can_soften(self, ty: Type) -> bool {
        ty == Type::F16 && self.keeps(Type::F32) || ty == Type::F128 && self.quads != Quads::Refused
    }

    /// The one value in which a softened float crosses, unless that is its own words.
    pub fn float_carrier(self, ty: Type) -> Option<Type> {
        match ty {
            _ if self.keeps(ty) => None,
            Type::F16 => Some(Type::F32),
            Type::F128 if self.quads == Quads::InVectors => Some(Type::V2I64),
            _ => None,
        }
    }
}

impl Rebuild<'_> {
    /// Replaces an instruction that has an operand or a result of an illegal scalar type.
    pub fn scalar_operation(&mut self, inst: Inst, operands: &[Split]) -> Result<Parts> {
        let has = |ty| !self.keeps(ty) && (inst.ty == ty || operands.iter().any(|operand| operand.ty == ty));
        if has(Type::F128) {
            self.quad_operation(inst, operands)
        } else if has(Type::F16) {
            self.out.half_operation(inst, operands)
        } else {
            self.out.integer_operation(inst, operands)
        }
    }

    pub fn pack_float(&mut self, parts: Parts, carrier: Type) -> Parts {
        let out = &mut self.out;
        let packed = if carrier == Type::F32 {
            let bits = out.function.resize(out.low(parts), Type::I32, false);
            let bits = out.fold_const(Op::Or, bits, !0xFFFF);
            out.function.unary(Op::Bitcast, carrier, bits)
        } else {
            let slot = out.spill(parts);
            out.function.load(carrier, slot, out.word.bytes().ilog2() as u8)
        };
        out.parts([packed])
    }

    pub fn unpack_float(&mut self, packed: Value) -> Parts {
        let out = &mut self.out;
        if out.function.ty(packed) == Type::F32 {
            let bits = out.function.unary(Op::Bitcast, Type::I32, packed);
            let half = out.function.resize(bits, Type::I16, false);
            return out.parts([half]);
        }
        let (slot, align_log2) = out.word_slot(out.limbs(Type::F128).1);
        out.function.store(slot, packed, align_log2);
        out.load(Op::Load, Type::F128, slot, align_log2)
    }
}
