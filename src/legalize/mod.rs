//! Rewrites what machines lack into what they have: switches, vectors, and odd and wide integers.
//!
//! [`SwitchLowering`] runs first and edits the function in place. [`Legalizer`] then rebuilds it up to three times,
//! each only if there is something to do: to send results that find no registers through memory, to turn vectors into
//! those that registers hold or into lanes, and to turn integers into legal ones.

mod arithmetic;
mod boundary;
mod cluster;
mod control;
mod emitter;
mod float;
mod half;
mod integer;
mod intrinsic;
mod known;
mod memory;
mod multiply;
mod quad;
mod rebuild;
mod results;
mod shift;
mod soft;
mod splitting;
mod switch;
#[cfg(test)]
mod tests;
mod vector;

pub use control::{expose_tail_calls, separate_indirect_branches};
use rebuild::Rebuilder;
pub use soft::Quads;
use splitting::{Splitting, Step};
pub use switch::SwitchLowering;

use crate::built::{self, HAS_VECTORS};
use crate::error::Result;
use crate::index::IdVec;
use crate::ir::{Function, Type, TypeMask, Value};
use crate::target::{Features, Machine};

/// For each rebuild in turn, the new values that each old one became.
pub type Lineage = Vec<IdVec<Value, Vec<Value>>>;

/// Rewrites a function to use legal types only. It holds only working memory.
#[derive(Default)]
pub struct Legalizer {
    rebuilder: Rebuilder,
    quads: Quads,
    /// See [`results::always_placed`].
    placed: TypeMask,
}

impl Legalizer {
    /// Is filled while it is `Some`.
    pub fn lineage(&mut self) -> &mut Option<Lineage> {
        &mut self.rebuilder.lineage
    }

    /// Says how an `f128` is passed. Until then it is refused.
    pub fn pass_quads(&mut self, quads: Quads) {
        self.quads = quads;
    }

    /// Says whose vector operations and intrinsics the next functions may use. Until then there are none, no
    /// vector crosses a call, and no result goes through memory.
    pub fn aim_at(&mut self, machine: &'static Machine, features: Features) {
        if self.rebuilder.vectors.machine.is_none_or(|known| !std::ptr::eq(known, machine)) {
            self.placed = results::always_placed(machine);
        }
        self.rebuilder.vectors.aim_at(machine, features);
    }

    /// `legal` has `void`, the common integers up to the word, and the floats that the target has. An `f80` that it
    /// lacks is refused. After an error the function is unusable.
    pub fn run(&mut self, function: &mut Function, legal: TypeMask) -> Result<()> {
        let vectors = &mut self.rebuilder.vectors;
        let has_vectors = || function.insts.iter().any(|inst| inst.ty.is_vector()) || !function.intrinsics.is_empty();
        if !HAS_VECTORS && has_vectors() {
            return Err(built::missing("a vector or an intrinsic of the target", "vectors"));
        }
        if let Some(machine) = vectors.machine.filter(|_| HAS_VECTORS && !function.intrinsics.is_empty()) {
            intrinsic::look_up(function, machine, vectors.features)?;
        }
        // The mask does not tell odd vectors from odd integers, but it spares most functions the search.
        let scalars = legal.with(Type::I64).with(Type::I128);
        let legal = vectors.legal_types(legal);
        let splitting = Splitting { step: Step::Results, legal, quads: self.quads, word: function.word };
        if splitting.moves_results(vectors, function, self.placed)? {
            self.rebuilder.run(function, splitting)?;
        }
        if HAS_VECTORS && !function.types.is_subset_of(scalars) && self.rebuilder.vectors.needs_rebuilding(function) {
            self.rebuilder.run(function, splitting.at(Step::Vectors))?;
        }
        if !function.types.is_subset_of(legal) {
            self.rebuilder.run(function, splitting.at(Step::Integers))?;
        }
        Ok(())
    }
}
