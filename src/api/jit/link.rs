//! Adds a compiled module to a JIT, as separate functions and data objects or as one image.
//!
//! Exports are checked first and named last, when nothing can fail any more. Until then only the open batch and the
//! new entries hold memory, so an error leaves the JIT as it was.

use std::ffi::{CStr, CString};

use smallvec::{SmallVec, smallvec};

use super::names::{Claim, Name, Other, State, Storage};
use super::undefined;
use crate::api::{Linkage, Module, require};
use crate::error::{Error, Result};
use crate::ir::{self, GlobalId, GlobalKind, Place, Symbol, Variable};
use crate::jit::{BatchId, Image, Imports, ItemId, Memory, Need, Piece, Startup};
use crate::layout::Unit;
use crate::layout::names::definition;

/// Writable data of at least this size gets pages of its own, which cost nothing until they are touched.
const LARGE_DATA: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::api) enum Request {
    Add,
    Replace,
    /// The caller has vouched for the code, and will run its constructors.
    Initialize,
    /// The same, and then its `main`.
    Run,
}

#[derive(Default)]
pub(in crate::api) struct Added {
    pub(super) retired: SmallVec<[Claim; 2]>,
    pub(super) startup: Startup,
    pub(super) main: Option<usize>,
}

/// An address, and the item that it lies in unless it is the host's.
type Spot = (usize, Option<ItemId>);

/// Where one of the module's globals is.
#[derive(Clone, Copy, Default)]
struct Binding {
    /// The module's own definition.
    own: Option<Spot>,
    /// What code means by the global, if that is something else: an entry, or what an import has found.
    other: Option<Spot>,
    has_new_entry: bool,
    is_exported: bool,
}

struct Linker<'a> {
    state: &'a mut State,
    module: Option<&'a Module>,
    batch: BatchId,
    bindings: SmallVec<[Binding; 4]>,
}

impl State {
    pub(super) fn link_apart(&mut self, module: &Module, pieces: &[Piece], request: Request) -> Result<Added> {
        self.link(Some(module), request, |linker| linker.place_apart(module, pieces).map(|()| Added::default()))
    }

    /// Without a `module`, nothing is exported.
    pub(super) fn link_whole(&mut self, unit: &Unit<'_>, module: Option<&Module>, request: Request) -> Result<Added> {
        self.link(module, request, |linker| linker.place_whole(unit, request))
    }

    fn link(
        &mut self,
        module: Option<&Module>,
        request: Request,
        place: impl FnOnce(&mut Linker<'_>) -> Result<Added>,
    ) -> Result<Added> {
        let (batch, bindings) =
            (self.ledger.open(), smallvec![Binding::default(); module.map_or(0, |module| module.items.len())]);
        let mut linker = Linker { state: self, module, batch, bindings };
        let mut result = linker.check_exports(request).and_then(|()| place(&mut linker));
        match &mut result {
            Ok(added) => linker.export(&mut added.retired),
            Err(_) => linker.give_up(),
        }
        drop(linker);
        self.close(batch);
        result
    }
}

impl Linker<'_> {
    /// Finds the entries of the functions that are replaced, and makes those of new replaceable ones.
    fn check_exports(&mut self, request: Request) -> Result<()> {
        let Some(module) = self.module else { return Ok(()) };
        module
            .items
            .ids()
            .try_for_each(|id| self.check_export(module, id, request).map_err(|error| module.within(error, id)))
    }

