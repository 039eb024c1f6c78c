//! Lets stack slots whose lifetimes never overlap share their memory.

use smallvec::SmallVec;

use super::{Cfg, Node};
use crate::index::{Id, IdVec, bits_of, sort_by_number};
use crate::ir::{Function, Op, Slot, SlotId, Value};

/// How many slots, the largest, take part: one for each bit of a set.
const MAX_SLOTS: usize = 64;
/// If the sets still change after this many passes, nothing is shared.
const MAX_PASSES: usize = 8;

#[derive(Default)]
pub struct Lifetimes {
    /// Each slot's bit, if it takes part.
    bits: IdVec<SlotId, u64>,
    /// The slots that may be live at the end of each node.
    live_out: IdVec<Node, u64>,
    slots: Vec<SlotId>,
}

impl Lifetimes {
    pub fn share_slots(&mut self, function: &mut Function, cfg: &Cfg) {
        let starts = cfg.lifetime_markers.iter().filter(|&&marker| function.op(marker) == Op::LifetimeStart);
        self.slots.clear();
        self.slots.extend(starts.filter_map(|&marker| marked_slot(function, marker)));
        sort_by_number(&mut self.slots, |&slot| {
            !function.slots[slot].size.min(u32::MAX.into()) << 32 | u64::from(slot.0)
        });
        self.slots.dedup();
        self.slots.truncate(MAX_SLOTS);
        // After a second return from `setjmp`, a slot that looked dead may be read.
        if self.slots.len() < 2 || function.calls.iter().any(|site| site.returns_twice) {
            return;
        }
        self.bits.reset(function.slots.len(), 0);
        self.slots.iter().enumerate().for_each(|(bit, &slot)| self.bits[slot] = 1 << bit);
        let Some(overlaps) = self.find_overlaps(function, cfg) else { return };

        // Each group's first slot, and its members.
        let mut groups = SmallVec::<[(SlotId, u64); 8]>::new();
        for (&slot, overlaps) in self.slots.iter().zip(overlaps) {
            let Some((first, members)) = groups.iter_mut().find(|(_, members)| members & overlaps == 0) else {
                groups.push((slot, self.bits[slot]));
                continue;
            };
            *members |= self.bits[slot];
            let gone = std::mem::replace(&mut function.slots[slot], Slot { size: 0, align_log2: 0 });
            function.slots[*first].align_log2 = gone.align_log2.max(function.slots[*first].align_log2);
        }
        for inst in function.insts.iter_mut().filter(|inst| inst.op == Op::Slot) {
            if let Some((first, _)) = groups.iter().find(|(_, members)| members & self.bits[inst.slot()] != 0) {
                inst.args[0] = Value(first.0);
            }
        }
    }

    /// For each slot, those that may be live together with it.
    fn find_overlaps(&mut self, function: &Function, cfg: &Cfg) -> Option<[u64; MAX_SLOTS]> {
        self.live_out.reset(cfg.nodes.len(), 0);
        let mut overlaps = [0; MAX_SLOTS];
        for _ in 0..MAX_PASSES {
            let (mut markers, mut has_changed) = (cfg.lifetime_markers.iter().peekable(), false);
            for node in cfg.nodes.ids() {
                let mut live =
                    cfg.predecessors(node).iter().fold(0, |live, &edge| live | self.live_out[cfg.edges[edge].from]);
                while let Some(&marker) = markers.next_if(|&&marker| cfg.usage[marker].node == node) {
                    let bit = marked_slot(function, marker).map_or(0, |slot| self.bits[slot]);
                    if function.op(marker) == Op::LifetimeEnd || bit == 0 {
                        live &= !bit;
                        continue;
                    }
                    live |= bit;
                    overlaps[bit.ilog2() as usize] |= live;
                    bits_of(live).for_each(|other| overlaps[other] |= bit);
                }
                has_changed |= std::mem::replace(&mut self.live_out[node], live) != live;
            }
            if !has_changed || cfg.loops.is_empty() {
                return Some(overlaps);
            }
        }
        None
    }
}

fn marked_slot(function: &Function, marker: Value) -> Option<SlotId> {
    let address = function.insts.get(function.insts[marker].args[0].index())?;
    (address.op == Op::Slot).then(|| address.slot())
}
