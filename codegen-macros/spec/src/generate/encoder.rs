//! Encoders and text emitters. Forms that differ only in constant bits or literal text share one function, a
//! shape, and read those from their own table `k`.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::term::{int, local, truth, unit};
use super::{CORE_FORMS, number};
use crate::model::{Form, Piece, Spec, Step, Term};

pub struct Shapes<'a> {
    spec: &'a Spec,
    names: HashMap<String, Ident>,
    functions: Vec<TokenStream>,
    texts: Vec<String>,
    /// The table of the form in hand. `None` within a format, which has no table.
    constants: Option<Vec<i64>>,
}

impl<'a> Shapes<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Self { spec, names: HashMap::new(), functions: vec![], texts: vec![], constants: None }
    }

    /// The form's encoder and its text emitter, each a `Routine`. A sequence is both.
    pub fn routines(&mut self, form: &Form) -> [TokenStream; 2] {
        let encode = self.routine(form, |shapes| shapes.steps(&form.steps));
        let print = form.text.as_ref().map(|text| self.routine(form, |shapes| shapes.pieces(text)));
        [encode.clone(), print.unwrap_or(encode)]
    }

    fn routine(&mut self, form: &Form, body: impl FnOnce(&mut Self) -> TokenStream) -> TokenStream {
        self.constants = Some(vec![]);
        let body = body(self);
        let constants = self.constants.take().into_iter().flatten().map(number);
        let name = self.names.entry(body.to_string()).or_insert_with(|| {
            let name = format_ident!("shape{}", self.functions.len());
            let doc = format!(" First used by `{}` at {}.", form.name, self.spec.sources.locate(form.span));
            self.functions.push(quote!(#[doc = #doc] fn #name(cx: &mut Emitter<'_>, f: &Fields, k: &[i64]) { #body }));
            name
        });
        quote!(Routine { shape: #name, constants: &[#(#constants),*] })
    }

    pub fn finish(mut self) -> TokenStream {
        let spec = self.spec;
        for (index, format) in spec.formats.iter().enumerate() {
            let (name, params, body) =
                (format_name(spec, index), (0..format.params).map(local), self.steps(&format.steps));
            let doc = format!(" {}", spec.sources.locate(format.span));
            self.functions
                .push(quote!(#[doc = #doc] #[inline] fn #name(cx: &mut Emitter<'_>, #(#params: i64),*) { #body }));
        }
        for kind in &spec.addresses {
            let (name, body) = (format_ident!("print_{}", kind.name), self.pieces(&kind.text));
            self.functions.push(quote!(fn #name(cx: &mut Emitter<'_>) { #body }));
        }
        let (functions, texts, conditions) = (self.functions, self.texts, &spec.conditions);
        quote! {
            static TEXTS: &[&str] = &[#(#texts),*];
            static CONDITIONS: &[&[&str]] = &[#(&[#(#conditions),*]),*];
            #(#functions)*
        }
    }

    fn constant(&mut self, value: i64) -> TokenStream {
        let Some(constants) = &mut self.constants else { return int(&Term::Const(value)) };
        let index = constants.len();
        constants.push(value);
        quote!(k[#index])
    }

    fn argument(&mut self, term: &Term) -> TokenStream {
        term.as_const().filter(|&value| value != -1).map_or_else(|| int(term), |value| self.constant(value))
    }

    fn steps(&mut self, steps: &[Step]) -> TokenStream {
        steps.iter().map(|step| self.step(step)).collect()
    }

    fn step(&mut self, step: &Step) -> TokenStream {
        match step {
            Step::Bits(group) => {
                let (bits, bytes) =
                    (unit(group, &self.constant(group.constant), &quote!(cx.fit)), group.bytes as usize);
                quote!(let bits = #bits; cx.unit::<#bytes>(bits);)
            }
            Step::Let(index, value) => {
                let (name, value) = (local(*index), int(value));
                quote!(let #name = #value;)
            }
            Step::If(condition, yes, no) => branch(condition, self.steps(yes), self.steps(no)),
            Step::Format(index, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|argument| self.argument(argument)).collect();
                let (name, names) =
                    (format_name(self.spec, *index), (0..arguments.len()).map(|n| format_ident!("a{n}")));
                let names: Vec<_> = names.collect();
                quote!(#(let #names = #arguments;)* #name(cx, #(#names),*);)
            }
            Step::Relocate { kind, symbol, addend } => {
                let (symbol, addend) = (symbol.as_ref().map_or(quote!(None), |name| quote!(Some(#name))), int(addend));
                let from_end = self.spec.relocations[*kind].origin == "end";
                quote!(cx.relocate(#kind, #symbol, #addend, #from_end);)
            }
            Step::Inst { form, fields, address } => {
                let form = self.constant((CORE_FORMS + form) as i64);
                let fields: Vec<_> = fields.iter().map(|field| self.argument(field)).collect();
                let Some(address) = address else { return quote!(cx.inst(FormId(#form as u16), &[#(#fields),*]);) };
                let [base, index] =
                    [&address.base, &address.index].map(|part| int(part.as_ref().unwrap_or(&Term::Const(-1))));
                let (shift, offset) = (int(&address.shift), int(&address.offset));
                quote!(cx.inst_at(FormId(#form as u16), &[#(#fields),*], [#base, #index, #shift, #offset]);)
            }
            Step::Pooled { local: index, form, fields, reach } => {
                let (name, form) = (local(*index), self.constant((CORE_FORMS + form) as i64));
                let (fields, reach) = (fields.iter().map(int), self.constant(*reach));
                quote!(let #name = cx.pooled(FormId(#form as u16), &[#(#fields),*], #reach);)
            }
            Step::NewLabel(index) => {
                let name = local(*index);
                quote!(let #name = cx.new_label();)
            }
            Step::Bind(index) => {
                let name = local(*index);
                quote!(cx.bind(#name);)
            }
        }
    }

    fn pieces(&mut self, pieces: &[Piece]) -> TokenStream {
        pieces.iter().map(|piece| self.piece(piece)).collect()
    }

    fn piece(&mut self, piece: &Piece) -> TokenStream {
        let call = |method: &str, table: Option<TokenStream>, value: &Term| {
            let (method, table, value) = (format_ident!("{method}"), table.into_iter(), int(value));
            quote!(cx.#method(#(#table,)* #value);)
        };
        match piece {
            Piece::Literal(text) => {
                let index = self.texts.iter().position(|known| known == text).unwrap_or_else(|| {
                    self.texts.push(text.clone());
                    self.texts.len() - 1
                });
                let index = self.constant(index as i64);
                quote!(cx.text(TEXTS[#index as usize]);)
            }
            Piece::Register(view, value) | Piece::List(view, value) => {
                let view = self.constant(*view as i64);
                let method = if matches!(piece, Piece::List(..)) { "names" } else { "name" };
                call(method, Some(quote!(VIEWS[#view as usize].names)), value)
            }
            Piece::Condition(condition, value) => call("name", Some(quote!(CONDITIONS[#condition])), value),
            Piece::Number(value) => call("number", None, value),
            Piece::Label(value) => call("label", None, value),
            Piece::Displacement => quote!(cx.displacement();),
            Piece::Address(kind) => {
                let name = format_ident!("print_{}", self.spec.addresses[*kind].name);
                quote!(#name(cx);)
            }
            Piece::If(condition, yes, no) => branch(condition, self.pieces(yes), self.pieces(no)),
        }
    }
}

fn format_name(spec: &Spec, index: usize) -> Ident {
    format_ident!("format{index}_{}", spec.formats[index].name)
}

fn branch(condition: &Term, yes: TokenStream, no: TokenStream) -> TokenStream {
    let (condition, no) = (truth(condition), (!no.is_empty()).then(|| quote!(else { #no })));
    quote!(if #condition { #yes } #no)
}
