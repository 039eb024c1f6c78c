//! Links each operand to the next use of its value and marks the last, and gathers what the allocator wants to know
//! in advance: hints, calls crossed, and each loop's pressure. The live sets are known by then.

use std::hint::select_unpredictable;

use super::life::{Link, NEVER, Position};
use super::liveness::{Liveness, MAX_BANKS, Mention, Row};
use crate::analyze::{Cfg, Node};
use crate::index::Id;
use crate::mir::{MachineFunction, Role, VReg};
use crate::target::{FormTraits, Machine, Reg};

/// What the hot blocks of a loop ask of the registers.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    /// The most values of each bank that are live at once. Only a hint: it wraps.
    pub pressure: [i16; MAX_BANKS],
    /// How often calls are made.
    pub calls: f32,
    /// Registers that instructions other than calls insist on.
    pub fixed: u64,
}

/// What an operand needs to know of its block.
#[derive(Clone, Copy)]
pub(super) struct Site {
    /// Where its operands end, and those of its first hot call.
    end: Position,
    first_call: Position,
    row: u32,
    is_cold: bool,
}

impl Liveness {
    #[inline(never)]
    pub(super) fn link(&mut self, cfg: &Cfg, mir: &MachineFunction) {
        let words = self.word_banks.len();
        self.links.resize(mir.operands.len(), Link::new(NEVER, false, false));
        self.sites.clear();
        self.sites.extend(mir.blocks.iter().zip(cfg.nodes.iter()).enumerate().map(|(node, (block, data))| Site {
            end: block.operands.end,
            first_call: NEVER,
            row: (node * words) as u32,
            is_cold: data.is_cold,
        }));
        mir.hot_calls.iter().rev().for_each(|&(node, call)| self.sites[node].first_call = call.end);
        self.link_uses(mir);
        self.link_definitions(mir);
    }

    fn link_uses(&mut self, mir: &MachineFunction) {
        let (lives, links, sites) = (self.lives.as_mut_slice(), self.links.as_mut_slice(), self.sites.as_slice());
        let (operands, live_out) = (mir.operands.as_slice(), self.live_out.as_slice());
        for &Mention { position, value, node } in self.uses.items().iter().rev() {
            let (life, site, operand) = (&mut lives[value.index()], &sites[node.index()], operands[position as usize]);
            let is_last_here = life.next_use >= site.end;
            let is_last = is_last_here & !Row(&live_out[site.row as usize..]).has(life);
            links[position as usize] = Link::new(life.next_use, site.is_cold, is_last);
            life.next_use = position;
            life.last_use = select_unpredictable(is_last, position, life.last_use);
            life.crosses_call |=
                is_last & (site.first_call <= position) & (life.first != node) & life.column().is_some();
            // A cold use gives a hint only to a value that goes nowhere else.
            let hints = operand.class.fixed().is_some() & (!site.is_cold | life.is_local());
            life.hint = select_unpredictable(hints, Reg(operand.class.0), life.hint);
            if operand.role == Role::TiedUse && is_last_here && life.partner == VReg::NONE {
                let result = operands[position as usize..].iter().find(|result| result.role == Role::TiedDef);
                life.partner = result.map_or(VReg::NONE, |result| result.vreg());
            }
        }
    }

    fn link_definitions(&mut self, mir: &MachineFunction) {
        let words = self.word_banks.len();
        self.crossing.clear();
        self.crossing.resize(words + 1, 0);
        let (lives, links, sites) = (self.lives.as_mut_slice(), self.links.as_mut_slice(), self.sites.as_slice());
        let (mut calls, mut next_call, crossing) = (&mir.hot_calls[..], NEVER, self.crossing.as_mut_slice());
        for &Mention { position, value, node } in self.definitions.items().iter().rev() {
            while let [earlier @ .., (caller, call)] = calls
                && call.start > position
            {
                let row = sites[caller.index()].row as usize;
                let through = self.live_in[row..][..words].iter().zip(&self.live_out[row..]);
                crossing.iter_mut().zip(through).for_each(|(crossing, (start, end))| *crossing |= start & end);
                (calls, next_call) = (earlier, call.end);
            }
            let (life, site) = (&mut lives[value.index()], &sites[node.index()]);
            let is_live_out = Row(&self.live_out[site.row as usize..]).has(life);
            let is_dead = (life.next_use >= site.end) & !is_live_out;
            links[position as usize] = Link::new(life.next_use, site.is_cold, is_dead);
            life.crosses_call |= !is_dead & (next_call <= site.end) & (is_live_out | (next_call <= life.last_use));
            life.crosses_call |= Row(crossing).has(life);
            crossing[(life.column as usize / 64).min(words)] &= !(1 << (life.column % 64));
            life.last_use = 0;
        }
    }

