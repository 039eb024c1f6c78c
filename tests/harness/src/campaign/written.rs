//! The programs of `tests/cases`, each at two of clang's levels and in each way of linking.
//!
//! `NAME.c`, `NAME.cc` or `NAME.ll` is a case, and `NAME.peer.c` or `NAME.peer.cc` is gcc's part of it. A comment line can give
//! its `targets:`, clang's `flags:`, its kinds of `linking:`, or say `registers: all`.

use std::fs;

use super::case::{Case, Linking, Peer};
use crate::toolchain::{ORACLE_LLVM, PEER_LLVM, Target};
use crate::{Result, files_in, in_repository, stem};

/// The default linker, which also refuses relocations in code and an executable stack.
const STRICT: &str = "-Wl,--fatal-warnings,-z,text,--as-needed";
const C_LINK: &[&str] = &[STRICT, "-latomic"];
/// The C++ library takes a third of a link's time, so the other cases go without.
const CXX_LINK: &[&str] = &[STRICT, "-latomic", "-lstdc++"];

pub fn cases(target: &Target) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for source in files_in(&in_repository("tests/cases"), &["c", "cc", "ll"])? {
        let (name, text) = (stem(&source), fs::read_to_string(&source)?);
        let setting =
            |key: &str| text.lines().find_map(|line| line.trim_start_matches(['/', ';', ' ']).strip_prefix(key));
        if name.ends_with(".peer") || setting("targets:").is_some_and(|names| !names.contains(target.name)) {
            continue;
        }
        let peer = ["peer.c", "peer.cc"]
            .map(|extension| source.with_extension(extension))
            .into_iter()
            .find(|peer| peer.exists());
        let is_cxx = text.contains("__gxx_personality")
            || peer.iter().chain([&source]).any(|file| file.extension().is_some_and(|extension| extension == "cc"));
        let base = Case {
            headers: vec![in_repository("tests/cases/support/case.h")],
            peer: peer.map(|source| Peer { source, by_clang: false }),
            link_flags: if is_cxx { CXX_LINK } else { C_LINK },
            needs_all_registers: setting("registers: all").is_some(),
            ..Case::new(name, source)
        };
        for word in setting("linking:").unwrap_or("pic static").split_whitespace() {
            let (linking, clang_version) = match word {
                "pic" => (Linking::Pic, ORACLE_LLVM),
                "static" => (Linking::Static, PEER_LLVM),
                "shared" => (Linking::Shared, PEER_LLVM),
                _ => return Err(format!("{}: `{word}` is no kind of linking", base.name).into()),
            };
            for level in if base.is_ir() { &[""][..] } else { &["-O0", "-O2"] } {
                let flags = setting("flags:").unwrap_or_default().split_whitespace().chain([*level]);
                let (name, clang_flags) = (format!("{}{level}-{word}", base.name), flags.map(String::from).collect());
                cases.push(Case { name, clang_flags, linking, clang_version, ..base.clone() });
            }
        }
    }
    Ok(cases)
}
