//! Splits texts into statements, without their comments. Files, macros and repeats nest as a stack of texts.

use std::sync::Arc;

use super::Assembler;
use super::cursor::Cursor;
use crate::error::{Error, Position, Result};

/// How deep files, macros and repeats may nest.
const MAX_NESTING: usize = 100;
/// How much text macros, repeats and included files may add.
const MAX_EXPANDED_BYTES: u64 = 16 << 20;

/// A line of a file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    file: u32,
    line: u32,
}

pub(super) struct Text {
    bytes: Arc<[u8]>,
    next: usize,
    origin: Origin,
    /// The text of a macro or a repeat has no lines of its own: it lies where it was asked for.
    is_file: bool,
    pub is_macro: bool,
    /// How many times it holds the same statements.
    pub repeats: u64,
    /// How many conditions were open at its start.
    conditions: usize,
}

/// How far an `.if` has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Branch {
    Taking,
    Seeking,
    Done,
}

#[derive(Default)]
pub(super) struct Sources {
    pub texts: Vec<Text>,
    /// Each with whether its `.else` has been read.
    pub conditions: Vec<(Branch, bool)>,
    names: Vec<String>,
    expanded_bytes: u64,
    /// How many macros have been expanded.
    pub expansions: u64,
}

impl Sources {
    pub fn open_file(&mut self, name: &str, bytes: Arc<[u8]>) -> Result<()> {
        self.names.push(name.to_owned());
        let next = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let origin = Origin { file: self.names.len() as u32 - 1, line: 1 };
        self.push(Text {
            bytes,
            next,
            origin,
            is_file: true,
            is_macro: false,
            repeats: 1,
            conditions: self.conditions.len(),
        })
    }

    pub fn open_expansion(&mut self, bytes: Vec<u8>, origin: Origin, is_macro: bool) -> Result<()> {
        let conditions = self.conditions.len();
        self.push(Text { bytes: bytes.into(), next: 0, origin, is_file: false, is_macro, repeats: 1, conditions })
    }

    fn push(&mut self, text: Text) -> Result<()> {
        if self.texts.len() == MAX_NESTING {
            return Err(Error::unsupported(format_args!("macros or files nested more than {MAX_NESTING} deep")));
        }
        if !self.texts.is_empty() {
            // Even an empty text costs time.
            self.expanded_bytes += text.bytes.len() as u64 + 16;
            self.check_room(0)?;
        }
        self.texts.push(text);
        Ok(())
    }

    /// Refuses an expansion of this size, if it is more than is left.
    pub fn check_room(&self, bytes: u64) -> Result<()> {
        self.check_total(self.expanded_bytes.saturating_add(bytes))
    }

    pub fn check_total(&self, bytes: u64) -> Result<()> {
        if bytes > MAX_EXPANDED_BYTES {
            return Err(Error::unsupported("macros, repeats and included files that add more than 16 MiB of text"));
        }
        Ok(())
    }

    /// Drops the texts from this one on, and the conditions that they have opened.
    pub fn leave(&mut self, text: usize) {
        self.conditions.truncate(self.texts[text].conditions);
        self.texts.truncate(text);
    }

    pub fn is_skipping(&self) -> bool {
        self.conditions.last().is_some_and(|condition| condition.0 != Branch::Taking)
    }

    pub fn locate(&self, error: Error, Origin { file, line }: Origin) -> Error {
        error.at(Position::Text { line, column: 1 }).in_file(&self.names[file as usize])
    }
}

impl Assembler<'_> {
    /// Puts the next statement in `statement`, unless there is none.
    pub(super) fn next_statement(&mut self, statement: &mut Vec<u8>) -> Result<bool> {
        while !self.sources.texts.is_empty() {
            if self.next_in_text(statement)? {
                return Ok(true);
            }
            if self.sources.texts.pop().is_some_and(|text| self.sources.conditions.len() > text.conditions) {
                return Err(Error::invalid("an `.if` has no `.endif`"));
            }
        }
        Ok(false)
    }

    /// The same, within the innermost text.
    pub(super) fn next_in_text(&mut self, statement: &mut Vec<u8>) -> Result<bool> {
        let Sources { texts, names, .. } = &mut self.sources;
        let Some(text) = texts.last_mut().filter(|text| text.next < text.bytes.len()) else { return Ok(false) };
        let (comment, bytes) = (self.machine.object.comment.as_bytes(), &text.bytes[..]);
        let line_length = |rest: &[u8]| rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len());
        statement.clear();
        self.origin = text.origin;
        while let rest @ [first, after @ ..] = &bytes[text.next..] {
            let length;
            match (first, after.first()) {
                (b'\n' | b';', _) => {
                    text.origin.line = text.origin.line.saturating_add((*first == b'\n' && text.is_file).into());
                    text.next += 1;
                    break;
                }
                (b'/', Some(b'*')) => {
                    let end = rest[2..].windows(2).position(|pair| pair == b"*/");
                    length = end.ok_or_else(|| Error::invalid("this comment has no end"))? + 4;
                    let lines = rest[..length].iter().filter(|&&byte| byte == b'\n').count();
                    text.origin.line = text.origin.line.saturating_add(lines as u32);
                    statement.push(b' ');
                }
                (b'#', _) if statement.trim_ascii_start().is_empty() => {
                    length = line_length(rest);
                    if let Some((line, name)) = line_marker(&rest[1..length]).filter(|_| text.is_file) {
                        names.push(name);
                        text.origin = Origin { file: names.len() as u32 - 1, line: line.saturating_sub(1) };
                    }
                }
                (b'/', Some(b'/')) => length = line_length(rest),
                // The name of a symbol's version has a mark that starts comments on some targets.
                _ if rest.starts_with(comment) && !(*first == b'@' && Cursor::new(statement).eat_word(".symver")) => {
                    length = line_length(rest)
                }
                _ => {
                    length = quoted_length(rest);
                    statement.extend_from_slice(&rest[..length]);
                }
            }
            text.next += length;
        }
        Ok(true)
    }
}

/// The length of the string, character or escape that `text` starts with, or else 1. None passes the end of a line.
pub(super) fn quoted_length(text: &[u8]) -> usize {
    let is_in_line = |at: usize| text.get(at).is_some_and(|&byte| byte != b'\n');
    let step = |at: usize| at + 1 + usize::from(text[at] == b'\\' && is_in_line(at + 1));
    match text[0] {
        b'"' => {
            let mut at = 1;
            while is_in_line(at) && text[at] != b'"' {
                at = step(at);
            }
            at + usize::from(is_in_line(at))
        }
        b'\'' if is_in_line(1) => step(1) + usize::from(text.get(step(1)) == Some(&b'\'')),
        _ => step(0),
    }
}

/// What a C preprocessor leaves to say where the next line comes from: `# 12 "file"`.
fn line_marker(text: &[u8]) -> Option<(u32, String)> {
    let mut cursor = Cursor::new(text);
    let line = str::from_utf8(cursor.word()).ok()?.parse().ok()?;
    Some((line, String::from_utf8_lossy(&cursor.string().ok()?).into_owned()))
}
