//! A module as bytes in sections, ready to be written as an object or linked into memory.

use object::elf::{self, SymbolType};

use super::names::definition;
use super::{Contents, Named, Plan, SectionId};
use crate::index::{IdVec, define_id};
use crate::ir::{GlobalId, GlobalKind, Linkage, Symbol};
use crate::target::RelocationKind;

define_id!(
    /// A place that no global names.
    LocalId, "local"
);

pub struct Unit<'a> {
    pub plan: Plan<'a>,
    pub contents: IdVec<SectionId, Contents>,
    /// Where each global lies, unless it is external or common. An ifunc lies where its resolver does.
    pub globals: IdVec<GlobalId, Option<Extent>>,
    pub locals: IdVec<LocalId, Local>,
    pub named: Named,
    /// The runtime's functions that the code calls and the module does not declare.
    pub imports: Vec<&'static str>,
    /// The `.eh_frame` section, if any function has an unwind table.
    pub unwind: Option<SectionId>,
    /// The local symbols that tell code from data.
    pub markers: Vec<(Location, &'static str)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub section: SectionId,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub start: Location,
    pub size: u64,
}

/// A function's label, constant or jump table.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub location: Location,
    pub function: GlobalId,
    pub symbol: Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Global(GlobalId),
    /// This module's definition of a global, even if another replaces it.
    Definition(GlobalId),
    Local(LocalId),
    /// The start of a section.
    Section(SectionId),
    /// An index into [`Unit::imports`].
    Import(u32),
    /// A symbol that only assembly text has, by its index in [`Named::symbols`].
    Named(u32),
}

/// A field that depends on an address. Its bits are zero.
#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    pub offset: u64,
    pub kind: &'static RelocationKind,
    pub target: Target,
    pub addend: i64,
    /// The function or variable to blame if the field cannot be filled.
    pub owner: GlobalId,
}

impl Unit<'_> {
    /// Where this module defines `target`, if it does.
    pub fn location(&self, target: Target) -> Option<Location> {
        match target {
            Target::Global(id) | Target::Definition(id) => self.globals[id].map(|extent| extent.start),
            Target::Local(id) => Some(self.locals[id].location),
            Target::Section(section) => Some(Location { section, offset: 0 }),
            Target::Import(_) => None,
            Target::Named(index) => self.named.symbols[index as usize].location(),
        }
    }

    /// The same, if no linker or loader can make `target` stand for any other address.
    pub fn final_location(&self, target: Target) -> Option<Location> {
        if let Target::Global(id) = target {
            let global = &self.plan.session.module.globals[id];
            let is_local = matches!(global.linkage, Linkage::Internal | Linkage::Private);
            if !is_local || matches!(global.kind, GlobalKind::Indirect { .. }) {
                return None;
            }
        }
        if let Target::Named(index) = target {
            let attributes = &self.named.symbols[index as usize].attributes;
            if !attributes.is_local() || attributes.kind == Some(elf::STT_GNU_IFUNC) {
                return None;
            }
        }
        self.location(target)
    }

    pub fn symbol_type(&self, id: GlobalId) -> SymbolType {
        let module = self.plan.session.module;
        let global = &module.globals[definition(module, id)];
        match global.kind {
            _ if global.thread_local.is_some() => elf::STT_TLS,
            GlobalKind::Function => elf::STT_FUNC,
            GlobalKind::Variable(_) => elf::STT_OBJECT,
            GlobalKind::Indirect { .. } => elf::STT_GNU_IFUNC,
            _ => elf::STT_NOTYPE,
        }
    }
}
