//! Tests of the LLVM readers.

mod agreement;
mod damage;
mod errors;
mod intrinsics;
mod support;
mod translation;
