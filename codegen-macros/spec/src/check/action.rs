//! The right side of a rule: the IR operations and instructions that replace what it matched.

use super::Checker;
use super::eval::check_count;
use super::pattern::{RightSide, type_clash};
use super::value::{IrValue, Scope, Val};
use crate::model::{
    Action, Argument, Immediate, Operand, OperandKind, Outcome, Path, Place, Rule, Source, Subject, Term, Test, Type,
};
use crate::source::{Checked, Fault, Span, fault};
use crate::syntax::ast::{Call, Expr, Statement};

/// A rule in the making.
pub struct Draft {
    pub rule: Rule,
    /// The leaves that the pattern uses as addresses.
    pub pointers: Vec<Path>,
    /// The type that is read or written through each address.
    pub accesses: Vec<(Path, Type)>,
    /// The types of the results, where the subject does not give them.
    pub results: Option<Vec<Type>>,
    flags: Flags,
}

/// What is known of the flags after the actions so far.
#[derive(Clone, Copy)]
enum Flags {
    Unset,
    Set,
    /// They were set, but this IR operation may be lowered to something that writes them.
    Lost(Span),
}

impl Draft {
    pub fn new(span: Span, subject: Subject, is_fallback: bool) -> Self {
        let rule =
            Rule { span, subject, is_fallback, tests: vec![], actions: vec![], outcome: Outcome::Values(vec![]) };
        Self { rule, pointers: vec![], accesses: vec![], results: None, flags: Flags::Unset }
    }

    pub fn require(&mut self, guard: Term) {
        for test in guard.conjuncts().into_iter().map(Test::Guard) {
            if !self.rule.tests.contains(&test) {
                self.rule.tests.push(test);
            }
        }
    }

    fn read_flags(&self, span: Span) -> Checked<()> {
        match self.flags {
            Flags::Set => Ok(()),
            Flags::Unset => {
                fault(span, "this reads flags that the rule has not set", "put the instruction that sets them first")
            }
            Flags::Lost(operation) => {
                let lost = Fault::new(
                    span,
                    "this reads flags that may have been overwritten",
                    "compute that value earlier, with `let`",
                );
                Err(lost.see(operation, "this operation may write them"))
            }
        }
    }
}

impl Checker {
    pub fn right_side(&mut self, draft: Draft, right: RightSide, mut scope: Scope) -> Checked<()> {
        let (subject, mut span) = (draft.rule.subject, draft.rule.span);
        let types = draft.results.clone().unwrap_or_else(|| self.result_types(subject));
        self.draft = Some(draft);
        let value = match right {
            RightSide::Statements(body) => self.statements(body, &mut scope, types.first().copied(), &mut span),
            RightSide::Form(form) => self.select_action(form, &scope, span),
        };
        let outcome = value.and_then(|value| self.outcome(value, subject, &types, span));
        let rule = self.draft.take().expect("set above").rule;
        self.rules.push(Rule { outcome: outcome?, ..rule });
        Ok(())
    }

    /// Gives the value of the last statement, and leaves its place in `span`.
    fn statements(
        &mut self,
        body: &[Statement],
        scope: &mut Scope,
        expected: Option<Type>,
        span: &mut Span,
    ) -> Checked<Val> {
        let mut last = Val::Results(vec![]);
        for statement in body {
            match statement {
                Statement::Expr(expr) => (last, *span) = (self.eval_as(expr, scope, expected)?, expr.span),
                Statement::Let(names, expr) => match self.eval_as(expr, scope, expected)? {
                    Val::Results(results) if names.len() > 1 => {
                        check_count(expr.span, results.len(), names.len())?;
                        names
                            .iter()
                            .zip(results)
                            .for_each(|(name, (_, value))| scope.bind(&name.text, Val::Value(value)));
                    }
                    value => check_count(expr.span, 1, names.len()).map(|()| scope.bind(&names[0].text, value))?,
                },
                Statement::If(condition, yes, no) => {
                    let holds = Val::Number(self.eval_guard(Some(condition), scope)?).number(condition.span)? != 0;
                    last = self.statements(if holds { yes } else { no }, &mut scope.clone(), expected, span)?;
                }
                Statement::Label(name) => {
                    return fault(name.span, "a rule has no labels", "put the branch in a `sequence`");
                }
                Statement::Bits(_, at) => return fault(*at, "a rule has no encoding", "put it in an `inst`"),
            }
        }
        Ok(last)
    }

