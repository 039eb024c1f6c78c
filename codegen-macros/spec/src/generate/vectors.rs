//! The tables of a target's vector operations and of its intrinsics.

use proc_macro2::TokenStream;
use quote::quote;

use super::matcher::tree;
use super::term::matched;
use super::{camel_case, mask, type_path};
use crate::model::{Intrinsic, Shape, Spec, Subject, Type};

/// The fields `vector_operations` and `intrinsics` of a `Machine`.
pub fn tables(spec: &Spec) -> TokenStream {
    let operations = spec.vector_operations.iter().map(|&(subject, features)| operation(spec, subject, features));
    let intrinsics = spec.intrinsics.iter().map(|(name, entry)| intrinsic(spec, name, entry));
    quote! {
        vector_operations: if HAS_VECTORS { &[#(#operations),*] } else { &[] },
        intrinsics: if HAS_VECTORS { &[#(#intrinsics),*] } else { &[] },
    }
}

fn operation(spec: &Spec, subject: Subject, features: u64) -> TokenStream {
    let op = camel_case(&spec.operations[subject.operation.expect("only a condition has none")].name);
    let ([t, s], features) = (subject.types.map(|ty| type_path(ty.unwrap_or(Type::VOID))), mask(features));
    quote!(VectorOperation { op: Op::#op, types: [#t, #s], features: #features })
}

fn intrinsic(spec: &Spec, name: &str, entry: &Intrinsic) -> TokenStream {
    let (params, results) = (entry.params.iter().map(shape), entry.results.iter().map(shape));
    let (is_effectful, features) = (entry.is_effectful, mask(entry.features()));
    let (operands, rules) = ((0..entry.carriers).map(|index| matched(&vec![index])), tree(spec, &entry.rules, 0, 0));
    quote! {
        TargetIntrinsic {
            name: #name,
            params: &[#(#params),*],
            results: &[#(#results),*],
            is_effectful: #is_effectful,
            features: #features,
            lower: |cx, v| {
                let [#(#operands),*] = cx.listed_operands(v);
                #rules
                None
            },
        }
    }
}

fn shape(&Shape { ty, bits }: &Shape) -> TokenStream {
    let (lane, lanes) = (type_path(ty.lane()), bits / ty.lane().bits());
    if bits == ty.bits() { type_path(ty) } else { quote!(Type::uncommon_vector(#lane, #lanes)) }
}
