//! How often each block and edge runs: from branch weights where there are any, else by rules of thumb.

use super::{Cfg, EdgeId, LoopId, Node};
use crate::index::{Id, IdVec};
use crate::ir::{Block, Function, Op, Predicate};

/// The odds of an edge that leads only to cold code. Anything under twice this is cold.
const COLD_ODDS: f32 = 1.0 / 2000.0;
/// How many rounds a loop is taken to run.
const ROUNDS: f32 = 8.0;
/// Deeper loops count as no hotter, which keeps frequencies finite and their sums quick.
const MAX_DEPTH: u32 = 12;

#[derive(Default)]
pub struct Frequencies {
    /// The probability of each entry of the function's successor pool.
    odds: Vec<f32>,
    /// Whether every path from the block meets a cold block or `unreachable`.
    is_doomed: IdVec<Block, bool>,
    /// The edges that leave the loops that are still open.
    exits: Vec<EdgeId>,
    /// For each open loop: how often it is entered, and where its exits start.
    open: Vec<(LoopId, f32, usize)>,
    is_cold_edge: IdVec<EdgeId, bool>,
}

impl Frequencies {
    pub fn odds(&self, function: &Function, block: Block) -> &[f32] {
        &self.odds[function.blocks[block].successors.range()]
    }

    pub fn even_odds(&mut self, function: &Function) {
        self.odds.clear();
        self.odds.resize(function.successor_pool.len(), 1.0);
    }

    #[inline(never)]
    pub fn estimate_odds(&mut self, function: &Function) {
        self.is_doomed.reset(function.blocks.len(), false);
        for block in function.blocks.ids().rev() {
            let successors = function.successors(block);
            self.is_doomed[block] = function.blocks[block].cold
                || match successors {
                    [] => function.op(function.terminator(block)) == Op::Unreachable,
                    _ => successors.iter().all(|next| self.is_doomed[next.block]),
                };
        }
        self.even_odds(function);
        for block in function.blocks.ids() {
            let (successors, odds) =
                (function.successors(block), &mut self.odds[function.blocks[block].successors.range()]);
            if successors.len() < 2 {
                continue;
            }
            if successors.iter().any(|next| next.weight != 0) {
                odds.iter_mut().zip(successors).for_each(|(odds, next)| *odds = next.weight.max(1) as f32);
            } else if let [first, _] = odds {
                *first = guess(function, block);
            }
            if !self.is_doomed[block] {
                let likeliest = odds.iter().copied().fold(0.0, f32::max);
                let doomed = odds.iter_mut().zip(successors).filter(|(_, next)| self.is_doomed[next.block]);
                doomed.for_each(|(odds, _)| *odds = odds.min(likeliest) * COLD_ODDS);
            }
            let total: f32 = odds.iter().sum();
            odds.iter_mut().for_each(|odds| *odds /= total);
        }
    }

    /// Turns the edges' probabilities into frequencies. What enters a loop leaves it again, whatever its exits.
    #[inline(never)]
    pub fn propagate(&mut self, cfg: &mut Cfg) {
        self.is_cold_edge.reset(cfg.edges.len(), false);
        self.exits.clear();
        for node in cfg.nodes.ids() {
            let forward = || cfg.predecessors(node).iter().copied().filter(|&edge| cfg.edges[edge].from < node);
            let mut frequency =
                if node == Node(0) { 1.0 } else { forward().map(|edge| cfg.edges[edge].frequency).sum() };
            let is_cold = node != Node(0) && forward().all(|edge| self.is_cold_edge[edge]);
            if cfg.loop_of(node).is_some_and(|inner| inner.header == node && inner.depth <= MAX_DEPTH) {
                self.open.push((cfg.nodes[node].in_loop, frequency, self.exits.len()));
                frequency *= ROUNDS;
            }
            (cfg.nodes[node].frequency, cfg.nodes[node].is_cold) = (frequency.max(f32::MIN_POSITIVE), is_cold);
            self.split(cfg, node);
            while let Some(ended) = self.open.pop_if(|open| cfg.loops[open.0].last == node) {
                self.close(cfg, ended);
            }
        }
    }

    /// Shares a node's frequency among its edges.
    fn split(&mut self, cfg: &mut Cfg, node: Node) {
        let (data, mut total) = (cfg.nodes[node], 0.0);
        let is_two_way = data.successors.len() == 2;
        for id in cfg.successors(node) {
            let is_exit = cfg.is_exit(&cfg.edges[id]);
            let edge = &mut cfg.edges[id];
            let is_unlikely = edge.frequency * data.successors.len() as f32 <= 4.0 * COLD_ODDS;
            self.is_cold_edge[id] = data.is_cold || is_unlikely;
            if is_exit {
                self.exits.push(id);
                edge.frequency /= if is_two_way && !is_unlikely { ROUNDS } else { 1.0 };
            }
            total += edge.frequency;
        }
        cfg.successors(node).for_each(|id| cfg.edges[id].frequency *= data.frequency / total.max(f32::MIN_POSITIVE));
    }

    fn close(&mut self, cfg: &mut Cfg, (id, entered, first_exit): (LoopId, f32, usize)) {
        let inner = cfg.loops[id];
        let left =
            self.exits[first_exit..].iter().map(|&exit| cfg.edges[exit].frequency).sum::<f32>().max(f32::MIN_POSITIVE);
        let outer = cfg.loops.get(inner.parent.index()).copied();
        let mut kept = first_exit;
        for index in first_exit..self.exits.len() {
            let (id, edge) = (self.exits[index], &mut cfg.edges[self.exits[index]]);
            let share = edge.frequency / left;
            edge.frequency = share * entered;
            // The usual way out of a loop is not cold, however long the loop runs.
            self.is_cold_edge[id] &=
                share < 0.25 || cfg.nodes[inner.header].is_cold || self.is_doomed[cfg.nodes[edge.to].block];
            if outer.is_some_and(|outer| edge.to < outer.header || edge.to > outer.last) {
                self.exits[kept] = id;
                kept += 1;
            }
        }
        self.exits.truncate(kept);
    }
}

/// How much likelier a branch is to be taken than not: values are seldom equal, null or negative.
fn guess(function: &Function, block: Block) -> f32 {
    const LIKELY: f32 = 5.0 / 3.0;
    let terminator = &function.insts[function.terminator(block)];
    let Some(test) = function
        .insts
        .get(terminator.args[0].index())
        .filter(|test| (terminator.op, test.op) == (Op::Branch, Op::Icmp))
    else {
        return 1.0;
    };
    match (Predicate::from_attribute(test.attribute), function.as_const(test.args[1])) {
        (Predicate::Eq, Some(0)) if function.op(test.args[0]) == Op::And => 1.0,
        (Predicate::Eq, Some(0 | -1)) | (Predicate::Slt, Some(0 | 1)) => 1.0 / LIKELY,
        (Predicate::Ne, Some(0 | -1)) | (Predicate::Sgt, Some(0 | -1)) => LIKELY,
        _ => 1.0,
    }
}
