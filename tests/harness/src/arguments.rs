//! The options that the campaign and the benchmark share.

use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches};

use crate::Result;
use crate::frazil::LEVELS;
use crate::toolchain::{TARGETS, Target};

/// An option that takes a comma-separated list out of `choices`.
pub fn list(name: &'static str, choices: impl IntoIterator<Item = &'static str>, help: &'static str) -> Arg {
    let choices: Vec<_> = choices.into_iter().collect();
    Arg::new(name).long(name).value_parser(choices).value_delimiter(',').action(ArgAction::Append).help(help)
}

pub fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

pub fn number(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name("N").value_parser(clap::value_parser!(usize)).help(help)
}

pub fn common() -> [Arg; 4] {
    let names = TARGETS.map(|target| target.name);
    [
        list("target", names.into_iter().chain(["all"]), "The targets").default_value(names[0]),
        list("level", LEVELS, "Frazil's levels").default_values(LEVELS),
        Arg::new("flag").long("flag").allow_hyphen_values(true).action(ArgAction::Append).help("An option for Frazil"),
        switch("prepare", "Only fill the cache; do not run Frazil"),
    ]
}

pub fn strings(matches: &ArgMatches, name: &str) -> Vec<String> {
    matches.get_many(name).unwrap_or_default().cloned().collect()
}

pub fn targets(matches: &ArgMatches) -> Vec<&'static Target> {
    let names = strings(matches, "target");
    TARGETS.into_iter().filter(|target| names.iter().any(|name| name == "all" || name == target.name)).collect()
}

/// 0 if all was well, 1 if Frazil was at fault, 2 if the run could not be made.
pub fn exit_code(all_well: Result<bool>) -> ExitCode {
    ExitCode::from(all_well.map(|well| u8::from(!well)).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        2
    }))
}
