//! Fills the sections of a [`Plan`] with bytes.
//!
//! Compiled functions go in, in module order, and a [`Unit`] comes out. Variables are filled last, when the place of
//! every block is known. Then each relative field whose target lies in its own section for good is settled.

use object::elf;
use rustc_hash::FxHashMap;

use super::check::{data_relocation, max_size};
use super::debug::DebugSections;
use super::names::has_local_alias;
use super::unwind::{Pointer, UnwindTable};
use super::{Contents, Extent, Fixup, Local, LocalId, Location, Plan, Section, SectionId, SharedData, Target, Unit};
use crate::emit::{Code, LocalData};
use crate::error::{Error, Result};
use crate::index::IdVec;
use crate::ir::{Block, GlobalId, GlobalKind, Place, Reference, Symbol, Variable};
use crate::options::Output;
use crate::target::exception_index::{self, Entry};
use crate::target::{RelocationBase, RelocationOrigin, UnwindFormat};

pub struct Builder<'a> {
    pub(super) unit: Unit<'a>,
    unwind: UnwindTable,
    shared: SharedData<LocalId>,
    /// What each global means to code and to relative fields: its local alias, if it has one.
    nearest: IdVec<GlobalId, Target>,
    runtime: FxHashMap<&'static str, Target>,
    blocks: FxHashMap<(GlobalId, Block), Target>,
    /// The word that holds each personality's address.
    personalities: FxHashMap<GlobalId, Location>,
    /// The constants and jump tables of the function being added.
    data: Vec<LocalId>,
    debug: Option<DebugSections>,
}

impl<'a> Builder<'a> {
    pub fn new(plan: Plan<'a>) -> Self {
        let module = plan.session.module;
        let (mut globals, mut nearest) = (IdVec::default(), IdVec::default());
        globals.reset(module.globals.len(), None);
        let target = |id| if has_local_alias(module, id) { Target::Definition(id) } else { Target::Global(id) };
        nearest.extend(module.globals.ids().map(target));
        let unwind = UnwindTable::new(&plan.session.machine.object);
        let (contents, locals, named) = Default::default();
        let unit =
            Unit { plan, contents, globals, locals, named, imports: Vec::new(), unwind: None, markers: Vec::new() };
        let (shared, runtime, blocks, personalities, data) = Default::default();
        Self { unit, unwind, shared, nearest, runtime, blocks, personalities, data, debug: None }
    }

    pub fn add_function(&mut self, id: GlobalId, code: &Code) -> Result<()> {
        let placed = self.place_function(id, code).and_then(|()| {
            code.statements.iter().try_for_each(|(offset, assembled)| {
                let start = self.unit.globals[id].expect("the function is placed").start;
                self.add_assembled(
                    assembled,
                    Some((id, Location { offset: start.offset + u64::from(*offset), ..start })),
                )
            })
        });
        placed.map_err(|error| self.unit.plan.blame(error, id))
    }

