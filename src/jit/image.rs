//! A unit that is linked into this process.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::Arc;

use object::elf::{self, SectionType};
use rustc_hash::FxHashMap;

use super::Startup;
use super::link::Linker;
use super::memory::{Access, Memory};
use super::segments::WORD;
use super::tls::Storage;
use crate::error::Result;
use crate::ir::{GlobalId, GlobalKind};
use crate::layout::{SectionId, Target, Unit};
use crate::target::native::{self, Registration};

/// What an image gets from outside.
pub trait Imports {
    /// Whether the code reaches a function that the unit defines by the address that `find` gives.
    fn replaces(&self, _id: GlobalId) -> bool {
        false
    }

    /// The address of one of the module's globals, or else of what the runtime or assembly text names.
    fn find(&mut self, global: Option<GlobalId>, name: &CStr) -> Result<Option<usize>>;
}

/// Code and data in memory. Dropping it unmaps them.
pub struct Image {
    /// Dropped before the memory that they describe.
    _unwinding: Vec<Registration>,
    memory: Memory,
    code: Range<usize>,
    far_jump: fn(u64) -> Vec<u8>,
    /// The address of each global that the unit defines, but for thread-locals.
    addresses: FxHashMap<GlobalId, usize>,
    /// For each ifunc that is not bound yet, the offset of its stub and the address of its resolver.
    unbound: Vec<(usize, usize)>,
    pub(crate) startup: Startup,
    _thread_locals: Vec<Arc<Storage>>,
}

impl Image {
    /// Links a unit that was compiled for memory.
    pub fn link(unit: &Unit<'_>, imports: &mut dyn Imports) -> Result<Self> {
        let mut linker = Linker::new(unit, imports)?;
        let thread_locals = linker.fill()?;
        let globals = &unit.plan.session.module.globals;
        let placed = || globals.ids().filter(|&id| globals[id].is_defined() && globals[id].thread_local.is_none());
        let own = |id| if imports.replaces(id) { Target::Definition(id) } else { Target::Global(id) };
        let addresses = placed().map(|id| (id, linker.address(own(id)))).collect();
        let unbound = placed().filter_map(|id| match globals[id].kind {
            GlobalKind::Indirect { resolver } => {
                Some((linker.segments.stubs[&Target::Global(id)], linker.address(Target::Global(resolver))))
            }
            _ => None,
        });
        let unbound = unbound.collect();
        let constructors =
            [elf::SHT_PREINIT_ARRAY, elf::SHT_INIT_ARRAY].map(|kind| table(unit, &linker, kind)).concat();
        let destructors = table(unit, &linker, elf::SHT_FINI_ARRAY);

        let Linker { segments, mut memory, .. } = linker;
        memory.protect(segments.code.clone(), Access::Execute)?;
        memory.protect(segments.constants.clone(), Access::Read)?;
        native::flush(memory.address(segments.code.start)..memory.address(segments.code.end));
        let place = |id: SectionId| {
            let start = memory.address(segments.sections[id]);
            start..start + unit.contents[id].size as usize
        };
        // Call frames describe all the code, and an exception index that of the section which it is linked to.
        let (sections, machine) = (&unit.plan.sections, unit.plan.session.machine);
        let indices = sections.ids().filter(|&id| sections[id].kind.0 == machine.object.unwind_section_type);
        let tables = indices.filter_map(|id| Some((place(sections[id].link?), place(id))));
        let tables = tables.chain(unit.unwind.map(|id| (0..usize::MAX, place(id))));
        // SAFETY: the tables are complete and terminated, and are withdrawn before they are unmapped.
        let unwinding = tables.map(|(code, table)| unsafe { Registration::new(code, table) }).collect();
        Ok(Self {
            _unwinding: unwinding,
            memory,
            code: segments.code,
            far_jump: machine.far_jump,
            addresses,
            unbound,
            startup: Startup { constructors, destructors },
            _thread_locals: thread_locals,
        })
    }

    pub(crate) fn has_indirect_functions(&self) -> bool {
        !self.unbound.is_empty()
    }

    /// The address of a global that the unit defines, unless it is thread-local.
    pub fn address(&self, id: GlobalId) -> Option<usize> {
        self.addresses.get(&id).copied()
    }

    /// Calls each ifunc's resolver and points the ifunc at the result. No ifunc can be called before that.
    ///
    /// # Safety
    /// It runs the unit's code, which must be sound, and no other thread may be running that code.
    pub unsafe fn bind_indirect_functions(&mut self) -> Result<()> {
        for (stub, resolver) in std::mem::take(&mut self.unbound) {
            // SAFETY: the plan checked that the resolver is a function, and the caller vouches for it.
            let chosen = unsafe { std::mem::transmute::<usize, extern "C" fn() -> usize>(resolver) }();
            self.memory.protect(self.code.clone(), Access::Write)?;
            self.memory.write(stub, &(self.far_jump)(chosen as u64));
            self.memory.protect(self.code.clone(), Access::Execute)?;
            native::flush(self.memory.address(self.code.start)..self.memory.address(self.code.end));
        }
        Ok(())
    }
}

/// The addresses in the sections of one type, as a linker orders them: by the priority in the name, and those
/// without one last.
fn table(unit: &Unit<'_>, linker: &Linker<'_>, kind: SectionType) -> Vec<usize> {
    let sections = &unit.plan.sections;
    let mut tables: Vec<_> = sections.ids().filter(|&id| sections[id].kind == kind).collect();
    tables.sort_by_key(|&id| {
        let suffix = sections[id].name.rsplit(|&byte| byte == b'.').next();
        suffix.and_then(|suffix| str::from_utf8(suffix).ok()?.parse().ok()).unwrap_or(u64::MAX)
    });
    let words = tables.into_iter().flat_map(|id| {
        let start = linker.segments.sections[id];
        linker.memory.bytes(start..start + unit.contents[id].size as usize).as_chunks::<WORD>().0
    });
    words.map(|&word| usize::from_ne_bytes(word)).collect()
}
