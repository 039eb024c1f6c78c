//! Encodings, formats, and the sequences that expand after allocation.

use std::collections::HashSet;

use super::eval::check_count;
use super::value::{Scope, Val};
use super::{Checker, Global};
use crate::model::{
    BitGroup, ComposedAddress, Field, Fit, Format, Immediate, Operand, OperandKind, Place, Step, Term, Variable,
};
use crate::source::{Checked, Span, fault};
use crate::syntax::ast::{BitField, Call, Declaration, Expr, ExprKind, Statement};

/// The function whose steps are being made.
struct Body {
    locals: usize,
    /// The form, if the steps are its sequence.
    sequence_of: Option<usize>,
}

impl Body {
    fn new_local(&mut self) -> usize {
        self.locals += 1;
        self.locals - 1
    }
}

impl Checker {
    pub fn encoding(&mut self, statements: &[Statement], scope: &Scope) -> Checked<Vec<Step>> {
        self.steps(statements, scope, &mut Body { locals: 0, sequence_of: None })
    }

    pub fn sequence(&mut self, form: usize, statements: &[Statement], scope: &Scope) -> Checked<Vec<Step>> {
        self.steps(statements, scope, &mut Body { locals: 0, sequence_of: Some(form) })
    }

    fn steps(&mut self, statements: &[Statement], scope: &Scope, body: &mut Body) -> Checked<Vec<Step>> {
        let (mut steps, mut scope) = (Vec::new(), scope.clone());
        for statement in statements {
            if let Statement::Label(name) = statement {
                let local = body.new_local();
                scope.bind(&name.text, label(local));
                steps.push(Step::NewLabel(local));
            }
        }
        for statement in statements {
            match statement {
                Statement::Bits(fields, span) => append(&mut steps, Step::Bits(self.bit_group(fields, *span, &scope)?)),
                Statement::Label(name) => match scope.get(&name.text) {
                    Some(&Val::Operand(_, Term::Variable(Variable::Local(local)))) => steps.push(Step::Bind(local)),
                    _ => return fault(name.span, "a `let` hides this label", "rename one of them"),
                },
                Statement::Let(names, Expr { kind: ExprKind::Call(call), span }) if call.name.text == "pooled" => {
                    check_count(*span, 1, names.len())?;
                    let local = body.new_local();
                    steps.push(self.pooled_step(local, call, &scope, body)?);
                    scope.bind(&names[0].text, label(local));
                }
                Statement::Let(names, expr) => {
                    check_count(expr.span, 1, names.len())?;
                    let value = match self.eval(expr, &scope)? {
                        Val::Number(term) if term.as_const().is_none() => {
                            let local = body.new_local();
                            steps.push(Step::Let(local, term));
                            Val::Number(Variable::Local(local).into())
                        }
                        value => value,
                    };
                    scope.bind(&names[0].text, value);
                }
                Statement::If(condition, yes, no) => match self.eval_guard(Some(condition), &scope)? {
                    Term::Const(known) => {
                        let chosen = self.steps(if known != 0 { yes } else { no }, &scope, body)?;
                        chosen.into_iter().for_each(|step| append(&mut steps, step));
                    }
                    condition => {
                        steps.push(Step::If(condition, self.steps(yes, &scope, body)?, self.steps(no, &scope, body)?))
                    }
                },
                Statement::Expr(expr) => steps.push(self.call_step(expr, &scope, body)?),
            }
        }
        Ok(steps)
    }

