//! What one compilation costs, how large its code is, and what a run of it costs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::process::Run;
use crate::toolchain::{PEER_LLVM, Target, llvm};
use crate::{Result, cache, in_repository};

/// A compiler is not run again once its runs have taken this long together.
const PATIENCE: Duration = Duration::from_secs(10);
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// The workloads' scales. Natively each takes about half a second.
const NATIVE_SCALE: &str = "20";
const EMULATED_SCALE: &str = "2";

#[derive(Clone, Copy)]
pub struct Cost {
    pub milliseconds: f64,
    pub mebibytes: f64,
}

impl Cost {
    /// The least CPU time of up to `runs` runs and the peak memory of one more, or how the command failed.
    pub fn of(command: &mut Command, runs: usize) -> Result<std::result::Result<Self, String>> {
        let (mut time, mut spent) = (Duration::MAX, Duration::ZERO);
        for _ in 0..runs.max(1) {
            let run = match command.run_for(TIME_LIMIT)?.checked() {
                Ok(run) => run,
                Err(failure) => return Ok(Err(failure)),
            };
            (time, spent) = (time.min(run.cpu_time), spent + run.cpu_time);
            if spent > PATIENCE {
                break;
            }
        }
        Ok(Ok(Self { milliseconds: time.as_secs_f64() * 1000.0, mebibytes: peak_kibibytes(command)? / 1024.0 }))
    }

    pub fn load(path: &Path) -> Option<Self> {
        let text = fs::read_to_string(path).ok()?;
        let (time, memory) = text.split_once(' ')?;
        Some(Self { milliseconds: time.parse().ok()?, mebibytes: memory.parse().ok()? })
    }

    pub fn save(self, path: PathBuf) -> Result<()> {
        cache::store(path, &format!("{} {}", self.milliseconds, self.mebibytes)).map(drop)
    }
}

/// A process's peak includes that of the process that started it, so a small one, GNU `time`, does.
fn peak_kibibytes(command: &Command) -> Result<f64> {
    let run = Command::new("time").arg("--format=%M").arg(command.get_program()).args(command.get_args()).require()?;
    Ok(run.stderr.lines().last().unwrap_or_default().parse()?)
}

/// The size of an object's `.text` sections.
pub fn code_kilobytes(object: &Path) -> Result<f64> {
    let listing = llvm("llvm-size", PEER_LLVM).arg("-A").arg(object).require()?.stdout;
    let sizes =
        listing.lines().filter(|line| line.starts_with(".text")).filter_map(|line| line.split_whitespace().nth(1));
    Ok(sizes.map(str::parse::<f64>).sum::<std::result::Result<f64, _>>()? / 1000.0)
}

/// Runs a workload. Returns what it printed, and its CPU milliseconds or, under an emulator, its millions of
/// instructions.
pub fn run_workload(target: &Target, executable: &Path) -> Result<std::result::Result<(String, f64), String>> {
    let mut command = target.execute(executable);
    if target.is_emulated() {
        command.arg(EMULATED_SCALE).env("QEMU_PLUGIN", counting_plugin()?);
    } else {
        command.arg(NATIVE_SCALE);
    }
    Ok(match command.arg(in_repository("benches")).run_for(TIME_LIMIT)?.checked() {
        Ok(run) if target.is_emulated() => Ok((run.stdout, run.stderr.trim().parse::<f64>()? / 1e6)),
        Ok(run) => Ok((run.stdout, run.cpu_time.as_secs_f64() * 1000.0)),
        Err(failure) => Err(failure),
    })
}

fn counting_plugin() -> Result<PathBuf> {
    let source = in_repository("benches/count_instructions.c");
    let name = format!("count-{}.so", cache::fingerprint((), [&source])?);
    cache::entry(cache::directory("benchmark")?.join(name), |draft| {
        Command::new("gcc").args(["-O2", "-shared", "-fPIC"]).arg(&source).arg("-o").arg(draft).require().map(drop)
    })
}
