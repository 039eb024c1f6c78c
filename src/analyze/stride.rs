//! Cheaper addresses for the accesses that stride through memory in an innermost loop.
//!
//! An address is written as a sum of one of the loop's counters and terms that the loop never changes. Those terms are
//! added up before the loop. If the target can scale the counter as an index, that is all. Otherwise the loop gets a
//! pointer that moves by the stride, from which the other accesses of that stride are indexed.
//!
//! The new addresses lie in no block: selection makes them at each use, as a rule within the access's address mode.

use smallvec::SmallVec;

use super::hoist::Hoister;
use super::{Cfg, EdgeId, Node, Usage};
use crate::address::Address;
use crate::index::{Span, sort_by_number};
use crate::ir::{Function, Inst, Op, Type, Value};
use crate::target::{Features, Machine};

const MAX_ACCESSES: usize = 48;
const MAX_TERMS: usize = 4;
const MAX_DEPTH: u32 = 6;
/// An access that runs in a smaller share of the rounds is left as it is.
const HOT_SHARE: f32 = 0.45;
/// The operations of a base and a scaled index, which cost little or nothing.
const PLAIN_WORK: u32 = 2;

/// `value * factor * coefficient`, where a missing factor is 1.
#[derive(Clone, Copy, PartialEq)]
struct Term {
    value: Value,
    factor: Value,
    coefficient: i64,
}

type Terms = SmallVec<[Term; MAX_TERMS]>;

/// A load or a store, and its address as `counter + terms + offset`.
pub(super) struct Strided {
    access: Value,
    ty: Type,
    counter: Term,
    terms: Terms,
    offset: i64,
    /// How many operations make the address in each round. A multiplication counts twice.
    work: u32,
}

/// A value that grows by `step` in each round: a phi of the header, or the sum that is its next value.
#[derive(Clone, Copy)]
struct Counter {
    /// The phi's first value.
    start: Value,
    step: Value,
    is_ahead: bool,
}

/// A new phi, and where it points: at `counter + terms + offset`.
struct Pointer {
    phi: Value,
    counter: Term,
    terms: Terms,
    offset: i64,
}

/// The working memory, and the accesses of all loops with their new addresses.
#[derive(Default)]
pub(super) struct Strides {
    accesses: Vec<Strided>,
    pointers: Vec<Pointer>,
    addresses: Vec<(Value, Address)>,
}

pub(super) struct Reducer<'a, 'b> {
    pub hoister: &'a mut Hoister<'b>,
    pub machine: &'static Machine,
    pub features: Features,
    pub entry: EdgeId,
    pub back: EdgeId,
}

fn add_term(function: &Function, terms: &mut Terms, term: Term) {
    match terms.iter().position(|known| known.factor == term.factor && function.is_same(known.value, term.value)) {
        Some(index) => terms[index].coefficient = terms[index].coefficient.wrapping_add(term.coefficient),
        None => terms.push(term),
    }
    terms.retain(|term| term.coefficient != 0);
}

impl Strides {
    /// Gives the accesses their new addresses. These come after every value that has a [`Usage`].
    pub fn finish(&mut self, function: &mut Function) {
        let mut last = (Value::NONE, Value::NONE);
        for (access, Address { base, index, shift, offset, .. }) in self.addresses.drain(..) {
            // A load and a store of one place keep one address, which a rule may want.
            if function.insts[access].args[0] != last.0 {
                let mut sum = base;
                if index != Value::NONE {
                    let scaled = if shift == 0 { index } else { function.binary_const(Op::Shl, index, shift.into()) };
                    sum = function.binary(Op::Add, base, scaled);
                }
                last = (function.insts[access].args[0], function.offset(sum, offset.into()));
            }
            function.insts[access].args[0] = last.1;
        }
    }
}

