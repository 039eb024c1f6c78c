//! Keeps what does not depend on Frazil: sources, bitcode, and what the other compilers made of them.
//!
//! Entries appear by renaming, so several runs can share a cache and an interrupt leaves nothing half made.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Result, build_directory};

/// A directory of the cache, created if need be.
pub fn directory(name: &str) -> Result<PathBuf> {
    let root = std::env::var_os("FRAZIL_CACHE").map_or_else(|| build_directory().join("harness"), PathBuf::from);
    let directory = std::path::absolute(root.join(name))?;
    fs::create_dir_all(&directory)?;
    Ok(directory)
}

/// A temporary directory whose files can be renamed into the cache.
pub fn scratch() -> Result<TempDir> {
    Ok(TempDir::new_in(directory("scratch")?)?)
}

/// Returns `path`. If it is missing, `make` first creates it at the place it is given, alone in a new directory.
pub fn entry(path: PathBuf, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if !path.exists() {
        let scratch = scratch()?;
        let draft = scratch.path().join(path.file_name().expect("entries have names"));
        make(&draft)?;
        // Another run may have made the same directory meanwhile.
        fs::rename(draft, &path).or_else(|error| if path.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(path)
}

/// Makes `path` hold `text`, and returns it.
pub fn store(path: PathBuf, text: &str) -> Result<PathBuf> {
    if !fs::read(&path).is_ok_and(|held| held == text.as_bytes()) {
        let scratch = scratch()?;
        let draft = scratch.path().join("draft");
        fs::write(&draft, text)?;
        fs::rename(draft, &path)?;
    }
    Ok(path)
}

/// A short name for `recipe` and the contents of `files`.
pub fn fingerprint(recipe: impl Hash, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    recipe.hash(&mut hasher);
    for file in files {
        let file = file.as_ref();
        fs::read(file).map_err(|error| format!("{}: {error}", file.display()))?.hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.finish()))
}
