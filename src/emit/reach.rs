//! Slots that are too far from their base register for an instruction's address.
//!
//! The scratch register is pointed near such a slot, without a change to the flags, and becomes the base. It serves
//! the slots around that place until the next label, call or move of the stack pointer.

use super::function::Writer;
use crate::target::AddressMode;

/// The scratch register holds the register with this number, plus the offset.
#[derive(Clone, Copy)]
pub(super) struct ScratchBase {
    register: u8,
    offset: i64,
}

impl Writer<'_> {
    /// Makes the emitter's address, which is that of a slot, legal for an address kind.
    #[inline]
    pub(super) fn bring_in_reach(&mut self, kind: u8) {
        if self.machine.scratch_register.is_some() {
            let modes = self.machine.addresses[usize::from(kind)];
            let mode = modes.iter().find(|mode| mode.base && mode.shifts == 0 && !mode.symbol);
            if let Some(mode) = mode.filter(|mode| !mode.takes(self.emitter.address.offset)) {
                self.use_scratch_base(mode);
            }
        }
    }

    #[cold]
    fn use_scratch_base(&mut self, mode: &AddressMode) {
        let (register, offset) = (self.emitter.address.base() as u8, self.emitter.address.offset);
        let scratch = self.word_number(self.machine.scratch_register);
        let known = self.emitter.scratch.filter(|base| base.register == register && mode.takes(offset - base.offset));
        let base = known.unwrap_or_else(|| {
            // A round number is the cheapest to add.
            let within = offset.rem_euclid(1 << (mode.max + mode.step).ilog2());
            let offset = if mode.takes(within) { offset - within } else { offset };
            self.emitter.inst_at(self.machine.hooks.address, &[scratch.into(), -1], [register.into(), -1, 0, offset]);
            ScratchBase { register, offset }
        });
        self.emitter.scratch = Some(base);
        (self.emitter.address.base, self.emitter.address.offset) = (Some(scratch), offset - base.offset);
    }
}
