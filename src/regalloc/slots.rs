//! Where spilled values are stored, and in which slots.
//!
//! A phi in memory shares a slot with each input that is never live at the same time as the rest of their group, so
//! that the edge has nothing to copy. Groups whose intervals do not meet then take turns in a slot.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Allocator;
use super::life::{Life, NEVER, Position};
use crate::analyze::Node;
use crate::index::{Span, sort_by_number};
use crate::ir::{SlotId, Value};
use crate::mir::{FrameSlot, MachineInst, Role, SlotKind, VReg};

/// How much work the search for shared slots may do, for each operand of the function.
const EFFORT: usize = 24;

/// Spilled values that share a slot. There is one for each entry of the allocator's `spills`.
#[derive(Clone, Copy)]
struct Group {
    /// Leads to the group that this one has joined.
    leader: u32,
    start: Position,
    end: Position,
    bytes: u32,
    /// Exactly where its values are live, in [`SlotSharing::segments`]. Empty until that is needed.
    segments: Span,
    slot: SlotId,
}

/// A store of a value to put before an instruction. Without a value, the instruction is to be dropped.
#[derive(Clone, Copy)]
struct Edit {
    index: u32,
    node: Node,
    stored: VReg,
}

#[derive(Default)]
pub(super) struct SlotSharing {
    groups: Vec<Group>,
    segments: Vec<(Position, Position)>,
    order: Vec<u32>,
    /// The slots in use, by where their groups end; and the free ones, by the logarithm of their size.
    taken: BinaryHeap<Reverse<(Position, SlotId)>>,
    free: [Vec<SlotId>; 8],
    edits: Vec<Edit>,
    insts: Vec<MachineInst>,
}

impl SlotSharing {
    fn leader(&mut self, mut group: u32) -> usize {
        while self.groups[group as usize].leader != group {
            let above = self.groups[self.groups[group as usize].leader as usize].leader;
            self.groups[group as usize].leader = above;
            group = above;
        }
        group as usize
    }

    /// Makes one group of two, unless they are live together.
    fn join(&mut self, a: usize, b: usize) {
        let (first, second, start) = (self.groups[a], self.groups[b], self.segments.len());
        let (mut left, mut right) = (first.segments.range(), second.segments.range());
        let mut reached = 0;
        while !left.is_empty() || !right.is_empty() {
            let takes_left =
                right.is_empty() || !left.is_empty() && self.segments[left.start] < self.segments[right.start];
            let segment = self.segments[if takes_left { left.next() } else { right.next() }.unwrap_or_default()];
            if segment.0 < reached {
                return self.segments.truncate(start);
            }
            append_segment(&mut self.segments, start, segment);
            reached = segment.1;
        }
        self.groups[b].leader = a as u32;
        self.groups[a] = Group {
            start: first.start.min(second.start),
            end: first.end.max(second.end),
            bytes: first.bytes.max(second.bytes),
            segments: Span::new(start, self.segments.len()),
            ..first
        };
    }
}

/// Adds to the list that begins at `first`, joining segments that touch.
fn append_segment(segments: &mut Vec<(Position, Position)>, first: usize, segment: (Position, Position)) {
    match segments[first..].last_mut() {
        Some(last) if last.1 == segment.0 => last.1 = segment.1,
        _ => segments.push(segment),
    }
}

