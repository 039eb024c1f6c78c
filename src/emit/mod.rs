//! Turns allocated machine instructions into bytes or text.

mod code;

pub use code::*;
