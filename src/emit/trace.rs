//! Records which part of a function's code each instruction is. When nobody asks, this costs two tests for each.

use std::ops::Range;

use super::Emitter;
use super::branches::Branches;
use super::function::Writer;
use crate::analyze::Node;
use crate::ir::Value;
use crate::mir::MachineInst;
use crate::target::FormId;

/// An instruction as it was emitted. Bytes and text consist of the same ones.
#[derive(Clone, Debug)]
pub struct Emitted {
    /// [`FormId::NONE`] for padding. A sequence comes before its instructions, and is itself empty.
    pub form: FormId,
    /// What it was emitted for. The prologue and the jumps between blocks have nothing.
    pub inst: Option<MachineInst>,
    /// In the bytes, or in the text, where it takes in the labels and directives that follow.
    pub range: Range<usize>,
}

#[derive(Default)]
pub(super) struct Trace {
    current: Option<MachineInst>,
    starts: Vec<(FormId, Option<MachineInst>, (u32, u32))>,
    /// Where each block and each edge begins among `starts`, and the terminator that it leads to or comes from.
    stretches: Vec<(usize, Value)>,
}

impl Trace {
    #[cold]
    fn add(&mut self, form: FormId, here: (u32, u32)) {
        self.starts.push((form, self.current, here));
    }

    /// The entries of each block and each edge, in order, with its terminator.
    pub fn stretches(&self) -> impl Iterator<Item = (Range<usize>, Value)> {
        let ends = self.stretches.iter().skip(1).map(|next| next.0).chain([self.starts.len()]);
        self.stretches.iter().zip(ends).map(|(&(start, terminator), end)| (start..end, terminator))
    }

    /// The branches have their final sizes, and the code has `size` bytes.
    pub fn finish(&self, branches: &Branches, size: usize) -> Vec<Emitted> {
        let offset = |index: usize| self.starts.get(index).map_or(size, |start| branches.offset_at(start.2) as usize);
        let entries = self.starts.iter().enumerate();
        entries
            .map(|(index, &(form, inst, _))| Emitted { form, inst, range: offset(index)..offset(index + 1) })
            .collect()
    }
}

impl Writer<'_> {
    /// Says that the code from here on is that of a node, or of an edge out of it.
    #[inline]
    pub(super) fn begin_stretch(&mut self, node: Node) {
        if let Some(trace) = self.emitter.tracing() {
            trace.stretches.push((trace.starts.len(), self.function.terminator(self.cfg.nodes[node].block)));
        }
    }
}

impl Emitter<'_> {
    /// Says which instruction the code from here on is for.
    #[inline]
    pub(super) fn attribute_to(&mut self, inst: Option<MachineInst>) {
        if let Some(trace) = self.tracing() {
            trace.current = inst;
        }
    }

    /// Says that a form starts here.
    #[inline]
    pub(super) fn note(&mut self, form: FormId) {
        let here = self.here();
        if let Some(trace) = self.tracing() {
            trace.add(form, here);
        }
    }
}
