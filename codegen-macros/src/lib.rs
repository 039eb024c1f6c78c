//! The procedural macro behind `frazil::backend!`.
//!
//! A packaged macro crate cannot read `specs/common`, so the `frazil` crate's build script writes those files into
//! the `backend!` wrapper, which passes them here as text.

use std::path::PathBuf;

use frazil_spec::{File, Project, Report, Spec, generate};
use proc_macro2::{Group, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{LitStr, Token, bracketed};

/// `(crate path) ["name" "text" ...] "root"`, and perhaps `, "target"`.
struct Request {
    frazil: TokenStream,
    common: Vec<File>,
    root: LitStr,
    target: Option<LitStr>,
}

impl Parse for Request {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let frazil = input.parse::<Group>()?.stream();
        let (files, mut common);
        bracketed!(files in input);
        common = Vec::new();
        while !files.is_empty() {
            common.push(File {
                name: files.parse::<LitStr>()?.value(),
                path: None,
                text: files.parse::<LitStr>()?.value(),
            });
        }
        let root = input.parse()?;
        let target = input.parse::<Option<Token![,]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self { frazil, common, root, target })
    }
}

/// Generates a target's matchers, encoders and emitters. Call it through `frazil::backend!`.
#[proc_macro]
pub fn generate_backend(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let request = syn::parse_macro_input!(input as Request);
    let refuse = |report: Report| {
        syn::Error::new(request.root.span(), format!("the specs are faulty\n\n{report}")).into_compile_error()
    };
    let base = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let project = match File::read(&base, &request.root.value()) {
        Ok(root) => Project::load(&request.common, root),
        Err(report) => return refuse(report).into(),
    };
    let named = request.target.as_ref().map(LitStr::value);
    let target: Vec<_> = named.as_deref().or(project.targets().first().copied()).into_iter().collect();
    let backend = project.check(&target).map_or_else(refuse, |specs| {
        let (backend, warning) = (generate::backend(&specs[0], &request.frazil), to_do(&specs[0], &request.root));
        quote!(#backend #warning)
    });
    // Including the files makes Cargo rebuild when one of them changes.
    let paths = project.sources().files.iter().filter_map(|file| Some(file.path.as_ref()?.display().to_string()));
    quote!(#(const _: &[u8] = include_bytes!(#paths);)* #backend).into()
}

/// What a draft lacks, as a warning. A macro can only warn by using something that it has deprecated.
fn to_do(spec: &Spec, root: &LitStr) -> Option<TokenStream> {
    let note = format!("{} still lacks:\n- {}", spec.name, spec.to_do.join("\n- "));
    (!spec.to_do.is_empty()).then(|| {
        quote_spanned! { root.span() =>
            const _: () = {
                #[deprecated(note = #note)]
                const DRAFT: () = ();
                DRAFT
            };
        }
    })
}
