//! Rules whose pattern is `intrinsic("name", operands)`. Such a rule also declares the intrinsic and its signature.
//!
//! The rule sees each operand and result as the values that carry it: a short vector as a whole one, and a long
//! vector or a double word as its `low` and `high` halves.

use super::Checker;
use super::action::Draft;
use super::declare::at_most;
use super::pattern::RightSide;
use super::value::{IrValue, Scope, Val};
use crate::model::{Intrinsic, OperandKind, Shape, Source, Subject, Term, Test, Type, Variable};
use crate::source::{Checked, Fault, fault};
use crate::syntax::ast::{Call, Expr, ExprKind};

/// An intrinsic's rule in the making.
struct Reading<'a> {
    draft: Draft,
    scope: Scope,
    right: RightSide<'a>,
    /// How many values carry the operands so far.
    carriers: u8,
}

impl Checker {
    pub fn intrinsic(
        &mut self,
        call: &Call,
        [result, guard]: [Option<&Expr>; 2],
        right: RightSide,
        scope: &Scope,
    ) -> Checked<()> {
        let span = call.name.span;
        let Some([name, operands @ ..]) = call.arguments.as_deref() else {
            return fault(span, "this intrinsic has no name", "write `intrinsic(\"name\", operands)`");
        };
        let name = self.eval(name, scope)?.literal(name.span)?;
        let results = match result {
            Some(Expr { kind: ExprKind::Tuple(results), .. }) => results.iter().collect(),
            _ => Vec::from_iter(result),
        };
        let results = results.into_iter().map(|result| self.shape(result, scope)).collect::<Checked<Vec<_>>>()?;

        let subject =
            Subject { is_condition: false, operation: self.spec.operation(&call.name.text), types: [None; 2] };
        let mut reading = Reading { draft: Draft::new(span, subject, false), scope: scope.clone(), right, carriers: 0 };
        let params = operands.iter().map(|operand| self.intrinsic_operand(operand, &mut reading));
        let params = params.collect::<Checked<Vec<_>>>()?;
        let Reading { mut draft, scope, carriers, .. } = reading;
        let pointers = draft.pointers.iter().map(|path| path[0]).collect();
        draft.require(self.eval_guard(guard, &scope)?);
        draft.results = Some(results.iter().flat_map(|result| result.carriers(self.spec.word())).collect());
        self.right_side(draft, right, scope)?;
        let rule = self.rules.pop().expect("just made");

        let is_effectful = call.name.text != "intrinsic";
        let new = || Intrinsic {
            params: params.clone(),
            results: results.clone(),
            is_effectful,
            carriers,
            pointers,
            rules: vec![],
        };
        let entry = self.spec.intrinsics.entry(name.clone()).or_insert_with(new);
        if (&entry.params, &entry.results, entry.is_effectful) != (&params, &results, is_effectful) {
            let clash = Fault::new(span, format!("`{name}` has two signatures"), "make them agree");
            return Err(clash.see(entry.rules[0].span, "the other"));
        }
        if let Some(earlier) = entry.rules.iter().find(|earlier| earlier.tests == rule.tests) {
            let twice = Fault::new(span, format!("`{name}` is lowered twice for the same operands"), "keep one rule");
            return Err(twice.see(earlier.span, "the other"));
        }
        let place = entry.rules.partition_point(|earlier| earlier.tests.len() >= rule.tests.len());
        entry.rules.insert(place, rule);
        Ok(())
    }

    /// A type, or `half(t)`, `twice(t)` or `in_bits(t, bits)` of a vector type.
    fn shape(&mut self, written: &Expr, scope: &Scope) -> Checked<Shape> {
        let (ty, bits) = match &written.kind {
            ExprKind::Call(Call { name, arguments: Some(arguments), .. })
                if let ("half" | "twice", [whole]) = (name.text.as_str(), &arguments[..]) =>
            {
                (self.eval_type(whole, scope)?, if name.text == "half" { 64 } else { 256 })
            }
            ExprKind::Call(Call { name, arguments: Some(arguments), .. })
                if let ("in_bits", [whole, bits]) = (name.text.as_str(), &arguments[..]) =>
            {
                (self.eval_type(whole, scope)?, at_most(self.eval_number(bits, scope)?, 512, bits.span)? as u32)
            }
            _ => self.eval_type(written, scope).map(|ty| (ty, ty.bits()))?,
        };
        let shape = Shape { ty, bits };
        let is_held = shape.carriers(self.spec.word()).iter().all(|&ty| self.spec.registers.view_of(ty).is_some());
        if !is_held || ty == Type::VOID || bits != ty.bits() && !(ty.is_vector() && matches!(bits, 64 | 256 | 512)) {
            return fault(written.span, "an intrinsic cannot have this type", "use one that the target holds");
        }
        Ok(shape)
    }

