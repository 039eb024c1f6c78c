//! What `frazil cargo` puts around rustc and rustdoc, and in the linker's place.
//!
//! Rustc is told to leave code generation to the linker, and so writes bitcode for objects. A library's bitcode is
//! compiled as soon as rustc has made it, and so only once, unless LTO may need it. The linker's stand-in compiles
//! whatever bitcode is left, and calls the real one.

use std::ffi::{OsStr, OsString};
use std::hash::BuildHasher;
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rustc_hash::FxBuildHasher;

use super::bitcode::BackEnd;
use super::cargo::{INNER_RUSTDOC, INNER_WRAPPER, LINKER, links_folder};
use super::{Machines, about, become_command, run, scratch_folder};
use crate::error::{Error, Result};
use crate::layout::MARK;

/// The variables by which the linker's stand-in learns the real linker and Frazil's options.
const INNER_LINKER: &str = "FRAZIL_LINKER";
const OPTIONS: &str = "FRAZIL_LINK_OPTIONS";

/// The arguments of rustc or rustdoc.
struct Arguments(Vec<String>);

impl Arguments {
    fn new(words: &[OsString]) -> Result<Self> {
        let mut all = Vec::new();
        for word in words {
            match response_file(word)? {
                Some(text) => all.extend(String::from_utf8_lossy(&text).lines().map(str::to_owned)),
                None => all.push(word.to_string_lossy().into_owned()),
            }
        }
        Ok(Self(all))
    }

    /// Each value of an option, whether it is joined to it or the next word.
    fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().enumerate().filter_map(move |(index, word)| match word.strip_prefix(option)? {
            "" => self.0.get(index + 1).map(String::as_str),
            joined if option.starts_with("--") => joined.strip_prefix('='),
            joined => Some(joined),
        })
    }

    /// The value of a `-C` option, which is empty for a plain switch.
    fn codegen(&self, name: &str) -> Option<&str> {
        let settings = self.values("-C").chain(self.values("--codegen"));
        let pairs = settings.map(|setting| setting.split_once('=').unwrap_or((setting, "")));
        pairs.filter(|pair| pair.0.replace('_', "-") == name).last().map(|pair| pair.1)
    }

    fn level(&self) -> &str {
        self.codegen("opt-level").unwrap_or(if self.0.iter().any(|word| word == "-O") { "3" } else { "0" })
    }

    /// The flags by which rustc does itself the optimisation that it would leave to the linker.
    fn late_optimization(&self) -> Vec<String> {
        match self.codegen("lto") {
            Some("thin") => return vec!["-Clto=fat".into()],
            Some("off" | "no" | "n" | "false") | None => {}
            Some(_) => return Vec::new(),
        }
        // Cargo gives this flag to the libraries of a program that has LTO.
        if self.level() == "0" || self.codegen("linker-plugin-lto").is_some() {
            return Vec::new();
        }
        let is_divided = ["codegen-units", "incremental"].iter().any(|name| self.codegen(name).is_some());
        let passes = format!("-Cpasses=thinlto<O{}>", self.level());
        [passes].into_iter().chain((!is_divided).then(|| "-Ccodegen-units=1".into())).collect()
    }

    /// Frazil's options for what rustc would have told its own back end.
    fn back_end_options(&self) -> Result<Vec<&'static str>> {
        let known: [(_, &[_]); 2] = [("llvm-args", &[]), ("relocation-model", &["pic", "pie", "static"])];
        for (name, values) in known {
            if let Some(value) = self.codegen(name).filter(|value| !values.contains(value)) {
                return Err(Error::unsupported(format_args!("the flag `-C {name}={value}`")));
            }
        }
        let optimizes = self.level() != "0";
        let is_static = self.codegen("relocation-model") == Some("static");
        let model = if is_static { "-relocation-model=static" } else { "-relocation-model=pic" };
        Ok(vec![if optimizes { "-O2" } else { "-Om1" }, model, "-function-sections", "-data-sections"])
    }

    /// Makes a rustc or a rustdoc leave code generation to Frazil.
    fn redirect(&self, command: &mut Command) -> Result<()> {
        let mut linker = OsString::from("-Clinker=");
        linker.push(links_folder()?.0.join(LINKER));
        command.args(["-Clinker-plugin-lto", "-Clinker-flavor=gcc"]).arg(linker);
        command.args(self.late_optimization());
        command.args(self.codegen("split-debuginfo").map(|_| "-Csplit-debuginfo=off"));
        command.env(INNER_LINKER, self.codegen("linker").unwrap_or("cc"));
        command.env(OPTIONS, self.back_end_options()?.join(" "));
        Ok(())
    }

    /// The archives that rustc writes, and whose bitcode no later rustc reads.
    fn final_archives(&self) -> Vec<PathBuf> {
        let listed = |option| self.values(option).flat_map(|list| list.split(','));
        let (Some(folder), Some(name)) = (self.values("--out-dir").last(), self.values("--crate-name").last()) else {
            return Vec::new();
        };
        let extension = |kind| match kind {
            "lib" | "rlib" if self.codegen("embed-bitcode") == Some("no") => Some("rlib"),
            "staticlib" => Some("a"),
            _ => None,
        };
        let (links, suffix) =
            (listed("--emit").any(|what| what == "link"), self.codegen("extra-filename").unwrap_or(""));
        let extensions = listed("--crate-type").filter(|_| links).filter_map(extension);
        extensions.map(|extension| Path::new(folder).join(format!("lib{name}{suffix}.{extension}"))).collect()
    }
}

