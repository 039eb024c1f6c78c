//! The unwind tables of ARM's exception-handling ABI.
//!
//! They describe only a function's body, as the steps of a prologue to undo. The prologue's unwind rows go in. The
//! same steps become directives or opcodes, so text and objects cannot disagree.

use std::fmt::{self, Display};

use object::elf;
use smallvec::SmallVec;

use super::{RelocationBase, RelocationKind, RelocationOrigin};
use crate::emit::{Code, UnwindRow, UnwindStep};
use crate::error::{Error, Result};
use crate::index::bits_of;

/// What the names of the two sections start with. The index has two words for each function, and the table holds
/// the descriptions that do not fit in one.
pub const INDEX_SECTION: &[u8] = b".ARM.exidx";
pub const TABLE_SECTION: &[u8] = b".ARM.extab";

/// The lines around a function in assembly text, and the one that stands for no description.
pub const START: &str = "\t.fnstart\n";
pub const END: &str = "\t.fnend\n";
pub const NO_UNWINDING: &str = "\t.cantunwind\n";

/// The lines that name a function's personality, and that start its table of handlers.
pub const PERSONALITY: &str = ".personality";
pub const HANDLERS: &str = "\t.handlerdata\n";

/// What ends a cleanup under this personality, if that is not the unwinder's own routine. It takes no argument.
pub fn resuming_routine(personality: &[u8]) -> Option<&'static str> {
    (personality == b"__gxx_personality_v0").then_some("__cxa_end_cleanup")
}

/// The distance from a word of the index to a function, or to its entry in the table.
pub static DISTANCE: RelocationKind = RelocationKind {
    name: "prel31",
    elf_type: elf::R_ARM_PREL31.0,
    base: RelocationBase::Symbol,
    origin: RelocationOrigin::Place,
    size: 4,
    addend_shift: 0,
    is_plain: true,
    patch: |_, value| (-1 << 30..1 << 30).contains(&value).then_some(value as u64 & 0x7FFF_FFFF),
};

/// The distance to a personality routine, or to a stub that jumps to it.
pub static ROUTINE: RelocationKind = RelocationKind { base: RelocationBase::Callee, ..DISTANCE };

/// Changes nothing, but makes the linker bring in the routine that reads an entry.
pub static DEPENDENCE: RelocationKind =
    RelocationKind { name: "none", elf_type: elf::R_ARM_NONE.0, patch: |unit, _| Some(unit), ..DISTANCE };

/// DWARF's numbers for the stack pointer, the last core register and the first and last D registers.
const STACK_POINTER: u16 = 13;
const LAST_CORE: u16 = 15;
const FIRST_DOUBLE: u16 = 256;
const LAST_DOUBLE: u16 = 287;

const FINISH: u8 = 0xB0;

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// Lowers the stack pointer.
    Pad(i32),
    /// Pushes a set of core registers.
    Save(u16),
    /// Pushes D registers, all from the lower sixteen or all from the upper.
    SaveDoubles { first: u8, count: u8 },
    /// Points a register this far above the stack pointer, which may go anywhere afterward.
    SetFrame { register: u8, offset: i32 },
}

/// The shortest list of steps that builds a function's frame. It prints as directives.
pub struct Prologue(pub(super) SmallVec<[Step; 6]>);

/// A function's description in an object.
pub struct Entry {
    /// One word goes in the index itself, and more go in the table.
    pub words: SmallVec<[u32; 4]>,
    /// The runtime's routine that reads the words.
    pub reader: Option<&'static str>,
}

impl Entry {
    pub fn of(code: &Code) -> Result<Self> {
        Ok(match code.unwind.as_deref().map(Prologue::new).transpose()? {
            Some(prologue) if code.handlers.is_some() => prologue.entry_with_handlers(),
            Some(prologue) => prologue.entry(),
            None => Self::none(),
        })
    }

    /// Stops any unwinding.
    pub fn none() -> Self {
        Self { words: SmallVec::from_slice(&[1]), reader: None }
    }
}

impl Prologue {
    /// Only the state after the last row counts, so it does not matter which instructions brought it about.
    pub fn new(rows: &[UnwindRow]) -> Result<Self> {
        let (mut base, mut base_depth, mut saved) = (STACK_POINTER, 0, SmallVec::<[_; 24]>::new());
        for row in rows {
            match row.step {
                UnwindStep::Frame { register, offset } => (base, base_depth) = (register, offset),
                UnwindStep::FrameOffset(offset) => base_depth = offset,
                UnwindStep::Saved { register, offset } => saved.push((-offset, register)),
                _ => return Err(Error::internal("an unwind row that no prologue has")),
            }
        }
        saved.sort_unstable();
        let (mut prologue, mut depth) = (Self(SmallVec::new()), 0);
        for (place, register) in saved {
            let size = if register <= LAST_CORE { 4 } else { 8 };
            prologue.pad(place - size - depth);
            prologue.save(register)?;
            depth = place;
        }
        match base {
            STACK_POINTER => prologue.pad(base_depth - depth),
            _ => prologue.0.push(Step::SetFrame { register: base as u8, offset: depth - base_depth }),
        }
        Ok(prologue)
    }

