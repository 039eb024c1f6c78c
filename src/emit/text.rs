//! What generated text emitters call.

use super::{Emitter, UnwindStep};
use crate::index::bits_of;
use crate::ir::{GlobalId, Module, Symbol};
use crate::layout::write_symbol;

/// What it takes to spell a function's symbols.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub module: &'a Module,
    pub function: GlobalId,
}

impl Emitter<'_> {
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    pub fn number(&mut self, value: i64) {
        if !self.spell_slot_offset(value) {
            self.text(itoa::Buffer::new().format(value));
        }
    }

    /// The name of a register or a condition.
    pub fn name(&mut self, names: &[&str], number: i64) {
        self.text(names.get(number as usize).unwrap_or(&"?"));
    }

    /// The names of the registers in a mask.
    pub fn names(&mut self, names: &[&str], mask: i64) {
        for (position, number) in bits_of(mask as u64).enumerate() {
            self.text(if position == 0 { "" } else { ", " });
            self.name(names, number as i64);
        }
    }

    pub fn label(&mut self, label: i64) {
        self.symbol(Symbol::Label(label as u32));
    }

    pub(super) fn symbol(&mut self, symbol: Symbol) {
        if let Some(Names { module, function }) = self.names {
            write_symbol(&mut self.out, module, function, symbol);
        }
    }

    /// The address's symbol and offset. A zero is left out unless it is the whole address.
    pub fn displacement(&mut self) {
        let address = self.address;
        if !address.has_symbol() && self.slot_displacement() {
            return;
        }
        if let Some(symbol) = address.symbol {
            self.symbol(symbol);
            self.text(if address.offset > 0 { "+" } else { "" });
        }
        if address.offset != 0 || !(address.has_symbol() || address.has_base()) {
            self.number(address.offset);
        }
    }

    pub(super) fn directive(&mut self, name: &str, arguments: &[i64]) {
        self.text("\t");
        self.text(name);
        for (position, &argument) in arguments.iter().enumerate() {
            self.text(if position == 0 { " " } else { ", " });
            self.number(argument);
        }
        self.text("\n");
    }

    pub(super) fn print_unwind_step(&mut self, step: UnwindStep) {
        match step {
            UnwindStep::Frame { register, offset } => self.directive(".cfi_def_cfa", &[register.into(), offset.into()]),
            UnwindStep::FrameOffset(offset) => self.directive(".cfi_def_cfa_offset", &[offset.into()]),
            UnwindStep::Saved { register, offset } => self.directive(".cfi_offset", &[register.into(), offset.into()]),
            UnwindStep::Restored(_)
            | UnwindStep::Undefined(_)
            | UnwindStep::Unchanged(_)
            | UnwindStep::Moved { .. } => {
                unreachable!("inline assembly is printed as it is")
            }
            UnwindStep::RememberState => self.directive(".cfi_remember_state", &[]),
            UnwindStep::RestoreState => self.directive(".cfi_restore_state", &[]),
        }
    }
}
