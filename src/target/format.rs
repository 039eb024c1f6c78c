//! What object files, assembly text and the JIT need to know of a target.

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
    /// The type of the `.eh_frame` section.
    pub unwind_section_type: u32,
    /// Fills the gaps between functions.
    pub code_fill: &'static [u8],
    /// What starts a comment in assembly text.
    pub comment: &'static str,
    /// What goes before `function`, `progbits` and the like in assembly text.
    pub type_prefix: &'static str,
    /// Lines that open every assembly file.
    pub preamble: &'static str,
    pub dwarf_stack_pointer: u16,
    pub dwarf_return_address: u16,
    /// How many bytes a call pushes. If any, they are the return address.
    pub call_pushes: u8,
    pub relocations: &'static [RelocationKind],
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
