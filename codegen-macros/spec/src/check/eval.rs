//! Evaluates expressions, folding all that is known at build time. `fn` entries are expanded in place.

use super::value::{IrValue, Scope, Val};
use super::{Checker, Global};
use crate::model::{
    ADDRESS_PARTS, Immediate, OperandKind, Piece, Place, Register, Source, Term, Type, VALUE_FACTS, Variable,
};
use crate::source::{Checked, Fault, Span, fault};
use crate::syntax::ast::{Call, Declaration, Expr, ExprKind, Family, Name, TextPart};

/// How deep `fn` and `format` entries may call each other.
const MAX_DEPTH: usize = 32;
/// Limits on one expression with its calls expanded: its depth, the parts that are evaluated, and the size of a value.
const MAX_NESTING: usize = 256;
const MAX_STEPS: usize = 200_000;
const MAX_SIZE: usize = 5_000;
const MAX_MEMBERS: usize = 50_000;

impl Checker {
    pub fn eval(&mut self, expr: &Expr, scope: &Scope) -> Checked<Val> {
        self.eval_as(expr, scope, None)
    }

    pub fn eval_term(&mut self, expr: &Expr, scope: &Scope) -> Checked<Term> {
        self.eval(expr, scope)?.term(expr.span)
    }

    pub fn eval_number(&mut self, expr: &Expr, scope: &Scope) -> Checked<i64> {
        self.eval(expr, scope)?.number(expr.span)
    }

    pub fn eval_type(&mut self, expr: &Expr, scope: &Scope) -> Checked<Type> {
        self.eval(expr, scope)?.ty(expr.span)
    }

    pub fn eval_guard(&mut self, guard: Option<&Expr>, scope: &Scope) -> Checked<Term> {
        guard.map_or(Ok(Term::TRUE), |guard| self.eval(guard, scope)?.condition(guard.span))
    }

    /// The members of every set in `exprs`.
    pub fn eval_members(&mut self, exprs: &[Expr], scope: &Scope) -> Checked<Vec<(Val, Span)>> {
        let mut members = Vec::new();
        for expr in exprs {
            members.extend(self.eval(expr, scope)?.members().into_iter().map(|member| (member, expr.span)));
        }
        Ok(members)
    }

    /// `expected` is the type of an IR operation whose operands do not decide it.
    pub fn eval_as(&mut self, expr: &Expr, scope: &Scope, expected: Option<Type>) -> Checked<Val> {
        let too_large = || fault(expr.span, "this expands too far", "repeat less, or compute it with an `extern`");
        self.steps = if self.nesting == 0 { 0 } else { self.steps + 1 };
        if self.nesting == MAX_NESTING || self.steps > MAX_STEPS {
            return too_large();
        }
        self.nesting += 1;
        let value = self.eval_within_limits(expr, scope, expected);
        self.nesting -= 1;
        value.and_then(|value| if value.size() > MAX_SIZE { too_large() } else { Ok(value) })
    }

