//! The bitstream container: nested blocks of records, each a code and a list of numbers.
//!
//! A [`Block`] never enters its sub-blocks. It steps over each by its length and hands out its [`Extent`].
//! Bits past the end of the input read as zeros, and the position is checked once for each record.

use crate::error::{Error, Position, Result};

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
/// Keeps a few bits from standing for very many numbers.
const MAX_ABBREVIATION_FIELDS: u64 = 64;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[cold]
pub fn damaged(what: &str) -> Error {
    Error::invalid(format_args!("damaged bitcode: {what}"))
}

/// Reads bits. It is made anew for each record, most of which fit in the one word that it starts with.
pub struct Cursor<'a> {
    bytes: &'a [u8],
    /// The next bits.
    word: u64,
    /// How many they are.
    left: u32,
    /// The position after them.
    word_end: u64,
}

impl<'a> Cursor<'a> {
    /// `position` is in bits.
    #[inline(always)]
    pub fn new(bytes: &'a [u8], position: u64) -> Self {
        const WORD_BITS: u32 = 56;
        let start = (position / 8) as usize;
        let word = match bytes.get(start..start + 8).and_then(|bytes| bytes.first_chunk()) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => last_bytes(bytes, start),
        };
        Self { bytes, word: word >> (position % 8), left: WORD_BITS, word_end: position + u64::from(WORD_BITS) }
    }

    #[inline(always)]
    fn position(&self) -> u64 {
        self.word_end - u64::from(self.left)
    }

    /// At most 32 bits.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        if self.left < width {
            *self = Self::new(self.bytes, self.position());
        }
        let value = self.word & ((1 << width) - 1);
        self.word >>= width;
        self.left -= width;
        value
    }

    /// A number in chunks of `width` bits, whose top bit is set in all but the last.
    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let (mut value, mut shift) = (chunk & (more - 1), 0u32);
        while chunk & more != 0 {
            chunk = self.fixed(width);
            shift = shift.wrapping_add(width - 1);
            value |= (chunk & (more - 1)).wrapping_shl(shift);
        }
        value
    }

    /// The same for the usual width of 6. Up to four chunks are taken at once, since a branch on each is a coin toss.
    #[inline(always)]
    fn variable6(&mut self) -> u64 {
        const MORE_BITS: u32 = 0o40_40_40_40;
        if self.left < 24 {
            *self = Self::new(self.bytes, self.position());
        }
        let ends = !(self.word as u32) & MORE_BITS;
        if ends == 0 {
            return self.variable(6);
        }
        let (chunks, width) = (self.word as u32 & (ends ^ (ends - 1)), ends.trailing_zeros() + 1);
        self.word >>= width;
        self.left -= width;
        let pairs = chunks & 0o00_37_00_37 | (chunks & 0o37_00_37_00) >> 1;
        (pairs & 0x3FF | pairs >> 12 << 10).into()
    }

    #[inline(always)]
    fn field(&mut self, field: Field) -> u64 {
        match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(6) => self.variable6(),
            Field::Variable(width) => self.variable(width),
            Field::Char6 => CHAR6[self.fixed(6) as usize].into(),
        }
    }

    /// The next position that is a multiple of 32.
    #[inline(always)]
    fn aligned(&self) -> u64 {
        self.position().next_multiple_of(32)
    }
}

#[cold]
fn last_bytes(bytes: &[u8], start: usize) -> u64 {
    bytes.get(start..).unwrap_or_default().iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
}

#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Field),
    Blob,
}

#[derive(Clone)]
pub struct Abbreviation {
    code: Field,
    fields: Box<[Field]>,
    tail: Tail,
}

/// Where a block's contents lie, in bits.
#[derive(Clone, Copy)]
pub struct Extent {
    pub id: u64,
    pub start: u64,
    end: u64,
    /// The width of an entry's abbreviation number.
    width: u32,
}

impl Extent {
    pub fn bits(self) -> u64 {
        self.end - self.start
    }
}

pub enum Entry {
    End,
    Block(Extent),
    /// A record's code.
    Record(u64),
}

#[derive(Default)]
pub struct Record<'a> {
    /// The fields, and room for more.
    buffer: Vec<u64>,
    count: usize,
    pub blob: &'a [u8],
}

impl Record<'_> {
    #[inline(always)]
    pub fn fields(&self) -> &[u64] {
        &self.buffer[..self.count]
    }

    pub fn text(&self) -> Vec<u8> {
        self.fields().iter().map(|&field| field as u8).collect()
    }

    /// Keeps `kept` fields and gives `count` more to fill.
    #[inline(always)]
    fn room(&mut self, kept: usize, count: usize) -> &mut [u64] {
        self.count = kept + count;
        if self.buffer.len() < self.count {
            self.grow();
        }
        &mut self.buffer[kept..kept + count]
    }

    #[cold]
    fn grow(&mut self) {
        self.buffer.resize(self.count, 0);
    }
}

