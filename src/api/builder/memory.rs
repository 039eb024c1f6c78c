//! Loads, stores, atomic operations and the stack.

use super::{FunctionBuilder, Operand, Value};
use crate::api::layout::align_of;
use crate::api::module::align_log2;
use crate::api::require;
use crate::error::Result;
use crate::ir::{self, Op, Ordering, Type};

/// How [`FunctionBuilder::atomic_update`] combines the old value with its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AtomicOperation {
    /// The operand takes its place.
    Swap,
    /// The wrapping sum.
    Add,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
}

/// # Memory
///
/// An access is at `address + offset`, which must be aligned as C aligns the type, unless the name says otherwise.
/// Every store happens exactly once and in order.
impl FunctionBuilder<'_> {
    /// Reads memory.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Value, offset: i32) -> Value {
        self.compute("load", |this| this.read(Op::Load, ty, address, offset, align_of(this.machine, ty)))
    }

    /// Reads memory at any address.
    #[track_caller]
    pub fn load_unaligned(&mut self, ty: Type, address: Value, offset: i32) -> Value {
        self.compute("load_unaligned", |this| this.read(Op::Load, ty, address, offset, 1))
    }

    /// Reads memory exactly once and in order, even if the value is not used.
    #[track_caller]
    pub fn load_volatile(&mut self, ty: Type, address: Value, offset: i32) -> Value {
        self.compute("load_volatile", |this| {
            this.read(Op::VolatileLoad, ty, address, offset, align_of(this.machine, ty))
        })
    }

    /// Writes memory.
    #[track_caller]
    pub fn store(&mut self, address: Value, offset: i32, value: Value) {
        self.append("store", |this| this.write(address, offset, value, align_of(this.machine, value.ty)));
    }

    /// Writes memory at any address.
    #[track_caller]
    pub fn store_unaligned(&mut self, address: Value, offset: i32, value: Value) {
        self.append("store_unaligned", |this| this.write(address, offset, value, 1));
    }

    /// Copies bytes between ranges that are equal or do not overlap.
    #[track_caller]
    pub fn memcpy(&mut self, to: Value, from: Value, size: impl Into<Operand>) {
        self.bulk(Op::Memcpy, to, from.into(), size.into());
    }

    /// Copies bytes between ranges that may overlap.
    #[track_caller]
    pub fn memmove(&mut self, to: Value, from: Value, size: impl Into<Operand>) {
        self.bulk(Op::Memmove, to, from.into(), size.into());
    }

    /// Fills memory with an `i8`.
    #[track_caller]
    pub fn memset(&mut self, to: Value, byte: impl Into<Operand>, size: impl Into<Operand>) {
        self.bulk(Op::Memset, to, byte.into(), size.into());
    }

    /// Hints that memory will be read, or written. `locality` goes from 0, for one use, to 3.
    #[track_caller]
    pub fn prefetch(&mut self, address: Value, is_write: bool, locality: u8) {
        self.append("prefetch", |this| {
            require!(locality <= 3, "a locality of {locality} is over 3");
            let address = this.take_word(address)?;
            this.push(Op::Prefetch, u8::from(is_write) << 2 | locality, Type::VOID, &[address])
        });
    }

    #[inline]
    fn displaced(&mut self, address: Value, offset: i32) -> Result<ir::Value> {
        let address = self.take_word(address)?;
        Ok(self.work.function.offset(address, offset.into()))
    }

    #[inline]
    fn read(&mut self, op: Op, ty: Type, address: Value, offset: i32, align: u32) -> Result<ir::Value> {
        require!(ty != Type::VOID, "no value has the type void");
        let address = self.displaced(address, offset)?;
        Ok(self.work.function.push(op, align.ilog2() as u8, ty, [address, ir::Value(0), ir::Value(0)]))
    }

    #[inline]
    fn write(&mut self, address: Value, offset: i32, value: Value, align: u32) -> Result<ir::Value> {
        let (address, value) = (self.displaced(address, offset)?, self.take(value)?);
        Ok(self.work.function.store(address, value, align.ilog2() as u8))
    }

    #[track_caller]
    fn bulk(&mut self, op: Op, to: Value, source: Operand, size: Operand) {
        self.append(op.info().name, |this| {
            let source_type = if op == Op::Memset { Type::I8 } else { this.machine.word };
            let operands = [this.take_word(to)?, this.take_as(source, source_type)?, this.take_word(size)?];
            this.push(op, 0, Type::VOID, &operands)
        });
    }
}

