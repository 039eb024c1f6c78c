//! Generates modules of awkward shapes in two sizes, and prints how Frazil's time and memory grow between them.

use std::path::PathBuf;

use super::measure::Cost;
use super::{Benchmark, Compiler};
use crate::process::Run;
use crate::toolchain::{PEER_LLVM, llvm};
use crate::{Result, cache};

const SIZES: [usize; 2] = [5_000, 50_000];
/// The most that time and memory may grow by, from one size to the next.
const BOUND: f64 = 15.0;

pub struct Shape {
    pub name: &'static str,
    /// IR text with about this many instructions, blocks or values.
    generate: fn(usize) -> String,
}

pub const SHAPES: [Shape; 13] = [
    Shape { name: "block", generate: one_block },
    Shape { name: "branches", generate: branches },
    Shape { name: "live-values", generate: |size| live_values(size, false) },
    Shape { name: "live-across-blocks", generate: |size| live_values(size, true) },
    Shape { name: "loop-nest", generate: loop_nest },
    Shape { name: "irreducible", generate: irreducible },
    Shape { name: "copies", generate: copies },
    Shape { name: "switch", generate: switch },
    Shape { name: "phis", generate: phis },
    Shape { name: "addresses", generate: addresses },
    Shape { name: "functions", generate: functions },
    Shape { name: "globals", generate: globals },
    Shape { name: "initializer", generate: initializer },
];

impl Benchmark<'_> {
    /// Prints a row for each shape and level, and returns whether all compiled within the bound.
    pub fn growth(&self, shapes: &[&Shape]) -> Result<bool> {
        let [small, large] = SIZES;
        println!("\n{}: growth from {small} to {large}; the bound is {BOUND}", self.target.name);
        println!("{:<24}{:>10}{:>10}{:>7}{:>10}{:>10}{:>7}", "", "ms", "ms", "ratio", "MiB", "MiB", "ratio");
        let mut all_within = true;
        for shape in shapes {
            let inputs = [self.growth_input(shape, small)?, self.growth_input(shape, large)?];
            for level in self.levels.iter().filter(|_| self.frazil.is_some()) {
                print!("{:<20}{level:<4}", shape.name);
                let [small, large] = inputs.each_ref().map(|input| {
                    let mut frazil =
                        self.command(Compiler::Frazil(level), PEER_LLVM, input, &input.with_extension("o"));
                    Cost::of(
                        frazil.arg(format!("-mtriple={}", self.target.triple)).args(self.target.llc_flags),
                        self.runs,
                    )
                });
                let remark = match (small?, large?) {
                    (Ok(small), Ok(large)) => {
                        let figures = [(small.milliseconds, large.milliseconds), (small.mebibytes, large.mebibytes)];
                        figures
                            .iter()
                            .for_each(|(small, large)| print!("{small:>10.1}{large:>10.1}{:>7.1}", large / small));
                        figures
                            .iter()
                            .any(|(small, large)| large / small > BOUND)
                            .then(|| "  OVER THE BOUND".to_owned())
                    }
                    (Err(failure), _) | (_, Err(failure)) => Some(format!("  FAILED: {failure}")),
                };
                all_within &= remark.is_none();
                println!("{}", remark.unwrap_or_default());
            }
        }
        Ok(all_within)
    }

    fn growth_input(&self, shape: &Shape, size: usize) -> Result<PathBuf> {
        let path = cache::directory("benchmark/growth")?.join(format!("{}-{size}.ll", shape.name));
        let (text, bitcode) = (cache::store(path.clone(), &(shape.generate)(size))?, path.with_extension("bc"));
        // LLVM's verifier is itself quadratic on some shapes.
        let verify = (size > SIZES[0]).then_some("-disable-verify");
        llvm("llvm-as", PEER_LLVM).args(verify).arg(text).arg("-o").arg(&bitcode).require()?;
        Ok(bitcode)
    }
}

/// The text of `piece(index, index + 1)` for each index below `count`.
fn repeat(count: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| piece(index, index + 1)).collect()
}

fn function(body: &str) -> String {
    format!("declare void @outside()\ndefine i32 @shape(i32 %x0, ptr %p0) {{\nentry:\n{body}}}\n")
}

fn one_block(size: usize) -> String {
    let steps = size / 5;
    let body = repeat(steps, |i, next| {
        format!(
            "%p{next} = getelementptr i32, ptr %p0, i32 {i}\n%a{i} = load i32, ptr %p{next}\n\
             %b{i} = mul i32 %a{i}, %x{i}\n%x{next} = xor i32 %b{i}, {i}\nstore i32 %x{next}, ptr %p{next}\n"
        )
    });
    function(&format!("{body}ret i32 %x{steps}\n"))
}

/// A chain of conditional calls, each of which may also leave.
fn branches(size: usize) -> String {
    let steps = size / 2;
    let body = repeat(steps, |i, next| {
        format!(
            "%c{i} = icmp ult i32 %x{i}, {next}\nbr i1 %c{i}, label %then{i}, label %join{next}\n\
             then{i}:\ncall void @outside()\n%y{i} = load i32, ptr %p0\n%d{i} = icmp eq i32 %y{i}, 0\n\
             br i1 %d{i}, label %leave, label %join{next}\n\
             join{next}:\n%x{next} = phi i32 [%x{i}, %join{i}], [%y{i}, %then{i}]\n"
        )
    });
    function(&format!("br label %join0\njoin0:\n{body}ret i32 %x{steps}\nleave:\nret i32 0\n"))
}

