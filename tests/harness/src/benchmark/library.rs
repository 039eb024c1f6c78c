//! The benchmark's libraries: from the crates that ship their C sources to one bitcode module each.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

use crate::process::Run;
use crate::toolchain::{PEER_LLVM, Target, llvm};
use crate::{Result, cache, files_in, in_repository};

pub struct Library {
    pub name: &'static str,
    package: &'static str,
    version: &'static str,
    /// The directory of the headers, within the package.
    root: &'static str,
    /// The directories of the C files, within `root`.
    parts: &'static [&'static str],
    flags: &'static [&'static str],
}

pub const LIBRARIES: [Library; 4] = [
    Library { name: "sqlite", package: "libsqlite3-sys", version: "0.41.0", root: "sqlite3", parts: &[""], flags: &[] },
    Library {
        name: "lua",
        package: "lua-src",
        version: "551.1.1",
        root: "lua-5.4.9",
        parts: &[""],
        flags: &["-DLUA_USE_POSIX"],
    },
    Library {
        name: "zlib",
        package: "libz-sys",
        version: "1.1.33",
        root: "src/zlib",
        parts: &[""],
        flags: &["-DHAVE_UNISTD_H"],
    },
    Library {
        name: "zstd",
        package: "zstd-sys",
        version: "2.2.1",
        root: "zstd/lib",
        parts: &["common", "compress", "decompress"],
        flags: &[
            "-DZSTD_NO_INTRINSICS",
            "-DDYNAMIC_BMI2=0",
            "-DZSTD_DISABLE_ASM",
            "-fgnuc-version=0",
            "-DXXH_ENABLE_AUTOVECTORIZE",
        ],
    },
];

impl Library {
    /// Where the module and everything built from it lie.
    pub fn directory(&self, target: &Target) -> Result<PathBuf> {
        cache::directory(&format!("benchmark/{}/{}", target.name, self.name))
    }

    pub fn module(&self, target: &Target) -> Result<PathBuf> {
        cache::entry(self.directory(target)?.join("module.bc"), |draft| {
            let root = self.sources()?;
            let mut sources = Vec::new();
            for part in self.parts {
                sources.extend(files_in(&root.join(part), &["c"])?);
            }
            sources.retain(|source| !source.ends_with("wasm32-wasi-vfs.c"));
            let scratch = cache::scratch()?;
            sources.par_iter().try_for_each(|source| {
                target.clang(PEER_LLVM, &["-O2"]).args(self.flags).arg(source).current_dir(&scratch).require().map(drop)
            })?;
            llvm("llvm-link", PEER_LLVM).args(files_in(scratch.path(), &["bc"])?).arg("-o").arg(draft).require()?;
            Ok(())
        })
    }

    /// The object of the workload that calls the library.
    pub fn workload(&self, target: &Target) -> Result<PathBuf> {
        let object = self.directory(target)?.join("workload.o");
        let source = in_repository(&format!("benches/{}.c", self.name));
        target.gcc().arg("-I").arg(self.sources()?).arg(source).arg("-o").arg(&object).require()?;
        Ok(object)
    }

    fn sources(&self) -> Result<PathBuf> {
        let name = format!("{}-{}", self.package, self.version);
        let vendored = cache::entry(cache::directory("benchmark/sources")?.join(name), |draft| self.fetch(draft))?;
        Ok(vendored.join(self.package).join(self.root))
    }

    /// Has cargo copy the package into `directory`, as the dependency of an empty crate.
    fn fetch(&self, directory: &Path) -> Result<()> {
        let Self { package, version, .. } = self;
        let manifest = directory.with_file_name("Cargo.toml");
        let text = format!(
            "package = {{ name = 'sources', edition = '2024' }}\nlib.path = 'none.rs'\nworkspace = {{}}\n\
             dependencies.{package} = {{ version = '={version}', default-features = false }}\n"
        );
        fs::write(&manifest, text)?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["vendor", "--respect-source-config", "--manifest-path"]).arg(manifest).arg(directory).require()?;
        Ok(())
    }
}
