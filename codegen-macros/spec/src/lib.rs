//! The compiler for Frazil's spec language: parse, check, generate.
//!
//! [`Project::load`] parses a target's root file with `specs/common`, [`Project::check`] gives the [`Spec`] of one
//! of its targets, [`generate`] turns that into Rust, and [`samples`] makes operands to test each form with.

mod check;
pub mod generate;
pub mod model;
pub mod samples;
mod source;
mod syntax;
pub mod workbench;

use std::path::Path;

pub use model::Spec;
pub use source::{File, Report, Sources, Span};
use syntax::Parsed;

/// A root spec file and all that it includes, parsed. It may describe several targets.
pub struct Project {
    parsed: Parsed,
    common_files: usize,
}

impl File {
    /// Reads `base/name`. A folder stands for the file in it that has its name, as `specs/x86/x86.spec`.
    pub fn read(base: &Path, name: &str) -> Result<Self, Report> {
        let mut name = Path::new(name).to_owned();
        if base.join(&name).is_dir() {
            name = name.join(name.file_name().unwrap_or_default()).with_extension("spec");
        }
        let (path, name) = (base.join(&name), name.display().to_string());
        match std::fs::read_to_string(&path) {
            Ok(text) => Ok(Self { name, path: Some(path), text }),
            Err(error) => Err(Report(format!("error: cannot read {name}: {error}"))),
        }
    }
}

/// Reads `specs/common` in the `frazil` crate's folder, `base`.
pub fn read_common(base: &Path) -> Result<Vec<File>, Report> {
    let names = ["operations", "integers", "wide", "vectors", "floats"];
    names.iter().map(|name| File::read(base, &format!("specs/common/{name}.spec"))).collect()
}

/// Checks the IR's operations, as `specs/common` declares them.
pub fn check_operations(common: &[File]) -> Result<Spec, Report> {
    check::operations(parse(common))
}

fn parse(files: &[File]) -> Parsed {
    let mut parsed = Parsed::default();
    files.iter().for_each(|file| parsed.add(file.clone()));
    parsed
}

impl Project {
    pub fn load(common: &[File], root: File) -> Self {
        let mut parsed = parse(common);
        let common_files = parsed.sources.files.len();
        parsed.add(root);
        Self { parsed, common_files }
    }

    pub fn sources(&self) -> &Sources {
        &self.parsed.sources
    }

    /// The names of the `target` entries.
    pub fn targets(&self) -> Vec<&str> {
        let targets = check::declarations(&self.parsed).filter(|entry| entry.keyword.text == "target");
        targets.map(|entry| entry.name.text.as_str()).collect()
    }

    /// Checks the named targets, and reports all their faults together.
    pub fn check(&self, targets: &[&str]) -> Result<Vec<Spec>, Report> {
        let known = self.targets();
        if targets.is_empty() || targets.iter().any(|target| !known.contains(target)) {
            if !self.parsed.faults.is_empty() {
                return Err(self.sources().report(self.parsed.faults.clone()));
            }
            let root = &self.sources().files[self.common_files].name;
            return Err(Report(format!(
                "error: {root} lacks the entry `target {}`",
                targets.first().unwrap_or(&"NAME")
            )));
        }
        let (mut specs, mut faults) = (Vec::new(), Vec::new());
        for target in targets {
            match check::target(&self.parsed, self.common_files, target) {
                Ok(spec) => specs.push(spec),
                Err(more) => faults.extend(more),
            }
        }
        if faults.is_empty() { Ok(specs) } else { Err(self.sources().report(faults)) }
    }
}
