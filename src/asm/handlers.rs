//! Ties a function to its personality and its table of handlers.

use super::{Writer, data};
use crate::emit::{Code, Handlers, LocalData};
use crate::ir::{GlobalId, Symbol};
use crate::layout::names::{write_personality, write_symbol};
use crate::target::{UnwindFormat, exception_index};

impl Writer<'_> {
    /// Ends the unwinding directives of the function whose body has just been written.
    pub(super) fn end_with_handlers(&mut self, id: GlobalId, code: &Code, Handlers { personality, table }: Handlers) {
        match self.plan.session.machine.object.unwind_format {
            UnwindFormat::CallFrames => {
                self.out.extend(format!("\t.cfi_personality {}, ", Handlers::POINTER_ENCODING.0).bytes());
                write_personality(&mut self.out, personality);
                self.out.extend(format!("\n\t.cfi_lsda {}, ", Handlers::DISTANCE_ENCODING.0).bytes());
                write_symbol(&mut self.out, self.module, id, Symbol::Data(table));
                self.out.extend_from_slice(b"\n\t.cfi_endproc\n");
            }
            UnwindFormat::ExceptionIndex => {
                self.directive(exception_index::PERSONALITY, personality).push(b'\n');
                self.out.extend(exception_index::HANDLERS.bytes());
                self.write_data(id, table, &code.data[table as usize]);
                self.out.extend(exception_index::END.bytes());
            }
        }
    }

    /// Writes what the directives of [`Self::end_with_handlers`] only named.
    pub(super) fn add_handlers(&mut self, id: GlobalId, data: &LocalData, Handlers { personality, table }: Handlers) {
        let format = &self.plan.session.machine.object;
        if format.unwind_format != UnwindFormat::CallFrames {
            return;
        }
        let section = self.plan.handlers_section(id);
        self.enter(section, data.align_log2);
        self.write_data(id, table, data);
        if self.personalities.insert(personality) {
            let section = self.plan.personalities_section();
            self.enter(section, format.word_bytes.ilog2() as u8);
            write_personality(&mut self.out, personality);
            self.out.extend_from_slice(b":\n");
            self.directive(data::field_directive(format.word_bytes), personality).push(b'\n');
        }
    }
}
