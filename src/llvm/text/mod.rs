//! The text reader.
//!
//! `outline` finds where each top-level entity starts, stepping over everything in brackets. `module` then parses
//! all but function bodies and metadata, and `body` parses one body when it is asked for. The grammar of types,
//! constants and attributes is shared through [`Parser`].

mod attributes;
mod body;
mod constants;
mod debug;
mod instruction;
mod lexer;
mod metadata;
mod module;
mod numbers;
mod outline;
mod types;

pub use module::read;
pub use outline::triple;

use super::constants::{Constant, ConstantId, Form, Pool};
use super::limits::{MAX_NESTING, too_deep};
use super::types::Types;
use crate::error::Result;
use lexer::{Lexer, Token};
use outline::Outline;

/// Where a [`Parser`] puts what it finds: the module's tables, or one function's.
trait Host<'a> {
    fn types(&mut self) -> &mut Types;
    fn pool(&mut self) -> &mut Pool;
    fn add_constant(&mut self, constant: Constant) -> ConstantId;
    fn block_address(&mut self, function: ConstantId, label: Token<'a>) -> Result<Form>;
}

struct Parser<'a, 'o, H> {
    lexer: Lexer<'a>,
    outline: &'o Outline<'a>,
    type_index: types::TypeIndex<'a>,
    /// How many types and constants are being parsed, one inside the other.
    depth: usize,
    host: H,
}

impl<H> Parser<'_, '_, H> {
    fn seek(&mut self, offset: usize) {
        self.lexer = Lexer::new(self.lexer.text, offset);
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > MAX_NESTING {
            return Err(self.lexer.blame(too_deep()));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Parses items with commas between them, up to and including `close`.
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.lexer.eat(close) {
            return Ok(());
        }
        item(self)?;
        while self.lexer.eat(b',') {
            item(self)?;
        }
        self.lexer.expect(close)
    }
}

fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text)
}
