//! Adding, replacing and freeing, also while other threads run the code.

use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering};

use frazil::{Jit, JitSettings, Linkage, Module, Signature, Type};

use crate::support::{Random, add, define, free, function, host, import, mappings, module_of};

type Get = extern "C" fn() -> u32;

fn constant(name: &str, linkage: Linkage, number: u32) -> Module {
    module_of::<Get>(name, linkage, |f| f.int(Type::I32, number.into()))
}

fn caller(jit: &Jit, name: &str, callee: &str) -> Get {
    add(jit, name, |f| {
        let callee = import::<Get>(f, callee);
        let result = f.call(callee, &[]);
        f.add(result, 1000)
    })
}

/// Whether a function that is added now lies at `address`, as it does if that is the only gap.
fn is_free(jit: &Jit, address: usize) -> bool {
    jit.add(&constant("probe", Linkage::Export, 0)).unwrap();
    let found = jit.address("probe").unwrap().addr();
    free(jit, "probe");
    found == address
}

#[test]
fn a_module_is_freed_function_by_function() {
    let (jit, mut module, signature) = (Jit::new(), Module::new(&host()), Signature::of::<Get>());
    let leaf = define(&mut module, ("leaf", Linkage::Export), &signature, |f| f.int(Type::I32, 1));
    define(&mut module, ("alone", Linkage::Export), &signature, |f| f.int(Type::I32, 2));
    define(&mut module, ("user", Linkage::Export), &signature, |f| f.call(leaf, &[]));
    jit.add(&module).unwrap();
    let ([leaf, alone], outer) =
        (["leaf", "alone"].map(|name| jit.address(name).unwrap().addr()), caller(&jit, "outer", "user"));
    free(&jit, "leaf");
    free(&jit, "user");
    assert!(!is_free(&jit, leaf) && jit.address("leaf").is_err());
    assert_eq!(outer(), 1001);
    free(&jit, "alone");
    assert!(is_free(&jit, alone));
    free(&jit, "outer");
    assert!(is_free(&jit, leaf));
}

#[test]
fn functions_that_call_each_other_are_freed() {
    for linkage in [Linkage::Export, Linkage::Replaceable] {
        let (jit, mut module, signature) = (Jit::new(), Module::new(&host()), Signature::of::<Get>());
        let second = module.declare_function("second", &signature, linkage).unwrap();
        let first = define(&mut module, ("first", linkage), &signature, |f| f.call(second, &[]));
        define(&mut module, ("second", linkage), &signature, |f| f.call(first, &[]));
        jit.add(&module).unwrap();
        let start = jit.address("first").unwrap().addr().min(jit.address("second").unwrap().addr());
        free(&jit, "first");
        free(&jit, "second");
        assert!(is_free(&jit, start));
        jit.add(&module).unwrap();
    }
}

#[test]
fn a_failed_add_changes_nothing() {
    let (jit, mut module, signature) = (Jit::new(), Module::new(&host()), Signature::of::<Get>());
    jit.add(&constant("old", Linkage::Replaceable, 1)).unwrap();
    let top = add::<Get>(&jit, "top", |f| f.int(Type::I32, 0)) as usize;
    free(&jit, "top");
    let lost = module.declare_function("lost", &signature, Linkage::Import).unwrap();
    define(&mut module, ("old", Linkage::Replaceable), &signature, |f| f.int(Type::I32, 2));
    define(&mut module, ("new", Linkage::Replaceable), &signature, |f| f.call(lost, &[]));
    assert!(jit.replace(&module).unwrap_err().to_string().ends_with("in function `new`: undefined symbol `lost`"));
    assert!(jit.address("new").is_err() && is_free(&jit, top));
    assert_eq!(function::<Get>(&jit, "old")(), 1);
}

#[test]
fn callers_reach_new_code_while_they_run() {
    let (jit, is_done, running) = (Jit::new(), AtomicBool::new(false), RwLock::new(()));
    jit.add(&constant("version", Linkage::Replaceable, 0)).unwrap();
    let (direct, outer) = (function::<Get>(&jit, "version"), caller(&jit, "outer", "version"));
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let mut last = 0;
                while !is_done.load(Ordering::Relaxed) {
                    let guard = running.read().unwrap();
                    for version in (0..200).flat_map(|_| [direct(), outer() - 1000]) {
                        assert!((last..=500).contains(&version), "{version} after {last}");
                        last = version;
                    }
                    drop(guard);
                    std::thread::yield_now();
                }
            });
        }
        for version in 1..=500 {
            let old = jit.replace(&constant("version", Linkage::Replaceable, version)).unwrap();
            is_done.store(version == 500 || direct() != version, Ordering::Relaxed);
            assert_eq!((direct(), outer()), (version, version + 1000));
            drop(running.write().unwrap());
            // SAFETY: every call that began before the replacement has ended.
            unsafe { old.free() };
        }
    });
}

