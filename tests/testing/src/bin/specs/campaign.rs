//! Measures the tests: makes random single changes to a copy of the specs, and sees what catches each.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use fastrand::Rng;
use frazil_spec::{Span, Spec};
use frazil_testing::Result;
use frazil_testing::trial_build::{self, TrialBuild};

use crate::mutation::{self, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Checker,
    Encodings,
    Rules,
    Survived,
}

/// The seed picks the kind, the target and the change. One that leaves the target's generated code as it was is not
/// a change to that target, and is drawn again.
pub fn run(targets: &[(String, Spec)], seeds: Range<u64>) -> Result<()> {
    let (build, mut counts) = (TrialBuild::new(&format!("mutant{}", seeds.start))?, BTreeMap::new());
    let originals: Vec<_> = targets.iter().map(|(_, spec)| trial_build::source(spec)).collect();
    for source in &originals {
        if let (Fate::Encodings | Fate::Rules, evidence) = test(&build, source, trial_build::frazil_root(), &[""])? {
            return Err(format!("the specs fail as they are:\n{evidence}").into());
        }
    }
    for seed in seeds {
        let (kind, turn) =
            (Kind::ALL[seed as usize % Kind::ALL.len()], seed as usize / Kind::ALL.len() % targets.len());
        let ((root, spec), mut rng, folder) = (&targets[turn], Rng::with_seed(seed), tempfile::tempdir()?);
        let (files, codes, mut changes) = (&spec.sources.files, spec.conditions.concat(), Vec::new());
        for (index, file) in files.iter().enumerate() {
            changes.extend(
                mutation::changes(kind, &file.text, &codes, &mut rng).into_iter().map(|change| (index, change)),
            );
        }
        rng.shuffle(&mut changes);
        for (index, (range, new)) in changes {
            let mut text = files[index].text.clone();
            text.replace_range(range.clone(), &new);
            for (at, file) in files.iter().enumerate() {
                let path = folder.path().join(&file.name);
                std::fs::create_dir_all(path.with_file_name(""))?;
                std::fs::write(path, if at == index { &text } else { &file.text })?;
            }
            let span = Span { file: index, start: range.start, end: range.end };
            let place = spec.sources.locate(span);
            let (fate, evidence) = match trial_build::load(folder.path(), folder.path(), root)?.check(&[&spec.name]) {
                Err(faults) => (Fate::Checker, faults.0),
                Ok(mutant) => match trial_build::source(&mutant[0]) {
                    source if source == originals[turn] => continue,
                    source => test(&build, &source, folder.path(), &[&place, ""])?,
                },
            };
            let [old, new] = [&files[index].text, &text]
                .map(|text| text.lines().nth(spec.sources.line(span) - 1).unwrap_or_default());
            let evidence = evidence.lines().find(|line| line.starts_with("error")).unwrap_or_default();
            println!(
                "{seed} {kind:?} {} {place}: {fate:?}\n  - {}\n  + {}\n  {evidence}",
                spec.name,
                old.trim(),
                new.trim()
            );
            *counts.entry((fate, kind)).or_insert(0) += 1;
            break;
        }
    }
    for fate in [Fate::Checker, Fate::Encodings, Fate::Rules, Fate::Survived] {
        let by_kind = Kind::ALL.map(|kind| (kind, counts.get(&(fate, kind)).copied().unwrap_or(0)));
        println!("{fate:?}: {} {by_kind:?}", by_kind.iter().map(|count| count.1).sum::<u32>());
    }
    Ok(())
}

/// Tests the encodings, and then the rules that each of `filters` picks, until something fails.
fn test(build: &TrialBuild, source: &str, folder: &Path, filters: &[&str]) -> Result<(Fate, String)> {
    build.compile(source)?;
    let rules = filters.iter().map(|&filter| (Fate::Rules, "rules", filter));
    for (fate, kind, filter) in [(Fate::Encodings, "encodings", "")].into_iter().chain(rules) {
        let output = build.run(folder, kind, filter)?;
        if !output.status.success() {
            return Ok((fate, String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()));
        }
    }
    Ok((Fate::Survived, String::new()))
}