    /// Adds everything but the functions, all of which are in by now.
    pub fn finish(mut self) -> Result<Unit<'a>> {
        for (id, variable) in self.unit.plan.variables() {
            self.place_variable(id, variable).map_err(|error| self.unit.plan.blame(error, id))?;
        }
        self.place_aliases();
        for (id, variable) in self.unit.plan.variables() {
            self.fill_variable(id, variable).map_err(|error| self.unit.plan.blame(error, id))?;
        }
        self.fill_structors()?;
        self.join_named()?;
        self.fill_unwind_table()?;
        self.debug.take().map_or(Ok(()), |debug| debug.add_to(&mut self.unit))?;
        self.unit.contents.resize_with(self.unit.plan.sections.len(), Contents::default);
        self.unit.contents.ids().try_for_each(|section| self.settle(section))?;
        Ok(self.unit)
    }

    pub(super) fn reserve(&mut self, section: SectionId, size: u64, align_log2: u8) -> Result<Location> {
        let Unit { plan, contents, .. } = &mut self.unit;
        contents.resize_with(plan.sections.len(), Contents::default);
        let limit = max_size(&plan.session.machine.object);
        if contents[section].size.saturating_add(size) > limit {
            return Err(Error::unsupported("a section that fills half of the address space"));
        }
        Ok(Location { section, offset: contents[section].reserve(size, plan.align_log2(section, align_log2)) })
    }

    fn append(&mut self, section: SectionId, bytes: &[u8], align_log2: u8) -> Result<Location> {
        let start = self.reserve(section, bytes.len() as u64, align_log2)?;
        self.unit.contents[section].write(start.offset, bytes);
        Ok(start)
    }

    fn place_function(&mut self, id: GlobalId, code: &Code) -> Result<()> {
        let session = self.unit.plan.session;
        let section = self.unit.plan.home(id).expect("every function has a section");
        let size = code.bytes.len() as u64;
        let gap = self.reserve(section, 0, 0)?.offset;
        let align_log2 = code.align_log2.max(session.module.globals[id].align_log2);
        let mut first = None;
        if let Some((zeros, prefix)) = code.prefix(align_log2) {
            first = Some(self.reserve(section, zeros, align_log2)?);
            self.append(section, &prefix, 0)?;
        }
        let start = self.append(section, &code.bytes, align_log2)?;
        self.fill_gap(section, gap, first.unwrap_or(start).offset);
        self.unit.globals[id] = Some(Extent { start, size });
        self.unit.plan.use_features(code.features);
        let format = &session.machine.object;
        if let Some(lines) = code.lines.as_ref().filter(|_| session.options.output != Output::Memory) {
            let debug = self.debug.get_or_insert_with(|| DebugSections::new(format, id, lines));
            debug.add_function(id, section, code.bytes.len(), lines);
        }
        self.mark(start, 0, format.code_marker);
        for range in &code.data_ranges {
            self.mark(start, range.start, format.data_marker);
            if u64::from(range.end) < size {
                self.mark(start, range.end, format.code_marker);
            }
        }

        // An exception index goes first, since the table of handlers follows its entry.
        if format.unwind_format == UnwindFormat::ExceptionIndex {
            self.add_to_index(id, section, code)?;
        }
        self.data.clear();
        for (index, data) in (0..).zip(&code.data) {
            let is_handlers = code.handlers.is_some_and(|handlers| handlers.table == index);
            let local = self.place_data(id, index, data, is_handlers)?;
            self.data.push(local);
        }
        for (index, data) in code.data.iter().enumerate() {
            let start = self.unit.locals[self.data[index]].location;
            for &Reference { offset, size, target, minus, addend } in &data.references {
                let target = self.target(id, code, target);
                let minus = minus.map(|minus| self.target(id, code, minus));
                self.refer(id, start, Reference { offset, size, target, minus, addend })?;
            }
        }
        let mut previous = 0;
        for relocation in &code.relocations {
            let (target, addend) = if relocation.kind.base == RelocationBase::Previous {
                let location = Location { section, offset: start.offset + u64::from(previous) };
                (
                    Target::Local(self.unit.locals.add(Local {
                        location,
                        function: id,
                        symbol: Symbol::Label(previous),
                    })),
                    0,
                )
            } else {
                (self.target(id, code, relocation.symbol), relocation.addend)
            };
            let offset = start.offset + u64::from(relocation.offset);
            self.unit.contents[section].fixups.push(Fixup { offset, kind: relocation.kind, target, addend, owner: id });
            previous = relocation.offset;
        }
        for &(block, label) in &code.exported_blocks {
            let target = self.target(id, code, Symbol::Label(label));
            self.blocks.insert((id, block), target);
        }
        if let (UnwindFormat::CallFrames, Some(rows)) = (format.unwind_format, &code.unwind) {
            let personality = code.handlers.map(|handlers| self.personality(handlers.personality)).transpose()?;
            let table = code.handlers.map(|handlers| Target::Local(self.data[handlers.table as usize]));
            self.unwind.add(id, code.bytes.len(), rows, personality.zip(table));
        }
        Ok(())
    }

    /// The word that holds a personality's address.
    fn personality(&mut self, routine: GlobalId) -> Result<Location> {
        if let Some(&known) = self.personalities.get(&routine) {
            return Ok(known);
        }
        let section = self.unit.plan.personalities_section();
        let pointer = self.append_pointer(section, routine)?;
        self.personalities.insert(routine, pointer);
        Ok(pointer)
    }

    fn append_pointer(&mut self, section: SectionId, function: GlobalId) -> Result<Location> {
        let size = self.unit.plan.session.machine.object.word_bytes;
        let start = self.append(section, &[0; 8][..size.into()], size.ilog2() as u8)?;
        let field = Reference { offset: 0, size, target: Target::Global(function), minus: None, addend: 0 };
        self.refer(function, start, field).map(|()| start)
    }

    /// Puts a marker, if the target has such, in place of any earlier one at `offset` from `start`.
    pub(super) fn mark(&mut self, start: Location, offset: u32, marker: &'static str) {
        if !marker.is_empty() {
            let place = Location { offset: start.offset + u64::from(offset), ..start };
            self.unit.markers.pop_if(|last| last.0 == place);
            self.unit.markers.push((place, marker));
        }
    }

    /// Adds the function `owner`, which lies in `home`, to that section's exception index.
    fn add_to_index(&mut self, owner: GlobalId, home: SectionId, code: &Code) -> Result<()> {
        let entry = Entry::of(code)?;
        let plan = &mut self.unit.plan;
        let index = plan.section(Section {
            kind: elf::SectionType(plan.session.machine.object.unwind_section_type),
            flags: elf::SHF_ALLOC | elf::SHF_LINK_ORDER,
            link: Some(home),
            ..plan.sections[home].companion(exception_index::INDEX_SECTION)
        });
        let inline = if let [word] = entry.words[..] { Some(word) } else { None };
        let offset = self.append(index, [0, inline.unwrap_or(0)].map(u32::to_le_bytes).as_flattened(), 2)?.offset;
        let function =
            Fixup { offset, kind: &exception_index::DISTANCE, target: Target::Definition(owner), addend: 0, owner };
        self.unit.contents[index].fixups.push(function);
        if let Some(reader) = entry.reader {
            let target = self.runtime(reader);
            self.unit.contents[index].fixups.push(Fixup { kind: &exception_index::DEPENDENCE, target, ..function });
        }
        if inline.is_none() {
            let table = self.unit.plan.exception_table(home);
            let bytes: Vec<_> = entry.words.iter().flat_map(|word| word.to_le_bytes()).collect();
            let (target, addend) = (Target::Section(table), self.append(table, &bytes, 2)?.offset as i64);
            self.unit.contents[index].fixups.push(Fixup { offset: offset + 4, target, addend, ..function });
            let personality = code.handlers.map(|handlers| Target::Global(handlers.personality));
            let (offset, kind) = (addend as u64, &exception_index::ROUTINE);
            let fixup = personality.map(|target| Fixup { offset, kind, target, ..function });
            self.unit.contents[table].fixups.extend(fixup);
        }
        Ok(())
    }

    /// Fills the padding before a function, unless it is so long that it is not stored.
    fn fill_gap(&mut self, section: SectionId, start: u64, end: u64) {
        let fill = self.unit.plan.session.machine.object.code_fill;
        let Some(run) = self.unit.contents[section].runs.last_mut().filter(|run| run.offset <= start) else { return };
        let gap = &mut run.bytes[(start - run.offset) as usize..(end - run.offset) as usize];
        gap.iter_mut().rev().zip(fill.iter().rev().cycle()).for_each(|(byte, fill)| *byte = *fill);
    }

    fn place_data(&mut self, function: GlobalId, index: u32, data: &LocalData, is_handlers: bool) -> Result<LocalId> {
        let section = if is_handlers {
            self.unit.plan.handlers_section(function)
        } else if let Some(earlier) = self.shared.share(data, self.unit.locals.next_id()) {
            return Ok(earlier);
        } else {
            self.unit.plan.data_section(function, data)
        };
        let location = self.append(section, &data.bytes, data.align_log2)?;
        Ok(self.unit.locals.add(Local { location, function, symbol: Symbol::Data(index) }))
    }

    /// What `symbol` means in the function being added.
    fn target(&mut self, function: GlobalId, code: &Code, symbol: Symbol) -> Target {
        let unit = &mut self.unit;
        match symbol {
            Symbol::Global(id) => self.nearest[id],
            Symbol::Data(index) => Target::Local(self.data[index as usize]),
            Symbol::Label(label) => {
                let mut location = unit.globals[function].expect("the function is placed first").start;
                location.offset += u64::from(code.labels[label as usize]);
                Target::Local(unit.locals.add(Local { location, function, symbol }))
            }
            Symbol::Runtime(name) => self.runtime(name),
        }
    }

    fn runtime(&mut self, name: &'static str) -> Target {
        let unit = &mut self.unit;
        *self.runtime.entry(name).or_insert_with(|| {
            unit.plan.symbol(name.as_bytes()).map(Target::Global).unwrap_or_else(|| {
                unit.imports.push(name);
                Target::Import(unit.imports.len() as u32 - 1)
            })
        })
    }

    /// Leaves a field of the data at `start` to the linker. What it subtracts must lie in the data's own section.
    fn refer(&mut self, owner: GlobalId, start: Location, field: Reference<Target>) -> Result<()> {
        let offset = start.offset + field.offset;
        let (origin, distance) = match field.minus.map(|minus| self.unit.location(minus)) {
            None => (RelocationOrigin::Zero, 0),
            Some(Some(minus)) if minus.section == start.section => {
                (RelocationOrigin::Place, offset.wrapping_sub(minus.offset) as i64)
            }
            Some(_) => return Err(Error::internal("a field subtracts an address in another section")),
        };
        let kind = data_relocation(&self.unit.plan.session.machine.object, field.size, origin)?;
        let fixup = Fixup { offset, kind, target: field.target, addend: field.addend.wrapping_add(distance), owner };
        self.unit.contents[start.section].fixups.push(fixup);
        Ok(())
    }

    fn place_variable(&mut self, id: GlobalId, variable: &Variable) -> Result<()> {
        let Some(section) = self.unit.plan.home(id) else { return Ok(()) };
        let start = self.reserve(section, variable.size, self.unit.plan.session.module.globals[id].align_log2)?;
        self.unit.globals[id] = Some(Extent { start, size: variable.size });
        if self.unit.plan.sections[section].has(elf::SHF_EXECINSTR) {
            self.mark(start, 0, self.unit.plan.session.machine.object.data_marker);
        }
        if self.unit.plan.sections[section].is_zeros() {
            return Ok(());
        }
        // Fields are stored too, in order of offset, so that they can be filled later.
        let contents = &mut self.unit.contents[section];
        let mut pieces = variable.pieces.iter().peekable();
        for field in &variable.references {
            while let Some(piece) = pieces.next_if(|piece| piece.offset <= field.offset) {
                contents.write(start.offset + piece.offset, &piece.bytes);
            }
            contents.write(start.offset + field.offset, &[0; 8][..field.size.into()]);
        }
        pieces.for_each(|piece| contents.write(start.offset + piece.offset, &piece.bytes));
        Ok(())
    }

    fn place_aliases(&mut self) {
        let (globals, extents) = (&self.unit.plan.session.module.globals, &mut self.unit.globals);
        for id in globals.ids() {
            if let GlobalKind::Alias { target, offset, size } = globals[id].kind {
                extents[id] = extents[target].map(|whole| Extent {
                    start: Location { offset: whole.start.offset.wrapping_add_signed(offset), ..whole.start },
                    size: if (offset, size) == (0, 0) { whole.size } else { size },
                });
            }
        }
        for id in globals.ids() {
            if let GlobalKind::Indirect { resolver } = globals[id].kind {
                extents[id] = extents[resolver];
            }
        }
    }

    fn fill_variable(&mut self, id: GlobalId, variable: &Variable) -> Result<()> {
        let Some(Extent { start, .. }) = self.unit.globals[id] else { return Ok(()) };
        for field in &variable.references {
            let &Reference { offset, size, addend, .. } = field;
            let target = self.place(field.target, field.minus.is_some())?;
            let minus = field.minus.map(|minus| self.place(minus, true)).transpose()?;
            let is_fixed = field.minus.is_some_and(|minus| self.unit.plan.is_fixed_distance(field.target, minus));
            match (self.unit.location(target), minus.and_then(|minus| self.unit.location(minus))) {
                (Some(to), Some(from)) if is_fixed => {
                    let value = (to.offset.wrapping_sub(from.offset) as i64).wrapping_add(addend);
                    if size < 8 && !(-1..=1).contains(&(value >> (size * 8 - 1))) {
                        return Err(Error::unsupported(format_args!(
                            "a distance of {value} in a field of {size} bytes"
                        )));
                    }
                    let bytes = self.unit.contents[start.section].bytes_at(start.offset + offset);
                    bytes[..size.into()].copy_from_slice(&value.to_le_bytes()[..size.into()]);
                }
                _ => self.refer(id, start, Reference { offset, size, target, minus, addend })?,
            }
        }
        Ok(())
    }

    /// What `place` means in a variable. Only a `relative` field needs a global's local alias.
    fn place(&self, place: Place, relative: bool) -> Result<Target> {
        match place {
            Place::Global(id) if relative => Ok(self.nearest[id]),
            Place::Global(id) => Ok(Target::Global(id)),
            Place::Block(function, block) => {
                let target = self.blocks.get(&(function, block)).copied();
                target.ok_or_else(|| Error::invalid("the address of a block that its function does not have"))
            }
        }
    }

    fn fill_structors(&mut self) -> Result<()> {
        let mut structors = self.unit.plan.structors.clone().into_iter();
        structors.try_for_each(|(section, function)| self.append_pointer(section, function).map(drop))
    }

    fn fill_unwind_table(&mut self) -> Result<()> {
        let table = self.unwind.encode()?;
        if table.fields.is_empty() {
            return Ok(());
        }
        let format = &self.unit.plan.session.machine.object;
        let section = self.unit.plan.section(Section::call_frames(format));
        let start = self.append(section, &table.bytes.into_vec(), format.word_bytes.ilog2() as u8)?.offset;
        let kind = data_relocation(format, UnwindTable::POINTER_SIZE, RelocationOrigin::Place)?;
        let fixup = |&(offset, Pointer { target, addend, owner })| Fixup {
            offset: start + offset,
            kind,
            target,
            addend,
            owner,
        };
        self.unit.contents[section].fixups.extend(table.fields.iter().map(fixup));
        self.unit.unwind = Some(section);
        Ok(())
    }

    /// Fills the fields of `section` that need no linker. A pair stays whole: the linker looks the first up.
    fn settle(&mut self, section: SectionId) -> Result<()> {
        let mut fixups = std::mem::take(&mut self.unit.contents[section].fixups);
        let pairs = fixups.windows(2).filter(|pair| pair[1].kind.base == RelocationBase::Previous);
        let mut paired = pairs.map(|pair| pair[0].offset).collect::<Vec<_>>().into_iter().peekable();
        fixups.retain(|fixup| {
            let is_relative = paired.next_if_eq(&fixup.offset).is_none()
                && fixup.kind.origin == RelocationOrigin::Place
                && matches!(fixup.kind.base, RelocationBase::Symbol | RelocationBase::Callee);
            let target = self.unit.final_location(fixup.target).filter(|to| is_relative && to.section == section);
            let Some(target) = target else { return true };
            let value = (target.offset.wrapping_sub(fixup.offset) as i64).wrapping_add(fixup.addend);
            // A callee that is out of reach stays the linker's, which can add a stub.
            super::patch(self.unit.contents[section].bytes_at(fixup.offset), fixup.kind, value).is_err()
        });
        self.unit.contents[section].fixups = fixups;
        Ok(())
    }
}
