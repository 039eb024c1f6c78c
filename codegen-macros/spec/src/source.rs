//! Spec files, places in them, and the faults found there.

use std::fmt;
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

#[derive(Clone, Debug)]
pub struct File {
    /// The name that messages use.
    pub name: String,
    /// Where the file was read, unless it was given as text.
    pub path: Option<PathBuf>,
    pub text: String,
}

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

/// Something wrong in a spec, and what to do about it.
#[derive(Clone, Debug)]
pub struct Fault {
    pub span: Span,
    pub message: String,
    pub help: String,
    /// Another place that bears on the fault.
    pub related: Option<(Span, String)>,
    /// The span is a name that nothing defines.
    pub is_missing_name: bool,
}

pub type Checked<T> = Result<T, Box<Fault>>;

impl Fault {
    pub fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Box<Self> {
        Box::new(Self { span, message: message.into(), help: help.into(), related: None, is_missing_name: false })
    }

    pub fn missing_name(mut self: Box<Self>) -> Box<Self> {
        self.is_missing_name = true;
        self
    }

    pub fn see(mut self: Box<Self>, span: Span, note: impl Into<String>) -> Box<Self> {
        if span != self.span {
            self.related.get_or_insert((span, note.into()));
        }
        self
    }
}

pub fn fault<T>(span: Span, message: impl Into<String>, help: impl Into<String>) -> Checked<T> {
    Err(Fault::new(span, message, help))
}

/// The files of one compilation.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub files: Vec<File>,
}

impl Sources {
    /// `file:line`.
    pub fn locate(&self, span: Span) -> String {
        format!("{}:{}", self.files[span.file].name, self.line(span))
    }

    /// The number of the line on which `span` starts, from 1.
    pub fn line(&self, span: Span) -> usize {
        self.files[span.file].text[..span.start].matches('\n').count() + 1
    }

    /// Renders faults in order of place. A family's members share their faults, so each place is reported once.
    pub fn report(&self, mut faults: Vec<Fault>) -> Report {
        faults.sort_by_key(|fault| fault.span);
        faults.dedup_by(|a, b| a.span == b.span && (a.message == b.message || !a.message.contains("no rule")));
        let snippet = |span: Span| Snippet::source(&self.files[span.file].text).path(&self.files[span.file].name);
        let render = |fault: &Fault| {
            let primary = AnnotationKind::Primary.span(fault.span.start..fault.span.end);
            let mut group = Level::ERROR.primary_title(&fault.message).element(snippet(fault.span).annotation(primary));
            if let Some((span, note)) = &fault.related {
                let context = AnnotationKind::Context.span(span.start..span.end).label(note);
                group = group.element(snippet(*span).annotation(context));
            }
            Renderer::plain().render(&[group.element(Level::HELP.message(&fault.help))])
        };
        Report(faults.iter().map(render).collect::<Vec<_>>().join("\n\n"))
    }
}

/// All the faults of one run, ready to print.
#[derive(Clone, Debug)]
pub struct Report(pub String);

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Report {}