    fn check_export(&mut self, module: &Module, id: GlobalId, request: Request) -> Result<()> {
        let (item, global, binding) = (&module.items[id], &module.ir.globals[id], &mut self.bindings[id.0 as usize]);
        if matches!(item.linkage, Linkage::Import | Linkage::Local) || global.thread_local.is_some() {
            return Ok(());
        }
        match self.state.names.get(&global.name) {
            None if item.linkage == Linkage::Replaceable => {
                let (entry, address) = self.state.new_entry(module.target.machine())?;
                (binding.other, binding.has_new_entry) = (Some((address, Some(entry))), true);
            }
            None => {}
            // Two copies of an inline function or a constant do no harm.
            Some(old)
                if global.linkage == ir::Linkage::Weak
                    && !(request == Request::Replace && old.body.is_some())
                    && !matches!(global.kind, GlobalKind::Variable(Variable { read_only: false, .. })) =>
            {
                return Ok(());
            }
            Some(old) => {
                require!(request == Request::Replace, "its name is taken");
                require!(old.body.is_some(), "its name is taken, and not by a replaceable function");
                old.check(&global.name, module.is_function(id), item.signature.as_ref())?;
                binding.other = Some((old.address, old.item));
            }
        }
        binding.is_exported = true;
        Ok(())
    }

    fn export(&mut self, retired: &mut SmallVec<[Claim; 2]>) {
        let (Some(module), state) = (self.module, &mut *self.state) else { return };
        for (id, binding) in module.items.ids().zip(&self.bindings).filter(|(_, binding)| binding.is_exported) {
            let (Some((address, Some(own))), name) = (binding.own, &module.ir.globals[id].name) else { continue };
            state.ledger.claim(own);
            let (address, item, body) = match binding.other {
                Some((entry_address, Some(entry))) => {
                    state.point(entry, address);
                    (entry_address, Some(entry), Some(own))
                }
                _ => (address, Some(own), None),
            };
            match state.names.get_mut(name).filter(|_| body.is_some()) {
                Some(old) => {
                    retired.extend(std::mem::replace(&mut old.body, body).map(|item| Claim { item, is_entry: false }))
                }
                None => {
                    let (signature, is_function) = (module.items[id].signature.clone(), Some(module.is_function(id)));
                    state.names.insert(name.clone(), Name { address, signature, is_function, item, body });
                }
            }
        }
    }

    fn give_up(&mut self) {
        let entries =
            self.bindings.iter().filter(|binding| binding.has_new_entry).filter_map(|binding| binding.other?.1);
        entries.for_each(|item| self.state.release(Claim { item, is_entry: false }));
    }

    /// What an import stands for.
    fn import(&mut self, global: &ir::Global, id: GlobalId) -> Result<Option<Spot>> {
        if let Some((found, module)) = self.state.names.get(&global.name).zip(self.module) {
            require!(global.thread_local.is_none(), "`{}` is not a thread-local", global.name.escape_ascii());
            found.check(&global.name, module.is_function(id), module.items[id].signature.as_ref())?;
        }
        Ok(self.look_up(&global.name))
    }

    /// Finds a name in the JIT, or else in the process unless that is hidden.
    fn look_up(&mut self, name: &[u8]) -> Option<Spot> {
        let State { names, host, settings, .. } = &mut *self.state;
        names.get(name).map(|found| (found.address, found.item)).or_else(|| {
            let name = CString::new(name).ok().filter(|_| !settings.hide_process_symbols)?;
            Some((host.find(&name)?, None))
        })
    }

    /// The address that `user` means by a symbol. That is kept for as long as `user`.
    fn resolve(&mut self, module: &Module, user: ItemId, symbol: Symbol) -> Result<usize> {
        let id = match symbol {
            Symbol::Global(id) => id,
            Symbol::Runtime(name) => {
                let found = CString::new(name).ok().and_then(|name| self.state.host.find(&name));
                return found.ok_or_else(|| undefined(name.as_bytes()));
            }
            Symbol::Data(_) | Symbol::Label(_) => return Err(Error::internal("a function's own symbol is looked up")),
        };
        let (Binding { own, other, .. }, global) = (self.bindings[id.0 as usize], &module.ir.globals[id]);
        let (address, item) = match other.or(own) {
            Some(known) => known,
            None => {
                let found = self.import(global, id)?.ok_or_else(|| undefined(&global.name))?;
                *self.bindings[id.0 as usize].other.insert(found)
            }
        };
        item.into_iter().for_each(|item| self.state.ledger.depend(user, item));
        Ok(address)
    }

