//! The IR's operations and their attributes. The list itself is `specs/common/operations.spec`.

use super::Type;

include!(concat!(env!("OUT_DIR"), "/operations.rs"));

/// An operation's signature and traits.
#[derive(Debug)]
pub struct OpInfo {
    pub name: &'static str,
    /// The value operands. Empty if the operation is [`Traits::VARIADIC`].
    pub operands: &'static [TypeSlot],
    pub results: &'static [TypeSlot],
    /// What [`Inst::attribute`](super::Inst) means, if anything.
    pub attribute: Option<&'static str>,
    /// The scalar types that `T` stands for. Arithmetic also applies to vectors of them, lane by lane.
    pub t: TypeSet,
    /// The same for `S`.
    pub s: TypeSet,
}

impl OpInfo {
    /// What `T` and `S` stand for, or `VOID`, given the type of the result and that of each operand.
    pub fn bindings(&self, result: Type, operand: impl Fn(usize) -> Type) -> [Type; 2] {
        [TypeSlot::T, TypeSlot::S].map(|slot| match self.operands.iter().position(|&known| known == slot) {
            _ if self.results.contains(&slot) => result,
            position => position.map_or(Type::VOID, &operand),
        })
    }
}

/// A type in an operation's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeSlot {
    T,
    S,
    /// The integer as wide as a pointer.
    Word,
    Fixed(Type),
}

/// The types that a type variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeSet {
    Any,
    Scalar,
    Integer,
    /// Integers of a whole number of bytes.
    Bytes,
    Float,
    /// Floats twice as wide as a word.
    DoubleFloat,
    Vector,
}

/// A set of an operation's properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits(u16);

impl Traits {
    pub const NONE: Self = Self(0);
    /// Belongs to no block and has no operands.
    pub const CONSTANT: Self = Self(1);
    pub const COMMUTATIVE: Self = Self(1 << 1);
    /// Reads memory, and may be dropped if its result is unused.
    pub const READING: Self = Self(1 << 2);
    /// Happens exactly once, in order with other effects and reads.
    pub const EFFECTFUL: Self = Self(1 << 3);
    pub const TERMINATOR: Self = Self(1 << 4);
    /// Lowered by the core, with no rule in a spec.
    pub const BUILTIN: Self = Self(1 << 5);
    /// Takes any number of operands.
    pub const VARIADIC: Self = Self(1 << 6);
    /// `T` is wider than `S`.
    pub const WIDENING: Self = Self(1 << 7);
    /// `T` is narrower than `S`.
    pub const NARROWING: Self = Self(1 << 8);
    /// `T` and `S` differ, and are equally wide.
    pub const SAME_SIZE: Self = Self(1 << 9);
    /// Only some targets have it.
    pub const OPTIONAL: Self = Self(1 << 10);
    /// The operands are in the function's pool and not in the instruction.
    pub const LISTED: Self = Self(1 << 11);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Op {
    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &INFO[self as usize]
    }

    /// Whether the operation has any of `traits`.
    #[inline]
    pub fn is(self, traits: Traits) -> bool {
        TRAITS[self as usize].0 & traits.0 != 0
    }

    /// How many operands are in the instruction itself.
    #[inline]
    pub fn held_operands(self) -> usize {
        const COUNTS: [u8; Op::ALL.len()] = {
            let (mut counts, mut op) = ([0; Op::ALL.len()], 0);
            while op < counts.len() {
                counts[op] = if TRAITS[op].0 & Traits::LISTED.0 == 0 { INFO[op].operands.len() as u8 } else { 0 };
                op += 1;
            }
            counts
        };
        COUNTS[self as usize].into()
    }

    /// Whether the operands are in the function's pool and not in the instruction.
    #[inline]
    pub fn has_operand_list(self) -> bool {
        self.is(Traits::LISTED)
    }
}

/// How `icmp` compares. Flipping the lowest bit gives the inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Predicate {
    Eq,
    Ne,
    Ult,
    Uge,
    Ugt,
    Ule,
    Slt,
    Sge,
    Sgt,
    Sle,
}

impl Predicate {
    pub const ALL: [Self; 10] = {
        use Predicate::*;
        [Eq, Ne, Ult, Uge, Ugt, Ule, Slt, Sge, Sgt, Sle]
    };

    /// The predicate that an `icmp`'s attribute stands for.
    #[doc(hidden)]
    pub fn from_attribute(attribute: u8) -> Self {
        Self::ALL[attribute as usize]
    }

    /// The predicate that gives the same answer with the operands exchanged.
    pub fn swapped(self) -> Self {
        use Predicate::*;
        [Eq, Ne, Ugt, Ule, Ult, Uge, Sgt, Sle, Slt, Sge][self as usize]
    }

    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    pub fn is_signed(self) -> bool {
        self as u8 >= Self::Slt as u8
    }
}

/// How `fcmp` compares: a set of the outcomes equal (1), greater (2), less (4) and unordered (8).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum FloatPredicate {
    Oeq = 1,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
}

/// The ordering of an atomic operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

/// How a thread-local is reached, from the most general way to the fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum TlsModel {
    GeneralDynamic,
    InitialExec,
    LocalExec,
}
