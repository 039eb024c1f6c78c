//! The `syntax` entry, and the clauses of other entries that only the assembler reads.

use std::rc::Rc;

use super::Checker;
use super::declare::{at_most, unknown_clause};
use super::facts::only;
use super::value::{Scope, Val};
use crate::model::{Constraint, Modifier, OperandKind, Place, Register, Spelling, Spellings, Term, Variable};
use crate::source::{Checked, fault};
use crate::syntax::ast::{Clause, Declaration, Expr, ExprKind};

/// The clauses that only list words, perhaps with the texts that they stand for.
const WORDS: [&str; 16] = [
    "suffixes",
    "mnemonic",
    "intel_mnemonic",
    "condition",
    "optional",
    "ignored",
    "directive",
    "immediate_mark",
    "jump_text",
    "constant_text",
    "condition_text",
    "condition_constraint",
    "literal_loads",
    "program_counter",
    "stacked_names",
    "wider",
];
const OTHERS: [&str; 6] = ["register", "prefix", "predicate", "intel_dialect", "constraint", "modifier"];

impl Checker {
    pub fn syntax(&mut self, entry: &Rc<Declaration>) -> Checked<()> {
        self.spec.syntax.is_declared = true;
        for clause in &entry.clauses {
            if self.holds(clause.guard.as_ref())? {
                self.syntax_clause(clause)?;
            }
        }
        Ok(())
    }

    fn syntax_clause(&mut self, clause: &Clause) -> Checked<()> {
        let (scope, span) = (Scope::default(), clause.keyword.span);
        let value = || only(clause.values.iter().collect(), span);
        match clause.keyword.text.as_str() {
            "intel_dialect" => self.spec.syntax.has_intel_dialect = true,
            "predicate" => {
                let kind = self.eval(only(clause.items.iter().collect(), span)?, &scope)?;
                let (Val::Kind(OperandKind::Condition(entry)), [bit, always]) = (kind, &clause.values[..]) else {
                    return fault(span, "this clause is incomplete", "write `predicate CONDITIONS: LOWEST_BIT ALWAYS`");
                };
                let bit = at_most(self.eval_number(bit, &scope)?, 31, span)?;
                self.spec.syntax.predicate = Some((entry, bit, self.eval_number(always, &scope)?));
            }
            "register" => {
                // Several names take registers that follow one another.
                let first = self.numbered_register(value()?)?;
                for (name, number) in self.texts(&clause.items)?.into_iter().zip(first.number..) {
                    self.spec.syntax.registers.push((name, Register { number, ..first }));
                }
            }
            "prefix" => {
                let byte = at_most(self.eval_number(value()?, &scope)?, 255, span)? as u8;
                let names = self.texts(&clause.items)?;
                self.spec.syntax.prefixes.extend(names.into_iter().map(|name| (name, byte)));
            }
            "constraint" => {
                let (codes, constraint) = (self.texts(&clause.items)?, self.constraint(value()?)?);
                self.spec.syntax.constraints.extend(codes.into_iter().map(|code| (code, constraint.clone())));
            }
            "modifier" => {
                let (codes, modifier) = (self.texts(&clause.items)?, self.modifier(value()?)?);
                self.spec.syntax.modifiers.extend(codes.into_iter().map(|code| (code, modifier.clone())));
            }
            keyword => {
                let Some(name) = WORDS.into_iter().find(|&name| name == keyword) else {
                    return unknown_clause(&clause.keyword, &[&WORDS[..], &OTHERS].concat());
                };
                let (words, mut meanings) = (self.texts(&clause.items)?, self.texts(&clause.values)?);
                meanings.extend(meanings.is_empty().then(String::new));
                let pairs =
                    words.iter().flat_map(|word| meanings.iter().map(|meaning| (word.clone(), meaning.clone())));
                self.spec.syntax.words.entry(name).or_default().extend(pairs);
            }
        }
        Ok(())
    }

    fn texts(&mut self, exprs: &[Expr]) -> Checked<Vec<String>> {
        exprs.iter().map(|expr| self.eval(expr, &Scope::default())?.literal(expr.span)).collect()
    }

