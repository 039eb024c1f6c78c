//! What LLVM does with vectors besides arithmetic: addresses, masked accesses, reductions and named shuffles.
//!
//! A masked access needs no branch. A lane that is switched off goes to a spare stack slot instead.

use smallvec::smallvec;

use super::arithmetic::has_integers;
use super::intrinsic::{Results, bad_signature};
use super::{OperandType, Translator, inapplicable};
use crate::error::{Error, Result};
use crate::ir::{Op, Predicate, Type, Value};
use crate::llvm::opcodes::{Cast, Comparison};
use crate::llvm::types::{Step, TypeId};

/// Where the lanes of a masked access are in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// Each in its place.
    InPlace,
    /// Each at an address of its own.
    Scattered,
    /// Those that are switched on, one after another.
    Packed,
}

#[derive(Clone, Copy, Debug)]
pub enum VectorIntrinsic {
    Load(Spread),
    Store(Spread),
    Reverse,
    Splice,
    Interleave,
    Deinterleave,
    Extract,
    Insert,
    Steps,
    ActiveLanes,
    Compress,
    LastActive,
    TrailingZeros,
    PartialSum,
    /// A reduction by the float intrinsic with this name.
    ReduceBy(&'static str),
}

pub fn vector_intrinsic(stem: &str) -> Option<VectorIntrinsic> {
    use VectorIntrinsic::*;
    Some(match stem.strip_prefix("experimental.").unwrap_or(stem) {
        "masked.load" => Load(Spread::InPlace),
        "masked.gather" => Load(Spread::Scattered),
        "masked.expandload" => Load(Spread::Packed),
        "masked.store" => Store(Spread::InPlace),
        "masked.scatter" => Store(Spread::Scattered),
        "masked.compressstore" => Store(Spread::Packed),
        "vector.reverse" => Reverse,
        "vector.splice" => Splice,
        "vector.extract" => Extract,
        "vector.insert" => Insert,
        "stepvector" => Steps,
        "get.active.lane.mask" => ActiveLanes,
        "vector.compress" => Compress,
        "vector.extract.last.active" => LastActive,
        "cttz.elts" => TrailingZeros,
        "vector.partial.reduce.add" => PartialSum,
        "vector.reduce.fminimum" => ReduceBy("minimum"),
        "vector.reduce.fmaximum" => ReduceBy("maximum"),
        name => match name.strip_suffix(|digit| matches!(digit, '2'..='8'))? {
            "vector.interleave" => Interleave,
            "vector.deinterleave" => Deinterleave,
            _ => return None,
        },
    })
}

fn vector_of(lane: Type, lanes: usize) -> Result<Type> {
    Type::vector(lane, lanes as u32).ok_or_else(|| Error::unsupported(format_args!("a vector of {lanes} {lane}")))
}

impl Translator<'_> {
    /// `getelementptr` with a vector for its base or for an index. A scalar stands for itself in every lane.
    #[cold]
    pub(super) fn element_addresses(&mut self, source: TypeId, operands: &[Value]) -> Result<Value> {
        let (word, types) = (self.function.word, operands.iter().map(|&operand| self.function.ty(operand)));
        let shape = types.clone().find(|ty| ty.is_vector()).unwrap_or(word);
        let fits = |ty: &Type| has_integers(*ty) && (!ty.is_vector() || ty.lanes() == shape.lanes());
        if let Some(misfit) = types.clone().find(|ty| !fits(ty)).or(types.take(1).find(|ty| ty.lane() != word)) {
            return Err(inapplicable("`getelementptr`", misfit));
        }
        let ty = vector_of(word, shape.lanes() as usize)?;
        let (mut address, mut offset, mut reached) = (self.widened(operands[0], ty)?, 0i64, None);
        for &index in &operands[1..] {
            let constant = self.uniform_constant(index);
            let (next, step) = match reached {
                None => (source, Step::Stride(self.types.sized(source)?.size)),
                Some(outer) => self.types.step(outer, constant)?,
            };
            reached = Some(next);
            match (step, constant) {
                (Step::Offset(bytes), _) => offset = offset.wrapping_add(bytes as i64),
                (Step::Stride(size), Some(count)) => offset = offset.wrapping_add(count.wrapping_mul(size as i64)),
                (Step::Stride(size), None) => {
                    let (op, by) =
                        if size.is_power_of_two() { (Op::Shl, size.ilog2().into()) } else { (Op::Mul, size) };
                    let count = self.widened(index, ty)?;
                    let term = self.with_constant(op, count, by as i64);
                    address = self.function.binary(Op::Add, address, term);
                }
            }
        }
        self.check_size()?;
        Ok(self.with_constant(Op::Add, address, offset))
    }

