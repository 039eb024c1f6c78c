//! The public interface: targets, modules, the function builder and the JIT.
//!
//! Everything that a caller passes in is checked here, so that the passes behind see only well-formed IR. A handle
//! carries the stamp of the module or function that made it, and an error names the caller's line.

mod abi;
mod builder;
mod data;
mod host_function;
#[cfg(feature = "jit")]
mod jit;
mod layout;
#[cfg(feature = "llvm")]
mod load;
mod module;
mod signature;
mod target;

use std::panic::Location;
use std::sync::atomic::{AtomicU32, Ordering};

pub use builder::{AtomicOperation, Block, Catch, Filter, FunctionBuilder, LandingPad, Operand, Value, Variable};
pub use data::Data;
pub use host_function::{ExternFn, ExternValue};
#[cfg(feature = "jit")]
pub use jit::{Jit, JitSettings, Retired};
pub use layout::Layout;
pub use module::{DataId, FunctionId, Linkage, Module, Symbol};
pub use signature::{Param, Signature};
pub use target::Target;

use crate::error::{Error, Position};

/// Tells one module or function from all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Stamp(u32);

impl Stamp {
    /// That of a handle which a failed call gave.
    const NONE: Self = Self(0);

    fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Self(NEXT.fetch_add(2, Ordering::Relaxed))
    }
}

/// A line of the program that uses Frazil.
type Place = &'static Location<'static>;

#[cold]
fn blame(error: Error, place: Place) -> Error {
    error.in_file(place.file()).at(Position::Text { line: place.line(), column: place.column() })
}

/// Returns an [`Error::invalid`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::error::Error::invalid(format_args!($($message)*)));
        }
    };
}
use require;
