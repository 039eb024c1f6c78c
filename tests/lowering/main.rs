//! Tests of the passes between the reader and the emitter.

mod addresses;
mod allocation;
mod analysis;
mod arm;
mod constraints;
mod conventions;
mod division;
mod draft;
mod patterns;
mod pressure;
mod scaling;
mod strides;

use std::fs;
use std::process::Command;

use frazil::llvm::{self, ReadOptions};
use frazil::options::Options;
use frazil::pipeline::{Context, Session};
use frazil::target::Machine;
use frazil_harness::process::{Finished, Run};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// Compiles IR text to assembly text.
fn frazil(triple: &str, text: &str, flags: &[&str]) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.ll"), text).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_frazil"));
    command.args(["in.ll", "-o", "-", "-filetype=asm", "-mtriple", triple]);
    command.args(flags).current_dir(&folder).run().unwrap()
}

/// Compiles IR text that holds one function, in this process. `context` gets the time of each pass.
fn compile(machine: &'static Machine, text: &str, context: &mut Context) -> frazil::error::Result<()> {
    let reading = ReadOptions { default_data_layout: machine.data_layout, ..ReadOptions::default() };
    let (module, bodies) = llvm::read(text.as_bytes(), &reading)?;
    let session = Session { machine, module: &module, options: &Options { time_passes: true, ..Options::default() } };
    context.compile(session, &mut *bodies.reader(), module.globals.ids().next().unwrap()).map(drop)
}

/// The same numbers in every run.
struct Random(TestRng);

impl Random {
    fn new() -> Self {
        Self(TestRng::deterministic_rng(RngAlgorithm::XorShift))
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn bits(&mut self) -> i64 {
        self.0.random()
    }
}
