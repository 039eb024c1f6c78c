//! `inst` entries. All operands and effects are taken first, so that an entry can use any other.

use std::rc::Rc;

use super::declare::{at_most, unknown_clause};
use super::facts::only;
use super::value::{Scope, Val};
use super::{Checker, Global};
use crate::model::{Direction, Fact, Form, Operand, OperandKind, Place, Term, Type, Variable, need_name};
use crate::source::{Checked, Fault, Span, fault};
use crate::syntax::ast::{Call, Clause, Declaration, Expr, ExprKind, Param};

const MAX_OPERANDS: usize = 10;
const CLAUSES: [&str; 21] = [
    "asm", "bytes", "bits", "sequence", "select", "reads", "writes", "clobbers", "calls", "returns", "pushes",
    "zeroes", "extends", "commutes", "grows", "inverts", "serves", "data", "fuses", "also", "requires",
];

/// What the core asks of every target: the name, whether it is per type, whether it is required, whether it may
/// write the flags, and its operands (`r` register or list, `m` memory, `i` immediate, `l` label).
const HOOKS: [(&str, bool, bool, bool, &str); 15] = [
    ("move", true, true, false, "rr"),
    ("spill", true, true, false, "mr"),
    ("reload", true, true, false, "rm"),
    ("save", true, false, false, "r"),
    ("restore", true, false, false, "r"),
    ("restore_and_return", false, false, false, "r"),
    ("address", false, true, false, "rm"),
    ("jump", false, true, false, "l"),
    ("adjust_stack", false, true, true, "i"),
    ("align_stack", false, true, true, "i"),
    ("pad", false, false, false, "i"),
    ("far_jump", false, true, true, "i"),
    ("jump_through", false, false, true, "i"),
    ("probe_stack", false, false, true, "ii"),
    ("branch_mark", false, false, false, ""),
];

impl Checker {
    pub fn instructions(&mut self, entries: &[Rc<Declaration>]) {
        let mut members = Vec::new();
        for entry in entries {
            self.attempt_entry(entry, |checker| {
                if !matches!(checker.globals.get(&entry.name.text), Some((Global::Inst, _))) {
                    checker.define(&entry.name, Global::Inst)?;
                }
                for scope in checker.members(&entry.family)? {
                    members.extend(checker.signature(entry, &scope)?.map(|form| (form, entry, scope)));
                }
                Ok(())
            });
        }
        for (form, entry, scope) in members {
            self.attempt(|checker| checker.body(form, entry, &scope));
            for clause in entry.clauses.iter().filter(|clause| clause.keyword.text == "select") {
                self.attempt(|checker| checker.select_clause(form, clause, &scope));
            }
        }
        for form in 0..self.spec.forms.len() {
            self.attempt(|checker| checker.check_soundness(form));
        }
    }

    /// Adds one member of an entry, unless its guard rules it out for this target.
    fn signature(&mut self, entry: &Declaration, scope: &Scope) -> Checked<Option<usize>> {
        let guard = self.eval_guard(entry.guard.as_ref(), scope)?;
        if guard == Term::Const(0) {
            return Ok(None);
        }
        let span = entry.name.span;
        let keys = scope.values().map(|value| self.key(value, span)).collect::<Checked<Vec<_>>>()?;
        let mut form = Form {
            name: member_name(&entry.name.text, &keys),
            span,
            operands: entry.params.iter().map(|param| self.operand(param, scope)).collect::<Checked<_>>()?,
            guard,
            steps: vec![],
            text: None,
            traits: vec![],
            clobbers: 0,
            zero_above: None,
            grows: None,
            inverts: None,
        };
        let has_address = |operand: &&Operand| {
            operand.kind == OperandKind::Symbol || operand.place().is_some_and(|place| place.memory.is_some())
        };
        if let Some(second) = form.operands.iter().filter(has_address).nth(1) {
            return fault(second.span, "an instruction has at most one address or symbol", "split it in two");
        }
        if let Some(extra) = form.operands.get(MAX_OPERANDS) {
            return fault(extra.span, format!("there are more than {MAX_OPERANDS} operands"), "split the instruction");
        }
        if form.operands.iter().any(|operand| matches!(operand.kind, OperandKind::Condition(_))) {
            form.traits.push("reads_flags");
        }
        for clause in &entry.clauses {
            self.effect(&mut form, clause, scope)?;
        }
        if let Some(&earlier) = self.forms_by_name.get(&form.name) {
            let twice = Fault::new(span, format!("`{}` is defined twice", form.name), "give this one another name");
            return Err(twice.see(self.spec.forms[earlier].span, "first defined here"));
        }
        self.forms_by_name.insert(form.name.clone(), self.spec.forms.len());
        self.spec.forms.push(form);
        Ok(Some(self.spec.forms.len() - 1))
    }

