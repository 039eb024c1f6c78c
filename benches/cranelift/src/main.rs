//! Builds the same functions with Frazil and with Cranelift, and prints a table of how long that and their code take.
//!
//! Each figure is the least CPU time of many rounds, in which the two take turns. An argument picks one size.

mod program;
mod with_cranelift;
mod with_frazil;

use std::hint::black_box;

use crate::program::{Compiled, Program, WORDS};
use crate::with_cranelift::Cranelift;
use crate::with_frazil::Frazil;

/// The instructions of a function, how many different functions make a round, and how many rounds there are.
const SIZES: [(usize, usize, usize); 3] = [(10, 100, 100), (1_000, 10, 30), (100_000, 1, 5)];
/// About how many instructions of functions a timed run calls.
const RUN_INSTRUCTIONS: usize = 1_000_000;
const RUNS: usize = 60;

trait Backend {
    fn new() -> Self;
    /// From the first call of the builder to a pointer that can be called.
    fn compile(&mut self, name: &str, program: &Program) -> Compiled;
}

/// Lowers `least` to the microseconds of CPU time that `work` takes, the kernel's included.
fn measure<T>(least: &mut f64, work: impl FnOnce() -> T) -> T {
    let now = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it only fills `time`.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 * 1e6 + time.tv_nsec as f64 / 1e3
    };
    let (start, result) = (now(), work());
    *least = least.min(now() - start);
    result
}

/// Calls each function again and again, and gives a checksum of all that they compute.
fn run(functions: &[Compiled], calls: usize) -> i64 {
    let mut sum = 0i64;
    for function in functions {
        let mut words: [i64; WORDS] =
            std::array::from_fn(|index| (index as i64 + 1).wrapping_mul(0x1E37_79B9_7F4A_7C15));
        (0..calls as i64)
            .for_each(|call| sum = sum.wrapping_add(black_box(function)(words.as_mut_ptr(), call, 77 - call)));
        sum = words.iter().fold(sum, |sum, word| sum.rotate_left(1) ^ word);
    }
    sum
}

fn main() {
    let only = std::env::args().nth(1).map(|size| size.parse::<usize>().expect("the argument is a size"));
    println!(
        "| Instructions | Frazil, µs | Cranelift, µs | Times as fast | Cranelift before it finalizes, µs | Run time, times Cranelift's |"
    );
    println!("|---|---|---|---|---|---|");
    for (size, count, rounds) in SIZES.into_iter().filter(|size| only.is_none_or(|only| only == size.0)) {
        let programs: Vec<_> = (0..count).map(|seed| Program::new(size, seed as u64)).collect();
        let (mut frazil, mut cranelift, mut unfinalized) = (Frazil::new(), Cranelift::new(), Cranelift::new());
        let ([mut ours, mut theirs, mut defining], mut functions) = ([f64::MAX; 3], [Vec::new(), Vec::new()]);
        for round in 0..rounds {
            let names: Vec<_> = (0..count).map(|index| format!("f{round}_{index}")).collect();
            let named = || names.iter().zip(&programs);
            functions[0] =
                measure(&mut ours, || named().map(|(name, program)| frazil.compile(name, program)).collect());
            functions[1] =
                measure(&mut theirs, || named().map(|(name, program)| cranelift.compile(name, program)).collect());
            measure(&mut defining, || named().for_each(|(name, program)| _ = unfinalized.define(name, program)));
        }
        let mut running = [f64::MAX; 2];
        for _ in 0..RUNS {
            let sums = [0, 1]
                .map(|side| measure(&mut running[side], || run(&functions[side], RUN_INSTRUCTIONS / size / count)));
            assert_eq!(sums[0], sums[1], "the two compute different results");
        }
        let [ours, theirs, defining] = [ours, theirs, defining].map(|time| time / count as f64);
        println!(
            "| {size} | {ours:.1} | {theirs:.1} | {:.1} | {defining:.1} | {:.2} |",
            theirs / ours,
            running[0] / running[1]
        );
    }
}
