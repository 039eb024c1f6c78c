//! The benchmark's libraries: from the crates that ship their sources to one module each.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

use super::Input;
use crate::process::Run;
use crate::toolchain::{ORACLE_LLVM, PEER_LLVM, Target, X86_64, llvm};
use crate::{Result, cache, files_in, in_repository};

pub struct Library {
    pub name: &'static str,
    /// `None` for the Rust crate in the folder of this name in `benches`.
    sources: Option<Sources>,
    /// What its programs are linked with.
    pub(super) link_flags: &'static [&'static str],
}

/// C or C++.
struct Sources {
    /// The crate that ships them. Without one, they are in `benches`.
    package: &'static str,
    version: &'static str,
    /// The directory of the headers, within the package.
    root: &'static str,
    /// The directories of the files, within `root`.
    parts: &'static [&'static str],
    skipped: &'static [&'static str],
    /// For speed, the C++ files are compiled as one, but for these, whose local names clash.
    apart: &'static [&'static str],
    flags: &'static [&'static str],
    /// What else keeps vectors and assembly out of [`Input::Scalar`].
    scalar_flags: &'static [&'static str],
}

const PLAIN: Sources = Sources {
    package: "",
    version: "",
    root: "",
    parts: &[""],
    skipped: &[],
    apart: &[],
    flags: &[],
    scalar_flags: &[],
};

const SQLITE: Sources =
    Sources { package: "libsqlite3-sys", version: "0.41.0", root: "sqlite3", skipped: &["wasm32-wasi-vfs.c"], ..PLAIN };
const LUA: Sources =
    Sources { package: "lua-src", version: "551.1.1", root: "lua-5.4.9", flags: &["-DLUA_USE_POSIX"], ..PLAIN };
const ZLIB: Sources =
    Sources { package: "libz-sys", version: "1.1.33", root: "src/zlib", flags: &["-DHAVE_UNISTD_H"], ..PLAIN };
const ZSTD: Sources = Sources {
    package: "zstd-sys",
    version: "2.2.1",
    root: "zstd/lib",
    parts: &["common", "compress", "decompress"],
    // Its assembly file would be the same in every build.
    flags: &["-DZSTD_DISABLE_ASM"],
    scalar_flags: &["-DZSTD_NO_INTRINSICS", "-DDYNAMIC_BMI2=0", "-fgnuc-version=0", "-DXXH_ENABLE_AUTOVECTORIZE"],
    ..PLAIN
};
const CADICAL: Sources = Sources {
    package: "cadical",
    version: "0.1.16",
    root: "cadical/src",
    skipped: &["cadical.cpp", "mobical.cpp"],
    apart: &["internal.cpp", "lratbuilder.cpp", "probe.cpp"],
    flags: &["-DNBUILD", "-DNDEBUG", "-DQUIET", "-DNTRACING", "-DVERSION=\"\""],
    ..PLAIN
};

const QUICKJS: Sources = Sources {
    package: "rquickjs-sys",
    version: "0.15.0",
    root: "quickjs",
    skipped: &[
        "api-test.c",
        "ctest.c",
        "fuzz.c",
        "lre-test.c",
        "qjs-wasi-reactor.c",
        "qjs.c",
        "qjsc.c",
        "quickjs-libc.c",
        "run-test262.c",
        "unicode_gen.c",
    ],
    flags: &["-D_GNU_SOURCE", "-DNDEBUG"],
    ..PLAIN
};
const BZIP2: Sources = Sources {
    package: "bzip2-sys",
    version: "0.1.13",
    root: "bzip2-1.0.8",
    skipped: &["bzip2.c", "bzip2recover.c", "dlltest.c", "mk251.c", "spewG.c", "unzcrash.c"],
    ..PLAIN
};
const KERNELS: Sources = Sources { root: "kernels", ..PLAIN };

