//! Reads LLVM bitcode and text, versions 15 to 22, into the IR.
//!
//! Both readers fill the same tables (`types`, `constants`, `attributes`, `globals`) and drive the same translation
//! of instructions (`translate`). A module's symbols and data are read at once. A function's body is read when it
//! is asked for, by any thread and in any order, and is well typed: only dominance and the agreement of phis with
//! predecessors are left for the analysis to check.

mod attributes;
mod bitcode;
mod constants;
mod data;
mod debug;
mod globals;
mod layout;
mod limits;
mod local_calls;
mod opcodes;
mod screening;
mod text;
mod translate;
mod types;

pub use bitcode::is_bitcode;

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
pub fn triple(bytes: &[u8]) -> Result<Option<String>> {
    check_size(bytes)?;
    let triple = if bitcode::is_bitcode(bytes) { bitcode::triple(bytes)? } else { text::triple(bytes) };
    Ok(triple.filter(|triple| !triple.is_empty()).map(|triple| String::from_utf8_lossy(&triple).into_owned()))
}

/// Reads a module's symbols and data. Function bodies are read when they are asked for.
pub fn read<'a>(bytes: &'a [u8], options: &ReadOptions<'_>) -> Result<(Module, Box<dyn Bodies + 'a>)> {
    check_size(bytes)?;
    let (candidates, module, bodies): (_, _, Box<dyn Bodies>) = if bitcode::is_bitcode(bytes) {
        let (module, bodies) = bitcode::read(bytes, options)?;
        (local_calls::candidates(&bodies.source, &module), module, Box::new(bodies))
    } else {
        let (module, bodies) = text::read(bytes, options)?;
        (local_calls::candidates(&bodies.source, &module), module, Box::new(bodies))
    };
    let bodies = local_calls::hasten(&module, bodies, candidates);
    Ok((module, bodies))
}

fn check_size(bytes: &[u8]) -> Result<()> {
    if bytes.len() > limits::MAX_INPUT_BYTES {
        return Err(Error::unsupported(format_args!("an input of more than {} bytes", limits::MAX_INPUT_BYTES)));
    }
    Ok(())
}
