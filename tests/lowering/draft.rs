//! A draft target that lacks loads and stores refuses a function in which the core would ask about them.

use frazil::error::ErrorKind;

use crate::compile;

// The list of what the draft lacks comes as this warning.
#[expect(deprecated)]
mod tiny {
    frazil::backend!("examples/riscv64/tests/tiny");
}

#[track_caller]
fn assert_refused(body: &str, lack: &str) {
    let text = format!("define i64 @f(i64 %a, i64 %b, ptr %p) {{ entry: {body} }}");
    let error = compile(&tiny::MACHINE, &text, &mut Default::default()).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(lack), "{error}");
}

#[test]
fn a_strided_load_is_refused() {
    let body = "br label %loop
        loop: %i = phi i64 [%a, %entry], [%next, %loop]  %at = getelementptr i64, ptr %p, i64 %i
        %x = load volatile i64, ptr %p  store i64 %x, ptr %at  %next = add i64 %i, %b  br label %loop";
    assert_refused(body, "no rule");
}

#[test]
fn a_spill_is_refused() {
    let values: String = (0..12).map(|n| format!("%v{} = add i64 %v{n}, %b\n", n + 1)).collect();
    let sums: String = (0..12).map(|n| format!("%s{} = add i64 %s{n}, %v{n}\n", n + 1)).collect();
    assert_refused(
        &format!("%v0 = add i64 %a, %b {values} %s0 = add i64 %v12, %b {sums} ret i64 %s12"),
        "no instruction",
    );
}
