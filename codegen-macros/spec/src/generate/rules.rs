//! The table that describes each rule, in the order of [`Spec::rules`].

use proc_macro2::TokenStream;
use quote::quote;

use super::{camel_case, type_path};
use crate::model::{Action, Rule, Spec, Subject, Type};

/// The fields `rules` and `spec_files` of a `Machine`.
pub fn table(spec: &Spec) -> TokenStream {
    let rules = spec.rules.values().flatten().map(|rule| info(spec, rule));
    let files = spec.sources.files.iter().map(|file| &file.name);
    quote!(rules: if HAS_TRACES { &[#(#rules),*] } else { &[] }, spec_files: &[#(#files),*],)
}

pub fn rule_kind(subject: Subject) -> TokenStream {
    match subject {
        Subject { operation: None, .. } => quote!(RuleKind::AnyCondition),
        Subject { is_condition: true, .. } => quote!(RuleKind::Condition),
        _ => quote!(RuleKind::Lowering),
    }
}

fn info(spec: &Spec, rule: &Rule) -> TokenStream {
    let (file, line, kind) = (rule.span.file as u16, spec.sources.line(rule.span) as u32, rule_kind(rule.subject));
    let op = camel_case(rule.subject.operation.map_or("copy", |operation| &spec.operations[operation].name));
    let [t, s] = rule.subject.types.map(|ty| type_path(ty.unwrap_or(Type::VOID)));
    let (is_expansion, calls_runtime) =
        (rule.is_fallback, rule.actions.iter().any(|action| matches!(action, Action::Call { .. })));
    quote! {
        RuleInfo {
            file: #file, line: #line, kind: #kind, op: Op::#op, types: [#t, #s],
            is_expansion: #is_expansion, calls_runtime: #calls_runtime,
        }
    }
}
