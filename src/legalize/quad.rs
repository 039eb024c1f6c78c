//! `f128` on a target that holds it in two 64-bit words. Arithmetic goes to the compiler's runtime and the C library.

use super::emitter::{Emitter, Parts, Split};
use super::rebuild::refusal;
use crate::error::Result;
use crate::ir::{FloatPredicate, Inst, Op, Predicate, Type, Value};

impl Emitter<'_> {
    /// Replaces an instruction that has an `f128` operand or result.
    pub fn quad_operation(&mut self, inst: Inst, operands: &[Split]) -> Result<Parts> {
        use Op::*;
        let (op, ty) = (inst.op, inst.ty);
        if let Some(name) = function_for(op, ty, operands[0].ty) {
            return Ok(self.call_on_words(name, operands, ty));
        }
        Ok(match (op, operands) {
            (Copy | Select | Load | VolatileLoad | Store, _) => return self.integer_operation(inst, operands),
            (Bitcast, &[a]) => a.parts,
            (Fneg, &[a]) => self.with_top(a, Xor, i64::MIN),
            (Fabs, &[a]) => self.with_top(a, And, i64::MAX),
            (Copysign, &[a, b]) => {
                let (magnitude, sign) = (self.with_top(a, And, i64::MAX), self.with_top(b, And, i64::MIN));
                let top = self.fold(Or, self.top(magnitude), self.top(sign));
                self.replace(magnitude, 1, top)
            }
            (Fcmp, _) => {
                let holds = self.compare_quads(inst.attribute, operands);
                self.parts([holds])
            }
            (Sitofp | Uitofp, &[a]) if a.ty.bits() <= 128 => {
                let (extended, is_wide) = (self.extend(a, op == Sitofp), a.ty.bits() > 64);
                let whole = if is_wide { Type::I128 } else { Type::I64 };
                let parts = self.resize(extended, whole, op == Sitofp);
                let names = [["__floatunditf", "__floatuntitf"], ["__floatditf", "__floattitf"]];
                self.call_on_words(
                    names[usize::from(op == Sitofp)][usize::from(is_wide)],
                    &[Split { ty: whole, parts }],
                    ty,
                )
            }
            (Fptosi | Fptoui, _) if ty.bits() <= 128 => {
                let is_wide = ty.bits() > 64;
                let names = [["__fixunstfdi", "__fixunstfti"], ["__fixtfdi", "__fixtfti"]];
                let whole = if is_wide { Type::I128 } else { Type::I64 };
                let parts = self.call_on_words(names[usize::from(op == Fptosi)][usize::from(is_wide)], operands, whole);
                self.resize(parts, ty, false)
            }
            _ => return Err(refusal(op, Type::F128)),
        })
    }

    fn with_top(&mut self, a: Split, op: Op, mask: i64) -> Parts {
        let top = self.fold_const(op, self.top(a.parts), mask);
        self.replace(a.parts, 1, top)
    }

    /// The runtime's comparisons give an `int` that compares with zero as their operands do with each other.
    fn compare_quads(&mut self, predicate: u8, operands: &[Split]) -> Value {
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
        let zero = self.function.constant(Type::I32, 0);
        let answers = self.collect(tests.len(), |out, index| {
            let (name, test) = tests[index];
            let order = out.call_on_words(name, operands, Type::I32);
            out.test(if is_inverted { test.inverse() } else { test }, out.low(order), zero)
        });
        self.reduce(if is_inverted { Op::Or } else { Op::And }, answers)
    }

    fn call_on_words(&mut self, name: &'static str, operands: &[Split], result: Type) -> Parts {
        let words = operands.iter().flat_map(|operand| (0..operand.parts.len()).map(|n| self.at(operand.parts, n)));
        let arguments: smallvec::SmallVec<[Value; 6]> = words.collect();
        let results = if result.bits() == 128 { &[self.word; 2][..] } else { &[result] };
        let call = self.function.call_runtime(name, &arguments, results);
        self.collect(results.len(), |_, index| call.result(index))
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
