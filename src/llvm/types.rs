//! LLVM's types, each with its layout and its IR form worked out when it is added.
//!
//! A type that Frazil cannot hold may be in the table: it is refused only where it is used.

use super::layout::{Alignment, Layout};
use super::limits::{MAX_NESTING, MAX_SCALARS};
use crate::error::{Error, Result};
use crate::index::{IdVec, Span, define_id};
use crate::ir::Type;

define_id!(
    /// An LLVM type. Equal types have equal indices.
    TypeId, "type"
);

/// What a reader knows of a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape<'a> {
    Void,
    /// A label, metadata or a structure without a body.
    Opaque,
    /// A type that is refused, as a noun phrase.
    Refused(&'static str),
    Integer(u64),
    Float(Type),
    Pointer {
        address_space: u64,
    },
    Vector(u64, TypeId),
    Array(u64, TypeId),
    Struct {
        packed: bool,
        members: &'a [TypeId],
    },
    Function {
        result: TypeId,
        params: &'a [TypeId],
        variadic: bool,
    },
}

impl Shape<'_> {
    pub const BFLOAT: Self = Self::Refused("the `bfloat` type");
    pub const PPC_FP128: Self = Self::Refused("the `ppc_fp128` type");
    pub const SCALABLE: Self = Self::Refused("a scalable vector");
    pub const TARGET: Self = Self::Refused("a target-specific type");
    pub const TOKEN: Self = Self::Refused("the `token` type");
}

pub const ADDRESS_SPACE: &str = "an address space other than 0";
pub const TYPED_POINTER: &str = "a typed pointer (LLVM 15 and later write `ptr`)";

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Void,
    Opaque,
    Refused(&'static str),
    /// An integer or a float.
    Number,
    Pointer,
    Vector(u64, TypeId),
    Array(u64, TypeId),
    Struct(Span),
    Function(FunctionType),
}

#[derive(Clone, Copy, Debug)]
pub struct FunctionType {
    pub result: TypeId,
    pub params: Span,
    pub variadic: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct TypeInfo {
    pub kind: Kind,
    /// The type of the one IR value that holds it. Void for an aggregate, and for what no value can hold.
    pub scalar: Type,
    /// The distance between elements of an array.
    pub size: u64,
    pub align: Alignment,
    /// How many IR values hold it, saturating.
    pub scalars: u32,
    depth: u16,
}

impl TypeInfo {
    #[inline]
    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct(_))
    }

    #[inline]
    fn is_sized(&self) -> bool {
        !matches!(self.kind, Kind::Void | Kind::Opaque | Kind::Refused(_) | Kind::Function(_))
    }

    /// Why the type cannot be used for a value.
    #[cold]
    pub fn misuse(&self) -> Error {
        match self.kind {
            Kind::Refused(what) => Error::unsupported(what),
            Kind::Number => Error::unsupported(format_args!("an integer of more than {} bits", Type::MAX_INTEGER_BITS)),
            Kind::Vector(..) => Error::unsupported(format_args!(
                "a vector of more than {} lanes, or with lanes of an odd width above 64 bits",
                Type::MAX_LANES
            )),
            Kind::Array(..) | Kind::Struct(_) => Error::invalid("an aggregate type is not allowed here"),
            _ => Error::invalid("a type without a size is not allowed here"),
        }
    }
}

/// A member of an aggregate, or a parameter of a function type.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub ty: TypeId,
    /// How many scalars come before it.
    pub first_scalar: u32,
    pub offset: u64,
}

#[derive(Clone, Debug)]
pub struct Types {
    pub layout: Layout,
    infos: IdVec<TypeId, TypeInfo>,
    members: Vec<Member>,
}

const TOO_LARGE: Kind = Kind::Refused("a type too large for the address space");

impl Types {
    pub fn new(layout: Layout) -> Self {
        Self { layout, infos: IdVec::default(), members: Vec::new() }
    }

    /// Checks an index that the input gives.
    #[inline]
    pub fn id(&self, index: u64) -> Result<TypeId> {
        if index < self.infos.len() as u64 {
            Ok(TypeId(index as u32))
        } else {
            Err(Error::invalid("an undefined type"))
        }
    }

