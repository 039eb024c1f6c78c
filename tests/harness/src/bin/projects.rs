//! `cargo projects`: builds whole projects with Frazil's drivers, and runs their own tests.

use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command};
use frazil_harness::Result;
use frazil_harness::arguments::{self, number, strings};
use frazil_harness::frazil::Frazil;
use frazil_harness::projects::{PROJECTS, Projects};

fn main() -> ExitCode {
    let command = Command::new("cargo projects")
        .about("Builds and tests projects with the drivers. FRAZIL names a binary to test, FRAZIL_CACHE the cache.")
        .arg(Arg::new("project").value_parser(PROJECTS).num_args(1..).default_values(PROJECTS))
        .arg(number("jobs", "How many files to compile at once [default: one for each core]"))
        .arg(Arg::new("tests").last(true).num_args(0..).help("Arguments for ctest or for `cargo test`"));
    arguments::exit_code(run(&command.get_matches()))
}

fn run(matches: &ArgMatches) -> Result<bool> {
    let jobs = matches.get_one("jobs").copied().unwrap_or_else(rayon::current_num_threads);
    let projects = Projects { frazil: &Frazil::build("quick")?, jobs, test_arguments: strings(matches, "tests") };
    let mut all_well = true;
    for name in strings(matches, "project") {
        let is_well = projects.check(&name)?;
        println!("{name}: {}", if is_well { "passed" } else { "FAILED" });
        all_well &= is_well;
    }
    Ok(all_well)
}
