//! The code of edges that lies away from both their blocks. Edges that do the same and lead to one place share it.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use super::function::Writer;
use crate::analyze::EdgeId;
use crate::index::sort_by_number;
use crate::mir::Operand;

impl Writer<'_> {
    pub(super) fn flush_detours(&mut self) {
        let mut detours = std::mem::take(self.detours);
        if detours.len() > 1 {
            let summary = |edge| self.deeds(edge).fold(0, |hash: u64, deed| FxBuildHasher.hash_one((hash, deed)));
            sort_by_number(&mut detours, |&edge| u64::from(self.target(edge).0) << 32 | summary(edge) >> 32);
        }
        for (index, &edge) in detours.iter().enumerate() {
            self.bind_and_mark(self.cfg.edge_label(edge));
            if self.is_verbose() {
                self.describe_edge(edge);
            }
            let is_alike =
                |&next: &EdgeId| self.target(next) == self.target(edge) && self.deeds(next).eq(self.deeds(edge));
            if !detours.get(index + 1).is_some_and(is_alike) {
                self.follow(edge, None);
            }
        }
        detours.clear();
        *self.detours = detours;
    }

    /// What an edge's code does to registers and slots, whichever values those hold.
    fn deeds(&self, edge: EdgeId) -> impl Iterator<Item = impl Eq + Hash + use<>> {
        let mir = self.mir;
        let place = |operand: &Operand| match operand.role.is_virtual().then(|| &mir.registers[operand.vreg()]) {
            Some(register) if operand.reg.is_some() => (Some(register.ty), u32::from(operand.reg.0)),
            Some(register) => (Some(register.ty), register.slot.0),
            None => (None, operand.value),
        };
        mir.insts[mir.edges[edge].insts.range()].iter().flat_map(move |&inst| {
            let operands = mir.operands_of(inst).iter();
            operands.map(move |operand| (inst.form.0, operand.role as u8, operand.detail, place(operand)))
        })
    }
}
