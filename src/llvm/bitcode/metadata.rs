//! The little metadata that matters: module flags, associations, branch weights, type checks and source locations.
//!
//! Only the place of each node is noted, from the block's own index where it has one, and a node is decoded when
//! something refers to it. Strings take the first numbers of a block and nodes the rest.

use super::stream::{Abbreviation, Block, Cursor, Entry, Extent, Record, Stream, damaged};
use crate::error::Result;
use crate::ir::Module;
use crate::llvm::constants::{ConstantId, Form};
use crate::llvm::globals::{Source, apply_flag};

const VALUE: u64 = 2;
const NODE: u64 = 3;
const NAME: u64 = 4;
const DISTINCT_NODE: u64 = 5;
const KIND: u64 = 6;
const NAMED_NODE: u64 = 10;
const STRINGS: u64 = 35;
const GLOBAL_ATTACHMENT: u64 = 36;
const INDEX_OFFSET: u64 = 38;
const INDEX: u64 = 39;

/// The kind of attachment that is written `!associated`.
const ASSOCIATED: u64 = 22;
const BRANCH_WEIGHTS: &[u8] = b"branch_weights";

/// One block of metadata.
#[derive(Default)]
pub struct Metadata<'a> {
    strings: Vec<&'a [u8]>,
    /// In bits.
    nodes: Vec<u64>,
    /// The block, and the abbreviations that it defines.
    block: Option<(Extent, Vec<Abbreviation>)>,
    flags: Vec<u64>,
    /// The declarations that have `!associated`.
    pub associated: Vec<u64>,
    /// Some node may hold branch weights.
    pub has_weights: bool,
}

impl<'a> Metadata<'a> {
    /// Reads the module's block and acts on its flags.
    pub fn of_module(
        stream: &Stream<'a>,
        extent: Option<Extent>,
        source: &Source<'_>,
        module: &mut Module,
    ) -> Result<Self> {
        let (mut metadata, mut record) = (Self::default(), Record::default());
        let Some(extent) = extent else { return Ok(metadata) };
        metadata.read(stream, extent, &mut record)?;
        metadata.flags.sort_unstable();
        metadata.flags.dedup();
        let mut nodes = Nodes { stream, source, module: &metadata, function: &Self::default(), record: &mut record };
        let mut operands = Vec::new();
        for &flag in &metadata.flags {
            nodes.operands(flag, &mut operands)?;
            if let [_, name, value] = operands[..]
                && let (Some(name), value) = (nodes.string(name), nodes.number(value)?)
            {
                apply_flag(module, name, value)?;
            }
        }
        Ok(metadata)
    }

    pub fn clear(&mut self) {
        self.strings.clear();
        self.nodes.clear();
        self.block = None;
        self.has_weights = false;
    }

    /// Reads only a block's strings, which come first, to see whether it may hold branch weights.
    pub fn peek(&mut self, stream: &Stream<'a>, extent: Extent, record: &mut Record<'a>) -> Result<()> {
        if let Entry::Record(STRINGS) = stream.open(extent).next(record)? {
            self.read_strings(record)?;
        }
        Ok(())
    }

    pub fn read(&mut self, stream: &Stream<'a>, extent: Extent, record: &mut Record<'a>) -> Result<()> {
        self.clear();
        let mut block = stream.open(extent);
        self.scan(&mut block, record).map_err(|error| error.at(stream.locate(block.entry_start)))?;
        self.block = Some((extent, block.into_abbreviations()));
        Ok(())
    }

    fn scan(&mut self, block: &mut Block<'a, '_>, record: &mut Record<'a>) -> Result<()> {
        let (mut indexed_from, mut names_flags) = (0, false);
        loop {
            let code = match block.next(record)? {
                Entry::End => return Ok(()),
                Entry::Block(_) => continue,
                Entry::Record(code) => code,
            };
            match (code, record.fields()) {
                (STRINGS, _) => self.read_strings(record)?,
                (INDEX_OFFSET, &[low, high]) => {
                    indexed_from = block.position;
                    block.skip(low | high << 32)?;
                }
                (INDEX, distances) => self.nodes.extend(distances.iter().map(|&distance| {
                    indexed_from = indexed_from.wrapping_add(distance);
                    indexed_from
                })),
                (NAME, _) => names_flags = record.text() == b"llvm.module.flags",
                (NAMED_NODE, nodes) if names_flags => self.flags = nodes.to_vec(),
                (GLOBAL_ATTACHMENT, [owner, pairs @ ..]) if pairs.iter().step_by(2).any(|&kind| kind == ASSOCIATED) => {
                    self.associated.push(*owner);
                }
                (NAMED_NODE | KIND | GLOBAL_ATTACHMENT, _) => {}
                _ => self.nodes.push(block.entry_start),
            }
        }
    }

