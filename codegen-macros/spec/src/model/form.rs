//! Instruction forms: one for each member of each `inst` entry.

use super::{Immediate, Term, Type};
use crate::source::Span;
use crate::syntax::ast::Direction;

#[derive(Clone, Debug)]
pub struct Form {
    /// With its family's values, as in `ADD<i32>`.
    pub name: String,
    pub span: Span,
    pub operands: Vec<Operand>,
    /// The features that it needs.
    pub guard: Term,
    /// Its encoding, or the sequence that it expands to after allocation.
    pub steps: Vec<Step>,
    /// `None` for a sequence.
    pub text: Option<Vec<Piece>>,
    /// The names of the `FormTraits` that it has.
    pub traits: Vec<&'static str>,
    pub clobbers: u64,
    /// The results are zero from this bit up.
    pub zero_above: Option<i64>,
    /// The form that takes this one's place when its label is out of reach.
    pub grows: Option<usize>,
    /// The operand and the bits of it to flip to branch on the opposite condition.
    pub inverts: Option<(usize, i64)>,
}

impl Form {
    pub fn is(&self, property: &str) -> bool {
        self.traits.contains(&property)
    }

    /// The operands that a rule supplies.
    pub fn inputs(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().filter(|operand| matches!(operand.direction, Direction::In | Direction::InOut))
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().filter(|operand| !matches!(operand.direction, Direction::In | Direction::Temp))
    }
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub name: String,
    pub span: Span,
    pub direction: Direction,
    pub kind: OperandKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OperandKind {
    Place(Place),
    Immediate(Immediate),
    /// A code of one of the `condition` entries. The instruction reads the flags.
    Condition(usize),
    /// A branch target, within this distance from the start of the instruction.
    Label(Immediate),
    Symbol,
    /// A set of a view's registers, as a mask of their hardware numbers.
    List(usize),
}

/// An operand in a register, in memory, or in either.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub ty: Type,
    /// The view, and the first units of the registers that are allowed.
    pub registers: Option<(usize, u64)>,
    /// The address kind, and the type that is read or written.
    pub memory: Option<(usize, Type)>,
}

impl Operand {
    pub fn place(&self) -> Option<&Place> {
        match &self.kind {
            OperandKind::Place(place) => Some(place),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Bits(BitGroup),
    Let(usize, Term),
    If(Term, Vec<Step>, Vec<Step>),
    /// Runs one of the spec's formats.
    Format(usize, Vec<Term>),
    /// The next unit refers to the instruction's symbol, or to the named one.
    Relocate {
        kind: usize,
        symbol: Option<String>,
        addend: Term,
    },
    /// Emits another instruction, with the given address in place of this one's.
    Inst {
        form: usize,
        fields: Vec<Term>,
        address: Option<ComposedAddress<Term>>,
    },
    /// Puts an instruction that is data in the literal pool, within `reach` bytes. The local is its label.
    Pooled {
        local: usize,
        form: usize,
        fields: Vec<Term>,
        reach: i64,
    },
    NewLabel(usize),
    Bind(usize),
}

/// `base + (index << shift) + offset`, written out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ComposedAddress<R> {
    pub base: Option<R>,
    pub index: Option<R>,
    pub shift: Term,
    pub offset: Term,
}

/// One little-endian unit of an encoding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BitGroup {
    pub bytes: u32,
    pub constant: i64,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub value: Term,
    pub position: u32,
    pub width: u32,
    pub fit: Fit,
}

/// Which values a field takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fit {
    /// The value is a slice, which always fits.
    Always,
    Unsigned,
    Signed,
}

/// A `format` entry, specialised for the types and operand kinds of one call.
#[derive(Clone, Debug)]
pub struct Format {
    pub name: String,
    pub span: Span,
    /// The parameters are the first locals.
    pub params: usize,
    pub steps: Vec<Step>,
}

/// A part of assembly text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Literal(String),
    Number(Term),
    /// A register of this view.
    Register(usize, Term),
    /// The registers of this view that are in a mask.
    List(usize, Term),
    /// A code of this `condition` entry.
    Condition(usize, Term),
    /// The instruction's address, as this address kind prints it.
    Address(usize),
    /// The instruction's symbol and offset, or the offset alone.
    Displacement,
    Label(Term),
    If(Term, Vec<Piece>, Vec<Piece>),
}
