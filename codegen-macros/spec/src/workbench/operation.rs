//! The page of an IR operation: how each type is lowered, rule by rule.

use super::describe;
use crate::model::{Rule, Spec};

pub fn show(spec: &Spec, name: &str) -> Option<String> {
    let index = spec.operation(name)?;
    let operation = &spec.operations[index];
    let mut page =
        format!("{name} in {}:{}\n{}", spec.name, operation.doc, describe::source(spec, operation.span, "  "));
    // Types that are lowered alike share a section.
    let mut sections: Vec<(bool, Vec<String>, String)> = Vec::new();
    for (subject, rules) in spec.rules.iter().filter(|(subject, _)| subject.operation == Some(index)) {
        let (types, list) = (describe::types(*subject), list(spec, rules));
        match sections.iter_mut().find(|section| section.0 == subject.is_condition && section.2 == list) {
            Some(section) => section.1.push(types),
            None => sections.push((subject.is_condition, vec![types], list)),
        }
    }
    for (is_condition, types, list) in &sections {
        let (types, purpose) = (types.join(", "), if *is_condition { " as a condition" } else { "" });
        page += &format!(
            "\n{name}{}{types}{purpose}, in the order tried:\n{list}",
            if types.is_empty() { "" } else { " of " }
        );
    }
    page += match (operation.is("builtin"), sections.is_empty()) {
        (true, _) => "\nThe core lowers this operation itself.\n",
        (_, true) => "\nThis target has no rule for it.\n",
        _ => "",
    };
    Some(page)
}

/// The variants of an entry that follow each other share its source.
fn list(spec: &Spec, rules: &[Rule]) -> String {
    let (mut text, mut count) = (String::new(), 0);
    for variants in rules.chunk_by(|a, b| a.span == b.span) {
        for rule in variants {
            count += 1;
            text += &format!("{count:>4}. {}\n", describe::rule(spec, rule));
        }
        text += &describe::source(spec, variants[0].span, "        ");
    }
    text
}
