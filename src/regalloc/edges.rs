//! The code on edges: what turns the state at the end of one block into that at the start of the next.

use super::moves::{Move, Place};
use super::{Allocator, Held};
use crate::analyze::EdgeId;
use crate::index::Span;
use crate::ir::Value;
use crate::mir::Role;
use crate::target::Reg;

/// One thing that an edge must do. Which of them need code is known only once stores and slots are settled.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    edge: EdgeId,
    entry: Move,
    /// The source is a register, and the only copy unless its value is stored early.
    is_dirty: bool,
}

impl Allocator<'_> {
    pub(super) fn plan_edges(&mut self) {
        self.work.transfers.clear();
        let cfg = self.cfg;
        let mut loaded = Span::default();
        for (id, edge) in cfg.edges.ids().zip(cfg.edges.iter()).filter(|(_, edge)| cfg.predecessors(edge.to).len() > 1)
        {
            let state = self.state_before(edge);
            if state != loaded {
                self.replace_state(std::mem::replace(&mut loaded, state), state);
            }
            self.plan_edge(id, state);
        }
        self.replace_state(loaded, Span::default());
    }

    /// Tells the values where they are, as far as planning needs it.
    fn replace_state(&mut self, old: Span, new: Span) {
        self.work.held[old.range()].iter().for_each(|held| self.work.liveness.lives[held.value].reg = Reg::NONE);
        self.dirty = 0;
        for &Held { value, reg, is_dirty } in &self.work.held[new.range()] {
            self.work.liveness.lives[value].reg = reg;
            self.dirty |= if is_dirty { reg.bit() } else { 0 };
        }
    }

    fn plan_edge(&mut self, edge: EdgeId, exit: Span) {
        let (to, frequency) = (self.cfg.edges[edge].to, self.cfg.edges[edge].frequency);
        let plan = |allocator: &mut Self, result, target: Place, value| {
            let (from, is_dirty) = (allocator.place_of(value), allocator.dirty & allocator.life(value).reg.bit() != 0);
            if from != target || target == Place::Slot {
                allocator.work.transfers.push(Transfer {
                    edge,
                    entry: Move { result, to: target, value, from },
                    is_dirty,
                });
            }
        };
        let mut unsaved = self.dirty;
        for index in self.work.states[to].entry.range() {
            let Held { value, reg, is_dirty } = self.work.held[index];
            plan(self, value, Place::Register(reg), value);
            unsaved &= if is_dirty { !self.life(value).reg.bit() } else { u64::MAX };
        }
        for index in exit.range().take(if unsaved == 0 { 0 } else { usize::MAX }) {
            let Held { value, reg, .. } = self.work.held[index];
            if unsaved & reg.bit() != 0 && self.work.liveness.is_live_in(self.life(value), to) {
                self.spill_of(value).late_stores += frequency;
                plan(self, value, Place::Slot, value);
            }
        }
        for (phi, input) in self.mir.blocks[to].phi_operands().zip(self.mir.edges[edge].arguments as usize..) {
            let (phi, input) = (self.mir.operands[phi], self.mir.operands[input]);
            if input.role == Role::Argument {
                plan(
                    self,
                    phi.vreg(),
                    if phi.reg.is_some() { Place::Register(phi.reg) } else { Place::Slot },
                    input.vreg(),
                );
            }
        }
    }

    pub(super) fn resolve_edges(&mut self) {
        (self.origin, self.flags_live) = (Value::NONE, false);
        let transfers = std::mem::take(&mut self.work.transfers);
        for group in transfers.chunk_by(|a, b| a.edge == b.edge) {
            let (edge, first) = (self.cfg.edges[group[0].edge], self.work.insts.len());
            for &Transfer { entry, is_dirty, .. } in group {
                let is_stored = !is_dirty
                    || self
                        .work
                        .spills
                        .get(self.life(entry.value).spill as usize)
                        .is_some_and(|spill| spill.is_stored_early);
                let is_in_place = entry.to == Place::Slot
                    && is_stored
                    && self.mir.registers[entry.result].slot == self.mir.registers[entry.value].slot;
                if !is_in_place {
                    self.work.resolver.push(entry);
                }
            }
            let states = [self.state_before(&edge), self.work.states[edge.to].entry];
            let held = states.iter().flat_map(|state| &self.work.held[state.range()]);
            let busy = held.fold(0, |busy, held| busy | self.units(held.value, held.reg));
            self.on_way_to(edge.to, |allocator| allocator.resolve_moves(busy));
            self.mir.edges[group[0].edge].insts = Span::new(first, self.work.insts.len());
        }
        self.work.transfers = transfers;
    }
}
