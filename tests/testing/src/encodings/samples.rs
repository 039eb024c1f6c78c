//! The spec compiler's samples of each form, as instructions that the back end can encode and print.

use frazil::emit::{Address, Fields, Instance};
use frazil::ir::Symbol;
use frazil::target::{Features, FormId, FormTraits, Machine};
use frazil_spec::Spec;
use frazil_spec::model::Form;
use frazil_spec::samples::{Purpose, Sample, Sampler};

use crate::Result;
use crate::filter::Filter;

pub struct FormSamples<'a> {
    pub form: &'a Form,
    /// Each with whether a snapshot spells it out.
    pub valid: Vec<(bool, Instance)>,
    /// Each has a number that is outside its operand's kind.
    pub strays: Vec<Instance>,
    /// Each breaks the form's `requires` clause.
    pub forbidden: Vec<Instance>,
}

pub fn of<'a>(machine: &'static Machine, spec: &'a Spec, filter: &Filter) -> Result<Vec<FormSamples<'a>>> {
    let built = machine.forms[FormId::FIRST_OF_TARGET.into()..].iter().filter(|form| !form.is(FormTraits::UNSERVED));
    if !built.map(|form| form.name).eq(spec.forms.iter().map(|form| &form.name)) {
        return Err(crate::STALE.into());
    }
    let mut sampler = Sampler::new(spec);
    let forms = spec.forms.iter().zip(FormId::FIRST_OF_TARGET..).filter(|(form, _)| filter.takes(form.span));
    let sample = |(form, id): (&'a Form, u16)| {
        let mut samples = FormSamples { form, valid: vec![], strays: vec![], forbidden: vec![] };
        for (purpose, sample) in sampler.samples(form) {
            match (purpose, instance(machine, FormId(id), sample)) {
                (Purpose::Stray, instance) => samples.strays.push(instance),
                (Purpose::Forbidden, instance) => samples.forbidden.push(instance),
                (_, instance) => samples.valid.push((purpose == Purpose::Shown, instance)),
            }
        }
        if samples.valid.is_empty() {
            return Err(
                format!("{}: no operands were found for `{}`", spec.sources.locate(form.span), form.name).into()
            );
        }
        Ok(samples)
    };
    forms.map(sample).collect()
}

/// A sample of a form, as the generated code takes it.
pub fn instance(
    machine: &'static Machine,
    form: FormId,
    Sample { features, fields: given, address }: Sample,
) -> Instance {
    let address = Address {
        base: address.base.and_then(|number| number.try_into().ok()),
        index: address.index.and_then(|number| number.try_into().ok()),
        shift: address.shift as u8,
        offset: address.offset,
        symbol: address.has_symbol.then_some(Symbol::Runtime("symbol")),
        ..Address::default()
    };
    let mut fields = Fields::default();
    fields[..given.len()].copy_from_slice(&given);
    Instance { machine, features: Features(features), form, fields, address }
}
