//! Lowering rules, with their families and commutative variants spelled out.

use super::{Bindings, ComposedAddress, Path, Spec, Term, Type, Variable};
use crate::source::Span;

/// What a rule lowers: an operation at given types, to its results or to a condition code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Subject {
    pub is_condition: bool,
    /// `None` for the condition rule that takes any value.
    pub operation: Option<usize>,
    pub types: Bindings,
}

impl Subject {
    pub fn has_vectors(&self) -> bool {
        self.types.iter().flatten().any(|ty| ty.is_vector())
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub span: Span,
    pub subject: Subject,
    pub is_fallback: bool,
    /// In the order in which they run: a node's test comes before those of its operands.
    pub tests: Vec<Test>,
    pub actions: Vec<Action>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// The node is this operation, and may be folded into the root.
    Operation(Path, usize),
    Type(Path, Type),
    Same(Path, Path),
    Guard(Term),
}

impl Test {
    /// The features that it asks about.
    pub fn features(&self) -> u64 {
        let mut all = 0;
        if let Self::Guard(guard) = self {
            guard.walk(&mut |term| all |= if let Term::Variable(Variable::Feature(bit)) = term { 1 << bit } else { 0 });
        }
        all
    }
}

/// An IR value: one that the pattern matched, or result `n` of an action.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Matched(Path),
    Made(usize, usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// A constant operation, from its 64-bit words.
    Constant {
        operation: usize,
        ty: Type,
        words: Vec<Term>,
    },
    /// A symbol without its offset.
    Bare(Source),
    /// The address of a new stack slot of this size.
    Slot(i64),
    Operation {
        operation: usize,
        types: Bindings,
        attribute: Term,
        operands: Vec<Source>,
    },
    Call {
        name: String,
        arguments: Vec<Source>,
        results: Vec<Type>,
    },
    Emit {
        form: usize,
        arguments: Vec<Argument>,
    },
}

/// What a rule gives for one operand of an instruction.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Value(Source),
    Number(Term),
    /// The memory that a value points to.
    Pointer(Source),
    Composed(ComposedAddress<Source>),
    /// The target of the branch being lowered.
    Taken,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Values(Vec<Source>),
    /// The condition code that holds after the actions.
    Code(Term),
}

impl Rule {
    /// Whether the rule makes a constant in a way that changes the flags. It is passed over where they are live.
    pub fn writes_flags_for_constant(&self, spec: &Spec) -> bool {
        let writes_flags =
            |action: &Action| matches!(action, Action::Emit { form, .. } if spec.forms[*form].is("writes_flags"));
        self.subject.operation.is_some_and(|operation| spec.operations[operation].is("constant"))
            && self.actions.iter().any(writes_flags)
    }
}
