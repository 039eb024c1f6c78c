//! Tests of the `frazil` program as its users call it.

mod assemble;
mod attributes;
mod cargo;
mod cc;
mod compile;
mod debug;
mod inspection;
mod partial;
mod run;
mod sections;
#[cfg(feature = "workbench")]
mod spec;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use frazil_harness::process::{Finished, Run};
use frazil_harness::toolchain::{ORACLE_LLVM, X86_64};

/// A folder in which one test's commands run.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(name: &str, contents: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write(name, contents);
        folder
    }

    fn write(&self, name: &str, contents: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// A folder with `in.bc`, which is made of a C program.
    fn with_c(source: &str) -> Self {
        let folder = Self::with("in.c", source);
        X86_64.clang(ORACLE_LLVM, &["-O1"]).args(["in.c", "-o", "in.bc"]).current_dir(&folder.0).require().unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Runs a line of shell, in which `frazil` is the program under test.
    fn shell(&self, line: &str) -> Finished {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("frazil() {{ \"$FRAZIL\" \"$@\"; }}; {line}"));
        shell.env("FRAZIL", env!("CARGO_BIN_EXE_frazil")).current_dir(&self.0).run().unwrap()
    }

    /// Runs a line that must succeed, and gives its output.
    fn output(&self, line: &str) -> String {
        self.shell(line).checked().unwrap_or_else(|failure| panic!("`{line}`: {failure}")).stdout
    }

    /// Runs a line that must fail as bad input does, and gives its message.
    fn error(&self, line: &str) -> String {
        let finished = self.shell(line);
        assert_eq!(status(&finished), Some(1), "`{line}`: {}", finished.describe());
        finished.stderr
    }
}

fn status(finished: &Finished) -> Option<i32> {
    finished.status.and_then(|status| status.code())
}
