//! Samples of every instruction form of a checked spec, made from its operand kinds alone.
//!
//! A form starts from a plain sample, in which all registers differ, and from a few arrangements of it: registers
//! shared, memory in place of a register, a feature that the encoding tests turned round. One operand is then varied
//! at a time. Every sample is something that the compiler may ask of the encoder, except for the strays.

mod addresses;
mod comparisons;
mod numbers;
mod registers;

use std::collections::{HashMap, HashSet};

pub use addresses::Address;

use crate::model::{Action, Form, Immediate, Operand, OperandKind, Spec, Step, Term, Variable};
use comparisons::compared;

/// The operands of one instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sample {
    pub features: u64,
    /// A register's number, -1 for memory, an immediate, or a label's distance from the start of the instruction.
    pub fields: Vec<i64>,
    pub address: Address,
}

/// Why there is a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It shows a reader something that earlier samples of its file do not.
    Shown,
    Checked,
    /// One number is outside its operand's kind, so the encoder must not take it for another.
    Stray,
    /// The form's `requires` clause rules it out.
    Forbidden,
}

pub struct Sampler<'a> {
    spec: &'a Spec,
    /// The names of the forms that rules and fusions make, and whose registers the allocator therefore chooses.
    selected: HashSet<&'a str>,
    /// Some members of each set that has a condition.
    members: HashMap<Immediate, Vec<i64>>,
    /// The entries that have had a member sampled, by file and place.
    entries: HashSet<(usize, usize)>,
    /// The files and address kinds whose shapes have been shown.
    shapes: HashSet<(usize, usize)>,
}

/// The samples of one form so far, each once.
#[derive(Default)]
struct Collection {
    samples: Vec<(Purpose, Sample)>,
    seen: HashSet<Sample>,
}

impl Collection {
    fn add(&mut self, is_shown: bool, sample: Sample) {
        if self.seen.insert(sample.clone()) {
            self.samples.push((if is_shown { Purpose::Shown } else { Purpose::Checked }, sample));
        }
    }
}

impl Sample {
    fn with(&self, position: usize, value: i64) -> Self {
        let mut sample = self.clone();
        sample.fields[position] = value;
        sample
    }
}

