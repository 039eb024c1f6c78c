//! Appends instructions to a [`Function`], with constants on the right and offsets folded into addresses.
//!
//! Nothing here checks types: that is the verifier's job.

use super::{
    Block, BlockData, CallSite, Function, InlineAsm, Inst, IntrinsicCall, Op, Param, Predicate, Signature, Slot,
    SlotId, Successor, SymbolId, Traits, Type, Value,
};
use crate::index::Span;

const NO: Value = Value(0);

/// The alignment at `offset` bytes from an address that is aligned to `align_log2`.
#[inline]
pub fn align_at(align_log2: u8, offset: u64) -> u8 {
    align_log2.min(offset.trailing_zeros() as u8)
}

impl Function {
    #[inline]
    pub fn push(&mut self, op: Op, attribute: u8, ty: Type, args: [Value; 3]) -> Value {
        self.types = self.types.with(ty);
        self.insts.add(Inst { op, attribute, ty, args })
    }

    /// Appends any operation with fixed operands, and its later results. Folds nothing.
    #[inline]
    pub fn operation(&mut self, op: Op, attribute: u8, ty: Type, operands: &[Value]) -> Value {
        let value = if op.has_operand_list() {
            self.push_list(op, attribute, ty, operands.iter().copied(), 0)
        } else {
            self.push(op, attribute, ty, std::array::from_fn(|index| operands.get(index).copied().unwrap_or(NO)))
        };
        for _ in 1..op.info().results.len() {
            self.push(Op::Result, 0, ty, [NO; 3]);
        }
        value
    }

    #[inline]
    fn push_list(
        &mut self,
        op: Op,
        attribute: u8,
        ty: Type,
        operands: impl IntoIterator<Item = Value>,
        table_index: usize,
    ) -> Value {
        let list = Span::append(&mut self.operand_pool, operands);
        self.push(op, attribute, ty, [Value(list.start), Value(list.end), Value(table_index as u32)])
    }

    /// An integer constant: `value`, truncated or sign-extended to `ty`.
    #[inline]
    pub fn constant(&mut self, ty: Type, value: i64) -> Value {
        if ty.bits() > 64 {
            let fill = std::iter::repeat((value >> 63) as u64);
            return self.wide_constant(ty, std::iter::once(value as u64).chain(fill));
        }
        self.push_bits(Op::Const, ty, ty.wrap(value))
    }

    /// A float of at most 64 bits.
    pub fn float_constant(&mut self, ty: Type, bits: u64) -> Value {
        self.push_bits(Op::Fconst, ty, bits as i64)
    }

    #[inline]
    fn push_bits(&mut self, op: Op, ty: Type, bits: i64) -> Value {
        self.push(op, 0, ty, [Value(bits as u32), Value((bits >> 32) as u32), NO])
    }

    /// An integer or a float of more than 64 bits, the lowest word first. Missing words are zero.
    pub fn wide_constant(&mut self, ty: Type, words: impl IntoIterator<Item = u64>) -> Value {
        let count = ty.bits().div_ceil(64);
        let list =
            Span::append(&mut self.word_pool, words.into_iter().chain(std::iter::repeat(0)).take(count as usize));
        self.word_pool[list.end as usize - 1] &= u64::MAX >> (count * 64 - ty.bits());
        self.push(Op::WideConst, 0, ty, [Value(list.start), Value(list.end), NO])
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.push(Op::Undef, 0, ty, [NO; 3])
    }

    /// Takes an instruction without a result out of its block.
    pub fn erase(&mut self, value: Value) {
        self.insts[value] = Inst { op: Op::Undef, attribute: 0, ty: self.word, args: [NO; 3] };
    }

    #[inline]
    pub fn symbol(&mut self, symbol: SymbolId, offset: i32) -> Value {
        self.push(Op::Symbol, 0, self.word, [Value(symbol.0), Value(offset as u32), NO])
    }

    pub fn tls_symbol(&mut self, symbol: SymbolId) -> Value {
        self.push(Op::TlsSymbol, 0, self.word, [Value(symbol.0), NO, NO])
    }

