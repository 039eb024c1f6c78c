//! Control flow that the later passes want in another shape. New blocks take the `phi_name` of the block that they
//! come from, so no phi changes.

use crate::index::Span;
use crate::ir::{Block, Function, Op, Predicate, Successor, Tail, Type, Value};

/// Leaves each block the target of at most one `indirect_branch`, so that the block's address can be that of the
/// edge. Any other such branch first compares its address with that of the block, so no two targets may share one.
pub fn separate_indirect_branches(function: &mut Function) {
    let is_indirect = |function: &Function, block| function.op(function.terminator(block)) == Op::IndirectBranch;
    if function.blocks.ids().filter(|&block| is_indirect(function, block)).nth(1).is_none() {
        return;
    }
    let mut owners = vec![Block::NONE; function.blocks.len()];
    for block in function.blocks.ids() {
        if !is_indirect(function, block) {
            continue;
        }
        let (shared, own): (Vec<Successor>, Vec<Successor>) = function.successors(block).iter().partition(|target| {
            let owner = &mut owners[target.block.0 as usize];
            *owner = block.min(*owner);
            *owner != block
        });
        shared.iter().chain(&own).for_each(|target| function.blocks[target.block].is_distinct = true);
        if shared.is_empty() {
            continue;
        }
        let (terminator, phi_name) = (function.terminator(block), function.blocks[block].phi_name);
        let new_block = |function: &mut Function| {
            let added = function.new_block();
            function.blocks[added].phi_name = phi_name;
            added
        };
        let (address, mut current) = (function.insts[terminator].args[0], new_block(function));
        let first_added = function.insts.next_id();
        function.insts[terminator].op = Op::Jump;
        function.blocks[block].successors = Span::append(&mut function.successor_pool, [current.into()]);
        for target in shared {
            let next = new_block(function);
            function.begin_block(current);
            let label = function.block_address(target.block);
            let is_target = function.icmp(Predicate::Eq, address, label);
            function.end_block(current, Op::Branch, &[is_target], [target.block.into(), next.into()]);
            current = next;
        }
        function.begin_block(current);
        function.end_block(current, Op::IndirectBranch, &[address], own);
        function.locate_like(first_added, terminator);
    }
}

/// Where a tail call is followed by a jump to a block that only returns its result, returns at once.
pub fn expose_tail_calls(function: &mut Function) {
    if function.calls.iter().all(|site| site.tail == Tail::Never) {
        return;
    }
    for block in function.blocks.ids() {
        let terminator = function.terminator(block);
        if let Some(result) = returned_after_call(function, block) {
            let list = Span::append(&mut function.operand_pool, result);
            let inst = &mut function.insts[terminator];
            (inst.op, inst.args) = (Op::Return, [Value(list.start), Value(list.end), Value(0)]);
            function.blocks[block].successors = Span::default();
        }
    }
}

/// If the block ends in a tail call and goes on to a plain return: the call, or nothing if that returns nothing.
fn returned_after_call(function: &Function, block: Block) -> Option<Option<Value>> {
    /// How many inputs of a phi are searched.
    const MAX_INPUTS: usize = 64;
    let ([next], Op::Jump) = (function.successors(block), function.op(function.terminator(block))) else { return None };
    let exit = function.terminator(next.block);
    let last_inst =
        |block| function.block_insts(block).rev().skip(1).find(|&value| function.op(value) != Op::LifetimeEnd);
    let call = (function.op(exit) == Op::Return).then(|| last_inst(block))??;
    let is_tail_call =
        function.op(call) == Op::Call && function.calls[function.insts[call].table_index()].tail != Tail::Never;
    if !is_tail_call || function.op(call.result(1)) == Op::Result {
        return None;
    }
    match (function.operands(exit), last_inst(next.block)) {
        ([], None) => Some(None),
        (&[phi], Some(last)) if phi == last && function.op(phi) == Op::Phi && function.ty(call) != Type::VOID => {
            let mut inputs = function.phi_inputs(phi).take(MAX_INPUTS);
            inputs.any(|input| input == (function.blocks[block].phi_name, call)).then_some(Some(call))
        }
        _ => None,
    }
}
