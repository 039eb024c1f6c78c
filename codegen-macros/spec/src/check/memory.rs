//! Address kinds and relocations.

use std::rc::Rc;

use super::declare::{at_most, definition, unknown_clause};
use super::facts::only;
use super::value::{Scope, Val};
use super::{Checker, Global};
use crate::model::{
    AddressKind, AddressMode, FeatureTest, OperandKind, Piece, Place, Relocation, Term, Type, Variable,
};
use crate::source::{Checked, fault};
use crate::syntax::ast::{Clause, Declaration, ExprKind, Statement};

const BASES: [&str; 8] =
    ["symbol", "callee", "got_entry", "got", "tls_descriptor", "tls_offset_entry", "tls_offset", "previous"];
const ORIGINS: [&str; 3] = ["place", "end", "got"];

impl Checker {
    pub fn address_kind(&mut self, entry: &Rc<Declaration>) -> Checked<()> {
        let index = self.spec.addresses.len();
        let mut kind = AddressKind { name: entry.name.text.clone(), modes: vec![], text: vec![] };
        let place = Place { ty: Type::VOID, registers: None, memory: Some((index, Type::VOID)) };
        let (mut scope, mut spellings) = (Scope::default(), Default::default());
        scope.bind("it", Val::Operand(OperandKind::Place(place), Term::Const(-1)));
        for clause in &entry.clauses {
            match clause.keyword.text.as_str() {
                "mode" => kind.modes.extend(self.address_mode(clause)?),
                "asm" => {
                    let text = only(clause.items.iter().collect(), clause.keyword.span)?;
                    let value = self.eval(text, &scope)?;
                    let Val::Text(pieces) = value else { return value.mismatch(text.span, "text") };
                    if prints_address(&pieces) {
                        return fault(text.span, "this text prints itself", "print the parts, such as `{it.offset}`");
                    }
                    kind.text = pieces;
                }
                "also" | "requires" => self.spelling(clause, &scope, &mut spellings)?,
                _ => return unknown_clause(&clause.keyword, &["mode", "asm", "also", "requires"]),
            }
        }
        let takes_base = |mode: &AddressMode| {
            let (min, max) = mode.offsets;
            mode.base
                && mode.shifts == 0
                && !mode.symbol
                && min <= 0
                && 0 <= max
                && mode.guard == FeatureTest::default()
        };
        if !kind.modes.iter().any(takes_base) || kind.text.is_empty() {
            return fault(
                entry.name.span,
                "this address kind is incomplete",
                "give it `asm`, and a `mode` for a base alone",
            );
        }
        self.spec.addresses.push(kind);
        self.spec.syntax.addresses.insert(index, spellings);
        self.define(&entry.name, Global::Value(Val::AddressKind(index)))
    }

    /// `mode base index(1, 2) symbol offset(range, step)`, with any of the parts.
    fn address_mode(&mut self, clause: &Clause) -> Checked<Option<AddressMode>> {
        let scope = Scope::default();
        let Some(guard) = self.feature_test(clause.guard.as_ref())? else { return Ok(None) };
        let mut mode = AddressMode { base: false, shifts: 0, symbol: false, offsets: (0, 0), step: 1, guard };
        for part in &clause.items {
            let (name, arguments) = match &part.kind {
                ExprKind::Call(call) => (call.name.text.as_str(), call.arguments.as_deref().unwrap_or_default()),
                _ => ("", &[][..]),
            };
            match (name, arguments) {
                ("base", []) => mode.base = true,
                ("symbol", []) => mode.symbol = true,
                ("index", [_, ..]) => {
                    for scale in arguments {
                        match u32::try_from(self.eval_number(scale, &scope)?) {
                            Ok(bit) if bit.is_power_of_two() => mode.shifts |= bit,
                            _ => return fault(scale.span, "this is no scale", "write a power of two"),
                        }
                    }
                }
                ("offset", [range, step @ ..]) => {
                    let value = self.eval(range, &scope)?;
                    let Val::Kind(OperandKind::Immediate(offsets)) = value else {
                        return value.mismatch(range.span, "a range");
                    };
                    mode.offsets = (offsets.min.max(i32::MIN.into()), offsets.max.min(i32::MAX.into()));
                    mode.step = step.first().map_or(Ok(1), |step| self.eval_number(step, &scope))?;
                    if mode.offsets.0 > mode.offsets.1 || !(1..=i32::MAX.into()).contains(&mode.step) {
                        return fault(
                            part.span,
                            "no offset is like this",
                            "give a range and a step that fit in 32 bits",
                        );
                    }
                }
                _ => {
                    let help = "write `base`, `index(scales)`, `symbol` or `offset(range, step)`";
                    return fault(part.span, "this is no part of an address", help);
                }
            }
        }
        Ok(Some(mode))
    }

    /// `relocation name = base - origin`, with its `elf` number and the `bits` of the patched unit.
    pub fn relocation(&mut self, entry: &Rc<Declaration>) -> Checked<()> {
        let formula = definition(entry)?;
        let word = |position: usize, known: &[&'static str]| {
            let written = formula.split("-").get(position).map(|term| term.as_name());
            written.map_or(Some("zero"), |written| known.iter().copied().find(|&word| Some(word) == written))
        };
        let Some((base, origin)) = word(0, &BASES).zip(word(1, &ORIGINS)) else {
            let help = format!("write one of {}, perhaps less one of {}", BASES.join(", "), ORIGINS.join(", "));
            return fault(formula.span, "this is no relocation formula", help);
        };
        let (mut elf_type, mut addend_shift) = (None, 0);
        for clause in &entry.clauses {
            match (clause.keyword.text.as_str(), &clause.items[..]) {
                ("elf", [number]) => {
                    elf_type = Some(at_most(self.eval_number(number, &Scope::default())?, u32::MAX, number.span)?)
                }
                ("addend_shift", [number]) => addend_shift = self.eval_number(number, &Scope::default())? & 63,
                ("operator" | "named", _) => self.relocation_spelling(clause)?,
                _ => return unknown_clause(&clause.keyword, &["elf", "bits", "addend_shift", "operator", "named"]),
            }
        }
        let (Some(elf_type), [Statement::Bits(fields, span)]) = (elf_type, &entry.encoding[..]) else {
            return fault(entry.name.span, "this relocation is incomplete", "give it one `elf` and one `bits` clause");
        };
        let mut scope = Scope::default();
        scope.bind("unit", Val::Number(Variable::Local(0).into()));
        scope.bind("value", Val::Number(Variable::Local(1).into()));
        let unit = self.bit_group(fields, *span, &scope)?;
        let mut tests_feature = false;
        for field in &unit.fields {
            field.value.walk(&mut |term| tests_feature |= matches!(term, Term::Variable(Variable::Feature(_))));
        }
        if tests_feature {
            return fault(*span, "a relocation cannot depend on a feature", "use only `unit` and `value`");
        }
        self.spec.relocations.push(Relocation {
            name: entry.name.text.clone(),
            elf_type,
            addend_shift,
            base,
            origin,
            unit,
        });
        self.define(&entry.name, Global::Relocation(self.spec.relocations.len() - 1))
    }
}

fn prints_address(pieces: &[Piece]) -> bool {
    pieces.iter().any(|piece| match piece {
        Piece::If(_, yes, no) => prints_address(yes) || prints_address(no),
        piece => matches!(piece, Piece::Address(_)),
    })
}
