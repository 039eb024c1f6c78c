//! `frazil cargo`, which is cargo with this program around rustc and rustdoc and in the linker's place.
//!
//! Each of the three must be one word, so they are links to this program whose names tell it what to be. Users' flags
//! reach rustc from wherever they are set, since cargo's own settings are left alone.

use std::ffi::OsString;
use std::hash::BuildHasher;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use rustc_hash::FxBuildHasher;

use super::{about, become_command};
use crate::error::{Error, Result};

pub(super) const RUSTC: &str = "frazil-rustc";
pub(super) const RUSTDOC: &str = "frazil-rustdoc";
pub(super) const LINKER: &str = "frazil-link";

/// The variables that pass on the programs which the user had in those places.
pub(super) const INNER_WRAPPER: &str = "FRAZIL_RUSTC_WRAPPER";
pub(super) const INNER_RUSTDOC: &str = "FRAZIL_RUSTDOC";

pub(super) fn main(words: &[OsString]) -> Result<u8> {
    let (folder, program) = links_folder()?;
    fs::create_dir_all(&folder).map_err(about(&folder))?;
    for link in [RUSTC, RUSTDOC, LINKER].map(|name| folder.join(name)) {
        let made = std::os::unix::fs::symlink(&program, &link);
        made.or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
            .map_err(about(&link))?;
    }
    let mut cargo = Command::new("cargo");
    for (variable, inner, name) in [("RUSTC_WRAPPER", INNER_WRAPPER, RUSTC), ("RUSTDOC", INNER_RUSTDOC, RUSTDOC)] {
        // Within another `frazil cargo`, the user's program has been passed on already.
        let users = env::var_os(variable).filter(|users| !PathBuf::from(users).ends_with(name));
        cargo.envs(users.map(|users| (inner, users))).env(variable, folder.join(name));
    }
    become_command(cargo.args(words))
}

/// The folder of the links to this program, and the program.
pub(super) fn links_folder() -> Result<(PathBuf, PathBuf)> {
    let program = env::current_exe().map_err(Error::system)?;
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let home = home.ok_or_else(|| Error::system("neither CARGO_HOME nor HOME is set"))?;
    let folder = home.join("frazil").join(format!("{:016x}", FxBuildHasher.hash_one(&program)));
    Ok((std::path::absolute(&folder).map_err(about(&folder))?, program))
}
