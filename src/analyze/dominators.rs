//! Dominators. In a reducible graph one pass over the forward edges finds them.

use super::{Cfg, Node};
use crate::index::IdVec;

#[derive(Clone, Copy, Default)]
struct TreeNode {
    parent: Node,
    /// A further ancestor. These links form a skew-binary ladder, so that a climb takes logarithmic time.
    skip: Node,
    depth: u32,
    /// The node and all that it dominates have the numbers `first..first + size`.
    first: u32,
    size: u32,
    next_child: u32,
}

#[derive(Default)]
pub struct Dominators {
    tree: IdVec<Node, TreeNode>,
}

impl Dominators {
    /// Gives whether the graph is reducible.
    pub fn run(&mut self, cfg: &Cfg) -> bool {
        self.tree.reset(cfg.nodes.len(), TreeNode::default());
        for node in cfg.nodes.ids().skip(1) {
            let parent = self.meet(cfg, node, node);
            let above = self.tree[parent];
            let far = self.tree[above.skip];
            let skip = if above.depth - far.depth == far.depth - self.tree[far.skip].depth { far.skip } else { parent };
            self.tree[node] = TreeNode { parent, skip, depth: above.depth + 1, ..TreeNode::default() };
        }
        self.number();
        if cfg.loops.is_empty()
            || cfg.edges.iter().all(|edge| edge.from < edge.to || self.dominates(edge.to, edge.from))
        {
            return true;
        }
        self.tree.iter_mut().for_each(|node| node.skip = node.parent);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for node in cfg.nodes.ids().skip(1) {
                let parent = self.meet(cfg, node, Node::NONE);
                has_changed |= parent != self.tree[node].parent;
                (self.tree[node].parent, self.tree[node].skip) = (parent, parent);
            }
        }
        self.number();
        false
    }

    #[inline]
    pub fn dominates(&self, above: Node, below: Node) -> bool {
        self.tree[below].first.wrapping_sub(self.tree[above].first) < self.tree[above].size
    }

    /// The common ancestor of the node's predecessors that come before `limit`.
    fn meet(&self, cfg: &Cfg, node: Node, limit: Node) -> Node {
        let sources = cfg.predecessors(node).iter().map(|&edge| cfg.edges[edge].from).take_while(|&from| from < limit);
        let common = sources.reduce(|mut a, mut b| {
            while a != b {
                if a < b {
                    (a, b) = (b, a);
                }
                a = if self.tree[a].skip >= b { self.tree[a].skip } else { self.tree[a].parent };
            }
            a
        });
        common.unwrap_or_default()
    }

    fn number(&mut self) {
        self.tree.iter_mut().for_each(|node| node.size = 1);
        for node in self.tree.ids().skip(1).rev() {
            let TreeNode { parent, size, .. } = self.tree[node];
            self.tree[parent].size += size;
        }
        self.tree[Node(0)].next_child = 1;
        for node in self.tree.ids().skip(1) {
            let TreeNode { parent, size, .. } = self.tree[node];
            let first = self.tree[parent].next_child;
            self.tree[parent].next_child += size;
            (self.tree[node].first, self.tree[node].next_child) = (first, first + 1);
        }
    }
}
