//! The operations on integers, with variable operands and with a constant on either side.

use super::{Module, comparison, result, stored_as};
use crate::toolchain::Target;

pub const WIDTHS: [u32; 15] = [1, 3, 8, 13, 16, 24, 32, 33, 48, 64, 65, 96, 128, 129, 256];

/// The edges of immediates' ranges, and multipliers and divisors that take different sequences.
#[rustfmt::skip]
const CONSTANTS: [i128; 24] = [
    0, 1, -1, 2, -2, 3, 5, 7, -7, 9, 10, 16, 24, 127, 128, -128, 255, 641, 0xFFFF, 0xFF00_0000, 0xFFFF_FFFF, 1 << 32,
    1_000_000_007_000_000_009, -0x1234_5678_9ABC_DEF0_1234_5678_9ABC,
];

/// What an operation's second operand may be.
#[derive(Clone, Copy, PartialEq)]
enum Right {
    Any,
    /// Not 0.
    Divisor,
    /// Neither 0 nor -1.
    SignedDivisor,
    /// Less than the width.
    Amount,
}

pub(super) fn module(bits: u32, target: &Target) -> Module {
    let mut module = Module::new(format!("i{bits}"), bits);
    for (name, right, template) in binary_operations(bits) {
        add_binary(&mut module, &name, right, &template);
    }
    let unary =
        [("ctpop", ""), ("bitreverse", ""), ("ctlz", ", i1 false"), ("cttz", ", i1 false"), ("abs", ", i1 false")];
    for (name, flag) in unary.into_iter().chain(bits.is_multiple_of(16).then_some(("bswap", ""))) {
        module.add(name, &result("$T", &format!("call $T @llvm.{name}.$T($T $a{flag})")));
    }
    for name in ["ctlz", "cttz"] {
        let count = format!("%n# = call $T @llvm.{name}.$T($T $a, i1 true); %z# = icmp eq $T $a, 0");
        module.add(&format!("{name}.nonzero"), &format!("{count}; {}", result("$T", "select i1 %z#, $T $b, $T %n#")));
    }
    if bits > 1 {
        module.add("select", &format!("%t# = trunc $T $c to i1; {}", result("$T", "select i1 %t#, $T $a, $T $b")));
    }
    module.add(
        "memory",
        "%f# = freeze $T $a; %p# = alloca $T; store volatile $T %f#, ptr %p#;\
         %r# = load volatile $T, ptr %p#; out $T %r#",
    );
    add_conversions(&mut module, target);
    module
}

fn binary_operations(bits: u32) -> Vec<(String, Right, String)> {
    let mut operations = Vec::new();
    let mut add = |names: &str, right, template: &dyn Fn(&str) -> String| {
        operations.extend(names.split(' ').map(|name| (name.to_owned(), right, template(name))));
    };
    let plain = |name: &str| result("$T", &format!("{name} $T $a, $b"));
    let intrinsic = |name: &str| result("$T", &format!("call $T @llvm.{name}.$T($T $a, $T $b)"));
    add("add sub mul and or xor", Right::Any, &plain);
    add("shl lshr ashr", Right::Amount, &plain);
    add("udiv urem", Right::Divisor, &plain);
    if bits > 1 {
        add("sdiv srem", Right::SignedDivisor, &plain);
        add("sshl.sat ushl.sat", Right::Amount, &intrinsic);
    }
    add("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat", Right::Any, &intrinsic);
    add("scmp ucmp", Right::Any, &|name| result("i8", &format!("call i8 @llvm.{name}.i8.$T($T $a, $T $b)")));
    // llc cannot reduce the amount at the other widths.
    if bits <= 64 || bits.is_power_of_two() {
        add("fshl fshr", Right::Any, &|name| {
            let call = |low| format!("call $T @llvm.{name}.$T($T $a, $T {low}, $T $b)");
            format!("%rotated# = {}; out $T %rotated#; {}", call("$a"), result("$T", &call("$c")))
        });
    }
    add("sadd uadd ssub usub smul umul", Right::Any, &|name| {
        format!(
            "%p# = call {{$T, i1}} @llvm.{name}.with.overflow.$T($T $a, $T $b); %v# = extractvalue {{$T, i1}} %p#, 0;\
             %o# = extractvalue {{$T, i1}} %p#, 1; out $T %v#; out i1 %o#"
        )
    });
    add("eq ne ult ule ugt uge slt sle sgt sge", Right::Any, &|name| comparison(&format!("icmp {name}")));
    // A comparison with zero can reuse the flags of the arithmetic before it.
    add("add.flags sub.flags and.flags xor.flags", Right::Any, &|name| {
        let tests = ["eq", "slt", "sgt"].map(|test| {
            let operation = name.trim_end_matches(".flags");
            format!("%{test}.v# = {operation} $T $a, $b; %{test}# = icmp {test} $T %{test}.v#, 0; out i1 %{test}#")
        });
        tests.join(";")
    });
    operations
}

