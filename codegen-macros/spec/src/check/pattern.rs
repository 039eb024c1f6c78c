//! The left side of a rule: from a pattern to tests and bound names.

use super::action::Draft;
use super::value::{IrValue, Scope, Val};
use super::{Checker, Global};
use crate::model::{Bindings, Direction, OperandKind, Path, Source, Subject, Term, Test, Type, TypeSlot, Variable};
use crate::source::{Checked, Span, fault};
use crate::syntax::ast::{self, Call, Clause, Expr, ExprKind};

/// How many commutative operations one pattern may hold. Each doubles its variants.
const MAX_COMMUTATIVE: u32 = 5;

/// What follows the pattern.
#[derive(Clone, Copy)]
pub enum RightSide<'a> {
    Statements(&'a [ast::Statement]),
    /// The instruction of a `select` clause, whose operands are the pattern's leaves.
    Form(usize),
}

/// A rule's header, for one member of its family.
struct Header<'a> {
    ty: Option<&'a Expr>,
    pattern: &'a Expr,
    guard: Option<&'a Expr>,
    is_fallback: bool,
    right: RightSide<'a>,
}

/// One reading of a pattern.
struct Reading<'a> {
    scope: Scope,
    draft: Draft,
    right: RightSide<'a>,
    /// Bit `n` is set if the `n`th commutative operation is read the other way round.
    swaps: u32,
    commutative_seen: u32,
    /// False if no IR can look like this: a type does not exist, or a constant is on the left.
    is_possible: bool,
}

impl Checker {
    pub fn rule(&mut self, rule: &ast::Rule) -> Checked<()> {
        let (ty, guard, right) = (rule.ty.as_ref(), rule.guard.as_ref(), RightSide::Statements(&rule.body));
        let header = Header { ty, pattern: &rule.pattern, guard, is_fallback: rule.is_fallback, right };
        self.members(&rule.family)?.iter().try_for_each(|scope| self.instantiate(&header, scope))
    }

    pub fn select_clause(&mut self, form: usize, clause: &Clause, scope: &Scope) -> Checked<()> {
        let (ty, pattern) = match &clause.items[..] {
            [pattern] => (None, pattern),
            [ty, pattern] => (Some(ty), pattern),
            _ => return fault(clause.keyword.span, "this clause cannot be read", "write `select type pattern`"),
        };
        let right = RightSide::Form(form);
        self.instantiate(&Header { ty, pattern, guard: clause.guard.as_ref(), is_fallback: false, right }, scope)
    }

    /// Makes a rule for each type that the root can have, and each way to commute the pattern.
    fn instantiate(&mut self, header: &Header, scope: &Scope) -> Checked<()> {
        // The guard may rule out targets, or members of the family, for which the pattern makes no sense.
        if matches!(self.eval_guard(header.guard, scope), Ok(Term::Const(0))) {
            return Ok(());
        }
        // Where there are no flags, a condition is an `i1` like any other.
        let says_condition = header.ty.and_then(Expr::as_name) == Some("cond");
        let is_condition = says_condition && !self.spec.conditions.is_empty();
        let root = match &header.pattern.kind {
            ExprKind::Bound(_, inner) => inner,
            _ => header.pattern,
        };
        let ExprKind::Call(call @ Call { arguments: Some(_), .. }) = &root.kind else {
            if !is_condition {
                return fault(root.span, "a pattern starts with an operation", "write `operation(operands)`");
            }
            return self.variants(header, scope, Subject { is_condition, operation: None, types: [None; 2] });
        };
        if matches!(call.name.text.as_str(), "intrinsic" | "effectful_intrinsic") {
            return self.intrinsic(call, [header.ty, header.guard], header.right, scope);
        }
        let index = self.pattern_operation(call, scope)?;
        let (operation, word) = (self.spec.operations[index].clone(), self.spec.word());
        let results = match header.ty.filter(|_| !says_condition) {
            Some(ty) => self.eval_members(std::slice::from_ref(ty), scope)?,
            None => says_condition.then_some((Val::Type(Type::I1), root.span)).into_iter().collect(),
        };
        let results = results.iter().map(|(ty, span)| ty.ty(*span).map(Some)).collect::<Checked<Vec<_>>>()?;
        for result in if results.is_empty() { vec![None] } else { results } {
            let declared = self.node_types(index, call, result, scope, header.right)?;
            let choices = |variable: usize| match (declared[variable], operation.sets[variable]) {
                (None, Some(_)) => {
                    self.spec.held_types().filter(|&ty| operation.implies(variable, ty)).map(Some).collect()
                }
                (known, _) => vec![known],
            };
            let all: Vec<_> =
                choices(0).into_iter().flat_map(|t| choices(1).into_iter().map(move |s| [t, s])).collect();
            if header.family_is_absent(scope)
                && !all.iter().any(|&types| operation.admits(types, word))
                && declared != [None; 2]
            {
                return fault(
                    root.span,
                    format!("`{}` does not exist for these types", operation.name),
                    "use types that its `op` entry allows",
                )
                .map_err(|fault| fault.see(operation.span, "declared here"));
            }
            for types in all.into_iter().filter(|&types| operation.admits(types, word)) {
                self.variants(header, scope, Subject { is_condition, operation: Some(index), types })?;
            }
        }
        Ok(())
    }

