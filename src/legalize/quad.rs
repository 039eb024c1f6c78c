//! `f128`, which is held as an `i128`. Arithmetic goes to the compiler's runtime and the C library.

use super::emitter::{Parts, Split};
use super::rebuild::{Rebuild, refusal};
use crate::error::Result;
use crate::ir::{FloatPredicate, Inst, Op, Predicate, Type, Value};

impl Rebuild<'_> {
    /// Replaces an instruction that has an `f128` operand or result.
    pub fn quad_operation(&mut self, inst: Inst, operands: &[Split]) -> Result<Parts> {
        use Op::*;
        let (op, ty) = (inst.op, inst.ty);
        if let Some(name) = function_for(op, ty, operands[0].ty) {
            return self.call_runtime(name, operands, ty);
        }
        let sign = 1 << (self.out.width - 1);
        Ok(match (op, operands) {
            (Copy | Select | Load | VolatileLoad | Store, _) => return self.out.integer_operation(inst, operands),
            (Bitcast, &[a]) => a.parts,
            (Fneg, &[a]) => self.with_top(a, Xor, sign),
            (Fabs, &[a]) => self.with_top(a, And, !sign),
            (Copysign, &[a, b]) => {
                let (magnitude, sign) = (self.with_top(a, And, !sign), self.with_top(b, And, sign));
                let top = self.out.fold(Or, self.out.top(magnitude), self.out.top(sign));
                self.out.replace(magnitude, magnitude.len() - 1, top)
            }
            (Fcmp, _) => {
                let holds = self.compare_quads(inst.attribute, operands)?;
                self.out.parts([holds])
            }
            (Fpext, &[half]) => {
                let float = self.out.widen_half(self.out.low(half.parts), Type::F32);
                let parts = self.out.parts([float]);
                self.quad_operation(inst, &[Split { ty: Type::F32, parts }])?
            }
            (Fptrunc, &[a]) => self.quad_to_half(a)?,
            (Sitofp | Uitofp, &[a]) if a.ty.bits() <= 128 => self.integer_to_quad(a, op == Sitofp)?,
            (Fptosi | Fptoui, _) if ty.bits() <= 64 => {
                let parts =
                    self.call_runtime(if op == Fptosi { "__fixtfdi" } else { "__fixunstfdi" }, operands, Type::I64)?;
                self.out.resize(parts, ty, false)
            }
            (Fptosi | Fptoui, &[a]) => self.out.bits_to_long(a.parts, Type::F128, self.out.limbs(ty).1),
            _ => return Err(refusal(op, Type::F128)),
        })
    }

    /// Each half of a wide integer converts exactly, so that only their sum rounds.
    fn integer_to_quad(&mut self, a: Split, signed: bool) -> Result<Parts> {
        let extended = self.out.extend(a, signed);
        let words = (64 / self.out.width) as usize;
        let mut convert = |parts, signed| {
            let parts = self.out.resize(parts, Type::I64, signed);
            let name = if signed { "__floatditf" } else { "__floatunditf" };
            let parts = self.call_runtime(name, &[Split { ty: Type::I64, parts }], Type::F128);
            parts.map(|parts| Split { ty: Type::F128, parts })
        };
        if a.ty.bits() <= 64 {
            return Ok(convert(extended, signed)?.parts);
        }
        let (low, high) = (convert(extended.take(words), false)?, convert(extended.skip(words), signed)?);
        let scale = Split { ty: Type::F128, parts: self.out.number(2 * words, (16383 + 64) << 112) };
        let parts = self.call_runtime("__multf3", &[high, scale], Type::F128)?;
        self.call_runtime("__addtf3", &[Split { ty: Type::F128, parts }, low], Type::F128)
    }

    /// The first 32 bits make an `f32` exactly. The last of them says whether any later one is set.
    fn quad_to_half(&mut self, a: Split) -> Result<Parts> {
        let (out, count) = (&mut self.out, a.parts.len());
        let (kept, dropped) = (out.number(count, !0 << 96), out.number(count, !0 >> 32));
        let (kept, dropped) = (out.bitwise(Op::And, a.parts, kept), out.bitwise(Op::And, a.parts, dropped));
        let dropped = out.reduce(Op::Or, dropped);
        let is_inexact = out.test(Predicate::Ne, dropped, out.zero);
        let sticky = out.function.resize(is_inexact, out.word, false);
        let sticky = out.fold_const(Op::Shl, sticky, (out.width - 32).into());
        let top = out.fold(Op::Or, out.top(kept), sticky);
        let parts = out.replace(kept, count - 1, top);
        let float = self.call_runtime("__trunctfsf2", &[Split { parts, ..a }], Type::F32)?;
        let half = self.out.round_to_half(self.out.low(float));
        Ok(self.out.parts([half]))
    }

    fn with_top(&mut self, a: Split, op: Op, mask: i64) -> Parts {
        let top = self.out.fold_const(op, self.out.top(a.parts), mask);
        self.out.replace(a.parts, a.parts.len() - 1, top)
    }

    /// The runtime's comparisons give an `int` that compares with zero as their operands do with each other.
    fn compare_quads(&mut self, predicate: u8, operands: &[Split]) -> Result<Value> {
        use FloatPredicate::*;
        // A predicate that holds for a NaN is the opposite of one that does not.
        let is_inverted = predicate >= Uno as u8;
        let tests: &[_] = match if is_inverted { predicate ^ 15 } else { predicate } {
            ordered if ordered == Oeq as u8 => &[("__eqtf2", Predicate::Eq)],
            ordered if ordered == Ogt as u8 => &[("__gttf2", Predicate::Sgt)],
            ordered if ordered == Oge as u8 => &[("__getf2", Predicate::Sge)],
            ordered if ordered == Olt as u8 => &[("__lttf2", Predicate::Slt)],
            ordered if ordered == Ole as u8 => &[("__letf2", Predicate::Sle)],
            ordered if ordered == One as u8 => &[("__unordtf2", Predicate::Eq), ("__eqtf2", Predicate::Ne)],
            _ => &[("__unordtf2", Predicate::Eq)],
        };
        let (zero, mut answer) = (self.out.function.constant(Type::I32, 0), None);
        for &(name, test) in tests {
            let order = self.call_runtime(name, operands, Type::I32)?;
            let holds = self.out.test(if is_inverted { test.inverse() } else { test }, self.out.low(order), zero);
            let join = if is_inverted { Op::Or } else { Op::And };
            answer = Some(answer.map_or(holds, |earlier| self.out.fold(join, earlier, holds)));
        }
        Ok(answer.expect("each predicate has a test"))
    }
}

