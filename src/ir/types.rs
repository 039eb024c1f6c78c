//! The types of values. A pointer is an integer, and an aggregate is as many values as it has scalars.

use std::fmt;

/// An integer, a float or a vector. An integer has no sign of its own: each operation says how it reads one.
// The types that machines have are numbered from 0, so that they index tables. The others pack their shape.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Type(u16);

const ODD_INTEGER: u16 = 0x4000;
/// Below this bit: the number of lanes less one in 8 bits, then the lane in 7.
const ODD_VECTOR: u16 = 0x8000;

/// Name, lane and number of lanes of each common type.
const COMMON: [(&str, Type, u32); Type::COMMON_COUNT] = [
    ("void", Type::VOID, 1),
    ("i1", Type::I1, 1),
    ("i8", Type::I8, 1),
    ("i16", Type::I16, 1),
    ("i32", Type::I32, 1),
    ("i64", Type::I64, 1),
    ("i128", Type::I128, 1),
    ("f16", Type::F16, 1),
    ("f32", Type::F32, 1),
    ("f64", Type::F64, 1),
    ("f80", Type::F80, 1),
    ("f128", Type::F128, 1),
    ("v16i8", Type::I8, 16),
    ("v8i16", Type::I16, 8),
    ("v4i32", Type::I32, 4),
    ("v2i64", Type::I64, 2),
    ("v4f32", Type::F32, 4),
    ("v2f64", Type::F64, 2),
];
const COMMON_BITS: [u8; Type::COMMON_COUNT] =
    [0, 1, 8, 16, 32, 64, 128, 16, 32, 64, 80, 128, 128, 128, 128, 128, 128, 128];

impl Type {
    /// The type of an instruction without a result.
    pub const VOID: Self = Self(0);
    pub const I1: Self = Self(1);
    pub const I8: Self = Self(2);
    pub const I16: Self = Self(3);
    pub const I32: Self = Self(4);
    pub const I64: Self = Self(5);
    pub const I128: Self = Self(6);
    pub const F16: Self = Self(7);
    pub const F32: Self = Self(8);
    pub const F64: Self = Self(9);
    pub const F80: Self = Self(10);
    pub const F128: Self = Self(11);
    pub const V16I8: Self = Self(12);
    pub const V8I16: Self = Self(13);
    pub const V4I32: Self = Self(14);
    pub const V2I64: Self = Self(15);
    pub const V4F32: Self = Self(16);
    pub const V2F64: Self = Self(17);

    /// How many types have a constant above.
    #[doc(hidden)]
    pub const COMMON_COUNT: usize = 18;
    pub const MAX_INTEGER_BITS: u32 = 0x3FFF;
    pub const MAX_LANES: u32 = 256;

    /// The integer of `bits` bits, if that is from 1 to [`Self::MAX_INTEGER_BITS`].
    #[inline]
    pub const fn integer(bits: u32) -> Option<Self> {
        Some(match bits {
            1 => Self::I1,
            8 => Self::I8,
            16 => Self::I16,
            32 => Self::I32,
            64 => Self::I64,
            128 => Self::I128,
            2..=Self::MAX_INTEGER_BITS => Self(ODD_INTEGER | bits as u16),
            _ => return None,
        })
    }

    /// A vector of up to [`Self::MAX_LANES`] lanes, each a common scalar or an integer under 64 bits.
    pub fn vector(lane: Self, lanes: u32) -> Option<Self> {
        if lane.is_vector() || lane == Self::VOID || !(1..=Self::MAX_LANES).contains(&lanes) {
            return None;
        }
        if let Some(index) = COMMON.iter().position(|common| lanes > 1 && (common.1, common.2) == (lane, lanes)) {
            return Some(Self(index as u16));
        }
        (lane.is_common() || lane.bits() < 64).then(|| Self::uncommon_vector(lane, lanes))
    }

