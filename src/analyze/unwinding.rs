//! Checks the shape that the later passes rely on around landing pads.

use super::{Cfg, Dominators, EdgeId, Node, Usage};
use crate::error::{Error, Result};
use crate::index::Id;
use crate::ir::{Function, Op};

/// Checks a block that ends in `invoke`, and marks the values from its call on.
pub fn check_invoke(function: &Function, cfg: &Cfg, node: Node, usage: &mut [Usage]) -> Result<()> {
    let block = cfg.nodes[node].block;
    let is_pad = |edge: EdgeId| cfg.nodes[cfg.edges[edge].to].is_pad;
    let call = function.invoked_call(block).filter(|_| cfg.successors(node).map(is_pad).eq([false, true]));
    let call = call.ok_or_else(|| Error::invalid("an `invoke` must unwind to a landing pad, and return elsewhere"))?;
    usage[call.index()..function.terminator(block).index()].iter_mut().for_each(|usage| usage.awaits_return = true);
    Ok(())
}

pub fn check_pad(function: &Function, cfg: &Cfg, node: Node) -> Result<()> {
    let ends_in_invoke =
        |&edge: &EdgeId| function.op(function.terminator(cfg.nodes[cfg.edges[edge].from].block)) == Op::Invoke;
    if node != Node(0) && cfg.predecessors(node).iter().all(ends_in_invoke) {
        return Ok(());
    }
    Err(Error::invalid("only the unwinding of an `invoke` may lead to a landing pad"))
}

/// Whether the call of the `invoke` that ends `node` has returned on every path to `at`.
#[cold]
pub fn has_returned(cfg: &Cfg, dominators: &Dominators, node: Node, at: Node) -> bool {
    let next = cfg.edges[EdgeId(cfg.nodes[node].successors.start)].to;
    let comes_by_return = |&edge: &EdgeId| {
        let from = cfg.edges[edge].from;
        from == node || dominators.dominates(next, from)
    };
    // In a reducible graph, what comes backward has passed through `next`.
    let mut sources =
        cfg.predecessors(next).iter().take_while(|&&edge| !cfg.is_reducible || cfg.edges[edge].from < next);
    next > node && dominators.dominates(next, at) && sources.all(comes_by_return)
}
