//! What generated encoders call.

use super::Relocation;
use super::branches::Branches;
use super::pool::Pool;
use super::reach::ScratchBase;
use super::text::Names;
use super::trace::Trace;
use super::verbose::{Notes, SlotTerms};
use crate::built::{HAS_TEXT, HAS_TRACES};
use crate::ir::Symbol;
use crate::target::{Features, Form, FormId, FormTraits, Machine};

/// An instruction's declared operands: a register's number, -1 for memory, an immediate, or a label. For a branch
/// that is being encoded, the label is the distance from its start.
pub type Fields = [i64; Form::MAX_OPERANDS];

/// An instruction's memory operand or symbol, with registers by their hardware numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Address {
    pub base: Option<u8>,
    pub index: Option<u8>,
    pub shift: u8,
    pub offset: i64,
    pub symbol: Option<Symbol>,
    /// Present only in verbose text, where it changes how the offset is spelled.
    pub slot: Option<SlotTerms>,
}

impl Address {
    #[inline]
    pub fn base(&self) -> i64 {
        self.base.unwrap_or(0).into()
    }

    #[inline]
    pub fn index(&self) -> i64 {
        self.index.unwrap_or(0).into()
    }

    #[inline]
    pub fn shift(&self) -> i64 {
        self.shift.into()
    }

    #[inline]
    pub fn offset(&self) -> i64 {
        self.offset
    }

    #[inline]
    pub fn has_base(&self) -> bool {
        self.base.is_some()
    }

    #[inline]
    pub fn has_index(&self) -> bool {
        self.index.is_some()
    }

    #[inline]
    pub fn has_symbol(&self) -> bool {
        self.symbol.is_some()
    }

    /// Whether the displacement has a slot's symbol in it, and so is printed even if it is zero.
    pub fn names_slot(&self) -> bool {
        self.slot.is_some()
    }
}

/// Masks values to their fields, and remembers if any lost a bit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fit {
    lost: i64,
}

impl Fit {
    #[inline]
    pub fn unsigned(&mut self, value: i64, width: u32) -> i64 {
        self.lost |= value >> width;
        value & ((1 << width) - 1)
    }

    #[inline]
    pub fn signed(&mut self, value: i64, width: u32) -> i64 {
        self.lost |= value.wrapping_add(1 << (width - 1)) >> width;
        value & ((1 << width) - 1)
    }

    #[inline]
    pub fn holds(self) -> bool {
        self.lost == 0
    }
}

/// Writes instructions as bytes, or as text if it has [`Names`].
pub struct Emitter<'a> {
    pub features: Features,
    pub address: Address,
    pub fit: Fit,
    pub(super) machine: &'static Machine,
    /// The text, or the bytes of everything but branches and padding.
    pub(super) out: Vec<u8>,
    pub(super) names: Option<Names<'a>>,
    /// Present if the text is verbose.
    pub(super) notes: Option<Box<Notes<'a>>>,
    pub(super) relocations: Vec<Relocation>,
    /// The relocations from this one on count from the end of the instruction being encoded.
    first_from_end: Option<usize>,
    pub(super) branches: Branches,
    /// The first form that was given an operand that it cannot encode.
    pub(super) misfit: Option<FormId>,
    /// What the scratch register is known to hold.
    pub(super) scratch: Option<ScratchBase>,
    /// The labels at the start and the end of each piece of data.
    pub(super) data: Vec<[i64; 2]>,
    pub(super) pool: Pool,
    pub(super) trace: Option<Box<Trace>>,
}

impl<'a> Emitter<'a> {
    pub fn new(machine: &'static Machine, features: Features) -> Self {
        Self {
            features,
            address: Address::default(),
            fit: Fit::default(),
            machine,
            out: Vec::new(),
            names: None,
            notes: None,
            relocations: Vec::new(),
            first_from_end: None,
            branches: Branches::default(),
            misfit: None,
            scratch: None,
            data: Vec::new(),
            trace: None,
            pool: Pool::default(),
        }
    }

    #[inline(always)]
    pub(super) fn is_text(&self) -> bool {
        HAS_TEXT && self.names.is_some()
    }

    #[inline(always)]
    pub(super) fn tracing(&mut self) -> Option<&mut Trace> {
        self.trace.as_deref_mut().filter(|_| HAS_TRACES)
    }