    fn eval_within_limits(&mut self, expr: &Expr, scope: &Scope, expected: Option<Type>) -> Checked<Val> {
        match &expr.kind {
            ExprKind::Number(value) => Ok(Val::constant(*value)),
            ExprKind::Text(parts) => self.text(parts, scope).map(Val::Text),
            ExprKind::Call(call) => self.call(call, expr.span, scope, expected),
            ExprKind::Field(value, name) => {
                let value = self.eval(value, scope)?;
                self.field(&value, name)
            }
            ExprKind::Slice(value, high, low) if low <= high && *high < 64 => {
                let mask = (u64::MAX >> (63 - (high - low))) as i64;
                Ok(Val::Number(self.eval_term(value, scope)?.with(">>", (*low).into()).with("&", mask)))
            }
            ExprKind::Slice(..) => fault(expr.span, "this slice is empty or past bit 63", "write `[high:low]`"),
            ExprKind::Unary('!', operand) => Ok(Val::Truth(Term::unary("!", self.eval_guard(Some(operand), scope)?))),
            ExprKind::Unary('~', operand) => Ok(Val::Number(self.eval_term(operand, scope)?.with("^", -1))),
            ExprKind::Unary(_, operand) => {
                Ok(Val::Number(Term::binary("-", Term::Const(0), self.eval_term(operand, scope)?)))
            }
            ExprKind::Binary(operator, left, right) => self.binary(operator, left, right, scope),
            ExprKind::If(condition, yes, no) => {
                let condition = self.eval_guard(Some(condition), scope)?;
                if let Some(known) = condition.as_const() {
                    return self.eval_as(if known != 0 { yes } else { no }, scope, expected);
                }
                match (self.eval(yes, scope)?, self.eval(no, scope)?) {
                    (Val::Truth(a), Val::Truth(b)) => Ok(Val::Truth(Term::choose(condition, a, b))),
                    (Val::Text(a), Val::Text(b)) => Ok(Val::Text(vec![Piece::If(condition, a, b)])),
                    (a, b) => Ok(Val::Number(Term::choose(condition, a.term(yes.span)?, b.term(no.span)?))),
                }
            }
            ExprKind::Address(address) => self.address_argument(address, scope),
            ExprKind::Tuple(parts) => {
                let values = parts.iter().map(|part| Ok((String::new(), self.ir_value(part, scope, expected)?)));
                values.collect::<Checked<_>>().map(Val::Results)
            }
            ExprKind::Annotated(..) | ExprKind::Bound(..) => {
                fault(expr.span, "only a pattern can bind a name", "use `let` here")
            }
        }
    }

    fn binary(&mut self, operator: &'static str, left: &Expr, right: &Expr, scope: &Scope) -> Checked<Val> {
        let a = self.eval(left, scope)?;
        if operator == "is" {
            return self.operand_test(&a, right);
        }
        if let ("&&" | "||", Val::Truth(Term::Const(known))) = (operator, &a)
            && (*known != 0) == (operator == "||")
        {
            return Ok(a);
        }
        let b = self.eval(right, scope)?;
        Ok(match (operator, &a, &b) {
            ("&&" | "||", ..) => Val::Truth(Term::binary(operator, a.condition(left.span)?, b.condition(right.span)?)),
            ("..", Val::Register(first), Val::Register(last)) if first.view == last.view => Val::Set(
                (first.number..=last.number).map(|number| Val::Register(Register { number, ..*first })).collect(),
            ),
            ("..", ..) => {
                Val::Kind(OperandKind::Immediate(Immediate::between(a.number(left.span)?, b.number(right.span)?)))
            }
            ("in", _, Val::Kind(OperandKind::Immediate(set))) => Val::Truth(set.contains(&a.term(left.span)?)),
            ("in", ..) => {
                let tests = b.members().into_iter().map(|member| self.equal(&a, &member, right.span));
                Val::Truth(
                    tests
                        .collect::<Checked<Vec<_>>>()?
                        .into_iter()
                        .fold(Term::Const(0), |x, y| Term::binary("||", x, y)),
                )
            }
            ("==", ..) => Val::Truth(self.equal(&a, &b, right.span)?),
            ("!=", ..) => Val::Truth(Term::unary("!", self.equal(&a, &b, right.span)?)),
            ("|", Val::Kind(OperandKind::Place(x)), Val::Kind(OperandKind::Place(y))) => {
                if x.memory.is_some() || y.registers.is_some() {
                    return fault(right.span, "these cannot be alternatives", "write `registers<type> | memory<type>`");
                }
                Val::Kind(OperandKind::Place(Place { memory: y.memory, ..x.clone() }))
            }
            ("|", Val::Type(_) | Val::Set(_) | Val::Operation(_) | Val::Row(..) | Val::Register(_), _) => {
                Val::Set([a.members(), b.members()].concat())
            }
            _ => {
                let term = Term::binary(operator, a.term(left.span)?, b.term(right.span)?);
                if matches!(operator, "<" | "<=" | ">" | ">=") { Val::Truth(term) } else { Val::Number(term) }
            }
        })
    }