    pub fn add(&mut self, shape: Shape<'_>) -> Result<TypeId> {
        let plain =
            |kind| TypeInfo { kind, scalar: Type::VOID, size: 0, align: Alignment::default(), scalars: 0, depth: 0 };
        let single = |kind, scalar: Option<Type>, bits: u64, align: Alignment| TypeInfo {
            scalar: scalar.unwrap_or(Type::VOID),
            size: bits.div_ceil(8).next_multiple_of(1 << align.required),
            align,
            scalars: 1,
            ..plain(kind)
        };
        let layout = &self.layout;
        let mut info = match shape {
            Shape::Void => plain(Kind::Void),
            Shape::Opaque => plain(Kind::Opaque),
            Shape::Refused(what) => plain(Kind::Refused(what)),
            Shape::Integer(bits @ 1..=0x80_0000) => {
                single(Kind::Number, Type::integer(bits as u32), bits, layout.integer(bits))
            }
            Shape::Integer(_) => return Err(Error::invalid("an integer type must have from 1 to 2^23 bits")),
            Shape::Float(ty) => single(Kind::Number, Some(ty), ty.bits().into(), layout.float(ty.bits().into())),
            Shape::Pointer { address_space: 0 } => {
                single(Kind::Pointer, Some(layout.word), layout.word.bits().into(), layout.pointer)
            }
            Shape::Pointer { .. } => plain(Kind::Refused(ADDRESS_SPACE)),
            Shape::Vector(count, lane) => match (self[lane].kind, self[lane].scalar, u32::try_from(count)) {
                (Kind::Refused(what), ..) => plain(Kind::Refused(what)),
                (Kind::Number, Type::VOID, _) => plain(Kind::Refused("a vector of very wide integers")),
                (Kind::Number | Kind::Pointer, scalar, Ok(lanes @ 1..)) => {
                    let bits = u64::from(scalar.bits()) * count;
                    single(Kind::Vector(count, lane), Type::vector(scalar, lanes), bits, layout.vector(bits))
                }
                _ => return Err(Error::invalid("a vector must have one or more numbers or pointers")),
            },
            Shape::Array(count, element) => match self[element] {
                inner if !inner.is_sized() => plain(Self::unsized_kind(&inner)),
                inner => TypeInfo {
                    size: inner.size.saturating_mul(count),
                    align: inner.align,
                    scalars: count.saturating_mul(inner.scalars.into()).try_into().unwrap_or(u32::MAX),
                    depth: inner.depth + 1,
                    ..plain(Kind::Array(count, element))
                },
            },
            Shape::Struct { packed, members } => match members.iter().find(|&&member| !self[member].is_sized()) {
                Some(&member) => plain(Self::unsized_kind(&self[member])),
                None => self.lay_out_struct(plain(Kind::Opaque), packed, members),
            },
            Shape::Function { result, params, variadic } => {
                let params = params.iter().map(|&ty| Member { ty, first_scalar: 0, offset: 0 });
                plain(Kind::Function(FunctionType {
                    result,
                    params: Span::append(&mut self.members, params),
                    variadic,
                }))
            }
        };
        if usize::from(info.depth) > MAX_NESTING {
            return Err(super::limits::too_deep());
        }
        if info.size > self.max_size() {
            info = plain(TOO_LARGE);
        }
        Ok(self.infos.add(info))
    }

    /// Whether values of two types are interchangeable: they are the same, or `{ T, i1 }` for pointers and words.
    pub fn are_alike(&self, a: TypeId, b: TypeId) -> bool {
        let pair = |ty: TypeId| match self[ty].kind {
            Kind::Struct(members) => match self.members(members) {
                [value, flag] if self[flag.ty].scalar == Type::I1 => Some(self[value.ty].scalar),
                _ => None,
            },
            _ => None,
        };
        a == b || pair(a) == Some(self.layout.word) && pair(b) == pair(a)
    }

    /// The most bytes that one object may have.
    pub fn max_size(&self) -> u64 {
        self.layout.word.unsigned(-1).min(i64::MAX as u64)
    }

    /// The kind of an aggregate that has a member without a size.
    fn unsized_kind(member: &TypeInfo) -> Kind {
        if let Kind::Refused(_) = member.kind { member.kind } else { Kind::Opaque }
    }

    fn lay_out_struct(&mut self, mut info: TypeInfo, packed: bool, members: &[TypeId]) -> TypeInfo {
        let round = |size: u64, log2: u8| size.checked_next_multiple_of(1 << log2).unwrap_or(u64::MAX);
        let (start, mut align) = (self.members.len(), 0);
        for &ty in members {
            let member = self[ty];
            let member_align = if packed { 0 } else { member.align.required };
            let offset = round(info.size, member_align);
            self.members.push(Member { ty, first_scalar: info.scalars, offset });
            align = align.max(member_align);
            info.size = offset.saturating_add(member.size);
            info.scalars = info.scalars.saturating_add(member.scalars);
            info.depth = info.depth.max(member.depth + 1);
        }
        let least = self.layout.aggregate;
        let required = if packed { 0 } else { align.max(least.required) };
        TypeInfo {
            kind: Kind::Struct(Span::new(start, self.members.len())),
            size: round(info.size, required),
            align: Alignment { required, preferred: align.max(least.preferred) },
            ..info
        }
    }

