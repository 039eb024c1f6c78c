//! A unit that is linked into this process.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::Arc;

use object::elf::{self, SectionType};
use rustc_hash::FxHashMap;

use super::link::Linker;
use super::memory::{Access, Memory};
use super::segments::WORD;
use super::tls::Storage;
use crate::error::Result;
use crate::ir::{GlobalId, GlobalKind};
use crate::layout::{Target, Unit};

unsafe extern "C" {
    fn __register_frame(table: usize);
    fn __deregister_frame(table: usize);
}

/// Code and data in memory. Dropping it unmaps them.
pub struct Image {
    memory: Memory,
    code: Range<usize>,
    far_jump: fn(u64) -> Vec<u8>,
    /// The address of each global that the unit defines, but for thread-locals.
    addresses: FxHashMap<GlobalId, usize>,
    /// For each ifunc that is not bound yet, the offset of its stub and the address of its resolver.
    unbound: Vec<(usize, usize)>,
    /// The address of the table that the unwinder has been given.
    unwind: Option<usize>,
    /// The addresses of the functions to call before `main`, in order.
    pub constructors: Vec<usize>,
    /// The addresses of the functions to call after `main`, from the last to the first.
    pub destructors: Vec<usize>,
    _thread_locals: Vec<Arc<Storage>>,
}

impl Image {
    /// Links a unit that was compiled for memory. `find` gives the address of each symbol that it imports.
    pub fn link(unit: &Unit<'_>, find: &mut dyn FnMut(&CStr) -> Option<usize>) -> Result<Self> {
        let mut linker = Linker::new(unit, find)?;
        let thread_locals = linker.fill()?;
        let globals = &unit.plan.session.module.globals;
        let placed = || globals.ids().filter(|&id| globals[id].is_defined() && globals[id].thread_local.is_none());
        let addresses = placed().map(|id| (id, linker.address(Target::Global(id)))).collect();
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
        let unwind = unit.unwind.map(|section| memory.address(segments.sections[section]));
        if let Some(table) = unwind {
            // SAFETY: the table is complete and terminated, and is withdrawn before it is unmapped.
            unsafe { __register_frame(table) };
        }
        let (code, far_jump) = (segments.code, unit.plan.session.machine.far_jump);
        Ok(Self {
            memory,
            code,
            far_jump,
            addresses,
            unbound,
            unwind,
            constructors,
            destructors,
            _thread_locals: thread_locals,
        })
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
        }
        Ok(())
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        if let Some(table) = self.unwind {
            // SAFETY: `link` registered the table, and it is still mapped.
            unsafe { __deregister_frame(table) };
        }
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
