//! `frazil spec show` encodes samples without the generated code. Both must give the same bytes and text.

use frazil::emit::Instance;
use frazil::ir::{GlobalId, Symbol};
use frazil::target::{BUILT_IN, FormId};
use frazil_spec::samples::Sampler;
use frazil_spec::workbench::{Reference, Workbench, evaluate};

/// The generated text, with labels spelled as the evaluator spells them.
fn lines(instance: &Instance) -> Vec<String> {
    let mut text = instance.text(GlobalId(0));
    if let Some((definition, rest)) = text.strip_prefix("\t.set ").and_then(|text| text.split_once('\n')) {
        let (name, place) = definition.split_once(", ").unwrap();
        text = rest.replace(name, place);
    }
    text.lines().map(|line| line.trim().replace(".L$0_", ".L")).collect()
}

#[test]
fn the_evaluator_agrees_with_the_generated_code_on_every_sample() {
    let common = frazil_spec::read_common("".as_ref()).unwrap();
    let common: Vec<_> = common.iter().map(|file| (&*file.name, &*file.text)).collect();
    for machine in BUILT_IN {
        let spec = &Workbench::new(&common).specs(&[machine.name]).unwrap()[0];
        let mut sampler = Sampler::new(spec);
        for (form, id) in spec.forms.iter().zip(FormId::FIRST_OF_TARGET..) {
            for (_, sample) in sampler.samples(form) {
                let instance = &frazil_testing::instance(machine, FormId(id), sample.clone());
                let what = || format!("{}: {} with {sample:?}", machine.name, form.name);
                let (evaluated, code) = match (evaluate(spec, form, &sample), instance.encode()) {
                    (Ok(evaluated), Ok(code)) => (evaluated, code),
                    (Err(why), Err(_)) if why.contains("does not fit") => continue,
                    (evaluated, code) => panic!("{}: {evaluated:?}, but {code:?}", what()),
                };
                let references = code.relocations.iter().map(|entry| Reference {
                    offset: entry.offset as usize,
                    kind: entry.kind.name.into(),
                    symbol: if let Symbol::Runtime(name) = entry.symbol { name.into() } else { String::new() },
                    addend: entry.addend,
                });
                assert_eq!(evaluated.references, references.collect::<Vec<_>>(), "{}", what());
                assert_eq!((evaluated.bytes, evaluated.lines), (code.bytes, lines(instance)), "{}", what());
            }
        }
    }
}
