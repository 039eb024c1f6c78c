//! A module's data layout: the size of a pointer and the alignment of each kind of type.

use crate::error::{Error, Result};
use crate::ir::Type;

/// Base-2 logarithms of alignments in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Alignment {
    pub required: u8,
    pub preferred: u8,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub word: Type,
    pub pointer: Alignment,
    pub aggregate: Alignment,
    /// Letter, width in bits and alignment. A later entry overrides an earlier one.
    entries: Vec<(char, u64, Alignment)>,
}

/// What LLVM assumes where a layout is silent.
const DEFAULTS: &str = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0:64";
const MAX_ENTRIES: usize = 256;

impl Layout {
    pub fn parse(text: &[u8]) -> Result<Self> {
        let none = Alignment::default();
        let mut layout = Self { word: Type::I64, pointer: none, aggregate: none, entries: Vec::new() };
        let text = String::from_utf8_lossy(text);
        for entry in DEFAULTS.split('-').chain(text.split('-')) {
            layout.apply(entry)?;
        }
        Ok(layout)
    }

    fn apply(&mut self, entry: &str) -> Result<()> {
        let malformed = || Error::invalid(format_args!("malformed data layout entry `{}`", entry.escape_debug()));
        let refuse = |what: &str| Err(Error::unsupported(format_args!("a data layout with {what}")));
        let letter = match entry.chars().next() {
            Some('E') => return refuse("big-endian byte order"),
            Some('A' | 'P' | 'G') if &entry[1..] != "0" => return refuse("a default address space other than 0"),
            Some(letter @ ('p' | 'i' | 'f' | 'v' | 'a')) => letter,
            None | Some('e' | 'm' | 'n' | 'S' | 'F' | 'A' | 'P' | 'G' | 's') => return Ok(()),
            Some(_) => return Err(malformed()),
        };
        let numbers = entry[1..].split(':').map(|field| if field.is_empty() { Ok(0) } else { field.parse::<u32>() });
        let numbers = numbers.collect::<Result<Vec<_>, _>>().map_err(|_| malformed())?;
        let log2 =
            |bits: u32| (bits == 0 || bits >= 8 && bits.is_power_of_two()).then(|| (bits / 8).max(1).ilog2() as u8);
        let alignment = |at: usize| {
            let required = numbers.get(at).copied().and_then(log2).ok_or_else(malformed)?;
            let preferred = numbers.get(at + 1).copied().map_or(Some(required), log2).ok_or_else(malformed)?;
            Ok::<_, Error>(Alignment { required, preferred })
        };
        match letter {
            'p' if numbers[0] != 0 => {}
            'p' => {
                self.pointer = alignment(2)?;
                self.word = match numbers[1] {
                    bits if numbers.get(4).is_some_and(|&index| index != bits) => {
                        return refuse("indices narrower than pointers");
                    }
                    32 => Type::I32,
                    64 => Type::I64,
                    bits => return refuse(&format!("{bits}-bit pointers")),
                };
            }
            'a' => self.aggregate = alignment(1)?,
            _ if self.entries.len() == MAX_ENTRIES => return refuse(&format!("more than {MAX_ENTRIES} entries")),
            _ => self.entries.push((letter, numbers[0].into(), alignment(1)?)),
        }
        Ok(())
    }

    /// An integer is aligned like the narrowest listed one that holds it, or else like the widest.
    pub fn integer(&self, bits: u64) -> Alignment {
        let integers = || self.entries.iter().filter(|entry| entry.0 == 'i');
        let holding = integers().rev().filter(|entry| entry.1 >= bits).min_by_key(|entry| entry.1);
        holding.or_else(|| integers().max_by_key(|entry| entry.1)).map_or_else(Alignment::default, |entry| entry.2)
    }

    pub fn float(&self, bits: u64) -> Alignment {
        self.listed_or_natural('f', bits)
    }

    pub fn vector(&self, bits: u64) -> Alignment {
        self.listed_or_natural('v', bits)
    }

    fn listed_or_natural(&self, letter: char, bits: u64) -> Alignment {
        let natural = bits.div_ceil(8).next_power_of_two().ilog2().min(32) as u8;
        let listed = self.entries.iter().rfind(|entry| (entry.0, entry.1) == (letter, bits));
        listed.map_or(Alignment { required: natural, preferred: natural }, |entry| entry.2)
    }
}

/// The base-2 logarithm of an alignment that the input states in bytes.
pub fn align_log2(bytes: u64) -> Result<u8> {
    if !bytes.is_power_of_two() || bytes > 1 << 32 {
        return Err(Error::invalid("an alignment must be a power of two, at most 2^32"));
    }
    Ok(bytes.ilog2() as u8)
}