    fn place_apart(&mut self, module: &Module, pieces: &[Piece]) -> Result<()> {
        let globals = &module.ir.globals;
        let variables = || {
            globals.ids().filter_map(|id| {
                if let GlobalKind::Variable(variable) = &globals[id].kind { Some((id, variable)) } else { None }
            })
        };
        for piece in pieces {
            let block = self.state.heap.allocate(piece.needs).map_err(|error| module.within(error, piece.id))?;
            self.bind(piece.id, block.code, Storage { block: Some(block), ..Storage::default() });
        }
        for (id, variable) in variables() {
            self.allocate_data(id, variable, globals[id].align_log2).map_err(|error| module.within(error, id))?;
        }
        for (id, variable) in variables() {
            self.fill_data(module, id, variable).map_err(|error| module.within(error, id))?;
        }
        pieces
            .iter()
            .try_for_each(|piece| self.fill_function(module, piece).map_err(|error| module.within(error, piece.id)))
    }

    fn bind(&mut self, id: GlobalId, address: usize, storage: Storage) {
        self.bindings[id.0 as usize].own = Some((address, Some(self.state.ledger.add(self.batch, storage))));
    }

    fn own(&self, id: GlobalId) -> (usize, ItemId) {
        let spot = self.bindings[id.0 as usize].own.and_then(|(address, item)| Some((address, item?)));
        spot.expect("all is allocated before anything is filled")
    }

    fn allocate_data(&mut self, id: GlobalId, variable: &Variable, align_log2: u8) -> Result<()> {
        let (size, align, mut storage) = (variable.size as usize, 1 << align_log2, Storage::default());
        let address = if variable.read_only {
            storage.block.insert(self.state.heap.allocate([Need::default(), Need { size, align_log2 }])?).constants
        } else {
            let mut other = if size < LARGE_DATA {
                Other::SmallData(vec![0; size + align])
            } else {
                Other::LargeData(Memory::new(size, align)?)
            };
            let address = other.data().as_mut_ptr().expose_provenance().next_multiple_of(align);
            storage.other = Some(Box::new(other));
            address
        };
        self.bind(id, address, storage);
        Ok(())
    }

    fn fill_data(&mut self, module: &Module, id: GlobalId, variable: &Variable) -> Result<()> {
        let (address, item) = self.own(id);
        let word = |field: &ir::Reference<Place>| {
            let (Place::Global(target) | Place::Block(target, _)) = field.target;
            let address = self.resolve(module, item, Symbol::Global(target))?;
            Ok((field.offset, address.wrapping_add(field.addend as usize).to_ne_bytes()))
        };
        let words = variable.references.iter().map(word).collect::<Result<Vec<_>>>()?;
        let bytes = match self.state.ledger.contents(item) {
            Storage { block: Some(block), .. } => self.state.heap.bytes(block).into_iter().last().unwrap_or_default(),
            Storage { other, .. } => {
                let data = other.as_deref_mut().map(Other::data).unwrap_or_default();
                let start = address - data.as_mut_ptr().expose_provenance();
                &mut data[start..]
            }
        };
        let pieces = variable.pieces.iter().map(|piece| (piece.offset, &piece.bytes[..]));
        for (offset, contents) in pieces.chain(words.iter().map(|(offset, word)| (*offset, &word[..]))) {
            bytes[offset as usize..][..contents.len()].copy_from_slice(contents);
        }
        Ok(())
    }

