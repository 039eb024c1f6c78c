//! Joins two instructions of a block into one, where the specs say with `fuses` that the target has it.
//!
//! Two accesses to neighbouring words become one access to a pair. An access and the addition that moves its base on
//! become one access that steps the base, before or after. Patterns cannot say these, since each has two roots.

use smallvec::SmallVec;

use super::Selector;
use crate::ir::{Op, Value};
use crate::mir::{MachineInst, Operand, Role};
use crate::target::{FormId, Fusion};

/// How many instructions may lie between an access and the addition to its base.
const WINDOW: usize = 12;
/// How many other names for a value are followed.
const MAX_ALIASES: usize = 8;

type Operands = SmallVec<[Operand; 6]>;

/// An access to memory at a base or a slot, plus an offset.
#[derive(Clone, Copy)]
struct Access {
    form: FormId,
    /// The register that is loaded or stored.
    data: Operand,
    address: Operand,
    base: Operand,
    is_address_first: bool,
}

impl Access {
    fn offset(self) -> i64 {
        (self.address.value as i32).into()
    }

    /// The declared operands of a fused form, in the order of the plain one's.
    fn arrange(self, data: &[Operand], address: &[Operand]) -> Operands {
        let (first, second) = if self.is_address_first { (address, data) } else { (data, address) };
        first.iter().chain(second).copied().collect()
    }
}

impl Selector<'_> {
    /// Fuses what it can of the instructions from `start` on, which are a block's, the last first.
    pub(super) fn fuse(&mut self, start: usize) {
        self.work.insts[start..].reverse();
        for index in start + 1..self.work.insts.len() {
            self.fuse_pair(index - 1, index);
        }
        for index in start..self.work.insts.len() {
            self.fuse_step(index, start);
        }
        let mut kept = start;
        for index in start..self.work.insts.len() {
            self.work.insts[kept] = self.work.insts[index];
            kept += usize::from(self.work.insts[index].form != FormId::NONE);
        }
        self.work.insts.truncate(kept);
        self.work.insts[start..].reverse();
    }

    fn fused(&self, plain: FormId, fusion: Fusion) -> Option<FormId> {
        let found = self.machine.fusions.iter().find(|known| (known.0, known.1) == (plain, fusion));
        found.map(|known| known.2)
    }

    #[inline]
    fn access(&self, index: usize) -> Option<Access> {
        let MachineInst { form, .. } = self.work.insts[index];
        let [first, second, base] = self.work.operands[self.work.insts[index].operands()] else { return None };
        let is_address_first = first.role == Role::Address;
        let (address, data) = if is_address_first { (first, second) } else { (second, first) };
        (address.role == Role::Address && matches!(base.role, Role::Base | Role::Slot)).then_some(Access {
            form,
            data,
            address,
            base,
            is_address_first,
        })
    }

    /// The value whose register an operand names, as far as that is known. Gives nothing if the way to it is long.
    fn holder(&self, operand: Operand) -> Option<Value> {
        if !operand.role.is_virtual() {
            return Some(Value::NONE);
        }
        let alias = |value: Value| self.work.values[value].alias;
        let names = std::iter::successors(Some(Value(operand.value)), |&value| Some(alias(value)));
        names.take(MAX_ALIASES).find(|&value| alias(value) == Value::NONE)
    }

    fn replace(&mut self, kept: usize, dropped: usize, form: FormId, operands: &[Operand]) {
        let (first, count) = (self.work.operands.len() as u32, operands.len() as u8);
        self.work.operands.extend(operands);
        self.work.insts[kept] = MachineInst { form, first, count, ..self.work.insts[kept] };
        self.work.insts[dropped] = MachineInst { form: FormId::NONE, count: 0, ..self.work.insts[dropped] };
    }

    #[inline]
    fn fuse_pair(&mut self, first: usize, second: usize) -> Option<()> {
        let (low, high) = (self.access(first)?, self.access(second)?);
        let is_same_base = (low.base.role, low.base.value) == (high.base.role, high.base.value);
        (low.form == high.form && is_same_base).then_some(())?;
        let form = self.fused(low.form, Fusion::Pair)?;
        let memory = self.machine.form(form).operands.iter().find(|spec| spec.bytes != 0)?;
        let mut modes = self.machine.addresses[usize::from(memory.address)].iter();
        if high.offset() - low.offset() == i64::from(memory.bytes / 2) && modes.any(|mode| mode.takes(low.offset())) {
            let mut operands = low.arrange(&[low.data, high.data], &[low.address]);
            operands.push(low.base);
            self.replace(first, second, form, &operands);
        }
        Some(())
    }

    /// If the instruction adds a constant to a pointer, looks for the access that can do so instead. That must be the
    /// pointer's last use, and no use of the sum may come before it.
    #[inline]
    fn fuse_step(&mut self, addition: usize, start: usize) -> Option<()> {
        let inst = self.work.insts[addition];
        let source = self.function.insts.get(inst.origin.0 as usize).filter(|source| source.op == Op::Add)?;
        let [sum, pointer, _] = self.work.operands[inst.operands()] else { return None };
        let step = self.function.as_const(source.args[1])?;
        let whole = self.holder(Operand::new(Role::Use, inst.origin.0))?;
        let is_whole =
            (sum.role, sum.value, pointer.role, pointer.value) == (Role::Def, whole.0, Role::Use, source.args[0].0);
        (is_whole && !self.function.is_constant(source.args[0])).then_some(())?;
        let (old, new) = (self.holder(pointer)?, self.holder(sum)?);
        let may_use = |index: usize, value: Value| {
            index != addition
                && self.work.operands[self.work.insts[index].operands()]
                    .iter()
                    .any(|&operand| operand.role.is_use() && self.holder(operand).is_none_or(|held| held == value))
        };
        let window = start.max(addition.saturating_sub(WINDOW))..self.work.insts.len().min(addition + WINDOW + 1);
        let last_of_old = window.clone().rfind(|&index| may_use(index, old));
        let first_of_new = (addition..window.end).find(|&index| may_use(index, new));
        if first_of_new.is_some() && last_of_old >= first_of_new {
            return None;
        }
        let (index, access, form) =
            [(last_of_old, old), (first_of_new, new)].into_iter().find_map(|(index, base)| {
                let access = self.access(index?).filter(|access| self.holder(access.base) == Some(base))?;
                let fusion = match access.offset() + if base == new { step } else { 0 } {
                    0 => Fusion::After,
                    offset if offset == step => Fusion::Before,
                    _ => return None,
                };
                let form = self.fused(access.form, fusion)?;
                let (least, greatest) = self.machine.form(form).reach;
                ((least.into()..=greatest.into()).contains(&step) && self.holder(access.data)? != new)
                    .then_some((index?, access, form))
            })?;
        let tied = Operand { role: Role::TiedUse, ..pointer };
        let mut operands = access.arrange(&[access.data], &[tied, Operand::new(Role::Immediate, step as u32)]);
        operands.push(Operand { role: Role::TiedDef, detail: (!access.is_address_first).into(), ..sum });
        self.replace(index, addition, form, &operands);
        Some(())
    }
}
