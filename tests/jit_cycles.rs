//! A million functions are added, called and freed on two threads, and the process does not grow. The test has a
//! process to itself. `CYCLES` sets another number.

#[path = "jit/support.rs"]
mod support;

use std::sync::Barrier;

use frazil::{Jit, Linkage, Module, Signature, Target};

use crate::support::{define, free, function, import, mappings};

type Step = extern "C" fn(u32) -> u32;

extern "C" fn double(number: u32) -> u32 {
    2 * number
}

/// The number of mappings, the bytes that they span, and the resident bytes.
fn footprint() -> [usize; 3] {
    let (mappings, status) = (mappings(), std::fs::read_to_string("/proc/self/status").unwrap());
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB")).unwrap();
    [mappings.len(), mappings.iter().map(|mapping| mapping.0.len()).sum(), 1024 * resident.parse::<usize>().unwrap()]
}

/// Every other function makes a call, and so has an unwind table. Each is freed some cycles after it was added.
fn cycle(jit: &Jit, target: &Target, names: &[String], round: u32) {
    let (name, mut module) = (&names[round as usize % names.len()], Module::new(target));
    if round as usize >= names.len() {
        free(jit, name);
    }
    let linkage = if round.is_multiple_of(5) { Linkage::Replaceable } else { Linkage::Export };
    define(&mut module, (name, linkage), &Signature::of::<Step>(), |f| {
        let (double, argument) = (import::<Step>(f, "double"), f.param(0));
        let doubled = if round.is_multiple_of(2) { f.call(double, &[argument]) } else { f.add(argument, argument) };
        f.add(doubled, round)
    });
    jit.add(&module).unwrap();
    assert_eq!(function::<Step>(jit, name)(4), round + 8);
}

#[test]
fn memory_and_mappings_stay_flat() {
    let rounds = std::env::var("CYCLES").map_or(1_000_000, |cycles| cycles.parse().unwrap()) / 2u32;
    let (jit, target, barrier) = (Jit::new(), Target::host().unwrap(), Barrier::new(2));
    jit.define_function("double", double as Step).unwrap();
    let work = |thread| {
        let names: Vec<_> = (0..7).map(|index| format!("f{thread}.{index}")).collect();
        [0..rounds / 10, rounds / 10..rounds].map(|rounds| {
            rounds.for_each(|round| cycle(&jit, &target, &names, round));
            barrier.wait();
            let footprint = footprint();
            barrier.wait();
            footprint
        })
    };
    let [early, late] = std::thread::scope(|scope| {
        scope.spawn(|| work(1));
        work(0)
    });
    println!("mappings, their bytes and resident bytes: {early:?} after a tenth, {late:?} at the end");
    assert_eq!(late[0], early[0]);
    // One byte lost in each cycle would be more than this.
    let is_flat = |measure: usize| late[measure] <= early[measure] + (512 << 10);
    assert!(is_flat(1));
    // The resident bytes of an emulated process include the emulator's translation of all code that it ever ran.
    assert!(is_flat(2) || std::env::var_os("EMULATED").is_some());
}
