//! The messages for input that is wrong, and for input that is refused.

use frazil::error::ErrorKind;

use crate::support::{assemble, read};

fn in_function(body: &str) -> String {
    format!("define i32 @f(i32 %a, i64 %b, ptr %p) {{ {body} }}")
}

fn report(inputs: &[String], kind: ErrorKind) -> String {
    let lines = inputs.iter().map(|input| {
        let error = read(input.as_bytes()).map(drop).expect_err(input);
        assert_eq!(error.kind(), kind, "{input}: {error}");
        format!("{input}\n    {error}\n")
    });
    lines.collect()
}

#[test]
fn invalid_text() {
    let modules = [
        "int main() { return 0; }",
        "\u{7F}ELF",
        "@g = global i32 0 0",
        "@g = global i32 0\n@g = global i32 1",
        "@g = global ptr @missing",
        "@g = global i32 1.5",
        "@g = global float 0.1",
        "@g = global [2 x i8] c\"abc\"",
        "@g = global [2 x i8] [i8 1]",
        "@g = global { i8 } { i16 1 }",
        "@g = global i32 0, align 3",
        "@g = global i32 0, comdat",
        "@g = common global i32 1",
        "@g = global [1 x i8] c\"a",
        "@\"a\\00b\" = global i8 0",
        "@g = global i8 0 @\"\\01g\" = global i8 0",
        "%t = type { %t }",
        "@g = global %t zeroinitializer",
        "target datalayout = \"e-i32:33\"",
        "attributes #0 = { nounwind speedy }",
        "declare internal void @f()",
        "define void @f() { ret void",
        "define void @f() { }",
        "define void @f(i32 byval(i32) %a) { ret void }",
        "@g = global ptr blockaddress(@f, %entry) define void @f() { entry: ret void }",
    ];
    let bodies = [
        "ret i64 %b",
        "ret void",
        "ret i32 %b",
        "ret i32 %missing",
        "%x = add i32 %a, 1",
        "%x = plus i32 %a, 1 ret i32 %x",
        "%a = add i32 1, 1 ret i32 %a",
        "%x = add i32 %y, 1 %y = add i64 %b, 1 ret i32 %x",
        "%2 = add i32 %a, 1 %1 = add i32 %a, 1 ret i32 %a",
        "%x = fadd i32 %a, %a ret i32 %x",
        "%x = zext i64 %b to i32 ret i32 %x",
        "%x = load i32, i32 %a ret i32 %x",
        "%x = load i32, ptr %b ret i32 %x",
        "%x = store i32 %a, ptr %p ret i32 %a",
        "%x = getelementptr { i8, i8 }, ptr %p, i32 0, i32 %a ret i32 %a",
        "%x = extractvalue { i32 } undef, 1 ret i32 %x",
        "%x = call i32 (i64) @f(i32 %a) ret i32 %x",
        "%x = call i32 @llvm.smax.i32(i32 %a, i64 %b) ret i32 %x",
        "call void asm \"\", \"r,r\"(i32 %a) ret i32 %a",
        "br label %nowhere",
        "br label %a",
        "entry: br label %entry",
        "br i32 %a, label %x, label %x x: ret i32 0",
        "switch i32 %a, label %x [ i32 1, label %x i32 1, label %x ] x: ret i32 0",
        "br label %x x: %y = add i32 %a, 1 %z = phi i32 [ 0, %0 ] ret i32 %z",
    ];
    let inputs: Vec<_> = modules.map(str::to_owned).into_iter().chain(bodies.map(in_function)).collect();
    insta::assert_snapshot!(report(&inputs, ErrorKind::Invalid));
}

