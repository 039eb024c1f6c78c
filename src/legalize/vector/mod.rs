//! Vectors of any shape, in terms of the 128-bit operations that the target has with the function's features.
//!
//! A vector of two or more bytes, halfwords, words, double words, `f32` or `f64` is held in 128-bit *pieces*, the
//! first lanes in the first. Lanes beyond its last hold any bits. A vector of `i1` is a *mask*: pieces of integers
//! that are all ones or zero, as wide as the lanes that were compared. Any other vector is held as its lanes, and so
//! is every vector where there are no vector registers. An operation that the target lacks is done lane by lane.

mod convert;
mod divide;
mod idioms;
mod lanes;
mod memory;
mod passing;
mod piece;
mod range;
mod shuffle;
mod survey;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::emitter::{Emitter, Parts, Split};
use super::rebuild::refusal;
use crate::error::Result;
use crate::ir::{Inst, Op, Traits, Type, TypeMask, TypeSet, Value};
use crate::target::{Features, Machine};

/// What the target does with vectors in the function at hand, and what is remembered while it is rebuilt.
#[derive(Default)]
pub(super) struct VectorUnit {
    pub machine: Option<&'static Machine>,
    pub features: Features,
    has_registers: bool,
    crossing: passing::Crossing,
    constants: FxHashMap<(u128, Type), Value>,
    /// The old masks that phis take, sorted.
    merged_masks: Vec<Value>,
    /// The loads and constants of short vectors, while a function is surveyed.
    short_values: Vec<Value>,
}

impl VectorUnit {
    pub fn aim_at(&mut self, machine: &'static Machine, features: Features) {
        if self.machine.is_none_or(|known| !std::ptr::eq(known, machine)) || self.features != features {
            (self.machine, self.features, self.has_registers) =
                (Some(machine), features, machine.has_vectors(features));
        }
    }

    /// `legal`, with the vector types that registers hold.
    pub fn legal_types(&self, legal: TypeMask) -> TypeMask {
        if self.has_registers { Type::WHOLE_VECTORS.into_iter().fold(legal, TypeMask::with) } else { legal }
    }

    fn has(&self, op: Op, t: Type, s: Type) -> bool {
        self.has_registers
            && self.machine.is_some_and(|machine| machine.has_vector_operation(op, [t, s], self.features))
    }

    /// Whether the target has an instruction as it stands. `operand` gives the type of each operand.
    fn has_inst(&self, inst: Inst, operand: impl Fn(usize) -> Type) -> bool {
        let [t, s] = inst.op.info().bindings(inst.ty, operand);
        self.has(inst.op, t, s)
    }
}

/// The 128-bit vector of integers with this many bits.
fn integer_piece(bits: u32) -> Type {
    Type::WHOLE_VECTORS[bits.ilog2() as usize - 3]
}

/// A vector with as many lanes as `shape`.
fn shaped(shape: Type, lane: Type) -> Type {
    Type::vector(lane, shape.lanes()).expect("a common scalar is a lane")
}

fn is_mask(ty: Type) -> bool {
    ty.lane() == Type::I1
}

