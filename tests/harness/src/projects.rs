//! Builds whole projects by their own build files with Frazil's drivers, and runs their own tests.
//!
//! The tools' output is passed on as it comes. A project's build stays in the cache, and is made anew each time.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::benchmark::{Input, LIBRARIES};
use crate::frazil::{Frazil, LEVELS};
use crate::process::Run;
use crate::toolchain::X86_64;
use crate::{Result, cache, in_repository, unpack_from_gcc};

pub const PROJECTS: [&str; 4] = ["zlib", "googletest", "frazil-debug", "frazil-release"];

pub struct Projects<'a> {
    pub frazil: &'a Frazil,
    pub jobs: usize,
    /// More arguments for the project's test runner.
    pub test_arguments: Vec<String>,
}

impl Projects<'_> {
    /// Returns whether one of [`PROJECTS`] builds and passes its tests.
    pub fn check(&self, name: &str) -> Result<bool> {
        match name {
            "zlib" => {
                let sources = cache::directory("projects")?.join("zlib-sources");
                // Its build renames one of the sources, so it gets a copy.
                let pristine = cache::entry(sources, |draft| unpack_from_gcc("zlib", draft))?;
                let copy = cache::scratch()?;
                Command::new("cp").arg("-RT").arg(pristine).arg(copy.path()).require()?;
                self.cmake(name, copy.path(), &["-DCMAKE_BUILD_TYPE=RelWithDebInfo"], "libz.a")
            }
            "googletest" => {
                let options = ["-Dgtest_build_tests=ON", "-Dgmock_build_tests=ON"];
                self.cmake(name, Path::new("/usr/src/googletest"), &options, "lib/libgmock.a")
            }
            "frazil-debug" => self.bootstrap("dev", "debug"),
            _ => self.bootstrap("release", "release"),
        }
    }

    /// `product` is a file of the build that must have Frazil's mark.
    fn cmake(&self, name: &str, sources: &Path, options: &[&str], product: &str) -> Result<bool> {
        let build = cache::directory(&format!("projects/{name}"))?;
        fs::remove_dir_all(&build)?;
        fs::create_dir(&build)?;
        let mut configure = Command::new("cmake");
        for (variable, driver) in [("CC", "frazil-cc"), ("CXX", "frazil-c++")] {
            std::os::unix::fs::symlink(self.program()?, build.join(driver))?;
            configure.env(variable, build.join(driver));
        }
        let jobs = format!("-j{}", self.jobs);
        let in_build = |command: &mut Command| succeeds(command.current_dir(&build));
        Ok(in_build(configure.arg(sources).args(options))?
            && in_build(Command::new("cmake").args(["--build", ".", &jobs]))?
            && is_marked(&build.join(product))?
            && in_build(
                Command::new("ctest").args(["--output-on-failure", "--no-tests=error"]).args(&self.test_arguments),
            )?)
    }

    /// Builds Frazil with itself, compares the two on SQLite, and runs the tests of the new one.
    fn bootstrap(&self, profile: &str, folder: &str) -> Result<bool> {
        let (build, program) = (cache::directory("projects/frazil")?, self.program()?);
        let cargo = |command: &str| {
            let mut cargo = Command::new(&program);
            cargo.args(["cargo", command, "--locked", "--profile", profile, "--target-dir"]).arg(&build);
            cargo.arg(format!("-j{}", self.jobs)).env_remove("FRAZIL").current_dir(in_repository(""));
            cargo
        };
        let second = build.join(folder).join("frazil");
        Ok(succeeds(&mut cargo("build"))?
            && is_marked(&second)?
            && agree_on_sqlite([&program, &second])?
            && succeeds(cargo("test").arg("--no-fail-fast").args(&self.test_arguments))?)
    }

    fn program(&self) -> Result<PathBuf> {
        Ok(self.frazil.path().canonicalize()?)
    }
}

fn succeeds(command: &mut Command) -> Result<bool> {
    println!("$ {}", command.display());
    Ok(command.status().map_err(|error| format!("cannot start `{}`: {error}", command.display()))?.success())
}

fn is_marked(file: &Path) -> Result<bool> {
    let is_marked =
        Command::new("readelf").arg("--string-dump=.comment").arg(file).require()?.stdout.contains("Frazil");
    println!("{} {} Frazil's mark.", file.display(), if is_marked { "has" } else { "lacks" });
    Ok(is_marked)
}

fn agree_on_sqlite(programs: [&Path; 2]) -> Result<bool> {
    let (sqlite, scratch, mut all_same) = (LIBRARIES[0].module(&X86_64, Input::Debug)?.path, cache::scratch()?, true);
    for level in LEVELS {
        let [first, second] = programs.map(|program| -> Result<Option<Vec<u8>>> {
            let (mut command, object) = (Command::new(program), scratch.path().join("sqlite.o"));
            command.arg(format!("-{level}")).arg(&sqlite).arg("-o").arg(&object);
            Ok(succeeds(&mut command)?.then(|| fs::read(object)).transpose()?)
        });
        let is_same = first?.zip(second?).is_some_and(|(first, second)| first == second);
        println!("SQLite at -{level}: {}.", if is_same { "the same bytes" } else { "DIFFERENT" });
        all_same &= is_same;
    }
    Ok(all_same)
}
