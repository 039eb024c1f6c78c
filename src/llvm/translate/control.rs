//! Blocks, phis and terminators.
//!
//! When a block of the input is split, its first part keeps its index, which branches name, and its last part takes
//! its `phi_name`, which phis name.

use super::{Operand, OperandType, Translator, inapplicable};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{Block, Op, Successor, Type, Value};

impl Translator<'_> {
    #[inline]
    pub fn begin_block(&mut self, block: Block) {
        self.block = block;
        self.phis_end = self.function.insts.len();
        self.function.begin_block(block);
    }

    /// The block that the next instruction goes to, or that the last terminator ended.
    #[inline]
    pub fn current_block(&self) -> Block {
        self.block
    }

    /// A new block that stands for the end of `block`.
    pub(super) fn last_part_of(&mut self, block: Block) -> Block {
        let part = self.function.new_block();
        let name = std::mem::replace(&mut self.function.blocks[block].phi_name, part);
        self.function.blocks[part].phi_name = name;
        self.function.blocks[part].cold = self.function.blocks[block].cold;
        if self.entry_end == block {
            self.entry_end = part;
        }
        part
    }

    /// Makes the instructions from `start` on run just before the entry block's terminator.
    pub(super) fn end_entry_with(&mut self, start: usize) {
        self.move_terminator(self.entry_end, start, None);
    }

    /// Makes a new block of the instructions from `start` on and the terminator of `block`, and gives it. `block`
    /// then jumps to `detour`, or else to the new block.
    pub(super) fn move_terminator(&mut self, block: Block, start: usize, detour: Option<Block>) -> Block {
        let part = self.last_part_of(block);
        let function = &mut self.function;
        let terminator = function.terminator(block);
        let moved = function.insts[terminator];
        let moved = function.insts.add(moved);
        function.locate_like(moved, terminator);
        function.insts[terminator].op = Op::Jump;
        function.insts[terminator].args = [Value(0); 3];
        function.blocks[part].insts = Span::new(start, function.insts.len());
        let jump = Span::append(&mut function.successor_pool, [detour.unwrap_or(part).into()]);
        function.blocks[part].successors = std::mem::replace(&mut function.blocks[block].successors, jump);
        part
    }

    /// Begins a later part of the input's block, in which no phi may come.
    pub(super) fn resume_in(&mut self, part: Block) {
        self.begin_block(part);
        self.phis_end -= 1;
    }

    /// A loop whose `body` turns a value into the next one and a condition for leaving. Gives the last value.
    pub(super) fn repeat_until(
        &mut self,
        first: Value,
        body: impl FnOnce(&mut Self, Value) -> Result<(Value, Value)>,
    ) -> Result<Value> {
        let (before, repeated) = (self.block, self.function.new_block());
        let after = self.last_part_of(before);
        self.function.end_block(before, Op::Jump, &[], [repeated.into()]);
        self.begin_block(repeated);
        let inputs = [(self.function.blocks[before].phi_name, first), (repeated, first)];
        let phi = self.function.phi(self.function.ty(first), inputs);
        let (next, done) = body(self, phi)?;
        self.function.operands_mut(phi)[1] = next;
        self.function.end_block(repeated, Op::Branch, &[done], [after.into(), repeated.into()]);
        self.resume_in(after);
        Ok(next)
    }

    /// A phi whose inputs have type `ty`.
    #[inline]
    pub fn phi(&mut self, ty: OperandType, inputs: &[(Block, Operand)]) -> Result<Operand> {
        if self.block == self.entry_end || !self.only_constants_since(self.phis_end) {
            return Err(Error::invalid("a phi must come first in its block, which cannot be the entry"));
        }
        let phi = match ty {
            OperandType::Scalar(ty) => {
                self.function.phi(ty, inputs.iter().map(|&(block, input)| (block, Value(input.0)))).into()
            }
            OperandType::Aggregate(ty) => self.build_aggregate(ty, |this, index, ty, _| {
                this.check_size()?;
                let scalars: Vec<_> =
                    inputs.iter().map(|&(block, input)| (block, this.scalar_at(input, index))).collect();
                Ok(this.function.phi(ty, scalars))
            })?,
        };
        self.phis_end = self.function.insts.len();
        Ok(phi)
    }

    #[inline]
    pub(super) fn end(&mut self, terminator: Op, operands: &[Value], successors: &[Block]) -> Result<()> {
        if successors.contains(&Block(0)) {
            return Err(Error::invalid("a branch cannot go to the entry block"));
        }
        self.function.end_block(
            self.block,
            terminator,
            operands,
            successors.iter().map(|&block| Successor::from(block)),
        );
        Ok(())
    }

    #[inline]
    pub fn jump(&mut self, target: Block) -> Result<()> {
        self.end(Op::Jump, &[], &[target])
    }

    #[inline]
    pub fn branch(&mut self, condition: Value, targets: [Block; 2]) -> Result<()> {
        self.expect_scalar(condition, Type::I1)?;
        match self.function.as_const(condition) {
            None => self.end(Op::Branch, &[condition], &targets),
            Some(holds) => self.known_branch(if holds != 0 { targets } else { [targets[1], targets[0]] }),
        }
    }

    /// Code that `__builtin_constant_p` rules out may call what is defined nowhere, so it must become unreachable.
    /// A block that nothing reaches keeps the other edge, for the phis that name it.
    #[cold]
    fn known_branch(&mut self, [taken, other]: [Block; 2]) -> Result<()> {
        let block = self.block;
        self.jump(taken)?;
        let unreached = self.function.new_block();
        self.function.blocks[unreached].phi_name = self.function.blocks[block].phi_name;
        self.begin_block(unreached);
        self.jump(other)?;
        self.block = block;
        Ok(())
    }

    /// `operands` are the value and then the cases; `targets` are the default and then one for each case.
    pub fn switch(&mut self, operands: &[Value], targets: &[Block]) -> Result<()> {
        let function = &self.function;
        let ty = function.ty(operands[0]);
        if !ty.is_integer() {
            return Err(inapplicable("`switch`", ty));
        }
        let mut cases = std::mem::take(&mut self.values);
        cases.clear();
        for &case in &operands[1..] {
            if !matches!(function.op(self.expect_scalar(case, ty)?), Op::Const | Op::WideConst) {
                return Err(Error::invalid("a case must be an integer constant"));
            }
            cases.push(case);
        }
        let key = |&case: &Value| match &function.insts[case] {
            inst if inst.op == Op::Const => (inst.bits(), &[][..]),
            inst => (0, &function.word_pool[inst.list().range()]),
        };
        cases.sort_unstable_by_key(key);
        if cases.windows(2).any(|pair| key(&pair[0]) == key(&pair[1])) {
            return Err(Error::invalid("a `switch` has the same case twice"));
        }
        self.values = cases;
        self.end(Op::Switch, operands, targets)
    }

    pub fn indirect_branch(&mut self, address: Value, targets: &[Block]) -> Result<()> {
        self.address(address)?;
        if targets.is_empty() { self.unreachable() } else { self.end(Op::IndirectBranch, &[address], targets) }
    }

    pub fn ret(&mut self, result: Option<Operand>) -> Result<()> {
        let mut values = std::mem::take(&mut self.values);
        values.clear();
        match (result, self.result) {
            (Some(result), Some(ty)) => self.flatten(self.expect(result, ty)?, &mut values),
            (None, None) => {}
            _ => return Err(Error::invalid("`ret` does not match the function's result type")),
        }
        self.guard_return();
        self.end(Op::Return, &values, &[])?;
        self.values = values;
        self.check_size()
    }

    pub fn unreachable(&mut self) -> Result<()> {
        self.end(Op::Unreachable, &[], &[])
    }

    /// Gives the edges of a finished block their weights, if there is one for each.
    pub fn set_weights(&mut self, block: Block, weights: &[u32]) {
        let successors = &mut self.function.successor_pool[self.function.blocks[block].successors.range()];
        if successors.len() == weights.len() && weights.len() > 1 {
            successors.iter_mut().zip(weights).for_each(|(successor, &weight)| successor.weight = weight);
        }
    }
}
