//! Proves that every operation can be lowered at every scalar type that the target holds.
//!
//! A subject is covered if it has a rule without tests, all of whose operations are covered without coming back to
//! it. What the other rules make must be covered too.

use std::collections::{BTreeMap, BTreeSet};

use super::Checker;
use crate::model::{Action, Argument, OperandKind, Rule, Source, Subject, Type};
use crate::source::Fault;

impl Checker {
    pub fn check_coverage(&mut self) {
        let mut covered = BTreeSet::new();
        loop {
            let is_ready =
                |rule: &Rule| rule.tests.is_empty() && self.needs(rule).iter().all(|need| covered.contains(need));
            let ready = self
                .spec
                .rules
                .iter()
                .filter(|(subject, rules)| !covered.contains(*subject) && rules.last().is_some_and(is_ready));
            let ready: Vec<_> = ready.map(|(subject, _)| *subject).collect();
            if ready.is_empty() {
                break;
            }
            covered.extend(ready);
        }
        let of_intrinsics = self.spec.intrinsics.values().map(|intrinsic| &intrinsic.rules);
        let made = self.spec.rules.values().chain(of_intrinsics).flatten().flat_map(|rule| self.needs(rule));
        let gaps: BTreeSet<_> =
            self.required().into_iter().chain(made).filter(|need| !covered.contains(need)).collect();
        // A gap that only follows from another is left out, unless nothing else explains it.
        let is_cause = |gap: &Subject| {
            self.spec.rules.get(gap).and_then(|rules| rules.last()).is_none_or(|last| !last.tests.is_empty())
        };
        let has_causes = gaps.iter().any(is_cause);
        let mut by_operation: BTreeMap<_, Vec<String>> = BTreeMap::new();
        let mut last_rules = BTreeMap::new();
        for gap in gaps.iter().filter(|gap| is_cause(gap) || !has_causes) {
            let types = gap.types.iter().flatten().map(Type::to_string).collect::<Vec<_>>().join(" from ");
            by_operation.entry((gap.operation, gap.is_condition)).or_default().push(types);
            let last = self.spec.rules.get(gap).and_then(|rules| rules.last());
            last_rules.extend(last.map(|rule| ((gap.operation, gap.is_condition), rule.span)));
        }
        for ((operation, is_condition), types) in by_operation {
            let name = operation.map_or("any value", |operation| &self.spec.operations[operation].name);
            let types = if types[0].is_empty() { String::new() } else { format!(" of {}", types.join(", ")) };
            let message =
                format!("no rule always lowers `{name}`{types}{}", if is_condition { " to a condition" } else { "" });
            let help = if has_causes {
                "add a `select` clause or a `rule` without a guard"
            } else {
                "its rules lead back to it; select an instruction for one operation in the circle"
            };
            let last = last_rules.get(&(operation, is_condition));
            let note = if has_causes {
                "this one needs a feature, or matches only some operands"
            } else {
                "this one is in the circle, or leads to it"
            };
            let declared = operation.map(|operation| (self.spec.operations[operation].span, "the operation"));
            let related = last.map(|&span| (span, note)).or(declared);
            let gap = Fault::new(self.target_span, message, help);
            self.faults.push(*related.into_iter().fold(gap, |gap, (span, note)| gap.see(span, note)));
        }
    }

    fn required(&self) -> Vec<Subject> {
        let mut subjects = Vec::new();
        for (index, operation) in self.spec.operations.iter().enumerate() {
            if operation.is("builtin") || operation.is("optional") {
                continue;
            }
            let choices = |variable: usize| match operation.sets[variable] {
                Some(_) => self.spec.held_types().filter(|ty| !ty.is_vector()).map(Some).collect(),
                None => vec![None],
            };
            let is_right_size = |ty: Option<Type>| match operation.name.as_str() {
                "fconst" => ty.is_some_and(|ty| ty.bits() <= 64),
                "wide_const" => ty.is_some_and(|ty| ty.bits() > 64),
                _ => true,
            };
            for types in choices(0).into_iter().flat_map(|t| choices(1).into_iter().map(move |s| [t, s])) {
                if operation.admits(types, self.spec.word()) && is_right_size(types[0]) {
                    subjects.push(Subject { is_condition: false, operation: Some(index), types });
                }
            }
        }
        if !self.spec.conditions.is_empty() {
            subjects.push(Subject { is_condition: true, operation: None, types: [None; 2] });
        }
        subjects
    }

    /// The subjects that must be lowered for a rule to finish.
    fn needs(&self, rule: &Rule) -> Vec<Subject> {
        let root = Argument::Value(Source::Matched(vec![]));
        let need = |action: &Action| match action {
            Action::Operation { operation, types, .. } if !self.spec.operations[*operation].is("builtin") => {
                Some(Subject { is_condition: false, operation: Some(*operation), types: *types })
            }
            Action::Emit { form, arguments } => {
                let mut inputs = self.spec.forms[*form].inputs().zip(arguments);
                let tests_root = inputs
                    .any(|(operand, argument)| matches!(operand.kind, OperandKind::Condition(_)) && *argument == root);
                tests_root.then_some(Subject { is_condition: true, ..rule.subject })
            }
            _ => None,
        };
        rule.actions.iter().filter_map(need).filter(|need| !need.has_vectors()).collect()
    }
}