impl Emitter<'_> {
    /// The type of the pieces that hold a vector, if any do. That of a mask is the one that it has at a phi.
    fn piece_of(&self, ty: Type) -> Option<Type> {
        match ty.lanes() {
            _ if !self.vectors.has_registers => None,
            1 => None,
            lanes if is_mask(ty) => Some(integer_piece((128 / lanes.next_power_of_two()).max(8))),
            _ => ty.whole_vector(),
        }
    }

    /// The type and the number of a vector's parts.
    pub fn vector_shape(&self, ty: Type) -> (Type, usize) {
        let part = self.piece_of(ty).unwrap_or(ty.lane());
        (part, ty.lanes().div_ceil(part.lanes()) as usize)
    }

    /// The parts of a vector, which start at `start` in the pool.
    pub fn vector_parts(&self, ty: Type, start: u32) -> Parts {
        Parts::new(start, ty.lanes().div_ceil(self.part_type(Parts::new(start, 1)).lanes()) as usize)
    }

    fn part_type(&self, parts: Parts) -> Type {
        self.function.ty(self.low(parts))
    }

    /// The parts by which the old `value` is to be known. A mask that goes to a phi takes that phi's form.
    pub fn settled(&mut self, value: Value, split: Split) -> Parts {
        match self.piece_of(split.ty) {
            Some(piece) if is_mask(split.ty) && self.vectors.merged_masks.binary_search(&value).is_ok() => {
                self.mask_as(split, piece)
            }
            _ => split.parts,
        }
    }

    /// The parts of a `wide_const` of a 128-bit vector type.
    pub fn vector_constant(&mut self, ty: Type, bits: u128) -> Parts {
        match self.piece_of(ty) {
            Some(piece) => self.collect(1, |out, _| out.piece_constant(piece, bits)),
            None => self.collect(ty.lanes() as usize, |out, place| out.lane_constant(ty.lane(), bits, place)),
        }
    }

    /// Replaces an instruction that has a vector as an operand or as its result.
    pub fn vector_operation(&mut self, inst: Inst, operands: &[Split]) -> Result<Parts> {
        let types = || operands.iter().map(|operand| operand.ty).chain([inst.ty]).filter(|ty| ty.is_vector());
        if types().all(|ty| self.piece_of(ty).is_some())
            && let Some(parts) = self.in_pieces(inst, operands)
        {
            return Ok(parts);
        }
        let info = inst.op.info();
        if inst.op.is(Traits::OPTIONAL) && [info.t, info.s].contains(&TypeSet::Vector) {
            return Err(refusal(inst.op, types().next().unwrap_or(inst.ty)));
        }
        let operands: SmallVec<[Split; 4]> =
            operands.iter().map(|&operand| Split { parts: self.unpack(operand), ..operand }).collect();
        let lanes = self.lane_by_lane(inst, &operands)?;
        Ok(self.pack(inst.ty, lanes))
    }

    /// `None` if the target has no way to do it in vector registers.
    fn in_pieces(&mut self, inst: Inst, operands: &[Split]) -> Option<Parts> {
        use Op::*;
        let (op, ty) = (inst.op, inst.ty);
        match (op, operands) {
            (BuildVector, _) => None,
            (Load | VolatileLoad, &[address]) if !is_mask(ty) => Some(self.load_pieces(inst, self.low(address.parts))),
            (Store, &[address, value]) if !is_mask(value.ty) => {
                self.store_pieces(self.low(address.parts), value, inst.attribute);
                Some(Parts::default())
            }
            (ExtractLane, &[vector, index]) => self.extract_lane(vector, self.low(index.parts)),
            (InsertLane, &[vector, new, index]) => self.insert_lane(vector, self.low(new.parts), self.low(index.parts)),
            (Shuffle, &[a, b, ref picks @ ..]) => Some(self.shuffle(a, b, picks)),
            (Bitcast, &[a]) => self.bitcast_pieces(a, ty),
            (Zext | Sext | Anyext | Trunc, &[a]) => self.resize_lanes(op, a, ty),
            (Sitofp | Uitofp | Fptosi | Fptoui | Fpext | Fptrunc, &[a]) => self.convert_lanes(op, a, ty),
            (Select, &[condition, a, b]) => Some(self.select_pieces(condition, a, b)),
            (Copy, &[a]) => {
                Some(self.map(a.parts, |out, piece| out.function.unary(Copy, out.function.ty(piece), piece)))
            }
            (And | Or | Xor | Add | Sub | Mul, &[a, b]) if is_mask(ty) => {
                let op = if matches!(op, Add | Sub) {
                    Xor
                } else if op == Mul {
                    And
                } else {
                    op
                };
                let both = self.alike(a, b);
                self.piecewise(op, 0, self.part_type(both[0]), &both)
            }
            _ if operands.iter().any(|operand| is_mask(operand.ty)) => None,
            (Icmp | Fcmp, &[a, b]) => {
                let (op, piece) = (if op == Icmp { IcmpMask } else { FcmpMask }, self.part_type(a.parts));
                let masks = self.piecewise(op, inst.attribute, piece, &[a.parts, b.parts])?;
                Some(self.cast_all(masks, integer_piece(piece.lane().bits())))
            }
            _ if is_mask(ty) => None,
            (Shl | Lshr | Ashr, &[a, amounts]) => self.shift_pieces(op, a.parts, amounts.parts),
            (Fshl | Fshr, &[high, low, amounts]) => self.funnel_pieces(op, high.parts, low.parts, amounts.parts),
            (Udiv | Sdiv | Urem | Srem, &[a, divisors])
                if let Some(results) = self.divide_pieces(op, a.parts, divisors.parts) =>
            {
                Some(results)
            }
            (Bswap, &[a]) => Some(self.swap_bytes(a)),
            _ => {
                let parts: SmallVec<[Parts; 3]> = operands.iter().map(|operand| operand.parts).collect();
                self.piecewise(op, inst.attribute, self.piece_of(ty).unwrap_or(ty), &parts)
            }
        }
    }

    /// Applies an operation to each piece, if the target has it. An operand of one part serves for all.
    fn piecewise(&mut self, op: Op, attribute: u8, ty: Type, operands: &[Parts]) -> Option<Parts> {
        let inst = Inst { op, attribute, ty, args: [Value(0); 3] };
        if op.has_operand_list() || !self.vectors.has_inst(inst, |position| self.part_type(operands[position])) {
            return None;
        }
        let count = operands.iter().map(|parts| parts.len()).max()?;
        Some(self.collect(count, |out, index| {
            let mut args = inst.args;
            args.iter_mut().zip(operands).for_each(|(arg, &parts)| *arg = out.at(parts, index.min(parts.len() - 1)));
            if op.is(Traits::COMMUTATIVE) && out.function.is_constant(args[0]) {
                args.swap(0, 1);
            }
            let product = if op == Op::Mul { out.narrow_product([args[0], args[1]]) } else { None };
            product.unwrap_or_else(|| out.function.push(op, attribute, ty, args))
        }))
    }

    /// The pieces of two vectors of one type. Masks take the narrower of their forms, or that of the one that is no
    /// constant.
    fn alike(&mut self, a: Split, b: Split) -> [Parts; 2] {
        if !is_mask(a.ty) {
            return [a.parts, b.parts];
        }
        let rank = |parts| (self.function.is_constant(self.low(parts)), self.part_type(parts).lane().bits());
        let piece = self.part_type(if rank(a.parts) <= rank(b.parts) { a.parts } else { b.parts });
        [self.mask_as(a, piece), self.mask_as(b, piece)]
    }

    fn select_pieces(&mut self, condition: Split, a: Split, b: Split) -> Parts {
        let [a, b] = self.alike(a, b);
        if !condition.ty.is_vector() {
            return self.select(self.low(condition.parts), a, b);
        }
        let masks = self.mask_as(condition, integer_piece(self.part_type(a).lane().bits()));
        self.collect(a.len(), |out, index| {
            let [mask, a, b] = [masks, a, b].map(|parts| out.at(parts, index));
            out.chosen_extreme(mask, [a, b]).unwrap_or_else(|| out.blend(mask, a, b))
        })
    }

    /// The scalar that is in every lane of every piece, as an `i32`.
    fn uniform_amount(&mut self, amounts: Parts) -> Option<Value> {
        let (function, first) = (&*self.function, self.low(amounts));
        if !(1..amounts.len()).all(|index| function.insts[self.at(amounts, index)] == function.insts[first]) {
            return None;
        }
        match function.as_splat_const(first) {
            Some(amount) => Some(self.function.constant(Type::I32, amount)),
            None => {
                let amount = (function.op(first) == Op::Splat).then(|| function.insts[first].args[0])?;
                Some(self.function.resize(amount, Type::I32, false))
            }
        }
    }

    fn shift_all(&mut self, op: Op, pieces: Parts, amount: Value) -> Option<Parts> {
        let op = if op == Op::Shl {
            Op::ShlLanes
        } else if op == Op::Lshr {
            Op::LshrLanes
        } else {
            Op::AshrLanes
        };
        let amount = self.parts([amount]);
        self.piecewise(op, 0, self.part_type(pieces), &[pieces, amount])
    }

    fn shift_pieces(&mut self, op: Op, pieces: Parts, amounts: Parts) -> Option<Parts> {
        let ty = self.part_type(pieces);
        let may_multiply = op == Op::Shl && ty != Type::V2I64;
        self.uniform_amount(amounts)
            .and_then(|amount| self.shift_all(op, pieces, amount))
            .or_else(|| may_multiply.then(|| self.times_powers_of_two(pieces, amounts))?)
            .or_else(|| self.piecewise(op, 0, ty, &[pieces, amounts]))
    }

    /// `None` unless the amounts are constants.
    fn times_powers_of_two(&mut self, pieces: Parts, amounts: Parts) -> Option<Parts> {
        let ty = self.part_type(pieces);
        if (0..amounts.len()).any(|index| self.function.op(self.at(amounts, index)) != Op::WideConst) {
            return None;
        }
        let powers = self.map(amounts, |out, amounts| {
            let (amounts, width) = (out.function.as_wide_const(amounts).unwrap_or(0), ty.lane().bits());
            let power = |start: u32| 1u128 << (start + (amounts >> start) as u32 % width);
            out.piece_constant(ty, (0..128).step_by(width as usize).map(power).sum())
        });
        self.piecewise(Op::Mul, 0, ty, &[pieces, powers])
    }

    fn funnel_pieces(&mut self, op: Op, high: Parts, low: Parts, amounts: Parts) -> Option<Parts> {
        let (ty, amount) = (self.part_type(high), self.uniform_amount(amounts)?);
        let width = i64::from(ty.lane().bits());
        let left = match self.function.as_const(amount)?.rem_euclid(width) {
            0 => return Some(if op == Op::Fshl { high } else { low }),
            amount if op == Op::Fshl => amount,
            amount => width - amount,
        };
        let [left, right] = [left, width - left].map(|amount| self.function.constant(Type::I32, amount));
        let halves = [self.shift_all(Op::Shl, high, left)?, self.shift_all(Op::Lshr, low, right)?];
        self.piecewise(Op::Or, 0, ty, &halves)
    }
}
