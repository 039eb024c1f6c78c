//! Attributes and flags that change code without changing what it computes.

use crate::Folder;

const SOURCE: &str = "
struct large { char bytes[64]; };
int other(int);
void copy(struct large *to, struct large *from) { *to = *from; }
int choose(int key) {
  switch (key) {
    case 0: return other(9) + 1;
    case 1: return other(4) * 3;
    case 2: return other(7) - 8;
    case 3: return other(key) ^ 5;
    case 4: return other(1) >> 2;
  }
  return 0;
}
int first(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  return other((long)&list);
}";

/// Leaves `in.bc`, and gives its assembly text.
fn text_with(folder: &Folder, flags: &str) -> String {
    folder.output(&format!("clang-22 -O1 {flags} -emit-llvm -c in.c && frazil in.bc -filetype=asm -o -"))
}

#[test]
fn each_flag_takes_its_instructions_away() {
    let folder = Folder::with("in.c", SOURCE);
    let usual = text_with(&folder, "");
    for (flag, sign) in [("-fno-jump-tables", "jmpq *"), ("-mno-implicit-float", "xmm")] {
        assert!(usual.contains(sign) && !text_with(&folder, flag).contains(sign), "{flag}");
    }
}

#[test]
fn a_note_says_which_checks_of_control_flow_the_code_is_fit_for() {
    let folder = Folder::with("in.c", SOURCE);
    for target in ["x86_64", "i686"] {
        for (checks, features) in
            [("none", None), ("branch", Some("IBT")), ("return", Some("SHSTK")), ("full", Some("IBT, SHSTK"))]
        {
            let text = text_with(&folder, &format!("--target={target}-linux-gnu -fcf-protection={checks}"));
            let has_marks = features.is_some_and(|features| features.contains("IBT"));
            assert_eq!((text.contains("endbr"), text.contains("notrack")), (has_marks, has_marks));
            for make in [
                "frazil in.bc -o out.o".into(),
                format!("frazil in.bc -o out.s && {target}-linux-gnu-as out.s -o out.o"),
            ] {
                let notes = folder.output(&format!("{make} && readelf --notes out.o"));
                assert_eq!(notes.split_once("x86 feature: ").map(|(_, rest)| rest.trim()), features, "{make}");
            }
        }
    }
}

#[test]
fn gprof_counts_the_calls() {
    let folder = Folder::with("in.c", "void called(void) {} int main(void) { for (int n = 0; n < 37; n++) called(); }");
    folder.output("clang-22 -pg -emit-llvm -c in.c && frazil in.bc -o out.o && gcc -pg out.o && ./a.out");
    let profile = folder.output("gprof --brief --flat-profile");
    assert!(profile.lines().any(|line| line.contains(" 37 ") && line.ends_with("called")), "{profile}");
}

#[test]
fn safeguards_that_a_target_lacks_are_refused() {
    let folder = Folder::with("in.c", SOURCE);
    for (flags, name) in [
        ("-mretpoline", "retpoline"),
        ("-mlvi-hardening", "lvi"),
        ("-mharden-sls=all", "harden-sls"),
        ("-fzero-call-used-regs=all", "zero-call-used-regs"),
        ("-mfunction-return=thunk-extern", "thunk_extern"),
        ("--target=armv7a-linux-gnueabihf -mharden-sls=all", "harden-sls"),
    ] {
        let message = folder.error(&format!("clang-22 {flags} -emit-llvm -c in.c && frazil in.bc"));
        assert!(message.contains("not supported") && message.contains(name), "{flags}: {message}");
    }
    let folder = Folder::with("in.ll", "!llvm.module.flags = !{!0} !0 = !{i32 8, !\"cf-protection-return\", i32 1}");
    assert!(folder.error("frazil -mtriple=armv7a-linux-gnueabihf in.ll").contains("`cf-protection` on arm32"));
}
