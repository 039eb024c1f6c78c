//! Calls within the JIT, into Rust and into the C library.

use std::ffi::CStr;

use frazil::{Data, Jit, JitSettings, Layout, Linkage, Module, Predicate, Signature, Type};

use crate::support::{add, define, function, host, import, module_of};

#[test]
fn a_callback_gets_narrow_and_many_arguments() {
    type Callback = extern "C" fn(i8, u8, i16, bool, f32, u64, f64, i32, i64, u16) -> f64;
    extern "C" fn sum(a: i8, b: u8, c: i16, d: bool, e: f32, f: u64, g: f64, h: i32, i: i64, j: u16) -> f64 {
        [a.into(), b.into(), c.into(), u8::from(d).into(), e.into(), f as f64, g, h.into(), i as f64, j.into()]
            .iter()
            .sum()
    }
    let jit = Jit::new();
    jit.define_function("sum", sum as Callback).unwrap();
    let call: extern "C" fn(i64) -> f64 = add(&jit, "f", |f| {
        let (sum, all) = (import::<Callback>(f, "sum"), f.param(0));
        let [byte, half, bit, word] = [Type::I8, Type::I16, Type::I1, Type::I32].map(|ty| f.trunc(ty, all));
        let (single, double, big) = (f.float(Type::F32, 0.5), f.float(Type::F64, 0.25), f.int(Type::I64, 1 << 40));
        f.call(sum, &[byte, byte, half, bit, single, big, double, word, all, half])
    });
    assert_eq!(call(-1), sum(-1, 255, -1, true, 0.5, 1 << 40, 0.25, -1, -1, 65535));
}

#[test]
fn unnamed_arguments_reach_the_c_library() {
    let (jit, mut module) = (Jit::new(), Module::new(&host()));
    let word = module.target().pointer_type();
    let named = Signature::new(&[word, word, word], &[Type::I32]);
    let direct = module.declare_function("snprintf", &named.clone().variadic(), Linkage::Import).unwrap();
    let listed = module.declare_function("vsnprintf", &named.clone().with_param(word), Linkage::Import).unwrap();
    let own = define(&mut module, ("own", Linkage::Local), &named.variadic(), |f| {
        let (list, [buffer, size, format]) = (f.va_start(), [0, 1, 2].map(|index| f.param(index)));
        let copy = f.va_copy(list);
        let [first, second, third] = [Type::I32, Type::F64, Type::I64].map(|ty| f.va_arg(ty, list));
        let (second, third) = (f.fptosi(Type::I32, second), f.lshr(third, 33));
        let (passed, third) = (f.va_list_argument(copy), f.trunc(Type::I32, third));
        let length = f.call(listed, &[buffer, size, format, passed]);
        // The three come to zero.
        [first, second, third].into_iter().fold(length, |sum, term| f.add(sum, term))
    });
    for (name, callee) in [("direct", direct), ("forwarded", own)] {
        define(&mut module, (name, Linkage::Export), &Signature::new(&[word], &[Type::I32]), |f| {
            let format = f.module().add_data(Data::new("%d %.2f %lld\0")).unwrap();
            let (format, numbers) =
                (f.address_of(format), [f.int(Type::I32, -3), f.float(Type::F64, 2.5), f.int(Type::I64, 1 << 33)]);
            let arguments = [[f.param(0), f.int(word, 32), format], numbers].concat();
            f.call(callee, &arguments)
        });
    }
    jit.add(&module).unwrap();
    for name in ["direct", "forwarded"] {
        let mut buffer = [0u8; 32];
        assert_eq!(function::<extern "C" fn(*mut u8) -> i32>(&jit, name)(buffer.as_mut_ptr()), 18);
        assert_eq!(CStr::from_bytes_until_nul(&buffer).unwrap(), c"-3 2.50 8589934592");
    }
}

#[test]
fn structs_go_to_rust_and_come_back() {
    #[repr(C)]
    #[derive(Debug, PartialEq)]
    struct Pair(u8, f64);
    extern "C" fn double(pair: Pair) -> Pair {
        Pair(2 * pair.0, 2.0 * pair.1)
    }
    let (jit, target) = (Jit::new(), host());
    let layout = Layout::structure(&[Type::I8, Type::F64].map(|ty| Layout::scalar(&target, ty).unwrap())).unwrap();
    assert_eq!(layout.size() as usize, size_of::<Pair>());
    let (mut module, signature) =
        (Module::new(&target), Signature::default().with_param(layout.clone()).with_result(layout));
    jit.define_address("double", double as *const ()).unwrap();
    let double = module.declare_function("double", &signature, Linkage::Import).unwrap();
    define(&mut module, ("twice", Linkage::Export), &signature, |f| {
        let pair = f.param(0);
        let once = f.call(double, &[pair]);
        f.call(double, &[once])
    });
    jit.add(&module).unwrap();
    // SAFETY: that is its type.
    let twice: extern "C" fn(Pair) -> Pair = unsafe { std::mem::transmute(jit.address("twice").unwrap()) };
    assert_eq!(twice(Pair(3, 1.5)), Pair(12, 6.0));
}

