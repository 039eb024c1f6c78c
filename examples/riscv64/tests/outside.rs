//! What the author of another crate sees of `backend!`. `rustc` builds that crate against the libraries of this test.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const TINY: &str = include_str!("tiny/tiny.spec");
const MAIN: &str = r#"
use frazil_testing::{Target, Tools, frazil};
frazil::backend!("tiny");
fn main() {
    let tools = Tools { compiler: "", runner: "", assembler: "llvm-mc-22 -triple=riscv64" };
    Target { machine: &MACHINE, crate_root: env!("CARGO_MANIFEST_DIR"), tools }.test_encodings("").assert_passed();
}"#;

/// Builds a crate whose target includes a file with the text `more`.
fn build(folder: &Path, more: &str) -> Output {
    fs::create_dir_all(folder.join("tiny")).unwrap();
    fs::write(folder.join("tiny/tiny.spec"), format!("{TINY}\ninclude \"more.spec\"\n")).unwrap();
    fs::write(folder.join("tiny/more.spec"), more).unwrap();
    fs::write(folder.join("main.rs"), MAIN).unwrap();
    let libraries = std::env::current_exe().unwrap().with_file_name("");
    let files = libraries.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_testing = |name: &str| name.starts_with("libfrazil_testing-") && name.ends_with(".rlib");
    let testing = files.filter(|file| is_testing(&file.file_name().unwrap().to_string_lossy()));
    let newest = testing.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["main.rs", "--edition=2024", "--emit=link,dep-info", "-Cstrip=symbols", "--cap-lints=allow", "-L"]);
    rustc.arg(libraries).arg(format!("--extern=frazil_testing={}", newest.display()));
    rustc.env("CARGO_MANIFEST_DIR", folder).current_dir(folder).output().unwrap()
}

#[test]
fn a_fault_is_a_compile_error_with_its_line() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("faulty");
    let built = build(&folder, "# Too short.\ninst SHORT()\n  asm \"nop\"\n  bits 0010011\n");
    let message = String::from_utf8_lossy(&built.stderr);
    assert!(
        !built.status.success() && message.contains("tiny/more.spec:4") && message.contains("bits 0010011"),
        "{message}"
    );
}

/// Cargo rebuilds a crate when a file that `rustc` lists has changed.
#[test]
fn each_spec_is_a_dependency_and_a_sequence_may_take_a_label() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sound");
    let more = "
inst HOP(target: label(-4096..4092))
  asm  \"j {target}\"
  bits (target >> 20):s1 target[10:1] target[11] target[19:12] 00000 1101111
inst HOP_TWICE(target: label(-2048..2044))
  sequence
    HOP(target); HOP(target)
";
    let built = build(&folder, more);
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let dependencies = fs::read_to_string(folder.join("main.d")).unwrap();
    assert!(dependencies.contains("tiny/tiny.spec") && dependencies.contains("tiny/more.spec"), "{dependencies}");
    let run = Command::new(folder.join("main")).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&[run.stdout, run.stderr].concat()));
}