impl Reducer<'_, '_> {
    pub fn run(&mut self, strides: &mut Strides) {
        let Strides { accesses, pointers, addresses } = strides;
        accesses.clear();
        pointers.clear();
        if self.find_accesses(accesses).is_none() {
            return;
        }
        let mut registers = self.machine.class(self.machine.type_info(self.machine.word).class).count_ones() / 2;
        let mut rest = &mut accesses[..];
        while let [first, ..] = rest {
            let (counter, terms, mut count) = (first.counter, first.terms.clone(), 0);
            for index in 0..rest.len() {
                if rest[index].counter == counter && rest[index].terms == terms {
                    rest[count..=index].rotate_right(1);
                    count += 1;
                }
            }
            let group;
            (group, rest) = rest.split_at_mut(count);
            if registers != 0 && self.reduce(group, pointers, addresses).is_some() {
                registers -= 1;
            }
        }
    }

    /// Gives nothing if the loop makes hot calls, beside which addresses hardly count and registers are few.
    fn find_accesses(&self, accesses: &mut Vec<Strided>) -> Option<()> {
        let Hoister { function, cfg, inner, .. } = &*self.hoister;
        let is_hot = |node: &Node| cfg.nodes[*node].frequency >= HOT_SHARE * cfg.nodes[inner.header].frequency;
        for node in (inner.header.0..=inner.last.0).map(Node).filter(is_hot) {
            for access in function.block_insts(cfg.nodes[node].block) {
                let Inst { op, ty, args: [address, stored, _], .. } = function.insts[access];
                let ty = match op {
                    Op::Load => ty,
                    Op::Store => function.ty(stored),
                    Op::Call => return None,
                    _ => continue,
                };
                let whole = Term { value: address, factor: Value::NONE, coefficient: 1 };
                let counter = Term { value: Value::NONE, ..whole };
                let mut sum = Strided { access, ty, counter, terms: Terms::new(), offset: 0, work: 0 };
                if accesses.len() < MAX_ACCESSES
                    && self.machine.holds(ty)
                    && self.expand(whole, MAX_DEPTH, &mut sum).is_some()
                    && sum.counter.value != Value::NONE
                    && sum.terms.len() <= MAX_TERMS
                {
                    sort_by_number(&mut sum.terms, |term| u64::from(term.value.0) << 32 | u64::from(term.factor.0));
                    accesses.push(sum);
                }
            }
        }
        Some(())
    }

    /// Adds a term to the sum, as far as it can be taken apart.
    fn expand(&self, term: Term, depth: u32, sum: &mut Strided) -> Option<()> {
        let (hoister, function) = (&*self.hoister, &*self.hoister.function);
        let Inst { op, args: [a, b, _], .. } = function.insts[term.value];
        let part = |value, times: i64| Term { value, coefficient: term.coefficient.wrapping_mul(times), ..term };
        if let Some(constant) = function.as_const(term.value) {
            match part(term.factor, constant) {
                Term { value: Value::NONE, coefficient, .. } => sum.offset = sum.offset.wrapping_add(coefficient),
                product => add_term(function, &mut sum.terms, Term { factor: Value::NONE, ..product }),
            }
            return Some(());
        }
        if hoister.is_invariant(term.value) {
            add_term(function, &mut sum.terms, term);
            return Some(());
        }
        if self.counter(term.value).is_some() {
            return (std::mem::replace(&mut sum.counter, term).value == Value::NONE).then_some(());
        }
        let (depth, right) = (depth.checked_sub(1)?, matches!(op, Op::Add | Op::Sub | Op::Shl | Op::Mul).then_some(b)?);
        let constant = function.as_const(right);
        sum.work += u32::from(op == Op::Mul) + u32::from(depth + 1 != MAX_DEPTH || constant.is_none());
        match (op, constant) {
            (Op::Add | Op::Sub, _) => {
                self.expand(part(a, 1), depth, sum)?;
                self.expand(part(b, if op == Op::Add { 1 } else { -1 }), depth, sum)
            }
            (Op::Shl, Some(amount @ 0..32)) => self.expand(part(a, 1 << amount), depth, sum),
            (Op::Mul, Some(times)) => self.expand(part(a, times), depth, sum),
            (Op::Mul, None) if term.factor == Value::NONE => {
                let (value, factor) = [(a, b), (b, a)].into_iter().find(|sides| hoister.is_invariant(sides.1))?;
                self.expand(Term { value, factor, ..term }, depth, sum)
            }
            _ => None,
        }
    }

