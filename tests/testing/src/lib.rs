//! Tests that a target's specs write for themselves. They serve a target in any crate:
//!
//! ```no_run
//! # fn machine() -> &'static frazil::target::Machine { unimplemented!() }
//! let target = frazil_testing::Target {
//!     machine: machine(),
//!     crate_root: env!("CARGO_MANIFEST_DIR"),
//!     tools: frazil_testing::Tools {
//!         compiler: "riscv64-linux-gnu-gcc",
//!         runner: "qemu-riscv64 -L /usr/riscv64-linux-gnu",
//!         assembler: "llvm-mc-22 -triple=riscv64 -mattr=+m,+a,+f,+d",
//!     },
//! };
//! target.test_encodings("").assert_passed();
//! target.test_rules("").assert_passed();
//! ```

mod encodings;
mod filter;
mod report;
mod rules;
mod tools;
#[doc(hidden)]
pub mod trial_build;

use std::collections::BTreeMap;
use std::path::Path;

pub use encodings::samples::instance;
pub use frazil;
use frazil::target::Machine;
use frazil_spec::Spec;
pub use report::Report;
pub use tools::Tools;

/// An error is a fault of the surroundings, such as a missing tool. Faults of the specs go in a [`Report`].
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const STALE: &str = "the specs have changed since the back end was built";

/// A back end, and what it takes to test it.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    pub machine: &'static Machine,
    /// The folder of the crate that called `backend!`. The specs are read again from there.
    pub crate_root: &'a str,
    pub tools: Tools<'a>,
}

impl Target<'_> {
    /// Runs the tests that are derived from the rules, and lists the rules that none of them fires.
    ///
    /// `filter` is empty for all rules, or a spec file, or `FILE:LINE` for the entry that holds that line.
    pub fn test_rules(&self, filter: &str) -> Report {
        Report::of(self.machine.name, |report| rules::test(self, &self.spec()?, filter, report))
    }

    /// Runs one in `share` of many operations on vectors of every shape against the interpreter, with each set of
    /// features that matters to them, and passes such vectors to and from `llc`'s code.
    pub fn test_vectors(&self, share: usize) -> Report {
        Report::of(self.machine.name, |report| rules::vectors::test(self, share.max(1), report))
    }

    /// Compares the bytes of every instruction's samples with those that `llvm-mc` and Frazil's own assembler make
    /// of their text, and checks that an operand that does not fit is refused.
    pub fn test_encodings(&self, filter: &str) -> Report {
        Report::of(self.machine.name, |report| encodings::test(self, &self.spec()?, filter, report))
    }

    /// The text and the bytes of the samples, for a snapshot test. Each key is `TARGET-FILE`.
    pub fn encoding_snapshots(&self) -> Result<BTreeMap<String, String>> {
        encodings::snapshots(self.machine, &self.spec()?)
    }

    /// The specs from which the machine was generated.
    fn spec(&self) -> Result<Spec> {
        self.spec_with_common(trial_build::frazil_root())
    }

    fn spec_with_common(&self, common_root: &Path) -> Result<Spec> {
        let root = self.machine.spec_files.iter().find(|name| !is_common(name)).expect("a target has a spec");
        let project = trial_build::load(common_root, Path::new(self.crate_root), root)?;
        Ok(project.check(&[self.machine.name])?.remove(0))
    }
}

fn is_common(file: &str) -> bool {
    Path::new(file).starts_with("specs/common")
}
