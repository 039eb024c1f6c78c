//! The bitcode reader. It reads the module's tables once, and notes where each function's block lies.

mod body;
mod constants;
mod debug;
mod instruction;
mod metadata;
mod module;
mod stream;
mod tables;

pub use module::read;

use crate::error::{Error, Position, Result};
use stream::{Entry, Extent, Record, Stream, damaged};

const MAGIC: &[u8] = b"BC\xC0\xDE";
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";

/// The kinds of block.
mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const VALUE_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const STRINGS: u64 = 23;
}

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The outermost level of a file.
struct File<'a> {
    stream: Stream<'a>,
    module: Extent,
    /// The names of the module's symbols.
    strings: &'a [u8],
}

impl<'a> File<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self> {
        /// Fewer bits than this after a block are padding.
        const SMALLEST_BLOCK: u64 = 96;
        let stream = unwrap(bytes).ok_or_else(|| damaged("the wrapper holds no bitcode").at(Position::Byte(0)))?;
        let (mut top, mut record, mut module, mut strings) = (stream.top(), Record::default(), None, None);
        while top.position + SMALLEST_BLOCK <= stream.bytes.len() as u64 * 8 {
            let place = stream.locate(top.position);
            match top.next(&mut record).map_err(|error| error.at(place))? {
                Entry::Block(Extent { id: block::MODULE, .. }) if module.is_some() => {
                    return Err(Error::unsupported("a file with several modules").at(place));
                }
                Entry::Block(extent @ Extent { id: block::MODULE, .. }) => module = Some(extent),
                Entry::Block(extent @ Extent { id: block::STRINGS, .. }) => {
                    stream.for_each_record(extent, &mut record, |_, _| Ok(()))?;
                    strings = Some(record.blob);
                }
                Entry::Block(_) => {}
                _ => break,
            }
        }
        let end = stream.locate(top.position);
        let (module, strings) =
            module.zip(strings).ok_or_else(|| damaged("the module or its string table is missing").at(end))?;
        Ok(Self { stream, module, strings })
    }
}

/// The bitcode itself, which some systems put behind a header that gives its offset and size.
fn unwrap(bytes: &[u8]) -> Option<Stream<'_>> {
    if bytes.starts_with(MAGIC) {
        return Some(Stream::new(bytes, 0));
    }
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let (offset, size) = (word(8)?, word(12)?);
    let inner = bytes.get(offset..)?.get(..size)?;
    inner.starts_with(MAGIC).then(|| Stream::new(inner, offset as u64))
}

pub fn triple(bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let File { stream, module, .. } = File::open(bytes)?;
    let (mut block, mut record) = (stream.open(module), Record::default());
    loop {
        match block.next(&mut record).map_err(|error| error.at(stream.locate(block.entry_start)))? {
            Entry::Record(module::TRIPLE) => return Ok(Some(record.text())),
            Entry::End => return Ok(None),
            _ => {}
        }
    }
}