    fn counter(&self, value: Value) -> Option<Counter> {
        let Hoister { function, cfg, inner, .. } = &*self.hoister;
        let is_ahead = function.op(value) == Op::Add && cfg.usage[value].is_carried;
        let phi = if is_ahead { function.insts[value].args[0] } else { value };
        let column = (function.op(phi) == Op::Phi).then(|| cfg.phis_of(inner.header).binary_search(&phi))?.ok()?;
        let [start, next] =
            [self.entry, self.back].map(|edge| cfg.arguments[cfg.edges[edge].arguments as usize + column]);
        let Inst { op, args: [stepped, step, _], .. } = function.insts[next];
        let is_counter =
            op == Op::Add && stepped == phi && !self.hoister.is_inside(step) && (!is_ahead || next == value);
        (is_counter && function.op(start) != Op::Undef).then_some(Counter { start, step, is_ahead })
    }

    /// Whether each access may have this index, with its offset less `origin`. The type's reload stands for them all.
    fn may_index(&self, group: &[Strided], shift: u8, origin: i64) -> bool {
        group.iter().all(|strided| {
            let reload = self.machine.form(self.machine.type_info(strided.ty).reload);
            // A draft may lack the reload.
            let Some(memory) = reload.operands.get(1) else { return false };
            let modes = self.machine.addresses[usize::from(memory.address)];
            let offset = (strided.offset - origin) as i32;
            Address { index: Value(0), shift, offset, ..Address::of(Value(0)) }.is_legal(modes, self.features)
        })
    }

    /// Finds new addresses for accesses that differ only in their offsets, if that saves work.
    fn reduce(
        &mut self,
        group: &mut [Strided],
        pointers: &mut Vec<Pointer>,
        addresses: &mut Vec<(Value, Address)>,
    ) -> Option<()> {
        let is_near = |strided: &Strided| strided.offset.unsigned_abs() < 1 << 30;
        let Strided { counter, offset: first, .. } = group[0];
        group.iter().all(is_near).then_some(())?;
        let (terms, function) = (group[0].terms.clone(), &*self.hoister.function);
        let address_of = |strided: &Strided| function.insts[strided.access].args[0];
        // The old addresses would stay beside the new ones.
        let is_kept = |strided: &Strided| self.hoister.cfg.usage[address_of(strided)].is_carried;
        let is_plain = group.iter().all(|strided| strided.work <= PLAIN_WORK);
        let is_single = group.iter().all(|strided| address_of(strided) == address_of(&group[0]));
        let is_scaled = counter.factor == Value::NONE
            && (1..1 << 31).contains(&counter.coefficient)
            && counter.coefficient.count_ones() == 1;
        let shift = counter.coefficient.trailing_zeros().min(31) as u8;
        let origin = [0, first].into_iter().find(|&origin| is_scaled && self.may_index(group, shift, origin));
        let is_pointer = terms.is_empty() && is_scaled && shift == 0;
        if is_pointer || group.iter().any(is_kept) || is_plain && (is_single || origin.is_some()) {
            return None;
        }
        let shared = pointers.iter().find(|pointer| pointer.counter == counter && self.may_index(group, 0, first));
        let (address, origin) = if let Some(origin) = origin {
            (Address { index: counter.value, shift, ..Address::of(self.sum(&terms, origin)) }, origin)
        } else if let Some(pointer) = shared {
            let mut distance = terms;
            for &term in &pointer.terms {
                add_term(function, &mut distance, Term { coefficient: term.coefficient.wrapping_neg(), ..term });
            }
            (Address { index: self.sum(&distance, first - pointer.offset), ..Address::of(pointer.phi) }, first)
        } else {
            let phi = self.new_pointer(counter, &terms, first)?;
            pointers.push(Pointer { phi, counter, terms, offset: first });
            (Address::of(phi), first)
        };
        for part in [address.base, address.index].into_iter().filter(|&part| part != Value::NONE) {
            let usage = &mut self.hoister.cfg.usage[part];
            (usage.count, usage.escapes) = (u8::MAX, true);
        }
        sort_by_number(group, |strided| strided.offset as u64);
        let placed = |strided: &Strided| Address { offset: (strided.offset - origin) as i32, ..address };
        addresses.extend(group.iter().map(|strided| (strided.access, placed(strided))));
        Some(())
    }

