//! Prints the benchmark's figures, their ratios to the peers', and the geometric means of the ratios.

use super::plot::Point;
use super::{Build, Compiler, Failures};

/// A measured figure, and the peer whose figure it is compared with.
struct Column {
    figure: fn(&Build) -> Option<f64>,
    baseline: Compiler<'static>,
    /// The ratio is the baseline's figure over this one.
    is_speed: bool,
}

const COMPILE_TIME: fn(&Build) -> Option<f64> = |build| Some(build.cost.milliseconds);

const COLUMNS: [Column; 4] = [
    Column { figure: COMPILE_TIME, baseline: Compiler::Llc("O0"), is_speed: true },
    Column { figure: |build| Some(build.cost.mebibytes), baseline: Compiler::Llc("O0"), is_speed: false },
    Column { figure: |build| build.code_kilobytes, baseline: Compiler::Llc("O2"), is_speed: false },
    Column { figure: |build| build.run_cost, baseline: Compiler::Llc("O2"), is_speed: false },
];

impl Column {
    /// `builds` are those of one library.
    fn ratio(&self, compiler: Compiler, builds: &[Build]) -> Option<f64> {
        let figure = |compiler| builds.iter().find(|build| build.compiler == compiler).and_then(self.figure);
        let ratio = figure(compiler)? / figure(self.baseline)?;
        Some(if self.is_speed { ratio.recip() } else { ratio })
    }

    fn mean(&self, compiler: Compiler, libraries: &[Vec<Build>]) -> Option<f64> {
        geometric_mean(&libraries.iter().filter_map(|builds| self.ratio(compiler, builds)).collect::<Vec<_>>())
    }
}

pub fn print_header(run_unit: &str) {
    let run = format!("run {run_unit}");
    let titles = [("compile ms", "speed/O0"), ("peak MiB", "/O0"), ("code KB", "/O2"), (&run, "/O2")];
    print_row("", "", titles.map(|(figure, ratio)| (figure.to_owned(), ratio.to_owned())), "");
}

/// Prints the failures, drops their builds and prints the rest. Returns whether only TPDE failed, if any did.
pub fn print_library(name: &str, builds: &mut Vec<Build>, failures: &Failures) -> bool {
    for (compiler, failure) in failures {
        println!("{name:<8}{:<11} FAILED: {failure}", compiler.name());
        builds.retain(|build| build.compiler != *compiler);
    }
    for build in &*builds {
        let cells =
            COLUMNS.map(|column| (cell((column.figure)(build), 1), cell(column.ratio(build.compiler, builds), 2)));
        print_row(name, &build.compiler.name(), cells, "");
    }
    println!();
    failures.iter().all(|failure| failure.0 == Compiler::Tpde)
}

pub fn print_means(compilers: &[Compiler], libraries: &[Vec<Build>]) {
    for &compiler in compilers {
        let cells = COLUMNS.map(|column| (String::new(), cell(column.mean(compiler, libraries), 2)));
        let built = libraries.iter().flatten().filter(|build| build.compiler == compiler).count();
        let remark = if built < libraries.len() { format!("  (only {built} of the programs)") } else { String::new() };
        print_row("geomean", &compiler.name(), cells, &remark);
    }
}

/// The means of compile speed and run time, for each compiler that has both.
pub fn points(compilers: &[Compiler], libraries: &[Vec<Build>]) -> Vec<Point> {
    let [speed, .., run_time] = &COLUMNS;
    let point = |&compiler: &Compiler| {
        Some((compiler.name(), speed.mean(compiler, libraries)?, run_time.mean(compiler, libraries)?))
    };
    compilers.iter().filter_map(point).collect()
}

pub fn geometric_mean(ratios: &[f64]) -> Option<f64> {
    (!ratios.is_empty()).then(|| ratios.iter().product::<f64>().powf((ratios.len() as f64).recip()))
}

pub fn cell(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.decimals$}"))
}

fn print_row(library: &str, compiler: &str, cells: [(String, String); 4], remark: &str) {
    let cells = cells.map(|(figure, ratio)| format!("{figure:>12}{ratio:>9}")).concat();
    println!("{library:<8}{compiler:<11}{cells}{remark}");
}
