//! Damaged input gives an error or well-typed IR, and never a panic.

use frazil::error::ErrorKind;
use frazil::ir::verify;
use frazil::llvm;

use crate::support::{MODULES, assemble, read};

/// `FRAZIL_DAMAGE_ROUNDS` asks for a longer run.
fn rounds() -> usize {
    std::env::var("FRAZIL_DAMAGE_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap())
}

/// A seeded source of numbers below a bound.
fn numbers() -> impl FnMut(usize) -> usize {
    let mut state = 1u64;
    move |bound| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    }
}

/// Tells whether the input was accepted.
fn survives(bytes: &[u8]) -> bool {
    drop(llvm::triple(bytes));
    match read(bytes) {
        Ok((_, functions)) => {
            // Whether phis agree with predecessors is not the readers' business.
            let fault = functions
                .iter()
                .filter_map(|function| verify(function).err())
                .find(|fault| !["predecessor", "no input for"].iter().any(|words| fault.to_string().contains(words)));
            assert!(fault.is_none(), "{fault:?}");
            true
        }
        Err(error) => {
            assert_ne!(error.kind(), ErrorKind::Internal, "{error}");
            false
        }
    }
}

#[test]
fn truncated_files() {
    for (_, text) in MODULES {
        let bitcode = assemble(text);
        // The last block is a table for linkers, or the names.
        assert!((1..bitcode.len()).step_by(7).all(|length| !survives(&bitcode[..length])));
        assert!(
            (0..text.len()).step_by(13).filter(|&length| !survives(&text.as_bytes()[..length])).count()
                > text.len() / 26
        );
    }
}

#[test]
fn flipped_bits() {
    let mut below = numbers();
    for bytes in MODULES.into_iter().flat_map(|(_, text)| [text.as_bytes().to_vec(), assemble(text)]) {
        let accepted = (0..rounds()).filter(|_| {
            let mut damaged = bytes.clone();
            (0..=below(3)).for_each(|_| damaged[below(bytes.len())] ^= 1 << below(8));
            survives(&damaged)
        });
        assert!((1..rounds()).contains(&accepted.count()));
    }
}

#[test]
fn exchanged_words() {
    let mut below = numbers();
    for (_, text) in MODULES {
        let words: Vec<_> = text.split_inclusive([' ', '\n', '(']).collect();
        let accepted = (0..rounds()).filter(|_| {
            let (mut damaged, place) = (words.clone(), below(words.len()));
            // A word that starts alike is likely to get past the parser.
            let alike: Vec<_> = words.iter().filter(|word| word.get(..1) == words[place].get(..1)).collect();
            damaged[place] = if below(4) == 0 { words[below(words.len())] } else { alike[below(alike.len())] };
            survives(damaged.concat().as_bytes())
        });
        assert!((1..rounds()).contains(&accepted.count()));
    }
}

#[test]
fn limits_are_refused() {
    let deep = 100_000;
    let chain: String = (0..deep).map(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)).collect();
    let doubling: String = (0..60).map(|n| format!("%t{} = type {{ %t{n}, %t{n} }}\n", n + 1)).collect();
    let inputs = [
        format!("@g = external global {}i8{}", "[1 x ".repeat(deep), "]".repeat(deep)),
        format!("@g = global i64 {}0{}", "add (i64 1, i64 ".repeat(deep), ")".repeat(deep)),
        format!("{chain}%t{deep} = type i8"),
        format!("%t0 = type i8 {doubling} define void @f(%t60 %a) {{ ret void }}"),
        "@g = global [9999999999 x [9999999999 x i8]] zeroinitializer".to_owned(),
        "@g = global <4000000000 x i8> splat (i8 1)".to_owned(),
        "@a = alias i8, ptr @b  @b = alias i8, ptr @a".to_owned(),
        format!("define void @f(ptr %p) {{ {} ret void }}", "load [4096 x i8], ptr %p ".repeat(2000)),
    ];
    for input in inputs {
        assert_eq!(read(input.as_bytes()).unwrap_err().kind(), ErrorKind::Unsupported, "{input:.60}");
    }
}
