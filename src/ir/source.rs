//! Where in the source a function's instructions come from.
//!
//! [`Function::locations`] gives each run of instructions the index of a [`SourceLocation`]. A location lies in a
//! [`Frame`]: the function itself, or a call that was inlined into it. What a frame refers to is shared between
//! functions, so that a compiled function can carry it along at little cost.

use std::sync::Arc;

use super::{Function, Value};
use crate::index::{IdVec, define_id};

define_id!(
    /// A function, or a call that was inlined into it.
    FrameId, "frame"
);
define_id!(
    /// One of the files that a function's code comes from.
    FileId, "file"
);

/// The location of instructions that stand for nothing in the source.
pub const NO_LOCATION: u32 = u32::MAX;

/// Empty without debug information.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    pub locations: Vec<SourceLocation>,
    /// The first is the function's own, and each comes after its caller's.
    pub frames: IdVec<FrameId, Frame>,
    pub files: IdVec<FileId, Arc<SourceFile>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    pub frame: FrameId,
    pub file: FileId,
    /// 0 if the code belongs to no one line.
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub subprogram: Arc<Subprogram>,
    /// Where the call was. For the function's own frame, where its body opens.
    pub call: SourceLocation,
    /// How many frames are around it.
    pub depth: u32,
}

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceFile {
    pub directory: Box<[u8]>,
    pub name: Box<[u8]>,
}

/// A function as the source has it.
#[derive(Debug)]
pub struct Subprogram {
    /// Tells it from the module's others.
    pub identity: u64,
    pub name: Box<[u8]>,
    /// The mangled name, or nothing.
    pub linkage_name: Box<[u8]>,
    pub namespace: Option<Arc<Namespace>>,
    pub file: Arc<SourceFile>,
    pub line: u32,
    pub is_external: bool,
    pub unit: Arc<CompileUnit>,
}

/// A namespace or a type that holds functions.
#[derive(Debug)]
pub struct Namespace {
    /// Tells it from the module's others.
    pub identity: u64,
    /// Empty if it has none.
    pub name: Box<[u8]>,
    pub is_type: bool,
    pub parent: Option<Arc<Namespace>>,
}

#[derive(Debug)]
pub struct CompileUnit {
    /// By its number in DWARF, or 0.
    pub language: u16,
    pub producer: Box<[u8]>,
    pub file: Arc<SourceFile>,
}

impl SourceMap {
    pub fn clear(&mut self) {
        self.locations.clear();
        self.frames.clear();
        self.files.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }
}

impl Function {
    /// Gives `location` to the instructions from `first` to the last one so far. No later one has had a location.
    pub fn locate_from(&mut self, first: Value, location: u32) {
        self.locations.pop_if(|run| run.0 == first);
        if self.locations.last().is_none_or(|run| run.1 != location) {
            self.locations.push((first, location));
        }
        self.locations.push((self.insts.next_id(), NO_LOCATION));
    }

    /// Gives the location of `model` to the instructions from `first` to the last one so far.
    #[inline]
    pub fn locate_like(&mut self, first: Value, model: Value) {
        if let Some(location) = self.location(model) {
            self.locate_from(first, location);
        }
    }

    pub fn source_location(&self, value: Value) -> Option<SourceLocation> {
        self.source.locations.get(self.location(value)? as usize).copied()
    }
}