fn add_binary(module: &mut Module, name: &str, right: Right, template: &str) {
    let bits = module.bits;
    let guard = match right {
        Right::Any => "",
        Right::Divisor => "%bad# = icmp eq $T %b, 0; %safe# = select i1 %bad#, $T 1, $T %b;",
        Right::SignedDivisor => {
            "%next# = add $T %b, 1; %bad# = icmp ule $T %next#, 1; %safe# = select i1 %bad#, $T 1, $T %b;"
        }
        Right::Amount if bits.is_power_of_two() => &format!("%safe# = and $T %b, {};", bits - 1),
        Right::Amount => &format!("%safe# = urem $T %b, {bits};"),
    };
    let variable = guard.to_owned() + &template.replace("$b", if guard.is_empty() { "$b" } else { "%safe#" });
    module.add(name, &variable);

    // An update in memory can become one instruction.
    if stored_as(&module.scalar) == module.scalar && template.ends_with("$T $a, $b; out $T %r#") {
        let update = variable.replace("$a", "%old#").replace("out $T %r#", "store $T %r#, ptr %at.a");
        let template =
            format!("%old# = load $T, ptr %at.a; {update}; %new# = load volatile $T, ptr %at.a; out $T %new#");
        module.add_function(&format!("{name}.in_place"), &[template]);
    }

    let with = |template: &str, operand, constants: Vec<i128>| -> Vec<_> {
        constants.iter().map(|constant| template.replace(operand, &constant.to_string())).collect()
    };
    module.add_function(&format!("{name}.constant_right"), &with(template, "$b", constants(bits, right)));
    let few = constants(bits, Right::Any).into_iter().step_by(4).collect();
    module.add_function(&format!("{name}.constant_left"), &with(&variable, "$a", few));
}

/// Constants for an operand of `bits` bits, as signed numbers. Wide types, whose code is long, get fewer.
fn constants(bits: u32, right: Right) -> Vec<i128> {
    let (width, unused) = (i128::from(bits), 128 - bits.min(128));
    let mut constants = match right {
        Right::Amount => [0, 1, 3, 8, 31, 32, 33, 64, width / 2, width - 1].map(|amount| amount % width).to_vec(),
        _ => {
            let common = CONSTANTS.into_iter().step_by(if bits > 64 { 5 } else { 1 });
            common
                .chain([width, i128::MIN >> unused, i128::MAX >> unused])
                .map(|value| value << unused >> unused)
                .collect()
        }
    };
    constants.retain(|&value| !matches!((right, value), (Right::Divisor, 0) | (Right::SignedDivisor, 0 | -1)));
    constants.sort_unstable();
    constants.dedup();
    constants
}

fn add_conversions(module: &mut Module, target: &Target) {
    let bits = module.bits;
    for other in WIDTHS.into_iter().filter(|&other| other != bits) {
        for name in if other < bits { &["trunc"][..] } else { &["zext", "sext"] } {
            module
                .add(&format!("{name}.i{other}"), &result(&format!("i{other}"), &format!("{name} $T $a to i{other}")));
        }
    }
    if bits <= target.widest_integer {
        for (name, float) in target.float_types.iter().flat_map(|float| [("sitofp", float), ("uitofp", float)]) {
            module.add(&format!("{name}.{float}"), &result(float, &format!("{name} $T $a to {float}")));
        }
    }
    // The high half of a widening product.
    for name in ["zext", "sext"].into_iter().filter(|_| bits <= 128) {
        let wide = format!("i{}", bits * 2);
        let product = format!(
            "%x# = {name} $T $a to {wide}; %y# = {name} $T $b to {wide};\
             %p# = mul {wide} %x#, %y#; %h# = lshr {wide} %p#, {bits}"
        );
        module.add(&format!("mul.{name}"), &format!("{product}; {}", result("$T", &format!("trunc {wide} %h# to $T"))));
    }
}
