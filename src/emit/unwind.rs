//! Describes a function's frame to unwinders: as rows for an object, or as directives in text.

use super::function::Writer;
use super::{Code, UnwindRow, UnwindStep};
use crate::error::Result;
use crate::target::UnwindFormat;
use crate::target::exception_index::{self, Prologue};

/// The rows of the function being emitted.
pub(super) struct Rows {
    /// `None` if the function has no unwind table.
    rows: Option<Vec<UnwindRow>>,
    /// Whether further steps are wanted.
    is_open: bool,
}

impl Rows {
    pub fn new(is_wanted: bool) -> Self {
        Self { rows: is_wanted.then(Vec::new), is_open: is_wanted }
    }

    pub fn give_to(self, code: &mut Code) {
        code.unwind = self.rows;
    }
}

impl Writer<'_> {
    /// The format in which directives are to be printed, if this is text.
    fn printed_format(&self) -> Option<UnwindFormat> {
        self.emitter.names.map(|_| self.machine.object.unwind_format)
    }

    pub(super) fn start_unwinding(&mut self) {
        match self.printed_format() {
            Some(UnwindFormat::CallFrames) if self.rows.is_open => self.emitter.directive(".cfi_startproc", &[]),
            Some(UnwindFormat::ExceptionIndex) => self.emitter.text(exception_index::START),
            _ => {}
        }
    }

    pub(super) fn unwind(&mut self, step: UnwindStep) {
        let is_printed = self.printed_format() == Some(UnwindFormat::CallFrames);
        match self.rows.rows.as_mut().filter(|_| self.rows.is_open) {
            Some(_) if is_printed => self.emitter.print_unwind_step(step),
            Some(rows) => rows.push(UnwindRow { offset: self.emitter.out.len() as u32, step }),
            None => {}
        }
    }

    /// The frame is now as the body has it, which is all that an exception index describes.
    pub(super) fn end_prologue(&mut self) -> Result<()> {
        self.rows.is_open &= self.machine.object.unwind_format == UnwindFormat::CallFrames;
        if self.printed_format() == Some(UnwindFormat::ExceptionIndex) {
            match &self.rows.rows {
                Some(rows) => self.emitter.text(&Prologue::new(rows)?.to_string()),
                None => self.emitter.text(exception_index::NO_UNWINDING),
            }
        }
        Ok(())
    }

    /// A function with handlers is ended by whoever writes their table.
    pub(super) fn end_unwinding(&mut self) {
        match self.printed_format().filter(|_| self.function.exceptions.personality.is_none()) {
            Some(UnwindFormat::CallFrames) if self.rows.is_open => self.emitter.directive(".cfi_endproc", &[]),
            Some(UnwindFormat::ExceptionIndex) => self.emitter.text(exception_index::END),
            _ => {}
        }
    }
}
