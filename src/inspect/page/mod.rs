//! One web page that shows a function after each pass.
//!
//! The columns hold the text of `-print-after`. Each value, register and block in it gets [`links`] to its other
//! forms, which the page's script follows on a click. All text from the module or the specs goes through [`escape`].

mod graph;
mod links;
mod registers;

use crate::emit::Emitted;
use crate::ir::{Bodies, GlobalId};
use crate::mir::{Line, MachineInst};
use crate::options::{Options, Output, Pass};
use crate::pipeline::{Context, Recording, Session, Stage};
use crate::target::FormId;
use links::Links;

/// Compiles a function and gives its page. If a pass fails, the page shows the passes before it, and the error.
pub fn page(session: Session<'_>, bodies: &dyn Bodies, id: GlobalId) -> String {
    let options =
        [Output::Object, Output::Assembly].map(|output| Options { output, verbose: false, ..session.options.clone() });
    let mut contexts = [Context::default(), Context::default()];
    let [as_bytes, as_text] = &mut contexts;
    let [bytes, text] = [(as_bytes, &options[0]), (as_text, &options[1])]
        .map(|(context, options)| context.record(Session { options, ..session }, &mut *bodies.reader(), id));
    let page = Page { links: Links::new(&bytes), bytes: &bytes, text: &text };
    let mut columns: String = (0..bytes.stages.len()).map(|index| page.column(index)).collect();
    if let Err(error) = bytes.code.as_ref().and(text.code.as_ref()) {
        columns += &column("error", "", true, &format!(r#"<p class="error">{}</p>"#, escape(&error.to_string())));
    }
    format!(
        include_str!("page.html"),
        name = escape(&String::from_utf8_lossy(&session.module.globals[id].name)),
        target = escape(session.machine.name),
        level = session.options.level,
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        columns = columns,
    )
}

/// Text that is safe between tags and in a quoted attribute.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn column(name: &str, remark: &str, is_open: bool, body: &str) -> String {
    let title = format!(r#"<h2><button aria-expanded="{is_open}">{name} <small>{remark}</small></button></h2>"#);
    format!("<section id=\"{name}\">{title}<div class=\"body\">{body}</div></section>\n")
}

struct Page<'a> {
    links: Links<'a>,
    /// The function as it is compiled to bytes, and to assembly text.
    bytes: &'a Recording<'a>,
    text: &'a Recording<'a>,
}

impl Page<'_> {
    /// A column starts closed if it is the same as the one before, or of a pass that only feeds the next.
    fn column(&self, index: usize) -> String {
        let (stages, listing) = (&self.bytes.stages, self.bytes.listing);
        let stage = &stages[index];
        let is_unchanged =
            stage.pass != Pass::Emit && stages[..index].last().is_some_and(|last| last.text == stage.text);
        let (remark, body) = match stage.pass {
            Pass::Analyze => ("control flow".into(), graph::draw(listing.cfg, &self.links)),
            Pass::Regalloc => (
                "with the registers' contents".into(),
                registers::draw(listing, &stage.lines, &self.links) + &self.lines(stage),
            ),
            Pass::Emit => {
                (format!("{} bytes", self.bytes.code.as_ref().map_or(0, |code| code.bytes.len())), self.code())
            }
            _ => (String::new(), self.lines(stage)),
        };
        let is_open = !is_unchanged && !matches!(stage.pass, Pass::Address | Pass::Liveness);
        column(Pass::ALL[stage.pass as usize].1, if is_unchanged { "no change" } else { &remark }, is_open, &body)
    }

    fn lines(&self, stage: &Stage) -> String {
        let line = |(index, text)| {
            let (class, inst) = match stage.lines.get(index) {
                Some(&(Line::Inst(inst) | Line::EdgeInst(inst))) => ("", Some(inst)),
                Some(Line::Block(_)) => ("start", None),
                _ => (if str::starts_with(text, 'b') { "start" } else { "" }, None),
            };
            self.line(class, inst, &self.links.mark(text, stage.pass, None))
        };
        format!(r#"<div class="lines">{}</div>"#, stage.text.lines().enumerate().map(line).collect::<String>())
    }

    /// A line that belongs to the IR value that `inst` is for, and ends with the spec line that chose `inst`.
    fn line(&self, class: &str, inst: Option<MachineInst>, html: &str) -> String {
        let (listing, trace) = (self.bytes.listing, self.bytes.selector.trace.as_ref());
        let firing = inst.zip(trace).and_then(|(inst, trace)| trace.emitter_of(listing.mir, inst));
        let citation = firing.map_or(String::new(), |firing| {
            let place = escape(&listing.machine.locate_rule(firing.rule));
            let (rule, short) = (escape(&listing.machine.rule(firing.rule).to_string()), place.rsplit('/').next());
            format!(r#"<cite title="The rule for {rule} at {place}">{}</cite>"#, short.unwrap_or_default())
        });
        let origin = inst.map_or(String::new(), |inst| format!(r#" data-origin="{}""#, inst.origin));
        format!("<div class=\"line {class}\"{origin}><code>{html}</code>{citation}</div>\n")
    }

    /// The assembly text, with the offset and the bytes of each instruction.
    fn code(&self) -> String {
        let (Ok(bytes), Ok(text)) = (&self.bytes.code, &self.text.code) else { return String::new() };
        let start = self.text.emitted.first().map_or(text.bytes.len(), |first| first.range.start);
        let mut lines = self.assembly(&text.bytes[..start], None);
        for (as_text, as_bytes) in self.text.emitted.iter().zip(&self.bytes.emitted) {
            lines += &self
                .assembly(&text.bytes[as_text.range.clone()], Some((as_bytes, &bytes.bytes[as_bytes.range.clone()])));
        }
        format!(r#"<div class="lines">{lines}</div>"#)
    }

    /// An instruction's text, and the labels and directives after it.
    fn assembly(&self, text: &[u8], mut encoded: Option<(&Emitted, &[u8])>) -> String {
        let line = |text: &str| {
            let is_label = !text.starts_with('\t');
            let Some((emitted, bytes)) = encoded.take_if(|_| !is_label) else {
                let html = self.links.mark(text.trim(), Pass::Emit, None);
                return self.line(if is_label { "start" } else { "directive" }, None, &html);
            };
            let form = if emitted.form == FormId::NONE {
                "padding"
            } else {
                self.bytes.listing.machine.form(emitted.form).name
            };
            let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            let html = format!(
                r#"<span class="offset">{:x}</span><span class="bytes" title="{}">{digits}</span>{}"#,
                emitted.range.start,
                escape(form),
                self.links.mark(text.trim(), Pass::Emit, emitted.inst),
            );
            self.line("", emitted.inst, &html)
        };
        String::from_utf8_lossy(text).lines().map(line).collect()
    }
}
