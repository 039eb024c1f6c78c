//! Which section each part of a module lies in.
//!
//! A module goes in, and is refused if no object can express it. Every section that holds a global is settled
//! before the first function is compiled; only those of functions' own constants are added later.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use object::elf;
use rustc_hash::FxHashMap;

use super::names::{definition, global_name};
use super::sections::{self, DEFAULT_PRIORITY, Section, SectionId, Standard};
use super::{StatedAttribute, check};
use crate::emit::LocalData;
use crate::error::{Error, Result};
use crate::index::IdVec;
use crate::ir::{Comdat, ComdatId, GlobalId, GlobalKind, Linkage, Place, Structor, Variable};
use crate::options::Output;
use crate::pipeline::Session;
use crate::target::{Features, UnwindFormat, exception_index};

pub struct Plan<'a> {
    pub session: Session<'a>,
    pub sections: IdVec<SectionId, Section>,
    /// The entries of the constructor and destructor tables, in order.
    pub structors: Vec<(SectionId, GlobalId)>,
    /// The features of all functions so far, if there is one.
    pub(super) used_features: Option<Features>,
    /// The build attributes that assembly text states, in order.
    pub(super) stated_attributes: Vec<(u32, StatedAttribute)>,
    /// The groups that only assembly text has. Their numbers follow those of the module's.
    groups: Vec<Comdat>,
    /// All groups by name, once assembly text has named one.
    group_ids: FxHashMap<Box<[u8]>, ComdatId>,
    /// Finds a section by all but its being writable, so that a named one can mix constants and variables.
    section_ids: FxHashMap<Section, SectionId>,
    homes: IdVec<GlobalId, SectionId>,
    symbols: FxHashMap<Cow<'a, [u8]>, GlobalId>,
}

impl<'a> Plan<'a> {
    pub fn new(session: Session<'a>) -> Result<Self> {
        let module = session.module;
        let mut plan = Self {
            session,
            sections: IdVec::default(),
            structors: Vec::new(),
            used_features: None,
            stated_attributes: Vec::new(),
            groups: Vec::new(),
            group_ids: FxHashMap::default(),
            section_ids: FxHashMap::default(),
            homes: IdVec::default(),
            symbols: FxHashMap::with_capacity_and_hasher(module.globals.len(), Default::default()),
        };
        if session.machine.object.protection_property == 0 && plan.property_note().is_some() {
            return Err(Error::unsupported(format_args!("`cf-protection` on {}", session.machine.name)));
        }
        plan.section(sections::TEXT.into());
        for id in module.globals.ids() {
            plan.place(id).map_err(|error| plan.blame(error, id))?;
        }
        for (id, variable) in plan.variables() {
            let checked = variable.references.iter().try_for_each(|field| check::reference(&plan, id, field));
            checked.map_err(|error| plan.blame(error, id))?;
        }
        if module.comdats.iter().any(|comdat| comdat.name.is_empty() || comdat.name.contains(&0)) {
            return Err(Error::invalid("a comdat has a name that ELF cannot hold"));
        }
        plan.place_structors(&module.constructors, sections::CONSTRUCTORS);
        plan.place_structors(&module.destructors, sections::DESTRUCTORS);
        Ok(plan)
    }

    /// The section of a function or variable, or of the one that an alias names. Common variables have none.
    pub fn home(&self, id: GlobalId) -> Option<SectionId> {
        Some(self.homes[definition(self.session.module, id)]).filter(|&home| home != SectionId::NONE)
    }

    pub(super) fn home_of(&self, place: Place) -> Option<SectionId> {
        let (Place::Global(id) | Place::Block(id, _)) = place;
        self.home(id)
    }

    /// Whether `target` lies at a distance from `origin` that no linker changes.
    pub(super) fn is_fixed_distance(&self, target: Place, origin: Place) -> bool {
        let replaceable =
            matches!(target, Place::Global(id) if self.session.module.globals[id].linkage == Linkage::Weak);
        let home = self.home_of(target).filter(|&home| self.sections[home].entry_size == 0);
        !replaceable && home.is_some() && home == self.home_of(origin)
    }

