//! The table that `-time-passes` prints.

use std::fmt::Write;
use std::time::{Duration, Instant};

use crate::compile::PassTimes;
use crate::options::Pass;

/// Times the stages of a compilation, one after another.
pub(super) struct Stopwatch {
    last: Instant,
    stages: Vec<(&'static str, Duration)>,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { last: Instant::now(), stages: Vec::new() }
    }

    /// Ends a stage, and starts the next.
    pub fn lap(&mut self, stage: &'static str) {
        let started = std::mem::replace(&mut self.last, Instant::now());
        self.stages.push((stage, self.last - started));
    }

    pub fn report(&self, passes: PassTimes) -> String {
        let passes: Vec<_> = Pass::ALL.iter().map(|pass| pass.1).zip(passes).collect();
        table("pass (all threads)", &passes) + "\n" + &table("stage (by the clock)", &self.stages)
    }
}

fn table(title: &str, rows: &[(&str, Duration)]) -> String {
    let total: Duration = rows.iter().map(|row| row.1).sum();
    let mut text = format!("{title:<20} {:>10} {:>6}\n", "ms", "%");
    for (name, time) in rows.iter().chain(&[("total", total)]) {
        let share = time.div_duration_f64(total.max(Duration::from_nanos(1)));
        let _ = writeln!(text, "{name:<20} {:>10.3} {:>6.1}", time.as_secs_f64() * 1e3, share * 1e2);
    }
    text
}
