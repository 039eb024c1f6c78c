//! The programs that build and run a target's code.

use std::path::Path;
use std::process::{Command, Output};

use crate::Result;

/// Commands, each as words with spaces between them.
#[derive(Clone, Copy, Debug)]
pub struct Tools<'a> {
    /// Compiles C for the target and links it, with gcc's options.
    pub compiler: &'a str,
    /// Goes before a program's path. Empty if programs run natively.
    pub runner: &'a str,
    /// `llvm-mc`, with the options that make it take all of the target's instructions. LLVM's `objcopy`, `nm` and
    /// `readelf` are found by the same kind of name.
    pub assembler: &'a str,
}

impl Tools<'static> {
    /// Debian's tools for one of Frazil's own targets.
    pub fn built_in(target: &str) -> Option<Self> {
        let (compiler, runner, assembler) = match target {
            "x86_64" => ("x86_64-linux-gnu-gcc", "", "llvm-mc-22 -triple=x86_64-linux-gnu"),
            "x86_32" => (
                "i686-linux-gnu-gcc -Wl,--dynamic-linker=/usr/i686-linux-gnu/lib/ld-linux.so.2 \
                 -Wl,--disable-new-dtags,-rpath,/usr/i686-linux-gnu/lib",
                "",
                "llvm-mc-22 -triple=i686-linux-gnu -mcpu=pentium4",
            ),
            "arm32" => (
                "arm-linux-gnueabihf-gcc",
                "qemu-arm -L /usr/arm-linux-gnueabihf",
                "llvm-mc-22 -triple=armv7a-linux-gnueabihf -mcpu=cortex-a15",
            ),
            _ => return None,
        };
        Some(Self { compiler, runner, assembler })
    }
}

impl Tools<'_> {
    /// Runs the compiler in `folder`.
    pub(crate) fn compile(&self, folder: &Path, arguments: &str) -> Result<()> {
        require(command(folder, &format!("{} {arguments}", self.compiler))).map(drop)
    }

    /// Runs a program of `folder`, which may fail.
    pub(crate) fn run(&self, folder: &Path, program: &str) -> Result<Output> {
        output(&mut command(folder, &format!("{} ./{program}", self.runner)))
    }
}

pub(crate) fn command(folder: &Path, line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).current_dir(folder);
    command
}

pub(crate) fn output(command: &mut Command) -> Result<Output> {
    Ok(command.output().map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?)
}

/// Runs a command that must succeed.
pub(crate) fn require(mut command: Command) -> Result<Output> {
    let output = output(&mut command)?;
    if output.status.success() {
        return Ok(output);
    }
    let complaints = String::from_utf8_lossy(&output.stderr).lines().take(40).collect::<Vec<_>>().join("\n");
    Err(format!("{} failed:\n{complaints}", command.get_program().display()).into())
}
