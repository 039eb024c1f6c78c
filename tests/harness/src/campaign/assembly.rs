//! Checks that a module's assembly text, through GNU `as` and `llvm-mc`, gives the instructions of Frazil's object.
//!
//! Assemblers may pick other encodings and other padding, so the disassembled listings are compared without
//! no-ops, and with each branch's target as the number of an instruction.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use super::check::{Finding, compile, first_difference};
use super::report::{Failure, Fault};
use crate::Result;
use crate::process::Run;
use crate::toolchain::{ORACLE_LLVM, Target, llvm};

/// Stands for a branch's target that an assembler gives as a place in another section. Any target matches it.
const BY_SECTION: &str = "(by section)";

/// Compares the object and the text that `frazil` makes of `module`, and leaves the files beside it under `way`.
pub fn check(target: &Target, module: &Path, frazil: impl Fn() -> Command, way: &str) -> Result<Option<Failure>> {
    let text = module.with_file_name(format!("text-{way}.s"));
    let finding = compare(target, module, &frazil, &text)?;
    let command = frazil().arg(module).arg("-o").arg(&text).display();
    Ok(finding.map(|(fault, cause)| Failure { fault, cause, case: module.display().to_string(), command }))
}

fn compare(target: &Target, module: &Path, frazil: impl Fn() -> Command, text: &Path) -> Finding {
    let object = text.with_extension("o");
    for output in [&object, text] {
        if let Some(finding) = compile(&mut frazil(), module, output)? {
            return Ok(Some(finding));
        }
    }
    let ours = instructions(&object)?;
    let mut llvm_mc = llvm("llvm-mc", ORACLE_LLVM);
    llvm_mc.arg(format!("-triple={}", target.triple)).arg("-filetype=obj");
    for (name, mut assembler) in [("as", target.gnu("as")), ("llvm-mc", llvm_mc)] {
        let assembled = text.with_extension(format!("{name}.o"));
        let difference = match assembler.arg(text).arg("-o").arg(&assembled).run()?.checked() {
            Ok(_) => {
                let theirs = instructions(&assembled)?;
                first_difference(&theirs, &with_immediates(&ours, &theirs), Some(BY_SECTION))
            }
            Err(failure) => Some(failure),
        };
        if let Some(difference) = difference {
            return Ok(Some((Fault::Wrong, format!("{name}: {difference}"))));
        }
    }
    Ok(None)
}

/// Frazil may leave to the linker an immediate that an assembler works out, and our line then ends at its `#`.
/// Fills those in from `theirs`.
fn with_immediates(ours: &str, theirs: &str) -> String {
    let pairs = ours.lines().zip(theirs.lines().chain(std::iter::repeat("")));
    pairs
        .flat_map(|(line, other)| [if line.ends_with('#') && other.starts_with(line) { other } else { line }, "\n"])
        .collect()
}

fn instructions(object: &Path) -> Result<String> {
    let mut objdump = llvm("llvm-objdump", ORACLE_LLVM);
    let listing = objdump.args(["--disassemble", "--reloc", "--no-show-raw-insn"]).arg(object).require()?.stdout;
    let mut sections: Vec<_> = listing.split("Disassembly of section ").skip(1).map(normalize).collect();
    sections.sort();
    if sections.is_empty() {
        return Err(format!("{} holds no code", object.display()).into());
    }
    Ok(sections.concat())
}