#[test]
fn functions_of_all_sizes_come_and_go_on_several_threads() {
    let jit = &Jit::new();
    let work = |thread: u64| {
        let (random, mut live) = (&mut Random::new(thread), Vec::<(String, Get, u32)>::new());
        for round in 0..300 {
            if live.len() > random.below(60) {
                free(jit, &live.swap_remove(random.below(live.len())).0);
            }
            let (name, steps) = (format!("f{thread}.{round}"), 1 << random.below(8));
            // The padding makes the heap grow by several chunks.
            let padding = frazil::Data::zeroed(1 << random.below(19));
            let made = add(jit, &name, |f| {
                let padding = f.module().add_data(padding).unwrap();
                let (zeros, start) = (f.address_of(padding), f.int(Type::I32, round.into()));
                (0..steps).fold(start, |sum, _| {
                    let zero = f.load(Type::I8, zeros, 0);
                    let zero = f.zext(Type::I32, zero);
                    let sum = f.add(sum, zero);
                    f.add(sum, 1)
                })
            });
            live.push((name, made, round + steps));
            live.iter().for_each(|(name, made, expected)| assert_eq!(made(), *expected, "{name}"));
        }
    };
    std::thread::scope(|scope| (1..=3).for_each(|thread| drop(scope.spawn(move || work(thread)))));
}

fn from_llvm(text: &str) -> Module {
    Module::from_llvm(&host(), text.as_bytes()).unwrap()
}

/// A module whose function gives the address of its own thread-local of 5 MiB.
fn with_thread_local(name: &str) -> Module {
    from_llvm(&format!(
        "@own = internal thread_local global [5242880 x i8] zeroinitializer\ndefine ptr @{name}() {{ ret ptr @own }}"
    ))
}

#[test]
fn more_modules_have_thread_locals_than_a_process_has_keys() {
    let jit = Jit::new();
    (0..1100).for_each(|number| jit.add(&with_thread_local(&format!("f{number}"))).unwrap());
    let [first, last] = ["f0", "f1099"].map(|name| function::<extern "C" fn() -> usize>(&jit, name));
    assert!(first() == first() && first() != last());
}

#[test]
fn copies_of_thread_locals_go_with_their_thread_or_their_module() {
    let (jit, module) = (Jit::new(), with_thread_local("f"));
    let size = || mappings().iter().map(|mapping| mapping.0.len() as u64).sum::<u64>();
    let before = size();
    jit.add(&with_thread_local("kept")).unwrap();
    let kept = function::<extern "C" fn() -> usize>(&jit, "kept");
    for _ in 0..700 {
        std::thread::spawn(move || kept()).join().unwrap();
        jit.add(&module).unwrap();
        // SAFETY: the address is that of this thread's copy.
        assert_eq!(unsafe { function::<extern "C" fn() -> *mut u8>(&jit, "f")().replace(1) }, 0);
        free(&jit, "f");
    }
    // Either leak would take 3.4 GiB. The other tests have mappings too.
    assert!(size() < before + (3 << 30));
}

#[test]
fn a_weak_function_replaces_a_replaceable_one() {
    let jit = Jit::new();
    jit.add(&constant("f", Linkage::Replaceable, 1)).unwrap();
    let weak = from_llvm("define linkonce_odr i32 @f() { ret i32 2 }");
    jit.add(&weak).unwrap();
    assert_eq!(function::<Get>(&jit, "f")(), 1);
    drop(jit.replace(&weak).unwrap());
    assert_eq!(function::<Get>(&jit, "f")(), 2);
}

#[test]
fn assembly_text_finds_the_names_that_an_import_would() {
    let mut settings = JitSettings::default();
    settings.hide_process_symbols = true;
    let jit = Jit::with_settings(settings);
    let naming = |name| {
        from_llvm(&format!(
            "module asm \".data; word: .dc.a {name}\"\n@word = external hidden global ptr
             define i32 @call() {{ %f = load ptr, ptr @word %n = call i32 %f() ret i32 %n }}"
        ))
    };
    assert!(jit.add(&naming("getpid")).unwrap_err().to_string().ends_with("undefined symbol `getpid`"));
    jit.add(&constant("seven", Linkage::Export, 7)).unwrap();
    jit.add(&naming("seven")).unwrap();
    assert_eq!(function::<Get>(&jit, "call")(), 7);
}
