//! What the later passes need to know of a function, found once.
//!
//! The reachable blocks become the nodes of a [`Cfg`], in an order in which every block follows its dominators and
//! every loop is one range. Then each use is checked against its definition, so later passes can rely on both.

mod dominators;
mod frequency;
mod hoist;
mod lifetimes;
mod order;
mod stride;
mod unwinding;
mod usage;

use std::fmt;

use crate::error::{Error, Result};
use crate::index::{Id, IdVec, Span, define_id};
use crate::ir::{Block, Function, Op, Value};
use crate::target::{Features, Machine};
pub(crate) use dominators::Dominators;
pub use usage::Usage;

define_id!(
    /// A reachable block, by its place in the order.
    Node, "n"
);
define_id!(
    /// An edge. Two blocks have at most one between them in each direction.
    EdgeId, "e"
);
define_id!(
    /// A loop. Inner loops have lower numbers than those around them.
    LoopId, "loop"
);

#[derive(Clone, Copy, Debug, Default)]
pub struct NodeData {
    pub block: Block,
    /// A range of edges, in the order in which the terminator first names their targets.
    pub successors: Span,
    predecessors: Span,
    /// How often it runs for each call of the function, by estimate.
    pub frequency: f32,
    pub is_cold: bool,
    /// A loop starts with it.
    is_header: bool,
    /// It is a landing pad, so every edge to it unwinds.
    pub is_pad: bool,
    /// The innermost loop that holds it.
    pub in_loop: LoopId,
    /// In [`Cfg::phis`].
    pub phis: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: Node,
    pub to: Node,
    pub frequency: f32,
    /// Where the inputs of the target's phis start in [`Cfg::arguments`].
    pub arguments: u32,
}

/// A range of nodes. Every edge that goes backward lies within the loop that starts at its target.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: Node,
    pub last: Node,
    pub parent: LoopId,
    /// 1 for an outermost loop.
    pub depth: u32,
    pub is_innermost: bool,
}

#[derive(Debug, Default)]
pub struct Cfg {
    pub nodes: IdVec<Node, NodeData>,
    pub edges: IdVec<EdgeId, Edge>,
    pub loops: IdVec<LoopId, Loop>,
    /// [`Node::NONE`] for a block that cannot be reached.
    pub node_of: IdVec<Block, Node>,
    /// Whether every loop is entered at its header only.
    pub is_reducible: bool,
    /// Whether some instruction sets the stack pointer.
    pub moves_stack: bool,
    /// The instructions that are to be lowered at the end of another node than their own, in order.
    pub hoisted: Vec<(Node, Value)>,
    lifetime_markers: Vec<Value>,
    pub phis: Vec<Value>,
    pub arguments: Vec<Value>,
    /// A value after those that have one lies in no block, and is made at each use.
    pub usage: IdVec<Value, Usage>,
    predecessor_pool: Vec<EdgeId>,
}

/// The analysis's working memory.
#[derive(Default)]
pub struct Analyzer {
    order: order::Order,
    dominators: Dominators,
    frequencies: frequency::Frequencies,
    lifetimes: lifetimes::Lifetimes,
    strides: stride::Strides,
    /// For each node the edge last made to it, and later for each block name its row of phi inputs.
    marks: Vec<u32>,
    open_loops: Vec<LoopId>,
}

impl Cfg {
    #[inline]
    pub fn successors(&self, node: Node) -> impl DoubleEndedIterator<Item = EdgeId> + ExactSizeIterator + use<> {
        let span = self.nodes[node].successors;
        (span.start..span.end).map(EdgeId)
    }

    /// The edges into a node, in the order of their sources.
    #[inline]
    pub fn predecessors(&self, node: Node) -> &[EdgeId] {
        &self.predecessor_pool[self.nodes[node].predecessors.range()]
    }

    #[inline]
    pub fn phis_of(&self, node: Node) -> &[Value] {
        &self.phis[self.nodes[node].phis.range()]
    }

    #[inline]
    pub fn loop_of(&self, node: Node) -> Option<&Loop> {
        self.loops.get(self.nodes[node].in_loop.index())
    }

    #[inline]
    pub fn is_header(&self, node: Node) -> bool {
        self.nodes[node].is_header
    }

    /// The label of an edge. Those of the nodes come first, under the nodes' own numbers.
    pub fn edge_label(&self, edge: EdgeId) -> u32 {
        self.nodes.len() as u32 + edge.0
    }

    /// The label that is a block's address: that of the edge from the `indirect_branch` to it, so that this edge
    /// can hold code like any other. A block that cannot be reached shares the entry's.
    pub fn address_label(&self, function: &Function, block: Block) -> u32 {
        let Some(&node) = self.node_of.get(block.index()).filter(|&&node| node != Node::NONE) else { return 0 };
        let is_indirect = |edge: &&EdgeId| {
            function.op(function.terminator(self.nodes[self.edges[**edge].from].block)) == Op::IndirectBranch
        };
        self.predecessors(node).iter().find(is_indirect).map_or(node.0, |&edge| self.edge_label(edge))
    }

    /// The edge that an `invoke` takes if its call unwinds.
    pub fn unwinding_edge(&self, node: Node) -> EdgeId {
        EdgeId(self.nodes[node].successors.start + 1)
    }

    /// Whether the edge leaves the innermost loop that holds its source.
    pub fn is_exit(&self, edge: &Edge) -> bool {
        self.loop_of(edge.from).is_some_and(|inner| edge.to < inner.header || edge.to > inner.last)
    }
}

