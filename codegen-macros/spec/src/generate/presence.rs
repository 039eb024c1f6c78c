//! Which rules and instruction forms a build needs, by the features of the `frazil` crate.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::{Action, Rule, Spec, Step, Subject};

/// Whether only vector code has the subject. Copies of memory and variadic calls also move whole vectors.
pub fn needs_vectors(spec: &Spec, subject: Subject) -> bool {
    let moves = |operation: usize| matches!(spec.operations[operation].name.as_str(), "load" | "store" | "wide_const");
    subject.types.iter().flatten().any(|ty| ty.is_vector()) && !subject.operation.is_some_and(moves)
}

/// For each form, the constant that says whether a build has it. `None` if every build does.
pub fn conditions(spec: &Spec) -> Vec<Option<TokenStream>> {
    let scalar = spec.rules.iter().filter(|(subject, _)| !needs_vectors(spec, **subject)).flat_map(|entry| entry.1);
    let condition = |emitted| match emitted {
        (true, _) => None,
        (_, true) => Some(quote!(HAS_VECTORS || HAS_ASSEMBLER)),
        _ => Some(quote!(HAS_ASSEMBLER)),
    };
    emitted_forms(spec, scalar).into_iter().zip(emitted_forms(spec, spec.all_rules())).map(condition).collect()
}

/// For each form, whether these rules or the core can emit it.
fn emitted_forms<'a>(spec: &Spec, rules: impl Iterator<Item = &'a Rule>) -> Vec<bool> {
    fn named_by(steps: &[Step], forms: &mut Vec<usize>) {
        for step in steps {
            match step {
                Step::Inst { form, .. } | Step::Pooled { form, .. } => forms.push(*form),
                Step::If(_, yes, no) => [yes, no].into_iter().for_each(|steps| named_by(steps, forms)),
                _ => {}
            }
        }
    }
    let actions = rules.flat_map(|rule| &rule.actions);
    let selected = actions.filter_map(|action| if let Action::Emit { form, .. } = action { Some(*form) } else { None });
    let fused = spec.fusions.iter().flat_map(|&(plain, _, fused)| [plain, fused]);
    let mut pending: Vec<_> = selected.chain(fused).chain(spec.hooks.values().copied()).collect();
    let mut is_emitted = vec![false; spec.forms.len()];
    while let Some(form) = pending.pop() {
        if !std::mem::replace(&mut is_emitted[form], true) {
            pending.extend(spec.forms[form].grows);
            named_by(&spec.forms[form].steps, &mut pending);
        }
    }
    is_emitted
}
