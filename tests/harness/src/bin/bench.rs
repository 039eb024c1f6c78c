//! `cargo benchmark`: measures Frazil beside its peers, and how its cost grows with the input.

use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command};
use frazil_harness::Result;
use frazil_harness::arguments::{self, list, number, strings, switch};
use frazil_harness::benchmark::{Benchmark, LIBRARIES, SHAPES};
use frazil_harness::frazil::Frazil;

const PARTS: [&str; 2] = ["programs", "growth"];

fn main() -> ExitCode {
    let (libraries, shapes) = (LIBRARIES.map(|library| library.name), SHAPES.map(|shape| shape.name));
    let command = Command::new("cargo benchmark")
        .about("Measures Frazil beside llc and tpde-llc. FRAZIL names a binary to measure, FRAZIL_CACHE the cache.")
        .arg(Arg::new("part").value_parser(PARTS).num_args(1..).help("[default: both; with --quick, programs]"))
        .args(arguments::common())
        .arg(list("program", libraries, "The programs").default_values(libraries).hide_default_value(true))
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
    let libraries: Vec<_> = LIBRARIES.iter().filter(|library| is_chosen("program", library.name)).collect();
    let shapes: Vec<_> = SHAPES.iter().filter(|shape| is_chosen("shape", shape.name)).collect();
    let (quick, any_part) = (matches.get_flag("quick"), !matches.contains_id("part"));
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
        if any_part || is_chosen("part", "programs") {
            all_well &= benchmark.compare(&libraries)?;
        }
        if any_part && !quick || is_chosen("part", "growth") {
            all_well &= benchmark.growth(&shapes)?;
        }
    }
    Ok(all_well)
}
