//! Runs `llvm-mc`, and cuts its object into what each piece of text became.

use std::fmt::Write;

use frazil::target::{Features, Machine};
use frazil_harness::process::Run;
use frazil_harness::toolchain::{ORACLE_LLVM, llvm};

/// The flags that make `llvm-mc` take all of a target's instructions.
fn flags(machine: &Machine) -> &'static [&'static str] {
    match machine.name {
        "x86_64" => &["-triple=x86_64-linux-gnu"],
        "x86_32" => &["-triple=i686-linux-gnu", "-mcpu=pentium4"],
        "arm32" => &["-triple=armv7a-linux-gnueabihf", "-mcpu=cortex-a15"],
        name => panic!("add llvm-mc's flags for {name}"),
    }
}

/// Code as an object file holds it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Assembled {
    pub bytes: Vec<u8>,
    pub relocations: Vec<ElfRelocation>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ElfRelocation {
    pub offset: usize,
    pub elf_type: u32,
    pub symbol: String,
    /// Zero where the addend is in the bytes.
    pub addend: i64,
}

fn hexadecimal(digits: &str) -> u64 {
    u64::from_str_radix(digits.trim_start_matches("0x"), 16).unwrap()
}

pub fn assemble(machine: &Machine, pieces: &[String]) -> Vec<Assembled> {
    let folder = tempfile::tempdir().unwrap();
    let [source, object, code] = ["samples.s", "samples.o", "samples.bin"].map(|name| folder.path().join(name));
    let preamble = machine.object.preamble.iter().filter(|(_, test)| Features(u64::MAX).pass(*test));
    let mut text: String = preamble.map(|(line, _)| *line).chain([".text"]).flat_map(|line| [line, "\n"]).collect();
    pieces.iter().enumerate().for_each(|(number, piece)| write!(text, "piece{number}:\n{piece}").unwrap());
    std::fs::write(&source, text).unwrap();
    let run =
        llvm("llvm-mc", ORACLE_LLVM).args(flags(machine)).args(["-filetype=obj", "-o"]).args([&object, &source]).run();
    let run = run.unwrap();
    let complaints: Vec<_> = run.stderr.lines().take(90).collect();
    assert!(
        run.succeeded() && complaints.is_empty(),
        "llvm-mc refuses text for {}:\n{}",
        machine.name,
        complaints.join("\n")
    );

    let read = |tool, flags: &[&str]| llvm(tool, ORACLE_LLVM).arg(&object).args(flags).require().unwrap().stdout;
    read("llvm-objcopy", &["--output-target=binary", "--only-section=.text", code.to_str().unwrap()]);
    let code = std::fs::read(code).unwrap();
    let mut starts = vec![code.len(); pieces.len() + 1];
    for line in read("llvm-nm", &["--no-sort"]).lines() {
        if let Some((address, number)) = line.split_once(" t piece") {
            starts[number.parse::<usize>().unwrap()] = hexadecimal(address) as usize;
        }
    }
    let piece = |ends: &[usize]| Assembled { bytes: code[ends[0]..ends[1]].to_vec(), relocations: vec![] };
    let mut assembled: Vec<_> = starts.windows(2).map(piece).collect();
    for line in read("llvm-readelf", &["--relocations"]).lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let [offset, info, kind, _, symbol, ref addend @ ..] = words[..] else { continue };
        if !kind.starts_with("R_") {
            continue;
        }
        let addend = match addend {
            ["-", digits] => -(hexadecimal(digits) as i64),
            [_, digits] => hexadecimal(digits) as i64,
            _ => 0,
        };
        let (offset, info) = (hexadecimal(offset) as usize, hexadecimal(info));
        let number = starts.partition_point(|&start| start <= offset) - 1;
        let elf_type = if machine.object.word_bytes == 8 { info as u32 } else { info as u32 & 0xFF };
        let relocation = ElfRelocation { offset: offset - starts[number], elf_type, symbol: symbol.to_owned(), addend };
        assembled[number].relocations.push(relocation);
    }
    assembled
}
