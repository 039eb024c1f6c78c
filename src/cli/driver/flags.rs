//! What becomes of the flags that clang gives its own back end and assembler.
//!
//! Most reach the IR, as attributes and module flags that the readers honour or refuse. The rest are here: each
//! becomes an option of Frazil's, or is refused. Not looked at are those that merely permit something, such as
//! `-faddrsig`, that tune the code, or that choose how debug information and relocations are packed.

use std::ffi::{OsStr, OsString};

use super::jobs::Job;
use crate::error::{Error, Result};

/// What a flag of a job starts with, and how users spell it if that differs.
const REFUSED: &[(&str, &str)] = &[
    ("--dependent-lib", ""),
    ("--gsframe", "-Wa,--gsframe"),
    ("-enable-tlsdesc", "-mtls-dialect=gnu2"),
    ("-exception-model=sjlj", "-fsjlj-exceptions"),
    ("-exception-model=seh", "-fseh-exceptions"),
    ("-exception-model=wasm", "-fwasm-exceptions"),
    ("-fbasic-block-address-map", ""),
    ("-fbasic-block-sections", ""),
    ("-fembed-bitcode", ""),
    ("-femulated-tls", ""),
    ("-fexperimental-call-graph-section", ""),
    ("-fforce-dwarf-frame", ""),
    ("-flto=", "-flto"),
    ("-fno-use-init-array", ""),
    ("-fno-zero-initialized-in-bss", ""),
    ("-fpartition-static-data-sections", ""),
    ("-fpseudo-probe-for-profiling", ""),
    ("-fseparate-named-sections", ""),
    ("-fstack-size-section", ""),
    ("-ftrap-function", ""),
    ("-gcodeview", ""),
    ("-gdwarf64", ""),
    ("-gembed-source", ""),
    ("-mno-tls-direct-seg-refs", ""),
    ("-mrelax-relocations=no", "-Wa,-mrelax-relocations=no"),
    ("-msave-temp-labels", "-Wa,-L"),
    ("-msse2avx", ""),
    ("-plugin-opt", ""),
    ("-record-command-line", "-frecord-command-line"),
    ("-stack-usage-file", "-fstack-usage"),
];

/// The flags of which Frazil has only some values, and what those start with. Those of `-mllvm` are for the
/// optimiser, or ask for what Frazil does anyway.
const LIMITED: &[(&str, &[&str])] = &[
    ("-mrelocation-model", &["pic", "static"]),
    ("-mfloat-abi", &["hard"]),
    ("-target-abi", &["aapcs", "lp64d"]),
    (
        "-mllvm",
        &[
            "-arm-add-build-attributes",
            "-enable-matrix",
            "-force-vector",
            "-generate-type-units",
            "-inline",
            "-treat-scalable-fixed-error-as-warning",
            "-unroll",
            "-x86-asm-syntax=att",
        ],
    ),
];

/// What turns link-time optimisation off again, with all that merely builds on it.
pub(super) const WITHOUT_LTO: &[&str] =
    &["-fno-lto", "-fno-whole-program-vtables", "-fno-virtual-function-elimination", "-Qunused-arguments"];

/// Whether a job leaves code generation to the linker, or is that of a linker which would do it.
pub(super) fn has_lto(job: &Job) -> bool {
    job.0.iter().any(|word| word == "-plugin" || starts(word, "-flto=") || starts(word, "-plugin-opt"))
}

fn starts(word: &OsStr, start: &str) -> bool {
    word.as_encoded_bytes().starts_with(start.as_bytes())
}

/// Refuses a job that asks for something that Frazil would not do.
pub(super) fn check(job: &Job) -> Result<()> {
    let refuse = |flag: &str| Err(Error::unsupported(format_args!("the flag `{flag}`")));
    for &(start, spelling) in REFUSED {
        if job.0.iter().any(|word| starts(word, start)) {
            return refuse(if spelling.is_empty() { start } else { spelling });
        }
    }
    // The dialect of inline assembly is in the IR, so an object does not depend on this.
    let is_moot = |value: &OsStr| job.has("-emit-obj") && starts(value, "-x86-asm-syntax");
    for &(flag, known) in LIMITED {
        let is_other = |value: &&OsStr| !is_moot(value) && !known.iter().any(|start| starts(value, start));
        if let Some(value) = job.values(flag).find(is_other) {
            return refuse(&format!("{flag} {}", value.display()));
        }
    }
    Ok(())
}

/// Frazil's options for the bitcode of a job.
pub(super) fn back_end_options(job: &Job) -> Vec<String> {
    let level = job.0.iter().rfind(|word| starts(word, "-O"));
    let switches = [
        (level.is_none_or(|level| level == "-O0"), "-Om1"),
        (job.has("-emit-obj"), "-filetype=obj"),
        (job.has("-S"), "-filetype=asm"),
        (job.value("-mrelocation-model").is_some_and(|model| model == "static"), "-relocation-model=static"),
        (job.has("-fno-plt"), "-no-plt"),
        (job.has("-ffunction-sections"), "-function-sections"),
        (job.has("-fdata-sections"), "-data-sections"),
    ];
    let switches = switches.into_iter().filter(|switch| switch.0).map(|switch| switch.1.to_owned());
    // A function that clang makes of source names its own CPU and features.
    let is_ir = job.value("-x").is_some_and(|language| language == "ir");
    switches.chain(processor(job).filter(|_| is_ir)).collect()
}

/// The arguments of `frazil as` for a job of clang's assembler.
pub(super) fn assembler_arguments(job: &Job) -> Vec<OsString> {
    let mut words: Vec<OsString> = processor(job).map(OsString::from).collect();
    for (flag, own) in [("-triple", "-mtriple"), ("-I", "-I"), ("--defsym", "-defsym"), ("-o", "-o")] {
        words.extend(job.values(flag).flat_map(|value| [own.into(), value.into()]));
    }
    words.extend(["--".into(), job.input().into()]);
    words
}

fn processor(job: &Job) -> impl Iterator<Item = String> {
    let cpu = job.value("-target-cpu").map(|cpu| format!("-mcpu={}", cpu.display()));
    cpu.into_iter().chain(job.values("-target-feature").map(|feature| format!("-mattr={}", feature.display())))
}
