//! `cargo benchmark`: measures Frazil beside its peers, and how its cost grows with the input.

use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command};
use frazil_harness::Result;
use frazil_harness::arguments::{self, list, number, strings, switch};
use frazil_harness::benchmark::{Benchmark, Input, LIBRARIES, SHAPES};
use frazil_harness::frazil::Frazil;

const PARTS: [&str; 4] = ["programs", "threads", "small", "growth"];

fn main() -> ExitCode {
    let (libraries, shapes) = (LIBRARIES.map(|library| library.name), SHAPES.map(|shape| shape.name));
    let command = Command::new("cargo benchmark")
        .about("Measures Frazil beside llc and tpde-llc. FRAZIL names a binary to measure, FRAZIL_CACHE the cache.")
        .arg(Arg::new("part").value_parser(PARTS).num_args(1..).help("[default: all; with --quick, programs]"))
        .args(arguments::common())
        .arg(list("program", libraries, "The programs").default_values(libraries).hide_default_value(true))
        .arg(list(
            "input",
            Input::ALL.map(Input::name),
            "The programs' kinds of input [default: all; with --quick, stock]",
        ))
        .arg(
            list("shape", shapes, "The shapes whose growth is measured")
                .default_values(shapes)
                .hide_default_value(true),
        )
        .arg(number("runs", "How many runs to take the least of [default: 5; with --quick, 3]"))
        .arg(switch("quick", "Reuse the peers' cached objects and compile times"))
        .arg(switch("no-run", "Do not run the workloads"));
    arguments::exit_code(run(&command.get_matches()))
}

fn run(matches: &ArgMatches) -> Result<bool> {
    let is_chosen = |option, name: &str| strings(matches, option).iter().any(|chosen| chosen == name);
    let shapes: Vec<_> = SHAPES.iter().filter(|shape| is_chosen("shape", shape.name)).collect();
    let quick = matches.get_flag("quick");
    let frazil = (!matches.get_flag("prepare")).then(|| Frazil::build("release")).transpose()?;
    let mut all_well = true;
    for target in arguments::targets(matches) {
        let benchmark = Benchmark {
            target,
            frazil: frazil.as_ref(),
            levels: strings(matches, "level"),
            flags: strings(matches, "flag"),
            runs: matches.get_one("runs").copied().unwrap_or(if quick { 3 } else { 5 }),
            quick,
            run_workloads: !matches.get_flag("no-run"),
        };
        let is_wanted = |option, name, in_quick| match matches.contains_id(option) {
            true => is_chosen(option, name),
            false => in_quick || !quick,
        };
        let chosen = LIBRARIES.iter().filter(|library| is_chosen("program", library.name));
        let libraries: Vec<_> = chosen.filter(|library| library.exists_for(target)).collect();
        for input in Input::ALL.into_iter().filter(|_| is_wanted("part", "programs", true)) {
            if is_wanted("input", input.name(), input == Input::Stock) {
                all_well &= benchmark.compare(&libraries, input)?;
            }
        }
        if is_wanted("part", "threads", false) {
            all_well &= benchmark.threads(&libraries)?;
        }
        if is_wanted("part", "small", false) {
            all_well &= benchmark.small()?;
        }
        if is_wanted("part", "growth", false) {
            all_well &= benchmark.growth(&shapes)?;
        }
    }
    Ok(all_well)
}
