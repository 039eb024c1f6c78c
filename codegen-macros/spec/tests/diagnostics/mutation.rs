//! Seeded damage to specs. Each mutant must give a well-formed report, or else code and samples.
//!
//! `MUTANTS` and `SEED` in the environment make a longer or another run. With `SURVIVORS` naming a folder, mutations
//! that pass the checker build on each other and the result is left there, for `rustc` to try.

use std::fs;
use std::path::{Path, PathBuf};

use frazil_spec::{File, Project, generate, samples};

use crate::toy;

/// Words that tend to reach a limit, or to stand where they make no sense.
const AWKWARD: &str =
    "0 -1 65 256 0x10000 0x1_0000_0000 0x8000_0000_0000_0000 void f32 word pic true taken it \"\" é _";

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Replaces a word or a sign by another, or drops it, or drops or moves its line.
fn mutate(text: &str, random: &mut Random) -> String {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let code: Vec<_> = (0..lines.len()).filter(|&at| !lines[at].is_empty() && !lines[at].starts_with('#')).collect();
    let position = random.below(code.len());
    let (at, near) = (code[position], code[(position + random.below(12)) % code.len()]);
    let tokens = |line: &str| {
        let characters: Vec<_> = line.chars().collect();
        characters.chunk_by(|&a, &b| is_word(a) && is_word(b) || a == b).map(String::from_iter).collect::<Vec<_>>()
    };
    let (mut own, others) = (tokens(&lines[at]), tokens(&lines[near]));
    let pick = |tokens: &[String], random: &mut Random, wanted: fn(&str) -> bool| {
        let found: Vec<_> = (0..tokens.len()).filter(|&at| wanted(&tokens[at])).collect();
        found.get(random.below(found.len().max(1))).copied().unwrap_or(0)
    };
    let word = pick(&own, random, |token| token.starts_with(is_word));
    let awkward: Vec<_> = AWKWARD.split(' ').collect();
    match random.below(10) {
        0 => own.clear(),
        1 => own.extend(["\n".to_owned(), lines[near].clone()]),
        2 => _ = own.remove(pick(&own.clone(), random, |_| true)),
        3 => {
            let sign = pick(&own, random, |token| !token.starts_with(is_word) && !token.starts_with(' '));
            own[sign] = others[random.below(others.len())].clone();
        }
        4..7 => own[word] = awkward[random.below(awkward.len())].to_owned(),
        _ => own[word] = others[pick(&others, random, |token| token.starts_with(is_word))].clone(),
    }
    lines[at] = own.concat();
    lines.join("\n")
}

fn setting(name: &str) -> Option<usize> {
    std::env::var(name).ok().map(|value| value.parse().unwrap())
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Tries `count` mutants of the target in `folder`, and gives how many the checker refused.
fn campaign(common: &[File], folder: &Path, count: usize) -> usize {
    let (name, survivors) = (folder.file_name().unwrap(), std::env::var_os("SURVIVORS").map(PathBuf::from));
    let base = survivors.clone().unwrap_or_else(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("mutants"));
    fs::create_dir_all(base.join(name)).unwrap();
    let mut files = Vec::new();
    for path in entries_of(folder).into_iter().filter(|path| !path.ends_with("common.spec")) {
        files.push(base.join(name).join(path.file_name().unwrap()));
        fs::copy(path, files.last().unwrap()).unwrap();
    }
    let (mut random, mut refused) = (Random(setting("SEED").unwrap_or(1) as u64), 0);
    for _ in 0..setting("MUTANTS").unwrap_or(count) {
        // After a panic, the mutant is still in its file.
        let file = &files[random.below(files.len())];
        let text = fs::read_to_string(file).unwrap();
        fs::write(file, mutate(&text, &mut random)).unwrap();
        let project = Project::load(common, File::read(&base, name.to_str().unwrap()).unwrap());
        let result = project.check(&project.targets());
        match &result {
            Ok(specs) => specs.iter().for_each(|spec| {
                let code = generate::backend(spec, &"frazil".parse().unwrap());
                let mut sampler = samples::Sampler::new(spec);
                assert!(!code.is_empty() && spec.forms.iter().flat_map(|form| sampler.samples(form)).count() > 0);
            }),
            Err(report) if project.targets().is_empty() => assert!(report.0.starts_with("error: ")),
            Err(report) => toy::assert_well_formed(report),
        }
        refused += usize::from(result.is_err());
        if result.is_err() || survivors.is_none() {
            fs::write(file, text).unwrap();
        }
    }
    refused
}

#[test]
fn mutants_of_the_toy() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/toy");
    assert!(campaign(&[toy::read("common.spec")], &folder, 500) > 0);
}

#[test]
fn mutants_of_the_real_specs() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let common = frazil_spec::read_common(&repository).unwrap();
    for folder in entries_of(&repository.join("specs")).iter().filter(|folder| !folder.ends_with("common")) {
        assert!(campaign(&common, folder, 20) > 0);
    }
}