    /// Makes each input of a phi the phi's partner. An edge that closes a loop goes before a tied result.
    #[inline(never)]
    pub(super) fn pair_phis(&mut self, cfg: &Cfg, mir: &MachineFunction) {
        for (node, block) in mir.blocks.ids().zip(mir.blocks.iter()).rev().filter(|(_, block)| block.phis != 0) {
            for &edge in cfg.predecessors(node) {
                let inputs = &mir.operands[mir.edges[edge].arguments as usize..];
                for (phi, input) in mir.operands[block.phi_operands()].iter().zip(inputs) {
                    if input.role == Role::Argument {
                        let partner = &mut self.lives[input.vreg()].partner;
                        let is_better = (*partner == VReg::NONE) | (node <= cfg.edges[edge].from);
                        *partner = select_unpredictable(is_better, phi.vreg(), *partner);
                    }
                }
            }
        }
    }

    #[inline(never)]
    pub(super) fn find_demands(&mut self, machine: &Machine, cfg: &Cfg, mir: &MachineFunction) {
        for outermost in cfg.loops.iter().filter(|inner| inner.depth == 1) {
            let nodes = (outermost.header.0..outermost.last.0 + 1).map(Node);
            for node in nodes.filter(|&node| !cfg.nodes[node].is_cold) {
                let demand = self.demand_of(machine, mir, node, cfg.nodes[node].frequency);
                self.demands[cfg.nodes[node].in_loop].include(demand);
            }
        }
        for inner in cfg.loops.ids() {
            let demand = self.demands[inner];
            if let Some(outer) = self.demands.get_mut(cfg.loops[inner].parent.index()) {
                outer.include(demand);
            }
        }
    }

    /// Counts the live values from the block's end backward. Each bank's count is a lane of one number.
    #[inline]
    fn demand_of(&self, machine: &Machine, mir: &MachineFunction, node: Node, frequency: f32) -> Demand {
        let (block, mut demand) = (&mir.blocks[node], Demand::default());
        let lane = |bank: u8| 16 * (usize::from(bank) % MAX_BANKS);
        let at_end = self.word_banks.iter().zip(&self.live_out[self.row_start(node)..]);
        let mut live =
            at_end.fold(0u64, |live, (&bank, out)| live.wrapping_add(u64::from(out.count_ones()) << lane(bank)));
        let mut pass = |positions: std::ops::Range<usize>, demand: &mut Demand| {
            for (operand, link) in mir.operands[positions.clone()].iter().zip(&self.links[positions]) {
                let (is_use, is_def) =
                    (operand.role.is_use() & link.is_last(), operand.role.is_def() & !link.is_last());
                let life = self.lives.get(select_unpredictable(is_use | is_def, operand.vreg().index(), 0));
                let change = i64::from(is_use) - i64::from(is_def);
                live = live.wrapping_add_signed(change << life.map_or(0, |life| lane(life.bank)));
            }
            demand.note_pressure(std::array::from_fn(|bank| (live >> lane(bank as u8)) as i16));
        };
        pass(block.arguments as usize..block.operands.end as usize, &mut demand);
        for inst in mir.insts[block.insts.range()].iter().rev() {
            pass(inst.operands(), &mut demand);
            let form = machine.form(inst.form);
            if form.is(FormTraits::CALLS) {
                demand.calls += frequency;
            } else if form.is(FormTraits::CONSTRAINED) {
                let fixed = mir.operands_of(*inst).iter().filter_map(|operand| operand.class.fixed());
                demand.fixed |= fixed.fold(form.clobbers, |all, fixed| all | fixed.bit());
            }
        }
        demand
    }
}

impl Demand {
    #[inline]
    fn note_pressure(&mut self, live: [i16; MAX_BANKS]) {
        self.pressure = std::array::from_fn(|bank| self.pressure[bank].max(live[bank]));
    }

    #[inline]
    fn include(&mut self, other: Self) {
        self.note_pressure(other.pressure);
        self.calls += other.calls;
        self.fixed |= other.fixed;
    }
}
