//! The page of an instruction, or of a family of them.

use std::collections::BTreeMap;

use super::{Evaluated, describe, distinct, evaluate};
use crate::model::{
    Action, AddressMode, Direction, Form, Immediate, Operand, OperandKind, Piece, Spec, Step, Term, Variable,
};
use crate::samples::{Purpose, Sampler};

/// How many layouts of one form are shown, and how many samples of each.
const MAX_LAYOUTS: usize = 12;
const MAX_SAMPLES: usize = 3;
/// How many of the things that one rule lowers are named.
const MAX_SUBJECTS: usize = 8;

/// A form's name without its family's values.
pub fn family(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

/// The forms whose text starts with this word.
pub fn with_mnemonic<'a>(spec: &'a Spec, word: &str) -> Vec<&'a str> {
    let starts = |form: &&Form| {
        let pieces = form.text.iter().flatten();
        let text: String =
            pieces.map_while(|piece| if let Piece::Literal(text) = piece { Some(&**text) } else { None }).collect();
        text.split_whitespace().next() == Some(word)
    };
    spec.forms.iter().filter(starts).map(|form| form.name.as_str()).collect()
}

/// A family's first member is shown in full, and the others by one sample each.
pub fn show(spec: &Spec, name: &str) -> Option<String> {
    let is_named = |form: &Form| family(&form.name) == name || form.name.replace(' ', "") == name.replace(' ', "");
    let members: Vec<_> = (0..spec.forms.len()).filter(|&index| is_named(&spec.forms[index])).collect();
    let form = &spec.forms[*members.first()?];
    let mut page = format!("{} in {}\n", if members.len() > 1 { name } else { &form.name }, spec.name);
    for span in distinct(members.iter().map(|&member| spec.forms[member].span)) {
        page += &describe::source(spec, span, "  ");
    }
    let mut section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            page += &lines.iter().fold(format!("\n{title}\n"), |text, line| format!("{text}  {}\n", line.trim_end()));
        }
    };
    let mut of_first = String::new();
    if members.len() > 1 {
        let row = |&member: &usize| {
            let first = samples(spec, &spec.forms[member]).next().unwrap_or(Err("no operands suit it".into()));
            let (bytes, text) =
                first.map_or_else(|why| (String::new(), format!("({why})")), |sample| sample_row(&sample));
            [spec.forms[member].name.clone(), bytes, text]
        };
        section("Members", table(members.iter().map(row).collect()));
        of_first = format!(" of {}", form.name);
    }
    section(
        &format!("Operands{of_first}"),
        table(form.operands.iter().flat_map(|each| operand(spec, form, each)).collect()),
    );
    section(&format!("Effects{of_first}"), effects(spec, members[0]));
    section(&format!("Encodings{of_first}"), encodings(spec, form));
    section("Used by", users(spec, &members));
    Some(page)
}

