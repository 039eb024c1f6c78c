//! Single pieces: their constants and casts, and how lanes get into them and out.
//!
//! Where a word has 32 bits, a lane of 64 moves as two. What is known of a piece's lanes is used, so that a run of
//! operations that go lane by lane leaves its values in scalar registers.

use smallvec::SmallVec;

use super::is_mask;
use crate::ir::{Function, Op, Type, Value};
use crate::legalize::emitter::{Emitter, Parts, Split};

pub(super) type Lanes = SmallVec<[Value; 16]>;

/// The bits of a vector of these lanes, if all are constants. Those that are undefined or missing repeat the first
/// that is not.
pub(super) fn constant_bits(function: &Function, ty: Type, lanes: &[Value]) -> Option<u128> {
    let is_defined = |lane: &&Value| function.op(**lane) != Op::Undef;
    let first = lanes.iter().find(is_defined)?;
    (0..ty.lanes() as usize).rev().try_fold(0, |upper: u128, place| {
        let inst = function.insts[*lanes.get(place).filter(is_defined).unwrap_or(first)];
        matches!(inst.op, Op::Const | Op::Fconst)
            .then(|| upper << inst.ty.bits() | u128::from(inst.ty.unsigned(inst.bits())))
    })
}

impl Emitter<'_> {
    pub(super) fn piece_constant(&mut self, ty: Type, bits: u128) -> Value {
        let words = [bits as u64, (bits >> 64) as u64];
        *self.vectors.constants.entry((bits, ty)).or_insert_with(|| self.function.wide_constant(ty, words))
    }

    /// The constant with `number` in every lane.
    pub(super) fn splat_constant(&mut self, ty: Type, number: i64) -> Value {
        let lane = ty.lane();
        self.piece_constant(ty, u128::MAX / u128::from(lane.unsigned(-1)) * u128::from(lane.unsigned(number)))
    }

    /// One lane of a constant with these bits.
    pub(super) fn lane_constant(&mut self, lane: Type, bits: u128, place: usize) -> Value {
        let bits = (bits >> (place as u32 * lane.bits())) as i64;
        if lane.is_float() {
            self.function.float_constant(lane, lane.unsigned(bits))
        } else {
            self.function.constant(lane, bits)
        }
    }

    pub(super) fn is_zeros(&self, piece: Value) -> bool {
        self.function.as_wide_const(piece) == Some(0)
    }

    pub(super) fn cast(&mut self, piece: Value, ty: Type) -> Value {
        let inst = self.function.insts[piece];
        match inst.op {
            _ if inst.ty == ty => piece,
            Op::Bitcast => self.cast(inst.args[0], ty),
            Op::Undef => self.function.undef(ty),
            _ if let Some(bits) = self.function.as_wide_const(piece) => self.piece_constant(ty, bits),
            _ => self.function.unary(Op::Bitcast, ty, piece),
        }
    }

    pub(super) fn cast_all(&mut self, pieces: Parts, ty: Type) -> Parts {
        self.map(pieces, |out, piece| out.cast(piece, ty))
    }

    /// The bits of `a` where those of `mask` are set, and else those of `b`.
    pub(super) fn blend(&mut self, mask: Value, a: Value, b: Value) -> Value {
        let (ty, bitwise) = (self.function.ty(a), self.function.ty(mask));
        let [a, b] = [a, b].map(|piece| self.cast(piece, bitwise));
        let blended = if self.is_zeros(b) {
            self.function.binary(Op::And, a, mask)
        } else if self.is_zeros(a) {
            let ones = self.splat_constant(bitwise, -1);
            let inverse = match self.function.as_wide_const(mask) {
                Some(bits) => self.piece_constant(bitwise, !bits),
                None => self.function.binary(Op::Xor, mask, ones),
            };
            self.function.binary(Op::And, b, inverse)
        } else {
            self.function.push(Op::BitSelect, 0, bitwise, [mask, a, b])
        };
        self.cast(blended, ty)
    }

    fn has_double_words(&self, ty: Type) -> bool {
        ty == Type::V2I64 && self.word == Type::I32
    }

    fn words_of(&mut self, double: Value) -> [Value; 2] {
        if self.function.op(double) == Op::Undef {
            return [self.function.undef(Type::I32); 2];
        }
        [double, self.fold_const(Op::Lshr, double, 32)].map(|word| self.function.resize(word, Type::I32, false))
    }

    /// A piece that starts with these lanes.
    pub(super) fn build(&mut self, ty: Type, lanes: &[Value]) -> Value {
        let function = &*self.function;
        let mut defined = lanes.iter().copied().filter(|&lane| function.op(lane) != Op::Undef);
        let Some(first) = defined.next() else { return self.function.undef(ty) };
        let is_splat = defined.clone().next().is_some() && defined.all(|lane| lane == first);
        if let Some(bits) = constant_bits(function, ty, lanes) {
            return self.piece_constant(ty, bits);
        }
        if self.has_double_words(ty) {
            let words: Lanes = lanes.iter().flat_map(|&lane| self.words_of(lane)).collect();
            let built = self.build(Type::V4I32, &words);
            return self.cast(built, ty);
        }
        if is_splat {
            return self.function.unary(Op::Splat, ty, first);
        }
        let mut lanes = Lanes::from(lanes);
        lanes.resize(ty.lanes() as usize, self.function.undef(ty.lane()));
        self.function.operation(Op::BuildVector, 0, ty, &lanes)
    }

    /// A lane that is known as a scalar.
    pub(super) fn known_lane(&mut self, piece: Value, place: usize) -> Option<Value> {
        let inst = self.function.insts[piece];
        match inst.op {
            Op::Undef => Some(self.function.undef(inst.ty.lane())),
            Op::WideConst => Some(self.lane_constant(inst.ty.lane(), self.function.as_wide_const(piece)?, place)),
            Op::BuildVector => Some(self.function.operands(piece)[place]),
            Op::Splat => Some(inst.args[0]),
            Op::WithLane if usize::from(inst.attribute) == place => Some(inst.args[1]),
            _ => None,
        }
    }

    pub(super) fn extract(&mut self, piece: Value, place: usize) -> Value {
        let ty = self.function.ty(piece);
        if let Some(known) = self.known_lane(piece, place) {
            return known;
        }
        if !self.has_double_words(ty) {
            return self.function.push(Op::LaneAt, place as u8, ty.lane(), [piece, Value(0), Value(0)]);
        }
        let words = self.cast(piece, Type::V4I32);
        let [low, high] = [0, 1].map(|half| self.extract(words, 2 * place + half));
        if self.function.op(low) == Op::Undef && self.function.op(high) == Op::Undef {
            return self.function.undef(Type::I64);
        }
        let [low, high] = [low, high].map(|word| self.function.resize(word, Type::I64, false));
        let high = self.fold_const(Op::Shl, high, 32);
        self.fold(Op::Or, low, high)
    }

    pub(super) fn insert(&mut self, piece: Value, new: Value, place: usize) -> Value {
        let ty = self.function.ty(piece);
        if self.has_double_words(ty) {
            let (words, [low, high]) = (self.cast(piece, Type::V4I32), self.words_of(new));
            let words = self.insert(words, low, 2 * place);
            let words = self.insert(words, high, 2 * place + 1);
            return self.cast(words, ty);
        }
        // One that another block has built is not built again, since this block may run more often.
        let is_local = piece.0 >= self.function.blocks[self.block].insts.start;
        if self.function.is_constant(piece) || is_local && self.function.op(piece) == Op::BuildVector {
            let mut lanes: Lanes = (0..ty.lanes() as usize).map(|place| self.extract(piece, place)).collect();
            lanes[place] = new;
            return self.build(ty, &lanes);
        }
        if self.vectors.has(Op::WithLane, ty, ty.lane()) {
            return self.function.push(Op::WithLane, place as u8, ty, [piece, new, Value(0)]);
        }
        let single = self.function.unary(Op::VectorOf, ty, new);
        self.gather(ty, |at| Some(if at == place { (single, 0) } else { (piece, at) }))
    }

    /// A lane of a vector that is held in pieces.
    pub(super) fn lane_of(&mut self, vector: Split, place: usize) -> Value {
        let each = self.part_type(vector.parts).lanes() as usize;
        let lane = self.extract(self.at(vector.parts, place / each), place % each);
        if is_mask(vector.ty) { self.resized_lane(lane, Type::I1) } else { lane }
    }

    /// Converts between an `i1` and the lane of a mask.
    pub(super) fn resized_lane(&mut self, lane: Value, ty: Type) -> Value {
        match self.function.insts[lane] {
            inst if inst.op == Op::Undef => self.function.undef(ty),
            inst if inst.op == Op::Sext && self.function.ty(inst.args[0]) == ty => inst.args[0],
            _ => self.function.resize(lane, ty, true),
        }
    }

    /// The lanes of any value, however it is held.
    pub(super) fn unpack(&mut self, value: Split) -> Parts {
        if !self.part_type(value.parts).is_vector() {
            return value.parts;
        }
        self.collect(value.ty.lanes() as usize, |out, place| out.lane_of(value, place))
    }

    /// The parts that hold a value with these lanes.
    pub(super) fn pack(&mut self, ty: Type, lanes: Parts) -> Parts {
        self.piece_of(ty).map_or(lanes, |piece| self.pack_as(piece, lanes))
    }

    pub(super) fn pack_as(&mut self, piece: Type, lanes: Parts) -> Parts {
        let each = piece.lanes() as usize;
        self.collect(lanes.len().div_ceil(each), |out, index| {
            let mut own = Lanes::new();
            for place in index * each..lanes.len().min((index + 1) * each) {
                let lane = out.at(lanes, place);
                let repeats = place % each > 0 && lane == out.at(lanes, place - 1);
                own.push(if repeats { own[own.len() - 1] } else { out.resized_lane(lane, piece.lane()) });
            }
            out.build(piece, &own)
        })
    }
}