    /// Appends the low `BYTES` bytes of `bits`, the lowest first.
    #[inline]
    pub fn unit<const BYTES: usize>(&mut self, bits: i64) {
        self.out.extend_from_slice(&bits.to_le_bytes()[..BYTES]);
    }

    /// The next unit refers to the runtime function `name`, or else to the instruction's symbol.
    pub fn relocate(&mut self, kind: usize, name: Option<&'static str>, addend: i64, is_from_end: bool) {
        let target = name
            .map(|name| (Symbol::Runtime(name), 0))
            .or(self.address.symbol.map(|symbol| (symbol, self.address.offset)));
        let Some((symbol, offset)) = target else { return self.fit.lost = -1 };
        if is_from_end {
            self.first_from_end.get_or_insert(self.relocations.len());
        }
        let kind = &self.machine.object.relocations[kind];
        self.relocations.push(Relocation { offset: self.out.len() as u32, kind, symbol, addend: addend + offset });
    }

    /// Emits an instruction, with the address in hand if it has a memory operand.
    #[inline]
    pub fn inst(&mut self, id: FormId, given: &[i64]) {
        let mut fields = Fields::default();
        fields[..given.len()].copy_from_slice(given);
        self.emit_any(id, &fields);
    }

    /// The same with another address: its base, index, shift and offset, where -1 is no register.
    pub fn inst_at(&mut self, id: FormId, given: &[i64], [base, index, shift, offset]: [i64; 4]) {
        let address = Address {
            base: base.try_into().ok(),
            index: index.try_into().ok(),
            shift: shift as u8,
            offset,
            ..Address::default()
        };
        let outer = std::mem::replace(&mut self.address, address);
        self.inst(id, given);
        self.address = outer;
    }

    /// [`Self::emit_any`], with the commonest case in line.
    #[inline(always)]
    pub(super) fn emit(&mut self, id: FormId, fields: &Fields) {
        let form = self.machine.form(id);
        if !self.is_text() && self.tracing().is_none() && !form.is(FormTraits::BRANCHES.with(FormTraits::DATA)) {
            self.pool.position += i64::from(form.most_bytes);
            self.encode(id, fields);
        } else {
            self.emit_any(id, fields);
        }
    }

    #[inline(never)]
    fn emit_any(&mut self, id: FormId, fields: &Fields) {
        let form = self.machine.form(id);
        self.pool.position += i64::from(form.most_bytes);
        self.note(id);
        if self.is_text() && !form.is(FormTraits::SEQUENCE.with(FormTraits::UNSERVED)) {
            let printer = &self.machine.printers[usize::from(id.0 - FormId::FIRST_OF_TARGET)];
            self.out.push(b'\t');
            (printer.shape)(self, fields, printer.constants);
            self.end_line();
        } else if form.is(FormTraits::BRANCHES.with(FormTraits::DATA)) && !form.is(FormTraits::SEQUENCE) {
            if form.is(FormTraits::DATA) { self.add_data(id, fields) } else { self.add_branch(id, fields) }
        } else {
            self.encode(id, fields);
        }
    }

    #[inline(always)]
    pub(super) fn encode(&mut self, id: FormId, fields: &Fields) {
        let routine = &self.machine.form(id).encode;
        (routine.shape)(self, fields, routine.constants);
        if self.first_from_end.is_some() || !self.fit.holds() {
            self.finish_unusual(id);
        }
    }

    pub(crate) fn refuse(&mut self, id: FormId) {
        self.misfit.get_or_insert(id);
    }

    #[inline(never)]
    fn finish_unusual(&mut self, id: FormId) {
        let first = self.first_from_end.take().unwrap_or(self.relocations.len());
        for relocation in &mut self.relocations[first..] {
            relocation.addend -= (self.out.len() as u32 - relocation.offset) as i64;
        }
        if !std::mem::take(&mut self.fit).holds() {
            self.refuse(id);
        }
    }
}

/// Code that jumps to `address` from anywhere.
pub fn far_jump(machine: &'static Machine, address: u64) -> Vec<u8> {
    stub(machine, machine.hooks.far_jump, address)
}

/// The code of a hook whose operand is an address. It is empty if no instruction serves the hook.
pub fn stub(machine: &'static Machine, hook: FormId, address: u64) -> Vec<u8> {
    let mut emitter = Emitter::new(machine, Features::default());
    emitter.inst(hook, &[machine.word.wrap(address as i64)]);
    emitter.out
}
