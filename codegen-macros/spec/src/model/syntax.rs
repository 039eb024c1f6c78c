//! What the assembler and inline assembly need besides the text that instructions print.

use std::collections::BTreeMap;

use super::{Piece, Register, Term};

#[derive(Clone, Debug, Default)]
pub struct Syntax {
    /// Whether there is a `syntax` entry, by which the specs promise that all their text can be read back.
    pub is_declared: bool,
    /// By form.
    pub forms: BTreeMap<usize, Spellings>,
    /// By address kind.
    pub addresses: BTreeMap<usize, Spellings>,
    /// The text before and after an expression that asks for a relocation.
    pub operators: Vec<(String, String, usize)>,
    /// The names by which `.reloc` knows relocations.
    pub relocation_names: Vec<(String, usize)>,
    /// Further names of registers.
    pub registers: Vec<(String, Register)>,
    /// Words of the `syntax` entry, by clause, each with what it stands for.
    pub words: BTreeMap<&'static str, Vec<(String, String)>>,
    pub prefixes: Vec<(String, u8)>,
    /// A `condition` entry whose codes any instruction may take, their lowest bit, and the code for always.
    pub predicate: Option<(usize, i64, i64)>,
    pub has_intel_dialect: bool,
    pub constraints: Vec<(String, Constraint)>,
    pub modifiers: Vec<(String, Modifier)>,
}

/// The `also` and `requires` clauses of an entry.
#[derive(Clone, Debug, Default)]
pub struct Spellings {
    pub also: Vec<Spelling>,
    pub requires: Option<Term>,
}

#[derive(Clone, Debug)]
pub struct Spelling {
    pub text: Vec<Piece>,
    /// What holds of the operands when they are written so.
    pub condition: Term,
    /// Bytes that go before the instruction.
    pub prefix: Vec<u8>,
}

#[derive(Clone, Debug)]
pub enum Constraint {
    /// A bank, and the units that may be used.
    Registers(usize, u64),
    /// The low and the high register of each pair that a value of two words may take.
    Pairs(Vec<Register>),
    /// A condition on `Local(0)`.
    Immediate(Term),
    /// Memory, which if `true` is addressed by a register alone.
    Memory(bool),
    /// This many places below the top of a stack of registers.
    Stacked(i64),
}

#[derive(Clone, Debug)]
pub enum Modifier {
    /// The name of the register in this view whose number is the term, of `Local(0)`.
    Register(usize, Term),
    /// The number that is the term, without the mark of an immediate.
    Number(Term),
    Word(i64),
    Displaced(i64),
}
