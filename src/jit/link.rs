//! Gives every symbol of a unit its address in this process, and fills the fields that depend on one.

use std::ffi::CString;
use std::sync::Arc;

use object::elf;
use rustc_hash::FxHashMap;

use super::Imports;
use super::memory::Memory;
use super::segments::{Segments, WORD, is_imported};
use super::tls::{Storage, Template};
use crate::error::{Error, Result};
use crate::ir::{GlobalKind, Linkage, Piece};
use crate::layout::{self, Fixup, SectionId, Target, Unit};
use crate::target::{RelocationBase, RelocationOrigin, native};

pub(super) struct Linker<'a> {
    unit: &'a Unit<'a>,
    pub segments: Segments,
    pub memory: Memory,
    imports: FxHashMap<Target, usize>,
}

impl<'a> Linker<'a> {
    /// Maps memory for `unit`, and finds all that it imports.
    pub fn new(unit: &'a Unit<'a>, imports: &mut dyn Imports) -> Result<Self> {
        let segments = Segments::new(unit, imports)?;
        let memory = Memory::new(segments.whole.size, segments.whole.align)?;
        let mut linker = Self { unit, segments, memory, imports: FxHashMap::default() };
        let mut missing = Vec::new();
        for fixup in unit.contents.iter().flat_map(|contents| &contents.fixups) {
            if !is_imported(unit, imports, fixup.target) || linker.imports.contains_key(&fixup.target) {
                continue;
            }
            let (name, is_weak) = linker.import(fixup.target);
            let global = if let Target::Global(id) = fixup.target { Some(id) } else { None };
            let found =
                linker.provide(name.as_bytes()).map_or_else(|| imports.find(global, &name), |own| Ok(Some(own)));
            let address = found.map_err(|error| unit.plan.blame(error, fixup.owner))?;
            if address.is_none() && !is_weak {
                missing.push(format!("`{}`", name.as_bytes().escape_ascii()));
            }
            linker.imports.insert(fixup.target, address.unwrap_or(0));
        }
        missing.sort();
        match missing.len() {
            0 => Ok(linker),
            1 => Err(Error::invalid(format_args!("undefined symbol {}", missing[0]))),
            _ => Err(Error::invalid(format_args!("undefined symbols {}", missing.join(", ")))),
        }
    }

    /// The name of a target that the unit does not define, and whether it may stay null.
    fn import(&self, target: Target) -> (CString, bool) {
        let (name, is_weak) = match target {
            Target::Import(index) => (self.unit.imports[index as usize].as_bytes(), false),
            Target::Global(id) => {
                let global = &self.unit.plan.session.module.globals[id];
                (&*global.name, global.linkage == Linkage::Weak)
            }
            Target::Named(index) => {
                let symbol = &self.unit.named.symbols[index as usize];
                (&*symbol.name, symbol.is_weak())
            }
            Target::Definition(_) | Target::Local(_) | Target::Section(_) => unreachable!("the unit defines it"),
        };
        (CString::new(name).expect("the plan refuses names with zeros"), is_weak)
    }

    /// The symbols that a linker or a loader would define.
    fn provide(&self, name: &[u8]) -> Option<usize> {
        let sections = &self.unit.plan.sections;
        let named = |name: &[u8]| sections.ids().filter(|&id| *sections[id].name == *name).collect::<Vec<_>>();
        let offset = if let Some(section) = name.strip_prefix(b"__start_") {
            named(section).into_iter().map(|id| self.segments.sections[id]).min()?
        } else if let Some(section) = name.strip_prefix(b"__stop_") {
            named(section)
                .into_iter()
                .map(|id| self.segments.sections[id] + self.unit.contents[id].size as usize)
                .max()?
        } else if name == b"_GLOBAL_OFFSET_TABLE_" {
            self.segments.constants.start
        } else {
            return native::thread_local_getter(name).map(|getter| getter.expose_provenance());
        };
        Some(self.memory.address(offset))
    }

    /// The address that the program sees. An ifunc's is that of its stub.
    pub fn address(&self, target: Target) -> usize {
        let globals = &self.unit.plan.session.module.globals;
        match self.unit.location(target) {
            _ if let Some(&address) = self.imports.get(&target) => address,
            _ if matches!(target, Target::Global(id) if matches!(globals[id].kind, GlobalKind::Indirect { .. })) => {
                self.memory.address(self.segments.stubs[&target])
            }
            Some(location) => self.memory.address(0).wrapping_add(self.segments.offset(location)),
            None => unreachable!("it is imported"),
        }
    }

