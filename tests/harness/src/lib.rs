//! Drives the `frazil` program and the tools that it is compared with.
//!
//! The crate compiles only through Frazil's command line, so it can test any binary that takes `llc`'s options. Of the
//! library it uses the interpreter, as the oracle of random IR.

pub mod arguments;
pub mod benchmark;
pub mod cache;
pub mod campaign;
pub mod frazil;
pub mod process;
pub mod projects;
pub mod toolchain;

use std::path::{Path, PathBuf};
use std::process::Command;

use self::process::Run;

/// An error here is a fault of the surroundings, such as a missing tool. Faults of Frazil are results.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A path in the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in tests/harness").join(path)
}

/// Cargo's output directory.
fn build_directory() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| in_repository("target"), PathBuf::from)
}

/// The files of `directory` that have one of `extensions`, sorted.
fn files_in(directory: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let entries = directory.read_dir().map_err(|error| format!("{}: {error}", directory.display()))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted)));
    files.sort();
    Ok(files)
}

/// Makes `directory` of the contents of one folder of Debian's `gcc-12-source`.
fn unpack_from_gcc(folder: &str, directory: &Path) -> Result<()> {
    let archives = files_in(Path::new("/usr/src/gcc-12"), &["xz"])?;
    let archive = archives.iter().find(|file| stem(file).starts_with("gcc-")).ok_or("gcc-12-source has no archive")?;
    std::fs::create_dir(directory)?;
    let mut tar = Command::new("tar");
    tar.arg("-xf").arg(archive).arg("-C").arg(directory);
    tar.arg(format!("--strip-components={}", 1 + folder.split('/').count()));
    tar.args(["--wildcards", "--no-wildcards-match-slash"]).arg(format!("*/{folder}")).require().map(drop)
}

/// A file's name without its directory and extension.
fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
