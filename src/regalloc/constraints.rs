//! Fixed registers and clobbers, as of calls and divisions. One parallel move puts the inputs in place and the values
//! that must survive out of harm's way.

use smallvec::SmallVec;

use super::Allocator;
use super::instruction::Claims;
use super::moves::{Move, Place};
use crate::mir::{MachineInst, Role, VReg};
use crate::target::{FormId, FormTraits, Reg, registers_of};

impl Allocator<'_> {
    #[inline(never)]
    pub(super) fn meet_constraints(&mut self, inst: MachineInst) -> Claims {
        let form = self.machine.form(inst.form);
        let mut claims = Claims::default();
        (claims.reserved, claims.clobbered) = (form.clobbers, form.clobbers);
        // Sets of the registers whose values end here, are inputs that may be anywhere, and are already in place.
        let (mut dying, mut flexible, mut in_place, mut fixed_units) = (0, 0, 0, 0);
        for position in inst.operands() {
            let operand = self.mir.operands[position];
            if operand.role == Role::Clobbers {
                claims.clobbered |= self.mir.number(operand) as u64;
                // A call reads its inputs first, but inline assembly may not.
                claims.reserved |= if inst.form == FormId::ASSEMBLY { self.mir.number(operand) as u64 } else { 0 };
            }
            if !operand.role.is_virtual() {
                claims.unwinds |= operand.role == Role::Unwinds;
                continue;
            }
            let (value, held) = (operand.vreg(), self.life(operand.vreg()).reg);
            if operand.role.is_use() && self.ends_at(value, position) {
                dying |= held.bit();
            }
            let Some(fixed) = operand.class.fixed() else {
                flexible |= held.bit();
                continue;
            };
            let units = self.units(value, fixed);
            fixed_units |= units;
            claims.clobbered |= if operand.role.is_def() { units } else { 0 };
            claims.reserved |= if operand.role == Role::Def { 0 } else { units };
            if operand.role.is_use() {
                self.mir.operands[position].reg = fixed;
                in_place |= if held == fixed { held.bit() } else { 0 };
                self.work.resolver.push(Move {
                    result: value,
                    to: Place::Register(fixed),
                    value,
                    from: self.place_of(value),
                });
            }
        }
        let usable = self.mir.frame.allocatable | self.mir.frame.excluded;
        self.is_out_of_registers |= fixed_units & self.machine.allocatable & !usable != 0;
        self.mir.frame.written |= form.clobbers;
        let displaced = self.overlapping(claims.reserved) & !in_place;
        let threatened = self.overlapping(claims.clobbered) & !dying;
        let busy_before = self.busy;
        registers_of(dying & !flexible).for_each(|reg| _ = self.release(reg));
        let mut arrivals = SmallVec::<[(VReg, Reg, bool); 8]>::new();
        let mut taken = self.busy | claims.reserved;
        let mut movers: SmallVec<[Reg; 16]> = registers_of((displaced | threatened) & self.occupied).collect();
        if movers.len() > 1 {
            // This runs for each call, where `sort_by_number` would allocate.
            movers.sort_by_key(|reg| self.life(self.occupants[reg.index()]).next_use);
        }
        for reg in movers {
            let (value, is_displaced) = (self.occupants[reg.index()], displaced & reg.bit() != 0);
            let (survives, is_flexible) = (dying & reg.bit() == 0, flexible & reg.bit() != 0);
            let mut room = if survives {
                self.refuges(value, reg, taken | claims.clobbered, form.is(FormTraits::CALLS))
            } else {
                0
            };
            if room == 0 {
                room = if is_displaced && is_flexible {
                    self.available(value, self.natural_class(value), taken)
                } else {
                    0
                };
                if survives || room == 0 {
                    self.write_back(reg);
                }
            }
            if room != 0 {
                let to = self.prefer(value, room, 0);
                taken |= self.units(value, to);
                self.work.resolver.push(Move {
                    result: value,
                    to: Place::Register(to),
                    value,
                    from: Place::Register(reg),
                });
                arrivals.push((value, to, self.release(reg)));
            } else if is_displaced {
                self.release(reg);
            }
        }
        self.resolve_moves(busy_before);
        arrivals.into_iter().for_each(|(value, to, is_dirty)| self.assign(value, to, is_dirty));
        claims.locked = claims.reserved;
        claims
    }

    /// Moves an instruction's results out of excluded registers: to free ones, or else to memory.
    #[cold]
    pub(super) fn vacate_excluded(&mut self) {
        for reg in registers_of(self.overlapping(self.mir.frame.excluded)) {
            let value = self.occupants[reg.index()];
            match self.available(value, self.natural_class(value), self.busy) {
                0 => {
                    self.write_back(reg);
                    self.release(reg);
                }
                free => self.relocate(reg, self.prefer(value, free, 0)),
            }
        }
    }

    /// The registers outside `blocked` that are worth moving a value to.
    fn refuges(&self, value: VReg, reg: Reg, blocked: u64, is_call: bool) -> u64 {
        let (life, frame) = (self.life(value), &self.mir.frame);
        let is_wanted_soon = life.next_use < self.mir.blocks[self.node].operands.end;
        if life.is_constant && is_call || self.dirty & reg.bit() == 0 && !is_wanted_soon && is_call {
            return 0;
        }
        let unsaved = if self.cfg.nodes[self.node].is_cold { frame.preserved & !frame.written } else { 0 };
        self.available(value, self.natural_class(value), blocked | unsaved)
    }

    pub(super) fn place_of(&self, value: VReg) -> Place {
        match self.life(value) {
            life if life.reg.is_some() => Place::Register(life.reg),
            life if life.is_constant => Place::Recipe,
            _ => Place::Slot,
        }
    }
}