    /// Writes the sections, the stubs and the offset table. Gives what the table's descriptors point to.
    pub fn fill(&mut self) -> Result<Vec<Arc<Storage>>> {
        let unit = self.unit;
        let mut per_thread = Vec::new();
        for section in unit.contents.ids() {
            let (contents, start) = (&unit.contents[section], self.segments.sections[section]);
            if unit.plan.sections[section].has(elf::SHF_TLS) {
                per_thread.extend(self.thread_template(section)?);
                continue;
            }
            contents.runs.iter().for_each(|run| self.memory.write(start + run.offset as usize, &run.bytes));
            for (index, fixup) in contents.fixups.iter().enumerate() {
                let offset = start + fixup.offset as usize;
                let is_second = fixup.kind.base == RelocationBase::Previous;
                let first = &contents.fixups[index.saturating_sub(is_second.into())];
                let value = self.value(first, Some(self.memory.address(start + first.offset as usize)));
                let patched = value.and_then(|value| layout::patch(self.memory.at(offset), fixup.kind, value));
                patched.map_err(|error| unit.plan.blame(error, fixup.owner))?;
            }
        }
        for (target, &offset) in &self.segments.stubs {
            let Some(&address) = self.imports.get(target) else { continue };
            let jump = (unit.plan.session.machine.far_jump)(address as u64);
            self.memory.at(offset)[..self.segments.stub_size][..jump.len()].copy_from_slice(&jump);
        }
        self.fill_offset_table(per_thread)
    }

    /// What a section of thread-locals starts as, by offset in a thread's copy.
    fn thread_template(&self, section: SectionId) -> Result<Vec<Piece>> {
        let (contents, start) = (&self.unit.contents[section], self.segments.sections[section] as u64);
        let mut pieces: Vec<_> =
            contents.runs.iter().map(|run| Piece { offset: start + run.offset, bytes: run.bytes.clone() }).collect();
        for fixup in &contents.fixups {
            let mut bytes = vec![0; fixup.kind.size.into()];
            let patched = self.value(fixup, None).and_then(|value| layout::patch(&mut bytes, fixup.kind, value));
            patched.map_err(|error| self.unit.plan.blame(error, fixup.owner))?;
            pieces.push(Piece { offset: start + fixup.offset, bytes });
        }
        Ok(pieces)
    }

    fn fill_offset_table(&mut self, per_thread: Vec<Piece>) -> Result<Vec<Arc<Storage>>> {
        let globals = &self.unit.plan.session.module.globals;
        let area = self.segments.per_thread;
        let own = Arc::new(Storage::Own(Template::new(area.size, area.align, per_thread)?));
        let mut storages = vec![own.clone()];
        for (&target, &offset) in &self.segments.entries {
            if !matches!(target, Target::Global(id) if globals[id].thread_local.is_some()) {
                self.memory.write(offset, &self.address(target).to_ne_bytes());
                continue;
            }
            let (storage, within) = match self.unit.location(target) {
                Some(location) => (own.clone(), self.segments.offset(location)),
                None => (Arc::new(Storage::Imported(self.import(target).0)), 0),
            };
            self.memory.write(offset, &Arc::as_ptr(&storage).expose_provenance().to_ne_bytes());
            self.memory.write(offset + WORD, &within.to_ne_bytes());
            storages.push(storage);
        }
        Ok(storages)
    }

    /// What goes in a field at `place`. A field in a thread-local has no one place.
    fn value(&self, fixup: &Fixup, place: Option<usize>) -> Result<i64> {
        let refuse = || Error::unsupported(format_args!("this `{}` relocation in memory", fixup.kind.name));
        let table = self.memory.address(self.segments.constants.start);
        let base = match (fixup.kind.base, self.segments.stubs.get(&fixup.target)) {
            (RelocationBase::Callee, Some(&stub)) => self.memory.address(stub),
            (RelocationBase::Callee | RelocationBase::Symbol, _) => self.address(fixup.target),
            (RelocationBase::GotEntry | RelocationBase::TlsDescriptor, _) => {
                self.memory.address(self.segments.entries[&fixup.target])
            }
            (RelocationBase::Got, _) => table,
            (RelocationBase::TlsOffsetEntry | RelocationBase::TlsOffset | RelocationBase::Previous, _) => {
                return Err(refuse());
            }
        };
        let origin = match fixup.kind.origin {
            RelocationOrigin::Zero => 0,
            RelocationOrigin::Place => place.ok_or_else(refuse)?,
            RelocationOrigin::Got => table,
        };
        Ok(base.wrapping_add(fixup.addend as usize).wrapping_sub(origin) as isize as i64)
    }
}
