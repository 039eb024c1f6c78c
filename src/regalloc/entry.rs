//! The state in which a block starts: which live values are in which registers, and where its phis go.

use super::liveness::{MAX_BANKS, Position};
use super::{Allocator, Held};
use crate::analyze::{EdgeId, Node};
use crate::mir::{Role, VReg};
use crate::target::{Reg, registers_of};

/// A value stays in its register at a merge if at most this share of the arrivals must reload it.
const RELOAD_SHARE: f32 = 0.3;
/// A loop's calls are hot if they are made in at least this share of its rounds.
const HOT_CALL_SHARE: f32 = 0.4;
/// How many of a value's uses count toward its weight in a loop.
const MAX_WEIGHED_USES: usize = 48;

/// A value that could have a register at the start of a block.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    value: VReg,
    /// How often the loop uses it.
    weight: f32,
    /// At the end of the hottest predecessor it, or a phi's input, is in its slot alone.
    is_spilled: bool,
    /// Where it, or a phi's input, is at the end of the hottest predecessor.
    from: Reg,
    is_dirty: bool,
    /// Its operand, if it is a phi.
    phi: Option<Position>,
}

impl Allocator<'_> {
    pub(super) fn enter_block(&mut self) {
        let (cfg, node) = (self.cfg, self.node);
        let predecessors = cfg.predecessors(node);
        let forward = &predecessors[..predecessors.partition_point(|&edge| cfg.edges[edge].from < node)];
        let hotter = |a: EdgeId, b: EdgeId| if cfg.edges[b].frequency >= cfg.edges[a].frequency { b } else { a };
        let Some(hottest) = forward.iter().copied().reduce(hotter) else { return };
        if !self.optimizes {
            self.release_all();
            return self.define_phis();
        }
        if cfg.edges[hottest].from.0 + 1 != node.0 || cfg.nodes[node].is_pad {
            self.release_all();
            for index in self.state_before(&cfg.edges[hottest]).range() {
                let Held { value, reg, is_dirty } = self.work.held[index];
                self.assign(value, reg, is_dirty);
            }
        }
        self.work.candidates.clear();
        let (phis, arguments) = (self.mir.blocks[node].phi_operands(), self.mir.edges[hottest].arguments as usize);
        for (phi, input) in phis.zip(&self.mir.operands[arguments..]) {
            let from =
                if input.role == Role::Argument { self.work.liveness.lives[input.vreg()].reg } else { Reg::NONE };
            // An input that is in its slot anyway weighs against a register.
            let is_spilled =
                input.role == Role::Argument && !from.is_some() && !self.work.liveness.lives[input.vreg()].is_constant;
            let candidate = Candidate {
                value: self.mir.operands[phi].vreg(),
                weight: 0.0,
                is_spilled,
                from,
                is_dirty: true,
                phi: Some(phi as Position),
            };
            self.work.candidates.push(candidate);
        }
        for reg in registers_of(self.occupied) {
            if !self.work.liveness.is_live_in(self.life(self.occupants[reg.index()]), node) {
                self.release(reg);
            }
        }
        if predecessors.len() == 1 {
            return;
        }
        let is_header = cfg.is_header(node);
        if forward.len() > 1 {
            self.merge(forward, is_header);
        }
        if is_header {
            self.choose_for_loop()
        } else {
            self.choose_phis()
        }
        let phis = self.place_candidates();
        self.work.states[node].entry = self.save_state(self.occupied & !phis);
        self.define_phis();
    }

    /// Drops the values that too many of the other predecessors would have to reload.
    fn merge(&mut self, forward: &[EdgeId], keeps_all: bool) {
        let (mut present, mut total) = ([0.0f32; 64], 0.0);
        for &edge in forward {
            let edge = &self.cfg.edges[edge];
            total += edge.frequency;
            for held in &self.work.held[self.state_before(edge).range()] {
                let reg = self.work.liveness.lives[held.value].reg;
                if reg.is_some() {
                    present[reg.index()] += edge.frequency;
                    self.dirty |= if held.is_dirty { reg.bit() } else { 0 };
                }
            }
        }
        for reg in registers_of(if keeps_all { 0 } else { self.occupied }) {
            let life = self.life(self.occupants[reg.index()]);
            let is_used_here = life.next_use < self.mir.blocks[self.node].arguments;
            let is_used_in_loop = self.cfg.loop_of(self.node).is_some_and(|inner| {
                life.first <= inner.header && life.last_use >= self.mir.blocks[inner.header].operands.start
            });
            let share = if is_used_here || is_used_in_loop { RELOAD_SHARE } else { RELOAD_SHARE / 8.0 };
            if total - present[reg.index()] > share * total {
                self.release(reg);
            }
        }
    }

    /// Keeps the phis that should have a register: all but those that come from memory and are not used at once.
    fn choose_phis(&mut self) {
        let (lives, end) = (&self.work.liveness.lives, self.mir.blocks[self.node].arguments);
        let flows_to_memory = |value: VReg| {
            let partner = lives.get(lives[value].partner.0 as usize);
            partner.is_some_and(|partner| partner.first < self.node && !partner.first_reg.is_some())
        };
        self.work
            .candidates
            .retain(|phi| lives[phi.value].next_use < end || !phi.is_spilled && !flows_to_memory(phi.value));
    }

    /// Gives the registers that the loop's own values leave over to the values that it uses most.
    fn choose_for_loop(&mut self) {
        let (cfg, node) = (self.cfg, self.node);
        let (inner, demand) = (cfg.loops[cfg.nodes[node].in_loop], self.work.liveness.demands[cfg.nodes[node].in_loop]);
        let mut candidates = std::mem::take(&mut self.work.candidates);
        let outsider = |allocator: &Self, value: VReg| {
            let from = allocator.life(value).reg;
            Candidate {
                value,
                weight: 0.0,
                is_spilled: !from.is_some(),
                from,
                is_dirty: allocator.dirty & from.bit() != 0,
                phi: None,
            }
        };
        candidates
            .extend(self.work.liveness.live_in_columns(node).map(|column| outsider(self, self.work.owners[column])));
        let mut live = [0; MAX_BANKS];
        candidates.iter().for_each(|candidate| live[usize::from(self.life(candidate.value).bank)] += 1);
        let has_hot_calls = demand.calls >= HOT_CALL_SHARE * cfg.nodes[node].frequency;
        if inner.is_innermost && !has_hot_calls && !cfg.nodes[node].is_cold {
            for position in self.mir.blocks[node].operands.start..self.mir.blocks[inner.last].operands.end {
                let operand = self.mir.operands[position as usize];
                if matches!(operand.role, Role::Use | Role::UseEither | Role::Base | Role::Index)
                    && operand.class.fixed().is_none()
                {
                    let life = self.life_mut(operand.vreg());
                    if life.is_constant && life.last <= node {
                        (life.first, life.last) = (node, Node(inner.last.0 + 1));
                        candidates.push(outsider(self, operand.vreg()));
                    }
                }
            }
        }
        for candidate in &mut candidates {
            let weight = self.weigh(candidate.value, inner.last);
            candidate.weight = if self.life(candidate.value).is_constant { weight / 2.0 } else { weight };
        }
        candidates.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        // How many values of each bank have been given a register, and how many of those a preserved one.
        let (mut given, mut given_preserved) = ([0; MAX_BANKS], [0; MAX_BANKS]);
        let threshold = cfg.nodes[node].frequency / 16.0;
        candidates.retain(|candidate| {
            let (life, class) = (*self.life(candidate.value), self.natural_class(candidate.value));
            let (bank, is_used) = (usize::from(life.bank), candidate.weight > threshold);
            let (all, own) = (
                self.available(candidate.value, class, 0).count_ones(),
                demand.pressure[bank].saturating_sub(live[bank]),
            );
            let mut has_room = given[bank] + if is_used && !life.is_constant { own.min(all / 3) } else { own } < all;
            if has_room && has_hot_calls && life.crosses_call {
                has_room = given_preserved[bank] + own.min(if is_used { 1 } else { 3 })
                    < self.available(candidate.value, class, !self.mir.frame.preserved).count_ones();
                given_preserved[bank] += u32::from(has_room);
            }
            let is_wanted = has_room && !life.is_homed() && (is_used || !candidate.is_spilled);
            given[bank] += u32::from(is_wanted);
            if life.is_constant && !is_wanted {
                self.life_mut(candidate.value).last = node;
            }
            is_wanted
        });
        self.release_all();
        for candidate in &mut candidates {
            let unsafe_units = if has_hot_calls && self.life(candidate.value).crosses_call {
                !self.mir.frame.preserved
            } else {
                demand.fixed
            };
            if candidate.from.bit() & unsafe_units != 0 && self.life(candidate.value).hint != candidate.from
                || has_hot_calls && candidate.from.bit() & unsafe_units != 0
            {
                candidate.from = Reg::NONE;
            }
        }
        self.work.candidates = candidates;
    }

    /// How often a value is used from here to the end of `last`.
    fn weigh(&self, value: VReg, last: Node) -> f32 {
        let (blocks, links) = (&self.mir.blocks.as_slice()[..=last.0 as usize], &self.work.liveness.links);
        let (mut position, mut node, mut weight) = (self.life(value).next_use, self.node.0 as usize, 0.0);
        for _ in 0..MAX_WEIGHED_USES {
            if position >= blocks[last.0 as usize].operands.end {
                break;
            }
            if position >= blocks[node].operands.end {
                node += blocks[node..].partition_point(|block| block.operands.end <= position);
            }
            // Handing a value on to a phi needs no register.
            if self.mir.operands[position as usize].role != Role::Argument {
                weight += self.cfg.nodes[Node(node as u32)].frequency;
            }
            position = links[position as usize].next();
        }
        weight
    }

    /// Assigns the candidates, first those that can stay where they are. Gives the registers of the phis.
    fn place_candidates(&mut self) -> u64 {
        let (mut candidates, mut phis) = (std::mem::take(&mut self.work.candidates), 0);
        let avoided = self
            .work
            .liveness
            .demands
            .get(self.cfg.nodes[self.node].in_loop.0 as usize)
            .map_or(0, |demand| demand.fixed);
        for round in 0..3 {
            candidates.retain(|candidate| {
                let (value, life) = (candidate.value, *self.life(candidate.value));
                let free =
                    if life.is_homed() { 0 } else { self.available(value, self.natural_class(value), self.busy) };
                let placed = self.wishes(value).0;
                let is_unsafe = life.crosses_call
                    && candidate.from.bit() & self.mir.frame.preserved == 0
                    && free & self.mir.frame.preserved != 0;
                let reg = match round {
                    0 if candidate.phi.is_none() => candidate.from,
                    1 if free & placed.bit() != 0 => placed,
                    1 if !is_unsafe => candidate.from,
                    2 if free != 0 => self.prefer(value, if free & !avoided != 0 { free & !avoided } else { free }, 0),
                    _ => Reg::NONE,
                };
                if free & reg.bit() == 0 {
                    return true;
                }
                self.assign(value, reg, candidate.is_dirty);
                if let Some(position) = candidate.phi {
                    self.mir.operands[position as usize].reg = reg;
                    phis |= reg.bit();
                }
                false
            });
        }
        self.work.candidates = candidates;
        phis
    }

    /// Records every phi as defined. One that got no register starts in its slot.
    fn define_phis(&mut self) {
        for position in self.mir.blocks[self.node].phi_operands() {
            let phi = self.mir.operands[position];
            self.note_definition(phi.vreg(), phi.reg, self.work.insts.len());
            if phi.reg.is_some() && self.work.liveness.links[position].is_last() {
                self.release(phi.reg);
            }
        }
    }
}
