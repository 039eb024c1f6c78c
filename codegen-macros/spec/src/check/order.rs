//! The order in which rules are tried: rules before expansions, then the one that covers more IR, then the more
//! specific, then the cheaper. A tie between rules that can both match is a fault, as is a rule that never fires.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::Checker;
use crate::model::{Action, Rule, Spec, Step, Term, Test, Variable};
use crate::source::{Fault, Span};

/// How many assignments are tried in looking for an input that two rules both match.
const TRIALS: usize = 400;

impl Checker {
    pub fn order_rules(&mut self) {
        self.check_guards_can_hold();
        let mut by_subject: BTreeMap<_, Vec<Rule>> = BTreeMap::new();
        for rule in std::mem::take(&mut self.rules) {
            by_subject.entry(rule.subject).or_default().push(rule);
        }
        // For each entry of the target's own: the rule that hides it, until one of its variants is seen to fire.
        let mut hidden: BTreeMap<Span, Option<Span>> = BTreeMap::new();
        for (subject, mut rules) in by_subject {
            rules.sort_by_cached_key(|rule| self.rank(rule));
            let mut kept: Vec<Rule> = Vec::new();
            for rule in rules {
                if let Some(earlier) = kept.iter().find(|earlier| implies(&rule, earlier)) {
                    if !self.is_common(rule.span) {
                        hidden.entry(rule.span).or_insert(Some(earlier.span));
                    }
                    continue;
                }
                let rank = self.rank(&rule);
                let rival = kept.iter().rev().take_while(|earlier| self.rank(earlier) == rank);
                let mut rival = rival
                    .filter(|earlier| earlier.span != rule.span && overlap(earlier, &rule) && !implies(earlier, &rule));
                if let Some(rival) = rival.next() {
                    let tie = Fault::new(
                        rule.span,
                        "two rules match the same IR, and neither is better",
                        "add a guard that tells them apart",
                    );
                    self.faults.push(*tie.see(rival.span, "the other"));
                }
                hidden.insert(rule.span, None);
                kept.push(rule);
            }
            self.spec.rules.insert(subject, kept);
        }
        for (span, hider) in hidden.into_iter().filter_map(|(span, hider)| Some((span, hider?))) {
            let dead = Fault::new(span, "this rule can never fire", "remove it, or make it more specific");
            self.faults.push(*dead.see(hider, "this one always wins"));
        }
    }

    fn check_guards_can_hold(&mut self) {
        let mut can_hold: BTreeMap<Span, bool> = BTreeMap::new();
        for rule in self.rules.iter().filter(|rule| !self.is_common(rule.span)) {
            *can_hold.entry(rule.span).or_default() |= !contradicts_itself(rule);
        }
        for (span, _) in can_hold.into_iter().filter(|(_, can_hold)| !can_hold) {
            self.report(
                span,
                "this rule can never fire: no number passes all its tests".into(),
                "widen a range, or mend the guard".into(),
            );
        }
    }

    fn rank(&self, rule: &Rule) -> impl Ord + use<> {
        let covered = rule.tests.iter().filter(|test| matches!(test, Test::Operation(..))).count();
        let is_common = self.is_common(rule.span);
        (rule.is_fallback, Reverse(covered), Reverse(specificity(rule)), is_common, cost(&self.spec, rule))
    }
}

/// How many numbers a rule fixes, how many other things it tests, and how narrow its ranges are.
fn specificity(rule: &Rule) -> (usize, usize, Reverse<u128>) {
    let (mut exact, mut others, mut ranges) = (0, 0, HashMap::new());
    for test in &rule.tests {
        match bound(test) {
            Some((variable, min, max)) => {
                let range = ranges.entry(variable).or_insert((i64::MIN, i64::MAX));
                *range = (min.max(range.0), max.min(range.1));
                exact += usize::from(min == max);
            }
            None => others += usize::from(!matches!(test, Test::Operation(..))),
        }
    }
    let width = ranges.values().map(|&(min, max)| u128::from(max.abs_diff(min))).sum();
    (exact, others + ranges.len(), Reverse(width))
}

