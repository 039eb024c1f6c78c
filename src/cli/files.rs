//! Reads the input, and writes the output so that a failure leaves an earlier file as it was.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use crate::error::{Error, Result};

/// The name of standard input and of standard output.
pub(super) const STANDARD_STREAM: &str = "-";

const BUFFER_BYTES: usize = 64 << 10;

/// What messages call an input.
pub(super) fn input_name(path: &Path) -> String {
    name(path, "<stdin>")
}

fn name(path: &Path, stream: &str) -> String {
    if path == Path::new(STANDARD_STREAM) { stream.into() } else { path.display().to_string() }
}

pub(super) fn input(path: &Path) -> Result<Input> {
    Input::open(path).map_err(|error| Error::system(format_args!("cannot read it: {error}")).in_file(input_name(path)))
}

/// Gives `path` what `contents` writes. A file gets all of it or stays as it was.
pub(super) fn output(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let failure = |error| Error::system(format_args!("cannot write it: {error}")).in_file(name(path, "<stdout>"));
    write(path, contents).map_err(failure)
}

pub(super) enum Input {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Input {
    fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new(STANDARD_STREAM) {
            return Self::read(io::stdin());
        }
        let file = File::open(path)?;
        if !file.metadata()?.is_file() {
            return Self::read(file);
        }
        // SAFETY: as for any compiler, the input must not change while it is compiled. Frazil's own output
        // replaces a file and never writes into one.
        unsafe { Mmap::map(&file) }.map(Self::Mapped)
    }

    fn read(mut stream: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes)?;
        Ok(Self::Read(bytes))
    }
}

impl Deref for Input {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Read(bytes) => bytes,
        }
    }
}

fn write(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let write_to = |stream: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, stream);
        contents(&mut buffered)?;
        buffered.flush()
    };
    if path == Path::new(STANDARD_STREAM) {
        return write_to(&mut io::stdout().lock());
    }
    let Some(path) = replaceable_file(path)? else { return write_to(&mut File::options().append(true).open(path)?) };
    let mut builder = tempfile::Builder::new();
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut temporary = builder.prefix(".frazil").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    write_to(temporary.as_file_mut())?;
    temporary.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Follows symbolic links to the file that `path` names, which need not exist. Gives `None` for a device, a pipe or
/// an open descriptor such as `/dev/stdout`, which must be written in place.
fn replaceable_file(path: &Path) -> io::Result<Option<PathBuf>> {
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => return Ok(None),
        // This includes a loop of links.
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let mut path = path.to_path_buf();
    while let Ok(target) = fs::read_link(&path) {
        let folder = Path::new(".").join(&path).with_file_name("").canonicalize()?;
        if folder.starts_with("/proc") {
            return Ok(None);
        }
        path = folder.join(target);
    }
    Ok(Some(path))
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::symlink;

    use super::*;

    fn write_new(path: &Path) -> io::Result<()> {
        write(path, |out| out.write_all(b"new"))
    }

    #[test]
    fn a_failure_leaves_the_earlier_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "old").unwrap();
        let failure =
            write(&path, |out| out.write_all(&[0; 2 * BUFFER_BYTES]).and(Err(io::ErrorKind::StorageFull.into())));
        assert_eq!(failure.unwrap_err().kind(), io::ErrorKind::StorageFull);
        assert_eq!((fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()), (b"old".into(), 1));
    }

    #[test]
    fn links_are_followed_and_stay_links() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second, file, circle] = ["first", "second", "file", "circle"].map(|name| folder.path().join(name));
        for (target, link) in [("second", &first), ("file", &second), ("circle", &circle)] {
            symlink(target, link).unwrap();
        }
        // The file is absent the first time, and present the second.
        for _ in 0..2 {
            write_new(&first).unwrap();
            assert_eq!(
                (fs::read(&file).unwrap(), first.is_symlink(), second.is_symlink()),
                (b"new".into(), true, true)
            );
            fs::write(&file, "old").unwrap();
        }
        assert!(write_new(&circle).is_err() && write_new(folder.path()).is_err());
    }

    #[test]
    fn an_open_descriptor_is_written_in_place() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        write_new(Path::new(&format!("/dev/fd/{}", file.as_file().as_raw_fd()))).unwrap();
        assert_eq!(io::read_to_string(file.as_file_mut()).unwrap(), "new");
    }
}
