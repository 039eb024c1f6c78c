//! Any shuffle, from the fixed ones that the target has.
//!
//! A shuffle of two pieces is taken as one of bytes. It is matched against each fixed shuffle at each width of lane
//! that it allows. Failing that, each piece is shuffled alone and the two are blended. The last resorts for one
//! piece are a lookup in it, and then moving its lanes singly.

use super::integer_piece;
use super::piece::Lanes;
use crate::ir::{Op, Type, Value};
use crate::legalize::emitter::{Emitter, Parts, Split};

/// For each lane of a result, the one that it takes, counted through two pieces. `None` if any will do.
#[derive(Clone, Copy)]
struct Picks {
    lanes: usize,
    from: [Option<u8>; 16],
}

/// The fixed shuffles, the cheaper first.
const FIXED: [Op; 16] = {
    use Op::*;
    [
        PermuteLow,
        PermuteHigh,
        InterleaveLow,
        InterleaveHigh,
        ReverseIn64,
        ReverseIn32,
        BlendLanes,
        PickPairs,
        SplatLane,
        SlideLanes,
        ReverseIn16,
        EvenLanes,
        OddLanes,
        TransposeEven,
        TransposeOdd,
        LookupBytes,
    ]
};

impl Picks {
    fn new(lanes: usize, from: impl Fn(usize) -> Option<usize>) -> Self {
        Self { lanes, from: std::array::from_fn(|place| (place < lanes).then(|| from(place))?.map(|pick| pick as u8)) }
    }

    fn at(&self, place: usize) -> Option<usize> {
        self.from[place].map(usize::from)
    }

    /// Each place that matters, with its pick.
    fn defined(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        (0..self.lanes).filter_map(|place| Some((place, self.at(place)?)))
    }

    fn ty(&self) -> Type {
        integer_piece(128 / self.lanes as u32)
    }

    /// The same shuffle with another number of lanes, if it can be one.
    fn with_lanes(&self, lanes: usize) -> Option<Self> {
        if lanes >= self.lanes {
            let parts = lanes / self.lanes;
            return Some(Self::new(lanes, |place| Some(self.at(place / parts)? * parts + place % parts)));
        }
        let parts = self.lanes / lanes;
        let joined = Self::new(lanes, |place| (0..parts).find_map(|part| Some(self.at(place * parts + part)? / parts)));
        let fits = |(place, pick)| joined.at(place / parts) == Some(pick / parts) && pick % parts == place % parts;
        self.defined().all(fits).then_some(joined)
    }

    /// The same shuffle at each width of lane that it allows, the widest first.
    fn forms(&self) -> impl Iterator<Item = Self> + Clone {
        [2, 4, 8, 16].into_iter().filter_map(|lanes| self.with_lanes(lanes))
    }

    /// The picks from one of the two pieces, as picks from the first.
    fn of_side(&self, side: usize) -> Self {
        Self::new(self.lanes, |place| {
            self.at(place).filter(|pick| pick / self.lanes == side).map(|pick| pick % self.lanes)
        })
    }

    /// The attribute with which `op` would have to do this shuffle. `matters` tells the picks that can say.
    fn attribute(&self, op: Op, matters: impl Fn(usize) -> bool) -> u8 {
        let (lanes, mut picks) = (self.lanes, self.defined().filter(|&(_, pick)| matters(pick)));
        let fields = |first: usize| {
            let own = picks.clone().filter(|(place, _)| (first..first + 4).contains(place));
            own.fold(0, |fields, (place, pick)| fields | (pick % 4) << (2 * (place % 4)))
        };
        (match op {
            Op::PermuteLow | Op::PickPairs => fields(0),
            Op::PermuteHigh => fields(lanes.saturating_sub(4)),
            Op::BlendLanes => self.defined().fold(0, |bits, (place, pick)| bits | (pick / lanes) << place),
            Op::SplatLane => picks.next().map_or(0, |(_, pick)| pick % lanes),
            Op::SlideLanes => picks.next().map_or(0, |(place, pick)| (pick + lanes - place) % lanes),
            _ => 0,
        }) as u8
    }

    /// The picks with the two pieces exchanged.
    fn exchanged(&self) -> Self {
        Self::new(self.lanes, |place| Some(self.at(place)? ^ self.lanes))
    }
}

