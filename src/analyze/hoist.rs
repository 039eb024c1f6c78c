//! Takes invariant address arithmetic out of innermost loops.
//!
//! The input is optimised, so all that is left to hoist is what its address computations became, such as the start
//! of a matrix's row. No instruction moves: its [`Usage::node`](super::Usage) becomes the node before the loop, and
//! selection lowers it at the end of that. [`stride`](super::stride) makes new instructions to be lowered so.

use smallvec::SmallVec;

use super::stride::{Reducer, Strides};
use super::{Cfg, Loop, Node, Usage};
use crate::index::sort_by_number;
use crate::ir::{Function, Inst, Op, Value};
use crate::target::{Features, Machine};

/// How many results one loop may gain, since each wants a register throughout.
const MAX_PER_LOOP: usize = 6;
/// How many operations deep an invariant expression may be.
const MAX_DEPTH: u32 = 4;
/// An address can usually shift its index this far by itself.
const FREE_SHIFT: i64 = 3;

pub(super) struct Hoister<'a> {
    pub function: &'a mut Function,
    pub cfg: &'a mut Cfg,
    pub inner: Loop,
    pub before: Node,
    /// What has been put before this loop, but for copies, of which there may be any number.
    originals: SmallVec<[Value; 16]>,
}

pub(super) fn improve_loops(
    function: &mut Function,
    cfg: &mut Cfg,
    (machine, features): (&'static Machine, Features),
    strides: &mut Strides,
) {
    for id in cfg.loops.ids().take(if cfg.is_reducible { usize::MAX } else { 0 }) {
        let inner = cfg.loops[id];
        let &[entry, back, ref others @ ..] = cfg.predecessors(inner.header) else { continue };
        let (before, has_one_latch) = (cfg.edges[entry].from, others.is_empty());
        let header = cfg.nodes[inner.header];
        if inner.is_innermost && cfg.edges[back].from >= inner.header && !header.is_pad && !header.is_cold {
            let mut hoister = Hoister { function, cfg, inner, before, originals: SmallVec::new() };
            if has_one_latch {
                Reducer { hoister: &mut hoister, machine, features, entry, back }.run(strides);
            }
            hoister.run();
        }
    }
    strides.finish(function);
    sort_by_number(&mut cfg.hoisted, |&(node, _)| node.0.into());
}

impl Hoister<'_> {
    fn run(&mut self) {
        let mut budget = MAX_PER_LOOP;
        for node in (self.inner.header.0..=self.inner.last.0).map(Node) {
            let data = self.cfg.nodes[node];
            if data.is_cold || data.frequency < 1.5 * self.cfg.nodes[self.before].frequency {
                continue;
            }
            // Backward, so that a whole expression is met before its parts.
            let insts = self.function.blocks[data.block].insts;
            for value in (insts.start..insts.end).rev().map(Value) {
                if self.is_costly(value) && self.is_inside(value) && self.is_invariant(value) {
                    budget -= usize::from(self.hoist(value) == value);
                    if budget == 0 {
                        return;
                    }
                }
            }
        }
    }

    /// Whether the value takes an instruction of its own, and is not just part of an address.
    fn is_costly(&self, value: Value) -> bool {
        let Inst { op, args: [_, b, _], .. } = self.function.insts[value];
        match op {
            Op::Add => self.function.op(b) != Op::Const,
            Op::Shl => self.function.as_const(b).is_some_and(|amount| amount > FREE_SHIFT),
            _ => op == Op::Mul,
        }
    }

    pub fn is_inside(&self, value: Value) -> bool {
        (self.inner.header..=self.inner.last).contains(&self.cfg.usage[value].node)
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.is_invariant_within(value, MAX_DEPTH)
    }

    fn is_invariant_within(&self, value: Value, depth: u32) -> bool {
        !self.is_inside(value)
            || depth > 0
                && matches!(self.function.op(value), Op::Add | Op::Shl | Op::Mul | Op::Sext | Op::Zext)
                && self.function.operands(value).iter().all(|&operand| self.is_invariant_within(operand, depth - 1))
    }

    /// Gives the function's last instruction its place.
    pub fn note(&mut self, value: Value, node: Node) {
        self.function.locate_like(value, self.function.terminator(self.cfg.nodes[self.before].block));
        self.cfg.usage.push(Usage { node, ..Usage::UNUSED });
    }

    pub fn constant(&mut self, number: i64) -> Value {
        let value = self.function.constant(self.function.word, number);
        self.note(value, Node::NONE);
        value
    }

    /// A new operation at the end of a node.
    pub fn append(&mut self, node: Node, op: Op, a: Value, b: Value) -> Value {
        let value = self.function.binary(op, a, b);
        self.note(value, node);
        for operand in [a, b] {
            let usage = &mut self.cfg.usage[operand];
            (usage.count, usage.escapes) = (usage.count.saturating_add(1), true);
        }
        self.cfg.hoisted.push((node, value));
        if node == self.before {
            self.originals.push(value);
        }
        value
    }

    /// Gives the value, or an equal one that was hoisted before, of which it then becomes a copy.
    pub fn hoist(&mut self, value: Value) -> Value {
        let mut inst = self.function.insts[value];
        if !self.is_inside(value) {
            return if inst.op == Op::Copy { inst.args[0] } else { value };
        }
        let count = inst.op.info().operands.len();
        for operand in &mut inst.args[..count] {
            *operand = self.hoist(*operand);
        }
        let is_equal = |other: &Inst| {
            (other.op, other.ty) == (inst.op, inst.ty)
                && (0..count).all(|n| self.function.is_same(other.args[n], inst.args[n]))
        };
        let equal = self.originals.iter().copied().find(|&other| is_equal(&self.function.insts[other]));
        if let Some(equal) = equal {
            (inst.op, inst.args[0]) = (Op::Copy, equal);
            self.cfg.usage[equal].count = u8::MAX;
        } else {
            self.originals.push(value);
        }
        self.function.insts[value] = inst;
        self.cfg.usage[value].node = self.before;
        self.cfg.hoisted.push((self.before, value));
        equal.unwrap_or(value)
    }
}
