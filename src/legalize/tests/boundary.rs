//! Signatures, calls, inline assembly, refusals, and the code that common double-word operations become.

use super::*;
use crate::ir::{CallSite, Constraint, Grouping, InlineAsm, Passing, Predicate, Signature};

fn text(function: &Function) -> String {
    Tester::new().legalized(function).display(None).to_string()
}

#[test]
fn calls_keep_their_groups_and_extensions() {
    let params = [
        Param { passing: Passing::SignExtended, ..int(5).into() },
        Param { grouping: Grouping::Members, size: 3, align_log2: 3, ..Type::I64.into() },
        Type::F32.into(),
        Type::I64.into(),
        Param { passing: Passing::ZeroExtended, in_register: true, ..int(33).into() },
        Type::I128.into(),
    ];
    let (mut function, arguments) = begin(Type::I32, params);
    let results = Span::append(&mut function.param_pool, [Type::I64.into(), Type::I8.into()]);
    let signature = Signature { results, fixed_params: Some(5), ..function.signature };
    let callee = function.runtime_symbol("callee");
    let callee = function.symbol(callee, 0);
    let call = function.call(CallSite { signature, ..CallSite::default() }, callee, &arguments);
    finish(&mut function, Block(0), &[call.result(1), call]);
    function.value_names.push((call, b"sum".as_slice().into()));
    function.locations.extend([(Value(0), 1), (call, 2), (function.terminator(Block(0)), 3)]);
    insta::assert_snapshot!(text(&function));

    let after = Tester::new().legalized(&function);
    let call = after.value_names[0].0;
    assert_eq!([call, after.terminator(Block(0))].map(|value| after.location(value)), [Some(2), Some(3)]);
}

fn barrier(text: &str, codes: &str) -> Function {
    let (mut function, params) = begin(Type::I32, [Type::I8, Type::I64]);
    let constraint = |tied_to| Constraint { codes: codes.into(), tied_to, ..Constraint::default() };
    let (outputs, inputs) = (vec![constraint(None); 2], vec![constraint(Some(1)), constraint(Some(0))]);
    let assembly = InlineAsm { text: text.as_bytes().into(), outputs, inputs, ..InlineAsm::default() };
    let first = function.inline_asm(assembly, &params, &[Type::I64, Type::I8]);
    finish(&mut function, Block(0), &[first, first.result(1)]);
    function
}

#[test]
fn inline_assembly_keeps_its_ties() {
    Tester::new().check(&barrier("", "r"), 4);
}

#[test]
fn refusals_name_the_type_and_the_operation() {
    let refusal =
        |mut function: Function| Legalizer::default().run(&mut function, legal(Type::I32)).unwrap_err().to_string();
    let reading = |op, ty| {
        let (mut function, params) = begin(Type::I32, [Type::I32]);
        let value = function.operation(op, 0, ty, &params);
        finish(&mut function, Block(0), &[]);
        (function, value)
    };
    assert_eq!(refusal(reading(Op::Load, Type::F128).0), "not supported: the type f128 in `load`");
    assert_eq!(refusal(reading(Op::AtomicLoad, Type::I128).0), "not supported: the type i128 in `atomic_load`");
    assert_eq!(refusal(barrier("", "{r0}")), "not supported: the type i64 in `inline_asm`");

    let (mut function, _) = begin(Type::I32, [Type::V4F32]);
    finish(&mut function, Block(0), &[]);
    assert_eq!(refusal(function), "not supported: the vector type v4f32 in `param`");

    let (mut function, extended) = reading(Op::Zext, Type::I64);
    function.operands_mut(extended)[0] = extended;
    function.insts[extended].op = Op::Copy;
    assert_eq!(refusal(function), "`copy` uses a value before its definition");
}

#[test]
fn common_double_word_operations_are_short() {
    let (mut function, params) = begin(Type::I32, [Type::I64, Type::I64, Type::I32, Type::I32]);
    let [a, b] = [params[0], params[1]];
    let [unsigned, signed] = [false, true].map(|signed| [2, 3].map(|n| function.resize(params[n], Type::I64, signed)));
    let zero = function.constant(Type::I64, 0);
    let results = [
        function.binary(Op::Mul, a, b),
        function.binary(Op::Mul, unsigned[0], unsigned[1]),
        function.binary(Op::Mul, signed[0], signed[1]),
        function.binary(Op::Udiv, unsigned[0], unsigned[1]),
        function.binary(Op::Add, a, unsigned[0]),
        function.binary_const(Op::And, a, 0xFFFF_FFFF),
        function.binary_const(Op::Shl, a, 40),
        function.binary_const(Op::Ashr, a, 3),
        function.binary_const(Op::Udiv, a, 1 << 32),
        function.icmp(Predicate::Slt, a, zero),
        function.icmp(Predicate::Eq, a, zero),
        function.icmp(Predicate::Slt, signed[0], signed[1]),
    ];
    finish(&mut function, Block(0), &results);
    insta::assert_snapshot!(text(&function));
}
