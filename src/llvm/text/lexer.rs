//! Splits LLVM text into tokens. Line ends mean nothing except to comments.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use crate::error::{Error, Position, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    End,
    /// A keyword, or `...`.
    Word,
    Number,
    String,
    /// `name:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name`, or `!` alone.
    Metadata,
    /// `#name`
    Hash,
    /// A string or a comment that does not end.
    Unterminated,
    /// Any other byte.
    Mark(u8),
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Without its sigil or colon, but with any quotes.
    pub text: &'a [u8],
    pub start: usize,
}

/// What follows a sigil.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl<'a> Name<'a> {
    /// A number is no name.
    pub fn into_text(self) -> Cow<'a, [u8]> {
        match self {
            Self::Number(_) => Cow::Borrowed(b""),
            Self::Text(text) => text,
        }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => String::from_utf8_lossy(text).escape_debug().fmt(f),
        }
    }
}

/// The value of a run of decimal digits.
#[inline]
pub fn decimal(digits: &[u8]) -> Option<u64> {
    let step = |number: u64, digit: &u8| number.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into());
    digits.iter().try_fold(0, step).filter(|_| !digits.is_empty())
}

impl<'a> Token<'a> {
    #[inline]
    pub fn name(&self) -> Name<'a> {
        match decimal(self.text).map(u32::try_from) {
            Some(Ok(number)) => Name::Number(number),
            _ => Name::Text(self.string()),
        }
    }

    /// The text without its quotes and escapes.
    pub fn string(&self) -> Cow<'a, [u8]> {
        let [b'"', inner @ .., b'"'] = self.text else { return Cow::Borrowed(self.text) };
        if !inner.contains(&b'\\') {
            return Cow::Borrowed(inner);
        }
        let (mut rest, mut bytes) = (inner, Vec::with_capacity(inner.len()));
        let digit = |byte: u8| char::from(byte).to_digit(16);
        loop {
            let (byte, length) = match *rest {
                [] => return Cow::Owned(bytes),
                [b'\\', b'\\', ..] => (b'\\', 2),
                [b'\\', high, low, ..] => {
                    digit(high).zip(digit(low)).map_or((b'\\', 1), |(high, low)| ((high * 16 + low) as u8, 3))
                }
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
    }
}

