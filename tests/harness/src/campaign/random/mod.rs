//! Random programs in IR, which reach what C does not. Their oracle is the IR's interpreter.
//!
//! A seed makes a group of functions, each of which may call those before it, and a test that calls them all. They
//! mix their values into a hash and change an area of memory, and the test prints both. No group depends on another.
//! A program that fails is reduced, and left in the cache.

mod body;
mod function;
mod operations;
mod oracle;
mod reduce;
mod types;

use std::fs;
use std::ops::Range;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use fastrand::Rng;

use self::body::Body;
pub use self::types::Type;
use super::case::{Case, Linking, Oracle, Program};
use super::check::check;
use super::report::{Failure, Report};
use crate::toolchain::Target;
use crate::{Result, cache};

pub const FUNCTIONS_PER_SEED: usize = 4;
pub const SEEDS_PER_PROGRAM: u64 = 50;
/// A pointer lies this far into the area at most, and an access as far again from it.
const POINTER_RANGE: u32 = 32;
const LARGEST_ACCESS: u32 = 64;
const AREA_BYTES: u32 = 2 * POINTER_RANGE + LARGEST_ACCESS;
/// The values of a group have distinct names, so that reducing can replace them as text.
const NAMES_PER_FUNCTION: usize = 10_000;
/// Reducing takes seconds, so one run does it only this often.
const MOST_REDUCTIONS: usize = 2;

/// The functions of one seed, and `@test.SEED`.
fn group(seed: u64, target: &Target) -> String {
    let (mut rng, mut signatures, mut text) = (Rng::with_seed(seed), Vec::new(), String::new());
    for index in 0..FUNCTIONS_PER_SEED {
        // Only the first two are called by others, which keeps the runs short.
        let callees = if index < 2 { Vec::new() } else { signatures[..2].to_vec() };
        let (signature, definition) = function::generate(
            rng.fork(),
            format!("f{seed}.{index}"),
            (index + 1) * NAMES_PER_FUNCTION,
            target,
            callees,
        );
        signatures.push(signature);
        text += &definition;
    }
    let mut test = Body::new(rng, Vec::new(), Vec::new());
    test.line("call void @begin()".into());
    for signature in signatures.iter().chain(&signatures) {
        let result = test.call(signature, "");
        test.mix(result);
    }
    test.publish_hash();
    text + &format!("define void @test.{seed}() {{\n{}  call void @end(i32 {seed})\n  ret void\n}}\n", test.lines)
}

pub fn program(seeds: &[u64], target: &Target) -> String {
    let mut rng = Rng::with_seed(0);
    let initial: String = (0..AREA_BYTES).map(|_| format!("\\{:02X}", rng.u8(..))).collect();
    let groups: String = seeds.iter().map(|&seed| group(seed, target)).collect();
    let calls: String = seeds.iter().map(|seed| format!("  call void @test.{seed}()\n")).collect();
    let (layout, words) = (target.data_layout, AREA_BYTES / 4);
    // The lines that are indented by a tab are not reduced.
    format!(
        r#"target datalayout = "{layout}"
{groups}@area = global [{AREA_BYTES} x i8] zeroinitializer, align 16
@initial = constant [{AREA_BYTES} x i8] c"{initial}"
@hash = global i64 0, align 8
@format = constant [14 x i8] c"%x %llx %x \0A\00\00"
declare i32 @printf(ptr, ...)
define void @begin() {{
	call void @llvm.memcpy.p0.p0.i32(ptr @area, ptr @initial, i32 {AREA_BYTES}, i1 false)
	store i64 0, ptr @hash
	ret void
}}
define void @end(i32 %seed) {{
entry:
	br label %loop
loop:
	%index = phi i32 [0, %entry], [%next, %loop]
	%before = phi i32 [0, %entry], [%sum, %loop]
	%place = getelementptr i32, ptr @area, i32 %index
	%word = load i32, ptr %place
	%stirred = mul i32 %before, 31
	%sum = add i32 %stirred, %word
	%next = add i32 %index, 1
	%is_last = icmp eq i32 %next, {words}
	br i1 %is_last, label %done, label %loop
done:
	%hash = load i64, ptr @hash
	call i32 (ptr, ...) @printf(ptr @format, i32 %seed, i64 %hash, i32 %sum)
	ret void
}}
define i32 @main() {{
{calls}	ret i32 0
}}
"#
    )
}

/// What the programs of one run share.
pub struct Trial<'a> {
    pub target: &'a Target,
    pub reductions: AtomicUsize,
}

impl Trial<'_> {
    /// Checks the program of `seeds` with each command, which is named by its level.
    pub fn run(&self, seeds: Range<u64>, builds: &[(&str, impl Fn() -> Command)]) -> Result<Report> {
        let (name, seeds) = (seeds.start.to_string(), Vec::from_iter(seeds));
        let linking = if (seeds[0] / SEEDS_PER_PROGRAM).is_multiple_of(2) { Linking::Pic } else { Linking::Static };
        let (text, mut report) = (program(&seeds, self.target), Report::default());
        let expected = match oracle::interpret(&text) {
            Ok(expected) => expected,
            Err(reason) => return Err(format!("the program of seed {name} has no meaning: {reason}").into()),
        };
        report.programs = 1;
        for (level, frazil) in builds {
            let attempt = |name: &str, text: &str, expected| {
                self.check(&format!("{name}-{level}"), text, expected, linking, frazil())
            };
            let mut failure = attempt(&name, &text, expected.clone())?;
            if let Some(first) =
                failure.as_ref().filter(|_| self.reductions.fetch_add(1, Ordering::Relaxed) < MOST_REDUCTIONS)
            {
                let name = format!("{name}-reduced");
                let again =
                    |text: &str| oracle::interpret(text).map_or(Ok(None), |expected| attempt(&name, text, expected));
                let fails = |text: &str| Ok(again(text)?.is_some_and(|other| other.is_like(first)));
                let fewest = reduce::seeds(&seeds, |seeds| fails(&program(seeds, self.target)))?;
                failure = again(&reduce::lines(&program(fewest, self.target), fails)?)?.or(failure);
            }
            report.record(failure);
        }
        Ok(report)
    }

    /// A source that passes is not kept: it is quicker to make than to store.
    fn check(
        &self,
        name: &str,
        text: &str,
        output: String,
        linking: Linking,
        frazil: Command,
    ) -> Result<Option<Failure>> {
        let source = cache::directory(&format!("random/{}", self.target.name))?.join(format!("{name}.ll"));
        let case = Case { linking, ..Case::new(name.to_owned(), cache::store(source, text)?) };
        let program = Program::new("random", &case, self.target)?;
        let failure = check(&program, &Oracle { output, cpu_time: Duration::ZERO }, frazil, "failed", false)?;
        if failure.is_none() {
            fs::remove_file(&case.source)?;
        }
        Ok(failure)
    }
}
