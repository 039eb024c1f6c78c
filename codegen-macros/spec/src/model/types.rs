//! The IR's types and operations, as specs see them.

use std::fmt;

use crate::source::Span;

/// A type that a machine can hold. It indexes [`TYPES`], in the order of the IR's own numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(pub usize);

/// Each type's name and bits.
pub const TYPES: [(&str, u32); 18] = [
    ("void", 0),
    ("i1", 1),
    ("i8", 8),
    ("i16", 16),
    ("i32", 32),
    ("i64", 64),
    ("i128", 128),
    ("f16", 16),
    ("f32", 32),
    ("f64", 64),
    ("f80", 80),
    ("f128", 128),
    ("v16i8", 128),
    ("v8i16", 128),
    ("v4i32", 128),
    ("v2i64", 128),
    ("v4f32", 128),
    ("v2f64", 128),
];

impl Type {
    pub const VOID: Self = Self(0);
    pub const I1: Self = Self(1);
    pub const F16: Self = Self(7);
    pub const F32: Self = Self(8);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..TYPES.len()).map(Self)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|ty| ty.name() == name)
    }

    pub fn name(self) -> &'static str {
        TYPES[self.0].0
    }

    pub fn bits(self) -> u32 {
        TYPES[self.0].1
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_integer(self) -> bool {
        self.name().starts_with('i')
    }

    pub fn is_float(self) -> bool {
        self.name().starts_with('f')
    }

    pub fn is_vector(self) -> bool {
        self != Self::VOID && self.name().starts_with('v')
    }

    /// The type of a vector's lanes. A scalar is its own lane.
    pub fn lane(self) -> Self {
        let lane = self.name().trim_start_matches(|c: char| c == 'v' || c.is_ascii_digit());
        if self.is_vector() { Self::named(lane).unwrap_or(self) } else { self }
    }

    pub fn lanes(self) -> u32 {
        if self.is_vector() { self.bits() / self.lane().bits() } else { 1 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A type in an operation's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeSlot {
    /// `T` (0) or `S` (1).
    Variable(usize),
    Word,
    Fixed(Type),
}

/// What `T` and `S` stand for in one use of an operation.
pub type Bindings = [Option<Type>; 2];

pub const TYPE_SETS: [&str; 7] = ["any", "scalar", "integer", "bytes", "float", "double_float", "vector"];

#[derive(Clone, Debug)]
pub struct Operation {
    pub name: String,
    pub doc: String,
    pub span: Span,
    pub operands: Vec<(String, TypeSlot)>,
    /// The attribute's name, and its position among the written parameters.
    pub attribute: Option<(String, usize)>,
    pub results: Vec<TypeSlot>,
    /// The [`TYPE_SETS`] of `T` and `S`.
    pub sets: [Option<&'static str>; 2],
    pub traits: Vec<String>,
}

impl Operation {
    pub fn is(&self, property: &str) -> bool {
        self.traits.iter().any(|known| known == property)
    }

    /// Whether a rule that leaves a type variable open is meant for `ty`. Arithmetic on vectors must be asked for.
    pub fn implies(&self, variable: usize, ty: Type) -> bool {
        !ty.is_vector() || matches!(self.sets[variable], Some("any" | "vector"))
    }

    /// Whether the operation exists for these types, as far as they are known.
    pub fn admits(&self, types: Bindings, word: Type) -> bool {
        let in_set = |ty: Type, set| match set {
            "scalar" => !ty.is_vector() || self.is("same_size"),
            "integer" => ty.lane().is_integer(),
            "bytes" => ty.is_integer() && ty != Type::I1,
            "float" => ty.lane().is_float(),
            "double_float" => ty.is_float() && ty.bits() == 2 * word.bits(),
            "vector" => ty.is_vector(),
            _ => true,
        };
        let related = |t: Type, s: Type| {
            (!self.is("widening") || t.bits() > s.bits())
                && (!self.is("narrowing") || t.bits() < s.bits())
                && (!self.is("same_size") || t.bits() == s.bits() && t != s)
        };
        types.iter().zip(self.sets).all(|(ty, set)| ty.zip(set).is_none_or(|(ty, set)| in_set(ty, set)))
            && types[0].zip(types[1]).is_none_or(|(t, s)| related(t, s))
    }
}

impl TypeSlot {
    pub fn resolve(self, types: Bindings, word: Type) -> Option<Type> {
        match self {
            Self::Variable(index) => types[index],
            Self::Word => Some(word),
            Self::Fixed(ty) => Some(ty),
        }
    }

    /// Records that the slot has type `ty`. Gives the type that it has already, if that is another.
    pub fn bind(self, types: &mut Bindings, word: Type, ty: Type) -> Result<(), Type> {
        if let Self::Variable(index) = self {
            types[index].get_or_insert(ty);
        }
        self.resolve(*types, word).filter(|&known| known != ty).map_or(Ok(()), Err)
    }
}
