//! The benchmark: compiles real libraries with Frazil and its peers, runs a workload on each build, prints a table.
//!
//! A build counts only if its workload prints what that of `llc -O2` prints.

mod brief;
mod growth;
mod input;
mod library;
mod measure;
mod plot;
mod table;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use self::growth::SHAPES;
pub use self::input::Input;
pub use self::library::{LIBRARIES, Library, Module};
use self::measure::Cost;
use crate::frazil::Frazil;
use crate::process::Run;
use crate::toolchain::{PEER_LLVM, Target, llvm};
use crate::{Result, cache};

pub struct Benchmark<'a> {
    pub target: &'a Target,
    /// Without it, only the peers are measured.
    pub frazil: Option<&'a Frazil>,
    pub levels: Vec<String>,
    /// More options for Frazil.
    pub flags: Vec<String>,
    /// The least figure of this many runs counts.
    pub runs: usize,
    /// Takes the peers' objects and compile costs from the cache, and runs only the peers that Frazil's levels
    /// are held against.
    pub quick: bool,
    pub run_workloads: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Compiler<'a> {
    Llc(&'a str),
    Tpde,
    Frazil(&'a str),
}

impl Compiler<'_> {
    /// Also the name of its object and of its executable.
    fn name(self) -> String {
        match self {
            Self::Llc(level) => format!("llc-{level}"),
            Self::Tpde => "tpde-llc".to_owned(),
            Self::Frazil(level) => format!("frazil-{level}"),
        }
    }

    fn is_peer(self) -> bool {
        !matches!(self, Self::Frazil(_))
    }
}

/// One library as one compiler made it.
struct Build<'a> {
    compiler: Compiler<'a>,
    object: PathBuf,
    cost: Cost,
    code_kilobytes: Option<f64>,
    run_cost: Option<f64>,
}

/// The compilers whose builds were not made or were wrong, and why.
type Failures<'a> = Vec<(Compiler<'a>, String)>;

impl Benchmark<'_> {
    /// Prints the table, and returns whether all builds but TPDE's were right.
    pub fn compare(&self, libraries: &[&Library], input: Input) -> Result<bool> {
        let files = cache::directory(&format!("benchmark/{}", self.target.name))?;
        let (target, runs) = (self.target.name, self.runs);
        println!("\n{target}, {} input: one thread, least CPU time of up to {runs} runs", input.name());
        println!("Objects, executables and a plot are in {}.", files.display());
        if self.quick {
            println!("Quick mode: the peers' compile times and memory are cached, not measured side by side.");
        }
        table::print_header(if self.target.is_emulated() { "M insts" } else { "ms" });

        let (mut all_builds, mut all_right) = (Vec::new(), true);
        for library in libraries {
            let module = library.module(self.target, input)?;
            let (mut builds, mut failures) = self.build_all(&module, self.runs)?;
            if self.run_workloads && input != Input::Text {
                failures.extend(self.run(library, &module, &mut builds)?);
            }
            all_right &= table::print_library(library.name, &mut builds, &failures);
            all_builds.push(builds);
        }
        let compilers = self.compilers(input, PEER_LLVM);
        table::print_means(&compilers, &all_builds);
        cache::store(
            files.join(format!("{}.svg", input.name())),
            &plot::draw(&table::points(&compilers, &all_builds)),
        )?;
        Ok(all_right)
    }

    /// The compilers to measure on what this version of LLVM wrote; the first gives the right results.
    fn compilers(&self, input: Input, version: u32) -> Vec<Compiler<'_>> {
        let mut compilers = vec![Compiler::Llc("O2"), Compiler::Llc("O0")];
        let has_tpde = self.target.has_tpde && version == PEER_LLVM;
        if input == Input::Text {
            compilers.remove(0);
        } else if has_tpde && Command::new("tpde-llc").arg("--help").run().is_ok() {
            compilers.push(Compiler::Tpde);
        }
        compilers.extend(self.levels.iter().filter(|_| self.frazil.is_some()).map(|level| Compiler::Frazil(level)));
        compilers
    }

    /// `version` is that of `llc`. The output is assembly text if its name says so.
    fn command(&self, compiler: Compiler, version: u32, input: &Path, output: &Path) -> Command {
        let mut command = match compiler {
            Compiler::Llc(_) => llvm("llc", version),
            Compiler::Tpde => Command::new("tpde-llc"),
            Compiler::Frazil(level) => self.frazil.expect("listed only if there is one").command(level, 1),
        };
        let file_type = if output.extension() == Some("s".as_ref()) { "-filetype=asm" } else { "-filetype=obj" };
        match compiler {
            Compiler::Llc(level) => command.arg(format!("-{level}")).args([file_type, "-relocation-model=pic"]),
            Compiler::Tpde => &mut command,
            Compiler::Frazil(_) => command.args(&self.flags),
        };
        command.arg(input).arg("-o").arg(output);
        command
    }

    fn build_all(&self, module: &Module, runs: usize) -> Result<(Vec<Build<'_>>, Failures<'_>)> {
        let (mut builds, mut failures, is_text) = (Vec::new(), Vec::new(), module.input == Input::Text);
        for compiler in self.compilers(module.input, module.llvm) {
            let object = module.path.with_file_name(compiler.name()).with_extension(if is_text { "s" } else { "o" });
            let record = object.with_extension("cost");
            let cost = match Cost::load(&record).filter(|_| self.quick && compiler.is_peer()) {
                Some(cached) => Ok(cached),
                None => Cost::of(&mut self.command(compiler, module.llvm, &module.path, &object), runs)?,
            };
            match cost {
                Ok(cost) => {
                    cost.save(record)?;
                    let code_kilobytes = (!is_text).then(|| measure::code_kilobytes(&object)).transpose()?;
                    builds.push(Build { compiler, code_kilobytes, object, cost, run_cost: None });
                }
                Err(failure) => failures.push((compiler, failure)),
            }
        }
        Ok((builds, failures))
    }

    /// Fills in the cost of the workload, and returns the builds that fail it. The builds take turns, so that a
    /// change in the machine's load meets them all.
    fn run<'a>(&self, library: &Library, module: &Module, builds: &mut [Build<'a>]) -> Result<Failures<'a>> {
        let workload = library.workload(self.target, module)?;
        let mut failures = Vec::new();
        let mut running = Vec::new();
        for build in builds {
            let objects = [&workload, &build.object];
            match self.target.link(&objects, &build.object.with_extension("")).args(library.link_flags).run()?.checked()
            {
                Ok(_) => running.extend(self.is_run(build.compiler).then_some(build)),
                Err(failure) => failures.push((build.compiler, format!("link: {failure}"))),
            }
        }
        let mut expected = None;
        for _ in 0..if self.target.is_emulated() { 1 } else { self.runs } {
            for build in &mut running {
                if failures.iter().any(|(failed, _)| *failed == build.compiler) {
                    continue;
                }
                match measure::run_workload(self.target, &build.object.with_extension(""))? {
                    Ok((output, cost)) if output == *expected.get_or_insert_with(|| output.clone()) => {
                        build.run_cost = Some(build.run_cost.map_or(cost, |least| least.min(cost)));
                    }
                    Ok(_) => failures.push((build.compiler, "wrong checksums".to_owned())),
                    Err(failure) => failures.push((build.compiler, format!("run: {failure}"))),
                }
            }
        }
        Ok(failures)
    }

    fn is_run(&self, compiler: Compiler) -> bool {
        match compiler {
            Compiler::Tpde => !self.quick,
            Compiler::Llc("O0") => !self.quick || self.levels.iter().any(|level| level == "Om1"),
            _ => true,
        }
    }
}