    fn operand(&mut self, param: &Param, scope: &Scope) -> Checked<Operand> {
        let span = param.name.span;
        let Some(written) = &param.kind else { return fault(span, "this operand has no kind", "write `name: kind`") };
        let kind = match self.eval(written, scope)? {
            Val::Kind(kind) => kind,
            Val::Operation(operation) if self.spec.operations[operation].name == "symbol" => OperandKind::Symbol,
            other => {
                return other.mismatch(
                    written.span,
                    "registers or memory with a type, as in `class<i32>`, or an immediate, a label or `symbol`",
                );
            }
        };
        if matches!(&kind, OperandKind::Immediate(set) | OperandKind::Label(set) if set.min > set.max) {
            return fault(written.span, "this range is empty", "write `least..greatest`");
        }
        let is_writable = match (&kind, param.direction) {
            (_, Direction::In) => true,
            (OperandKind::Place(place), Direction::Out) => place.registers.is_none() || place.memory.is_none(),
            (OperandKind::Place(place), _) => place.memory.is_none(),
            _ => false,
        };
        if !is_writable {
            return fault(written.span, "this cannot be written", "make it a register; a store's memory is an input");
        }
        Ok(Operand { name: param.name.text.clone(), span, direction: param.direction, kind })
    }

    /// Takes a clause that says what the instruction does besides its results.
    fn effect(&mut self, form: &mut Form, clause: &Clause, scope: &Scope) -> Checked<()> {
        let words: Vec<_> = clause.items.iter().map(|item| item.as_name().unwrap_or_default()).collect();
        let keyword = clause.keyword.text.as_str();
        if matches!(keyword, "asm" | "select" | "grows" | "inverts" | "serves" | "fuses" | "also" | "requires")
            || !self.clause_applies(clause, scope)?
        {
            return Ok(());
        }
        match (keyword, &words[..]) {
            ("reads", ["flags"]) => form.traits.push("reads_flags"),
            ("writes", ["flags"]) => form.traits.push("writes_flags"),
            ("calls", []) => form.traits.extend(["calls", "writes_flags"]),
            ("returns", []) => form.traits.push("returns"),
            ("pushes", []) => form.traits.push("pushes"),
            ("data", []) => form.traits.push("data"),
            ("extends", []) => form.traits.push("extends"),
            ("commutes", []) => form.traits.push("commutes"),
            ("clobbers", _) => form.clobbers |= self.register_units(&clause.items)?,
            ("zeroes", ["above", _]) => {
                form.zero_above = Some(at_most(self.eval_number(&clause.items[1], scope)?, 128, clause.items[1].span)?)
            }
            _ => return unknown_clause(&clause.keyword, &CLAUSES),
        }
        Ok(())
    }

    fn clause_applies(&mut self, clause: &Clause, scope: &Scope) -> Checked<bool> {
        let guard = self.eval_guard(clause.guard.as_ref(), scope)?;
        Ok(Val::Number(guard).number(clause.keyword.span)? != 0)
    }

