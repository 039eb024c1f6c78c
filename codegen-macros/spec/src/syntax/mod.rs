//! From files to entries. Each entry is parsed alone, so that one run finds every syntax error.

mod advice;
pub mod ast;
mod parse;

use std::path::Path;

use crate::source::{Fault, File, Sources, Span};
use ast::Entry;

/// How deep brackets may nest in one entry.
const MAX_NESTING: usize = 32;

/// Parsed files, with what they include.
#[derive(Default)]
pub struct Parsed {
    pub sources: Sources,
    pub entries: Vec<Entry>,
    /// Where each entry is, faulty ones too.
    pub entry_spans: Vec<Span>,
    pub faults: Vec<Fault>,
}

impl Parsed {
    /// Adds a file's entries. What it includes is found beside it.
    pub fn add(&mut self, mut file: File) {
        if file.text.starts_with('\u{feff}') {
            file.text.remove(0);
        }
        let index = self.sources.files.len();
        self.sources.files.push(file.clone());
        for (span, doc) in split_entries(index, &file.text) {
            self.entry_spans.push(span);
            let text = &file.text[span.start..span.end];
            let entry = check_nesting(text, span).and_then(|()| parse::entry(text, span, doc));
            match entry {
                Ok(Entry::Declaration(entry)) if entry.keyword.text == "include" => self.include(&file, &entry.name),
                Ok(entry) => self.entries.push(entry),
                Err(fault) => self.faults.push(*fault),
            }
        }
    }

    fn include(&mut self, from: &File, wanted: &ast::Name) {
        let path = from.path.as_deref().unwrap_or(Path::new("")).with_file_name(&wanted.text);
        let mut known = self.sources.files.iter().filter_map(|file| file.path.as_ref()?.canonicalize().ok());
        if path.canonicalize().is_ok_and(|path| known.any(|known| known == path)) {
            return self.faults.push(*Fault::new(wanted.span, "this file is already included", "remove this line"));
        }
        match std::fs::read_to_string(&path) {
            Ok(text) => {
                let name = Path::new(&from.name).with_file_name(&wanted.text).display().to_string();
                self.add(File { name, path: Some(path), text });
            }
            Err(error) => {
                let message = format!("cannot read `{}`: {error}", wanted.text);
                self.faults.push(*Fault::new(wanted.span, message, "name a file relative to this one"));
            }
        }
    }
}

/// An entry starts at a line that starts with a letter. The `##` lines above it are its documentation.
fn split_entries(file: usize, text: &str) -> Vec<(Span, String)> {
    let mut entries: Vec<(Span, String)> = Vec::new();
    let (mut start, mut doc) = (0, String::new());
    for line in text.split_inclusive('\n') {
        let content = line.trim();
        let end = start + line.trim_end().len();
        if let Some(words) = line.strip_prefix("##") {
            doc += words.trim_end();
        } else if content.is_empty() || content.starts_with('#') {
            doc.clear();
        } else if let Some((span, _)) = entries.last_mut().filter(|_| !line.starts_with(char::is_alphabetic)) {
            span.end = end;
        } else {
            entries.push((Span { file, start, end }, std::mem::take(&mut doc)));
        }
        start += line.len();
    }
    entries
}

fn check_nesting(text: &str, span: Span) -> crate::source::Checked<()> {
    let mut depth = 0usize;
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            let span = Span { start: span.start + offset, end: span.start + offset + 1, ..span };
            return Err(Fault::new(
                span,
                format!("brackets nest more than {MAX_NESTING} deep"),
                "name a part with `fn`",
            ));
        }
    }
    Ok(())
}
