//! Planted constants appear in no executable byte once they are randomized or pooled.

use std::collections::BTreeSet;
use std::process::Command;

use frazil::{Level, Module, Protection, Target};
use frazil_harness::process::Run;
use frazil_harness::toolchain::{self, TARGETS};

/// The upper 20 bits of each constant of `planted.ll`.
const MARK: u32 = 0x3C909;

/// Whether the code has a planted constant: as four bytes, or as the immediates of a `movw` and the `movt` after it.
fn has_planted(code: &[u8]) -> bool {
    let words = || code.windows(4).map(|window| u32::from_le_bytes(window.try_into().unwrap()));
    let half = |word: u32| word >> 4 & 0xF000 | word & 0xFFF;
    let pairs = words().zip(words().skip(4)).step_by(4);
    let moved = pairs
        .filter(|(low, high)| (low >> 20, high >> 20) == (0xE30, 0xE34))
        .map(|(low, high)| half(high) << 16 | half(low));
    words().chain(moved).any(|word| word >> 12 == MARK)
}

/// The functions that have one.
fn planted(tools: &toolchain::Target, target: &Target) -> BTreeSet<String> {
    let folder = tempfile::tempdir().unwrap();
    let [object, text] = ["planted.o", "text"].map(|name| folder.path().join(name));
    std::fs::write(&object, Module::from_llvm(target, include_bytes!("planted.ll")).unwrap().object().unwrap())
        .unwrap();
    let sections = Command::new("readelf").arg("-SW").arg(&object).require().unwrap().stdout;
    assert_eq!(sections.matches(" AX ").count(), 1, "only .text is executable");
    tools.gnu("objcopy").args(["-O", "binary", "-j", ".text"]).arg(&object).arg(&text).require().unwrap();
    let (code, symbols) =
        (std::fs::read(text).unwrap(), tools.gnu("nm").arg("-S").arg(&object).require().unwrap().stdout);
    let function = |line: &str| {
        let [start, size, "T", name] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        let [start, size] = [start, size].map(|number| usize::from_str_radix(number, 16).unwrap());
        has_planted(&code[start..start + size]).then(|| name.to_owned())
    };
    let functions: BTreeSet<_> = symbols.lines().filter_map(function).collect();
    assert_eq!(functions.is_empty(), !has_planted(&code));
    functions
}

#[test]
fn planted_constants_are_in_no_executable_byte() {
    let mut exposed = BTreeSet::new();
    for tools in TARGETS {
        let baseline = Target::from_triple(tools.triple).unwrap().with_verifier(true);
        let richest = baseline.clone().with_cpu(if tools.is_emulated() { "cortex-a15" } else { "haswell" }).unwrap();
        for target in [
            baseline.clone(),
            richest,
            baseline.clone().with_level(Level::Om1),
            baseline.with_position_independence(false),
        ] {
            exposed.extend(planted(tools, &target));
            for protection in [Protection::Randomize, Protection::Pool] {
                let protected = target.clone().with_protection(protection, Some(7));
                assert_eq!(planted(tools, &protected), BTreeSet::new(), "{protected:?}");
            }
        }
    }
    // Without protection, every function plants its bytes on some target.
    assert_eq!(exposed.len(), include_str!("planted.ll").matches("\ndefine ").count(), "{exposed:?}");
}
