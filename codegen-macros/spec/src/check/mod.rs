//! From entries to a checked [`Spec`]. Each kind of entry is taken in turn; a faulty entry is reported and left
//! out, so that one run finds every fault.

mod action;
mod coverage;
mod declare;
mod eval;
mod facts;
mod fusion;
mod inst;
mod intrinsic;
mod memory;
mod missing;
mod operations;
mod order;
mod pattern;
mod registers;
mod soundness;
mod steps;
mod syntax;
mod value;
mod vectors;

use std::collections::HashMap;
use std::rc::Rc;

use crate::model::{Fact, Rule, Spec};
use crate::source::{Checked, Fault, Report, Span, fault};
use crate::syntax::Parsed;
use crate::syntax::ast::{Declaration, Entry, Name};
use value::{Scope, Val};

/// What a name at the top level stands for.
#[derive(Clone, Debug)]
enum Global {
    Value(Val),
    /// A `fn` or a `const`.
    Function(Rc<Declaration>),
    Immediate(Rc<Declaration>),
    /// A hand-written function, and whether it is the core's.
    Extern(Rc<Declaration>, bool),
    Builtin(&'static str),
    Format(Rc<Declaration>),
    Relocation(usize),
    Inst,
}

#[derive(Default)]
struct Checker {
    spec: Spec,
    faults: Vec<Fault>,
    /// The names of the entries that faults have left undefined.
    failed: Vec<Span>,
    globals: HashMap<String, (Global, Option<Span>)>,
    /// What `specs/common` means by the names that the target has defined anew.
    hidden: HashMap<String, Global>,
    /// How many of the files are `specs/common`.
    common_files: usize,
    target_span: Span,
    forms_by_name: HashMap<String, usize>,
    /// The formats made so far, by name and build-time arguments.
    formats_by_key: HashMap<String, usize>,
    rules: Vec<Rule>,
    /// The rule being checked.
    draft: Option<action::Draft>,
    /// How many calls of `fn` and `format` are under way.
    depth: usize,
    /// How many expressions are being evaluated, one inside the other, and how many the outermost has led to.
    nesting: usize,
    steps: usize,
}

/// The kinds of declaration, in the order in which they are checked, and the function that checks each.
type Stage = (&'static [&'static str], fn(&mut Checker, &Rc<Declaration>) -> Checked<()>);
const STAGES: &[Stage] = &[
    (&["const", "fn", "immediate", "extern", "format", "table", "condition", "feature"], Checker::declare),
    (&["cpu"], Checker::cpu),
    (&["bank"], Checker::bank),
    (&["class"], Checker::class),
    (&["target"], Checker::target),
    (&["address"], Checker::address_kind),
    (&["relocation"], Checker::relocation),
    (&["convention"], Checker::convention),
    (&["syntax"], Checker::syntax),
];

/// Checks the operations alone.
pub fn operations(parsed: Parsed) -> Result<Spec, Report> {
    let mut checker = Checker::new(&parsed, 0);
    checker.operations(&parsed.entries);
    checker.finish(parsed)
}

/// Checks the target called `name`. The first `common_files` files are `specs/common`.
pub fn target(parsed: &Parsed, common_files: usize, name: &str) -> Result<Spec, Vec<Fault>> {
    let mut checker = Checker::new(parsed, common_files);
    checker.spec.name = name.to_owned();
    checker.operations(&parsed.entries);
    let declarations: Vec<_> = declarations(parsed).cloned().map(Rc::new).collect();
    checker.run(&declarations, &parsed.entries);
    if checker.faults.is_empty() {
        return Ok(Spec { sources: parsed.sources.clone(), ..checker.spec });
    }
    Err(checker.explained_faults(parsed))
}

pub fn declarations(parsed: &Parsed) -> impl Iterator<Item = &Declaration> {
    parsed.entries.iter().filter_map(|entry| match entry {
        Entry::Declaration(declaration) => Some(declaration),
        _ => None,
    })
}

impl Checker {
    fn new(parsed: &Parsed, common_files: usize) -> Self {
        let mut checker = Self { faults: parsed.faults.clone(), common_files, ..Self::default() };
        checker.declare_builtins();
        checker
    }