    fn outcome(&mut self, value: Val, subject: Subject, types: &[Type], span: Span) -> Checked<Outcome> {
        let values = match value {
            Val::Number(code) if subject.is_condition => {
                return self.draft(span)?.read_flags(span).map(|()| Outcome::Code(code));
            }
            _ if types.is_empty() && !subject.is_condition => return Ok(Outcome::Values(vec![])),
            Val::Results(results) => results.into_iter().map(|(_, value)| value).collect(),
            value => vec![self.as_ir_value(value, types.first().copied(), span)?],
        };
        let types = if subject.is_condition { &[Type::I1] } else { types };
        if values.len() != types.len() {
            let help = format!("give {}; `.name` picks one result of an instruction", types.len());
            return fault(span, format!("this has {} results", values.len()), help);
        }
        for (value, &wanted) in values.iter().zip(types) {
            let ty = known_type(value, span)?;
            if self.spec.registers.shape_of(ty) != self.spec.registers.shape_of(wanted) {
                return type_clash(span, ty, wanted);
            }
        }
        Ok(Outcome::Values(values.into_iter().map(|value| value.source).collect()))
    }

    fn draft(&mut self, span: Span) -> Checked<&mut Draft> {
        self.draft
            .as_mut()
            .ok_or_else(|| Fault::new(span, "only a rule can make IR or pick instructions", "move this after a `=>`"))
    }

    /// Appends an action whose results have these names and types.
    fn act(&mut self, action: Action, results: Vec<(String, Type)>, span: Span) -> Checked<Val> {
        let draft = self.draft(span)?;
        if let (Action::Operation { .. } | Action::Call { .. }, Flags::Set) = (&action, draft.flags) {
            draft.flags = Flags::Lost(span);
        }
        let index = draft.rule.actions.len();
        draft.rule.actions.push(action);
        let made = |(n, (name, ty))| (name, IrValue { source: Source::Made(index, n), ty: Some(ty), number: None });
        let mut results: Vec<_> = results.into_iter().enumerate().map(made).collect();
        Ok(if results.len() == 1 { Val::Value(results.remove(0).1) } else { Val::Results(results) })
    }

    pub fn word_action(&mut self, action: Action, span: Span) -> Checked<Val> {
        self.act(action, vec![(String::new(), self.spec.word())], span)
    }

    pub fn ir_value(&mut self, expr: &Expr, scope: &Scope, ty: Option<Type>) -> Checked<IrValue> {
        let value = self.eval_as(expr, scope, ty)?;
        self.as_ir_value(value, ty, expr.span)
    }

    /// A number becomes a constant of type `ty`; for a float it gives the bits.
    fn as_ir_value(&mut self, value: Val, ty: Option<Type>, span: Span) -> Checked<IrValue> {
        match (value, ty) {
            (Val::Value(value), _) if value.number.is_none() || ty.is_none() || value.ty == ty => Ok(value),
            (value, Some(ty)) if let Some(number) = value.as_term() => {
                let name = if ty.is_integer() {
                    "const"
                } else if ty.bits() > 64 {
                    "wide_const"
                } else {
                    "fconst"
                };
                let operation = self.spec.operation(name).expect("specs/common declares the constants");
                let constant =
                    self.act(Action::Constant { operation, ty, words: vec![number] }, vec![(String::new(), ty)], span)?;
                self.as_ir_value(constant, None, span)
            }
            (Val::Number(_), None) => {
                fault(span, "the type of this number is not known", "write `const<type>(number)`")
            }
            (other, _) => other.mismatch(span, "one IR value"),
        }
    }

