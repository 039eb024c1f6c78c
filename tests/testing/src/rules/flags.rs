//! Holds instructions to their word that they leave the flags alone.
//!
//! Frazil's own code keeps the flags live across few instructions, so a missing `writes flags` could go unseen for
//! long. Here the comparison that ends a test moves up past every instruction that claims not to disturb it.

use std::cell::Cell;

use frazil::mir::{MachineFunction, MachineInst, Operand, Role};
use frazil::target::{FormTraits, Machine};

thread_local! {
    /// How many instructions the comparisons have passed. Were it none, the flags would be untested.
    pub static PASSED: Cell<usize> = const { Cell::new(0) };
}

pub fn hoist_last_comparison(machine: &Machine, mir: &mut MachineFunction) {
    let is = |inst: &MachineInst, traits| machine.form(inst.form).is(traits);
    let returns =
        |insts: &std::ops::Range<usize>| mir.insts[insts.clone()].iter().any(|inst| is(inst, FormTraits::RETURNS));
    let Some(block) = mir.blocks.iter().map(|block| block.insts.range()).find(returns) else { return };
    let Some(last) = block.clone().rfind(|&at| is(&mir.insts[at], FormTraits::WRITES_FLAGS)) else { return };
    let operands = mir.operands_of(mir.insts[last]);
    if !operands.iter().all(|operand| matches!(operand.role, Role::Use | Role::UseEither | Role::Immediate)) {
        return;
    }
    let units = |operands: &[Operand], has_role: fn(Role) -> bool| {
        let held = operands.iter().filter(|operand| has_role(operand.role) && operand.reg.is_some());
        held.fold(0, |all, operand| all | machine.shape_of(mir.registers[operand.vreg()].ty).units[operand.reg.index()])
    };
    let inputs = units(operands, Role::is_use);
    let is_barrier = |&at: &usize| {
        let inst = mir.insts[at];
        is(&inst, FormTraits::WRITES_FLAGS.with(FormTraits::READS_FLAGS).with(FormTraits::CALLS))
            || (machine.form(inst.form).clobbers | units(mir.operands_of(inst), Role::is_def)) & inputs != 0
    };
    let first = (block.start..last).rfind(is_barrier).map_or(block.start, |barrier| barrier + 1);
    mir.insts[first..=last].rotate_right(1);
    PASSED.set(PASSED.get() + last - first);
}