    /// A signed integer, or a vector of them, as the vector `ty`.
    fn widened(&mut self, value: Value, ty: Type) -> Result<Value> {
        match self.function.ty(value) {
            from if from == ty => Ok(value),
            from if from.is_vector() => {
                self.cast(if from.bits() < ty.bits() { Cast::Sext } else { Cast::Trunc }, value, ty)
            }
            _ => {
                let lane = self.function.resize(value, ty.lane(), true);
                Ok(self.splat(lane, ty))
            }
        }
    }

    fn splat(&mut self, lane: Value, ty: Type) -> Value {
        self.function.operation(Op::BuildVector, 0, ty, &vec![lane; ty.lanes() as usize])
    }

    /// An addition, a shift or a multiplication of each lane by a number.
    fn with_constant(&mut self, op: Op, vector: Value, number: i64) -> Value {
        if number == 0 && op != Op::Mul {
            return vector;
        }
        let ty = self.function.ty(vector);
        let lane = self.function.constant(ty.lane(), number);
        let numbers = self.splat(lane, ty);
        self.function.binary(op, vector, numbers)
    }

    /// An integer constant, or the one that is in every lane.
    fn uniform_constant(&self, value: Value) -> Option<i64> {
        let function = &self.function;
        let lanes = if function.op(value) == Op::BuildVector { function.operands(value) } else { &[value][..] };
        function.as_const(lanes[0]).filter(|&first| lanes.iter().all(|&lane| function.as_const(lane) == Some(first)))
    }

    /// The lanes of `a` and `b` with these numbers. One that is out of range gives any value.
    fn picked(&mut self, [a, b]: [Value; 2], picks: impl IntoIterator<Item = u32>) -> Result<Value> {
        let ty = self.vector_type(a)?;
        let mut operands = vec![a, self.expect_scalar(b, ty)?];
        for pick in picks {
            let function = &mut self.function;
            let exists = pick < 2 * ty.lanes();
            operands.push(if exists { function.constant(Type::I32, pick.into()) } else { function.undef(Type::I32) });
        }
        self.check_size()?;
        Ok(self.function.operation(Op::Shuffle, 0, vector_of(ty.lane(), operands.len() - 2)?, &operands))
    }

    /// Combines the lanes in order, after `start`. Where the order is of no account, halves are combined at once.
    pub(super) fn reduce(&mut self, op: Op, start: Option<Value>, mut vector: Value) -> Result<Value> {
        let ty = self.vector_type(vector)?;
        if ty.lane() == Type::I1 && matches!(op, Op::And | Op::Or) {
            let bits = self.cast(Cast::Bitcast, vector, Type::integer(ty.lanes()).ok_or_else(bad_signature)?)?;
            let (predicate, number) = if op == Op::And { (Predicate::Eq, -1) } else { (Predicate::Ne, 0) };
            let number = self.function.constant(self.function.ty(bits), number);
            return Ok(self.function.icmp(predicate, bits, number));
        }
        let mut lanes = ty.lanes();
        while start.is_none() && lanes % 2 == 0 {
            lanes /= 2;
            let [low, high] = [0, lanes].map(|first| self.picked([vector; 2], first..first + lanes));
            vector = self.arithmetic(op, &[low?, high?])?;
        }
        let mut total = start;
        for index in 0..lanes {
            let lane = self.lane(vector, index);
            total = Some(total.map_or(Ok(lane), |total| self.arithmetic(op, &[total, lane]))?);
        }
        self.check_size()?;
        total.ok_or_else(bad_signature)
    }

