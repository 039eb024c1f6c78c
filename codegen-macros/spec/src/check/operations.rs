//! The IR's operations, and the enumerations of their attributes.

use super::value::Val;
use super::{Checker, Global};
use crate::model::{Operation, TYPE_SETS, Type, TypeSlot};
use crate::source::{Checked, fault};
use crate::syntax::ast::{self, Entry, Expr, ExprKind};

const VARIABLES: [&str; 2] = ["T", "S"];

impl Checker {
    pub fn operations(&mut self, entries: &[Entry]) {
        for entry in entries {
            match entry {
                Entry::Operation(operation) => _ = self.attempt(|checker| checker.operation(operation)),
                Entry::Enumeration(members) => {
                    let mut next = 0;
                    for (name, value) in members {
                        let value = value.unwrap_or(next);
                        next = value.wrapping_add(1);
                        self.attempt(|checker| checker.define(name, Global::Value(Val::constant(value))));
                    }
                }
                _ => {}
            }
        }
    }

    fn operation(&mut self, entry: &ast::Operation) -> Checked<()> {
        if self.common_files > 0 && !self.is_common(entry.name.span) {
            return fault(entry.name.span, "a target cannot add IR operations", "declare it in specs/common");
        }
        let mut operation = Operation {
            name: entry.name.text.clone(),
            doc: entry.doc.clone(),
            span: entry.name.span,
            operands: vec![],
            attribute: None,
            results: vec![],
            sets: [None; 2],
            traits: entry.traits.iter().map(|name| name.text.clone()).collect(),
        };
        operation.traits.extend(entry.params.is_none().then(|| "variadic".into()));
        for (position, param) in entry.params.iter().flatten().enumerate() {
            match &param.kind {
                Some(kind) if kind.as_name() != Some("int") => {
                    operation.operands.push((param.name.text.clone(), slot(kind)?))
                }
                _ if operation.attribute.is_none() => operation.attribute = Some((param.name.text.clone(), position)),
                _ => return fault(param.name.span, "an operation has at most one attribute", "give this a type"),
            }
        }
        operation.results = match &entry.results {
            Some(Expr { kind: ExprKind::Tuple(results), .. }) => results.iter().map(slot).collect::<Checked<_>>()?,
            results => results.iter().map(slot).collect::<Checked<_>>()?,
        };
        for (variable, set) in &entry.variables {
            let index = VARIABLES.iter().position(|&known| known == variable.text);
            let Some((index, set)) = index.zip(TYPE_SETS.into_iter().find(|&known| known == set.text)) else {
                let help = format!("write `T` or `S`, and one of: {}", TYPE_SETS.join(", "));
                return fault(variable.span.to(set.span), "this is no type variable and set", help);
            };
            operation.sets[index] = Some(set);
        }
        self.define(&entry.name, Global::Value(Val::Operation(self.spec.operations.len())))?;
        self.spec.operations.push(operation);
        Ok(())
    }
}

fn slot(kind: &Expr) -> Checked<TypeSlot> {
    let name = kind.as_name().unwrap_or_default();
    let variable = VARIABLES.iter().position(|&known| known == name).map(TypeSlot::Variable);
    let slot = variable.or(Type::named(name).map(TypeSlot::Fixed)).or((name == "word").then_some(TypeSlot::Word));
    slot.map_or_else(|| fault(kind.span, "this is not a type", "write `T`, `S`, `word` or a type such as `i1`"), Ok)
}
