//! Aggregates as lists of scalars, in the order of their offsets. Taking one apart or changing it makes no code.

use super::{Operand, OperandType, Translator};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{Type, Value};
use crate::llvm::types::TypeId;

impl Translator<'_> {
    pub(super) fn aggregate(&self, operand: Operand) -> (TypeId, Span) {
        self.aggregates[(operand.0 - Operand::AGGREGATE) as usize]
    }

    fn add_aggregate(&mut self, ty: TypeId, scalars: Span) -> Result<Operand> {
        self.check_size()?;
        self.aggregates.push((ty, scalars));
        Ok(Operand(Operand::AGGREGATE + self.aggregates.len() as u32 - 1))
    }

    #[inline]
    pub(super) fn scalar_count(&self, operand: Operand) -> usize {
        if operand.as_scalar().is_some() { 1 } else { self.aggregate(operand).1.len() }
    }

    #[inline]
    pub(super) fn scalar_at(&self, operand: Operand, index: usize) -> Value {
        operand.as_scalar().unwrap_or_else(|| self.scalars[self.aggregate(operand).1.start as usize + index])
    }

    /// Appends the scalars of `operand`.
    #[inline]
    pub(super) fn flatten(&self, operand: Operand, values: &mut Vec<Value>) {
        match operand.as_scalar() {
            Some(value) => values.push(value),
            None => values.extend_from_slice(&self.scalars[self.aggregate(operand).1.range()]),
        }
    }

    /// Calls `visit` with the index, type and offset of each scalar of `ty`.
    pub(super) fn for_each_scalar(
        &mut self,
        ty: TypeId,
        mut visit: impl FnMut(&mut Self, usize, Type, u64) -> Result<()>,
    ) -> Result<()> {
        let mut layout = std::mem::take(&mut self.layout);
        layout.clear();
        self.types.flatten(ty, 0, &mut layout)?;
        for (index, &(ty, offset)) in layout.iter().enumerate() {
            visit(self, index, ty, offset)?;
        }
        self.layout = layout;
        self.check_size()
    }

    /// An aggregate whose scalars `make` gives, from the index, type and offset of each. It makes no aggregates.
    pub(super) fn build_aggregate(
        &mut self,
        ty: TypeId,
        mut make: impl FnMut(&mut Self, usize, Type, u64) -> Result<Value>,
    ) -> Result<Operand> {
        let start = self.scalars.len();
        self.for_each_scalar(ty, |this, index, ty, offset| {
            let value = make(this, index, ty, offset)?;
            this.scalars.push(value);
            Ok(())
        })?;
        self.add_aggregate(ty, Span::new(start, self.scalars.len()))
    }

    /// The value of type `ty` that consists of `values`.
    pub(super) fn assemble(&mut self, ty: OperandType, values: &[Value]) -> Result<Operand> {
        match (ty, values) {
            (OperandType::Scalar(ty), &[value]) => Ok(self.expect_scalar(value, ty)?.into()),
            (OperandType::Aggregate(ty), _) if self.types.scalar_count(ty)? == values.len() => {
                self.build_aggregate(ty, |this, index, ty, _| this.expect_scalar(values[index], ty))
            }
            _ => Err(Error::invalid("a result does not fit its type")),
        }
    }

    /// The type of the member at `path`, and its place in `self.scalars`.
    fn locate(&self, aggregate: Operand, path: &[u64]) -> Result<(TypeId, Span)> {
        if aggregate.as_scalar().is_some() || path.is_empty() {
            return Err(Error::invalid("expected an aggregate and one or more indices"));
        }
        let (mut ty, Span { mut start, .. }) = self.aggregate(aggregate);
        for &index in path {
            if !self.types[ty].is_aggregate() {
                return Err(Error::invalid("an aggregate has too many indices"));
            }
            let member = self.types.member(ty, index)?;
            (ty, start) = (member.ty, start + member.first_scalar);
        }
        Ok((ty, Span { start, end: start + self.types[ty].scalars }))
    }

    pub fn extract_value(&mut self, aggregate: Operand, path: &[u64]) -> Result<Operand> {
        let (ty, scalars) = self.locate(aggregate, path)?;
        match self.operand_type(ty)? {
            OperandType::Scalar(_) => Ok(self.scalars[scalars.start as usize].into()),
            OperandType::Aggregate(ty) => self.add_aggregate(ty, scalars),
        }
    }

    pub fn insert_value(&mut self, aggregate: Operand, member: Operand, path: &[u64]) -> Result<Operand> {
        let (member_type, replaced) = self.locate(aggregate, path)?;
        self.expect(member, self.operand_type(member_type)?)?;
        let (ty, old) = self.aggregate(aggregate);
        let start = self.scalars.len();
        self.scalars.extend_from_within(old.range());
        for index in 0..replaced.len() {
            self.scalars[start + (replaced.start - old.start) as usize + index] = self.scalar_at(member, index);
        }
        self.add_aggregate(ty, Span::new(start, self.scalars.len()))
    }
}
