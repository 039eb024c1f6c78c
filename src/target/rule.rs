//! What a target tells of its lowering rules, for reports and tests. Selection itself needs none of it.

use std::fmt;

use super::Machine;
use crate::index::define_id;
use crate::ir::{Op, Type};

define_id!(
    /// One member of a rule's family, in [`Machine::rules`].
    RuleId, "rule"
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleKind {
    /// Computes an operation's results.
    Lowering,
    /// Sets the flags from any `i1`.
    AnyCondition,
    /// Sets the flags from an operation.
    Condition,
}

/// A rule at given types. The table is sorted by kind and operation, and the rules for the same types are neighbours,
/// in the order in which they are tried.
#[derive(Clone, Copy, Debug)]
pub struct RuleInfo {
    /// Indexes [`Machine::spec_files`].
    pub file: u16,
    pub line: u32,
    pub kind: RuleKind,
    /// `Copy` for [`RuleKind::AnyCondition`].
    pub op: Op,
    /// What the operation's `T` and `S` stand for, or `VOID`.
    pub types: [Type; 2],
    pub is_expansion: bool,
    /// Whether the rule itself calls the C library or the compiler's runtime.
    pub calls_runtime: bool,
}

/// The rule's subject, such as `zext<i32, i8>` or `cond icmp<i64>`.
impl fmt::Display for RuleInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            RuleKind::Lowering => f.write_str(self.op.info().name)?,
            RuleKind::Condition => write!(f, "cond {}", self.op.info().name)?,
            RuleKind::AnyCondition => return f.write_str("cond"),
        }
        match self.types {
            [Type::VOID, Type::VOID] => Ok(()),
            [ty, Type::VOID] | [Type::VOID, ty] => write!(f, "<{ty}>"),
            [t, s] => write!(f, "<{t}, {s}>"),
        }
    }
}

impl Machine {
    pub fn rule(&self, id: RuleId) -> &'static RuleInfo {
        &self.rules[id.0 as usize]
    }

    /// Where a rule is written, as `file:line`.
    pub fn locate_rule(&self, id: RuleId) -> String {
        let rule = self.rule(id);
        format!("{}:{}", self.spec_files[usize::from(rule.file)], rule.line)
    }
}
