//! Faults about names that nothing defines. Those that only follow from a faulty definition are dropped, and the
//! others get the nearest name as their help.

use super::Checker;
use crate::source::{Fault, Span};
use crate::syntax::Parsed;

/// Entries that define names other than their own.
const DEFINES_MANY: [&str; 3] = ["bank", "enum", "include"];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The name among `known` that `written` is most likely a slip for.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distance = |name: &str| strsim::damerau_levenshtein(&written.to_lowercase(), &name.to_lowercase());
    let near = known.into_iter().filter(|&name| name != written).map(|name| (distance(name), name));
    near.filter(|&(distance, _)| distance <= written.len() / 3).min().map(|(_, name)| name)
}

impl Checker {
    pub fn explained_faults(self, parsed: &Parsed) -> Vec<Fault> {
        let text = |span: Span| &parsed.sources.files[span.file].text[span.start..span.end];
        let entry_of = |span: Span| {
            let holds = |entry: &&Span| entry.file == span.file && (entry.start..=entry.end).contains(&span.start);
            parsed.entry_spans.iter().find(holds).copied().unwrap_or(span)
        };
        let mut faults = self.faults;
        faults.sort_by_key(|fault| fault.span);
        faults.dedup_by(|a, b| (a.span, &a.message) == (b.span, &b.message));
        let faulty: Vec<_> = faults.iter().map(|fault| fault.span).chain(self.failed).map(entry_of).collect();
        let follows = |fault: &Fault| {
            let own = entry_of(fault.span);
            faulty.iter().filter(|&&entry| entry != own).any(|&entry| {
                let mut heading = words(text(entry));
                heading.next().is_some_and(|keyword| DEFINES_MANY.contains(&keyword))
                    || heading.next() == Some(text(fault.span))
            })
        };
        let is_cause = |fault: &Fault| !fault.is_missing_name || !follows(fault);
        if faults.iter().any(is_cause) {
            faults.retain(is_cause);
        }
        for fault in faults.iter_mut().filter(|fault| fault.is_missing_name) {
            let (name, entry) = (text(fault.span), text(entry_of(fault.span)));
            if self.globals.contains_key(name) {
                continue;
            }
            let near = nearest(name, words(entry)).or_else(|| nearest(name, self.globals.keys().map(String::as_str)));
            if let Some(near) = near {
                fault.help = format!("write `{near}`, if that is what you meant; or else define `{name}`");
            }
        }
        faults
    }
}