/// What a word such as `@file` stands for.
fn response_file(word: &OsStr) -> Result<Option<Vec<u8>>> {
    let path = word.as_bytes().strip_prefix(b"@").map(|path| Path::new(OsStr::from_bytes(path)));
    path.map(|path| fs::read(path).map_err(about(path))).transpose()
}

/// Runs `words`, which start with rustc.
pub(super) fn compile(machines: Machines<'_>, words: &[OsString]) -> Result<u8> {
    let wrapper = env::var_os(INNER_WRAPPER).filter(|wrapper| !wrapper.is_empty());
    let mut all = wrapper.iter().chain(words);
    let mut rustc = Command::new(all.next().ok_or_else(|| Error::invalid("the first argument must be rustc"))?);
    rustc.args(all);
    if words.last().is_some_and(|word| word == "-vV") {
        // Cargo keeps the results of different compilers apart by this text.
        let (status, program) = (run(&mut rustc)?, links_folder()?.1);
        let build = FxBuildHasher.hash_one(fs::read(&program).map_err(about(&program))?);
        return writeln!(std::io::stdout(), "back end: {MARK} ({build:016x})").map(|()| status).map_err(Error::system);
    }
    let arguments = Arguments::new(words)?;
    arguments.redirect(&mut rustc)?;
    let status = run(&mut rustc)?;
    let back_end = BackEnd { machines, options: &arguments.back_end_options()? };
    for archive in arguments.final_archives().iter().filter(|_| status == 0) {
        let (folder, compiled) = (scratch_folder()?, archive.with_extension("frazil"));
        let [result] = &back_end.compile_files(&[archive], folder.path())?[..] else { continue };
        if let Some(result) = result {
            fs::copy(result, &compiled).and_then(|_| fs::rename(&compiled, archive)).map_err(about(archive))?;
        }
    }
    Ok(status)
}

/// Runs rustdoc, which compiles the tests in documentation.
pub(super) fn document(words: &[OsString]) -> Result<u8> {
    let mut rustdoc = Command::new(env::var_os(INNER_RUSTDOC).unwrap_or("rustdoc".into()));
    Arguments::new(words)?.redirect(rustdoc.args(words))?;
    become_command(&mut rustdoc)
}

/// Links with the arguments that rustc has for `cc`.
pub(super) fn link(machines: Machines<'_>, given: &[OsString]) -> Result<u8> {
    let mut words = Vec::new();
    for word in given {
        match response_file(word)? {
            Some(text) => words.extend(text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).map(unescape)),
            None => words.push(word.clone()),
        }
    }
    words.retain(|word| !word.as_bytes().starts_with(b"-Wl,-plugin-opt"));
    let is_input = |word: &&mut OsString| Path::new(word).extension().is_some_and(|end| end == "o" || end == "rlib");
    let output = words.iter().position(|word| word == "-o").map(|flag| flag + 1);
    let others = words.iter_mut().enumerate().filter(|(index, _)| Some(*index) != output).map(|(_, word)| word);
    let inputs: Vec<_> = others.filter(is_input).collect();

    let (folder, options) = (scratch_folder()?, env::var(OPTIONS).unwrap_or_default());
    let back_end = BackEnd { machines, options: &options.split_whitespace().collect::<Vec<_>>() };
    let results = back_end.compile_files(&inputs, folder.path())?;
    for (input, result) in inputs.into_iter().zip(results) {
        *input = result.map_or_else(|| input.clone(), OsString::from);
    }
    let (list, mut argument) = (folder.path().join("arguments"), OsString::from("@"));
    fs::write(&list, words.iter().flat_map(|word| escape(word)).collect::<Vec<_>>()).map_err(about(&list))?;
    argument.push(list);
    run(Command::new(env::var_os(INNER_LINKER).unwrap_or("cc".into())).arg(argument))
}

/// A line of a response file for `cc`.
fn escape(word: &OsStr) -> Vec<u8> {
    let spell = |&byte: &u8| [b'\\', byte].into_iter().skip(usize::from(!b" \t\n\r\\'\"".contains(&byte)));
    word.as_bytes().iter().flat_map(spell).chain(*b"\n").collect()
}

fn unescape(line: &[u8]) -> OsString {
    let mut bytes = line.iter().copied();
    let next = || bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) });
    OsString::from_vec(std::iter::from_fn(next).collect())
}
