//! Terms as Rust expressions. In the generated code `cx` is the selector or the emitter, and `f` holds the fields.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::model::{ADDRESS_PARTS, BitGroup, Fit, Path, Term, VALUE_FACTS, Variable};

/// The variable that holds the matched value at `path`.
pub fn matched(path: &Path) -> Ident {
    format_ident!("v{}", path.iter().map(|index| format!("_{index}")).collect::<String>())
}

pub fn local(index: usize) -> Ident {
    format_ident!("local{index}")
}

fn is_truth(term: &Term) -> bool {
    match term {
        Term::Unary(operator, _) => *operator == "!",
        Term::Binary(operator, ..) => matches!(*operator, "&&" | "||" | "==" | "!=" | "<" | "<=" | ">" | ">="),
        Term::Variable(Variable::Feature(_)) => true,
        Term::Variable(Variable::Address(name)) => ADDRESS_PARTS.contains(&(name, true)),
        Term::Variable(Variable::Fact(name, _)) => VALUE_FACTS.contains(&(name, true)),
        _ => false,
    }
}

/// The term as an `i64`.
pub fn int(term: &Term) -> TokenStream {
    let code = natural(term);
    if is_truth(term) { quote!(i64::from(#code)) } else { code }
}

/// The term as a `bool`.
pub fn truth(term: &Term) -> TokenStream {
    let code = natural(term);
    if is_truth(term) { code } else { quote!((#code != 0)) }
}

fn natural(term: &Term) -> TokenStream {
    match term {
        Term::Const(value) => {
            let literal = Literal::i64_suffixed(*value);
            if *value < 0 { quote!((#literal)) } else { quote!(#literal) }
        }
        Term::Variable(variable) => read(variable),
        Term::Unary("!", operand) => {
            let operand = truth(operand);
            quote!(!#operand)
        }
        Term::Unary(operator, operand) => {
            let method = match *operator {
                "ctz" => quote!(trailing_zeros),
                "clz" => quote!(leading_zeros),
                _ => quote!(count_ones),
            };
            let operand = int(operand);
            quote!(i64::from(#operand.#method()))
        }
        Term::Binary(operator, left, right) => binary(operator, left, right),
        Term::If(condition, yes, no) => {
            let (condition, yes, no) = (truth(condition), int(yes), int(no));
            quote!((if #condition { #yes } else { #no }))
        }
        Term::Extern { name, is_core, arguments } => {
            let (name, arguments) = (format_ident!("{name}"), arguments.iter().map(int));
            let module = if *is_core { quote!(arithmetic) } else { quote!(super) };
            quote!(#module::#name(#(#arguments),*))
        }
    }
}

fn binary(operator: &str, left: &Term, right: &Term) -> TokenStream {
    let operand = if matches!(operator, "&&" | "||") { truth } else { int };
    let (a, b) = (operand(left), operand(right));
    match operator {
        "+" => quote!(#a.wrapping_add(#b)),
        "-" => quote!(#a.wrapping_sub(#b)),
        "*" => quote!(#a.wrapping_mul(#b)),
        "/" => quote!(#a.checked_div(#b).unwrap_or(0)),
        "%" => quote!(#a.checked_rem(#b).unwrap_or(0)),
        "<<" => quote!(#a.wrapping_shl(#b as u32)),
        ">>" => quote!(#a.wrapping_shr(#b as u32)),
        ">>>" => quote!(((#a as u64).wrapping_shr(#b as u32) as i64)),
        _ => {
            let operator: TokenStream = operator.parse().expect("the operator is Rust's too");
            quote!((#a #operator #b))
        }
    }
}

fn read(variable: &Variable) -> TokenStream {
    let ask = |question: &str, path| {
        let (question, value) = (format_ident!("{question}"), matched(path));
        quote!(cx.#question(#value))
    };
    match variable {
        Variable::Field(index) => quote!(f[#index]),
        Variable::Local(index) => {
            let local = local(*index);
            quote!(#local)
        }
        Variable::Address(part) => {
            let part = format_ident!("{part}");
            quote!(cx.address.#part())
        }
        Variable::Feature(bit) => quote!(cx.features.has(#bit)),
        Variable::Bits(path) => ask("bits", path),
        Variable::Attribute(path) => ask("attribute", path),
        Variable::Fact(fact, path) => ask(fact, path),
    }
}

/// A unit's bits: `constant`, with each field checked by `checker` and put in its place.
pub fn unit(group: &BitGroup, constant: &TokenStream, checker: &TokenStream) -> TokenStream {
    let fields = group.fields.iter().map(|field| {
        let (value, width, position) = (int(&field.value), field.width, field.position);
        match field.fit {
            Fit::Always => quote!((#value << #position)),
            Fit::Unsigned => quote!((#checker.unsigned(#value, #width) << #position)),
            Fit::Signed => quote!((#checker.signed(#value, #width) << #position)),
        }
    });
    quote!(#constant #(| #fields)*)
}
