//! The table of handlers that a personality reads: where each call unwinds to, and which exceptions stop there.
//!
//! It is the "language-specific data area" of the Itanium C++ ABI, and becomes one of the function's own data. Calls
//! that follow one another and unwind alike share a range, which lasts until the next begins. The table names a type
//! by the distance to a word that holds its address, so only those words are relocated at load time.

use gimli::leb128::write::Leb128;
use gimli::{DW_EH_PE_omit, DW_EH_PE_udata2, DW_EH_PE_udata4};
use rustc_hash::FxHashMap;

use super::function::Writer;
use super::{Code, Handlers, LocalData};
use crate::analyze::EdgeId;
use crate::ir::{Clause, Exceptions, PadId, Reference, Symbol};
use crate::mir::{MachineInst, Role};
use crate::target::UnwindFormat;

/// Code whose instructions take less than this, at their longest, has offsets of 16 bits even when it is padded.
const SHORT_CODE_BYTES: i64 = 1 << 14;
const TYPE_BYTES: usize = 4;

/// Calls from a label on, and the label and the clauses of their landing pad.
#[derive(Clone, Copy)]
struct Range {
    start: u32,
    landing: Option<(u32, PadId)>,
}

#[derive(Default)]
pub(super) struct CallRanges {
    ranges: Vec<Range>,
    /// The unwinding edges that need code, each with how far its call had lowered the stack pointer.
    stubs: Vec<(EdgeId, i64)>,
    end: u32,
}

impl Writer<'_> {
    /// Notes a call that is about to be emitted, in a function with a personality.
    pub(super) fn note_call(&mut self, call: MachineInst) {
        let unwinding = self.mir.operands_of(call).iter().find(|operand| operand.role == Role::Unwinds);
        let landing = unwinding.and_then(|operand| {
            let (cfg, edge) = (self.cfg, EdgeId(operand.value));
            Some((self.landing_label(edge), self.function.blocks[cfg.nodes[cfg.edges[edge].to].block].pad?))
        });
        if self.calls.ranges.last().is_none_or(|last| last.landing != landing) {
            let start = self.mark_place();
            self.calls.ranges.push(Range { start, landing });
        }
    }

    fn mark_place(&mut self) -> u32 {
        let label = self.emitter.new_label();
        self.emitter.bind(label);
        label as u32
    }

    fn landing_label(&mut self, edge: EdgeId) -> u32 {
        if !self.has_code(edge) && self.pending == 0 && self.marked_labels.is_none() {
            return self.target(edge).0;
        }
        let serves = |&&(other, pending): &&(EdgeId, i64)| {
            (self.target(other), pending) == (self.target(edge), self.pending)
                && !self.has_code(other)
                && !self.has_code(edge)
        };
        let stub = self.calls.stubs.last().filter(serves).map(|stub| stub.0);
        self.calls.stubs.extend(stub.is_none().then_some((edge, self.pending)));
        self.cfg.edge_label(stub.unwrap_or(edge))
    }

    /// Emits the code of the unwinding edges. It ends the function.
    pub(super) fn end_call_ranges(&mut self) {
        for (edge, pending) in std::mem::take(&mut self.calls.stubs) {
            self.emitter.bind(self.cfg.edge_label(edge).into());
            self.mark();
            if pending != 0 {
                self.emitter.inst(self.machine.hooks.adjust_stack, &[pending]);
            }
            self.follow(edge, None);
        }
        self.calls.end = self.mark_place();
    }

    /// Adds the table to the function's data, after the words that it points to. Its ranges still name labels.
    pub(super) fn add_handlers(&self, code: &mut Code) {
        let exceptions = &self.function.exceptions;
        let Some(personality) = exceptions.personality else { return };
        let word = self.machine.object.word_bytes;
        let mut pointer = |ty| {
            let field = Reference { offset: 0, size: word, target: Symbol::Global(ty), minus: None, addend: 0 };
            let (align_log2, bytes) = (word.ilog2() as u8, vec![0; word.into()]);
            code.data.push(LocalData { align_log2, bytes, references: vec![field] });
            Symbol::Data(code.data.len() as u32 - 1)
        };
        let pointers: Vec<_> = exceptions.types.iter().map(|ty| ty.map(&mut pointer)).collect();
        let is_short = self.emitter.pool.position < SHORT_CODE_BYTES && self.function.assembly.is_empty();
        let mut table = Table {
            exceptions,
            pointers: &pointers,
            own: Symbol::Data(code.data.len() as u32),
            filters_hold_types: self.machine.object.unwind_format == UnwindFormat::ExceptionIndex,
            actions: Vec::new(),
            chains: FxHashMap::default(),
            filters: Part::default(),
        };
        let ranges = table.ranges(&self.calls, if is_short { 2 } else { 4 });
        code.handlers = Some(Handlers { personality, table: code.data.len() as u32 });
        code.data.push(table.finish(ranges, is_short));
    }
}

/// Puts in a table's distances between labels, once those have their places.
pub(super) fn settle_ranges(table: &mut LocalData, labels: &[u32]) {
    table.references.retain(|field| {
        let (Symbol::Label(to), Some(Symbol::Label(from))) = (field.target, field.minus) else { return true };
        let (distance, size) = (labels[to as usize] - labels[from as usize], usize::from(field.size));
        table.bytes[field.offset as usize..][..size].copy_from_slice(&distance.to_le_bytes()[..size]);
        false
    });
}

