//! Marks on the places where an indirect jump or call may land, for a processor that checks them.
//!
//! Those are the function's entry, the targets of its `indirect_branch`es, its landing pads, and where a call that
//! returns twice does so. A jump table is read-only and its index is checked, so its jump asks for no mark.

use super::function::Writer;
use crate::error::{Error, Result};
use crate::index::sort_by_number;
use crate::ir::{Op, Value};
use crate::mir::Exit;
use crate::target::FormId;

impl Writer<'_> {
    /// Marks the entry, and finds the labels to mark.
    pub(super) fn start_marks(&mut self) -> Result<()> {
        let Some(mut labels) = self.marked_labels.take() else { return Ok(()) };
        if self.machine.hooks.branch_mark == FormId::NONE {
            return Err(Error::unsupported(format_args!("branch protection on {}", self.machine.name)));
        }
        let (cfg, function) = (self.cfg, self.function);
        let jumps_to_addresses = |&node: &_| {
            self.mir.blocks[node].exit == Exit::Indirect
                && function.op(function.terminator(cfg.nodes[node].block)) == Op::IndirectBranch
        };
        let edges = cfg.nodes.ids().filter(jumps_to_addresses).flat_map(|node| cfg.successors(node));
        labels.extend(edges.map(|edge| self.entry_of(edge)));
        sort_by_number(&mut labels, |&label| label.into());
        self.marked_labels = Some(labels);
        if !function.attributes.untracked {
            self.mark();
        }
        Ok(())
    }

    /// Binds the label of a node or an edge.
    #[inline]
    pub(super) fn bind_and_mark(&mut self, label: u32) {
        self.emitter.bind(label.into());
        if self.marked_labels.as_ref().is_some_and(|labels| labels.binary_search(&label).is_ok()) {
            self.mark();
        }
    }

    /// Follows a call instruction that was selected for `origin`.
    #[inline]
    pub(super) fn mark_second_return(&mut self, origin: Value) {
        let function = self.function;
        if self.mir.frame.returns_twice
            && function
                .insts
                .get(origin.0 as usize)
                .is_some_and(|inst| inst.op == Op::Call && function.calls[inst.table_index()].returns_twice)
        {
            self.mark();
        }
    }

    pub(super) fn mark(&mut self) {
        if self.marked_labels.is_some() {
            self.emitter.inst(self.machine.hooks.branch_mark, &[]);
        }
    }
}
