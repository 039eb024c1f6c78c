//! From what the user names to the root specs that it stands for.
//!
//! A root is a file that has a `target` entry or its folder's name. Any other file stands for the roots near it that
//! use it: those in its folder, in the folder above, and in the folders beside its own.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{distinct, suggest};
use crate::{File, Project, Report, Spec};

/// Where a target is looked for by name.
const SPECS: &str = "specs";

pub struct Root {
    /// Canonical.
    path: PathBuf,
    project: Project,
    /// The targets that were asked for.
    targets: Vec<String>,
}

impl Root {
    fn load(built_in: &[File], path: &Path) -> Result<Self, Report> {
        let project = Project::load(&common_beside(built_in, path)?, read(path)?);
        let targets = project.targets().into_iter().map(str::to_owned).collect();
        Ok(Self { path: canonical(path), project, targets })
    }

    pub fn check(&self) -> Result<Vec<Spec>, Report> {
        self.project.check(&self.targets.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn uses(&self, file: &Path) -> bool {
        self.project.sources().files.iter().any(|used| used.path.as_deref().is_some_and(|used| canonical(used) == file))
    }
}

/// Each root that `places` stand for, once, and an error for each place that stands for none.
pub fn find(built_in: &[File], places: &[&str]) -> Vec<Result<Root, Report>> {
    let mut finder = Finder { built_in, loaded: Vec::new(), wanted: Vec::new() };
    let mut found: Vec<_> = places.iter().filter_map(|place| finder.add(place).err()).map(Err).collect();
    for (index, mut root) in finder.loaded.into_iter().enumerate() {
        let wishes: Vec<_> = finder.wanted.iter().filter(|wish| wish.0 == index).map(|wish| wish.1).collect();
        root.targets.retain(|target| wishes.iter().any(|wish| wish.is_none_or(|name| name == target)));
        found.extend((!wishes.is_empty()).then_some(Ok(root)));
    }
    found
}

struct Finder<'a> {
    built_in: &'a [File],
    loaded: Vec<Root>,
    /// Indices in `loaded`, each with a target's name unless all are wanted.
    wanted: Vec<(usize, Option<&'a str>)>,
}

impl<'a> Finder<'a> {
    fn add(&mut self, place: &'a str) -> Result<(), Report> {
        let path = Path::new(place);
        if !path.exists() && path.extension().is_none() && path.components().count() == 1 {
            return self.add_target(place);
        }
        if !path.is_dir() {
            return self.add_file(path);
        }
        let roots = roots_under(path);
        let files = if roots.is_empty() { spec_files(path) } else { roots };
        if files.is_empty() {
            return Err(Report(format!("error: {place} holds no spec file")));
        }
        files.iter().try_for_each(|file| self.add_file(file))
    }

    fn add_target(&mut self, name: &'a str) -> Result<(), Report> {
        let roots = self.load_all(roots_under(Path::new(SPECS)))?;
        let has_target = |&root: &usize| self.loaded[root].targets.iter().any(|target| target == name);
        // A syntax error may hide the entry. Checking the root then reports it.
        let is_broken = |&root: &usize| !self.loaded[root].project.parsed.faults.is_empty();
        let Some(root) = roots.iter().copied().find(has_target).or(roots.iter().copied().find(is_broken)) else {
            let known = roots.iter().flat_map(|&root| self.loaded[root].project.targets()).collect();
            return Err(Report(format!("error: `{name}` is no file, and no target in ./{SPECS}{}", suggest(known))));
        };
        self.wanted.push((root, Some(name)));
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Report> {
        read(path)?;
        let folder = folder_of(path);
        let near =
            if is_root(path) { vec![path.into()] } else { [roots_in(folder), roots_under(&above(folder))].concat() };
        let (mut users, file) = (self.load_all(near)?, canonical(path));
        users.retain(|&root| self.loaded[root].uses(&file));
        if users.is_empty() {
            let help = "add an `include` line for it to a file that has a `target` entry";
            return Err(Report(format!("error: no target uses {}\nhelp: {help}", path.display())));
        }
        self.wanted.extend(users.into_iter().map(|root| (root, None)));
        Ok(())
    }

    fn load_all(&mut self, paths: Vec<PathBuf>) -> Result<Vec<usize>, Report> {
        let mut load = |path: PathBuf| {
            if let Some(known) = self.loaded.iter().position(|root| root.path == canonical(&path)) {
                return Ok(known);
            }
            self.loaded.push(Root::load(self.built_in, &path)?);
            Ok(self.loaded.len() - 1)
        };
        Ok(distinct(paths.into_iter().map(&mut load).collect::<Result<Vec<_>, _>>()?))
    }
}

/// The files of the `common` folder beside a root or beside its folder, or else the built-in ones.
fn common_beside(built_in: &[File], root: &Path) -> Result<Vec<File>, Report> {
    let names = || built_in.iter().filter_map(|file| Path::new(&file.name).file_name());
    let folders = [folder_of(root).into(), above(folder_of(root))].map(|folder| folder.join("common"));
    match folders.iter().find(|folder| names().next().is_some_and(|first| folder.join(first).is_file())) {
        Some(folder) => names().map(|name| read(&folder.join(name))).collect(),
        None => Ok(built_in.to_vec()),
    }
}

fn read(path: &Path) -> Result<File, Report> {
    File::read(Path::new(""), &path.to_string_lossy())
}

fn is_root(path: &Path) -> bool {
    let has_target = |file: File| {
        let mut lines = file.text.trim_start_matches('\u{feff}').lines();
        lines.any(|line| line.strip_prefix("target").is_some_and(|rest| rest.starts_with([' ', '\t'])))
    };
    path.file_stem() == canonical(folder_of(path)).file_name() || read(path).is_ok_and(has_target)
}

fn roots_in(folder: &Path) -> Vec<PathBuf> {
    spec_files(folder).into_iter().filter(|file| is_root(file)).collect()
}

/// The roots in a folder, and those that are named for a folder in it.
fn roots_under(folder: &Path) -> Vec<PathBuf> {
    let named = |inner: PathBuf| Some(inner.join(inner.file_name()?).with_added_extension("spec"));
    roots_in(folder)
        .into_iter()
        .chain(entries(folder).into_iter().filter_map(named).filter(|file| file.is_file()))
        .collect()
}

fn spec_files(folder: &Path) -> Vec<PathBuf> {
    entries(folder).into_iter().filter(|path| path.extension() == Some(OsStr::new("spec")) && path.is_file()).collect()
}

/// In order of name. A folder that cannot be read has none.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listing.map(|entry| folder.join(entry.file_name())).collect();
    paths.sort();
    paths
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

fn above(folder: &Path) -> PathBuf {
    if folder.file_name().is_some() { folder_of(folder).into() } else { folder.join("..") }
}

fn canonical(path: &Path) -> PathBuf {
    Path::new(".").join(path).canonicalize().unwrap_or_else(|_| path.into())
}
