//! Intrinsics that are composed of several operations compute what LLVM's constant folder does.

use frazil::ir::interpret::Interpreter;
use frazil_harness::toolchain::{ORACLE_LLVM, llvm as tool};

use crate::support::{pipe, read};

const BYTES: [&str; 8] = ["0", "1", "2", "7", "64", "127", "-128", "-1"];
/// Each is exactly a `float`: zeros, a subnormal, bounds of integers, infinities and a NaN.
const FLOATS: [&str; 16] = [
    "0.0",
    "-0.0",
    "0x36A0000000000000",
    "0xB810000000000000",
    "0.5",
    "-1.5",
    "127.5",
    "128.0",
    "-129.0",
    "256.0",
    "0x41E0000000000000",
    "0xC3E0000000000000",
    "0x43F0000000000000",
    "0x7FF0000000000000",
    "0xFFF0000000000000",
    "0x7FF8000000000000",
];
const LONG_DOUBLES: [&str; 7] = [
    "0xK80000000000000000000",
    "0xK00000000000000000001",
    "0xK00018000000000000000",
    "0xKC03E8000000000000000",
    "0xK7FFF8000000000000000",
    "0xK7FFFA000000000000000",
    "0xKFFFFC000000000000000",
];

/// The result type and the call.
fn calls() -> Vec<(String, String)> {
    let mut calls = Vec::new();
    let mut add = |result: &str, call: String| calls.push((result.to_owned(), call));
    for (a, b) in BYTES.into_iter().flat_map(|a| BYTES.map(|b| (a, b))) {
        for name in ["uadd", "sadd", "usub", "ssub", "umul", "smul"] {
            add("{ i8, i1 }", format!("{name}.with.overflow.i8(i8 {a}, i8 {b})"));
        }
        for name in ["scmp", "ucmp"] {
            add("i32", format!("{name}.i32.i8(i8 {a}, i8 {b})"));
        }
        for name in ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"] {
            add("i8", format!("vector.reduce.{name}.v3i8(<3 x i8> <i8 {a}, i8 3, i8 {b}>)"));
        }
    }
    for (a, b) in FLOATS.into_iter().flat_map(|a| FLOATS.map(|b| (a, b))) {
        for name in ["minimum", "maximum", "minimumnum", "maximumnum"] {
            add("float", format!("{name}.f32(float {a}, float {b})"));
        }
    }
    let typed = |ty: &'static str, suffix: &'static str| move |value| (format!("{ty} {value}"), suffix);
    let floats = FLOATS.map(typed("float", "f32")).into_iter().chain(FLOATS.map(typed("double", "f64")));
    let others = LONG_DOUBLES
        .map(typed("x86_fp80", "f80"))
        .into_iter()
        .chain(["0xH7BFF", "0xH7C00", "0xHFC00", "0xH7D00"].map(typed("half", "f16")));
    for (value, suffix) in floats.chain(others) {
        for (name, to) in
            ["fptosi", "fptoui"].into_iter().flat_map(|name| ["i1", "i8", "i32", "i64", "i128"].map(|to| (name, to)))
        {
            add(to, format!("{name}.sat.{to}.{suffix}({value})"));
        }
        for classes in (0..10).map(|bit| 1 << bit).chain([0, 3, 0x90, 0xF0, 0x108, 0x1F8, 0x204, 0x3C0, 0x3FF]) {
            add("i1", format!("is.fpclass.{suffix}({value}, i32 {classes})"));
        }
    }
    calls
}

#[test]
fn composed_intrinsics_agree_with_llvm() {
    let calls = calls();
    let define = |(number, (ty, call)): (usize, &(String, String))| {
        format!("define {ty} @f{number}() {{ %r = call {ty} @llvm.{call} ret {ty} %r }}\n")
    };
    let text: String = calls.iter().enumerate().map(define).collect();
    let folded = pipe(tool("opt", ORACLE_LLVM).args(["-passes=instsimplify", "-S"]), text.as_bytes());
    assert!(!String::from_utf8_lossy(&folded).contains("= call"), "LLVM must fold every call");
    let ((_, ours), (_, theirs)) = (read(text.as_bytes()).unwrap(), read(&folded).unwrap());
    assert_eq!((ours.len(), theirs.len()), (calls.len(), calls.len()));
    for ((ours, theirs), (_, call)) in ours.iter().zip(&theirs).zip(&calls) {
        let [ours, theirs] = [ours, theirs].map(|function| Interpreter::default().run(function, &[]).unwrap());
        assert_eq!(ours, theirs, "{call}");
    }
}

#[test]
fn the_default_rounding_mode_is_to_nearest() {
    let (_, functions) = read(b"define i32 @f() { %r = call i32 @llvm.get.rounding() ret i32 %r }").unwrap();
    assert_eq!(Interpreter::default().run(&functions[0], &[]), Ok(vec![vec![Some(1u8.into())]]));
}

#[test]
fn saturating_shifts_clamp() {
    for (a, amount) in BYTES.into_iter().flat_map(|a| (0..8).map(move |amount| (a.parse::<i8>().unwrap(), amount))) {
        let signed = (i32::from(a) << amount).clamp(-128, 127) as u8;
        let unsigned = (u32::from(a as u8) << amount).min(255) as u8;
        for (name, expected) in [("sshl", signed), ("ushl", unsigned)] {
            let text = format!("define i8 @f() {{ %r = call i8 @llvm.{name}.sat.i8(i8 {a}, i8 {amount}) ret i8 %r }}");
            let result = Interpreter::default().run(&read(text.as_bytes()).unwrap().1[0], &[]);
            assert_eq!(result, Ok(vec![vec![Some(expected.into())]]), "{text}");
        }
    }
}
