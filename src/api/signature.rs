//! What a function takes and gives, in C's terms.

use std::fmt;

use smallvec::SmallVec;

use super::{ExternFn, Layout};
use crate::ir::{Convention, Type};

/// A parameter or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Param {
    /// A value. An integer of fewer than 32 bits is passed as an unsigned one.
    Value(Type),
    /// An integer that is widened with its sign, such as C's `short`.
    Signed(Type),
    /// A struct or union, passed by value as the platform's C ABI says.
    ///
    /// The builder handles one by its address. A caller passes the address of the bytes to copy, and the callee's
    /// parameter is the address of its own copy. Likewise a function returns the address of the bytes, and the call's
    /// result is the address of a copy, which lasts until that call is next made.
    Struct(Layout),
}

impl From<Type> for Param {
    fn from(ty: Type) -> Self {
        Self::Value(ty)
    }
}

impl From<Layout> for Param {
    fn from(layout: Layout) -> Self {
        Self::Struct(layout)
    }
}

impl Param {
    /// The type of the builder's value for it.
    #[inline]
    pub(super) fn value_type(&self, word: Type) -> Type {
        match *self {
            Self::Value(ty) | Self::Signed(ty) => ty,
            Self::Struct(_) => word,
        }
    }

    /// Gives parameters that are passed alike one spelling.
    fn canonical(self) -> Self {
        match self {
            Self::Signed(ty) if ty.is_integer() && ty.bits() >= 32 => Self::Value(ty),
            other => other,
        }
    }
}

/// A function's parameters, results and calling convention.
///
/// ```
/// use frazil::{Param, Signature, Type};
///
/// let mixed = Signature::new(&[Type::F64], &[Type::I32]).with_param(Param::Signed(Type::I16));
/// assert_eq!(mixed, Signature::of::<extern "C" fn(f64, i16) -> u32>());
/// assert_eq!(mixed.variadic().to_string(), "(f64, signed i16, ...) -> (i32)");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub(super) params: SmallVec<[Param; 4]>,
    pub(super) results: SmallVec<[Param; 1]>,
    /// For a variadic function, how many of `params` are named.
    pub(super) named: Option<u32>,
    pub(super) convention: Convention,
    pub(super) returns_twice: bool,
}

impl Signature {
    /// A signature of plain values, in the C convention. There may be any number of results, though C has no way to
    /// declare more than one.
    pub fn new(params: &[Type], results: &[Type]) -> Self {
        let (params, results) = (params.iter().map(|&ty| ty.into()), results.iter().map(|&ty| ty.into()));
        Self { params: params.collect(), results: results.collect(), ..Self::default() }
    }

    /// The signature of a Rust function type, on this computer.
    pub fn of<F: ExternFn>() -> Self {
        F::signature()
    }

    /// Adds a parameter. After [`Self::variadic`], it describes an unnamed argument of one call.
    #[must_use]
    pub fn with_param(mut self, param: impl Into<Param>) -> Self {
        self.params.push(param.into().canonical());
        self
    }

    /// Adds a result. A struct must be the only one.
    #[must_use]
    pub fn with_result(mut self, result: impl Into<Param>) -> Self {
        self.results.push(result.into().canonical());
        self
    }

    /// Picks a calling convention by its name in the target's specs, such as `fast` or `stdcall`.
    #[must_use]
    pub fn with_convention(self, name: &'static str) -> Self {
        Self { convention: Convention(name), ..self }
    }

    /// Lets a call pass more arguments than there are parameters so far, as to `printf`.
    #[must_use]
    pub fn variadic(self) -> Self {
        Self { named: self.named.or(Some(self.params.len() as u32)), ..self }
    }

    /// Says that the function may return twice, as `setjmp` does.
    #[must_use]
    pub fn returning_twice(self) -> Self {
        Self { returns_twice: true, ..self }
    }

    /// The parameters.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The results.
    pub fn results(&self) -> &[Param] {
        &self.results
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(ty) => write!(f, "{ty}"),
            Self::Signed(ty) => write!(f, "signed {ty}"),
            Self::Struct(layout) => write!(f, "struct of {} bytes", layout.size()),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = |params: &[Param]| params.iter().map(Param::to_string).collect::<Vec<_>>();
        let mut params = words(&self.params);
        if let Some(named) = self.named {
            params.insert(named as usize, "...".into());
        }
        if self.convention != Convention::C {
            write!(f, "{} ", self.convention.0)?;
        }
        write!(f, "({}) -> ({})", params.join(", "), words(&self.results).join(", "))?;
        f.write_str(if self.returns_twice { " twice" } else { "" })
    }
}
