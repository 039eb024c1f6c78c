//! The little metadata that matters: module flags, branch weights, type checks and source locations.

use super::debug::TextNodes;
use super::lexer::{Kind, Lexer, Token};
use super::outline::Outline;
use super::{Parser, numbers};
use crate::error::Result;
use crate::ir::{Module, Type};
use crate::llvm::debug::NodeId;
use crate::llvm::globals::apply_flag;

/// The operands of a node, by the token that ends each: a number, a string or another node's name.
fn operands<'a>(text: &'a [u8], node: usize) -> impl Iterator<Item = Token<'a>> {
    let mut lexer = Lexer::new(text, node + 1);
    std::iter::from_fn(move || {
        let mut last = None;
        while !matches!(lexer.token.kind, Kind::Mark(b',' | b'}') | Kind::End) {
            last = Some(lexer.token);
            if lexer.at(b'(') || lexer.at(b'{') { lexer.skip_group().ok()? } else { lexer.advance() }
        }
        lexer.eat(b',');
        last
    })
}

fn number(token: Token<'_>) -> Option<i64> {
    match token.kind {
        Kind::Number => Some(numbers::integer(token.text, Type::I64)?[0] as i64),
        _ => (token.text == b"true").then_some(1),
    }
}

pub fn apply_module_flags(text: &[u8], outline: &Outline<'_>, module: &mut Module) -> Result<()> {
    let listed = outline.flag_lists.iter().flat_map(|&list| operands(text, list));
    let mut flags: Vec<usize> = listed.filter_map(|flag| outline.nodes.get(&flag.name()).copied()).collect();
    flags.sort_unstable();
    flags.dedup();
    for flag in flags {
        let mut parts = operands(text, flag).skip(1);
        if let Some((name, value)) = parts.next().zip(parts.next().map(number)) {
            apply_flag(module, &name.string(), value).map_err(|error| error.at(super::lexer::locate(text, flag)))?;
        }
    }
    Ok(())
}

/// The operands of a node that are numbers.
pub fn numbers(text: &[u8], node: usize) -> Vec<u32> {
    operands(text, node).filter_map(number).map(|number| number as u32).collect()
}

/// The weights in a `!prof` node. A node of another kind has none.
pub fn weights(text: &[u8], node: usize) -> Vec<u32> {
    let has_weights = operands(text, node).next().is_some_and(|name| *name.string() == *b"branch_weights");
    if has_weights { numbers(text, node) } else { Vec::new() }
}

impl<H> Parser<'_, '_, H> {
    /// If `!dbg !node` comes next, that node.
    pub fn debug_attachment(&self) -> Option<NodeId> {
        let nodes = TextNodes { text: self.lexer.text, outline: self.outline };
        (self.lexer.token.text == b"dbg")
            .then(|| nodes.id(Lexer::new(self.lexer.text, self.lexer.token.start + 4).token))
    }

    /// `!name !node`. Gives the place of the node's operands if it has the `wanted` name.
    pub fn attachment(&mut self, wanted: &[u8]) -> Result<Option<usize>> {
        let is_wanted = self.lexer.expect_kind(Kind::Metadata, "a metadata attachment")?.text == wanted;
        let node = self.lexer.expect_kind(Kind::Metadata, "a metadata node")?;
        if node.text.is_empty() && self.lexer.at(b'{') {
            let start = self.lexer.token.start;
            return self.lexer.skip_group().map(|()| is_wanted.then_some(start));
        }
        self.lexer.skip_arguments()?;
        Ok(if is_wanted { self.outline.nodes.get(&node.name()).copied() } else { None })
    }
}
