//! A compiled function. It stands alone, and serves an object file, assembly text and the JIT alike.

use std::ops::Range;

use super::Lines;
use crate::index::IdVec;
use crate::ir::{Block, GlobalId, Reference, SlotId, Symbol};
use crate::target::{Features, RelocationKind};

#[derive(Debug, Default)]
pub struct Code {
    /// Machine code. For assembly output it is text instead: what goes between the function's label and its
    /// `.size`, with unwind directives, and then `relocations`, `labels` and `data_ranges` are empty.
    pub bytes: Vec<u8>,
    pub align_log2: u8,
    /// As in [`Attributes`](crate::ir::Attributes).
    pub type_check: Option<[u32; 2]>,
    pub relocations: Vec<Relocation>,
    /// The parts of `bytes` that are data, such as literal pools, in order.
    pub data_ranges: Vec<Range<u32>>,
    /// The features that the code was compiled for.
    pub features: Features,
    /// `None` if the function has no unwind table. For an exception index, only the prologue's rows.
    pub unwind: Option<Vec<UnwindRow>>,
    pub handlers: Option<Handlers>,
    /// What [`Symbol::Data`] indexes.
    pub data: Vec<LocalData>,
    /// The offset of each [`Symbol::Label`]. Empty if nothing refers to one.
    pub labels: Vec<u32>,
    /// The label of each of the function's exported blocks.
    pub exported_blocks: Vec<(Block, u32)>,
    /// The offset of each statement of inline assembly, and what it needs of the module. Empty for text.
    pub statements: Vec<(u32, crate::layout::Assembled)>,
    /// Empty unless this is verbose text.
    pub slots: SlotSymbols,
    /// `None` without debug information.
    pub lines: Option<Box<Lines>>,
}

impl Code {
    /// The bytes that go right before the function, and how many zeros before those keep this alignment.
    pub fn prefix(&self, align_log2: u8) -> Option<(u64, Vec<u8>)> {
        let words = self.type_check?.map(u32::to_le_bytes).concat();
        Some(((1u64 << align_log2).saturating_sub(words.len() as u64), words))
    }
}

/// What an unwinder consults when an exception reaches the function.
#[derive(Clone, Copy, Debug)]
pub struct Handlers {
    pub personality: GlobalId,
    /// The index in [`Code::data`] of the table that the personality reads.
    pub table: u32,
}

impl Handlers {
    /// How tables name a personality or a type: by the distance to a word that holds its address.
    pub const POINTER_ENCODING: gimli::DwEhPe = gimli::DwEhPe(gimli::DW_EH_PE_indirect.0 | Self::DISTANCE_ENCODING.0);
    /// How they name code and tables.
    pub const DISTANCE_ENCODING: gimli::DwEhPe = gimli::DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);
}

/// The symbols that stand for the offsets of a function's stack slots.
#[derive(Debug, Default)]
pub struct SlotSymbols {
    pub symbols: IdVec<SlotId, SlotSymbol>,
    /// The places in the text at which a symbol is to be put in, in order.
    pub mentions: Vec<(u32, SlotId)>,
}

#[derive(Debug)]
pub struct SlotSymbol {
    /// Made of letters, digits, `.` and `_`. Other slots may have the same.
    pub name: String,
    pub offset: i64,
}

/// A field of the code that depends on an address. The field's bits are zero.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u32,
    pub kind: &'static RelocationKind,
    pub symbol: Symbol,
    pub addend: i64,
}

/// A constant, a jump table, a table of handlers or a pointer for one. It is read-only.
#[derive(Debug)]
pub struct LocalData {
    pub align_log2: u8,
    pub bytes: Vec<u8>,
    pub references: Vec<Reference<Symbol>>,
}

/// A change in how to unwind, which holds from `offset` in the code.
#[derive(Clone, Copy, Debug)]
pub struct UnwindRow {
    pub offset: u32,
    pub step: UnwindStep,
}

/// One call frame instruction. Registers go by their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnwindStep {
    /// The canonical frame address is `register + offset`.
    Frame {
        register: u16,
        offset: i32,
    },
    /// The canonical frame address is the same register as before, plus this.
    FrameOffset(i32),
    /// The caller's `register` is saved at the canonical frame address plus `offset`.
    Saved {
        register: u16,
        offset: i32,
    },
    /// Only assembly text says these four: a register is as it was on entry, lost, never changed, or in another.
    Restored(u16),
    Undefined(u16),
    Unchanged(u16),
    Moved {
        register: u16,
        to: u16,
    },
    RememberState,
    RestoreState,
}