impl Emitter<'_> {
    pub(super) fn shuffle(&mut self, a: Split, b: Split, picks: &[Split]) -> Parts {
        let (lanes, sources) = (a.ty.lanes() as usize, self.alike(a, b));
        let ty = self.part_type(sources[0]);
        let each = ty.lanes() as usize;
        self.gather_all(ty, picks.len(), |out, place| {
            let pick = out.function.as_const(out.low(picks[place].parts))? as usize;
            Some((out.at(*sources.get(pick / lanes)?, pick % lanes / each), pick % lanes % each))
        })
    }

    pub(super) fn swap_bytes(&mut self, value: Split) -> Parts {
        let (ty, last) = (self.part_type(value.parts), value.ty.lane().bytes() as usize - 1);
        self.map(value.parts, |out, piece| {
            let bytes = out.cast(piece, Type::V16I8);
            let swapped = out.gather(Type::V16I8, |place| Some((bytes, place ^ last)));
            out.cast(swapped, ty)
        })
    }

    /// The pieces of a vector with `lanes` lanes, each of which `pick` finds in some piece of type `ty`.
    pub(super) fn gather_all(
        &mut self,
        ty: Type,
        lanes: usize,
        pick: impl Fn(&Self, usize) -> Option<(Value, usize)>,
    ) -> Parts {
        let each = ty.lanes() as usize;
        self.collect(lanes.div_ceil(each), |out, index| {
            let own = |place: usize| {
                (place < each && index * each + place < lanes).then(|| pick(out, index * each + place))?
            };
            let picks: [_; 16] = std::array::from_fn(own);
            out.gather(ty, |place| picks[place])
        })
    }

    /// One piece, each of whose lanes `pick` finds in some piece of type `ty`.
    pub(super) fn gather(&mut self, ty: Type, pick: impl Fn(usize) -> Option<(Value, usize)>) -> Value {
        let lanes = ty.lanes() as usize;
        let is_defined = |pick: &(Value, usize)| self.function.op(pick.0) != Op::Undef;
        let mut wanted: [_; 16] = std::array::from_fn(|place| (place < lanes).then(|| pick(place))?.filter(is_defined));
        let Some(first) = wanted.iter().flatten().next().copied() else { return self.function.undef(ty) };
        let is_splat = wanted.iter().flatten().all(|&pick| pick == first) && wanted.iter().flatten().nth(1).is_some();
        if is_splat && self.known_lane(first.0, first.1).is_some()
            || wanted.iter().flatten().all(|pick| self.function.is_constant(pick.0))
        {
            return self.moved_singly(ty, &wanted[..lanes]);
        }
        // The lanes of a third piece and those after it are added to what has been gathered so far.
        let mut a = first.0;
        loop {
            let b = wanted.iter().flatten().map(|pick| pick.0).find(|&piece| piece != a).unwrap_or(a);
            let side = |piece| [a, b].iter().position(|&known| known == piece);
            let picks =
                Picks::new(lanes, |place| wanted[place].and_then(|(piece, at)| Some(side(piece)? * lanes + at)));
            a = self.shuffled([a, b], picks);
            picks.defined().for_each(|(place, _)| wanted[place] = Some((a, place)));
            if wanted.iter().flatten().all(|pick| pick.0 == a) {
                return self.cast(a, ty);
            }
        }
    }

    fn moved_singly(&mut self, ty: Type, picks: &[Option<(Value, usize)>]) -> Value {
        let mut lanes = Lanes::new();
        for (place, &pick) in picks.iter().enumerate() {
            lanes.push(match (pick, picks[..place].iter().position(|&earlier| earlier == pick)) {
                (_, Some(earlier)) => lanes[earlier],
                (Some((piece, at)), _) => self.extract(piece, at),
                (None, _) => self.function.undef(ty.lane()),
            });
        }
        self.build(ty, &lanes)
    }

    /// A shuffle of two pieces, which may be the same. The result has any type.
    fn shuffled(&mut self, [a, b]: [Value; 2], picks: Picks) -> Value {
        let sides = [0, 1].map(|side| picks.of_side(side));
        if sides[1].defined().next().is_none() || self.is_zeros(a) && self.is_zeros(b) {
            return self.shuffled_alone(a, sides[0]);
        }
        let is_in_place = picks.defined().all(|(place, pick)| pick % picks.lanes == place);
        let is_masking = is_in_place && (self.is_zeros(a) || self.is_zeros(b));
        if !is_masking && let Some(done) = self.fixed([a, b], picks).or_else(|| self.paired([a, b], picks)) {
            return done;
        }
        let [a, b] = [(a, sides[0]), (b, sides[1])].map(|(piece, picks)| self.shuffled_alone(piece, picks));
        let blend = Picks::new(picks.lanes, |place| Some(picks.at(place)? / picks.lanes * picks.lanes + place));
        if !is_in_place && let Some(done) = self.fixed([a, b], blend) {
            return done;
        }
        let (ty, width) = (picks.ty(), 128 / picks.lanes);
        let mask = sides[0].defined().map(|(place, _)| u128::MAX >> (128 - width) << (place * width)).sum();
        let mask = self.piece_constant(ty, mask);
        self.blend(mask, a, b)
    }

    fn shuffled_alone(&mut self, piece: Value, picks: Picks) -> Value {
        if picks.defined().all(|(place, pick)| place == pick) || self.is_zeros(piece) {
            return piece;
        }
        if let Some(done) = self.fixed([piece; 2], picks).or_else(|| self.permuted_in_steps(piece, picks)) {
            return done;
        }
        let widest = picks.forms().find(|form| form.lanes > 2).unwrap_or(picks);
        let piece = self.cast(piece, widest.ty());
        let singly: [_; 16] = std::array::from_fn(|place| Some((piece, widest.at(place)?)));
        self.moved_singly(widest.ty(), &singly[..widest.lanes])
    }

    /// One fixed shuffle, if any does it.
    fn fixed(&mut self, [a, b]: [Value; 2], picks: Picks) -> Option<Value> {
        let forms: smallvec::SmallVec<[Picks; 4]> = picks.forms().collect();
        for op in FIXED.into_iter().filter(|op| a == b || op.info().operands.len() == 2) {
            for form in &forms {
                if !self.vectors.has(op, form.ty(), Type::VOID) {
                    continue;
                }
                if op == Op::LookupBytes {
                    return (a == b).then(|| self.looked_up(a, form));
                }
                for (pieces, form) in [([a, b], *form), ([b, a], form.exchanged())] {
                    if let Some(attribute) = self.matches(op, pieces, &form) {
                        let pieces = pieces.map(|piece| self.cast(piece, form.ty()));
                        return Some(self.function.operation(
                            op,
                            attribute,
                            form.ty(),
                            &pieces[..op.info().operands.len()],
                        ));
                    }
                }
            }
        }
        None
    }

    /// The attribute with which `op` does this shuffle, if it does. Any lane of zeros is as good as another.
    fn matches(&self, op: Op, pieces: [Value; 2], picks: &Picks) -> Option<u8> {
        let lanes = picks.lanes;
        let zeros = pieces.map(|piece| self.is_zeros(piece));
        let attribute = picks.attribute(op, |pick| !zeros[pick / lanes]);
        let holds = |(place, pick): (usize, usize)| {
            op.source_lane(attribute, lanes, place).is_some_and(|found| {
                pieces[found / lanes] == pieces[pick / lanes] && (zeros[pick / lanes] || found % lanes == pick % lanes)
            })
        };
        picks.defined().all(holds).then_some(attribute)
    }

    fn looked_up(&mut self, piece: Value, bytes: &Picks) -> Value {
        let indices = u128::from_le_bytes(bytes.from.map(|pick| pick.unwrap_or(0x80)));
        let operands = [self.cast(piece, Type::V16I8), self.piece_constant(Type::V16I8, indices)];
        self.function.operation(Op::LookupBytes, 0, Type::V16I8, &operands)
    }

    /// Brings the quarters that each half of a result needs into that half, with one fixed shuffle. `half_of` says
    /// which half is to hold a pick. Gives that piece, and the picks from it.
    fn presorted(
        &mut self,
        pieces: [Value; 2],
        picks: Picks,
        half_of: impl Fn(usize, usize) -> usize,
    ) -> Option<(Value, Picks)> {
        let each = (picks.lanes >= 4).then_some(picks.lanes / 4)?;
        let (mut quarters, mut rest) = (Picks::new(4, |_| None), picks);
        for (place, pick) in picks.defined() {
            let (quarter, first) = ((pick / each) as u8, 2 * half_of(place, pick));
            let own = first + usize::from(quarter % 2);
            let slot =
                [own, own ^ 1].into_iter().find(|&slot| quarters.from[slot].is_none_or(|held| held == quarter))?;
            quarters.from[slot] = Some(quarter);
            rest.from[place] = Some((slot * each + pick % each) as u8);
        }
        let is_sorted = quarters.defined().all(|(place, pick)| place == pick);
        Some((if is_sorted { pieces[0] } else { self.fixed(pieces, quarters)? }, rest))
    }

    /// Two steps, if at most two quarters of each piece are wanted.
    fn paired(&mut self, pieces: [Value; 2], picks: Picks) -> Option<Value> {
        let quarters = picks.with_lanes(4).filter(|_| self.vectors.has(Op::PickPairs, Type::V4I32, Type::VOID))?;
        let (paired, rest) = self.presorted(pieces, quarters, |_, pick| pick / 4)?;
        Some(self.shuffled_alone(paired, rest))
    }

    /// Halfwords, by moving quarters and then permuting each half. Bytes too, if each halfword's are exchanged.
    fn permuted_in_steps(&mut self, piece: Value, picks: Picks) -> Option<Value> {
        if !self.vectors.has(Op::PermuteHigh, Type::V8I16, Type::VOID) {
            return None;
        }
        let Some(halfwords) = picks.with_lanes(8) else {
            let halfwords = Picks::new(16, |place| Some(picks.at(place)? ^ 1)).with_lanes(8)?;
            let exchanged = self.fixed([piece; 2], Picks::new(16, |place| Some(place ^ 1)))?;
            return Some(self.shuffled_alone(exchanged, halfwords));
        };
        let (mut piece, rest) = self.presorted([piece; 2], halfwords, |place, _| place / 4)?;
        for half in 0..2 {
            let step = Picks::new(8, |place| if place / 4 == half { rest.at(place) } else { Some(place) });
            if step.defined().any(|(place, pick)| place != pick) {
                piece = self.fixed([piece; 2], step)?;
            }
        }
        Some(piece)
    }
}
