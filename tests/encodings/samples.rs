//! Reads the samples that the build script wrote, in the format of `frazil_spec::samples::listing`.

use frazil::emit::{Address, Fields, Instance};
use frazil::ir::Symbol;
use frazil::target::{Features, FormId, Machine};

pub struct FormSamples {
    /// The spec file, without folder and extension.
    pub file: String,
    pub name: &'static str,
    /// Each with whether the snapshot spells it out.
    pub valid: Vec<(bool, Instance)>,
    /// Each has a number that is outside its operand's kind.
    pub strays: Vec<Instance>,
}

pub fn of(machine: &'static Machine) -> Vec<FormSamples> {
    let listing = std::fs::read_to_string(format!("{}/{}.samples", env!("OUT_DIR"), machine.name))
        .expect("the target's root is in TARGETS in build.rs");
    let ids = (FormId::FIRST_OF_TARGET..).map(FormId);
    let forms = listing.split("form ").skip(1).zip(ids).map(|(lines, form)| {
        let mut lines = lines.lines();
        let (file, name) = lines.next().and_then(|head| head.split_once(' ')).unwrap();
        assert_eq!(name, machine.form(form).name);
        let mut samples =
            FormSamples { file: file.to_owned(), name: machine.form(form).name, valid: vec![], strays: vec![] };
        for (purpose, numbers) in lines.map(|line| line.split_once(' ').unwrap()) {
            let numbers: Vec<_> = numbers.split(' ').map(|number| number.parse().unwrap()).collect();
            match (purpose, instance(machine, form, &numbers)) {
                ("Stray", instance) => samples.strays.push(instance),
                (_, instance) => samples.valid.push((purpose == "Shown", instance)),
            }
        }
        assert!(!samples.valid.is_empty(), "{}: no operands were found for `{name}`", machine.name);
        samples
    });
    let forms: Vec<_> = forms.collect();
    assert_eq!(forms.len(), machine.forms.len() - usize::from(FormId::FIRST_OF_TARGET));
    forms
}

fn instance(machine: &'static Machine, form: FormId, numbers: &[i64]) -> Instance {
    let (&[features, base, index, shift, offset, has_symbol], given) = numbers.split_first_chunk().unwrap();
    let address = Address {
        base: base.try_into().ok(),
        index: index.try_into().ok(),
        shift: shift as u8,
        offset,
        symbol: (has_symbol != 0).then_some(Symbol::Runtime("symbol")),
        ..Address::default()
    };
    let mut fields = Fields::default();
    fields[..given.len()].copy_from_slice(given);
    Instance { machine, features: Features(features as u64), form, fields, address }
}