    pub fn operation_action(
        &mut self,
        index: usize,
        call: &Call,
        span: Span,
        scope: &Scope,
        expected: Option<Type>,
    ) -> Checked<Val> {
        let (operation, word, mut types) = (self.spec.operations[index].clone(), self.spec.word(), [None; 2]);
        let written = call.generics.first().map(|ty| self.eval_type(ty, scope)).transpose()?;
        let (operands, attribute) = self.split_arguments(index, call)?;
        let untyped = || {
            Fault::new(
                span,
                format!("the type of this `{}` is not known", operation.name),
                format!("write `{}<type>(...)`", operation.name),
            )
        };
        if operation.is("constant") {
            let words = operands.iter().map(|word| self.eval_term(word, scope)).collect::<Checked<Vec<_>>>()?;
            let ty = written.or(expected).ok_or_else(untyped)?;
            if !operation.name.ends_with("const") || words.is_empty() {
                return fault(
                    span,
                    "a rule cannot make this constant",
                    "write `const`, `fconst` or `wide_const` with its bits",
                );
            }
            return self.act(Action::Constant { operation: index, ty, words }, vec![(String::new(), ty)], span);
        }
        if operation.is("builtin") && operation.operands.is_empty() {
            return fault(span, format!("a rule cannot make `{}`", operation.name), "use another operation");
        }
        check_count(span, operands.len(), operation.operands.len())?;
        if let Some((slot, ty)) = operation.results.first().zip(written) {
            slot.bind(&mut types, word, ty).or_else(|known| type_clash(span, known, ty))?;
        }
        let passes_type = operation.results.first().filter(|_| written.is_none());
        let mut values = Vec::new();
        for (operand, (_, slot)) in operands.iter().zip(&operation.operands) {
            let hint = slot.resolve(types, word).or(expected.filter(|_| passes_type == Some(slot)));
            let value = self.eval_as(operand, scope, hint)?;
            if let Val::Value(value @ IrValue { number: None, .. }) = &value {
                let ty = known_type(value, operand.span)?;
                slot.bind(&mut types, word, ty).or_else(|known| type_clash(operand.span, ty, known))?;
            }
            values.push(value);
        }
        for (value, (_, slot)) in values.iter().zip(&operation.operands) {
            if let Val::Value(IrValue { ty: Some(ty), .. }) = value {
                _ = slot.bind(&mut types, word, *ty);
            }
        }
        if let Some((slot, ty)) = passes_type.zip(expected) {
            _ = slot.bind(&mut types, word, ty);
        }
        let mut sources = Vec::new();
        for ((value, operand), (_, slot)) in values.into_iter().zip(&operands).zip(&operation.operands) {
            sources.push(self.as_ir_value(value, slot.resolve(types, word), operand.span)?.source);
        }
        let results =
            operation.results.iter().map(|slot| Ok((String::new(), slot.resolve(types, word).ok_or_else(untyped)?)));
        let results = results.collect::<Checked<Vec<_>>>()?;
        // A conversion to the type that a value has already is the value: families need no special case.
        if (operation.is("widening") || operation.is("narrowing")) && types[0] == types[1] {
            return Ok(Val::Value(IrValue { source: sources.remove(0), ty: types[0], number: None }));
        }
        if !operation.admits(types, word) || types.iter().flatten().any(|&ty| self.spec.registers.view_of(ty).is_none())
        {
            let types = types.iter().flatten().map(Type::to_string).collect::<Vec<_>>().join(" from ");
            return fault(
                span,
                format!("this target has no `{}` of {types}", operation.name),
                "convert the operands first",
            );
        }
        let attribute = attribute.map_or(Ok(Term::Const(0)), |attribute| self.eval_term(attribute, scope))?;
        self.act(Action::Operation { operation: index, types, attribute, operands: sources }, results, span)
    }

    /// `runtime<result types>("name", arguments)`.
    pub fn runtime_action(&mut self, call: &Call, span: Span, scope: &Scope) -> Checked<Val> {
        let Some([name, arguments @ ..]) = call.arguments.as_deref() else {
            return fault(span, "this call names no function", "write `runtime<type>(\"name\", arguments)`");
        };
        let name = self.eval(name, scope)?.literal(name.span)?;
        let arguments = arguments.iter().map(|argument| Ok(self.ir_value(argument, scope, None)?.source));
        let arguments = arguments.collect::<Checked<_>>()?;
        let results = call.generics.iter().map(|ty| self.eval_type(ty, scope)).collect::<Checked<Vec<_>>>()?;
        let named = results.iter().map(|&ty| (String::new(), ty)).collect();
        self.act(Action::Call { name, arguments, results }, named, span)
    }

    /// `[pointer]` leaves the mode to the address optimizer. `[base + ...]` spells it out.
    pub fn address_argument(&mut self, written: &Expr, scope: &Scope) -> Checked<Val> {
        let address = self.composed(written, scope, |value| match value {
            Val::Value(IrValue { source, number: None, .. }) => Some(source.clone()),
            _ => None,
        })?;
        Ok(Val::Argument(match address.base.clone() {
            Some(pointer) if written.split("+").len() == 1 => Argument::Pointer(pointer),
            _ => Argument::Composed(address),
        }))
    }

    pub fn emit_action(&mut self, call: &Call, span: Span, scope: &Scope) -> Checked<Val> {
        let form = self.form_named(call, scope)?;
        let inputs: Vec<_> = self.spec.forms[form].inputs().cloned().collect();
        let written = call.arguments.as_deref().unwrap_or_default();
        check_count(span, written.len(), inputs.len()).map_err(|mut fault| {
            let names: Vec<_> = inputs.iter().map(|input| input.name.as_str()).collect();
            fault.help = format!("a rule gives only the inputs: write `{}({})`", call.name.text, names.join(", "));
            fault
        })?;
        let mut arguments = Vec::new();
        for (operand, expr) in inputs.iter().zip(written) {
            let value = self.eval_as(expr, scope, operand.place().map(|place| place.ty))?;
            arguments.push(self.argument(operand, value, expr.span)?);
        }
        self.emit(form, arguments, span)
    }

