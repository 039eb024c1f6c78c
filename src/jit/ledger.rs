//! Says when each function or data object can be freed: when no name and no other code has a claim on it.
//!
//! What is added together forms a batch. Items may use each other in circles only within a batch, and all that is left
//! of one is freed when the last claim from outside it goes. Nothing recurses.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemId {
    batch: BatchId,
    index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchId(u32);

pub struct Ledger<T> {
    batches: Vec<Batch<T>>,
    vacant: Vec<BatchId>,
    /// Claims to give up, each with whether it comes from outside the item's batch.
    pending: Vec<(ItemId, bool)>,
}

struct Batch<T> {
    items: Vec<Item<T>>,
    outside_claims: usize,
}

struct Item<T> {
    contents: Option<T>,
    claims: usize,
    uses: Vec<ItemId>,
}

impl<T> Default for Ledger<T> {
    fn default() -> Self {
        Self { batches: Vec::new(), vacant: Vec::new(), pending: Vec::new() }
    }
}

impl<T> Ledger<T> {
    /// A new batch, which stays at least until it is closed.
    pub fn open(&mut self) -> BatchId {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.batches.push(Batch { items: Vec::with_capacity(1), outside_claims: 0 });
            BatchId(self.batches.len() as u32 - 1)
        });
        self.batch(id).outside_claims = 1;
        id
    }

    pub fn close(&mut self, batch: BatchId, dispose: &mut impl FnMut(T)) {
        self.leave(batch, dispose);
        self.settle(dispose);
    }

    pub fn add(&mut self, batch: BatchId, contents: T) -> ItemId {
        let items = &mut self.batch(batch).items;
        items.push(Item { contents: Some(contents), claims: 0, uses: Vec::new() });
        ItemId { batch, index: items.len() as u32 - 1 }
    }

    pub fn contents(&mut self, id: ItemId) -> &mut T {
        self.item(id).contents.as_mut().expect("a claim keeps it")
    }

    /// Keeps an item until it is released.
    pub fn claim(&mut self, id: ItemId) {
        self.item(id).claims += 1;
        self.batch(id.batch).outside_claims += 1;
    }

    pub fn release(&mut self, id: ItemId, dispose: &mut impl FnMut(T)) {
        self.pending.push((id, true));
        self.settle(dispose);
    }

    /// Keeps `used` for as long as `user`.
    pub fn depend(&mut self, user: ItemId, used: ItemId) {
        if user != used && self.item(user).uses.last() != Some(&used) {
            self.item(user).uses.push(used);
            self.item(used).claims += 1;
            self.batch(used.batch).outside_claims += usize::from(user.batch != used.batch);
        }
    }

    fn settle(&mut self, dispose: &mut impl FnMut(T)) {
        while let Some((id, is_outside)) = self.pending.pop() {
            // The whole batch may have gone since the claim was given up.
            let Some(item) = self.batch(id.batch).items.get_mut(id.index as usize) else { continue };
            item.claims -= 1;
            if item.claims == 0 {
                item.contents.take().into_iter().for_each(&mut *dispose);
                let uses = std::mem::take(&mut item.uses);
                self.pending.extend(uses.into_iter().map(|used| (used, used.batch != id.batch)));
            }
            if is_outside {
                self.leave(id.batch, dispose);
            }
        }
    }

    /// Takes away one claim from outside a batch.
    fn leave(&mut self, id: BatchId, dispose: &mut impl FnMut(T)) {
        let batch = &mut self.batches[id.0 as usize];
        batch.outside_claims -= 1;
        if batch.outside_claims == 0 {
            for item in batch.items.drain(..) {
                item.contents.into_iter().for_each(&mut *dispose);
                self.pending.extend(item.uses.into_iter().filter(|used| used.batch != id).map(|used| (used, true)));
            }
            batch.items.shrink_to(1);
            self.vacant.push(id);
        }
    }

    fn batch(&mut self, id: BatchId) -> &mut Batch<T> {
        &mut self.batches[id.0 as usize]
    }

    fn item(&mut self, id: ItemId) -> &mut Item<T> {
        &mut self.batch(id.batch).items[id.index as usize]
    }
}
