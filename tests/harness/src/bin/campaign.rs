//! `cargo campaign`: runs suites of programs through Frazil and compares them with `llc`'s builds.

use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command};
use frazil_harness::Result;
use frazil_harness::arguments::{self, list, number, strings, switch};
use frazil_harness::campaign::{Campaign, Report};
use frazil_harness::frazil::Frazil;

const SUITES: [&str; 9] =
    ["cases", "operations", "threads", "signatures", "passing", "assembly", "torture", "csmith", "random"];

fn main() -> ExitCode {
    let command = Command::new("cargo campaign")
        .about("Compares Frazil's builds with llc's. FRAZIL names a binary to test, FRAZIL_CACHE the cache.")
        .arg(Arg::new("suite").value_parser(SUITES).num_args(1..).default_values(SUITES))
        .args(arguments::common())
        .arg(Arg::new("filter").long("filter").help("Only the cases whose names hold this"))
        .arg(number("seed", "The first seed").default_value("1"))
        .arg(number(
            "count",
            "How many Csmith programs [default: 1000], signatures in C or IR [2000] or random functions [100000]",
        ))
        .arg(list(
            "clang-level",
            ["O0", "O1", "O2", "O3"],
            "Clang's levels [default: O2 for torture, by seed for csmith]",
        ))
        .arg(number("jobs", "How many programs to work on at once [default: one for each core]"))
        .arg(switch("text", "Also go through assembly text and GNU as"))
        .arg(switch("verbose", "List every failing command, and every program that has no oracle"));
    arguments::exit_code(run(&command.get_matches()))
}

fn run(matches: &ArgMatches) -> Result<bool> {
    let number = |name, default| matches.get_one(name).copied().unwrap_or(default);
    rayon::ThreadPoolBuilder::new().num_threads(number("jobs", 0)).build_global()?;
    let frazil = (!matches.get_flag("prepare")).then(|| Frazil::build("quick")).transpose()?;
    let each_level = |run: &dyn Fn(Option<&str>) -> Result<Report>| match &strings(matches, "clang-level")[..] {
        [] => Ok(vec![run(None)?]),
        levels => levels.iter().map(|level| run(Some(level))).collect::<Result<Vec<_>>>(),
    };
    let mut is_clean = true;
    for target in arguments::targets(matches) {
        let campaign = Campaign {
            levels: strings(matches, "level"),
            flags: strings(matches, "flag"),
            filter: strings(matches, "filter").concat(),
            through_text: matches.get_flag("text"),
            ..Campaign::new(target, frazil.as_ref())
        };
        for suite in strings(matches, "suite") {
            let reports = match suite.as_str() {
                "cases" => vec![campaign.cases()?],
                "operations" => vec![campaign.operations()?],
                "threads" => vec![campaign.threads()?],
                "signatures" => vec![campaign.signatures(number("seed", 1), number("count", 2000))?],
                "passing" => vec![campaign.passing(number("seed", 1), number("count", 2000))?],
                "assembly" => vec![campaign.assembly()?],
                "random" => vec![campaign.random(number("seed", 1), number("count", 100_000))?],
                "csmith" => each_level(&|level| campaign.csmith(number("seed", 1), number("count", 1000), level))?,
                _ => each_level(&|level| campaign.torture(level.unwrap_or("O2")))?,
            };
            for report in reports {
                if matches.get_flag("verbose") {
                    report.without_oracle.iter().for_each(|(name, reason)| println!("No oracle for {name}: {reason}"));
                    report.failures.iter().for_each(|failure| println!("{:?}: {}", failure.fault, failure.command));
                }
                println!("{report}");
                is_clean &= report.is_clean();
            }
        }
    }
    Ok(is_clean)
}
