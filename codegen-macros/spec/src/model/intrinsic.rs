//! A target's intrinsics.

use super::{Rule, Term, Test, Type, Variable};

/// The type of an intrinsic's operand or result. A vector may have half, twice or four times the bits of `ty`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub ty: Type,
    pub bits: u32,
}

impl From<Type> for Shape {
    fn from(ty: Type) -> Self {
        Self { ty, bits: ty.bits() }
    }
}

impl Shape {
    /// The types of the values that carry it, once a function is legalized.
    pub fn carriers(self, word: Type) -> Vec<Type> {
        let piece = if self.ty.is_integer() && self.bits > word.bits() { word } else { self.ty };
        vec![piece; self.bits.div_ceil(piece.bits().max(1)) as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Intrinsic {
    pub params: Vec<Shape>,
    pub results: Vec<Shape>,
    pub is_effectful: bool,
    /// How many values carry the operands.
    pub carriers: u8,
    /// Those of them that are pointers.
    pub pointers: Vec<u8>,
    /// In the order in which they are tried.
    pub rules: Vec<Rule>,
}

impl Intrinsic {
    /// The features that every one of its rules asks for.
    pub fn features(&self) -> u64 {
        let asked = |test: &Test| match test {
            Test::Guard(Term::Variable(Variable::Feature(bit))) => 1 << bit,
            _ => 0,
        };
        let of_rule = |rule: &Rule| rule.tests.iter().fold(0, |all, test| all | asked(test));
        self.rules.iter().map(of_rule).fold(u64::MAX, |all, features| all & features)
    }
}
