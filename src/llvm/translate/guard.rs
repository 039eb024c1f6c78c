//! Stack protectors. A function copies a secret word to a slot above all its others, and compares the two before it
//! leaves. Whether it needs to is known only at its end, so until then the translator just keeps the places open.

use super::Translator;
use crate::ir::{Block, Function, Inst, Op, Predicate, Successor, Type, Value};
use crate::llvm::attributes::Protection;

#[derive(Default)]
pub(super) struct Guard {
    protection: Protection,
    /// The first of two places in the entry block, for the instructions that fill the slot.
    setup: Value,
    /// The blocks whose terminators the comparison goes before.
    exits: Vec<Block>,
    /// The block of the last `musttail` call, which is compared before the call and not after it.
    leaving: Option<Block>,
}

/// Whether a store could run past the end of some stack memory.
fn has_exposed_memory(function: &Function) -> bool {
    let is_exposing = |user: Value| {
        let (op, operands) = (function.op(user), function.operands(user));
        let accessed = match op {
            Op::DynamicAlloca => return true,
            Op::LifetimeStart | Op::LifetimeEnd => return false,
            Op::Load | Op::VolatileLoad => Some(function.ty(user)),
            Op::Store => Some(function.ty(operands[1])),
            _ => None,
        };
        operands.iter().map(|&operand| &function.insts[operand]).enumerate().any(|(position, address)| {
            let fits = |ty: Type| {
                let end = u64::try_from(address.offset()).map(|start| start + u64::from(ty.bytes()));
                end.is_ok_and(|end| end <= function.slots[address.slot()].size)
            };
            address.op == Op::Slot && !(position == 0 && accessed.is_some_and(fits))
        })
    };
    function.blocks.ids().any(|block| function.block_insts(block).any(is_exposing))
}

/// The instruction that reads the secret.
fn read_secret(function: &mut Function) -> Inst {
    let symbol = function.runtime_symbol("__stack_chk_guard");
    Inst { op: Op::StackGuard, attribute: 0, ty: function.word, args: [function.symbol(symbol, 0), Value(0), Value(0)] }
}

impl Translator<'_> {
    /// Follows the parameters.
    pub(super) fn begin_guard(&mut self, protection: Protection) {
        self.guard.exits.clear();
        (self.guard.protection, self.guard.leaving) = (protection, None);
        if protection != Protection::Never {
            self.guard.setup = self.function.undef(self.function.word);
            self.function.undef(self.function.word);
        }
    }

    #[inline]
    pub(super) fn guard_return(&mut self) {
        if self.guard.protection != Protection::Never && self.guard.leaving != Some(self.block) {
            self.guard.exits.push(self.block);
        }
    }

    pub(super) fn guard_tail_call(&mut self) {
        if self.guard.protection != Protection::Never {
            let (before, after) = (self.block, self.last_part_of(self.block));
            self.function.end_block(before, Op::Jump, &[], [after.into()]);
            self.resume_in(after);
            self.guard.exits.push(before);
            self.guard.leaving = Some(after);
        }
    }

    pub(super) fn finish_guard(&mut self) {
        let function = &mut self.function;
        match self.guard.protection {
            Protection::Always => {}
            Protection::IfExposed if has_exposed_memory(function) => {}
            _ => return,
        }
        let (word, setup) = (function.word, self.guard.setup);
        let align_log2 = word.bytes().ilog2() as u8;
        let copy = function.new_slot(word.bytes().into(), align_log2);
        function.guard_slot = Some(function.insts[copy].slot());
        function.types = function.types.with(Type::VOID);
        function.insts[setup] = read_secret(function);
        function.insts[Value(setup.0 + 1)] =
            Inst { op: Op::Store, attribute: align_log2, ty: Type::VOID, args: [copy, setup, Value(0)] };

        let failure = function.new_block();
        function.blocks[failure].cold = true;
        function.begin_block(failure);
        function.call_runtime("__stack_chk_fail", &[], &[]);
        function.end_block(failure, Op::Unreachable, &[], []);
        for index in 0..self.guard.exits.len() {
            let (exit, comparison) = (self.guard.exits[index], self.function.new_block());
            let rest = self.move_terminator(exit, self.function.insts.len(), Some(comparison));
            let function = &mut self.function;
            function.begin_block(comparison);
            let secret = read_secret(function);
            let secret = function.insts.add(secret);
            let saved = function.operation(Op::VolatileLoad, align_log2, word, &[copy]);
            let is_intact = function.icmp(Predicate::Eq, secret, saved);
            function.end_block(comparison, Op::Branch, &[is_intact], [rest, failure].map(Successor::from));
            function.locate_like(Value(function.blocks[comparison].insts.start), function.terminator(exit));
        }
    }
}
