//! The results of one suite on one target, and their summary.

use std::collections::BTreeMap;
use std::fmt;

/// How many commands the summary shows for one cause.
const EXAMPLES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The output does not assemble, does not link, or behaves otherwise than `llc`'s.
    Wrong,
    /// Frazil panicked, died, hung or reported an internal error.
    Crashed,
    /// Frazil refused input that it should take.
    Refused,
}

pub struct Failure {
    pub fault: Fault,
    pub cause: String,
    pub case: String,
    /// Frazil's command, with the path of the input.
    pub command: String,
}

impl Failure {
    /// Whether two failures may be one fault's. Wrong results are all alike, and messages are but for their numbers.
    pub fn is_like(&self, other: &Self) -> bool {
        let words = |failure: &Self| failure.cause.replace(|character: char| character.is_ascii_digit(), "");
        self.fault == other.fault && (self.fault == Fault::Wrong || words(self) == words(other))
    }
}

#[derive(Default)]
pub struct Report {
    pub title: String,
    /// The programs that have an oracle.
    pub programs: usize,
    /// The names of the others, each with the reason.
    pub without_oracle: Vec<(String, String)>,
    /// A program counts once for each way in which Frazil compiles it.
    pub passed: usize,
    pub failures: Vec<Failure>,
}

impl Report {
    pub fn merge(mut self, other: Self) -> Self {
        self.programs += other.programs;
        self.passed += other.passed;
        self.without_oracle.extend(other.without_oracle);
        self.failures.extend(other.failures);
        self
    }

    pub fn record(&mut self, failure: Option<Failure>) {
        self.passed += usize::from(failure.is_none());
        self.failures.extend(failure);
    }

    /// Whether something was compared, and nothing failed.
    pub fn is_clean(&self) -> bool {
        self.programs > 0 && self.failures.is_empty()
    }

    /// Fails a test unless every program has an oracle and passed.
    #[track_caller]
    pub fn assert_all_passed(&self) {
        assert!(self.without_oracle.is_empty(), "these fail with llc: {:#?}", self.without_oracle);
        assert!(self.passed > 0 && self.failures.is_empty(), "\n{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for failure in &self.failures {
            groups.entry((failure.fault, &failure.cause)).or_default().push(failure);
        }
        for ((fault, cause), group) in groups {
            writeln!(out, "{fault:?} ({}): {cause}", group.len())?;
            let (examples, others) = group.split_at(group.len().min(EXAMPLES));
            for failure in examples {
                writeln!(out, "    {}", failure.command)?;
            }
            let mut names: Vec<_> = others.iter().map(|failure| failure.case.as_str()).collect();
            names.dedup();
            if !names.is_empty() {
                writeln!(out, "    and in {:.400}", names.join(" "))?;
            }
        }
        let count = |fault| self.failures.iter().filter(|failure| failure.fault == fault).count();
        let [wrong, crashed, refused] = [Fault::Wrong, Fault::Crashed, Fault::Refused].map(count);
        let Self { title, programs, passed, .. } = self;
        write!(out, "{title}: {programs} programs ({} more have no oracle); ", self.without_oracle.len())?;
        write!(out, "{passed} builds passed, {wrong} wrong, {crashed} crashed, {refused} refused")
    }
}
