//! `fuses` clauses: an instruction that does the work of two accesses, or of an access and a step of its base.

use super::Checker;
use super::value::Scope;
use crate::model::{Direction, Operand, OperandKind};
use crate::source::{Checked, fault};
use crate::syntax::ast::{Clause, ExprKind};

const FUSIONS: [&str; 3] = ["pair", "before", "after"];

/// `o` for a register that is written, `r` one that is read, `t` a tied one, `m` memory and `i` an immediate.
fn letter(operand: &Operand) -> char {
    match (&operand.kind, operand.direction) {
        (OperandKind::Place(place), Direction::In) if place.registers.is_none() => 'm',
        (OperandKind::Place(place), Direction::In) if place.memory.is_none() => 'r',
        (OperandKind::Place(place), Direction::Out) if place.memory.is_none() => 'o',
        (OperandKind::Place(_), Direction::InOut) => 't',
        (OperandKind::Immediate(_), _) => 'i',
        _ => '?',
    }
}

impl Checker {
    /// `fuses pair PLAIN`, `fuses before PLAIN` or `fuses after PLAIN`.
    pub fn fuse(&mut self, index: usize, clause: &Clause, scope: &Scope) -> Checked<()> {
        let written = |word| clause.items.first().is_some_and(|item| item.as_name() == Some(word));
        let (Some(fusion), [_, plain]) = (FUSIONS.into_iter().find(|&word| written(word)), &clause.items[..]) else {
            let help = "write `pair`, `before` or `after`, then the plain load or store";
            return fault(clause.keyword.span, "this clause cannot be read", help);
        };
        let ExprKind::Call(call) = &plain.kind else {
            return fault(plain.span, "this is no instruction", "name a load or a store");
        };
        let form = self.form_named(call, scope)?;
        let [given, own] =
            [form, index].map(|form| self.spec.forms[form].operands.iter().map(letter).collect::<String>());
        let (wanted, help) = match fusion {
            "pair" => (given.replace('o', "oo").replace('r', "rr"), "give this one the same, with the register twice"),
            _ => (given.replace('m', "ti"), "give this one the same, with an `inout` base and a step for the memory"),
        };
        if !["om", "mr", "rm"].contains(&given.as_str()) || own != wanted {
            let help = format!("name an instruction with one register and one memory operand; {help}");
            return fault(plain.span, "the operands of the two instructions do not correspond", help);
        }
        self.spec.forms[index].traits.push(if fusion == "pair" { "pairs" } else { "steps" });
        self.spec.fusions.push((form, fusion, index));
        Ok(())
    }
}
