//! Each kind of misuse is an error that names the line, the function and the fault.

use frazil::{
    Data, Error, FunctionBuilder, Jit, Layout, Linkage, Module, Ordering, Predicate, Signature, Target, Type, Value,
};

use crate::support::{add, host, import, module_of};

type Unary = extern "C" fn(i32) -> i32;

#[track_caller]
fn expect(error: Error, message: &str) {
    let (text, line) = (error.to_string(), std::panic::Location::caller().line());
    assert!(text.starts_with(&format!("{}:{line}:", file!())) && text.ends_with(message), "{text}");
}

/// The error of a function that gets its parameter, does `misuse` and returns.
fn error_of(misuse: impl FnOnce(&mut FunctionBuilder<'_>, Value)) -> Error {
    let mut module = Module::new(&host());
    let id = module.declare_function("f", &Signature::of::<Unary>(), Linkage::Export).unwrap();
    let mut f = module.define_function(id).unwrap();
    let argument = f.param(0);
    misuse(&mut f, argument);
    f.ret(&[argument]);
    let error = f.finish().unwrap_err();
    assert!(module.object().unwrap_err().to_string().ends_with("in function `f`: it is declared, but not defined"));
    error
}

#[test]
#[rustfmt::skip]
fn of_the_builder() {
    let mut foreign = None;
    module_of::<Unary>("g", Linkage::Export, |f| {
        let (block, argument) = (f.block(), f.param(0));
        foreign = Some((argument, block, f.variable(Type::I32), import::<Unary>(f, "h")));
        f.jump(block);
        f.switch_to(block);
        argument
    });
    let (value, block, variable, function) = foreign.unwrap();
    expect(error_of(|f, a| { let b = f.int(Type::I64, 1); f.add(a, b); }), "in function `f`: `add` in block b0: expected i32, found i64");
    expect(error_of(|f, a| { f.fadd(a, a); }), "expected a float, found i32");
    expect(error_of(|f, a| { f.add(a, 1i64 << 32); }), "4294967296 does not fit in i32");
    expect(error_of(|f, a| { f.zext(Type::I8, a); }), "it cannot make i8 of i32");
    expect(error_of(|f, a| { f.add(a, value); }), "a value belongs to another function");
    expect(error_of(|f, _| f.jump(block)), "a block belongs to another function");
    expect(error_of(|f, a| f.set(variable, a)), "a variable belongs to another function");
    expect(error_of(|f, a| { f.call(function, &[a]); }), "it names a symbol of another module");
    expect(error_of(|f, _| { f.param(1); }), "the function has 1 parameters, and so no number 1");
    expect(error_of(|f, _| { f.block(); }), "block b1 does not end in a jump, a branch or a return");
    expect(error_of(|f, _| { let next = f.block(); f.switch_to(next); }), "the block does not end in a jump, a branch or a return");
    expect(error_of(|f, a| { f.ret(&[a]); f.add(a, a); }), "`add`: the block has ended, and no other is begun");
    expect(error_of(|f, _| f.ret(&[])), "expected 1 results, found 0");
    expect(error_of(|f, a| { let b = f.block(); f.switch(a, &[(-1, b), (0xFFFF_FFFF, b)], b); }), "the case -1 comes twice");
    expect(error_of(|f, a| { let g = import::<extern "C" fn()>(f, "g"); let none = f.call(g, &[]); f.add(a, none); }), "a call that has no result");
    expect(error_of(|f, a| { let g = import::<extern "C" fn(f32)>(f, "g"); f.call(g, &[a]); }), "expected f32 for argument 0, found i32");
    expect(error_of(|f, a| { let slot = f.stack_slot(4, 4); f.atomic_store(slot, a, Ordering::Acquire); }), "cannot have the ordering Acquire");
    expect(error_of(|f, a| { f.intrinsic("warp", &[a]); }), "has no intrinsic `warp`");
    expect(error_of(|f, _| { f.stack_slot(4, 3); }), "an alignment of 3 is no power of two up to 4096");
    let one_way = |f: &mut FunctionBuilder<'_>, a| {
        let (then, join, holds) = (f.block(), f.block(), f.icmp(Predicate::Eq, a, 0));
        f.branch(holds, then, join);
        f.switch_to(then);
        let sum = f.add(a, 1);
        f.jump(join);
        f.switch_to(join);
        sum
    };
    expect(error_of(|f, a| { let sum = one_way(f, a); f.add(sum, 1); }), "in block b2: a value of block b1 is used, which not every path passes");
}

#[test]
#[rustfmt::skip]
fn of_a_module() {
    let (mut module, signature) = (module_of::<Unary>("f", Linkage::Export, |f| f.param(0)), Signature::of::<Unary>());
    let (f, g) = (module.declare_function("f", &signature, Linkage::Import).unwrap(), module.declare_function("g", &signature, Linkage::Import).unwrap());
    expect(module.define_function(f).unwrap_err(), "in function `f`: it is defined already");
    expect(module.define_function(g).unwrap_err(), "in function `g`: an import cannot be defined");
    expect(module.declare_function("f", &Signature::default(), Linkage::Export).unwrap_err(), "as (i32) -> (i32) already, and now as () -> ()");
    expect(module.declare_function("f", &signature, Linkage::Local).unwrap_err(), "its linkage is Export already, and now Local");
    expect(module.declare_data("f", Linkage::Import).unwrap_err(), "the name stands for another kind of thing already");
    expect(module.declare_data("a\0b", Linkage::Import).unwrap_err(), "a name must not be empty or have a zero byte");
    expect(module.add_data(Data::zeroed(9).with_address(8, f, 0)).unwrap_err(), "the address at offset 8 does not fit in 9 bytes");
    expect(module.add_data(Data::zeroed(16).with_address(0, f, 0).with_address(2, g, 0)).unwrap_err(), "the address at offset 2 overlaps another");
    assert!(module.declare_function("h", &signature.with_convention("pascal"), Linkage::Import).is_err());
    assert!(Layout::structure(&[]).is_err() && Target::from_triple("sparc-linux").is_err());
    assert!(host().with_cpu("z80").is_err() && host().with_features("+warp").is_err());
}

#[test]
#[rustfmt::skip]
fn of_the_jit() {
    let (jit, same) = (Jit::new(), module_of::<Unary>("f", Linkage::Replaceable, |f| f.param(0)));
    add::<Unary>(&jit, "f", |f| f.param(0));
    expect(jit.add(&same).unwrap_err(), "in function `f`: its name is taken");
    expect(jit.replace(&same).unwrap_err(), "its name is taken, and not by a replaceable function");
    expect(jit.remove("g").unwrap_err(), "undefined symbol `g`");
    expect(jit.define_address("f", &0).unwrap_err(), "the name `f` is taken");
    // SAFETY: it gives no function.
    expect(unsafe { jit.function::<extern "C" fn(i64) -> i32>("f") }.unwrap_err(), "`f` has the signature (i32) -> (i32), not (i64) -> (i32)");
    let caller = module_of::<Unary>("g", Linkage::Export, |f| { let callee = import::<extern "C" fn() -> i32>(f, "f"); f.call(callee, &[]) });
    expect(jit.add(&caller).unwrap_err(), "in function `g`: `f` has the signature (i32) -> (i32), not () -> (i32)");
    expect(jit.add(&Module::new(&host().with_position_independence(false))).unwrap_err(), "is not position-independent");
}
