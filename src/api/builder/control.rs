//! Blocks, and the operations that end them.

use super::{Block, FunctionBuilder, Value};
use crate::api::{Stamp, require};
use crate::error::Result;
use crate::ir::{self, Op, Successor, Type};

/// # Control flow
///
/// Blocks are filled one at a time, in any order. Each must be ended by one of the operations here or by a return.
impl FunctionBuilder<'_> {
    /// A new block, to be filled later.
    #[track_caller]
    pub fn block(&mut self) -> Block {
        let id = self.attempt("block", |this| Ok(this.new_block()));
        id.map_or(Block { function: Stamp::NONE, id: ir::Block::NONE }, |id| Block { function: self.stamp, id })
    }

    /// A new block that rarely runs. Its code goes out of the way, and the other blocks get the registers.
    #[track_caller]
    pub fn cold_block(&mut self) -> Block {
        let block = self.block();
        if let Ok(id) = self.take_block(block) {
            self.work.function.blocks[id].cold = true;
        }
        block
    }

    /// Begins to fill a block. The one before must have ended.
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        self.attempt("switch_to", |this| {
            let id = this.take_block(block)?;
            require!(this.current == ir::Block::NONE, "the block does not end in a jump, a branch or a return");
            require!(this.work.function.blocks[id].insts.is_empty(), "block {id} is filled already");
            this.begin(id);
            Ok(())
        });
    }

    /// Whether the last block has ended, so that another must be begun before the next operation.
    pub fn has_ended(&self) -> bool {
        self.current == ir::Block::NONE
    }

    /// Goes to `target`.
    #[track_caller]
    pub fn jump(&mut self, target: Block) {
        self.append("jump", |this| this.end(Op::Jump, &[], [this.take_block(target)?.into()]));
    }

    /// Goes to `then` if the condition holds, else to `otherwise`.
    #[track_caller]
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.weighted_branch(condition, (then, 0), (otherwise, 0));
    }

    /// The same, with how often each way is taken relative to the other.
    #[track_caller]
    pub fn weighted_branch(&mut self, condition: Value, then: (Block, u32), otherwise: (Block, u32)) {
        self.append("branch", |this| {
            let condition = this.take_as(condition, Type::I1)?;
            let edge = |(block, weight)| this.take_block(block).map(|block| Successor { block, weight });
            this.end(Op::Branch, &[condition], [edge(then)?, edge(otherwise)?])
        });
    }

    /// Goes to the block of the case that equals an integer, or else to `default`. Frazil picks among jump tables,
    /// bit tests and a search.
    #[track_caller]
    pub fn switch(&mut self, value: Value, cases: &[(i64, Block)], default: Block) {
        self.append("switch", |this| {
            let (ty, mut operands) = (value.ty, vec![this.take(value)?]);
            require!(ty.is_integer(), "expected an integer, found {ty}");
            for case in cases {
                operands.push(this.integer(ty, case.0)?);
            }
            let mut numbers: Vec<_> = cases.iter().map(|case| ty.wrap(case.0)).collect();
            numbers.sort_unstable();
            if let Some(pair) = numbers.windows(2).find(|pair| pair[0] == pair[1]) {
                require!(false, "the case {} comes twice", pair[0]);
            }
            let targets = this.take_blocks([default].into_iter().chain(cases.iter().map(|case| case.1)))?;
            this.end(Op::Switch, &operands, targets)
        });
    }

    /// The address of a block, for [`Self::indirect_jump`].
    #[track_caller]
    pub fn block_address(&mut self, block: Block) -> Value {
        self.provide("block_address", |this| {
            let id = this.take_block(block)?;
            Ok(this.work.function.block_address(id))
        })
    }

    /// Goes to the block whose address is given, which must be one of `targets`.
    #[track_caller]
    pub fn indirect_jump(&mut self, address: Value, targets: &[Block]) {
        self.append("indirect_jump", |this| {
            require!(!targets.is_empty(), "it has no target");
            let (address, targets) = (this.take_word(address)?, this.take_blocks(targets.iter().copied())?);
            this.end(Op::IndirectBranch, &[address], targets)
        });
    }

    /// Stops the program with an illegal instruction.
    #[track_caller]
    pub fn trap(&mut self) {
        self.on_words(Op::Trap, &[]);
        self.unreachable();
    }

    /// Stops in the debugger. It does not end the block.
    #[track_caller]
    pub fn breakpoint(&mut self) {
        self.on_words(Op::DebugTrap, &[]);
    }

    /// Promises that this place is never reached.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.append("unreachable", |this| this.end(Op::Unreachable, &[], []));
    }

    fn take_blocks(&self, blocks: impl Iterator<Item = Block>) -> Result<Vec<Successor>> {
        blocks.map(|block| self.take_block(block).map(Successor::from)).collect()
    }
}
