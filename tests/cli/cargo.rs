//! `frazil cargo`, on a workspace with a library, a macro, a build script and tests.

use crate::Folder;

const FILES: &[(&str, &str)] = &[
    (
        "Cargo.toml",
        r#"package = { name = "app", edition = "2024" }
dependencies = { parts.path = "parts", answer.path = "answer" }
profile.whole = { inherits = "release", lto = "fat", debug = 1 }
[workspace]
"#,
    ),
    (".cargo/config.toml", "build.rustflags = [\"--cfg\", \"users_flag\", \"-Aunexpected_cfgs\"]\n"),
    ("build.rs", "fn main() { println!(\"cargo::rustc-env=BUILT=built\\ncargo::rerun-if-changed=build.rs\"); }\n"),
    (
        "src/main.rs",
        r#"fn main() {
    let caught = std::panic::catch_unwind(|| parts::half(std::env::args().count() as u32)).is_err();
    println!("{} {} {} {caught}", env!("BUILT"), cfg!(users_flag), parts::half(answer::answer!()));
}
"#,
    ),
    ("parts/Cargo.toml", "package = { name = \"parts\", edition = \"2024\" }\n"),
    (
        "parts/src/lib.rs",
        r#"/// ```
/// assert_eq!(parts::half(4), 2);
/// let program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
/// assert!(program.windows(7).any(|bytes| bytes.iter().rev().eq(b" lizarF")));
/// ```
#[inline(never)]
pub fn half(n: u32) -> u32 {
    checks::even(n);
    n / 2
}
mod checks {
    #[inline(always)]
    pub fn even(n: u32) {
        assert!(n % 2 == 0);
    }
}
#[inline(never)]
pub fn total(all: &[u32]) -> u32 {
    all.iter().fold(0, |sum, n| sum.wrapping_add(*n))
}
#[test]
#[should_panic]
fn odd() {
    half(3);
}
"#,
    ),
    ("answer/Cargo.toml", "package = { name = \"answer\", edition = \"2024\" }\nlib.proc-macro = true\n"),
    (
        "answer/src/lib.rs",
        "#[proc_macro]\npub fn answer(_: proc_macro::TokenStream) -> proc_macro::TokenStream { \"84\".parse().unwrap() }\n",
    ),
];

fn workspace() -> Folder {
    let folder = Folder::with(FILES[0].0, FILES[0].1);
    FILES.iter().for_each(|(name, contents)| folder.write(name, contents));
    folder
}

/// Keeps the settings of the cargo that runs the tests from the one that is tested.
const ALONE: &str =
    "unset CARGO_TARGET_DIR RUSTFLAGS RUSTC_WRAPPER RUSTDOC; export CARGO_HOME=$PWD/home RUST_BACKTRACE=1";

#[test]
fn a_workspace_is_built_run_and_tested() {
    let folder = workspace();
    let run = folder.shell(&format!("{ALONE}; frazil cargo run")).checked().unwrap();
    assert_eq!(run.stdout, "built true 42 true\n");
    let frames: Vec<_> = run.stderr.lines().map(|line| line.trim_start_matches([' ', ':']).trim()).collect();
    let inlined = frames.iter().position(|frame| frame.ends_with(": parts::checks::even")).expect(&run.stderr);
    assert_eq!([frames[inlined + 1], frames[inlined + 3]], ["at ./parts/src/lib.rs:14:9", "at ./parts/src/lib.rs:8:5"]);
    assert!(frames[inlined + 2].ends_with(": parts::half"), "{}", run.stderr);
    folder.output("ar x target/debug/deps/libparts-*.rlib");
    for made in ["target/debug/app", "target/debug/deps/libanswer-*.so", "parts-*.o"] {
        folder.assert_marked(made);
    }
    let again = folder.shell(&format!("{ALONE}; frazil cargo build")).checked().unwrap();
    assert!(!again.stderr.contains("Compiling"), "{}", again.stderr);
    let tests = folder.output(&format!("{ALONE}; frazil cargo test -p parts"));
    assert_eq!(tests.matches("test result: ok. 1 passed").count(), 2, "{tests}");

    let comments = folder.output(&format!("{ALONE}; cargo build && readelf --string-dump=.comment target/debug/app"));
    assert!(!comments.contains("Frazil"), "{comments}");
}

#[test]
fn optimized_profiles_work_with_and_without_lto() {
    let folder = workspace();
    for profile in ["release", "whole"] {
        let run = format!("export CARGO_PROFILE_RELEASE_SPLIT_DEBUGINFO=packed; frazil cargo run --profile {profile}");
        assert_eq!(folder.output(&format!("{ALONE}; {run}")), "built true 42 true\n");
        folder.assert_marked(&format!("target/{profile}/app"));
    }
    // Only the passes that rustc would leave to the linker vectorise this loop.
    assert!(folder.output("objdump --disassemble target/release/deps/libparts-*.rlib; true").contains("paddd"));
}