    fn pad(&mut self, bytes: i32) {
        self.0.extend((bytes != 0).then_some(Step::Pad(bytes)));
    }

    /// Saves a register just below the last. One push puts lower registers at lower addresses.
    fn save(&mut self, register: u16) -> Result<()> {
        let double = register.wrapping_sub(FIRST_DOUBLE) as u8;
        match (register, self.0.last_mut()) {
            (..=LAST_CORE, Some(Step::Save(set))) if u32::from(register) < set.trailing_zeros() => {
                *set |= 1 << register
            }
            (..=LAST_CORE, _) => self.0.push(Step::Save(1 << register)),
            (FIRST_DOUBLE..=LAST_DOUBLE, Some(Step::SaveDoubles { first, count }))
                if double + 1 == *first && *first != 16 =>
            {
                (*first, *count) = (double, *count + 1)
            }
            (FIRST_DOUBLE..=LAST_DOUBLE, _) => self.0.push(Step::SaveDoubles { first: double, count: 1 }),
            _ => return Err(Error::internal(format_args!("no unwind opcode restores DWARF register {register}"))),
        }
        Ok(())
    }

    pub fn entry(&self) -> Entry {
        let mut opcodes = self.opcodes();
        if opcodes.len() <= 3 {
            opcodes.insert(0, 0x80);
            return Entry { words: in_words(opcodes), reader: Some("__aeabi_unwind_cpp_pr0") };
        }
        opcodes.insert_from_slice(0, &[0x81, (opcodes.len() - 2).div_ceil(4) as u8]);
        let mut words = in_words(opcodes);
        // An empty list of handlers.
        words.push(0);
        Entry { words, reader: Some("__aeabi_unwind_cpp_pr1") }
    }

    /// The entry of a function with a personality of its own. The first word is left for the distance to that, and
    /// the table of handlers follows the last.
    pub fn entry_with_handlers(&self) -> Entry {
        let mut opcodes = self.opcodes();
        opcodes.insert_from_slice(0, &[0, 0, 0, 0, (opcodes.len() / 4) as u8]);
        Entry { words: in_words(opcodes), reader: None }
    }

    fn opcodes(&self) -> Opcodes {
        let mut opcodes = Opcodes::new();
        self.0.iter().rev().for_each(|step| step.undo(&mut opcodes));
        opcodes
    }
}

fn in_words(mut opcodes: Opcodes) -> SmallVec<[u32; 4]> {
    opcodes.resize(opcodes.len().next_multiple_of(4), FINISH);
    opcodes.as_chunks().0.iter().copied().map(u32::from_be_bytes).collect()
}

type Opcodes = SmallVec<[u8; 32]>;

impl Step {
    fn undo(self, opcodes: &mut Opcodes) {
        match self {
            Self::Pad(bytes) => raise(opcodes, bytes),
            Self::Save(set) => {
                let (low, high) = (set as u8 & 15, set >> 4);
                opcodes.extend([0xB1, low].into_iter().filter(|_| low != 0));
                // One byte serves a run from r4 up to r11 at most, with or without r14.
                let (run, has_link) = (high & !(1 << 10), high >> 10 & 1);
                if run != 0 && run < 1 << 8 && (run + 1).is_power_of_two() {
                    opcodes.push(0xA0 | (has_link as u8) << 3 | run.ilog2() as u8);
                } else if high != 0 {
                    opcodes.extend((0x8000 | high).to_be_bytes());
                }
            }
            Self::SaveDoubles { first, count } => opcodes.extend([0xC9 - first / 16, (first % 16) << 4 | (count - 1)]),
            Self::SetFrame { register, offset } => {
                opcodes.push(0x90 | register);
                raise(opcodes, -offset);
            }
        }
    }
}

/// Adds `bytes` to the stack pointer.
fn raise(opcodes: &mut Opcodes, bytes: i32) {
    let mut words = bytes.unsigned_abs() / 4;
    if bytes > 0x200 {
        opcodes.push(0xB2);
        return opcodes.extend_from_slice(gimli::leb128::write::Leb128::unsigned((words - 0x81).into()).bytes());
    }
    while words != 0 {
        let part = words.min(0x40);
        opcodes.push(u8::from(bytes < 0) << 6 | (part - 1) as u8);
        words -= part;
    }
}

impl Display for Prologue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|&step| match step {
            Step::Pad(bytes) => writeln!(f, "\t.pad #{bytes}"),
            Step::Save(set) => {
                let names: Vec<_> = bits_of(set.into()).map(|number| format!("r{number}")).collect();
                writeln!(f, "\t.save {{{}}}", names.join(", "))
            }
            Step::SaveDoubles { first, count: 1 } => writeln!(f, "\t.vsave {{d{first}}}"),
            Step::SaveDoubles { first, count } => writeln!(f, "\t.vsave {{d{first}-d{}}}", first + count - 1),
            Step::SetFrame { register, offset } => writeln!(f, "\t.setfp r{register}, sp, #{offset}"),
        })
    }
}
