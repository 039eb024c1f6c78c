//! Tests of a target's intrinsics. They mean nothing to the interpreter, so each is held to `llc`'s code.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;
use frazil::ir::Type;
use frazil::options::Level;
use frazil::target::TargetIntrinsic;
use frazil_spec::Spec;
use frazil_spec::model::{Intrinsic, Rule, Term, Test, Variable};

use super::numbers;
use super::pattern::guards;
use super::program::{self, Outcome, Runnable};
use super::setting::Setting;
use super::text::{self, place, spelled};
use super::trial::Trial;
use crate::filter::Filter;
use crate::{Report, Result, Target};

/// The room for each operand and result, where the results start, and where pointers point.
const STRIDE: usize = 32;
const RESULTS: usize = 256;
const POINTEE: usize = 384;
const SIZE: usize = 512;

const TRIALS: usize = 24;
/// How many sets of constants a rule that has any is tried with.
const VARIANTS: usize = 4;

/// What pointers point to at first. A processor's control word that is loaded from there leaves its traps off.
const HARMLESS: [u8; 4] = [0x80, 0x1F, 0, 0];

pub fn test(target: &Target<'_>, spec: &Spec, filter: &Filter, report: &mut Report) -> Result<()> {
    let (machine, mut rng) = (target.machine, Rng::with_seed(0));
    let (mut bodies, mut cases, mut places) = (Vec::new(), Vec::new(), Vec::new());
    for (known, entry) in machine.intrinsics.iter().zip(spec.intrinsics.values()) {
        let can_run =
            !known.name.contains(".avx512.") && entry.params.iter().all(|shape| shape.bits as usize <= 8 * STRIDE);
        for rule in entry.rules.iter().filter(|rule| filter.takes_rule(spec, rule)) {
            let place = format!("{}: `llvm.{}`", spec.sources.locate(rule.span), known.name);
            if !can_run {
                report
                    .notes
                    .push(format!("{place} needs a test of its own, since few processors run llc's code for it"));
                continue;
            }
            for _ in 0..if rule.tests.iter().any(|test| matches!(test, Test::Operation(..))) { VARIANTS } else { 1 } {
                let constants = constants(&mut rng, rule).ok_or_else(|| format!("{place}: no test fires this rule"))?;
                bodies.push(body(known, entry, &constants, spec));
                // The constant beside a pointer scales indices.
                let has_indices = !entry.pointers.is_empty() && !constants.is_empty();
                cases.push(Runnable {
                    bystander_bytes: 0,
                    trials: (0..TRIALS).map(|n| trial(&mut rng, known, n, has_indices)).collect(),
                });
                places.push(place.clone());
            }
        }
    }
    if bodies.is_empty() {
        return Ok(());
    }
    let (text, cases) = (text::module(&bodies), Vec::from_iter(&cases));
    let needed = machine.intrinsics.iter().fold(0, |all, known| all | known.features);
    let features = format!("-mattr={}", Setting::new(machine, needed, needed, Level::O2).changes);
    let theirs =
        text::compile_by_llc(target, &text, if target.tools.runner.is_empty() { "-mcpu=native" } else { &features })?;
    let run = |object: &[u8]| program::run(target.tools, object, &cases);
    let [expected, repeated] = [run(&theirs)?, run(&theirs)?];
    for (place, outcomes) in places.iter().zip(&expected) {
        if outcomes.iter().all(|outcome| matches!(outcome, Outcome::Signalled(_))) {
            report.notes.push(format!("{place} traps in llc's code, so only the signal is compared"));
        } else if !outcomes.iter().any(|outcome| matches!(outcome, Outcome::Returned(_))) {
            report.failures.push(format!("{place}: llc's code never returns, so there is nothing to compare"));
        }
    }
    for level in [Level::O2, Level::Om1] {
        let found = run(&text::compile(target, &text, &Setting::new(machine, needed, needed, level))?.0)?;
        for (n, found) in found.iter().enumerate() {
            // Of clocks and random numbers it can only be seen that they end alike.
            let is_repeatable = expected[n] == repeated[n];
            let differs = |(expected, found): &(&Outcome, &Outcome)| match (expected, found) {
                (Outcome::Returned(_), Outcome::Returned(_)) if !is_repeatable => false,
                _ => expected != found,
            };
            let trials = cases[n].trials.iter().zip(expected[n].iter().zip(found));
            report.failures.extend(trials.filter(|(_, outcomes)| differs(outcomes)).take(1).map(
                |(trial, outcomes)| {
                    format!(
                        "{} differs from llc's at -{level:?}\n{}{}",
                        places[n],
                        describe(trial, outcomes),
                        bodies[n]
                    )
                },
            ));
        }
    }
    places.dedup();
    _ = write!(report.summary, "; {} rules of intrinsics compared with llc", places.len());
    Ok(())
}

