//! Operations on the lanes of vectors.

use super::{FunctionBuilder, Operand, Value};
use crate::api::require;
use crate::error::{Error, Result};
use crate::ir::{self, Op, Type};

fn vector_of(lane: Type, lanes: usize) -> Result<Type> {
    let ty = u32::try_from(lanes).ok().and_then(|lanes| Type::vector(lane, lanes));
    ty.ok_or_else(|| Error::invalid(format_args!("no vector has {lanes} lanes of {lane}")))
}

/// # Vectors
impl FunctionBuilder<'_> {
    /// A vector of these lanes.
    #[track_caller]
    pub fn vector(&mut self, lanes: &[Value]) -> Value {
        self.compute("vector", |this| {
            lanes.first().map(|&first| this.take(first)).transpose()?;
            let ty = vector_of(lanes.first().map_or(Type::VOID, |first| first.ty), lanes.len())?;
            let lanes = lanes.iter().map(|&lane| this.take_as(lane, ty.lane())).collect::<Result<Vec<_>>>()?;
            this.push(Op::BuildVector, 0, ty, &lanes)
        })
    }

    /// A vector of type `ty` with the same in every lane.
    #[track_caller]
    pub fn splat(&mut self, ty: Type, lane: impl Into<Operand>) -> Value {
        self.compute("splat", |this| {
            require!(ty.is_vector(), "expected a vector, found {ty}");
            this.number(ty, lane.into())
        })
    }

    /// One lane. The index has the pointer type. One that is out of range, and not a constant, gives any value.
    #[track_caller]
    pub fn extract_lane(&mut self, vector: Value, index: impl Into<Operand>) -> Value {
        self.compute("extract_lane", |this| {
            let operands = this.take_lane(vector, index.into())?;
            this.push(Op::ExtractLane, 0, vector.ty.lane(), &operands)
        })
    }

    /// The vector with one lane replaced.
    #[track_caller]
    pub fn insert_lane(&mut self, vector: Value, index: impl Into<Operand>, lane: impl Into<Operand>) -> Value {
        self.compute("insert_lane", |this| {
            let ([id, index], lane) = (this.take_lane(vector, index.into())?, this.take_as(lane, vector.ty.lane())?);
            this.push(Op::InsertLane, 0, vector.ty, &[id, lane, index])
        })
    }

    /// A vector with a lane for each index. The lanes of `a` count from zero, and those of `b` follow.
    #[track_caller]
    pub fn shuffle(&mut self, a: Value, b: Value, indices: &[u32]) -> Value {
        self.compute("shuffle", |this| {
            let mut operands = vec![this.take(a)?, this.take_as(b, a.ty)?];
            require!(a.ty.is_vector(), "expected a vector, found {}", a.ty);
            let ty = vector_of(a.ty.lane(), indices.len())?;
            for &index in indices {
                require!(index < 2 * a.ty.lanes(), "two of {} have no lane {index}", a.ty);
                operands.push(this.work.function.constant(Type::I32, index.into()));
            }
            this.push(Op::Shuffle, 0, ty, &operands)
        })
    }

    fn take_lane(&mut self, vector: Value, index: Operand) -> Result<[ir::Value; 2]> {
        let (ty, operands) = (vector.ty, [self.take(vector)?, self.take_word(index)?]);
        require!(ty.is_vector(), "expected a vector, found {ty}");
        let known = self.work.function.as_const(operands[1]).unwrap_or(0);
        require!((0..ty.lanes().into()).contains(&known), "{ty} has no lane {known}");
        Ok(operands)
    }
}
