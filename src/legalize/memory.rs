//! Loads, stores and atomic operations of split integers. Memory is little-endian, and an access touches exactly
//! the bytes of its type.

use super::emitter::{Emitter, Parts, Split};
use crate::ir::{Inst, Op, Predicate, Type, Value, align_at};

/// The accesses that cover `bytes` bytes, at most 8: the type and the offset of each.
fn pieces(bytes: u32) -> impl Iterator<Item = (Type, u32)> {
    let used = [Type::I64, Type::I32, Type::I16, Type::I8].into_iter().filter(move |ty| bytes & ty.bytes() != 0);
    used.map(move |ty| (ty, bytes & !(2 * ty.bytes() - 1)))
}

impl Emitter<'_> {
    /// One `load` or `volatile_load` at an offset.
    pub fn load_at(&mut self, op: Op, ty: Type, address: Value, offset: u32, align_log2: u8) -> Value {
        let address = self.function.offset(address, offset.into());
        self.function.operation(op, align_at(align_log2, offset.into()), ty, &[address])
    }

    pub fn store_at(&mut self, address: Value, offset: u32, value: Value, align_log2: u8) {
        let address = self.function.offset(address, offset.into());
        self.function.store(address, value, align_at(align_log2, offset.into()));
    }

    pub fn load(&mut self, op: Op, ty: Type, address: Value, align_log2: u8) -> Parts {
        let (limb, count) = self.limbs(ty);
        self.collect(count, |out, index| {
            let start = index as u32 * limb.bytes();
            pieces((ty.bytes() - start).min(limb.bytes())).fold(Value::NONE, |below, (piece, offset)| {
                let loaded = out.load_at(op, piece, address, start + offset, align_log2);
                let loaded = out.function.resize(loaded, limb, false);
                if offset == 0 {
                    return loaded;
                }
                let placed = out.fold_const(Op::Shl, loaded, (8 * offset).into());
                out.fold(Op::Or, below, placed)
            })
        })
    }

    /// The spare bits of the last byte are stored as zeros.
    pub fn store(&mut self, address: Value, value: Split, align_log2: u8) {
        let (limb, count) = self.limbs(value.ty);
        let parts = if value.ty.bits().is_multiple_of(8) { value.parts } else { self.extend(value, false) };
        for index in 0..count {
            let (start, whole) = (index as u32 * limb.bytes(), self.at(parts, index));
            for (piece, offset) in pieces((value.ty.bytes() - start).min(limb.bytes())) {
                let lowered = if offset == 0 { whole } else { self.fold_const(Op::Lshr, whole, (8 * offset).into()) };
                let narrow = self.function.resize(lowered, piece, false);
                self.store_at(address, start + offset, narrow, align_log2);
            }
        }
    }

    /// The address and the alignment of a new slot for `count` words.
    pub fn word_slot(&mut self, count: usize) -> (Value, u8) {
        let align_log2 = self.word.bytes().ilog2() as u8;
        (self.function.new_slot(count as u64 * u64::from(self.word.bytes()), align_log2), align_log2)
    }

    /// Stores words in a new slot, so that they can be indexed.
    pub fn spill(&mut self, words: Parts) -> Value {
        let (slot, align_log2) = self.word_slot(words.len());
        for index in 0..words.len() {
            self.store_at(slot, index as u32 * self.word.bytes(), self.at(words, index), align_log2);
        }
        slot
    }

    /// `count` spilled words, from the one at index `first` on.
    pub fn reload(&mut self, slot: Value, first: Value, count: usize) -> Parts {
        let bytes = self.word.bytes();
        let offset = self.fold_const(Op::Mul, first, bytes.into());
        let address = self.fold(Op::Add, slot, offset);
        self.collect(count, |out, n| out.load_at(Op::Load, out.word, address, n as u32 * bytes, bytes.ilog2() as u8))
    }

    /// An atomic operation on a double word, if `inst` is an atomic operation.
    pub fn atomic(&mut self, inst: Inst, operands: &[Split]) -> Option<Parts> {
        let (address, ordering) = (self.low(operands[0].parts), inst.attribute);
        let update = match inst.op {
            Op::AtomicLoad => {
                let words = self.double(Op::AtomicLoadWide, ordering, &[address]);
                return Some(self.parts(words));
            }
            Op::Cmpxchg => return Some(self.exchange(address, operands[1].parts, operands[2].parts, ordering)),
            Op::AtomicStore | Op::AtomicSwap => None,
            Op::AtomicAdd => Some(Op::Add),
            Op::AtomicAnd => Some(Op::And),
            Op::AtomicOr => Some(Op::Or),
            Op::AtomicXor => Some(Op::Xor),
            _ => return None,
        };
        // A torn first guess only costs a round.
        let operand = operands[1];
        let guess = self.load(Op::VolatileLoad, operand.ty, address, operand.ty.bytes().ilog2() as u8);
        Some(self.repeat(guess, |out, expected| {
            let new = match update {
                None => operand.parts,
                Some(Op::Add) => out.add_or_sub(Op::Add, expected, operand.parts),
                Some(op) => out.bitwise(op, expected, operand.parts),
            };
            let found = out.exchange(address, expected, new, ordering);
            (found, out.compare(Predicate::Ne, found, expected))
        }))
    }

    fn exchange(&mut self, address: Value, expected: Parts, new: Parts, ordering: u8) -> Parts {
        let operands = [address, self.low(expected), self.top(expected), self.low(new), self.top(new)];
        let found = self.double(Op::CmpxchgWide, ordering, &operands);
        self.parts(found)
    }
}
