//! Limits that keep the time, memory and stack of a read in proportion to its input.

use crate::error::{Error, Result};

/// The size of an input file, so that 32 bits index whatever it holds.
pub const MAX_INPUT_BYTES: usize = 1 << 30;
/// How deep types and constants nest.
pub const MAX_NESTING: usize = 200;
/// The scalars of an aggregate that is used as a value.
pub const MAX_SCALARS: usize = 4096;
/// The IR values and operands of one function, once aggregates and constants are expanded.
pub const MAX_VALUES: usize = 1 << 24;
/// The terms of one constant that an instruction uses, or of one expression in an initializer.
pub const MAX_TERMS: usize = 1 << 15;
/// How far initializers may outgrow the input, in bytes. Bitcode states a repeated part only once.
pub const MAX_DATA_GROWTH: usize = 1 << 28;

pub fn too_deep() -> Error {
    Error::unsupported(format_args!("types or constants nested more than {MAX_NESTING} deep"))
}

/// What is left of the limits while one constant is walked. Constants share parts, and damaged ones form cycles.
pub struct Fuel {
    terms: usize,
}

impl Fuel {
    pub fn new() -> Self {
        Self { terms: MAX_TERMS }
    }

    pub fn burnt(&self) -> usize {
        MAX_TERMS - self.terms
    }

    /// Accounts for one term at `depth`.
    pub fn burn(&mut self, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(too_deep());
        }
        self.burn_many(1)
    }

    pub fn burn_many(&mut self, terms: usize) -> Result<()> {
        let left = self.terms.checked_sub(terms);
        self.terms =
            left.ok_or_else(|| Error::unsupported(format_args!("a constant of more than {MAX_TERMS} terms")))?;
        Ok(())
    }
}
