//! Campaigns: suites of programs go in, each is built by Frazil and compared with `llc`'s build, a report comes out.

mod assembly;
mod case;
mod check;
mod csmith;
mod operations;
mod passing;
mod random;
mod report;
mod signatures;
mod torture;
mod written;

use std::process::Command;

use rayon::prelude::*;

use self::case::{Case, Oracle, Program};
use self::report::Fault;
pub use self::report::Report;
use crate::benchmark::{Input, LIBRARIES};
use crate::frazil::{Frazil, LEVELS};
use crate::toolchain::Target;
use crate::{Result, cache};

pub struct Campaign<'a> {
    pub target: &'a Target,
    /// Without it, the campaign only fills the cache.
    pub frazil: Option<&'a Frazil>,
    pub levels: Vec<String>,
    /// More options for Frazil.
    pub flags: Vec<String>,
    /// Only the cases whose names hold this are run.
    pub filter: String,
    /// Also goes through assembly text, and both GNU `as` and `frazil as`.
    pub through_text: bool,
}

impl<'a> Campaign<'a> {
    pub fn new(target: &'a Target, frazil: Option<&'a Frazil>) -> Self {
        let levels = LEVELS.map(String::from).into();
        Self { target, frazil, levels, flags: Vec::new(), filter: String::new(), through_text: false }
    }

    /// At least `count` random functions in IR, from `seed` on.
    pub fn random(&self, seed: usize, count: usize) -> Result<Report> {
        let (trial, seeds) =
            (random::Trial { target: self.target, reductions: 0.into() }, count.div_ceil(random::FUNCTIONS_PER_SEED));
        let builds =
            Vec::from_iter(self.builds().map(|(frazil, level)| (level, move || self.command(frazil, level, 1))));
        let end = (seed + seeds) as u64;
        let starts = Vec::from_iter((seed as u64..end).step_by(random::SEEDS_PER_PROGRAM as usize));
        let run = |start: u64| trial.run(start..end.min(start + random::SEEDS_PER_PROGRAM), &builds);
        let title = format!("{} random functions", seeds * random::FUNCTIONS_PER_SEED);
        self.gather(&title, starts.into_par_iter().with_max_len(1).map(run))
    }

    /// The first `count` Csmith programs from `seed` on that have an oracle. Without a `level` for clang, each seed
    /// picks one.
    pub fn csmith(&self, mut seed: usize, count: usize, level: Option<&str>) -> Result<Report> {
        let mut report = self.run("csmith", &[])?;
        while report.programs < count {
            let seeds = seed..seed + count - report.programs;
            seed = seeds.end;
            let cases = seeds.into_par_iter().map(|seed| csmith::case(seed, level)).collect::<Result<Vec<_>>>()?;
            report = report.merge(self.run("csmith", &cases)?);
            // A filter can match nothing, and a broken toolchain gives no oracle.
            if !self.filter.is_empty() || report.without_oracle.len() > count + 20 {
                break;
            }
        }
        Ok(report)
    }

    /// GCC's torture tests, as clang compiles them at `level`.
    pub fn torture(&self, level: &str) -> Result<Report> {
        self.run("torture", &torture::cases(level)?).map(|report| self.titled(&format!("torture -{level}"), report))
    }

    /// The programs of `tests/cases`.
    pub fn cases(&self) -> Result<Report> {
        self.run("cases", &written::cases(self.target)?)
    }

    /// Those of them that a few registers are enough for.
    pub fn frugal_cases(&self) -> Result<Report> {
        let mut cases = written::cases(self.target)?;
        cases.retain(|case| !case.needs_all_registers);
        self.run("cases", &cases)
    }

    /// Every operation on every scalar type, with edge operands.
    pub fn operations(&self) -> Result<Report> {
        self.run("operations", &operations::cases(self.target)?)
    }

    /// At least `count` random signatures, in files from `seed` on.
    pub fn signatures(&self, seed: usize, count: usize) -> Result<Report> {
        let files =
            (seed..seed + count.div_ceil(signatures::PER_FILE)).map(|seed| signatures::cases(seed, self.target));
        self.run("signatures", &files.collect::<Result<Vec<_>>>()?.concat())
    }

