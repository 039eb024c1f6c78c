//! The code on edges: what turns the state at the end of one block into that at the start of the next.

use super::Allocator;
use super::moves::{Move, Place};
use super::state::State;
use crate::analyze::EdgeId;
use crate::index::Span;
use crate::ir::Value;
use crate::mir::{Role, VReg};
use crate::target::{Reg, registers_of};

/// One thing that an edge must do. Which of them need code is known only once stores and slots are settled.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    edge: EdgeId,
    entry: Move,
    /// The source is a register, and the only copy unless its value is stored early.
    is_dirty: bool,
}

impl Allocator<'_> {
    #[inline(never)]
    pub(super) fn plan_edges(&mut self) {
        self.work.transfers.clear();
        for node in self.cfg.nodes.ids() {
            let predecessors = self.cfg.predecessors(node);
            if predecessors.len() > 1 {
                let entry = self.work.states[node].entry;
                predecessors.iter().for_each(|&edge| self.plan_edge(edge, &entry));
            }
        }
    }

    #[inline]
    fn plan_edge(&mut self, id: EdgeId, entry: &State) {
        let edge = &self.cfg.edges[id];
        let exit = *self.state_before(edge);
        let in_place = exit.shared(&self.work.held, entry.occupants(&self.work.held), entry.occupied);
        let mut unsaved = exit.dirty & !(entry.dirty & in_place);
        for to in registers_of(entry.occupied & !in_place) {
            let value = entry.occupant(&self.work.held, to);
            let from = exit.find(&self.work.held, value, Reg::NONE);
            self.plan(id, &exit, (value, to), (value, from));
            unsaved &= if entry.dirty & to.bit() != 0 { !from.bit() } else { u64::MAX };
        }
        for from in registers_of(unsaved) {
            let value = exit.occupant(&self.work.held, from);
            if self.work.liveness.entering(edge.to).contains(self.life(value)) {
                self.spill_of(value).late_stores += edge.frequency;
                self.plan(id, &exit, (value, Reg::NONE), (value, from));
            }
        }
        for (phi, input) in self.mir.blocks[edge.to].phi_operands().zip(self.mir.edges[id].arguments as usize..) {
            let (phi, input) = (self.mir.operands[phi], self.mir.operands[input]);
            if input.role == Role::Argument {
                let from = exit.find(&self.work.held, input.vreg(), phi.reg);
                if from != phi.reg || !from.is_some() {
                    self.plan(id, &exit, (phi.vreg(), phi.reg), (input.vreg(), from));
                }
            }
        }
    }

    /// Without a register, a value is in its slot or is a constant.
    #[inline]
    fn plan(&mut self, edge: EdgeId, exit: &State, (result, to): (VReg, Reg), (value, from): (VReg, Reg)) {
        let is_dirty = exit.dirty & from.bit() != 0;
        let to = if to.is_some() { Place::Register(to) } else { Place::Slot };
        let from = if from.is_some() { Place::Register(from) } else { self.place_of(value) };
        self.work.transfers.push(Transfer { edge, entry: Move { result, to, value, from }, is_dirty });
    }

    #[inline(never)]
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
            let busy = self.state_before(&edge).busy | self.work.states[edge.to].entry.busy;
            self.on_way_to(edge.to, |allocator| allocator.resolve_moves(busy));
            self.mir.edges[group[0].edge].insts = Span::new(first, self.work.insts.len());
        }
        self.work.transfers = transfers;
    }
}
