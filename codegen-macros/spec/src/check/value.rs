//! What an expression evaluates to at build time.

use std::rc::Rc;

use crate::model::{Argument, OperandKind, Piece, Register, Source, Term, Type};
use crate::source::{Checked, Span, fault};
use crate::syntax::ast::{Clause, Declaration};

#[derive(Clone, Debug)]
pub enum Val {
    Number(Term),
    Truth(Term),
    Text(Vec<Piece>),
    Type(Type),
    Set(Vec<Val>),
    Operation(usize),
    Row(Rc<Declaration>, Rc<Clause>),
    Register(Register),
    /// A bank or a `class`: the bank, and the units that it allows.
    Class(usize, u64),
    AddressKind(usize),
    /// What an operand may be.
    Kind(OperandKind),
    /// An instruction's operand, with the term for its field.
    Operand(OperandKind, Term),
    Value(IrValue),
    /// The results of an operation or an instruction, with their names if they have any.
    Results(Vec<(String, IrValue)>),
    /// An operand that only an instruction can take.
    Argument(Argument),
}

/// An IR value in a rule.
#[derive(Clone, Debug)]
pub struct IrValue {
    pub source: Source,
    /// `None` if the pattern leaves it open.
    pub ty: Option<Type>,
    /// Its value, if the pattern says that it is a constant.
    pub number: Option<Term>,
}

/// The names that a family, a pattern, parameters and `let` bring into view. Later ones hide earlier ones.
#[derive(Clone, Debug, Default)]
pub struct Scope(Vec<(String, Val)>);

impl Scope {
    pub fn bind(&mut self, name: &str, value: Val) {
        self.0.push((name.to_owned(), value));
    }

    pub fn get(&self, name: &str) -> Option<&Val> {
        self.0.iter().rev().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    pub fn values(&self) -> impl Iterator<Item = &Val> {
        self.0.iter().map(|(_, value)| value)
    }
}

fn text_size(pieces: &[Piece]) -> usize {
    let size = |piece: &Piece| match piece {
        Piece::Literal(text) => text.len(),
        Piece::If(_, yes, no) => 1 + text_size(yes) + text_size(no),
        _ => 1,
    };
    pieces.iter().map(size).sum()
}

impl Val {
    /// How many terms, characters or members it has.
    pub fn size(&self) -> usize {
        match self {
            Self::Number(term) | Self::Truth(term) => {
                let mut count = 0;
                term.walk(&mut |_| count += 1);
                count
            }
            Self::Text(pieces) => text_size(pieces),
            Self::Set(members) => members.len(),
            _ => 1,
        }
    }

    pub fn constant(value: i64) -> Self {
        Self::Number(Term::Const(value))
    }

    pub fn truth(value: bool) -> Self {
        Self::Truth(Term::Const(value.into()))
    }

    /// The members of a set. Anything else is its own only member.
    pub fn members(self) -> Vec<Val> {
        match self {
            Self::Set(members) => members,
            single => vec![single],
        }
    }

    pub fn describe(&self) -> &'static str {
        match self {
            Self::Number(_) => "a number",
            Self::Truth(_) => "a truth value",
            Self::Text(_) => "text",
            Self::Type(_) => "a type",
            Self::Set(_) => "a set",
            Self::Operation(_) => "an IR operation",
            Self::Row(..) => "a table's row",
            Self::Register(_) => "a register",
            Self::Class(..) => "a register class",
            Self::AddressKind(_) => "an address kind",
            Self::Kind(_) => "an operand kind",
            Self::Operand(..) => "an operand",
            Self::Value(_) => "an IR value",
            Self::Results(results) if results.is_empty() => "something without a result",
            Self::Results(_) => "a list of results",
            Self::Argument(_) => "an address or a label",
        }
    }

    pub fn mismatch<T>(&self, span: Span, wanted: &str) -> Checked<T> {
        fault(span, format!("this is {}", self.describe()), format!("write {wanted} here"))
    }

    pub fn as_term(&self) -> Option<Term> {
        match self {
            Self::Number(term) | Self::Operand(_, term) => Some(term.clone()),
            Self::Register(register) => Some(Term::Const(register.number as i64)),
            Self::Value(value) => value.number.clone(),
            _ => None,
        }
    }

    pub fn term(&self, span: Span) -> Checked<Term> {
        self.as_term().map_or_else(|| self.mismatch(span, "a number"), Ok)
    }

    pub fn condition(&self, span: Span) -> Checked<Term> {
        let Self::Truth(term) = self else { return self.mismatch(span, "a condition, such as `x != 0`,") };
        Ok(term.clone())
    }

    pub fn number(&self, span: Span) -> Checked<i64> {
        let unknown = || fault(span, "this is not known at build time", "use only constants and family parameters");
        self.term(span)?.as_const().map_or_else(unknown, Ok)
    }

    pub fn ty(&self, span: Span) -> Checked<Type> {
        let Self::Type(ty) = self else { return self.mismatch(span, "a type, such as `i32`,") };
        Ok(*ty)
    }

    pub fn register(&self, span: Span) -> Checked<Register> {
        let Self::Register(register) = self else { return self.mismatch(span, "a register") };
        Ok(*register)
    }

    pub fn literal(&self, span: Span) -> Checked<String> {
        match self {
            Self::Text(pieces) if pieces.is_empty() => Ok(String::new()),
            Self::Text(pieces) if let [Piece::Literal(text)] = &pieces[..] => Ok(text.clone()),
            _ => self.mismatch(span, "fixed text in quotes"),
        }
    }
}