    pub fn bit_group(&mut self, fields: &[BitField], span: Span, scope: &Scope) -> Checked<BitGroup> {
        let mut group = BitGroup { bytes: 0, constant: 0, fields: vec![] };
        let mut position = 0;
        for field in fields.iter().rev() {
            let at = field.value.span;
            let (width, fit) = match (field.width, &field.value.kind) {
                (Some(width @ 1..=64), _) => (width, if field.signed { Fit::Signed } else { Fit::Unsigned }),
                (None, ExprKind::Slice(_, high, low)) => (high.saturating_sub(*low) + 1, Fit::Always),
                _ => {
                    return fault(
                        at,
                        "this field has no width from 1 to 64",
                        "write `value:width` or `value[high:low]`",
                    );
                }
            };
            let value = match self.eval(&field.value, scope)? {
                Val::Truth(truth) => truth,
                value => value.term(at)?,
            };
            let mut calls_out = false;
            value.walk(&mut |term| calls_out |= matches!(term, Term::Extern { .. }));
            match value.as_const() {
                _ if calls_out => return fault(at, "an encoding cannot call an `extern`", "compute this with `fn`"),
                Some(known) if !fits(known, width, fit) => {
                    return fault(
                        at,
                        format!("{known} does not fit in {width} bits"),
                        "widen the field or mend the value",
                    );
                }
                Some(known) => {
                    group.constant |= ((known as u64 & u64::MAX >> (64 - width)) as i64).wrapping_shl(position)
                }
                None => group.fields.push(Field {
                    value,
                    position,
                    width,
                    fit: if width == 64 { Fit::Always } else { fit },
                }),
            }
            position += width;
        }
        if !matches!(position, 8 | 16 | 32 | 64) {
            return fault(span, format!("these fields have {position} bits"), "make them fill 8, 16, 32 or 64");
        }
        Ok(BitGroup { bytes: position / 8, ..group })
    }

    fn call_step(&mut self, expr: &Expr, scope: &Scope, body: &Body) -> Checked<Step> {
        let (span, wanted) = (
            expr.span,
            if body.sequence_of.is_some() {
                "an instruction"
            } else {
                "a byte such as `0F`, `[fields]`, a format or a relocation"
            },
        );
        let misplaced = || fault(span, "this cannot stand here", format!("write {wanted}"));
        let ExprKind::Call(call) = &expr.kind else { return misplaced() };
        match (self.lookup(&call.name, scope)?, body.sequence_of) {
            (Global::Inst, Some(outer)) => self.inst_step(outer, call, span, scope),
            (Global::Format(format), None) => {
                self.within(&format, call, scope, |checker, inner| checker.format_step(&format, inner))
            }
            (Global::Relocation(kind), None) => {
                let (mut symbol, mut addend) = (None, Term::Const(0));
                for argument in call.arguments.iter().flatten() {
                    match self.eval(argument, scope)? {
                        name @ Val::Text(_) => symbol = Some(name.literal(argument.span)?),
                        Val::Operand(OperandKind::Symbol | OperandKind::Place(Place { memory: Some(_), .. }), _) => {}
                        value => addend = value.term(argument.span)?,
                    }
                }
                Ok(Step::Relocate { kind, symbol, addend })
            }
            _ => misplaced(),
        }
    }

    /// Numbers and operands are passed when encoding. The format is specialised for all else.
    fn format_step(&mut self, entry: &Declaration, given: &Scope) -> Checked<Step> {
        let (mut scope, mut arguments, mut key) = (Scope::default(), Vec::new(), entry.name.text.clone());
        for (param, value) in entry.params.iter().zip(given.values()) {
            let mut pass = |term: &Term| {
                arguments.push(term.clone());
                Term::from(Variable::Local(arguments.len() - 1))
            };
            let value = match value {
                Val::Operand(OperandKind::Place(place), field) => {
                    let place = Place { registers: place.registers.map(|(view, _)| (view, 0)), ..place.clone() };
                    Val::Operand(OperandKind::Place(place), pass(field))
                }
                Val::Operand(OperandKind::Symbol, _) => Val::Operand(OperandKind::Symbol, Term::Const(0)),
                Val::Truth(truth) if truth.as_const().is_none() => Val::Truth(pass(truth).with("!=", 0)),
                _ => value.as_term().map_or(value.clone(), |term| Val::Number(pass(&term))),
            };
            // Rows of different tables may have the same key, so a row goes by its place.
            key +=
                &if let Val::Row(_, row) = &value { format!(" {:?}", row.keyword.span) } else { format!(" {value:?}") };
            scope.bind(&param.name.text, value);
        }
        if let Some(&index) = self.formats_by_key.get(&key) {
            return Ok(Step::Format(index, arguments));
        }
        let params = arguments.len();
        let steps = self.steps(&entry.encoding, &scope, &mut Body { locals: params, sequence_of: None })?;
        let formats = &mut self.spec.formats;
        let index =
            formats.iter().position(|known| (known.params, &known.steps) == (params, &steps)).unwrap_or_else(|| {
                formats.push(Format { name: entry.name.text.clone(), span: entry.name.span, params, steps });
                formats.len() - 1
            });
        self.formats_by_key.insert(key, index);
        Ok(Step::Format(index, arguments))
    }

