//! Tests every instruction form on the samples that the spec compiler makes of it.

mod assembler;
mod reading;
pub mod samples;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use frazil::emit::{Code, Instance};
use frazil::ir::{GlobalId, Symbol};
use frazil::target::Machine;
use frazil::target::RelocationBase;
use frazil_spec::Spec;

use self::assembler::{Assembled, ElfRelocation};
use self::samples::FormSamples;
use crate::filter::Filter;
use crate::{Report, Result, Target};

pub fn test(target: &Target<'_>, spec: &Spec, filter: &str, report: &mut Report) -> Result<()> {
    let forms = samples::of(target.machine, spec, &Filter::new(spec, filter)?)?;
    let all = forms.iter().flat_map(|samples| &samples.valid).zip(0..);
    let texts: Vec<_> = all.map(|((_, instance), number)| instance.text(GlobalId(number))).collect();
    let mut assembled = assembler::assemble(target, &texts)?.into_iter();
    let read_back = |samples| if spec.syntax.is_declared { reading::check(samples) } else { Ok(()) };
    for samples in &forms {
        let theirs: Vec<_> = assembled.by_ref().take(samples.valid.len()).collect();
        let checked = compare(samples, &theirs).and_then(|()| check_strays(samples));
        if let Err(fault) = checked.and_then(|()| check_forbidden(target, samples)).and_then(|()| read_back(samples)) {
            report.failures.push(format!("{}: {} {fault}", spec.sources.locate(samples.form.span), samples.form.name));
        }
    }
    let refused = forms.iter().flat_map(|samples| &samples.strays).filter(|stray| stray.encode().is_err()).count();
    if refused == 0 && filter.is_empty() {
        report.failures.push("no operand that does not fit was refused".into());
    }
    let read = if spec.syntax.is_declared { "all read back" } else { "not read back for want of a `syntax` entry" };
    report.summary = format!("{} forms in {} samples, {read}, and {refused} misfits refused", forms.len(), texts.len());
    Ok(())
}

fn compare(samples: &FormSamples<'_>, assembled: &[Assembled]) -> Result<()> {
    let ours = samples.valid.iter().map(|(_, instance)| in_object(instance)).collect::<Result<Vec<_>>>()?;
    let wrong: Vec<_> = (0..ours.len()).filter(|&at| ours[at] != assembled[at]).collect();
    let Some(&first) = wrong.first() else { return Ok(()) };
    let (counts, example) = (format!("{} of {} samples", wrong.len(), ours.len()), line(&samples.valid[first].1));
    let mut fault = format!("disagrees with llvm-mc in {counts}, such as `{example}`\n");
    for (maker, code) in [("the spec", &ours[first]), ("llvm-mc", &assembled[first])] {
        writeln!(fault, "  {maker:8} {} {:?}", hexadecimal(&code.bytes), code.relocations)?;
    }
    Err(fault.into())
}

/// A `requires` clause that is too strict would keep its own counterexamples out of the other tests.
fn check_forbidden(target: &Target<'_>, samples: &FormSamples<'_>) -> Result<()> {
    let texts: Vec<_> = samples.forbidden.iter().zip(0..).map(|(instance, n)| instance.text(GlobalId(n))).collect();
    match assembler::first_accepted(target, &texts)? {
        Some(text) => Err(format!("requires more than llvm-mc, which takes `{}`", text.trim()).into()),
        None => Ok(()),
    }
}

/// A field may be wider than its operand's kind, so a stray may have an encoding. But it is never that of other text.
fn check_strays(samples: &FormSamples<'_>) -> Result<()> {
    for stray in &samples.strays {
        let is_taken = |code: &Code| {
            let is_alike = |valid: &Instance| valid.encode().is_ok_and(|other| describe(&other) == describe(code));
            samples.valid.iter().any(|(_, valid)| is_alike(valid) && line(valid) != line(stray))
        };
        match stray.encode() {
            Ok(code) if is_taken(&code) => {
                return Err(format!("loses bits in silence: `{}` gives {}", line(stray), describe(&code)).into());
            }
            Err(error) if !error.to_string().contains(&samples.form.name) => return Err(error.into()),
            _ => {}
        }
    }
    Ok(())
}

/// A snapshot spells out the samples that tell a reader something, and pins the rest of each form's with a digest.
pub fn snapshots(machine: &'static Machine, spec: &Spec) -> Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::<_, String>::new();
    for FormSamples { form, valid, .. } in samples::of(machine, spec, &Filter::new(spec, "")?)? {
        let (mut shown, mut digest) = (String::new(), 0u32);
        for (is_shown, instance) in &valid {
            let row = format!("  {:39} {}\n", line(instance), describe(&encode(instance)?));
            digest = row.bytes().fold(digest, |digest, byte| (digest ^ u32::from(byte)).wrapping_mul(0x0100_0193));
            shown.extend(is_shown.then_some(row));
        }
        let file = Path::new(&spec.sources.files[form.span.file].name).file_stem().unwrap_or_default();
        let text = files.entry(format!("{}-{}", machine.name, file.display())).or_default();
        write!(text, "{}: {} samples, digest {digest:08x}\n{shown}", form.name, valid.len())?;
    }
    Ok(files)
}

/// A sample's text on one line.
fn line(instance: &Instance) -> String {
    instance.text(GlobalId(0)).lines().map(|line| line.trim().replace('\t', " ")).collect::<Vec<_>>().join("; ")
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn encode(instance: &Instance) -> Result<Code> {
    Ok(instance.encode().map_err(|error| format!("cannot encode `{}`: {error}", line(instance)))?)
}

fn symbol_name(symbol: Symbol) -> &'static str {
    if let Symbol::Runtime(name) = symbol { name } else { panic!("a sample refers to {symbol:?}") }
}

/// The bytes and relocations, as a snapshot shows them.
fn describe(code: &Code) -> String {
    code.relocations.iter().fold(hexadecimal(&code.bytes), |text, entry| {
        format!("{text} {}:{}({}{:+})", entry.offset, entry.kind.name, symbol_name(entry.symbol), entry.addend)
    })
}

/// What an object file would hold for a sample.
fn in_object(instance: &Instance) -> Result<Assembled> {
    let (mut code, is_explicit) = (encode(instance)?, instance.machine.object.explicit_addends);
    let relocations = code.relocations.iter().map(|entry| {
        let offset = entry.offset as usize;
        if !is_explicit {
            frazil::layout::patch(&mut code.bytes[offset..], entry.kind, entry.addend << entry.kind.addend_shift)?;
        }
        let (symbol, addend) = match entry.kind.base {
            RelocationBase::Previous => (String::new(), 0),
            _ => (symbol_name(entry.symbol).to_owned(), if is_explicit { entry.addend } else { 0 }),
        };
        Ok(ElfRelocation { offset, elf_type: entry.kind.elf_type, symbol, addend })
    });
    Ok(Assembled { relocations: relocations.collect::<Result<_>>()?, bytes: code.bytes })
}
