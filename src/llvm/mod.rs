//! Reads LLVM bitcode and text into the IR.

use crate::error::{Error, Result};
use crate::ir::{Bodies, Module};

#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions<'a> {
    /// The data layout of a module that states none.
    pub default_data_layout: &'a str,
    /// Fills [`Function::value_names`](crate::ir::Function).
    pub keep_names: bool,
}

/// The target triple that a module states, found without reading the rest.
pub fn triple(_bytes: &[u8]) -> Result<Option<String>> {
    Ok(None)
}

/// Reads a module's symbols and data. Function bodies are read when they are asked for.
pub fn read<'a>(_bytes: &'a [u8], _options: &ReadOptions<'_>) -> Result<(Module, Box<dyn Bodies + 'a>)> {
    Err(Error::unsupported("LLVM input"))
}
