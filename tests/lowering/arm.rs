//! What only ARM32 has: a scratch base, literal pools, fused accesses and features that are refused.

use frazil_harness::toolchain::ARMV7A;

use crate::frazil;

/// The lines of the functions' text, without indentation.
fn lines(text: &str, flags: &[&str]) -> Vec<String> {
    let finished = frazil(ARMV7A.triple, text, &[&["-verify-machineinstrs"], flags].concat());
    finished.checked().unwrap().stdout.lines().map(|line| line.trim().to_owned()).collect()
}

fn count(lines: &[String], start: &str) -> usize {
    lines.iter().filter(|line| line.starts_with(start)).count()
}

#[test]
fn far_slots_share_a_scratch_base_until_a_call() {
    let stores = "store volatile i32 1, ptr %a  store volatile i32 2, ptr %b";
    let text = format!(
        "declare void @g(ptr)
        define void @f() {{
          %near = alloca [5000 x i8]  %a = alloca [6000 x i8]  %b = getelementptr i8, ptr %a, i32 40
          {stores}  call void @g(ptr %near)  {stores}  ret void
        }}"
    );
    let lines = lines(&text, &[]);
    assert_eq!(count(&lines, "add lr, sp, #4096"), 2, "{lines:#?}");
    assert_eq!(lines.iter().filter(|line| line.contains("[lr, #")).count(), 4, "{lines:#?}");
}

#[test]
fn a_pool_waits_for_the_return_unless_its_deadline_comes_first() {
    let function = |stores: usize| {
        let filler = "store volatile i32 %n, ptr %p\n".repeat(stores);
        format!("define double @f(double %x, ptr %p, i32 %n) {{ %y = fadd double %x, 0.1\n{filler} ret double %y }}")
    };
    for (stores, jumps) in [(100, 0), (300, 1)] {
        let lines = lines(&function(stores), &[]);
        assert_eq!((count(&lines, ".long"), count(&lines, "b .L")), (1, jumps), "{lines:#?}");
    }
}

#[test]
fn only_aligned_words_are_paired() {
    for (align, pairs) in [(1, 0), (2, 0), (4, 1), (8, 1)] {
        let text = format!(
            "define i64 @f(ptr %p, i64 %x) {{ %y = load i64, ptr %p, align {align}  ret i64 %y }}
            define void @g(ptr %p, i64 %x) {{ store i64 %x, ptr %p, align {align}  ret void }}"
        );
        let lines = lines(&text, &[]);
        assert_eq!((count(&lines, "ldrd r0, r1"), count(&lines, "strd r2, r3")), (pairs, pairs), "{lines:#?}");
    }
}

#[test]
fn accesses_step_their_base() {
    let text = "
        define ptr @after(ptr %p, i8 %x) { %q = getelementptr i8, ptr %p, i32 1  store i8 %x, ptr %p  ret ptr %q }
        define ptr @before(ptr %p, i32 %x) { %q = getelementptr i8, ptr %p, i32 -4  store i32 %x, ptr %q  ret ptr %q }";
    let lines = lines(text, &[]);
    assert_eq!((count(&lines, "strb r1, [r0], #1"), count(&lines, "str r1, [r0, #-4]!")), (1, 1), "{lines:#?}");
}

#[test]
fn features_pick_instructions_or_are_refused() {
    let text = "define i32 @f(i32 %a, i32 %b) { %q = sdiv i32 %a, %b  ret i32 %q }";
    assert_eq!(count(&lines(text, &[]), "bl __aeabi_idiv"), 1);
    assert_eq!(count(&lines(text, &["-mcpu=cortex-a7"]), "sdiv"), 1);
    assert_eq!(count(&lines(text, &["-mattr=+strict-align,+hwdiv-arm,-strict-align"]), "sdiv"), 1);
    let refused = frazil(ARMV7A.triple, text, &["-mattr=+strict-align"]);
    assert!(
        refused.stderr.contains("in function `f`: not supported: the feature `+strict-align`"),
        "{}",
        refused.describe()
    );
}
