//! What a function does when an exception unwinds through it.
//!
//! A call that may unwind into the function is the last of its block, which ends in `invoke`. The second successor
//! of that is a landing pad: a block that nothing else leads to, and that sees only values from before the call.

use rustc_hash::FxHashMap;

use super::{Block, Function, GlobalId, Op, Value};
use crate::index::{Id, IdVec, Span, define_id};

define_id!(
    /// A landing pad's clauses.
    PadId, "pad"
);

/// One reason for an exception to stop at a landing pad. The first that applies gives the pad its selector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    /// The exception has the type with this selector.
    Catch(u32),
    /// It has none of the types whose selectors are here in [`Exceptions::allowed`]. The selector is negative.
    Filter(Span),
    /// It passes through. The selector is zero.
    Cleanup,
}

#[derive(Clone, Debug, Default)]
pub struct Exceptions {
    /// The routine that reads the function's table of handlers. Without one there is no table.
    pub personality: Option<GlobalId>,
    /// Ranges of `clauses`.
    pub pads: IdVec<PadId, Span>,
    pub clauses: Vec<Clause>,
    pub allowed: Vec<u32>,
    /// The types' descriptors, in the order of their selectors, which start at 1. `None` stands for every type.
    pub types: Vec<Option<GlobalId>>,
    selectors: FxHashMap<Option<GlobalId>, u32>,
}

impl Exceptions {
    pub fn clear(&mut self) {
        self.personality = None;
        self.pads.clear();
        self.clauses.clear();
        self.allowed.clear();
        self.types.drain(..).for_each(|ty| _ = self.selectors.remove(&ty));
    }

    /// The number by which this function's landing pads know a type.
    pub fn selector(&mut self, ty: Option<GlobalId>) -> u32 {
        *self.selectors.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() as u32
        })
    }

    pub fn clauses_of(&self, pad: PadId) -> &[Clause] {
        &self.clauses[self.pads[pad].range()]
    }
}

impl Function {
    /// Makes `block`, which has nothing but phis so far, a landing pad. Gives the exception, which the selector follows.
    pub fn landing_pad(&mut self, block: Block, clauses: impl IntoIterator<Item = Clause>) -> Value {
        let clauses = Span::append(&mut self.exceptions.clauses, clauses);
        self.blocks[block].pad = Some(self.exceptions.pads.add(clauses));
        self.blocks[block].cold = true;
        self.attributes.no_unwind_table = false;
        self.operation(Op::LandingPad, 0, self.word, &[])
    }

    /// The call that may unwind, in a block that ends in `invoke`.
    pub fn invoked_call(&self, block: Block) -> Option<Value> {
        let unwinds =
            |&value: &Value| self.op(value) == Op::Call && self.calls[self.insts[value].table_index()].unwinds;
        self.blocks[block].insts.range().rev().map(Value::new).find(unwinds)
    }
}