    /// The symbol of a function in the C library or the compiler's runtime.
    pub fn runtime_symbol(&mut self, name: &'static str) -> SymbolId {
        let known = self.runtime_symbols.iter().position(|&known| known == name);
        SymbolId::runtime(known.unwrap_or_else(|| {
            self.runtime_symbols.push(name);
            self.runtime_symbols.len() - 1
        }))
    }

    /// The address of a new stack slot.
    pub fn new_slot(&mut self, size: u64, align_log2: u8) -> Value {
        let slot = self.slots.add(Slot { size, align_log2 });
        self.slot_address(slot, 0)
    }

    #[inline]
    pub fn slot_address(&mut self, slot: SlotId, offset: i32) -> Value {
        self.push(Op::Slot, 0, self.word, [Value(slot.0), Value(offset as u32), NO])
    }

    pub fn block_address(&mut self, block: Block) -> Value {
        self.push(Op::BlockAddress, 0, self.word, [Value(block.0), NO, NO])
    }

    pub fn param(&mut self, ty: Type, position: u32) -> Value {
        self.push(Op::Param, 0, ty, [Value(position), NO, NO])
    }

    /// An operation on one operand, with a result of type `ty`.
    #[inline]
    pub fn unary(&mut self, op: Op, ty: Type, a: Value) -> Value {
        self.push(op, 0, ty, [a, NO, NO])
    }

