//! `.file` and `.loc`, and the DWARF line table that they make. Files keep their numbers, since the text's own
//! debug information refers to them.

use std::collections::BTreeMap;

use super::Assembler;
use super::cursor::{Cursor, shown};
use super::data::leb128;
use super::expression::Node;
use super::sections::Position;
use super::symbols::Meaning;
use crate::dwarf::line_rows::{PARAMETERS, Row, sequence_start, write_sequence};
use crate::error::{Error, Result};

const MAX_FILE_NUMBER: u64 = 1 << 16;

#[derive(Default)]
pub(super) struct Lines {
    /// Each with its folder, which may be empty. A file 0 asks for version 5.
    files: BTreeMap<u64, [Vec<u8>; 2]>,
    /// The row that waits for an instruction.
    pending: Option<Row>,
    is_outside_statements: bool,
    /// By section.
    rows: BTreeMap<usize, Vec<(Position, Row)>>,
}

impl Assembler<'_> {
    pub(super) fn line_directive(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Option<Result<()>> {
        match name {
            b".file" if cursor.peek() == Some(b'"') => {
                Some(cursor.string().map(|name| self.result.file_name = name.into()))
            }
            b".file" => Some(self.numbered_file(cursor)),
            b".loc" => Some(self.location(cursor)),
            _ => None,
        }
    }

    fn numbered_file(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let (number, first) = (self.bounded(cursor, MAX_FILE_NUMBER)?, cursor.string()?);
        let file = if cursor.peek() == Some(b'"') { [first, cursor.string()?] } else { [Vec::new(), first] };
        if file[1].is_empty() || file.concat().contains(&0) {
            return Err(Error::invalid("no file has such a name"));
        }
        // A digest or the source itself may follow.
        cursor.take_rest();
        Ok(_ = self.lines.files.insert(number, file))
    }

    fn location(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        self.note_line();
        let (file, line) = (self.bounded(cursor, MAX_FILE_NUMBER)?, self.bounded(cursor, u32::MAX.into())? as u32);
        if !self.lines.files.contains_key(&file) {
            return Err(Error::invalid(format_args!("no `.file` has the number {file}")));
        }
        let has_column = cursor.peek().is_some_and(|next| next.is_ascii_digit());
        let column = if has_column { self.bounded(cursor, u32::MAX.into())? as u32 } else { 0 };
        let mut ends_prologue = false;
        while let Some(option) = cursor.name() {
            match option {
                b"prologue_end" => ends_prologue = true,
                b"is_stmt" => self.lines.is_outside_statements = self.constant(cursor)? == 0,
                b"basic_block" | b"epilogue_begin" => {}
                b"isa" | b"discriminator" => _ = self.constant(cursor)?,
                // A view's number tells rows at one address apart, and all are taken for the first.
                b"view" if let Some(name) = cursor.name() => self.assign(name, &mut Cursor::new(b"0"), false)?,
                b"view" => _ = self.constant(cursor)?,
                _ => return Err(Error::invalid(format_args!("`.loc` has no option `{}`", shown(option)))),
            }
        }
        let is_statement = !self.lines.is_outside_statements;
        self.lines.pending = Some(Row { file: file as u32, line, column, is_statement, ends_prologue });
        Ok(())
    }

    /// Gives the place in hand the row that is waiting.
    pub(super) fn note_line(&mut self) {
        if let Some(row) = self.lines.pending.take() {
            self.lines.rows.entry(self.sections.current).or_default().push((self.sections.position(), row));
        }
    }

    pub(super) fn write_lines(&mut self) -> Result<()> {
        let lines = std::mem::take(&mut self.lines);
        if lines.files.is_empty() {
            return Ok(());
        }
        let section = self.sections.named(b".debug_line");
        self.within(section, |assembler| {
            let (start, end) = (assembler.nameless(Meaning::Undefined), assembler.nameless(Meaning::Undefined));
            let length = assembler.difference(end, start);
            assembler.data(length, 4)?;
            assembler.define(start, Meaning::Label(assembler.sections.position()))?;
            assembler.append(&header(&lines.files, assembler.machine.object.word_bytes), true)?;
            lines.rows.iter().try_for_each(|(&section, rows)| assembler.write_sequence(section, rows))?;
            assembler.define(end, Meaning::Label(assembler.sections.position()))
        })
    }

    fn write_sequence(&mut self, section: usize, rows: &[(Position, Row)]) -> Result<()> {
        let (word_bytes, first) = (self.machine.object.word_bytes, self.nameless(Meaning::Label(rows[0].0)));
        self.append(&sequence_start(word_bytes), true)?;
        let address = self.node(Node::Symbol(first));
        self.data(address, word_bytes)?;
        let (mut bytes, end) = (Vec::new(), self.within(section, |assembler| assembler.sections.position()));
        let offset = |place| self.sections.offset(place) - self.sections.offset(rows[0].0);
        write_sequence(&mut bytes, rows.iter().map(|&(place, row)| (offset(place), row)), offset(end));
        self.append(&bytes, true)
    }
}

/// What follows the table's length, up to its program. Only the first folder is listed: others are part of the names.
fn header(files: &BTreeMap<u64, [Vec<u8>; 2]>, word_bytes: u8) -> Vec<u8> {
    let (root, last) = (files.get(&0), files.keys().last().copied().unwrap_or(0));
    let path = |number| match files.get(&number) {
        Some([folder, name]) if folder.is_empty() || name[0] == b'/' || root.is_some_and(|root| root[0] == *folder) => {
            [name, &b"\0"[..]].concat()
        }
        Some([folder, name]) => [folder, &b"/"[..], name, b"\0"].concat(),
        None => b"?\0".to_vec(),
    };
    let mut rest = PARAMETERS.to_vec();
    let start: &[u8] = if let Some([folder, _]) = root {
        let as_path = [1, gimli::DW_LNCT_path.0 as u8, gimli::DW_FORM_string.0 as u8];
        rest.extend([&as_path, &[1][..], folder, &[0], &as_path, leb128(last as i64 + 1, false).bytes()].concat());
        rest.extend((0..=last).flat_map(path));
        &[5, 0, word_bytes, 0]
    } else {
        rest.push(0);
        rest.extend((1..=last).flat_map(|number| path(number).into_iter().chain([0; 3])).chain([0]));
        &[4, 0]
    };
    [start, &(rest.len() as u32).to_le_bytes(), &rest].concat()
}
