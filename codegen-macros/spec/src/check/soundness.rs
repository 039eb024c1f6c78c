//! What can be judged only once every form is known: that emitting one comes to an end, and needs no `extern`.

use super::Checker;
use crate::model::{Form, OperandKind, Spec, Step, Term};
use crate::source::{Checked, fault};

/// Calls `visit` on each step, within branches and formats too.
fn walk(spec: &Spec, steps: &[Step], visit: &mut impl FnMut(&Step)) {
    for step in steps {
        visit(step);
        match step {
            Step::If(_, yes, no) => [yes, no].iter().for_each(|steps| walk(spec, steps, visit)),
            Step::Format(format, _) => walk(spec, &spec.formats[*format].steps, visit),
            _ => {}
        }
    }
}

fn holds_itself(spec: &Spec, index: usize) -> bool {
    let (mut reached, mut pending) = (Vec::new(), vec![index]);
    while let Some(next) = pending.pop() {
        walk(spec, &spec.forms[next].steps, &mut |step| match step {
            Step::Inst { form, .. } | Step::Pooled { form, .. } if !reached.contains(form) => {
                reached.push(*form);
                pending.push(*form);
            }
            _ => {}
        });
    }
    reached.contains(&index)
}

fn calls_extern(spec: &Spec, form: &Form) -> bool {
    let mut found = false;
    walk(spec, &form.steps, &mut |step| {
        let terms = match step {
            Step::Let(_, term) | Step::If(term, ..) | Step::Relocate { addend: term, .. } => std::slice::from_ref(term),
            Step::Format(_, terms) | Step::Inst { fields: terms, .. } | Step::Pooled { fields: terms, .. } => terms,
            _ => &[],
        };
        terms.iter().for_each(|term| term.walk(&mut |term| found |= matches!(term, Term::Extern { .. })));
    });
    found
}

/// Whether `far` takes the operands of `near`, with a label that reaches further.
fn can_replace(near: &Form, far: &Form) -> bool {
    let pairs = || near.operands.iter().zip(&far.operands).map(|(near, far)| (&near.kind, &far.kind));
    let reaches_further = |pair: (&OperandKind, &OperandKind)| {
        matches!(pair, (OperandKind::Label(near), OperandKind::Label(far))
            if far.min <= near.min && near.max <= far.max && (far.min, far.max) != (near.min, near.max))
    };
    near.operands.len() == far.operands.len()
        && pairs().any(reaches_further)
        && pairs().all(|pair| pair.0 == pair.1 || reaches_further(pair))
}

impl Checker {
    pub fn check_soundness(&mut self, index: usize) -> Checked<()> {
        let (spec, form) = (&self.spec, &self.spec.forms[index]);
        if holds_itself(spec, index) {
            return fault(
                form.span,
                "this sequence leads back to itself",
                "spell it out in instructions that have encodings",
            );
        }
        if calls_extern(spec, form) {
            return fault(form.span, "an encoding cannot call an `extern`", "compute this with `fn`");
        }
        match form.grows.map(|far| &spec.forms[far]) {
            Some(far) if far.text.is_none() => {
                let help = "give that `asm` with `bytes` or `bits`, which may spell out several instructions";
                fault(form.span, format!("a branch cannot grow into `{}`, which is a sequence", far.name), help)
            }
            Some(far) if !can_replace(form, far) => {
                let help = "name an instruction with the same operands, whose label reaches further";
                fault(form.span, format!("this cannot grow into `{}`", far.name), help)
            }
            _ => Ok(()),
        }
    }
}