    /// At least `count` random signatures in IR, in files from `seed` on.
    pub fn passing(&self, seed: usize, count: usize) -> Result<Report> {
        let files = (seed..seed + count.div_ceil(passing::PER_FILE)).map(|seed| passing::case(seed, self.target));
        self.run("passing", &files.collect::<Result<Vec<_>>>()?)
    }

    /// The assembly text of the benchmark's libraries against their objects.
    pub fn assembly(&self) -> Result<Report> {
        let libraries = LIBRARIES
            .par_iter()
            .filter(|library| library.name.contains(&self.filter) && library.exists_for(self.target));
        self.gather(
            "assembly",
            libraries.map(|library| {
                let (module, mut report) =
                    (library.module(self.target, Input::Stock)?.path, Report { programs: 1, ..Report::default() });
                for (frazil, level) in self.builds() {
                    report.record(assembly::check(self.target, &module, || self.command(frazil, level, 1), level)?);
                }
                Ok(report)
            }),
        )
    }

    /// Whether the programs of `tests/cases` and of the operations give the same bytes with any number of threads.
    pub fn threads(&self) -> Result<Report> {
        let suites = [("cases", written::cases(self.target)?), ("operations", operations::cases(self.target)?)];
        let cases = suites.par_iter().flat_map(|(suite, cases)| self.chosen(cases).map(move |case| (*suite, case)));
        self.gather(
            "threads",
            cases.map(|(suite, case)| {
                self.with_oracle(suite, case, |program, _, report| {
                    let scratch = cache::scratch()?;
                    for (frazil, level) in self.builds() {
                        for output in ["program.o", "program.s"] {
                            let commands = [1, 2, 5].map(|threads| self.command(frazil, level, threads));
                            report.record(check::same_bytes(program, commands, &scratch.path().join(output))?);
                        }
                    }
                    Ok(())
                })
            }),
        )
    }

    fn run(&self, suite: &str, cases: &[Case]) -> Result<Report> {
        self.gather(
            suite,
            self.chosen(cases).map(|case| {
                self.with_oracle(suite, case, |program, oracle, report| {
                    for (frazil, level) in self.builds() {
                        report.record(check::check(program, oracle, self.command(frazil, level, 1), level, false)?);
                        if self.through_text {
                            let way = format!("{level}-text");
                            report.record(check::check(program, oracle, self.command(frazil, level, 1), &way, true)?);
                        }
                    }
                    Ok(())
                })
            }),
        )
    }

    fn chosen<'b>(&self, cases: &'b [Case]) -> impl ParallelIterator<Item = &'b Case> {
        cases.par_iter().with_max_len(1).filter(|case| case.name.contains(&self.filter))
    }

    fn gather(&self, suite: &str, reports: impl ParallelIterator<Item = Result<Report>>) -> Result<Report> {
        Ok(self.titled(suite, reports.try_reduce(Report::default, |left, right| Ok(left.merge(right)))?))
    }

    fn titled(&self, suite: &str, report: Report) -> Report {
        Report { title: format!("{suite} on {}", self.target.name), ..report }
    }

    /// The report of one case, which `test` fills in if the case has an oracle.
    fn with_oracle(
        &self,
        suite: &str,
        case: &Case,
        test: impl Fn(&Program, &Oracle, &mut Report) -> Result<()>,
    ) -> Result<Report> {
        let (program, mut report) = (Program::new(suite, case, self.target)?, Report::default());
        match program.oracle()? {
            Ok(oracle) => {
                report.programs = 1;
                test(&program, &oracle, &mut report)?;
                let is_only_wrong = report.failures.iter().all(|failure| failure.fault == Fault::Wrong);
                if !report.failures.is_empty() && is_only_wrong && program.is_misaligned()? {
                    report = Report::default();
                    report.without_oracle.push((case.name.clone(), "it uses a misaligned pointer".into()));
                }
            }
            Err(reason) => report.without_oracle.push((case.name.clone(), reason)),
        }
        Ok(report)
    }

    fn builds(&self) -> impl Iterator<Item = (&Frazil, &str)> {
        self.levels.iter().filter_map(|level| Some((self.frazil?, level.as_str())))
    }

    fn command(&self, frazil: &Frazil, level: &str, threads: u32) -> Command {
        let mut command = frazil.command(level, threads);
        command.arg("-verify-machineinstrs").args(&self.flags).env_remove("RUST_BACKTRACE");
        command
    }
}
