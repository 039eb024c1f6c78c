//! The encodings that DWARF's sections are made of.

use gimli::leb128::write::Leb128;

use super::{DebugSection, Fragment, Point};
use crate::ir::{GlobalId, Reference};

/// Part of a section.
#[derive(Clone)]
pub(super) struct Buffer {
    pub bytes: Vec<u8>,
    fields: Vec<Reference<Point>>,
    pub word_bytes: u8,
    /// Offsets in a function are those of its text, so only the assembler knows a distance.
    is_text: bool,
}

impl Buffer {
    pub fn new(word_bytes: u8, is_text: bool) -> Self {
        Self { bytes: Vec::new(), fields: Vec::new(), word_bytes, is_text }
    }

    /// An empty buffer for the same output.
    pub fn blank(&self) -> Self {
        Self::new(self.word_bytes, self.is_text)
    }

    pub fn len(&self) -> u32 {
        self.bytes.len() as u32
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub fn unsigned(&mut self, value: impl Into<u64>) {
        self.bytes(Leb128::unsigned(value.into()).bytes());
    }

    pub fn fixed(&mut self, value: u64, size: u8) {
        self.bytes(&value.to_le_bytes()[..size.into()]);
    }

    pub fn words<const N: usize>(&mut self, values: [u64; N]) {
        values.into_iter().for_each(|value| self.fixed(value, self.word_bytes));
    }

    pub fn string(&mut self, text: &[u8]) {
        self.bytes(text);
        self.bytes.push(0);
    }

    /// Overwrites four bytes.
    pub fn set(&mut self, offset: u32, value: u32) {
        self.bytes[offset as usize..][..4].copy_from_slice(&value.to_le_bytes());
    }

    /// Makes the four bytes at `offset` say how many follow them.
    pub fn set_length(&mut self, offset: u32) {
        self.set(offset, self.len() - offset - 4);
    }

    fn field(&mut self, size: u8, target: Point, minus: Option<Point>, addend: u32) {
        self.fields.push(Reference { offset: self.len().into(), size, target, minus, addend: addend.into() });
        self.fixed(0, size);
    }

    pub fn address(&mut self, point: Point) {
        self.field(self.word_bytes, point, None, 0);
    }

    pub fn section_offset(&mut self, section: DebugSection, offset: u32) {
        self.field(4, Point::Section(section), None, offset);
    }

    /// The distance between two places in a function.
    pub fn distance(&mut self, function: GlobalId, from: u32, to: u32, size: u8) {
        if self.is_text {
            self.field(size, Point::Code(function, to), Some(Point::Code(function, from)), 0);
        } else {
            self.fixed((to - from).into(), size);
        }
    }

    pub fn append(&mut self, other: Self) {
        let start = u64::from(self.len());
        self.fields.extend(other.fields.into_iter().map(|field| Reference { offset: start + field.offset, ..field }));
        self.bytes(&other.bytes);
    }

    pub fn into_fragment(self, section: DebugSection) -> Fragment {
        Fragment { section, bytes: self.bytes, fields: self.fields }
    }
}
