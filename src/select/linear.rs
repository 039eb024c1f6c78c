//! Puts the selected instructions in program order and numbers their virtual registers.
//!
//! On the way, values that are other names for one share its register, and an extension of a value whose upper bits
//! are zero already becomes such a name. A comparison whose flags are still there is dropped, and the instructions
//! across which flags are live are marked.

use super::{Selected, Selector};
use crate::index::{Id, Span};
use crate::ir::{Inst, SlotId, Value};
use crate::mir::{MachineEdge, MachineInst, Operand, Role, VReg, VirtualRegister};
use crate::target::{Form, FormTraits, Machine};

struct Numbering<'a> {
    insts: &'a [Inst],
    values: &'a mut [Selected],
    registers: &'a mut Vec<VirtualRegister>,
}

impl Selector<'_> {
    #[inline(never)]
    pub(super) fn linearize(&mut self) {
        let Self { machine, cfg, function, mir, work, .. } = self;
        mir.insts.clear();
        mir.operands.clear();
        mir.registers.clear();
        mir.edges.clear();
        mir.hot_calls.clear();
        let mut numbering =
            Numbering { insts: &function.insts, values: &mut work.values, registers: &mut mir.registers };
        let (insts, operands) = (&mut mir.insts, &mut mir.operands);
        for (node, (block, selected)) in cfg.nodes.ids().zip(mir.blocks.iter_mut().zip(work.blocks.iter())) {
            let (first_inst, first_operand) = (insts.len(), operands.len());
            for &phi in cfg.phis_of(node) {
                if numbering.values[phi.index()].is_live_phi() {
                    let class = machine.type_info(function.ty(phi)).class;
                    operands.push(Operand::of_class(Role::Phi, numbering.vreg(phi).0, class));
                }
            }
            block.phis = (operands.len() - first_operand) as u32;
            // The comparison that has been read, and whose flags nothing has changed since.
            let mut standing = None;
            for &inst in work.insts[selected.range()].iter().rev() {
                let (form, given, first) = (machine.form(inst.form), &work.operands[inst.operands()], operands.len());
                if form.is(FormTraits::EXTENDS) && numbering.drops_extension(form, given) {
                    continue;
                }
                operands.extend(given.iter().map(|&operand| numbering.operand(form, operand)));
                let placed = MachineInst { first: first as u32, ..inst };
                if let Some(test) = standing.take_if(|_| form.is(FormTraits::WRITES_FLAGS))
                    && repeats(placed, test, form, operands)
                {
                    operands.truncate(first);
                    standing = Some(test);
                    continue;
                }
                insts.push(placed);
                if form.is(FormTraits::CALLS) && !cfg.nodes[node].is_cold {
                    mir.hot_calls.push((node, Span::new(first, operands.len())));
                }
                if form.is(FormTraits::READS_FLAGS) {
                    let writer = mark_live_flags(machine, &mut insts[first_inst..]);
                    standing = standing.or(writer).filter(|_| !form.is(FormTraits::WRITES_FLAGS));
                }
                if let Some(trace) = &mut work.trace {
                    trace.note_placed(inst, first as u32);
                }
            }
            block.arguments = operands.len() as u32;
            for edge in cfg.successors(node) {
                mir.edges.push(MachineEdge { arguments: operands.len() as u32, insts: Span::default() });
                let to = cfg.edges[edge].to;
                if cfg.nodes[to].phis.is_empty() {
                    continue;
                }
                for (&phi, &input) in cfg.phis_of(to).iter().zip(&work.arguments[work.edges[edge] as usize..]) {
                    if numbering.values[phi.index()].is_live_phi() {
                        operands.push(match input {
                            Value::NONE => Operand::new(Role::Undefined, 0),
                            input => Operand::new(Role::Argument, numbering.vreg(input).0),
                        });
                    }
                }
            }
            (block.insts, block.operands) =
                (Span::new(first_inst, insts.len()), Span::new(first_operand, operands.len()));
        }
    }
}

