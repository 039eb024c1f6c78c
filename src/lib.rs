//! Frazil: a fast, retargetable compiler back end, generated from declarative specs.

include!(concat!(env!("OUT_DIR"), "/backend.rs"));

pub use error::{Error, ErrorKind, Result};

// The hidden modules serve generated back ends and Frazil's own tests, and may change in any release.
#[doc(hidden)]
pub mod address;
#[doc(hidden)]
pub mod analyze;
#[doc(hidden)]
pub mod asm;
#[cfg(feature = "assembler")]
pub mod assemble;
#[cfg(feature = "cli")]
pub mod cli;
#[doc(hidden)]
pub mod compile;
#[doc(hidden)]
pub mod dwarf;
pub mod elf;
#[doc(hidden)]
pub mod emit;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod generated;
#[doc(hidden)]
pub mod index;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod inspect;
#[doc(hidden)]
pub mod ir;
#[cfg(feature = "jit")]
#[doc(hidden)]
pub mod jit;
#[doc(hidden)]
pub mod layout;
#[doc(hidden)]
pub mod legalize;
#[cfg(feature = "llvm")]
#[doc(hidden)]
pub mod llvm;
#[doc(hidden)]
pub mod mir;
#[doc(hidden)]
pub mod options;
#[doc(hidden)]
pub mod pipeline;
#[doc(hidden)]
pub mod regalloc;
#[doc(hidden)]
pub mod select;
#[doc(hidden)]
pub mod target;
