//! Finds the binary under test.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, build_directory, in_repository};

/// Frazil's levels, as its options spell them after the dash.
pub const LEVELS: [&str; 2] = ["O2", "Om1"];

pub struct Frazil {
    path: PathBuf,
}

impl Frazil {
    /// The binary that `FRAZIL` names, or else `default`.
    pub fn at(default: impl AsRef<Path>) -> Self {
        Self::chosen().unwrap_or_else(|| Self { path: default.as_ref().to_owned() })
    }

    /// The binary that `FRAZIL` names, or else a fresh build in `profile`.
    pub fn build(profile: &str) -> Result<Self> {
        if let Some(chosen) = Self::chosen() {
            return Ok(chosen);
        }
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--bin", "frazil", "--profile", profile]).current_dir(in_repository(""));
        if !cargo.status()?.success() {
            return Err("frazil does not build".into());
        }
        Ok(Self { path: build_directory().join(profile).join("frazil") })
    }

    fn chosen() -> Option<Self> {
        std::env::var_os("FRAZIL").map(|path| Self { path: path.into() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn command(&self, level: &str, threads: u32) -> Command {
        let mut command = Command::new(&self.path);
        command.arg(format!("-{level}")).arg(format!("-threads={threads}"));
        command
    }
}
