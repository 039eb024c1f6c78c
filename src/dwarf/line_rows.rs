//! The opcodes of a line table, for the compiler's tables and the assembler's alike.

use gimli::constants as dw;
use gimli::leb128::write::Leb128;

/// A special opcode moves the line by one of `LINE_RANGE` amounts, from `LINE_BASE` on.
const LINE_BASE: i64 = -5;
const LINE_RANGE: i64 = 14;
const FIRST_SPECIAL: u8 = 13;

/// What a table's header says of the opcodes: addresses count bytes, an instruction is one operation, and a sequence
/// starts with a statement. The last twelve are the numbers of operands of the standard opcodes.
pub const PARAMETERS: [u8; 18] =
    [1, 1, 1, LINE_BASE as u8, LINE_RANGE as u8, FIRST_SPECIAL, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];

#[derive(Clone, Copy)]
pub struct Row {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub is_statement: bool,
    pub ends_prologue: bool,
}

/// The opcode that starts a sequence. Its address follows.
pub fn sequence_start(word_bytes: u8) -> [u8; 3] {
    [0, 1 + word_bytes, dw::DW_LNE_set_address.0]
}

/// Writes the rest of a sequence of `size` bytes, from its rows with their offsets.
pub fn write_sequence(out: &mut Vec<u8>, rows: impl Iterator<Item = (u64, Row)>, size: u64) {
    let (mut reached, mut last) = (0, Row { file: 1, line: 1, column: 0, is_statement: true, ends_prologue: false });
    for (offset, row) in rows {
        if row.file != last.file {
            write(out, dw::DW_LNS_set_file, Leb128::unsigned(row.file.into()));
        }
        if row.column != last.column {
            write(out, dw::DW_LNS_set_column, Leb128::unsigned(row.column.into()));
        }
        if row.is_statement != last.is_statement {
            out.push(dw::DW_LNS_negate_stmt.0);
        }
        if row.ends_prologue {
            out.push(dw::DW_LNS_set_prologue_end.0);
        }
        write_step(out, offset - reached, i64::from(row.line) - i64::from(last.line));
        (reached, last) = (offset, row);
    }
    if size != reached {
        write(out, dw::DW_LNS_advance_pc, Leb128::unsigned(size - reached));
    }
    out.extend([0, 1, dw::DW_LNE_end_sequence.0]);
}

/// Moves on by so many bytes and lines, and makes a row there.
fn write_step(out: &mut Vec<u8>, bytes: u64, mut lines: i64) {
    if !(LINE_BASE..LINE_BASE + LINE_RANGE).contains(&lines) {
        write(out, dw::DW_LNS_advance_line, Leb128::signed(std::mem::take(&mut lines)));
    }
    let in_place = i64::from(FIRST_SPECIAL) + lines - LINE_BASE;
    let opcode = u8::try_from(in_place + LINE_RANGE * bytes as i64).unwrap_or_else(|_| {
        write(out, dw::DW_LNS_advance_pc, Leb128::unsigned(bytes));
        in_place as u8
    });
    out.push(opcode);
}

#[inline]
fn write(out: &mut Vec<u8>, opcode: dw::DwLns, operand: Leb128) {
    out.push(opcode.0);
    out.extend_from_slice(operand.bytes());
}
