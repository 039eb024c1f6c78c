//! A spec as it is written.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Number(i64),
    Text(Vec<TextPart>),
    /// `name`, `name<generics>`, `name(arguments)` or both.
    Call(Call),
    Field(Box<Expr>, Name),
    /// `value[high:low]`.
    Slice(Box<Expr>, u32, u32),
    Unary(char, Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    /// `name: kind`, in a pattern.
    Annotated(Name, Box<Expr>),
    /// `name @ pattern`.
    Bound(Name, Box<Expr>),
    /// `[address]`.
    Address(Box<Expr>),
    Tuple(Vec<Expr>),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub name: Name,
    pub generics: Vec<Expr>,
    pub arguments: Option<Vec<Expr>>,
}

#[derive(Clone, Debug)]
pub enum TextPart {
    Literal(String),
    Value(Expr),
}

impl Expr {
    /// The name, if the expression is nothing more.
    pub fn as_name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Call(Call { name, generics, arguments: None }) if generics.is_empty() => Some(&name.text),
            _ => None,
        }
    }

    /// The operands of a chain of `operator`, or the expression alone.
    pub fn split(&self, operator: &str) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Binary(found, left, right) if *found == operator => {
                [left.split(operator), right.split(operator)].concat()
            }
            _ => vec![self],
        }
    }
}

/// A step of an encoding, a sequence or a rule.
#[derive(Clone, Debug)]
pub enum Statement {
    Bits(Vec<BitField>, Span),
    Let(Vec<Name>, Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Label(Name),
    Expr(Expr),
}

#[derive(Clone, Debug)]
pub struct BitField {
    pub value: Expr,
    /// `None` for a slice, which has its own width.
    pub width: Option<u32>,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
    /// An output that is written before the inputs are read.
    Early,
    /// A register for the instruction's own use.
    Temp,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub direction: Direction,
    pub name: Name,
    pub kind: Option<Expr>,
}

/// The parameters that an entry is repeated over, each with its values.
pub type Family = Vec<(Name, Expr)>;

#[derive(Clone, Debug)]
pub enum Entry {
    Operation(Operation),
    Enumeration(Vec<(Name, Option<i64>)>),
    Rule(Rule),
    Declaration(Declaration),
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub name: Name,
    pub doc: String,
    /// `None` for any number of operands.
    pub params: Option<Vec<Param>>,
    pub results: Option<Expr>,
    pub variables: Vec<(Name, Name)>,
    pub traits: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// An `expand` entry: it serves only where no `rule` does.
    pub is_fallback: bool,
    pub family: Family,
    pub ty: Option<Expr>,
    pub pattern: Expr,
    pub guard: Option<Expr>,
    pub body: Vec<Statement>,
}

/// `keyword name<family>(params) aliases = definition if guard`, and the clauses under it.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub keyword: Name,
    pub name: Name,
    pub aliases: Vec<Name>,
    pub family: Family,
    pub params: Vec<Param>,
    pub definition: Option<Expr>,
    pub guard: Option<Expr>,
    pub clauses: Vec<Clause>,
    /// The `bytes` and `bits` clauses, or a format's body.
    pub encoding: Vec<Statement>,
    pub sequence: Vec<Statement>,
}

/// `keyword items: values if guard`.
#[derive(Clone, Debug)]
pub struct Clause {
    pub keyword: Name,
    pub items: Vec<Expr>,
    pub values: Vec<Expr>,
    pub guard: Option<Expr>,
}
