//! `.debug_line`, with one sequence of rows for each function, so that a linker may drop or move any.

use gimli::constants as dw;

use super::buffer::Buffer;
use super::{Files, Point, VERSION};
use crate::emit::LineRow;
use crate::ir::GlobalId;

/// A special opcode moves the line by one of `LINE_RANGE` amounts, from `LINE_BASE` on.
const LINE_BASE: i64 = -5;
const LINE_RANGE: i64 = 14;
/// How many operands each standard opcode has. The special ones come after them.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL: u8 = OPERAND_COUNTS.len() as u8 + 1;

pub(super) struct LineProgram {
    out: Buffer,
}

impl LineProgram {
    pub fn new(out: Buffer) -> Self {
        Self { out }
    }

    pub fn add(&mut self, function: GlobalId, size: u32, rows: &[LineRow], files: &Files) {
        self.out.bytes(&[0, 1 + self.out.word_bytes, dw::DW_LNE_set_address.0]);
        self.out.address(Point::Code(function, 0));
        let (mut offset, mut file, mut line, mut column, mut is_statement) = (0, 1, 1, 0, true);
        for row in rows {
            self.change(dw::DW_LNS_set_file, &mut file, files.of_function[row.location.file]);
            self.change(dw::DW_LNS_set_column, &mut column, row.location.column);
            if row.is_statement != is_statement {
                self.out.bytes(&[dw::DW_LNS_negate_stmt.0]);
            }
            if row.ends_prologue {
                self.out.bytes(&[dw::DW_LNS_set_prologue_end.0]);
            }
            self.add_row(row.offset - offset, i64::from(row.location.line) - i64::from(line));
            (offset, line, is_statement) = (row.offset, row.location.line, row.is_statement);
        }
        self.advance(size - offset);
        self.out.bytes(&[0, 1, dw::DW_LNE_end_sequence.0]);
    }

    #[inline]
    fn change(&mut self, opcode: dw::DwLns, register: &mut u32, value: u32) {
        if std::mem::replace(register, value) != value {
            self.out.bytes(&[opcode.0]);
            self.out.unsigned(value);
        }
    }

    fn advance(&mut self, bytes: u32) {
        self.change(dw::DW_LNS_advance_pc, &mut 0, bytes);
    }

    fn add_row(&mut self, bytes: u32, mut lines: i64) {
        if !(LINE_BASE..LINE_BASE + LINE_RANGE).contains(&lines) {
            self.out.bytes(&[dw::DW_LNS_advance_line.0]);
            self.out.signed(std::mem::take(&mut lines));
        }
        let in_place = i64::from(FIRST_SPECIAL) + lines - LINE_BASE;
        let opcode = u8::try_from(in_place + LINE_RANGE * i64::from(bytes)).unwrap_or_else(|_| {
            self.advance(bytes);
            in_place as u8
        });
        self.out.bytes(&[opcode]);
    }

    pub fn finish(self, files: &Files) -> Buffer {
        const HEADER_LENGTH: u32 = 6;
        let mut out = self.out.blank();
        out.fixed(0, 4);
        out.fixed(VERSION.into(), 2);
        out.fixed(0, 4);
        // Addresses count bytes, an instruction is one operation, and a sequence starts with a statement.
        out.bytes(&[1, 1, 1, LINE_BASE as u8, LINE_RANGE as u8, FIRST_SPECIAL]);
        out.bytes(&OPERAND_COUNTS);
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
