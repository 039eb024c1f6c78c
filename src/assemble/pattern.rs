//! Reads an instruction's operands against the patterns of one mnemonic, and gives every way in which they match.

use smallvec::SmallVec;

use super::Assembler;
use super::cursor::{Cursor, is_word_byte};
use super::expression::Operated;
use super::solve::{Fact, Want};
use crate::target::{Cell, CellId, Excerpt, FormId, Grammar, Pattern, TermId, numbered_entries};

/// What an expression in an instruction stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Number(TermId),
    Label(TermId),
    /// The symbol and the offset of the address.
    Displacement,
}

/// One way to read an instruction. Whether the form takes these operands is not known yet.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    pub form: FormId,
    /// How many bits of a number count.
    pub bits: u8,
    pub prefix: SmallVec<[u8; 8]>,
    pub facts: SmallVec<[Fact; 8]>,
    pub expressions: SmallVec<[(Role, Operated); 2]>,
    /// The code of the condition that was put after the mnemonic.
    pub predicate: Option<i64>,
    /// Readings of different guesses at a mnemonic must not both hold.
    pub guess: u8,
}

/// An expression and what follows it, if there is one.
type Parsed<'c> = Option<(Operated, Cursor<'c>)>;

pub(super) struct Matcher<'a, 'b, 'c> {
    pub assembler: &'a mut Assembler<'b>,
    pub operands: Cursor<'c>,
    /// Whether `=value` asks for a word in a literal pool.
    pub takes_literal: bool,
    pub readings: Vec<Reading>,
    /// What has been read at each distance from the end, with an operator allowed or not.
    pub known: SmallVec<[((usize, bool), Parsed<'c>); 4]>,
}

impl Grammar {
    fn excerpt(&self, Excerpt(start, end): Excerpt) -> &'static [u8] {
        &self.text.as_bytes()[start as usize..end as usize]
    }

    pub(super) fn patterns_of(&self, mnemonic: &[u8]) -> &'static [Pattern] {
        let rest = &self.patterns[self.patterns.partition_point(|pattern| self.excerpt(pattern.0) < mnemonic)..];
        &rest[..rest.iter().take_while(|pattern| self.excerpt(pattern.0) == mnemonic).count()]
    }
}

impl<'c> Matcher<'_, '_, 'c> {
    pub fn read(&mut self, patterns: &[Pattern], predicate: Option<i64>, guess: u8) {
        for &Pattern(_, condition, first, form, bits) in patterns {
            let (prefix, mut facts, expressions): (_, SmallVec<_>, _) = Default::default();
            facts.push((condition, Want::NotZero));
            let reading = &mut Reading { form: FormId(form), bits, prefix, facts, expressions, predicate, guess };
            self.follow(first, None, self.operands, reading);
        }
    }

    /// Follows every way from `cell` that the text allows. `outer` is where to go on after an address.
    fn follow(&mut self, cell: CellId, outer: Option<CellId>, cursor: Cursor<'c>, reading: &mut Reading) {
        let lengths = (reading.prefix.len(), reading.facts.len(), reading.expressions.len());
        self.walk(cell, outer, cursor, reading);
        reading.prefix.truncate(lengths.0);
        reading.facts.truncate(lengths.1);
        reading.expressions.truncate(lengths.2);
    }