#[test]
fn tail_calls_take_no_stack_and_results_may_be_several() {
    let (jit, mut module) = (Jit::new(), Module::new(&host()));
    let signature = Signature::new(&[Type::I32, Type::I64], &[Type::I32, Type::I64]);
    let count = module.declare_function("count", &signature, Linkage::Local).unwrap();
    let mut f = module.define_function(count).unwrap();
    let (left, total, again, done) = (f.param(0), f.param(1), f.block(), f.block());
    let is_done = f.icmp(Predicate::Eq, left, 1);
    f.branch(is_done, done, again);
    f.switch_to(again);
    let (arguments, address) = ([f.sub(left, 1), f.add(total, 2)], f.address_of(count));
    f.tail_call_indirect(&signature, address, &arguments);
    f.switch_to(done);
    f.ret(&[left, total]);
    f.finish().unwrap();
    define(&mut module, ("f", Linkage::Export), &Signature::of::<extern "C" fn() -> u64>(), |f| {
        let arguments = [f.int(Type::I32, 3_000_001), f.int(Type::I64, 0)];
        let call = f.call(count, &arguments);
        let (first, second) = (f.zext(Type::I64, call), f.result(call, 1));
        f.add(first, second)
    });
    jit.add(&module).unwrap();
    assert_eq!(function::<extern "C" fn() -> u64>(&jit, "f")(), 6_000_001);
}

#[test]
fn the_process_can_be_hidden_but_for_what_lowering_needs() {
    type Rest = extern "C" fn(f64, f64) -> f64;
    let mut settings = JitSettings::default();
    settings.hide_process_symbols = true;
    let jit = Jit::with_settings(settings);
    let importer = module_of::<Rest>("f", Linkage::Export, |f| {
        let (fmod, arguments) = (import::<Rest>(f, "fmod"), [f.param(0), f.param(1)]);
        f.call(fmod, &arguments)
    });
    assert!(jit.add(&importer).unwrap_err().to_string().ends_with("in function `f`: undefined symbol `fmod`"));
    let rest: Rest = add(&jit, "f", |f| {
        let (a, b) = (f.param(0), f.param(1));
        f.frem(a, b)
    });
    assert_eq!(rest(7.5, 2.0), 1.5);
}

#[test]
fn llvm_ir_is_initialized_calls_built_code_and_is_replaced() {
    type Get = extern "C" fn() -> u32;
    let text = r#"
        @count = global i32 0
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]
        declare i32 @base()
        define internal void @start() {
          %base = call i32 @base()
          store i32 %base, ptr @count
          ret void
        }
        define dso_local i32 @step() {
          ret i32 1
        }
        define i32 @next() {
          %count = load i32, ptr @count
          %step = call i32 @step()
          %sum = add i32 %count, %step
          ret i32 %sum
        }"#;
    let (jit, mut module) = (Jit::new(), Module::from_llvm(&host(), text.as_bytes()).unwrap());
    let wrong = module.declare_function("step", &Signature::of::<extern "C" fn() -> u64>(), Linkage::Replaceable);
    assert!(wrong.unwrap_err().to_string().contains("does not have the signature () -> (i64)"));
    module.declare_function("step", &Signature::of::<Get>(), Linkage::Replaceable).unwrap();
    add::<Get>(&jit, "base", |f| f.int(Type::I32, 40));
    assert!(jit.add(&module).unwrap_err().to_string().contains("add_and_initialize"));
    // SAFETY: the module is sound.
    unsafe { jit.add_and_initialize(&module) }.unwrap();
    let next: Get = function(&jit, "next");
    assert_eq!(next(), 41);
    let old = jit.replace(&module_of::<Get>("step", Linkage::Replaceable, |f| f.int(Type::I32, 2))).unwrap();
    // SAFETY: no thread is running it.
    unsafe { old.free() };
    assert_eq!(next(), 42);
}