/// Values that all live across a call. With `in_blocks`, each is then used in a block of its own.
fn live_values(size: usize, in_blocks: bool) -> String {
    let loads = repeat(size, |i, _| format!("%v{i} = load volatile i32, ptr %p0\n"));
    let uses = repeat(size, |i, next| {
        let branch = format!("%c{i} = icmp eq i32 %x{next}, 0\nbr i1 %c{i}, label %leave, label %b{i}\nb{i}:\n");
        format!("%x{next} = sub i32 %v{i}, %x{i}\n{}", if in_blocks { &branch } else { "" })
    });
    function(&format!("{loads}call void @outside()\n{uses}ret i32 %x{size}\nleave:\nret i32 0\n"))
}

fn loop_nest(size: usize) -> String {
    let depth = size / 2;
    let heads = repeat(depth, |i, next| {
        format!("br label %head{next}\nhead{next}:\n%i{next} = phi i32 [0, %head{i}], [%n{next}, %latch{next}]\n")
    });
    let latches = repeat(depth, |i, _| {
        let (level, outer) = (depth - i, depth - i - 1);
        format!(
            "latch{level}:\nstore volatile i32 %i{level}, ptr %p0\n%n{level} = add i32 %i{level}, 1\n\
             %c{level} = icmp ult i32 %n{level}, %x0\nbr i1 %c{level}, label %head{level}, label %latch{outer}\n"
        )
    });
    function(&format!("br label %head0\nhead0:\n{heads}br label %latch{depth}\n{latches}latch0:\nret i32 0\n"))
}

/// A row of blocks that is entered at both ends and walked both ways. Each end uses a value.
fn irreducible(size: usize) -> String {
    let (last, end) = (size, size + 1);
    let row = repeat(size, |i, next| {
        format!("b{next}:\n%c{i} = load volatile i1, ptr %p0\nbr i1 %c{i}, label %b{}, label %b{i}\n", next + 1)
    });
    function(&format!(
        "%x1 = load volatile i32, ptr %p0\n%c = icmp eq i32 %x0, 0\nbr i1 %c, label %b1, label %b{last}\n\
         {row}b0:\nret i32 %x0\nb{end}:\nret i32 %x1\n"
    ))
}

/// Each phi is a copy of the one before, and they are used from the last to the first.
fn copies(size: usize) -> String {
    let chain = repeat(size, |i, next| format!("br label %b{next}\nb{next}:\n%x{next} = phi i32 [%x{i}, %b{i}]\n"));
    let uses = repeat(size, |i, _| format!("store i32 %x{}, ptr %p0\n", size - i));
    function(&format!("br label %b0\nb0:\n{chain}{uses}ret i32 0\n"))
}

/// Dense cases, then sparse ones, which all meet in one phi.
fn switch(size: usize) -> String {
    let cases = repeat(size, |i, _| format!("i32 {}, label %case{i}\n", if i < size / 2 { i } else { i * 1009 }));
    let blocks = repeat(size, |i, _| format!("case{i}:\n%v{i} = mul i32 %x0, {i}\nbr label %join\n"));
    let incoming = repeat(size, |i, _| format!(", [%v{i}, %case{i}]"));
    function(&format!(
        "switch i32 %x0, label %join [\n{cases}]\n{blocks}\
         join:\n%r = phi i32 [0, %entry]{incoming}\nret i32 %r\n"
    ))
}

/// A loop that rotates all its values.
fn phis(size: usize) -> String {
    let phis = repeat(size, |i, next| format!("%v{i} = phi i32 [{i}, %entry], [%v{}, %loop]\n", next % size));
    function(&format!(
        "br label %loop\nloop:\n{phis}%c = icmp eq i32 %v0, %x0\nbr i1 %c, label %leave, label %loop\n\
         leave:\nret i32 %v1\n"
    ))
}

/// Each address is an offset from the last, and each is used.
fn addresses(size: usize) -> String {
    let body =
        repeat(size, |i, next| format!("%p{next} = getelementptr i8, ptr %p{i}, i32 4\nstore i32 %x0, ptr %p{next}\n"));
    function(&format!("{body}ret i32 0\n"))
}

fn functions(size: usize) -> String {
    let definitions = repeat(size, |i, next| {
        format!("define i32 @f{i}(i32 %x) {{\n%y = call i32 @f{next}(i32 %x)\n%z = add i32 %y, %x\nret i32 %z\n}}\n")
    });
    format!("{definitions}declare i32 @f{size}(i32)\n")
}

fn globals(size: usize) -> String {
    let variables = repeat(size, |i, next| format!("@g{i} = global ptr @g{}\n", next % size));
    variables + &function(&(repeat(size, |i, _| format!("store ptr %p0, ptr @g{i}\n")) + "ret i32 0\n"))
}

fn initializer(size: usize) -> String {
    let entry = "{ i32, ptr, [2 x double] }";
    let entries = repeat(size, |i, _| {
        format!(
            "{entry} {{ i32 {i}, ptr getelementptr (i8, ptr @table, i32 {i}), \
             [2 x double] [double {i}.0, double 0.5] }},\n"
        )
    });
    format!("@table = global [{} x {entry}] [\n{entries}{entry} zeroinitializer]\n", size + 1)
}
