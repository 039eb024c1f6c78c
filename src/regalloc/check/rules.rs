//! What must hold of each instruction, whatever the registers contain.

use super::Subject;
use crate::analyze::Node;
use crate::error::{Error, Result};
use crate::index::Id;
use crate::mir::{Exit, Listing, MachineInst, Operand, Role, SlotKind};
use crate::target::{FormId, FormTraits};

struct Rules<'a> {
    subject: Subject<'a>,
    /// The units that the allocator's own instructions may name.
    usable: u64,
}

pub(super) fn check(subject: Subject<'_>) -> Result<()> {
    let Listing { mir, cfg, machine, .. } = subject.code;
    let fixed = subject.selected.operands.iter().filter_map(|&operand| {
        operand
            .class
            .fixed()
            .map(|reg| subject.units(Operand { reg, ..operand }) & (!machine.allocatable | mir.frame.excluded))
    });
    let rules = Rules { subject, usable: fixed.fold(mir.frame.allocatable, |all, units| all | units) };
    cfg.nodes.ids().try_for_each(|node| rules.block(node))?;
    for (edge, code) in cfg.edges.iter().zip(mir.edges.iter()) {
        let kept = if cfg.nodes[edge.to].is_pad { machine.exception_units() } else { 0 };
        for &inst in &mir.insts[code.insts.range()] {
            rules.inserted(inst, false)?;
            rules.require(subject.units(mir.operands_of(inst)[0]) & kept == 0, inst, "overwrites the exception")?;
        }
    }
    Ok(())
}

fn is_same(a: &Operand, b: &Operand) -> bool {
    (a.value, a.role, a.class, a.detail) == (b.value, b.role, b.class, b.detail)
}

