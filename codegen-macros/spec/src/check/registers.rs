//! Register banks and classes.

use std::rc::Rc;

use super::declare::{at_most, unknown_clause};
use super::value::{Scope, Val};
use super::{Checker, Global};
use crate::model::{Register, View};
use crate::source::{Checked, Span, fault};
use crate::syntax::ast::{Clause, Declaration, Expr, ExprKind, Name};

const CLAUSES: [&str; 6] = ["prefix", "view", "pairs", "dwarf", "allocate", "reserve"];

impl Checker {
    /// A `view` names the same registers as the view before it. In `pairs`, register `n` is registers `2n` and
    /// `2n + 1` of the view before it, or a new one if that view has no such.
    pub fn bank(&mut self, entry: &Rc<Declaration>) -> Checked<()> {
        let scope = Scope::default();
        let (bank, first_shape) = (self.spec.registers.banks.len(), self.spec.registers.shapes.len());
        self.spec.registers.banks.push(entry.name.text.clone());
        let (mut prefix, mut order, mut reserved) = (String::new(), Vec::new(), Vec::new());
        for clause in &entry.clauses {
            let span = clause.keyword.span;
            match (clause.keyword.text.as_str(), &clause.items[..]) {
                ("reserve", _) => reserved.push(clause),
                _ if !self.holds(clause.guard.as_ref())? => {}
                ("prefix", [text]) => prefix = self.eval(text, &scope)?.literal(text.span)?,
                ("view" | "pairs", _) => self.view(clause, first_shape, &prefix)?,
                ("dwarf", numbers) => {
                    let numbers = numbers.iter().map(|item| self.numbers(item)).collect::<Checked<Vec<_>>>()?.concat();
                    let view = self.spec.registers.views.last_mut().filter(|view| view.names.len() == numbers.len());
                    let Some(view) = view else {
                        return fault(span, "these do not match the view above", "give one number for each register");
                    };
                    view.dwarf = numbers;
                }
                ("allocate", registers) => order.extend(self.register_list(registers)?),
                _ => return unknown_clause(&clause.keyword, &CLAUSES),
            }
        }
        let units = self.number_units(first_shape, &order);
        for clause in reserved {
            let reserved = (self.register_units(&clause.items)?, self.feature_test(clause.guard.as_ref())?);
            self.spec.registers.reserved.extend(reserved.1.map(|test| (reserved.0, test)));
        }
        self.define(&entry.name, Global::Value(Val::Class(bank, units)))
    }

    fn view(&mut self, clause: &Clause, first_shape: usize, prefix: &str) -> Checked<()> {
        let types = self.eval_members(&clause.items, &Scope::default())?;
        let types = types.into_iter().map(|(ty, span)| ty.ty(span)).collect::<Checked<Vec<_>>>()?;
        let names = clause.values.iter().map(names).collect::<Checked<Vec<_>>>()?.concat();
        let registers = &mut self.spec.registers;
        if let Some(ty) = types.iter().find(|&&ty| registers.view_of(ty).is_some()) {
            return fault(clause.keyword.span, format!("another view holds `{ty}`"), "list each type in one view");
        }
        let mut taken = registers.shapes.iter().flatten().fold(0, |all, units| all | units);
        let below = registers.shapes[first_shape..].last().cloned().unwrap_or_default();
        let is_pairs = clause.keyword.text == "pairs";
        if is_pairs || below.is_empty() {
            registers.shapes.push(Vec::new());
        }
        let shape = registers.shapes.last_mut().expect("the bank has a shape");
        for (number, name) in names.iter().enumerate().skip(shape.len()) {
            let units = match below.get(2 * number..2 * number + 2) {
                Some(pair) if is_pairs => pair[0] | pair[1],
                _ if taken == u64::MAX => {
                    return fault(name.span, "there are more than 64 registers", "leave some out");
                }
                _ => !taken & (taken + 1),
            };
            taken |= units;
            shape.push(units);
        }
        let view = registers.views.len();
        registers.views.push(View {
            bank: registers.banks.len() - 1,
            shape: registers.shapes.len() - 1,
            types,
            names: names.iter().map(|name| name.text.clone()).collect(),
            prefix: prefix.to_owned(),
            dwarf: vec![],
        });
        for (number, name) in names.iter().enumerate() {
            self.define(name, Global::Value(Val::Register(Register { view, number })))?;
        }
        Ok(())
    }

