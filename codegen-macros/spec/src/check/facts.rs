//! Entries that only state facts: `target` and `convention`. Each clause fills the field of the same name in the
//! core's tables, so a new fact is a line here and a field there.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Checker;
use super::declare::{at_most, unknown_clause};
use super::value::Scope;
use crate::model::{Fact, Facts, Type};
use crate::source::{Checked, Span, fault};
use crate::syntax::ast::{Clause, Declaration};

#[derive(Clone, Copy)]
enum Kind {
    Flag,
    Number,
    Text,
    Texts,
    Bytes,
    Type,
    Types,
    /// The Rust type and its variants. The first is the default.
    Choice(&'static str, &'static [&'static str]),
    Register,
    Units,
    Features,
    RegistersByType,
    NumberByType,
    /// These two may repeat, and depend on features.
    GuardedTexts,
    Attributes,
}

/// Each clause's name and kind, and whether it is required.
type Schema = [(&'static str, Kind, bool)];

const TARGET: &Schema = &[
    ("word", Kind::Type, true),
    ("draft", Kind::Flag, false),
    ("quads_in_words", Kind::Flag, false),
    ("quad_align", Kind::Number, false),
    ("quads_in_vectors", Kind::Flag, false),
    ("architectures", Kind::Texts, true),
    ("environments", Kind::Texts, false),
    ("refused_features", Kind::Texts, false),
    ("data_layout", Kind::Text, true),
    ("default_cpu", Kind::Text, false),
    ("stack_pointer", Kind::Register, true),
    ("frame_pointer", Kind::Register, true),
    ("base_pointer", Kind::Register, true),
    ("link_register", Kind::Register, false),
    ("scratch_register", Kind::Register, false),
    ("exception_pointer", Kind::Register, false),
    ("exception_selector", Kind::Register, false),
    ("pic_uses_got_base", Kind::Flag, false),
    ("call_pushes", Kind::Number, false),
    ("function_align", Kind::Number, true),
    ("loop_align", Kind::Number, false),
    ("elf_machine", Kind::Number, true),
    ("elf_flags", Kind::Number, false),
    ("explicit_addends", Kind::Flag, false),
    ("static_uses_got", Kind::Flag, false),
    ("unwind_section_type", Kind::Number, true),
    ("dwarf_return_address", Kind::Number, true),
    ("code_fill", Kind::Bytes, true),
    ("comment", Kind::Text, true),
    ("type_prefix", Kind::Text, true),
    ("preamble", Kind::GuardedTexts, false),
    ("unwind_format", Kind::Choice("UnwindFormat", &["call_frames", "exception_index"]), false),
    ("attribute", Kind::Attributes, false),
    ("attribute_section", Kind::Text, false),
    ("attribute_section_type", Kind::Number, false),
    ("attribute_vendor", Kind::Text, false),
    ("attribute_directive", Kind::Text, false),
    ("protection_property", Kind::Number, false),
    ("code_marker", Kind::Text, false),
    ("data_marker", Kind::Text, false),
    ("structor_elf_type", Kind::Number, false),
    ("structor_suffix", Kind::Text, false),
];

const CONVENTION: &Schema = &[
    ("arguments", Kind::RegistersByType, false),
    ("requested", Kind::RegistersByType, false),
    ("results", Kind::RegistersByType, false),
    ("stacked_results", Kind::Types, false),
    ("last_stacked_results", Kind::Types, false),
    ("preserved", Kind::Units, false),
    ("nest", Kind::Register, false),
    ("stack_align", Kind::Number, true),
    ("slot_align", Kind::NumberByType, false),
    ("red_zone", Kind::Number, false),
    ("extends_to", Kind::Type, true),
    ("sign_extends", Kind::Types, false),
    ("floats_as_integers", Kind::Flag, false),
    ("wide_integers", Kind::Choice("WideIntegers", &["anywhere", "whole", "straddling"]), false),
    ("variadic", Kind::Choice("Variadic", &["stack", "save_area", "adjoining"]), false),
    ("variadic_follows", Kind::Text, false),
    ("adjacent_groups", Kind::Flag, false),
    ("vectors", Kind::Choice("VectorPassing", &["refused", "widened", "promoted"]), false),
    ("vectors_need", Kind::Features, false),
    ("upper_halves_with", Kind::Features, false),
    ("wider_vectors_with", Kind::Features, false),
    ("float_count", Kind::Register, false),
    ("returns_struct_address", Kind::Flag, false),
    ("struct_address_on_stack", Kind::Flag, false),
    ("pushes_arguments", Kind::Flag, false),
    ("structs", Kind::Choice("Structs", &["refused", "copied", "split"]), false),
    ("small_structs", Kind::Number, false),
    ("uniform_floats", Kind::Number, false),
    ("member_align", Kind::NumberByType, false),
    ("callee_frees", Kind::Choice("CalleeFrees", &["nothing", "struct_address", "all"]), false),
];

impl Checker {
    pub fn target(&mut self, entry: &Rc<Declaration>) -> Checked<()> {
        if entry.name.text == self.spec.name {
            self.spec.facts = self.facts(entry, TARGET, None)?;
        }
        Ok(())
    }

    /// `convention name = other` starts from the facts of `other`.
    pub fn convention(&mut self, entry: &Rc<Declaration>) -> Checked<()> {
        let mut base = None;
        if let Some(other) = &entry.definition {
            let found = self.spec.conventions.iter().find(|(names, _)| Some(names[0].as_str()) == other.as_name());
            let Some((_, facts)) = found else {
                return fault(other.span, "there is no such convention", "name one that is declared above");
            };
            base = Some(facts.clone());
        }
        let facts = self.facts(entry, CONVENTION, base)?;
        let names = std::iter::once(&entry.name).chain(&entry.aliases).map(|name| name.text.clone());
        self.spec.conventions.push((names.collect(), facts));
        Ok(())
    }

    fn facts(&mut self, entry: &Declaration, schema: &Schema, base: Option<Facts>) -> Checked<Facts> {
        let is_derived = base.is_some();
        let mut facts = base.unwrap_or_else(|| schema.iter().map(|&(name, kind, _)| (name, absent(kind))).collect());
        for clause in &entry.clauses {
            let Some(&(name, kind, _)) = schema.iter().find(|known| known.0 == clause.keyword.text) else {
                return unknown_clause(&clause.keyword, &schema.iter().map(|known| known.0).collect::<Vec<_>>());
            };
            if matches!(kind, Kind::GuardedTexts | Kind::Attributes) || self.holds(clause.guard.as_ref())? {
                let earlier = facts.remove(name).expect("every fact starts absent");
                facts.insert(name, self.fact(clause, kind, earlier)?);
            }
        }
        let is_stated = |name| entry.clauses.iter().any(|clause| clause.keyword.text == name);
        let missing: Vec<_> =
            schema.iter().filter(|known| known.2 && !is_stated(known.0)).map(|known| known.0).collect();
        if is_derived || missing.is_empty() {
            return Ok(facts);
        }
        fault(entry.name.span, "this entry lacks clauses", format!("add: {}", missing.join(", ")))
    }

    fn fact(&mut self, clause: &Clause, kind: Kind, earlier: Fact) -> Checked<Fact> {
        let (scope, span) = (Scope::default(), clause.keyword.span);
        if let Kind::Choice(rust_type, variants) = kind {
            let written = clause.items.first().and_then(|item| item.as_name());
            let Some(variant) = variants.iter().find(|&&variant| Some(variant) == written) else {
                return fault(span, "this is not one of the choices", format!("write one of: {}", variants.join(", ")));
            };
            return Ok(Fact::Choice(rust_type, variant));
        }
        let items = self.eval_members(&clause.items, &scope)?;
        let types = || items.iter().map(|(item, span)| item.ty(*span)).collect::<Checked<Vec<_>>>();
        let texts = || items.iter().map(|(item, span)| item.literal(*span)).collect::<Checked<Vec<_>>>();
        let numbers = || items.iter().map(|(item, span)| item.number(*span)).collect::<Checked<Vec<_>>>();
        Ok(match (kind, earlier) {
            (Kind::Number, _) => Fact::Number(in_range(clause, only(numbers()?, span)?)?),
            (Kind::Text, _) => Fact::Text(only(texts()?, span)?),
            (Kind::Texts, _) => Fact::Texts(texts()?),
            (Kind::Bytes, _) if !items.len().is_power_of_two() => {
                return fault(
                    span,
                    format!("this clause has {} bytes", items.len()),
                    "give it those of the shortest instruction",
                );
            }
            (Kind::Bytes, _) => {
                let bytes = numbers()?.into_iter().map(|byte| Ok(at_most(byte, u8::MAX.into(), span)? as u8));
                Fact::Bytes(bytes.collect::<Checked<_>>()?)
            }
            (Kind::Type, _) => Fact::Type(only(types()?, span)?),
            (Kind::Types, _) => Fact::Types(types()?),
            (Kind::Register, _) => {
                let register = only(self.register_list(&clause.items)?, span)?;
                Fact::Register(Some(self.spec.registers.first_unit(register)))
            }
            (Kind::Features, _) => Fact::Units(self.feature_test(clause.items.first())?.map_or(0, |test| test.present)),
            (Kind::Units, _) => Fact::Units(self.register_units(&clause.items)?),
            (_, Fact::RegistersByType(mut table)) => {
                let list = self.register_list(&clause.values)?;
                let registers = &self.spec.registers;
                for ty in types()? {
                    // An `f16` that no register holds crosses calls in an `f32`.
                    let softened = || registers.shape_of(Type::F32).filter(|_| ty == Type::F16);
                    let Some(shape) = registers.shape_of(ty).or_else(softened) else { continue };
                    if list.iter().any(|register| registers.views[register.view].shape != shape) {
                        return fault(span, format!("not all of these hold `{ty}`"), "list that type on another line");
                    }
                    table.insert(ty, list.iter().map(|&register| registers.first_unit(register)).collect());
                }
                Fact::RegistersByType(table)
            }
            (_, Fact::NumberByType(mut table)) => {
                let number = self.eval_number(only(clause.values.iter().collect(), span)?, &scope)?;
                let number = in_range(clause, number)?;
                table.extend(types()?.into_iter().map(|ty| (ty, number)));
                Fact::NumberByType(table)
            }
            (_, Fact::GuardedTexts(mut lines)) => {
                if let Some(test) = self.feature_test(clause.guard.as_ref())? {
                    lines.extend(texts()?.into_iter().map(|line| (line, test)));
                }
                Fact::GuardedTexts(lines)
            }
            (_, Fact::Attributes(mut attributes)) => {
                let (value, place) = only(self.eval_members(&clause.values, &scope)?, span)?;
                let value = value
                    .literal(place)
                    .map(Fact::Text)
                    .or_else(|_| in_range(clause, value.number(place)?).map(Fact::Number))?;
                let tag = in_range(clause, only(numbers()?, span)?)?;
                attributes.extend(self.feature_test(clause.guard.as_ref())?.map(|test| (tag, value, test)));
                Fact::Attributes(attributes)
            }
            _ => Fact::Flag(true),
        })
    }
}

/// Checks a fact's number against the field that holds it.
fn in_range(clause: &Clause, value: i64) -> Checked<i64> {
    let (name, span) = (clause.keyword.text.as_str(), clause.keyword.span);
    if name.ends_with("_align") && value.count_ones() != 1 {
        return fault(span, format!("{value} is no alignment"), "write a power of two, in bytes");
    }
    let max = match name {
        "call_pushes" => u8::MAX.into(),
        "elf_machine" | "dwarf_return_address" => u16::MAX.into(),
        _ => u32::MAX,
    };
    at_most(value, max, span)
}

pub fn only<T>(items: Vec<T>, span: Span) -> Checked<T> {
    let several = |items: Vec<T>| fault(span, format!("this clause has {} values", items.len()), "give it one");
    <[T; 1]>::try_from(items).map_or_else(several, |[item]| Ok(item))
}

fn absent(kind: Kind) -> Fact {
    match kind {
        Kind::Flag => Fact::Flag(false),
        Kind::Number => Fact::Number(0),
        Kind::Text => Fact::Text(String::new()),
        Kind::Texts => Fact::Texts(vec![]),
        Kind::Bytes => Fact::Bytes(vec![]),
        Kind::Type => Fact::Type(Type::VOID),
        Kind::Types => Fact::Types(vec![]),
        Kind::Choice(rust_type, variants) => Fact::Choice(rust_type, variants[0]),
        Kind::Register => Fact::Register(None),
        Kind::Units | Kind::Features => Fact::Units(0),
        Kind::GuardedTexts => Fact::GuardedTexts(vec![]),
        Kind::Attributes => Fact::Attributes(vec![]),
        Kind::RegistersByType => Fact::RegistersByType(BTreeMap::new()),
        Kind::NumberByType => Fact::NumberByType(BTreeMap::new()),
    }
}