/// The range that a test confines a variable to, if that is all it does.
fn bound(test: &Test) -> Option<(&Variable, i64, i64)> {
    let Test::Guard(Term::Binary(operator, left, right)) = test else { return None };
    let (Term::Variable(variable), &Term::Const(limit)) = (&**left, &**right) else { return None };
    match *operator {
        "==" => Some((variable, limit, limit)),
        ">=" => Some((variable, limit, i64::MAX)),
        "<=" => Some((variable, i64::MIN, limit)),
        _ => None,
    }
}

/// Whether two of the rule's tests confine one variable to ranges that do not meet.
fn contradicts_itself(rule: &Rule) -> bool {
    let inclusive = |test: &Test| match test {
        Test::Guard(Term::Binary(operator @ ("<" | ">"), left, right)) => {
            let (operator, step) = if *operator == "<" { ("<=", -1) } else { (">=", 1) };
            Test::Guard(Term::binary(operator, (**left).clone(), (**right).clone().with("+", step)))
        }
        _ => test.clone(),
    };
    let tests: Vec<_> = rule.tests.iter().map(inclusive).collect();
    let bounds = || tests.iter().filter_map(bound);
    bounds().any(|a| bounds().any(|b| a.0 == b.0 && a.2 < b.1))
}

/// Whether `general` matches all that `special` does.
fn implies(special: &Rule, general: &Rule) -> bool {
    general.tests.iter().all(|needed| {
        special.tests.iter().any(|known| {
            known == needed
                || bound(known).zip(bound(needed)).is_some_and(|(a, b)| a.0 == b.0 && b.1 <= a.1 && a.2 <= b.2)
        })
    })
}

/// Whether the rules match the same shape of IR, and some input is found that passes the guards of both. Rules
/// that fold different operands are no rivals: either is right, and each covers as much.
fn overlap(a: &Rule, b: &Rule) -> bool {
    let shape = |rule: &Rule, other: &Rule| {
        rule.tests.iter().all(|test| matches!(test, Test::Guard(_)) || other.tests.contains(test))
    };
    if !shape(a, b) || !shape(b, a) {
        return false;
    }
    let guards = a
        .tests
        .iter()
        .chain(&b.tests)
        .filter_map(|test| if let Test::Guard(guard) = test { Some(guard) } else { None });
    let both = guards.cloned().fold(Term::TRUE, |all, guard| Term::binary("&&", all, guard));
    let mut candidates = vec![0, 1, -1, 2, 8];
    both.walk(&mut |term| {
        candidates.extend(term.as_const().into_iter().flat_map(|n| [n, n.wrapping_add(1), n.wrapping_sub(1)]))
    });
    let mut seed = 1u32;
    (0..TRIALS).any(|_| {
        let mut assigned = HashMap::new();
        let result = both.substitute(&mut |variable| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let value = match variable {
                Variable::Feature(_) | Variable::Fact("is_direct" | "is_used" | "is_zero" | "is_splat", _) => {
                    i64::from(seed >> 31)
                }
                _ => candidates[(seed >> 8) as usize % candidates.len()],
            };
            Some(Term::Const(*assigned.entry(variable.clone()).or_insert(value)))
        });
        result == Term::TRUE
    })
}

/// Instructions, then the fewest bytes that they can take.
fn cost(spec: &Spec, rule: &Rule) -> (usize, u32) {
    rule.actions.iter().fold((0, 0), |(count, bytes), action| match action {
        Action::Emit { form, .. } => (count + 1, bytes + least_bytes(spec, &spec.forms[*form].steps, 0)),
        Action::Operation { .. } => (count + 1, bytes),
        Action::Call { .. } => (count + 100, bytes),
        _ => (count, bytes),
    })
}

fn least_bytes(spec: &Spec, steps: &[Step], depth: usize) -> u32 {
    let inner = |steps| if depth < 16 { least_bytes(spec, steps, depth + 1) } else { 0 };
    let bytes = steps.iter().map(|step| match step {
        Step::Bits(group) => group.bytes,
        Step::If(_, yes, no) => inner(yes).min(inner(no)),
        Step::Format(format, _) => inner(&spec.formats[*format].steps),
        Step::Inst { form, .. } => inner(&spec.forms[*form].steps),
        _ => 0,
    });
    bytes.sum()
}
