//! Matchers. Each operation's function switches on types, then walks a decision tree in which neighbouring rules
//! share their leading tests.

use std::collections::{BTreeMap, HashMap};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::presence::needs_vectors;
use super::rules::rule_kind;
use super::tables::usage;
use super::term::{int, matched, truth};
use super::{camel_case, form_id, type_path};
use crate::model::{Action, Argument, Direction, Outcome, Path, Rule, Source, Spec, Subject, Test, Type, TypeSlot};

pub fn matchers(spec: &Spec) -> TokenStream {
    let mut by_operation: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (subject, rules) in &spec.rules {
        by_operation.entry((subject.is_condition, subject.operation)).or_default().push((*subject, &rules[..]));
    }
    let (mut functions, mut arms, mut any_condition) = (Vec::new(), [Vec::new(), Vec::new()], quote!());
    for ((is_condition, operation), subjects) in by_operation {
        let Some(operation) = operation else {
            any_condition = tree(spec, subjects[0].1, 0, 0);
            continue;
        };
        let name = &spec.operations[operation].name;
        let (variant, function) =
            (camel_case(name), format_ident!("{}_{name}", if is_condition { "test" } else { "lower" }));
        let (operands, switch) = (bind_operands(spec, operation, &vec![]), type_switch(spec, operation, &subjects));
        functions.push(quote!(fn #function(cx: &mut Selector<'_>, v: Value) -> Option<i64> { #operands #switch None }));
        arms[usize::from(is_condition)].push(quote!(table[Op::#variant as usize] = #function;));
    }
    let [lowerings, conditions] = arms;
    quote! {
        const LOWERINGS: Matchers = { let mut table = NO_MATCHERS; #(#lowerings)* table };
        const CONDITION_TESTS: Matchers = { let mut table = NO_MATCHERS; #(#conditions)* table };
        fn test_any(cx: &mut Selector<'_>, v: Value) -> Option<i64> { #any_condition None }
        #(#functions)*
    }
}

/// Types whose rules give the same code share an arm.
fn type_switch(spec: &Spec, operation: usize, subjects: &[(Subject, &[Rule])]) -> TokenStream {
    let operation = &spec.operations[operation];
    let holders = (0..2).filter(|&variable| operation.sets[variable].is_some()).map(|variable| {
        let slot = TypeSlot::Variable(variable);
        let operand = operation.operands.iter().position(|operand| operand.1 == slot);
        matched(&operand.filter(|_| !operation.results.contains(&slot)).into_iter().map(|at| at as u8).collect())
    });
    let mut arms: Vec<(Vec<TokenStream>, TokenStream, String)> = Vec::new();
    for (subject, rules) in subjects {
        let types = subject.types.iter().flatten().map(|&ty| type_path(ty));
        let (pattern, body) = (quote!((#(#types,)*)), tree(spec, rules, 0, 0));
        let body = if needs_vectors(spec, *subject) { quote!(if HAS_VECTORS { #body }) } else { body };
        let text = body.to_string();
        match arms.iter_mut().find(|arm| arm.2 == text) {
            Some(arm) => arm.0.push(pattern),
            None => arms.push((vec![pattern], body, text)),
        }
    }
    let arms = arms.iter().map(|(patterns, body, _)| quote!(#(#patterns)|* => { #body }));
    quote!(match (#(cx.ty(#holders),)*) { #(#arms)* _ => {} })
}

fn bind_operands(spec: &Spec, operation: usize, path: &Path) -> TokenStream {
    let (count, value) = (spec.operations[operation].operands.len(), matched(path));
    let names = (0..count).map(|index| matched(&[&path[..], &[index as u8]].concat()));
    match count {
        0 => quote!(),
        1..=3 => quote!(let [#(#names,)* ..] = cx.operands(#value);),
        _ => quote!(let [#(#names),*] = cx.listed_operands(#value);),
    }
}

/// The code for rules whose first `depth` tests have passed. `position` is the first one's among its subject's.
pub fn tree(spec: &Spec, rules: &[Rule], mut position: usize, depth: usize) -> TokenStream {
    let branches = rules.chunk_by(|a, b| a.tests.get(depth).is_some() && a.tests.get(depth) == b.tests.get(depth));
    let branch = |rules: &[Rule]| {
        let first = position;
        position += rules.len();
        let Some(test) = rules[0].tests.get(depth) else { return fire(spec, &rules[0], first) };
        let (condition, bindings) = match test {
            Test::Operation(path, operation) => {
                let (value, variant) = (matched(path), camel_case(&spec.operations[*operation].name));
                let method = if spec.operations[*operation].is("constant") { quote!(is) } else { quote!(folds) };
                (quote!(cx.#method(#value, Op::#variant)), bind_operands(spec, *operation, path))
            }
            Test::Type(path, ty) => {
                let (value, ty) = (matched(path), type_path(*ty));
                (quote!(cx.ty(#value) == #ty), quote!())
            }
            Test::Same(first, second) => {
                let (first, second) = (matched(first), matched(second));
                (quote!(cx.same(#first, #second)), quote!())
            }
            Test::Guard(guard) => (truth(guard), quote!()),
        };
        let rest = tree(spec, rules, first, depth + 1);
        quote!(if #condition { #bindings #rest })
    };
    branches.map(branch).collect()
}

fn source(source: &Source) -> TokenStream {
    let (name, result) = match source {
        Source::Matched(path) => (matched(path), 0),
        Source::Made(action, result) => (format_ident!("made{action}"), *result),
    };
    if result == 0 { quote!(#name) } else { quote!(#name.result(#result)) }
}

fn fire(spec: &Spec, rule: &Rule, position: usize) -> TokenStream {
    let results = match &rule.outcome {
        Outcome::Values(results) => &results[..],
        Outcome::Code(_) => &[],
    };
    let mut uses: HashMap<&Source, usize> = HashMap::new();
    rule.actions.iter().flat_map(inputs).chain(results).for_each(|input| *uses.entry(input).or_default() += 1);
    let share = |made: &Source| {
        let value = source(made);
        uses.get(made).is_some_and(|&count| count > 1).then(|| quote!(cx.share(#value);))
    };
    let (kind, position) = (rule_kind(rule.subject), position as u16);
    // The rules of intrinsics are in no table of rules.
    let is_listed = rule.subject.operation.is_none_or(|operation| !spec.operations[operation].is("builtin"));
    let mut code = if is_listed { quote!(cx.fire(v, #kind, #position);) } else { quote!() };
    let mut leaves: Vec<_> = uses.keys().filter(|input| matches!(input, Source::Matched(_))).collect();
    leaves.sort_by_key(|leaf| source(leaf).to_string());
    code.extend(leaves.into_iter().filter_map(|leaf| share(leaf)));
    // The instruction whose results are the rule's defines the root itself.
    let defines_root = |index: usize| {
        matches!(&rule.actions[index], Action::Emit { form, .. } if spec.forms[*form].outputs().count() == results.len())
            && !rule.subject.is_condition
            && results.iter().enumerate().all(|(n, result)| *result == Source::Made(index, n))
    };
    for (index, action) in rule.actions.iter().enumerate() {
        let (name, value) = (source(&Source::Made(index, 0)), act(spec, action, defines_root(index)));
        code.extend(quote!(let #name = #value;));
        code.extend(share(&Source::Made(index, 0)));
    }
    let values = results.iter().map(source);
    code.extend(match &rule.outcome {
        Outcome::Code(condition) => {
            let condition = int(condition);
            quote!(return Some(#condition);)
        }
        _ if rule.subject.is_condition => quote!(return Some(#(cx.condition(#values))*);),
        _ if (0..rule.actions.len()).any(defines_root) => quote!(return Some(0);),
        _ => quote!(cx.define(v, &[#(#values),*]); return Some(0);),
    });
    let origin = format!(" {}", spec.sources.locate(rule.span));
    let condition = rule.writes_flags_for_constant(spec).then(|| quote!(if !cx.keeps_flags));
    quote!(#[doc = #origin] #condition { #code })
}

fn inputs(action: &Action) -> Vec<&Source> {
    match action {
        Action::Constant { .. } | Action::Slot(_) => vec![],
        Action::Bare(symbol) => vec![symbol],
        Action::Operation { operands: inputs, .. } | Action::Call { arguments: inputs, .. } => inputs.iter().collect(),
        Action::Emit { arguments, .. } => arguments
            .iter()
            .flat_map(|argument| match argument {
                Argument::Value(value) | Argument::Pointer(value) => vec![value],
                Argument::Composed(address) => address.base.iter().chain(&address.index).collect(),
                _ => vec![],
            })
            .collect(),
    }
}

fn act(spec: &Spec, action: &Action, defines_root: bool) -> TokenStream {
    let op = |operation: usize| camel_case(&spec.operations[operation].name);
    match action {
        Action::Constant { operation, ty, words } => {
            let (op, ty, words) = (op(*operation), type_path(*ty), words.iter().map(int));
            quote!(cx.constant(Op::#op, #ty, &[#(#words),*]))
        }
        Action::Bare(symbol) => {
            let symbol = source(symbol);
            quote!(cx.bare(#symbol))
        }
        Action::Slot(size) => quote!(cx.scratch(#size)),
        Action::Operation { operation, types, attribute, operands } => {
            let result = spec.operations[*operation].results.first().and_then(|slot| slot.resolve(*types, spec.word()));
            let (op, ty, attribute) = (op(*operation), type_path(result.unwrap_or(Type::VOID)), int(attribute));
            let operands = operands.iter().map(source);
            quote!(cx.operation(Op::#op, #attribute as u8, #ty, &[#(#operands),*]))
        }
        Action::Call { name, arguments, results } => {
            let (arguments, results) = (arguments.iter().map(source), results.iter().map(|&ty| type_path(ty)));
            quote!(cx.runtime(#name, &[#(#arguments),*], &[#(#results),*]))
        }
        Action::Emit { form, arguments } => emit(spec, *form, arguments, defines_root),
    }
}

/// Each operand of the form gets an argument of the type that says its kind.
fn emit(spec: &Spec, form: usize, arguments: &[Argument], defines_root: bool) -> TokenStream {
    let (id, form) = (form_id(form), &spec.forms[form]);
    let commutes = matches!(arguments, [Argument::Value(_), Argument::Value(_)]) && form.traits.contains(&"commutes");
    let mut given = arguments.iter().zip([quote!(a), quote!(b)].into_iter().map(Some).chain(std::iter::repeat(None)));
    let typed = form.operands.iter().map(|operand| {
        let usage = usage(operand);
        match matches!(operand.direction, Direction::In | Direction::InOut).then(|| given.next()).flatten() {
            Some((_, Some(name))) if commutes => quote!(argument::#usage(#name)),
            Some((given, _)) => argument(given, usage),
            None => quote!(argument::#usage),
        }
    });
    let list = typed.collect::<Vec<_>>().into_iter().rfold(quote!(()), |rest, first| quote!((#first, #rest)));
    let results = if defines_root { quote!(v) } else { quote!(Value::NONE) };
    let call = quote!(cx.emit(#id, #results, #list));
    match arguments {
        [Argument::Value(a), Argument::Value(b)] if commutes => {
            let (a, b) = (source(a), source(b));
            quote!({ let (a, b) = cx.commuted(#a, #b); #call })
        }
        _ => call,
    }
}

fn argument(argument: &Argument, usage: TokenStream) -> TokenStream {
    let (variant, inner) = match argument {
        Argument::Value(value) => (usage, source(value)),
        Argument::Pointer(value) => (quote!(Pointer), source(value)),
        Argument::Number(number) => (quote!(Number), int(number)),
        Argument::Taken => return quote!(argument::Taken),
        Argument::Composed(address) => {
            let [base, index] =
                [&address.base, &address.index].map(|part| part.as_ref().map_or(quote!(Value::NONE), source));
            let (shift, offset) = (int(&address.shift), int(&address.offset));
            (quote!(Exactly::composed), quote!(#base, #index, #shift, #offset))
        }
    };
    quote!(argument::#variant(#inner))
}
