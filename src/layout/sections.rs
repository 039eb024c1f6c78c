//! Sections, and which one suits a function, a variable or a constant. The choices are those of `llc`.

use std::borrow::Cow;

use object::elf::{self, SectionFlags, SectionType};

use super::names::global_name;
use crate::error::{Error, Result};
use crate::index::define_id;
use crate::ir::{ComdatId, GlobalId, GlobalKind, Linkage, Place, Reference, Variable, Visibility};
use crate::pipeline::Session;
use crate::target::{ObjectFormat, UnwindFormat};

define_id!(
    /// A section of the output.
    SectionId, "section"
);

/// The priority of a constructor or destructor that asks for none.
pub const DEFAULT_PRIORITY: u32 = 65535;

/// All that tells one section from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    pub name: Cow<'static, [u8]>,
    pub kind: SectionType,
    pub flags: SectionFlags,
    /// The size of the constants or characters, if the linker may merge equal ones. Otherwise 0.
    pub entry_size: u8,
    pub comdat: Option<ComdatId>,
    /// The section that this one describes, and whose order it follows.
    pub link: Option<SectionId>,
}

/// A section whose name implies its type and flags, also with a dot and more after it.
#[derive(Clone, Copy)]
pub(super) struct Standard(&'static str, SectionType, SectionFlags);

const WRITABLE: SectionFlags = SectionFlags(elf::SHF_ALLOC.0 | elf::SHF_WRITE.0);
const PER_THREAD: SectionFlags = SectionFlags(WRITABLE.0 | elf::SHF_TLS.0);

pub(super) const TEXT: Standard =
    Standard(".text", elf::SHT_PROGBITS, SectionFlags(elf::SHF_ALLOC.0 | elf::SHF_EXECINSTR.0));
pub(super) const READ_ONLY: Standard = Standard(".rodata", elf::SHT_PROGBITS, elf::SHF_ALLOC);
pub(super) const CONSTRUCTORS: Standard = Standard(".init_array", elf::SHT_INIT_ARRAY, WRITABLE);
pub(super) const DESTRUCTORS: Standard = Standard(".fini_array", elf::SHT_FINI_ARRAY, WRITABLE);
pub(super) const ZEROS: Standard = Standard(".bss", elf::SHT_NOBITS, WRITABLE);
const EARLY_CONSTRUCTORS: Standard = Standard(".preinit_array", elf::SHT_PREINIT_ARRAY, WRITABLE);
pub(super) const HANDLERS: Standard = Standard(".gcc_except_table", elf::SHT_PROGBITS, elf::SHF_ALLOC);
pub(super) const RELOCATED: Standard = Standard(".data.rel.ro", elf::SHT_PROGBITS, WRITABLE);
const DATA: Standard = Standard(".data", elf::SHT_PROGBITS, WRITABLE);
const THREAD_DATA: Standard = Standard(".tdata", elf::SHT_PROGBITS, PER_THREAD);
const THREAD_ZEROS: Standard = Standard(".tbss", elf::SHT_NOBITS, PER_THREAD);
const NOTES: Standard = Standard(".note", elf::SHT_NOTE, elf::SHF_ALLOC);

impl Standard {
    fn covers(self, name: &[u8]) -> bool {
        matches!(name.strip_prefix(self.0.as_bytes()), Some([] | [b'.', ..]))
    }
}

impl From<Standard> for Section {
    fn from(Standard(name, kind, flags): Standard) -> Self {
        Self { name: name.as_bytes().into(), kind, flags, entry_size: 0, comdat: None, link: None }
    }
}

impl Section {
    /// The section that assembly text means by a name alone.
    pub fn implied_by(name: &[u8]) -> Self {
        let code = |name| Standard(name, TEXT.1, TEXT.2);
        let standards = [TEXT, code(".init"), code(".fini"), READ_ONLY, DATA, ZEROS, THREAD_DATA, THREAD_ZEROS];
        let tables = [CONSTRUCTORS, DESTRUCTORS, EARLY_CONSTRUCTORS, Standard(NOTES.0, NOTES.1, SectionFlags(0))];
        let standard = standards.into_iter().chain(tables).find(|standard| standard.covers(name));
        Self {
            name: name.to_vec().into(),
            ..standard.unwrap_or(Standard("", elf::SHT_PROGBITS, SectionFlags(0))).into()
        }
    }

    /// The section of call frame information.
    pub fn call_frames(format: &ObjectFormat) -> Self {
        let is_own = format.unwind_format == UnwindFormat::CallFrames;
        let kind = if is_own { SectionType(format.unwind_section_type) } else { elf::SHT_PROGBITS };
        Standard(".eh_frame", kind, elf::SHF_ALLOC).into()
    }

    pub fn has(&self, flag: SectionFlags) -> bool {
        self.flags.0 & flag.0 != 0
    }

    /// Whether it is all zeros, and takes no room in a file.
    pub fn is_zeros(&self) -> bool {
        self.kind == elf::SHT_NOBITS
    }

    /// Whether nothing writes to it once it is linked.
    pub fn is_constant(&self) -> bool {
        !self.has(elf::SHF_WRITE) || RELOCATED.covers(&self.name)
    }

    /// Adds a dot and `suffix` to the name.
    pub(super) fn with_suffix(mut self, suffix: &[u8]) -> Self {
        self.name = [&*self.name, b".", suffix].concat().into();
        self
    }

    /// Sets the section apart for `owner`, if that is `wanted` or the linker must keep or drop the owner alone.
    pub(super) fn owned_by(mut self, session: Session<'_>, owner: GlobalId, wanted: bool) -> Self {
        let global = &session.module.globals[owner];
        self.comdat = global.comdat;
        if wanted || global.comdat.is_some() || self.has(elf::SHF_GNU_RETAIN) {
            self.with_suffix(&global_name(session.module, owner))
        } else {
            self
        }
    }

    /// A read-only section that goes with this section of code, and is named after it.
    pub(crate) fn companion(&self, prefix: &[u8]) -> Self {
        let suffix = if self.name == TEXT.0.as_bytes() { &[][..] } else { &self.name };
        Self { name: [prefix, suffix].concat().into(), comdat: self.comdat, ..READ_ONLY.into() }
    }

    /// The section in which the linker merges constants of this size, if there is one.
    pub(super) fn for_constant(size: u64, align_log2: u8) -> Option<Self> {
        let name = match size {
            4 => ".rodata.cst4",
            8 => ".rodata.cst8",
            16 => ".rodata.cst16",
            32 => ".rodata.cst32",
            _ => return None,
        };
        let section = Standard(name, elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_MERGE).into();
        (u32::from(align_log2) <= size.ilog2()).then_some(Self { entry_size: size as u8, ..section })
    }

    fn for_string(unit: u8, align_log2: u8) -> Self {
        let name = match (unit, align_log2) {
            (1, 0) => b".rodata.str1.1".into(),
            _ => format!(".rodata.str{unit}.{}", (1u64 << align_log2).max(unit.into())).into_bytes().into(),
        };
        let flags = elf::SHF_ALLOC | elf::SHF_MERGE | elf::SHF_STRINGS;
        Self { name, flags, entry_size: unit, ..READ_ONLY.into() }
    }

    /// The section of a function, or of a variable that is not common.
    pub(super) fn for_global(session: Session<'_>, id: GlobalId) -> Result<Self> {
        let global = &session.module.globals[id];
        let (mut section, apart) = match &global.kind {
            GlobalKind::Variable(variable) => {
                (Self::for_variable(session, id, variable), session.options.data_sections)
            }
            _ => (TEXT.into(), session.options.function_sections),
        };
        if let Some(name) = &global.section {
            section = Self { comdat: global.comdat, ..Self::named(name, &section)? };
        }
        if global.retained {
            section.flags |= elf::SHF_GNU_RETAIN;
        }
        let apart = apart && section.entry_size == 0;
        Ok(if global.section.is_some() { section } else { section.owned_by(session, id, apart) })
    }

    fn for_variable(session: Session<'_>, id: GlobalId, variable: &Variable) -> Self {
        let global = &session.module.globals[id];
        let is_zeros = !variable.read_only && is_all_zeros(variable);
        if global.thread_local.is_some() {
            return if is_zeros { THREAD_ZEROS } else { THREAD_DATA }.into();
        }
        if !variable.read_only {
            return if is_zeros { ZEROS } else { DATA }.into();
        }
        if session.options.is_pic() && variable.references.iter().any(|field| needs_loader(session, field)) {
            return RELOCATED.into();
        }
        let merged = match variable.string_unit {
            _ if !global.unnamed_address || !variable.references.is_empty() => None,
            Some(unit) => Some(Self::for_string(unit, global.align_log2)),
            None => Self::for_constant(variable.size, global.align_log2),
        };
        merged.unwrap_or_else(|| READ_ONLY.into())
    }

    /// The section that the user named, for a global that would otherwise lie in `natural`.
    fn named(name: &[u8], natural: &Self) -> Result<Self> {
        let standards =
            [TEXT, DATA, ZEROS, THREAD_DATA, THREAD_ZEROS, CONSTRUCTORS, DESTRUCTORS, EARLY_CONSTRUCTORS, NOTES];
        let standard = standards.into_iter().find(|standard| standard.covers(name));
        let Standard(_, kind, implied) = standard.unwrap_or(READ_ONLY);
        let needed = SectionFlags(natural.flags.0 & !(elf::SHF_MERGE | elf::SHF_STRINGS).0);
        let section = Self { name: name.to_vec().into(), kind, flags: implied | needed, ..READ_ONLY.into() };
        let fault = if name.is_empty() || name.contains(&0) {
            "has a name that ELF cannot hold"
        } else if [&b".note.GNU-stack"[..], b".eh_frame", b".symtab", b".strtab", b".shstrtab"].contains(&name) {
            "is reserved"
        } else if section.has(elf::SHF_TLS) && !natural.has(elf::SHF_TLS) {
            "holds only thread-locals"
        } else {
            return Ok(section);
        };
        Err(Error::invalid(format_args!("the section `{}` {fault}", name.escape_ascii())))
    }
}

pub(super) fn is_all_zeros(variable: &Variable) -> bool {
    variable.references.is_empty() && variable.pieces.iter().all(|piece| piece.bytes.iter().all(|&byte| byte == 0))
}

/// Whether a field of position-independent data is known only once the program is loaded.
fn needs_loader(session: Session<'_>, field: &Reference<Place>) -> bool {
    let Place::Global(target) = field.target else { return field.minus.is_none() };
    let target = &session.module.globals[target];
    let is_local = matches!(target.linkage, Linkage::Internal | Linkage::Private);
    field.minus.is_none() || !(is_local || target.dso_local || target.visibility != Visibility::Default)
}
