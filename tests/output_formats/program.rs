//! Compiles LLVM text within the test's process, and runs the tools that take the output.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use frazil::compile::Driver;
use frazil::elf::Object;
use frazil::error::Result;
use frazil::llvm::{self, ReadOptions};
use frazil::options::{Options, Output};
use frazil::pipeline::Session;
use frazil::target::{BUILT_IN, Machine};
use frazil_harness::process::Run;
use frazil_harness::toolchain::{self, ORACLE_LLVM, TARGETS, Target};

/// A machine, and the tools that take its output.
#[derive(Clone, Copy)]
pub struct Platform {
    pub machine: &'static Machine,
    pub tools: &'static Target,
}

pub fn platforms() -> impl Iterator<Item = Platform> {
    BUILT_IN.iter().map(|&machine| {
        let tools = TARGETS.into_iter().find(|tools| machine.architectures.contains(&tools.name));
        Platform { machine, tools: tools.expect("the harness knows every built-in target") }
    })
}

pub struct Program {
    pub platform: Platform,
    pub options: Options,
    source: String,
}

impl Program {
    /// `WORD` in the source stands for the integer as wide as a pointer.
    pub fn new(platform: Platform, source: &str) -> Self {
        Self {
            platform,
            options: Options { verify: true, ..Options::default() },
            source: source.replace("WORD", &platform.machine.word.to_string()),
        }
    }

    pub fn compile<T>(&self, output: Output, finish: impl FnOnce(&mut Driver<'_, '_>) -> Result<T>) -> Result<T> {
        let (machine, options) = (self.platform.machine, &Options { output, ..self.options.clone() });
        let read_options = ReadOptions { default_data_layout: machine.data_layout, keep_names: options.verbose };
        let (module, bodies) = &llvm::read(self.source.as_bytes(), &read_options)?;
        let (session, dumps) = (Session { machine, module, options }, &mut std::io::sink());
        finish(&mut Driver { session, bodies: &**bodies, threads: 1, dumps, times: Default::default() })
    }

    pub fn object(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.compile(Output::Object, |driver| Object::new(driver.unit()?))?.write(&mut bytes).unwrap();
        Ok(bytes)
    }

    pub fn assembly(&self) -> Result<Vec<u8>> {
        self.compile(Output::Assembly, |driver| driver.assembly())
    }

    /// Writes the program's object, and those that GNU `as` and `llvm-mc` make of its text.
    pub fn three_objects(&self, folder: &Path) -> [PathBuf; 3] {
        let tools = self.platform.tools;
        let [own, gnu, mc, text] = ["own.o", "gnu.o", "mc.o", "text.s"].map(|name| folder.join(name));
        fs::write(&own, self.object().unwrap()).unwrap();
        fs::write(&text, self.assembly().unwrap()).unwrap();
        output(tools.gnu("as").arg(&text).arg("-o").arg(&gnu));
        let mut assembler = toolchain::llvm("llvm-mc", ORACLE_LLVM);
        output(assembler.args(["-filetype=obj", "-triple", tools.triple]).arg(&text).arg("-o").arg(&mc));
        [own, gnu, mc]
    }
}

/// Runs a command that must succeed without a warning.
pub fn output(command: &mut Command) -> String {
    let finished = command.require().unwrap();
    assert_eq!(finished.stderr, "", "{}", command.display());
    finished.stdout
}

pub fn read_elf(options: &str, file: &Path) -> String {
    output(Command::new("readelf").args(["-W", options]).arg(file))
}
