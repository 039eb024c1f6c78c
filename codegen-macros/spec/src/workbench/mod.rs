//! What `frazil spec` does. Each command takes the user's words, reads spec files and gives text to print.

mod describe;
mod evaluate;
mod instruction;
mod operation;
mod roots;

use quote::{format_ident, quote};

pub use evaluate::{Evaluated, Reference, evaluate};

use crate::{File, Report, Spec, generate};

/// The most names that a message suggests.
const MAX_SUGGESTIONS: usize = 5;
/// How like a name must be, from 0 to 1, to be suggested.
const MIN_LIKENESS: f64 = 0.8;

pub struct Workbench {
    /// `specs/common`, for specs that have no copy beside them.
    common: Vec<File>,
}

impl Workbench {
    /// Takes the name and the text of each file of `specs/common`.
    pub fn new(common: &[(&str, &str)]) -> Self {
        let file = |&(name, text): &(&str, &str)| File { name: name.into(), path: None, text: text.into() };
        Self { common: common.iter().map(file).collect() }
    }

    /// Checks the targets that `places` stand for, and gives a line for each.
    pub fn check(&self, places: &[&str]) -> Result<String, Report> {
        let summary = |spec: &Spec| {
            let rules: usize = spec.rules.values().map(Vec::len).sum();
            format!("{}: no faults in {} instruction forms and {rules} rules\n", spec.name, spec.forms.len())
        };
        Ok(self.specs(places)?.iter().map(summary).collect())
    }

    /// Describes an instruction, a family of them or an IR operation, in each target of `place` that has it.
    pub fn show(&self, place: &str, name: &str) -> Result<String, Report> {
        let specs = self.specs(&[place])?;
        let pages =
            specs.iter().filter_map(|spec| instruction::show(spec, name).or_else(|| operation::show(spec, name)));
        let pages: Vec<_> = pages.collect();
        if !pages.is_empty() {
            return Ok(pages.join("\n"));
        }
        let mut near: Vec<_> = specs.iter().flat_map(|spec| instruction::with_mnemonic(spec, name)).collect();
        let forms = specs.iter().flat_map(|spec| &spec.forms).map(|form| form.name.as_str());
        let forms = forms.map(|form| if name.contains('<') { form } else { instruction::family(form) });
        let operations = specs.iter().flat_map(|spec| &spec.operations).map(|operation| operation.name.as_str());
        near.extend(nearest(name, forms.chain(operations)));
        Err(Report(format!("error: {place} has no instruction or operation `{name}`{}", suggest(near))))
    }

    /// The Rust that is generated from `place`, with a module for each target.
    pub fn expand(&self, place: &str) -> Result<String, Report> {
        let module = |spec: &Spec| {
            let (name, items) = (format_ident!("{}", spec.name), generate::backend(spec, &quote!(::frazil)));
            quote!(pub mod #name { #items })
        };
        Ok(generate::formatted(self.specs(&[place])?.iter().map(module).collect()))
    }

    /// The checked targets that `places` stand for, or all their faults. A place is a file, a folder or a target's name.
    pub fn specs(&self, places: &[&str]) -> Result<Vec<Spec>, Report> {
        let (mut specs, mut messages) = (Vec::new(), Vec::new());
        for outcome in roots::find(&self.common, places).into_iter().map(|root| root?.check()) {
            match outcome {
                Ok(more) => specs.extend(more),
                Err(Report(text)) => messages.extend(text.split("\n\n").map(str::to_owned)),
            }
        }
        // Every root repeats the faults of the files that it shares.
        if messages.is_empty() { Ok(specs) } else { Err(Report(distinct(messages).join("\n\n"))) }
    }
}

/// The items in order, each at its first place only.
fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        kept.extend((!kept.contains(&item)).then_some(item));
        kept
    })
}

/// The names that are most like `wanted`, the likest first.
fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = wanted.to_lowercase();
    let likeness = |name: &'a str| (strsim::jaro_winkler(&wanted, &name.to_lowercase()), name);
    let mut near: Vec<_> = names.into_iter().map(likeness).filter(|near| near.0 >= MIN_LIKENESS).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    near.dedup();
    near.into_iter().map(|near| near.1).take(MAX_SUGGESTIONS).collect()
}

/// The end of a message about an unknown name.
fn suggest(names: Vec<&str>) -> String {
    let names: Vec<_> = distinct(names).iter().take(MAX_SUGGESTIONS).map(|name| format!("`{name}`")).collect();
    if names.is_empty() { String::new() } else { format!("\nhelp: did you mean {}?", names.join(" or ")) }
}
