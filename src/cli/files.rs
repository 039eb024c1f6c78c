//! Reads the input, and writes the output so that a failure leaves an earlier file as it was.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

/// The name of standard input and of standard output.
pub(super) const STANDARD_STREAM: &str = "-";

const BUFFER_BYTES: usize = 64 << 10;

pub(super) enum Input {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Input {
    pub fn open(path: &Path) -> io::Result<Self> {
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

/// Gives `path` what `contents` writes. A file gets all of it or stays as it was.
pub(super) fn write(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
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