impl<'a> Sampler<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let actions = spec.all_rules().flat_map(|rule| &rule.actions);
        let selected = actions.filter_map(|action| match action {
            Action::Emit { form, .. } => Some(spec.forms[*form].name.as_str()),
            _ => None,
        });
        let fused = spec.fusions.iter().map(|&(.., form)| spec.forms[form].name.as_str());
        Self {
            spec,
            selected: selected.chain(fused).collect(),
            members: HashMap::new(),
            entries: HashSet::new(),
            shapes: HashSet::new(),
        }
    }

    /// A form has no samples if no value was found for one of its operands.
    pub fn samples(&mut self, form: &Form) -> Vec<(Purpose, Sample)> {
        let numbers: Vec<_> = (0..form.operands.len()).map(|position| self.numbers(form, position)).collect();
        let Some(plain) = self.plain(form, &numbers) else { return vec![] };
        let is_first = self.entries.insert((form.span.file, form.span.start));
        let mut all = Collection::default();
        let starts = self.arrangements(form, &plain);
        for (order, start) in starts.iter().enumerate() {
            all.add(order == 0 || is_first, start.clone());
        }
        for (position, values) in numbers.iter().enumerate() {
            let edges = self.edge_registers(form, position);
            for &number in &edges {
                let sample = self.assign(form, &plain, &[(position, number)]);
                sample.into_iter().for_each(|sample| all.add(is_first && Some(&number) == edges.last(), sample));
            }
            for (order, start) in starts.iter().enumerate() {
                values.iter().for_each(|&value| all.add(is_first && order == 0, start.with(position, value)));
            }
        }
        for (position, operand) in form.operands.iter().enumerate() {
            let Some((kind, _)) = operand.place().and_then(|place| place.memory) else { continue };
            let (start, is_new) = (plain.with(position, -1), self.shapes.insert((form.span.file, kind)));
            for (is_shape, sample) in self.addresses(form, kind, &start) {
                all.add(is_new && is_shape, sample);
            }
        }
        if plain.address.has_symbol && !self.takes_bare_symbol(&form.steps) {
            for offset in [8, -4] {
                all.add(is_first, Sample { address: Address { offset, ..plain.address }, ..plain.clone() });
            }
        }
        for (purpose, _) in all.samples.iter_mut().filter(|(_, sample)| !self.meets_requirement(form, sample)) {
            *purpose = Purpose::Forbidden;
        }
        all.samples.extend(self.strays(form, &plain).into_iter().map(|sample| (Purpose::Stray, sample)));
        all.samples
    }

    /// Whether the form's `requires` clause, if it has one, allows the fields.
    fn meets_requirement(&self, form: &Form, sample: &Sample) -> bool {
        let own = self.spec.syntax.forms.iter().find(|(index, _)| std::ptr::eq(&self.spec.forms[**index], form));
        let mut field = |variable: &Variable| match variable {
            Variable::Field(position) => Some(Term::Const(sample.fields[*position])),
            _ => None,
        };
        own.and_then(|(_, more)| more.requires.as_ref())
            .is_none_or(|test| test.substitute(&mut field) != Term::Const(0))
    }

    fn plain(&self, form: &Form, numbers: &[Vec<i64>]) -> Option<Sample> {
        let mut sample = Sample { features: self.features(form), ..Sample::default() };
        let is_immediate = |kind: &OperandKind| matches!(kind, OperandKind::Immediate(_));
        let immediates = form.operands.iter().filter(|operand| is_immediate(&operand.kind)).count();
        // Immediates that limit each other, as a bit field's start and width do, leave most room when they are small.
        let typical = if immediates > 1 { 0 } else { numbers::TYPICAL };
        for (operand, values) in form.operands.iter().zip(numbers) {
            sample.address.has_symbol |= operand.kind == OperandKind::Symbol;
            sample.fields.push(match &operand.kind {
                OperandKind::Place(place) => -i64::from(place.registers.is_none()),
                OperandKind::Symbol => -1,
                OperandKind::Immediate(_) => *values.iter().min_by_key(|value| value.abs_diff(typical))?,
                _ => *values.first()?,
            });
        }
        self.assign(form, &sample, &[])
    }

    /// Whether the steps refer to a table's entry for their symbol, or to a thread-local. Neither has an offset.
    fn takes_bare_symbol(&self, steps: &[Step]) -> bool {
        steps.iter().any(|step| match step {
            Step::Relocate { kind, symbol: None, .. } => {
                !matches!(self.spec.relocations[*kind].base, "symbol" | "callee")
            }
            Step::If(_, yes, no) => self.takes_bare_symbol(yes) || self.takes_bare_symbol(no),
            Step::Format(format, _) => self.takes_bare_symbol(&self.spec.formats[*format].steps),
            Step::Inst { form, .. } | Step::Pooled { form, .. } => {
                self.takes_bare_symbol(&self.spec.forms[*form].steps)
            }
            _ => false,
        })
    }

    /// All the features that `-mattr` can name, and those of the core that the form needs.
    fn features(&self, form: &Form) -> u64 {
        let named = self.spec.features.iter().filter(|feature| !feature.spelling.is_empty());
        form.guard.clone().conjuncts().iter().fold(named.fold(0, |set, feature| set | feature.closure), |set, term| {
            match term {
                Term::Variable(Variable::Feature(bit)) => set | 1 << bit,
                Term::Unary("!", inner) if let Term::Variable(Variable::Feature(bit)) = **inner => set & !(1 << bit),
                _ => set,
            }
        })
    }

    /// The plain sample, and those in which its operands stand otherwise to each other.
    fn arrangements(&self, form: &Form, plain: &Sample) -> Vec<Sample> {
        let mut starts = vec![plain.clone()];
        for position in 0..form.operands.len() {
            let special = compared(self.spec, form, Variable::Field(position));
            let special = self.edge_registers(form, position).into_iter().find(|number| special.contains(number));
            starts.extend(special.and_then(|number| self.assign(form, plain, &[(position, number)])));
            starts.extend((0..position).filter_map(|earlier| self.shared(form, plain, earlier, position)));
        }
        let may_be_memory = |operand: &Operand| operand.place().is_some_and(|place| place.memory.is_some());
        if let Some(position) = form.operands.iter().position(may_be_memory) {
            starts.extend(starts.clone().iter().map(|start| start.with(position, -1)));
        }
        for bit in 0..self.spec.features.len() {
            if !compared(self.spec, form, Variable::Feature(bit)).is_empty() {
                starts.push(Sample { features: plain.features ^ 1 << bit, ..plain.clone() });
            }
        }
        starts
    }

    /// The plain sample with an immediate, a label or an offset that has one bit too many.
    fn strays(&self, form: &Form, plain: &Sample) -> Vec<Sample> {
        let (mut strays, bits) = (Vec::new(), self.spec.word().bits());
        for (position, operand) in form.operands.iter().enumerate() {
            match &operand.kind {
                OperandKind::Label(_) if form.text.is_none() => {}
                OperandKind::Immediate(set) | OperandKind::Label(set) => {
                    // No label lies within an instruction, so only a reach's ends matter.
                    let is_label = matches!(operand.kind, OperandKind::Label(_));
                    let set = &if is_label { Immediate::between(set.min, set.max) } else { set.clone() };
                    let values = numbers::strays(plain.fields[position], bits, |value| numbers::contains(set, value));
                    strays.extend(values.into_iter().map(|value| plain.with(position, value)));
                }
                OperandKind::Place(place) if let Some((kind, _)) = place.memory => {
                    for offset in
                        numbers::strays(0, bits, |offset| addresses::admits(&self.spec.addresses[kind], offset))
                    {
                        strays
                            .push(Sample { address: Address { offset, ..plain.address }, ..plain.with(position, -1) });
                    }
                }
                _ => {}
            }
        }
        strays
    }
}
