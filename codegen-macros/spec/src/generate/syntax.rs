//! The `Syntax` of a `Machine`: the words of the `syntax` entry, and the grammar if the assembler is built in.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::grammar::{condition_names, grammar};
use super::term::{int, local, truth};
use crate::model::{Constraint, Modifier, Spec};

/// `class` gives the `ClassId` of a set of registers.
pub fn syntax(spec: &Spec, class: &mut dyn FnMut(u64) -> TokenStream) -> TokenStream {
    let syntax = &spec.syntax;
    let pairs = |clause| syntax.words.get(clause).map_or(&[][..], Vec::as_slice);
    let words = |clause| pairs(clause).iter().map(|pair| pair.0.as_str()).collect::<Vec<_>>().join(" ");
    let table = |clause| pairs(clause).iter().map(|(word, meaning)| format!("{word}={meaning} ")).collect::<String>();
    let lists = ["suffixes", "optional", "literal_loads", "stacked_names"].map(|clause| (clause, words(clause)));
    let texts =
        ["immediate_mark", "jump_text", "constant_text", "condition_text", "condition_constraint", "program_counter"];
    let texts = texts.map(|clause| (clause, pairs(clause).last().map(|pair| pair.0.clone()).unwrap_or_default()));
    let tables = ["ignored", "mnemonic", "intel_mnemonic", "directive", "wider"].map(|clause| (clause, table(clause)));
    let fields = lists.into_iter().chain(texts).chain(tables).map(|(clause, text)| {
        let field = format_ident!("{clause}");
        quote!(#field: #text,)
    });
    let conditions = (0..spec.conditions.len()).map(|entry| {
        condition_names(spec, entry).iter().map(|(name, code)| format!("{name}={code} ")).collect::<String>()
    });
    let registers: String =
        syntax.registers.iter().map(|(name, one)| format!("{name}={} ", one.view * 64 + one.number)).collect();
    let prefixes: String = syntax.prefixes.iter().map(|(name, byte)| format!("{name}={byte} ")).collect();
    let relocation_names: String = syntax.relocation_names.iter().map(|(name, n)| format!("{name}={n} ")).collect();
    let operators = syntax.operators.iter().map(|(before, after, relocation)| quote!((#before, #after, #relocation)));
    let predicate = syntax.predicate.map_or(quote!(None), |(entry, bit, always)| quote!(Some((#entry, #bit, #always))));
    let constraints = syntax.constraints.iter().flat_map(|(code, constraint)| {
        constraint_kinds(spec, constraint, class).into_iter().map(move |kind| quote!((#code, ConstraintKind::#kind)))
    });
    let modifiers = syntax.modifiers.iter().map(|(code, modifier)| {
        let (it, code) = (local(0), code.chars().next().unwrap_or_default());
        let function = |term| {
            let term = int(term);
            quote!(|#it| #term)
        };
        let kind = match modifier {
            Modifier::Register(view, number) => {
                let number = function(number);
                quote!(Register(#view, #number))
            }
            Modifier::Number(value) => {
                let value = function(value);
                quote!(Number(#value))
            }
            Modifier::Word(n) => quote!(Word(#n as usize)),
            Modifier::Displaced(bytes) => quote!(Displaced(#bytes)),
        };
        quote!((#code, Modifier::#kind))
    });
    let print_address = spec.addresses.first().map_or(quote!(|_| {}), |kind| {
        let name = format_ident!("print_{}", kind.name);
        quote!(#name)
    });
    let (has_intel_dialect, grammar) = (syntax.has_intel_dialect, grammar(spec));
    quote! {
        Syntax {
            #(#fields)*
            conditions: &[#(#conditions),*],
            registers: #registers,
            prefixes: #prefixes,
            relocation_names: #relocation_names,
            operators: &[#(#operators),*],
            predicate: #predicate,
            has_intel_dialect: #has_intel_dialect,
            constraints: &[#(#constraints),*],
            modifiers: &[#(#modifiers),*],
            print_address: #print_address,
            grammar: if HAS_ASSEMBLER { #grammar } else { Grammar::EMPTY },
        }
    }
}

fn constraint_kinds(
    spec: &Spec,
    constraint: &Constraint,
    class: &mut dyn FnMut(u64) -> TokenStream,
) -> Vec<TokenStream> {
    let registers = &spec.registers;
    match constraint {
        Constraint::Registers(bank, units) => {
            let views = (0..registers.views.len()).filter(|&view| registers.views[view].bank == *bank);
            let sets = views.map(|view| (view as u8, registers.within(view, *units))).filter(|set| set.1 != 0);
            let kinds = sets.map(|(view, set)| {
                let class = class(set);
                quote!(Registers(#view, #class))
            });
            kinds.collect()
        }
        Constraint::Pairs(list) => {
            let units = list.iter().map(|&register| registers.first_unit(register) as u8);
            vec![quote!(Pairs(&[#(Reg(#units)),*]))]
        }
        Constraint::Immediate(test) => {
            let (value, test) = (local(0), truth(test));
            vec![quote!(Immediate(|#value| #test))]
        }
        Constraint::Memory(is_at_register) => vec![quote!(Memory { is_at_register: #is_at_register })],
        Constraint::Stacked(depth) => vec![quote!(Stacked(#depth as u8))],
    }
}
