//! `cargo spec-test` and `cargo spec-mutate`: tests of the built-in targets' specs that do not rebuild Frazil.

mod campaign;
mod mutation;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::{Command, arg, value_parser};
use frazil_spec::{Project, Spec};
use frazil_testing::Result;
use frazil_testing::trial_build::{self, TrialBuild, frazil_root};

/// The folders of `specs` that describe targets.
fn roots() -> Result<Vec<String>> {
    let names =
        frazil_root().join("specs").read_dir()?.map(|entry| Ok(format!("specs/{}", entry?.file_name().display())));
    let mut roots = names.collect::<Result<Vec<_>>>()?;
    roots.retain(|root| root != "specs/common");
    roots.sort();
    Ok(roots)
}

/// The checked targets that `wanted` names, or all, among those of the projects that `has_use` accepts.
fn targets(wanted: Option<&String>, has_use: impl Fn(&Project) -> bool) -> Result<Vec<(String, Spec)>> {
    let mut found = Vec::new();
    for root in roots()? {
        let project = trial_build::load(frazil_root(), frazil_root(), &root)?;
        let mut names = project.targets();
        names.retain(|name| wanted.is_none_or(|wanted| wanted == name));
        if has_use(&project) && (wanted.is_none() || !names.is_empty()) {
            found.extend(project.check(&names)?.into_iter().map(|spec| (root.clone(), spec)));
        }
    }
    if found.is_empty() { Err("no target has that name and that spec file".into()) } else { Ok(found) }
}

fn test(target: Option<&String>, filter: &str) -> Result<bool> {
    let file = filter.split(':').next().unwrap_or_default();
    let has_file =
        |project: &Project| project.sources().files.iter().any(|known| Path::new(&known.name).ends_with(file));
    let mut has_passed = true;
    for (_, spec) in targets(target, has_file)? {
        let build = TrialBuild::new(&spec.name)?;
        build.compile(&trial_build::source(&spec))?;
        for kind in ["encodings", "rules"] {
            let output = build.run(frazil_root(), kind, filter)?;
            std::io::stdout().write_all(&[output.stderr, output.stdout].concat())?;
            has_passed &= output.status.success();
        }
    }
    Ok(has_passed)
}

fn main() -> ExitCode {
    let target = arg!(--target <NAME> "Only this target");
    let testing = Command::new("test")
        .about("Tests the encodings and the rules of the specs as they are now")
        .args([target.clone(), arg!([PLACE] "A spec file, or FILE:LINE for one entry").default_value("")]);
    let number = |argument: clap::Arg, default| argument.value_parser(value_parser!(u64)).default_value(default);
    let mutating = Command::new("mutate").about("Counts how many random changes to the specs are caught").args([
        target,
        number(arg!(--seed <N> "The first change's seed"), "0"),
        number(arg!(--count <N> "How many changes"), "100"),
    ]);
    let matches = Command::new("specs").subcommand_required(true).subcommands([testing, mutating]).get_matches();
    let result = match matches.subcommand().expect("one is required") {
        ("test", arguments) => {
            test(arguments.get_one("target"), arguments.get_one::<String>("PLACE").expect("it has a default"))
        }
        (_, arguments) => {
            let [seed, count] =
                ["seed", "count"].map(|name| *arguments.get_one::<u64>(name).expect("it has a default"));
            let targets = targets(arguments.get_one("target"), |_| true);
            targets.and_then(|targets| campaign::run(&targets, seed..seed.saturating_add(count))).map(|()| true)
        }
    };
    match result {
        Ok(has_passed) => ExitCode::from(u8::from(!has_passed)),
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