/// Numbers that pass a rule's guards, by the place of the operand among the carriers.
fn constants(rng: &mut Rng, rule: &Rule) -> Option<BTreeMap<u8, i64>> {
    let places =
        || rule.tests.iter().filter_map(|test| if let Test::Operation(path, _) = test { Some(path[0]) } else { None });
    let draw = |_| BTreeMap::from_iter(places().map(|place| (place, rng.i64(-128..256) >> rng.u32(..6))));
    (0..2000).map(draw).find(|numbers| {
        let mut value = |variable: &Variable| match variable {
            Variable::Bits(path) | Variable::Fact("first_lane", path) => Some(Term::Const(numbers[&path[0]])),
            _ => Some(Term::TRUE),
        };
        guards(rule).all(|guard| guard.substitute(&mut value) != Term::Const(0))
    })
}

fn body(known: &TargetIntrinsic, entry: &Intrinsic, constants: &BTreeMap<u8, i64>, spec: &Spec) -> String {
    let (mut text, mut arguments, mut carrier) = (place("pointee", POINTEE), Vec::new(), 0);
    for (n, (&ty, shape)) in known.params.iter().zip(&entry.params).enumerate() {
        let (spelling, lane) = (spelled(ty), spelled(ty.lane()));
        arguments.push(match constants.get(&carrier).map(|&number| ty.lane().wrap(number)) {
            Some(number) if ty.is_vector() => format!("{spelling} splat ({lane} {number})"),
            Some(number) => format!("{spelling} {number}"),
            None if entry.pointers.contains(&carrier) => "ptr %pointee.at".into(),
            None => {
                _ = writeln!(
                    text,
                    "{}%a{n} = load {spelling}, ptr %a{n}.at, align 16",
                    place(&format!("a{n}"), n * STRIDE)
                );
                format!("{spelling} %a{n}")
            }
        });
        carrier += shape.carriers(spec.word()).len() as u8;
    }
    let results: Vec<_> = known.results.iter().map(|&ty| spelled(ty)).collect();
    let (call, whole) =
        (format!("@llvm.{}({})", known.name, arguments.join(", ")), format!("{{ {} }}", results.join(", ")));
    _ = match &results[..] {
        [] => writeln!(text, "call void {call}"),
        [only] => writeln!(text, "%r0 = call {only} {call}"),
        _ => writeln!(text, "%all = call {whole} {call}"),
    };
    for (n, ty) in results.iter().enumerate() {
        if results.len() > 1 {
            _ = writeln!(text, "%r{n} = extractvalue {whole} %all, {n}");
        }
        _ = writeln!(text, "{}store {ty} %r{n}, ptr %r{n}.at, align 16", place(&format!("r{n}"), RESULTS + n * STRIDE));
    }
    text
}

/// Lanes that stay within the test's memory as indices from [`POINTEE`].
fn indices(rng: &mut Rng, ty: Type) -> u128 {
    (0..ty.lanes()).fold(0, |bits, _| bits << ty.lane().bits() | u128::from(ty.lane().unsigned(rng.i64(-4..12))))
}

/// The first trial has zeros for operands.
fn trial(rng: &mut Rng, known: &TargetIntrinsic, number: usize, has_indices: bool) -> Trial {
    let (mut before, mut drawn) = (vec![0; SIZE], Vec::<(Type, u128)>::new());
    rng.fill(&mut before[POINTEE - STRIDE..]);
    before[POINTEE..][..HARMLESS.len()].copy_from_slice(&HARMLESS);
    for (n, ty) in known.params.iter().enumerate().filter(|_| number > 0) {
        let ty = if ty.is_vector() { ty.whole_vector().expect("the checker admits no other") } else { *ty };
        for half in before[n * STRIDE..][..STRIDE].chunks_mut(16) {
            let are_indices = has_indices && ty.is_vector() && ty.lane().is_integer();
            drawn.push((ty, if are_indices { indices(rng, ty) } else { numbers::sample(rng, ty, &drawn) }));
            half.copy_from_slice(&drawn[drawn.len() - 1].1.to_le_bytes());
        }
    }
    Trial { before, after: None }
}

fn describe(trial: &Trial, outcomes: (&Outcome, &Outcome)) -> String {
    let (Outcome::Returned(expected), Outcome::Returned(found)) = outcomes else {
        return "one of them does not return\n".into();
    };
    let number = |area: &[u8], offset: usize| u128::from_le_bytes(area[offset..][..16].try_into().expect("16 bytes"));
    let line = |offset| match [&trial.before, expected, found].map(|area| number(area, offset)) {
        [_, expected, found] if expected != found => {
            format!("  result  at +{offset}: expected {expected:#x}, found {found:#x}\n")
        }
        [operand, ..] if operand != 0 && offset < RESULTS => format!("  operand at +{offset}: {operand:#x}\n"),
        _ => String::new(),
    };
    (0..SIZE).step_by(16).map(line).collect()
}
