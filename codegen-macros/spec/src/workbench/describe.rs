//! Parts of a checked spec as text, in the notation of the spec language.

use std::collections::BTreeMap;

use super::distinct;
use crate::Span;
use crate::model::{Action, Form, OperandKind, Outcome, Path, Rule, Spec, Subject, Term, Test, Variable};

/// Gives a variable its name.
type Namer<'a> = &'a dyn Fn(&Variable) -> String;

/// A rule's guard is cut off after this many characters.
const MAX_GUARD_TEXT: usize = 90;

pub fn number(value: i64) -> String {
    match value {
        -4096..=4096 => value.to_string(),
        _ => format!("{}{:#X}", if value < 0 { "-" } else { "" }, value.unsigned_abs()),
    }
}

pub fn term(written: &Term, name: Namer<'_>) -> String {
    match written {
        Term::Binary("&&", ..) => {
            let conjuncts = written.clone().conjuncts();
            let conjunct =
                |part: &Term| if let Term::Binary("||", ..) = part { factor(part, name) } else { term(part, name) };
            conjuncts.iter().map(conjunct).collect::<Vec<_>>().join(" && ")
        }
        Term::Binary(operator, left, right) if slice(written).is_none() => {
            format!("{} {operator} {}", factor(left, name), factor(right, name))
        }
        Term::If(condition, yes, no) => {
            format!("if {} {{ {} }} else {{ {} }}", term(condition, name), term(yes, name), term(no, name))
        }
        _ => factor(written, name),
    }
}

/// A term that can be an operator's operand.
pub fn factor(written: &Term, name: Namer<'_>) -> String {
    match (written, slice(written)) {
        (_, Some((whole, high, low))) if high == low => format!("{}[{low}]", factor(whole, name)),
        (_, Some((whole, high, low))) => format!("{}[{high}:{low}]", factor(whole, name)),
        (Term::Const(value), _) => number(*value),
        (Term::Variable(variable), _) => name(variable),
        (Term::Unary("!", operand), _) => format!("!{}", factor(operand, name)),
        (Term::Unary(function, operand), _) => format!("{function}({})", term(operand, name)),
        (Term::Extern { name: function, arguments, .. }, _) => {
            format!(
                "{function}({})",
                arguments.iter().map(|argument| term(argument, name)).collect::<Vec<_>>().join(", ")
            )
        }
        _ => format!("({})", term(written, name)),
    }
}

/// The value and the highest and lowest bit, if the term takes a run of bits.
fn slice(term: &Term) -> Option<(&Term, u32, u32)> {
    let Term::Binary("&", shifted, mask) = term else { return None };
    let width = mask.as_const().filter(|&mask| mask > 0 && mask & mask.wrapping_add(1) == 0)?.count_ones();
    match &**shifted {
        Term::Binary(">>" | ">>>", whole, low) if let Term::Const(low @ 0..64) = **low => {
            Some((whole, low as u32 + width - 1, low as u32))
        }
        whole => Some((whole, width - 1, 0)),
    }
}

/// The operands and features that a term depends on.
pub fn variables(term: &Term, name: Namer<'_>) -> Vec<String> {
    let mut names = Vec::new();
    term.walk(&mut |term| {
        if let Term::Variable(variable) = term {
            names.extend(name(variable).split('.').next().map(str::to_owned));
        }
    });
    distinct(names)
}

/// The name of a variable in a form's encoding or guard.
pub fn operand_variable(spec: &Spec, form: &Form, variable: &Variable) -> String {
    match variable {
        Variable::Field(position) => form.operands[*position].name.clone(),
        Variable::Feature(bit) => spec.features[*bit].name.clone(),
        Variable::Address(part) => {
            let address = form.operands.iter().find(|operand| {
                operand.kind == OperandKind::Symbol || operand.place().is_some_and(|place| place.memory.is_some())
            });
            format!("{}.{part}", address.map_or("address", |operand| &operand.name))
        }
        _ => "it".into(),
    }
}

