//! What modules become.

use frazil::ir::{Convention, FramePointer, Function, GlobalKind, Type};

use crate::support::{MODULES, assemble, describe, read};

#[test]
fn written_modules() {
    for (name, text) in MODULES {
        insta::assert_snapshot!(name, describe(text.as_bytes()).unwrap());
    }
}

#[test]
fn sizes_come_from_the_data_layout() {
    let cases = [
        ("e-m:e-p270:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128", Type::I64, 48),
        ("e-m:e-p:32:32-p270:32:32-i128:128-f64:32:64-f80:32-n8:16:32-S128", Type::I32, 28),
        ("e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64", Type::I32, 48),
    ];
    for (layout, word, size) in cases {
        let text = format!(
            "target datalayout = \"{layout}\" @v = global {{ i8, i64, ptr, x86_fp80 }} zeroinitializer define void @f() {{ ret void }}"
        );
        let (module, functions) = read(text.as_bytes()).unwrap();
        assert!(
            matches!(&module.globals.first().unwrap().kind, GlobalKind::Variable(variable) if variable.size == size),
            "{layout}"
        );
        assert_eq!(functions[0].word, word);
    }
}

#[test]
fn strings_are_recognized() {
    let text = r#"@a = constant [3 x i8] c"ab\00"  @b = constant [3 x i8] c"a\00\00"  @c = constant [2 x i8] c"ab"
        @d = constant [3 x i32] [i32 1, i32 256, i32 0]  @e = constant [1 x i16] zeroinitializer"#;
    for bytes in [text.as_bytes(), &assemble(text)] {
        let (module, _) = read(bytes).unwrap();
        let units = module.globals.iter().map(|global| match &global.kind {
            GlobalKind::Variable(variable) => variable.string_unit,
            _ => unreachable!(),
        });
        assert_eq!(units.collect::<Vec<_>>(), [Some(1), None, None, Some(4), Some(2)]);
    }
}

#[test]
fn function_attributes_are_kept() {
    let text = r#"define void @f() nounwind #0 { ret void }  define void @g() nounwind uwtable(sync) { ret void }
        attributes #0 = { noredzone minsize "stackrealign" "frame-pointer"="non-leaf" "target-cpu"="c" "target-features"="+f" }"#;
    for bytes in [text.as_bytes(), &assemble(text)] {
        let (_, functions) = read(bytes).unwrap();
        let (f, g) = (&functions[0].attributes, &functions[1].attributes);
        assert!(f.no_unwind_table && f.no_red_zone && f.optimize_size && f.realign_stack);
        assert_eq!(
            (f.frame_pointer, f.cpu.as_deref(), f.features.as_deref()),
            (FramePointer::NonLeaf, Some("c"), Some("+f"))
        );
        assert!(!(g.no_unwind_table || g.no_red_zone || g.optimize_size || g.realign_stack));
    }
}

#[test]
fn an_associated_variable_is_retained() {
    let text = r#"@a = global i8 0, code_model "small", no_sanitize_address, !other !0
        @b = global ptr @a, section "table", !other !0, !associated !0  !0 = !{ptr @a}"#;
    for bytes in [text.as_bytes(), &assemble(text)] {
        let (module, _) = read(bytes).unwrap();
        assert_eq!(module.globals.iter().map(|global| global.retained).collect::<Vec<_>>(), [false, true]);
    }
}

#[test]
fn a_callee_returns_twice_whatever_type_its_call_states() {
    let text = "declare i32 @mark(...) returns_twice  define void @f(ptr %p) { call i32 @mark(ptr %p)  ret void }";
    for bytes in [text.as_bytes(), &assemble(text)] {
        assert!(read(bytes).unwrap().1[0].calls[0].returns_twice);
    }
}

#[test]
fn nobuiltin_keeps_a_call() {
    let text = "declare i32 @bcmp(ptr, ptr, i64)
        define i32 @f(ptr %a, ptr %b) { %r = call i32 @bcmp(ptr %a, ptr %b, i64 4) nobuiltin  ret i32 %r }
        define i32 @g(ptr %a, ptr %b) { %r = call i32 @bcmp(ptr %a, ptr %b, i64 4)  ret i32 %r }";
    for bytes in [text.as_bytes(), &assemble(text)] {
        assert_eq!(read(bytes).unwrap().1.iter().map(|function| function.calls.len()).collect::<Vec<_>>(), [1, 0]);
    }
}

#[test]
fn only_unexposed_functions_of_long_vectors_change_convention() {
    let call = "call void @f(<8 x float> zeroinitializer)";
    let cases = [
        ("internal", "", String::new(), Convention::FAST),
        ("", "", String::new(), Convention::C),
        ("internal", "@p = global ptr @f", String::new(), Convention::C),
        ("internal", "@a = alias i8, ptr @f", String::new(), Convention::C),
        ("internal", "@llvm.compiler.used = appending global [1 x ptr] [ptr @f]", String::new(), Convention::C),
        ("internal", "", "store ptr @f, ptr null".into(), Convention::C),
        ("internal", "declare void @h(ptr)", "call void @h(ptr @f)".into(), Convention::C),
        ("internal", "", format!("musttail {call}"), Convention::C),
    ];
    for (linkage, global, statement, expected) in cases {
        let text = format!(
            "{global}\ndefine {linkage} void @f(<8 x float> %a) {{ ret void }}
            define void @g(<8 x float> %a) {{ {call}\n{statement}\nret void }}"
        );
        for bytes in [text.as_bytes(), &assemble(&text)] {
            let [f, g]: [Function; 2] = read(bytes).unwrap().1.try_into().unwrap();
            let found = [f.signature, g.calls[0].signature, g.signature].map(|signature| signature.convention);
            assert_eq!(found, [expected, expected, Convention::C], "{text}");
        }
    }
}
