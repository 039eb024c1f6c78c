//! Finds which operations at vector types can be lowered, and with which features. None of them has to be.
//!
//! An operation can be lowered if, for each value of its attribute, some rule matches whatever the operands are, and
//! all that this rule and those before it make can be lowered too.

use std::ops::Range;

use super::Checker;
use crate::model::{Action, Rule, Spec, Subject, Term, Test, Variable};

/// A subject with the value of its attribute, if that is known.
type Goal = (Subject, Option<i64>);

struct Search<'a> {
    spec: &'a Spec,
    features: u64,
    /// The goals that are being proved, each with whether a rule that always matches led to it.
    open: Vec<(Goal, bool)>,
}

impl Checker {
    pub fn find_vector_operations(&mut self) {
        let spec = &self.spec;
        let subjects = || spec.rules.iter().filter(|(subject, _)| subject.has_vectors() && !subject.is_condition);
        let tests = subjects().flat_map(|(_, rules)| rules).flat_map(|rule| &rule.tests);
        let named = tests.fold(0, |all, test| all | test.features());
        let mut found = Vec::new();
        for (&subject, _) in subjects() {
            let holds = |features| Search { spec, features, open: Vec::new() }.lowers((subject, None), true);
            let candidates = spec.features.iter().enumerate().filter(|(bit, _)| named >> bit & 1 != 0);
            let enough = match holds(0) {
                true => u64::MAX,
                false => candidates.filter(|(_, feature)| holds(feature.closure)).map(|(bit, _)| 1 << bit).sum(),
            };
            found.extend((enough != 0).then_some((subject, enough)));
        }
        self.spec.vector_operations = found;
    }
}

impl Spec {
    /// The values of a subject's attribute, if they are few.
    fn attribute_values(&self, subject: Subject) -> Option<Range<i64>> {
        let operation = &self.operations[subject.operation?];
        match operation.attribute.as_ref()?.0.as_str() {
            "predicate" if operation.name.starts_with('f') => Some(1..15),
            "predicate" => Some(0..10),
            "place" => subject.types.iter().flatten().map(|ty| 0..ty.lanes().into()).max_by_key(|places| places.end),
            _ => None,
        }
    }
}

impl Search<'_> {
    fn lowers(&mut self, goal @ (subject, attribute): Goal, is_certain: bool) -> bool {
        if !subject.has_vectors() {
            return true;
        }
        if let (None, Some(mut values)) = (attribute, self.spec.attribute_values(subject)) {
            return values.all(|value| self.lowers((subject, Some(value)), is_certain));
        }
        // A rule for special operands may come back to its own operation with others.
        if let Some(start) = self.open.iter().position(|open| open.0 == goal) {
            return !is_certain || self.open[start + 1..].iter().any(|open| !open.1);
        }
        self.open.push((goal, is_certain));
        let mut rules = self.spec.rules.get(&subject).into_iter().flatten();
        let verdict = rules.find_map(|rule| self.verdict(rule, attribute));
        self.open.pop();
        verdict.unwrap_or(false)
    }

    /// `None` if the rules after this one decide.
    fn verdict(&mut self, rule: &Rule, attribute: Option<i64>) -> Option<bool> {
        let features = self.features;
        let value_of = |term: &Term| {
            let known = term.substitute(&mut |variable| match variable {
                Variable::Feature(bit) => Some(Term::Const((features >> bit & 1) as i64)),
                Variable::Attribute(path) if path.is_empty() => attribute.map(Term::Const),
                _ => None,
            });
            known.as_const()
        };
        let mut is_certain = true;
        for test in &rule.tests {
            match if let Test::Guard(guard) = test { value_of(guard) } else { None } {
                Some(0) => return None,
                value => is_certain &= value.is_some(),
            }
        }
        let is_lowered = rule.actions.iter().all(|action| match action {
            Action::Operation { operation, types, attribute, .. } => {
                let subject = Subject { is_condition: false, operation: Some(*operation), types: *types };
                self.lowers((subject, value_of(attribute)), is_certain)
            }
            _ => true,
        });
        (is_certain || !is_lowered).then_some(is_lowered)
    }
}
