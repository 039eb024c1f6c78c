//! Tests that are derived from the rules.
//!
//! For each rule, [`pattern`] samples trees of IR that pass its tests, and [`case`] wraps each in a function. Those
//! for which the rule does fire are kept. [`trial`] draws operands and asks the interpreter for the results, and
//! [`program`] runs them all on the target. [`scenarios`] fires the rules that this cannot reach.

mod case;
mod derive;
mod flags;
mod intrinsics;
mod numbers;
#[cfg(test)]
mod oracle;
mod pattern;
mod program;
mod scenarios;
mod setting;
mod text;
mod trial;
pub mod vectors;

use std::collections::{BTreeMap, BTreeSet};

use frazil::target::{Machine, RuleId};
use frazil_spec::Spec;
use frazil_spec::model::Rule;

use self::derive::Deriver;
use crate::filter::Filter;
use crate::{Report, Result, Target};

#[derive(Default)]
struct Findings {
    /// The rules that fired in a test that ran.
    fired: BTreeSet<RuleId>,
    /// For each line of a spec: how many tests aimed at it, and what went wrong in which.
    entries: BTreeMap<String, (usize, Vec<String>)>,
    scenario_failures: Vec<String>,
}

pub fn test(target: &Target<'_>, spec: &Spec, filter: &str, report: &mut Report) -> Result<()> {
    let (machine, filter) = (target.machine, Filter::new(spec, filter)?);
    let all: Vec<(RuleId, &Rule)> = (0..).map(RuleId).zip(spec.rules.values().flatten()).collect();
    let is_as_built = |&(id, rule): &(RuleId, &Rule)| machine.rule(id).line as usize == spec.sources.line(rule.span);
    if all.len() != machine.rules.len() || !all.iter().all(is_as_built) {
        return Err(crate::STALE.into());
    }
    let chosen: Vec<_> = all.into_iter().filter(|(_, rule)| filter.takes_rule(spec, rule)).collect();
    let (fixed, derived): (Vec<_>, Vec<_>) = chosen.iter().partition(|(_, rule)| scenarios::is_needed_for(rule));

    let (mut findings, mut deriver, mut tests) = (Findings::default(), Deriver::new(machine, spec), Vec::new());
    for &(id, rule) in derived {
        if let Err(failure) = deriver.derive(id, rule, &mut tests) {
            findings.record(machine, id, Some(failure));
        }
    }
    let (code, cases): (Vec<_>, Vec<_>) = tests.iter().map(|test| (&test.code, &test.runnable)).unzip();
    let outcomes = program::run(target.tools, &program::object(machine, &code)?, &cases)?;
    for (test, outcomes) in tests.iter().zip(&outcomes) {
        findings.fired.extend(&test.fired);
        findings.record(machine, test.rule, test.judge(machine, outcomes));
    }
    let trials: usize = outcomes.iter().map(Vec::len).sum();
    let needs_scenarios = !fixed.is_empty() || chosen.iter().any(|(_, rule)| scenarios::may_retry(rule));
    let ran_scenarios = if needs_scenarios { scenarios::run(target, spec, &mut findings) } else { Ok(()) };

    let fired = chosen.iter().filter(|(id, _)| findings.fired.contains(id)).count();
    report.summary =
        format!("{fired} of {} rules fired in {} functions, run {trials} times", chosen.len(), tests.len());
    findings.list_failures(report);
    ran_scenarios?;
    let has_flags = spec.forms.iter().any(|form| form.is("writes_flags"));
    if flags::PASSED.take() == 0 && has_flags && chosen.len() == machine.rules.len() {
        report.failures.push("no comparison could be moved, so `writes flags` is untested".into());
    }
    findings.list_unfired(machine, spec, &chosen, report);
    intrinsics::test(target, spec, &filter, report)
}

impl Findings {
    fn record(&mut self, machine: &Machine, rule: RuleId, failure: Option<String>) {
        let (count, failures) = self.entries.entry(machine.locate_rule(rule)).or_default();
        *count += 1;
        failures.extend(failure.map(|failure| format!("{} {failure}", machine.rule(rule))));
    }

    /// A wrong rule also fails the tests of others that lean on it, but its own fail most often.
    fn list_failures(&mut self, report: &mut Report) {
        let mut failed: Vec<_> = self.entries.iter().filter(|(_, (_, failures))| !failures.is_empty()).collect();
        failed.sort_by_key(|(_, (count, failures))| std::cmp::Reverse(100 * failures.len() / count));
        for (place, (count, failures)) in failed {
            let shortest = failures.iter().min_by_key(|failure| failure.len()).expect("there are some");
            report
                .failures
                .push(format!("{place}: {} of {count} tests fail, such as this:\n{shortest}", failures.len()));
        }
        report.failures.append(&mut self.scenario_failures);
    }

    /// Each of a target's own entries must fire for some member of its family. Those of `specs/common` are there
    /// for the targets that have nothing better.
    fn list_unfired(&self, machine: &Machine, spec: &Spec, chosen: &[(RuleId, &Rule)], report: &mut Report) {
        let mut entries = BTreeMap::<_, Vec<_>>::new();
        chosen.iter().for_each(|(id, rule)| entries.entry(rule.span).or_default().push((*id, *rule)));
        for (span, members) in entries {
            let unfired = members.iter().filter(|(id, _)| !self.fired.contains(id));
            let names: BTreeSet<_> = unfired.clone().map(|&(id, _)| machine.rule(id).to_string()).collect();
            let (place, names) = (spec.sources.locate(span), Vec::from_iter(names).join(", "));
            let is_own = !crate::is_common(&spec.sources.files[span.file].name);
            let has_failed = self.entries.get(&place).is_some_and(|entry| !entry.1.is_empty());
            if unfired.count() == members.len() && is_own && !has_failed {
                report.failures.push(format!("{place}: no test fires this rule, for {names}"));
            } else if !names.is_empty() {
                report.notes.push(format!("{place} does not fire for {names}"));
            }
        }
    }
}

/// Where rules are written, each place once.
fn places(machine: &Machine, rules: impl Iterator<Item = RuleId>) -> String {
    Vec::from_iter(rules.map(|rule| machine.locate_rule(rule)).collect::<BTreeSet<_>>()).join(", ")
}
