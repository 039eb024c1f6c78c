//! The options that the campaign and the benchmark share.

use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches};

use crate::Result;
use crate::frazil::LEVELS;
use crate::toolchain::{EXAMPLE_TARGETS, TARGETS, Target};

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
    let names = TARGETS.iter().chain(&EXAMPLE_TARGETS).map(|target| target.name);
    [
        list("target", names.chain(["all"]), "The targets; `all` is the built-in ones").default_value(TARGETS[0].name),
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
    let is_named = |wanted: &str| names.iter().any(|name| name == wanted);
    let built_in = TARGETS.into_iter().filter(|target| is_named("all") || is_named(target.name));
    built_in.chain(EXAMPLE_TARGETS.into_iter().filter(|target| is_named(target.name))).collect()
}

/// 0 if all was well, 1 if Frazil was at fault, 2 if the run could not be made.
pub fn exit_code(all_well: Result<bool>) -> ExitCode {
    ExitCode::from(all_well.map(|well| u8::from(!well)).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        2
    }))
}
