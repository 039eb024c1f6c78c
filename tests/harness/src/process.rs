//! Runs a command, and returns its output, how it ended and what it cost.
//!
//! Time limits leave out the time spent waiting for a core, so a busy machine changes no verdict.

use std::io::Read;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, io, thread};

use wait4::Wait4;

use crate::Result;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The unit of the times in `/proc`.
const CLOCK_TICK: Duration = Duration::from_millis(10);
/// A program that writes more than this to one stream finds its pipe closed.
const OUTPUT_LIMIT: u64 = 256 << 20;

pub struct Finished {
    /// `None` if the time limit ended it.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
    pub cpu_time: Duration,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// How it ended, and the start of what it said.
    pub fn describe(&self) -> String {
        let ending = self.status.map_or("timed out".to_owned(), |status| status.to_string());
        let lines = self.stderr.lines().filter(|line| !line.is_empty()).take(3);
        lines.fold(ending, |text, line| format!("{text} | {line:.200}"))
    }

    /// Turns a failure into its description.
    pub fn checked(self) -> std::result::Result<Self, String> {
        if self.succeeded() { Ok(self) } else { Err(self.describe()) }
    }
}

pub trait Run {
    /// Runs until it ends, or until it has computed or slept for `limit`. Only a failure to start is an error.
    fn run_for(&mut self, limit: Duration) -> Result<Finished>;

    /// The command as a shell would take it.
    fn display(&self) -> String;

    fn run(&mut self) -> Result<Finished> {
        self.run_for(Duration::MAX)
    }

    /// Runs a command that has to succeed.
    fn require(&mut self) -> Result<Finished> {
        self.run()?.checked().map_err(|failure| format!("`{}` failed: {failure}", self.display()).into())
    }
}

impl Run for Command {
    fn run_for(&mut self, limit: Duration) -> Result<Finished> {
        self.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.spawn().map_err(|error| {
            format!("cannot start {}: {error} (scripts/test installs the tools)", self.get_program().display())
        })?;
        let (stdout, stderr) = (child.stdout.take().expect("piped"), child.stderr.take().expect("piped"));
        let (open, closed) = mpsc::channel::<()>();
        let stdout = thread::spawn(move || {
            let _open = open;
            read_text(stdout)
        });
        let stderr = thread::spawn(move || read_text(stderr));

        let (mut slept, mut timed_out) = (Duration::ZERO, false);
        while limit != Duration::MAX
            && !timed_out
            && closed.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout)
        {
            let (is_asleep, computed) = progress(child.id())?;
            slept += POLL_INTERVAL * u32::from(is_asleep);
            timed_out = computed.max(slept) > limit;
        }
        if timed_out {
            child.kill()?;
        }
        let usage = child.wait4()?;
        Ok(Finished {
            status: (!timed_out).then_some(usage.status),
            stdout: stdout.join().expect("reading does not panic")?,
            stderr: stderr.join().expect("reading does not panic")?,
            cpu_time: usage.rusage.utime + usage.rusage.stime,
        })
    }

    fn display(&self) -> String {
        let words = [self.get_program()].into_iter().chain(self.get_args());
        words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
    }
}

fn read_text(stream: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    stream.take(OUTPUT_LIMIT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Whether a process sleeps, and its CPU time so far.
fn progress(process: u32) -> Result<(bool, Duration)> {
    let status = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let fields: Vec<_> = status.rsplit(") ").next().unwrap_or_default().split(' ').collect();
    let (state, user, system) = (fields[0], fields[11].parse::<u32>()?, fields[12].parse::<u32>()?);
    Ok((state == "S", CLOCK_TICK * (user + system)))
}
