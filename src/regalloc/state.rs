//! Which value is in which register: now, and at the places where edges start and end.

use super::Allocator;
use crate::analyze::Edge;
use crate::mir::VReg;
use crate::target::{Reg, registers_of};

/// Occupants are copied and compared this many at a time, which takes a few vector instructions.
const CHUNK: usize = 16;

/// A copy of the allocator's fields of the same names.
#[derive(Clone, Copy, Default)]
pub(super) struct State {
    /// Where the occupants start in [`Workspace::held`](super::Workspace): whole chunks, to the last occupied register.
    start: u32,
    pub occupied: u64,
    pub busy: u64,
    pub dirty: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct States {
    /// Without the phis, and only if the block has more than one predecessor.
    pub entry: State,
    pub exit: State,
}

impl State {
    #[inline]
    pub fn occupant(&self, held: &[VReg], reg: Reg) -> VReg {
        held[self.start as usize + reg.index()]
    }

    #[inline]
    pub fn occupants<'a>(&self, held: &'a [VReg]) -> &'a [VReg] {
        &held[self.start as usize..]
    }

    /// The registers that hold the same here as in `occupants`, of which `occupied` are in use.
    #[inline]
    pub fn shared(&self, held: &[VReg], occupants: &[VReg], occupied: u64) -> u64 {
        let (mut same, both) = (0, self.occupied & occupied);
        let chunks = self.occupants(held).as_chunks::<CHUNK>().0.iter().zip(occupants.as_chunks::<CHUNK>().0);
        for (first, (ours, theirs)) in (0..64).step_by(CHUNK).zip(chunks) {
            let equal =
                (0..CHUNK).fold(0u32, |equal, index| equal | (u32::from(ours[index] == theirs[index]) << index));
            same |= u64::from(equal) << first;
            if both >> first >> CHUNK == 0 {
                break;
            }
        }
        same & both
    }

    /// The register that holds `value`, if any. `guess` is tried first.
    #[inline]
    pub fn find(&self, held: &[VReg], value: VReg, guess: Reg) -> Reg {
        if self.occupied & guess.bit() != 0 && self.occupant(held, guess) == value {
            return guess;
        }
        registers_of(self.occupied).find(|&reg| self.occupant(held, reg) == value).unwrap_or(Reg::NONE)
    }
}

impl Allocator<'_> {
    #[inline(always)]
    pub(super) fn assign(&mut self, value: VReg, reg: Reg, is_dirty: bool) {
        let life = &mut self.work.liveness.lives[value];
        (life.reg, life.hint) = (reg, reg);
        let units = life.units(self.machine, reg);
        if life.is_wide {
            registers_of(units).for_each(|unit| self.covering[unit.index()] = reg);
        }
        self.occupants[reg.index()] = value;
        self.occupied |= reg.bit();
        self.busy |= units;
        self.mir.frame.written |= units;
        self.dirty |= if is_dirty { reg.bit() } else { 0 };
    }

    /// Forgets what a register holds. Gives whether that was the only copy.
    #[inline(always)]
    pub(super) fn release(&mut self, reg: Reg) -> bool {
        let (life, was_dirty) =
            (&mut self.work.liveness.lives[self.occupants[reg.index()]], self.dirty & reg.bit() != 0);
        life.reg = Reg::NONE;
        self.busy &= !life.units(self.machine, reg);
        self.occupied &= !reg.bit();
        self.dirty &= !reg.bit();
        was_dirty
    }

    #[inline]
    pub(super) fn release_all(&mut self) {
        let lives = &mut self.work.liveness.lives;
        registers_of(self.occupied).for_each(|reg| lives[self.occupants[reg.index()]].reg = Reg::NONE);
        (self.occupied, self.busy, self.dirty) = (0, 0, 0);
    }

    /// The occupied registers that have a unit in `units`.
    #[inline]
    pub(super) fn overlapping(&self, units: u64) -> u64 {
        let within = registers_of(units & self.busy & !self.occupied);
        within.fold(units & self.occupied, |set, unit| set | self.covering[unit.index()].bit())
    }

    /// Copies the state of some of the occupied registers. It counts the units of all as busy.
    #[inline]
    pub(super) fn save_state(&mut self, occupied: u64) -> State {
        let start = self.work.held.len() as u32;
        self.work.held.extend_from_slice(&self.occupants[..CHUNK]);
        if occupied >> CHUNK != 0 {
            self.work.held.extend_from_slice(&self.occupants[CHUNK..(occupied.ilog2() as usize / CHUNK + 1) * CHUNK]);
        }
        State { start, occupied, busy: self.busy, dirty: self.dirty & occupied }
    }

    /// The state from which an edge starts.
    #[inline]
    pub(super) fn state_before(&self, edge: &Edge) -> &State {
        if self.cfg.nodes[edge.to].is_pad {
            return &self.work.unwinding[self.work.unwinding.partition_point(|entry| entry.0 < edge.from)].1;
        }
        &self.work.states[edge.from].exit
    }
}
