//! What the library makes, as other tools see it. `tests/jit` has the tests that need none.

mod examples;
mod protection;
mod structs;
#[path = "../jit/support.rs"]
mod support;

use std::path::Path;

use frazil_harness::process::Run;
use frazil_harness::toolchain;

/// Links an object with a C program for a target, runs that, and gives what it prints.
fn run_with_c(tools: &toolchain::Target, object: &[u8], source: &str, folder: &Path) -> String {
    let [ours, text, theirs, program] = ["ours.o", "main.c", "main.o", "main"].map(|name| folder.join(name));
    std::fs::write(&ours, object).unwrap();
    std::fs::write(&text, source).unwrap();
    tools.gcc().arg("-O0").arg(&text).arg("-o").arg(&theirs).require().unwrap();
    tools.link(&[ours, theirs], &program).require().unwrap();
    tools.execute(&program).require().unwrap().stdout
}
