//! One program of a campaign: from its source to bitcode, and from an object to what it prints.
//!
//! The oracle is the output of `llc`'s build, if that ends with status 0. It is cached under a fingerprint of the
//! sources and commands, beside the bitcode and the fingerprints of the objects that have agreed with it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::process::{Finished, Run};
use crate::toolchain::{ORACLE_LLVM, Target, llvm};
use crate::{Result, cache};

/// How many times longer a program may take under an emulator.
const EMULATION_COST: u32 = 3;

/// A step's result, or why the program got no further.
pub type Step<T> = Result<std::result::Result<T, String>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linking {
    /// A position-independent executable.
    Pic,
    /// An executable at a fixed address.
    Static,
    /// A shared library, which the peer's `main` calls.
    Shared,
}

/// C, C++ or IR that another compiler builds, with `PEER` defined, so that calls cross compilers.
#[derive(Clone, Debug)]
pub struct Peer {
    pub source: PathBuf,
    /// By clang, and not by gcc.
    pub by_clang: bool,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    /// C, or IR text without a triple.
    pub source: PathBuf,
    /// Other files whose change makes the oracle stale.
    pub headers: Vec<PathBuf>,
    pub peer: Option<Peer>,
    pub clang_version: u32,
    pub clang_flags: Vec<String>,
    pub linking: Linking,
    pub link_flags: &'static [&'static str],
    /// The level of the oracle's `llc`.
    pub oracle_level: &'static str,
    /// A program that takes longer with `llc` has no oracle.
    pub time_limit: Duration,
    /// Lines of the oracle's output that end in this are not compared.
    pub void_marker: Option<&'static str>,
    /// Nobody has made sure that the source keeps to C: it may loop without end or use a misaligned pointer.
    pub may_be_undefined: bool,
    /// Some instruction or statement of assembly needs more than a few registers.
    pub needs_all_registers: bool,
}

/// What a program must print.
pub struct Oracle {
    pub output: String,
    pub cpu_time: Duration,
}

impl Case {
    pub fn new(name: String, source: PathBuf) -> Self {
        Self {
            name,
            source,
            headers: Vec::new(),
            peer: None,
            clang_version: ORACLE_LLVM,
            clang_flags: Vec::new(),
            linking: Linking::Pic,
            // Gold takes half the time of the default linker.
            link_flags: &["-fuse-ld=gold"],
            oracle_level: "-O2",
            time_limit: Duration::from_secs(10),
            void_marker: None,
            may_be_undefined: false,
            needs_all_registers: false,
        }
    }

    pub fn is_ir(&self) -> bool {
        self.source.extension().is_some_and(|extension| extension == "ll")
    }
}

/// A case on one target, with its place in the cache.
pub struct Program<'a> {
    pub case: &'a Case,
    pub target: &'a Target,
    /// Identifies everything that the oracle depends on.
    pub fingerprint: String,
    directory: PathBuf,
}

impl<'a> Program<'a> {
    pub fn new(suite: &str, case: &'a Case, target: &'a Target) -> Result<Self> {
        let files = [&case.source].into_iter().chain(&case.headers).chain(case.peer.as_ref().map(|peer| &peer.source));
        let directory = cache::directory(&format!("{suite}/{}", target.name))?;
        let program = Self { case, target, fingerprint: String::new(), directory };
        Ok(Self { fingerprint: cache::fingerprint(program.recipe(), files)?, ..program })
    }

    /// The commands that make the oracle.
    fn recipe(&self) -> Vec<String> {
        let (object, executable) = (Path::new("program.o"), Path::new("program"));
        let commands = [self.clang(), self.peer_compiler(), Some(self.llc()), Some(self.target.execute(executable))];
        commands.into_iter().flatten().chain(self.links(object, executable)).map(|command| command.display()).collect()
    }

    /// The case's file with this extension in the cache.
    pub fn file(&self, extension: &str) -> PathBuf {
        self.directory.join(format!("{}.{extension}", self.case.name))
    }

    /// What the back ends read.
    pub fn input(&self) -> PathBuf {
        if self.case.is_ir() { self.case.source.clone() } else { self.file("bc") }
    }

    /// The options that `llc` and Frazil share.
    pub fn back_end_flags(&self) -> Vec<String> {
        let model = if self.case.linking == Linking::Static { "static" } else { "pic" };
        let mut flags = vec![format!("-relocation-model={model}")];
        if self.case.is_ir() {
            flags.push(format!("-mtriple={}", self.target.triple));
            flags.extend(self.target.llc_flags.iter().map(ToString::to_string));
        }
        flags
    }

    /// The oracle, or why there is none. Its file holds the fingerprint, then the time or the reason, then the output.
    pub fn oracle(&self) -> Step<Oracle> {
        let path = self.file("oracle");
        let mut record = fs::read_to_string(&path).unwrap_or_default();
        if !record.starts_with(&self.fingerprint) {
            record = match self.consult_llc()? {
                Ok(run) => format!("{}\n{}\n{}", self.fingerprint, run.cpu_time.as_micros(), run.stdout),
                Err(reason) => format!("{}\n{reason}\n", self.fingerprint),
            };
            cache::store(path, &record)?;
        }
        let [_, verdict, output] = record.splitn(3, '\n').collect::<Vec<_>>()[..] else {
            return Err(format!("{} is damaged", self.file("oracle").display()).into());
        };
        let oracle = |micros| Oracle { output: output.to_owned(), cpu_time: Duration::from_micros(micros) };
        Ok(verdict.parse().map(oracle).map_err(|_| verdict.to_owned()))
    }

