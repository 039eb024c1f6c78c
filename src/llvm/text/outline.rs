//! A first pass over a module's text, which finds its entities so that each can be named before it is parsed.

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Lexer, Name, Token};
use super::without_byte_order_mark;
use crate::error::{Error, Result};
use crate::llvm::attributes::FunctionAttributes;
use crate::llvm::constants::ConstantId;
use crate::llvm::debug::NodeId;

/// The kinds of declaration, in the order in which bitcode numbers them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Variable,
    Function,
    Alias,
    Indirect,
}

#[derive(Default)]
pub struct Outline<'a> {
    pub source_name: Vec<u8>,
    pub assembly: Vec<u8>,
    /// The string that states it.
    pub layout: Option<Token<'a>>,
    /// Where each entity starts, in order, and where the text ends.
    starts: Vec<usize>,
    /// Each declaration's rank, start and name, in the order of their constants.
    pub declarations: Vec<(Rank, usize, Token<'a>)>,
    pub globals: FxHashMap<Name<'a>, ConstantId>,
    /// The function and label of each `blockaddress` in another function's body.
    pub borrowed_labels: Vec<(Token<'a>, Token<'a>)>,
    /// The name of each type and the start of what follows `=`.
    pub types: Vec<(Token<'a>, usize)>,
    /// Each comdat's selection kind.
    pub comdats: FxHashMap<Name<'a>, Token<'a>>,
    pub attribute_groups: FxHashMap<Name<'a>, FunctionAttributes>,
    /// Where the operands of each plain metadata node open.
    pub nodes: FxHashMap<Name<'a>, usize>,
    /// Where each list of module flags opens. There may be several, and they add up.
    pub flag_lists: Vec<usize>,
    /// The nodes that source locations may lead to, by number.
    pub debug_nodes: FxHashMap<u32, NodeId>,
}

/// Moves past one token, or past a whole group in parentheses or braces.
fn step(lexer: &mut Lexer<'_>) -> Result<()> {
    match lexer.token.kind {
        Kind::Mark(b'(' | b'{') => return lexer.skip_group(),
        Kind::Unterminated => return Err(lexer.expected("its end")),
        _ => lexer.advance(),
    }
    Ok(())
}

/// Text that is malformed before its triple has none: a full read explains the fault better.
pub fn triple(text: &[u8]) -> Option<Vec<u8>> {
    let mut lexer = Lexer::new(without_byte_order_mark(text), 0);
    while lexer.token.kind != Kind::End {
        if !lexer.eat_word("target") {
            step(&mut lexer).ok()?;
        } else if lexer.eat_word("triple") && lexer.eat(b'=') {
            return Some(lexer.string().ok()?.into_owned());
        }
    }
    None
}

pub fn defined_twice(lexer: &Lexer<'_>, name: Token<'_>) -> Error {
    let sigil = if name.kind == Kind::Label { '%' } else { lexer.text[name.start].into() };
    Error::invalid(format_args!("`{sigil}{}` is defined twice", name.name()))
        .at(super::lexer::locate(lexer.text, name.start))
}

pub fn undefined(lexer: &Lexer<'_>, name: Token<'_>) -> Error {
    let sigil = char::from(lexer.text[name.start]);
    Error::invalid(format_args!("`{sigil}{}` is not defined", name.name()))
        .at(super::lexer::locate(lexer.text, name.start))
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a [u8]) -> Result<Self> {
        let (mut outline, mut lexer) = (Self::default(), Lexer::new(text, 0));
        // Where the entities end that are parsed here in full. Another must start at each such place.
        let mut ends = Vec::new();
        while lexer.token.kind != Kind::End {
            let first = lexer.token;
            match outline.declarations.last() {
                Some(&(Rank::Function, start, name)) if lexer.at(b'{') && outline.starts.last() == Some(&start) => {
                    lexer.skip_body(|operands| outline.note_block_address(name, Lexer::new(text, operands)))?;
                }
                _ => step(&mut lexer)?,
            }
            let is_keyword = |word: &[u8]| first.kind == Kind::Word && first.text == word;
            if is_keyword(b"define") || is_keyword(b"declare") {
                while !matches!(lexer.token.kind, Kind::Global | Kind::End) {
                    step(&mut lexer)?;
                }
                outline.declarations.push((
                    Rank::Function,
                    first.start,
                    lexer.expect_kind(Kind::Global, "a function's name")?,
                ));
            } else if matches!(first.kind, Kind::Global | Kind::Local | Kind::Metadata) && lexer.eat(b'=') {
                outline.note_definition(first, &mut lexer)?;
            } else if outline.parse_directive(first, &mut lexer)? {
                ends.push(lexer.token.start);
            } else if !(first.kind == Kind::Mark(b'^') || is_keyword(b"uselistorder") || is_keyword(b"uselistorder_bb"))
            {
                if outline.starts.is_empty() {
                    return Err(Lexer::new(text, 0).expected("LLVM bitcode or a top-level entity of LLVM text"));
                }
                continue;
            }
            outline.starts.push(first.start);
        }
        outline.starts.push(text.len());
        ends.into_iter().try_for_each(|end| outline.expect_entity(&Lexer::new(text, end)))?;
        outline.declarations.sort_by_key(|declaration| declaration.0);
        for (index, &(_, _, name)) in outline.declarations.iter().enumerate() {
            if outline.globals.insert(name.name(), ConstantId(index as u32)).is_some() {
                return Err(defined_twice(&lexer, name));
            }
        }
        Ok(outline)
    }

    /// Checks that nothing stands between an entity that was parsed and the next.
    pub fn expect_entity(&self, lexer: &Lexer<'_>) -> Result<()> {
        self.starts.binary_search(&lexer.token.start).map(drop).map_err(|_| lexer.expected("a top-level entity"))
    }

    fn note_block_address(&mut self, user: Token<'a>, mut operands: Lexer<'a>) {
        let (function, _, label) = (operands.next(), operands.next(), operands.token);
        if (function.kind, label.kind) == (Kind::Global, Kind::Local) && function.name() != user.name() {
            self.borrowed_labels.push((function, label));
        }
    }

    /// Notes what `name =` defines.
    fn note_definition(&mut self, name: Token<'a>, lexer: &mut Lexer<'a>) -> Result<()> {
        match name.kind {
            Kind::Local => self.types.push((name, lexer.token.start)),
            Kind::Metadata => {
                lexer.eat_word("distinct");
                if let (Name::Number(number), true) = (name.name(), super::debug::is_wanted(lexer.token.text)) {
                    self.debug_nodes.insert(number, NodeId(lexer.token.start as u32));
                }
                if lexer.eat_if(lexer.token.kind == Kind::Metadata) && lexer.at(b'{') {
                    if name.text == b"llvm.module.flags" {
                        self.flag_lists.push(lexer.token.start);
                    }
                    self.nodes.insert(name.name(), lexer.token.start);
                }
            }
            _ => {
                let rank = loop {
                    match lexer.word() {
                        b"global" | b"constant" => break Rank::Variable,
                        b"alias" => break Rank::Alias,
                        b"ifunc" => break Rank::Indirect,
                        b"" if !lexer.at(b'(') => {
                            return Err(lexer.expected("`global`, `constant`, `alias` or `ifunc`"));
                        }
                        _ => step(lexer)?,
                    }
                };
                self.declarations.push((rank, name.start, name));
            }
        }
        Ok(())
    }

    /// Parses an entity that refers to no other, if `first` starts one.
    fn parse_directive(&mut self, first: Token<'a>, lexer: &mut Lexer<'a>) -> Result<bool> {
        match (first.kind, first.text) {
            (Kind::Comdat, _) if lexer.eat(b'=') => {
                lexer.expect_word("comdat")?;
                if self.comdats.insert(first.name(), lexer.expect_kind(Kind::Word, "a selection kind")?).is_some() {
                    return Err(defined_twice(lexer, first));
                }
            }
            (Kind::Word, b"source_filename") => {
                lexer.expect(b'=')?;
                self.source_name = lexer.string()?.into_owned();
            }
            (Kind::Word, b"target") if matches!(lexer.word(), b"triple" | b"datalayout") => {
                let is_layout = lexer.next().text == b"datalayout";
                lexer.expect(b'=')?;
                let value = lexer.expect_kind(Kind::String, "a string")?;
                if is_layout && !value.string().is_empty() {
                    self.layout = Some(value);
                }
            }
            (Kind::Word, b"module") => {
                lexer.expect_word("asm")?;
                self.assembly.extend(lexer.string()?.iter());
                self.assembly.extend(self.assembly.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
            }
            (Kind::Word, b"attributes") => {
                let name = lexer.expect_kind(Kind::Hash, "a group's number")?.name();
                lexer.expect(b'=')?;
                lexer.expect(b'{')?;
                let group = self.attribute_groups.entry(name).or_default();
                while super::attributes::function_attribute(lexer, group)? {}
                if !lexer.eat(b'}') {
                    return Err(lexer.expected("an attribute"));
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
