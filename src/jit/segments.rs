//! Where in one mapping each section of a unit goes, and the tables that linking adds.
//!
//! The order is stubs, code, constants with the offset table, variables, and zeros last, so that a huge zero
//! variable puts nothing else out of reach. Thread-locals are laid out apart, as each thread's copy has them.
//! Sections of one name lie together, in the order in which they were made.

use std::ops::Range;

use object::elf;
use rustc_hash::FxHashMap;

use super::Imports;
use super::memory::PAGE;
use crate::error::{Error, Result};
use crate::index::IdVec;
use crate::ir::GlobalKind;
use crate::layout::{Location, Section, SectionId, Target, Unit};
use crate::target::{FormId, Machine, RelocationBase};

pub(super) const WORD: usize = size_of::<usize>();

/// No address takes a longer stub than this one.
pub(crate) const FAR_ADDRESS: u64 = usize::MAX as u64 / 2;

/// An unwinder reads entries until it meets this many zeros.
pub(super) const UNWIND_TERMINATOR: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Code,
    Constant,
    Variable,
    Zeros,
    PerThread,
}

/// A stretch of memory that grows at its end.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub size: usize,
    pub align: usize,
}

impl Area {
    fn add(&mut self, size: u64, align: usize) -> Result<usize> {
        let start = self.size.next_multiple_of(align);
        let end = (start as u64).checked_add(size).and_then(|end| isize::try_from(end).ok());
        self.size = end.ok_or_else(|| Error::system("the program does not fit in memory"))? as usize;
        self.align = self.align.max(align);
        Ok(start)
    }
}

pub(super) struct Segments {
    pub whole: Area,
    pub per_thread: Area,
    /// The stubs and the code, in whole pages.
    pub code: Range<usize>,
    /// The offset table and the constants, in whole pages.
    pub constants: Range<usize>,
    /// Each section's offset in `whole`, or in `per_thread`.
    pub sections: IdVec<SectionId, usize>,
    pub stub_size: usize,
    /// The offset of the jump to each imported callee and each ifunc.
    pub stubs: FxHashMap<Target, usize>,
    /// The offset of each word that holds an address, and of each pair that describes a thread-local.
    pub entries: FxHashMap<Target, usize>,
}

/// The room for a jump to anywhere.
pub(super) fn stub_size(machine: &Machine) -> Result<usize> {
    if machine.hooks.far_jump == FormId::NONE {
        return Err(Error::unsupported("running code in memory, on a draft where nothing serves `far_jump`"));
    }
    Ok((machine.far_jump)(FAR_ADDRESS).len().next_multiple_of(8))
}

/// Whether the address of `target` comes from outside the unit.
pub(super) fn is_imported(unit: &Unit<'_>, imports: &dyn Imports, target: Target) -> bool {
    unit.location(target).is_none() || matches!(target, Target::Global(id) if imports.replaces(id))
}

impl Segments {
    pub fn new(unit: &Unit<'_>, imports: &dyn Imports) -> Result<Self> {
        let session = unit.plan.session;
        let order = order(&unit.plan.sections)?;
        let mut this = Self {
            whole: Area { size: 0, align: PAGE },
            per_thread: Area { size: 0, align: 1 },
            code: 0..0,
            constants: 0..0,
            sections: IdVec::default(),
            stub_size: stub_size(session.machine)?,
            stubs: FxHashMap::default(),
            entries: FxHashMap::default(),
        };
        this.sections.reset(order.len(), 0);
        let fixups = || unit.contents.iter().flat_map(|contents| &contents.fixups);

        let globals = &session.module.globals;
        let indirect = globals.ids().filter(|&id| matches!(globals[id].kind, GlobalKind::Indirect { .. }));
        let calls = fixups().filter(|fixup| fixup.kind.base == RelocationBase::Callee).map(|fixup| fixup.target);
        for target in indirect.map(Target::Global).chain(calls.filter(|&callee| is_imported(unit, imports, callee))) {
            if !this.stubs.contains_key(&target) {
                this.stubs.insert(target, this.whole.add(this.stub_size as u64, 1)?);
            }
        }
        this.add_sections(unit, &order, Class::Code)?;
        this.code = 0..this.whole.add(0, PAGE)?;

        for fixup in fixups() {
            let words = match fixup.kind.base {
                RelocationBase::GotEntry => 1,
                RelocationBase::TlsDescriptor => 2,
                _ => continue,
            };
            if !this.entries.contains_key(&fixup.target) {
                this.entries.insert(fixup.target, this.whole.add((words * WORD) as u64, WORD)?);
            }
        }
        this.add_sections(unit, &order, Class::Constant)?;
        this.constants = this.code.end..this.whole.add(0, PAGE)?;
        for class in [Class::Variable, Class::Zeros, Class::PerThread] {
            this.add_sections(unit, &order, class)?;
        }
        Ok(this)
    }

    pub fn offset(&self, location: Location) -> usize {
        self.sections[location.section].wrapping_add(location.offset as usize)
    }

    fn add_sections(&mut self, unit: &Unit<'_>, order: &[(Class, SectionId, SectionId)], class: Class) -> Result<()> {
        let area = if class == Class::PerThread { &mut self.per_thread } else { &mut self.whole };
        for &(_, _, id) in order.iter().filter(|entry| entry.0 == class) {
            let contents = &unit.contents[id];
            let size = contents.size + if unit.unwind == Some(id) { UNWIND_TERMINATOR } else { 0 };
            self.sections[id] = area.add(size, 1 << contents.align_log2)?;
        }
        Ok(())
    }
}

/// Sorts the sections by class, and then by the first section that has their name.
fn order(sections: &IdVec<SectionId, Section>) -> Result<Vec<(Class, SectionId, SectionId)>> {
    let mut names = FxHashMap::default();
    for id in sections.ids() {
        names.entry(&sections[id].name).or_insert((id, false)).1 |= class(&sections[id])? == Class::Variable;
    }
    let place = |id| {
        let (first, has_variables) = names[&sections[id].name];
        let class = class(&sections[id])?;
        Ok((if class == Class::Constant && has_variables { Class::Variable } else { class }, first, id))
    };
    let mut order = sections.ids().map(place).collect::<Result<Vec<_>>>()?;
    order.sort_unstable();
    Ok(order)
}

fn class(section: &Section) -> Result<Class> {
    let refuse =
        |why| Error::unsupported(format_args!("the section `{}` in memory: {why}", section.name.escape_ascii()));
    let stem = section.name.split(|&byte| byte == b'.').take(2).collect::<Vec<_>>();
    Ok(match (section.has(elf::SHF_EXECINSTR), section.has(elf::SHF_WRITE)) {
        _ if matches!(stem[..], [b"", b"ctors" | b"dtors" | b"init" | b"fini"]) => {
            return Err(refuse("only a linker makes it run"));
        }
        (true, true) => return Err(refuse("it is writable and executable")),
        (true, false) => Class::Code,
        _ if section.has(elf::SHF_TLS) => Class::PerThread,
        _ if section.is_zeros() => Class::Zeros,
        _ if section.is_constant() => Class::Constant,
        _ => Class::Variable,
    })
}
