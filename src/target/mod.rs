//! Targets: the tables that `backend!` generates, and the built-in ones.

mod format;

pub use format::*;

use crate::ir::TypeMask;

/// Everything that the specs say of one target.
#[derive(Debug)]
pub struct Machine {
    pub name: &'static str,
    /// The first parts of the triples that name this target.
    pub architectures: &'static [&'static str],
    /// The data layout of modules that state none, as LLVM spells it.
    pub data_layout: &'static str,
    /// The types that need no legalization.
    pub legal_types: TypeMask,
    pub object: ObjectFormat,
    /// Code that jumps to an address at any distance, and changes no argument register.
    pub far_jump: fn(address: u64) -> Vec<u8>,
}

/// The targets that this build holds.
pub static BUILT_IN: &[&Machine] = &[];