pub const LIBRARIES: [Library; 9] = [
    Library { name: "sqlite", sources: Some(SQLITE), link_flags: &[] },
    Library { name: "lua", sources: Some(LUA), link_flags: &[] },
    Library { name: "zlib", sources: Some(ZLIB), link_flags: &[] },
    Library { name: "zstd", sources: Some(ZSTD), link_flags: &[] },
    Library { name: "quickjs", sources: Some(QUICKJS), link_flags: &[] },
    Library { name: "bzip2", sources: Some(BZIP2), link_flags: &[] },
    Library { name: "kernels", sources: Some(KERNELS), link_flags: &[] },
    Library { name: "cadical", sources: Some(CADICAL), link_flags: &["-lstdc++"] },
    Library { name: "regex", sources: None, link_flags: &[] },
];

/// A library as one file of IR.
pub struct Module {
    pub path: PathBuf,
    /// The version of LLVM that wrote it.
    pub llvm: u32,
    pub input: Input,
}

impl Library {
    /// Rust's standard library is at hand only for the machine that builds.
    pub fn exists_for(&self, target: &Target) -> bool {
        self.sources.is_some() || *target == X86_64
    }

    /// Makes the module, in the directory in which everything that is built from it lies too.
    pub fn module(&self, target: &Target, input: Input) -> Result<Module> {
        let directory = cache::directory(&format!("benchmark/{}/{}-{}", target.name, self.name, input.name()))?;
        let version = if self.sources.is_some() { PEER_LLVM } else { ORACLE_LLVM };
        let name = if input == Input::Text { "module.ll" } else { "module.bc" };
        let path = cache::entry(directory.join(name), |draft| match &self.sources {
            _ if input == Input::Text => {
                let bitcode = self.module(target, Input::Stock)?.path;
                llvm("llvm-dis", version).arg(bitcode).arg("-o").arg(draft).require().map(drop)
            }
            Some(sources) => sources.compile(target, input, draft),
            None => self.compile_crate(input, draft),
        })?;
        Ok(Module { path, llvm: version, input })
    }

    fn compile_crate(&self, input: Input, module: &Path) -> Result<()> {
        let (mut cargo, scratch) = (Command::new(env!("CARGO")), cache::scratch()?);
        cargo.args(["rustc", "--release", "--locked", "--target-dir"]).arg(scratch.path());
        cargo.args(["--", "--emit"]).arg(format!("llvm-bc={}", module.display()));
        cargo.env("RUSTFLAGS", input.rustc_flags()).current_dir(in_repository("benches").join(self.name));
        cargo.require().map(drop)
    }

    /// The object of the workload that calls the library.
    pub fn workload(&self, target: &Target, module: &Module) -> Result<PathBuf> {
        let (object, mut gcc) = (module.path.with_file_name("workload.o"), target.gcc());
        if let Some(sources) = &self.sources {
            gcc.arg("-I").arg(sources.root()?);
        }
        gcc.arg(in_repository(&format!("benches/{}.c", self.name))).arg("-o").arg(&object).require()?;
        Ok(object)
    }
}

impl Sources {
    fn compile(&self, target: &Target, input: Input, module: &Path) -> Result<()> {
        let (root, scratch, mut files) = (self.root()?, cache::scratch()?, Vec::new());
        for part in self.parts {
            files.extend(files_in(&root.join(part), &["c", "cpp"])?);
        }
        let is_among = |file: &Path, names: &[&str]| names.iter().any(|name| file.ends_with(name));
        files.retain(|file| !is_among(file, self.skipped));
        let joined = files.extract_if(.., |file| file.extension() != Some("c".as_ref()) && !is_among(file, self.apart));
        let includes: String = joined.map(|file| format!("#include \"{}\"\n", file.display())).collect();
        if !includes.is_empty() {
            files.insert(0, cache::store(scratch.path().join("joined.cpp"), &includes)?);
        }
        files.par_iter().try_for_each(|file| {
            let mut clang = target.native_clang(PEER_LLVM);
            clang.arg("-emit-llvm").args(input.clang_flags()).args(self.flags);
            clang.args(self.scalar_flags.iter().filter(|_| input == Input::Scalar));
            clang.arg(file).current_dir(&scratch).require().map(drop)
        })?;
        llvm("llvm-link", PEER_LLVM).args(files_in(scratch.path(), &["bc"])?).arg("-o").arg(module).require().map(drop)
    }

    fn root(&self) -> Result<PathBuf> {
        if self.package.is_empty() {
            return Ok(in_repository("benches").join(self.root));
        }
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