/// # Atomic operations
///
/// They act on integers of one byte to two words, which are aligned to their size.
impl FunctionBuilder<'_> {
    /// Reads atomically. The ordering must not release.
    #[track_caller]
    pub fn atomic_load(&mut self, ty: Type, address: Value, ordering: Ordering) -> Value {
        self.atomic(Op::AtomicLoad, ty, address, &[], ordering)
    }

    /// Writes atomically. The ordering must not acquire.
    #[track_caller]
    pub fn atomic_store(&mut self, address: Value, value: Value, ordering: Ordering) {
        self.atomic(Op::AtomicStore, value.ty, address, &[value], ordering);
    }

    /// Changes memory atomically, and gives the old value.
    #[track_caller]
    pub fn atomic_update(&mut self, how: AtomicOperation, address: Value, operand: Value, ordering: Ordering) -> Value {
        let op = [Op::AtomicSwap, Op::AtomicAdd, Op::AtomicAnd, Op::AtomicOr, Op::AtomicXor][how as usize];
        self.atomic(op, operand.ty, address, &[operand], ordering)
    }

    /// Stores `new` if memory holds `expected`. Gives the old value, and never fails spuriously.
    #[track_caller]
    pub fn compare_exchange(&mut self, address: Value, expected: Value, new: Value, ordering: Ordering) -> Value {
        self.atomic(Op::Cmpxchg, expected.ty, address, &[expected, new], ordering)
    }

    /// Orders memory accesses. [`Ordering::Relaxed`] binds the compiler only.
    #[track_caller]
    pub fn fence(&mut self, ordering: Ordering) {
        self.append("fence", |this| this.push(Op::Fence, ordering as u8, Type::VOID, &[]));
    }

    #[track_caller]
    fn atomic(&mut self, op: Op, ty: Type, address: Value, values: &[Value], ordering: Ordering) -> Value {
        self.compute(op.info().name, |this| {
            let mut operands = [this.take_word(address)?; 3];
            for (operand, &value) in operands[1..].iter_mut().zip(values) {
                *operand = this.take_as(value, ty)?;
            }
            let fits = ty.is_integer() && ty.is_common() && (8..=2 * this.machine.word.bits()).contains(&ty.bits());
            require!(fits, "{ty} is not an integer of one byte to two words");
            let is_meaningless = matches!(
                (op, ordering),
                (Op::AtomicLoad, Ordering::Release | Ordering::AcqRel)
                    | (Op::AtomicStore, Ordering::Acquire | Ordering::AcqRel)
            );
            require!(!is_meaningless, "it cannot have the ordering {ordering:?}");
            let result = if op == Op::AtomicStore { Type::VOID } else { ty };
            this.push(op, ordering as u8, result, &operands[..=values.len()])
        })
    }
}

/// # The stack
///
/// A frame is touched page by page as it grows, so that it cannot step over the guard below the stack.
impl FunctionBuilder<'_> {
    /// The address of `size` bytes that last until the function returns. It can be used in every block.
    #[track_caller]
    pub fn stack_slot(&mut self, size: u32, align: u32) -> Value {
        self.provide("stack_slot", |this| Ok(this.work.function.new_slot(size.max(1).into(), align_log2(align)?)))
    }

    /// Says that the contents of a [slot](Self::stack_slot) matter from here on. Slots whose lifetimes never overlap
    /// may share memory.
    #[track_caller]
    pub fn lifetime_start(&mut self, slot: Value) {
        self.mark_lifetime(Op::LifetimeStart, slot);
    }

    /// Says that the contents of a slot no longer matter.
    #[track_caller]
    pub fn lifetime_end(&mut self, slot: Value) {
        self.mark_lifetime(Op::LifetimeEnd, slot);
    }

    /// Takes `size` more bytes from the stack each time that it runs, and gives their address.
    #[track_caller]
    pub fn alloca(&mut self, size: impl Into<Operand>, align: u32) -> Value {
        self.compute("alloca", |this| {
            let size = this.take_word(size)?;
            this.push(Op::DynamicAlloca, align_log2(align)?, this.machine.word, &[size])
        })
    }

    /// The stack pointer, for [`Self::stack_restore`].
    #[track_caller]
    pub fn stack_save(&mut self) -> Value {
        self.on_words(Op::StackSave, &[])
    }

    /// Frees what [`Self::alloca`] took since a [`Self::stack_save`].
    #[track_caller]
    pub fn stack_restore(&mut self, saved: Value) {
        self.on_words(Op::StackRestore, &[saved]);
    }

    /// This function's frame pointer.
    #[track_caller]
    pub fn frame_address(&mut self) -> Value {
        self.on_words(Op::FrameAddress, &[])
    }

    /// The frame pointer of a frame's caller, if that keeps one.
    #[track_caller]
    pub fn caller_frame(&mut self, frame: Value) -> Value {
        self.on_words(Op::CallerFrame, &[frame])
    }

    /// Where the function with this frame pointer will return to.
    #[track_caller]
    pub fn return_address(&mut self, frame: Value) -> Value {
        self.on_words(Op::ReturnAddress, &[frame])
    }

    /// The address that the running thread's thread-locals are found from.
    #[track_caller]
    pub fn thread_pointer(&mut self) -> Value {
        self.on_words(Op::ThreadPointer, &[])
    }

    #[track_caller]
    fn mark_lifetime(&mut self, op: Op, slot: Value) {
        self.append(op.info().name, |this| {
            let id = this.take(slot)?;
            require!(this.work.function.op(id) == Op::Slot, "the value is not what `stack_slot` gave");
            this.push(op, 0, Type::VOID, &[id])
        });
    }

    /// An operation on at most one word, which gives at most one.
    #[track_caller]
    pub(super) fn on_words(&mut self, op: Op, operands: &[Value]) -> Value {
        self.compute(op.info().name, |this| {
            let operand = operands.first().map(|&operand| this.take_word(operand)).transpose()?;
            let ty = if op.info().results.is_empty() { Type::VOID } else { this.machine.word };
            this.push(op, 0, ty, operand.as_slice())
        })
    }
}
