//! Operators, comparisons, casts, selects and the instructions on vector lanes.

use super::forward::is_placeholder;
use super::{Operand, OperandType, Translator, inapplicable};
use crate::error::{Error, Result};
use crate::ir::{Op, Predicate, Type, Value};
use crate::llvm::constants::{ConstantId, Form};
use crate::llvm::opcodes::{Binary, Cast, Comparison};
use crate::llvm::types::ADDRESS_SPACE;

#[inline]
pub fn has_integers(ty: Type) -> bool {
    ty.is_integer() || ty.lane().is_integer()
}

#[inline]
pub fn has_floats(ty: Type) -> bool {
    ty.is_float() || ty.lane().is_float()
}

/// `lane`, or a vector of it if `shape` is a vector.
#[inline]
pub fn shaped_like(shape: Type, lane: Type) -> Type {
    if shape.is_vector() { Type::vector(lane, shape.lanes()).unwrap_or(Type::VOID) } else { lane }
}

impl Translator<'_> {
    /// `flag` is `exact` on a division and `disjoint` on `or`.
    #[inline]
    pub fn binary(&mut self, operator: Binary, a: Value, b: Value, flag: bool) -> Result<Value> {
        let ty = self.function.ty(a);
        self.expect_scalar(b, ty)?;
        if !has_integers(ty) {
            let op = operator.on_floats().ok_or_else(|| inapplicable("an integer operator", ty))?;
            return Ok(self.function.binary(op, a, b));
        }
        Ok(match operator.on_integers() {
            op @ (Op::Udiv | Op::Sdiv) => self.function.push(op, flag.into(), ty, [a, b, Value(0)]),
            Op::Or => {
                let joined = self.function.binary(if flag { Op::Add } else { Op::Or }, a, b);
                self.join_loads(joined).unwrap_or(joined)
            }
            op => self.function.binary(op, a, b),
        })
    }

    pub fn negate(&mut self, a: Value) -> Result<Value> {
        match self.function.ty(a) {
            ty if has_floats(ty) => Ok(self.function.unary(Op::Fneg, ty, a)),
            ty => Err(inapplicable("`fneg`", ty)),
        }
    }

    #[inline]
    pub fn compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Result<Value> {
        let ty = self.function.ty(a);
        self.expect_scalar(b, ty)?;
        let result = shaped_like(ty, Type::I1);
        Ok(match comparison {
            Comparison::Integer(predicate) if ty.is_integer() => {
                self.function.icmp(Predicate::from_attribute(predicate), a, b)
            }
            Comparison::Integer(predicate) if has_integers(ty) => {
                self.function.operation(Op::Icmp, predicate, result, &[a, b])
            }
            Comparison::Integer(_) => return Err(inapplicable("`icmp`", ty)),
            Comparison::Float(_) if !has_floats(ty) => return Err(inapplicable("`fcmp`", ty)),
            Comparison::Float(outcomes @ (0 | 15)) => self.filled(result, Form::Bits(outcomes.into())),
            Comparison::Float(outcomes) => self.function.operation(Op::Fcmp, outcomes, result, &[a, b]),
        })
    }

    #[inline]
    pub fn cast(&mut self, cast: Cast, a: Value, to: Type) -> Result<Value> {
        let from = self.function.ty(a);
        let (narrows, widens) = (to.bits() < from.bits(), to.bits() > from.bits());
        if from.is_integer() && to.is_integer() {
            match cast {
                Cast::Trunc if narrows => return Ok(self.function.resize(a, to, false)),
                Cast::Zext | Cast::Sext if widens => return Ok(self.function.resize(a, to, cast == Cast::Sext)),
                Cast::PtrToInt | Cast::PtrToAddr | Cast::IntToPtr => return Ok(self.function.resize(a, to, false)),
                _ => {}
            }
        }
        let lane_wise = shaped_like(from, to.lane()) == to;
        let classes = lane_wise.then_some((has_floats(from), has_floats(to)));
        const INTEGERS: Option<(bool, bool)> = Some((false, false));
        let op = match (cast, classes) {
            (Cast::AddressSpace, _) => return Err(Error::unsupported(ADDRESS_SPACE)),
            (Cast::Bitcast | Cast::PtrToInt | Cast::PtrToAddr | Cast::IntToPtr, _) if from == to => return Ok(a),
            (Cast::Bitcast, _) if !narrows && !widens => Op::Bitcast,
            (Cast::Trunc | Cast::PtrToInt | Cast::IntToPtr, INTEGERS) if narrows => Op::Trunc,
            (Cast::Zext | Cast::PtrToInt | Cast::IntToPtr, INTEGERS) if widens => Op::Zext,
            (Cast::Sext, INTEGERS) if widens => Op::Sext,
            (Cast::FpTrunc, Some((true, true))) if narrows => Op::Fptrunc,
            (Cast::FpExt, Some((true, true))) if widens => Op::Fpext,
            (Cast::FpToUi, Some((true, false))) => Op::Fptoui,
            (Cast::FpToSi, Some((true, false))) => Op::Fptosi,
            (Cast::UiToFp, Some((false, true))) => Op::Uitofp,
            (Cast::SiToFp, Some((false, true))) => Op::Sitofp,
            _ => return Err(Error::invalid(format_args!("this cast cannot turn {from} into {to}"))),
        };
        Ok(self.function.unary(op, to, a))
    }

    #[inline]
    pub fn select(&mut self, condition: Value, a: Operand, b: Operand) -> Result<Operand> {
        let ty = self.type_of(a);
        self.expect(b, ty)?;
        match ty {
            OperandType::Scalar(ty) => {
                if self.function.ty(condition) != Type::I1 {
                    self.expect_scalar(condition, shaped_like(ty, Type::I1))?;
                }
                let (a, b, function) = (a.scalar()?, b.scalar()?, &mut self.function);
                // LLVM spells logic so where the second operand may be poison, which no IR value is.
                Ok(match (ty, function.as_const(a), function.as_const(b)) {
                    (Type::I1, _, Some(0)) => function.binary(Op::And, condition, a),
                    (Type::I1, Some(-1), _) => function.binary(Op::Or, condition, b),
                    _ => function.select(condition, a, b),
                }
                .into())
            }
            OperandType::Aggregate(ty) => {
                self.expect_scalar(condition, Type::I1)?;
                self.build_aggregate(ty, |this, index, _, _| {
                    let (a, b) = (this.scalar_at(a, index), this.scalar_at(b, index));
                    Ok(this.function.select(condition, a, b))
                })
            }
        }
    }

    /// Every IR value but `undef` has the same bits at each use, so only `undef` needs freezing.
    pub fn freeze(&mut self, a: Operand) -> Result<Operand> {
        let frozen = |this: &mut Self, value: Value| match this.function.insts[value] {
            inst if inst.op == Op::Undef && !is_placeholder(&inst) => this.filled(inst.ty, Form::Zero),
            _ => value,
        };
        match self.type_of(a) {
            OperandType::Scalar(_) => Ok(frozen(self, a.scalar()?).into()),
            OperandType::Aggregate(ty) => {
                self.build_aggregate(ty, |this, index, _, _| Ok(frozen(this, this.scalar_at(a, index))))
            }
        }
    }

    pub fn vector_type(&self, vector: Value) -> Result<Type> {
        let ty = self.function.ty(vector);
        if ty.is_vector() { Ok(ty) } else { Err(inapplicable("a vector operation", ty)) }
    }

    /// An unsigned integer as a word.
    pub(super) fn as_word(&mut self, value: Value) -> Result<Value> {
        match self.function.ty(value) {
            ty if ty.is_integer() => Ok(self.function.resize(value, self.function.word, false)),
            ty => Err(Error::invalid(format_args!("expected an integer, found {ty}"))),
        }
    }

    pub fn extract_lane(&mut self, vector: Value, index: Value) -> Result<Value> {
        let (ty, index) = (self.vector_type(vector)?, self.as_word(index)?);
        Ok(self.function.operation(Op::ExtractLane, 0, ty.lane(), &[vector, index]))
    }

    pub fn insert_lane(&mut self, vector: Value, lane: Value, index: Value) -> Result<Value> {
        let (ty, index) = (self.vector_type(vector)?, self.as_word(index)?);
        self.expect_scalar(lane, ty.lane())?;
        Ok(self.function.operation(Op::InsertLane, 0, ty, &[vector, lane, index]))
    }

    pub fn shuffle(&mut self, a: Value, b: Value, mask: ConstantId) -> Result<Value> {
        let ty = self.vector_type(a)?;
        let mut operands = vec![a, self.expect_scalar(b, ty)?];
        for lane in self.mask_lanes(mask)? {
            let in_range =
                self.function.as_const(lane).is_some_and(|index| (0..2 * i64::from(ty.lanes())).contains(&index));
            if !in_range && self.function.op(lane) != Op::Undef {
                return Err(Error::invalid("a shuffle's mask names a lane that does not exist"));
            }
            operands.push(lane);
        }
        let result = Type::vector(ty.lane(), operands.len() as u32 - 2).ok_or_else(|| inapplicable("this mask", ty))?;
        self.check_size()?;
        Ok(self.function.operation(Op::Shuffle, 0, result, &operands))
    }

    /// Lane `index` of a vector. A scalar stands for itself in every lane.
    pub(super) fn lane(&mut self, vector: Value, index: u32) -> Value {
        let ty = self.function.ty(vector);
        if !ty.is_vector() {
            return vector;
        }
        let index = self.function.constant(self.function.word, index.into());
        self.function.operation(Op::ExtractLane, 0, ty.lane(), &[vector, index])
    }
}
