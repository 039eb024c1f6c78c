//! Runs `llvm-mc`, and cuts its object into what each piece of text became.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use frazil::target::Features;

use crate::tools::{command, require};
use crate::{Result, Target};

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
    u64::from_str_radix(digits.trim_start_matches("0x"), 16).expect("LLVM prints a number here")
}

/// Writes `samples.s`, and gives the command that assembles it and the number of lines before the pieces.
fn prepare(Target { machine, tools, .. }: &Target<'_>, folder: &Path, pieces: &[String]) -> Result<(Command, usize)> {
    let preamble = machine.object.preamble.iter().filter(|(_, test)| Features(u64::MAX).pass(*test));
    let mut text: String = preamble.map(|(line, _)| *line).chain([".text"]).flat_map(|line| [line, "\n"]).collect();
    let lines = text.lines().count();
    pieces.iter().enumerate().try_for_each(|(number, piece)| write!(text, "piece{number}:\n{piece}"))?;
    std::fs::write(folder.join("samples.s"), text)?;
    Ok((command(folder, &format!("{} --fatal-warnings -filetype=obj samples.s -o samples.o", tools.assembler)), lines))
}

/// The first of the pieces in which `llvm-mc` finds no fault.
pub fn first_accepted<'a>(target: &Target<'_>, pieces: &'a [String]) -> Result<Option<&'a String>> {
    if pieces.is_empty() {
        return Ok(None);
    }
    let folder = tempfile::tempdir()?;
    let (mut assembler, mut end) = prepare(target, folder.path(), pieces)?;
    let messages = String::from_utf8(assembler.output()?.stderr)?;
    Ok(pieces.iter().find(|piece| {
        let start = end + 1;
        end = start + piece.lines().count();
        !(start..=end).any(|line| messages.contains(&format!("samples.s:{line}:")))
    }))
}

pub fn assemble(target @ Target { machine, tools, .. }: &Target<'_>, pieces: &[String]) -> Result<Vec<Assembled>> {
    let folder = tempfile::tempdir()?;
    require(prepare(target, folder.path(), pieces)?.0)?;

    let read = |tool, flags| -> Result<String> {
        let tool = tools.assembler.split(' ').next().unwrap_or_default().replace("llvm-mc", tool);
        Ok(String::from_utf8(require(command(folder.path(), &format!("{tool} samples.o {flags}")))?.stdout)?)
    };
    read("llvm-objcopy", "--output-target=binary --only-section=.text samples.bin")?;
    let code = std::fs::read(folder.path().join("samples.bin"))?;
    let mut starts = vec![code.len(); pieces.len() + 1];
    for line in read("llvm-nm", "--no-sort")?.lines() {
        if let Some((address, number)) = line.split_once(" t piece") {
            starts[number.parse::<usize>()?] = hexadecimal(address) as usize;
        }
    }
    let piece = |ends: &[usize]| Assembled { bytes: code[ends[0]..ends[1]].to_vec(), relocations: vec![] };
    let mut assembled: Vec<_> = starts.windows(2).map(piece).collect();
    for line in read("llvm-readelf", "--relocations")?.lines() {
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
        // The second of a pair names a label, which the assembler makes up.
        let mut kinds = machine.object.relocations.iter();
        let is_second =
            kinds.any(|kind| kind.elf_type == elf_type && kind.base == frazil::target::RelocationBase::Previous);
        let symbol = if is_second { "" } else { symbol };
        let relocation = ElfRelocation { offset: offset - starts[number], elf_type, symbol: symbol.to_owned(), addend };
        assembled[number].relocations.push(relocation);
    }
    Ok(assembled)
}
