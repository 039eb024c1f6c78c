//! The command line: `frazil in.bc -o out.o` and `frazil run prog.bc`.
//!
//! The whole output is made in memory before its file is touched. Every failure ends in one message and status 1.

mod arguments;
#[cfg(feature = "assembler")]
mod assemble;
mod driver;
mod files;
mod heap;
mod inspection;
mod partial;
#[cfg(feature = "workbench")]
mod spec;
mod timing;

use std::ffi::{CString, OsStr, OsString};
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use self::arguments::{Action, Program, Request};
use self::files::input_name;
use self::timing::Stopwatch;
use crate::Jit;
use crate::compile::{self, Driver};
use crate::elf::Object;
use crate::error::{Error, Result};
use crate::jit::Host;
use crate::llvm::{self, ReadOptions};
use crate::options::Output;
use crate::pipeline::Session;
use crate::target::{Machine, processor, triple};

/// Unless it is told otherwise, Frazil starts a thread for each this many bytes of input. Less compiles in about
/// the time that a thread takes to start.
const BYTES_PER_THREAD: usize = 32 << 10;

/// Does what this process's arguments ask for, with `machines` as the targets to choose from.
pub fn main(machines: &[&'static Machine]) -> ExitCode {
    if let Some(status) = driver::main(machines) {
        return status;
    }
    #[cfg(feature = "assembler")]
    if std::env::args_os().nth(1).is_some_and(|word| word == "as") {
        return assemble::main(machines, std::env::args_os().skip(2));
    }
    #[cfg(feature = "workbench")]
    if std::env::args_os().nth(1).is_some_and(|word| word == "spec") {
        return spec::main(std::env::args_os().skip(2));
    }
    let request = match arguments::parse(std::env::args_os().skip(1)) {
        Ok(request) => request,
        Err(message) => return print_usage(&message),
    };
    let Err(error) = execute(machines, &request) else { return ExitCode::SUCCESS };
    complain(&error.in_file(input_name(&request.input))).into()
}

/// Reports an error, and gives the exit status for it.
fn complain(error: &Error) -> u8 {
    report(&format!("frazil: error: {error}\n"));
    1
}

/// Prints the help or the version that was asked for, or what is wrong with the arguments.
fn print_usage(message: &clap::Error) -> ExitCode {
    ExitCode::from(u8::from(message.print().is_err() || message.use_stderr()))
}

fn execute(machines: &[&'static Machine], request: &Request) -> Result<()> {
    let mut stopwatch = Stopwatch::start();
    let input = files::input(&request.input)?;
    heap::prepare(input.len());
    let triple = if request.triple.is_some() { request.triple.clone() } else { llvm::triple(&input)? };
    let machine = triple::machine(machines, triple.as_deref().filter(|triple| !triple.is_empty()))?;
    let options = &mut request.options.clone();
    processor::resolve_cpu(machine, options)?;
    options.excluded_units = processor::register_units(machine, &request.excluded_registers)?;
    let keep_names = options.verbose || request.inspection.page.is_some();
    let read_options = ReadOptions { default_data_layout: machine.data_layout, keep_names };
    // The process is about to end, which frees the module faster than dropping it would.
    let (module, bodies) = &mut *ManuallyDrop::new(llvm::read(&input, &read_options)?);
    compile::check_pointers(module, machine)?;
    compile::apply_relocation_model(module, machine, options);
    if !request.only.is_empty() {
        partial::keep_only(module, &request.only)?;
    }
    stopwatch.lap("read module");

    let session = Session { machine, module, options };
    request.inspection.run(session, &**bodies)?;
    let threads = request.threads.unwrap_or_else(|| default_threads(input.len()));
    let driver =
        &mut Driver { session, bodies: &**bodies, threads, dumps: &mut io::stderr(), times: Default::default() };
    match &request.action {
        Action::Write(path) => write(driver, path, stopwatch),
        Action::Run(program) => {
            if !machine.is_host() {
                return Err(Error::unsupported(format_args!("running {} code on this computer", machine.name)));
            }
            run(driver, &request.input, program, stopwatch)
        }
    }
}

fn write(driver: &mut Driver<'_, '_>, path: &Path, mut stopwatch: Stopwatch) -> Result<()> {
    if driver.session.options.output == Output::Assembly {
        let text = driver.assembly()?;
        stopwatch.lap("compile");
        files::output(path, |out| out.write_all(&text))?;
    } else {
        let unit = driver.unit()?;
        stopwatch.lap("compile");
        let object = Object::new(unit)?;
        stopwatch.lap("make object");
        files::output(path, |out| object.write(out))?;
    }
    stopwatch.lap("write");
    report_times(driver, &stopwatch);
    Ok(())
}

fn run(driver: &mut Driver<'_, '_>, input: &Path, program: &Program, mut stopwatch: Stopwatch) -> Result<()> {
    let c_string = |word: &OsStr| CString::new(word.as_bytes()).expect("arguments were C strings");
    let unit = driver.unit()?;
    stopwatch.lap("compile");
    let arguments = [input.as_os_str()].into_iter().chain(program.arguments.iter().map(OsString::as_os_str));
    let when_linked = || {
        stopwatch.lap("link");
        report_times(driver, &stopwatch);
    };
    // SAFETY: the user asked for this program to be run, with these libraries.
    unsafe {
        program.libraries.iter().try_for_each(|library| Host::load_library(&c_string(library)))?;
        match Jit::with_settings(program.settings).run_unit(
            unit,
            None,
            arguments.map(c_string).collect(),
            when_linked,
        )? {}
    }
}

fn default_threads(input_bytes: usize) -> usize {
    match input_bytes / BYTES_PER_THREAD {
        0 | 1 => 1,
        useful => std::thread::available_parallelism().map_or(1, |cores| useful.min(cores.get())),
    }
}

fn report_times(driver: &Driver<'_, '_>, stopwatch: &Stopwatch) {
    if driver.session.options.time_passes {
        report(&stopwatch.report(driver.times));
    }
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
fn report(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