/// The function that does all of an operation.
fn function_for(op: Op, result: Type, operand: Type) -> Option<&'static str> {
    Some(match (op, result, operand) {
        (Op::Fadd, ..) => "__addtf3",
        (Op::Fsub, ..) => "__subtf3",
        (Op::Fmul, ..) => "__multf3",
        (Op::Fdiv, ..) => "__divtf3",
        (Op::Fpext, _, Type::F32) => "__extendsftf2",
        (Op::Fpext, _, Type::F64) => "__extenddftf2",
        (Op::Fpext, _, Type::F80) => "__extendxftf2",
        (Op::Fptrunc, Type::F80, _) => "__trunctfxf2",
        (Op::Fptrunc, Type::F32, _) => "__trunctfsf2",
        (Op::Fptrunc, Type::F64, _) => "__trunctfdf2",
        (Op::Frem, ..) => "fmodf128",
        (Op::Fma, ..) => "fmaf128",
        (Op::Sqrt, ..) => "sqrtf128",
        (Op::Floor, ..) => "floorf128",
        (Op::Ceil, ..) => "ceilf128",
        (Op::Ftrunc, ..) => "truncf128",
        (Op::Rint, ..) => "rintf128",
        (Op::Fmin, ..) => "fminf128",
        (Op::Fmax, ..) => "fmaxf128",
        _ => return None,
    })
}
