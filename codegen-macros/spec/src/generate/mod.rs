//! From a checked spec to Rust: constant tables, one decision tree for each operation, and shared encoder shapes.

mod encoder;
mod grammar;
mod matcher;
mod operations;
mod presence;
mod rules;
mod syntax;
mod tables;
mod term;
mod vectors;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::model::{Spec, Type};
use crate::source::File;
pub use operations::operations;

/// How many forms the core puts before a target's own.
const CORE_FORMS: usize = 8;

/// The items of a target's back end, among them `MACHINE`. `frazil` is the path of the `frazil` crate.
pub fn backend(spec: &Spec, frazil: &TokenStream) -> TokenStream {
    let matchers = matcher::matchers(spec);
    let mut shapes = encoder::Shapes::new(spec);
    let machine = tables::machine(spec, &mut shapes);
    let encoders = shapes.finish();
    let core_forms = number(CORE_FORMS as i64);
    quote! {
        pub use generated::MACHINE;

        #[allow(unused, unused_doc_comments, clippy::all)]
        mod generated {
            use #frazil::generated::*;

            const _: () = assert!(FormId::FIRST_OF_TARGET == #core_forms);
            #machine
            #matchers
            #encoders
        }
    }
}

/// The `backend!` macro, which hands `specs/common` to the procedural macro as text.
pub fn backend_macro(common: &[File]) -> TokenStream {
    let (names, texts) = (common.iter().map(|file| &file.name), common.iter().map(|file| &file.text));
    quote! {
        /// Generates a back end from specs, as `pub static MACHINE`.
        ///
        /// `backend!("specs/name")` reads `specs/name/name.spec`, relative to the calling crate. If that describes
        /// several targets, name one: `backend!("specs/name", "target")`.
        #[macro_export]
        macro_rules! backend {
            ($($request:tt)*) => {
                $crate::generated::generate_backend! { ($crate) [#(#names #texts)*] $($request)* }
            };
        }
    }
}

/// Generated items as text for people to read.
pub fn formatted(items: TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(items).expect("the generator makes valid items"))
}

fn number(value: i64) -> Literal {
    Literal::i64_unsuffixed(value)
}

fn mask(value: u64) -> Literal {
    format!("{value:#x}").parse().expect("a hexadecimal literal")
}

fn camel_case(name: &str) -> Ident {
    format_ident!("{}", name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect::<String>())
}

fn type_path(ty: Type) -> TokenStream {
    let name = format_ident!("{}", ty.name().to_uppercase());
    quote!(Type::#name)
}

fn form_id(form: usize) -> TokenStream {
    let id = number((CORE_FORMS + form) as i64);
    quote!(FormId(#id))
}
