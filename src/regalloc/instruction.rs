//! Registers for one instruction: its uses, then the results that are tied to them or come early, then the others.

use std::ops::Range;

use super::{Allocator, Liveness};
use crate::index::Id;
use crate::ir::SlotId;
use crate::mir::{MachineInst, Operand, Role, VReg};
use crate::target::{FormTraits, Reg, registers_of};

/// What is settled of the instruction in hand. Its numbers are sets of units, but for `dying`.
#[derive(Default)]
pub(super) struct Claims {
    /// Holding an input, or kept for a result that is written early.
    pub locked: u64,
    /// Not for inputs that could go elsewhere.
    pub reserved: u64,
    /// Destroyed by the instruction.
    pub clobbered: u64,
    /// The instruction is a call that may unwind to a landing pad.
    pub unwinds: bool,
    /// Taken by results.
    results: u64,
    /// The registers whose values end here.
    dying: u64,
}

/// What a look at an instruction's operands has found.
struct Survey {
    /// Some input is not where it must be.
    is_missing: bool,
    /// Some result is tied or early.
    has_special_results: bool,
    /// The positions from the first result to the last.
    results: Range<usize>,
}

impl Allocator<'_> {
    #[inline(never)]
    pub(super) fn allocate_inst(&mut self, inst: MachineInst) {
        (self.position, self.origin, self.flags_live) = (inst.first, inst.origin, inst.flags_live);
        let (form, operands) = (self.machine.form(inst.form), inst.operands());
        let exchanged =
            if form.is(FormTraits::COMMUTES) && self.optimizes { self.commute(operands.clone()) } else { None };
        let is_constrained = form.is(FormTraits::CONSTRAINED.with(FormTraits::CALLS).with(FormTraits::RETURNS));
        let mut claims = if is_constrained { self.meet_constraints(inst) } else { Claims::default() };
        let survey = self.take_inputs(operands.clone(), &mut claims);
        if survey.is_missing {
            self.fetch_inputs(operands.clone(), &mut claims);
        }
        if survey.has_special_results {
            self.place_special_results(operands.clone(), survey.results.clone(), &mut claims);
        }
        let dying = claims.dying & self.occupied;
        registers_of(dying).for_each(|reg| _ = self.release(reg));
        if is_constrained {
            self.finish_constrained(inst, survey.results, &mut claims, dying);
        } else if survey.results.len() == 1 {
            let position = survey.results.start;
            self.place_result(position, &mut claims, dying);
            self.work.insts.push(inst);
            self.finish_result(position);
        } else if survey.results.is_empty() {
            self.work.insts.push(inst);
        } else {
            let good = if form.is(FormTraits::PAIRS) { self.free_pair(operands.start) } else { dying };
            self.place_results(inst, survey.results, &mut claims, good);
        }
        // Each value's chain of uses still runs through the positions that it had at first.
        if let Some((first, second)) = exchanged {
            self.work.liveness.links.swap(first, second);
        }
    }

    /// Passes each use, and gives the inputs the registers that they are in already.
    #[inline(always)]
    fn take_inputs(&mut self, operands: Range<usize>, claims: &mut Claims) -> Survey {
        let Liveness { lives, links, .. } = &mut self.work.liveness;
        let mut survey = Survey { is_missing: false, has_special_results: false, results: operands.end..0 };
        let linked = self.mir.operands[operands.clone()].iter_mut().zip(&links[operands.clone()]);
        for (position, (operand, &link)) in operands.zip(linked) {
            if operand.role.is_use() {
                let life = &mut lives[operand.vreg()];
                life.pass_use(position as u32, link);
                claims.dying |= life.reg.bit() * u64::from(life.ends_at(link, self.node));
                if operand.reg.is_some() {
                    continue;
                }
                if operand.role.is_register_use() && self.machine.class(operand.class) & life.reg.bit() != 0 {
                    operand.reg = life.reg;
                    claims.locked |= life.units(self.machine, life.reg);
                } else {
                    survey.is_missing = true;
                }
            } else if operand.role.is_def() {
                survey.results = survey.results.start.min(position)..position + 1;
                survey.has_special_results |= matches!(operand.role, Role::TiedDef | Role::EarlyDef);
            }
        }
        survey
    }

    #[inline(never)]
    fn finish_constrained(&mut self, inst: MachineInst, results: Range<usize>, claims: &mut Claims, recent: u64) {
        registers_of(self.overlapping(claims.clobbered)).for_each(|reg| _ = self.release(reg));
        if claims.unwinds {
            let state = self.save_state(self.occupied);
            self.work.unwinding.push((self.node, state));
        }
        self.place_results(inst, results.clone(), claims, recent);
        // Those that will cross a call leave their fixed registers.
        for position in results.take(if self.optimizes { usize::MAX } else { 0 }) {
            let Operand { role, value, reg, .. } = self.mir.operands[position];
            let (value, preserved) = (VReg(value), self.mir.frame.preserved);
            if role.is_def() && self.life(value).crosses_call && self.life(value).reg.bit() & !preserved != 0 {
                let safe = self.available(value, self.natural_class(value), self.busy | !preserved);
                if safe != 0 {
                    self.relocate(reg, self.prefer(value, safe, 0));
                }
            }
        }
        if self.busy & self.mir.frame.excluded != 0 {
            self.vacate_excluded();
        }
    }

    /// Whether the operand at `position` is the last that wants the value in a register.
    #[inline]
    pub(super) fn ends_at(&self, value: VReg, position: usize) -> bool {
        self.life(value).ends_at(self.work.liveness.links[position], self.node)
    }

    /// Exchanges the inputs if that saves a copy of the tied one, or lets a spilled one be read from memory.
    /// Gives their positions if it does.
    #[inline(never)]
    fn commute(&mut self, operands: Range<usize>) -> Option<(usize, usize)> {
        let mut inputs = operands.clone().filter(|&position| self.mir.operands[position].role <= Role::TiedUse);
        let (first, second) = (inputs.next()?, inputs.next()?);
        let (a, b) = (self.mir.operands[first], self.mir.operands[second]);
        let (in_a, in_b) = (self.life(a.vreg()).reg, self.life(b.vreg()).reg);
        let is_free = |operand: Operand, position, reg: Reg| reg.is_some() && self.ends_at(operand.vreg(), position);
        let is_better = match a.role {
            _ if a.value == b.value => false,
            Role::TiedUse if is_free(a, first, in_a) => {
                let result = self.mir.operands[operands].iter().find(|operand| operand.role == Role::TiedDef);
                let wish = result.map_or((Reg::NONE, Reg::NONE), |result| self.wishes(result.vreg()));
                is_free(b, second, in_b)
                    && (a.class.fixed() == Some(in_b)
                        || a.class.fixed().is_none() && (wish.0 == in_b || wish.0 != in_a && wish.1 == in_b))
            }
            Role::TiedUse => {
                is_free(b, second, in_b) || in_a.is_some() && self.life(b.vreg()).is_constant && !in_b.is_some()
            }
            _ => !in_a.is_some() && in_b.is_some(),
        };
        if is_better {
            (self.mir.operands[first].value, self.mir.operands[second].value) = (b.value, a.value);
            self.work.liveness.links.swap(first, second);
        }
        is_better.then_some((first, second))
    }

    /// Brings each input that is not yet where it must be.
    #[inline(never)]
    fn fetch_inputs(&mut self, operands: Range<usize>, claims: &mut Claims) {
        for position in operands.clone() {
            let operand = self.mir.operands[position];
            if operand.role == Role::UseMemory {
                self.put_in_memory(operand.vreg(), claims);
            }
            if !operand.role.is_register_use() || operand.reg.is_some() {
                continue;
            }
            let (value, allowed) = (operand.vreg(), self.machine.class(operand.class));
            if allowed & !(claims.locked | claims.reserved) & self.mir.frame.allocatable == 0 {
                self.make_way(operands.clone(), value, allowed, claims);
            }
            let held = self.life(value).reg;
            if operand.role == Role::UseEither && !held.is_some() && self.reads_from_slot(operand, position, claims) {
                self.mir.operands[position].role = Role::UseMemory;
                continue;
            }
            let reg = if allowed & held.bit() != 0 {
                held
            } else if held.is_some() {
                let reg = self.take(value, allowed, claims.locked | claims.reserved | self.units(value, held), 0);
                self.emit_move(value, reg, value, held);
                reg
            } else {
                // A tied input is loaded straight into the result's register.
                let is_tied = |result: &&Operand| {
                    result.role == Role::TiedDef && operands.start + usize::from(result.detail) == position
                };
                let result = self.mir.operands[operands.clone()].iter().find(is_tied).map(|result| result.vreg());
                let blocked = claims.locked | claims.reserved | result.map_or(0, |_| claims.clobbered);
                let reg = self.take(result.unwrap_or(value), allowed, blocked, 0);
                self.emit_load(value, reg);
                if result.is_none() {
                    self.assign(value, reg, false);
                }
                reg
            };
            self.mir.operands[position].reg = reg;
            claims.locked |= self.units(value, reg);
        }
        claims.dying = 0;
        self.take_inputs(operands, claims);
    }

    /// Other inputs have every register of a narrow class that `value` needs. Moves one that can do without.
    #[cold]
    fn make_way(&mut self, operands: Range<usize>, value: VReg, allowed: u64, claims: &mut Claims) {
        if allowed & self.life(value).reg.bit() != 0 {
            return;
        }
        for from in registers_of(allowed & self.occupied & !(claims.reserved | claims.results)) {
            let (other, blocked) = (self.occupants[from.index()], claims.locked | claims.reserved);
            let users = self.mir.operands[operands.clone()].iter().filter(|operand| operand.reg == from);
            let elsewhere = users.fold(self.natural_class(other), |set, user| set & self.machine.class(user.class));
            if self.available(other, elsewhere & !allowed, blocked) != 0 {
                let to = self.take(other, elsewhere & !allowed, blocked, 0);
                self.relocate(from, to);
                let users = self.mir.operands[operands].iter_mut().filter(|operand| operand.reg == from);
                users.for_each(|user| user.reg = to);
                claims.locked = claims.locked & !self.units(other, from) | self.units(other, to);
                claims.dying ^= if claims.dying & from.bit() != 0 { from.bit() | to.bit() } else { 0 };
                return;
            }
        }
    }

    /// Moves the value in `from` to a free register.
    pub(super) fn relocate(&mut self, from: Reg, to: Reg) {
        let value = self.occupants[from.index()];
        self.emit_move(value, to, value, from);
        let was_dirty = self.release(from);
        self.assign(value, to, was_dirty);
    }

    /// Whether a spilled input is better read in place: if it is not wanted again soon, or no register is free.
    fn reads_from_slot(&self, operand: Operand, position: usize, claims: &Claims) -> bool {
        let register = &self.mir.registers[operand.vreg()];
        let is_wanted_soon = self.work.liveness.links[position].next() < self.mir.blocks[self.node].arguments;
        !register.is_constant()
            && u32::from(operand.detail) <= self.machine.slot_bytes(register.ty)
            && (!is_wanted_soon
                || self.available(operand.vreg(), self.machine.class(operand.class), self.busy | claims.locked) == 0)
    }

    fn put_in_memory(&mut self, value: VReg, claims: &Claims) {
        let life = *self.life(value);
        if life.is_constant {
            let reg = self.take(value, self.natural_class(value), claims.locked | claims.reserved, 0);
            self.spill_of(value);
            self.emit_load(value, reg);
            self.emit_store(value, value, reg);
        } else if life.reg.is_some() {
            self.write_back(life.reg);
        }
    }

    /// A tied result takes its input's register. If the input lives on, or another result must go there, one of
    /// the two gets a copy.
    #[inline(never)]
    fn place_special_results(&mut self, operands: Range<usize>, results: Range<usize>, claims: &mut Claims) {
        for position in results {
            let operand = self.mir.operands[position];
            let (result, allowed) = (operand.vreg(), self.machine.class(operand.class));
            let reg = match (operand.role, operand.class.fixed()) {
                (Role::TiedDef | Role::EarlyDef, Some(fixed)) => fixed,
                (Role::EarlyDef, None) => {
                    if allowed & !claims.locked & self.mir.frame.allocatable == 0 {
                        self.make_way(operands.clone(), result, allowed, claims);
                    }
                    self.take(result, allowed, claims.locked | claims.clobbered | claims.results, 0)
                }
                (Role::TiedDef, None) => {
                    self.tie(result, allowed, operands.start + usize::from(operand.detail), claims)
                }
                _ => continue,
            };
            self.mir.operands[position].reg = reg;
            let units = self.units(result, reg);
            claims.results |= units;
            claims.locked |= units;
        }
    }

    fn tie(&mut self, result: VReg, allowed: u64, input: usize, claims: &mut Claims) -> Reg {
        let (value, reg) = (self.mir.operands[input].vreg(), self.mir.operands[input].reg);
        let lives_on = self.occupied & !claims.dying & reg.bit() != 0;
        let is_spoken_for = (claims.results | claims.clobbered) & self.units(result, reg) != 0;
        if !lives_on && !is_spoken_for {
            return reg;
        }
        let blocked = claims.locked | claims.clobbered;
        let can_stay = lives_on && !is_spoken_for;
        let has_room = self.available(result, allowed, self.busy | blocked) != 0;
        if can_stay && !has_room && self.is_farthest(reg, self.available(result, allowed, blocked)) {
            self.write_back(reg);
            self.release(reg);
            return reg;
        }
        // If the result belongs in this very register, it is the input that moves.
        if can_stay && self.wishes(result).0 == reg {
            let other = self.take(value, self.natural_class(value), blocked, 0);
            self.relocate(reg, other);
            claims.locked |= self.units(value, other);
            return reg;
        }
        let copy = self.take(result, allowed, blocked, 0);
        self.emit_move(value, copy, value, reg);
        self.mir.operands[input].reg = copy;
        copy
    }

    /// A free even register and the next, for the result at `position` and the one after it.
    fn free_pair(&self, position: usize) -> u64 {
        let (operand, frame) = (self.mir.operands[position], &self.mir.frame);
        let unsaved =
            if self.life(operand.vreg()).crosses_call { !frame.preserved } else { frame.preserved & !frame.written };
        let free = self.available(operand.vreg(), self.machine.class(operand.class), self.busy | unsaved);
        let number = |reg: Reg| self.shape(operand.vreg()).numbers[reg.index()];
        let is_pair = |&low: &Reg| number(low) % 2 == 0 && number(Reg(low.0 + 1)) == number(low) + 1;
        registers_of(free & free >> 1).find(is_pair).map_or(0, |low| 3 << low.0)
    }

    fn is_farthest(&self, reg: Reg, rivals: u64) -> bool {
        let distance = |reg: Reg| self.distance(self.occupants[reg.index()], reg);
        registers_of(self.overlapping(rivals)).all(|rival| distance(rival) <= distance(reg))
    }

    /// Places the results among the operands at `positions`, and appends the instruction.
    #[inline(never)]
    fn place_results(&mut self, inst: MachineInst, positions: Range<usize>, claims: &mut Claims, recent: u64) {
        for position in positions.clone() {
            if self.mir.operands[position].role.is_def() {
                self.place_result(position, claims, recent);
            }
        }
        self.work.insts.push(inst);
        for position in positions {
            if self.mir.operands[position].role.is_def() {
                self.finish_result(position);
            }
        }
    }

    #[inline(always)]
    fn place_result(&mut self, position: usize, claims: &mut Claims, recent: u64) {
        let operand = self.mir.operands[position];
        if operand.role == Role::MemoryDef {
            return;
        }
        let (result, blocked) = (operand.vreg(), claims.results | claims.clobbered);
        let reg = match (operand.reg, operand.class.fixed()) {
            (Reg::NONE, None) => self.take(result, self.machine.class(operand.class), blocked, recent),
            (chosen, fixed) => fixed.unwrap_or(chosen),
        };
        self.mir.operands[position].reg = reg;
        claims.results |= self.units(result, reg);
        self.assign(result, reg, true);
    }

    /// Records a result of the last instruction, or a phi. An unused one gives its register up.
    #[inline(always)]
    pub(super) fn finish_result(&mut self, position: usize) {
        let operand = self.mir.operands[position];
        self.note_definition(operand.vreg(), operand.reg);
        if self.work.liveness.links[position].is_last() && operand.reg.is_some() {
            self.release(operand.reg);
        }
    }

    /// Records a new value, which is in `reg`, or else in its slot, from here on.
    #[inline(always)]
    fn note_definition(&mut self, value: VReg, reg: Reg) {
        let life = &mut self.work.liveness.lives[value];
        (life.first_reg, life.stored_after) = (reg, self.work.insts.len() as u32);
        let (partner, is_homed) = (life.partner, life.is_homed());
        if let Some(column) = life.column() {
            self.work.owners[column] = value;
        }
        if let Some(partner) =
            self.work.liveness.lives.get_mut(partner.index()).filter(|partner| !partner.hint.is_some())
        {
            partner.hint = reg;
        }
        if (is_homed || !reg.is_some()) && self.mir.registers[value].slot == SlotId::NONE {
            self.spill_of(value).is_stored_early = true;
            self.dirty &= !reg.bit();
        }
    }
}
