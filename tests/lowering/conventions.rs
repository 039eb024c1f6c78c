//! Corners of the calling conventions that few random signatures reach. Each place is the one that `llc` 22 uses.

use frazil_harness::toolchain::{ARMV7A, I686, Target, X86_64};

use crate::frazil;

fn code(target: &Target, text: &str) -> String {
    frazil(target.triple, text, &["-relocation-model=static"]).checked().unwrap().stdout
}

#[test]
fn the_last_parameter_is_found_in_its_place() {
    let places = [
        (&X86_64, "preserve_nonecc", "i32 %x, i16 %last", "%edi"),
        (&X86_64, "ccc", "[5 x i64] %x, i65 %odd, i16 %last", "16(%rsp)"),
        (&I686, "ccc", "i32 %x, { i128 } %member, i16 %last", "24(%esp)"),
        (&I686, "ccc", "i32 %x, i128 %quad, i16 %last", "36(%esp)"),
        (&I686, "x86_fastcallcc", "i32 %x, i128 %quad, i16 %last", "24(%esp)"),
        (&I686, "x86_fastcallcc", "i64 inreg %x, i8 inreg %third, i16 inreg %last", "4(%esp)"),
        (&I686, "x86_thiscallcc", "i16 inreg %last", "%ecx"),
        (&I686, "ccc", "i16 inreg %last, ...", "4(%esp)"),
        (&ARMV7A, "ccc", "i32 %x, { i32, double } %mixed, i16 %last", "r2"),
        (&ARMV7A, "ccc", "[9 x double] %x, float %y, float %z, float %w, <3 x i48> %lanes, i16 %last", "[sp, #28]"),
    ];
    for (target, convention, params, place) in places {
        let code = code(target, &format!("define {convention} i16 @f({params}) {{ ret i16 %last }}"));
        assert!(code.contains(&format!(" {place}")), "{params}: {code}");
    }
}

#[test]
fn three_halves_are_returned_in_registers() {
    let code = code(&X86_64, "define [3 x half] @f() { ret [3 x half] zeroinitializer }");
    assert!(code.contains("%xmm2") && !code.contains("%rdi"), "{code}");
}

#[test]
fn a_preserved_register_does_not_return_the_address_of_a_result() {
    let text = |convention| format!("define {convention} void @f(ptr sret(i64) %result) {{ ret void }}");
    assert!(code(&X86_64, &text("ccc")).contains("%rax"));
    assert!(!code(&X86_64, &text("preserve_mostcc")).contains("%rax"));
}

#[test]
fn unlike_vectors_in_one_argument_need_neon_or_the_fast_convention() {
    let compile = |convention: &str, features: &str| {
        let text = format!("define {convention} void @f({{ <2 x double>, <4 x i32> }} %a) {{ ret void }}");
        frazil(ARMV7A.triple, &text, &[features])
    };
    let refused = compile("", "-mattr=-neon");
    assert!(!refused.succeeded() && refused.stderr.contains("both v2f64 and v4i32"), "{}", refused.describe());
    compile("", "-mattr=+neon").checked().unwrap();
    compile("fastcc", "-mattr=-neon").checked().unwrap();
}

#[test]
fn a_required_tail_call_hands_on_the_address_of_its_results() {
    let text = "declare [9 x i65] @g(i32)
        define [9 x i65] @f(i32 %a) { %r = musttail call [9 x i65] @g(i32 %a) ret [9 x i65] %r }";
    for (target, jump) in [(&X86_64, "\tjmp g\n"), (&I686, "\tjmp g\n"), (&ARMV7A, "\tb g\n")] {
        let code = code(target, text);
        assert!(code.replace("@PLT", "").contains(jump), "{code}");
    }
}

#[test]
fn a_result_address_that_asks_for_a_register_is_left_on_the_stack() {
    let text = |attribute| format!("define void @f(ptr {attribute} sret(i64) %result, ...) {{ ret void }}");
    assert!(code(&I686, &text("")).contains("retl $4"));
    assert!(code(&I686, &text("inreg")).contains("retl\n"));
}