    fn variants(&mut self, header: &Header, scope: &Scope, subject: Subject) -> Checked<()> {
        if subject.types.iter().flatten().any(|&ty| self.spec.registers.view_of(ty).is_none()) {
            return Ok(());
        }
        let mut swaps = 0;
        loop {
            let draft = Draft::new(header.pattern.span, subject, header.is_fallback);
            let mut reading = Reading {
                scope: scope.clone(),
                draft,
                right: header.right,
                swaps,
                commutative_seen: 0,
                is_possible: true,
            };
            let ty = self.result_types(subject).first().copied().or(subject.is_condition.then_some(Type::I1));
            self.node(header.pattern, &mut reading, vec![], ty, false)?;
            if reading.commutative_seen > MAX_COMMUTATIVE {
                let message = format!("this pattern has more than {MAX_COMMUTATIVE} commutative operations");
                return fault(header.pattern.span, message, "match less at once");
            }
            let guard = self.eval_guard(header.guard, &reading.scope)?;
            if reading.is_possible && guard != Term::Const(0) {
                reading.draft.require(guard);
                self.right_side(reading.draft, header.right, reading.scope)?;
            }
            swaps += 1;
            if swaps == 1 << reading.commutative_seen {
                return Ok(());
            }
        }
    }

    pub fn result_types(&self, subject: Subject) -> Vec<Type> {
        let slots = subject.operation.iter().flat_map(|&operation| &self.spec.operations[operation].results);
        slots.filter_map(|slot| slot.resolve(subject.types, self.spec.word())).collect()
    }

    fn pattern_operation(&self, call: &Call, scope: &Scope) -> Checked<usize> {
        let found = match self.lookup(&call.name, scope)? {
            Global::Value(value) => self.as_operation(&value),
            _ => None,
        };
        let help = "use one that specs/common/operations.spec lists";
        found.map_or_else(|| fault(call.name.span, format!("`{}` is not an IR operation", call.name.text), help), Ok)
    }

