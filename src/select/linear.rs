//! Puts the selected instructions in program order and numbers their virtual registers.
//!
//! On the way, values that are other names for one share its register, and an extension of a value whose upper bits
//! are zero already becomes such a name.

use super::Selector;
use crate::analyze::Node;
use crate::index::Span;
use crate::ir::{SlotId, Value};
use crate::mir::{MachineEdge, MachineInst, Operand, Role, VReg, VirtualRegister};
use crate::target::FormTraits;

impl Selector<'_> {
    pub(super) fn linearize(&mut self) {
        self.mir.insts.clear();
        self.mir.operands.clear();
        self.mir.registers.clear();
        self.mir.edges.clear();
        for node in self.cfg.nodes.ids() {
            let (first_inst, first_operand) = (self.mir.insts.len(), self.mir.operands.len());
            for &phi in self.cfg.phis_of(node) {
                if self.is_live_phi(phi) {
                    let operand =
                        Operand::of_class(Role::Phi, self.vreg(phi).0, self.machine.type_info(self.ty(phi)).class);
                    self.mir.operands.push(operand);
                }
            }
            let phis = (self.mir.operands.len() - first_operand) as u32;
            for index in self.work.blocks[node].range().rev() {
                self.place(self.work.insts[index]);
            }
            let arguments = self.mir.operands.len() as u32;
            self.place_arguments(node);
            let block = &mut self.mir.blocks[node];
            (block.insts, block.operands) =
                (Span::new(first_inst, self.mir.insts.len()), Span::new(first_operand, self.mir.operands.len()));
            (block.phis, block.arguments) = (phis, arguments);
        }
    }

    #[inline]
    fn place(&mut self, inst: MachineInst) {
        let (form, first) = (self.machine.form(inst.form), self.mir.operands.len() as u32);
        if form.is(FormTraits::EXTENDS)
            && let [result, source] = self.work.operands[inst.operands()]
            && source.role.is_register_use()
        {
            let held = self.vreg(Value(source.value));
            if self.mir.registers[held].zero_above <= form.zero_above {
                self.work.values[Value(result.value)].alias = Value(source.value);
                return;
            }
        }
        for index in inst.operands() {
            let mut operand = self.work.operands[index];
            if operand.role.is_virtual() {
                operand.value = self.vreg(Value(operand.value)).0;
                if operand.role.is_def() && !(operand.role == Role::TiedDef && form.is(FormTraits::STEPS)) {
                    self.mir.registers[operand.vreg()].zero_above = form.zero_above;
                }
            }
            self.mir.operands.push(operand);
        }
        self.mir.insts.push(MachineInst { first, ..inst });
        if let Some(trace) = &mut self.work.trace {
            trace.note_placed(inst, first);
        }
    }

    fn place_arguments(&mut self, node: Node) {
        let cfg = self.cfg;
        for edge in cfg.successors(node) {
            self.mir.edges.push(MachineEdge { arguments: self.mir.operands.len() as u32, insts: Span::default() });
            for (&phi, index) in cfg.phis_of(cfg.edges[edge].to).iter().zip(self.work.edges[edge] as usize..) {
                if self.is_live_phi(phi) {
                    let operand = match self.work.arguments[index] {
                        Value::NONE => Operand::new(Role::Undefined, 0),
                        input => Operand::new(Role::Argument, self.vreg(input).0),
                    };
                    self.mir.operands.push(operand);
                }
            }
        }
    }

    #[inline]
    fn vreg(&mut self, value: Value) -> VReg {
        match self.work.values[value].vreg {
            VReg::NONE => self.number(value),
            known => known,
        }
    }

    /// A register is as wide as the widest value that it holds, so that moves and spills keep all its bits.
    fn number(&mut self, value: Value) -> VReg {
        let (mut holder, mut widest) = (value, self.ty(value));
        while let super::Selected { vreg: VReg::NONE, alias, .. } = self.work.values[holder]
            && alias != Value::NONE
        {
            holder = alias;
            if self.ty(holder).bits() > widest.bits() {
                widest = self.ty(holder);
            }
        }
        let selected = &mut self.work.values[holder];
        if selected.vreg == VReg::NONE {
            let register = VirtualRegister {
                ty: widest,
                zero_above: u8::MAX,
                constant: selected.constant,
                slot: SlotId::NONE,
                source: holder,
            };
            selected.vreg = self.mir.registers.add(register);
        }
        let vreg = selected.vreg;
        if holder != value {
            let register = &mut self.mir.registers[vreg];
            register.ty = if widest.bits() > register.ty.bits() { widest } else { register.ty };
            let mut link = value;
            while link != holder {
                self.work.values[link].vreg = vreg;
                link = self.work.values[link].alias;
            }
        }
        vreg
    }
}
