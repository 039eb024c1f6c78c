//! Finds dominance frontiers without ever listing them all, which would take quadratic room.
//!
//! A node is in the frontier of `x` if an edge leads to it from a node that `x` dominates, and it lies no deeper in
//! the dominator tree than `x`. With the edges in the preorder of their sources, the first makes a range, and a tree
//! of minima finds those in it that meet the second. An edge that has been found is taken out until the next variable,
//! so the time is that of the phis' inputs, times a logarithm.

use crate::analyze::{Cfg, Dominators, Node};

const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Frontiers {
    /// The target of each edge that leads to a join.
    targets: Vec<Node>,
    /// For each number in the preorder, and one more, how many of those edges come from earlier nodes.
    starts: Vec<u32>,
    /// A binary tree in an array, with the root at 1. Its leaves are the depths of `targets`.
    least: Vec<u32>,
    /// The leaves that have been taken out, with their depths.
    taken: Vec<(usize, u32)>,
    pending: Vec<usize>,
}

impl Frontiers {
    pub fn prepare(&mut self, cfg: &Cfg, dominators: &Dominators, preorder: &[Node]) {
        self.targets.clear();
        self.starts.clear();
        self.taken.clear();
        for &node in preorder {
            self.starts.push(self.targets.len() as u32);
            let targets = cfg.successors(node).map(|edge| cfg.edges[edge].to);
            self.targets.extend(targets.filter(|&to| cfg.predecessors(to).len() > 1));
        }
        let count = self.targets.len();
        self.starts.push(count as u32);
        self.least.clear();
        self.least.resize(count, ABSENT);
        self.least.extend(self.targets.iter().map(|&to| dominators.depth(to)));
        (1..count).rev().for_each(|at| self.least[at] = self.least[2 * at].min(self.least[2 * at + 1]));
    }

    /// Appends the frontier of `node` to `found`, but for what the edges taken so far lead to. A node may come twice.
    pub fn take(&mut self, dominators: &Dominators, node: Node, found: &mut Vec<Node>) {
        let (count, depth, subtree) = (self.targets.len(), dominators.depth(node), dominators.subtree(node));
        let [mut low, mut high] =
            [subtree.start, subtree.end].map(|number| self.starts[number as usize] as usize + count);
        while low < high {
            self.pending.extend((low % 2 == 1 && self.least[low] <= depth).then_some(low));
            self.pending.extend((high % 2 == 1 && self.least[high - 1] <= depth).then_some(high - 1));
            (low, high) = (low.div_ceil(2), high / 2);
        }
        while let Some(at) = self.pending.pop() {
            if at < count {
                self.pending.extend([2 * at, 2 * at + 1].into_iter().filter(|&child| self.least[child] <= depth));
                continue;
            }
            found.push(self.targets[at - count]);
            self.taken.push((at, self.least[at]));
            self.set(at, ABSENT);
        }
    }

    /// Puts every edge back.
    pub fn restore(&mut self) {
        while let Some((at, depth)) = self.taken.pop() {
            self.set(at, depth);
        }
    }

    fn set(&mut self, mut at: usize, mut depth: u32) {
        while at > 1 && self.least[at] != depth {
            self.least[at] = depth;
            (at, depth) = (at / 2, depth.min(self.least[at ^ 1]));
        }
        if at == 1 {
            self.least[1] = depth;
        }
    }
}
