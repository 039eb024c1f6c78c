//! Panics and C++ exceptions pass through code in memory, and stop at its landing pads.

use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU32, Ordering};

use frazil::{Catch, Jit, Linkage, Module, Predicate, Signature, Type};

use crate::support::{add, free, function, host, import};

type Step = extern "C-unwind" fn(u32) -> u32;

extern "C-unwind" fn fail_unless_zero(number: u32) -> u32 {
    if number == 0 { 0 } else { std::panic::resume_unwind(Box::new(number)) }
}

fn jit() -> Jit {
    let jit = Jit::new();
    jit.define_function("fail", fail_unless_zero as Step).unwrap();
    jit
}

/// Adds a function that adds its argument to what `callee` makes of it, and has a frame of `bytes`.
fn pass(jit: &Jit, name: &str, callee: &str, bytes: u32) -> Step {
    add(jit, name, |f| {
        let (callee, argument, slot) = (import::<Step>(f, callee), f.param(0), f.stack_slot(bytes, 4));
        let real = f.uitofp(Type::F64, argument);
        f.store(slot, 0, argument);
        let (result, back) = (f.call(callee, &[argument]), f.fptoui(Type::I32, real));
        f.add(result, back)
    })
}

fn payload(step: Step, argument: u32) -> u32 {
    *catch_unwind(|| step(argument)).unwrap_err().downcast().unwrap()
}

#[test]
fn a_panic_passes_through_functions_that_come_and_go() {
    let jit = jit();
    for round in 1..20 {
        pass(&jit, "inner", "fail", 4 << round.min(14));
        let outer = pass(&jit, "outer", "inner", 4 * round);
        assert_eq!((outer(0), payload(outer, round)), (0, round));
        free(&jit, "outer");
        free(&jit, "inner");
    }
}

#[test]
fn a_panic_passes_through_llvm_ir() {
    let text = "declare i32 @fail(i32)\ndefine i32 @f(i32 %a) {\n%b = call i32 @fail(i32 %a)\n%c = add i32 %a, %b\nret i32 %c\n}";
    let jit = jit();
    jit.add(&Module::from_llvm(&host(), text.as_bytes()).unwrap()).unwrap();
    assert_eq!(payload(function(&jit, "f"), 7), 7);
}

#[test]
fn a_cleanup_sees_the_variables_and_resumes() {
    static SEEN: AtomicU32 = AtomicU32::new(0);
    let jit = jit();
    jit.define_address("seen", SEEN.as_ptr()).unwrap();
    let step: Step = add(&jit, "f", |f| {
        let (fail, personality) = (import::<Step>(f, "fail"), import::<extern "C" fn()>(f, "__gcc_personality_v0"));
        let (progress, pad, exit, argument) = (f.variable(Type::I32), f.landing_pad(), f.block(), f.param(0));
        for bit in [1, 2] {
            let part = f.and(argument, bit);
            f.set(progress, 10 * bit);
            f.invoke(fail, &[part], pad);
        }
        f.jump(exit);
        let (exception, _) = f.switch_to_landing_pad(pad, personality, &[Catch::Cleanup]);
        let seen = f.module().declare_data("seen", Linkage::Import).unwrap();
        let (seen, value) = (f.address_of(seen), f.get(progress));
        f.store(seen, 0, value);
        f.resume(exception);
        f.switch_to(exit);
        f.get(progress)
    });
    assert_eq!((step(0), SEEN.load(Ordering::Relaxed)), (20, 0));
    assert_eq!((payload(step, 1), SEEN.load(Ordering::Relaxed)), (1, 10));
    assert_eq!((payload(step, 2), SEEN.load(Ordering::Relaxed)), (2, 20));
}

type OnPointer = extern "C" fn(usize) -> usize;

/// A JIT whose function `throw` throws its argument as a C++ `int`.
fn throwing_jit() -> Jit {
    let (jit, word) = (Jit::new(), host().pointer_type());
    add::<Step>(&jit, "throw", |f| {
        let (allocate, size) = (import::<OnPointer>(f, "__cxa_allocate_exception"), f.int(word, 4));
        let throw = import::<extern "C" fn(usize, usize, usize)>(f, "__cxa_throw");
        let (exception, number) = (f.call(allocate, &[size]), f.param(0));
        f.store(exception, 0, number);
        let int = f.module().declare_data("_ZTIi", Linkage::Import).unwrap();
        let arguments = [exception, f.address_of(int), f.int(word, 0)];
        f.call(throw, &arguments);
        number
    });
    jit
}

#[test]
fn a_filter_stops_the_types_that_it_does_not_list() {
    let jit = throwing_jit();
    let filtering = |name, listed| -> Step {
        add(&jit, name, |f| {
            let [personality, end] =
                ["__gxx_personality_v0", "__cxa_end_catch"].map(|name| import::<extern "C" fn()>(f, name));
            let (throw, begin) = (import::<Step>(f, "throw"), import::<OnPointer>(f, "__cxa_begin_catch"));
            let listed = f.module().declare_data(listed, Linkage::Import).unwrap();
            let (pad, argument, filter) = (f.landing_pad(), f.param(0), f.filter(&[listed]));
            f.invoke(throw, &[argument], pad);
            f.unreachable();
            let (exception, selector) = f.switch_to_landing_pad(pad, personality, &[Catch::AllBut(filter), Catch::All]);
            f.call(begin, &[exception]);
            f.call(end, &[]);
            let low = f.trunc(Type::I32, selector);
            f.lshr(low, 31)
        })
    };
    assert_eq!((filtering("double", "_ZTId")(1), filtering("int", "_ZTIi")(1)), (1, 0));
}

#[test]
fn a_cpp_exception_is_thrown_passed_on_and_caught_by_its_type() {
    let jit = throwing_jit();
    pass(&jit, "middle", "throw", 4000);
    let catch: Step = add(&jit, "catch", |f| {
        let [personality, end] =
            ["__gxx_personality_v0", "__cxa_end_catch"].map(|name| import::<extern "C" fn()>(f, name));
        let (middle, begin) = (import::<Step>(f, "middle"), import::<OnPointer>(f, "__cxa_begin_catch"));
        let catches =
            ["_ZTId", "_ZTIi"].map(|name| Catch::Type(f.module().declare_data(name, Linkage::Import).unwrap()));
        let (pad, argument, address) = (f.landing_pad(), f.param(0), f.address_of(middle));
        let result = f.invoke_indirect(&Signature::of::<Step>(), address, &[argument], pad);
        f.ret(&[result]);
        let (exception, selector) = f.switch_to_landing_pad(pad, personality, &[catches[0], catches[1], Catch::All]);
        let (thrown, of_int) = (f.call(begin, &[exception]), f.selector(catches[1]));
        let (number, is_int) = (f.load(Type::I32, thrown, 0), f.icmp(Predicate::Eq, selector, of_int));
        f.call(end, &[]);
        let sum = f.add(number, argument);
        f.select(is_int, sum, 0)
    });
    assert_eq!((catch(21), catch(4)), (42, 8));
}
