//! Holds the passing of vectors to `llc`: each compiler's callers call the other's callees.

use std::fmt::Write;

use fastrand::Rng;
use frazil::ir::Type;
use frazil::options::Level;

use super::{STRIDE, bringing_features, shapes};
use crate::rules::program::{self, Outcome, Runnable};
use crate::rules::setting::Setting;
use crate::rules::text::{self, place, spelled};
use crate::rules::trial::Trial;
use crate::{Report, Result, Target};

/// A call that passes five vectors among scalars, and its callee. The callee stores what it gets, and gives one back.
fn call_and_callee(number: usize, ty: Type, is_variadic: bool) -> (String, String) {
    // Vectors lie in memory as integers of whole bytes.
    let held =
        Type::integer(ty.lane().bits().next_power_of_two().max(8)).and_then(|lane| Type::vector(lane, ty.lanes()));
    let (own, held) = (spelled(ty), held.expect("the lane is common"));
    let [narrow, widen] = if held.bits() == ty.bits() { ["bitcast"; 2] } else { ["trunc", "zext"] };
    let (held, more) = (spelled(held), if is_variadic { ", ..." } else { "" });
    let store = |name: &str, n: usize| {
        let at = place(&format!("{name}.out"), n * STRIDE);
        format!(
            "{at}%{name}.held = {widen} {own} %{name} to {held}\nstore {held} %{name}.held, ptr %{name}.out.at, align 1\n"
        )
    };
    let (mut caller, mut callee) = (String::new(), String::new());
    for n in 0..5 {
        let at = place(&format!("v{n}"), n * STRIDE);
        _ = writeln!(caller, "{at}%m{n} = load {held}, ptr %v{n}.at, align 1\n%v{n} = {narrow} {held} %m{n} to {own}");
        callee += &store(&format!("v{n}"), (n + 1) % 5);
    }
    for (name, ty, offset) in [("x", "float", 0), ("y", "i32", 8), ("z", "double", 16)] {
        _ = writeln!(caller, "{}%{name} = load {ty}, ptr %{name}.at", place(name, 6 * STRIDE + offset));
        _ = writeln!(callee, "{}store {ty} %{name}, ptr %{name}.at", place(name, 7 * STRIDE + offset));
    }
    let params = [
        ("ptr", "area"),
        (&own, "v0"),
        ("float", "x"),
        (&own, "v1"),
        (&own, "v2"),
        ("i32", "y"),
        (&own, "v3"),
        (&own, "v4"),
        ("double", "z"),
    ];
    let (types, named) =
        (params.map(|param| param.0).join(", "), params.map(|(ty, name)| format!("{ty} %{name}")).join(", "));
    _ = write!(caller, "%r = call {own} ({types}{more}) @callee{number}({named})\n{}", store("r", 5));
    (caller, format!("{own} @callee{number}({named}{more}) {{\n{callee}ret {own} %v3\n}}\n"))
}

pub fn compare_calls(target: &Target<'_>, share: usize, report: &mut Report) -> Result<usize> {
    let integers = [1, 8, 16, 24, 32, 48, 64].into_iter().filter_map(Type::integer);
    let lanes = Vec::from_iter(integers.chain([Type::F16, Type::F32, Type::F64]));
    let (machine, mut rng, mut count) = (target.machine, Rng::with_seed(share as u64), 0);
    let convention = machine.convention(frazil::ir::Convention::C)?;
    let needed = convention.vectors_need;
    // The features that decide whether vectors go in registers.
    let deciding = if machine.has_vectors(machine.resolve_features(None, [])) {
        needed
    } else {
        bringing_features(machine).fold(0, |all, any| all | any)
    };
    for wanted in std::collections::BTreeSet::from([0, deciding, convention.upper_halves_with]) {
        let setting = Setting::new(machine, if needed == 0 { deciding | wanted } else { wanted }, wanted, Level::O2);
        let flags = format!("-mcpu=generic -mattr={}", setting.changes);
        let all = shapes(&lanes, &[1, 2, 3, 4, 5, 8, 9, 16, 32]).into_iter().flat_map(|ty| [(ty, false), (ty, true)]);
        let mut all: Vec<_> = all.filter(|_| rng.usize(..share.min(3)) == 0).collect();
        all.retain(|&(ty, is_variadic)| {
            match text::compile(target, &format!("define {}", call_and_callee(0, ty, is_variadic).1), &setting) {
                Err(refusal)
                    if ty.lane().is_float() && refusal.to_string().contains(&format!("the vector type {ty}")) =>
                {
                    report.notes.push(format!("with {setting}, {ty} is refused in calls"));
                    false
                }
                _ => true,
            }
        });
        let (callers, callees): (Vec<_>, Vec<_>) =
            all.iter().enumerate().map(|(n, &(ty, is_variadic))| call_and_callee(n, ty, is_variadic)).unzip();
        let declared: String = callees
            .iter()
            .map(|callee| format!("declare {}\n", callee.split(" {").next().unwrap_or_default()))
            .collect();
        let texts =
            [text::module(&callers) + &declared, callees.iter().map(|callee| format!("define {callee}")).collect()];
        let theirs =
            [text::compile_by_llc(target, &texts[0], &flags)?, text::compile_by_llc(target, &texts[1], &flags)?];
        let ours = [text::compile(target, &texts[0], &setting)?.0, text::compile(target, &texts[1], &setting)?.0];

        // No float is a NaN, which a move may change.
        let trial = |_| Trial { before: (0..8 * STRIDE).map(|_| rng.u8(..) & 0xBF).collect(), after: None };
        let cases: Vec<_> =
            all.iter().map(trial).map(|trial| Runnable { bystander_bytes: 0, trials: vec![trial] }).collect();
        let run = |pair: [&[u8]; 2]| program::run_linked(target.tools, &pair, &Vec::from_iter(&cases));
        let expected = run([&theirs[0], &theirs[1]])?;
        for (role, pair) in [("caller", [&ours[0], &theirs[1]]), ("callee", [&theirs[0], &ours[1]])] {
            let found = run(pair.map(Vec::as_slice))?;
            let wrong =
                (0..all.len()).filter(|&n| found[n] != expected[n] || !matches!(found[n][0], Outcome::Returned(_)));
            let wrong: Vec<_> =
                wrong.map(|n| format!("{}{}", all[n].0, if all[n].1 { " (variadic)" } else { "" })).collect();
            if !wrong.is_empty() {
                report.failures.push(format!("with {setting}, a {role} disagrees with llc's on {}", wrong.join(", ")));
            }
        }
        count += all.len();
    }
    Ok(count)
}
