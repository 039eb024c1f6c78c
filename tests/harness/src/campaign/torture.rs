//! GCC's `gcc.c-torture/execute` tests with `ieee/`, from Debian's `gcc-12-source`. Each aborts if miscompiled.

use std::fs;
use std::path::Path;

use super::case::Case;
use crate::toolchain::PEER_LLVM;
use crate::{Result, cache, files_in, stem, unpack_from_gcc};

/// Accepts the old C that the tests are written in.
const DIALECT: [&str; 4] =
    ["-std=gnu17", "-Wno-everything", "-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int"];

/// The starts of those options in `dg-options` that change what a test means.
const HONOURED: [&str; 9] = [
    "-std=",
    "-fwrapv",
    "-fgnu89-inline",
    "-fno-strict-",
    "-fno-builtin",
    "-fno-inline",
    "-fno-common",
    "-ffast-math",
    "-finstrument-functions",
];

/// Every test, as clang compiles it at `level`.
pub fn cases(level: &str) -> Result<Vec<Case>> {
    let sources = cache::entry(cache::directory("torture")?.join("sources"), unpack)?;
    let mut cases = Vec::new();
    for (directory, prefix) in [(sources.clone(), ""), (sources.join("ieee"), "ieee-")] {
        for source in files_in(&directory, &["c"])? {
            let mut clang_flags = vec![format!("-{level}")];
            clang_flags.extend(DIALECT.map(String::from));
            let text = String::from_utf8_lossy(&fs::read(&source)?).into_owned();
            clang_flags.extend(options(&text).map(String::from));
            // Addresses change from run to run, so a test that prints one is judged by its status.
            let void_marker = text.contains("%p").then_some("");
            let name = format!("{prefix}{}-{level}", stem(&source));
            cases.push(Case { clang_version: PEER_LLVM, clang_flags, void_marker, ..Case::new(name, source) });
        }
    }
    Ok(cases)
}

fn unpack(directory: &Path) -> Result<()> {
    unpack_from_gcc("gcc/testsuite/gcc.c-torture/execute", directory)
}

fn options(source: &str) -> impl Iterator<Item = &str> {
    let directives =
        source.lines().filter(|line| line.contains("dg-options") || line.contains("dg-additional-options"));
    let options = directives.filter_map(|line| line.split('"').nth(1)).flat_map(str::split_whitespace);
    options.filter(|option| HONOURED.iter().any(|start| option.starts_with(start)))
}
