//! Shapes that invite a quadratic search take about as long as harmless ones of the same size.

use frazil::options::Pass;
use frazil::pipeline::Context;
use frazil::target::{Machine, arm32, x86_64};

use crate::compile;

const SIZE: usize = 8000;

/// `line` gives the lines of a loop's body, of the awkward shape or of the harmless one.
#[track_caller]
fn assert_as_quick(machine: &'static Machine, pass: Pass, line: fn(usize, bool) -> String) {
    let time = |is_awkward| {
        let body: String = (0..SIZE).map(|n| line(n, is_awkward) + "\n").collect();
        let head = "define void @f(ptr %p0, i32 %a, i32 %b, i32 %c) { br label %loop loop:";
        let mut context = Context::default();
        compile(machine, &format!("{head} {body} br label %loop }}"), &mut context).unwrap();
        context.times[pass as usize]
    };
    // Another process may take the CPU during one try.
    assert!((0..5).any(|_| time(true) < 5 * time(false)));
}

#[test]
fn many_equal_invariants() {
    assert_as_quick(&x86_64::MACHINE, Pass::Analyze, |n, is_awkward| {
        let factor = if is_awkward && n < SIZE / 2 { "%b" } else { "%c" };
        format!("%v{n} = mul i32 %a, {factor}  store volatile i32 %v{n}, ptr %p0")
    });
}

#[test]
fn a_long_chain_of_names_for_a_pointer() {
    assert_as_quick(&arm32::MACHINE, Pass::Select, |n, is_awkward| {
        let (old, new) = (if is_awkward { n } else { 0 }, n + 1);
        format!(
            r#"%p{new} = call ptr asm "", "=r,0"(ptr %p{old})  %q{new} = getelementptr i8, ptr %p{new}, i32 4
            store ptr %q{new}, ptr %p{new}"#
        )
    });
}