    fn body(&mut self, index: usize, entry: &Declaration, family: &Scope) -> Checked<()> {
        let mut scope = family.clone();
        for (position, operand) in self.spec.forms[index].operands.iter().enumerate() {
            let in_memory = operand.place().is_some_and(|place| place.registers.is_none());
            let field = if in_memory { Term::Const(-1) } else { Variable::Field(position).into() };
            scope.bind(&operand.name, Val::Operand(operand.kind.clone(), field));
        }
        for clause in &entry.clauses {
            let keyword = clause.keyword.text.as_str();
            if matches!(keyword, "also" | "requires") {
                let mut spellings = self.spec.syntax.forms.remove(&index).unwrap_or_default();
                self.spelling(clause, &scope, &mut spellings)?;
                self.spec.syntax.forms.insert(index, spellings);
            }
            if keyword == "fuses" && self.clause_applies(clause, family)? {
                self.fuse(index, clause, family)?;
            }
            if !matches!(keyword, "asm" | "grows" | "inverts" | "serves") || !self.clause_applies(clause, family)? {
                continue;
            }
            let item = only(clause.items.iter().collect(), clause.keyword.span)?;
            match (keyword, &item.kind) {
                ("asm", _) => {
                    let text = self.eval(item, &scope)?;
                    self.spec.forms[index].text = Some(self.pieces(text, item.span)?);
                }
                ("grows", ExprKind::Call(call)) => self.spec.forms[index].grows = Some(self.form_named(call, &scope)?),
                ("serves", _) => self.serve(index, item, clause, family)?,
                _ => match &self.eval_term(item, &scope)? {
                    Term::Binary("^", field, bits)
                        if let (Term::Variable(Variable::Field(field)), Term::Const(bits)) = (&**field, &**bits) =>
                    {
                        self.spec.forms[index].inverts = Some((*field, *bits));
                    }
                    _ => {
                        return fault(
                            item.span,
                            "this does not fit the clause",
                            "write `grows NAME` or `inverts operand ^ bits`",
                        );
                    }
                },
            }
        }
        let has_text = self.spec.forms[index].text.is_some();
        self.spec.forms[index].steps = match (has_text, &entry.encoding[..], &entry.sequence[..]) {
            (true, [_, ..], []) => self.encoding(&entry.encoding, &scope)?,
            (false, [], [_, ..]) => self.sequence(index, &entry.sequence, &scope)?,
            (true, [], []) => {
                return fault(entry.name.span, "this instruction has no encoding", "add `bytes` or `bits`");
            }
            (false, [_, ..], []) => {
                return fault(entry.name.span, "this instruction has no text", "add `asm \"text\"`");
            }
            _ => {
                return fault(
                    entry.name.span,
                    "this is neither one instruction nor a sequence",
                    "give it `asm` with `bytes` or `bits`, or else a `sequence`",
                );
            }
        };
        self.check_operands_encoded(index)
    }

    /// The member of an `inst` entry that `NAME<values>` means.
    pub fn form_named(&mut self, call: &Call, scope: &Scope) -> Checked<usize> {
        let mut keys = Vec::new();
        for value in &call.generics {
            keys.push(match value.as_name() {
                Some(row) if scope.get(row).is_none() && !self.globals.contains_key(row) => row.to_owned(),
                _ => self.eval(value, scope).and_then(|evaluated| self.key(&evaluated, value.span))?,
            });
        }
        let name = member_name(&call.name.text, &keys);
        self.forms_by_name.get(&name).copied().ok_or_else(|| {
            let kin = self.spec.forms.iter().filter(|form| form.name.split('<').next() == Some(&call.name.text));
            let kin: Vec<_> = kin.map(|form| form.name.as_str()).take(8).collect();
            let help =
                if kin.is_empty() { "define it with `inst`".into() } else { format!("use one of: {}", kin.join(", ")) };
            Fault::new(call.name.span, format!("this target has no instruction `{name}`"), help).missing_name()
        })
    }

