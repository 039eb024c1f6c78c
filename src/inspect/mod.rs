//! Reports on how a module is compiled. Each compiles what it needs by itself, on the calling thread.

mod coverage;
mod page;

pub use coverage::rule_coverage;
pub use page::page;

use crate::error::{Error, Result};
use crate::ir::{GlobalId, GlobalKind, Module};

/// The most names that an error suggests.
const MAX_SUGGESTIONS: usize = 5;

fn functions(module: &Module) -> impl Iterator<Item = GlobalId> {
    module.globals.ids().filter(|&id| matches!(module.globals[id].kind, GlobalKind::Function))
}

/// Finds a function that the module defines. The error suggests names: first those that contain this one, as a
/// mangled name does, then the likest.
pub fn function_named(module: &Module, name: &[u8]) -> Result<GlobalId> {
    functions(module).find(|&id| *module.globals[id].name == *name).ok_or_else(|| {
        let wanted = String::from_utf8_lossy(name);
        let mut names: Vec<_> = functions(module).map(|id| String::from_utf8_lossy(&module.globals[id].name)).collect();
        names.sort_by_cached_key(|name| (!name.contains(&*wanted), strsim::damerau_levenshtein(name, &wanted)));
        let names: Vec<_> =
            names.iter().take(MAX_SUGGESTIONS).map(|name| format!("`{}`", name.escape_debug())).collect();
        let help = if names.is_empty() { String::new() } else { format!("; the nearest: {}", names.join(", ")) };
        Error::invalid(format_args!("the module defines no function `{}`{help}", wanted.escape_debug()))
    })
}
