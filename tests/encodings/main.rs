//! Every instruction form of every built-in target, on the samples that the spec compiler makes of it.

mod assembler;
mod samples;

use std::collections::BTreeMap;
use std::fmt::Write;

use assembler::{Assembled, ElfRelocation};
use frazil::emit::{Code, Instance};
use frazil::ir::{GlobalId, Symbol};
use frazil::target::BUILT_IN;

/// A sample's text on one line.
fn line(instance: &Instance) -> String {
    instance.text(GlobalId(0)).lines().map(|line| line.trim().replace('\t', " ")).collect::<Vec<_>>().join("; ")
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn encode(instance: &Instance) -> Code {
    instance.encode().unwrap_or_else(|error| panic!("{}: {error}: {}", instance.machine.name, line(instance)))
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
fn in_object(instance: &Instance) -> Assembled {
    let (mut code, is_explicit) = (encode(instance), instance.machine.object.explicit_addends);
    let relocations = code.relocations.iter().map(|entry| {
        let offset = entry.offset as usize;
        if !is_explicit {
            frazil::layout::patch(&mut code.bytes[offset..], entry.kind, entry.addend << entry.kind.addend_shift)
                .unwrap();
        }
        let (symbol, addend) = (symbol_name(entry.symbol).to_owned(), if is_explicit { entry.addend } else { 0 });
        ElfRelocation { offset, elf_type: entry.kind.elf_type, symbol, addend }
    });
    Assembled { relocations: relocations.collect(), bytes: code.bytes }
}

/// A snapshot spells out the samples that tell a reader something, and pins the rest of each form's with a digest.
#[test]
fn text_and_bytes_match_the_snapshots() {
    for machine in BUILT_IN {
        let mut files = BTreeMap::<_, String>::new();
        for form in samples::of(machine) {
            let (mut shown, mut digest) = (String::new(), 0u32);
            for (is_shown, instance) in &form.valid {
                let row = format!("  {:39} {}\n", line(instance), describe(&encode(instance)));
                digest = row.bytes().fold(digest, |digest, byte| (digest ^ u32::from(byte)).wrapping_mul(0x0100_0193));
                shown.extend(is_shown.then_some(row));
            }
            let file = files.entry(form.file).or_default();
            write!(file, "{}: {} samples, digest {digest:08x}\n{shown}", form.name, form.valid.len()).unwrap();
        }
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            files.iter().for_each(|(file, text)| insta::assert_snapshot!(format!("{}-{file}", machine.name), text));
        });
    }
}

#[test]
fn llvm_mc_makes_the_same_bytes_and_relocations_from_the_text() {
    let mut report = String::new();
    for machine in BUILT_IN {
        let forms = samples::of(machine);
        let all = forms.iter().flat_map(|form| &form.valid).zip(0..);
        let texts: Vec<_> = all.map(|((_, instance), number)| instance.text(GlobalId(number))).collect();
        let mut assembled = assembler::assemble(machine, &texts).into_iter();
        for form in &forms {
            let pairs = form.valid.iter().zip(&mut assembled).map(|((_, instance), theirs)| (instance, theirs));
            let wrong: Vec<_> = pairs.filter(|(instance, theirs)| in_object(instance) != *theirs).collect();
            let Some((instance, theirs)) = wrong.first() else { continue };
            let counts = format!("{} of {} samples", wrong.len(), form.valid.len());
            writeln!(report, "{} {}, {counts}, such as `{}`", machine.name, form.name, line(instance)).unwrap();
            for (maker, code) in [("the spec", &in_object(instance)), ("llvm-mc", theirs)] {
                writeln!(report, "  {maker:8} {} {:?}", hexadecimal(&code.bytes), code.relocations).unwrap();
            }
        }
    }
    assert!(report.is_empty(), "these forms disagree with llvm-mc:\n{report}");
}

/// A field may be wider than its operand's kind, so a stray may have an encoding. But it is never that of other text.
#[test]
fn an_operand_that_does_not_fit_is_refused_and_never_cut_short() {
    let mut report = String::new();
    for machine in BUILT_IN {
        let mut refusals = 0;
        for form in samples::of(machine).iter().filter(|form| !form.strays.is_empty()) {
            let valid: Vec<_> = form.valid.iter().map(|(_, instance)| (encode(instance).bytes, instance)).collect();
            for stray in &form.strays {
                let is_another =
                    |bytes: &[u8]| valid.iter().any(|other| other.0 == bytes && line(other.1) != line(stray));
                match stray.encode() {
                    Ok(code) if is_another(&code.bytes) => {
                        writeln!(report, "{} {}: `{}` gives {}", machine.name, form.name, line(stray), describe(&code))
                            .unwrap();
                    }
                    Ok(_) => {}
                    Err(error) => {
                        assert!(error.to_string().contains(form.name), "{error}");
                        refusals += 1;
                    }
                }
            }
        }
        assert!(refusals > 0, "{} refused nothing", machine.name);
    }
    assert!(report.is_empty(), "these operands lost bits in silence:\n{report}");
}
