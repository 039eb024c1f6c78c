//! Operations on vectors, lane by lane. The lanes may be of any scalar type, legal or not.
//!
//! In memory and in a bitcast, the lanes lie bit against bit, the first lowest.

use crate::error::Result;
use crate::ir::{Inst, Op, Predicate, Traits, Type, Value};
use crate::legalize::emitter::{Emitter, Parts, Split};
use crate::legalize::rebuild::refusal;

impl Emitter<'_> {
    /// Replaces an instruction whose vectors are given as their lanes, and gives the lanes of its result.
    pub(super) fn lane_by_lane(&mut self, inst: Inst, operands: &[Split]) -> Result<Parts> {
        let (op, lane, lanes) = (inst.op, inst.ty.lane(), inst.ty.lanes() as usize);
        Ok(match (op, operands) {
            (Op::BuildVector, _) => self.collect(lanes, |out, index| out.low(operands[index].parts)),
            (Op::Copy, &[a]) => self.freeze(a.parts),
            (Op::Bitcast, &[a]) => self.regroup(a, inst.ty),
            (Op::ExtractLane, &[vector, index]) => {
                let picked = (1..vector.parts.len()).fold(self.low(vector.parts), |picked, place| {
                    self.if_lane(index, place, self.at(vector.parts, place), picked)
                });
                self.parts([picked])
            }
            (Op::InsertLane, &[vector, new, index]) => self.collect(lanes, |out, place| {
                out.if_lane(index, place, out.low(new.parts), out.at(vector.parts, place))
            }),
            (Op::Shuffle, [a, b, picks @ ..]) => {
                let both = self.concat(a.parts, b.parts);
                self.collect(lanes, |out, place| match out.function.as_const(out.low(picks[place].parts)) {
                    Some(pick) if (pick as usize) < both.len() => out.at(both, pick as usize),
                    _ => out.function.undef(lane),
                })
            }
            (Op::Load | Op::VolatileLoad, &[address]) => {
                let (address, stored) = (self.low(address.parts), in_memory(inst.ty));
                let parts = self.collect(stored.lanes() as usize, |out, place| {
                    out.load_at(op, stored.lane(), address, place as u32 * stored.lane().bytes(), inst.attribute)
                });
                self.regroup(Split { ty: stored, parts }, inst.ty)
            }
            (Op::Store, &[address, value]) => {
                let stored = in_memory(value.ty);
                let parts = self.regroup(value, stored);
                for place in 0..parts.len() {
                    let offset = place as u32 * stored.lane().bytes();
                    self.store_at(self.low(address.parts), offset, self.at(parts, place), inst.attribute);
                }
                Parts::default()
            }
            _ if op.is(Traits::EFFECTFUL) || !inst.ty.is_vector() => {
                let vector = operands.iter().map(|operand| operand.ty).find(|ty| ty.is_vector());
                return Err(refusal(op, vector.unwrap_or(inst.ty)));
            }
            _ => self.collect(lanes, |out, place| {
                let mut args = [Value(0); 3];
                for (arg, operand) in args.iter_mut().zip(operands) {
                    *arg = out.at(operand.parts, if operand.ty.is_vector() { place } else { 0 });
                }
                match op {
                    Op::Select => out.choose(args[0], args[1], args[2]),
                    Op::Icmp => out.test(Predicate::from_attribute(inst.attribute), args[0], args[1]),
                    _ if op.is(Traits::COMMUTATIVE) && out.function.op(args[0]) == Op::Const => {
                        out.function.push(op, inst.attribute, lane, [args[1], args[0], args[2]])
                    }
                    _ => out.function.push(op, inst.attribute, lane, args),
                }
            }),
        })
    }

    /// `chosen` if `index` is `place`, and else `other`.
    fn if_lane(&mut self, index: Split, place: usize, chosen: Value, other: Value) -> Value {
        let index = self.low(index.parts);
        if let Some(index) = self.function.as_const(index) {
            return if index == place as i64 { chosen } else { other };
        }
        let place = self.function.constant(self.word, place as i64);
        let here = self.test(Predicate::Eq, index, place);
        self.choose(here, chosen, other)
    }

    /// The same bits as lanes of `ty`. A scalar counts as one lane. The last lane is filled up with zeros.
    pub fn regroup(&mut self, value: Split, ty: Type) -> Parts {
        let (from, to) = (value.ty.lane(), ty.lane());
        if from.bits() == to.bits() {
            return self.map(value.parts, |out, lane| out.reinterpret(lane, to));
        }
        let sources = self.map(value.parts, |out, lane| out.reinterpret(lane, integer_like(from)));
        self.collect(ty.lanes() as usize, |out, place| {
            let start = place as u32 * to.bits();
            let overlapping = start / from.bits()..(start + to.bits()).div_ceil(from.bits()).min(sources.len() as u32);
            let bits = overlapping.fold(Value::NONE, |below, source| {
                let source_start = source * from.bits();
                let lowered =
                    out.shifted(Op::Lshr, out.at(sources, source as usize), start.saturating_sub(source_start));
                let piece = out.function.resize(lowered, integer_like(to), false);
                let placed = out.shifted(Op::Shl, piece, source_start.saturating_sub(start));
                if below == Value::NONE { placed } else { out.function.binary(Op::Or, below, placed) }
            });
            out.reinterpret(bits, to)
        })
    }

    fn shifted(&mut self, op: Op, value: Value, amount: u32) -> Value {
        if amount == 0 { value } else { self.function.binary_const(op, value, amount.into()) }
    }

    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        match self.function.insts[value] {
            // An undefined lane must not make the lanes beside it undefined.
            Inst { op: Op::Undef, .. } if ty.is_integer() => self.function.constant(ty, 0),
            inst if inst.ty == ty => value,
            Inst { op: Op::Bitcast, args: [source, ..], .. } if self.function.ty(source) == ty => source,
            _ => self.function.unary(Op::Bitcast, ty, value),
        }
    }
}

fn integer_like(ty: Type) -> Type {
    Type::integer(ty.bits()).expect("a scalar, or a vector of narrow lanes, is no wider than the widest integer")
}

/// A type with the bits of `vector` whose lanes start on bytes.
fn in_memory(vector: Type) -> Type {
    if vector.lane().bits().is_multiple_of(8) { vector } else { integer_like(vector) }
}
