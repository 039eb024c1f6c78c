//! The register allocator: one forward pass over SSA form, in the order of the blocks.
//!
//! At any point a live value is in one register, in its stack slot, or in both. When registers run out, the value
//! whose next use is farthest gives its own up. A block starts from the state of its hottest predecessor, and a
//! loop's header picks its registers by how much the loop uses each value ([`entry`]). Once every block is done,
//! each edge gets the moves that turn one state into the other ([`edges`]).
//!
//! A value never changes, so one store serves all its reloads. The pass notes each place where the only copy of a
//! value was about to be lost. Afterwards the value is stored either at all of those or once at its definition,
//! whichever runs less often, and values that are never live together share a slot ([`slots`]).
//!
//! An edge to a landing pad starts from the state within the call, in which only preserved registers hold anything.
//!
//! Nothing that the allocator inserts changes live flags.

mod check;
mod choice;
mod constraints;
mod edges;
mod entry;
mod instruction;
mod life;
mod links;
mod liveness;
mod moves;
mod slots;
mod state;

use crate::analyze::{Cfg, Node};
use crate::error::{Error, Result};
use crate::index::{IdVec, Span};
use crate::ir::Value;
use crate::mir::{MachineFunction, MachineInst, Operand, Role, VReg};
use crate::target::{FormId, Machine, Reg, RegisterShape};
pub use check::Checker;
use life::{Life, Position};
pub use liveness::Liveness;

/// A value that is in memory somewhere.
#[derive(Clone, Copy)]
struct Spill {
    value: VReg,
    /// How often it would be stored, were that done only where its register is lost.
    late_stores: f32,
    /// It is stored once, where it is defined.
    is_stored_early: bool,
}

/// The allocator's working memory.
#[derive(Default)]
pub struct Workspace {
    pub liveness: Liveness,
    insts: Vec<MachineInst>,
    /// What the registers of all `states` hold.
    held: Vec<VReg>,
    states: IdVec<Node, state::States>,
    /// The state within the call of each `invoke`, in order.
    unwinding: Vec<(Node, state::State)>,
    spills: Vec<Spill>,
    /// The stores in `insts` that are dropped if their value is stored early.
    late_stores: Vec<(u32, Node)>,
    /// The value that has each column of the live sets at present.
    owners: Vec<VReg>,
    candidates: Vec<entry::Candidate>,
    resolver: moves::Resolver,
    transfers: Vec<edges::Transfer>,
    slots: slots::SlotSharing,
}

struct Allocator<'a> {
    machine: &'static Machine,
    cfg: &'a Cfg,
    /// These two are moved in, which spares each access a load.
    mir: MachineFunction,
    work: Workspace,
    optimizes: bool,
    /// The value in each occupied register, and for each other busy unit the register that covers it.
    occupants: [VReg; 64],
    covering: [Reg; 64],
    /// The registers that hold values, and all their units.
    occupied: u64,
    busy: u64,
    /// The registers whose values are not in memory.
    dirty: u64,
    node: Node,
    position: Position,
    origin: Value,
    flags_live: bool,
    is_out_of_registers: bool,
}

impl Workspace {
    /// [`Self::liveness`] must have been run.
    pub fn run(
        &mut self,
        machine: &'static Machine,
        cfg: &Cfg,
        mir: &mut MachineFunction,
        optimizes: bool,
    ) -> Result<()> {
        self.insts.clear();
        self.held.clear();
        self.states.resize(cfg.nodes.len(), Default::default());
        self.unwinding.clear();
        self.spills.clear();
        self.late_stores.clear();
        self.owners.resize(self.liveness.columns(), VReg::NONE);
        self.resolver.reset();
        let mut allocator = Allocator {
            machine,
            cfg,
            mir: std::mem::take(mir),
            work: std::mem::take(self),
            optimizes,
            occupants: [VReg::NONE; 64],
            covering: [Reg::NONE; 64],
            occupied: 0,
            busy: 0,
            dirty: 0,
            node: Node(0),
            position: 0,
            origin: Value::NONE,
            flags_live: false,
            is_out_of_registers: false,
        };
        allocator.allocate_blocks();
        allocator.plan_edges();
        allocator.choose_stores();
        allocator.assign_slots();
        allocator.place_stores();
        allocator.resolve_edges();
        (*self, *mir) = (allocator.work, allocator.mir);
        std::mem::swap(&mut self.insts, &mut mir.insts);
        if allocator.is_out_of_registers {
            return Err(Error::unsupported("an instruction that needs more registers than are left to allocate"));
        }
        Ok(())
    }
}

