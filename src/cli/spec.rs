//! `frazil spec`: the tools that read spec files.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Arg, Command};
use frazil_spec::workbench::Workbench;

use super::{print_usage, report};

/// The name and the text of each file of `specs/common`.
static COMMON: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/common.rs"));

/// Does what the words after `spec` ask for.
pub(super) fn main(words: impl Iterator<Item = OsString>) -> ExitCode {
    let matches = match command().try_get_matches_from(words) {
        Ok(matches) => matches,
        Err(message) => return print_usage(&message),
    };
    let (action, matches) = matches.subcommand().expect("clap requires one");
    let words = |name| matches.get_many::<String>(name).into_iter().flatten().map(String::as_str).collect::<Vec<_>>();
    let (workbench, places) = (Workbench::new(COMMON), words("place"));
    let outcome = match action {
        "check" => workbench.check(&places),
        "show" => workbench.show(places[0], &words("name").join(" ")),
        _ => workbench.expand(places[0]),
    };
    match outcome.map(|text| io::stdout().write_all(text.as_bytes())) {
        // A reader such as `head` may have seen enough.
        Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            report(&format!("error: cannot write: {error}\n"))
        }
        Ok(_) => return ExitCode::SUCCESS,
        Err(faults) => report(&format!("{faults}\n")),
    }
    ExitCode::FAILURE
}

fn command() -> Command {
    let help = "A spec file, a folder of them, or the name of a target in ./specs";
    let place = |value_name| Arg::new("place").value_name(value_name).help(help).required(true);
    let name = Arg::new("name").value_name("NAME").help("An instruction, a family of them, or an IR operation");
    Command::new("frazil spec")
        .about("Reads spec files as the build does, without building")
        .bin_name("frazil spec")
        .no_binary_name(true)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(Command::new("check").about("Report every fault").arg(place("FILE").num_args(1..)))
        .subcommand(
            Command::new("show")
                .about("Describe an instruction, or how an operation is lowered")
                .args([place("TARGET"), name.required(true).num_args(1..)]),
        )
        .subcommand(Command::new("expand").about("Print the Rust that is generated").arg(place("FILE")))
}