    /// The instruction of a `select` clause, on the pattern's leaves.
    fn select_action(&mut self, form: usize, scope: &Scope, span: Span) -> Checked<Val> {
        let mut arguments = Vec::new();
        for operand in self.spec.forms[form].inputs().cloned().collect::<Vec<_>>() {
            let pointers = &self.draft(span)?.pointers;
            let value = match (scope.get(&operand.name), &operand.kind) {
                (
                    Some(Val::Value(IrValue { source: source @ Source::Matched(path), .. })),
                    OperandKind::Place(Place { memory: Some(_), .. }),
                ) if pointers.contains(path) => Val::Argument(Argument::Pointer(source.clone())),
                (Some(Val::Value(IrValue { ty: Some(ty), .. })), OperandKind::Place(place))
                    if ty.bits() > place.ty.bits() =>
                {
                    return type_clash(span, *ty, place.ty);
                }
                (Some(value), _) => value.clone(),
                (None, OperandKind::Label(_)) => Val::Argument(Argument::Taken),
                (None, _) => {
                    return fault(
                        span,
                        format!("the pattern does not supply `{}`", operand.name),
                        "use every input in it, or write a `rule`",
                    );
                }
            };
            arguments.push(self.argument(&operand, value, span)?);
        }
        self.emit(form, arguments, span)
    }

    fn argument(&mut self, operand: &Operand, value: Val, span: Span) -> Checked<Argument> {
        match (&operand.kind, value) {
            (OperandKind::Label(_), Val::Argument(Argument::Taken)) => Ok(Argument::Taken),
            (OperandKind::Label(_), other) => other.mismatch(span, "`taken`"),
            (OperandKind::Place(Place { memory: Some((_, accessed)), .. }), Val::Argument(address))
                if address != Argument::Taken =>
            {
                let accesses = &self.draft(span)?.accesses;
                let matched =
                    accesses.iter().find(|(path, _)| address == Argument::Pointer(Source::Matched(path.clone())));
                match matched {
                    Some((_, ty)) if accessed.bytes() > ty.bytes() => {
                        let message = format!(
                            "`{}` touches {} bytes, but the IR touches only {}",
                            operand.name,
                            accessed.bytes(),
                            ty.bytes()
                        );
                        fault(span, message, "use a narrower instruction, or load into a register first")
                    }
                    _ => Ok(address),
                }
            }
            (OperandKind::Place(place), value) => {
                let value = self.as_ir_value(value, Some(place.ty), span)?;
                let (ty, registers) = (known_type(&value, span)?, &self.spec.registers);
                let suits = match place.registers {
                    Some((view, _)) => registers.shape_of(ty) == Some(registers.views[view].shape),
                    None => ty.bytes() >= place.ty.bytes(),
                };
                if suits { Ok(Argument::Value(value.source)) } else { type_clash(span, ty, place.ty) }
            }
            (OperandKind::Condition(_), Val::Value(IrValue { source, ty: Some(Type::I1), number: None })) => {
                Ok(Argument::Value(source))
            }
            (OperandKind::Symbol, value) => Ok(Argument::Value(self.as_ir_value(value, None, span)?.source)),
            (OperandKind::Immediate(set), value) => {
                let number = value.term(span)?;
                check_admitted(operand, set, &number, span)?;
                Ok(Argument::Number(number))
            }
            (_, value) => value.term(span).map(Argument::Number),
        }
    }

    fn emit(&mut self, index: usize, arguments: Vec<Argument>, span: Span) -> Checked<Val> {
        let form = self.spec.forms[index].clone();
        let draft = self.draft(span)?;
        let evaluates_condition = form.inputs().zip(&arguments).any(|(operand, argument)| {
            matches!((&operand.kind, argument), (OperandKind::Condition(_), Argument::Value(_)))
        });
        if form.is("reads_flags") && !evaluates_condition {
            draft.read_flags(span)?;
        }
        if form.is("writes_flags") {
            draft.flags = Flags::Set;
        } else if evaluates_condition {
            draft.flags = Flags::Unset;
        }
        draft.require(form.guard.clone());
        let results =
            form.outputs().map(|output| (output.name.clone(), output.place().map_or(Type::VOID, |place| place.ty)));
        self.act(Action::Emit { form: index, arguments }, results.collect(), span)
    }
}

fn known_type(value: &IrValue, span: Span) -> Checked<Type> {
    value.ty.ok_or_else(|| {
        Fault::new(span, "the pattern leaves this value's type open", "write `name: type` in the pattern")
    })
}

/// Refuses a number that is known not to be in `set`, the kind of `operand`.
pub fn check_admitted(operand: &Operand, set: &Immediate, number: &Term, span: Span) -> Checked<()> {
    if set.contains(number) != Term::Const(0) {
        return Ok(());
    }
    let help = format!("pass one that its kind admits, from {} to {}", set.min, set.max);
    fault(span, format!("`{}` cannot take this value", operand.name), help)
}