/// Each is valid, so that its bitcode must be refused in the same words.
#[test]
fn refusals() {
    let modules = [
        "target datalayout = \"E\"",
        "target datalayout = \"e-p:16:16\"",
        "@g = addrspace(256) global i32 0",
        "@g = global i32 0 #0 attributes #0 = { \"bss-section\"=\"b\" }",
        "@h = global i8 0 @g = global i64 add (i64 ptrtoint (ptr @g to i64), i64 ptrtoint (ptr @h to i64))",
        "@g = global i32 0, code_model \"large\"",
        "@g = external global i32, code_model \"medium\"",
        "@g = global i32 0, sanitize_memtag",
        "$c = comdat largest @c = global i8 0, comdat",
        "!llvm.module.flags = !{!0} !0 = !{i32 8, !\"kcfi\", i32 1}",
        "!llvm.module.flags = !{!0} !0 = !{i32 8, !\"sign-return-address\", i32 1}",
        "!llvm.module.flags = !{!0} !0 = !{i32 1, !\"harden-everything\", !\"yes\"}",
        "!llvm.module.flags = !{!0} !0 = !{i32 1, !\"Code Model\", i32 4}",
        "!llvm.module.flags = !{!0} !0 = !{i32 1, !\"stack-protector-guard\", !\"global\"}",
        "!llvm.module.flags = !{!0} !llvm.module.flags = !{} !0 = !{i32 8, !\"kcfi\", i32 1}",
        "declare void @g() \"no_callee_saved_registers\" define void @f() { call void @g() ret void }",
        "declare void @g(i8) #0 define void @f() { call void @g() ret void } attributes #0 = { \"no_callee_saved_registers\" }",
        "define void @f() safestack { ret void }",
        "define void @f() sanitize_memtag { ret void }",
        "define void @f() \"split-stack\" { ret void }",
        "define void @f() \"patchable-function-entry\"=\"2\" { ret void }",
        "define void @f() \"protect-everything\" { ret void }",
        "define void @f() { call void @llvm.trap() \"trap-func-name\"=\"stop\" ret void }",
        "define void @f() \"probe-stack\"=\"own_routine\" { ret void }",
        "define void @f() gc \"shadow-stack\" { ret void }",
        "define void @f() prefix i32 1 { ret void }",
        "define cc 99 void @f() { ret void }",
        "define void @f(ptr inalloca(i32) %a) { ret void }",
        "define void @f(ptr addrspace(256) %a) { ret void }",
        "define void @f(<vscale x 4 x i32> %a) { ret void }",
        "define void @f(bfloat %a) { ret void }",
        "define void @f(i20000 %a) { ret void }",
        "define void @f(<512 x i8> %a) { ret void }",
        "define void @f([5000 x i8] %a) { ret void }",
        "define void @f() personality ptr @f { invoke void @f() to label %a unwind label %b a: ret void b: landingpad i8 cleanup ret void }",
    ];
    let bodies = [
        "%x = va_arg ptr %p, i128 ret i32 0",
        "call void %p() [ \"deopt\"(i32 1) ] ret i32 0",
        "call void %p() \"no_callee_saved_registers\" ret i32 0",
        "call ptr @llvm.coro.noop() ret i32 0",
        "%x = call i32 @llvm.eh.typeid.for.p0(ptr %p) ret i32 %x",
    ];
    let inputs: Vec<_> = modules.map(str::to_owned).into_iter().chain(bodies.map(in_function)).collect();
    insta::assert_snapshot!(report(&inputs, ErrorKind::Unsupported));
    for input in inputs {
        let [from_text, from_bitcode] =
            [input.as_bytes(), &assemble(&input)].map(|bytes| read(bytes).unwrap_err().to_string());
        assert_eq!(
            from_text.split_once("not supported").unwrap().1,
            from_bitcode.split_once("not supported").unwrap().1
        );
    }
}

#[test]
fn positions_count_lines() {
    let text = "\u{FEFF}; comment\r\ndefine void @f() {\r\n\tstore i8 0, ptr %p\r\n\tret void\r\n}";
    assert_eq!(read(text.as_bytes()).unwrap_err().to_string(), "3:18: in function `f`: `%p` is not defined");
    let error = read(&assemble("define void @f() safestack { ret void }")).unwrap_err().to_string();
    assert!(
        error.starts_with("at byte ") && error.ends_with("in function `f`: not supported: the `safestack` attribute"),
        "{error}"
    );
}

#[test]
fn typed_pointers_are_named() {
    for text in ["@g = global i8* null", "%t = type { %t* }"] {
        assert!(read(text.as_bytes()).unwrap_err().to_string().contains("typed pointer"));
    }
}