    /// The written operands of an operation, and its attribute. Trailing ones may be left out of a pattern.
    pub fn split_arguments<'a>(&self, operation: usize, call: &'a Call) -> Checked<(Vec<&'a Expr>, Option<&'a Expr>)> {
        let operation = &self.spec.operations[operation];
        let mut operands: Vec<_> = call.arguments.iter().flatten().collect();
        let position = operation.attribute.as_ref().map(|attribute| attribute.1).filter(|&at| at < operands.len());
        let attribute = position.map(|position| operands.remove(position));
        match operands.get(operation.operands.len()) {
            Some(extra) if !operation.is("constant") => {
                let message =
                    format!("`{}` has {}", operation.name, super::eval::counted(operation.operands.len(), "operand"));
                fault(extra.span, message, "remove this one")
            }
            _ => Ok((operands, attribute)),
        }
    }

    /// What the result, the written types and the instruction's operands say of a node's `T` and `S`.
    fn node_types(
        &mut self,
        index: usize,
        call: &Call,
        result: Option<Type>,
        scope: &Scope,
        right: RightSide,
    ) -> Checked<Bindings> {
        let (operation, word, mut types) = (self.spec.operations[index].clone(), self.spec.word(), [None; 2]);
        let written = call.generics.first().map(|ty| self.eval_type(ty, scope)).transpose()?;
        for ty in result.into_iter().chain(written) {
            let Some(slot) = operation.results.first() else {
                return fault(call.name.span, format!("`{}` has no result", operation.name), "leave the type out");
            };
            slot.bind(&mut types, word, ty).or_else(|known| type_clash(call.name.span, known, ty))?;
        }
        let (operands, _) = self.split_arguments(index, call)?;
        for (operand, (_, slot)) in operands.iter().zip(&operation.operands) {
            if let Some(ty) = self.written_type(operand, scope)? {
                slot.bind(&mut types, word, ty).or_else(|known| type_clash(operand.span, ty, known))?;
            }
        }
        if let RightSide::Form(form) = right {
            for (operand, (_, slot)) in operands.iter().zip(&operation.operands) {
                let leaf =
                    self.spec.forms[form].operands.iter().find(|leaf| Some(leaf.name.as_str()) == operand.as_name());
                if let (TypeSlot::Variable(variable), Some(place)) = (slot, leaf.and_then(|leaf| leaf.place())) {
                    types[*variable].get_or_insert(place.ty);
                }
            }
        }
        Ok(types)
    }

    fn written_type(&mut self, pattern: &Expr, scope: &Scope) -> Checked<Option<Type>> {
        Ok(match &pattern.kind {
            ExprKind::Annotated(_, kind) if let Val::Type(ty) = self.eval(kind, scope)? => Some(ty),
            ExprKind::Bound(_, inner) => self.written_type(inner, scope)?,
            ExprKind::Call(Call { generics, arguments: Some(_), .. }) if let [ty] = &generics[..] => {
                Some(self.eval_type(ty, scope)?)
            }
            _ => None,
        })
    }

    /// Reads the pattern of the value at `path`. Gives whether it matches only constants.
    fn node(
        &mut self,
        pattern: &Expr,
        reading: &mut Reading,
        path: Path,
        ty: Option<Type>,
        is_pointer: bool,
    ) -> Checked<bool> {
        let value = IrValue { source: Source::Matched(path.clone()), ty, number: None };
        let leaf = match &pattern.kind {
            ExprKind::Bound(name, inner) => {
                reading.scope.bind(&name.text, Val::Value(value));
                return self.node(inner, reading, path, ty, is_pointer);
            }
            ExprKind::Call(call) if self.names_operation(call, &reading.scope) => {
                return self.operation_node(call, reading, path, ty);
            }
            ExprKind::Annotated(name, kind) if matches!(self.eval(kind, &reading.scope)?, Val::Type(_)) => {
                Some(name.text.as_str())
            }
            _ => pattern.as_name(),
        };
        let operand = leaf.and_then(|name| self.form_operand(reading.right, name));
        match (leaf, leaf.and_then(|name| reading.scope.get(name)), operand) {
            (Some("_"), ..) => {}
            (_, Some(Val::Value(IrValue { source: Source::Matched(first), .. })), _) => {
                reading.draft.rule.tests.push(Test::Same(first.clone(), path));
            }
            (None, ..) | (_, Some(_), _) | (_, _, Some(OperandKind::Immediate(_))) => {
                reading.draft.rule.tests.push(Test::Operation(path.clone(), self.operation_named("const")));
                self.number_leaf(pattern, reading, Variable::Bits(path), Some(value))?;
                return Ok(true);
            }
            (Some(name), None, operand) => {
                if operand == Some(OperandKind::Symbol) {
                    reading.draft.rule.tests.push(Test::Operation(path.clone(), self.operation_named("symbol")));
                }
                reading.draft.pointers.extend(is_pointer.then_some(path));
                reading.scope.bind(name, Val::Value(value));
            }
        }
        Ok(false)
    }

    fn names_operation(&self, call: &Call, scope: &Scope) -> bool {
        call.arguments.is_some()
            && !matches!(self.lookup(&call.name, scope), Ok(Global::Function(_) | Global::Builtin(_)))
    }

    fn operation_named(&self, name: &str) -> usize {
        self.spec.operation(name).expect("specs/common declares the constants")
    }

    pub fn form_operand(&self, right: RightSide, name: &str) -> Option<OperandKind> {
        let RightSide::Form(form) = right else { return None };
        self.spec.forms[form].inputs().find(|operand| operand.name == name).map(|operand| operand.kind.clone())
    }

    fn operation_node(
        &mut self,
        call: &Call,
        reading: &mut Reading,
        path: Path,
        result: Option<Type>,
    ) -> Checked<bool> {
        let index = self.pattern_operation(call, &reading.scope)?;
        let (operation, word) = (self.spec.operations[index].clone(), self.spec.word());
        let (mut operands, attribute) = self.split_arguments(index, call)?;
        let mut types = reading.draft.rule.subject.types;
        if !path.is_empty() {
            types = self.node_types(index, call, result, &reading.scope, reading.right)?;
            reading.draft.rule.tests.push(Test::Operation(path.clone(), index));
            reading.is_possible &= operation.admits(types, word);
            reading.is_possible &= types.iter().flatten().all(|&ty| self.spec.registers.view_of(ty).is_some());
        }
        if operation.is("constant") {
            if let Some(bits) = operands.first() {
                let value = IrValue { source: Source::Matched(path.clone()), ty: result, number: None };
                self.number_leaf(bits, reading, Variable::Bits(path), Some(value))?;
            }
            return Ok(operation.name == "const");
        }
        if let Some(attribute) = attribute {
            self.number_leaf(attribute, reading, Variable::Attribute(path.clone()), None)?;
        }
        let mut is_swapped = false;
        if operation.is("commutative") && operands.len() == 2 {
            is_swapped = reading.swaps.wrapping_shr(reading.commutative_seen) & 1 != 0;
            reading.commutative_seen += 1;
            self.note_commutes(reading.right, &operands, path.is_empty());
            operands.rotate_left(is_swapped.into());
        }
        // The root's types select the rule, and a node's result type follows from its parent's.
        let mut implied = [0, 1].map(|at| path.is_empty() || operation.results.contains(&TypeSlot::Variable(at)));
        for (position, (operand, (name, slot))) in operands.iter().zip(&operation.operands).enumerate() {
            let (ty, child) = (slot.resolve(types, word), [&path[..], &[position as u8]].concat());
            if let (TypeSlot::Variable(variable), Some(ty)) = (*slot, ty)
                && !std::mem::replace(&mut implied[variable], true)
            {
                reading.draft.rule.tests.push(Test::Type(child.clone(), ty));
            }
            let is_pointer = name == "address" && !operation.is("terminator");
            reading.draft.accesses.extend(types[0].or(types[1]).filter(|_| is_pointer).map(|ty| (child.clone(), ty)));
            let is_constant = self.node(operand, reading, child, ty, is_pointer)?;
            reading.is_possible &= !(is_constant && position == 0 && is_swapped);
        }
        Ok(false)
    }

    /// An instruction commutes if it selects a commutative operation of its first two operands.
    fn note_commutes(&mut self, right: RightSide, leaves: &[&Expr], is_root: bool) {
        let RightSide::Form(form) = right else { return };
        let form = &mut self.spec.forms[form];
        let inputs: Vec<_> = form.inputs().collect();
        let is_leaf = |name: &str| leaves.iter().any(|leaf| leaf.as_name() == Some(name));
        let in_register =
            |operand: &&crate::model::Operand| operand.place().is_some_and(|place| place.registers.is_some());
        let is_asymmetric = inputs.iter().any(|input| {
            input.direction == Direction::InOut || input.place().is_some_and(|place| place.memory.is_some())
        });
        if is_root
            && is_asymmetric
            && inputs.len() == 2
            && inputs.iter().all(|input| is_leaf(&input.name) && in_register(input))
        {
            form.traits.push("commutes");
        }
    }

    /// A pattern for a number: a name, `name: immediate`, or the one value that matches.
    fn number_leaf(
        &mut self,
        pattern: &Expr,
        reading: &mut Reading,
        variable: Variable,
        value: Option<IrValue>,
    ) -> Checked<()> {
        let number = Term::from(variable);
        let is_known = |name| {
            reading.scope.get(name).is_some()
                || value.is_none() && matches!(self.globals.get(name), Some((Global::Value(Val::Number(_)), _)))
        };
        let (name, kind) = match (&pattern.kind, pattern.as_name()) {
            (ExprKind::Annotated(name, kind), _) => (name.text.as_str(), Some(self.eval(kind, &reading.scope)?)),
            (_, Some(name)) if !is_known(name) => (name, self.form_operand(reading.right, name).map(Val::Kind)),
            _ => {
                let wanted = self.eval_term(pattern, &reading.scope)?;
                reading.draft.require(Term::binary("==", number, wanted));
                return Ok(());
            }
        };
        match kind {
            Some(Val::Kind(OperandKind::Immediate(set))) => reading.draft.require(set.contains(&number)),
            Some(other) if name != "_" => return other.mismatch(pattern.span, "an immediate"),
            _ => {}
        }
        let bound =
            value.map_or(Val::Number(number.clone()), |value| Val::Value(IrValue { number: Some(number), ..value }));
        reading.scope.bind(name, bound);
        Ok(())
    }
}

impl Header<'_> {
    /// Whether the rule stands for one set of types, so that impossible ones are a fault and not a gap in a family.
    fn family_is_absent(&self, scope: &Scope) -> bool {
        scope.values().next().is_none() && self.ty.is_none_or(|ty| ty.as_name().and_then(Type::named).is_some())
    }
}

pub fn type_clash<T>(span: Span, found: Type, wanted: Type) -> Checked<T> {
    fault(span, format!("this is `{found}` where `{wanted}` is needed"), "make the types agree, or convert the value")
}