/// The last of `insts` reads the flags. Marks it, and all between it and their writer. Gives the writer, if no earlier
/// instruction has read what it wrote.
#[inline]
fn mark_live_flags(machine: &Machine, insts: &mut [MachineInst]) -> Option<MachineInst> {
    let (reader, earlier) = insts.split_last_mut()?;
    reader.flags_live = true;
    for inst in earlier.iter_mut().rev() {
        if machine.form(inst.form).is(FormTraits::WRITES_FLAGS) {
            return Some(*inst);
        }
        if std::mem::replace(&mut inst.flags_live, true) {
            break;
        }
    }
    None
}

/// Whether an instruction does nothing but set the flags from the same values as `earlier`.
#[inline(never)]
fn repeats(inst: MachineInst, earlier: MachineInst, form: &Form, operands: &[Operand]) -> bool {
    let (ours, theirs) = (&operands[inst.operands()], &operands[earlier.operands()]);
    let is_alike = |(ours, theirs): (&Operand, &Operand)| {
        matches!(ours.role, Role::Use | Role::UseEither | Role::Immediate)
            && (ours.role, ours.value) == (theirs.role, theirs.value)
    };
    (inst.form, inst.count) == (earlier.form, earlier.count)
        && !form.is(FormTraits::READS_FLAGS.with(FormTraits::CONSTRAINED))
        && ours.first().is_some_and(|first| first.role.is_use())
        && ours.iter().zip(theirs).all(is_alike)
}

impl Numbering<'_> {
    /// Makes the result of an extension another name for its operand, if that is zero far enough already.
    fn drops_extension(&mut self, form: &Form, operands: &[Operand]) -> bool {
        let &[result, source] = operands else { return false };
        let held = source.role.is_register_use().then(|| self.vreg(Value(source.value)));
        let is_needless = held.is_some_and(|held| self.registers[held.index()].zero_above <= form.zero_above);
        if is_needless {
            self.values[result.value as usize].alias = Value(source.value);
        }
        is_needless
    }

    #[inline(always)]
    fn operand(&mut self, form: &Form, operand: Operand) -> Operand {
        if !operand.role.is_virtual() {
            return operand;
        }
        let vreg = self.vreg(Value(operand.value));
        if operand.role.is_def() && !(operand.role == Role::TiedDef && form.is(FormTraits::STEPS)) {
            self.registers[vreg.index()].zero_above = form.zero_above;
        }
        Operand { value: vreg.0, ..operand }
    }

    #[inline(always)]
    fn vreg(&mut self, value: Value) -> VReg {
        match self.values[value.index()] {
            Selected { vreg: VReg::NONE, alias: Value::NONE, .. } => self.number(value),
            Selected { vreg: VReg::NONE, .. } => self.follow_aliases(value),
            Selected { vreg, .. } => vreg,
        }
    }

    #[inline(always)]
    fn number(&mut self, value: Value) -> VReg {
        let (ty, selected) = (self.insts[value.index()].ty, &mut self.values[value.index()]);
        selected.vreg = VReg::new(self.registers.len());
        let (zero_above, constant, slot) = (u8::MAX, selected.constant, SlotId::NONE);
        self.registers.push(VirtualRegister { ty, zero_above, constant, slot, source: value });
        selected.vreg
    }

    /// A register is as wide as the widest value that it holds, so that moves and spills keep all its bits.
    #[inline(never)]
    fn follow_aliases(&mut self, value: Value) -> VReg {
        let mut holder = value;
        while let Selected { vreg: VReg::NONE, alias, .. } = self.values[holder.index()]
            && alias != Value::NONE
        {
            holder = alias;
        }
        let (vreg, mut link) = (self.vreg(holder), value);
        let register = &mut self.registers[vreg.index()];
        while link != holder {
            let ty = self.insts[link.index()].ty;
            register.ty = if ty.bits() > register.ty.bits() { ty } else { register.ty };
            self.values[link.index()].vreg = vreg;
            link = self.values[link.index()].alias;
        }
        vreg
    }
}
