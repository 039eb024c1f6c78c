//! Tests specs without rebuilding Frazil: one target's generated code is compiled alone, unoptimised, into a small
//! program that calls [`main`].

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};

use frazil::target::Machine;
use frazil_spec::{File, Project, Spec, generate};

use crate::tools::{output, require};
use crate::{Report, Result, Target, Tools, encodings, rules};

/// The folder of the `frazil` crate.
pub fn frazil_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate lies in its tests")
}

/// Parses the spec `root` of the crate in `folder`, with the `specs/common` in `common_root`.
pub fn load(common_root: &Path, folder: &Path, root: &str) -> Result<Project> {
    Ok(Project::load(&frazil_spec::read_common(common_root)?, File::read(folder, root)?))
}

/// The source of the program.
pub fn source(spec: &Spec) -> String {
    let backend = generate::backend(spec, &"frazil_testing::frazil".parse().expect("a path is tokens"));
    format!("fn main() -> std::process::ExitCode {{ frazil_testing::trial_build::main(&MACHINE) }}\n{backend}")
}

pub struct TrialBuild {
    /// Where Cargo has put this crate's library.
    profile_folder: PathBuf,
    folder: PathBuf,
}

impl TrialBuild {
    /// For a program of this package that `cargo run --profile quick` started. Builds go in a folder of this name.
    pub fn new(name: &str) -> Result<Self> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--profile=quick", "--lib", "--package", env!("CARGO_PKG_NAME")]);
        require(cargo)?;
        let profile_folder = std::env::current_exe()?.with_file_name("");
        let folder = profile_folder.join("trials").join(name);
        std::fs::create_dir_all(&folder)?;
        Ok(Self { profile_folder, folder })
    }

    pub fn compile(&self, source: &str) -> Result<()> {
        std::fs::write(self.folder.join("trial.rs"), source)?;
        let mut rustc = Command::new("rustc");
        rustc.current_dir(&self.folder).args([
            "trial.rs",
            "--edition=2024",
            "-Cstrip=symbols",
            "-Cdebug-assertions=off",
        ]);
        rustc.args(["-Ccodegen-units=1", "--cap-lints=allow"]);
        rustc.arg(format!("-Ldependency={}", self.profile_folder.join("deps").display()));
        rustc.arg(format!("--extern=frazil_testing={}", self.profile_folder.join("libfrazil_testing.rlib").display()));
        require(rustc).map(drop)
    }

    /// Runs the tests of `kind`, `encodings` or `rules`, with the specs in `folder`.
    pub fn run(&self, folder: &Path, kind: &str, filter: &str) -> Result<Output> {
        output(Command::new(self.folder.join("trial")).arg(folder).args([kind, filter]))
    }
}

/// Takes the arguments of [`TrialBuild::run`], and prints the report.
pub fn main(machine: &'static Machine) -> ExitCode {
    let report = Report::of(machine.name, |report| {
        let [_, crate_root, kind, filter] = &Vec::from_iter(std::env::args())[..] else {
            return Err("expected a folder, a kind of test and a filter".into());
        };
        let tools = Tools::built_in(machine.name).ok_or("`Tools::built_in` lacks this target")?;
        let target = Target { machine, crate_root, tools };
        let test = if kind == "rules" { rules::test } else { encodings::test };
        test(&target, &target.spec_with_common(Path::new(crate_root))?, filter, report)
    });
    println!("{report:#}");
    ExitCode::from(u8::from(!report.passed()))
}
