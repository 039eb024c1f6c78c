//! What small functions are lowered to, and what the back end refuses to lower.

use frazil_harness::toolchain::{ARMV7A, I686, TARGETS, Target, X86_64};

use crate::frazil;

/// The labels and instructions of the patterns.
fn lowered(target: &Target) -> String {
    let finished =
        frazil(target.triple, include_str!("patterns.ll"), &["-relocation-model=static", "-verify-machineinstrs"]);
    let text = finished.checked().unwrap().stdout;
    let is_code = |line: &&str| line.ends_with(':') || line.starts_with('\t') && !line.starts_with("\t.");
    text.lines().filter(is_code).map(|line| line.replace('\t', "  ") + "\n").collect()
}

#[test]
fn x86_64() {
    insta::assert_snapshot!(lowered(&X86_64));
}

#[test]
fn i686() {
    insta::assert_snapshot!(lowered(&I686));
}

#[test]
fn armv7a() {
    insta::assert_snapshot!(lowered(&ARMV7A));
}

#[test]
fn refusals_name_the_construct_and_the_function() {
    let refused = [
        ("define void @f() { call void asm \"nop\", \"{nowhere}\"(i32 0) ret void }", "the constraint `{nowhere}`"),
        ("define ghccc void @f() { ret void }", "the calling convention `ghc`"),
        ("define void @f(ptr %g) { call ghccc void %g() ret void }", "the calling convention `ghc`"),
        ("define void @f(<2 x i128> %a) { ret void }", "the vector type v2i128 in a call"),
        ("define void @f(ptr %g) { call <3 x fp128> %g() ret void }", "the vector type v3f128 in a call"),
        // The callee takes more of the stack than the function was given.
        ("define void @f(ptr %g) { musttail call void %g([40 x i32] undef) ret void }", "`musttail`"),
        ("define i32 @f(ptr %g) { %x = musttail call i32 %g(ptr %g) ret i32 0 }", "`musttail`"),
    ];
    for (target, level) in TARGETS.into_iter().flat_map(|target| [(target, "-O2"), (target, "-Om1")]) {
        for (text, construct) in refused {
            let finished = frazil(target.triple, text, &[level]);
            let cause = finished.stderr.strip_prefix("frazil: error: in.ll: in function `f`: not supported: ");
            assert!(cause.is_some_and(|cause| cause.contains(construct)), "{text}: {}", finished.describe());
            assert_eq!((finished.status.and_then(|status| status.code()), &*finished.stdout), (Some(1), ""));
        }
    }
}
