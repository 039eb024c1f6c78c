//! Writes the contents of variables, constants and jump tables as directives.

use crate::ir::Reference;
use crate::layout::names::write_decimal;

const BYTES_PER_LINE: usize = 64;

/// Writes `size` bytes: the `fields`, around them the `pieces` with their offsets, and zeros elsewhere.
/// `name` writes a field's term, and is told whether the field is a difference.
pub(super) fn write_contents<'a, T: Copy>(
    out: &mut Vec<u8>,
    size: u64,
    pieces: impl IntoIterator<Item = (u64, &'a [u8])>,
    fields: &[Reference<T>],
    name: impl Fn(&mut Vec<u8>, T, bool),
) {
    let mut pieces = pieces.into_iter().peekable();
    let mut write_between = |out: &mut Vec<u8>, mut position: u64, end: u64| {
        while let Some(&(offset, bytes)) = pieces.peek().filter(|(offset, _)| *offset < end) {
            let piece_end = offset + bytes.len() as u64;
            let (from, to) = (offset.max(position), piece_end.min(end));
            if from < to {
                write_zeros(out, from - position);
                write_bytes(out, &bytes[(from - offset) as usize..(to - offset) as usize]);
                position = to;
            }
            if piece_end > end {
                break;
            }
            pieces.next();
        }
        write_zeros(out, end - position);
    };
    let mut position = 0;
    for field in fields {
        write_between(out, position, field.offset);
        out.extend(["\t", field_directive(field.size), "\t"].into_iter().flat_map(str::bytes));
        name(out, field.target, field.minus.is_some());
        if let Some(minus) = field.minus {
            out.push(b'-');
            name(out, minus, true);
        }
        write_addend(out, field.addend);
        out.push(b'\n');
        position = field.offset + u64::from(field.size);
    }
    write_between(out, position, size);
}

pub(super) fn field_directive(size: u8) -> &'static str {
    match size {
        1 => ".byte",
        2 => ".short",
        4 => ".long",
        _ => ".quad",
    }
}

pub(super) fn write_addend(out: &mut Vec<u8>, addend: i64) {
    if addend != 0 {
        out.push(if addend < 0 { b'-' } else { b'+' });
        write_decimal(out, addend.unsigned_abs());
    }
}

/// Writes any bytes as a quoted string, and ends the line.
pub(super) fn write_string(out: &mut Vec<u8>, bytes: &[u8]) {
    out.push(b'"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'\n' => out.extend_from_slice(b"\\n"),
            b' '..=b'~' => out.push(byte),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out.extend_from_slice(b"\"\n");
}

fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    for line in bytes.chunks(BYTES_PER_LINE) {
        out.extend_from_slice(b"\t.ascii\t");
        write_string(out, line);
    }
}

fn write_zeros(out: &mut Vec<u8>, count: u64) {
    if count != 0 {
        out.extend_from_slice(b"\t.zero\t");
        write_decimal(out, count);
        out.push(b'\n');
    }
}
