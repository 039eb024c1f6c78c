//! Where the lanes of each fixed shuffle come from. The interpreter and the legalizer both go by this.

use super::Op;

impl Op {
    /// For a shuffle of vectors with `lanes` lanes: the one that goes to `place`, counted through both operands.
    pub fn source_lane(self, attribute: u8, lanes: usize, place: usize) -> Option<usize> {
        let attribute = usize::from(attribute);
        let (side, pick) = (place % 2 * lanes, attribute >> (2 * (place % 4)) & 3);
        let reversed_in = |groups: usize| (lanes / groups).checked_sub(1).map(|last| place ^ last);
        Some(match self {
            Op::InterleaveLow => side + place / 2,
            Op::InterleaveHigh => side + (lanes + place) / 2,
            Op::EvenLanes => 2 * place,
            Op::OddLanes => 2 * place + 1,
            Op::TransposeEven => side + (place & !1),
            Op::TransposeOdd => side + (place | 1),
            Op::SlideLanes => attribute + place,
            Op::SplatLane => attribute,
            Op::ReverseIn16 => reversed_in(8)?,
            Op::ReverseIn32 => reversed_in(4)?,
            Op::ReverseIn64 => reversed_in(2)?,
            Op::PermuteLow if place < 4 => pick,
            Op::PermuteHigh if place + 4 >= lanes => lanes.checked_sub(4)? + pick,
            Op::PermuteLow | Op::PermuteHigh => place,
            Op::PickPairs => place / 2 * lanes + pick,
            Op::BlendLanes => (attribute >> place & 1) * lanes + place,
            _ => return None,
        })
    }
}
