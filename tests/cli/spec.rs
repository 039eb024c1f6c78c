//! `frazil spec`, on copies of the specs.

use super::Folder;

/// A folder with `specs/x86`, and with `specs/common` if it is asked for.
fn with_specs(folders: &str) -> Folder {
    let folder = Folder::with("empty.spec", "");
    let from = concat!(env!("CARGO_MANIFEST_DIR"), "/specs");
    folder.output(&format!("mkdir specs && for name in {folders}; do cp -r '{from}'/$name specs; done"));
    folder
}

fn assert_has(text: &str, parts: &[&str]) {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().for_each(|part| assert!(words.contains(part), "`{part}` is not in:\n{text}"));
}

#[test]
fn a_file_stands_for_the_targets_that_use_it() {
    let folder = with_specs("common x86 arm32");
    for (line, targets) in [
        ("frazil spec check specs", "arm32 x86_64 x86_32"),
        ("frazil spec check specs/common/wide.spec", "arm32 x86_64 x86_32"),
        ("frazil spec check specs/x86/ specs/x86/x86.spec ./specs/x86/sse.spec", "x86_64 x86_32"),
        ("frazil spec check x86_32", "x86_32"),
        ("cd specs/arm32 && frazil spec check . vfp.spec", "arm32"),
    ] {
        let output = folder.output(line);
        let checked: Vec<_> = output.lines().map(|line| line.split_once(": no faults").unwrap().0).collect();
        assert_eq!(checked.join(" "), targets, "{line}");
    }
}

#[test]
fn a_fault_in_the_common_folder_is_reported_once() {
    let folder = with_specs("common x86 arm32");
    folder.output("echo 'expand i32 add(a, b) => no_such_name(a)' >> specs/common/wide.spec");
    let message = folder.error("frazil spec check specs");
    assert_has(&message, &["no_such_name", "--> specs/common/wide.spec:"]);
    assert_eq!(message.matches("error:").count(), 1, "{message}");
    folder.output("rm -r specs/common && frazil spec check arm32");
}

#[test]
fn what_names_no_target_is_an_error() {
    let folder = with_specs("x86");
    folder.output("mkdir bare && touch specs/x86/unused.spec");
    for (words, message) in [
        ("check missing.spec", "cannot read missing.spec"),
        ("check bare", "bare holds no spec file"),
        ("check specs/x86/unused.spec", "no target uses specs/x86/unused.spec"),
        ("show x86-64 add", "did you mean `x86_64` or `x86_32`?"),
        ("show x86_64 jcc", "did you mean `JCC`"),
        ("show x86_64 sitof", "did you mean `sitofp`"),
        ("show x86_64 cpuid_or_so", "has no instruction or operation"),
        ("show x86_64 xorl", "`ALU<xor, i32>`"),
        ("check", "<FILE>"),
    ] {
        assert_has(&folder.error(&format!("frazil spec {words}")), &[message]);
    }
}

#[test]
fn show_describes_instructions_and_operations() {
    let folder = with_specs("x86");
    assert_has(
        &folder.output("frazil spec show x86_32 'ALU<xor,i32>'"),
        &[
            "ALU<xor, i32> in x86_32 specs/x86/arithmetic.spec:",
            "dst read, then written i32 in eax ecx edx ebx",
            "[base + index * 1|2|4|8 + -0x80000000..0x7FFFFFFF]",
            "writes flags",
            "31 [11 src[2:0] dst[2:0]] 31 d1 xorl %edx, %ecx",
            "a rule for xor",
        ],
    );
    assert_has(
        &folder.output("frazil spec show specs/x86 JMP"),
        &["JMP in x86_64", "JMP in x86_32", "the core, for `jump`"],
    );
    assert_has(&folder.output("frazil spec show x86_64 PAUSE"), &["a rule for llvm.x86.sse2.pause"]);
    assert_has(&folder.output("frazil spec show x86_64 ALU"), &["Members ALU<add, i8> 00 d1 addb %dl, %cl"]);
    assert_has(
        &folder.output("frazil spec show x86_64 frem"),
        &[
            "frem of f32, in the order tried: 1. frem(a, b) => call fmodf specs/common/floats.spec:",
            "| expand<t: floats>",
        ],
    );
}

#[test]
fn expand_prints_a_module_for_the_target() {
    let rust = with_specs("x86").output("frazil spec expand x86_32");
    assert!(rust.starts_with("pub mod x86_32 {\n    pub use generated::MACHINE;\n"), "{rust:.200}");
    assert_has(&rust, &["fn lower_add(", "/// specs/x86/arithmetic.spec:"]);
}

/// The folder holds a target's specs as version 0.1.0 had them. It must never be edited.
#[test]
fn specs_of_a_past_release_still_open() {
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/released");
    let output = Folder::with("empty.spec", "").output(&format!("frazil spec check '{released}/riscv64'"));
    assert!(output.starts_with("riscv64: no faults in 189 instruction forms"), "{output}");
}
