//! The order of blocks: reverse postorder, with the likelier successor first and each loop's blocks together.

use super::frequency::Frequencies;
use crate::index::{Id, IdVec};
use crate::ir::{Block, Function};

#[derive(Clone, Copy)]
struct Visit {
    /// When the search reached the block, and when it last reached one below it.
    entered: u32,
    left: u32,
    /// The header of the innermost loop around the block. For a header, that of the next loop out.
    header: Block,
    /// Leads to the header of the outermost loop found so far around the block.
    leader: Block,
    is_header: bool,
    /// For a header: first how many blocks its loop has, then the next free place in it.
    count: u32,
    /// The last of its entries in [`Order::predecessors`].
    predecessor: u32,
}

const UNSEEN: Visit = Visit {
    entered: u32::MAX,
    left: u32::MAX,
    header: Block::NONE,
    leader: Block::NONE,
    is_header: false,
    count: 1,
    predecessor: u32::MAX,
};

#[derive(Default)]
pub struct Order {
    visits: IdVec<Block, Visit>,
    /// Each block being searched, with how many of its successors are done.
    path: Vec<(Block, u32)>,
    /// Linked lists: a predecessor, and the entry before.
    predecessors: Vec<(Block, u32)>,
    postorder: Vec<Block>,
    pending: Vec<Block>,
    blocks: Vec<Block>,
}

impl Order {
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn run(&mut self, function: &Function, odds: &Frequencies) {
        let has_loops = self.search(function, odds);
        self.blocks.clear();
        self.blocks.extend(self.postorder.iter().rev());
        if has_loops {
            self.find_loop_bodies();
            self.group_loops();
        }
    }

    /// Searches depth first. The successor visited last comes next in the order. Gives whether there is a cycle.
    #[inline(never)]
    fn search(&mut self, function: &Function, odds: &Frequencies) -> bool {
        self.visits.reset(function.blocks.len(), UNSEEN);
        self.postorder.clear();
        self.predecessors.clear();
        let (mut clock, mut has_loops) = (0, false);
        self.visits[Block(0)].entered = 0;
        self.path.push((Block(0), 0));
        while let Some((block, done)) = self.path.last_mut() {
            let (block, successors) = (*block, function.successors(*block));
            if *done as usize == successors.len() {
                self.visits[block].left = clock;
                self.postorder.push(block);
                self.path.pop();
                continue;
            }
            let second_leads = match (successors, odds.odds(function, block)) {
                ([first, second], [a, b]) => b > a || b == a && second.block < first.block,
                _ => false,
            };
            let next =
                successors[if second_leads { *done as usize } else { successors.len() - 1 - *done as usize }].block;
            *done += 1;
            let visit = &mut self.visits[next];
            self.predecessors.push((block, visit.predecessor));
            visit.predecessor = self.predecessors.len() as u32 - 1;
            if visit.entered == u32::MAX {
                clock += 1;
                visit.entered = clock;
                self.path.push((next, 0));
            } else if visit.left == u32::MAX {
                (visit.is_header, has_loops) = (true, true);
            }
        }
        has_loops
    }

    /// Walks back from each header's latches, inner loops first. A finished loop counts as its header alone.
    #[inline(never)]
    fn find_loop_bodies(&mut self) {
        for index in 0..self.postorder.len() {
            let header = self.postorder[index];
            let Visit { is_header: true, entered, left, .. } = self.visits[header] else { continue };
            self.pending.push(header);
            while let Some(block) = self.pending.pop() {
                let mut entry = self.visits[block].predecessor;
                while let Some(&(predecessor, before)) = self.predecessors.get(entry as usize) {
                    let member = self.leader(predecessor);
                    if member != header && (entered..=left).contains(&self.visits[member].entered) {
                        (self.visits[member].header, self.visits[member].leader) = (header, header);
                        self.visits[header].count += self.visits[member].count;
                        self.pending.push(member);
                    }
                    entry = before;
                }
            }
        }
    }

    fn leader(&mut self, mut block: Block) -> Block {
        loop {
            let next = self.visits[block].leader;
            let Some(&Visit { leader: above, .. }) = self.visits.get(next.index()) else { return block };
            if above == Block::NONE {
                return next;
            }
            self.visits[block].leader = above;
            block = above;
        }
    }

    /// Gives each loop a range of places where its header would have been.
    fn group_loops(&mut self) {
        let mut outermost = 0;
        for &block in self.postorder.iter().rev() {
            let Visit { header, count, .. } = self.visits[block];
            let next = if header == Block::NONE { &mut outermost } else { &mut self.visits[header].count };
            let place = *next;
            *next += count;
            self.visits[block].count = place + 1;
            self.blocks[place as usize] = block;
        }
    }
}
