//! Rust's function types as signatures, so that both sides of a call between Rust and compiled code can be checked.

use super::{Param, Signature};
use crate::ir::Type;

mod sealed {
    pub trait Value {
        const PARAM: Option<super::Param>;
    }

    pub trait Function: Copy {
        fn signature() -> super::Signature;
    }
}

/// What an [`ExternFn`] may take and give: integers of up to 64 bits, `bool`, floats, thin raw pointers and `()`.
pub trait ExternValue: sealed::Value {}

/// An `extern "C"` or `extern "C-unwind"` function pointer, safe or not, with up to ten [`ExternValue`]s as
/// parameters. A panic can leave only a `C-unwind` one.
pub trait ExternFn: sealed::Function {}

const POINTER: Type = if usize::BITS == 64 { Type::I64 } else { Type::I32 };

macro_rules! values {
    ($($rust:ty $(where $generic:ident)? => $param:expr,)*) => {$(
        impl<$($generic)?> ExternValue for $rust {}
        impl<$($generic)?> sealed::Value for $rust {
            const PARAM: Option<Param> = $param;
        }
    )*};
}

const fn plain(ty: Type) -> Option<Param> {
    Some(Param::Value(ty))
}

values! {
    () => None, bool => plain(Type::I1), f32 => plain(Type::F32), f64 => plain(Type::F64),
    i8 => Some(Param::Signed(Type::I8)), i16 => Some(Param::Signed(Type::I16)),
    u8 => plain(Type::I8), u16 => plain(Type::I16),
    i32 => plain(Type::I32), u32 => plain(Type::I32), i64 => plain(Type::I64), u64 => plain(Type::I64),
    isize => plain(POINTER), usize => plain(POINTER),
    *const T where T => plain(POINTER), *mut T where T => plain(POINTER),
}

macro_rules! functions {
    (@type [$($param:ident)*] $function:ty) => {
        impl<R: ExternValue, $($param: ExternValue),*> ExternFn for $function {}
        impl<R: ExternValue, $($param: ExternValue),*> sealed::Function for $function {
            fn signature() -> Signature {
                let params: [Option<Param>; _] = [$($param::PARAM),*];
                let (params, results) = (params.into_iter().flatten().collect(), R::PARAM.into_iter().collect());
                Signature { params, results, ..Signature::default() }
            }
        }
    };
    ($([$($param:ident)*])*) => {$(
        functions!(@type [$($param)*] extern "C" fn($($param),*) -> R);
        functions!(@type [$($param)*] extern "C-unwind" fn($($param),*) -> R);
        functions!(@type [$($param)*] unsafe extern "C" fn($($param),*) -> R);
        functions!(@type [$($param)*] unsafe extern "C-unwind" fn($($param),*) -> R);
    )*};
}

functions! {
    [] [A] [A B] [A B C] [A B C D] [A B C D E] [A B C D E F] [A B C D E F G] [A B C D E F G H] [A B C D E F G H I]
    [A B C D E F G H I J]
}