    /// Renumbers the bank's units so that the allocator's order is theirs. Gives them all.
    fn number_units(&mut self, first_shape: usize, order: &[Register]) -> u64 {
        let registers = &mut self.spec.registers;
        let all = registers.shapes[first_shape..].iter().flatten().fold(0, |all, units| all | units);
        let allocated: Vec<u64> = order.iter().map(|&register| registers.units(register)).collect();
        let mut ranked: Vec<u32> = (0..64).filter(|unit| all >> unit & 1 != 0).collect();
        ranked.sort_by_key(|unit| allocated.iter().position(|units| units >> unit & 1 != 0).unwrap_or(usize::MAX));
        let renumber = |units: u64| {
            let members = ranked.iter().zip(all.trailing_zeros()..).filter(|&(old, _)| units >> old & 1 != 0);
            members.fold(0, |mask, (_, new)| mask | 1 << new)
        };
        registers.shapes[first_shape..].iter_mut().flatten().for_each(|units| *units = renumber(*units));
        registers.allocatable |= allocated.into_iter().fold(0, |mask, units| mask | renumber(units));
        all
    }

    pub fn class(&mut self, entry: &Rc<Declaration>) -> Checked<()> {
        let members = std::slice::from_ref(super::declare::definition(entry)?);
        let bank = self.register_list(members)?.first().map_or(0, |first| self.spec.registers.views[first.view].bank);
        let units = self.register_units(members)?;
        self.define(&entry.name, Global::Value(Val::Class(bank, units)))
    }

    pub fn register_list(&mut self, exprs: &[Expr]) -> Checked<Vec<Register>> {
        self.eval_members(exprs, &Scope::default())?.into_iter().map(|(member, span)| member.register(span)).collect()
    }

    pub fn register_units(&mut self, exprs: &[Expr]) -> Checked<u64> {
        Ok(self.register_list(exprs)?.into_iter().fold(0, |mask, register| mask | self.spec.registers.units(register)))
    }

    /// A number, or the numbers of a range.
    fn numbers(&mut self, item: &Expr) -> Checked<Vec<i64>> {
        let ends = item.split("..");
        let first = self.eval_number(ends[0], &Scope::default())?;
        let last = self.eval_number(ends[ends.len() - 1], &Scope::default())?;
        (first..=last).take(65).map(|number| at_most(number, u16::MAX.into(), item.span)).collect()
    }
}

/// A new name, or those of a range such as `r8d..r15d`.
fn names(item: &Expr) -> Checked<Vec<Name>> {
    let named = |text: String, span: Span| Name { text, span };
    if let Some(name) = item.as_name() {
        return Ok(vec![named(name.to_owned(), item.span)]);
    }
    let parts = |expr: &Expr| {
        let name = expr.as_name()?;
        let (stem, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let suffix = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        Some((stem.to_owned(), rest[..rest.len() - suffix.len()].parse::<u8>().ok()?, suffix.to_owned()))
    };
    if let ExprKind::Binary("..", first, last) = &item.kind
        && let Some(((stem, first, suffix), last)) = parts(first).zip(parts(last))
        && (&stem, &suffix) == (&last.0, &last.2)
    {
        return Ok((first..=last.1).map(|number| named(format!("{stem}{number}{suffix}"), item.span)).collect());
    }
    fault(item.span, "this names no registers", "write a name, or a range such as `r0..r7`")
}