impl Analyzer {
    pub fn run(&mut self, function: &Function, cfg: &mut Cfg) -> Result<()> {
        self.frequencies.estimate_odds(function);
        self.find_structure(function, cfg)?;
        self.frequencies.propagate(cfg);
        usage::count(function, cfg, &self.dominators, &mut self.marks)
    }

    /// The same without frequencies: every edge is as likely as another, and no node is cold.
    pub fn run_unweighted(&mut self, function: &Function, cfg: &mut Cfg) -> Result<()> {
        self.find_dominators(function, cfg)?;
        usage::count(function, cfg, &self.dominators, &mut self.marks)
    }

    /// The part of the analysis that looks only at the terminators: nodes, edges, loops and dominators.
    #[inline]
    pub(crate) fn find_dominators(&mut self, function: &Function, cfg: &mut Cfg) -> Result<&Dominators> {
        self.frequencies.even_odds(function);
        self.find_structure(function, cfg).map(|()| &self.dominators)
    }

    fn find_structure(&mut self, function: &Function, cfg: &mut Cfg) -> Result<()> {
        cfg.hoisted.clear();
        self.order.run(function, &self.frequencies);
        self.connect(function, cfg);
        if !cfg.predecessors(Node(0)).is_empty() {
            return Err(Error::invalid("the entry block has a predecessor"));
        }
        self.find_loops(cfg);
        cfg.is_reducible = self.dominators.run(cfg);
        Ok(())
    }

    /// The improvements that the analysis makes possible. They keep `cfg` true.
    pub fn improve(&mut self, function: &mut Function, cfg: &mut Cfg, machine: &'static Machine, features: Features) {
        self.lifetimes.share_slots(function, cfg);
        hoist::improve_loops(function, cfg, (machine, features), &mut self.strides);
    }

    /// Makes the nodes and edges. An edge's frequency is its probability for now.
    #[inline(never)]
    fn connect(&mut self, function: &Function, cfg: &mut Cfg) {
        let blocks = self.order.blocks();
        cfg.node_of.reset(function.blocks.len(), Node::NONE);
        cfg.nodes.clear();
        for &block in blocks {
            let is_pad = function.blocks[block].pad.is_some();
            cfg.node_of[block] =
                cfg.nodes.add(NodeData { block, is_pad, in_loop: LoopId::NONE, ..NodeData::default() });
        }
        cfg.edges.clear();
        self.marks.clear();
        self.marks.resize(blocks.len(), u32::MAX);
        for from in cfg.nodes.ids() {
            let (block, first) = (cfg.nodes[from].block, cfg.edges.len());
            for (successor, &odds) in function.successors(block).iter().zip(self.frequencies.odds(function, block)) {
                let to = cfg.node_of[successor.block];
                let mark = &mut self.marks[to.index()];
                if (first..cfg.edges.len()).contains(&(*mark as usize)) {
                    cfg.edges[EdgeId(*mark)].frequency += odds;
                } else {
                    *mark = cfg.edges.add(Edge { from, to, frequency: odds, arguments: 0 }).0;
                    cfg.nodes[to].predecessors.end += 1;
                }
            }
            cfg.nodes[from].successors = Span::new(first, cfg.edges.len());
        }
        let mut start = 0;
        for node in cfg.nodes.iter_mut() {
            let count = node.predecessors.end;
            node.predecessors = Span { start, end: start };
            start += count;
        }
        cfg.predecessor_pool.resize(cfg.edges.len(), EdgeId::NONE);
        for edge in cfg.edges.ids() {
            let end = &mut cfg.nodes[cfg.edges[edge].to].predecessors.end;
            cfg.predecessor_pool[*end as usize] = edge;
            *end += 1;
        }
    }

    /// Each target of a backward edge starts a loop, which is stretched over any that starts within it.
    #[inline(never)]
    fn find_loops(&mut self, cfg: &mut Cfg) {
        cfg.loops.clear();
        self.open_loops.clear();
        for header in cfg.nodes.ids().rev() {
            let latest = cfg.predecessors(header).last().map(|&edge| cfg.edges[edge].from);
            let Some(mut last) = latest.filter(|&from| from >= header) else { continue };
            cfg.nodes[header].is_header = true;
            let (id, mut is_innermost) = (cfg.loops.next_id(), true);
            while let Some(inner) = self.open_loops.pop_if(|inner| cfg.loops[*inner].header <= last) {
                cfg.loops[inner].parent = id;
                (last, is_innermost) = (last.max(cfg.loops[inner].last), false);
            }
            self.open_loops.push(cfg.loops.add(Loop { header, last, parent: LoopId::NONE, depth: 1, is_innermost }));
        }
        let (mut starting, mut current) = (cfg.loops.ids().rev().peekable(), LoopId::NONE);
        for node in cfg.nodes.ids().take(if cfg.loops.is_empty() { 0 } else { usize::MAX }) {
            while current != LoopId::NONE && cfg.loops[current].last < node {
                current = cfg.loops[current].parent;
            }
            if let Some(inner) = starting.next_if(|&inner| cfg.loops[inner].header == node) {
                cfg.loops[inner].depth = cfg.loops.get(current.index()).map_or(1, |outer| outer.depth + 1);
                current = inner;
            }
            cfg.nodes[node].in_loop = current;
        }
    }
}

impl fmt::Display for Cfg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (node, data) in self.nodes.ids().zip(self.nodes.iter()) {
            let (depth, cold) =
                (self.loop_of(node).map_or(0, |inner| inner.depth), if data.is_cold { ", cold" } else { "" });
            write!(f, "{node} = {}: frequency {:.3}, depth {depth}{cold}", data.block, data.frequency)?;
            self.successors(node).try_for_each(|edge| write!(f, " -> {}", self.edges[edge].to))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