    fn equal(&self, a: &Val, b: &Val, span: Span) -> Checked<Term> {
        match (a, b) {
            (Val::Truth(a), Val::Truth(b)) => Ok(Term::binary("==", a.clone(), b.clone())),
            (Val::Type(_) | Val::Operation(_) | Val::Row(..), _) => {
                Ok(Term::Const((self.key(a, span)? == self.key(b, span)?).into()))
            }
            _ => Ok(Term::binary("==", a.term(span)?, b.term(span)?)),
        }
    }

    fn operand_test(&self, operand: &Val, wanted: &Expr) -> Checked<Val> {
        let in_memory = match operand {
            Val::Operand(OperandKind::Place(Place { registers: Some(_), memory: Some(_), .. }), field) => {
                field.clone().with("<", 0)
            }
            Val::Operand(OperandKind::Place(place), _) => Term::Const(place.memory.is_some().into()),
            _ => Term::Const(0),
        };
        match wanted.as_name() {
            Some("memory") => Ok(Val::Truth(in_memory)),
            Some("register") => Ok(Val::Truth(Term::unary("!", in_memory))),
            _ => fault(wanted.span, "`is` cannot test for this", "write `memory` or `register`"),
        }
    }

    /// How a family's value is spelled in the name of a member.
    pub fn key(&self, value: &Val, span: Span) -> Checked<String> {
        Ok(match value {
            Val::Type(ty) => ty.to_string(),
            Val::Operation(operation) => self.spec.operations[*operation].name.clone(),
            Val::Row(_, row) => row.keyword.text.clone(),
            Val::Text(_) => value.literal(span)?,
            _ => value.number(span)?.to_string(),
        })
    }

    /// One scope for each member of a family. Types that the target cannot hold are left out.
    pub fn members(&mut self, family: &Family) -> Checked<Vec<Scope>> {
        let mut scopes = vec![Scope::default()];
        for (name, choices) in family {
            let mut extended = Vec::new();
            for scope in scopes {
                let choices: Vec<_> = choices.split("|").into_iter().cloned().collect();
                let members = self.eval_members(&choices, &scope)?.into_iter();
                for (member, span) in members.flat_map(|(member, span)| spelled_out(member).map(move |one| (one, span)))
                {
                    self.key(&member, span)?;
                    if extended.len() == MAX_MEMBERS {
                        return fault(
                            name.span,
                            format!("this family has more than {MAX_MEMBERS} members"),
                            "split it",
                        );
                    }
                    if !matches!(member, Val::Type(ty) if self.spec.registers.view_of(ty).is_none()) {
                        extended.push(scope.clone());
                        extended.last_mut().expect("just pushed").bind(&name.text, member);
                    }
                }
            }
            scopes = extended;
        }
        Ok(scopes)
    }

