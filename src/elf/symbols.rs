//! The symbol table, and the symbol and addend of each relocation.
//!
//! A place that cannot be replaced is named by its section and an offset wherever linkers allow it, so private
//! globals and labels mostly need no symbol. Declarations get one only if something refers to them. Local symbols
//! come first, as ELF demands, so a symbol's index is known only when all are made.

use object::elf::{self, SymbolBind, SymbolSection, SymbolType};
use object::write::elf::Sym;
use rustc_hash::FxHashMap;

use super::{ElfEncoder, Numbers};
use crate::error::Result;
use crate::index::IdVec;
use crate::ir::{ComdatId, GlobalId, GlobalKind, Linkage, Symbol, Visibility};
use crate::layout::names::{global_name, write_symbol};
use crate::layout::{self, Fixup, Local, Location, SectionId, Target, Unit};
use crate::target::RelocationBase;

/// A symbol, by its place among the local ones or among the others.
#[derive(Clone, Copy)]
pub(super) enum Handle {
    Local(u32),
    Global(u32),
}

#[derive(Default)]
pub(super) struct SymbolTable {
    /// The bytes of `.symtab`.
    pub entries: Vec<u8>,
    /// The bytes of `.strtab`.
    pub names: Vec<u8>,
    /// For each symbol, the number of its section if the entry is too narrow for it, or 0.
    pub large_indices: Vec<u32>,
    /// For each fixup of each section, its symbol and addend.
    pub references: IdVec<SectionId, Vec<(Handle, i64)>>,
    locals: Vec<Sym>,
    globals: Vec<Sym>,
    of_globals: IdVec<GlobalId, Option<Handle>>,
    of_sections: IdVec<SectionId, Option<Handle>>,
    pub(super) of_others: FxHashMap<Target, Handle>,
    signatures: FxHashMap<ComdatId, Handle>,
}

impl SymbolTable {
    /// Makes every symbol. Where relocations have no addends, puts those in the unit's bytes.
    pub fn new(unit: &mut Unit<'_>, numbers: &Numbers, encoder: ElfEncoder) -> Result<Self> {
        let module = unit.plan.session.module;
        let mut table = Self::default();
        table.of_globals.reset(module.globals.len(), None);
        table.of_sections.reset(unit.contents.len(), None);
        table.names.push(0);
        table.add(b"", undefined(elf::STB_LOCAL, elf::STT_NOTYPE));
        let file_name = unit.plan.file_name();
        if !file_name.is_empty() {
            table.add(file_name, Sym { st_shndx: elf::SHN_ABS, ..undefined(elf::STB_LOCAL, elf::STT_FILE) });
        }
        for &(location, marker) in &unit.markers {
            table.add(marker.as_bytes(), defined(numbers, location, elf::STB_LOCAL, elf::STT_NOTYPE));
        }
        for (id, global) in module.globals.ids().zip(module.globals.iter()) {
            if global.is_defined() && global.linkage != Linkage::Private {
                table.global(unit, numbers, id);
            }
        }
        table.add_named(unit, numbers);
        for (group, (comdat, _)) in (1..).zip(numbers.groups()) {
            let name = &unit.plan.comdat(comdat).name;
            let named = unit.named.by_name.get(&**name).map(|&named| unit.named_target(named));
            let signature = match unit.plan.symbol(name).map(Target::Global).or(named) {
                Some(target) => table.of_target(unit, numbers, target),
                None => table.add(name, Sym { section: Some(group), ..undefined(elf::STB_LOCAL, elf::STT_NOTYPE) }),
            };
            table.signatures.insert(comdat, signature);
        }
        for section in unit.contents.ids() {
            let fixups = &unit.contents[section].fixups;
            let references: Vec<_> = fixups.iter().map(|fixup| table.reference(unit, numbers, fixup)).collect();
            if !unit.plan.session.machine.object.explicit_addends {
                for (index, &(_, addend)) in references.iter().enumerate() {
                    let Fixup { offset, kind, owner, .. } = unit.contents[section].fixups[index];
                    let patched =
                        layout::patch(unit.contents[section].bytes_at(offset), kind, addend << kind.addend_shift);
                    patched.map_err(|error| unit.plan.blame(error, owner))?;
                }
            }
            table.references.add(references);
        }
        for symbol in table.locals.iter().chain(&table.globals) {
            table.large_indices.push(encoder.symbol(&mut table.entries, symbol).unwrap_or(0));
        }
        Ok(table)
    }

    pub fn local_count(&self) -> u32 {
        self.locals.len() as u32
    }

    pub fn index(&self, symbol: Handle) -> u32 {
        match symbol {
            Handle::Local(index) => index,
            Handle::Global(index) => self.local_count() + index,
        }
    }

    /// The index of the symbol that names a group.
    pub fn signature(&self, comdat: ComdatId) -> u32 {
        self.index(self.signatures[&comdat])
    }