    /// The blob holds each string's length, and then all their characters.
    fn read_strings(&mut self, record: &Record<'a>) -> Result<()> {
        let malformed = || damaged("malformed metadata strings");
        let &[count, offset] = record.fields() else { return Err(malformed()) };
        let (lengths, mut characters) = record.blob.split_at_checked(offset as usize).ok_or_else(malformed)?;
        if count > lengths.len() as u64 * 8 / 6 || !self.strings.is_empty() {
            return Err(malformed());
        }
        let mut lengths = Cursor::new(lengths, 0);
        for _ in 0..count {
            self.strings.push(characters.split_off(..lengths.variable(6) as usize).ok_or_else(malformed)?);
        }
        self.has_weights = self.strings.contains(&BRANCH_WEIGHTS);
        Ok(())
    }

    pub fn is_read(&self) -> bool {
        self.block.is_some()
    }

    pub fn count(&self) -> u64 {
        (self.strings.len() + self.nodes.len()) as u64
    }
}

/// The metadata that one function sees, by number.
pub struct Nodes<'a, 'm> {
    pub stream: &'m Stream<'a>,
    pub source: &'m Source<'m>,
    pub module: &'m Metadata<'a>,
    pub function: &'m Metadata<'a>,
    pub record: &'m mut Record<'a>,
}

impl<'a, 'm> Nodes<'a, 'm> {
    fn owner(&self, id: u64) -> (&'m Metadata<'a>, usize) {
        let (owner, index) =
            id.checked_sub(self.module.count()).map_or((self.module, id), |index| (self.function, index));
        (owner, index.try_into().unwrap_or(usize::MAX))
    }

    pub fn string(&self, id: u64) -> Option<&'a [u8]> {
        let (owner, index) = self.owner(id);
        owner.strings.get(index).copied()
    }

    /// Where a node's record lies in the file, in bits.
    pub fn position(&self, id: u64) -> Option<u64> {
        let (owner, index) = self.owner(id);
        owner.nodes.get(index.checked_sub(owner.strings.len())?).copied()
    }

    /// Reads a node's record and gives its code.
    pub fn decode(&mut self, id: u64) -> Result<Option<u64>> {
        let found = self.position(id).zip(self.owner(id).0.block.as_ref());
        let Some((position, (extent, abbreviations))) = found else { return Ok(None) };
        self.stream.record_at(*extent, abbreviations, position, self.record).map(Some)
    }

    fn operands(&mut self, id: u64, operands: &mut Vec<u64>) -> Result<()> {
        operands.clear();
        if let Some(NODE | DISTINCT_NODE) = self.decode(id)? {
            operands.extend(self.record.fields().iter().map(|field| field.wrapping_sub(1)));
        }
        Ok(())
    }

    fn number(&mut self, id: u64) -> Result<Option<i64>> {
        let (Some(VALUE), &[_, constant]) = (self.decode(id)?, self.record.fields()) else { return Ok(None) };
        Ok(match self.source.scope().get(ConstantId(constant as u32)).map(|constant| constant.form) {
            Ok(Form::Bits(number)) => Some(number),
            Ok(Form::Zero) => Some(0),
            _ => None,
        })
    }

    /// The operands of a node that are numbers.
    pub fn numbers(&mut self, id: u64) -> Result<Vec<u32>> {
        let (mut operands, mut numbers) = (Vec::new(), Vec::new());
        self.operands(id, &mut operands)?;
        for operand in operands {
            numbers.extend(self.number(operand)?.map(|number| number as u32));
        }
        Ok(numbers)
    }

    /// The weights in a `!prof` node. A node of another kind has none.
    pub fn weights(&mut self, id: u64) -> Result<Vec<u32>> {
        let name = self.decode(id)?.and(self.record.fields().first().copied());
        let has_weights = name.and_then(|name| self.string(name.wrapping_sub(1))) == Some(BRANCH_WEIGHTS);
        if has_weights { self.numbers(id) } else { Ok(Vec::new()) }
    }
}
