//! Csmith's random programs, each of which prints a checksum. The seed also picks clang's version.

use std::fs;
use std::process::Command;
use std::time::Duration;

use super::case::Case;
use crate::process::Run;
use crate::toolchain::{ORACLE_LLVM, PEER_LLVM};
use crate::{Result, cache};

const SIZE_LIMITS: [&str; 6] = ["--max-funcs", "5", "--max-block-depth", "4", "--max-array-len-per-dim", "6"];

pub fn case(seed: usize, level: Option<&str>) -> Result<Case> {
    let source = cache::entry(cache::directory("csmith/sources")?.join(format!("{seed}.c")), |draft| {
        // Csmith leaves a file in its working directory.
        let scratch = cache::scratch()?;
        let mut csmith = Command::new("csmith");
        csmith.args(["--concise", "--seed", &seed.to_string()]).args(SIZE_LIMITS).current_dir(scratch.path());
        Ok(fs::write(draft, csmith.require()?.stdout)?)
    })?;
    let level = level.map_or(format!("O{}", seed % 4), String::from);
    Ok(Case {
        may_be_undefined: true,
        clang_version: [PEER_LLVM, ORACLE_LLVM][seed / 4 % 2],
        clang_flags: vec![format!("-{level}"), "-I/usr/include/csmith".to_owned()],
        oracle_level: "-O0",
        // Nearly all programs end at once or never.
        time_limit: Duration::from_millis(100),
        ..Case::new(format!("{seed}-{level}"), source)
    })
}
