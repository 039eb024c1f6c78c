//! What a JIT holds: its names, and the memory behind them.
//!
//! A replaceable function's address is that of its *entry*: a jump through a word that holds the address of its present
//! body. Other code depends on the entry, and only the name has a claim on the body.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{JitSettings, undefined};
use crate::api::{Signature, require};
use crate::emit;
use crate::error::{Error, Result};
use crate::jit::{
    Announcement, Audience, BatchId, Block, FAR_ADDRESS, Heap, Host, Image, ItemId, Ledger, Memory, Need,
};
use crate::target::native::Registration;
use crate::target::{FormId, Machine};

pub(super) struct Name {
    pub address: usize,
    pub signature: Option<Signature>,
    /// `None` if it is not known.
    pub is_function: Option<bool>,
    /// What holds the address, unless that is the host's.
    pub item: Option<ItemId>,
    /// The present code of a replaceable function.
    pub body: Option<ItemId>,
}

/// Something that keeps memory until it is released.
pub(super) struct Claim {
    pub item: ItemId,
    /// The item is the entry of a function that has been removed.
    pub is_entry: bool,
}

/// One item's memory. The fields are dropped in order.
#[derive(Default)]
pub(super) struct Storage {
    pub announcement: Option<Announcement>,
    pub unwinding: Option<Registration>,
    pub block: Option<Block>,
    pub other: Option<Box<Other>>,
}

pub(super) enum Other {
    SmallData(Vec<u8>),
    LargeData(Memory),
    Image { _kept: Image },
}

/// The ledger is dropped before the heap, since unwind tables are withdrawn before they are unmapped.
#[derive(Default)]
pub(super) struct State {
    pub settings: JitSettings,
    pub names: FxHashMap<Box<[u8]>, Name>,
    pub ledger: Ledger<Storage>,
    pub heap: Heap,
    pub host: Host,
    pub audience: Audience,
}

extern "C" fn call_removed_function() {
    eprintln!("frazil: error: a function was called after it had been removed and freed");
    std::process::abort()
}

fn disposer(heap: &mut Heap) -> impl FnMut(Storage) {
    |mut storage| {
        let block = storage.block.take();
        drop(storage);
        block.into_iter().for_each(|block| heap.free(block));
    }
}

impl Name {
    /// Checks that the name can be used as a function of this signature, or as anything if that is not known.
    pub fn check(&self, name: &[u8], is_function: bool, signature: Option<&Signature>) -> Result<()> {
        let (name, what) = (name.escape_ascii(), if is_function { "function" } else { "data object" });
        require!(self.is_function != Some(!is_function), "`{name}` is not a {what}");
        if let Some((own, asked)) = self.signature.as_ref().zip(signature) {
            require!(own == asked, "`{name}` has the signature {own}, not {asked}");
        }
        Ok(())
    }
}

impl State {
    pub fn new(settings: JitSettings) -> Self {
        let mut state = Self { settings, ..Self::default() };
        (state.audience.debugger, state.audience.profiler) = (settings.gdb_names, settings.perf_names);
        state.heap.is_anonymous = settings.perf_names;
        state
    }

    pub fn define(&mut self, name: &str, entry: Name) -> Result<()> {
        require!(!self.names.contains_key(name.as_bytes()), "the name `{}` is taken", name.escape_debug());
        self.names.insert(name.as_bytes().into(), entry);
        Ok(())
    }

    pub fn find(&self, name: &str, signature: Option<&Signature>) -> Result<usize> {
        let found = self.names.get(name.as_bytes()).ok_or_else(|| undefined(name.as_bytes()))?;
        if signature.is_some() {
            found.check(name.as_bytes(), true, signature)?;
            require!(found.address != 0, "`{}` is null", name.escape_debug());
        }
        Ok(found.address)
    }

    pub fn remove(&mut self, name: &str) -> Result<SmallVec<[Claim; 2]>> {
        let Name { item, body, .. } = self.names.remove(name.as_bytes()).ok_or_else(|| undefined(name.as_bytes()))?;
        let own = item.map(|item| Claim { item, is_entry: body.is_some() });
        Ok(own.into_iter().chain(body.map(|item| Claim { item, is_entry: false })).collect())
    }

    pub fn release(&mut self, claim: Claim) {
        if claim.is_entry {
            self.point(claim.item, (call_removed_function as *const ()).expose_provenance());
        }
        self.ledger.release(claim.item, &mut disposer(&mut self.heap));
    }

    pub fn close(&mut self, batch: BatchId) {
        self.ledger.close(batch, &mut disposer(&mut self.heap));
    }

    /// Makes an entry, on which the caller has a claim. Gives it with its address.
    pub fn new_entry(&mut self, machine: &'static Machine) -> Result<(ItemId, usize)> {
        let hook = machine.hooks.jump_through;
        if hook == FormId::NONE {
            return Err(Error::unsupported(format_args!(
                "a replaceable function: nothing of {} serves `jump_through`",
                machine.name
            )));
        }
        let code = Need { size: emit::stub(machine, hook, FAR_ADDRESS).len(), align_log2: 0 };
        let block = self.heap.allocate([code, Need { size: size_of::<usize>(), align_log2: 0 }])?;
        let (jump, address) = (emit::stub(machine, hook, block.constants as u64), block.code);
        let (own, rest) = self.heap.bytes(&block).into_iter().next().unwrap_or_default().split_at_mut(jump.len());
        own.copy_from_slice(&jump);
        crate::jit::fill_with_idle_code(rest, machine);
        let (published, batch) = (self.heap.publish(&block), self.ledger.open());
        let item = self.ledger.add(batch, Storage { block: Some(block), ..Storage::default() });
        let claimed = published.map(|()| self.ledger.claim(item));
        self.close(batch);
        claimed.map(|()| (item, address))
    }

    /// Makes an entry lead to `body`.
    pub fn point(&mut self, entry: ItemId, body: usize) {
        self.ledger.contents(entry).block.iter().for_each(|block| self.heap.store(block, body));
    }
}
