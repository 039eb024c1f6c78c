//! The symbols that assembly text defines or names.

use object::elf;
use object::write::elf::Sym;

use super::Numbers;
use super::symbols::{Handle, SymbolTable, defined, undefined, with_visibility};
use crate::layout::{AssembledSymbol, Definition, Target, Unit};

impl SymbolTable {
    /// Makes those that are wanted even if no relocation names them.
    pub(super) fn add_named(&mut self, unit: &Unit<'_>, numbers: &Numbers) {
        for (index, symbol) in unit.named.symbols.iter().enumerate() {
            let is_wanted = match symbol.definition {
                Definition::None => !symbol.attributes.is_local(),
                Definition::Alias(..) => false,
                _ => !symbol.is_temporary(),
            };
            if is_wanted {
                self.of_target(unit, numbers, unit.named_target(index));
            }
        }
    }

    pub(super) fn named(&mut self, unit: &Unit<'_>, numbers: &Numbers, index: u32) -> Handle {
        let symbol = &unit.named.symbols[index as usize];
        let name = if symbol.name.is_empty() { format!(".L$label{index}").into() } else { symbol.name.clone() };
        let handle = self.add_stated(unit, numbers, &name, undefined(elf::STB_GLOBAL, elf::STT_NOTYPE), symbol);
        self.of_others.insert(Target::Named(index), handle);
        handle
    }

    /// Adds `entry`, changed by what the text says of it, and its names with versions.
    pub(super) fn add_stated(
        &mut self,
        unit: &Unit<'_>,
        numbers: &Numbers,
        name: &[u8],
        mut entry: Sym,
        symbol: &AssembledSymbol,
    ) -> Handle {
        let (attributes, mut binding, mut kind) =
            (&symbol.attributes, entry.st_info.st_bind(), entry.st_info.st_type());
        if let Some(location) = symbol.location() {
            (entry, binding) =
                (Sym { st_other: entry.st_other, ..defined(numbers, location, binding, kind) }, elf::STB_LOCAL);
            kind = if unit.plan.sections[location.section].has(elf::SHF_TLS) { elf::STT_TLS } else { kind };
        }
        match symbol.definition {
            Definition::Number(number) => {
                (entry.st_shndx, entry.st_value, binding) = (elf::SHN_ABS, number as u64, elf::STB_LOCAL)
            }
            Definition::Common(align) => (entry.st_shndx, entry.st_value) = (elf::SHN_COMMON, align),
            _ => {}
        }
        let is_defined = entry.section.is_some() || entry.st_shndx.0 != 0;
        binding = match attributes.binding {
            _ if !is_defined => {
                if symbol.is_weak() {
                    elf::STB_WEAK
                } else {
                    binding
                }
            }
            stated => stated.unwrap_or(binding),
        };
        entry.st_info = binding | attributes.kind.filter(|_| kind != elf::STT_TLS).unwrap_or(kind);
        entry.st_size = attributes.size.unwrap_or(entry.st_size);
        let entry = attributes.visibility.into_iter().fold(entry, with_visibility);
        // Three marks stand for the default version of a definition, and for any version of a reference.
        let mut versions = attributes.versions.iter().map(|version| {
            String::from_utf8_lossy(version).replace("@@@", if is_defined { "@@" } else { "@" }).into_bytes()
        });
        if !is_defined && let Some(version) = versions.next() {
            return self.add(&version, entry);
        }
        versions.for_each(|version| _ = self.add(&version, entry.clone()));
        self.add(name, entry)
    }
}