    fn field(&mut self, value: &Val, name: &Name) -> Checked<Val> {
        let typed = |variable: Variable, is_truth| if is_truth { Val::Truth } else { Val::Number }(variable.into());
        let found = match (value, name.text.as_str()) {
            (Val::Type(ty), "bits") => Some(Val::constant(ty.bits().into())),
            (Val::Type(ty), "bytes") => Some(Val::constant(ty.bytes().into())),
            (Val::Type(ty), "lane") => Some(Val::Type(ty.lane())),
            (Val::Type(ty), "lanes") => Some(Val::constant(ty.lanes().into())),
            (Val::Row(_, row), "key") => match self.lookup(&row.keyword, &Scope::default())? {
                Global::Value(value) => Some(value),
                _ => None,
            },
            (Val::Row(table, row), column) => match table.params.iter().position(|param| param.name.text == column) {
                Some(column) => Some(self.eval(&row.items[column], &Scope::default())?),
                None => None,
            },
            (Val::Kind(OperandKind::Condition(condition)), member) => {
                let position = self.spec.conditions[*condition].iter().position(|known| known == member);
                position.map(|code| Val::constant(code as i64))
            }
            (Val::Operand(OperandKind::Place(place), _), "type") => Some(Val::Type(place.ty)),
            (Val::Number(_) | Val::Operand(..), "type") => Some(Val::Type(Type::VOID)),
            (Val::Operand(OperandKind::Place(Place { memory: Some(_), .. }) | OperandKind::Symbol, _), part) => {
                ADDRESS_PARTS
                    .iter()
                    .find(|known| known.0 == part)
                    .map(|&(part, truth)| typed(Variable::Address(part), truth))
            }
            (Val::Results(results), result) => {
                results.iter().find(|(known, _)| known == result).map(|(_, value)| Val::Value(value.clone()))
            }
            (Val::Value(value), "type") => value.ty.map(Val::Type),
            (Val::Value(IrValue { source: Source::Matched(path), .. }), fact) => VALUE_FACTS
                .iter()
                .find(|known| known.0 == fact)
                .map(|&(fact, truth)| typed(Variable::Fact(fact, path.clone()), truth)),
            _ => None,
        };
        found.ok_or_else(|| {
            let help = match &self.field_names(value)[..] {
                [] => "remove it: this has no parts".into(),
                known => super::declare::choices(&name.text, known),
            };
            Fault::new(name.span, format!("there is no `{}` in {}", name.text, value.describe()), help)
        })
    }

    fn field_names<'a>(&'a self, value: &'a Val) -> Vec<&'a str> {
        match value {
            Val::Type(_) => vec!["bits", "bytes", "lane", "lanes"],
            Val::Row(table, _) => table.params.iter().map(|param| param.name.text.as_str()).collect(),
            Val::Kind(OperandKind::Condition(entry)) => {
                self.spec.conditions[*entry].iter().map(String::as_str).collect()
            }
            Val::Operand(OperandKind::Place(Place { memory: Some(_), .. }) | OperandKind::Symbol, _) => {
                ADDRESS_PARTS.map(|part| part.0).to_vec()
            }
            Val::Operand(..) => vec!["type"],
            Val::Results(results) => {
                results.iter().map(|(name, _)| name.as_str()).filter(|name| !name.is_empty()).collect()
            }
            Val::Value(IrValue { source: Source::Matched(_), .. }) => VALUE_FACTS.map(|fact| fact.0).to_vec(),
            _ => vec![],
        }
    }

    fn text(&mut self, parts: &[TextPart], scope: &Scope) -> Checked<Vec<Piece>> {
        let mut pieces = Vec::new();
        for part in parts {
            let more = match part {
                TextPart::Literal(text) => vec![Piece::Literal(text.clone())],
                TextPart::Value(expr) => {
                    let value = self.eval(expr, scope)?;
                    self.pieces(value, expr.span)?
                }
            };
            for piece in more {
                match (pieces.last_mut(), piece) {
                    (Some(Piece::Literal(text)), Piece::Literal(more)) => *text += &more,
                    (_, piece) => pieces.push(piece),
                }
            }
        }
        Ok(pieces)
    }

    pub fn pieces(&self, value: Val, span: Span) -> Checked<Vec<Piece>> {
        Ok(vec![match value {
            Val::Text(pieces) => return Ok(pieces),
            Val::Register(Register { view, number }) => Piece::Register(view, Term::Const(number as i64)),
            Val::Operand(OperandKind::Place(place), field) => match (place.registers, place.memory) {
                (Some((view, _)), Some((kind, _))) => Piece::If(
                    field.clone().with("<", 0),
                    vec![Piece::Address(kind)],
                    vec![Piece::Register(view, field)],
                ),
                (Some((view, _)), None) => Piece::Register(view, field),
                (None, memory) => Piece::Address(memory.map_or(0, |(kind, _)| kind)),
            },
            Val::Operand(OperandKind::Condition(condition), field) => Piece::Condition(condition, field),
            Val::Operand(OperandKind::List(view), field) => Piece::List(view, field),
            Val::Operand(OperandKind::Label(_), field) => Piece::Label(field),
            Val::Operand(OperandKind::Symbol, _) => Piece::Displacement,
            Val::Operand(_, term) | Val::Number(term) if term.as_const().is_none() => Piece::Number(term),
            _ => Piece::Literal(self.key(&value, span)?),
        }])
    }

