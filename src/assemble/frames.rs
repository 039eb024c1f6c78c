//! The `.cfi_` directives, and the call frame information that they make.

use std::collections::hash_map::Entry;

use super::Assembler;
use super::cursor::{Cursor, shown};
use super::data::leb128;
use super::expression::{Expression, Node};
use super::sections::Position;
use super::symbols::SymbolId;
use crate::emit::{UnwindRow, UnwindStep};
use crate::error::{Error, Result};
use crate::layout::{Group, Section};

/// The encodings of pointers: none at all, a distance, and the distance in four bytes.
const OMITTED: u8 = gimli::DW_EH_PE_omit.0;
const RELATIVE: u8 = gimli::DW_EH_PE_pcrel.0;
const SHORT_DISTANCE: u8 = RELATIVE | gimli::DW_EH_PE_sdata4.0;

/// A pointer's encoding and target.
type Pointer = Option<(u8, SymbolId)>;

/// What the functions of one common entry share.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Common {
    personality: Pointer,
    data_encoding: Option<u8>,
    is_signal_frame: bool,
    /// It does not start from the state that a call leaves.
    is_simple: bool,
    return_column: u16,
}

enum Step {
    Known(UnwindStep),
    Raw(Vec<u8>),
}

#[derive(Default)]
struct Frame {
    common: Common,
    data: Pointer,
    /// The labels at both ends. An inline statement has none.
    ends: Vec<SymbolId>,
    steps: Vec<(Position, Step)>,
    /// The canonical frame address's offset from its register, now and in each remembered state.
    offset: i64,
    remembered: Vec<i64>,
}

#[derive(Default)]
pub(super) struct Frames {
    /// The function that an inline statement is in.
    outer: Option<Frame>,
    open: Option<Frame>,
    done: Vec<Frame>,
    /// Whether `.eh_frame` is left out, and whether `.debug_frame` is made.
    lacks_unwinding: bool,
    has_debugging: bool,
}

impl Frames {
    pub fn start_in_function(&mut self, offset: i64) {
        self.outer = Some(Frame { offset, ..Frame::default() });
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }
}

