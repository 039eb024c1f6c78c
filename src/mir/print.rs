//! Machine IR as text, for `-print-after` and for error messages.

use std::fmt::{self, Display, Formatter};

use super::{MachineFunction, MachineInst, Operand, Role, VReg};
use crate::analyze::{Cfg, EdgeId, Node};
use crate::ir::{Function, Module, SlotId, SymbolId};
use crate::target::Machine;

#[derive(Clone, Copy)]
pub struct Listing<'a> {
    pub mir: &'a MachineFunction,
    pub cfg: &'a Cfg,
    pub function: &'a Function,
    pub module: &'a Module,
    pub machine: &'static Machine,
}

/// What one line of a listing shows.
#[derive(Clone, Copy, Debug)]
pub enum Line {
    Constant(VReg),
    Block(Node),
    Inst(MachineInst),
    Edge(EdgeId),
    EdgeInst(MachineInst),
}

impl Listing<'_> {
    pub fn inst(self, inst: MachineInst) -> impl Display {
        fmt::from_fn(move |f| self.write_inst(f, inst, &self.mir.operands))
    }

    fn write_inst(self, f: &mut Formatter<'_>, inst: MachineInst, pool: &[Operand]) -> fmt::Result {
        f.write_str(self.machine.form(inst.form).name)?;
        self.write_operands(f, &pool[inst.operands()])
    }

    fn write_operands(self, f: &mut Formatter<'_>, operands: &[Operand]) -> fmt::Result {
        for (position, &operand) in operands.iter().enumerate() {
            f.write_str(if position == 0 { " " } else { ", " })?;
            self.write_operand(f, operand)?;
        }
        Ok(())
    }

    fn write_operand(self, f: &mut Formatter<'_>, operand: Operand) -> fmt::Result {
        let (vreg, value) = (operand.vreg(), operand.value);
        match operand.role {
            Role::Immediate | Role::WideImmediate => return write!(f, "{}", self.mir.number(operand)),
            Role::Label => return write!(f, "{}", self.cfg.edges[EdgeId(value)].to),
            Role::Address if operand.detail == 0 => return write!(f, "[{}]", value as i32),
            Role::Address => return write!(f, "[{}, index << {}]", value as i32, operand.detail),
            Role::Slot => return write!(f, "{}", SlotId(value)),
            Role::Symbol => return write!(f, "{}", self.function.display(self.module).symbol(SymbolId(value))),
            Role::Clobbers => return f.write_str("clobbers"),
            Role::Unwinds => return write!(f, "unwinds to {}", self.cfg.edges[EdgeId(value)].to),
            Role::Frees => return write!(f, "frees {value}"),
            Role::Undefined => return f.write_str("undef"),
            Role::Def | Role::TiedDef | Role::MemoryDef => f.write_str("def ")?,
            Role::EarlyDef => f.write_str("early ")?,
            Role::TiedUse => f.write_str("tied ")?,
            Role::Base => f.write_str("base ")?,
            Role::Index => f.write_str("index ")?,
            _ => {}
        }
        let register = &self.mir.registers[vreg];
        let in_slot =
            matches!(operand.role, Role::UseMemory | Role::MemoryDef | Role::Phi) && register.slot != SlotId::NONE;
        match Some(operand.reg).filter(|reg| reg.is_some()).or(operand.class.fixed()) {
            Some(reg) => write!(f, "{vreg}:{}", self.machine.name_of(reg, register.ty)),
            None if in_slot => write!(f, "{vreg}:{}", register.slot),
            None => write!(f, "{vreg}"),
        }
    }

    pub fn lines(self) -> Vec<Line> {
        let mir = self.mir;
        let constants = mir.registers.ids().filter(|&vreg| mir.registers[vreg].is_constant());
        let mut lines: Vec<_> = constants.map(Line::Constant).collect();
        for node in mir.blocks.ids() {
            lines.push(Line::Block(node));
            lines.extend(mir.insts[mir.blocks[node].insts.range()].iter().copied().map(Line::Inst));
            for edge in self.cfg.successors(node) {
                lines.push(Line::Edge(edge));
                lines.extend(mir.insts[mir.edges[edge].insts.range()].iter().copied().map(Line::EdgeInst));
            }
        }
        lines
    }

    fn write_line(self, f: &mut Formatter<'_>, line: Line) -> fmt::Result {
        let mir = self.mir;
        match line {
            Line::Constant(vreg) => {
                let inst = mir.constants[mir.registers[vreg].constant as usize].best;
                write!(f, "{vreg} = {}", self.machine.form(inst.form).name)?;
                self.write_operands(f, &mir.constant_operands[inst.operands()][1..])
            }
            Line::Block(node) => {
                write!(f, "{node}:")?;
                self.write_operands(f, &mir.operands[mir.blocks[node].phi_operands()])
            }
            Line::Inst(inst) => write!(f, "  {}", self.inst(inst)),
            Line::Edge(edge) => {
                let (to, first) = (self.cfg.edges[edge].to, mir.edges[edge].arguments as usize);
                write!(f, "  -> {to}")?;
                self.write_operands(f, &mir.operands[first..first + mir.blocks[to].phis as usize])
            }
            Line::EdgeInst(inst) => write!(f, "    {}", self.inst(inst)),
        }
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.lines().into_iter().try_for_each(|line| self.write_line(f, line).and_then(|()| writeln!(f)))
    }
}
