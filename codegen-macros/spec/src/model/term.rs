//! What is left of an expression once everything known at build time is folded in. Truth is 0 or 1.

/// A node of a pattern: the operand indices that lead to it from the root.
pub type Path = Vec<u8>;

/// Something known only when compiling or encoding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    /// An instruction's operand: a register's number, -1 for memory, an immediate or a label.
    Field(usize),
    /// A format's parameter, a `let` or a local label.
    Local(usize),
    /// One of [`ADDRESS_PARTS`], of the instruction's one address.
    Address(&'static str),
    Feature(usize),
    /// The value of a constant.
    Bits(Path),
    Attribute(Path),
    /// One of [`VALUE_FACTS`].
    Fact(&'static str, Path),
}

/// The parts of an address, and whether each is a truth value.
pub const ADDRESS_PARTS: [(&str, bool); 8] = [
    ("base", false),
    ("index", false),
    ("shift", false),
    ("offset", false),
    ("has_base", true),
    ("has_index", true),
    ("has_symbol", true),
    ("names_slot", true),
];

/// What a rule can ask of a matched value, and whether each is a truth value.
pub const VALUE_FACTS: [(&str, bool); 9] = [
    ("offset", false),
    ("is_direct", true),
    ("tls_model", false),
    ("is_used", true),
    ("is_zero", true),
    ("is_splat", true),
    ("first_lane", false),
    ("low_half", false),
    ("high_half", false),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Const(i64),
    Variable(Variable),
    /// `!`, `ctz`, `clz` or `popcount`.
    Unary(&'static str, Box<Term>),
    Binary(&'static str, Box<Term>, Box<Term>),
    If(Box<Term>, Box<Term>, Box<Term>),
    /// A call of a hand-written function: one of the core's, or else one of the target's glue.
    Extern {
        name: String,
        is_core: bool,
        arguments: Vec<Term>,
    },
}

impl Term {
    pub const TRUE: Self = Self::Const(1);

    pub fn as_const(&self) -> Option<i64> {
        match self {
            Self::Const(value) => Some(*value),
            _ => None,
        }
    }

    pub fn unary(operator: &'static str, operand: Self) -> Self {
        let Self::Const(value) = operand else { return Self::Unary(operator, operand.into()) };
        Self::Const(match operator {
            "!" => (value == 0).into(),
            "ctz" => value.trailing_zeros().into(),
            "clz" => value.leading_zeros().into(),
            _ => value.count_ones().into(),
        })
    }

    pub fn binary(operator: &'static str, left: Self, right: Self) -> Self {
        match (operator, left.as_const(), right.as_const()) {
            (_, Some(a), Some(b)) => Self::Const(fold(operator, a, b)),
            ("&&" | "&" | "*", Some(0), _) | ("&&" | "&" | "*", _, Some(0)) => Self::Const(0),
            ("||", Some(1), _) | ("||", _, Some(1)) => Self::TRUE,
            ("&&" | "*", Some(1), _) | ("||" | "|" | "+" | "^", Some(0), _) => right,
            ("&&" | "*" | "/", _, Some(1)) | ("||" | "|" | "+" | "-" | "^" | "<<" | ">>" | ">>>", _, Some(0)) => left,
            _ => Self::Binary(operator, left.into(), right.into()),
        }
    }

    /// `self operator constant`.
    pub fn with(self, operator: &'static str, constant: i64) -> Self {
        Self::binary(operator, self, Self::Const(constant))
    }

    pub fn choose(condition: Self, yes: Self, no: Self) -> Self {
        match condition.as_const() {
            Some(0) => no,
            Some(_) => yes,
            None if yes == no => yes,
            None => Self::If(condition.into(), yes.into(), no.into()),
        }
    }

    /// Replaces the variables for which `value` gives a term, and folds again.
    pub fn substitute(&self, value: &mut impl FnMut(&Variable) -> Option<Term>) -> Self {
        match self {
            Self::Const(_) => self.clone(),
            Self::Variable(variable) => value(variable).unwrap_or_else(|| self.clone()),
            Self::Unary(operator, operand) => Self::unary(operator, operand.substitute(value)),
            Self::Binary(operator, left, right) => {
                Self::binary(operator, left.substitute(value), right.substitute(value))
            }
            Self::If(condition, yes, no) => {
                Self::choose(condition.substitute(value), yes.substitute(value), no.substitute(value))
            }
            Self::Extern { name, is_core, arguments } => Self::Extern {
                name: name.clone(),
                is_core: *is_core,
                arguments: arguments.iter().map(|argument| argument.substitute(value)).collect(),
            },
        }
    }

    /// Calls `visit` on this term and on all within it.
    pub fn walk(&self, visit: &mut impl FnMut(&Term)) {
        visit(self);
        match self {
            Self::Const(_) | Self::Variable(_) => {}
            Self::Unary(_, operand) => operand.walk(visit),
            Self::Binary(_, left, right) => [left, right].iter().for_each(|term| term.walk(visit)),
            Self::If(condition, yes, no) => [condition, yes, no].iter().for_each(|term| term.walk(visit)),
            Self::Extern { arguments, .. } => arguments.iter().for_each(|term| term.walk(visit)),
        }
    }

    /// The terms that `&&` joins.
    pub fn conjuncts(self) -> Vec<Term> {
        match self {
            Self::Binary("&&", left, right) => [left.conjuncts(), right.conjuncts()].concat(),
            Self::Const(1) => vec![],
            _ => vec![self],
        }
    }
}

impl From<Variable> for Term {
    fn from(variable: Variable) -> Self {
        Self::Variable(variable)
    }
}

/// Arithmetic is on 64 bits and wraps, shifts count modulo 64, and division by zero gives zero.
fn fold(operator: &str, a: i64, b: i64) -> i64 {
    match operator {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b).unwrap_or(0),
        "%" => a.checked_rem(b).unwrap_or(0),
        "&" | "&&" => a & b,
        "|" | "||" => a | b,
        "^" => a ^ b,
        "<<" => a.wrapping_shl(b as u32),
        ">>" => a.wrapping_shr(b as u32),
        ">>>" => (a as u64).wrapping_shr(b as u32) as i64,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        _ => (a >= b).into(),
    }
}