    /// What a name stands for, apart from any call of it.
    pub fn lookup(&self, name: &Name, scope: &Scope) -> Checked<Global> {
        let local = scope.get(&name.text).cloned().map(Global::Value);
        let hidden = || self.hidden.get(&name.text).filter(|_| self.is_common(name.span)).cloned();
        local.or_else(hidden).or_else(|| self.globals.get(&name.text).map(|(global, _)| global.clone())).ok_or_else(
            || {
                let message = format!("`{}` is not defined for this target", name.text);
                Fault::new(name.span, message, "define it, or check the spelling").missing_name()
            },
        )
    }

    fn call(&mut self, call: &Call, span: Span, scope: &Scope, expected: Option<Type>) -> Checked<Val> {
        let arguments = call.arguments.as_deref();
        match self.lookup(&call.name, scope)? {
            Global::Function(function) => self.within(&function, call, scope, |checker, inner| {
                let definition = function.definition.as_ref().expect("checked when declared");
                checker.eval_as(definition, inner, expected)
            }),
            Global::Immediate(entry) => {
                self.within(&entry, call, scope, |checker, inner| checker.immediate(&entry, inner))
            }
            Global::Extern(entry, is_core) => {
                check_count(span, arguments.map_or(0, <[_]>::len), entry.params.len())?;
                let arguments = arguments.unwrap_or_default().iter().map(|argument| self.eval_term(argument, scope));
                let arguments = arguments.collect::<Checked<_>>()?;
                Ok(Val::Number(Term::Extern { name: entry.name.text.clone(), is_core, arguments }))
            }
            Global::Builtin(name) => self.builtin(name, call, span, scope),
            Global::Inst => self.emit_action(call, span, scope),
            Global::Format(_) | Global::Relocation(_) => {
                fault(span, "this can only be used in an encoding", "move it to a `bytes` clause")
            }
            Global::Value(value) if call.generics.is_empty() && arguments.is_none() => Ok(value),
            Global::Value(value) => match self.as_operation(&value) {
                Some(operation) => self.operation_action(operation, call, span, scope, expected),
                None => self.operand_kind(&value, call, span, scope),
            },
        }
    }

    /// The operation that a value names: itself, or a row whose key is its name.
    pub fn as_operation(&self, value: &Val) -> Option<usize> {
        match value {
            Val::Operation(operation) => Some(*operation),
            Val::Row(_, row) => self.spec.operation(&row.keyword.text),
            _ => None,
        }
    }

    /// Runs `body` with an entry's parameters bound to the arguments of `call`.
    pub fn within<T>(
        &mut self,
        entry: &Declaration,
        call: &Call,
        scope: &Scope,
        body: impl FnOnce(&mut Self, &Scope) -> Checked<T>,
    ) -> Checked<T> {
        let arguments = call.arguments.as_deref().unwrap_or_default();
        check_count(call.name.span, arguments.len(), entry.params.len())?;
        let mut inner = Scope::default();
        for (param, argument) in entry.params.iter().zip(arguments) {
            inner.bind(&param.name.text, self.eval(argument, scope)?);
        }
        if self.depth == MAX_DEPTH {
            return fault(call.name.span, "this calls itself without end", "spell the repetition out");
        }
        self.depth += 1;
        let result = body(self, &inner);
        self.depth -= 1;
        result.map_err(|fault| fault.see(call.name.span, "used here"))
    }

    fn immediate(&mut self, entry: &Declaration, scope: &Scope) -> Checked<Val> {
        let definition = entry.definition.as_ref().expect("checked when declared");
        let range = self.eval(definition, scope)?;
        let Val::Kind(OperandKind::Immediate(range)) = range else {
            return range.mismatch(definition.span, "`low..high`");
        };
        let mut scope = scope.clone();
        scope.bind("value", Val::Number(Variable::Local(0).into()));
        let condition = Term::binary("&&", range.condition.clone(), self.eval_guard(entry.guard.as_ref(), &scope)?);
        Ok(Val::Kind(OperandKind::Immediate(Immediate { condition, ..range })))
    }