/// A whole input, and the abbreviations that each kind of block starts with.
pub struct Stream<'a> {
    pub bytes: &'a [u8],
    /// Where `bytes` starts in the file.
    base: u64,
    inherited: [Vec<Abbreviation>; 32],
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8], base: u64) -> Self {
        Self { bytes, base, inherited: Default::default() }
    }

    /// The place in the file of a position in bits.
    pub fn locate(&self, position: u64) -> Position {
        Position::Byte(self.base + position / 8)
    }

    /// The outermost level, after the magic number.
    pub fn top(&self) -> Block<'a, '_> {
        self.open(Extent { id: u64::MAX, start: 32, end: self.bytes.len() as u64 * 8, width: 2 })
    }

    #[inline]
    pub fn open(&self, extent: Extent) -> Block<'a, '_> {
        Block {
            bytes: self.bytes,
            position: extent.start,
            extent,
            entry_start: extent.start,
            inherited: usize::try_from(extent.id).ok().and_then(|id| self.inherited.get(id)).map_or(&[], |list| list),
            own: Vec::new(),
        }
    }

    /// Calls `visit` with the code of each record of a block. An error gets the record's position.
    #[inline]
    pub fn for_each_record(
        &self,
        extent: Extent,
        record: &mut Record<'a>,
        mut visit: impl FnMut(u64, &Record<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut block = self.open(extent);
        loop {
            match block.next(record) {
                Ok(Entry::End) => return Ok(()),
                Ok(Entry::Block(_)) => Ok(()),
                Ok(Entry::Record(code)) => visit(code, record),
                Err(error) => Err(error),
            }
            .map_err(|error| error.at(self.locate(block.entry_start)))?;
        }
    }

    /// Reads a record out of turn. `own` are the abbreviations that its block defines.
    pub fn record_at(
        &self,
        extent: Extent,
        own: &[Abbreviation],
        position: u64,
        record: &mut Record<'a>,
    ) -> Result<u64> {
        if !(extent.start..extent.end).contains(&position) {
            return Err(overrun());
        }
        let mut cursor = Cursor::new(self.bytes, position);
        let number = cursor.fixed(extent.width);
        self.open(extent).record(&mut cursor, number, own, record)
    }

    /// Takes in the block that gives abbreviations to other blocks.
    pub fn read_block_info(&mut self, extent: Extent) -> Result<()> {
        const SET_BLOCK: u64 = 1;
        let mut inherited: [Vec<Abbreviation>; 32] = Default::default();
        let (mut block, mut record, mut subject) = (self.open(extent), Record::default(), usize::MAX);
        loop {
            let entry = block.next(&mut record).map_err(|error| error.at(self.locate(block.entry_start)))?;
            let defined = std::mem::take(&mut block.own);
            if let Some(list) = inherited.get_mut(subject) {
                list.extend(defined);
            }
            match (entry, record.fields()) {
                (Entry::End, _) => break,
                (Entry::Record(SET_BLOCK), &[id, ..]) => subject = id.try_into().unwrap_or(usize::MAX),
                _ => {}
            }
        }
        self.inherited = inherited;
        Ok(())
    }
}

pub struct Block<'a, 's> {
    bytes: &'a [u8],
    /// Where the next entry begins, in bits.
    pub position: u64,
    extent: Extent,
    /// Where the last entry began.
    pub entry_start: u64,
    inherited: &'s [Abbreviation],
    own: Vec<Abbreviation>,
}

