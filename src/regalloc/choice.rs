//! Which register a value gets, and which value gives one up.

use super::Allocator;
use super::life::NEVER;
use crate::mir::VReg;
use crate::target::{Reg, registers_of};

/// How far hints are followed through phis and tied results.
const MAX_PARTNERS: usize = 4;
/// How many cold uses are skipped in looking for the next that matters.
const MAX_COLD_USES: usize = 4;

impl Allocator<'_> {
    /// The registers of `allowed` that the value could take without touching `blocked`.
    #[inline(always)]
    pub(super) fn available(&self, value: VReg, allowed: u64, blocked: u64) -> u64 {
        let blocked = blocked | !self.mir.frame.allocatable;
        if self.life(value).is_wide { self.shape(value).clear_of(allowed, blocked) } else { allowed & !blocked }
    }

    /// A free register of `allowed` outside `locked`, made so by eviction if need be. `recent` are good ones.
    #[inline]
    pub(super) fn take(&mut self, value: VReg, allowed: u64, locked: u64, recent: u64) -> Reg {
        match self.available(value, allowed, self.busy | locked) {
            0 => self.evict_for(value, allowed, locked),
            free => self.prefer(value, free, recent),
        }
    }

    /// The register of the phi, already placed, that the value flows into; and the one that it is hinted at.
    #[inline]
    pub(super) fn wishes(&self, value: VReg) -> (Reg, Reg) {
        let (mut life, mut hint) = (self.life(value), self.life(value).hint);
        for _ in 0..MAX_PARTNERS {
            let Some(partner) = self.work.liveness.lives.get(life.partner.0 as usize) else { break };
            if partner.first_reg.is_some() {
                return (partner.first_reg, hint);
            }
            (life, hint) = (partner, if hint.is_some() { hint } else { partner.hint });
        }
        (Reg::NONE, hint)
    }

    /// The best of the `free` registers. A preserved one costs a save the first time, which only a value that
    /// crosses calls repays.
    #[inline]
    pub(super) fn prefer(&self, value: VReg, free: u64, recent: u64) -> Reg {
        let ((placed, hint), frame) = (self.wishes(value), &self.mir.frame);
        if free & placed.bit() != 0 {
            return placed;
        }
        let narrow = |set: u64, better: u64| if set & better != 0 { set & better } else { set };
        let cheap = free & (!frame.preserved | frame.written);
        let suitable = if self.life(value).crosses_call { narrow(free, frame.preserved) } else { narrow(free, cheap) };
        let best = narrow(narrow(narrow(narrow(suitable, hint.bit()), recent), cheap), !frame.preserved);
        Reg::first_of(best)
    }

    #[inline(never)]
    fn evict_for(&mut self, value: VReg, allowed: u64, locked: u64) -> Reg {
        let score = |reg: Reg| {
            let victims = registers_of(self.overlapping(self.units(value, reg)));
            victims.map(|victim| self.distance(self.occupants[victim.index()], victim)).min()
        };
        let Some(reg) = registers_of(self.available(value, allowed, locked)).max_by_key(|&reg| score(reg)) else {
            self.is_out_of_registers = true;
            return Reg::first_of(allowed | 1 << 63);
        };
        for victim in registers_of(self.overlapping(self.units(value, reg))) {
            self.write_back(victim);
            self.release(victim);
        }
        reg
    }

    /// How long a value can do without its register. In a loop, a use behind us comes round again, and one after
    /// the loop is far off. A value that needs no store counts as farther.
    pub(super) fn distance(&self, value: VReg, reg: Reg) -> u64 {
        let (life, links) = (self.life(value), &self.work.liveness.links);
        let mut next = life.next_use;
        if !self.cfg.nodes[self.node].is_cold {
            for _ in 0..=MAX_COLD_USES {
                let Some(link) = links.get(next as usize).filter(|link| link.is_cold()) else { break };
                next = link.next();
            }
        }
        let mut distance = u64::from(next.saturating_sub(self.position));
        if let Some(inner) = self.cfg.loop_of(self.node) {
            let (start, end) = (self.mir.blocks[inner.header].operands.start, self.mir.blocks[inner.last].operands.end);
            if next >= end {
                let comes_round = (life.def < start || life.is_constant) && life.last_use >= start;
                distance = if comes_round {
                    u64::from(end - self.position + life.last_use - start)
                } else {
                    distance + u64::from(NEVER)
                };
            }
        }
        if self.dirty & reg.bit() == 0 { 2 * distance } else { distance }
    }
}
