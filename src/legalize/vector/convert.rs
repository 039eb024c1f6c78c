//! Conversions of vectors that are held in pieces. Lanes change their width by doubling or halving, step by step.

use super::{integer_piece, is_mask, shaped};
use crate::ir::{Op, Predicate, Type, Value};
use crate::legalize::emitter::{Emitter, Parts, Split};

impl Emitter<'_> {
    /// The pieces of a mask, with the type `piece`.
    pub(super) fn mask_as(&mut self, mask: Split, piece: Type) -> Parts {
        let (lanes, mut pieces) = (mask.ty.lanes() as usize, mask.parts);
        loop {
            let ty = self.part_type(pieces);
            let (bits, each) = (ty.lane().bits(), ty.lanes() as usize);
            pieces = match bits.cmp(&piece.lane().bits()) {
                std::cmp::Ordering::Equal => return pieces,
                std::cmp::Ordering::Less => {
                    let twice =
                        self.gather_all(ty, 2 * lanes, |out, at| Some((out.at(pieces, at / 2 / each), at / 2 % each)));
                    self.cast_all(twice, integer_piece(2 * bits))
                }
                _ if !self.function.is_constant(self.low(pieces))
                    && let Some(packed) = self.pack_clamped(pieces, bits / 2, true) =>
                {
                    packed
                }
                _ => self.lower_parts(pieces, lanes, bits / 2),
            };
        }
    }

    /// The lowest `bits` bits of each lane.
    fn lower_parts(&mut self, pieces: Parts, lanes: usize, bits: u32) -> Parts {
        let (from, ty) = (self.part_type(pieces), integer_piece(bits));
        let (each, stride) = (from.lanes() as usize, (from.lane().bits() / bits) as usize);
        let pieces = self.cast_all(pieces, ty);
        self.gather_all(ty, lanes, |out, place| Some((out.at(pieces, place / each), place % each * stride)))
    }

    /// An extension or a truncation.
    pub(super) fn resize_lanes(&mut self, op: Op, value: Split, ty: Type) -> Option<Parts> {
        let (lanes, bits, mut pieces) = (ty.lanes() as usize, ty.lane().bits(), value.parts);
        if is_mask(ty) {
            let piece = self.part_type(pieces);
            let one = self.collect(1, |out, _| out.splat_constant(piece, 1));
            let lowest = self.piecewise(Op::And, 0, piece, &[pieces, one])?;
            return self.piecewise(Op::IcmpMask, Predicate::Eq as u8, piece, &[lowest, one]);
        }
        let piece = integer_piece(bits);
        if is_mask(value.ty) {
            let (masks, one) = (self.mask_as(value, piece), self.collect(1, |out, _| out.splat_constant(piece, 1)));
            return if op == Op::Zext { self.piecewise(Op::And, 0, piece, &[masks, one]) } else { Some(masks) };
        }
        if let Some(uniform) = self.resized_splat(op, pieces, ty) {
            return Some(uniform);
        }
        if op == Op::Trunc {
            let narrowed = self.truncate_by_idiom(pieces, bits);
            pieces = narrowed.unwrap_or_else(|| self.map(pieces, |out, piece| out.for_lower_bits(piece, bits)));
        }
        while self.part_type(pieces) != piece {
            let from = self.part_type(pieces);
            pieces = if op == Op::Trunc {
                let is_one_step = pieces.len() == 1 && self.vectors.has(Op::LookupBytes, Type::V16I8, Type::VOID);
                self.lower_parts(pieces, lanes, if is_one_step { bits } else { from.lane().bits() / 2 })
            } else {
                let halves = if op == Op::Sext { [Op::SextLow, Op::SextHigh] } else { [Op::ZextLow, Op::ZextHigh] };
                let wider = integer_piece(2 * from.lane().bits());
                halves.iter().all(|&half| self.vectors.has(half, wider, from)).then_some(())?;
                self.collect(lanes.div_ceil(wider.lanes() as usize), |out, index| {
                    out.function.unary(halves[index % 2], wider, out.at(pieces, index / 2))
                })
            };
        }
        Some(pieces)
    }

    /// A splat stays one, so that a shift by it is seen to be by one amount.
    fn resized_splat(&mut self, op: Op, pieces: Parts, ty: Type) -> Option<Parts> {
        let first = self.function.insts[self.low(pieces)];
        let is_uniform = (1..pieces.len()).all(|index| self.function.insts[self.at(pieces, index)] == first);
        let lane = (first.op == Op::Splat && is_uniform).then_some(first.args[0])?;
        let (lane, (piece, count)) = (self.function.resize(lane, ty.lane(), op == Op::Sext), self.vector_shape(ty));
        let splat = self.build(piece, &[lane; 16][..piece.lanes() as usize]);
        Some(self.collect(count, |_, _| splat))
    }

    /// A conversion from floats or to them. Narrow integers go by way of `i32`.
    pub(super) fn convert_lanes(&mut self, op: Op, value: Split, ty: Type) -> Option<Parts> {
        let (from, to, words) = (value.ty.lane().bits(), ty.lane().bits(), shaped(ty, Type::I32));
        if from < 32 {
            let parts = self.resize_lanes(if op == Op::Sitofp { Op::Sext } else { Op::Zext }, value, words)?;
            return self.convert_lanes(Op::Sitofp, Split { ty: words, parts }, ty);
        }
        if to < 32 {
            let parts = self.convert_lanes(Op::Fptosi, value, words)?;
            // A float that is out of range gives any bits.
            let clamped = if to >= 8 { self.pack_clamped(parts, to, op == Op::Fptosi) } else { None };
            return clamped.or_else(|| self.resize_lanes(Op::Trunc, Split { ty: words, parts }, ty));
        }
        let (source, (piece, count)) = (self.part_type(value.parts), self.vector_shape(ty));
        match op {
            _ if from == to => self.piecewise(op, 0, piece, &[value.parts]),
            Op::Sitofp | Op::Fpext if from < to && self.vectors.has(Op::ConvertLow, piece, source) => {
                Some(self.collect(count, |out, index| {
                    let whole = out.at(value.parts, index / 2);
                    let half = out.gather(source, |place| (place < 2).then_some((whole, index % 2 * 2 + place)));
                    out.function.unary(Op::ConvertLow, piece, half)
                }))
            }
            Op::Uitofp if from < to && self.vectors.has(Op::Fsub, piece, Type::VOID) => {
                // With the exponent of 2^52, the lowest bit of a double counts 1.
                let bias = 2f64.powi(52).to_bits() as i64;
                let wide = self.resize_lanes(Op::Zext, value, shaped(ty, Type::I64))?;
                let (exponent, bias) = (self.splat_constant(Type::V2I64, bias), self.splat_constant(piece, bias));
                Some(self.map(wide, |out, wide| {
                    let biased = out.function.binary(Op::Or, wide, exponent);
                    let biased = out.cast(biased, piece);
                    out.function.binary(Op::Fsub, biased, bias)
                }))
            }
            Op::Fptosi | Op::Fptrunc if from > to => {
                let halves = self.piecewise(Op::ConvertNarrow, 0, piece, &[value.parts])?;
                Some(
                    self.gather_all(piece, ty.lanes() as usize, |out, place| {
                        Some((out.at(halves, place / 2), place % 2))
                    }),
                )
            }
            _ => None,
        }
    }

    pub(super) fn bitcast_pieces(&mut self, value: Split, ty: Type) -> Option<Parts> {
        match (value.ty.is_vector(), ty.is_vector()) {
            (true, false) if is_mask(value.ty) && ty.is_integer() => self.mask_bits(value, ty),
            _ if is_mask(value.ty) || is_mask(ty) => None,
            (true, true) => Some(self.cast_all(value.parts, ty.whole_vector()?)),
            (true, false) => {
                let carrier = self.scalar_carrier(ty)?;
                let parts = self.cast_all(value.parts, carrier.whole_vector()?);
                let parts = self.unpack(Split { ty: carrier, parts });
                Some(self.regroup(Split { ty: carrier, parts }, ty))
            }
            (false, _) => {
                let carrier = self.scalar_carrier(value.ty)?;
                let lanes = self.regroup(value, carrier);
                let pieces = self.pack_as(carrier.whole_vector()?, lanes);
                Some(self.cast_all(pieces, ty.whole_vector()?))
            }
        }
    }

    /// The vector of the fewest lanes that has the bits of a scalar.
    fn scalar_carrier(&self, scalar: Type) -> Option<Type> {
        let widest = Type::integer(1 << scalar.bits().trailing_zeros().min(self.width.ilog2()))?;
        let lane = if matches!(scalar, Type::F32 | Type::F64) { scalar } else { widest };
        Type::vector(lane, scalar.bits() / lane.bits())
    }

    /// A bit for each lane of a mask.
    fn mask_bits(&mut self, mask: Split, ty: Type) -> Option<Parts> {
        let pieces = if mask.parts.len() > 1 { self.mask_as(mask, self.piece_of(mask.ty)?) } else { mask.parts };
        let each = self.part_type(pieces).lanes();
        let signs = self.piecewise(Op::SignBits, 0, Type::I32, &[pieces])?;
        let bits = (0..signs.len()).fold(Value::NONE, |below, index| {
            let bits = self.function.resize(self.at(signs, index), ty, false);
            if index == 0 {
                return bits;
            }
            let placed = self.function.binary_const(Op::Shl, bits, (index as u32 * each).into());
            self.function.binary(Op::Or, below, placed)
        });
        Some(self.parts([bits]))
    }
}
