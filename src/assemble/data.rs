//! The directives that make bytes: numbers, strings, padding and literal pools.

use gimli::leb128::write::Leb128;

use super::Assembler;
use super::cursor::{Cursor, shown};
use super::expression::{Expression, Node, Operated, integer};
use super::relocate::Relocation;
use super::sections::{Content, Field};
use super::symbols::{Meaning, SymbolId};
use crate::error::{Error, Result};
use crate::target::{RelocationKind, numbered_entries};

/// A run of equal bytes is stored at once if it is shorter than this.
const SHORT_RUN: i64 = 4096;
/// The greatest alignment.
const MAX_ALIGN_LOG2: u64 = 30;

impl Assembler<'_> {
    pub(super) fn data_directive(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Option<Result<()>> {
        let numbers = |size| move |assembler: &mut Self, cursor: &mut Cursor<'_>| assembler.read_number(cursor, size);
        Some(match name {
            b".byte" => self.list(cursor, numbers(1)),
            b".short" | b".hword" | b".half" | b".value" | b".2byte" => self.list(cursor, numbers(2)),
            b".long" | b".int" | b".word" | b".4byte" => self.list(cursor, numbers(4)),
            b".quad" | b".dword" | b".8byte" => self.list(cursor, numbers(8)),
            b".dc.a" => self.list(cursor, numbers(self.machine.object.word_bytes)),
            b".octa" => self.list(cursor, |this, cursor| this.append(&integer(cursor.word())?.to_le_bytes(), true)),
            b".inst" => self.list(cursor, |this, cursor| {
                let code = this.bounded(cursor, u32::MAX.into())? as u32;
                this.append(&code.to_le_bytes(), false)
            }),
            b".float" | b".single" => {
                self.list(cursor, |this, cursor| this.append(&float::<f32>(cursor)?.to_le_bytes(), true))
            }
            b".double" => self.list(cursor, |this, cursor| this.append(&float::<f64>(cursor)?.to_le_bytes(), true)),
            b".ascii" | b".asciz" | b".string" => self.list(cursor, |this, cursor| {
                this.append(&cursor.string()?, true)?;
                while cursor.peek() == Some(b'"') {
                    this.append(&cursor.string()?, true)?;
                }
                this.append(if name == b".ascii" { &[] } else { &[0] }, true)
            }),
            b".uleb128" | b".sleb128" => self.list(cursor, |this, cursor| {
                let is_signed = name == b".sleb128";
                this.mark(true);
                match this.expression(cursor)? {
                    Expression::Constant(value) => this.append(leb128(value, is_signed).bytes(), true),
                    value => {
                        this.add_site(Content::Leb128 { value, is_signed });
                        Ok(())
                    }
                }
            }),
            b".zero" | b".skip" | b".space" | b".fill" | b".org" => self.space(name, cursor),
            b".nops" => self.nops(cursor),
            b".p2align" | b".align" | b".p2alignw" | b".p2alignl" | b".balign" | b".balignw" | b".balignl" => {
                self.alignment(name, cursor)
            }
            b".incbin" => self.binary_file(cursor),
            b".ltorg" | b".pool" => self.write_literals(),
            b".reloc" => self.stated_relocation(cursor),
            _ => return None,
        })
    }

    fn list(&mut self, cursor: &mut Cursor<'_>, item: impl Fn(&mut Self, &mut Cursor<'_>) -> Result<()>) -> Result<()> {
        let mut has_more = !cursor.is_empty();
        while has_more {
            item(self, cursor)?;
            has_more = cursor.eat(",");
        }
        Ok(())
    }

    fn read_number(&mut self, cursor: &mut Cursor<'_>, size: u8) -> Result<()> {
        let value = self.operated(cursor, true)?;
        self.note_line();
        self.datum(value, size)
    }

    pub(super) fn datum(&mut self, value: Operated, size: u8) -> Result<()> {
        let number = match value {
            Operated { expression: Expression::Constant(number), operator: None } => number,
            _ => {
                self.add_field(Field::Data { size, value });
                0
            }
        };
        self.append(&fitted(number, size)?[..size.into()], true)
    }

    /// Appends a field that holds an expression.
    pub(crate) fn data(&mut self, expression: Expression, size: u8) -> Result<()> {
        self.datum(Operated { expression, operator: None }, size)
    }

    /// Gives the bytes that come next a relocation.
    pub(crate) fn relocate(&mut self, kind: &'static RelocationKind, symbol: SymbolId) {
        self.add_field(Field::Stated(Relocation { offset: 0, kind, symbol: Some(symbol), addend: 0 }));
    }

    /// The next operand, unless it is left out.
    fn optional(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<i64>> {
        (cursor.eat(",") && cursor.peek() != Some(b',')).then(|| self.constant(cursor)).transpose()
    }

    fn space(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Result<()> {
        let count = self.expression(cursor)?;
        let size = if name == b".fill" { self.optional(cursor)?.unwrap_or(1).clamp(0, 8) } else { 1 };
        let value = self.optional(cursor)?.unwrap_or(0) as u32;
        match name {
            b".org" => self.advance_to(count, value as u8),
            _ => self.fill(count, &u64::from(value).to_le_bytes()[..size as usize]),
        }
    }

    pub(super) fn fill(&mut self, count: Expression, unit: &[u8]) -> Result<()> {
        self.mark(true);
        match count {
            Expression::Constant(count @ 0..SHORT_RUN) => self.append(&unit.repeat(count as usize), true),
            _ => {
                self.add_site(Content::Repeat { count, unit: unit.to_vec() });
                Ok(())
            }
        }
    }

    pub(super) fn advance_to(&mut self, target: Expression, fill: u8) -> Result<()> {
        self.add_site(Content::Advance { target, fill });
        Ok(())
    }

    fn nops(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let size = self.bounded(cursor, SHORT_RUN as u64)?;
        self.optional(cursor)?;
        self.append(&crate::emit::padding(self.machine, size as usize), false)
    }

    fn alignment(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Result<()> {
        let align_log2 = match self.bounded(cursor, 1 << MAX_ALIGN_LOG2)? {
            exponent if !name.starts_with(b".balign") => exponent,
            bytes if bytes.count_ones() <= 1 => bytes.max(1).ilog2().into(),
            bytes => return Err(Error::invalid(format_args!("the alignment {bytes} is no power of two"))),
        };
        let size = [b"w", b"l"].iter().position(|suffix| name.ends_with(*suffix)).map_or(1, |at| 2 << at);
        let fill = self.optional(cursor)?.map(|fill| fill.to_le_bytes()[..size].to_vec());
        let most = self.optional(cursor)?.filter(|&most| most > 0).map_or(u64::MAX, |most| most as u64);
        self.align(align_log2, fill, most)
    }

    pub(crate) fn align(&mut self, align_log2: u64, fill: Option<Vec<u8>>, most: u64) -> Result<()> {
        if align_log2 > MAX_ALIGN_LOG2 {
            return Err(Error::unsupported("an alignment over 1 GiB"));
        }
        let (section, align_log2) = (self.sections.in_hand(), align_log2 as u8);
        section.align_log2 = section.align_log2.max(align_log2);
        self.add_site(Content::Padding { align_log2, fill, most });
        Ok(())
    }

    fn binary_file(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let (_, bytes) = self.included(cursor)?;
        let (start, count) = (self.optional(cursor)?.unwrap_or(0), self.optional(cursor)?);
        let part =
            bytes.get(start as usize..).and_then(|rest| count.map_or(Some(rest), |count| rest.get(..count as usize)));
        self.append(part.ok_or_else(|| Error::invalid("the file does not have these bytes"))?, true)
    }

    /// The label of a word that holds `value`, in the next literal pool.
    pub(super) fn literal(&mut self, value: Operated) -> Expression {
        let known = self.sections.in_hand().literals.iter().rev().take(256).find(|literal| literal.0 == value).copied();
        let label = known.map(|literal| literal.1).unwrap_or_else(|| {
            let label = self.nameless(Meaning::Undefined);
            self.sections.in_hand().literals.push((value, label));
            label
        });
        self.node(Node::Symbol(label))
    }

    pub(super) fn write_literals(&mut self) -> Result<()> {
        let (literals, size) = (std::mem::take(&mut self.sections.in_hand().literals), self.machine.object.word_bytes);
        if !literals.is_empty() {
            self.align(size.ilog2().into(), None, u64::MAX)?;
        }
        literals.into_iter().try_for_each(|(value, label)| {
            self.define(label, Meaning::Label(self.sections.position()))?;
            self.datum(value, size)
        })
    }

    /// `.reloc ., NAME, symbol`.
    fn stated_relocation(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        if !(cursor.eat_word(".") && cursor.eat(",")) {
            return Err(Error::unsupported("`.reloc` at any place but `.`"));
        }
        let name = cursor.word();
        let known = numbered_entries(self.machine.syntax.relocation_names).find(|known| known.0.as_bytes() == name);
        let (_, index) = known.ok_or_else(|| {
            Error::unsupported(format_args!(
                "the relocation `{}`, which no `named` clause of the specs has",
                shown(name)
            ))
        })?;
        cursor.expect(",")?;
        let value = self.expression(cursor).and_then(|expression| self.evaluate(expression))?;
        if value.minus.is_some() {
            return Err(Error::invalid("expected a symbol and an offset"));
        }
        let kind = &self.machine.object.relocations[index];
        self.add_field(Field::Stated(Relocation { offset: 0, kind, symbol: value.plus, addend: value.constant }));
        Ok(())
    }
}

pub(super) fn leb128(value: i64, is_signed: bool) -> Leb128 {
    if is_signed { Leb128::signed(value) } else { Leb128::unsigned(value as u64) }
}

/// The bytes of a number that must fit in `size` of them, with a sign or without.
pub(super) fn fitted(number: i64, size: u8) -> Result<[u8; 8]> {
    if size < 8 && !matches!(number >> (8 * size), 0 | -1) {
        return Err(Error::invalid(format_args!("{number} does not fit in {} bits", 8 * size)));
    }
    Ok(number.to_le_bytes())
}

fn float<T: std::str::FromStr>(cursor: &mut Cursor<'_>) -> Result<T> {
    let text = cursor.take_while(|byte| byte != b',').trim_ascii();
    let number = text.strip_prefix(b"0f").or(text.strip_prefix(b"0d")).unwrap_or(text);
    let number = str::from_utf8(number).ok().and_then(|number| number.parse().ok());
    number.ok_or_else(|| Error::invalid(format_args!("`{}` is no number", shown(text))))
}
