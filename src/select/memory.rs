//! `memcpy`, `memmove` and `memset`: a few loads and stores if the size is small and known, else a call.

use smallvec::SmallVec;

use super::Selector;
use crate::ir::{Op, Type, Value, align_at};

/// How many pieces an inline copy or fill may take.
const MAX_PIECES: usize = 8;
/// A move between ranges that may overlap holds all its pieces in registers.
const MAX_MOVED_PIECES: usize = 4;

/// The type and offset of each access.
type Pieces = SmallVec<[(Type, i64); MAX_PIECES]>;

impl Selector<'_> {
    pub(super) fn lower_bulk(&mut self, value: Value) {
        let (op, [to, source, size]) = (self.function.op(value), self.operands(value));
        let limit =
            if op == Op::Memmove || self.function.attributes.optimize_size { MAX_MOVED_PIECES } else { MAX_PIECES };
        let may_use_vectors = op != Op::Memset || self.is(source, Op::Const);
        let pieces = self.function.as_const(size).and_then(|size| self.pieces(size, limit, may_use_vectors));
        let align_log2 = self.function.insts[value].attribute;
        match (op, pieces) {
            (Op::Memset, Some(pieces)) => self.fill_pieces(to, source, &pieces, align_log2),
            (Op::Memset, None) => {
                let byte = self.operation(Op::Zext, 0, Type::I32, &[source]);
                self.runtime("memset", &[to, byte, size], &[]);
            }
            (_, Some(pieces)) => {
                self.copy_pieces(to, source, &pieces, align_log2, if op == Op::Memmove { MAX_MOVED_PIECES } else { 2 })
            }
            (_, None) => {
                _ = self.runtime(if op == Op::Memmove { "memmove" } else { "memcpy" }, &[to, source, size], &[])
            }
        }
    }

    pub(super) fn copy_without_call(&mut self, to: Value, from: Value, size: i64) {
        if let Some(pieces) = self.pieces(size, MAX_PIECES, true) {
            return self.copy_pieces(to, from, &pieces, 0, 2);
        }
        let size = self.word_constant(size);
        self.operation(Op::CopyBytes, 0, Type::VOID, &[to, from, size]);
    }

    pub(super) fn offset_address(&mut self, address: Value, offset: i64) -> Value {
        let sum = self.function.offset(address, offset);
        self.track(sum)
    }

    /// Covers `size` bytes with the widest accesses. The last may overlap the one before.
    fn pieces(&self, size: i64, limit: usize, may_use_vectors: bool) -> Option<Pieces> {
        let may_use_vectors = may_use_vectors && !self.function.attributes.no_implicit_float;
        let has_vectors = may_use_vectors && self.copies_with_vectors();
        let types = [Type::V2I64, Type::I64, Type::I32, Type::I16, Type::I8];
        let types = types.into_iter().filter(|&ty| if ty.is_vector() { has_vectors } else { self.machine.holds(ty) });
        let bytes = |ty: Type| i64::from(ty.bytes());
        let (mut pieces, mut done) = (Pieces::new(), 0);
        while done != size {
            let covering = types.clone().rfind(|&ty| bytes(ty) >= size - done).filter(|&ty| bytes(ty) <= size);
            let ty = covering
                .or_else(|| types.clone().find(|&ty| bytes(ty) <= size - done))
                .filter(|_| pieces.len() < limit)?;
            done = size.min(done + bytes(ty));
            pieces.push((ty, done - bytes(ty)));
        }
        Some(pieces)
    }

    /// Loads `batch` pieces, then stores them.
    fn copy_pieces(&mut self, to: Value, from: Value, pieces: &[(Type, i64)], align_log2: u8, batch: usize) {
        for pieces in pieces.chunks(batch) {
            let mut values = SmallVec::<[Value; MAX_MOVED_PIECES]>::new();
            for &(ty, offset) in pieces {
                let place = self.offset_address(from, offset);
                values.push(self.operation(Op::Load, align_at(align_log2, offset as u64), ty, &[place]));
            }
            for (&(_, offset), value) in pieces.iter().zip(values) {
                let place = self.offset_address(to, offset);
                self.operation(Op::Store, align_at(align_log2, offset as u64), Type::VOID, &[place, value]);
            }
        }
    }

    fn fill_pieces(&mut self, to: Value, byte: Value, pieces: &[(Type, i64)], align_log2: u8) {
        const EACH_BYTE: i64 = 0x0101_0101_0101_0101;
        let word = self.machine.word;
        let known = self.function.as_const(byte).map(|byte| (byte & 0xFF).wrapping_mul(EACH_BYTE));
        let (widened, each_byte) = (self.operation(Op::Zext, 0, word, &[byte]), self.word_constant(EACH_BYTE));
        let spread = self.operation(Op::Mul, 0, word, &[widened, each_byte]);
        self.share(spread);
        let mut last = (word, if known.is_some() { Value::NONE } else { spread });
        for &(ty, offset) in pieces {
            if last.0 != ty || last.1 == Value::NONE {
                let value = match known {
                    Some(bits) => self.constant(if ty.is_vector() { Op::WideConst } else { Op::Const }, ty, &[bits; 2]),
                    None => self.operation(Op::Trunc, 0, ty, &[spread]),
                };
                last = (ty, value);
            }
            let place = self.offset_address(to, offset);
            self.operation(Op::Store, align_at(align_log2, offset as u64), Type::VOID, &[place, last.1]);
        }
    }
}