impl<'a> Block<'a, '_> {
    #[inline(always)]
    pub fn next(&mut self, record: &mut Record<'a>) -> Result<Entry> {
        loop {
            self.entry_start = self.position;
            let mut cursor = Cursor::new(self.bytes, self.position);
            let number = cursor.fixed(self.extent.width);
            if number >= UNABBREVIATED {
                let code = self.record(&mut cursor, number, &self.own, record)?;
                self.position = cursor.position();
                return Ok(Entry::Record(code));
            }
            self.position = cursor.position();
            match number {
                _ if self.position > self.extent.end => return Err(overrun()),
                END_BLOCK => return Ok(Entry::End),
                ENTER_BLOCK => return self.step_over_block().map(Entry::Block),
                _ => self.define_abbreviation()?,
            }
        }
    }

    /// The abbreviations that the block itself defined.
    pub fn into_abbreviations(self) -> Vec<Abbreviation> {
        self.own
    }

    /// Moves forward by `distance` bits.
    pub fn skip(&mut self, distance: u64) -> Result<()> {
        self.available(self.position, distance)?;
        self.position += distance;
        Ok(())
    }

    /// Passes on a count if that many bits are left after `position`.
    #[inline(always)]
    fn available(&self, position: u64, count: u64) -> Result<usize> {
        if count <= self.extent.end.saturating_sub(position) { Ok(count as usize) } else { Err(overrun()) }
    }

    #[inline(always)]
    fn record(
        &self,
        cursor: &mut Cursor<'a>,
        number: u64,
        own: &[Abbreviation],
        record: &mut Record<'a>,
    ) -> Result<u64> {
        let code = if number == UNABBREVIATED {
            let (code, count) = (cursor.variable6(), cursor.variable(6));
            for field in record.room(0, self.available(cursor.position(), count)?) {
                *field = cursor.variable6();
            }
            code
        } else {
            let index = number.wrapping_sub(FIRST_ABBREVIATION) as usize;
            let abbreviation = self.inherited.get(index).or_else(|| own.get(index - self.inherited.len()));
            let Abbreviation { code, fields, tail } =
                abbreviation.ok_or_else(|| damaged("an undefined abbreviation"))?;
            let code = cursor.field(*code);
            for (field, &encoding) in record.room(0, fields.len()).iter_mut().zip(fields) {
                *field = cursor.field(encoding);
            }
            match *tail {
                Tail::None => {}
                Tail::Array(element) => {
                    let count = cursor.variable(6);
                    for field in record.room(fields.len(), self.available(cursor.position(), count)?) {
                        *field = cursor.field(element);
                    }
                }
                Tail::Blob => {
                    let (size, start) = (cursor.variable(6), cursor.aligned());
                    self.available(start, size.saturating_mul(8))?;
                    record.blob =
                        self.bytes.get((start / 8) as usize..(start / 8 + size) as usize).ok_or_else(overrun)?;
                    *cursor = Cursor::new(self.bytes, (start + size * 8).next_multiple_of(32));
                }
            }
            code
        };
        if cursor.position() > self.extent.end { Err(overrun()) } else { Ok(code) }
    }

    fn step_over_block(&mut self) -> Result<Extent> {
        let mut cursor = Cursor::new(self.bytes, self.position);
        let (id, width) = (cursor.variable(8), cursor.variable(4));
        let start = cursor.aligned() + 32;
        self.position = start;
        self.skip(Cursor::new(self.bytes, start - 32).fixed(32) * 32)?;
        if !(2..=32).contains(&width) {
            return Err(damaged("a block has an impossible abbreviation width"));
        }
        Ok(Extent { id, start, end: self.position, width: width as u32 })
    }

    fn define_abbreviation(&mut self) -> Result<()> {
        const ARRAY: u64 = 3;
        const BLOB: u64 = 5;
        let malformed = || damaged("a malformed abbreviation");
        let mut cursor = Cursor::new(self.bytes, self.position);
        let count = cursor.variable(5);
        let (mut fields, mut tail, mut is_element) = (Vec::new(), Tail::None, false);
        for left in (0..count).rev() {
            let encoding = if cursor.fixed(1) == 1 { 0 } else { cursor.fixed(3) };
            let argument = match encoding {
                0 => cursor.variable(8),
                1 | 2 => cursor.variable(5),
                _ => 0,
            };
            let field = match (encoding, argument) {
                _ if left >= MAX_ABBREVIATION_FIELDS => return Err(malformed()),
                (0, value) | (1 | 2, value @ 0) if !is_element => Field::Literal(value),
                (1, 1..=32) => Field::Fixed(argument as u32),
                (2, 2..=32) => Field::Variable(argument as u32),
                (4, _) => Field::Char6,
                (ARRAY, _) if left == 1 => {
                    is_element = true;
                    continue;
                }
                (BLOB, _) if left == 0 && !is_element => {
                    tail = Tail::Blob;
                    continue;
                }
                _ => return Err(malformed()),
            };
            if is_element { tail = Tail::Array(field) } else { fields.push(field) }
        }
        self.position = cursor.position();
        let (&code, fields) = fields.split_first().ok_or_else(malformed)?;
        self.own.push(Abbreviation { code, fields: fields.into(), tail });
        Ok(())
    }
}

#[cold]
fn overrun() -> Error {
    damaged("the file is cut short, or a length in it is wrong")
}

/// The fields of a record that are not read yet.
pub struct Fields<'r>(pub &'r [u64]);

impl<'r> Fields<'r> {
    #[inline(always)]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(too_short)
    }

    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u64; N]> {
        self.take(N as u64)?.try_into().map_err(|_| too_short())
    }

    pub fn take(&mut self, count: u64) -> Result<&'r [u64]> {
        usize::try_from(count).ok().and_then(|count| self.0.split_off(..count)).ok_or_else(too_short)
    }

    /// Steps over a range of integers that are `bits` wide.
    pub fn skip_range(&mut self, bits: u64) -> Result<()> {
        let words = if bits > 64 { self.next().map(|sizes| (sizes >> 32) + (sizes & 0xFFFF_FFFF))? } else { 2 };
        self.take(words).map(drop)
    }
}

#[cold]
pub fn too_short() -> Error {
    damaged("a record is too short")
}

/// A signed number, which is stored with its sign in the lowest bit.
#[inline]
pub fn signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 0 => (field >> 1) as i64,
        _ => -((field >> 1) as i64),
    }
}

/// An alignment, which is stored as its logarithm plus one, or as 0 if it is not stated.
#[inline]
pub fn alignment(field: u64) -> Result<Option<u8>> {
    if field > 33 { Err(damaged("an impossible alignment")) } else { Ok((field as u8).checked_sub(1)) }
}
