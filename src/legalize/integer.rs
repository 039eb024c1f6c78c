//! Operations on integers of any width, in terms of operations on their containers.
//!
//! An integer is held in limbs: one of the next legal type if it fits a word, and else as many words as it needs.
//! Together they are its container. The padding, the container's bits above the integer, is unknown. An operation
//! that would see the padding extends its operands into it, or shifts them up to the container's top.

use super::emitter::{Emitter, Parts, Split};
use super::rebuild::refusal;
use crate::error::Result;
use crate::ir::{Inst, Op, Predicate, Type, Value};

/// The type and the number of the limbs of an integer.
#[inline]
pub(super) fn limbs(ty: Type, word: Type) -> (Type, usize) {
    match ty.bits() {
        1 => (Type::I1, 1),
        ..=8 => (Type::I8, 1),
        9..=16 => (Type::I16, 1),
        17..=32 => (Type::I32, 1),
        bits => (word, ((bits - 1) >> word.bits().ilog2()) as usize + 1),
    }
}

impl Emitter<'_> {
    /// The type and the number of an integer's limbs.
    pub fn limbs(&self, ty: Type) -> (Type, usize) {
        limbs(ty, self.word)
    }

    fn padding(&self, ty: Type) -> u32 {
        let (limb, count) = self.limbs(ty);
        limb.bits() * count as u32 - ty.bits()
    }

    /// The same number, with its padding made zeros or copies of its sign.
    pub fn extend(&mut self, value: Split, signed: bool) -> Parts {
        let padding = self.padding(value.ty);
        if padding == 0 {
            return value.parts;
        }
        let top = self.top(value.parts);
        let limb = self.function.ty(top);
        let top = match Type::integer(limb.bits() - padding) {
            _ if !signed => self.fold_const(Op::And, top, (limb.unsigned(-1) >> padding) as i64),
            Some(narrow @ (Type::I8 | Type::I16 | Type::I32)) => {
                let narrow = self.function.resize(top, narrow, true);
                self.function.resize(narrow, limb, true)
            }
            _ => {
                let raised = self.fold_const(Op::Shl, top, padding.into());
                self.fold_const(Op::Ashr, raised, padding.into())
            }
        };
        self.replace(value.parts, value.parts.len() - 1, top)
    }

    /// Moves a number from its container into that of `ty`.
    pub fn resize(&mut self, parts: Parts, ty: Type, signed: bool) -> Parts {
        let (limb, count) = self.limbs(ty);
        let low = self.lower_bits(self.low(parts), limb);
        let low = self.function.resize(low, limb, signed);
        let parts = self.replace(parts.take(count.min(parts.len())), 0, low);
        let fill = if signed && count > parts.len() { self.sign(parts) } else { self.zero };
        if count > parts.len() { self.pad(parts, count, fill) } else { parts }
    }

    /// A value that agrees with `word` in the bits of `ty`: a plain shift where a funnel shift brings none of them in.
    fn lower_bits(&mut self, word: Value, ty: Type) -> Value {
        let Inst { op: Op::Fshr, args: [_, low, amount], .. } = self.function.insts[word] else { return word };
        let spare = i64::from(self.function.ty(word).bits()) - i64::from(ty.bits());
        let stays_within = self.function.as_const(amount).is_some_and(|amount| (1..=spare).contains(&amount));
        if stays_within { self.fold(Op::Lshr, low, amount) } else { word }
    }

    /// Replaces an instruction that has an operand or a result of an illegal integer type.
    pub fn integer_operation(&mut self, inst: Inst, operands: &[Split]) -> Result<Parts> {
        use Op::*;
        let op = inst.op;
        let signed = match op {
            Icmp => Predicate::from_attribute(inst.attribute).is_signed(),
            _ => matches!(op, Sdiv | Srem | Smin | Smax | Ashr | Sext | SmulHigh | SmulOverflows | SaddSat | SsubSat),
        };
        Ok(match (op, operands) {
            (Copy, &[a]) => self.freeze(a.parts),
            (Select, &[condition, a, b]) => self.select(self.low(condition.parts), a.parts, b.parts),
            (Add | Sub, &[a, b]) => self.add_or_sub(op, a.parts, b.parts),
            (Mul, &[a, b]) => self.multiply(a.parts, b.parts),
            (And | Or | Xor, &[a, b]) => self.bitwise(op, a.parts, b.parts),
            (Udiv | Sdiv | Urem | Srem, &[a, b]) => {
                let (a, b) = (self.extend(a, signed), self.extend(b, signed));
                self.divide(op, inst.attribute, a, b)
            }
            (Umin | Umax | Smin | Smax, &[a, b]) => {
                let (a, b) = (self.extend(a, signed), self.extend(b, signed));
                self.min_or_max(op, a, b)
            }
            (Icmp, &[a, b]) => {
                let (a, b) = (self.extend(a, signed), self.extend(b, signed));
                let holds = self.compare(Predicate::from_attribute(inst.attribute), a, b);
                self.parts([holds])
            }
            (Shl | Lshr | Ashr, &[a, amount]) => {
                let a = if op == Shl { a.parts } else { self.extend(a, signed) };
                let amount = if a.len() == 1 { self.extend(amount, false) } else { amount.parts };
                self.shift(op, a, self.low(amount))
            }
            (Fshl | Fshr, &[high, low, amount]) => {
                let (low, amount) = (self.raise(low), self.modulo_width(amount));
                let skipped = if op == Fshr { self.padding(inst.ty) } else { 0 };
                let amount = self.fold_const(Add, amount, skipped.into());
                self.funnel(op, high.parts, low, amount)
            }
            (UaddSat | SaddSat | UsubSat | SsubSat, &[a, b]) => {
                let (a, b) = (self.raise(a), self.raise(b));
                let raised = self.saturate(op, a, b);
                self.shift_by(Lshr, raised, self.padding(inst.ty))
            }
            (UaddOverflows | SaddOverflows | SsubOverflows, &[a, b]) => {
                let (a, b) = (self.raise(a), self.raise(b));
                let overflows = self.sum_overflows(op, a, b);
                self.parts([overflows])
            }
            (UmulHigh | SmulHigh | UmulOverflows | SmulOverflows, &[a, b]) => {
                let (a, b) = (self.raise(a), self.extend(b, signed));
                self.beyond_product(op, a, b)
            }
            (Abs, &[a]) => {
                let a = self.extend(a, true);
                self.absolute(a)
            }
            (Ctlz | Cttz | Ctpop, &[a]) => {
                let count = self.count(op, inst.attribute, a);
                let count = self.parts([count]);
                self.pad(count, a.parts.len(), self.zero)
            }
            (Bswap | Bitreverse, &[a]) => {
                let (limb, count) = self.limbs(a.ty);
                let reversed =
                    self.collect(count, |out, n| out.function.unary(op, limb, out.at(a.parts, count - 1 - n)));
                self.shift_by(Lshr, reversed, self.padding(a.ty))
            }
            (Trunc, &[a]) => self.resize(a.parts, inst.ty, false),
            (Zext | Sext, &[a]) => {
                let a = self.extend(a, signed);
                self.resize(a, inst.ty, signed)
            }
            // With padding, an unsigned number is also a signed one, which machines convert more cheaply.
            (Sitofp | Uitofp, &[a]) => {
                let extended = self.extend(a, op == Sitofp);
                let float = self.integer_to_float(extended, op == Sitofp || self.padding(a.ty) > 0, inst.ty);
                self.parts([float])
            }
            (Fptosi | Fptoui, &[a]) => {
                self.float_to_integer(self.low(a.parts), op == Fptosi || self.padding(inst.ty) > 0, inst.ty)
            }
            (Bitcast, &[a]) if a.ty.is_float() => self.float_bits(self.low(a.parts)),
            (Bitcast, &[a]) => {
                let float = self.float_of_bits(a.parts, inst.ty);
                self.parts([float])
            }
            (Load | VolatileLoad, &[address]) => self.load(op, inst.ty, self.low(address.parts), inst.attribute),
            (Store, &[address, value]) => {
                self.store(self.low(address.parts), value, inst.attribute);
                Parts::default()
            }
            _ => {
                let ty = if inst.ty == Type::VOID { operands[operands.len() - 1].ty } else { inst.ty };
                let atomic = if ty.bits() == 2 * self.width { self.atomic(inst, operands) } else { None };
                atomic.ok_or_else(|| refusal(op, ty))?
            }
        })
    }

    /// The same parts, but that an `undef` settles on one value.
    pub fn freeze(&mut self, parts: Parts) -> Parts {
        self.map(parts, |out, part| match out.function.insts[part] {
            Inst { op: Op::Undef, ty, .. } => out.function.unary(Op::Copy, ty, part),
            _ => part,
        })
    }

    /// Shifts the padding out.
    fn raise(&mut self, value: Split) -> Parts {
        self.shift_by(Op::Shl, value.parts, self.padding(value.ty))
    }

    /// The amount of a funnel shift, in one limb.
    fn modulo_width(&mut self, amount: Split) -> Value {
        let (low, bits) = (self.low(amount.parts), amount.ty.bits());
        if bits.is_power_of_two() {
            return self.fold_const(Op::And, low, (bits - 1).into());
        }
        let amount = self.extend(amount, false);
        let bits = self.function.constant(self.function.ty(low), bits.into());
        let bits = self.parts([bits]);
        let bits = self.pad(bits, amount.len(), self.zero);
        let remainder = self.divide(Op::Urem, 0, amount, bits);
        self.low(remainder)
    }

    fn count(&mut self, op: Op, nonzero: u8, a: Split) -> Value {
        let padding = self.padding(a.ty);
        if op == Op::Cttz && padding > 0 {
            let (limb, count) = self.limbs(a.ty);
            let stopped = self.fold_const(Op::Or, self.top(a.parts), 1 << (limb.bits() - padding));
            let stopped = self.replace(a.parts, count - 1, stopped);
            return self.count_zeros(op, 1, stopped);
        }
        let a = self.extend(a, false);
        if op == Op::Ctpop {
            return self.count_ones(a);
        }
        let zeros = self.count_zeros(op, nonzero, a);
        self.fold_const(Op::Add, zeros, -i64::from(padding))
    }
}
