//! The values at which an encoding changes course.

use std::collections::BTreeSet;

use crate::model::{Form, Piece, Spec, Step, Term, Variable};

/// The values on both sides of each comparison that the form's encoding or text makes between a constant and
/// something computed from `variable`. A truth value that is tested by itself gives 0 and 1.
pub fn compared(spec: &Spec, form: &Form, variable: Variable) -> BTreeSet<i64> {
    let mut search = Search { spec, found: BTreeSet::new() };
    search.form(form, vec![variable]);
    search.found
}

/// Its functions take the variables that depend on the one in question.
struct Search<'a> {
    spec: &'a Spec,
    found: BTreeSet<i64>,
}

fn depends(term: &Term, variables: &[Variable]) -> bool {
    let mut found = false;
    term.walk(&mut |term| found |= matches!(term, Term::Variable(variable) if variables.contains(variable)));
    found
}

/// The variables of a format or an instruction that depend on `variables`, when it is given `arguments`.
fn passed(arguments: &[Term], variables: &[Variable], parameter: fn(usize) -> Variable) -> Vec<Variable> {
    let shared = variables.iter().filter(|variable| matches!(variable, Variable::Address(_) | Variable::Feature(_)));
    let given = (0..arguments.len()).filter(|&position| depends(&arguments[position], variables));
    shared.cloned().chain(given.map(parameter)).collect()
}

impl Search<'_> {
    fn form(&mut self, form: &Form, variables: Vec<Variable>) {
        self.pieces(form.text.as_deref().unwrap_or_default(), &variables);
        self.steps(&form.steps, variables);
    }

    fn pieces(&mut self, pieces: &[Piece], variables: &[Variable]) {
        for piece in pieces {
            if let Piece::If(condition, yes, no) = piece {
                self.term(condition, variables);
                [yes, no].iter().for_each(|pieces| self.pieces(pieces, variables));
            }
        }
    }

    fn steps(&mut self, steps: &[Step], mut variables: Vec<Variable>) {
        if variables.is_empty() {
            return;
        }
        for step in steps {
            match step {
                Step::Bits(group) => group.fields.iter().for_each(|field| self.term(&field.value, &variables)),
                Step::Let(local, term) => {
                    self.term(term, &variables);
                    variables.extend(depends(term, &variables).then_some(Variable::Local(*local)));
                }
                Step::If(condition, yes, no) => {
                    self.term(condition, &variables);
                    [yes, no].iter().for_each(|steps| self.steps(steps, variables.clone()));
                }
                Step::Format(format, arguments) => {
                    arguments.iter().for_each(|term| self.term(term, &variables));
                    self.steps(&self.spec.formats[*format].steps, passed(arguments, &variables, Variable::Local));
                }
                Step::Inst { form, fields, address } => {
                    fields.iter().for_each(|term| self.term(term, &variables));
                    let mut inner = passed(fields, &variables, Variable::Field);
                    if address.as_ref().is_some_and(|address| depends(&address.offset, &variables)) {
                        inner.push(Variable::Address("offset"));
                    }
                    self.form(&self.spec.forms[*form], inner);
                }
                Step::Pooled { form, fields, .. } => {
                    self.form(&self.spec.forms[*form], passed(fields, &variables, Variable::Field))
                }
                _ => {}
            }
        }
    }

    fn term(&mut self, term: &Term, variables: &[Variable]) {
        term.walk(&mut |term| match term {
            Term::Variable(feature @ Variable::Feature(_)) if variables.contains(feature) => self.found.extend([0, 1]),
            Term::Binary(operator, left, right) => {
                for (operand, constant, is_mirrored) in [(left, right, false), (right, left, true)] {
                    let step = match (*operator, is_mirrored) {
                        ("==" | "!=", _) => 0,
                        ("<" | ">=", false) | ("<=" | ">", true) => -1,
                        ("<" | ">=", true) | ("<=" | ">", false) => 1,
                        _ => return,
                    };
                    if let Some(constant) = constant.as_const().filter(|_| depends(operand, variables)) {
                        self.found.extend([constant, constant.wrapping_add(step)]);
                    }
                }
            }
            _ => {}
        });
    }
}
