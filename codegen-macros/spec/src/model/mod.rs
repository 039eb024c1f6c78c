//! A checked spec: what the generator and the tools read.

mod form;
mod intrinsic;
mod machine;
mod rule;
mod syntax;
mod term;
mod types;

use std::collections::BTreeMap;

pub use form::*;
pub use intrinsic::*;
pub use machine::*;
pub use rule::*;
pub use syntax::*;
pub use term::*;
pub use types::*;

use crate::source::Sources;
pub use crate::syntax::ast::Direction;

/// One target.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub sources: Sources,
    pub name: String,
    pub operations: Vec<Operation>,
    /// The `target` entry.
    pub facts: Facts,
    pub features: Vec<Feature>,
    /// Each CPU's name and features.
    pub cpus: Vec<(String, u64)>,
    /// The members of each `condition` entry, by number.
    pub conditions: Vec<Vec<String>>,
    pub registers: Registers,
    pub addresses: Vec<AddressKind>,
    pub relocations: Vec<Relocation>,
    /// Each calling convention's names and facts.
    pub conventions: Vec<(Vec<String>, Facts)>,
    pub formats: Vec<Format>,
    pub forms: Vec<Form>,
    pub syntax: Syntax,
    /// A plain access, how it may be fused, and the form that results.
    pub fusions: Vec<(usize, &'static str, usize)>,
    /// The form that serves each of the core's needs, at a type if the need has one.
    pub hooks: BTreeMap<(&'static str, Option<Type>), usize>,
    /// The needs that a draft does not serve yet.
    pub unserved: Vec<(&'static str, Option<Type>)>,
    /// All that a draft lacks, a line for each.
    pub to_do: Vec<String>,
    /// For each subject, its rules in the order in which they are tried.
    pub rules: BTreeMap<Subject, Vec<Rule>>,
    /// The subjects with vector types that can be lowered, each with the features of which any one is enough. All
    /// bits are set if none is needed.
    pub vector_operations: Vec<(Subject, u64)>,
    pub intrinsics: BTreeMap<String, Intrinsic>,
}

/// One of the core's needs, as a `serves` clause spells it.
pub fn need_name((hook, ty): (&str, Option<Type>)) -> String {
    ty.map_or_else(|| format!("`{hook}`"), |ty| format!("`{hook}: {ty}`"))
}

impl Spec {
    /// The integer as wide as a pointer.
    pub fn word(&self) -> Type {
        match self.facts.get("word") {
            Some(Fact::Type(ty)) => *ty,
            _ => Type::VOID,
        }
    }

    /// The types that some register view holds.
    pub fn held_types(&self) -> impl Iterator<Item = Type> {
        Type::all().filter(|&ty| self.registers.view_of(ty).is_some())
    }

    /// The rules of operations, then those of intrinsics.
    pub fn all_rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.values().chain(self.intrinsics.values().map(|intrinsic| &intrinsic.rules)).flatten()
    }

    pub fn operation(&self, name: &str) -> Option<usize> {
        self.operations.iter().position(|operation| operation.name == name)
    }
}
