//! Counts the uses of each value, gathers the phis' inputs by edge, and checks that definitions dominate uses.

use super::dominators::Dominators;
use super::{Cfg, Node, unwinding};
use crate::error::{Error, Result};
use crate::index::{Id, Span};
use crate::ir::{Function, Op, Traits, Value};

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Where the value is defined. [`Node::NONE`] for a constant.
    pub node: Node,
    /// Saturates.
    pub count: u8,
    /// Some use is in another block, or is not part of an address.
    pub escapes: bool,
    /// It is the input of a phi on an edge that goes backward.
    pub is_carried: bool,
    /// It is defined by the call of an `invoke` or after that, and so not on the way to the landing pad.
    pub awaits_return: bool,
}

impl Usage {
    pub const UNUSED: Self =
        Self { node: Node::NONE, count: 0, escapes: false, is_carried: false, awaits_return: false };
}

#[inline(never)]
pub fn count(function: &Function, cfg: &mut Cfg, dominators: &Dominators, rows: &mut Vec<u32>) -> Result<()> {
    let mut usage = std::mem::take(&mut cfg.usage);
    usage.reset(function.insts.len(), Usage::UNUSED);
    let counted = count_into(function, cfg, dominators, &mut usage, rows);
    cfg.usage = usage;
    counted
}

fn count_into(
    function: &Function,
    cfg: &mut Cfg,
    dominators: &Dominators,
    usage: &mut [Usage],
    rows: &mut Vec<u32>,
) -> Result<()> {
    cfg.phis.clear();
    cfg.moves_stack = false;
    cfg.lifetime_markers.clear();
    for node in cfg.nodes.ids() {
        let (insts, first_phi) = (function.blocks[cfg.nodes[node].block].insts, cfg.phis.len());
        for (value, inst) in (insts.start..).map(Value).zip(&function.insts.as_slice()[insts.range()]) {
            if inst.op.is(Traits::CONSTANT) {
                continue;
            }
            let mut operands = function.operands_of(inst);
            if inst.op.is(Traits::BUILTIN) {
                match inst.op {
                    Op::Phi => {
                        cfg.phis.push(value);
                        operands = &[];
                    }
                    Op::DynamicAlloca | Op::StackRestore => cfg.moves_stack = true,
                    Op::LifetimeStart | Op::LifetimeEnd => cfg.lifetime_markers.push(value),
                    Op::Invoke => unwinding::check_invoke(function, cfg, node, usage)?,
                    _ => {}
                }
            }
            let mut is_address = matches!(inst.op, Op::Load | Op::Store | Op::Add);
            for &operand in operands {
                let usage = note_use(function, cfg, dominators, &mut usage[operand.index()], operand, node)?;
                usage.escapes |= usage.node != node || !is_address;
                is_address = false;
            }
            usage[value.index()].node = node;
        }
        cfg.nodes[node].phis = Span::new(first_phi, cfg.phis.len());
        if cfg.nodes[node].is_pad {
            unwinding::check_pad(function, cfg, node)?;
        }
    }
    cfg.arguments.clear();
    if !cfg.phis.is_empty() {
        rows.clear();
        rows.resize(function.blocks.len(), u32::MAX);
        for node in cfg.nodes.ids() {
            if !cfg.nodes[node].phis.is_empty() {
                gather_arguments(function, cfg, dominators, usage, node, rows)?;
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn note_use<'a>(
    function: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    usage: &'a mut Usage,
    value: Value,
    at: Node,
) -> Result<&'a mut Usage> {
    let is_defined = match usage.node {
        node if node == at => true,
        Node::NONE => function.is_constant(value),
        node if usage.awaits_return => unwinding::has_returned(cfg, dominators, node, at),
        node => dominators.dominates(node, at),
    };
    usage.count = usage.count.saturating_add(1);
    if is_defined { Ok(usage) } else { Err(undominated(function, value)) }
}

#[cold]
fn undominated(function: &Function, value: Value) -> Error {
    let inst = function.display(None).inst(value).to_string();
    Error::invalid(format_args!("`{}` is used on a path on which it is not defined", inst.trim()))
}

/// Gives each edge into `node` a row of inputs. Predecessors that the phis know by one name share a row.
#[inline(never)]
fn gather_arguments(
    function: &Function,
    cfg: &mut Cfg,
    dominators: &Dominators,
    usage: &mut [Usage],
    node: Node,
    rows: &mut [u32],
) -> Result<()> {
    let (phis, predecessors, first) = (cfg.nodes[node].phis, cfg.nodes[node].predecessors, cfg.arguments.len() as u32);
    let is_current = |row: u32| (first..u32::MAX).contains(&row);
    for index in predecessors.range() {
        let edge = &mut cfg.edges[cfg.predecessor_pool[index]];
        let row = &mut rows[function.blocks[cfg.nodes[edge.from].block].phi_name.index()];
        if !is_current(*row) {
            *row = Span::append(&mut cfg.arguments, std::iter::repeat_n(Value::NONE, phis.len())).start;
        }
        edge.arguments = *row;
    }
    for (column, &phi) in cfg.phis[phis.range()].iter().enumerate() {
        for (name, input) in function.phi_inputs(phi) {
            if let Some(&row) = rows.get(name.index()).filter(|&&row| is_current(row)) {
                cfg.arguments[row as usize + column] = input;
            }
        }
    }
    for index in predecessors.range() {
        let edge = cfg.edges[cfg.predecessor_pool[index]];
        for column in 0..phis.len() {
            let input = cfg.arguments[edge.arguments as usize + column];
            if input == Value::NONE {
                return Err(Error::invalid("a phi has no input for one of its block's predecessors"));
            }
            let unwinds = cfg.nodes[node].is_pad;
            let usage = note_use(function, cfg, dominators, &mut usage[input.index()], input, edge.from)?;
            if unwinds && usage.awaits_return && usage.node == edge.from {
                return Err(undominated(function, input));
            }
            usage.escapes = true;
            usage.is_carried |= edge.from >= node;
        }
    }
    Ok(())
}
