//! What object files, assembly text and the JIT need to know of a target.

use super::FeatureTest;

/// The facts of a target's `target` entry, and its relocations.
#[derive(Debug)]
pub struct ObjectFormat {
    pub word_bytes: u8,
    pub elf_machine: u16,
    pub elf_flags: u32,
    /// Whether relocations carry their addends (RELA), or leave them in the field (REL).
    pub explicit_addends: bool,
    /// Whether static code still goes through the global offset table for symbols that are not `dso_local`.
    pub static_uses_got: bool,
    /// `unwind_format call_frames` or `unwind_format exception_index`.
    pub unwind_format: UnwindFormat,
    /// The type of the section in which unwinders look functions up.
    pub unwind_section_type: u32,
    /// Fills the gaps between functions.
    pub code_fill: &'static [u8],
    /// What starts a comment in assembly text.
    pub comment: &'static str,
    /// What goes before `function`, `progbits` and the like in assembly text.
    pub type_prefix: &'static str,
    /// Lines that open an assembly file, in order: `preamble "line" "line" if feature && !feature`. The clause may
    /// repeat. Its guard is optional, and sees the features that any function of the module has.
    pub preamble: &'static [(&'static str, FeatureTest)],
    /// Build attributes: `attribute tag: value if feature && !feature`, with a number or a text as the value. The
    /// clause may repeat, and the last that holds for a tag counts. Guards are as for `preamble`.
    pub attribute: &'static [(u32, AttributeValue, FeatureTest)],
    /// The name and type of the section that holds the attributes, and whose tags they are.
    pub attribute_section: &'static str,
    pub attribute_section_type: u32,
    pub attribute_vendor: &'static str,
    /// The directive that states an attribute in assembly text.
    pub attribute_directive: &'static str,
    /// The type of the GNU property whose bits 0 and 1 say that branches and returns may be checked, or 0.
    pub protection_property: u32,
    /// The names of the local symbols that mark where code starts, and where data among code does. Empty for none.
    pub code_marker: &'static str,
    pub data_marker: &'static str,
    /// The relocation of the entries in tables of constructors and destructors, or 0 for that of any address.
    pub structor_elf_type: u32,
    /// What asks for that relocation after a name in assembly text.
    pub structor_suffix: &'static str,
    pub dwarf_stack_pointer: u16,
    pub dwarf_return_address: u16,
    /// How many bytes a call pushes. If any, they are the return address.
    pub call_pushes: u8,
    pub relocations: &'static [RelocationKind],
}

/// How frames are described to unwinders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnwindFormat {
    /// DWARF's call frame information, in `.eh_frame`.
    CallFrames,
    /// See [`exception_index`](super::exception_index).
    ExceptionIndex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeValue {
    Number(u32),
    Text(&'static str),
}

/// One `relocation` entry.
#[derive(Debug)]
pub struct RelocationKind {
    pub name: &'static str,
    pub elf_type: u32,
    pub base: RelocationBase,
    pub origin: RelocationOrigin,
    /// The size in bytes of the little-endian unit that holds the field.
    pub size: u8,
    /// Where the field holds an addend and not a final value, the addend is shifted left by this first.
    pub addend_shift: u8,
    /// The field is the whole unit, so the relocation also serves data.
    pub is_plain: bool,
    /// Puts `base + addend - origin` in the field. Gives `None` if it does not fit.
    pub patch: fn(unit: u64, value: i64) -> Option<u64>,
}

/// The address that a relocation starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationBase {
    Symbol,
    /// The symbol, or a stub that jumps to it.
    Callee,
    /// A word that holds the symbol's address.
    GotEntry,
    /// The global offset table.
    Got,
    /// Two words that `__tls_get_addr` turns into the symbol's address.
    TlsDescriptor,
    /// A word that holds the symbol's offset from the thread pointer.
    TlsOffsetEntry,
    /// The symbol's offset from the thread pointer.
    TlsOffset,
    /// The value of the relocation before this one, whose place it names instead of a symbol.
    Previous,
}

/// The address that a relocation subtracts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationOrigin {
    Zero,
    /// The relocated unit.
    Place,
    /// The global offset table.
    Got,
}

impl ObjectFormat {
    /// The relocation for a field of data of `size` bytes.
    pub fn data_relocation(&self, size: u8, origin: RelocationOrigin) -> Option<&'static RelocationKind> {
        let wanted = (RelocationBase::Symbol, origin, size, true);
        self.relocations.iter().find(|kind| (kind.base, kind.origin, kind.size, kind.is_plain) == wanted)
    }
}
