//! Single changes to a spec's text, of the kinds that an author makes by mistake.

use std::ops::Range;

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    FlippedBit,
    SwappedOperands,
    WrongCondition,
    DroppedEffect,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::FlippedBit, Self::SwappedOperands, Self::WrongCondition, Self::DroppedEffect];
}

/// A range of the text, and what takes its place.
pub type Change = (Range<usize>, String);

const PREDICATES: [&[&str]; 3] = [
    &["eq", "ne", "ult", "uge", "ugt", "ule", "slt", "sge", "sgt", "sle"],
    &["oeq", "ogt", "oge", "olt", "ole", "ord", "uno", "ueq", "fugt", "fuge", "fult", "fule", "une"],
    &["==", "!=", "<", "<=", ">", ">="],
];

/// One change of the kind for each place of `text` that can take one. `codes` are the target's conditions.
pub fn changes(kind: Kind, text: &str, codes: &[String], rng: &mut Rng) -> Vec<Change> {
    let (mut changes, mut start, mut entry) = (Vec::new(), 0, "");
    for whole in text.split_inclusive('\n') {
        let first_word = whole.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
        entry = if whole.starts_with(char::is_alphabetic) { first_word } else { entry };
        let line = whole.split(['#', '"']).next().unwrap_or_default();
        let is_header = whole.starts_with(char::is_alphabetic) && !matches!(entry, "rule" | "expand");
        let is_code = matches!(entry, "inst" | "format" | "rule" | "expand") && !is_header;
        let found = match kind {
            Kind::FlippedBit if is_code && (entry == "format" || matches!(first_word, "bytes" | "bits")) => {
                flips(line, rng)
            }
            Kind::FlippedBit if entry == "table" && !is_header => flips(whole, rng),
            Kind::SwappedOperands if is_code => swaps(line),
            Kind::WrongCondition if is_code || entry == "fn" => conditions(line, codes, rng),
            Kind::DroppedEffect if entry == "inst" => drops(line, first_word),
            _ => Vec::new(),
        };
        changes.extend(found.into_iter().map(|(range, new)| (start + range.start..start + range.end, new)));
        start += whole.len();
    }
    changes
}

/// The runs of characters that pass `is_part`.
fn words(line: &str, is_part: fn(char) -> bool) -> impl Iterator<Item = (Range<usize>, &str)> {
    let place = |word: &str| word.as_ptr() as usize - line.as_ptr() as usize;
    line.split(move |c| !is_part(c))
        .filter(|word| !word.is_empty())
        .map(move |word| (place(word)..place(word) + word.len(), word))
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

/// Flips a bit of a byte, of a hexadecimal number or of a run of binary digits.
fn flips(line: &str, rng: &mut Rng) -> Vec<Change> {
    let flip = |(range, word): (Range<usize>, &str)| {
        let before = &line[..range.start];
        let is_in_bits =
            before.matches('[').count() > before.matches(']').count() || before.trim_start().starts_with("bits");
        let (digits, radix) = match word.strip_prefix("0x") {
            Some(digits) => (digits, 16),
            None if !before.ends_with([' ', '[']) || line[range.end..].starts_with([':', ')', ',']) => return None,
            None if is_in_bits => (word, 2),
            None if word.len() == 2 => (word, 16),
            None => return None,
        };
        let at = rng.usize(..digits.len());
        let values =
            digits.chars().map(|c| c.to_digit(radix).filter(|_| !c.is_lowercase()).or((c == '_').then_some(0)));
        let flipped = values.collect::<Option<Vec<_>>>()?[at] ^ 1 << rng.u32(..radix.ilog2());
        let at = range.end - digits.len() + at;
        (!line[at..].starts_with('_')).then(|| (at..at + 1, format!("{flipped:X}")))
    };
    words(line, is_in_name).filter_map(flip).collect()
}

/// Exchanges two neighbouring arguments that are plain names.
fn swaps(line: &str) -> Vec<Change> {
    let names: Vec<_> = words(line, is_in_name).collect();
    let swap = |[(left, a), (right, b)]: &[(Range<usize>, &str); 2]| {
        let are_arguments = &line[left.end..right.start] == ", "
            && (line[..left.start].ends_with('(') || line[..left.start].ends_with(", "))
            && line[right.end..].starts_with([',', ')']);
        (are_arguments && a != b).then(|| (left.start..right.end, format!("{b}, {a}")))
    };
    names.array_windows().filter_map(swap).collect()
}

/// Puts another condition code, predicate or comparison in place of one.
fn conditions(line: &str, codes: &[String], rng: &mut Rng) -> Vec<Change> {
    let replace = |(range, word): (Range<usize>, &str)| {
        let new = match word.strip_prefix("cc.") {
            Some(code) => {
                format!("cc.{}", rng.choice(codes.iter().filter(|other| *other != code).collect::<Vec<_>>())?)
            }
            None => {
                let family = PREDICATES.iter().find(|family| family.contains(&word))?;
                rng.choice(family.iter().filter(|&&other| other != word).collect::<Vec<_>>())?.to_string()
            }
        };
        Some((range, new))
    };
    let operators = words(line, |c| c != ' ').filter(|word| PREDICATES[2].contains(&word.1));
    words(line, is_in_name).chain(operators).filter_map(replace).collect()
}

/// Drops a clause that tells of the flags or of registers that are destroyed, or that a result is written early.
fn drops(line: &str, first_word: &str) -> Vec<Change> {
    if matches!(first_word, "writes" | "reads" | "clobbers" | "calls") {
        return vec![(0..line.trim_end().len(), String::new())];
    }
    words(line, is_in_name).filter(|word| word.1 == "early").map(|(range, _)| (range, "out".into())).collect()
}
