//! Picks a spec file, or one entry of it.

use std::ops::Range;
use std::path::Path;

use frazil_spec::model::{Action, Rule};
use frazil_spec::{Span, Spec};

use crate::Result;

/// A file and a range of its bytes, or `None` for everything.
pub struct Filter(Option<(usize, Range<usize>)>);

impl Filter {
    /// Reads nothing, `FILE` or `FILE:LINE`. A file goes by the end of its path.
    ///
    /// What holds no rule and no instruction, such as a format, may bear on any of them, and so picks everything.
    pub fn new(spec: &Spec, text: &str) -> Result<Self> {
        if text.is_empty() {
            return Ok(Self(None));
        }
        let (name, line) = text.rsplit_once(':').map_or((text, None), |(name, line)| (name, Some(line)));
        let file = spec.sources.files.iter().rposition(|file| Path::new(&file.name).ends_with(name));
        let file = file.ok_or_else(|| format!("{} has no spec file `{name}`", spec.name))?;
        let source = &spec.sources.files[file].text;
        let range = line.map_or(Some(0..source.len()), |line| entry_around(source, line.parse().ok()?));
        let filter = Self(Some((file, range.ok_or_else(|| format!("there is no entry at {text}"))?)));
        let mut spans = spec.forms.iter().map(|form| form.span).chain(spec.all_rules().map(|rule| rule.span));
        Ok(if spans.any(|span| filter.takes(span)) { filter } else { Self(None) })
    }

    pub fn takes(&self, span: Span) -> bool {
        self.0.as_ref().is_none_or(|(file, range)| span.file == *file && range.contains(&span.start))
    }

    /// An instruction is tested by the rules that emit it.
    pub fn takes_rule(&self, spec: &Spec, rule: &Rule) -> bool {
        let emits = |action: &Action| matches!(action, Action::Emit { form, .. } if self.takes(spec.forms[*form].span));
        self.takes(rule.span) || rule.actions.iter().any(emits)
    }
}

/// An entry starts at the margin, and its other lines are indented.
fn entry_around(source: &str, line: usize) -> Option<Range<usize>> {
    let starts: Vec<_> = std::iter::once(0).chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let opens = |&start: &usize| source[start..].starts_with(char::is_alphabetic);
    let (before, after) = starts.split_at_checked(line)?;
    Some(before.iter().copied().rfind(opens)?..after.iter().copied().find(opens).unwrap_or(source.len()))
}