/// Rows with their cells aligned.
fn table<const N: usize>(rows: Vec<[String; N]>) -> Vec<String> {
    let widths: [_; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    rows.iter().map(|row| row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect()).collect()
}

/// The names of a view's registers whose first units are in a mask.
fn registers(spec: &Spec, view: usize, first_units: u64) -> String {
    let members =
        spec.registers.of_view(view).filter(|&register| first_units >> spec.registers.first_unit(register) & 1 != 0);
    members.map(|register| &*spec.registers.views[view].names[register.number]).collect::<Vec<_>>().join(" ")
}

fn range(spec: &Spec, form: &Form, name: &str, set: &Immediate) -> String {
    let bounds = format!("{}..{}", describe::number(set.min), describe::number(set.max));
    let variable = |variable: &Variable| match variable {
        Variable::Local(_) => name.to_owned(),
        _ => describe::operand_variable(spec, form, variable),
    };
    match describe::term(&set.condition, &variable) {
        _ if set.condition == Term::TRUE => bounds,
        condition if condition.len() > 80 => format!("{bounds}, if it meets the condition of its `immediate` entry"),
        condition => format!("{bounds} if {condition}"),
    }
}

fn mode(spec: &Spec, mode: &AddressMode) -> String {
    let scales: Vec<_> =
        (0..32).filter(|shift| mode.shifts >> shift & 1 != 0).map(|shift| (1u32 << shift).to_string()).collect();
    let index =
        if scales.len() > 4 { format!("{}..{}", scales[0], scales[scales.len() - 1]) } else { scales.join("|") };
    let parts = [
        (mode.symbol, "symbol".into()),
        (mode.base, "base".into()),
        (mode.shifts != 0, format!("index * {index}")),
        (mode.offsets != (0, 0), format!("{}..{}", describe::number(mode.offsets.0), describe::number(mode.offsets.1))),
    ];
    let sum = parts
        .into_iter()
        .filter_map(|(is_present, part)| is_present.then_some(part))
        .collect::<Vec<String>>()
        .join(" + ");
    let tested =
        spec.features.iter().enumerate().filter(|(bit, _)| (mode.guard.present | mode.guard.absent) >> bit & 1 != 0);
    let tested: Vec<_> = tested
        .map(|(bit, feature)| format!("{}{}", if mode.guard.absent >> bit & 1 != 0 { "!" } else { "" }, feature.name))
        .collect();
    let step = if mode.step > 1 { format!(" in steps of {}", mode.step) } else { String::new() };
    format!("  [{sum}]{step}{}{}", if tested.is_empty() { "" } else { " if " }, tested.join(" && "))
}

/// An operand's name and use, and a row for each thing that it may be.
fn operand(spec: &Spec, form: &Form, operand: &Operand) -> Vec<[String; 3]> {
    let mut choices = Vec::new();
    match &operand.kind {
        OperandKind::Place(place) => {
            choices.extend(
                place.registers.map(|(view, allowed)| format!("{} in {}", place.ty, registers(spec, view, allowed))),
            );
            if let Some((kind, ty)) = place.memory {
                choices.push(format!("{ty} in memory at"));
                choices.extend(spec.addresses[kind].modes.iter().map(|each| mode(spec, each)));
            }
        }
        OperandKind::Immediate(set) => choices.push(range(spec, form, &operand.name, set)),
        OperandKind::Condition(entry) => choices.push(format!("a condition: {}", spec.conditions[*entry].join(" "))),
        OperandKind::Label(reach) => choices.push(format!("a label at {}", range(spec, form, &operand.name, reach))),
        OperandKind::Symbol => choices.push("a symbol".into()),
        OperandKind::List(view) => choices.push(format!("a list from {}", registers(spec, *view, u64::MAX))),
    }
    let usage = match operand.direction {
        Direction::In => "read",
        Direction::Out => "written",
        Direction::InOut => "read, then written",
        Direction::Early => "written early",
        Direction::Temp => "temporary",
    };
    let mut head = [operand.name.clone(), usage.into()];
    let row = |choice| {
        let [name, usage] = std::mem::take(&mut head);
        [name, usage, choice]
    };
    choices.into_iter().map(row).collect()
}

fn effects(spec: &Spec, index: usize) -> Vec<String> {
    let form = &spec.forms[index];
    let mut lines = distinct(form.traits.iter().map(|name| name.replace('_', " ")));
    if form.guard != Term::TRUE {
        let name = |variable: &Variable| describe::operand_variable(spec, form, variable);
        lines.push(format!("needs {}", describe::term(&form.guard, &name)));
    }
    // Each unit goes by its name in the first view that has it.
    let mut unnamed = form.clobbers;
    for view in 0..spec.registers.views.len() {
        let inside = spec.registers.within(view, unnamed);
        lines.extend((inside != 0).then(|| format!("clobbers {}", registers(spec, view, inside))));
        let named = spec.registers.of_view(view).map(|register| spec.registers.units(register));
        unnamed = named.filter(|units| units & !form.clobbers == 0).fold(unnamed, |rest, units| rest & !units);
    }
    lines.extend(form.zero_above.map(|bit| format!("zeroes its results from bit {bit} up")));
    lines.extend(form.grows.map(|longer| format!("grows into {}", spec.forms[longer].name)));
    lines.extend(form.inverts.map(|(position, bits)| format!("inverts by {} ^ {bits}", form.operands[position].name)));
    lines
}

/// The samples that are most worth showing come first.
fn samples<'a>(spec: &'a Spec, form: &'a Form) -> impl Iterator<Item = Result<Evaluated, String>> + 'a {
    let mut samples = Sampler::new(spec).samples(form);
    samples.retain(|(purpose, _)| matches!(purpose, Purpose::Shown | Purpose::Checked));
    samples.sort_by_key(|(purpose, _)| *purpose != Purpose::Shown);
    samples.into_iter().map(move |(_, sample)| evaluate(spec, form, &sample))
}

fn sample_row(sample: &Evaluated) -> (String, String) {
    (
        sample.bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" "),
        sample.lines.join("; ").replace('\t', " "),
    )
}