impl Allocator<'_> {
    pub(super) fn choose_stores(&mut self) {
        for spill in &mut self.work.spills {
            let life = &self.work.liveness.lives[spill.value];
            spill.is_stored_early |=
                !life.is_constant && self.cfg.nodes[life.first].frequency <= 1.01 * spill.late_stores;
        }
    }

    #[inline(never)]
    pub(super) fn assign_slots(&mut self) {
        if self.work.spills.is_empty() {
            return;
        }
        let mut sharing = std::mem::take(&mut self.work.slots);
        sharing.groups.clear();
        sharing.segments.clear();
        for (index, spill) in self.work.spills.iter().enumerate() {
            let ((start, end), bytes) =
                (self.interval(spill.value), self.machine.slot_bytes(self.mir.registers[spill.value].ty));
            sharing.groups.push(Group {
                leader: index as u32,
                start,
                end,
                bytes,
                segments: Span::default(),
                slot: SlotId::NONE,
            });
        }
        // After a second return from `setjmp`, slots are read that looked dead.
        let may_share = !self.mir.frame.returns_twice;
        if may_share && self.optimizes {
            self.join_phis(&mut sharing);
        }
        sharing.order.clear();
        sharing
            .order
            .extend((0..sharing.groups.len() as u32).filter(|&group| sharing.groups[group as usize].leader == group));
        sort_by_number(&mut sharing.order, |&group| sharing.groups[group as usize].start.into());
        sharing.taken.clear();
        sharing.free.iter_mut().for_each(Vec::clear);
        for &index in &sharing.order {
            let group = &mut sharing.groups[index as usize];
            while let Some(&Reverse((_, slot))) =
                sharing.taken.peek().filter(|taken| may_share && taken.0.0 < group.start)
            {
                sharing.free[self.mir.slots[slot].size.ilog2() as usize].push(slot);
                sharing.taken.pop();
            }
            group.slot = sharing.free[group.bytes.ilog2() as usize].pop().unwrap_or_else(|| {
                let align_log2 = group.bytes.min(self.mir.frame.stack_align).ilog2() as u8;
                self.mir.slots.add(FrameSlot { size: group.bytes.into(), align_log2, kind: SlotKind::Spill })
            });
            sharing.taken.push(Reverse((group.end, group.slot)));
        }
        for (index, spill) in self.work.spills.iter().enumerate() {
            let leader = sharing.leader(index as u32);
            self.mir.registers[spill.value].slot = sharing.groups[leader].slot;
        }
        self.work.slots = sharing;
    }

    /// The uses of a value, in order.
    fn uses(&self, value: VReg) -> impl Iterator<Item = Position> {
        let links = &self.work.liveness.links;
        let next = |&position: &Position| Some(links[position as usize].next()).filter(|&next| next != NEVER);
        std::iter::successors(Some(self.life(value).def), next).skip(1)
    }

    /// The positions between which a value may need its slot. Its last use may be read as late as its instruction's
    /// end, but no store comes before that.
    fn interval(&self, value: VReg) -> (Position, Position) {
        let life = self.life(value);
        let block = &self.mir.blocks[life.first];
        if life.is_constant {
            return (0, NEVER);
        }
        let last_use = if life.is_local() { life.last_use.max(life.def) } else { NEVER };
        let start = if block.phi_operands().contains(&(life.def as usize)) {
            block.operands.start
        } else {
            self.defining_inst(life).start
        };
        (start, if last_use < block.arguments { last_use } else { self.mir.blocks[life.last].operands.end })
    }

    /// The operands of the instruction that defines a value that is no phi.
    fn defining_inst(&self, life: &Life) -> Span {
        let operands = self.work.insts[life.stored_after as usize - 1].operands();
        Span::new(operands.start, operands.end)
    }

    fn join_phis(&self, sharing: &mut SlotSharing) {
        let mut effort = EFFORT * self.work.liveness.links.len();
        for (index, spill) in self.work.spills.iter().enumerate() {
            let life = self.life(spill.value);
            let block = &self.mir.blocks[life.first];
            if life.is_constant || !block.phi_operands().contains(&(life.def as usize)) {
                continue;
            }
            for &edge in self.cfg.predecessors(life.first) {
                let input =
                    self.mir.operands[(self.mir.edges[edge].arguments + life.def - block.operands.start) as usize];
                let Some(other) = (input.role == Role::Argument).then(|| self.life(input.vreg())) else { continue };
                if other.spill == u32::MAX || other.is_constant || other.is_homed() || life.is_homed() {
                    continue;
                }
                let (a, b) = (sharing.leader(index as u32), sharing.leader(other.spill));
                for group in [a, b] {
                    if a != b && sharing.groups[group].segments.is_empty() {
                        let value = self.work.spills[group].value;
                        sharing.groups[group].segments = self.segments(value, &mut sharing.segments);
                        effort = effort.saturating_sub((self.life(value).last.0 - self.life(value).first.0) as usize);
                    }
                }
                if a != b {
                    effort = effort.saturating_sub(sharing.groups[a].segments.len() + sharing.groups[b].segments.len());
                    sharing.join(a, b);
                }
                if effort == 0 {
                    return;
                }
            }
        }
    }

    /// The ranges of positions in which a value's slot must not be written for another. A store follows the whole
    /// instruction that defines the value, so it may overwrite that instruction's inputs.
    fn segments(&self, value: VReg, pool: &mut Vec<(Position, Position)>) -> Span {
        let (life, liveness, first) = (self.life(value), &self.work.liveness, pool.len());
        let mut uses = self.uses(value).peekable();
        for node in (life.first.0..=life.last.0).map(Node) {
            let block = &self.mir.blocks[node];
            let mut start = block.operands.start;
            if node == life.first && !block.phi_operands().contains(&(life.def as usize)) {
                let operands = self.defining_inst(life);
                start = if life.first_reg.is_some() { operands.end - 1 } else { operands.start };
            } else if node != life.first && !liveness.entering(node).contains(life) {
                continue;
            }
            let last_use = std::iter::from_fn(|| uses.next_if(|&position| position < block.operands.end)).last();
            let end = match last_use {
                Some(position) if position < block.arguments && !liveness.is_live_out(life, node) => position,
                _ => block.operands.end,
            };
            append_segment(pool, first, (start, end.max(start + 1).min(block.operands.end)));
        }
        Span::new(first, pool.len())
    }

    /// Adds the stores at definitions, and drops the later ones that they make needless.
    #[inline(never)]
    pub(super) fn place_stores(&mut self) {
        let mut edits = std::mem::take(&mut self.work.slots.edits);
        edits.clear();
        for spill in self.work.spills.iter().filter(|spill| spill.is_stored_early) {
            let life = self.life(spill.value);
            if life.first_reg.is_some() {
                edits.push(Edit { index: life.stored_after, node: life.first, stored: spill.value });
            }
        }
        for &(index, node) in &self.work.late_stores {
            let value = self.mir.operands[self.work.insts[index as usize].first as usize].vreg();
            if self.work.spills[self.life(value).spill as usize].is_stored_early {
                edits.push(Edit { index, node, stored: VReg::NONE });
            }
        }
        if !edits.is_empty() {
            // At one place, a store comes before the instruction that is dropped, since it was listed first.
            sort_by_number(&mut edits, |edit| u64::from(edit.index) << 32 | u64::from(edit.node.0));
            self.apply(&edits);
        }
        self.work.slots.edits = edits;
    }

    /// Copies the instructions, run by run, from one edit to the next.
    fn apply(&mut self, edits: &[Edit]) {
        let mut old = std::mem::take(&mut self.work.slots.insts);
        old.clear();
        std::mem::swap(&mut old, &mut self.work.insts);
        let (mut pending, mut copied, mut start) = (edits, 0, 0);
        for node in self.cfg.nodes.ids() {
            let insts = self.mir.blocks[node].insts;
            while let [edit, rest @ ..] = pending
                && edit.node == node
            {
                let index = edit.index as usize;
                self.work.insts.extend_from_slice(&old[copied..index]);
                (pending, copied) = (rest, index + usize::from(edit.stored == VReg::NONE));
                if edit.stored != VReg::NONE {
                    self.origin = if edit.index > insts.start { old[index - 1].origin } else { Value::NONE };
                    self.emit_store(edit.stored, edit.stored, self.life(edit.stored).first_reg);
                }
            }
            let end = self.work.insts.len() + insts.end as usize - copied;
            self.mir.blocks[node].insts = Span::new(std::mem::replace(&mut start, end), end);
        }
        self.work.insts.extend_from_slice(&old[copied..]);
        self.work.slots.insts = old;
    }
}