    /// `ty` is the type of the result, if that is no aggregate.
    pub(super) fn vector_intrinsic(
        &mut self,
        intrinsic: VectorIntrinsic,
        arguments: &[Value],
        (ty, result): (Type, Option<OperandType>),
    ) -> Result<Results> {
        use VectorIntrinsic::*;
        let lanes = arguments.first().map_or(0, |&first| self.function.ty(first).lanes());
        let value = match (intrinsic, arguments) {
            // Before LLVM 22 an alignment follows the address.
            (Load(spread), &[address, .., mask, otherwise]) => self.masked_load(spread, address, mask, otherwise)?,
            (Store(spread), &[vector, address, .., mask]) => {
                return self.masked_store(spread, vector, address, mask).map(|()| smallvec![]);
            }
            (Reverse, &[a]) => self.picked([a; 2], (0..lanes).rev())?,
            (Splice, &[a, b, start]) => {
                let start = self.function.as_const(start).ok_or_else(bad_signature)?.rem_euclid(lanes.into()) as u32;
                self.picked([a, b], start..start + lanes)?
            }
            (Interleave, &[a, b]) => self.picked([a, b], (0..2 * lanes).map(|at| at % 2 * lanes + at / 2))?,
            (Interleave, [_, ..]) => {
                let mut all = Vec::new();
                for index in 0..lanes {
                    for &vector in arguments {
                        let lane = self.lane(vector, index);
                        all.push(self.expect_scalar(lane, ty.lane())?);
                    }
                }
                self.function.operation(Op::BuildVector, 0, vector_of(ty.lane(), all.len())?, &all)
            }
            (Deinterleave, &[a]) if let Some(OperandType::Aggregate(parts)) = result => {
                let count = self.types.scalar_count(parts)?;
                return (0..count as u32).map(|first| self.picked([a; 2], (first..lanes).step_by(count))).collect();
            }
            (Extract, &[a, start]) => {
                let start = self.immediate(start, lanes.into())? as u32;
                self.picked([a; 2], start..start + ty.lanes())?
            }
            (Insert, &[a, part, start]) => {
                let start = self.immediate(start, lanes.into())? as u32;
                let replaced = start..start + self.function.ty(part).lanes();
                let placed = self.picked([part; 2], (0..lanes).map(|at| at.wrapping_sub(start)))?;
                self.picked([a, placed], (0..lanes).map(|at| if replaced.contains(&at) { lanes + at } else { at }))?
            }
            (Steps, []) => self.steps(ty)?,
            (ActiveLanes, &[base, count]) => {
                let numbers = vector_of(self.function.ty(base), ty.lanes() as usize)?;
                let (steps, left) = (self.steps(numbers)?, self.arithmetic(Op::UsubSat, &[count, base])?);
                let left = self.splat(left, numbers);
                self.compare(Comparison::Integer(Predicate::Ult as u8), steps, left)?
            }
            (Compress, &[vector, mask, rest]) => {
                let ty = self.vector_type(vector)?;
                let slot = self.function.new_slot(ty.bytes().into(), 0);
                self.function.store(slot, self.expect_scalar(rest, ty)?, 0);
                self.masked_store(Spread::Packed, vector, slot, mask)?;
                self.function.load(ty, slot, 0)
            }
            (LastActive, &[vector, mask, otherwise]) => (0..lanes).try_fold(otherwise, |earlier, index| {
                let (is_on, lane) = (self.lane(mask, index), self.lane(vector, index));
                self.select(is_on, lane.into(), earlier.into())?.scalar()
            })?,
            (TrailingZeros, &[vector, _]) if ty.is_integer() && has_integers(self.function.ty(vector)) => {
                let zeros = self.filled(self.vector_type(vector)?, crate::llvm::constants::Form::Zero);
                let mask = self.compare(Comparison::Integer(Predicate::Ne as u8), vector, zeros)?;
                let bits = self.cast(Cast::Bitcast, mask, Type::integer(lanes).ok_or_else(bad_signature)?)?;
                let count = self.arithmetic(Op::Cttz, &[bits])?;
                self.function.resize(count, ty, false)
            }
            (PartialSum, &[total, more]) => {
                (0..self.function.ty(more).lanes()).step_by(lanes as usize).try_fold(total, |total, first| {
                    let part = self.picked([more; 2], first..first + lanes)?;
                    self.arithmetic(Op::Add, &[total, part])
                })?
            }
            (ReduceBy(name), &[vector]) => {
                let combine = super::float::float_intrinsic(name).ok_or_else(bad_signature)?;
                (1..lanes).try_fold(self.lane(vector, 0), |total, index| {
                    let lane = self.lane(vector, index);
                    self.float_intrinsic(combine, &[total, lane], result).map(|results| results[0])
                })?
            }
            _ => return Err(bad_signature()),
        };
        self.check_size()?;
        Ok(smallvec![value])
    }

