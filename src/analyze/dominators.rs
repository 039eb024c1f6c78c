//! Dominators. In a reducible graph one pass over the forward edges finds them. Any other graph takes
//! semidominators first, as in the Semi-NCA algorithm.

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
            let sources = cfg.predecessors(node).iter().map(|&edge| cfg.edges[edge].from);
            let parent = sources.take_while(|&from| from < node).reduce(|a, b| self.meet(a, b));
            self.attach(node, parent.unwrap_or_default());
        }
        self.number();
        if cfg.loops.is_empty()
            || cfg.edges.iter().all(|edge| edge.from < edge.to || self.dominates(edge.to, edge.from))
        {
            return true;
        }
        let visits = semidominators(cfg);
        for visit in &visits[1..] {
            self.attach(visit.node, self.meet(visits[visit.parent].node, visits[visit.semidominator].node));
        }
        self.number();
        false
    }

    fn attach(&mut self, node: Node, parent: Node) {
        let above = self.tree[parent];
        let far = self.tree[above.skip];
        let skip = if above.depth - far.depth == far.depth - self.tree[far.skip].depth { far.skip } else { parent };
        self.tree[node] = TreeNode { parent, skip, depth: above.depth + 1, ..TreeNode::default() };
    }

    #[inline]
    pub fn dominates(&self, above: Node, below: Node) -> bool {
        self.tree[below].first.wrapping_sub(self.tree[above].first) < self.tree[above].size
    }

    /// The numbers of a node and of all that it dominates, in a preorder of the tree.
    #[inline]
    pub fn subtree(&self, node: Node) -> std::ops::Range<u32> {
        self.tree[node].first..self.tree[node].first + self.tree[node].size
    }

    #[inline]
    pub fn depth(&self, node: Node) -> u32 {
        self.tree[node].depth
    }

    /// The earliest node from `limit` on that dominates `node`, or else `node` itself.
    pub fn highest_from(&self, limit: Node, mut node: Node) -> Node {
        while node != Node(0) && self.tree[node].parent >= limit {
            node = self.climb(node, limit);
        }
        node
    }

    /// The further ancestor if that does not come before `limit`, and else the parent.
    #[inline]
    fn climb(&self, node: Node, limit: Node) -> Node {
        if self.tree[node].skip >= limit { self.tree[node].skip } else { self.tree[node].parent }
    }

    /// The common ancestor.
    fn meet(&self, mut a: Node, mut b: Node) -> Node {
        while a != b {
            (a, b) = (self.climb(a.max(b), a.min(b)), a.min(b));
        }
        a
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

/// A node in a depth-first search. The other fields are places in the search's order.
#[derive(Clone, Copy)]
struct Visit {
    node: Node,
    parent: usize,
    semidominator: usize,
    /// An ancestor, and the least semidominator on the way there, without the ancestor's own.
    ancestor: usize,
    least: usize,
}

#[cold]
fn semidominators(cfg: &Cfg) -> Vec<Visit> {
    let (mut visits, mut places, mut pending) = (Vec::new(), IdVec::<Node, usize>::default(), vec![(Node(0), 0)]);
    places.reset(cfg.nodes.len(), usize::MAX);
    while let Some((node, parent)) = pending.pop() {
        if places[node] == usize::MAX {
            let place = visits.len();
            places[node] = place;
            visits.push(Visit { node, parent, semidominator: place, ancestor: parent, least: place });
            pending.extend(cfg.successors(node).map(|edge| (cfg.edges[edge].to, place)));
        }
    }
    let mut path = Vec::new();
    for place in (1..visits.len()).rev() {
        let mut least = place;
        for &edge in cfg.predecessors(visits[place].node) {
            // Climbs through the nodes that are done, and then links each of them to where the climb ended.
            let mut top = places[cfg.edges[edge].from];
            while top > place {
                path.push(top);
                top = visits[top].ancestor;
            }
            let mut best = top;
            for below in path.drain(..).rev() {
                best = best.min(visits[below].least);
                (visits[below].ancestor, visits[below].least) = (top, best);
            }
            least = least.min(best);
        }
        (visits[place].semidominator, visits[place].least) = (least, least);
    }
    visits
}
