//! Frazil: a fast, retargetable compiler back end, generated from declarative specs.

include!(concat!(env!("OUT_DIR"), "/backend.rs"));

pub mod address;
pub mod analyze;
pub mod asm;
pub mod cli;
pub mod compile;
pub mod elf;
pub mod emit;
pub mod error;
#[doc(hidden)]
pub mod generated;
pub mod index;
pub mod inspect;
pub mod ir;
pub mod jit;
pub mod layout;
pub mod legalize;
pub mod llvm;
pub mod mir;
pub mod options;
pub mod pipeline;
pub mod regalloc;
pub mod select;
pub mod target;