    fn fill_function(&mut self, module: &Module, piece: &Piece) -> Result<()> {
        let ((address, item), machine) = (self.own(piece.id), module.target.machine());
        let targets =
            piece.targets().map(|symbol| self.resolve(module, item, symbol)).collect::<Result<SmallVec<[_; 8]>>>()?;
        let State { ledger, heap, audience, .. } = &mut *self.state;
        let storage = ledger.contents(item);
        storage.unwinding =
            piece.link(machine, heap, storage.block.as_ref().expect("a function has a block"), &targets)?;
        if audience.is_anyone() {
            let named = (&*module.ir.globals[piece.id].name, address..address + piece.code_size());
            storage.announcement = audience.tell(machine, &[named])?;
        }
        Ok(())
    }

    fn place_whole(&mut self, unit: &Unit<'_>, request: Request) -> Result<Added> {
        let (machine, ir) = (unit.plan.session.machine, unit.plan.session.module);
        let main =
            unit.plan.symbol(b"main").filter(|&id| matches!(ir.globals[definition(ir, id)].kind, GlobalKind::Function));
        require!(main.is_some() || request != Request::Run, "the module defines no function `main`");
        let item = self.state.ledger.add(self.batch, Storage::default());
        let mut image = Image::link(unit, &mut ImageImports { linker: self, unit, item })?;
        let added =
            Added { startup: image.startup.clone(), main: main.and_then(|id| image.address(id)), ..Added::default() };
        if matches!(request, Request::Initialize | Request::Run) {
            // SAFETY: the caller has vouched for the code, and no thread knows of it yet.
            unsafe { image.bind_indirect_functions() }?;
        } else {
            let runs_code = !added.startup.is_empty() || image.has_indirect_functions();
            require!(
                !runs_code,
                "the module has constructors, destructors or ifuncs, so it needs `add_and_initialize`"
            );
        }
        for (id, binding) in ir.globals.ids().zip(&mut self.bindings) {
            binding.own = image.address(id).map(|address| (address, Some(item)));
        }
        if self.state.audience.is_anyone() {
            let functions = ir.globals.ids().filter(|&id| matches!(ir.globals[id].kind, GlobalKind::Function));
            let named = |id| {
                Some((&*ir.globals[id].name, image.address(id)?..image.address(id)? + unit.globals[id]?.size as usize))
            };
            let functions: Vec<_> = functions.filter_map(named).collect();
            self.state.ledger.contents(item).announcement = self.state.audience.tell(machine, &functions)?;
        }
        if !added.startup.is_empty() || request == Request::Run {
            self.state.ledger.claim(item);
        }
        self.state.ledger.contents(item).other = Some(Box::new(Other::Image { _kept: image }));
        Ok(added)
    }
}

impl Other {
    fn data(&mut self) -> &mut [u8] {
        match self {
            Self::SmallData(bytes) => bytes,
            Self::LargeData(memory) => memory.at(0),
            Self::Image { .. } => &mut [],
        }
    }
}

struct ImageImports<'a, 'b> {
    linker: &'a mut Linker<'b>,
    unit: &'a Unit<'a>,
    item: ItemId,
}

impl Imports for ImageImports<'_, '_> {
    fn replaces(&self, id: GlobalId) -> bool {
        self.linker.bindings.get(id.0 as usize).is_some_and(|binding| binding.other.is_some())
    }

    fn find(&mut self, global: Option<GlobalId>, name: &CStr) -> Result<Option<usize>> {
        let spot = match global {
            Some(id) if self.replaces(id) => self.linker.bindings[id.0 as usize].other,
            Some(id) => self.linker.import(&self.unit.plan.session.module.globals[id], id)?,
            None if self.unit.imports.iter().any(|runtime| runtime.as_bytes() == name.to_bytes()) => {
                return Ok(self.linker.state.host.find(name));
            }
            None => self.linker.look_up(name.to_bytes()),
        };
        spot.and_then(|spot| spot.1).into_iter().for_each(|used| self.linker.state.ledger.depend(self.item, used));
        Ok(spot.map(|spot| spot.0))
    }
}
