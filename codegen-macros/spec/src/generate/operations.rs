//! The IR's `Op` type and its table.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{camel_case, type_path};
use crate::model::{Operation, Spec, TypeSlot};

pub fn operations(spec: &Spec) -> TokenStream {
    let names: Vec<_> = spec.operations.iter().map(|operation| camel_case(&operation.name)).collect();
    let docs = spec.operations.iter().map(|operation| &operation.doc);
    let traits = spec.operations.iter().map(traits);
    let (count, infos) = (names.len(), spec.operations.iter().map(info));
    quote! {
        /// An operation of the IR.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Op { #(#[doc = #docs] #names),* }

        impl Op {
            /// Every operation.
            pub const ALL: [Op; #count] = [#(Op::#names),*];
        }

        static INFO: [OpInfo; #count] = [#(#infos),*];
        static TRAITS: [Traits; #count] = [#(#traits),*];
    }
}

fn traits(operation: &Operation) -> TokenStream {
    let is_listed = operation.is("variadic") || operation.operands.len() > 3;
    let names = operation.traits.iter().map(String::as_str).chain(is_listed.then_some("listed"));
    let names = names.map(|name| format_ident!("{}", name.to_uppercase()));
    quote!(Traits::NONE #(.with(Traits::#names))*)
}

fn info(operation: &Operation) -> TokenStream {
    let slot = |slot: &TypeSlot| match *slot {
        TypeSlot::Variable(0) => quote!(TypeSlot::T),
        TypeSlot::Variable(_) => quote!(TypeSlot::S),
        TypeSlot::Word => quote!(TypeSlot::Word),
        TypeSlot::Fixed(ty) => {
            let ty = type_path(ty);
            quote!(TypeSlot::Fixed(#ty))
        }
    };
    let name = &operation.name;
    let operands = operation.operands.iter().map(|operand| slot(&operand.1));
    let results = operation.results.iter().map(slot);
    let attribute = operation.attribute.as_ref().map_or(quote!(None), |(name, _)| quote!(Some(#name)));
    let [t, s] = operation.sets.map(|set| camel_case(set.unwrap_or("any")));
    quote! {
        OpInfo {
            name: #name,
            operands: &[#(#operands),*],
            results: &[#(#results),*],
            attribute: #attribute,
            t: TypeSet::#t,
            s: TypeSet::#s,
        }
    }
}
