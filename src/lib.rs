//! Frazil: a fast, retargetable compiler back end, generated from declarative specs.

pub mod asm;
pub mod cli;
pub mod compile;
pub mod elf;
pub mod emit;
pub mod error;
pub mod index;
pub mod ir;
pub mod jit;
pub mod layout;
pub mod legalize;
pub mod llvm;
pub mod options;
pub mod pipeline;
pub mod target;