/// Each layout that the samples take, with some of them under it.
fn encodings(spec: &Spec, form: &Form) -> Vec<String> {
    let (mut layouts, mut failures) = (Vec::<(String, Vec<[String; 2]>)>::new(), Vec::new());
    for sample in samples(spec, form) {
        let Ok(sample) = sample.map_err(|why| failures.push(format!("some samples have no encoding: {why}"))) else {
            continue;
        };
        let (layout, row) =
            (sample.layout.join(if form.text.is_some() { " " } else { "; " }), sample_row(&sample).into());
        match layouts.iter_mut().find(|known| known.0 == layout) {
            Some((_, rows)) => rows.extend((rows.len() < MAX_SAMPLES && !rows.contains(&row)).then_some(row)),
            None => layouts.push((layout, vec![row])),
        }
    }
    let more = layouts.len().checked_sub(MAX_LAYOUTS + 1).map(|more| format!("and {} more layouts", more + 1));
    let shown = layouts.into_iter().take(MAX_LAYOUTS).flat_map(|(layout, rows)| {
        let layout = if layout.is_empty() { "nothing".into() } else { layout };
        std::iter::once(layout).chain(table(rows).into_iter().map(|row| format!("    {row}")))
    });
    shown.chain(more).chain(distinct(failures)).collect()
}

fn emits(steps: &[Step], members: &[usize]) -> bool {
    steps.iter().any(|step| match step {
        Step::Inst { form, .. } | Step::Pooled { form, .. } => members.contains(form),
        Step::If(_, yes, no) => emits(yes, members) || emits(no, members),
        _ => false,
    })
}

/// The rules, the other instructions and the needs of the core that use any of these forms.
fn users(spec: &Spec, members: &[usize]) -> Vec<String> {
    let is_member = |action: &Action| matches!(action, Action::Emit { form, .. } if members.contains(form));
    let mut entries = BTreeMap::<_, Vec<String>>::new();
    for rule in spec.rules.values().flatten().filter(|rule| rule.actions.iter().any(is_member)) {
        let name = rule.subject.operation.map_or("any condition", |index| &spec.operations[index].name);
        entries.entry(rule.span).or_default().push(format!("{name} {}", describe::types(rule.subject)).trim().into());
    }
    for (name, intrinsic) in &spec.intrinsics {
        for rule in intrinsic.rules.iter().filter(|rule| rule.actions.iter().any(is_member)) {
            entries.entry(rule.span).or_default().push(format!("llvm.{name}"));
        }
    }
    let mut lines = Vec::new();
    for (span, subjects) in entries {
        let subjects = distinct(subjects);
        let more = if subjects.len() > MAX_SUBJECTS { ", ..." } else { "" };
        lines.push(format!("a rule for {}{more}", subjects[..subjects.len().min(MAX_SUBJECTS)].join(", ")));
        lines.extend(describe::source(spec, span, "    ").lines().map(str::to_owned));
    }
    let uses = |form: &&Form| emits(&form.steps, members) || form.grows.is_some_and(|longer| members.contains(&longer));
    let forms = spec.forms.iter().filter(uses);
    lines.extend(distinct(forms.map(|form| format!("{} at {}", family(&form.name), spec.sources.locate(form.span)))));
    for (plain, way, _) in spec.fusions.iter().filter(|fusion| members.contains(&fusion.2)) {
        lines.push(format!("the core, which fuses {} into it (`{way}`)", spec.forms[*plain].name));
    }
    for ((hook, ty), _) in spec.hooks.iter().filter(|(_, form)| members.contains(form)) {
        lines.push(format!("the core, for `{hook}`{}", ty.map(|ty| format!(" of {ty}")).unwrap_or_default()));
    }
    if lines.is_empty() { vec!["nothing".into()] } else { lines }
}
