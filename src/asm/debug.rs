//! Debug information in text: `.file` and `.loc`, of which the assembler makes the line table, and the other sections
//! as data.

use std::io::Write;
use std::ops::Range;

use super::data::{write_contents, write_string};
use crate::dwarf::{DebugInfo, Point};
use crate::emit::{Code, Lines};
use crate::ir::GlobalId;
use crate::layout::SectionId;
use crate::layout::names::write_decimal;
use crate::target::{ObjectFormat, UnwindFormat};

#[derive(Default)]
pub(super) struct DebugText {
    info: Option<DebugInfo>,
    /// How many files have had their directive.
    named_files: usize,
    /// Whether some function's call frame directives are for unwinders, and whether some function's are for debuggers.
    for_unwinders: bool,
    for_debuggers: bool,
}

impl DebugText {
    pub fn note_frames(&mut self, format: &ObjectFormat, code: &Code) {
        self.for_unwinders |= code.unwind.is_some() && format.unwind_format == UnwindFormat::CallFrames;
        self.for_debuggers |= code.lines.as_ref().is_some_and(|lines| lines.unwind.is_some());
    }

    /// The line that says where call frame directives go. It holds for the whole file.
    pub fn preamble(&self) -> &'static str {
        match (self.for_debuggers, self.for_unwinders) {
            (false, _) => "",
            (true, false) => "\t.cfi_sections\t.debug_frame\n",
            (true, true) => "\t.cfi_sections\t.eh_frame, .debug_frame\n",
        }
    }

    /// Writes a function's text of `size` bytes, whose parts `copy` writes, with its lines among them.
    pub fn write_body(
        &mut self,
        out: &mut Vec<u8>,
        format: &ObjectFormat,
        (id, section, size): (GlobalId, SectionId, u32),
        lines: &Lines,
        mut copy: impl FnMut(&mut Vec<u8>, Range<u32>),
    ) {
        let info = self.info.get_or_insert_with(|| DebugInfo::new(lines, format.word_bytes, true));
        info.add_function(id, section, size, lines);
        let files = info.files();
        for path in &files.paths[self.named_files..] {
            self.named_files += 1;
            _ = write!(out, "\t.file\t{} ", self.named_files);
            write_string(out, path);
        }
        let label = |out: &mut Vec<u8>, offset| {
            write_point(out, Point::Code(id, offset));
            out.extend_from_slice(b":\n");
        };
        let (mut copied, mut frame, mut is_statement) = (0, None, None);
        for row in &lines.rows {
            copy(out, std::mem::replace(&mut copied, row.offset)..row.offset);
            if frame.replace(row.location.frame) != frame {
                label(out, row.offset);
            }
            out.extend_from_slice(b"\t.loc");
            for number in [files.of_function[row.location.file], row.location.line, row.location.column] {
                out.push(b' ');
                write_decimal(out, number.into());
            }
            if row.ends_prologue {
                out.extend_from_slice(b" prologue_end");
            }
            if is_statement.replace(row.is_statement) != is_statement {
                out.extend_from_slice(if row.is_statement { b" is_stmt 1" } else { b" is_stmt 0" });
            }
            out.push(b'\n');
        }
        copy(out, copied..size);
        label(out, size);
    }

    pub fn write_sections(&mut self, out: &mut Vec<u8>, format: &ObjectFormat) {
        for fragment in self.info.take().into_iter().flat_map(DebugInfo::finish) {
            _ = writeln!(out, "\t.section\t{},\"\",{}progbits", fragment.section.name(), format.type_prefix);
            write_point(out, Point::Section(fragment.section));
            out.extend_from_slice(b":\n");
            let (size, pieces) = (fragment.bytes.len() as u64, [(0, &fragment.bytes[..])]);
            write_contents(out, size, pieces, &fragment.fields, |out, point, _| write_point(out, point));
        }
    }
}

fn write_point(out: &mut Vec<u8>, point: Point) {
    _ = match point {
        Point::Section(section) => write!(out, ".L${}", &section.name()[1..]),
        Point::Code(function, offset) => write!(out, ".L$line{}_{offset}", function.0),
    };
}
