//! Appends the instructions that replace one operation, on values held as runs of parts.
//!
//! The operations on single values here fold constants and identities, so that the expansions above them can be
//! written for the general case and still come out short when a part is known.

use super::known::upper_bound;
use super::vector::VectorUnit;
use crate::ir::{Block, Function, Op, Predicate, Traits, Type, Value};

/// The lanes of a vector or the limbs of an integer, the lowest first: a run in the emitter's pool.
#[derive(Clone, Copy, Default)]
pub(super) struct Parts {
    start: u32,
    len: u32,
}

impl Parts {
    pub fn new(start: u32, len: usize) -> Self {
        Self { start, len: len as u32 }
    }

    pub fn start(self) -> u32 {
        self.start
    }

    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn take(self, count: usize) -> Self {
        Self::new(self.start, count)
    }

    pub fn skip(self, count: usize) -> Self {
        Self::new(self.start + count as u32, self.len() - count)
    }
}

/// A value of the old function: its type there, and its parts in the new one.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub ty: Type,
    pub parts: Parts,
}

pub(super) struct Emitter<'a> {
    pub function: &'a mut Function,
    pool: &'a mut Vec<Value>,
    pub vectors: &'a mut VectorUnit,
    /// The block that has begun and not ended.
    pub block: Block,
    pub word: Type,
    /// The bits of a word.
    pub width: u32,
    /// The word 0.
    pub zero: Value,
}

impl<'a> Emitter<'a> {
    pub fn new(function: &'a mut Function, pool: &'a mut Vec<Value>, vectors: &'a mut VectorUnit) -> Self {
        pool.clear();
        let word = function.word;
        let zero = function.constant(word, 0);
        Self { function, pool, vectors, block: Block(0), word, width: word.bits(), zero }
    }

    #[inline]
    pub fn at(&self, parts: Parts, index: usize) -> Value {
        debug_assert!(index < parts.len());
        self.pool[parts.start as usize + index]
    }

    #[inline]
    pub fn low(&self, parts: Parts) -> Value {
        self.at(parts, 0)
    }

    #[inline]
    pub fn top(&self, parts: Parts) -> Value {
        self.at(parts, parts.len() - 1)
    }

    #[inline]
    pub fn parts<const N: usize>(&mut self, values: [Value; N]) -> Parts {
        self.pool.extend(values);
        Parts::new((self.pool.len() - N) as u32, N)
    }

    /// Makes `count` parts, in order.
    pub fn collect(&mut self, count: usize, mut part: impl FnMut(&mut Self, usize) -> Value) -> Parts {
        let start = self.pool.len();
        self.pool.resize(start + count, Value::NONE);
        for index in 0..count {
            self.pool[start + index] = part(self, index);
        }
        Parts::new(start as u32, count)
    }

    pub fn map(&mut self, parts: Parts, mut part: impl FnMut(&mut Self, Value) -> Value) -> Parts {
        self.collect(parts.len(), |out, index| part(out, out.at(parts, index)))
    }

    pub fn concat(&mut self, low: Parts, high: Parts) -> Parts {
        self.collect(low.len() + high.len(), |out, index| match index.checked_sub(low.len()) {
            None => out.at(low, index),
            Some(index) => out.at(high, index),
        })
    }

    pub fn replace(&mut self, parts: Parts, place: usize, value: Value) -> Parts {
        self.collect(parts.len(), |out, index| if index == place { value } else { out.at(parts, index) })
    }

    /// The first `count` parts, with `fill` for those that are missing.
    pub fn pad(&mut self, parts: Parts, count: usize, fill: Value) -> Parts {
        self.collect(count, |out, index| if index < parts.len() { out.at(parts, index) } else { fill })
    }

    pub fn begin(&mut self, block: Block) {
        self.block = block;
        self.function.begin_block(block);
    }

    /// A loop of one block, which runs at least once. `body` gives the next state and whether to go round again.
    pub fn repeat(&mut self, initial: Parts, body: impl FnOnce(&mut Self, Parts) -> (Parts, Value)) -> Parts {
        let before = self.function.blocks[self.block];
        let [inside, after] = [(); 2].map(|()| self.function.new_block());
        (self.function.blocks[inside].cold, self.function.blocks[after].cold) = (before.cold, before.cold);
        self.function.end_block(self.block, Op::Jump, &[], [inside.into()]);
        self.begin(inside);
        let state =
            self.map(initial, |out, value| out.function.phi(out.word, [(before.phi_name, value), (inside, value)]));
        let (next, again) = body(self, state);
        debug_assert_eq!(self.block, inside);
        for index in 0..state.len() {
            let (phi, input) = (self.at(state, index), self.at(next, index));
            self.function.operands_mut(phi)[1] = input;
        }
        self.function.end_block(inside, Op::Branch, &[again], [inside.into(), after.into()]);
        self.begin(after);
        next
    }