    fn walk(
        &mut self,
        mut cell: CellId,
        mut outer: Option<CellId>,
        mut cursor: Cursor<'c>,
        reading: &mut Reading,
    ) -> Option<()> {
        let syntax = &self.assembler.machine.syntax;
        loop {
            let (fact, next) = match syntax.grammar.cells[cell as usize] {
                Cell::End if outer.is_none() => return cursor.is_empty().then(|| self.readings.push(reading.clone())),
                Cell::End => (None, outer.take()?),
                Cell::Either(first, second) => {
                    self.follow(first, outer, cursor, reading);
                    (None, second)
                }
                Cell::Address(first, next) => {
                    outer = Some(next);
                    (None, first)
                }
                Cell::Prefix(byte, next) => {
                    reading.prefix.push(byte);
                    (None, next)
                }
                Cell::Require(term, next) => (Some((term, Want::NotZero)), next),
                Cell::Literal(text, next) => {
                    cursor = literal(cursor, syntax.grammar.excerpt(text), syntax.optional)?;
                    (None, next)
                }
                Cell::Register(view, term, next) => {
                    let (_, number) = self.assembler.register(&mut cursor).filter(|found| found.0 == view.into())?;
                    (Some((term, Want::Equal(number as i64))), next)
                }
                Cell::List(view, term, next) => {
                    let (_, mask) = self.assembler.register_list(&mut cursor).filter(|found| found.0 == view.into())?;
                    (Some((term, Want::Equal(mask as i64))), next)
                }
                Cell::Condition(entry, term, next) => {
                    let mut names = numbered_entries(syntax.conditions[usize::from(entry)]);
                    (Some((term, Want::Equal(names.find(|name| cursor.eat_word(name.0))?.1 as i64))), next)
                }
                Cell::Number(term, next) => return self.expression(Role::Number(term), next, outer, cursor, reading),
                Cell::Label(term, next) => return self.expression(Role::Label(term), next, outer, cursor, reading),
                Cell::Displacement(next) => {
                    self.expression(Role::Displacement, next, outer, cursor, reading);
                    // Only before the rest of an address may there be none.
                    cursor.peek().filter(|&next| next == b'(' && outer.is_some())?;
                    let zero = Operated { expression: super::Expression::Constant(0), operator: None };
                    reading.expressions.push((Role::Displacement, zero));
                    (None, next)
                }
            };
            reading.facts.extend(fact);
            cell = next;
        }
    }

    /// An operator may be the expression's, or a part of the pattern's own text.
    fn expression(
        &mut self,
        role: Role,
        next: CellId,
        outer: Option<CellId>,
        cursor: Cursor<'c>,
        reading: &mut Reading,
    ) -> Option<()> {
        for takes_operator in [true, false] {
            let (value, after) = self.parse(cursor, takes_operator)?;
            reading.expressions.push((role, value));
            self.follow(next, outer, after, reading);
            reading.expressions.pop();
            value.operator?;
        }
        None
    }

    fn parse(&mut self, mut cursor: Cursor<'c>, takes_operator: bool) -> Parsed<'c> {
        let key = (cursor.rest().len(), takes_operator);
        if let Some(known) = self.known.iter().find(|known| known.0 == key) {
            return known.1;
        }
        let is_literal = self.takes_literal && cursor.eat("=");
        let read = if is_literal { Assembler::operated } else { Assembler::operand };
        let value = read(self.assembler, &mut cursor, takes_operator || is_literal).ok().map(|value| {
            if is_literal { Operated { expression: self.assembler.literal(value), operator: None } } else { value }
        });
        self.known.push((key, value.map(|value| (value, cursor))));
        value.map(|value| (value, cursor))
    }
}

/// Takes a pattern's own text. Blanks count only in that they part words.
fn literal<'a>(cursor: Cursor<'a>, text: &[u8], optional: &str) -> Option<Cursor<'a>> {
    let (mut rest, mut is_in_word) = (cursor.unread(), false);
    for &wanted in text {
        let is_letter = is_word_byte(wanted) && wanted != b'$';
        if is_in_word && !is_letter && rest.first().is_some_and(|&next| is_word_byte(next)) {
            return None;
        }
        if !(is_in_word && is_letter) {
            rest = rest.trim_ascii_start();
        }
        match rest {
            _ if wanted.is_ascii_whitespace() => {}
            [next, after @ ..] if next.eq_ignore_ascii_case(&wanted) => rest = after,
            _ if optional.as_bytes().contains(&wanted) => {}
            _ => return None,
        }
        is_in_word = is_letter;
    }
    Some(Cursor::new(rest))
}

impl Assembler<'_> {
    /// The view and the mask of registers and ranges of them, between commas.
    pub(crate) fn register_list(&self, cursor: &mut Cursor<'_>) -> Option<(usize, u64)> {
        let (view, mut mask) = (self.register(&mut { *cursor })?.0, 0);
        loop {
            let next = |cursor: &mut _| self.register(cursor).filter(|found| found.0 == view).map(|found| found.1);
            let first = next(cursor)?;
            let last = if cursor.eat("-") { next(cursor).filter(|&last| last >= first)? } else { first };
            mask |= (first..=last).fold(0, |mask, number| mask | 1 << number);
            if !cursor.eat(",") {
                return Some((view, mask));
            }
        }
    }
}
