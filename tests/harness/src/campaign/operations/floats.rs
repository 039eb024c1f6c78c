//! The operations on floating-point numbers.

use super::{Module, comparison, result};
use crate::toolchain::Target;

fn bits_of(float: &str) -> u32 {
    match float {
        "half" => 16,
        "fp128" => 128,
        "float" => 32,
        "double" => 64,
        _ => 80,
    }
}

pub(super) fn module(float: &str, target: &Target) -> Module {
    let bits = bits_of(float);
    let mut module = Module::new(float.to_owned(), bits);
    let mut add = |names: &str, template: &dyn Fn(&str) -> String| {
        names.split(' ').for_each(|name| module.add(name, &template(name)));
    };
    let call = |name: &str, arguments: &str| format!("call $T @llvm.{name}.f{bits}({arguments})");

    add("fadd fsub fmul fdiv frem", &|name| result("$T", &format!("{name} $T $a, $b")));
    add("fneg", &|_| result("$T", "fneg $T $a"));
    add("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true", &|name| {
        comparison(&format!("fcmp {name}"))
    });
    // These selects have the shape of a machine's minimum and maximum.
    add("olt.pick ogt.pick ole.pick ult.pick", &|name| {
        format!(
            "%t# = fcmp {} $T $a, $b; {}",
            name.trim_end_matches(".pick"),
            result("$T", "select i1 %t#, $T $a, $T $b")
        )
    });
    add("sqrt fabs floor ceil trunc rint nearbyint round roundeven", &|name| result("$T", &call(name, "$T $a")));
    add("sin cos exp exp2 log log2 log10", &|name| result("$T", &call(name, "$T $a")));
    add("copysign pow", &|name| result("$T", &call(name, "$T $a, $T $b")));
    add("fma fmuladd", &|name| result("$T", &call(name, "$T $a, $T $b, $T $c")));
    // Either zero may be the result; adding zero hides which.
    add("minnum maxnum", &|name| {
        format!("%m# = {}; {}", call(name, "$T $a, $T $b"), result("$T", "fadd $T %m#, zeroinitializer"))
    });
    // llc cannot compile these for the wider types on every target.
    if bits <= target.widest_integer / 2 {
        add("minimum maximum", &|name| result("$T", &call(name, "$T $a, $T $b")));
    }
    add("powi ldexp", &|name| {
        let exponent = format!("%n# = call i4 @llvm.fptosi.sat.i4.f{bits}($T $b); %e# = sext i4 %n# to i32");
        format!("{exponent}; {}", result("$T", &format!("call $T @llvm.{name}.f{bits}.i32($T $a, i32 %e#)")))
    });
    add("lrint lround llrint llround", &|name| {
        let integer = if name.starts_with("ll") || target.widest_integer > 64 { "i64" } else { "i32" };
        only_in_range("fptosi", "i31", bits, integer, &format!("call {integer} @llvm.{name}.{integer}.f{bits}($T $a)"))
    });
    add("bitcast", &|_| {
        format!(
            "%i# = bitcast $T $a to i{bits}; out i{bits} %i#; %j# = xor i{bits} %i#, 1; {}",
            result("$T", &format!("bitcast i{bits} %j# to $T"))
        )
    });
    for width in [8, 16, 24, 32, 33, 64, 128].into_iter().filter(|&width| width <= target.widest_integer) {
        let integer = format!("i{width}");
        for name in ["fptosi", "fptoui"] {
            let template = only_in_range(name, &integer, bits, &integer, &format!("{name} $T $a to {integer}"));
            module.add(&format!("{name}.{integer}"), &format!("{template}; out {integer} %limited#"));
        }
    }
    for other in target.float_types.iter().filter(|other| **other != float) {
        let name = if bits_of(other) < bits { "fptrunc" } else { "fpext" };
        module.add(&format!("{name}.{other}"), &result(other, &format!("{name} $T $a to {other}")));
    }
    let masks = (0..10).map(|class| 1 << class).chain([3, 0x60, 0x90, 0x108, 0x1F8, 0x204, 0x207]);
    let tests: Vec<_> =
        masks.map(|mask| result("i1", &format!("call i1 @llvm.is.fpclass.f{bits}($T $a, i32 {mask})"))).collect();
    module.add_function("is.fpclass", &tests);
    module
}

/// Records `instruction`, of type `integer`, unless the saturating `conversion` to `range` gives zero or a limit.
fn only_in_range(conversion: &str, range: &str, bits: u32, integer: &str, instruction: &str) -> String {
    // Doubled, each limit and zero lie within two of zero.
    format!(
        "%limited# = call {range} @llvm.{conversion}.sat.{range}.f{bits}($T $a); %twice# = shl {range} %limited#, 1;\
         %near# = add {range} %twice#, 2; %edge# = icmp ule {range} %near#, 2; %plain# = {instruction}; {}",
        result(integer, &format!("select i1 %edge#, {integer} 0, {integer} %plain#"))
    )
}