    /// A register's name, or `bank<type>(number)`, whose number need not be one that the view names.
    fn numbered_register(&mut self, expr: &Expr) -> Checked<Register> {
        match self.eval(expr, &Scope::default())? {
            Val::Operand(OperandKind::Place(Place { registers: Some((view, _)), .. }), Term::Const(number)) => {
                Ok(Register { view, number: at_most(number, 63, expr.span)? as usize })
            }
            other => other.register(expr.span),
        }
    }

    fn constraint(&mut self, expr: &Expr) -> Checked<Constraint> {
        let scope = Scope::default();
        Ok(match call(expr) {
            Some(("memory", [])) => Constraint::Memory(false),
            Some(("memory_at_register", [])) => Constraint::Memory(true),
            Some(("stacked", [depth])) => {
                Constraint::Stacked(at_most(self.eval_number(depth, &scope)?, 7, depth.span)?)
            }
            Some(("pairs", registers)) => Constraint::Pairs(self.register_list(registers)?),
            _ => match self.eval(expr, &scope)? {
                Val::Class(bank, units) => Constraint::Registers(bank, units),
                Val::Kind(OperandKind::Immediate(set)) => {
                    Constraint::Immediate(set.contains(&Variable::Local(0).into()))
                }
                _ => {
                    let members = std::slice::from_ref(expr);
                    let view = self.register_list(members)?.first().map_or(0, |first| first.view);
                    Constraint::Registers(self.spec.registers.views[view].bank, self.register_units(members)?)
                }
            },
        })
    }

    fn modifier(&mut self, expr: &Expr) -> Checked<Modifier> {
        let mut scope = Scope::default();
        scope.bind("it", Val::Number(Variable::Local(0).into()));
        Ok(match call(expr) {
            Some(("word", [n])) => Modifier::Word(at_most(self.eval_number(n, &scope)?, 1, n.span)?),
            Some(("displaced", [bytes])) => Modifier::Displaced(self.eval_number(bytes, &scope)?),
            _ => match self.eval(expr, &scope)? {
                Val::Operand(OperandKind::Place(Place { registers: Some((view, _)), .. }), number) => {
                    Modifier::Register(view, number)
                }
                other => Modifier::Number(other.term(expr.span)?),
            },
        })
    }

    /// Takes an `also` or a `requires` clause, whose operands are in `scope`.
    pub fn spelling(&mut self, clause: &Clause, scope: &Scope, spellings: &mut Spellings) -> Checked<()> {
        let condition = self.eval_guard(clause.guard.as_ref(), scope)?;
        if condition == Term::Const(0) {
            return Ok(());
        }
        if clause.keyword.text == "requires" {
            let test = self.eval_guard(Some(only(clause.items.iter().collect(), clause.keyword.span)?), scope)?;
            let test = Term::binary("||", Term::unary("!", condition), test);
            spellings.requires = Some(Term::binary("&&", spellings.requires.take().unwrap_or(Term::TRUE), test));
            return Ok(());
        }
        let bytes = clause.values.iter().map(|byte| Ok(at_most(self.eval_number(byte, scope)?, 255, byte.span)? as u8));
        let prefix = bytes.collect::<Checked<Vec<_>>>()?;
        for item in &clause.items {
            let text = self.eval(item, scope)?;
            let text = self.pieces(text, item.span)?;
            spellings.also.push(Spelling { text, condition: condition.clone(), prefix: prefix.clone() });
        }
        Ok(())
    }

    /// Takes `operator "before" "after"` or `named "NAME"` of the relocation that is being declared.
    pub fn relocation_spelling(&mut self, clause: &Clause) -> Checked<()> {
        let (relocation, texts) = (self.spec.relocations.len(), self.texts(&clause.items)?);
        match (clause.keyword.text.as_str(), &texts[..]) {
            ("operator", [before, after]) if !(before.is_empty() && after.is_empty()) => {
                self.spec.syntax.operators.push((before.clone(), after.clone(), relocation))
            }
            ("named", [name]) => self.spec.syntax.relocation_names.push((name.clone(), relocation)),
            _ => {
                let help = "write `operator \"BEFORE\" \"AFTER\"` or `named \"NAME\"`";
                return fault(clause.keyword.span, "this clause cannot take these values", help);
            }
        }
        Ok(())
    }
}

/// The name and the arguments of `name` or `name(arguments)`.
fn call(expr: &Expr) -> Option<(&str, &[Expr])> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    Some((&call.name.text, call.arguments.as_deref().unwrap_or_default()))
}