/// The place of a span, then its line and the lines that hang under that one, each after `indent`.
pub fn source(spec: &Spec, span: Span, indent: &str) -> String {
    let text = &spec.sources.files[span.file].text;
    let mut lines = text[text[..span.start].rfind('\n').map_or(0, |end| end + 1)..].lines();
    let depth = |line: &str| line.len() - line.trim_start().len();
    let first = lines.next().unwrap_or_default();
    let lines = std::iter::once(first).chain(lines.take_while(|line| depth(line) > depth(first)));
    lines.fold(format!("{indent}{}\n", spec.sources.locate(span)), |text, line| {
        format!("{text}{indent}| {}\n", line.get(depth(first)..).unwrap_or(line).trim_end())
    })
}

/// Such as `i32 from i8`.
pub fn types(subject: Subject) -> String {
    subject.types.iter().flatten().map(|ty| ty.name()).collect::<Vec<_>>().join(" from ")
}

/// One member of a rule's family, as `pattern if guard => what it makes`.
pub fn rule(spec: &Spec, rule: &Rule) -> String {
    let mut pattern = Pattern { spec, rule, names: BTreeMap::new() };
    let mut text = pattern.node(&vec![], rule.subject.operation);
    let node = |path: &Path| pattern.names.get(path).cloned().unwrap_or_else(|| "it".into());
    let name = |variable: &Variable| match variable {
        Variable::Bits(path) | Variable::Attribute(path) => node(path),
        Variable::Fact(fact, path) => format!("{fact}({})", node(path)),
        Variable::Feature(bit) => spec.features[*bit].name.clone(),
        _ => "it".into(),
    };
    let guards =
        rule.tests.iter().filter_map(|test| if let Test::Guard(guard) = test { Some(guard.clone()) } else { None });
    if let Some(guard) = guards.reduce(|all, guard| Term::binary("&&", all, guard)) {
        let guard = term(&guard, &name);
        text += &format!(" if {guard:.MAX_GUARD_TEXT$}{}", if guard.len() > MAX_GUARD_TEXT { "..." } else { "" });
    }
    let made = rule.actions.iter().filter_map(|action| match action {
        Action::Emit { form, .. } => Some(spec.forms[*form].name.clone()),
        Action::Operation { operation, .. } => Some(spec.operations[*operation].name.clone()),
        Action::Call { name, .. } => Some(format!("call {name}")),
        _ => None,
    });
    let made: Vec<_> = made.collect();
    let nothing = if let Outcome::Code(_) = rule.outcome { "the flags as they are" } else { "no code" };
    format!("{text} => {}", if made.is_empty() { nothing.into() } else { made.join("; ") })
}

/// Rebuilds a pattern from a rule's tests, and gives its leaves and attributes letters.
struct Pattern<'a> {
    spec: &'a Spec,
    rule: &'a Rule,
    names: BTreeMap<Path, String>,
}

impl Pattern<'_> {
    fn name(&mut self, path: &Path) -> String {
        let twin = self.rule.tests.iter().find_map(|test| match test {
            Test::Same(first, second) if first == path || second == path => Some(first.min(second)),
            _ => None,
        });
        let letter = char::from(b'a' + (self.names.len() % 26) as u8);
        self.names.entry(twin.unwrap_or(path).clone()).or_insert(letter.into()).clone()
    }

    fn node(&mut self, path: &Path, operation: Option<usize>) -> String {
        let Some(operation) = operation.map(|index| &self.spec.operations[index]) else {
            let ty = self.rule.tests.iter().find_map(|test| match test {
                Test::Type(at, ty) if at == path => Some(format!(": {ty}")),
                _ => None,
            });
            return self.name(path) + &ty.unwrap_or_default();
        };
        if operation.is("constant") {
            return format!("{}: {}", self.name(path), operation.name);
        }
        let mut operands = Vec::new();
        for index in 0..operation.operands.len() {
            let path = [&path[..], &[index as u8]].concat();
            let inner = self.rule.tests.iter().find_map(|test| match test {
                Test::Operation(at, inner) if *at == path => Some(*inner),
                _ => None,
            });
            operands.push(self.node(&path, inner));
        }
        if let Some((name, position)) = &operation.attribute {
            self.names.insert(path.clone(), name.clone());
            operands.insert(operands.len().min(*position), name.clone());
        }
        format!("{}({})", operation.name, operands.join(", "))
    }
}