    /// `serves hook: types`.
    fn serve(&mut self, index: usize, hook: &Expr, clause: &Clause, scope: &Scope) -> Checked<()> {
        let Some(&(name, is_typed, _, may_write_flags, shape)) =
            HOOKS.iter().find(|known| Some(known.0) == hook.as_name())
        else {
            return fault(
                hook.span,
                "the core has no such need",
                format!("use one of: {}", HOOKS.map(|known| known.0).join(", ")),
            );
        };
        let types = self.eval_members(&clause.values, scope)?;
        let types = types.into_iter().map(|(ty, span)| ty.ty(span).map(Some)).collect::<Checked<Vec<_>>>()?;
        let form = &self.spec.forms[index];
        let fits = |(operand, letter): (&Operand, char)| match &operand.kind {
            OperandKind::Place(Place { registers, memory, .. }) => {
                letter == 'r' && registers.is_some() || letter == 'm' && memory.is_some()
            }
            OperandKind::List(_) => shape == "r",
            OperandKind::Immediate(_) => letter == 'i',
            OperandKind::Label(_) => letter == 'l',
            _ => false,
        };
        if form.operands.len() != shape.len()
            || !form.operands.iter().zip(shape.chars()).all(fits)
            || is_typed == types.is_empty()
        {
            let kinds = shape
                .chars()
                .map(|letter| ["register", "memory", "immediate", "label"]["rmil".find(letter).unwrap_or(0)]);
            let usage = if is_typed { format!("serves {name}: types") } else { format!("serves {name}") };
            let help = format!(
                "write `{usage}` on an instruction whose operands are: {}",
                kinds.collect::<Vec<_>>().join(", ")
            );
            return fault(hook.span, format!("this cannot serve `{name}`"), help);
        }
        if form.is("writes_flags") && !may_write_flags {
            return fault(
                hook.span,
                format!("`{name}` must leave the flags alone"),
                "move this clause to an instruction without `writes flags`",
            );
        }
        for ty in if is_typed { types } else { vec![None] } {
            if let Some(earlier) = self.spec.hooks.insert((name, ty), index) {
                let twice = Fault::new(hook.span, format!("two instructions serve `{name}`"), "keep one");
                return Err(twice.see(self.spec.forms[earlier].span, "the other"));
            }
        }
        Ok(())
    }

    pub fn check_hooks(&mut self) {
        let mut missing = Vec::new();
        let aligns_loops = matches!(self.spec.facts["loop_align"], Fact::Number(2..));
        for (name, is_typed, ..) in HOOKS.into_iter().filter(|hook| hook.2 || hook.0 == "pad" && aligns_loops) {
            let types: Vec<_> = if is_typed { self.spec.held_types().map(Some).collect() } else { vec![None] };
            let unserved = types.into_iter().filter(|&ty| !self.spec.hooks.contains_key(&(name, ty)));
            let is_needed = |ty: &Option<Type>| name != "move" || ty.is_some_and(|ty| self.is_allocated(ty));
            missing.extend(unserved.filter(is_needed).map(|ty| (name, ty)));
        }
        if !self.spec.conventions.iter().any(|(names, _)| names.iter().any(|name| name == "c")) {
            self.report(self.target_span, "the target has no C convention".into(), "add `convention c`".into());
        }
        if !missing.is_empty() {
            let needs: Vec<_> = missing.iter().map(|&need| need_name(need)).collect();
            let message = format!("no instruction serves {}", needs.join(", "));
            self.report(self.target_span, message, "add a `serves` clause for each".into());
        }
        self.spec.unserved = missing;
    }

    /// Whether values of the type are given registers, and do not live in memory alone.
    fn is_allocated(&self, ty: Type) -> bool {
        let registers = &self.spec.registers;
        registers.view_of(ty).is_some_and(|view| registers.within(view, registers.allocatable) != 0)
    }

    pub fn report(&mut self, span: Span, message: String, help: String) {
        self.faults.push(*Fault::new(span, message, help));
    }
}

fn member_name(name: &str, keys: &[String]) -> String {
    if keys.is_empty() { name.to_owned() } else { format!("{name}<{}>", keys.join(", ")) }
}
