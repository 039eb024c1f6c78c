//! Prints the benchmark's figures, their ratios to the peers', and the geometric means of the ratios.

use super::{Build, Compiler};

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
    Column { figure: |build| Some(build.code_kilobytes), baseline: Compiler::Llc("O2"), is_speed: false },
    Column { figure: |build| build.run_cost, baseline: Compiler::Llc("O2"), is_speed: false },
];

impl Column {
    /// `builds` are those of one library.
    fn ratio(&self, compiler: Compiler, builds: &[Build]) -> Option<f64> {
        let figure = |compiler| builds.iter().find(|build| build.compiler == compiler).and_then(self.figure);
        let ratio = figure(compiler)? / figure(self.baseline)?;
        Some(if self.is_speed { ratio.recip() } else { ratio })
    }
}

pub fn print_header(run_unit: &str) {
    let run = format!("run {run_unit}");
    let titles = [("compile ms", "speed/O0"), ("peak MiB", "/O0"), ("code KB", "/O2"), (&run, "/O2")];
    print_row("", "", titles.map(|(figure, ratio)| (figure.to_owned(), ratio.to_owned())), "");
}

pub fn print_library(name: &str, builds: &[Build]) {
    for build in builds {
        let cells =
            COLUMNS.map(|column| (cell((column.figure)(build), 1), cell(column.ratio(build.compiler, builds), 2)));
        print_row(name, &build.compiler.name(), cells, "");
    }
    println!();
}

pub fn print_means(compilers: &[Compiler], libraries: &[Vec<Build>]) {
    for &compiler in compilers {
        let cells = COLUMNS.map(|column| {
            let ratios: Vec<_> = libraries.iter().filter_map(|builds| column.ratio(compiler, builds)).collect();
            let mean = ratios.iter().product::<f64>().powf((ratios.len() as f64).recip());
            (String::new(), cell((!ratios.is_empty()).then_some(mean), 2))
        });
        let built = libraries.iter().flatten().filter(|build| build.compiler == compiler).count();
        let remark = if built < libraries.len() { format!("  (only {built} of the programs)") } else { String::new() };
        print_row("geomean", &compiler.name(), cells, &remark);
    }
}

fn cell(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.decimals$}"))
}

fn print_row(library: &str, compiler: &str, cells: [(String, String); 4], remark: &str) {
    let cells = cells.map(|(figure, ratio)| format!("{figure:>12}{ratio:>9}")).concat();
    println!("{library:<8}{compiler:<11}{cells}{remark}");
}
