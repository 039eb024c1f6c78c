//! Mutable variables, and their translation to SSA form.
//!
//! Within a block a variable is just its latest value. A read that comes before any write in its block is a
//! placeholder, and only such variables take more work. Once the graph is whole, each gets phis on the iterated
//! dominance frontier of its writes. One walk of the dominator tree then finds what each placeholder stands for, and the
//! function is copied with the phis that are used. Nothing recurses, and no table has a row for each variable and block.

use std::ops::Range;

use super::constants::zero;
use super::frontier::Frontiers;
use super::{ENTRY, FunctionBuilder, MAX_VALUES, Operand, Value, Variable};
use crate::analyze::{Cfg, Dominators, Node};
use crate::api::{Stamp, require};
use crate::error::{Error, Result};
use crate::index::{IdVec, Span};
use crate::ir::{self, Block, Function, Inst, Op, Predicate, Traits, Type};

/// Ends a list.
const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct State {
    ty: Type,
    /// What the variable holds in `block`. During the walk, what it holds at the node in hand.
    value: ir::Value,
    block: Block,
    /// The variable's latest entries in `reads` and `writes`.
    last_read: u32,
    last_write: u32,
}

/// A placeholder, or the last value that a block gives a variable.
#[derive(Clone, Copy)]
struct Access {
    variable: u32,
    value: ir::Value,
    block: Block,
    /// The same variable's entry before.
    previous: u32,
}

#[derive(Clone, Copy)]
struct Phi {
    variable: u32,
    node: Node,
    /// The phi of the same node before.
    previous: u32,
    /// Where its inputs start, which are in the order of the node's predecessors.
    inputs: u32,
    is_used: bool,
}

/// While they are resolved, values are numbered thus: the draft's, each variable's first zero, and the phis.
#[derive(Default)]
pub(super) struct Variables {
    states: Vec<State>,
    reads: Vec<Access>,
    writes: Vec<Access>,
    /// Each block's reads and writes.
    accesses: IdVec<Block, [Span; 2]>,
    /// Where those of the open block start.
    open: [usize; 2],
    preorder: Vec<Node>,
    frontiers: Frontiers,
    phis: Vec<Phi>,
    last_phi: IdVec<Node, u32>,
    inputs: Vec<ir::Value>,
    /// What each value stands for, and later its number in the copy.
    meanings: IdVec<ir::Value, ir::Value>,
    nodes: Vec<Node>,
    /// What variables held before the nodes above the one in hand, each with the end of that node's subtree.
    saved: Vec<(u32, u32, ir::Value)>,
    used: Vec<ir::Value>,
    draft: IdVec<ir::Value, Inst>,
}

/// # Variables
impl FunctionBuilder<'_> {
    /// A new variable. It holds zero when the function starts, wherever it is made.
    #[track_caller]
    pub fn variable(&mut self, ty: Type) -> Variable {
        let index = self.attempt("variable", |this| {
            require!(ty != Type::VOID, "no value has the type void");
            let states = &mut this.work.variables.states;
            states.push(State { ty, value: ir::Value::NONE, block: Block::NONE, last_read: END, last_write: END });
            Ok(states.len() as u32 - 1)
        });
        index.map_or(Variable { function: Stamp::NONE, index: END }, |index| Variable { function: self.stamp, index })
    }

    /// What a variable holds.
    #[track_caller]
    pub fn get(&mut self, variable: Variable) -> Value {
        self.compute("get", |this| {
            let (ty, block, work) = (this.type_of(variable)?, this.current, &mut *this.work);
            let Variables { states, reads, .. } = &mut work.variables;
            let state = &mut states[variable.index as usize];
            if state.block != block && block == ENTRY {
                (state.block, state.value) = (block, zero(&mut work.function, ty));
            } else if state.block != block {
                (state.block, state.value) = (block, work.function.undef(ty));
                reads.push(Access { variable: variable.index, value: state.value, block, previous: state.last_read });
                state.last_read = reads.len() as u32 - 1;
            }
            Ok(state.value)
        })
    }

    /// Changes what a variable holds.
    #[inline]
    #[track_caller]
    pub fn set(&mut self, variable: Variable, value: impl Into<Operand>) {
        self.assign(variable, value.into());
    }

    #[track_caller]
    fn assign(&mut self, variable: Variable, value: Operand) {
        self.append("set", |this| {
            let (value, block) = (this.take_as(value, this.type_of(variable)?)?, this.current);
            let Variables { states, writes, .. } = &mut this.work.variables;
            let state = &mut states[variable.index as usize];
            (state.block, state.value) = (block, value);
            match writes.get_mut(state.last_write as usize).filter(|write| write.block == block) {
                Some(write) => write.value = value,
                None => {
                    writes.push(Access { variable: variable.index, value, block, previous: state.last_write });
                    state.last_write = writes.len() as u32 - 1;
                }
            }
            Ok(())
        });
    }

    #[inline]
    fn type_of(&self, variable: Variable) -> Result<Type> {
        let state = self.work.variables.states.get(variable.index as usize).filter(|_| variable.function == self.stamp);
        state.map(|state| state.ty).ok_or_else(|| Error::invalid("a variable belongs to another function"))
    }
}

