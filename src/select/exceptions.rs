//! Landing pads, and going on with an exception.

use super::Selector;
use super::call::fixed;
use crate::error::Error;
use crate::ir::{Op, Value};
use crate::mir::Role;
use crate::target::{FormId, UnwindFormat, exception_index};

impl Selector<'_> {
    /// Opens a landing pad: takes the exception and its selector from where the unwinder leaves them.
    pub(super) fn lower_landing(&mut self) {
        let (machine, mut values) = (self.machine, (self.block.start..self.block.end).map(Value));
        let Some(pad) = values.find(|&value| self.is(value, Op::LandingPad)) else { return };
        if !machine.exception_pointer.is_some() || !machine.exception_selector.is_some() {
            let lack = "whose specs state no `exception_pointer` and `exception_selector`";
            return self.refuse(Error::unsupported(format_args!("exceptions on {}, {lack}", machine.name)));
        }
        let places = [(pad, machine.exception_pointer), (pad.result(1), machine.exception_selector)];
        self.push_core(FormId::ENTRY, &places.map(|(value, register)| fixed(Role::Def, value, register)));
    }

    pub(super) fn lower_resume(&mut self, resume: Value) {
        let personality = self.function.exceptions.personality.map(|id| &*self.session.module.globals[id].name);
        let own_routine = personality.and_then(exception_index::resuming_routine);
        match own_routine.filter(|_| self.machine.object.unwind_format == UnwindFormat::ExceptionIndex) {
            Some(routine) => self.runtime(routine, &[], &[]),
            None => self.runtime("_Unwind_Resume", &[self.operands(resume)[0]], &[]),
        };
    }
}
