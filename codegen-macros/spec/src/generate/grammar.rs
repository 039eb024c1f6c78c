//! The assembler's tables: each text of each form as a pattern, filed under its mnemonic.
//!
//! A pattern is a chain of cells, and its numbers and conditions are terms. Equal terms and equal ends of chains are
//! stored once. The tables hold indices and no pointers, so a program that never assembles never touches them.

use std::collections::HashMap;

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::{CORE_FORMS, number};
use crate::model::{ADDRESS_PARTS, AddressKind, Form, OperandKind, Piece, Spec, Spelling, Spellings, Term, Variable};

/// The slots of variables: the fields, then the parts of the address, then the features.
const FIRST_PART: usize = 10;
const FIRST_FEATURE: usize = FIRST_PART + ADDRESS_PARTS.len();

/// Items that are each stored once.
#[derive(Default)]
struct Table {
    items: Vec<TokenStream>,
    indices: HashMap<String, usize>,
}

impl Table {
    fn add(&mut self, item: TokenStream) -> usize {
        *self.indices.entry(item.to_string()).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }
}

struct Builder<'a> {
    spec: &'a Spec,
    terms: Table,
    known_terms: HashMap<Term, usize>,
    cells: Table,
    text: String,
    /// The first cell of each address kind.
    addresses: Vec<usize>,
}

/// One way to start a text: its mnemonic, what that says of the operands, and the pieces that follow.
#[derive(Clone, Default)]
struct Opening {
    mnemonic: String,
    conditions: Vec<Term>,
    rest: Vec<Piece>,
}

fn index(value: usize) -> Literal {
    number(value as i64)
}

