//! Compiles the bitcode that stands for objects, by itself or in archives, on all cores.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::read::archive::ArchiveFile;
use rayon::prelude::*;

use super::{Machines, about, compile, run};
use crate::cli::files;
use crate::compile::STACK_BYTES;
use crate::error::{Error, Result};
use crate::llvm::is_bitcode;

pub(super) struct BackEnd<'a> {
    pub machines: Machines<'a>,
    pub options: &'a [&'a str],
}

/// A file of bitcode, and where its object goes.
struct Module {
    input: PathBuf,
    output: PathBuf,
    size: usize,
}

impl BackEnd<'_> {
    /// For each object or archive that holds bitcode, makes one in `folder` that holds machine code in its place.
    pub fn compile_files(&self, files: &[impl AsRef<Path>], folder: &Path) -> Result<Vec<Option<PathBuf>>> {
        let (mut modules, mut archives, mut results) = (Vec::new(), Vec::new(), Vec::new());
        // A new place for a file, which keeps its name.
        let mut places = (0..).map(|number| folder.join(number.to_string()));
        let mut place = |path: &Path| {
            let folder = places.next().unwrap_or_default();
            fs::create_dir(&folder).map_err(about(&folder))?;
            Ok::<_, Error>(folder.join(path.file_name().unwrap_or("member".as_ref())))
        };
        for file in files.iter().map(AsRef::as_ref) {
            let contents = files::input(file)?;
            let members = members(&contents).map_err(about(file))?;
            if !is_bitcode(&contents) && !members.iter().any(|member| is_bitcode(member.1)) {
                results.push(None);
                continue;
            }
            let (result, mut extracted) = (place(file)?, Vec::new());
            for (name, bytes) in members {
                let path = place(name)?;
                fs::write(&path, bytes).map_err(about(&path))?;
                modules.extend(is_bitcode(bytes).then(|| Module {
                    input: path.clone(),
                    output: path.clone(),
                    size: bytes.len(),
                }));
                extracted.push(path);
            }
            if extracted.is_empty() {
                modules.push(Module { input: file.into(), output: result.clone(), size: contents.len() });
            } else {
                archives.push((result.clone(), extracted));
            }
            results.push(Some(result));
        }
        self.compile_modules(&modules)?;
        for (archive, members) in archives {
            let mut ar = Command::new(std::env::var_os("AR").unwrap_or("ar".into()));
            if run(ar.arg("qcsD").arg(&archive).args(members))? != 0 {
                return Err(about(&archive)("`ar` could not write it"));
            }
        }
        Ok(results)
    }

    /// Modules are compiled side by side, and one that is most of the work gets threads of its own as well.
    fn compile_modules(&self, modules: &[Module]) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().map_err(Error::system)?;
        let share = modules.iter().map(|module| module.size).sum::<usize>() / pool.current_num_threads();
        let compile_one = |module: &Module| {
            let threads = (module.size <= share).then_some("-threads=1");
            let options: Vec<_> = self.options.iter().copied().chain(["-filetype=obj"]).chain(threads).collect();
            let name = Path::new(module.input.file_name().unwrap_or_default());
            compile(self.machines, &options, &module.input, &module.output)
                .map_err(|error| error.in_file(name.display()))
        };
        pool.install(|| modules.par_iter().with_max_len(1).try_for_each(compile_one))
    }
}

/// The names and contents of an archive's members. Any other file has none.
fn members(contents: &[u8]) -> object::Result<Vec<(&Path, &[u8])>> {
    if !contents.starts_with(&object::archive::MAGIC) {
        return Ok(Vec::new());
    }
    let members = ArchiveFile::parse(contents)?.members();
    members
        .map(|member| {
            member.and_then(|member| Ok((std::ffi::OsStr::from_bytes(member.name()).as_ref(), member.data(contents)?)))
        })
        .collect()
}
