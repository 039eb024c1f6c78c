//! Checks the options that name parts of the target's processor.

use crate::error::{Error, Result};
use crate::options::Options;
use crate::target::{Machine, host_features};

/// Refuses a CPU that the machine lacks, and turns `native` into this computer's features.
pub(crate) fn resolve_cpu(machine: &Machine, options: &mut Options) -> Result<()> {
    let known = || machine.cpus.iter().map(|cpu| cpu.0);
    match options.cpu.as_deref() {
        Some("native") => {
            let mut features = host_features();
            features.retain(|(name, _)| machine.features.iter().any(|feature| feature.0 == *name));
            if features.is_empty() {
                return Err(Error::unsupported(format_args!("-mcpu=native for {} on this computer", machine.name)));
            }
            let present = features.iter().filter(|feature| feature.1).map(|feature| format!("+{}", feature.0));
            options.features = Some(present.chain(options.features.take()).collect::<Vec<_>>().join(","));
        }
        Some(name) if name != "generic" && !known().any(|cpu| cpu == name) => {
            let names: Vec<_> = ["generic", "native"].into_iter().chain(known()).collect();
            let (name, names) = (name.escape_debug(), names.join(", "));
            return Err(Error::unsupported(format_args!("the CPU `{name}`: those of {} are {names}", machine.name)));
        }
        _ => {}
    }
    Ok(())
}

/// The units of the registers with these names, which may have the assembler's prefix.
#[cfg(feature = "cli")]
pub(crate) fn register_units(machine: &Machine, names: &[String]) -> Result<u64> {
    names.iter().try_fold(0, |all, name| {
        let unknown = || Error::invalid(format_args!("{} has no register `{}`", machine.name, name.escape_debug()));
        let bare = name.trim().trim_start_matches(|c: char| c.is_ascii_punctuation());
        Ok(all | machine.register_named(bare).ok_or_else(unknown)?.1)
    })
}
