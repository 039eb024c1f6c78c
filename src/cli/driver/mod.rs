//! The drivers, which put Frazil behind a front end in an unchanged build: `frazil cc`, `frazil c++` and
//! `frazil cargo`. They run the front end and the linker as programs, and compile the bitcode in between themselves.

mod bitcode;
mod cargo;
mod cc;
mod flags;
mod jobs;
mod rustc;

use std::ffi::OsString;
use std::fmt::Display;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode};

use super::{arguments, complain, execute, report};
use crate::error::{Error, Result};
use crate::target::Machine;

type Machines<'a> = &'a [&'static Machine];

/// Acts as a driver, if the program's name or its first argument asks for one.
pub(super) fn main(machines: Machines<'_>) -> Option<ExitCode> {
    let mut words = std::env::args_os();
    let (program, words) = (words.next()?, words.collect::<Vec<_>>());
    let name = Path::new(&program).file_name().and_then(|name| name.to_str());
    let status = match (name, words.first().and_then(|word| word.to_str())) {
        (Some(cargo::RUSTC), _) => rustc::compile(machines, &words),
        (Some(cargo::RUSTDOC), _) => rustc::document(&words),
        (Some(cargo::LINKER), _) => rustc::link(machines, &words),
        (Some("frazil-cc"), _) => cc::main(machines, "gcc", &words),
        (Some("frazil-c++"), _) => cc::main(machines, "g++", &words),
        (_, Some("cc")) => cc::main(machines, "gcc", &words[1..]),
        (_, Some("c++")) => cc::main(machines, "g++", &words[1..]),
        (_, Some("cargo")) => cargo::main(&words[1..]),
        _ => return None,
    };
    Some(status.unwrap_or_else(|error| complain(&error)).into())
}

/// Compiles `input` to `output` as `frazil` does with these options.
fn compile(machines: Machines<'_>, options: &[impl AsRef<str>], input: &Path, output: &Path) -> Result<()> {
    let options = options.iter().map(|option| OsString::from(option.as_ref()));
    let files = ["-o".into(), output.into(), "--".into(), input.into()];
    execute(machines, &arguments::parse(options.chain(files)).map_err(Error::internal)?)
}

/// Runs a command, and gives its exit status as a shell would.
fn run(command: &mut Command) -> Result<u8> {
    let status = command.status().map_err(|error| cannot_run(command, error))?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

/// Runs a command in place of this process.
fn become_command(command: &mut Command) -> Result<u8> {
    let error = command.exec();
    Err(cannot_run(command, error))
}

fn cannot_run(command: &Command, error: impl Display) -> Error {
    Error::system(format_args!("cannot run `{}`: {error}", command.get_program().display()))
}

/// Turns what the system says of a file into an error.
fn about<E: Display>(path: &Path) -> impl FnOnce(E) -> Error {
    move |error| Error::system(error).in_file(path.display())
}

fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::TempDir::with_prefix("frazil").map_err(Error::system)
}
