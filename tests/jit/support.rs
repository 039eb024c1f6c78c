#![allow(dead_code, reason = "each test program uses a part")]

use std::ops::Range;

use frazil::{ExternFn, FunctionBuilder, Jit, Linkage, Module, Signature, Target, Value};

/// This computer, with Frazil's own checks on.
pub fn host() -> Target {
    Target::host().unwrap().with_verifier(true)
}

/// Defines a function whose last block returns what `body` gives.
pub fn define(
    module: &mut Module,
    (name, linkage): (&str, Linkage),
    signature: &Signature,
    body: impl FnOnce(&mut FunctionBuilder<'_>) -> Value,
) -> frazil::FunctionId {
    let id = module.declare_function(name, signature, linkage).unwrap();
    let mut f = module.define_function(id).unwrap();
    let result = body(&mut f);
    f.ret(&[result]);
    f.finish().unwrap();
    id
}

/// A module of one function.
pub fn module_of<F: ExternFn>(
    name: &str,
    linkage: Linkage,
    body: impl FnOnce(&mut FunctionBuilder<'_>) -> Value,
) -> Module {
    let mut module = Module::new(&host());
    define(&mut module, (name, linkage), &Signature::of::<F>(), body);
    module
}

pub fn function<F: ExternFn>(jit: &Jit, name: &str) -> F {
    // SAFETY: the tests build sound functions, and call none that they have freed.
    unsafe { jit.function(name) }.unwrap()
}

/// Adds one function to `jit`.
pub fn add<F: ExternFn>(jit: &Jit, name: &str, body: impl FnOnce(&mut FunctionBuilder<'_>) -> Value) -> F {
    jit.add(&module_of::<F>(name, Linkage::Export, body)).unwrap();
    function(jit, name)
}

pub fn import<F: ExternFn>(f: &mut FunctionBuilder<'_>, name: &str) -> frazil::FunctionId {
    f.module().declare_function(name, &Signature::of::<F>(), Linkage::Import).unwrap()
}

pub fn free(jit: &Jit, name: &str) {
    // SAFETY: the tests free only what no thread runs.
    unsafe { jit.remove(name).unwrap().free() }
}

/// Each of the process's mappings, with its permissions.
pub fn mappings() -> Vec<(Range<usize>, String)> {
    let mapping = |line: &str| {
        let words: Vec<_> =
            line.split([' ', '-']).take(2).map(|bound| u64::from_str_radix(bound, 16).unwrap() as usize).collect();
        (words[0]..words[1], line.split(' ').nth(1).unwrap()[..3].to_owned())
    };
    std::fs::read_to_string("/proc/self/maps").unwrap().lines().map(mapping).collect()
}

pub fn permissions(address: usize) -> String {
    mappings().into_iter().find(|mapping| mapping.0.contains(&address)).unwrap().1
}

/// A xorshift generator.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1)
    }

    pub fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    pub fn below(&mut self, limit: usize) -> usize {
        ((self.next() >> 16) % limit as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}
