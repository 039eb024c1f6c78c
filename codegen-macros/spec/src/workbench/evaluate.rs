//! Runs a form's steps and text on a sample, as its generated encoder would.
//!
//! Locals and the fields of inner instructions hold terms over the sample's own variables, not numbers. So every
//! field of the encoding can be named for the operands that it comes from.

use std::collections::HashMap;

use super::describe;
use crate::model::{BitGroup, Fit, Form, OperandKind, Piece, Spec, Step, Term, Variable};
use crate::samples::{Address, Sample};

/// What the sample's symbol is called.
const SYMBOL: &str = "symbol";
/// How deep formats and sequences may call each other.
const MAX_DEPTH: usize = 64;
/// How often a sequence is encoded again for its labels to settle.
const MAX_ROUNDS: usize = 16;
/// A field whose expression is longer than this goes by the names in it.
const MAX_FIELD_TEXT: usize = 24;

#[derive(Clone, Debug, Default)]
pub struct Evaluated {
    pub bytes: Vec<u8>,
    pub references: Vec<Reference>,
    /// Assembly text. A sequence's labels are `.L1`, `.L2` and so on.
    pub lines: Vec<String>,
    /// The units as a spec writes them, or the forms of a sequence.
    pub layout: Vec<String>,
}

/// A relocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub offset: usize,
    pub kind: String,
    pub symbol: String,
    pub addend: i64,
}

/// Fails, with the reason, if an operand does not fit or the form calls an `extern` function.
pub fn evaluate(spec: &Spec, form: &Form, sample: &Sample) -> Result<Evaluated, String> {
    let fields = (0..form.operands.len()).map(|position| Variable::Field(position).into()).collect();
    let frame = Frame { fields, locals: HashMap::new(), address: sample.address, depth: 0 };
    let (mut earlier_labels, mut grown) = (Vec::new(), HashMap::new());
    for _ in 0..MAX_ROUNDS {
        let (out, labels) = (Evaluated::default(), Vec::new());
        let mut run = Run {
            spec,
            form,
            sample,
            out,
            labels,
            earlier_labels,
            grown,
            branches: 0,
            pool: vec![],
            fits: true,
            grew: false,
        };
        run.instruction(form, frame.clone())?;
        for (label, data, frame) in std::mem::take(&mut run.pool) {
            run.bind(label);
            run.instruction(&spec.forms[data], frame)?;
        }
        if run.labels == run.earlier_labels && !run.grew {
            return if run.fits { Ok(run.out) } else { Err("an operand does not fit".into()) };
        }
        (earlier_labels, grown) = (run.labels, run.grown);
    }
    Err("its labels do not settle".into())
}

/// What the variables of one instruction or format stand for. A label stands for the local with its number.
#[derive(Clone)]
struct Frame {
    fields: Vec<Term>,
    locals: HashMap<usize, Term>,
    address: Address,
    depth: usize,
}

impl Frame {
    fn resolve(&self, term: &Term) -> Term {
        term.substitute(&mut |variable| match variable {
            Variable::Field(position) => self.fields.get(*position).cloned(),
            Variable::Local(local) => self.locals.get(local).cloned(),
            _ => None,
        })
    }

    fn inner(&self, fields: &[Term], arguments: &[Term]) -> Result<Self, String> {
        if self.depth == MAX_DEPTH {
            return Err("it expands to itself".into());
        }
        let locals = arguments.iter().map(|argument| self.resolve(argument)).enumerate().collect();
        let fields = fields.iter().map(|field| self.resolve(field)).collect();
        Ok(Self { fields, locals, address: self.address, depth: self.depth + 1 })
    }
}

/// One round of encoding.
struct Run<'a> {
    spec: &'a Spec,
    form: &'a Form,
    sample: &'a Sample,
    out: Evaluated,
    /// The offset of each label in this round, and in the one before.
    labels: Vec<usize>,
    earlier_labels: Vec<usize>,
    /// The forms that branches have grown into, by the order of the branches.
    grown: HashMap<usize, usize>,
    branches: usize,
    /// The data that follows the code: each entry's label, form and operands.
    pool: Vec<(usize, usize, Frame)>,
    fits: bool,
    grew: bool,
}

