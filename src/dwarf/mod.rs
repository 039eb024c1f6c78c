//! DWARF 4 for lines, functions and inlined calls. Variables and types are not described.
//!
//! The [`Lines`] of each function go in, in module order, and sections come out: bytes, and the fields that depend on
//! an address. A module is one compile unit. Each function of the source has one entry, inside its namespaces, and
//! each piece of its code an entry that refers to that one. For assembly text there is no line table, since the
//! assembler makes it, and distances within a function are fields too.

mod buffer;
mod entries;
pub(crate) mod line_rows;
mod line_table;
mod ranges;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::buffer::Buffer;
use self::entries::Entries;
use self::line_table::LineProgram;
use crate::emit::Lines;
use crate::index::IdVec;
use crate::ir::{CompileUnit, FileId, FrameId, GlobalId, Reference, SourceFile};
use crate::layout::SectionId;

const VERSION: u16 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugSection {
    Info,
    Abbreviations,
    Ranges,
    Lines,
}

impl DebugSection {
    pub fn name(self) -> &'static str {
        [".debug_info", ".debug_abbrev", ".debug_ranges", ".debug_line"][self as usize]
    }
}

/// What a field can refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// The start of this module's part of a section.
    Section(DebugSection),
    /// An offset in a function's bytes or text: its start, its end, or a row at which the frame changes.
    Code(GlobalId, u32),
}

/// One section's contents. The bytes of its fields are zero.
pub struct Fragment {
    pub section: DebugSection,
    pub bytes: Vec<u8>,
    /// In order of offset.
    pub fields: Vec<Reference<Point>>,
}

/// The debug information of a module.
pub struct DebugInfo {
    unit: Arc<CompileUnit>,
    files: Files,
    entries: Entries,
    ranges: Buffer,
    /// `None` for assembly text.
    program: Option<LineProgram>,
    /// Where the described code of each section starts and ends.
    spans: Vec<[Point; 2]>,
    span_of: FxHashMap<SectionId, usize>,
}

/// The module's source files. The first has the number 1.
pub struct Files {
    pub paths: Vec<Vec<u8>>,
    numbers: FxHashMap<Arc<SourceFile>, u32>,
    /// The number of each file of the function that was added last.
    pub of_function: IdVec<FileId, u32>,
    /// The directory that relative paths start from.
    directory: Box<[u8]>,
}

impl Files {
    fn number(&mut self, file: &Arc<SourceFile>) -> u32 {
        if let Some(&number) = self.numbers.get(file) {
            return number;
        }
        let SourceFile { directory, name } = &**file;
        self.paths.push(match **name {
            [] => b"<unknown>".to_vec(),
            [b'/', ..] => name.to_vec(),
            _ if directory.is_empty() || *directory == self.directory => name.to_vec(),
            _ => [directory, &b"/"[..], name].concat(),
        });
        *self.numbers.entry(file.clone()).or_insert(self.paths.len() as u32)
    }
}

impl DebugInfo {
    /// Starts with the compile unit of the module's `first` function that has lines.
    pub fn new(first: &Lines, word_bytes: u8, is_text: bool) -> Self {
        let unit = first.frames[FrameId(0)].subprogram.unit.clone();
        let (paths, numbers, of_function, spans, span_of) = Default::default();
        let files = Files { paths, numbers, of_function, directory: unit.file.directory.clone() };
        let buffer = Buffer::new(word_bytes, is_text);
        let program = (!is_text).then(|| LineProgram::new(buffer.clone()));
        Self { unit, files, entries: Entries::new(buffer.clone()), ranges: buffer, program, spans, span_of }
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    /// Adds a function whose bytes or text end at `size`.
    pub fn add_function(&mut self, id: GlobalId, section: SectionId, size: u32, lines: &Lines) {
        self.files.of_function.clear();
        for file in lines.files.iter() {
            let number = self.files.number(file);
            self.files.of_function.push(number);
        }
        if let Some(program) = &mut self.program {
            program.add(id, size, &lines.rows, &self.files);
        }
        self.entries.add_function(id, size, lines, &mut self.files, &mut self.ranges);
        let span = *self.span_of.entry(section).or_insert_with(|| {
            self.spans.push([Point::Code(id, 0); 2]);
            self.spans.len() - 1
        });
        self.spans[span][1] = Point::Code(id, size);
    }

    pub fn finish(mut self) -> [Fragment; 4] {
        let unit_ranges = self.ranges.len();
        self.spans.as_flattened().iter().for_each(|&point| self.ranges.address(point));
        self.ranges.words([0, 0]);
        let lines = self.program.map_or_else(|| self.ranges.blank(), |program| program.finish(&self.files));
        [
            entries::abbreviations(self.ranges.blank()).into_fragment(DebugSection::Abbreviations),
            self.entries.finish(&self.unit, unit_ranges).into_fragment(DebugSection::Info),
            self.ranges.into_fragment(DebugSection::Ranges),
            lines.into_fragment(DebugSection::Lines),
        ]
    }
}
