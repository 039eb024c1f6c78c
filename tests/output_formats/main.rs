//! Tests of objects, assembly text and images in memory, on every built-in target.

#[cfg(target_arch = "x86_64")]
mod memory;
mod objects;
mod program;
mod unwinding;
mod verbose;
