//! `frazil cc` and `frazil c++`.
//!
//! Clang reads the command line and says which jobs it would run. A job that would generate code writes bitcode
//! instead, which Frazil compiles; a job of clang's assembler goes to `frazil as`; the others run as they are. If there
//! is nothing for Frazil to do, clang takes over the process.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::jobs::{Job, Plan, Work};
use super::{Machines, become_command, cannot_run, compile, complain, flags, report, run, scratch_folder};
use crate::error::{Error, Result};
use crate::layout::MARK;

/// The versions of clang whose bitcode Frazil reads.
const VERSIONS: std::ops::RangeInclusive<u32> = 15..=22;

/// Does what clang does with `words` in a `mode` of its driver, and gives the exit status.
pub(super) fn main(machines: Machines<'_>, mode: &str, words: &[OsString]) -> Result<u8> {
    let program = find_clang()?;
    let (options, files) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let clang = |first: &[&str], overrides: &[&str]| {
        let mut command = Command::new(&program);
        command.arg(format!("--driver-mode={mode}")).args(first).args(options).args(overrides).args(files);
        command
    };
    let is_given = |flag: &str| words.iter().any(|word| word == flag);
    if is_given("--version") {
        let status = run(&mut clang(&[], &[]))?;
        return writeln!(std::io::stdout(), "Back end: {MARK}").map(|()| status).map_err(Error::system);
    }
    // The files between jobs get their names in a folder that no one else can write to.
    let folder = scratch_folder()?;
    let ask = |overrides| plan_of(clang(&["-###"], overrides).env("TMPDIR", folder.path()));
    let (mut plan, mut overrides) = (ask(&[])?, &[][..]);
    if !plan.has_failed && !is_given("-emit-llvm") && plan.jobs.iter().any(flags::has_lto) {
        // If clang cannot do without it, as for `-fsanitize=cfi`, the first plan stands and is refused.
        let plain = ask(flags::WITHOUT_LTO)?;
        if !plain.has_failed {
            (plan, overrides) = (plain, flags::WITHOUT_LTO);
        }
    }
    let is_own = |job: &Job| matches!(job.work(), Work::Compile | Work::Assemble);
    if !plan.has_failed && !is_given("-###") {
        // Bitcode that is asked for by `-flto` would reach LLVM's back end in the linker.
        let is_checked =
            |job: &&Job| job.work() != Work::FrontEnd || job.has("-emit-llvm-bc") && !is_given("-emit-llvm");
        plan.jobs.iter().filter(is_checked).try_for_each(flags::check)?;
    }
    if is_given("-###") || !plan.jobs.iter().any(is_own) {
        drop(folder);
        return become_command(&mut clang(&[], overrides));
    }
    let is_verbose = is_given("-v");
    if is_verbose {
        plan.lines.iter().for_each(|line| report(line))
    } else {
        plan.diagnostics().for_each(|line| report(line))
    }
    if plan.has_failed {
        return Ok(1);
    }
    let runner = Runner { machines, folder: folder.path(), is_verbose, explains: is_given("-fverbose-asm") };
    Ok(runner.run_all(&plan.jobs))
}

fn plan_of(asking: &mut Command) -> Result<Plan> {
    let answer = asking.stdin(Stdio::null()).output().map_err(|error| cannot_run(asking, error))?;
    let plan = Plan::parse(&answer.stderr);
    let has_failed = !answer.status.success() || plan.diagnostics().any(|line| line.contains(": error: "));
    Ok(Plan { has_failed, ..plan })
}

fn find_clang() -> Result<PathBuf> {
    if let Some(chosen) = std::env::var_os("FRAZIL_CLANG").filter(|chosen| !chosen.is_empty()) {
        return Ok(chosen.into());
    }
    let search = std::env::var_os("PATH").unwrap_or_default();
    let mut names = VERSIONS.rev().map(|version| format!("clang-{version}")).chain(["clang".into()]);
    let find =
        |name: String| std::env::split_paths(&search).map(|folder| folder.join(&name)).find(|path| path.is_file());
    names.find_map(find).ok_or_else(|| {
        let (oldest, newest) = VERSIONS.into_inner();
        Error::system(format_args!(
            "there is no `clang`, nor `clang-{oldest}` to `clang-{newest}`, on PATH: install one (on Debian or Ubuntu, \
             `apt install clang-19`), or name it in FRAZIL_CLANG"
        ))
    })
}

struct Runner<'a> {
    machines: Machines<'a>,
    folder: &'a Path,
    is_verbose: bool,
    /// Assembly text is to have comments.
    explains: bool,
}

impl Runner<'_> {
    /// As in clang, a failure leaves no output, and stops only the jobs that need it.
    fn run_all(&self, jobs: &[Job]) -> u8 {
        let (mut missing, mut first_failure) = (Vec::<&OsStr>::new(), None);
        for job in jobs {
            if !job.0.iter().any(|word| missing.contains(&&**word)) {
                match self.run_job(job).unwrap_or_else(|error| complain(&error)) {
                    0 => continue,
                    status => first_failure.get_or_insert(status),
                };
                let stale = job.value("-o").map(Path::new).filter(|path| path.is_file() && !path.is_symlink());
                _ = stale.filter(|&path| path != "-").map(std::fs::remove_file);
            }
            missing.extend(job.value("-o").filter(|&output| output != "-"));
        }
        first_failure.unwrap_or(0)
    }

    fn run_job(&self, job: &Job) -> Result<u8> {
        match job.work() {
            Work::Compile => self.compile(job),
            Work::Assemble => {
                let own = [std::env::current_exe().map_err(Error::system)?.into(), "as".into()];
                self.run(&Job(own.into_iter().chain(flags::assembler_arguments(job)).collect()))
            }
            Work::FrontEnd => self.run(job),
            Work::Tool => self.run(job).inspect(|&status| {
                if status != 0 {
                    let tool = job.0[0].display();
                    complain(&Error::system(format_args!(
                        "`{tool}` failed with exit code {status} (-v shows the command)"
                    )));
                }
            }),
        }
    }

    fn run(&self, job: &Job) -> Result<u8> {
        if self.is_verbose {
            report(&job.line());
        }
        run(&mut job.command())
    }

    fn compile(&self, job: &Job) -> Result<u8> {
        let output = job.0.iter().rposition(|word| word == "-o").map(|flag| flag + 1).filter(|&at| at < job.0.len());
        let (action, output) =
            job.action().zip(output).ok_or_else(|| Error::internal("a job of clang has no output"))?;
        let (mut front_end, bitcode) = (job.clone(), self.folder.join("module.bc"));
        (front_end.0[action], front_end.0[output]) = ("-emit-llvm-bc".into(), bitcode.clone().into());
        let status = self.run(&front_end)?;
        if status == 0 {
            let mut options = flags::back_end_options(job);
            options.extend(self.explains.then(|| "-asm-verbose".into()));
            let compiled = compile(self.machines, &options, &bitcode, Path::new(&job.0[output]));
            compiled.map_err(|error| error.in_file(format_args!("the bitcode of {}", job.input().display())))?;
        }
        Ok(status)
    }
}