impl Rules<'_> {
    fn require(&self, holds: bool, inst: MachineInst, fault: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.subject.fault(inst, fault)) }
    }

    /// Goes backward, pairing the selected instructions with those that are there now.
    fn block(&self, node: Node) -> Result<()> {
        let Subject { selected, code: Listing { mir, machine, .. } } = self.subject;
        let block = &selected.blocks[node];
        let mut awaited = selected.insts[block.insts.range()].iter().rev().peekable();
        let mut has_left = matches!(block.exit, Exit::Branch | Exit::Indirect);
        let mut flags_reader = None;
        for &inst in mir.insts[mir.blocks[node].insts.range()].iter().rev() {
            if awaited.next_if(|old| (old.form, old.operands()) == (inst.form, inst.operands())).is_some() {
                self.selected(inst)?;
                let form = machine.form(inst.form);
                let later_reader = flags_reader.filter(|_| !form.is(FormTraits::WRITES_FLAGS));
                flags_reader = form.is(FormTraits::READS_FLAGS).then_some(inst).or(later_reader);
                has_left = false;
            } else {
                let is_new = inst.first as usize >= selected.operands.len();
                self.require(is_new, inst, "is out of order, or an instruction after it is missing")?;
                self.require(!has_left, inst, "comes after the block's branch")?;
                self.inserted(inst, flags_reader.is_some())?;
            }
        }
        if let Some(&lost) = awaited.next() {
            return Err(self.subject.fault(lost, "is missing"));
        }
        if let Some(reader) = flags_reader {
            return Err(self.subject.fault(reader, "reads flags that nothing in its block sets"));
        }
        let mut phis_and_inputs = block.phi_operands().chain(block.arguments as usize..block.operands.end as usize);
        if !phis_and_inputs.all(|position| is_same(&selected.operands[position], &mir.operands[position])) {
            return Err(Error::internal(format_args!("register allocation changed the phis at or after {node}")));
        }
        Ok(())
    }

    fn selected(&self, inst: MachineInst) -> Result<()> {
        let (subject, Listing { mir, machine, .. }) = (self.subject, self.subject.code);
        let (form, operands) = (machine.form(inst.form), mir.operands_of(inst));
        self.require(self.has_its_operands(inst), inst, "has other operands than it was selected with")?;
        // The units of all inputs and all results, and of those whose registers the allocator chose.
        let (mut inputs, mut chosen_inputs, mut results, mut chosen_results) = (0, 0, 0, 0);
        for &operand in operands.iter().filter(|operand| operand.role.is_virtual() && operand.role != Role::Argument) {
            let is_fixed = operand.class.fixed().is_some();
            let usable = if is_fixed { u64::MAX } else { mir.frame.allocatable };
            self.place(inst, operand, machine.class(operand.class), usable)?;
            let units = subject.units(operand);
            let chosen = if is_fixed { 0 } else { units };
            if operand.role.is_use() {
                (inputs, chosen_inputs) = (inputs | units, chosen_inputs | chosen);
            } else {
                self.require(results & units == 0, inst, "has results that overlap")?;
                (results, chosen_results) = (results | units, chosen_results | chosen);
            }
        }
        for &operand in operands {
            if operand.role == Role::TiedDef {
                let is_tied = operands[usize::from(operand.detail)].reg == operand.reg;
                self.require(is_tied, inst, "has tied operands in different registers")?;
            } else if operand.role == Role::EarlyDef {
                let rivals = if operand.class.fixed().is_some() { chosen_inputs } else { inputs };
                self.require(subject.units(operand) & rivals == 0, inst, "writes an early result over an input")?;
            }
        }
        let clobbers = if inst.form == FormId::ASSEMBLY { subject.destroyed(inst) } else { form.clobbers };
        self.require(clobbers & (chosen_inputs | chosen_results) == 0, inst, "clobbers one of its operands")?;
        let restored = if form.is(FormTraits::RETURNS) { mir.frame.preserved & mir.frame.written } else { 0 };
        self.require(inputs & restored == 0, inst, "reads a register that the epilogue restores")?;
        // A call that returns twice is said to destroy everything, yet it preserves what any other call does.
        let destroyed = Some(subject.destroyed(inst)).filter(|&units| units != u64::MAX);
        self.writes(inst, results | destroyed.unwrap_or(form.clobbers))
    }

    /// Whether the operands are as selected, but for the choices that the allocator has.
    fn has_its_operands(&self, inst: MachineInst) -> bool {
        let Subject { selected, code: Listing { mir, machine, .. } } = self.subject;
        let (old, new) = (&selected.operands[inst.operands()], mir.operands_of(inst));
        let matches = |(a, b): (usize, usize)| {
            old.iter().zip(new).enumerate().all(|(position, (&before, now))| {
                let source = [(a, b), (b, a)].into_iter().find(|pair| pair.0 == position);
                let value = source.map_or(before.value, |pair| old[pair.1].value);
                let is_in_slot = (before.role, now.role) == (Role::UseEither, Role::UseMemory);
                is_same(&Operand { value, role: if is_in_slot { now.role } else { before.role }, ..before }, now)
            })
        };
        let mut inputs = (0..old.len()).filter(|&position| old[position].role <= Role::TiedUse);
        matches((0, 0))
            || machine.form(inst.form).is(FormTraits::COMMUTES) && inputs.next().zip(inputs.next()).is_some_and(matches)
    }

    /// An instruction of the allocator's own moves a value or makes a constant.
    fn inserted(&self, inst: MachineInst, are_flags_live: bool) -> Result<()> {
        let (subject, Listing { mir, machine, .. }) = (self.subject, self.subject.code);
        let operands = mir.operands_of(inst);
        let has_roles = |roles: [Role; 2]| {
            operands.iter().map(|operand| operand.role).eq(roles)
                && machine.type_info(subject.ty(operands[0])).shape == machine.type_info(subject.ty(operands[1])).shape
        };
        let is_known = match inst.form {
            FormId::MOVE => has_roles([Role::Def, Role::Use]),
            FormId::SPILL => has_roles([Role::MemoryDef, Role::Use]),
            FormId::RELOAD => has_roles([Role::Def, Role::UseMemory]),
            _ => self.is_recipe(inst),
        };
        let form = machine.forms.get(usize::from(subject.emitted_form(inst).0)).filter(|_| is_known);
        let form = form.ok_or_else(|| subject.fault(inst, "is neither a move nor its constant's recipe"))?;
        self.require(!(are_flags_live && form.is(FormTraits::WRITES_FLAGS)), inst, "changes live flags")?;
        for &operand in operands.iter().filter(|operand| operand.role.is_virtual()) {
            let natural = machine.class(machine.type_info(subject.ty(operand)).class);
            // A type that lives in memory passes through a register that is never allocated.
            let usable = if natural & machine.allocatable == 0 { natural } else { self.usable };
            let class = form.operands.first().filter(|_| subject.transfer(inst).is_none()).map(|result| result.class);
            self.place(inst, operand, class.map_or(natural, |class| machine.class(class)), usable)?;
        }
        self.writes(inst, subject.units(operands[0]) | form.clobbers)
    }

    fn is_recipe(&self, inst: MachineInst) -> bool {
        let mir = self.subject.code.mir;
        let [result @ Operand { role: Role::Def, .. }, inputs @ ..] = mir.operands_of(inst) else { return false };
        mir.constants.get(mir.registers[result.vreg()].constant as usize).is_some_and(|recipe| {
            [recipe.best, recipe.keeping_flags].iter().any(|model| {
                (model.form, model.count) == (inst.form, inst.count)
                    && mir.constant_operands[model.operands()][1..].iter().zip(inputs).all(|(a, b)| is_same(a, b))
            })
        })
    }

    /// An operand is in a slot that is large enough, or in a register of `class` whose units are `usable`.
    fn place(&self, inst: MachineInst, operand: Operand, class: u64, usable: u64) -> Result<()> {
        let (subject, mir) = (self.subject, self.subject.code.mir);
        if matches!(operand.role, Role::UseMemory | Role::MemoryDef) {
            let bytes = u64::from(subject.ty(operand).bytes().max(operand.detail.into()));
            let slot = mir.slots.get(mir.registers[operand.vreg()].slot.index());
            let fits = slot.is_some_and(|slot| {
                matches!(slot.kind, SlotKind::Spill | SlotKind::Incoming(_))
                    && slot.size >= bytes
                    && !operand.reg.is_some()
            });
            return self.require(fits, inst, "has no slot that is large enough");
        }
        let units = subject.units(operand);
        self.require(units != 0 && class & operand.reg.bit() != 0, inst, "has a register of the wrong class")?;
        self.require(units & !usable == 0, inst, "has a register that may not be allocated")
    }

    fn writes(&self, inst: MachineInst, units: u64) -> Result<()> {
        let frame = &self.subject.code.mir.frame;
        self.require(
            units & frame.preserved & !frame.written == 0,
            inst,
            "writes a preserved register that is not saved",
        )
    }
}
