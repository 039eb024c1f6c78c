//! Signatures, call sites and inline assembly.

use std::sync::Arc;

use super::Type;
use crate::index::Span;

/// A calling convention, by the name that specs give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convention(pub &'static str);

impl Convention {
    pub const C: Self = Self("c");
    /// Only code of the same module calls such a function.
    pub const FAST: Self = Self("fast");
}

impl Default for Convention {
    fn default() -> Self {
        Self::C
    }
}

/// What a parameter or a result means to the calling convention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Passing {
    #[default]
    Plain,
    /// Whoever supplies the value widens it with zeros.
    ZeroExtended,
    /// Whoever supplies the value widens it with its sign.
    SignExtended,
    /// The value is the address of [`Param::size`] bytes, of which the callee gets a copy.
    ByValue,
    /// The value is the address at which the callee builds its result.
    StructReturn,
    /// The static chain of a nested function.
    Nest,
    /// The second half of a vector of 256 bits. It shares the previous value's register, or follows that on the stack.
    UpperHalf,
    /// The value holds the bits of an `f16` or an `f128`. As a result it is never stacked.
    Softened,
}

/// How a value relates to the ones that follow it in a signature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    #[default]
    Alone,
    /// The lowest word of a wide integer. It and the words that follow are [`Param::size`] in number.
    /// Also a lane that has its alignment from its vector, and keeps that if it is split into words.
    Words,
    /// The same, of an `i128` or an `f128` that is no member. A convention may keep it whole, and align it further.
    Quad,
    /// The first scalar of an aggregate that a convention may keep together. It and the values that follow, after
    /// legalization too, are [`Param::size`] in number. It takes precedence over a `Words` that would start at the same place.
    Members,
}

/// One parameter or result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Param {
    pub ty: Type,
    pub passing: Passing,
    pub grouping: Grouping,
    /// Asks for a register under conventions that would use the stack.
    pub in_register: bool,
    /// It is a part of an aggregate.
    pub is_member: bool,
    /// The alignment of the `ByValue` bytes, or of the whole that a group or an `UpperHalf` was split from.
    pub align_log2: u8,
    /// Bytes for `ByValue`; values for the first of a group.
    pub size: u32,
    /// Where it lies in its aggregate, until it is legalized.
    pub offset: u32,
}

impl Param {
    /// The alignment that it asks of the arguments on the stack, whatever the convention's is.
    pub fn stack_align_log2(&self) -> u8 {
        if matches!(self.passing, Passing::ByValue | Passing::UpperHalf) { self.align_log2.min(30) } else { 0 }
    }
}

impl From<Type> for Param {
    fn from(ty: Type) -> Self {
        Self { ty, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Signature {
    pub convention: Convention,
    /// In [`Function::param_pool`](super::Function). At a call, one for each argument, variadic ones too.
    pub params: Span,
    pub results: Span,
    /// For a variadic function, how many of `params` are declared.
    pub fixed_params: Option<u32>,
}

/// Whether a call may reuse its caller's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tail {
    #[default]
    Never,
    /// The callee uses nothing in the caller's frame. The call need not be followed by a return.
    Allowed,
    Required,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CallSite {
    pub signature: Signature,
    pub tail: Tail,
    /// The callee is like `setjmp`.
    pub returns_twice: bool,
    /// The callee may lack the mark that an indirect call must land on.
    pub untracked: bool,
    /// It is the call of the `invoke` that ends its block.
    pub unwinds: bool,
}

/// A call of one of the target's intrinsics.
#[derive(Clone, Debug)]
pub struct IntrinsicCall {
    /// LLVM's name for it, without `llvm.`.
    pub name: Arc<str>,
    /// Its place in the target's table, once the legalizer has looked it up.
    pub entry: u32,
}

/// An inline assembly statement.
#[derive(Clone, Debug, Default)]
pub struct InlineAsm {
    pub text: Arc<[u8]>,
    /// One for each result.
    pub outputs: Vec<Constraint>,
    /// One for each operand. An output in memory is an indirect input.
    pub inputs: Vec<Constraint>,
    /// Register names, `memory` and `cc`, without braces.
    pub clobbers: Vec<Arc<str>>,
    /// The numbers by which the text names the labels that it may jump to. If there are any, the last output says
    /// which was taken, counting from 1, or else is 0.
    pub labels: std::ops::Range<u32>,
    pub is_intel: bool,
    /// The stack must be as aligned as for a call.
    pub aligns_stack: bool,
}

impl InlineAsm {
    /// Whether it is more than a barrier to optimization.
    pub fn has_code(&self) -> bool {
        let has_condition = self.outputs.iter().any(|output| output.condition().is_some());
        !self.text.trim_ascii().is_empty() || !self.labels.is_empty() || has_condition
    }
}

/// Where an operand of inline assembly may be.
#[derive(Clone, Debug, Default)]
pub struct Constraint {
    /// Letters such as `rm`, or a register such as `{ax}`: the first alternative, without modifiers.
    pub codes: Arc<str>,
    /// The output is written before all inputs are read.
    pub early_clobber: bool,
    /// The value is the operand's address.
    pub indirect: bool,
    /// The output whose register this input shares.
    pub tied_to: Option<u32>,
    /// What the text calls the operand. The words of a wide one follow one another, and all have its number.
    pub number: u32,
}

impl Constraint {
    /// The name of the condition that an output such as `{@ccz}` is.
    pub fn condition(&self) -> Option<&str> {
        self.codes.strip_prefix("{@cc")?.strip_suffix('}')
    }
}