    /// A vector that is known to exist, and to have no constant above.
    #[doc(hidden)]
    pub const fn uncommon_vector(lane: Self, lanes: u32) -> Self {
        let code = if lane.is_common() { lane.0 } else { 64 + lane.bits() as u16 };
        Self(ODD_VECTOR | (lanes as u16 - 1) << 7 | code)
    }

    /// The 128-bit vectors, those of integers first and the narrowest lanes first.
    #[doc(hidden)]
    pub const WHOLE_VECTORS: [Self; 6] = [Self::V16I8, Self::V8I16, Self::V4I32, Self::V2I64, Self::V4F32, Self::V2F64];

    /// The 128-bit vector with the same lanes, if there is one.
    #[doc(hidden)]
    pub fn whole_vector(self) -> Option<Self> {
        Self::WHOLE_VECTORS.into_iter().find(|whole| whole.lane() == self.lane())
    }

    #[inline]
    #[doc(hidden)]
    pub const fn is_common(self) -> bool {
        self.0 < Self::COMMON_COUNT as u16
    }

    /// The type's place in tables. All uncommon types share the place [`Self::COMMON_COUNT`].
    #[inline]
    #[doc(hidden)]
    pub const fn index(self) -> usize {
        if self.is_common() { self.0 as usize } else { Self::COMMON_COUNT }
    }

    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self.0, 1..=6 | ODD_INTEGER..ODD_VECTOR)
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.0, 7..=11)
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        matches!(self.0, 12..ODD_INTEGER | ODD_VECTOR..)
    }

    /// The type of a vector's lanes. A scalar is its own lane.
    pub const fn lane(self) -> Self {
        match (self.0, self.0 & 0x7F) {
            (..ODD_INTEGER, _) => COMMON[self.0 as usize].1,
            (..ODD_VECTOR, _) => self,
            (_, code @ ..64) => Self(code),
            (_, code) => Self(ODD_INTEGER | (code - 64)),
        }
    }

    pub const fn lanes(self) -> u32 {
        match self.0 {
            ..ODD_INTEGER => COMMON[self.0 as usize].2,
            ODD_INTEGER..ODD_VECTOR => 1,
            _ => (self.0 as u32 >> 7 & 0xFF) + 1,
        }
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        match self.0 {
            ..ODD_INTEGER => COMMON_BITS[self.0 as usize] as u32,
            ODD_INTEGER..ODD_VECTOR => (self.0 - ODD_INTEGER) as u32,
            _ => self.vector_bits(),
        }
    }

    const fn vector_bits(self) -> u32 {
        self.lane().bits() * self.lanes()
    }

    /// How many bytes a store of this type writes.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The lower bits of `value`, sign-extended: the form in which a constant of this type is held.
    #[inline]
    #[doc(hidden)]
    pub const fn wrap(self, value: i64) -> i64 {
        let unused = 64u32.saturating_sub(self.bits());
        value.wrapping_shl(unused).wrapping_shr(unused)
    }

    /// The lower bits of `value`, zero-extended.
    #[inline]
    #[doc(hidden)]
    pub const fn unsigned(self, value: i64) -> u64 {
        let unused = 64u32.saturating_sub(self.bits());
        (value as u64).wrapping_shl(unused).wrapping_shr(unused)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..ODD_INTEGER => f.write_str(COMMON[self.0 as usize].0),
            ODD_INTEGER..ODD_VECTOR => write!(f, "i{}", self.bits()),
            _ => write!(f, "v{}{}", self.lanes(), self.lane()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A set of types, in which all uncommon ones count as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypeMask(u32);

impl TypeMask {
    pub const EMPTY: Self = Self(0);

    #[inline]
    pub const fn with(self, ty: Type) -> Self {
        Self(self.0 | 1 << ty.index())
    }

    #[inline]
    pub const fn contains(self, ty: Type) -> bool {
        self.0 >> ty.index() & 1 != 0
    }

    pub const fn is_subset_of(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }
}