const fn byte_set(members: &[u8]) -> [bool; 256] {
    let (mut set, mut index) = ([false; 256], 0);
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

static IN_NAME: [bool; 256] = byte_set(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-+$._");
static MATTERS_IN_GROUP: [bool; 256] = byte_set(b"(){}\";/");

/// The input, and the token that comes next.
#[derive(Clone)]
pub struct Lexer<'a> {
    pub text: &'a [u8],
    pub token: Token<'a>,
    /// Where the token ends.
    position: usize,
    /// Where the token before it ended.
    pub previous_end: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], position: usize) -> Self {
        let mut lexer = Self { text, token: Token { kind: Kind::End, text: b"", start: 0 }, position, previous_end: 0 };
        lexer.advance();
        lexer
    }

    /// The first offset from `start` whose byte passes `test`, or the end.
    #[inline]
    fn find(&self, start: usize, test: impl Fn(u8) -> bool) -> usize {
        self.text[start..].iter().position(|&byte| test(byte)).map_or(self.text.len(), |length| start + length)
    }

    /// The end of the string or block comment that opens at `start`.
    fn closing(&self, start: usize) -> Option<usize> {
        if self.text[start] == b'"' {
            return Some(self.find(start + 1, |byte| byte == b'"') + 1).filter(|&end| end <= self.text.len());
        }
        self.text[start + 2..].windows(2).position(|pair| pair == b"*/").map(|length| start + length + 4)
    }

    fn line_end(&self, start: usize) -> usize {
        self.find(start, |byte| matches!(byte, b'\n' | b'\r'))
    }

    #[inline]
    fn name_end(&self, start: usize) -> usize {
        self.find(start, |byte| !IN_NAME[usize::from(byte)])
    }

    /// Moves to the next token, and gives the one that it leaves.
    #[inline]
    pub fn next(&mut self) -> Token<'a> {
        let token = self.token;
        self.advance();
        token
    }

    pub fn advance(&mut self) {
        self.previous_end = self.position;
        let mut start = self.position;
        let (kind, from) = loop {
            start = self.find(start, |byte| !matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
            match self.text[start..] {
                [] => return self.take(Kind::End, start, start..start),
                [b';', ..] => start = self.line_end(start),
                [b'/', b'*', ..] => match self.closing(start) {
                    Some(end) => start = end,
                    None => return self.take(Kind::Unterminated, start, start..self.text.len()),
                },
                [b'"', ..] => return self.take_quoted(Kind::String, start, start),
                [b'%', b'"', ..] => return self.take_quoted(Kind::Local, start, start + 1),
                [b'@', b'"', ..] => return self.take_quoted(Kind::Global, start, start + 1),
                [b'$', b'"', ..] => return self.take_quoted(Kind::Comdat, start, start + 1),
                [b'%', ..] => break (Kind::Local, start + 1),
                [b'@', ..] => break (Kind::Global, start + 1),
                [b'$', ..] if self.text.get(self.name_end(start)) != Some(&b':') => break (Kind::Comdat, start + 1),
                [b'!', ..] => break (Kind::Metadata, start + 1),
                [b'#', ..] => break (Kind::Hash, start + 1),
                [b'0'..=b'9' | b'-' | b'+', ..] => break (Kind::Number, start),
                [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' | b'$', ..] => break (Kind::Word, start),
                [mark, ..] => return self.take(Kind::Mark(mark), start, start..start + 1),
            }
        };
        self.take_name(kind, start, from..self.name_end(start + 1));
    }

    /// Makes the token that begins at `start`, and ends with its `text`.
    #[inline]
    fn take(&mut self, kind: Kind, start: usize, text: Range<usize>) {
        self.position = text.end;
        self.token = Token { kind, text: &self.text[text], start };
    }

    /// Like [`Self::take`], but a colon makes a label of a name without a sigil.
    #[inline]
    fn take_name(&mut self, kind: Kind, start: usize, text: Range<usize>) {
        let is_label = self.text.get(text.end) == Some(&b':') && text.start == start;
        self.take(if is_label { Kind::Label } else { kind }, start, text);
        self.position += usize::from(is_label);
    }

    #[inline(never)]
    fn take_quoted(&mut self, kind: Kind, start: usize, quote: usize) {
        match self.closing(quote) {
            Some(end) => self.take_name(kind, start, quote..end),
            None => self.take(Kind::Unterminated, start, quote..self.text.len()),
        }
    }

    /// Moves past the parenthesis or brace that closes the current one, without making tokens.
    pub fn skip_group(&mut self) -> Result<()> {
        self.skip_from(self.position, |_| {})
    }

    /// Moves past the bracket that closes the group that the current token is in, or is the end of.
    pub fn close_group(&mut self) -> Result<()> {
        self.skip_from(self.token.start, |_| {})
    }

    /// Like [`Self::skip_group`], and tells `visit` where the operands of each `blockaddress` in the group start.
    pub fn skip_body(&mut self, mut visit: impl FnMut(usize)) -> Result<()> {
        let text = self.text;
        self.skip_from(self.position, |open| {
            if text[..open].trim_ascii_end().ends_with(b"blockaddress") {
                visit(open + 1);
            }
        })
    }

    /// `visit` is given the place of each bracket that opens.
    fn skip_from(&mut self, mut position: usize, mut visit: impl FnMut(usize)) -> Result<()> {
        let mut depth = 1usize;
        while depth > 0 {
            position = self.find(position, |byte| MATTERS_IN_GROUP[usize::from(byte)]);
            let next = match self.text[position..] {
                [] => None,
                [b'"', ..] | [b'/', b'*', ..] => self.closing(position),
                [b';', ..] => Some(self.line_end(position)),
                [byte, ..] => {
                    if matches!(byte, b'(' | b'{') {
                        depth += 1;
                        visit(position);
                    }
                    depth -= usize::from(matches!(byte, b')' | b'}'));
                    Some(position + 1)
                }
            };
            position = next.ok_or_else(|| self.blame(Error::invalid("this bracket is never closed")))?;
        }
        self.position = position;
        self.advance();
        Ok(())
    }

    #[inline]
    pub fn at(&self, mark: u8) -> bool {
        self.token.kind == Kind::Mark(mark)
    }

    /// The current keyword, or nothing.
    #[inline]
    pub fn word(&self) -> &'a [u8] {
        if self.token.kind == Kind::Word { self.token.text } else { b"" }
    }

    /// Moves on if `condition` holds.
    #[inline]
    pub fn eat_if(&mut self, condition: bool) -> bool {
        if condition {
            self.advance();
        }
        condition
    }

    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        self.eat_if(self.at(mark))
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.eat_if(self.word() == word.as_bytes())
    }

    #[inline]
    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(format_args!("`{}`", char::from(mark)))) }
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("`{word}`"))) }
    }

    #[inline]
    pub fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        if self.token.kind == kind { Ok(self.next()) } else { Err(self.expected(what)) }
    }

    /// Takes a keyword that `lookup` knows.
    pub fn keyword<T>(&mut self, what: &str, lookup: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
        let found = lookup(self.word()).ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(found)
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        Ok(self.expect_kind(Kind::String, "a string")?.string())
    }

    pub fn unsigned(&mut self) -> Result<u64> {
        let number = decimal(self.token.text).filter(|_| self.token.kind == Kind::Number);
        let number = number.ok_or_else(|| self.expected("an unsigned number"))?;
        self.advance();
        Ok(number)
    }

    /// Skips a group in parentheses, if one comes next.
    pub fn skip_arguments(&mut self) -> Result<()> {
        if self.at(b'(') { self.skip_group() } else { Ok(()) }
    }

    #[cold]
    pub fn expected(&self, what: impl fmt::Display) -> Error {
        const SHOWN: usize = 40;
        let whole = &self.text[self.token.start..self.position];
        self.blame(match self.token.kind {
            Kind::End => Error::invalid(format_args!("expected {what}, found the end of the file")),
            Kind::Unterminated => Error::invalid("this string or comment is never closed"),
            _ => Error::invalid(format_args!(
                "expected {what}, found `{}`",
                whole[..whole.len().min(SHOWN)].escape_ascii()
            )),
        })
    }

    /// Places an error at the current token.
    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        error.at(locate(self.text, self.token.start))
    }
}

#[cold]
pub fn locate(text: &[u8], offset: usize) -> Position {
    let lines = text[..offset].split(|&byte| byte == b'\n');
    let (line, column) = lines.fold((0, 0), |(count, _), line| (count + 1, line.len() as u32 + 1));
    Position::Text { line, column }
}