/// The nodes of one variable's reads or writes, but for those that cannot be reached.
fn nodes_of<'a>(accesses: &'a [Access], last: u32, cfg: &'a Cfg) -> impl Iterator<Item = Node> + 'a {
    let list = std::iter::successors(accesses.get(last as usize), |access| accesses.get(access.previous as usize));
    list.map(|access| cfg.node_of[access.block]).filter(|&node| node != Node::NONE)
}

impl Variables {
    pub fn clear(&mut self) {
        self.states.clear();
        self.reads.clear();
        self.writes.clear();
        self.accesses.clear();
        self.open = [0; 2];
    }

    #[inline]
    pub fn end_block(&mut self, block: Block) {
        if self.accesses.len() <= block.0 as usize {
            self.accesses.resize(block.0 as usize + 1, Default::default());
        }
        let [reads, writes] = std::mem::replace(&mut self.open, [self.reads.len(), self.writes.len()]);
        self.accesses[block] = [Span::new(reads, self.reads.len()), Span::new(writes, self.writes.len())];
    }

    /// Replaces the placeholders, and empties the blocks that cannot be reached. `order` has the blocks as they lie.
    pub fn resolve(
        &mut self,
        function: &mut Function,
        order: &[Block],
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> Result<()> {
        if self.reads.is_empty() && cfg.nodes.len() == function.blocks.len() {
            return Ok(());
        }
        self.preorder.clear();
        self.preorder.resize(cfg.nodes.len(), Node::NONE);
        cfg.nodes.ids().for_each(|node| self.preorder[dominators.subtree(node).start as usize] = node);
        self.place_phis(cfg, dominators)?;
        let first_zero = function.insts.len() as u32;
        let first_phi = first_zero + self.states.len() as u32;
        self.meanings.clear();
        self.meanings.extend((0..first_phi + self.phis.len() as u32).map(ir::Value));
        self.states.iter_mut().zip(first_zero..).for_each(|(state, zero)| state.value = ir::Value(zero));
        self.walk(cfg, dominators, first_phi);
        self.find_used_phis(cfg, first_phi);
        let zeros = self.copy(function, order, cfg, first_zero);
        self.rename(function, zeros);
        Ok(())
    }

    fn place_phis(&mut self, cfg: &Cfg, dominators: &Dominators) -> Result<()> {
        self.frontiers.prepare(cfg, dominators, &self.preorder);
        self.phis.clear();
        self.nodes.clear();
        self.last_phi.reset(cfg.nodes.len(), END);
        let mut inputs = 0;
        for (state, variable) in self.states.iter().zip(0..) {
            let numbers = nodes_of(&self.reads, state.last_read, cfg).map(|node| dominators.subtree(node).start);
            let (low, high) = numbers.fold((END, 0), |(low, high), number| (low.min(number), high.max(number)));
            if low == END {
                continue;
            }
            // A write that every path to a read passes hides all that happens outside its subtree.
            let writers = || nodes_of(&self.writes, state.last_write, cfg);
            let covers = |&node: &Node| dominators.subtree(node).start < low && high < dominators.subtree(node).end;
            let scope = writers().filter(covers).max_by_key(|&node| dominators.depth(node)).unwrap_or(Node(0));
            let is_inside = |&node: &Node| node != scope && dominators.dominates(scope, node);
            writers().filter(is_inside).for_each(|node| self.frontiers.take(dominators, node, &mut self.nodes));
            while let Some(node) = self.nodes.pop() {
                let previous = self.last_phi[node];
                if is_inside(&node) && self.phis.get(previous as usize).is_none_or(|phi| phi.variable != variable) {
                    self.last_phi[node] = self.phis.len() as u32;
                    self.phis.push(Phi { variable, node, previous, inputs: inputs as u32, is_used: false });
                    inputs += cfg.predecessors(node).len();
                    self.frontiers.take(dominators, node, &mut self.nodes);
                }
            }
            self.frontiers.restore();
            if inputs > MAX_VALUES {
                return Err(Error::unsupported(format_args!("variables that meet in more than {MAX_VALUES} ways")));
            }
        }
        self.inputs.clear();
        self.inputs.resize(inputs, ir::Value::NONE);
        Ok(())
    }

    /// Finds what each placeholder stands for, and the inputs of the phis.
    fn walk(&mut self, cfg: &Cfg, dominators: &Dominators, first_phi: u32) {
        let Self { states, saved, meanings, phis, last_phi, .. } = self;
        let phis_of = |node: Node| {
            let entry = |index: u32| phis.get(index as usize).map(|phi| (index, phi));
            std::iter::successors(entry(last_phi[node]), move |(_, phi)| entry(phi.previous))
        };
        saved.clear();
        for &node in &self.preorder {
            let subtree = dominators.subtree(node);
            while let Some((_, variable, value)) = saved.pop_if(|entry| entry.0 <= subtree.start) {
                states[variable as usize].value = value;
            }
            let mut assign = |states: &mut [State], variable: u32, value| {
                saved.push((subtree.end, variable, std::mem::replace(&mut states[variable as usize].value, value)));
            };
            phis_of(node).for_each(|(index, phi)| assign(states, phi.variable, ir::Value(first_phi + index)));
            let [reads, writes] = self.accesses[cfg.nodes[node].block];
            self.reads[reads.range()]
                .iter()
                .for_each(|read| meanings[read.value] = states[read.variable as usize].value);
            self.writes[writes.range()].iter().for_each(|write| assign(states, write.variable, meanings[write.value]));
            for edge in cfg.successors(node).filter(|&edge| last_phi[cfg.edges[edge].to] != END) {
                let to = cfg.edges[edge].to;
                let column = cfg.predecessors(to).partition_point(|&other| other < edge);
                for (_, phi) in phis_of(to) {
                    self.inputs[phi.inputs as usize + column] = states[phi.variable as usize].value;
                }
            }
        }
    }

    fn find_used_phis(&mut self, cfg: &Cfg, first_phi: u32) {
        self.used.extend(self.reads.iter().map(|read| self.meanings[read.value]));
        while let Some(value) = self.used.pop() {
            if let Some(phi) = self.phis.get_mut(value.0.wrapping_sub(first_phi) as usize).filter(|phi| !phi.is_used) {
                phi.is_used = true;
                self.used.extend(&self.inputs[phi.inputs as usize..][..cfg.predecessors(phi.node).len()]);
            }
        }
    }

    /// Copies the draft with the phis and the first zeros, and notes every value's new number. The operands keep the
    /// old ones, but for those of the range that is returned.
    fn copy(&mut self, function: &mut Function, order: &[Block], cfg: &Cfg, first_zero: u32) -> Range<u32> {
        std::mem::swap(&mut self.draft, &mut function.insts);
        function.insts.clear();
        let first_phi = first_zero + self.states.len() as u32;
        // Placeholders keep their meanings until all other values have their numbers.
        self.reads.iter().for_each(|read| self.draft[read.value].op = Op::Machine);
        let (mut next, mut zeros) = (0, 0..0);
        let mut copy_to = |this: &mut Self, function: &mut Function, end: u32, is_reached: bool| {
            for value in (std::mem::replace(&mut next, end)..end).map(ir::Value) {
                let inst = this.draft[value];
                if inst.op != Op::Machine && (is_reached || inst.op.is(Traits::CONSTANT)) {
                    this.meanings[value] = function.insts.add(inst);
                }
            }
        };
        for &block in order {
            let (old, node) = (function.blocks[block].insts, cfg.node_of[block]);
            copy_to(self, function, old.start, false);
            function.begin_block(block);
            if node == Node::NONE {
                copy_to(self, function, old.end, false);
                function.end_block(block, Op::Unreachable, &[], []);
                function.blocks[block].pad = None;
                continue;
            }
            if block == ENTRY {
                copy_to(self, function, function.signature.params.len() as u32, true);
                zeros.start = function.insts.len() as u32;
                for (state, old) in self.states.iter().zip(first_zero..).filter(|(state, _)| state.last_read != END) {
                    self.meanings[ir::Value(old)] = zero(function, state.ty);
                }
                zeros.end = function.insts.len() as u32;
            }
            let mut index = self.last_phi[node];
            while let Some(phi) = self.phis.get(index as usize) {
                if phi.is_used {
                    let sources = cfg.predecessors(node).iter().map(|&edge| cfg.nodes[cfg.edges[edge].from].block);
                    let inputs = sources.zip(self.inputs[phi.inputs as usize..].iter().copied());
                    self.meanings[ir::Value(first_phi + index)] =
                        function.phi(self.states[phi.variable as usize].ty, inputs);
                }
                index = phi.previous;
            }
            copy_to(self, function, old.end, true);
            function.blocks[block].insts.end = function.insts.len() as u32;
        }
        copy_to(self, function, first_zero, false);
        self.reads.iter().for_each(|read| self.meanings[read.value] = self.meanings[self.meanings[read.value]]);
        zeros
    }

    /// Gives the operands their new numbers. One that has turned out to be a constant goes on the right.
    fn rename(&self, function: &mut Function, skipped: Range<u32>) {
        for value in (0..skipped.start).chain(skipped.end..function.insts.len() as u32).map(ir::Value) {
            function.operands_mut(value).iter_mut().for_each(|operand| *operand = self.meanings[*operand]);
            let Inst { op, attribute, ty, args: [a, b, c] } = function.insts[value];
            if (op == Op::Icmp || op.is(Traits::COMMUTATIVE)) && function.op(a) == Op::Const {
                let attribute =
                    if op == Op::Icmp { Predicate::from_attribute(attribute).swapped() as u8 } else { attribute };
                function.insts[value] = Inst { op, attribute, ty, args: [b, a, c] };
            }
        }
    }
}
