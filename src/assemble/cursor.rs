//! Reads the words, names, strings and marks of one statement. Every method skips blanks first.

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a>(&'a [u8]);

pub(crate) enum Label<'a> {
    Named(&'a [u8]),
    Numbered(u64),
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self(text)
    }

    pub fn rest(&self) -> &'a [u8] {
        self.0.trim_ascii_start()
    }

    /// The rest, with any blanks that it starts with.
    pub fn unread(&self) -> &'a [u8] {
        self.0
    }

    pub fn is_empty(&self) -> bool {
        self.rest().is_empty()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.rest().split_at(count);
        self.0 = rest;
        taken
    }

    pub fn take_rest(&mut self) -> &'a [u8] {
        self.take(self.rest().len()).trim_ascii_end()
    }

    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.rest().iter().take_while(|&&byte| test(byte)).count())
    }

    /// Takes `text`, in either case, if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().get(..text.len()).is_some_and(|next| next.eq_ignore_ascii_case(text.as_bytes()));
        if is_next {
            self.take(text.len());
        }
        is_next
    }

    /// The same, unless a word would be cut in two.
    pub fn eat_word(&mut self, text: &str) -> bool {
        let is_cut = text.bytes().last().is_some_and(is_word_byte)
            && self.rest().get(text.len()).is_some_and(|&next| is_word_byte(next));
        !is_cut && self.eat(text)
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn end(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    pub fn expected(&self, what: &str) -> Error {
        match self.rest() {
            [] => Error::invalid(format_args!("expected {what}")),
            rest => Error::invalid(format_args!("expected {what}, not `{}`", shown(rest))),
        }
    }

    pub fn word(&mut self) -> &'a [u8] {
        self.take_while(is_word_byte)
    }

    /// A symbol's name: a word that is no number, or anything in quotes.
    pub fn name(&mut self) -> Option<&'a [u8]> {
        match self.rest() {
            [b'"', rest @ ..] => {
                let length = rest.iter().position(|&byte| byte == b'"').filter(|&length| length != 0)?;
                Some(&self.take(length + 2)[1..=length]).filter(|name| !name.contains(&0))
            }
            [first, ..] if is_word_byte(*first) && !first.is_ascii_digit() => Some(self.word()),
            _ => None,
        }
    }

    pub fn expect_name(&mut self) -> Result<&'a [u8]> {
        self.name().ok_or_else(|| self.expected("a name"))
    }

    /// A label, with its colon.
    pub fn label(&mut self) -> Option<Label<'a>> {
        let mut after = *self;
        let label = match after.name() {
            Some(name) => Label::Named(name),
            None => Label::Numbered(str::from_utf8(after.take_while(|byte| byte.is_ascii_digit())).ok()?.parse().ok()?),
        };
        after.eat(":").then(|| {
            *self = after;
            label
        })
    }

    pub fn skip_labels(&mut self) {
        while self.label().is_some() {}
    }

    /// A register's name, with the mark that it may start with.
    pub fn marked_word(&mut self) -> &'a [u8] {
        let mark = usize::from(self.peek().is_some_and(|first| first == b'%'));
        self.take(mark + self.rest()[mark..].iter().take_while(|&&byte| is_word_byte(byte)).count())
    }

    /// A string in quotes, with C's escapes.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        self.expect("\"")?;
        let mut bytes = Vec::new();
        loop {
            match self.0 {
                [] => return Err(Error::invalid("this string has no end")),
                [b'"', rest @ ..] => {
                    self.0 = rest;
                    return Ok(bytes);
                }
                _ => bytes.push(self.character()),
            }
        }
    }

    /// One character, which may be a blank or an escape. Gives zero at the end.
    pub fn character(&mut self) -> u8 {
        let digits = |text: &[u8], radix: u32, most: usize| {
            let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
            digits.fold((0u8, 0), |(value, count), digit| (value.wrapping_mul(radix as u8) | digit as u8, count + 1))
        };
        let (byte, length) = match self.0 {
            [b'\\', b'0'..=b'7', ..] => {
                let (value, count) = digits(&self.0[1..], 8, 3);
                (value, count + 1)
            }
            [b'\\', b'x' | b'X', rest @ ..] => {
                let (value, count) = digits(rest, 16, usize::MAX);
                (value, count + 2)
            }
            [b'\\', letter, ..] => {
                (b"bfnrtv".iter().position(|known| known == letter).map_or(*letter, |at| b"\x08\x0c\n\r\t\x0b"[at]), 2)
            }
            [byte, ..] => (*byte, 1),
            [] => (0, 0),
        };
        self.0 = &self.0[length..];
        byte
    }
}

/// A part of the input, short and safe enough to go in a message.
pub(crate) fn shown(text: &[u8]) -> String {
    let text = text.trim_ascii();
    let start = String::from_utf8_lossy(&text[..text.len().min(80)]).replace(char::is_control, " ");
    if text.len() > 80 { start + "..." } else { start }
}
