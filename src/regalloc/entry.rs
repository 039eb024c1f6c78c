//! The state in which a block starts: which live values are in which registers, and where its phis go.

use super::Allocator;
use super::life::Position;
use super::liveness::MAX_BANKS;
use super::state::State;
use crate::analyze::{EdgeId, Node};
use crate::index::sort_by_number;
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
    #[inline]
    pub(super) fn enter_block(&mut self) {
        match *self.cfg.predecessors(self.node) {
            [] => {}
            _ if !self.optimizes => {
                self.release_all();
                self.work.states[self.node].entry = State::default();
                self.define_phis();
            }
            [only] => self.come_by(only),
            ref predecessors => self.enter_merge(predecessors),
        }
    }

    /// Takes over what is still live of the state at the start of an edge.
    #[inline(never)]
    fn come_by(&mut self, edge: EdgeId) {
        let (edge, liveness) = (&self.cfg.edges[edge], &self.work.liveness);
        let (state, entering) = (*self.state_before(edge), liveness.entering(self.node));
        let occupant = |reg| state.occupant(&self.work.held, reg);
        let is_live = |reg: Reg| u64::from(entering.contains(&liveness.lives[occupant(reg)])) << reg.0;
        let live = registers_of(state.occupied).fold(0, |live, reg| live | is_live(reg));
        // Unless the edge falls through, some registers hold other values by now.
        let same = state.shared(&self.work.held, &self.occupants, self.occupied);
        registers_of(self.occupied & !(live & same)).for_each(|reg| _ = self.release(reg));
        registers_of(live & !self.occupied)
            .for_each(|reg| self.assign(state.occupant(&self.work.held, reg), reg, false));
        self.dirty = state.dirty & live;
    }

    #[inline(never)]
    fn enter_merge(&mut self, predecessors: &[EdgeId]) {
        let (cfg, node) = (self.cfg, self.node);
        let is_header = cfg.is_header(node);
        let forward = match is_header {
            true => &predecessors[..predecessors.partition_point(|&edge| cfg.edges[edge].from < node)],
            false => predecessors,
        };
        let hotter = |a: EdgeId, b: EdgeId| if cfg.edges[b].frequency >= cfg.edges[a].frequency { b } else { a };
        let Some(hottest) = forward.iter().copied().reduce(hotter) else { return };
        self.come_by(hottest);
        if forward.len() > 1 {
            self.merge(forward, hottest, is_header);
        }
        let has_phis = self.mir.blocks[node].phis != 0;
        let mut phis = 0;
        if has_phis || is_header {
            self.list_phis(hottest);
            if is_header {
                self.choose_for_loop()
            } else {
                self.choose_phis()
            }
            phis = self.place_candidates();
        }
        self.work.states[node].entry = self.save_state(self.occupied & !phis);
        if has_phis {
            self.define_phis();
        }
    }

    /// Makes the phis the candidates.
    fn list_phis(&mut self, hottest: EdgeId) {
        let state = *self.state_before(&self.cfg.edges[hottest]);
        let (phis, arguments) = (self.mir.blocks[self.node].phi_operands(), self.mir.edges[hottest].arguments as usize);
        self.work.candidates.clear();
        for (phi, input) in phis.zip(&self.mir.operands[arguments..]) {
            let life = (input.role == Role::Argument).then(|| &self.work.liveness.lives[input.vreg()]);
            let from = life.map_or(Reg::NONE, |life| state.find(&self.work.held, input.vreg(), life.hint));
            // An input that is in its slot anyway weighs against a register.
            let is_spilled = !from.is_some() && life.is_some_and(|life| !life.is_constant);
            let (value, phi) = (self.mir.operands[phi].vreg(), Some(phi as Position));
            self.work.candidates.push(Candidate { value, weight: 0.0, is_spilled, from, is_dirty: true, phi });
        }
    }

    /// Drops the values that too many of the other predecessors would have to reload.
    fn merge(&mut self, forward: &[EdgeId], hottest: EdgeId, keeps_all: bool) {
        // The registers whose values some predecessor lacks, and how often each is missed.
        let (mut lacking, mut missed, mut total) = (0, [0.0f32; 64], 0.0);
        for &id in forward {
            let edge = &self.cfg.edges[id];
            total += edge.frequency;
            if id == hottest {
                continue;
            }
            let state = *self.state_before(edge);
            let mut present = state.shared(&self.work.held, &self.occupants, self.occupied);
            self.dirty |= state.dirty & present;
            for theirs in registers_of(if present == self.occupied { 0 } else { state.occupied & !present }) {
                let ours = self.life(state.occupant(&self.work.held, theirs)).reg.bit();
                present |= ours;
                self.dirty |= if state.dirty & theirs.bit() != 0 { ours } else { 0 };
            }
            lacking |= self.occupied & !present;
            registers_of(self.occupied & !present).for_each(|reg| missed[reg.index()] += edge.frequency);
        }
        for reg in registers_of(if keeps_all { 0 } else { lacking }) {
            let life = self.life(self.occupants[reg.index()]);
            let is_used_here = life.next_use < self.mir.blocks[self.node].arguments;
            let is_used_in_loop = self.cfg.loop_of(self.node).is_some_and(|inner| {
                life.first <= inner.header && life.last_use >= self.mir.blocks[inner.header].operands.start
            });
            let share = if is_used_here || is_used_in_loop { RELOAD_SHARE } else { RELOAD_SHARE / 8.0 };
            if missed[reg.index()] > share * total {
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
    #[inline(never)]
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
        sort_by_number(&mut candidates, |candidate| (!candidate.weight.to_bits()).into());
        // How many values of each bank have been given a register, and how many of those a preserved one.
        let (mut given, mut given_preserved) = ([0; MAX_BANKS], [0; MAX_BANKS]);
        let threshold = cfg.nodes[node].frequency / 16.0;
        candidates.retain(|candidate| {
            let (life, class) = (*self.life(candidate.value), self.natural_class(candidate.value));
            let (bank, is_used) = (usize::from(life.bank), candidate.weight > threshold);
            let (all, own) = (
                self.available(candidate.value, class, 0).count_ones(),
                (demand.pressure[bank] as u32).saturating_sub(live[bank]),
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
        let (candidates, mut phis) = (std::mem::take(&mut self.work.candidates), 0);
        let avoided = self
            .work
            .liveness
            .demands
            .get(self.cfg.nodes[self.node].in_loop.0 as usize)
            .map_or(0, |demand| demand.fixed);
        let mut place = |allocator: &mut Self, candidate: &Candidate, reg: Reg| {
            allocator.assign(candidate.value, reg, candidate.is_dirty);
            if let Some(position) = candidate.phi {
                allocator.mir.operands[position as usize].reg = reg;
                phis |= reg.bit();
            }
        };
        for candidate in candidates.iter().filter(|candidate| candidate.phi.is_none()) {
            if self.free_for(candidate.value) & candidate.from.bit() != 0 {
                place(self, candidate, candidate.from);
            }
        }
        for candidate in &candidates {
            let free = self.free_for(candidate.value);
            if free == 0 {
                continue;
            }
            let placed = self.wishes(candidate.value).0;
            let preserved = if self.life(candidate.value).crosses_call { self.mir.frame.preserved } else { 0 };
            let safe = if free & preserved != 0 { free & preserved } else { free };
            if free & placed.bit() != 0 {
                place(self, candidate, placed);
            } else if safe & candidate.from.bit() != 0 {
                place(self, candidate, candidate.from);
            }
        }
        for candidate in &candidates {
            let free = self.free_for(candidate.value);
            if free != 0 {
                let reg = self.prefer(candidate.value, if free & !avoided != 0 { free & !avoided } else { free }, 0);
                place(self, candidate, reg);
            }
        }
        self.work.candidates = candidates;
        phis
    }

    /// The registers that a candidate could take, if it has none yet.
    #[inline]
    fn free_for(&self, value: VReg) -> u64 {
        let life = self.life(value);
        if life.is_homed() || life.reg.is_some() {
            0
        } else {
            self.available(value, self.natural_class(value), self.busy)
        }
    }

    /// Records every phi as defined. One that got no register starts in its slot.
    fn define_phis(&mut self) {
        self.mir.blocks[self.node].phi_operands().for_each(|position| self.finish_result(position));
    }
}