impl Allocator<'_> {
    #[inline(never)]
    fn allocate_blocks(&mut self) {
        let selected = std::mem::take(&mut self.mir.insts);
        for node in self.cfg.nodes.ids() {
            let (block, first) = (self.mir.blocks[node], self.work.insts.len());
            (self.node, self.position, self.flags_live) = (node, block.operands.start, false);
            self.on_way_to(node, Self::enter_block);
            selected[block.insts.range()].iter().for_each(|&inst| self.allocate_inst(inst));
            self.work.states[node].exit = self.save_state(self.occupied);
            for position in block.arguments..block.operands.end {
                let operand = self.mir.operands[position as usize];
                if operand.role == Role::Argument {
                    let link = self.work.liveness.links[position as usize];
                    self.life_mut(operand.vreg()).pass_use(position, link);
                }
            }
            self.mir.blocks[node].insts = Span::new(first, self.work.insts.len());
        }
        self.release_all();
        self.mir.insts = selected;
    }

    /// Does work for the edges to a node. Those to a landing pad must leave the exception's registers alone.
    #[inline]
    fn on_way_to(&mut self, node: Node, work: impl FnOnce(&mut Self)) {
        let allocatable = self.mir.frame.allocatable;
        if self.cfg.nodes[node].is_pad {
            self.mir.frame.allocatable &= !self.machine.exception_units();
        }
        work(self);
        self.mir.frame.allocatable = allocatable;
    }

    #[inline]
    fn life(&self, value: VReg) -> &Life {
        &self.work.liveness.lives[value]
    }

    #[inline]
    fn life_mut(&mut self, value: VReg) -> &mut Life {
        &mut self.work.liveness.lives[value]
    }

    #[inline]
    fn shape(&self, value: VReg) -> &'static RegisterShape {
        &self.machine.shapes[usize::from(self.life(value).shape)]
    }

    /// The units that a value takes in a register.
    #[inline]
    fn units(&self, value: VReg, reg: Reg) -> u64 {
        self.life(value).units(self.machine, reg)
    }

    /// Every register that may hold a value.
    #[inline]
    fn natural_class(&self, value: VReg) -> u64 {
        self.machine.class(self.life(value).class)
    }

    /// The record of a value that needs a slot.
    fn spill_of(&mut self, value: VReg) -> &mut Spill {
        let life = &mut self.work.liveness.lives[value];
        if life.spill == u32::MAX {
            life.spill = self.work.spills.len() as u32;
            self.work.spills.push(Spill { value, late_stores: 0.0, is_stored_early: false });
        }
        &mut self.work.spills[life.spill as usize]
    }

    /// Makes sure that the value in a register is in memory too.
    fn write_back(&mut self, reg: Reg) {
        if self.dirty & reg.bit() != 0 {
            self.dirty &= !reg.bit();
            let value = self.occupants[reg.index()];
            self.spill_of(value).late_stores += self.cfg.nodes[self.node].frequency;
            self.work.late_stores.push((self.work.insts.len() as u32, self.node));
            self.emit_store(value, value, reg);
        }
    }

    #[inline]
    fn emit(&mut self, form: FormId, operands: [(Role, VReg, Reg); 2]) {
        let (first, operand) = (self.mir.operands.len() as u32, |(role, value, reg): (Role, VReg, Reg)| Operand {
            reg,
            ..Operand::new(role, value.0)
        });
        self.mir.operands.extend_from_slice(&[operand(operands[0]), operand(operands[1])]);
        self.work.insts.push(MachineInst { form, count: 2, flags_live: self.flags_live, first, origin: self.origin });
    }

    fn emit_move(&mut self, result: VReg, to: Reg, value: VReg, from: Reg) {
        self.mir.frame.written |= self.units(result, to);
        self.emit(FormId::MOVE, [(Role::Def, result, to), (Role::Use, value, from)]);
    }

    /// Stores `value` in the slot of `owner`.
    fn emit_store(&mut self, owner: VReg, value: VReg, from: Reg) {
        self.emit(FormId::SPILL, [(Role::MemoryDef, owner, Reg::NONE), (Role::Use, value, from)]);
    }

    /// Fetches a value that is in no register: from its slot, or by its recipe.
    fn emit_load(&mut self, value: VReg, to: Reg) {
        self.mir.frame.written |= self.units(value, to);
        let Some(recipe) = self.mir.constants.get(self.mir.registers[value].constant as usize) else {
            return self.emit(FormId::RELOAD, [(Role::Def, value, to), (Role::UseMemory, value, Reg::NONE)]);
        };
        let inst = if self.flags_live { recipe.keeping_flags } else { recipe.best };
        let first =
            Span::append(&mut self.mir.operands, self.mir.constant_operands[inst.operands()].iter().copied()).start;
        let result = &mut self.mir.operands[first as usize];
        (result.value, result.reg) = (value.0, to);
        self.work.insts.push(MachineInst { first, flags_live: self.flags_live, origin: self.origin, ..inst });
    }
}