    /// An operation whose two operands and one result have the same type.
    #[inline]
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        let (a, b) = if op.is(Traits::COMMUTATIVE) && self.op(a) == Op::Const { (b, a) } else { (a, b) };
        self.push(op, 0, self.ty(a), [a, b, NO])
    }

    /// [`Self::binary`] with a constant on the right.
    pub fn binary_const(&mut self, op: Op, a: Value, b: i64) -> Value {
        let b = self.constant(self.ty(a), b);
        self.binary(op, a, b)
    }

    /// `address + offset`. The address of a symbol or a slot stays a constant while the offset fits.
    #[inline]
    pub fn offset(&mut self, address: Value, offset: i64) -> Value {
        let base = self.insts[address];
        let offset = base.ty.wrap(offset);
        if offset == 0 {
            return address;
        }
        if matches!(base.op, Op::Symbol | Op::Slot)
            && let Some(sum) = i32::try_from(offset).ok().and_then(|offset| offset.checked_add(base.offset()))
        {
            return self.push(base.op, 0, base.ty, [base.args[0], Value(sum as u32), NO]);
        }
        self.binary_const(Op::Add, address, offset)
    }

    /// Compares two scalar integers.
    #[inline]
    pub fn icmp(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        let (predicate, a, b) = if self.op(a) == Op::Const { (predicate.swapped(), b, a) } else { (predicate, a, b) };
        self.push(Op::Icmp, predicate as u8, Type::I1, [a, b, NO])
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.push(Op::Select, 0, self.ty(a), [condition, a, b])
    }

    /// Truncates or extends a scalar integer to `ty`.
    #[inline]
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let from = self.ty(value);
        match self.as_const(value) {
            _ if from == ty => value,
            Some(bits) if signed || bits >= 0 => self.constant(ty, bits),
            Some(bits) if ty.bits() <= 64 => self.constant(ty, from.unsigned(bits) as i64),
            _ if ty.bits() < from.bits() => self.unary(Op::Trunc, ty, value),
            _ => self.unary(if signed { Op::Sext } else { Op::Zext }, ty, value),
        }
    }

    #[inline]
    pub fn load(&mut self, ty: Type, address: Value, align_log2: u8) -> Value {
        self.push(Op::Load, align_log2, ty, [address, NO, NO])
    }

    #[inline]
    pub fn store(&mut self, address: Value, value: Value, align_log2: u8) -> Value {
        self.push(Op::Store, align_log2, Type::VOID, [address, value, NO])
    }

    /// The processor's count of cycles, as an `i64`.
    pub fn cycle_count(&mut self) -> Value {
        let count = self.operation(Op::CycleCount, 0, self.word, &[]);
        let [low, high] = [0, 1].map(|n| self.resize(count.result(n), Type::I64, false));
        let high = self.binary_const(Op::Shl, high, 32);
        self.binary(Op::Or, low, high)
    }

    /// Takes a scalar of at most 64 bits from a `va_list`.
    pub fn next_argument(&mut self, list: Value, ty: Type) -> Value {
        let size = self.constant(self.word, ty.bytes().next_multiple_of(4).into());
        let address = self.operation(Op::NextArgument, ty.is_float().into(), self.word, &[list, size]);
        self.load(ty, address, 2)
    }

    /// A phi. Inputs that are not made yet can be set later through [`Function::operands_mut`].
    pub fn phi(&mut self, ty: Type, inputs: impl IntoIterator<Item = (Block, Value)>) -> Value {
        let (start, first_block) = (self.operand_pool.len(), self.phi_blocks.len());
        for (block, value) in inputs {
            self.phi_blocks.push(block);
            self.operand_pool.push(value);
        }
        let list = Span::new(start, self.operand_pool.len());
        self.push(Op::Phi, 0, ty, [Value(list.start), Value(list.end), Value(first_block as u32)])
    }

    /// A call, whose signature is in this function's parameter pool. Gives the first result.
    pub fn call(&mut self, site: CallSite, callee: Value, arguments: &[Value]) -> Value {
        let results = site.signature.results.range();
        let ty = self.param_pool[results.clone()].first().map_or(Type::VOID, |result| result.ty);
        let operands = std::iter::once(callee).chain(arguments.iter().copied());
        let call = self.push_list(Op::Call, 0, ty, operands, self.calls.len());
        self.calls.push(site);
        for result in results.skip(1) {
            self.push(Op::Result, 0, self.param_pool[result].ty, [NO; 3]);
        }
        call
    }

    /// Calls a function of the C library or the compiler's runtime, by the C convention.
    pub fn call_runtime(&mut self, name: &'static str, arguments: &[Value], results: &[Type]) -> Value {
        let params = Span::append(&mut self.param_pool, arguments.iter().map(|&a| Param::from(self.insts[a].ty)));
        let results = Span::append(&mut self.param_pool, results.iter().map(|&ty| Param::from(ty)));
        let symbol = self.runtime_symbol(name);
        let callee = self.symbol(symbol, 0);
        let signature = Signature { params, results, ..Signature::default() };
        self.call(CallSite { signature, ..CallSite::default() }, callee, arguments)
    }

    /// Inline assembly. Gives the first result.
    pub fn inline_asm(&mut self, assembly: InlineAsm, operands: &[Value], results: &[Type]) -> Value {
        self.assembly.push(assembly);
        self.listed(Op::InlineAsm, self.assembly.len() - 1, operands, results)
    }

    /// Calls the target's intrinsic that LLVM knows as `llvm.NAME`. Gives the first result. The legalizer refuses a
    /// name or a signature that is not in the target's table.
    pub fn intrinsic(&mut self, name: std::sync::Arc<str>, operands: &[Value], results: &[Type]) -> Value {
        self.intrinsics.push(IntrinsicCall { name, entry: u32::MAX });
        self.listed(Op::EffectfulIntrinsic, self.intrinsics.len() - 1, operands, results)
    }

    /// An operation with an entry in one of the function's tables, and any results.
    pub(crate) fn listed(&mut self, op: Op, table_index: usize, operands: &[Value], results: &[Type]) -> Value {
        let ty = results.first().copied().unwrap_or(Type::VOID);
        let value = self.push_list(op, 0, ty, operands.iter().copied(), table_index);
        for &ty in results.iter().skip(1) {
            self.push(Op::Result, 0, ty, [NO; 3]);
        }
        value
    }

    /// A block that has no instructions yet.
    pub fn new_block(&mut self) -> Block {
        self.blocks.add(BlockData { phi_name: self.blocks.next_id(), ..BlockData::default() })
    }

    /// Makes the instructions from here to the next terminator those of `block`.
    #[inline]
    pub fn begin_block(&mut self, block: Block) {
        self.blocks[block].insts = Span::new(self.insts.len(), self.insts.len());
    }

    /// Ends `block`, which was the last to begin.
    #[inline]
    pub fn end_block(
        &mut self,
        block: Block,
        terminator: Op,
        operands: &[Value],
        successors: impl IntoIterator<Item = Successor>,
    ) -> Value {
        let value = self.operation(terminator, 0, Type::VOID, operands);
        self.blocks[block].insts.end = value.0 + 1;
        self.blocks[block].successors = Span::append(&mut self.successor_pool, successors);
        value
    }
}
