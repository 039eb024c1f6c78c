//! Turns functions' unwind rows into the bytes of `.eh_frame`.

use gimli::write::{
    Address, CallFrameInstruction, CieId, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry,
    FrameTable, RelocateWriter, Relocation, RelocationTarget,
};
use gimli::{Encoding, Format, LittleEndian, Register};

use crate::emit::{UnwindRow, UnwindStep};
use crate::error::{Error, Result};
use crate::index::Id;
use crate::ir::GlobalId;
use crate::target::ObjectFormat;

pub(super) struct UnwindTable {
    table: FrameTable,
    /// The entry that describes the state on entry to any function.
    common: CieId,
}

/// The section's bytes, and the fields that hold the distance to a function.
pub(super) struct Encoded {
    bytes: EndianVec<LittleEndian>,
    pub functions: Vec<(u64, GlobalId)>,
}

impl UnwindTable {
    /// The size of a field that holds the distance to a function.
    pub const POINTER_SIZE: u8 = 4;

    pub fn new(format: &ObjectFormat) -> Self {
        let encoding = Encoding { address_size: format.word_bytes, format: Format::Dwarf32, version: 1 };
        let return_address = Register(format.dwarf_return_address);
        let mut common = CommonInformationEntry::new(encoding, 1, -(format.word_bytes as i8), return_address);
        common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
        let pushed = i32::from(format.call_pushes);
        common.add_instruction(CallFrameInstruction::Cfa(Register(format.dwarf_stack_pointer), pushed));
        if pushed != 0 {
            common.add_instruction(CallFrameInstruction::Offset(return_address, -pushed));
        }
        let mut table = FrameTable::default();
        Self { common: table.add_cie(common), table }
    }

    pub fn add(&mut self, function: GlobalId, size: usize, rows: &[UnwindRow]) {
        let mut entry =
            FrameDescriptionEntry::new(Address::Symbol { symbol: function.index(), addend: 0 }, size as u32);
        for row in rows {
            let instruction = match row.step {
                UnwindStep::Frame { register, offset } => CallFrameInstruction::Cfa(Register(register), offset),
                UnwindStep::FrameOffset(offset) => CallFrameInstruction::CfaOffset(offset),
                UnwindStep::Saved { register, offset } => CallFrameInstruction::Offset(Register(register), offset),
                UnwindStep::RememberState => CallFrameInstruction::RememberState,
                UnwindStep::RestoreState => CallFrameInstruction::RestoreState,
            };
            entry.add_instruction(row.offset, instruction);
        }
        self.table.add_fde(self.common, entry);
    }

    pub fn encode(&self) -> Result<Encoded> {
        let mut section = EhFrame(Encoded { bytes: EndianVec::new(LittleEndian), functions: Vec::new() });
        self.table
            .write_eh_frame(&mut section)
            .map_err(|error| Error::internal(format_args!("unwind table: {error}")))?;
        Ok(section.0)
    }
}

impl Encoded {
    pub fn bytes(&self) -> &[u8] {
        self.bytes.slice()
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
        if let RelocationTarget::Symbol(function) = relocation.target {
            self.functions.push((relocation.offset as u64, GlobalId::new(function)));
        }
    }
}
