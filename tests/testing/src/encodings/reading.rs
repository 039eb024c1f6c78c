//! Frazil's assembler reads the text of every sample back to the sample's bytes and relocations.

use frazil::assemble::{Settings, assemble};
use frazil::emit::Instance;
use frazil::ir::GlobalId;
use frazil::target::RelocationBase;

use super::samples::FormSamples;
use super::{encode, hexadecimal, line, symbol_name};
use crate::Result;

pub fn check(samples: &FormSamples<'_>) -> Result<()> {
    for (_, instance) in &samples.valid {
        let expected = encoded(instance)?;
        let read = read(instance).unwrap_or_else(|error| error.to_string());
        if read != expected {
            let text = line(instance);
            return Err(format!(
                "is not read back from `{text}`\n  the spec      {expected}\n  the assembler {read}\n"
            )
            .into());
        }
    }
    Ok(())
}

/// The second of a pair names the first, and not the symbol.
fn relocation(offset: u64, kind: &frazil::target::RelocationKind, name: &str, addend: i64) -> String {
    let target = if kind.base == RelocationBase::Previous { String::new() } else { format!("{name}{addend:+}") };
    format!(" {offset}:{}({target})", kind.elf_type)
}

fn encoded(instance: &Instance) -> Result<String> {
    let code = encode(instance)?;
    let relocations =
        code.relocations.iter().map(|one| relocation(one.offset.into(), one.kind, symbol_name(one.symbol), one.addend));
    Ok(hexadecimal(&code.bytes) + &relocations.collect::<String>())
}

fn read(instance: &Instance) -> Result<String> {
    let (assembled, _) =
        assemble(instance.machine, "sample", instance.text(GlobalId(0)).as_bytes(), &Settings::default())?;
    let code = &assembled.sections[0];
    let bytes = code.contents.runs.iter().map(|run| hexadecimal(&run.bytes));
    let name = |symbol: usize| String::from_utf8_lossy(&assembled.symbols[symbol].name);
    Ok(bytes
        .chain(code.fields.iter().map(|one| relocation(one.offset, one.kind, &name(one.symbol), one.addend)))
        .collect())
}
