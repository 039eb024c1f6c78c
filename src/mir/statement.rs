//! What ties the text of inline assembly to the operands of its instruction.

use crate::ir::{SlotId, SymbolId, Type};
use crate::target::Reg;

/// The first operand of an instruction of inline assembly indexes these, if it is an immediate.
#[derive(Debug)]
pub struct Statement {
    /// Indexes [`Function::assembly`](crate::ir::Function).
    pub assembly: usize,
    /// An operand of several words has one for each, the lowest first.
    pub bindings: Vec<Binding>,
    /// The positions of the operands that lie on a stack of registers before it and after it, the top first.
    pub pushed: Vec<u8>,
    pub popped: Vec<u8>,
}

/// What `$number` stands for.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub number: u32,
    pub to: Bound,
}

#[derive(Clone, Copy, Debug)]
pub enum Bound {
    /// The register of the operand at this position as it is named for a type, or its stack slot.
    Operand(u8, Type),
    /// The memory that the register of that operand points to.
    Memory(u8),
    Slot(SlotId, i32),
    Register(Reg),
    Stacked(u8),
    Number(i64),
    Symbol(SymbolId, i32),
}
