//! Turns functions' unwind rows into the bytes of `.eh_frame` or of `.debug_frame`.

use gimli::write::{
    Address, CallFrameInstruction, CieId, CommonInformationEntry, DebugFrame, EhFrame, EndianVec,
    FrameDescriptionEntry, FrameTable, RelocateWriter, Relocation, RelocationTarget,
};
use gimli::{Encoding, Format, LittleEndian, Register};
use rustc_hash::FxHashMap;

use super::{Location, Target};
use crate::emit::{Handlers, UnwindRow, UnwindStep};
use crate::error::{Error, Result};
use crate::ir::GlobalId;
use crate::target::ObjectFormat;

pub(crate) struct UnwindTable {
    table: FrameTable,
    /// The entry that describes the state on entry to any function, and its copy for each personality's pointer.
    common: CommonInformationEntry,
    copies: FxHashMap<Option<Location>, CieId>,
    /// What the entries' symbols stand for.
    pointers: Vec<Pointer>,
}

/// What a field holds the distance to.
#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub target: Target,
    pub addend: i64,
    pub owner: GlobalId,
}

/// The section's bytes, and the offsets of its fields.
pub(crate) struct Encoded {
    pub bytes: EndianVec<LittleEndian>,
    pointers: Vec<Pointer>,
    pub fields: Vec<(u64, Pointer)>,
    /// In `.debug_frame`, the fields that hold an offset in the section itself, with that offset.
    pub links: Vec<(u64, i64)>,
}

impl UnwindTable {
    /// The size of a field that holds a distance.
    pub const POINTER_SIZE: u8 = 4;

    pub fn new(format: &ObjectFormat) -> Self {
        let encoding = Encoding { address_size: format.word_bytes, format: Format::Dwarf32, version: 1 };
        let return_address = Register(format.dwarf_return_address);
        let mut common = CommonInformationEntry::new(encoding, 1, -(format.word_bytes as i8), return_address);
        common.fde_address_encoding = Handlers::DISTANCE_ENCODING;
        let pushed = i32::from(format.call_pushes);
        common.add_instruction(CallFrameInstruction::Cfa(Register(format.dwarf_stack_pointer), pushed));
        if pushed != 0 {
            common.add_instruction(CallFrameInstruction::Offset(return_address, -pushed));
        }
        Self { table: FrameTable::default(), common, copies: FxHashMap::default(), pointers: Vec::new() }
    }

    /// A table for `.debug_frame`, whose fields hold addresses and not distances.
    pub fn for_debuggers(format: &ObjectFormat) -> Self {
        let mut table = Self::new(format);
        table.common.fde_address_encoding = gimli::DW_EH_PE_absptr;
        table
    }

    /// `handlers` are the word that holds the personality's address, and the function's table.
    pub fn add(&mut self, owner: GlobalId, size: usize, rows: &[UnwindRow], handlers: Option<(Location, Target)>) {
        let mut address = |target, addend| {
            self.pointers.push(Pointer { target, addend, owner });
            Address::Symbol { symbol: self.pointers.len() - 1, addend: 0 }
        };
        let mut entry = FrameDescriptionEntry::new(address(Target::Definition(owner), 0), size as u32);
        entry.lsda = handlers.map(|(_, table)| address(table, 0));
        let personality = handlers.map(|(personality, _)| personality);
        let common = *self.copies.entry(personality).or_insert_with(|| {
            let mut common = self.common.clone();
            if let Some(Location { section, offset }) = personality {
                common.personality =
                    Some((Handlers::POINTER_ENCODING, address(Target::Section(section), offset as i64)));
                common.lsda_encoding = Some(Handlers::DISTANCE_ENCODING);
            }
            self.table.add_cie(common)
        });
        for row in rows {
            let instruction = match row.step {
                UnwindStep::Frame { register, offset } => CallFrameInstruction::Cfa(Register(register), offset),
                UnwindStep::FrameOffset(offset) => CallFrameInstruction::CfaOffset(offset),
                UnwindStep::Saved { register, offset } => CallFrameInstruction::Offset(Register(register), offset),
                UnwindStep::Restored(register) => CallFrameInstruction::Restore(Register(register)),
                UnwindStep::Undefined(register) => CallFrameInstruction::Undefined(Register(register)),
                UnwindStep::Unchanged(register) => CallFrameInstruction::SameValue(Register(register)),
                UnwindStep::Moved { register, to } => CallFrameInstruction::Register(Register(register), Register(to)),
                UnwindStep::RememberState => CallFrameInstruction::RememberState,
                UnwindStep::RestoreState => CallFrameInstruction::RestoreState,
            };
            entry.add_instruction(row.offset, instruction);
        }
        self.table.add_fde(common, entry);
    }

    pub fn encode(&mut self) -> Result<Encoded> {
        let (bytes, pointers) = (EndianVec::new(LittleEndian), std::mem::take(&mut self.pointers));
        let empty = Encoded { bytes, pointers, fields: Vec::new(), links: Vec::new() };
        let encoded = if self.common.fde_address_encoding == gimli::DW_EH_PE_absptr {
            let mut section = DebugFrame(empty);
            self.table.write_debug_frame(&mut section).map(|()| section.0)
        } else {
            let mut section = EhFrame(empty);
            self.table.write_eh_frame(&mut section).map(|()| section.0)
        };
        encoded.map_err(|error| Error::internal(format_args!("unwind table: {error}")))
    }
}

impl RelocateWriter for Encoded {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        match relocation.target {
            RelocationTarget::Symbol(pointer) => self.fields.push((relocation.offset as u64, self.pointers[pointer])),
            RelocationTarget::Section(_) => self.links.push((relocation.offset as u64, relocation.addend)),
        }
    }
}