    /// The IR type of an integer, a float, a pointer or a vector.
    #[inline]
    pub fn scalar(&self, ty: TypeId) -> Result<Type> {
        let info = &self[ty];
        if info.scalar == Type::VOID { Err(info.misuse()) } else { Ok(info.scalar) }
    }

    /// The IR type of each, which is void for those that have none.
    pub fn scalars(&self) -> impl Iterator<Item = Type> {
        self.infos.iter().map(|info| info.scalar)
    }

    /// A type that can lie in memory.
    #[inline]
    pub fn sized(&self, ty: TypeId) -> Result<&TypeInfo> {
        let info = &self[ty];
        if info.is_sized() { Ok(info) } else { Err(info.misuse()) }
    }

    #[inline]
    pub fn function(&self, ty: TypeId) -> Result<FunctionType> {
        match self[ty].kind {
            Kind::Function(function) => Ok(function),
            _ => Err(Error::invalid("expected a function type")),
        }
    }

    #[inline]
    pub fn members(&self, span: Span) -> &[Member] {
        &self.members[span.range()]
    }

    /// How many members, elements or lanes a type has.
    pub fn count(&self, ty: TypeId) -> u64 {
        match self[ty].kind {
            Kind::Array(count, _) | Kind::Vector(count, _) => count,
            Kind::Struct(members) => members.len() as u64,
            _ => 0,
        }
    }

    /// A member, an element or a lane.
    #[inline]
    pub fn member(&self, ty: TypeId, index: u64) -> Result<Member> {
        match self[ty].kind {
            Kind::Struct(members) if index < members.len() as u64 => Ok(self.members(members)[index as usize]),
            Kind::Array(count, ty) | Kind::Vector(count, ty) if index < count => Ok(Member {
                ty,
                first_scalar: (index as u32).wrapping_mul(self[ty].scalars),
                offset: index.wrapping_mul(self[ty].size),
            }),
            _ => Err(Error::invalid("an index is out of its aggregate's range")),
        }
    }

    /// One step of `getelementptr` into `ty`: the type reached, and the offset of a member or the size of an element.
    #[inline]
    pub fn step(&self, ty: TypeId, index: Option<i64>) -> Result<(TypeId, Step)> {
        match (self[ty].kind, index) {
            (Kind::Array(_, element) | Kind::Vector(_, element), _) => Ok((element, Step::Stride(self[element].size))),
            (Kind::Struct(_), Some(index)) => {
                self.member(ty, index as u64).map(|member| (member.ty, Step::Offset(member.offset)))
            }
            (Kind::Struct(_), None) => Err(Error::invalid("an index into a structure must be constant")),
            _ => Err(Error::invalid("`getelementptr` has too many indices")),
        }
    }

    /// Appends the type and offset of each scalar of `ty`. Void has none.
    pub fn flatten(&self, ty: TypeId, offset: u64, scalars: &mut Vec<(Type, u64)>) -> Result<()> {
        let info = &self[ty];
        if !info.is_aggregate() {
            if !matches!(info.kind, Kind::Void) {
                scalars.push((self.scalar(ty)?, offset));
            }
        } else if self.scalar_count(ty)? > 0 {
            for index in 0..self.count(ty) {
                let member = self.member(ty, index)?;
                self.flatten(member.ty, offset + member.offset, scalars)?;
            }
        }
        Ok(())
    }

    /// How many IR values hold a value of type `ty`.
    pub fn scalar_count(&self, ty: TypeId) -> Result<usize> {
        match self[ty].scalars as usize {
            count @ ..=MAX_SCALARS => Ok(count),
            _ => Err(Error::unsupported(format_args!("an aggregate value of more than {MAX_SCALARS} scalars"))),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Step {
    Offset(u64),
    Stride(u64),
}

impl std::ops::Index<TypeId> for Types {
    type Output = TypeInfo;

    #[inline]
    fn index(&self, ty: TypeId) -> &TypeInfo {
        &self.infos[ty]
    }
}
