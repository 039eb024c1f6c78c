//! What to tell the writer of an entry that does not parse. The parser knows only where it stopped, so the usual
//! slips are looked for here.

use crate::source::{Fault, Span};

const KEYWORDS: &str = "address bank class condition const convention cpu enum expand extern feature fn format immediate include inst op \
     relocation rule table target";
const OPERATOR_SIGNS: &str = "+-*/%&|^<>=!";

/// The fault in `text`, the entry at `origin`, given where the parser stopped and what it `expected` there.
pub fn explain(text: &str, origin: Span, stop: usize, expected: &[&str]) -> Box<Fault> {
    let at = |offset: usize| {
        let length = text[offset..].chars().next().filter(|c| !c.is_control()).map_or(0, char::len_utf8);
        Span { start: origin.start + offset, end: origin.start + offset + length, ..origin }
    };
    let (before, rest) = (&text[..stop], text[stop..].trim_start_matches([' ', '\t']));
    let (next, keyword) = (text.len() - rest.len(), text.split(|c: char| !is_word(c)).next().unwrap_or_default());
    let is_spaced = text[..next].ends_with([' ', '\t']);
    let say = |offset, message: &str, help: &str| Fault::new(at(offset), message, help);

    if rest.trim_start().starts_with("//") {
        return say(text.len() - rest.trim_start().len(), "this is no comment", "start a comment with `#`");
    } else if keyword.is_empty() {
        return say(next, "this line belongs to no entry", "start an entry at the left margin");
    } else if !KEYWORDS.split(' ').any(|known| known == keyword) {
        let span = Span { end: origin.start + keyword.len(), ..origin };
        return Fault::new(span, format!("`{keyword}` starts no entry"), "if this is a clause, indent it");
    }
    match open_brackets(text) {
        Err((offset, message, help)) => return say(offset, &message, &help),
        Ok(open) if let Some(&(offset, bracket)) = open.last() => {
            let help = format!("add its `{}`", closing(bracket));
            return say(offset, &format!("this `{bracket}` is never closed"), &help);
        }
        Ok(_) => {}
    }
    let inside = open_brackets(before).ok().and_then(|open| open.last().map(|&(_, bracket)| bracket));
    let after_sign = rest.trim_start_matches(|c| OPERATOR_SIGNS.contains(c));
    let sign = &rest[..rest.len() - after_sign.len()];
    let has_both_spaces = is_spaced && after_sign.starts_with(char::is_whitespace);
    let word = rest.split(|c: char| !is_word(c)).next().unwrap_or_default();
    let is_byte = word.len() == 2 && word.chars().all(|c| c.is_ascii_hexdigit());
    if matches!(keyword, "rule" | "expand") && !text.contains("=>") {
        say(next, "this rule has no `=>`", "write `rule type pattern => instructions`")
    } else if is_byte && expected.iter().any(|what| what.contains("hex")) {
        say(next, "this is no byte", &format!("write it in capitals: `{}`", word.to_uppercase()))
    } else if !sign.is_empty() && after_sign.trim().is_empty() {
        say(next, &format!("nothing follows this `{sign}`"), "add what it needs, on this line or an indented one")
    } else if !sign.is_empty() && !has_both_spaces {
        say(next, &format!("this `{sign}` lacks a space"), "put a space on both sides of an operator")
    } else if is_spaced && rest.starts_with('(') && before.trim_end().ends_with(|c| is_word(c) || c == '>') {
        say(next, "these arguments stand apart from their name", "remove the space before `(`")
    } else if rest.strip_prefix('}').is_some_and(|after| !after.trim_start().starts_with("else")) {
        say(next, "this `if` has no `else`", "an `if` that gives a value needs `else { ... }`")
    } else if inside == Some('(') && is_spaced && !word.is_empty() {
        say(next, "a comma is missing", "put one before this")
    } else if inside != Some('(') && rest[word.len()..].starts_with(',') {
        say(next + word.len(), "this comma is out of place", "separate fields and a clause's values with spaces alone")
    } else {
        say(next, "this cannot be parsed", &format!("write {} here", expected.join(", or ")))
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn closing(bracket: char) -> char {
    match bracket {
        '(' => ')',
        '[' => ']',
        '{' => '}',
        quote => quote,
    }
}

/// The brackets and quotes that are open at the end of `text`, or else the place, message and help of one that is
/// closed wrongly.
fn open_brackets(text: &str) -> Result<Vec<(usize, char)>, (usize, String, String)> {
    let (mut open, mut characters) = (Vec::<(usize, char)>::new(), text.char_indices());
    while let Some((offset, c)) = characters.next() {
        let inside = open.last().map(|&(_, bracket)| bracket);
        match (c, inside) {
            ('\\', Some('"')) => _ = characters.next(),
            ('\n', Some('"')) => break,
            ('"', Some('"')) => _ = open.pop(),
            ('}', Some('"')) => {
                return Err((offset, "this `}` closes nothing".into(), "write `\\}` to print it".into()));
            }
            ('{', _) => open.push((offset, c)),
            (_, Some('"')) => {}
            ('#', _) => _ = characters.find(|&(_, c)| c == '\n'),
            ('(' | '[' | '"', _) => open.push((offset, c)),
            (')' | ']' | '}', None) => return Err((offset, format!("this `{c}` closes nothing"), "remove it".into())),
            (')' | ']' | '}', Some(bracket)) if closing(bracket) != c => {
                return Err((
                    offset,
                    format!("this `{c}` comes where a `{bracket}` is open"),
                    format!("close that with `{}`", closing(bracket)),
                ));
            }
            (')' | ']' | '}', _) => _ = open.pop(),
            _ => {}
        }
    }
    Ok(open)
}