    /// The name of the file symbol: the source's, without its folder.
    pub fn file_name(&self) -> &'a [u8] {
        self.session.module.source_name.rsplit(|byte| matches!(byte, b'/' | 0)).next().unwrap_or_default()
    }

    /// The global whose symbol has this name.
    pub fn symbol(&self, name: &[u8]) -> Option<GlobalId> {
        self.symbols.get(name).copied()
    }

    pub fn comdat(&self, id: ComdatId) -> &Comdat {
        let own = &self.session.module.comdats;
        own.get(id.0 as usize).unwrap_or_else(|| &self.groups[id.0 as usize - own.len()])
    }

    pub fn comdat_count(&self) -> usize {
        self.session.module.comdats.len() + self.groups.len()
    }

    /// The group with this name, which is made if the module has none.
    pub(super) fn group(&mut self, name: &[u8], deduplicate: bool) -> ComdatId {
        let (own, next) = (&self.session.module.comdats, ComdatId(self.comdat_count() as u32));
        if self.group_ids.is_empty() {
            self.group_ids.extend(own.ids().map(|id| (own[id].name.clone(), id)));
        }
        *self.group_ids.entry(name.into()).or_insert_with(|| {
            self.groups.push(Comdat { name: name.into(), deduplicate });
            next
        })
    }

    /// The variables that the module defines, in order.
    pub fn variables(&self) -> impl Iterator<Item = (GlobalId, &'a Variable)> + use<'a> {
        let globals = &self.session.module.globals;
        globals.ids().filter_map(move |id| match &globals[id].kind {
            GlobalKind::Variable(variable) => Some((id, variable)),
            _ => None,
        })
    }

    /// Says that `error` is about `id`, if that is a global.
    pub fn blame(&self, error: Error, id: GlobalId) -> Error {
        let Some(global) = self.session.module.globals.get(id.0 as usize) else { return error };
        let what = match global.kind {
            GlobalKind::Function | GlobalKind::ExternalFunction => "function",
            GlobalKind::Variable(_) | GlobalKind::ExternalVariable => "variable",
            GlobalKind::Alias { .. } => "alias",
            GlobalKind::Indirect { .. } => "ifunc",
        };
        error.within(
            what,
            &if global.name.is_empty() { global_name(self.session.module, id) } else { (*global.name).into() },
        )
    }

    /// The section of one of `function`'s constants, jump tables or pointers.
    pub fn data_section(&mut self, function: GlobalId, data: &LocalData) -> SectionId {
        if data.references.is_empty() {
            let merged = Section::for_constant(data.bytes.len() as u64, data.align_log2);
            return self.section(merged.unwrap_or_else(|| sections::READ_ONLY.into()));
        }
        let is_relative = data.references.iter().all(|field| field.minus.is_some());
        self.section_of(function, if is_relative { sections::READ_ONLY } else { self.for_pointers() })
    }

    /// The section of `function`'s table of handlers.
    pub fn handlers_section(&mut self, function: GlobalId) -> SectionId {
        match (self.session.machine.object.unwind_format, self.home(function)) {
            (UnwindFormat::ExceptionIndex, Some(home)) => self.exception_table(home),
            _ => self.section_of(function, sections::HANDLERS),
        }
    }

    /// The section for what does not fit in the exception index of the code in `home`.
    pub(super) fn exception_table(&mut self, home: SectionId) -> SectionId {
        self.section(self.sections[home].companion(exception_index::TABLE_SECTION))
    }

    /// The section of the words that hold the personalities' addresses.
    pub fn personalities_section(&mut self) -> SectionId {
        self.section(self.for_pointers().into())
    }

    fn for_pointers(&self) -> Standard {
        if self.session.options.is_pic() { sections::RELOCATED } else { sections::READ_ONLY }
    }

    /// A section that the linker keeps or drops with `function`.
    fn section_of(&mut self, function: GlobalId, kind: Standard) -> SectionId {
        self.section(Section::from(kind).owned_by(self.session, function, self.session.options.function_sections))
    }

    /// The alignment of something in `section` that asks for `align_log2`.
    pub fn align_log2(&self, section: SectionId, align_log2: u8) -> u8 {
        align_log2.max(self.sections[section].entry_size.max(1).ilog2() as u8)
    }

    pub(super) fn section(&mut self, section: Section) -> SectionId {
        let key = Section { flags: section.flags | elf::SHF_WRITE, ..section.clone() };
        match self.section_ids.entry(key) {
            Entry::Vacant(entry) => *entry.insert(self.sections.add(section)),
            Entry::Occupied(entry) => {
                self.sections[*entry.get()].flags |= section.flags;
                *entry.get()
            }
        }
    }

    fn place(&mut self, id: GlobalId) -> Result<()> {
        let module = self.session.module;
        let global = &module.globals[id];
        check::global(self.session, id)?;
        if self.symbols.insert(global_name(module, id), id).is_some() {
            return Err(Error::invalid("another symbol has the same name"));
        }
        let home = match &global.kind {
            GlobalKind::Variable(_) if global.linkage == Linkage::Common => match self.session.options.output {
                Output::Memory => self.section(sections::ZEROS.into()),
                Output::Object | Output::Assembly => SectionId::NONE,
            },
            GlobalKind::Function | GlobalKind::Variable(_) => {
                let section = Section::for_global(self.session, id)?;
                if section.is_zeros()
                    && !matches!(&global.kind, GlobalKind::Variable(variable) if sections::is_all_zeros(variable))
                {
                    let name = section.name.escape_ascii();
                    return Err(Error::invalid(format_args!("the section `{name}` holds only zeros")));
                }
                self.section(section)
            }
            _ => SectionId::NONE,
        };
        self.homes.add(home);
        Ok(())
    }

    fn place_structors(&mut self, structors: &[Structor], table: Standard) {
        let module = self.session.module;
        let mut sorted = structors.to_vec();
        sorted.sort_by_key(|structor| structor.priority);
        for Structor { priority, function, associated } in sorted {
            let associated = associated.map(|id| &module.globals[definition(module, id)]);
            // Whichever module defines the associated global also runs its initializer.
            if associated.is_some_and(|global| !global.is_defined()) {
                continue;
            }
            let mut section = Section { comdat: associated.and_then(|global| global.comdat), ..table.into() };
            if priority != DEFAULT_PRIORITY {
                section = section.with_suffix(priority.to_string().as_bytes());
            }
            let section = self.section(section);
            self.structors.push((section, function));
        }
    }
}

/// The constants that functions have asked for so far, each known by a `T`.
pub struct SharedData<T>(FxHashMap<(Vec<u8>, u8), T>);

impl<T: Copy> SharedData<T> {
    /// Gives an earlier constant that can stand for `data`. If there is none, `data` is known as `new` from now on.
    pub fn share(&mut self, data: &LocalData, new: T) -> Option<T> {
        if !data.references.is_empty() {
            return None;
        }
        match self.0.entry((data.bytes.clone(), data.align_log2)) {
            Entry::Occupied(entry) => Some(*entry.get()),
            Entry::Vacant(entry) => {
                entry.insert(new);
                None
            }
        }
    }
}

impl<T> Default for SharedData<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}