    /// A loop whose `body` gets the numbers from `count - 1` down to 0.
    pub fn count_down(
        &mut self,
        count: usize,
        initial: Parts,
        body: impl FnOnce(&mut Self, Value, Parts) -> Parts,
    ) -> Parts {
        let (len, count) = (initial.len(), self.function.constant(self.word, count as i64));
        let initial = self.pad(initial, len + 1, count);
        let last = self.repeat(initial, |out, state| {
            let number = out.fold_const(Op::Add, out.top(state), -1);
            let next = body(out, number, state.take(len));
            (out.pad(next, len + 1, number), out.test(Predicate::Ne, number, out.zero))
        });
        last.take(len)
    }

    #[inline]
    pub fn is(&self, value: Value, constant: i64) -> bool {
        self.function.as_const(value) == Some(constant)
    }

    /// A binary operation on single values.
    pub fn fold(&mut self, op: Op, a: Value, b: Value) -> Value {
        use Op::*;
        let (a, b) = if op.is(Traits::COMMUTATIVE) && self.function.op(a) == Const { (b, a) } else { (a, b) };
        let ty = self.function.ty(a);
        let Some(right) = self.function.as_const(b) else {
            let stays_zero = matches!(op, Shl | Lshr | Ashr) && self.is(a, 0);
            return if stays_zero { a } else { self.function.binary(op, a, b) };
        };
        if let Some(result) = self.function.as_const(a).and_then(|left| evaluate(op, ty, left, right)) {
            return self.function.constant(ty, result);
        }
        let (unsigned, bound) = (ty.unsigned(right), || upper_bound(self.function, a));
        match (op, right) {
            (Add | Sub | Or | Xor | Shl | Lshr | Ashr, 0) | (And, -1) | (Mul, 1) => a,
            (And | Mul, 0) | (Or, -1) => b,
            (And, _) if bound().unbounded_shr(unsigned.trailing_ones()) == 0 => a,
            (Ashr, _) if self.signed_word_of(a).is_some() => a,
            (Lshr | Ashr, 1..64) if bound() >> right == 0 => self.function.constant(ty, 0),
            (Mul, _) if unsigned.is_power_of_two() => self.fold_const(Shl, a, unsigned.ilog2().into()),
            _ => self.function.binary(op, a, b),
        }
    }

    pub fn fold_const(&mut self, op: Op, a: Value, b: i64) -> Value {
        let b = self.function.constant(self.function.ty(a), b);
        self.fold(op, a, b)
    }

    /// Compares single values.
    pub fn test(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        if matches!(predicate, Predicate::Eq | Predicate::Ne)
            && let (Some(a), Some(b)) = (self.function.as_const(a), self.function.as_const(b))
        {
            return self.function.constant(Type::I1, ((a == b) == (predicate == Predicate::Eq)).into());
        }
        self.function.icmp(predicate, a, b)
    }

    pub fn choose(&mut self, condition: Value, a: Value, b: Value) -> Value {
        match self.function.as_const(condition) {
            _ if self.are_equal(a, b) => a,
            Some(0) => b,
            Some(_) => a,
            None => self.function.select(condition, a, b),
        }
    }

    pub fn select(&mut self, condition: Value, a: Parts, b: Parts) -> Parts {
        self.collect(a.len(), |out, index| out.choose(condition, out.at(a, index), out.at(b, index)))
    }

    /// Whether two values are known to be equal.
    pub fn are_equal(&self, a: Value, b: Value) -> bool {
        a == b || self.function.as_const(a).is_some_and(|a| self.is(b, a))
    }

    /// A word of copies of the highest bit.
    pub fn sign(&mut self, parts: Parts) -> Value {
        self.fold_const(Op::Ashr, self.top(parts), (self.width - 1).into())
    }

    /// The value whose highest bit fills `sign`, if that is how `sign` was made.
    fn signed_word_of(&self, sign: Value) -> Option<Value> {
        let inst = self.function.insts[sign];
        (inst.op == Op::Ashr && self.is(inst.args[1], (inst.ty.bits() - 1).into())).then_some(inst.args[0])
    }

    /// Whether the word `high` is known to be copies of the highest bit of `low`.
    pub fn is_sign_of(&self, high: Value, low: Value) -> bool {
        let inst = self.function.insts[low];
        match (self.function.as_const(high), self.signed_word_of(high)) {
            (Some(0), _) => upper_bound(self.function, low) >> (self.width - 1) == 0,
            (Some(-1), _) => self.function.as_const(low).is_some_and(|low| low < 0),
            (_, Some(source)) => source == low || inst.op == Op::Ashr && inst.args[0] == source,
            _ => false,
        }
    }

    /// An operation that gives a double word.
    pub fn double(&mut self, op: Op, attribute: u8, operands: &[Value]) -> [Value; 2] {
        let low = self.function.operation(op, attribute, self.word, operands);
        [low, low.result(1)]
    }
}

fn evaluate(op: Op, ty: Type, a: i64, b: i64) -> Option<i64> {
    let amount = u32::try_from(b).ok();
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Urem => ty.unsigned(a).checked_rem(ty.unsigned(b))? as i64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a.checked_shl(amount?)?,
        Op::Lshr => ty.unsigned(a).checked_shr(amount?)? as i64,
        Op::Ashr => a.checked_shr(amount?)?,
        _ => return None,
    })
}
