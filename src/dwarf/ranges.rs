//! Which parts of a function's code each inlined call covers, with the calls inside it.

use crate::emit::Lines;
use crate::index::IdVec;
use crate::ir::FrameId;

/// The inlined frames that have code. Its memory serves function after function.
#[derive(Default)]
pub(super) struct FrameRanges {
    /// Each frame's parts, in order of frame and then of offset.
    parts: Vec<(FrameId, [u32; 2])>,
    /// Each frame's caller and the frame, in order.
    calls: Vec<(FrameId, FrameId)>,
    /// Where each open frame was entered.
    entered: IdVec<FrameId, u32>,
}

impl FrameRanges {
    pub fn find(&mut self, lines: &Lines, size: u32) {
        let frames = &lines.frames;
        self.parts.clear();
        self.entered.reset(frames.len(), 0);
        let mut current = FrameId(0);
        for (offset, next) in lines.rows.iter().map(|row| (row.offset, row.location.frame)).chain([(size, FrameId(0))])
        {
            let (mut left, mut reached) = (std::mem::replace(&mut current, next), next);
            while left != reached {
                if frames[left].depth >= frames[reached].depth {
                    self.parts.push((left, [self.entered[left], offset]));
                    left = frames[left].call.frame;
                } else {
                    self.entered[reached] = offset;
                    reached = frames[reached].call.frame;
                }
            }
        }
        self.parts.sort_unstable();
        self.calls.clear();
        self.calls.extend(self.parts.chunk_by(|a, b| a.0 == b.0).map(|own| (frames[own[0].0].call.frame, own[0].0)));
        self.calls.sort_unstable();
    }

    pub fn parts(&self, frame: FrameId) -> &[(FrameId, [u32; 2])] {
        with_key(&self.parts, frame)
    }

    pub fn calls(&self, caller: FrameId) -> impl ExactSizeIterator<Item = FrameId> {
        with_key(&self.calls, caller).iter().map(|call| call.1)
    }
}

/// The part of a sorted list that has this key.
pub(super) fn with_key<K: Ord, T>(sorted: &[(K, T)], key: K) -> &[(K, T)] {
    let rest = &sorted[sorted.partition_point(|item| item.0 < key)..];
    &rest[..rest.partition_point(|item| item.0 == key)]
}
