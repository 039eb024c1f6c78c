//! What every form of output shares: the names of symbols, and the sections in which they lie.
//!
//! A [`Plan`] checks a module and gives each global its section before any function is compiled. Assembly text is
//! written straight from it. For an object or the JIT, a [`Builder`] fills the sections with bytes and gives a
//! [`Unit`], in which only the fields that need a linker are left open.

mod assembled;
mod attributes;
mod builder;
mod check;
mod contents;
mod debug;
pub mod names;
mod plan;
mod sections;
mod unit;
mod unwind;

pub use assembled::*;
pub use builder::Builder;
#[cfg(feature = "assembler")]
pub(crate) use contents::unit;
pub use contents::{Contents, patch};
pub use names::write_symbol;
pub use plan::{Plan, SharedData};
pub use sections::{DEFAULT_PRIORITY, Section, SectionId};
pub use unit::*;
#[cfg(feature = "jit")]
pub(crate) use {check::data_relocation, unwind::UnwindTable};

/// What the `.comment` section of every output says.
pub const MARK: &str = concat!("Frazil ", env!("CARGO_PKG_VERSION"));
