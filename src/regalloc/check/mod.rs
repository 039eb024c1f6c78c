//! The allocator's checker: proves that allocated code computes what the selected code did.
//!
//! It knows nothing of the allocator. It takes a copy of the function before allocation, and then works in two steps.
//! [`rules`] looks at one instruction at a time: the selected ones are all still there, the others only move values,
//! and every register is one that its operand may have. [`flow`] then follows each value from where it is read back
//! to where it was made.

mod flow;
mod rules;

use std::fmt::Display;

use crate::analyze::Node;
use crate::error::{Error, Result};
use crate::index::IdVec;
use crate::ir::Type;
use crate::mir::{Listing, MachineBlock, MachineFunction, MachineInst, Operand, Role};
use crate::target::FormId;

/// The checker's working memory.
#[derive(Default)]
pub struct Checker {
    selected: Selected,
    flow: flow::Workspace,
}

/// The function as selection left it.
#[derive(Default)]
struct Selected {
    blocks: IdVec<Node, MachineBlock>,
    insts: Vec<MachineInst>,
    operands: Vec<Operand>,
}

/// The function before and after allocation.
#[derive(Clone, Copy)]
struct Subject<'a> {
    selected: &'a Selected,
    code: Listing<'a>,
}

impl Checker {
    /// Copies a function that is about to be allocated.
    pub fn remember(&mut self, mir: &MachineFunction) {
        (*self.selected.blocks).clone_from(&mir.blocks);
        self.selected.insts.clone_from(&mir.insts);
        self.selected.operands.clone_from(&mir.operands);
    }

    /// Checks the allocation of the function that was last remembered.
    pub fn run(&mut self, code: Listing<'_>) -> Result<()> {
        let subject = Subject { selected: &self.selected, code };
        rules::check(subject)?;
        self.flow.check(subject)
    }
}

impl Subject<'_> {
    fn ty(self, operand: Operand) -> Type {
        self.code.mir.registers[operand.vreg()].ty
    }

    /// The units of an operand's register, if it is in one.
    fn units(self, operand: Operand) -> u64 {
        if !operand.role.is_virtual() || !operand.reg.is_some() {
            return 0;
        }
        self.code.machine.shape_of(self.ty(operand)).units[operand.reg.index()]
    }

    /// If the instruction moves a value: the target's form for it, and the type that it moves.
    fn transfer(self, inst: MachineInst) -> Option<(FormId, Type)> {
        let ty = |operand: usize| self.ty(self.code.mir.operands_of(inst)[operand]);
        let info = |operand| self.code.machine.type_info(ty(operand));
        match inst.form {
            FormId::MOVE => Some((info(0).copy, ty(0))),
            FormId::SPILL => Some((info(0).spill, ty(0))),
            FormId::RELOAD => Some((info(1).reload, ty(1))),
            _ => None,
        }
    }

    /// The form that is emitted for an instruction.
    fn emitted_form(self, inst: MachineInst) -> FormId {
        self.transfer(inst).map_or(inst.form, |(form, _)| form)
    }

    /// The units that an instruction leaves with no value, unless they take a result.
    fn destroyed(self, inst: MachineInst) -> u64 {
        let Listing { mir, machine, .. } = self.code;
        let lists = mir.operands_of(inst).iter().filter(|operand| operand.role == Role::Clobbers);
        lists.fold(machine.form(self.emitted_form(inst)).clobbers, |all, &list| all | mir.number(list) as u64)
    }

    #[cold]
    fn fault(self, inst: MachineInst, what: impl Display) -> Error {
        Error::internal(format_args!("register allocation is wrong: `{}` {what}", self.code.inst(inst)))
    }
}
