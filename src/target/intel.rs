//! The Intel dialect of x86 assembly, whose operands are put into the AT&T syntax that the specs have.
//!
//! They come in the other order, registers and immediates get their marks, and `[base + index * scale + offset]`
//! becomes `offset(base,index,scale)`. A size such as `dword ptr` is passed on, to choose among suffixes.

use std::fmt::Write;

use super::Machine;
use crate::emit::Address;

/// The lines around text in this dialect.
pub const START: &str = ".intel_syntax noprefix";
pub const SHORT_START: &str = ".intel_syntax";
pub const END: &str = ".att_syntax";

/// An address as this dialect writes it.
pub fn address_text(machine: &Machine, address: &Address) -> String {
    let names = machine.views[usize::from(machine.type_info(machine.word).view)].names;
    let mut text = format!("[{}", names[address.base() as usize].trim_start_matches('%'));
    if address.offset != 0 {
        _ = write!(text, " {} {}", if address.offset < 0 { '-' } else { '+' }, address.offset.unsigned_abs());
    }
    text + "]"
}

#[cfg(feature = "assembler")]
pub(crate) use translation::translate;

#[cfg(feature = "assembler")]
mod translation {
    use crate::assemble::Assembler;
    use crate::assemble::cursor::{Cursor, shown};
    use crate::error::{Error, Result};

    const SIZES: [(&str, u8); 9] = [
        ("byte", 1),
        ("word", 2),
        ("dword", 4),
        ("qword", 8),
        ("tbyte", 10),
        ("xword", 10),
        ("xmmword", 16),
        ("oword", 16),
        ("ymmword", 32),
    ];
    const SEGMENTS: [&str; 6] = ["cs", "ds", "es", "fs", "gs", "ss"];

    #[derive(Default)]
    pub struct Translation {
        /// The texts to try, in order.
        pub texts: Vec<Vec<u8>>,
        pub memory_bytes: Option<u8>,
    }

    pub fn translate(assembler: &mut Assembler<'_>, operands: Cursor<'_>) -> Result<Translation> {
        let (mut translation, mut parts) = (Translation::default(), Vec::new());
        let mut is_place = false;
        for text in split(operands.rest(), b",").into_iter().rev().filter(|_| !operands.is_empty()) {
            let mut cursor = Cursor::new(text.strip_prefix(b",").unwrap_or(text));
            let size = size(&mut cursor);
            translation.memory_bytes = size.or(translation.memory_bytes);
            let part;
            (part, is_place) = operand(assembler, cursor, size.is_some())?;
            parts.push(part);
        }
        // A jump or a call through a register or memory has a star.
        if let ([only], true) = (&parts[..], is_place) {
            translation.texts.push([b"*", &only[..]].concat());
        }
        translation.texts.push(parts.join(&b", "[..]));
        Ok(translation)
    }

    /// Cuts a text before each of `marks` that is outside brackets and quotes, and follows an operand.
    fn split<'a>(text: &'a [u8], marks: &[u8]) -> Vec<&'a [u8]> {
        let (mut parts, mut start, mut depth, mut is_quoted) = (Vec::new(), 0, 0i64, false);
        for (at, byte) in text.iter().enumerate() {
            is_quoted ^= *byte == b'"';
            let follows_operand =
                || text[..at].trim_ascii_end().last().is_some_and(|last| !b"+-*/<>&|^~".contains(last));
            match byte {
                _ if is_quoted => {}
                b'(' | b'[' => depth += 1,
                b')' | b']' => depth -= 1,
                _ if depth == 0 && marks.contains(byte) && follows_operand() => {
                    parts.push(&text[std::mem::replace(&mut start, at)..at])
                }
                _ => {}
            }
        }
        parts.push(&text[start..]);
        parts
    }

    fn size(cursor: &mut Cursor<'_>) -> Option<u8> {
        let mut after = *cursor;
        let (_, bytes) = SIZES.iter().find(|size| after.eat_word(size.0))?;
        after.eat_word("ptr").then(|| *cursor = after).map(|()| *bytes)
    }

    /// The register that is the whole of `text`, with its mark.
    fn register(assembler: &Assembler<'_>, text: &[u8]) -> Option<Vec<u8>> {
        let mut cursor = Cursor::new(text);
        let is_register = cursor.eat_word("rip") || assembler.bare_register(&mut cursor).is_some();
        // The registers of a stack have their depth in brackets.
        let is_whole = matches!(cursor.rest().trim_ascii_end(), [] | [b'(', .., b')']);
        (is_register && is_whole)
            .then(|| [b"%", text.trim_ascii().strip_prefix(b"%").unwrap_or(text.trim_ascii())].concat())
    }

    /// An operand's text, and whether it is surely a register or memory. A bare symbol may also be a label.
    fn operand(assembler: &mut Assembler<'_>, mut cursor: Cursor<'_>, is_sized: bool) -> Result<(Vec<u8>, bool)> {
        if let Some(register) = register(assembler, cursor.rest()) {
            return Ok((register, true));
        }
        if cursor.eat_word("offset") {
            cursor.eat("flat:");
            return Ok(([b"$", cursor.rest()].concat(), false));
        }
        let mut segment = segment(&mut cursor);
        if !is_sized && segment.is_none() && !cursor.rest().contains(&b'[') {
            let is_number = assembler.is_number(&mut { cursor });
            let _ = cursor.eat_word("short");
            return Ok(([if is_number { &b"$"[..] } else { b"" }, cursor.rest()].concat(), false));
        }
        // Brackets only add.
        let mut sum = Vec::new();
        for part in cursor.rest().split(|byte| b"[]".contains(byte)).filter(|part| !part.trim_ascii().is_empty()) {
            let mut part = Cursor::new(part);
            segment = segment.or_else(|| self::segment(&mut part));
            sum.extend((!sum.is_empty() && !matches!(part.peek(), Some(b'+' | b'-'))).then_some(b'+'));
            sum.extend(part.rest());
        }
        let malformed = || Error::invalid(format_args!("`{}` is no address", shown(cursor.rest())));
        let (mut offset, mut plain, mut scaled) = (Vec::new(), Vec::new(), Vec::new());
        for term in split(&sum, b"+-") {
            let added = term.strip_prefix(b"+").unwrap_or(term);
            let factors: Vec<_> = added.splitn(2, |&byte| byte == b'*').collect();
            let found = factors.iter().enumerate().find_map(|(at, factor)| Some((at, register(assembler, factor)?)));
            match (found, &factors[..]) {
                (Some((_, register)), [_]) => plain.push(register),
                (Some((at, register)), _) => scaled.push([&register[..], b",", factors[1 - at]].concat()),
                (None, _) => offset.extend(term),
            }
        }
        // The stack pointer can only be the base.
        plain.sort_by_key(|register| !register.to_ascii_lowercase().ends_with(b"sp"));
        let registers = match (&plain[..], &scaled[..]) {
            ([], []) => Vec::new(),
            ([base], []) => [b"(", &base[..], b")"].concat(),
            ([], [index]) => [b"(,", &index[..], b")"].concat(),
            ([base, index], []) | ([base], [index]) => [b"(", &base[..], b",", index, b")"].concat(),
            _ => return Err(malformed()),
        };
        let segment = segment.map(|name| format!("%{name}:")).unwrap_or_default();
        Ok(([segment.as_bytes(), &offset, &registers].concat(), true))
    }

    fn segment(cursor: &mut Cursor<'_>) -> Option<&'static str> {
        let mut after = *cursor;
        let name = SEGMENTS.into_iter().find(|name| after.eat_word(name))?;
        after.eat(":").then(|| *cursor = after).map(|()| name)
    }
}