/// Bytes of the table, with fields that count from their start.
#[derive(Default)]
struct Part {
    bytes: Vec<u8>,
    fields: Vec<Reference<Symbol>>,
}

impl Part {
    /// Appends `target - minus`, or zero.
    fn field(&mut self, size: u8, target: Option<Symbol>, minus: Symbol) {
        let offset = self.bytes.len() as u64;
        self.fields.extend(target.map(|target| Reference { offset, size, target, minus: Some(minus), addend: 0 }));
        self.bytes.extend(std::iter::repeat_n(0, size.into()));
    }

    fn append(&mut self, other: Self) {
        let start = self.bytes.len() as u64;
        self.fields.extend(other.fields.into_iter().map(|field| Reference { offset: start + field.offset, ..field }));
        self.bytes.extend(other.bytes);
    }
}

struct Table<'a> {
    exceptions: &'a Exceptions,
    /// The word that holds each type's address.
    pointers: &'a [Option<Symbol>],
    own: Symbol,
    /// Whether a filter lists its types as the table of types does, and not by their selectors.
    filters_hold_types: bool,
    actions: Vec<u8>,
    chains: FxHashMap<&'a [Clause], u64>,
    filters: Part,
}

impl Table<'_> {
    fn ranges(&mut self, calls: &CallRanges, size: u8) -> Part {
        let (mut part, entry) = (Part::default(), Symbol::Label(0));
        let ends = calls.ranges.iter().skip(1).map(|next| next.start).chain([calls.end]);
        for (range, end) in calls.ranges.iter().zip(ends) {
            part.field(size, Some(Symbol::Label(range.start)), entry);
            part.field(size, Some(Symbol::Label(end)), Symbol::Label(range.start));
            part.field(size, range.landing.map(|(label, _)| Symbol::Label(label)), entry);
            part.bytes.extend(Leb128::unsigned(range.landing.map_or(0, |(_, pad)| self.action(pad))).bytes());
        }
        part
    }

    /// One more than the place of a pad's chain of actions, or 0 if it only cleans up.
    fn action(&mut self, pad: PadId) -> u64 {
        let clauses = self.exceptions.clauses_of(pad);
        if let Some(known) = self.chains.get(clauses).copied().or((clauses == [Clause::Cleanup]).then_some(0)) {
            return known;
        }
        let first = self.actions.len() as u64 + 1;
        for (index, &clause) in clauses.iter().enumerate() {
            let selector = match clause {
                Clause::Catch(selector) => selector.into(),
                Clause::Filter(allowed) => self.filter(&self.exceptions.allowed[allowed.range()]),
                Clause::Cleanup => 0,
            };
            self.actions.extend(Leb128::signed(selector).bytes());
            // The distance from this byte to the next action, or 0 at the end.
            self.actions.push((index + 1 < clauses.len()).into());
        }
        self.chains.insert(clauses, first);
        first
    }

    /// Lists the types that a filter allows. Gives its selector.
    fn filter(&mut self, allowed: &[u32]) -> i64 {
        let place = self.filters.bytes.len() / if self.filters_hold_types { TYPE_BYTES } else { 1 };
        for selector in allowed.iter().copied().chain([0]) {
            if self.filters_hold_types {
                let pointer = selector.checked_sub(1).and_then(|index| self.pointers[index as usize]);
                self.filters.field(TYPE_BYTES as u8, pointer, self.own);
            } else {
                self.filters.bytes.extend(Leb128::unsigned(selector.into()).bytes());
            }
        }
        -1 - place as i64
    }

    fn finish(self, ranges: Part, is_short: bool) -> LocalData {
        let mut body = Part::default();
        body.bytes.push(if is_short { DW_EH_PE_udata2 } else { DW_EH_PE_udata4 }.0);
        body.bytes.extend(Leb128::unsigned(ranges.bytes.len() as u64).bytes());
        body.append(ranges);
        body.bytes.extend(self.actions);

        // Landing pads count from the function's start, so the table states no other.
        let mut whole = Part { bytes: vec![DW_EH_PE_omit.0], fields: Vec::new() };
        if self.pointers.is_empty() && self.filters.bytes.is_empty() {
            whole.bytes.push(DW_EH_PE_omit.0);
        } else {
            whole.bytes.push(Handlers::POINTER_ENCODING.0);
            whole.bytes.extend(Leb128::unsigned((body.bytes.len() + TYPE_BYTES * self.pointers.len()) as u64).bytes());
            // Needless digits of that distance align the types.
            while !(whole.bytes.len() + body.bytes.len()).is_multiple_of(TYPE_BYTES) {
                whole.bytes.last_mut().into_iter().for_each(|digit| *digit |= 0x80);
                whole.bytes.push(0);
            }
        }
        whole.append(body);
        self.pointers.iter().rev().for_each(|&pointer| whole.field(TYPE_BYTES as u8, pointer, self.own));
        whole.append(self.filters);
        for field in whole.fields.iter_mut().filter(|field| field.minus == Some(self.own)) {
            field.addend = -(field.offset as i64);
        }
        LocalData { align_log2: TYPE_BYTES.ilog2() as u8, bytes: whole.bytes, references: whole.fields }
    }
}
