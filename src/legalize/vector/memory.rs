//! Loads and stores of vectors that are held in pieces, and their lanes at places that are not known.
//!
//! An access touches exactly the bytes of its type, so a last piece that is not full moves in scalar chunks.

use super::is_mask;
use crate::ir::{Inst, Op, Type, Value};
use crate::legalize::emitter::{Emitter, Parts, Split};

/// The chunks that cover fewer than 16 bytes: the vector type whose lane each is, and the place of that lane.
fn chunks(bytes: u32) -> impl Iterator<Item = (Type, u32)> {
    let used = [Type::V2F64, Type::V4I32, Type::V8I16, Type::V16I8].into_iter();
    let used = used.filter(move |ty| bytes & ty.lane().bytes() != 0);
    used.map(move |ty| (ty, bytes / ty.lane().bytes() - 1))
}

impl Emitter<'_> {
    pub(super) fn load_pieces(&mut self, inst: Inst, address: Value) -> Parts {
        let (piece, count) = self.vector_shape(inst.ty);
        self.collect(count, |out, index| {
            let start = 16 * index as u32;
            if inst.ty.bytes() - start >= 16 {
                return out.load_at(inst.op, piece, address, start, inst.attribute);
            }
            let loaded = chunks(inst.ty.bytes() - start).fold(Value::NONE, |below, (ty, place)| {
                let chunk = out.load_at(inst.op, ty.lane(), address, start + place * ty.lane().bytes(), inst.attribute);
                if place == 0 {
                    return out.function.unary(Op::VectorOf, ty, chunk);
                }
                let below = out.cast(below, ty);
                out.insert(below, chunk, place as usize)
            });
            out.cast(loaded, piece)
        })
    }

    pub(super) fn store_pieces(&mut self, address: Value, value: Split, align_log2: u8) {
        for index in 0..value.parts.len() {
            let (start, piece) = (16 * index as u32, self.at(value.parts, index));
            if value.ty.bytes() - start >= 16 {
                self.store_at(address, start, piece, align_log2);
                continue;
            }
            for (ty, place) in chunks(value.ty.bytes() - start) {
                let ty = if ty == Type::V2F64 && self.function.is_constant(piece) { Type::V2I64 } else { ty };
                let whole = self.cast(piece, ty);
                let chunk = self.extract(whole, place as usize);
                self.store_at(address, start + place * ty.lane().bytes(), chunk, align_log2);
            }
        }
    }

    pub(super) fn extract_lane(&mut self, vector: Split, index: Value) -> Option<Parts> {
        let lane = match self.function.as_const(index) {
            Some(place) if (place as u64) < vector.ty.lanes().into() => self.lane_of(vector, place as usize),
            Some(_) => self.function.undef(vector.ty.lane()),
            None => {
                let (ty, [_, place]) = (self.part_type(vector.parts).lane(), self.spill_lanes(vector, index));
                let lane = self.function.load(ty, place, ty.bytes().ilog2() as u8);
                self.resized_lane(lane, vector.ty.lane())
            }
        };
        Some(self.parts([lane]))
    }

    pub(super) fn insert_lane(&mut self, vector: Split, new: Value, index: Value) -> Option<Parts> {
        let piece = self.part_type(vector.parts);
        let (each, new) =
            (piece.lanes() as usize, if is_mask(vector.ty) { self.resized_lane(new, piece.lane()) } else { new });
        Some(match self.function.as_const(index) {
            Some(place) if (place as u64) < vector.ty.lanes().into() => {
                let changed = self.insert(self.at(vector.parts, place as usize / each), new, place as usize % each);
                self.replace(vector.parts, place as usize / each, changed)
            }
            Some(_) => vector.parts,
            None => {
                let [slot, place] = self.spill_lanes(vector, index);
                self.function.store(place, new, piece.lane().bytes().ilog2() as u8);
                self.collect(vector.parts.len(), |out, index| out.load_at(Op::Load, piece, slot, 16 * index as u32, 3))
            }
        })
    }

    /// Stores a vector in a new slot. Gives its address and that of a lane, which is within the slot for any index.
    fn spill_lanes(&mut self, vector: Split, index: Value) -> [Value; 2] {
        let (piece, count) = (self.part_type(vector.parts), vector.parts.len().next_power_of_two() as u32);
        let slot = self.function.new_slot((16 * count).into(), 3);
        for index in 0..vector.parts.len() {
            self.store_at(slot, 16 * index as u32, self.at(vector.parts, index), 3);
        }
        let place = self.fold_const(Op::And, index, (count * piece.lanes() - 1).into());
        let offset = self.fold_const(Op::Mul, place, piece.lane().bytes().into());
        [slot, self.fold(Op::Add, slot, offset)]
    }
}
