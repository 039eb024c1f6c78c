//! Terminators, and the inputs that they hand to phis.

use super::Selector;
use crate::analyze::EdgeId;
use crate::emit::LocalData;
use crate::ir::{Op, Reference, Symbol, Type, Value};
use crate::mir::Exit;

impl Selector<'_> {
    pub(super) fn lower_terminator(&mut self, terminator: Value) {
        let (op, edges) = (self.function.op(terminator), self.cfg.nodes[self.node].successors.len());
        // What a landing pad's phis need is made before the call.
        let at_end = self.cfg.successors(self.node).take(if op == Op::Invoke { 1 } else { edges });
        at_end.for_each(|edge| self.need_phi_inputs(edge));
        self.mir.blocks[self.node].exit = match op {
            Op::Invoke => Exit::Invoke,
            Op::Return => {
                self.lower_return(terminator);
                Exit::Nowhere
            }
            _ if edges == 0 => Exit::Nowhere,
            _ if edges == 1 && op != Op::IndirectBranch => Exit::Jump,
            Op::JumpTable => {
                self.lower_jump_table(terminator);
                Exit::Indirect
            }
            op => {
                self.lower(terminator);
                if op == Op::Branch { Exit::Branch } else { Exit::Indirect }
            }
        };
    }

    /// A phi in a later block is known to be needed or not. One in a loop's header is taken to be if it has a use.
    #[inline]
    pub(super) fn need_phi_inputs(&mut self, id: EdgeId) {
        let (cfg, edge) = (self.cfg, &self.cfg.edges[id]);
        if cfg.nodes[edge.to].phis.is_empty() {
            return;
        }
        self.work.edges[id] = self.work.arguments.len() as u32;
        for (&phi, &input) in cfg.phis_of(edge.to).iter().zip(&cfg.arguments[edge.arguments as usize..]) {
            let is_needed = if edge.to > self.node { self.work.values[phi].is_live_phi() } else { self.is_used(phi) };
            let input = if is_needed && !self.is(input, Op::Undef) { self.need(input) } else { Value::NONE };
            self.work.arguments.push(input);
        }
    }

    /// A phi with one predecessor is its input.
    pub(super) fn lower_phi(&mut self, phi: Value) {
        let (cfg, node) = (self.cfg, self.node);
        if let ([edge], Ok(column)) = (cfg.predecessors(node), cfg.phis_of(node).binary_search(&phi)) {
            self.define(phi, &[cfg.arguments[cfg.edges[*edge].arguments as usize + column]]);
        }
    }

    /// The table holds 32-bit distances from itself, so it needs no relocation at load time.
    fn lower_jump_table(&mut self, terminator: Value) {
        let (cfg, word) = (self.cfg, self.machine.word);
        cfg.successors(self.node).for_each(|edge| self.work.edge_to[cfg.edges[edge].to] = edge);
        let minus = Some(Symbol::Data(self.mir.data.len() as u32));
        let entries = self.function.successors(cfg.nodes[self.node].block).iter().zip((0..).step_by(4));
        let references: Vec<_> = entries
            .map(|(successor, offset)| {
                let target = Symbol::Label(cfg.edge_label(self.work.edge_to[cfg.node_of[successor.block]]));
                Reference { offset, size: 4, target, minus, addend: 0 }
            })
            .collect();
        let table = self.add_data(LocalData { align_log2: 2, bytes: vec![0; 4 * references.len()], references });
        let (index, two) = (self.operands(terminator)[0], self.word_constant(2));
        let offset = self.operation(Op::Shl, 0, word, &[index, two]);
        let entry = self.operation(Op::Add, 0, word, &[table, offset]);
        let distance = self.constant_load(Type::I32, entry);
        let distance = if word == Type::I32 { distance } else { self.operation(Op::Sext, 0, word, &[distance]) };
        let target = self.operation(Op::Add, 0, word, &[distance, table]);
        self.operation(Op::IndirectBranch, self.session.module.protection.branches.into(), Type::VOID, &[target]);
    }

    /// A load from memory that never changes, which may therefore wait to be folded.
    fn constant_load(&mut self, ty: Type, address: Value) -> Value {
        let load = self.function.load(ty, address, ty.bytes().ilog2() as u8);
        self.track(load)
    }
}