    /// `name: type`, `const<type>(name)`, `const<type>(name: immediate)`, or an operand of the instruction.
    fn intrinsic_operand(&mut self, written: &Expr, reading: &mut Reading) -> Checked<Shape> {
        let (word, first) = (self.spec.word(), reading.carriers);
        if let ExprKind::Call(Call { name, generics, arguments: Some(arguments) }) = &written.kind
            && let ("const", [ty], [number]) = (name.text.as_str(), &generics[..], &arguments[..])
        {
            let shape = self.shape(ty, &reading.scope)?;
            if shape.carriers(word).len() > 1 {
                return fault(ty.span, "a constant must fit one register", "use a narrower type");
            }
            self.intrinsic_constant(number, shape.ty, reading)?;
            return Ok(shape);
        }
        let (name, shape) = match &written.kind {
            ExprKind::Annotated(name, kind) => (name.text.as_str(), Some(self.shape(kind, &reading.scope)?)),
            _ => (written.as_name().unwrap_or_default(), None),
        };
        let place = match self.form_operand(reading.right, name) {
            Some(OperandKind::Place(place)) => Some(place),
            _ => None,
        };
        let is_pointer = place.as_ref().is_some_and(|place| place.registers.is_none());
        let Some(shape) = shape.or(place.map(|place| Shape::from(if is_pointer { word } else { place.ty }))) else {
            return fault(written.span, "this operand has no type", "write `name: type` or `const<type>(name)`");
        };
        let says_word = matches!(&written.kind, ExprKind::Annotated(_, kind) if kind.as_name() == Some("word"));
        reading.draft.pointers.extend((is_pointer || says_word).then(|| vec![first]));
        let carrier = |(ty, index)| IrValue { source: Source::Matched(vec![index]), ty: Some(ty), number: None };
        let mut values: Vec<_> = shape.carriers(word).into_iter().zip(first..).map(carrier).collect();
        reading.carriers += values.len() as u8;
        let value = match values.len() {
            1 => Val::Value(values.remove(0)),
            2 => Val::Results(["low".into(), "high".into()].into_iter().zip(values).collect()),
            _ => Val::Results(["first", "second", "third", "fourth"].map(Into::into).into_iter().zip(values).collect()),
        };
        reading.scope.bind(name, value);
        Ok(shape)
    }

    /// A constant byte counts as unsigned. A constant vector stands for the number that is in all its lanes.
    fn intrinsic_constant(&mut self, written: &Expr, ty: Type, reading: &mut Reading) -> Checked<()> {
        let path = vec![reading.carriers];
        reading.carriers += 1;
        let number = Term::from(if ty.is_vector() {
            Variable::Fact("first_lane", path.clone())
        } else {
            Variable::Bits(path.clone())
        });
        let number = if ty.bits() == 8 { number.with("&", 0xFF) } else { number };
        let (name, kind) = match (&written.kind, written.as_name()) {
            (ExprKind::Annotated(name, kind), _) => (name.text.as_str(), Some(self.eval(kind, &reading.scope)?)),
            (_, Some(name)) => (name, self.form_operand(reading.right, name).map(Val::Kind)),
            _ => return fault(written.span, "this names no constant", "write `name` or `name: immediate`"),
        };
        let constant = self.spec.operation(if ty.is_vector() { "wide_const" } else { "const" });
        reading.draft.rule.tests.push(Test::Operation(path.clone(), constant.expect("specs/common declares it")));
        if ty.is_vector() {
            reading.draft.require(Variable::Fact("is_splat", path).into());
        }
        match kind {
            Some(Val::Kind(OperandKind::Immediate(set))) => reading.draft.require(set.contains(&number)),
            Some(other) => return other.mismatch(written.span, "an immediate"),
            None => {}
        }
        reading.scope.bind(name, Val::Number(number));
        Ok(())
    }
}