    /// `class<type>`, `register<type>` or `memory<type>`. With an argument: that number as such an operand.
    fn operand_kind(&mut self, value: &Val, call: &Call, span: Span, scope: &Scope) -> Checked<Val> {
        let [ty] = &call.generics[..] else { return value.mismatch(call.name.span, "something that can be called") };
        let ty = self.eval_type(ty, scope)?;
        let registers = &self.spec.registers;
        let (bank, units) = match *value {
            Val::AddressKind(kind) => {
                return Ok(Val::Kind(OperandKind::Place(Place { ty, registers: None, memory: Some((kind, ty)) })));
            }
            Val::Class(bank, units) => (bank, units),
            Val::Register(register) => (registers.views[register.view].bank, registers.units(register)),
            _ => return value.mismatch(call.name.span, "a register, a class or an address kind"),
        };
        let view = registers.view_of(ty).filter(|&view| registers.views[view].bank == bank);
        let Some((view, allowed @ 1..)) = view.map(|view| (view, registers.within(view, units))) else {
            return fault(
                span,
                format!("no register here holds `{ty}`"),
                "use a type that a `view` of this bank lists",
            );
        };
        let kind = OperandKind::Place(Place { ty, registers: Some((view, allowed)), memory: None });
        match call.arguments.as_deref() {
            Some([number]) => Ok(Val::Operand(kind, self.eval_term(number, scope)?)),
            arguments => check_count(span, arguments.map_or(0, <[_]>::len), 0).map(|()| Val::Kind(kind)),
        }
    }

    fn builtin(&mut self, name: &'static str, call: &Call, span: Span, scope: &Scope) -> Checked<Val> {
        let arguments = call.arguments.as_deref().unwrap_or_default();
        if name == "runtime" {
            return self.runtime_action(call, span, scope);
        }
        check_count(span, arguments.len(), 1)?;
        let (argument, at) = (self.eval(&arguments[0], scope)?, arguments[0].span);
        match (name, argument) {
            ("ctz" | "clz" | "popcount", value) => Ok(Val::Number(Term::unary(name, value.term(at)?))),
            ("displacement", _) => Ok(Val::Text(vec![Piece::Displacement])),
            ("label", Val::Kind(OperandKind::Immediate(reach))) => Ok(Val::Kind(OperandKind::Label(reach))),
            ("list", Val::Kind(OperandKind::Place(Place { registers: Some((view, _)), .. }))) => {
                Ok(Val::Kind(OperandKind::List(view)))
            }
            ("bare", Val::Value(symbol)) => self.word_action(crate::model::Action::Bare(symbol.source), span),
            ("scratch", size) => self.word_action(crate::model::Action::Slot(size.number(at)?), span),
            (_, other) => other.mismatch(at, &format!("what `{name}` takes")),
        }
    }
}

/// The functions that the language itself supplies.
pub const BUILTINS: [&str; 9] =
    ["ctz", "clz", "popcount", "displacement", "label", "list", "bare", "scratch", "runtime"];

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn check_count(span: Span, given: usize, wanted: usize) -> Checked<()> {
    if given == wanted {
        return Ok(());
    }
    fault(
        span,
        format!("this takes {}, not {given}", counted(wanted, "argument")),
        if given < wanted { "add what is missing" } else { "remove the rest" },
    )
}

/// Each number of a range, or else the value itself.
fn spelled_out(value: Val) -> Box<dyn Iterator<Item = Val>> {
    match value {
        Val::Kind(OperandKind::Immediate(range)) if range.condition == Term::TRUE => {
            Box::new((range.min..=range.max).map(Val::constant))
        }
        single => Box::new(std::iter::once(single)),
    }
}
