//! Describes a function's frame to unwinders: as rows for an object, or as directives in text.

use super::function::Writer;
use super::{Code, UnwindRow, UnwindStep};
use crate::error::Result;
use crate::ir::Function;
use crate::target::UnwindFormat;
use crate::target::exception_index::{self, Prologue};

/// Enough for a frame with all its registers saved, so that the list seldom grows.
const USUAL_ROWS: usize = 20;

/// The rows of the function being emitted.
pub(super) struct Rows {
    /// `None` if neither unwinders nor debuggers want them.
    rows: Option<Vec<UnwindRow>>,
    /// Whether further steps are wanted.
    is_open: bool,
    has_table: bool,
    /// Debuggers want call frame information that the function's unwind table, if any, does not give them.
    for_debuggers: bool,
    /// How many rows the unwind table has, if not all.
    limit: Option<usize>,
}

impl Rows {
    pub fn new(function: &Function, format: UnwindFormat) -> Self {
        let has_table = !function.attributes.no_unwind_table;
        let for_debuggers = !function.source.is_empty() && (!has_table || format != UnwindFormat::CallFrames);
        let is_open = has_table || for_debuggers;
        Self { rows: is_open.then(|| Vec::with_capacity(USUAL_ROWS)), is_open, has_table, for_debuggers, limit: None }
    }

    pub fn all(&mut self) -> &mut [UnwindRow] {
        self.rows.as_deref_mut().unwrap_or_default()
    }

    /// The code has its lines by now.
    pub fn give_to(mut self, code: &mut Code) {
        if let Some(lines) = code.lines.as_mut().filter(|_| self.for_debuggers) {
            lines.unwind = self.rows.clone();
        }
        self.rows.iter_mut().zip(self.limit).for_each(|(rows, limit)| rows.truncate(limit));
        code.unwind = self.rows.filter(|_| self.has_table);
    }
}

impl Writer<'_> {
    /// The format in which directives are to be printed, if this is text.
    fn printed_format(&self) -> Option<UnwindFormat> {
        self.emitter.names.map(|_| self.machine.object.unwind_format)
    }

    fn prints_steps(&self) -> bool {
        self.printed_format().is_some_and(|format| match format {
            UnwindFormat::CallFrames => self.rows.is_open,
            UnwindFormat::ExceptionIndex => self.rows.for_debuggers,
        })
    }

    pub(super) fn start_unwinding(&mut self) {
        if self.printed_format() == Some(UnwindFormat::ExceptionIndex) {
            self.emitter.text(exception_index::START);
        }
        if self.prints_steps() {
            self.emitter.directive(".cfi_startproc", &[]);
        }
    }

    pub(super) fn unwind(&mut self, step: UnwindStep) {
        if self.prints_steps() {
            self.emitter.print_unwind_step(step);
        }
        if let Some(rows) = self.rows.rows.as_mut().filter(|_| self.rows.is_open) {
            rows.push(UnwindRow { offset: self.emitter.out.len() as u32, step });
        }
    }

    /// The frame is now as the body has it, which is all that an exception index describes.
    pub(super) fn end_prologue(&mut self) -> Result<()> {
        if self.machine.object.unwind_format == UnwindFormat::ExceptionIndex {
            (self.rows.is_open, self.rows.limit) = (self.rows.for_debuggers, Some(self.rows.all().len()));
        }
        if self.printed_format() == Some(UnwindFormat::ExceptionIndex) {
            match self.rows.rows.as_ref().filter(|_| self.rows.has_table) {
                Some(rows) => self.emitter.text(&Prologue::new(rows)?.to_string()),
                None => self.emitter.text(exception_index::NO_UNWINDING),
            }
        }
        Ok(())
    }

    /// A function with handlers is ended by whoever writes their table.
    pub(super) fn end_unwinding(&mut self) {
        let is_plain = self.function.exceptions.personality.is_none();
        if self.prints_steps() && (is_plain || self.rows.for_debuggers) {
            self.emitter.directive(".cfi_endproc", &[]);
        }
        if is_plain && self.printed_format() == Some(UnwindFormat::ExceptionIndex) {
            self.emitter.text(exception_index::END);
        }
    }
}