    /// Makes bitcode, unless the source is IR.
    fn clang(&self) -> Option<Command> {
        let case = Some(self.case).filter(|case| !case.is_ir())?;
        let mut clang = self.target.native_clang(case.clang_version);
        clang.args(&case.clang_flags).arg("-emit-llvm");
        clang.args(match case.linking {
            Linking::Pic => None,
            Linking::Static => Some("-fno-pic"),
            Linking::Shared => Some("-fPIC"),
        });
        clang.arg(&case.source);
        Some(clang)
    }

    fn peer_compiler(&self) -> Option<Command> {
        let peer = self.case.peer.as_ref()?;
        let mut compiler = if peer.by_clang { self.target.native_clang(ORACLE_LLVM) } else { self.target.gcc() };
        compiler.args(["-O1", "-DPEER"]).arg(&peer.source);
        Some(compiler)
    }

    fn llc(&self) -> Command {
        let mut llc = llvm("llc", ORACLE_LLVM);
        llc.args([self.case.oracle_level, "-filetype=obj"]).args(self.back_end_flags());
        // A program that clang has found to be undefined could run on into other code, and end well by chance.
        // Others go without the option, since `llc` then miscompiles a `__builtin_longjmp` by a buffer in the frame.
        llc.args(self.case.may_be_undefined.then_some("-trap-unreachable"));
        // Some of llc's choices, such as whether atomics need the library, ignore the functions' own features.
        llc.args(if self.case.is_ir() { &[] } else { self.target.llc_flags }).arg(self.input());
        llc
    }

    /// The commands that link `object` into `executable`, in order.
    fn links(&self, object: &Path, executable: &Path) -> Vec<Command> {
        let (case, mut objects, mut links) = (self.case, vec![object.to_owned()], Vec::new());
        if case.linking == Linking::Shared {
            let library = object.with_file_name("libprogram.so");
            let mut link = self.target.link(&objects, &library);
            link.args(["-shared", "-Wl,-soname,libprogram.so"]);
            links.push(link);
            objects = vec![library];
        }
        if case.peer.is_some() {
            objects.insert(0, self.file("peer.o"));
        }
        let mut link = self.target.link(&objects, executable);
        link.args(match case.linking {
            Linking::Pic => None,
            Linking::Static => Some("-no-pie"),
            Linking::Shared => Some("-Wl,-rpath,$ORIGIN"),
        });
        links.push(link);
        for link in &mut links {
            link.args(case.link_flags.iter().filter(|flag| !self.target.unusable_link_flags.contains(flag)));
        }
        links
    }

    fn consult_llc(&self) -> Step<Finished> {
        let (case, scratch) = (self.case, cache::scratch()?);
        let (bitcode, object) = (scratch.path().join("input.bc"), scratch.path().join("program.o"));
        if let Some(mut clang) = self.clang() {
            if let Err(failure) = clang.arg("-o").arg(&bitcode).run()?.checked() {
                return Ok(Err(format!("clang: {failure}")));
            }
            fs::rename(bitcode, self.input())?;
        }
        if let Some(mut compiler) = self.peer_compiler() {
            if let Err(failure) = compiler.arg("-o").arg(&object).run()?.checked() {
                return Ok(Err(format!("peer: {failure}")));
            }
            fs::rename(&object, self.file("peer.o"))?;
        }
        if let Err(failure) = self.llc().arg("-o").arg(&object).run()?.checked() {
            return Ok(Err(format!("llc: {failure}")));
        }
        let slowdown = if self.target.is_emulated() { EMULATION_COST } else { 1 };
        self.link_and_run(&object, case.time_limit * slowdown)
    }

    /// Whether gcc's build of the program, with a trap before each misaligned access, stops at one. Clang's would
    /// let the copy of a struct pass.
    pub fn is_misaligned(&self) -> Result<bool> {
        if !self.case.may_be_undefined {
            return Ok(false);
        }
        let scratch = cache::scratch()?;
        let (object, mut gcc) = (scratch.path().join("program.o"), self.target.gcc());
        gcc.args(&self.case.clang_flags).args(["-O0", "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"]);
        gcc.arg(&self.case.source).arg("-o").arg(&object).require()?;
        let ending = self.link_and_run(&object, Duration::from_secs(10))?;
        Ok(ending.is_err_and(|failure| failure.contains("SIGILL") || failure.contains("SIGTRAP")))
    }

    /// Links `object` into `program` in the same directory, and runs that.
    pub fn link_and_run(&self, object: &Path, limit: Duration) -> Step<Finished> {
        let executable = object.with_file_name("program");
        for mut link in self.links(object, &executable) {
            if let Err(failure) = link.run()?.checked() {
                return Ok(Err(format!("link: {failure}")));
            }
        }
        Ok(self.target.execute(&executable).run_for(limit)?.checked().map_err(|failure| format!("run: {failure}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::in_repository;
    use crate::toolchain::{I686, X86_64};

    #[test]
    fn an_oracle_is_stale_once_any_of_its_commands_changes() {
        let case = Case::new("case".into(), in_repository("tests/cases/builtin-setjmp.c"));
        let fingerprint = |case: &Case, target: &Target| Program::new("cases", case, target).unwrap().fingerprint;
        let changed = [
            Case { clang_flags: vec!["-O1".into()], ..case.clone() },
            Case { may_be_undefined: true, ..case.clone() },
            Case { link_flags: &[], ..case.clone() },
        ];
        assert_eq!(fingerprint(&case, &X86_64), fingerprint(&case.clone(), &X86_64));
        for other in changed {
            assert_ne!(fingerprint(&other, &X86_64), fingerprint(&case, &X86_64), "{other:?}");
        }
        let mut other_processor = X86_64;
        other_processor.llc_flags = I686.llc_flags;
        assert_ne!(fingerprint(&case, &other_processor), fingerprint(&case, &X86_64));
    }
}