impl Assembler<'_> {
    pub(super) fn frame_directive(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Option<Result<()>> {
        Some(match name.strip_prefix(b".cfi_")? {
            b"sections" => {
                let has = |name: &[u8]| cursor.rest().split(|&byte| byte == b',').any(|one| one.trim_ascii() == name);
                (self.frames.lacks_unwinding, self.frames.has_debugging) = (!has(b".eh_frame"), has(b".debug_frame"));
                Ok(_ = cursor.take_rest())
            }
            b"startproc" if self.frames.is_open() => Err(Error::invalid("the last `.cfi_startproc` has no end")),
            b"startproc" => {
                let (format, is_simple) = (&self.machine.object, cursor.eat_word("simple"));
                let common = Common { is_simple, return_column: format.dwarf_return_address, ..Common::default() };
                let offset = if is_simple { 0 } else { format.call_pushes.into() };
                self.frames.open = Some(Frame { common, offset, ends: vec![self.here()], ..Frame::default() });
                Ok(())
            }
            b"endproc" if let Some(mut frame) = self.frames.open.take() => {
                frame.ends.push(self.here());
                self.frames.done.push(frame);
                Ok(())
            }
            name => {
                let is_inner = self.frames.is_open();
                let Some(mut frame) = self.frames.open.take().or_else(|| self.frames.outer.take()) else {
                    return Some(Err(Error::invalid("this directive has no `.cfi_startproc` before it")));
                };
                let outcome = self.describe_frame(name, cursor, &mut frame);
                *(if is_inner { &mut self.frames.open } else { &mut self.frames.outer }) = Some(frame);
                outcome
            }
        })
    }

    fn describe_frame(&mut self, name: &[u8], cursor: &mut Cursor<'_>, frame: &mut Frame) -> Result<()> {
        let is_whole = !frame.ends.is_empty();
        let step = match name {
            b"def_cfa" => {
                let register = self.column(cursor)?;
                frame.offset = self.frame_offset(cursor)?;
                UnwindStep::Frame { register, offset: frame.offset as i32 }
            }
            b"def_cfa_offset" | b"adjust_cfa_offset" => {
                frame.offset = self.frame_offset(cursor)? + if name == b"def_cfa_offset" { 0 } else { frame.offset };
                UnwindStep::FrameOffset(frame.offset as i32)
            }
            b"def_cfa_register" => UnwindStep::Frame { register: self.column(cursor)?, offset: frame.offset as i32 },
            b"offset" | b"rel_offset" => {
                let register = self.column(cursor)?;
                let offset = self.frame_offset(cursor)? - if name == b"offset" { 0 } else { frame.offset };
                if offset % i64::from(self.machine.object.word_bytes) != 0 {
                    return Err(Error::invalid("a register is saved at an offset that is no multiple of a word"));
                }
                UnwindStep::Saved { register, offset: offset as i32 }
            }
            b"restore" => UnwindStep::Restored(self.column(cursor)?),
            b"undefined" => UnwindStep::Undefined(self.column(cursor)?),
            b"same_value" => UnwindStep::Unchanged(self.column(cursor)?),
            b"register" => UnwindStep::Moved { register: self.column(cursor)?, to: self.column(cursor)? },
            b"remember_state" => {
                frame.remembered.push(frame.offset);
                UnwindStep::RememberState
            }
            b"restore_state" => {
                frame.offset = frame.remembered.pop().ok_or_else(|| Error::invalid("no state is remembered"))?;
                UnwindStep::RestoreState
            }
            b"escape" if is_whole => {
                let mut bytes = vec![self.constant(cursor)? as u8];
                while cursor.eat(",") {
                    bytes.push(self.constant(cursor)? as u8);
                }
                frame.steps.push((self.sections.position(), Step::Raw(bytes)));
                return Ok(());
            }
            b"personality" if is_whole => {
                frame.common.personality = self.pointer(cursor)?;
                return Ok(());
            }
            b"lsda" if is_whole => {
                frame.data = self.pointer(cursor)?;
                frame.common.data_encoding = frame.data.map(|data| data.0);
                return Ok(());
            }
            b"signal_frame" if is_whole => {
                frame.common.is_signal_frame = true;
                return Ok(());
            }
            b"return_column" if is_whole => {
                frame.common.return_column = self.column(cursor)?;
                return Ok(());
            }
            _ => return Err(Error::unsupported(format_args!("the directive `.cfi_{}` here", shown(name)))),
        };
        frame.steps.push((self.sections.position(), Step::Known(step)));
        Ok(())
    }

    fn frame_offset(&mut self, cursor: &mut Cursor<'_>) -> Result<i64> {
        let offset = i32::try_from(self.constant(cursor)?);
        offset.map(i64::from).map_err(|_| Error::invalid("this offset has more than 32 bits"))
    }

    /// DWARF's number for the register that comes next, which may have a comma after it.
    fn column(&mut self, cursor: &mut Cursor<'_>) -> Result<u16> {
        let machine = self.machine;
        let is_counter = |cursor: &mut Cursor<'_>| {
            let name = machine.syntax.program_counter;
            !name.is_empty() && (cursor.eat_word(name) || cursor.eat_word(name.trim_start_matches('%')))
        };
        let column = match self.bare_register(cursor) {
            Some((view, number)) => machine.views[view].dwarf.get(number).copied(),
            None if is_counter(cursor) => Some(machine.object.dwarf_return_address),
            None => Some(self.bounded(cursor, u16::MAX.into())? as u16),
        };
        cursor.eat(",");
        column.ok_or_else(|| Error::invalid("this register has no number in DWARF"))
    }

    fn pointer(&mut self, cursor: &mut Cursor<'_>) -> Result<Pointer> {
        let encoding = self.bounded(cursor, u8::MAX.into())? as u8;
        if encoding == OMITTED {
            return Ok(None);
        }
        if encoding & 0x60 != 0 || !matches!(encoding & 7, 0 | 2..=4) {
            return Err(Error::unsupported(format_args!("the pointer encoding {encoding:#x}")));
        }
        cursor.expect(",")?;
        Ok(Some((encoding, self.symbol(cursor.expect_name()?))))
    }

    pub(super) fn write_frames(&mut self) -> Result<()> {
        for (place, step) in self.frames.outer.take().map(|frame| frame.steps).unwrap_or_default() {
            if let (0, Step::Known(step)) = (place.section, step) {
                self.result.rows.push(UnwindRow { offset: self.sections.offset(place) as u32, step });
            }
        }
        let frames = std::mem::take(&mut self.frames.done);
        let tables =
            [(Section::call_frames(&self.machine.object), true), (Section::implied_by(b".debug_frame"), false)];
        let wanted = [!self.frames.lacks_unwinding, self.frames.has_debugging];
        for ((header, is_for_unwinding), _) in
            tables.into_iter().zip(wanted).filter(|table| table.1 && !frames.is_empty())
        {
            let section = self.sections.find(Some(header), Group::None, -1, 0);
            self.sections.list[section].align_log2 = self.machine.object.word_bytes.ilog2() as u8;
            let mut commons = rustc_hash::FxHashMap::default();
            self.within(section, |assembler| {
                frames.iter().try_for_each(|frame| {
                    if let Entry::Vacant(place) = commons.entry(frame.common) {
                        place.insert(assembler.here());
                        assembler.entry(|assembler| assembler.write_common(frame.common, is_for_unwinding))?;
                    }
                    assembler.entry(|assembler| assembler.write_frame(frame, commons[&frame.common], is_for_unwinding))
                })
            })?;
        }
        Ok(())
    }

    /// Writes a length, and what it counts, padded to a whole number of words.
    fn entry(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.sections.in_hand().bytes.len();
        self.append(&[0; 4], true)?;
        write(self)?;
        let bytes = &mut self.sections.in_hand().bytes;
        let size = (bytes.len() - start).next_multiple_of(self.machine.object.word_bytes.into());
        bytes.resize(start + size, 0);
        bytes[start..start + 4].copy_from_slice(&(size as u32 - 4).to_le_bytes());
        Ok(())
    }

    fn pointer_size(&self, encoding: u8) -> u8 {
        if encoding & 7 == 0 { self.machine.object.word_bytes } else { 1 << ((encoding & 7) - 1) }
    }

    fn write_pointer(&mut self, (encoding, target): (u8, SymbolId)) -> Result<()> {
        let here = self.here();
        let value =
            if encoding & RELATIVE != 0 { self.difference(target, here) } else { self.node(Node::Symbol(target)) };
        self.data(value, self.pointer_size(encoding))
    }

    fn write_common(&mut self, common: Common, is_for_unwinding: bool) -> Result<()> {
        let format = &self.machine.object;
        let letters =
            [true, common.personality.is_some(), common.data_encoding.is_some(), true, common.is_signal_frame];
        let mut bytes = vec![if is_for_unwinding { 0 } else { 0xFF }; 4];
        bytes.push(1);
        bytes.extend(b"zPLRS".iter().zip(letters).filter(|letter| letter.1 && is_for_unwinding).map(|letter| letter.0));
        bytes.extend([0, 1, 0x80 - format.word_bytes, common.return_column as u8]);
        self.append(&bytes, true)?;
        if is_for_unwinding {
            let personality = common.personality.map_or(0, |pointer| 1 + self.pointer_size(pointer.0));
            self.append(&[personality + u8::from(common.data_encoding.is_some()) + 1], true)?;
            if let Some(pointer) = common.personality {
                self.append(&[pointer.0], true)?;
                self.write_pointer(pointer)?;
            }
            self.append(&[common.data_encoding.as_slice(), &[SHORT_DISTANCE]].concat(), true)?;
        }
        let pushed = i32::from(format.call_pushes);
        let start = [
            UnwindStep::Frame { register: format.dwarf_stack_pointer, offset: pushed },
            UnwindStep::Saved { register: format.dwarf_return_address, offset: -pushed },
        ];
        let count = if common.is_simple { 0 } else { 1 + usize::from(pushed != 0) };
        start[..count].iter().try_for_each(|&step| self.write_step(step))
    }

    fn write_frame(&mut self, frame: &Frame, common: SymbolId, is_for_unwinding: bool) -> Result<()> {
        let here = self.here();
        let common = if is_for_unwinding { self.difference(here, common) } else { self.node(Node::Symbol(common)) };
        self.data(common, 4)?;
        let encoding = if is_for_unwinding { SHORT_DISTANCE } else { 0 };
        self.write_pointer((encoding, frame.ends[0]))?;
        let size = self.difference(frame.ends[1], frame.ends[0]);
        let elsewhere = || Error::invalid("the description of a frame goes on in another section");
        self.data(Expression::Constant(self.known(size).ok_or_else(elsewhere)?), self.pointer_size(encoding))?;
        if is_for_unwinding {
            self.append(&[frame.data.map_or(0, |data| self.pointer_size(data.0))], true)?;
            frame.data.map_or(Ok(()), |data| self.write_pointer(data))?;
        }
        let mut last = self.place_of(frame.ends[0]).ok_or_else(elsewhere)?.0;
        for (place, step) in &frame.steps {
            let advance = self.sections.distance(*place, std::mem::replace(&mut last, *place)).ok_or_else(elsewhere)?;
            let [low, high, ..] = advance.to_le_bytes();
            match advance {
                0 => Ok(()),
                1..0x40 => self.append(&[gimli::DW_CFA_advance_loc.0 | low], true),
                0x40..0x100 => self.append(&[gimli::DW_CFA_advance_loc1.0, low], true),
                0x100..0x1_0000 => self.append(&[gimli::DW_CFA_advance_loc2.0, low, high], true),
                _ => self.append(&[&[gimli::DW_CFA_advance_loc4.0][..], &advance.to_le_bytes()[..4]].concat(), true),
            }?;
            match step {
                Step::Known(step) => self.write_step(*step)?,
                Step::Raw(bytes) => self.append(bytes, true)?,
            }
        }
        Ok(())
    }

    fn write_step(&mut self, step: UnwindStep) -> Result<()> {
        let factored = |offset: i32| i64::from(offset) / -i64::from(self.machine.object.word_bytes);
        // The opcode, its operands without a sign, and a last one with.
        let (opcode, unsigned, signed): (_, &[i64], _) = match step {
            UnwindStep::Frame { register, offset: offset @ 0.. } => {
                (gimli::DW_CFA_def_cfa, &[register.into(), offset.into()], None)
            }
            UnwindStep::Frame { register, offset } => {
                (gimli::DW_CFA_def_cfa_sf, &[register.into()], Some(factored(offset)))
            }
            UnwindStep::FrameOffset(offset @ 0..) => (gimli::DW_CFA_def_cfa_offset, &[offset.into()], None),
            UnwindStep::FrameOffset(offset) => (gimli::DW_CFA_def_cfa_offset_sf, &[], Some(factored(offset))),
            UnwindStep::Saved { register: register @ ..64, offset: offset @ ..=0 } => {
                (gimli::DwCfa(gimli::DW_CFA_offset.0 | register as u8), &[factored(offset)], None)
            }
            UnwindStep::Saved { register, offset } => {
                (gimli::DW_CFA_offset_extended_sf, &[register.into()], Some(factored(offset)))
            }
            UnwindStep::Restored(register) => (gimli::DW_CFA_restore_extended, &[register.into()], None),
            UnwindStep::Undefined(register) => (gimli::DW_CFA_undefined, &[register.into()], None),
            UnwindStep::Unchanged(register) => (gimli::DW_CFA_same_value, &[register.into()], None),
            UnwindStep::Moved { register, to } => (gimli::DW_CFA_register, &[register.into(), to.into()], None),
            UnwindStep::RememberState => (gimli::DW_CFA_remember_state, &[], None),
            UnwindStep::RestoreState => (gimli::DW_CFA_restore_state, &[], None),
        };
        self.append(&[opcode.0], true)?;
        let operands =
            unsigned.iter().map(|&value| leb128(value, false)).chain(signed.map(|value| leb128(value, true)));
        operands.into_iter().try_for_each(|operand| self.append(operand.bytes(), true))
    }
}
