//! Picks the machine that a triple names.

use target_lexicon::{BinaryFormat, HOST, OperatingSystem, Triple};

use crate::error::{Error, Result};
use crate::target::Machine;

/// The machine for `triple`, or for this computer if there is none.
pub(super) fn machine(machines: &[&'static Machine], triple: Option<&str>) -> Result<&'static Machine> {
    let name = triple.map_or_else(|| HOST.to_string(), str::to_owned);
    let refuse = |why: &str| Error::unsupported(format_args!("the target `{}`: {why}", name.escape_debug()));
    let (architecture, system) = name.split_once('-').unwrap_or((&name, ""));
    let Some(machine) = machines.iter().find(|machine| machine.architectures.contains(&architecture)) else {
        let known: Vec<_> = machines.iter().map(|machine| machine.name).collect();
        return Err(refuse(&format!("this build compiles for {}", known.join(", "))));
    };
    // A machine may have a name that the library has never heard of, and LLVM lets parts be empty.
    let parts = system.split('-').filter(|part| !part.is_empty());
    let system = ["unknown"].into_iter().chain(parts).collect::<Vec<_>>().join("-");
    let parsed: Triple = system.parse().map_err(|error| refuse(&format!("{error}").to_lowercase()))?;
    let is_linux = matches!(parsed.operating_system, OperatingSystem::Linux | OperatingSystem::Unknown);
    if !is_linux || !matches!(parsed.binary_format, BinaryFormat::Elf | BinaryFormat::Unknown) {
        return Err(refuse("Frazil writes ELF for Linux only"));
    }
    let width = name.parse().ok().and_then(|triple: Triple| triple.pointer_width().ok());
    if width.is_some_and(|width| width.bytes() != machine.object.word_bytes) {
        return Err(refuse(&format!("pointers on {} have {} bytes", machine.name, machine.object.word_bytes)));
    }
    Ok(machine)
}
