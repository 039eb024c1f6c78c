//! What this build holds, by its Cargo features. Code and generated tables test these, and so what is left out costs
//! a program nothing.

/// The assembler, and the instructions that only it uses.
pub const HAS_ASSEMBLER: bool = cfg!(feature = "assembler");
/// Assembly text, as output and inline.
pub const HAS_TEXT: bool = cfg!(feature = "text");
/// Vectors and the targets' intrinsics.
pub const HAS_VECTORS: bool = cfg!(feature = "vectors");
/// Dumps, and records of which rule and source line each instruction comes from.
pub const HAS_TRACES: bool = cfg!(feature = "llvm");

pub(crate) fn missing(what: &str, feature: &str) -> crate::Error {
    crate::Error::unsupported(format_args!("{what} without Frazil's Cargo feature `{feature}`"))
}
