//! Records which rules fire, and which of them emitted each instruction.
//!
//! When nobody asks, this costs one test for each rule and instruction. Types that have the same rules share a
//! matcher's code, so a rule reports only its position among those for its types, and is looked up from that.

use rustc_hash::FxHashMap;

use super::Selector;
use crate::built::HAS_TRACES;
use crate::ir::Value;
use crate::mir::{MachineFunction, MachineInst, Role, VReg};
use crate::target::{RuleId, RuleInfo, RuleKind};

/// One use of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Firing {
    pub rule: RuleId,
    /// The value that it lowered or tested. Another rule may have made it.
    pub value: Value,
    /// The instruction of the legalized function that was being lowered.
    pub root: Value,
}

/// Tells instructions apart: their first operand, which the allocator does not move, then their form and origin.
type Key = (u32, u16, Value);

fn key(inst: MachineInst) -> Key {
    (inst.first, inst.form.0, inst.origin)
}

#[derive(Debug, Default)]
pub struct RuleTrace {
    /// In the order in which they began, which is backward through the function. A constant's rule may fire more
    /// than once, as the selector tries it out.
    pub firings: Vec<Firing>,
    /// The rules that have begun and not ended.
    open: Vec<Firing>,
    /// The rules of the selector's instructions, of the function's, and of the recipes for constants.
    selected: FxHashMap<Key, Firing>,
    placed: FxHashMap<Key, Firing>,
    recipes: FxHashMap<Key, Firing>,
}

impl RuleTrace {
    /// The rule that emitted an instruction of `mir`, before or after allocation. There is none for the core's own
    /// moves, spills and frame code.
    pub fn emitter_of(&self, mir: &MachineFunction, inst: MachineInst) -> Option<Firing> {
        self.placed.get(&key(inst)).copied().or_else(|| {
            let result = mir.operands_of(inst).first().filter(|result| result.role == Role::Def)?;
            let recipe = mir.constants.get(mir.registers.get(result.value as usize)?.constant as usize)?;
            let followed = [recipe.best, recipe.keeping_flags].into_iter().find(|made| made.form == inst.form)?;
            self.recipes.get(&key(followed)).copied()
        })
    }

    pub(super) fn clear(&mut self) {
        self.firings.clear();
        self.open.clear();
        self.selected.clear();
        self.placed.clear();
        self.recipes.clear();
    }

    #[cold]
    pub(super) fn note_selected(&mut self, inst: MachineInst) {
        self.selected.extend(self.open.last().map(|&firing| (key(inst), firing)));
    }

    /// The operands of a selected instruction are now at `first` in the function's pool.
    #[cold]
    pub(super) fn note_placed(&mut self, inst: MachineInst, first: u32) {
        self.placed.extend(self.moved(inst, first));
    }

    /// The same for the pool of constants' operands.
    #[cold]
    pub(super) fn note_recipe(&mut self, inst: MachineInst, first: u32) {
        self.recipes.extend(self.moved(inst, first));
    }

    fn moved(&self, inst: MachineInst, first: u32) -> Option<(Key, Firing)> {
        Some((key(MachineInst { first, ..inst }), *self.selected.get(&key(inst))?))
    }
}

impl super::Workspace {
    /// The virtual register that holds a value of the last function, if one does.
    pub fn register_of(&self, value: Value) -> Option<VReg> {
        let entry = |value: Value| self.values.get(value.0 as usize);
        let names = std::iter::successors(entry(value), |selected| entry(selected.alias));
        names.map(|selected| selected.vreg).find(|&vreg| vreg != VReg::NONE)
    }
}

impl Selector<'_> {
    /// Begins the rule at `position` among those of its kind for the operation and the types of `value`.
    #[inline]
    pub fn fire(&mut self, value: Value, kind: RuleKind, position: u16) {
        if HAS_TRACES && self.work.trace.is_some() {
            self.record_firing(value, kind, position);
        }
    }

    #[cold]
    fn record_firing(&mut self, value: Value, kind: RuleKind, position: u16) {
        let (op, rules) = (self.function.op(value), self.machine.rules);
        let types = op.info().bindings(self.ty(value), |position| self.ty(self.function.operands(value)[position]));
        let is_for_any = kind == RuleKind::AnyCondition;
        let is_before =
            |rule: &RuleInfo| rule.kind < kind || !is_for_any && rule.kind == kind && (rule.op as u8) < op as u8;
        let start = rules.partition_point(is_before);
        let others = rules[start..].iter().take_while(|rule| !is_for_any && rule.types != types).count();
        let firing = Firing { rule: RuleId((start + others) as u32 + u32::from(position)), value, root: self.root };
        if let Some(trace) = &mut self.work.trace {
            trace.firings.push(firing);
            trace.open.push(firing);
        }
    }

    /// Ends the rule that began last.
    #[inline]
    pub(super) fn leave_rule(&mut self) {
        if let Some(trace) = self.work.trace.as_mut().filter(|_| HAS_TRACES) {
            trace.open.pop();
        }
    }
}
