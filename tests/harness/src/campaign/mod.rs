//! Campaigns: suites of programs go in, each is built by Frazil and compared with `llc`'s build, a report comes out.

mod case;
mod check;
mod csmith;
mod refusal;
mod report;
mod torture;

use std::process::Command;

use rayon::prelude::*;

use self::case::{Case, Program};
pub use self::report::Report;
use crate::Result;
use crate::frazil::{Frazil, LEVELS};
use crate::toolchain::Target;

pub struct Campaign<'a> {
    pub target: &'a Target,
    /// Without it, the campaign only fills the cache.
    pub frazil: Option<&'a Frazil>,
    pub levels: Vec<String>,
    /// More options for Frazil.
    pub flags: Vec<String>,
    /// Only the cases whose names hold this are run.
    pub filter: String,
    /// Also goes through assembly text and GNU `as`.
    pub through_text: bool,
}

impl<'a> Campaign<'a> {
    pub fn new(target: &'a Target, frazil: Option<&'a Frazil>) -> Self {
        let levels = LEVELS.map(String::from).into();
        Self { target, frazil, levels, flags: Vec::new(), filter: String::new(), through_text: false }
    }

    /// The first `count` Csmith programs from `seed` on that have an oracle.
    pub fn csmith(&self, mut seed: usize, count: usize) -> Result<Report> {
        let mut report = self.run("csmith", &[])?;
        while report.programs < count {
            let seeds = seed..seed + count - report.programs;
            seed = seeds.end;
            let cases = seeds.into_par_iter().map(csmith::case).collect::<Result<Vec<_>>>()?;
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

    fn run(&self, suite: &str, cases: &[Case]) -> Result<Report> {
        let chosen = cases.par_iter().with_max_len(1).filter(|case| case.name.contains(&self.filter));
        let reports = chosen.map(|case| self.run_case(suite, case));
        Ok(self.titled(suite, reports.try_reduce(Report::default, |left, right| Ok(left.merge(right)))?))
    }

    fn titled(&self, suite: &str, report: Report) -> Report {
        Report { title: format!("{suite} on {}", self.target.name), ..report }
    }

    fn run_case(&self, suite: &str, case: &Case) -> Result<Report> {
        let program = Program::new(suite, case, self.target)?;
        let oracle = match program.oracle()? {
            Ok(oracle) => oracle,
            Err(reason) => {
                return Ok(Report { without_oracle: vec![(case.name.clone(), reason)], ..Report::default() });
            }
        };
        let mut report = Report { programs: 1, ..Report::default() };
        let Some(frazil) = self.frazil else { return Ok(report) };
        for level in &self.levels {
            report.record(check::check(&program, &oracle, self.command(frazil, level), level, false)?);
            if self.through_text {
                let way = format!("{level}-text");
                report.record(check::check(&program, &oracle, self.command(frazil, level), &way, true)?);
            }
        }
        Ok(report)
    }

    fn command(&self, frazil: &Frazil, level: &str) -> Command {
        let mut command = frazil.command(level, 1);
        command.arg("-verify-machineinstrs").args(&self.flags).env_remove("RUST_BACKTRACE");
        command
    }
}
