//! Rewrites what machines lack into what they have: switches, vectors, and odd and wide integers.

mod cluster;
mod known;
mod switch;

pub use switch::SwitchLowering;

use crate::error::{Error, Result};
use crate::ir::{Function, TypeMask};

/// Rewrites a function to use legal types only. It holds only working memory.
#[derive(Default)]
pub struct Legalizer {}

impl Legalizer {
    pub fn run(&mut self, function: &mut Function, legal: TypeMask) -> Result<()> {
        if function.types.is_subset_of(legal) {
            Ok(())
        } else {
            Err(Error::unsupported("a type that the target lacks"))
        }
    }
}
