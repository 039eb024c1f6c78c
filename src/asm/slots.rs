//! Gives the stack slots of verbose text their symbols.

use std::io::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::emit::{Code, SlotSymbols};
use crate::index::Id;

/// How many slots of the module have had each name.
#[derive(Default)]
pub(super) struct SlotNames(FxHashMap<String, u32>);

impl SlotNames {
    /// Writes a definition of each slot that a function mentions, and gives what writes its text, part after part. A
    /// slot whose name is taken gets `$` and a number as well, and no name has a `$` of its own.
    pub fn define<'c>(&mut self, out: &mut Vec<u8>, code: &'c Code) -> impl FnMut(&mut Vec<u8>, Range<u32>) + use<'c> {
        let SlotSymbols { symbols, mentions } = &code.slots;
        let mut spellings = vec![String::new(); symbols.len()];
        let mut mentioned: Vec<_> = mentions.iter().map(|&(_, slot)| slot).collect();
        mentioned.sort_unstable();
        mentioned.dedup();
        for slot in mentioned {
            let (name, spelling) = (&symbols[slot].name, &mut spellings[slot.index()]);
            *spelling = match *self.0.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => format!(".L$lv${name}"),
                count => format!(".L$lv${name}${count}"),
            };
            _ = writeln!(out, "\t{spelling} = {}", symbols[slot].offset);
        }
        let mut mentions = mentions.iter().peekable();
        move |out, Range { start: mut copied, end }| {
            while let Some(&(place, slot)) = mentions.next_if(|mention| mention.0 < end) {
                out.extend_from_slice(&code.bytes[std::mem::replace(&mut copied, place) as usize..place as usize]);
                out.extend_from_slice(spellings[slot.index()].as_bytes());
            }
            out.extend_from_slice(&code.bytes[copied as usize..end as usize]);
        }
    }
}
