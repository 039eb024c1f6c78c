//! Tests of objects, assembly text and images in memory, apart from the readers and from code generation.

mod machines;
#[cfg(target_arch = "x86_64")]
mod memory;
mod objects;
mod program;
