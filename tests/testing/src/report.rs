//! What a test of a target found.

use std::fmt;

use crate::Result;

/// How many failures are spelled out. One wrong instruction can fail every rule.
const SHOWN: usize = 12;

#[derive(Debug, Default)]
#[must_use]
pub struct Report {
    /// The target, and how much was tested.
    pub summary: String,
    /// The likeliest cause first.
    pub failures: Vec<String>,
    /// What is worth knowing and no fault.
    pub notes: Vec<String>,
}

impl Report {
    /// Runs a test. One that cannot be carried out fails.
    pub(crate) fn of(target: &str, test: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        let mut report = Self { summary: "stopped early".into(), ..Self::default() };
        if let Err(error) = test(&mut report) {
            report.failures.insert(0, error.to_string());
        }
        report.summary = format!("{target}: {}", report.summary);
        report
    }

    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    /// Prints the report, or panics with it if something failed.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "\n{self}");
        println!("{self:#}");
    }
}

/// The alternate form has the notes too.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            self.notes.iter().try_for_each(|note| writeln!(f, "note: {note}"))?;
        }
        self.failures.iter().take(SHOWN).try_for_each(|failure| writeln!(f, "error: {}\n", failure.trim_end()))?;
        for failure in self.failures.iter().skip(SHOWN) {
            writeln!(f, "error: {}", failure.lines().next().unwrap_or_default())?;
        }
        write!(f, "{}; {} failed", self.summary, self.failures.len())
    }
}