pub fn grammar(spec: &Spec) -> TokenStream {
    let (terms, known_terms, cells, text, addresses) = Default::default();
    let mut builder = Builder { spec, terms, known_terms, cells, text, addresses };
    builder.cells.add(quote!(Cell::End));
    for (position, kind) in spec.addresses.iter().enumerate() {
        let first = builder.address(kind, spec.syntax.addresses.get(&position));
        builder.addresses.push(first);
    }
    let mut entries = Vec::new();
    for (position, form) in spec.forms.iter().enumerate() {
        builder.form(position, form, &mut entries);
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    let (terms, cells, text) = (builder.terms.items, builder.cells.items, builder.text);
    let entries = entries.into_iter().map(|entry| entry.1);
    quote!(Grammar { text: #text, terms: &[#(#terms),*], cells: &[#(#cells),*], patterns: &[#(#entries),*] })
}

/// Each way to write a code of a `condition` entry.
pub fn condition_names(spec: &Spec, entry: usize) -> Vec<(String, i64)> {
    let synonyms = spec.syntax.words.get("condition").map_or(&[][..], Vec::as_slice);
    let names = spec.conditions[entry].iter().zip(0..).flat_map(|(name, code)| {
        let others = synonyms.iter().filter(move |synonym| synonym.1 == *name).map(|synonym| &synonym.0);
        std::iter::once(name).chain(others).map(move |name| (name.clone(), code))
    });
    names.collect()
}

fn all(terms: impl IntoIterator<Item = Term>) -> Term {
    terms.into_iter().fold(Term::TRUE, |all, term| Term::binary("&&", all, term))
}

fn spellings(text: &[Piece], more: Option<&Spellings>) -> Vec<Spelling> {
    let printed = Spelling { text: text.to_vec(), condition: Term::TRUE, prefix: vec![] };
    std::iter::once(printed).chain(more.into_iter().flat_map(|more| more.also.clone())).collect()
}

/// The width to which a number is cut before it is taken as signed, or 64.
fn operation_bits(spec: &Spec, form: &Form) -> u32 {
    let is_signed = |kind: &OperandKind| matches!(kind, OperandKind::Immediate(set) if set.min < 0);
    let first = form.operands.iter().find_map(|operand| operand.place()).map_or(spec.word(), |place| place.ty);
    if form.operands.iter().any(|operand| is_signed(&operand.kind)) && (8..64).contains(&first.bits()) {
        first.bits()
    } else {
        64
    }
}

impl Builder<'_> {
    fn form(&mut self, position: usize, form: &Form, entries: &mut Vec<(String, TokenStream)>) {
        let Some(text) = form.text.as_ref().filter(|_| !form.is("data")) else { return };
        let more = self.spec.syntax.forms.get(&position);
        let last = self.require(&more.and_then(|more| more.requires.clone()).unwrap_or(Term::TRUE), 0);
        let last =
            (0..form.operands.len()).rfold(last, |next, operand| self.require(&self.domain(form, operand), next));
        let (id, bits) = (index(CORE_FORMS + position), index(operation_bits(self.spec, form) as usize));
        for spelling in spellings(text, more) {
            let mut openings = Vec::new();
            self.open(Opening { rest: spelling.text.clone(), ..Opening::default() }, &mut openings);
            for opening in openings.into_iter().filter(|opening| !opening.mnemonic.starts_with('.')) {
                let end = self.conclude(&spelling, last);
                let Some(first) = self.chain(&opening.rest, end) else { continue };
                let (first, opening_test) = (index(first), self.term(&all(opening.conditions)));
                let mnemonic = opening.mnemonic.to_ascii_lowercase();
                let name = self.literal(&mnemonic);
                entries.push((mnemonic, quote!(Pattern(#name, #opening_test, #first, #id, #bits))));
            }
        }
    }

    /// Spells out the choices that the first word depends on.
    fn open(&self, mut opening: Opening, found: &mut Vec<Opening>) {
        if opening.rest.is_empty() {
            return found.push(opening);
        }
        let first = opening.rest.remove(0);
        let mut follow = |condition: Term, pieces: &[Piece]| {
            let mut next = Opening { rest: [pieces, &opening.rest].concat(), ..opening.clone() };
            next.conditions.push(condition);
            self.open(next, found);
        };
        match first {
            Piece::If(condition, yes, no) => {
                follow(condition.clone(), &yes);
                follow(Term::unary("!", condition), &no);
            }
            Piece::Condition(entry, code) => {
                for (name, value) in condition_names(self.spec, entry) {
                    follow(code.clone().with("==", value), &[Piece::Literal(name)]);
                }
            }
            Piece::Literal(text) => {
                let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
                opening.mnemonic += word;
                if rest.is_empty() {
                    return self.open(opening, found);
                }
                opening.rest.insert(0, Piece::Literal(rest.to_owned()));
                found.push(opening);
            }
            // No word can be looked up that has an operand in it.
            _ => {}
        }
    }

    /// What the kind of an operand asks of its field.
    fn domain(&self, form: &Form, position: usize) -> Term {
        let field = Term::from(Variable::Field(position));
        match &form.operands[position].kind {
            OperandKind::Immediate(set) | OperandKind::Label(set) => set.contains(&field),
            OperandKind::Symbol => Variable::Address("has_symbol").into(),
            OperandKind::Condition(_) | OperandKind::List(_) => Term::TRUE,
            OperandKind::Place(place) => {
                let Some((view, allowed)) = place.registers else { return field.with("==", -1) };
                let registers = &self.spec.registers;
                let is_allowed = |register: &_| allowed >> registers.first_unit(*register) & 1 != 0;
                let numbers = registers.of_view(view).filter(is_allowed).fold(0, |set, one| set | 1i64 << one.number);
                let in_class = match numbers.count_ones() as usize {
                    1 => field.clone().with("==", numbers.trailing_zeros().into()),
                    count if count == registers.views[view].names.len() => Term::TRUE,
                    _ => Term::binary(">>", Term::Const(numbers), field.clone()).with("&", 1).with("!=", 0),
                };
                if place.memory.is_some() { Term::binary("||", field.with("<", 0), in_class) } else { in_class }
            }
        }
    }

    fn address(&mut self, kind: &AddressKind, more: Option<&Spellings>) -> usize {
        let legal = more.and_then(|more| more.requires.clone()).unwrap_or_else(|| modes(kind));
        let last = self.require(&legal, 0);
        let firsts: Vec<_> = (spellings(&kind.text, more).iter())
            .filter_map(|spelling| {
                let end = self.conclude(spelling, last);
                self.chain(&spelling.text, end)
            })
            .collect();
        let either = firsts.into_iter().rev().reduce(|second, first| self.either(first, second));
        either.unwrap_or(0)
    }

    fn either(&mut self, first: usize, second: usize) -> usize {
        let (first, second) = (index(first), index(second));
        self.cells.add(quote!(Cell::Either(#first, #second)))
    }

    /// The cells that follow the text of a spelling.
    fn conclude(&mut self, spelling: &Spelling, next: usize) -> usize {
        let next = self.require(&spelling.condition, next);
        spelling.prefix.iter().rfold(next, |next, byte| {
            let next = index(next);
            self.cells.add(quote!(Cell::Prefix(#byte, #next)))
        })
    }

    fn require(&mut self, condition: &Term, next: usize) -> usize {
        if *condition == Term::TRUE {
            return next;
        }
        let (condition, next) = (self.term(condition), index(next));
        self.cells.add(quote!(Cell::Require(#condition, #next)))
    }

    /// Gives `None` for a text of several lines, each of which is read as an instruction of its own.
    fn chain(&mut self, pieces: &[Piece], next: usize) -> Option<usize> {
        pieces.iter().try_rfold(next, |after, piece| {
            let next = index(after);
            let cell = match piece {
                Piece::Literal(text) if text.contains('\n') => return None,
                Piece::Literal(text) => {
                    let text = self.literal(text);
                    quote!(Cell::Literal(#text, #next))
                }
                Piece::Number(term) | Piece::Label(term) => {
                    let name = format_ident!("{}", if matches!(piece, Piece::Label(_)) { "Label" } else { "Number" });
                    let term = self.term(term);
                    quote!(Cell::#name(#term, #next))
                }
                Piece::Register(table, term) | Piece::List(table, term) | Piece::Condition(table, term) => {
                    let name = match piece {
                        Piece::Register(..) => quote!(Register),
                        Piece::List(..) => quote!(List),
                        _ => quote!(Condition),
                    };
                    let (table, term) = (index(*table), self.term(term));
                    quote!(Cell::#name(#table, #term, #next))
                }
                Piece::Address(kind) => {
                    let first = index(*self.addresses.get(*kind)?);
                    quote!(Cell::Address(#first, #next))
                }
                Piece::Displacement => quote!(Cell::Displacement(#next)),
                Piece::If(condition, yes, no) => {
                    let [yes, no] = [(condition.clone(), yes), (Term::unary("!", condition.clone()), no)]
                        .map(|(test, pieces)| self.chain(pieces, after).map(|first| self.require(&test, first)));
                    return yes.zip(no).map(|(yes, no)| self.either(yes, no)).or(yes).or(no);
                }
            };
            Some(self.cells.add(cell))
        })
    }

    fn literal(&mut self, text: &str) -> TokenStream {
        let start = self.text.find(text).unwrap_or_else(|| {
            self.text += text;
            self.text.len() - text.len()
        });
        let (start, end) = (index(start), index(start + text.len()));
        quote!(Excerpt(#start, #end))
    }

    fn term(&mut self, term: &Term) -> Literal {
        if let Some(&known) = self.known_terms.get(term) {
            return index(known);
        }
        let node = match term {
            Term::Const(value) => quote!(Term::Constant(#value)),
            Term::Variable(variable) => {
                let slot = index(match variable {
                    Variable::Address(part) => {
                        FIRST_PART + ADDRESS_PARTS.iter().position(|known| known.0 == *part).unwrap_or(0)
                    }
                    Variable::Feature(bit) => FIRST_FEATURE + bit,
                    Variable::Field(field) => *field,
                    _ => 0,
                });
                quote!(Term::Variable(#slot))
            }
            Term::Unary(name, operand) => {
                let (operator, operand) = (operator(name), self.term(operand));
                quote!(Term::Apply(Operator::#operator, #operand, #operand))
            }
            Term::Binary(name, left, right) => {
                let (operator, left, right) = (operator(name), self.term(left), self.term(right));
                quote!(Term::Apply(Operator::#operator, #left, #right))
            }
            Term::If(condition, yes, no) => {
                let (condition, yes, no) = (self.term(condition), self.term(yes), self.term(no));
                quote!(Term::Choose(#condition, #yes, #no))
            }
            // The assembler cannot call hand-written code, so such a condition never holds.
            Term::Extern { .. } => quote!(Term::Constant(0)),
        };
        let position = self.terms.add(node);
        self.known_terms.insert(term.clone(), position);
        index(position)
    }
}

fn operator(name: &str) -> proc_macro2::Ident {
    const NAMES: &str = "! Not ctz TrailingZeros clz LeadingZeros popcount Ones + Add - Subtract * Multiply / Divide \
        % Remainder & And | Or ^ Xor << ShiftLeft >> ShiftRight >>> ShiftRightLogical && Both || Either == Equal \
        != Unequal < Less <= AtMost > Greater >= AtLeast";
    let mut words = NAMES.split_whitespace().skip_while(|&word| word != name);
    format_ident!("{}", words.nth(1).expect("every operator is listed"))
}

/// Whether an address has one of the kind's modes, whatever the features are.
fn modes(kind: &AddressKind) -> Term {
    let part = |name| Term::from(Variable::Address(name));
    let has = |name, is_present: bool| if is_present { part(name) } else { Term::unary("!", part(name)) };
    let tests = kind.modes.iter().map(|mode| {
        let shifts = Term::Const(mode.shifts.max(1).into());
        all([
            has("has_base", mode.base),
            has("has_index", mode.shifts != 0),
            has("has_symbol", mode.symbol),
            part("shift").with("&", -32).with("==", 0),
            Term::binary(">>", shifts, part("shift")).with("&", 1).with("!=", 0),
            part("offset").with(">=", mode.offsets.0),
            part("offset").with("<=", mode.offsets.1),
            part("offset").with("%", mode.step).with("==", 0),
        ])
    });
    tests.fold(Term::Const(0), |any, test| Term::binary("||", any, test))
}