    /// The vector whose lanes count from zero.
    fn steps(&mut self, ty: Type) -> Result<Value> {
        if !ty.is_vector() || !has_integers(ty) {
            return Err(bad_signature());
        }
        let lanes: Vec<_> = (0..ty.lanes()).map(|index| self.function.constant(ty.lane(), index.into())).collect();
        Ok(self.function.operation(Op::BuildVector, 0, ty, &lanes))
    }

    /// For each lane of a masked access to a vector `ty`: the address to use.
    fn masked_places(&mut self, spread: Spread, ty: Type, address: Value, mask: Value) -> Result<Vec<Value>> {
        let (word, lanes, bytes) = (self.function.word, ty.lanes() as usize, ty.lane().bytes());
        if ty.lane().bits() != 8 * bytes.next_power_of_two() {
            return Err(Error::unsupported(format_args!("a masked access to the vector type {ty}")));
        }
        self.expect_scalar(mask, vector_of(Type::I1, lanes)?)?;
        self.expect_scalar(address, if spread == Spread::Scattered { vector_of(word, lanes)? } else { word })?;
        let (spare, mut next) = (self.function.new_slot(bytes.into(), 0), address);
        let place = |index: u32| {
            let is_on = self.lane(mask, index);
            let wanted = match spread {
                Spread::InPlace => self.function.offset(address, (index * bytes).into()),
                Spread::Scattered => self.lane(address, index),
                Spread::Packed => {
                    let after = self.function.offset(next, bytes.into());
                    let following = self.function.select(is_on, after, next);
                    std::mem::replace(&mut next, following)
                }
            };
            self.function.select(is_on, wanted, spare)
        };
        Ok((0..ty.lanes()).map(place).collect())
    }

    fn masked_load(&mut self, spread: Spread, address: Value, mask: Value, otherwise: Value) -> Result<Value> {
        let ty = self.vector_type(otherwise)?;
        let places = self.masked_places(spread, ty, address, mask)?;
        let lanes: Vec<_> = places.iter().map(|&place| self.function.load(ty.lane(), place, 0)).collect();
        let loaded = self.function.operation(Op::BuildVector, 0, ty, &lanes);
        Ok(self.function.select(mask, loaded, otherwise))
    }

    fn masked_store(&mut self, spread: Spread, vector: Value, address: Value, mask: Value) -> Result<()> {
        let ty = self.vector_type(vector)?;
        for (place, index) in self.masked_places(spread, ty, address, mask)?.into_iter().zip(0..) {
            let lane = self.lane(vector, index);
            self.function.store(place, lane, 0);
        }
        self.check_size()
    }

    /// A call of an intrinsic that only a target can know. `name` starts with `llvm.`.
    pub(super) fn target_intrinsic(&mut self, name: &[u8], arguments: &[Value], result: TypeId) -> Result<Value> {
        let name = String::from_utf8_lossy(name.strip_prefix(b"llvm.").unwrap_or(name));
        let results = if self.result_type(result)?.is_some() { self.result_scalars(result)? } else { Vec::new() };
        Ok(self.function.intrinsic(name.into(), arguments, &results))
    }
}