    fn finish(self, parsed: Parsed) -> Result<Spec, Report> {
        if self.faults.is_empty() {
            return Ok(Spec { sources: parsed.sources, ..self.spec });
        }
        Err(parsed.sources.report(self.faults))
    }

    fn run(&mut self, declarations: &[Rc<Declaration>], entries: &[Entry]) {
        let of_kind = |keywords: &'static [&str]| {
            declarations.iter().filter(move |entry| keywords.contains(&entry.keyword.text.as_str()))
        };
        for Declaration { keyword, .. } in declarations.iter().map(Rc::as_ref) {
            let keywords = || STAGES.iter().flat_map(|stage| stage.0).chain(&["inst", "rule", "expand", "include"]);
            if !keywords().any(|known| *known == keyword.text) {
                let help = declare::choices(&keyword.text, &keywords().copied().collect::<Vec<_>>());
                self.faults.push(*Fault::new(keyword.span, format!("`{}` starts no entry", keyword.text), help));
            }
        }
        let name = self.spec.name.clone();
        let target = of_kind(&["target"]).find(|entry| entry.name.text == name).expect("the caller found the target");
        if self.attempt(|checker| checker.declare_word(target)).is_none() {
            return;
        }
        for (keywords, check) in STAGES {
            for entry in of_kind(keywords) {
                self.attempt_entry(
                    entry,
                    |checker| if checker.applies(entry)? { check(checker, entry) } else { Ok(()) },
                );
            }
        }
        self.instructions(&of_kind(&["inst"]).cloned().collect::<Vec<_>>());
        for entry in entries {
            if let Entry::Rule(rule) = entry {
                self.attempt(|checker| checker.rule(rule));
            }
        }
        // A faulty entry leaves gaps that would only be reported again.
        let is_whole = self.faults.is_empty();
        self.order_rules();
        if is_whole {
            let earlier = self.faults.len();
            self.check_hooks();
            self.check_coverage();
            self.find_vector_operations();
            if matches!(self.spec.facts["draft"], Fact::Flag(true)) {
                self.spec.to_do = self.faults.drain(earlier..).map(|gap| gap.message).collect();
            }
        }
    }

    /// Whether a declaration's guard admits this target. An immediate's guard is its condition.
    fn applies(&mut self, entry: &Declaration) -> Checked<bool> {
        let Some(guard) = entry.guard.as_ref().filter(|_| entry.keyword.text != "immediate") else { return Ok(true) };
        self.holds(Some(guard))
    }

    /// Evaluates a guard that cannot depend on features.
    fn holds(&mut self, guard: Option<&crate::syntax::ast::Expr>) -> Checked<bool> {
        let term = self.eval_guard(guard, &Scope::default())?;
        Ok(Val::Number(term).number(guard.map_or(Span::default(), |guard| guard.span))? != 0)
    }

    /// Runs a check, and records its fault if it has one.
    fn attempt<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        check(self).map_err(|fault| self.faults.push(*fault)).ok()
    }

    /// The same for a check that defines the entry's name. Its fault may lie in a `fn` that the entry uses.
    fn attempt_entry(&mut self, entry: &Declaration, check: impl FnOnce(&mut Self) -> Checked<()>) {
        if self.attempt(check).is_none() {
            self.failed.push(entry.name.span);
        }
    }

    /// A target may take any name that is not its own yet, so that no new one of the language can spoil its specs.
    fn define(&mut self, name: &Name, global: Global) -> Checked<()> {
        if let Some((earlier, place)) = self.globals.get(&name.text) {
            if self.is_common(name.span) || place.is_some_and(|place| !self.is_common(place)) {
                let twice = fault(name.span, format!("`{}` is defined twice", name.text), "give this one another name");
                return twice
                    .map_err(|fault| place.iter().fold(fault, |fault, &span| fault.see(span, "first defined here")));
            }
            self.hidden.insert(name.text.clone(), earlier.clone());
        }
        self.globals.insert(name.text.clone(), (global, Some(name.span)));
        Ok(())
    }

    fn is_common(&self, span: Span) -> bool {
        span.file < self.common_files
    }
}
