//! From the text of an instruction to its readings: prefixes, and the other ways to spell a mnemonic.

use smallvec::SmallVec;

use super::Assembler;
use super::cursor::{Cursor, shown};
use super::encode::Encoding;
use super::expression::{Expression, Value};
use super::pattern::{Matcher, Reading};
use super::sections::{Content, Field};
use crate::error::{Error, Result};
use crate::target::{OperandUse, Pattern, entries, intel, numbered_entries};

/// An instruction that depends on a symbol.
#[derive(Default)]
pub(super) struct Instruction {
    pub readings: Vec<Reading>,
    pub text: Box<[u8]>,
    /// What it comes to in the layout so far.
    pub encoding: Option<Encoding>,
    /// Whether no layout can change that.
    pub is_final: bool,
    /// For a branch, the target and its distance when it was last encoded.
    pub encoded_for: Option<(Value, i64)>,
}

/// A mnemonic's patterns, and the condition that was put after it.
type Spelling = (&'static [Pattern], Option<i64>);

impl Assembler<'_> {
    pub(super) fn instruction(&mut self, mut text: &[u8]) -> Result<()> {
        self.note_line();
        self.mark(false);
        let least_align = self.machine.object.code_fill.len().ilog2() as u8;
        self.sections.in_hand().align_log2 = self.sections.in_hand().align_log2.max(least_align);
        loop {
            if let Some(bytes) = self.encodings.get(text).cloned() {
                return self.append(&bytes, false);
            }
            let mut operands = Cursor::new(text);
            let mnemonic = operands.word().to_ascii_lowercase();
            let prefix = numbered_entries(self.machine.syntax.prefixes).find(|prefix| prefix.0.as_bytes() == mnemonic);
            // A form may have a prefix in its own text, which no other dialect can match.
            if !(self.is_intel && prefix.is_some()) && self.written(&mnemonic, operands, text)? {
                return Ok(());
            }
            let Some((_, byte)) = prefix else { return Err(self.lacking(&mnemonic, text)) };
            self.append(&[byte as u8], false)?;
            text = operands.rest();
            if text.is_empty() {
                return Ok(());
            }
        }
    }

    /// Follows a change to what the words of an instruction mean.
    pub(super) fn forget_encodings(&mut self) {
        // Clearing would take time for the table's whole capacity.
        self.encodings = Default::default();
    }

    /// Adds the instruction, and says whether any form can be it.
    fn written(&mut self, mnemonic: &[u8], operands: Cursor<'_>, text: &[u8]) -> Result<bool> {
        if !self.is_intel {
            for is_guessed in [false, true] {
                let readings = self.readings(mnemonic, operands, &[is_guessed]);
                if self.add(readings, text)? {
                    return Ok(true);
                }
            }
            return Ok(false);
        }
        let renamed = entries(self.machine.syntax.intel_mnemonic).find(|entry| entry.0.as_bytes() == mnemonic);
        let (mnemonic, translation) =
            (renamed.map_or(mnemonic, |entry| entry.1.as_bytes()), intel::translate(self, operands)?);
        for operands in &translation.texts {
            let mut readings = self.readings(mnemonic, Cursor::new(operands), &[false, true]);
            if let Some(bytes) = translation.memory_bytes {
                let has_size = |reading: &Reading| {
                    let mut operands = self.machine.form(reading.form).operands.iter();
                    let memory = operands.find(|one| {
                        matches!(one.usage, OperandUse::Either | OperandUse::Memory | OperandUse::MemoryOutput)
                    });
                    memory.is_some_and(|memory| memory.bytes == bytes || memory.bytes == 0)
                };
                // A size only has to tell forms apart: some state less or more than they touch.
                if readings.iter().any(|reading| reading.guess != 0 || has_size(reading)) {
                    readings.retain(has_size);
                }
            }
            if self.add(readings, text)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn readings(&mut self, mnemonic: &[u8], operands: Cursor<'_>, kinds: &[bool]) -> Vec<Reading> {
        let loads = self.machine.syntax.literal_loads.split(' ');
        let takes_literal = loads.into_iter().any(|load| !load.is_empty() && mnemonic.starts_with(load.as_bytes()));
        let (readings, known) = Default::default();
        let mut matcher = Matcher { assembler: self, operands, takes_literal, readings, known };
        for &is_guessed in kinds {
            for ((patterns, predicate), number) in
                matcher.assembler.spellings(mnemonic, is_guessed).into_iter().zip(1..)
            {
                matcher.read(patterns, predicate, if is_guessed { number } else { 0 });
            }
        }
        matcher.readings
    }

    /// What a mnemonic stands for as it is written, or else what it may be short for.
    fn spellings(&self, mnemonic: &[u8], is_guessed: bool) -> SmallVec<[Spelling; 8]> {
        let (syntax, mut found) = (&self.machine.syntax, SmallVec::new());
        let mut add = |parts: &[&[u8]], predicate| {
            let name: SmallVec<[u8; 32]> = parts.iter().copied().flatten().copied().collect();
            let patterns = syntax.grammar.patterns_of(&name);
            found.extend((!patterns.is_empty()).then_some((patterns, predicate)));
        };
        if is_guessed {
            let suffixes = || syntax.suffixes.split(' ').map(str::as_bytes).filter(|suffix| !suffix.is_empty());
            suffixes().for_each(|suffix| add(&[mnemonic, suffix], None));
            for (other, own) in entries(syntax.mnemonic).map(|(other, own)| (other.as_bytes(), own.as_bytes())) {
                match mnemonic.strip_prefix(other) {
                    Some([]) => suffixes().chain([&[][..]]).for_each(|suffix| add(&[own, suffix], None)),
                    Some(rest) if suffixes().any(|suffix| suffix == rest) => add(&[own, rest], None),
                    _ => {}
                }
            }
            return found;
        }
        add(&[mnemonic], None);
        if let Some((entry, _, always)) = syntax.predicate {
            let (stem, rest) =
                mnemonic.split_at(mnemonic.iter().position(|&byte| byte == b'.').unwrap_or(mnemonic.len()));
            for (name, code) in numbered_entries(syntax.conditions[entry]).chain([("al", always as usize)]) {
                stem.strip_suffix(name.as_bytes()).inspect(|stem| add(&[stem, rest], Some(code as i64)));
            }
        }
        found
    }

    /// Encodes the instruction now if a reading without symbols holds, and otherwise leaves those with symbols for
    /// the layout. Says whether there were any.
    fn add(&mut self, mut readings: Vec<Reading>, text: &[u8]) -> Result<bool> {
        let is_plain = |reading: &Reading| {
            reading.expressions.iter().all(|one| matches!(one.1.expression, Expression::Constant(_)))
        };
        let plain: Vec<_> = readings.extract_if(.., |reading| is_plain(reading)).collect();
        if let Some(Encoding { bytes, relocations }) = self.best_encoding(&plain, self.sections.position(), 0)? {
            if relocations.is_empty() {
                self.encodings.insert(text.into(), bytes[..].into());
            }
            relocations.into_iter().for_each(|relocation| self.add_field(Field::Stated(relocation)));
            return self.append(&bytes, false).map(|()| true);
        }
        readings.retain(|reading| self.may_hold(reading));
        if readings.is_empty() {
            return Ok(false);
        }
        readings.shrink_to_fit();
        let instruction = Instruction { readings, text: text.into(), ..Instruction::default() };
        self.add_site(Content::Instruction(instruction.into()));
        Ok(true)
    }

    fn lacking(&self, mnemonic: &[u8], text: &[u8]) -> Error {
        if mnemonic.is_empty() {
            return Cursor::new(text).expected("a label, a directive or an instruction");
        }
        let (name, cure) = (self.machine.name, "an `inst` entry for it is all that is needed");
        if [false, true].iter().all(|&is_guessed| self.spellings(mnemonic, is_guessed).is_empty()) {
            let mnemonic = shown(mnemonic);
            return Error::unsupported(format_args!(
                "the instruction `{mnemonic}`, which the specs of {name} lack: {cure}"
            ));
        }
        Error::invalid(format_args!(
            "no instruction in the specs of {name} takes the operands of `{}`: if the processor has one, {cure}",
            shown(text)
        ))
    }
}
