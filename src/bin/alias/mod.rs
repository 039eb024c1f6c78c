//! `frazil-cc` and `frazil-cxx`, for tools that want a compiler's name to be one word. Each runs the `frazil` that is
//! installed beside it.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

/// Becomes `frazil DRIVER`, with this process's arguments.
pub fn run(driver: &str) -> ExitCode {
    let start = |own: std::path::PathBuf| -> io::Result<()> {
        Err(Command::new(own.with_file_name("frazil")).arg(driver).args(std::env::args_os().skip(1)).exec())
    };
    if let Err(error) = std::env::current_exe().and_then(start) {
        eprintln!("frazil-{driver}: error: cannot run the `frazil` beside this program: {error}");
    }
    ExitCode::FAILURE
}
