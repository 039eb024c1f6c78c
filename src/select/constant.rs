//! Constants. One that a single instruction makes from nothing becomes a recipe, which the allocator follows
//! wherever it wants the value. Any other is lowered afresh at each use.

use super::{Progress, Selector};
use crate::emit::LocalData;
use crate::ir::{Block, Inst, Op, SymbolId, Value};
use crate::mir::{MachineInst, Recipe, Role, VirtualRegister};
use crate::target::FormTraits;

impl Selector<'_> {
    #[inline(never)]
    pub(super) fn need_constant(&mut self, value: Value) -> Value {
        if self.work.values[value].progress == Progress::Unneeded {
            self.normalize(value);
            let best = self.try_recipe(value);
            let writes_flags = best.is_some_and(|inst| self.machine.form(inst.form).is(FormTraits::WRITES_FLAGS));
            self.keeps_flags = true;
            let keeping_flags = if writes_flags { self.try_recipe(value) } else { best };
            self.keeps_flags = false;
            let selected = &mut self.work.values[value];
            if let Some((best, keeping_flags)) = best.zip(keeping_flags) {
                selected.constant = self.mir.constants.len() as u32;
                self.mir.constants.push(Recipe { best, keeping_flags });
                return value;
            }
            (selected.progress, selected.alias, selected.constant) =
                (Progress::Costly, Value::NONE, VirtualRegister::NOT_CONSTANT);
        }
        self.lower_copy(value)
    }

    /// Rewrites the constants that have no rules as ones that do.
    fn normalize(&mut self, value: Value) {
        let Inst { op, ty, args, .. } = self.function.insts[value];
        let replacement = match op {
            Op::Undef if ty.is_integer() => self.constant(Op::Const, ty, &[0]),
            Op::Undef => self.constant(if ty.bits() > 64 { Op::WideConst } else { Op::Fconst }, ty, &[0]),
            Op::BlockAddress => self.symbol(SymbolId::label(self.cfg.address_label(self.function, Block(args[0].0)))),
            _ => return,
        };
        self.function.insts[value] = self.function.insts[replacement];
    }

    /// Lowers the constant and takes the instructions back. Gives the one that makes it, if that is all it takes.
    fn try_recipe(&mut self, value: Value) -> Option<MachineInst> {
        let (start, flags_writer, keeps_flags) = (self.work.insts.len(), self.flags_writer, self.keeps_flags);
        self.lower_now(value);
        self.keeps_flags = keeps_flags;
        let mut recipe = None;
        if let [inst] = self.work.insts[start..]
            && let [result, rest @ ..] = &self.work.operands[inst.operands()]
            && (result.role, result.value, result.class.fixed()) == (Role::Def, value.0, None)
            && rest.iter().all(|operand| !operand.role.is_virtual() && operand.role != Role::Clobbers)
            && !self.machine.form(inst.form).is(FormTraits::CONSTRAINED)
        {
            recipe = Some(MachineInst { first: self.mir.constant_operands.len() as u32, ..inst });
            if let Some(trace) = &mut self.work.trace {
                trace.note_recipe(inst, self.mir.constant_operands.len() as u32);
            }
            self.mir.constant_operands.extend(&self.work.operands[inst.operands()]);
        }
        self.work.insts.truncate(start);
        self.flags_writer = flags_writer;
        recipe
    }

    /// The address of a numeric constant in the function's data.
    pub(super) fn pooled(&mut self, constant: Value) -> Value {
        let (bits, size) = (self.constant_bits(constant).unwrap_or(0), self.ty(constant).bytes().next_power_of_two());
        if let Some(&known) = self.work.pooled.get(&(bits, size)) {
            return known;
        }
        let bytes = bits.to_le_bytes()[..size as usize].to_vec();
        let address = self.add_data(LocalData { align_log2: size.ilog2() as u8, bytes, references: Vec::new() });
        self.work.pooled.insert((bits, size), address);
        address
    }

    pub(super) fn add_data(&mut self, data: LocalData) -> Value {
        self.mir.data.push(data);
        self.symbol(SymbolId::data(self.mir.data.len() - 1))
    }
}
