//! The two measures of compile time alone: of a ten-line file, and of two threads against one.

use std::time::{Duration, Instant};

use super::{Benchmark, Compiler, Input, Library, Module, table};
use crate::process::Run;
use crate::toolchain::PEER_LLVM;
use crate::{Result, cache, in_repository};

/// A ten-line file is compiled this many times as often as a program, since its times vary more.
const SMALL_REPEATS: usize = 10;

impl Benchmark<'_> {
    /// Prints what the smallest of files costs, and returns whether Frazil compiled it.
    pub fn small(&self) -> Result<bool> {
        let path = cache::directory(&format!("benchmark/{}/ten-lines", self.target.name))?.join("module.bc");
        let mut clang = self.target.native_clang(PEER_LLVM);
        clang.args(["-O2", "-emit-llvm"]).arg(in_repository("benches/ten_lines.c")).arg("-o").arg(&path).require()?;
        println!("\n{}: a ten-line file", self.target.name);
        table::print_header("ms");
        let module = Module { path, llvm: PEER_LLVM, input: Input::Stock };
        let (mut builds, failures) = self.build_all(&module, self.runs * SMALL_REPEATS)?;
        Ok(table::print_library("ten", &mut builds, &failures))
    }

    /// Prints the time by the clock of one thread and of two, and returns whether Frazil compiled every library.
    pub fn threads(&self, libraries: &[&Library]) -> Result<bool> {
        let Some(frazil) = self.frazil else { return Ok(true) };
        println!("\n{}: least time by the clock of {} runs, on stock input", self.target.name, self.runs);
        println!("{:<19}{:>14}{:>14}{:>9}", "", "1 thread ms", "2 threads ms", "speed");
        let mut all_compiled = true;
        for level in &self.levels {
            let (name, mut speeds) = (Compiler::Frazil(level).name(), Vec::new());
            'libraries: for library in libraries {
                let module = library.module(self.target, Input::Stock)?.path;
                let mut least = [Duration::MAX; 2];
                for threads in (0..self.runs.max(1)).flat_map(|_| [1, 2]) {
                    let (mut command, start) = (frazil.command(level, threads), Instant::now());
                    command.args(&self.flags).arg(&module).arg("-o").arg(module.with_file_name("threads.o"));
                    if let Err(failure) = command.run()?.checked() {
                        println!("{:<8}{name:<11} FAILED: {failure}", library.name);
                        all_compiled = false;
                        continue 'libraries;
                    }
                    least[threads as usize - 1] = least[threads as usize - 1].min(start.elapsed());
                }
                let [one, two] = least.map(|time| time.as_secs_f64() * 1000.0);
                println!("{:<8}{name:<11}{one:>14.1}{two:>14.1}{:>9.2}", library.name, one / two);
                speeds.push(one / two);
            }
            println!("{:<8}{name:<11}{:>37}", "geomean", table::cell(table::geometric_mean(&speeds), 2));
        }
        Ok(all_compiled)
    }
}
