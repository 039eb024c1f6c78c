//! What a target can do with vectors, and its intrinsics.

use super::{Features, Machine};
use crate::ir::{Op, Type};
use crate::select::Matcher;

/// An operation at vector types that the target's rules can lower, whatever its operands and its attribute.
#[derive(Clone, Copy, Debug)]
pub struct VectorOperation {
    pub op: Op,
    /// What the operation's `T` and `S` stand for, or `VOID`.
    pub types: [Type; 2],
    /// Any one of these features is enough. All bits are set if none is needed.
    pub features: u64,
}

/// How a convention passes vectors. One that fits none of the ways below goes lane by lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorPassing {
    Refused,
    /// In 128 bits, or several times that. A shorter vector fills the lowest lanes.
    Widened,
    /// Also in 64 bits, where an `f64` would go. The lanes of a shorter vector are widened to fill them.
    Promoted,
}

/// An operation that only this target has. [`Function::intrinsic`](crate::ir::Function::intrinsic) calls it.
#[derive(Clone, Copy, Debug)]
pub struct TargetIntrinsic {
    /// LLVM's name for it, without `llvm.`.
    pub name: &'static str,
    pub params: &'static [Type],
    pub results: &'static [Type],
    /// Whether it touches memory or the processor's state.
    pub is_effectful: bool,
    /// The features that it needs, all of them.
    pub features: u64,
    /// Gives `None` if an operand that must be a constant in some range is not.
    pub lower: Matcher,
}

impl Machine {
    /// Whether a function with these features can have an operation at vector types.
    pub fn has_vector_operation(&self, op: Op, types: [Type; 2], features: Features) -> bool {
        let key = |op: Op, types: [Type; 2]| (op as u8, types.map(Type::index));
        let found = self.vector_operations.binary_search_by_key(&key(op, types), |known| key(known.op, known.types));
        found.is_ok_and(|index| {
            let enough = self.vector_operations[index].features;
            enough == u64::MAX || enough & features.0 != 0
        })
    }

    /// Whether a function with these features keeps vectors in vector registers.
    pub fn has_vectors(&self, features: Features) -> bool {
        self.has_vector_operation(Op::VectorOf, [Type::V4I32, Type::I32], features)
            && !self.forbids(Type::V4I32, features)
    }

    /// The place in [`Self::intrinsics`] of the one with this name.
    pub fn intrinsic_named(&self, name: &str) -> Option<usize> {
        self.intrinsics.binary_search_by_key(&name, |known| known.name).ok()
    }

    /// The place `first`, and those that give its intrinsic other signatures. Their names go on after a space.
    pub fn signatures_of_intrinsic(&self, first: usize) -> impl Iterator<Item = usize> {
        let stem = move |entry: usize| self.intrinsics[entry].name.split(' ').next();
        (first..self.intrinsics.len()).take_while(move |&entry| stem(entry) == stem(first))
    }
}