    /// `pooled(DATA(operands), reach)`.
    fn pooled_step(&mut self, local: usize, call: &Call, scope: &Scope, body: &Body) -> Checked<Step> {
        if let Some([data, reach]) = call.arguments.as_deref()
            && let Step::Inst { form, fields, address: None } = self.call_step(data, scope, body)?
            && let Val::Kind(OperandKind::Immediate(reach)) = self.eval(reach, scope)?
            && self.spec.forms[form].is("data")
        {
            return Ok(Step::Pooled { local, form, fields, reach: reach.max });
        }
        fault(
            call.name.span,
            "this cannot go in a pool",
            "give an instruction that is `data`, then a range of distances",
        )
    }

    fn inst_step(&mut self, outer: usize, call: &Call, span: Span, scope: &Scope) -> Checked<Step> {
        let index = self.form_named(call, scope)?;
        let (form, arguments) = (self.spec.forms[index].clone(), call.arguments.as_deref().unwrap_or_default());
        check_count(span, arguments.len(), form.operands.len())?;
        if index == outer {
            return fault(span, "a sequence cannot hold itself", "use another instruction");
        }
        if form.is("writes_flags") && !self.spec.forms[outer].is("writes_flags") {
            return fault(span, format!("`{}` writes the flags", form.name), "add `writes flags` to this entry");
        }
        let (mut fields, mut address) = (Vec::new(), None);
        for (operand, argument) in form.operands.iter().zip(arguments) {
            if let ExprKind::Address(written) = &argument.kind {
                if operand.place().is_none_or(|place| place.memory.is_none()) {
                    let message = format!("the operand `{}` of `{}` is never in memory", operand.name, form.name);
                    return fault(argument.span, message, "load the value first, or use another instruction");
                }
                address = Some(self.composed(written, scope, |value| match value {
                    Val::Register(_) | Val::Operand(OperandKind::Place(_), _) => value.as_term(),
                    _ => None,
                })?);
                fields.push(Term::Const(-1));
                continue;
            }
            let value = self.eval(argument, scope)?;
            if !self.suits(&value, operand) {
                let message = format!("this does not suit the operand `{}` of `{}`", operand.name, form.name);
                return fault(argument.span, message, "pass a register of its bank, or an operand of its kind");
            }
            let field = value.term(argument.span)?;
            if let OperandKind::Immediate(set) = &operand.kind {
                super::action::check_admitted(operand, set, &field, argument.span)?;
            }
            fields.push(field);
        }
        Ok(Step::Inst { form: index, fields, address })
    }

    fn suits(&self, value: &Val, operand: &Operand) -> bool {
        let bank = |view: usize| self.spec.registers.views[view].bank;
        let wanted = operand.place().and_then(|place| place.registers).map(|(view, _)| bank(view));
        match (value, &operand.kind) {
            (Val::Register(register), _) => wanted == Some(bank(register.view)),
            (Val::Operand(OperandKind::Place(given), _), OperandKind::Place(place)) => match given.registers {
                Some((view, _)) if wanted.is_some() => wanted == Some(bank(view)),
                _ => given.memory.is_some() && place.memory.is_some(),
            },
            (Val::Operand(given, _), kind) => std::mem::discriminant(given) == std::mem::discriminant(kind),
            (_, kind) => !matches!(kind, OperandKind::Label(_) | OperandKind::Symbol),
        }
    }

    /// Reads `base + (index << shift) + offset`. `register` picks out what stands for a register.
    pub fn composed<R>(
        &mut self,
        written: &Expr,
        scope: &Scope,
        register: impl Fn(&Val) -> Option<R>,
    ) -> Checked<ComposedAddress<R>> {
        let mut address = ComposedAddress { base: None, index: None, shift: Term::Const(0), offset: Term::Const(0) };
        for term in written.split("+") {
            let (value, shift) = match &term.kind {
                ExprKind::Binary("<<", index, shift) => (self.eval(index, scope)?, Some(self.eval_term(shift, scope)?)),
                _ => (self.eval(term, scope)?, None),
            };
            match register(&value) {
                None => {
                    let offset = Term::binary("<<", value.term(term.span)?, shift.unwrap_or(Term::Const(0)));
                    address.offset = Term::binary("+", address.offset, offset);
                }
                found if shift.is_none() && address.base.is_none() => address.base = found,
                found if address.index.is_none() => {
                    (address.index, address.shift) = (found, shift.unwrap_or(Term::Const(0)))
                }
                _ => return fault(term.span, "an address has one base and one index", "compute this part first"),
            }
        }
        Ok(address)
    }

