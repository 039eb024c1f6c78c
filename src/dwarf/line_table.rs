//! `.debug_line`, with one sequence of rows for each function, so that a linker may drop or move any.

use super::buffer::Buffer;
use super::line_rows::{PARAMETERS, Row, sequence_start, write_sequence};
use super::{Files, Point, VERSION};
use crate::emit::LineRow;
use crate::ir::GlobalId;

pub(super) struct LineProgram {
    out: Buffer,
}

impl LineProgram {
    pub fn new(out: Buffer) -> Self {
        Self { out }
    }

    pub fn add(&mut self, function: GlobalId, size: u32, rows: &[LineRow], files: &Files) {
        self.out.bytes(&sequence_start(self.out.word_bytes));
        self.out.address(Point::Code(function, 0));
        let rows = rows.iter().map(|&LineRow { offset, location, is_statement, ends_prologue }| {
            let (file, line, column) = (files.of_function[location.file], location.line, location.column);
            (offset.into(), Row { file, line, column, is_statement, ends_prologue })
        });
        write_sequence(&mut self.out.bytes, rows, size.into());
    }

    pub fn finish(self, files: &Files) -> Buffer {
        const HEADER_LENGTH: u32 = 6;
        let mut out = self.out.blank();
        out.fixed(0, 4);
        out.fixed(VERSION.into(), 2);
        out.fixed(0, 4);
        out.bytes(&PARAMETERS);
        // There are no directories, and a file has no time or size.
        out.bytes(&[0]);
        for path in &files.paths {
            out.string(path);
            out.bytes(&[0; 3]);
        }
        out.bytes(&[0]);
        out.set_length(HEADER_LENGTH);
        out.append(self.out);
        out.set_length(0);
        out
    }
}