impl Run<'_> {
    fn number(&self, term: &Term, frame: &Frame) -> Result<i64, String> {
        let Address { base, index, shift, offset, has_symbol } = frame.address;
        let value = frame.resolve(term).substitute(&mut |variable| {
            Some(Term::Const(match variable {
                Variable::Field(position) => self.sample.fields[*position],
                Variable::Feature(bit) => (self.sample.features >> bit & 1) as i64,
                Variable::Address("base") => base.unwrap_or(0),
                Variable::Address("index") => index.unwrap_or(0),
                Variable::Address("shift") => shift.into(),
                Variable::Address("offset") => offset,
                Variable::Address("has_base") => base.is_some().into(),
                Variable::Address("has_index") => index.is_some().into(),
                Variable::Address("names_slot") => 0,
                Variable::Address("has_symbol") => has_symbol.into(),
                _ => return None,
            }))
        });
        value.as_const().ok_or_else(|| "it calls a function that is written in Rust".into())
    }

    fn instruction(&mut self, form: &Form, mut frame: Frame) -> Result<(), String> {
        let mut form = form;
        if let Some(text) = &form.text {
            let text = self.pieces(text, &frame)?;
            self.out.lines.extend(text.lines().map(|line| line.trim().to_owned()));
            self.out.layout.extend(self.form.text.is_none().then(|| form.name.clone()));
            if let Some((position, _)) = label_operand(form)
                && let Term::Variable(Variable::Local(label)) = frame.fields[position]
            {
                let here = self.out.bytes.len() as i64;
                let distance = self.earlier_labels.get(label).map_or(0, |&offset| offset as i64 - here);
                frame.fields[position] = Term::Const(distance);
                form = self.branch_form(form, distance);
            }
        }
        let first = self.out.references.len();
        self.steps(&form.steps, &mut frame)?;
        let is_from_end = |entry: &&mut Reference| {
            form.text.is_some()
                && self.spec.relocations.iter().any(|kind| kind.name == entry.kind && kind.origin == "end")
        };
        for entry in self.out.references[first..].iter_mut().filter(is_from_end) {
            entry.addend -= (self.out.bytes.len() - entry.offset) as i64;
        }
        Ok(())
    }

    /// The form of the next branch in this round. If it is too short, it grows for the next.
    fn branch_form<'f>(&mut self, written: &'f Form, distance: i64) -> &'f Form
    where
        Self: 'f,
    {
        self.branches += 1;
        let form = self.grown.get(&self.branches).map_or(written, |&grown| &self.spec.forms[grown]);
        let reaches = label_operand(form).is_none_or(|(_, reach)| reach.contains(&distance));
        if let Some(longer) = form.grows.filter(|_| !reaches) {
            self.grown.insert(self.branches, longer);
            self.grew = true;
        }
        form
    }

    fn steps(&mut self, steps: &[Step], frame: &mut Frame) -> Result<(), String> {
        steps.iter().try_for_each(|step| self.step(step, frame))
    }

    fn step(&mut self, step: &Step, frame: &mut Frame) -> Result<(), String> {
        let spec = self.spec;
        match step {
            Step::Bits(group) => self.unit(group, frame)?,
            Step::Let(local, term) => _ = frame.locals.insert(*local, frame.resolve(term)),
            Step::If(condition, yes, no) => {
                self.steps(if self.number(condition, frame)? != 0 { yes } else { no }, &mut frame.clone())?
            }
            Step::Format(format, arguments) => {
                self.steps(&spec.formats[*format].steps, &mut frame.inner(&[], arguments)?)?
            }
            Step::Relocate { kind, symbol, addend } => {
                self.fits &= symbol.is_some() || frame.address.has_symbol;
                let addend = self.number(addend, frame)? + if symbol.is_none() { frame.address.offset } else { 0 };
                let (kind, symbol) = (spec.relocations[*kind].name.clone(), symbol.as_deref().unwrap_or(SYMBOL).into());
                self.out.layout.extend(self.form.text.is_some().then(|| format!("{kind}({symbol})")));
                self.out.references.push(Reference { offset: self.out.bytes.len(), kind, symbol, addend });
            }
            Step::Inst { form, fields, address } => {
                let mut inner = frame.inner(fields, &[])?;
                if let Some(address) = address {
                    let register = |part: &Option<Term>| {
                        let number = part.as_ref().map(|term| self.number(term, frame)).transpose();
                        number.map(|number| number.filter(|&number| number >= 0))
                    };
                    inner.address = Address {
                        base: register(&address.base)?,
                        index: register(&address.index)?,
                        shift: self.number(&address.shift, frame)? as u32,
                        offset: self.number(&address.offset, frame)?,
                        has_symbol: false,
                    };
                }
                // What depends on this frame's address must not be read against the inner one's.
                for (field, term) in inner.fields.iter_mut().zip(fields) {
                    *field = self.number(term, frame).map_or_else(|_| field.clone(), Term::Const);
                }
                self.instruction(&spec.forms[*form], inner)?;
            }
            Step::Pooled { local, form, fields, .. } => {
                let inner = frame.inner(fields, &[])?;
                let known = self.pool.iter().find(|entry| (entry.1, &entry.2.fields) == (*form, &inner.fields));
                let label = known.map(|entry| entry.0).unwrap_or_else(|| {
                    self.pool.push((self.labels.len(), *form, inner));
                    self.new_label()
                });
                frame.locals.insert(*local, Variable::Local(label).into());
            }
            Step::NewLabel(local) => _ = frame.locals.insert(*local, Variable::Local(self.new_label()).into()),
            Step::Bind(local) => {
                if let Term::Variable(Variable::Local(label)) = frame.resolve(&Variable::Local(*local).into()) {
                    self.bind(label);
                }
            }
        }
        Ok(())
    }

    fn new_label(&mut self) -> usize {
        self.labels.push(0);
        self.labels.len() - 1
    }

    fn bind(&mut self, label: usize) {
        self.out.lines.push(label_name(label) + ":");
        self.labels[label] = self.out.bytes.len();
    }

    fn unit(&mut self, group: &BitGroup, frame: &Frame) -> Result<(), String> {
        let mut bits = group.constant;
        for field in &group.fields {
            let value = self.number(&field.value, frame)?;
            let half = if field.fit == Fit::Signed { 1 << (field.width - 1) } else { 0 };
            self.fits &= field.fit == Fit::Always || value.wrapping_add(half).unbounded_shr(field.width) == 0;
            bits |= (value & !(-1i64).unbounded_shl(field.width)) << field.position;
        }
        self.out.bytes.extend(&bits.to_le_bytes()[..group.bytes as usize]);
        if self.form.text.is_some() {
            self.out.layout.push(self.unit_layout(group, bits, frame));
        }
        Ok(())
    }

    /// A unit from its highest bit down: digits where no operand has a say, and names elsewhere.
    fn unit_layout(&self, group: &BitGroup, bits: i64, frame: &Frame) -> String {
        let mut fields: Vec<_> = group.fields.iter().map(|field| (field, frame.resolve(&field.value))).collect();
        fields.retain(|(_, term)| term.as_const().is_none());
        if fields.is_empty() && group.bytes == 1 {
            return format!("{:02X}", bits as u8);
        }
        fields.sort_by_key(|(field, _)| std::cmp::Reverse(field.position));
        let digits =
            |high: u32, low: u32| (low..high).rev().map(|bit| (bits >> bit & 1).to_string()).collect::<String>();
        let name = |variable: &Variable| describe::operand_variable(self.spec, self.form, variable);
        let (mut words, mut top) = (Vec::new(), group.bytes * 8);
        for (field, term) in fields {
            words.push(digits(top, field.position + field.width));
            top = field.position;
            let (text, sign) = (describe::factor(&term, &name), if field.fit == Fit::Signed { "s" } else { "" });
            words.push(match text {
                text if text.len() > MAX_FIELD_TEXT => {
                    format!("{{{}}}:{sign}{}", describe::variables(&term, &name).join(","), field.width)
                }
                text if field.fit == Fit::Always && text.ends_with(']') => text,
                text => format!("{text}:{sign}{}", field.width),
            });
        }
        words.push(digits(top, 0));
        words.retain(|word| !word.is_empty());
        format!("[{}]", words.join(" "))
    }

    fn label(&self, label: &Term, frame: &Frame) -> Result<String, String> {
        match frame.resolve(label) {
            Term::Variable(Variable::Local(label)) => Ok(label_name(label)),
            _ => Ok(format!(".{:+}", self.number(label, frame)?)),
        }
    }

    fn pieces(&self, pieces: &[Piece], frame: &Frame) -> Result<String, String> {
        pieces.iter().map(|piece| self.piece(piece, frame)).collect()
    }

    fn piece(&self, piece: &Piece, frame: &Frame) -> Result<String, String> {
        let register = |view: usize, number: i64| {
            let view = &self.spec.registers.views[view];
            view.names.get(number as usize).map_or("?".into(), |name| format!("{}{name}", view.prefix))
        };
        Ok(match piece {
            Piece::Literal(text) => text.clone(),
            Piece::Number(term) => self.number(term, frame)?.to_string(),
            Piece::Register(view, term) => register(*view, self.number(term, frame)?),
            Piece::List(view, term) => {
                let mask = self.number(term, frame)?;
                (0..64)
                    .filter(|bit| mask >> bit & 1 != 0)
                    .map(|bit| register(*view, bit))
                    .collect::<Vec<_>>()
                    .join(", ")
            }
            Piece::Condition(entry, term) => {
                self.spec.conditions[*entry].get(self.number(term, frame)? as usize).map_or("?".into(), String::clone)
            }
            Piece::Address(kind) => self.pieces(&self.spec.addresses[*kind].text, frame)?,
            Piece::Displacement => match frame.address {
                Address { has_symbol: true, offset: 0, .. } => SYMBOL.into(),
                Address { has_symbol: true, offset, .. } => format!("{SYMBOL}{offset:+}"),
                Address { base: Some(_), offset: 0, .. } => String::new(),
                Address { offset, .. } => offset.to_string(),
            },
            Piece::Label(term) => self.label(term, frame)?,
            Piece::If(condition, yes, no) => {
                self.pieces(if self.number(condition, frame)? != 0 { yes } else { no }, frame)?
            }
        })
    }
}

fn label_name(label: usize) -> String {
    format!(".L{}", label + 1)
}

/// The position and the reach of a form's label.
fn label_operand(form: &Form) -> Option<(usize, std::ops::RangeInclusive<i64>)> {
    form.operands.iter().enumerate().find_map(|(position, operand)| match &operand.kind {
        OperandKind::Label(reach) => Some((position, reach.min..=reach.max)),
        _ => None,
    })
}
