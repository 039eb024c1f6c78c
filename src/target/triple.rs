//! Picks the machine that a triple names.

use std::sync::LazyLock;

use target_lexicon::{BinaryFormat, HOST, OperatingSystem, Triple};

use crate::error::{Error, Result};
use crate::target::Machine;

/// The machine for `triple`, or for this computer if there is none.
pub(crate) fn machine(machines: &[&'static Machine], triple: Option<&str>) -> Result<&'static Machine> {
    let name = triple.map_or_else(|| HOST.to_string(), str::to_owned);
    let refuse = |why: &str| Error::unsupported(format_args!("the target `{}`: {why}", name.escape_debug()));
    let (architecture, system) = name.split_once('-').unwrap_or((&name, ""));
    let Some(machine) = machines.iter().find(|machine| machine.architectures.contains(&architecture)) else {
        let known: Vec<_> = machines.iter().map(|machine| machine.name).collect();
        return Err(refuse(&format!("this build compiles for {}", known.join(", "))));
    };
    check_system(system).map_err(refuse)?;
    let environment = system.rsplit('-').next().unwrap_or_default();
    if !system.is_empty() && !machine.environments.is_empty() && !machine.environments.contains(&environment) {
        return Err(refuse(&format!("a triple for {} ends in {}", machine.name, machine.environments.join(" or "))));
    }
    let width = name.parse().ok().and_then(|triple: Triple| triple.pointer_width().ok());
    if width.is_some_and(|width| width.bytes() != machine.object.word_bytes) {
        return Err(refuse(&format!("pointers on {} have {} bytes", machine.name, machine.object.word_bytes)));
    }
    Ok(machine)
}

impl Machine {
    /// Whether this computer can run the machine's code.
    pub(crate) fn is_host(&self) -> bool {
        static ARCHITECTURE: LazyLock<String> = LazyLock::new(|| HOST.architecture.to_string());
        self.architectures.contains(&ARCHITECTURE.as_str())
    }
}

/// Checks the parts of a triple that follow the architecture. LLVM lets them be empty.
fn check_system(system: &str) -> Result<(), &'static str> {
    // A machine may have an architecture that the library has never heard of.
    let parts: Vec<_> = ["unknown"].into_iter().chain(system.split('-').filter(|part| !part.is_empty())).collect();
    match parts.join("-").parse() {
        Ok(Triple {
            operating_system: OperatingSystem::Linux | OperatingSystem::Unknown,
            binary_format: BinaryFormat::Elf | BinaryFormat::Unknown,
            ..
        }) => Ok(()),
        _ => Err("Frazil writes ELF for Linux only"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(feature = "arm32")]
    fn arm_needs_version_7_and_hard_floats() {
        let name = |triple| machine(crate::target::BUILT_IN, Some(triple)).map(|machine| machine.name).ok();
        for triple in ["armv7a-linux-gnueabihf", "armv7-unknown-linux-musleabihf", "arm-linux-gnueabihf", "armv7"] {
            assert_eq!(name(triple), Some("arm32"), "{triple}");
        }
        for triple in ["armv7-linux-gnueabi", "armv7-linux", "armv6-linux-gnueabihf", "thumbv7-linux-gnueabihf"] {
            assert_eq!(name(triple), None, "{triple}");
        }
    }

    #[test]
    fn only_elf_on_linux_is_accepted() {
        let accepted =
            ["", "linux", "linux-gnu", "pc-linux-gnu", "unknown-linux-musl", "redhat-linux", "-linux-gnueabihf"];
        for system in
            accepted.into_iter().chain(["unknown-unknown", "alpine-linux-musl", "linux-android", "suse-linux"])
        {
            assert_eq!(check_system(system), Ok(()), "{system}");
        }
        for system in
            ["apple-darwin", "apple-macosx14.0.0", "pc-windows-msvc", "w64-mingw32", "unknown-freebsd", "linux-macho"]
        {
            assert!(check_system(system).is_err(), "{system}");
        }
    }
}
