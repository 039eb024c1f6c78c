//! Calls of the C library that a few instructions replace: square roots, and comparisons of a few bytes.

use super::Translator;
use crate::error::Result;
use crate::ir::{FloatPredicate, Op, Predicate, Type, Value};

/// How many words a comparison for equality may take.
const MAX_COMPARED_WORDS: i64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    SquareRoot(Type),
    Bcmp,
    Memcmp,
}

impl Builtin {
    pub fn named(name: &[u8]) -> Option<Self> {
        match name {
            b"sqrt" => Some(Self::SquareRoot(Type::F64)),
            b"sqrtf" => Some(Self::SquareRoot(Type::F32)),
            b"bcmp" => Some(Self::Bcmp),
            b"memcmp" => Some(Self::Memcmp),
            _ => None,
        }
    }
}

impl Translator<'_> {
    /// The result of the call, unless it is better left one. `call` makes it.
    #[cold]
    pub(super) fn expand_builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[Value],
        result: Type,
        call: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Option<Value>> {
        let function = &self.function;
        if function.attributes.optimize_size || self.strict_slot.is_some() {
            return Ok(None);
        }
        let compares = result == Type::I32 && arguments.iter().all(|&argument| function.ty(argument) == function.word);
        Ok(match (builtin, arguments) {
            (Builtin::SquareRoot(ty), &[a]) if function.ty(a) == ty && result == ty => Some(self.square_root(a, call)?),
            (Builtin::Bcmp, &[a, b, size]) if compares => function.as_const(size).and_then(|n| self.differ(a, b, n)),
            (Builtin::Memcmp, &[a, b, size]) if compares => function.as_const(size).and_then(|n| self.order(a, b, n)),
            _ => None,
        })
    }

    /// Only the library can set `errno`, which it must if the operand is negative.
    fn square_root(&mut self, a: Value, call: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        let (ty, before, slow) = (self.function.ty(a), self.block, self.function.new_block());
        let (after, zero) = (self.last_part_of(before), self.function.float_constant(ty, 0));
        let (root, is_valid) = (self.function.unary(Op::Sqrt, ty, a), self.float_compare(FloatPredicate::Oge, a, zero));
        self.function.end_block(before, Op::Branch, &[is_valid], [after.into(), slow.into()]);
        self.begin_block(slow);
        self.function.blocks[slow].cold = true;
        let called = call(self)?;
        self.function.end_block(slow, Op::Jump, &[], [after.into()]);
        self.resume_in(after);
        Ok(self.function.phi(ty, [(self.function.blocks[before].phi_name, root), (slow, called)]))
    }

    /// 1 if the bytes differ, else 0. The last piece may overlap the one before.
    fn differ(&mut self, a: Value, b: Value, size: i64) -> Option<Value> {
        let word_bytes = i64::from(self.function.word.bytes());
        (1..=MAX_COMPARED_WORDS * word_bytes).contains(&size).then_some(())?;
        let piece = word_bytes.min(1 << size.ilog2());
        let (ty, mut difference) = (Type::integer(8 * piece as u32)?, None);
        for offset in (0..size).step_by(piece as usize) {
            let [a, b] = [a, b].map(|start| self.unaligned_load(ty, start, offset.min(size - piece)));
            if size == piece {
                let differs = self.function.icmp(Predicate::Ne, a, b);
                return Some(self.function.resize(differs, Type::I32, false));
            }
            let own = self.function.binary(Op::Xor, a, b);
            difference = Some(difference.map_or(own, |earlier| self.function.binary(Op::Or, earlier, own)));
        }
        let zero = self.function.constant(ty, 0);
        let differs = self.function.icmp(Predicate::Ne, difference?, zero);
        Some(self.function.resize(differs, Type::I32, false))
    }

    /// -1, 0 or 1, for as many bytes as one integer has.
    fn order(&mut self, a: Value, b: Value, size: i64) -> Option<Value> {
        (matches!(size, 2 | 4 | 8) && size <= self.function.word.bytes().into()).then_some(())?;
        let ty = Type::integer(8 * size as u32)?;
        let [a, b] = [a, b].map(|start| {
            let bytes = self.unaligned_load(ty, start, 0);
            self.function.unary(Op::Bswap, ty, bytes)
        });
        let [above, below] = [Predicate::Ugt, Predicate::Ult].map(|predicate| {
            let holds = self.function.icmp(predicate, a, b);
            self.function.resize(holds, Type::I32, false)
        });
        Some(self.function.binary(Op::Sub, above, below))
    }

    fn unaligned_load(&mut self, ty: Type, start: Value, offset: i64) -> Value {
        let address = self.function.offset(start, offset);
        self.function.load(ty, address, 0)
    }
}
