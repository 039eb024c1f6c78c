//! Frazil: a fast, retargetable compiler back end, generated from declarative specs.

pub mod emit;
pub mod error;
pub mod index;
pub mod ir;
pub mod llvm;
pub mod layout;
pub mod legalize;
pub mod options;
pub mod pipeline;
pub mod target;
