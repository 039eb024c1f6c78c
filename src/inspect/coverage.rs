//! Which rules fire for a module, and which operations have no instruction of their own.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::ir::{Bodies, Function, Op, Symbol};
use crate::pipeline::{Context, Session};
use crate::target::{Machine, RuleId};

/// How many of the things that one spec line lowered are named.
const MAX_SUBJECTS: usize = 4;

/// Compiles every function, and gives the tables that `-rule-coverage` prints.
pub fn rule_coverage(session: Session<'_>, bodies: &dyn Bodies) -> Result<String> {
    let (machine, mut context, mut reader) = (session.machine, Context::default(), bodies.reader());
    let (mut counts, mut calls) = (vec![0; machine.rules.len()], BTreeMap::new());
    context.trace_rules();
    for id in super::functions(session.module) {
        context.compile(session, &mut *reader, id)?;
        // The selector may try a constant's rule more than once.
        let firings = context.rule_trace().into_iter().flat_map(|trace| &trace.firings);
        for (rule, _) in firings.map(|firing| (firing.rule, firing.value)).collect::<BTreeSet<_>>() {
            counts[rule.0 as usize] += 1;
        }
        library_calls(context.listing(session).function)
            .for_each(|name| *calls.entry(name.to_owned()).or_default() += 1);
    }

    let fired = (0..).map(RuleId).zip(counts).filter(|&(_, count)| count > 0);
    let (mut by_line, mut fallbacks) = (BTreeMap::<_, BTreeMap<_, _>>::new(), BTreeMap::new());
    for (id, count) in fired {
        let (rule, place) = (machine.rule(id), machine.locate_rule(id));
        if rule.is_expansion || rule.calls_runtime {
            let way = if rule.calls_runtime { "library call" } else { "expansion" };
            *fallbacks.entry(format!("{:<24} {way:<13} {place}", rule.to_string())).or_default() += count;
        }
        *by_line.entry(place).or_default().entry(rule.to_string()).or_default() += count;
    }
    let title = format!("Rules that fired: {} of the {} in {}", by_line.len(), written_rules(machine), machine.name);
    let row = |(place, subjects): (String, BTreeMap<String, u64>)| {
        let (total, more) = (subjects.values().sum(), if subjects.len() > MAX_SUBJECTS { " ..." } else { "" });
        let subjects: Vec<_> = ranked(subjects).into_iter().take(MAX_SUBJECTS).map(|subject| subject.0).collect();
        (format!("{place:<36} {}{more}", subjects.join(" ")), total)
    };
    let tables = [
        table(&title, by_line.into_iter().map(row).collect()),
        table("Operations that fell to an expansion or a library call", fallbacks),
        table("Calls that Frazil added", calls),
    ];
    Ok(tables.join("\n"))
}

/// A family counts once.
fn written_rules(machine: &Machine) -> usize {
    machine.rules.iter().map(|rule| (rule.file, rule.line)).collect::<BTreeSet<_>>().len()
}

/// The calls that the reader, the legalizer and the rules added to a function.
fn library_calls(function: &Function) -> impl Iterator<Item = &'static str> {
    let calls = function.insts.ids().filter(|&value| function.op(value) == Op::Call);
    let callees = calls.map(|call| function.insts[function.operands(call)[0]]).filter(|callee| callee.op == Op::Symbol);
    callees.filter_map(
        |callee| if let Symbol::Runtime(name) = function.resolve(callee.symbol()) { Some(name) } else { None },
    )
}

/// The most frequent first.
fn ranked(counts: BTreeMap<String, u64>) -> Vec<(String, u64)> {
    let mut rows: Vec<_> = counts.into_iter().collect();
    rows.sort_by_key(|row| Reverse(row.1));
    rows
}

fn table(title: &str, counts: BTreeMap<String, u64>) -> String {
    let rows: String = ranked(counts).iter().map(|(text, count)| format!("{count:>9}  {text}\n")).collect();
    format!("{title}\n{}", if rows.is_empty() { "     none\n" } else { &rows })
}
