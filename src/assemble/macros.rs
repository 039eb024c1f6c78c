//! Macros, repeats, conditions and included files: the directives that decide which statements are read.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use super::Assembler;
use super::cursor::{Cursor, shown};
use super::source::{Branch, quoted_length};
use crate::error::{Error, Result};

/// Parameters are searched one by one.
const MAX_PARAMETERS: usize = 256;
/// The most that is read of a file which a directive names.
const MAX_INCLUDED_BYTES: u64 = 1 << 30;

#[derive(Debug)]
pub(super) struct Macro {
    parameters: Vec<Parameter>,
    body: Vec<u8>,
}

#[derive(Debug, Default)]
struct Parameter {
    name: Vec<u8>,
    default: Vec<u8>,
    is_required: bool,
    takes_rest: bool,
}

impl Assembler<'_> {
    pub(super) fn macro_directive(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Option<Result<()>> {
        Some(match name {
            b".macro" => self.define_macro(cursor),
            b".purgem" => {
                Arc::make_mut(&mut self.definitions.macros).remove(&cursor.word().to_ascii_lowercase());
                Ok(())
            }
            b".exitm" => match self.sources.texts.iter().rposition(|text| text.is_macro) {
                Some(text) => {
                    self.sources.leave(text);
                    Ok(())
                }
                None => Err(Error::invalid("`.exitm` is outside any macro")),
            },
            b".end" => {
                self.sources.leave(0);
                Ok(())
            }
            b".rept" => self.repeat(cursor),
            b".irp" | b".irpc" => self.iterate(cursor, name == b".irpc"),
            b".endm" | b".endr" => Err(Error::invalid(format_args!("`{}` ends nothing", shown(name)))),
            b".include" => self.included(cursor).and_then(|(name, bytes)| self.sources.open_file(&name, bytes.into())),
            b".error" | b".err" | b".abort" => {
                Err(Error::invalid(shown(&cursor.string().unwrap_or_else(|_| [name, b" was reached"].concat()))))
            }
            b".warning" | b".print" | b".ident" | b".addrsig" | b".addrsig_sym" => Ok(_ = cursor.take_rest()),
            _ => return None,
        })
    }

    /// The name and the bytes of the file that comes next.
    pub(super) fn included(&self, cursor: &mut Cursor<'_>) -> Result<(String, Vec<u8>)> {
        let name = cursor.string()?;
        let name = Path::new(OsStr::from_bytes(&name));
        let mut paths = self.settings.include_folders.iter().map(|folder| folder.join(name));
        let path = if name.exists() { None } else { paths.find(|path| path.exists()) }.unwrap_or_else(|| name.into());
        let mut bytes = Vec::new();
        let read =
            std::fs::File::open(&path).and_then(|file| file.take(MAX_INCLUDED_BYTES + 1).read_to_end(&mut bytes));
        match read.map_err(|error| Error::system(format_args!("cannot read {}: {error}", path.display())))? as u64 {
            0..=MAX_INCLUDED_BYTES => Ok((path.display().to_string(), bytes)),
            _ => Err(Error::unsupported("an included file of more than 1 GiB")),
        }
    }

    fn define_macro(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let (name, mut parameters) = (cursor.expect_name()?.to_ascii_lowercase(), Vec::new());
        while cursor.eat(",") || !cursor.is_empty() {
            let mut parameter = Parameter { name: cursor.expect_name()?.to_vec(), ..Parameter::default() };
            (parameter.is_required, parameter.takes_rest) = (cursor.eat_word(":req"), cursor.eat_word(":vararg"));
            if cursor.eat("=") {
                parameter.default = argument(cursor).to_vec();
            }
            parameters.push(parameter);
        }
        if parameters.len() > MAX_PARAMETERS {
            return Err(Error::unsupported(format_args!("a macro with more than {MAX_PARAMETERS} parameters")));
        }
        if self.definitions.macros.contains_key(&name) {
            return Err(Error::invalid(format_args!("the macro `{}` is defined already", shown(&name))));
        }
        let body = self.body(&[".macro"], ".endm")?;
        Arc::make_mut(&mut self.definitions.macros).insert(name, Arc::new(Macro { parameters, body }));
        Ok(())
    }

    /// The statements up to the `closer` that matches the directive in hand.
    fn body(&mut self, openers: &[&str], closer: &str) -> Result<Vec<u8>> {
        let (origin, mut body, mut statement, mut depth) = (self.origin, Vec::new(), Vec::new(), 0usize);
        while self.next_in_text(&mut statement)? {
            let mut cursor = Cursor::new(&statement);
            cursor.skip_labels();
            let labels = &statement[..statement.len() - cursor.unread().len()];
            if openers.iter().any(|opener| cursor.eat_word(opener)) {
                depth += 1;
            } else if cursor.eat_word(closer) {
                let Some(outer) = depth.checked_sub(1) else {
                    self.origin = origin;
                    return Ok([&body, labels, b"\n"].concat());
                };
                depth = outer;
            }
            body.extend(statement.iter().chain(b"\n"));
        }
        self.origin = origin;
        Err(Error::invalid(format_args!("this has no `{closer}`")))
    }

    fn repeated_body(&mut self) -> Result<Vec<u8>> {
        self.body(&[".rept", ".irp", ".irpc"], ".endr")
    }

    fn repeat(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let (count, body) = (self.constant(cursor)?.max(0) as u64, self.repeated_body()?);
        // Each repeat around this one is taken to ask for it every time, so that too many are refused at once.
        let times = self.sources.texts.iter().fold(count, |times, text| times.saturating_mul(text.repeats));
        self.sources.check_total(times.saturating_mul(body.len() as u64))?;
        self.sources.open_expansion(body.repeat(count as usize), self.origin, false)?;
        self.sources.texts.last_mut().into_iter().for_each(|text| text.repeats = count);
        Ok(())
    }

    fn iterate(&mut self, cursor: &mut Cursor<'_>, by_character: bool) -> Result<()> {
        let (name, mut values) = (cursor.expect_name()?, Vec::new());
        cursor.eat(",");
        while !cursor.is_empty() {
            let value = argument(cursor);
            if by_character {
                values.extend(value.chunks(1))
            } else {
                values.push(value)
            }
            cursor.eat(",");
        }
        values.extend(values.is_empty().then_some(&b""[..]));
        let (body, mut text) = (self.repeated_body()?, Vec::new());
        for value in values {
            self.substitute(&body, &[(name, value)], &mut text)?;
        }
        self.sources.open_expansion(text, self.origin, false)
    }

    pub(super) fn expand(&mut self, definition: &Macro, mut cursor: Cursor<'_>) -> Result<()> {
        let parameters = &definition.parameters;
        let mut bindings: Vec<_> = parameters.iter().map(|one| (&one.name[..], &one.default[..])).collect();
        let mut position = 0;
        while !cursor.is_empty() {
            let mut after = cursor;
            let name = after.word();
            if let Some(named) = bindings.iter().position(|binding| binding.0 == name)
                && !after.rest().starts_with(b"==")
                && after.eat("=")
            {
                (position, cursor) = (named, after);
            }
            let parameter =
                parameters.get(position).ok_or_else(|| Error::invalid("the macro has too many arguments"))?;
            let value = if parameter.takes_rest { cursor.take_rest() } else { argument(&mut cursor) };
            if !value.is_empty() {
                bindings[position].1 = value;
            }
            cursor.eat(",");
            position += 1;
        }
        if let Some((missing, _)) =
            parameters.iter().zip(&bindings).find(|(one, to)| one.is_required && to.1.is_empty())
        {
            return Err(Error::invalid(format_args!("the macro needs its argument `{}`", shown(&missing.name))));
        }
        let mut text = Vec::new();
        self.substitute(&definition.body, &bindings, &mut text)?;
        self.sources.expansions += 1;
        self.sources.open_expansion(text, self.origin, true)
    }

    fn substitute(&self, mut body: &[u8], bindings: &[(&[u8], &[u8])], text: &mut Vec<u8>) -> Result<()> {
        while let Some(escape) = body.iter().position(|&byte| byte == b'\\') {
            text.extend_from_slice(&body[..escape]);
            let rest = &body[escape + 1..];
            let name = &rest[..rest.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count()];
            let used = if let Some((_, value)) = bindings.iter().find(|binding| binding.0 == name) {
                text.extend_from_slice(value);
                name.len()
            } else if rest.starts_with(b"@") {
                text.extend(self.sources.expansions.to_string().bytes());
                1
            } else if rest.starts_with(b"()") {
                2
            } else {
                text.push(b'\\');
                0
            };
            body = &rest[used..];
            self.sources.check_room(text.len() as u64)?;
        }
        text.extend_from_slice(body);
        self.sources.check_room(text.len() as u64)
    }

    pub(super) fn conditional(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Option<Result<()>> {
        let branch = |holds| if holds { Branch::Taking } else { Branch::Seeking };
        if let Some(test) = name.strip_prefix(b".if") {
            let is_skipping = self.sources.is_skipping();
            let state = if is_skipping { Ok(Branch::Done) } else { self.holds(test, cursor)?.map(branch) };
            return Some(state.map(|state| self.sources.conditions.push((state, false))));
        }
        if !matches!(name, b".else" | b".elseif" | b".endif") {
            return None;
        }
        let open = self.sources.conditions.pop().filter(|&(_, has_else)| !has_else || name == b".endif");
        let state = match (open, name) {
            (None, _) => Err(Error::invalid(format_args!("`{}` has no `.if`", shown(name)))),
            (_, b".endif") => return Some(Ok(())),
            (Some((Branch::Seeking, _)), b".else") => Ok(Branch::Taking),
            (Some((Branch::Seeking, _)), _) => self.holds(b"", cursor)?.map(branch),
            _ => Ok(Branch::Done),
        };
        cursor.take_rest();
        Some(state.map(|state| self.sources.conditions.push((state, name == b".else"))))
    }

    /// Makes the test of the directive whose name is `.if` and `test`, if there is one.
    fn holds(&mut self, test: &[u8], cursor: &mut Cursor<'_>) -> Option<Result<bool>> {
        Some(match test {
            b"" | b"ne" => self.constant(cursor).map(|value| value != 0),
            b"eq" => self.constant(cursor).map(|value| value == 0),
            b"gt" => self.constant(cursor).map(|value| value > 0),
            b"ge" => self.constant(cursor).map(|value| value >= 0),
            b"lt" => self.constant(cursor).map(|value| value < 0),
            b"le" => self.constant(cursor).map(|value| value <= 0),
            b"def" | b"ndef" | b"notdef" => cursor.expect_name().map(|name| self.is_defined(name) == (test == b"def")),
            b"b" | b"nb" => Ok(cursor.take_rest().is_empty() == (test == b"b")),
            b"c" | b"nc" => {
                let first = words(cursor.take_while(|byte| byte != b','));
                cursor.expect(",").map(|()| first.eq(words(cursor.take_rest())) == (test == b"c"))
            }
            b"eqs" | b"nes" => cursor.string().and_then(|first| {
                cursor.expect(",")?;
                Ok((first == cursor.string()?) == (test == b"eqs"))
            }),
            _ => return None,
        })
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// One argument of a macro. It ends at a comma, or at a blank that has no operator beside it. Quotes around the
/// whole are dropped.
fn argument<'a>(cursor: &mut Cursor<'a>) -> &'a [u8] {
    let (text, mut length, mut depth) = (cursor.rest(), 0, 0usize);
    let is_operator = |byte: Option<&u8>| byte.is_some_and(|byte| b"+-*/<>&|^=!~".contains(byte));
    while let Some(byte) = text.get(length) {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => break,
            b' ' | b'\t' if depth == 0 => {
                let next = text[length..].trim_ascii_start();
                if !is_operator(text[..length].last()) && !is_operator(next.first()) {
                    break;
                }
                length = text.len() - next.len();
                continue;
            }
            _ => {}
        }
        length += quoted_length(&text[length..]);
    }
    match cursor.take(length).trim_ascii_end() {
        [b'"', inner @ .., b'"'] => inner,
        whole => whole,
    }
}