    fn new_pointer(&mut self, counter: Term, terms: &[Term], offset: i64) -> Option<Value> {
        let Counter { start, step, is_ahead } = self.counter(counter.value)?;
        let (word, mut first) = (self.machine.word, Terms::from_slice(terms));
        first.push(Term { value: start, ..counter });
        first.extend(is_ahead.then_some(Term { value: step, ..counter }));
        let (first, stride) = (self.sum(&first, offset), self.sum(&[Term { value: step, ..counter }], 0));
        let Hoister { function, cfg, inner, .. } = &mut *self.hoister;
        let [before, latch] = [self.entry, self.back].map(|edge| cfg.edges[edge].from);
        let name = |node: Node| function.blocks[cfg.nodes[node].block].phi_name;
        let (header, inputs) = (inner.header, [(name(before), first), (name(latch), first)]);
        let phi = function.phi(word, inputs);
        self.hoister.note(phi, header);
        let next = self.hoister.append(latch, Op::Add, phi, stride);
        let Hoister { function, cfg, .. } = &mut *self.hoister;
        function.operands_mut(phi)[1] = next;
        cfg.add_phi(header, phi, [(self.entry, first), (self.back, next)]);
        Some(phi)
    }

    /// Adds up invariant terms before the loop.
    fn sum(&mut self, terms: &[Term], mut offset: i64) -> Value {
        let (hoister, word, mut sum) = (&mut *self.hoister, self.machine.word, None);
        let before = hoister.before;
        for &Term { value, factor, mut coefficient } in terms {
            let mut product = None;
            for part in [value, factor].into_iter().filter(|&part| part != Value::NONE) {
                match hoister.function.as_const(part) {
                    Some(constant) => coefficient = coefficient.wrapping_mul(constant),
                    None => {
                        let part = hoister.hoist(part);
                        product = Some(product.map_or(part, |product| hoister.append(before, Op::Mul, product, part)));
                    }
                }
            }
            let Some(mut product) = product.filter(|_| coefficient != 0) else {
                offset = offset.wrapping_add(coefficient);
                continue;
            };
            let subtracts = coefficient < 0 && sum.is_some();
            let times = if subtracts { coefficient.wrapping_neg() } else { coefficient };
            if times != 1 {
                let is_shift = word.wrap(times) > 0 && times.count_ones() == 1;
                let operand = hoister.constant(if is_shift { times.ilog2().into() } else { times });
                product = hoister.append(before, if is_shift { Op::Shl } else { Op::Mul }, product, operand);
            }
            let op = if subtracts { Op::Sub } else { Op::Add };
            sum = Some(sum.map_or(product, |sum| hoister.append(before, op, sum, product)));
        }
        match (sum, hoister.constant(offset)) {
            (Some(sum), _) if offset == 0 => sum,
            (Some(sum), offset) => hoister.append(before, Op::Add, sum, offset),
            (None, offset) => offset,
        }
    }
}

impl Cfg {
    /// Gives a node one more phi. `inputs` has every edge into it.
    fn add_phi(&mut self, node: Node, phi: Value, inputs: [(EdgeId, Value); 2]) {
        let (phis, start) = (self.nodes[node].phis, self.phis.len());
        self.phis.extend_from_within(phis.range());
        self.phis.push(phi);
        self.nodes[node].phis = Span::new(start, self.phis.len());
        for (edge, input) in inputs {
            let row = std::mem::replace(&mut self.edges[edge].arguments, self.arguments.len() as u32) as usize;
            self.arguments.extend_from_within(row..row + phis.len());
            self.arguments.push(input);
            let usage = &mut self.usage[input];
            *usage = Usage { count: u8::MAX, escapes: true, is_carried: self.edges[edge].from >= node, ..*usage };
        }
    }
}
