//! Literal pools: data that a sequence asks for with `pooled`, and reads from nearby in the code.
//!
//! The pending entries are written at the next place that control cannot fall into. Each has a deadline, and if one
//! draws near first, they are written there and then, behind a jump. Distances are counted in the most bytes that
//! each instruction can take, which is known for text as it is for an object, so both get the same pools.

use super::{Address, Emitter, Fields};
use crate::target::FormId;

/// The most code that lies between two checks of the deadline: one instruction of the machine IR, with an epilogue.
const CHECK_INTERVAL: i64 = 320;
/// A pool is written once it is this large, so that a new entry at its end is in reach.
const MAX_POOL_BYTES: i64 = 256;

struct Entry {
    label: i64,
    form: FormId,
    fields: Fields,
    address: Address,
}

#[derive(Default)]
pub(super) struct Pool {
    entries: Vec<Entry>,
    bytes: i64,
    /// At most how much code there has been.
    pub position: i64,
    /// The last position at which the pool may start.
    deadline: i64,
}

impl Emitter<'_> {
    /// Puts data in the pool, at most `reach` bytes past the next instruction. Gives its label.
    pub fn pooled(&mut self, form: FormId, given: &[i64], reach: i64) -> i64 {
        let mut fields = Fields::default();
        fields[..given.len()].copy_from_slice(given);
        let deadline = self.pool.position + reach - self.pool.bytes;
        self.pool.deadline = if self.pool.entries.is_empty() { deadline } else { deadline.min(self.pool.deadline) };
        let symbol = self.machine.form(form).has_symbol().then_some((self.address.symbol, self.address.offset));
        let is_same = |entry: &&Entry| {
            (entry.form, entry.fields) == (form, fields)
                && symbol.is_none_or(|symbol| symbol == (entry.address.symbol, entry.address.offset))
        };
        self.pool.entries.iter().find(is_same).map(|entry| entry.label).unwrap_or_else(|| {
            let label = self.new_label();
            self.pool.entries.push(Entry { label, form, fields, address: self.address });
            self.pool.bytes += i64::from(self.machine.form(form).most_bytes);
            label
        })
    }

    /// Writes the pending entries, where control does not arrive.
    #[inline]
    pub(super) fn write_pool(&mut self) {
        if !self.pool.entries.is_empty() {
            self.write_entries();
        }
    }

    /// Writes the pending entries behind a jump, if they cannot wait for the next check.
    #[inline]
    pub(super) fn check_pool(&mut self) {
        let pool = &self.pool;
        if !pool.entries.is_empty() && (pool.position + CHECK_INTERVAL > pool.deadline || pool.bytes >= MAX_POOL_BYTES)
        {
            self.jump_over_pool();
        }
    }

    #[cold]
    fn jump_over_pool(&mut self) {
        let after = self.new_label();
        self.inst(self.machine.hooks.jump, &[after]);
        self.write_entries();
        self.bind(after);
    }

    fn write_entries(&mut self) {
        for Entry { label, form, fields, address } in std::mem::take(&mut self.pool.entries) {
            self.bind(label);
            self.address = address;
            self.emit(form, &fields);
        }
        self.pool.bytes = 0;
    }
}