/// One line for each instruction of a section's listing, with its function and without what depends on the layout.
fn normalize(section: &str) -> String {
    let mut lines: Vec<(&str, &str, Option<&str>)> = Vec::new();
    let (mut places, mut function, mut start) = (HashMap::new(), "", 0);
    let mut listing = section.lines().peekable();
    while let Some(line) = listing.next() {
        if let Some((_, name)) = line.strip_suffix(">:").and_then(|line| line.split_once(" <")) {
            if !name.starts_with(".L") {
                (function, start) = (name, lines.len());
            }
        } else if let Some((address, text)) = line.split_once(':').map(|(address, text)| (address.trim(), text.trim()))
        {
            if text.starts_with("R_") {
                lines.last_mut().into_iter().for_each(|last| last.2 = Some(text));
            } else {
                places.insert(address, (function, lines.len() - start));
                // With its field still zero, a real instruction can look like padding.
                let is_relocated = listing.peek().is_some_and(|next| next.contains(" R_"));
                if !text.is_empty() && (is_relocated || !is_padding(text)) {
                    lines.push((function, text, None));
                }
            }
        }
    }
    let lines = lines.into_iter().map(|(function, text, relocation)| {
        let place =
            |address: &str| places.get(address).map_or(String::new(), |(name, index)| format!("{name}+{index}"));
        let text = match (branch(text), relocation.map(symbol)) {
            (Some((head, _)), Some(symbol)) if symbol.starts_with('.') => format!("{head} {BY_SECTION}"),
            // One assembler resolves a reference within the section that another leaves to the linker.
            (Some((head, _)), Some(symbol)) => format!("{head} {symbol}+0"),
            (Some((head, address)), None) => format!("{head} {}", place(address)),
            (None, None) if !text.contains(" <") => without_comment(text).to_owned(),
            (None, Some(_)) if text.contains(".word") => ".word".to_owned(),
            (None, _) => without_numbers(without_comment(text)),
        };
        format!("{function}: {}\n", text.split_whitespace().collect::<Vec<_>>().join(" "))
    });
    lines.collect()
}

fn is_padding(text: &str) -> bool {
    text.split_whitespace().any(|word| word.starts_with("nop") || ["int3", "0xe320f000"].contains(&word))
        || ["mov\tr0, r0", "leal\t(%esi), %esi", "leal\t(%esi,%eiz), %esi"].contains(&text)
}

/// The text before a direct branch's target, and the target's address.
fn branch(text: &str) -> Option<(&str, &str)> {
    let (head, address) = without_comment(text).split_once(" <")?.0.rsplit_once("0x")?;
    Some((head, address))
}

/// The symbol of a relocation's line, without the addend.
fn symbol(relocation: &str) -> &str {
    relocation.split(['\t', '+', '-']).nth(1).unwrap_or_default()
}

fn without_comment(text: &str) -> &str {
    [" # ", " @ "].iter().fold(text, |text, mark| text.split(mark).next().unwrap_or_default())
}

/// An instruction that holds an address, without its numbers.
fn without_numbers(text: &str) -> String {
    let mut pieces = text.split("0x");
    let head = pieces.next().unwrap_or_default().to_owned();
    let tail = pieces.map(|piece| piece.trim_start_matches(|digit: char| digit.is_ascii_hexdigit()));
    tail.fold(head, |text, piece| text + piece).replace('-', "")
}

#[cfg(test)]
mod tests {
    use super::normalize;

    #[test]
    fn a_relocated_instruction_is_not_padding() {
        let listing = "0 <f>:\n 0: leal\t(%esi), %esi\n  00000002:  R_386_GOTOFF\tx\n 6: leal\t(%esi), %esi\n";
        assert_eq!(normalize(listing), "f: leal (%esi), %esi\n");
    }

    #[test]
    fn padding_does_not_count_but_targets_do() {
        let plain = normalize("0 <f>:\n 0: je\t0x3 <f+0x3>\n 2: cltd\n 3: retq\n");
        assert_eq!(plain, "f: je f+2\nf: cltd\nf: retq\n");
        assert_eq!(plain, normalize("0 <f>:\n 0: je\t0x4 <f+0x4>\n 2: cltd\n 3: nop\n 4: retq\n"));
        assert_ne!(plain, normalize("0 <f>:\n 0: je\t0x2 <f+0x2>\n 2: cltd\n 3: retq\n"));
    }
}