    pub(super) fn add(&mut self, name: &[u8], mut symbol: Sym) -> Handle {
        if !name.is_empty() {
            symbol.st_name = self.names.len() as u32;
            self.names.extend_from_slice(name);
            self.names.push(0);
        }
        if symbol.st_info.st_bind() == elf::STB_LOCAL {
            self.locals.push(symbol);
            Handle::Local(self.locals.len() as u32 - 1)
        } else {
            self.globals.push(symbol);
            Handle::Global(self.globals.len() as u32 - 1)
        }
    }

    fn reference(&mut self, unit: &Unit<'_>, numbers: &Numbers, fixup: &Fixup) -> (Handle, i64) {
        // In a section that is merged, a linker takes the addend to say which constant is meant.
        let by_section = unit.final_location(fixup.target).filter(|location| {
            (fixup.kind.base, fixup.kind.is_plain) == (RelocationBase::Symbol, true)
                && (fixup.addend == 0 || unit.plan.sections[location.section].entry_size == 0)
        });
        if let Some(Location { section, offset }) = by_section {
            return (self.section(numbers, section), fixup.addend.wrapping_add_unsigned(offset));
        }
        (self.of_target(unit, numbers, fixup.target), fixup.addend)
    }

    pub(super) fn of_target(&mut self, unit: &Unit<'_>, numbers: &Numbers, target: Target) -> Handle {
        match target {
            Target::Global(id) => self.global(unit, numbers, id),
            target => self.of_others.get(&target).copied().unwrap_or_else(|| self.other(unit, numbers, target)),
        }
    }

    fn section(&mut self, numbers: &Numbers, section: SectionId) -> Handle {
        let symbol = self.of_sections[section].unwrap_or_else(|| {
            self.add(b"", defined(numbers, Location { section, offset: 0 }, elf::STB_LOCAL, elf::STT_SECTION))
        });
        *self.of_sections[section].insert(symbol)
    }

    fn global(&mut self, unit: &Unit<'_>, numbers: &Numbers, id: GlobalId) -> Handle {
        if let Some(symbol) = self.of_globals[id] {
            return symbol;
        }
        let module = unit.plan.session.module;
        let global = &module.globals[id];
        let (binding, visibility) = match global.linkage {
            Linkage::External | Linkage::Common => (elf::STB_GLOBAL, global.visibility),
            Linkage::Weak => (elf::STB_WEAK, global.visibility),
            Linkage::Internal | Linkage::Private => (elf::STB_LOCAL, Visibility::Default),
        };
        let kind = unit.symbol_type(id);
        let symbol = match (unit.globals[id], &global.kind) {
            (Some(extent), _) => Sym { st_size: extent.size, ..defined(numbers, extent.start, binding, kind) },
            (None, GlobalKind::Variable(common)) => Sym {
                st_shndx: elf::SHN_COMMON,
                st_value: 1 << global.align_log2,
                st_size: common.size.max(1),
                ..undefined(binding, kind)
            },
            (None, _) => undefined(binding, kind),
        };
        let (name, symbol) = (global_name(module, id), with_visibility(symbol, visibility));
        let symbol = match unit.named.of_globals.get(&id) {
            Some(&named) => self.add_stated(unit, numbers, &name, symbol, &unit.named.symbols[named]),
            None => self.add(&name, symbol),
        };
        *self.of_globals[id].insert(symbol)
    }

    /// Makes the symbol of a label, a constant, a local alias or an import.
    fn other(&mut self, unit: &Unit<'_>, numbers: &Numbers, target: Target) -> Handle {
        let (function, symbol, kind) = match target {
            Target::Global(id) | Target::Definition(id) => (id, Symbol::Global(id), unit.symbol_type(id)),
            Target::Import(index) => (GlobalId::NONE, Symbol::Runtime(unit.imports[index as usize]), elf::STT_NOTYPE),
            Target::Named(index) => return self.named(unit, numbers, index),
            Target::Section(section) => return self.section(numbers, section),
            Target::Local(id) => {
                let Local { function, symbol, .. } = unit.locals[id];
                (function, symbol, elf::STT_NOTYPE)
            }
        };
        let mut name = Vec::new();
        write_symbol(&mut name, unit.plan.session.module, function, symbol);
        let symbol = match unit.location(target) {
            Some(location) => self.add(&name, defined(numbers, location, elf::STB_LOCAL, kind)),
            None => self.add(&name, undefined(elf::STB_GLOBAL, kind)),
        };
        self.of_others.insert(target, symbol);
        symbol
    }
}

pub(super) fn with_visibility(mut symbol: Sym, visibility: Visibility) -> Sym {
    symbol.st_other = symbol.st_other.with_visibility(match visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Protected => elf::STV_PROTECTED,
    });
    symbol
}

pub(super) fn undefined(binding: SymbolBind, kind: SymbolType) -> Sym {
    let (st_other, st_shndx) = (elf::SymbolOther(0), SymbolSection(0));
    Sym { section: None, st_name: 0, st_info: binding | kind, st_other, st_shndx, st_value: 0, st_size: 0 }
}

pub(super) fn defined(numbers: &Numbers, location: Location, binding: SymbolBind, kind: SymbolType) -> Sym {
    Sym { section: Some(numbers.sections[location.section]), st_value: location.offset, ..undefined(binding, kind) }
}