    pub fn check_operands_encoded(&self, index: usize) -> Checked<()> {
        let form = &self.spec.forms[index];
        let mut used = HashSet::new();
        self.collect_uses(&form.steps, &mut used);
        let has_address = used.iter().any(|variable| matches!(variable, Variable::Address(_)));
        for (position, operand) in form.operands.iter().enumerate() {
            let has_field = used.contains(&Variable::Field(position));
            let is_encoded = match &operand.kind {
                OperandKind::Symbol => used.contains(&Variable::Address("symbol")),
                OperandKind::Place(Place { registers, memory, .. }) => {
                    registers.is_none_or(|(_, allowed)| has_field || allowed.is_power_of_two())
                        && (memory.is_none() || has_address)
                }
                _ => has_field,
            };
            // A sequence without instructions only gives its operand another type.
            if !is_encoded && !form.steps.is_empty() {
                let message = format!("`{}` is never encoded", operand.name);
                return fault(operand.span, message, "put it in the encoding, or fix it to one register");
            }
        }
        Ok(())
    }

    fn collect_uses(&self, steps: &[Step], used: &mut HashSet<Variable>) {
        let note = |term: &Term, used: &mut HashSet<Variable>| {
            term.walk(&mut |term| {
                used.extend(if let Term::Variable(variable) = term { Some(variable.clone()) } else { None })
            });
        };
        for step in steps {
            match step {
                Step::Bits(group) => group.fields.iter().for_each(|field| note(&field.value, used)),
                Step::Let(_, term) => note(term, used),
                Step::If(condition, yes, no) => {
                    note(condition, used);
                    [yes, no].iter().for_each(|steps| self.collect_uses(steps, used));
                }
                Step::Format(format, arguments) => {
                    let mut inner = HashSet::new();
                    self.collect_uses(&self.spec.formats[*format].steps, &mut inner);
                    for variable in inner {
                        match variable {
                            Variable::Local(param) => {
                                arguments.get(param).into_iter().for_each(|term| note(term, used))
                            }
                            other => _ = used.insert(other),
                        }
                    }
                }
                Step::Relocate { symbol, addend, .. } => {
                    note(addend, used);
                    used.extend(symbol.is_none().then_some(Variable::Address("symbol")));
                }
                Step::Inst { fields, address, .. } => {
                    let parts =
                        address.iter().flat_map(|at| at.base.iter().chain(&at.index).chain([&at.shift, &at.offset]));
                    fields.iter().chain(parts).for_each(|term| note(term, used));
                    used.extend(address.is_none().then_some(Variable::Address("symbol")));
                }
                Step::Pooled { fields, .. } => {
                    fields.iter().for_each(|field| note(field, used));
                    used.insert(Variable::Address("symbol"));
                }
                Step::NewLabel(_) | Step::Bind(_) => {}
            }
        }
    }
}

fn label(local: usize) -> Val {
    Val::Operand(OperandKind::Label(Immediate::between(i64::MIN, i64::MAX)), Variable::Local(local).into())
}

fn fits(value: i64, width: u32, fit: Fit) -> bool {
    match fit {
        Fit::Unsigned if width < 64 => value >> width == 0,
        Fit::Signed => matches!(value >> (width - 1), 0 | -1),
        _ => true,
    }
}

/// Adds a step. Neighbouring units become one, which is written at once.
fn append(steps: &mut Vec<Step>, step: Step) {
    match (steps.last_mut(), step) {
        (Some(Step::Bits(first)), Step::Bits(second)) if first.bytes + second.bytes <= 8 => {
            let shift = first.bytes * 8;
            first.constant |= second.constant << shift;
            first
                .fields
                .extend(second.fields.into_iter().map(|field| Field { position: field.position + shift, ..field }));
            first.bytes += second.bytes;
        }
        (_, step) => steps.push(step),
    }
}
