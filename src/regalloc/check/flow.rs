//! Proves that every use finds its value, on every path.
//!
//! The dataflow runs backward, and tracks what each register unit and each slot must hold. A use adds such a *need*.
//! A move hands the needs of its destination to its source, and an edge turns the need for a phi into one for its
//! input. Only the value's own definition meets a need: any other write to the place is a fault, and so is a need
//! that reaches the function's entry. A copy left from an earlier round of a loop is thus caught too, since the first
//! round has none.
//!
//! Needs exist only where values are live, and each passes each block at most once. One for a slot leaps over
//! the blocks that cannot store to it, which keeps the work linear when many values stay in memory.

use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::Subject;
use crate::analyze::{Dominators, EdgeId, Node};
use crate::error::{Error, Result};
use crate::index::{Id, IdVec, Span};
use crate::mir::{Exit, Listing, MachineInst, Operand, Role, VReg};
use crate::target::registers_of;

/// A register unit, or from [`FIRST_SLOT`] on a slot.
type Place = u32;
const FIRST_SLOT: Place = 64;
/// How many loops around a block are searched for a leap.
const MAX_LEAP_DEPTH: usize = 32;

/// A place must hold part of a value. A value has as many parts as any register of its shape has units. A slot, or
/// a unit that holds several parts, has a piece for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Need {
    place: Place,
    piece: u8,
    value: VReg,
    part: u8,
    /// How much of the part matters.
    bits: u8,
}

/// Who has a need: an instruction by its index, or a phi.
#[derive(Clone, Copy)]
enum Reader {
    Inst(u32),
    Phi(VReg),
}

type Needs = Vec<(Need, Reader)>;

#[derive(Default)]
pub(super) struct Workspace {
    /// The node and the operand that define each value.
    definitions: IdVec<VReg, (Node, u32)>,
    dominators: Dominators,
    /// The writes to slots, sorted. Each is at twice its node's number, or one more if on an edge from that node.
    stores: Vec<(Place, u32)>,
    /// The needs at the point in hand, by place; the places that may have any; and the units that do.
    current: Vec<Needs>,
    touched: Vec<Place>,
    needed_units: u64,
    /// The needs at each node's end that have yet to pass through it.
    waiting: IdVec<Node, Needs>,
    /// Those that enter it within the call of its `invoke`.
    unwinding: IdVec<Node, Needs>,
    /// The needs that have reached each node's start.
    seen: FxHashSet<(Node, Need)>,
    /// The nodes with waiting needs that this sweep will still reach, and those left for the next.
    sweep: BinaryHeap<Node>,
    next_sweep: Vec<Node>,
}

struct Flow<'a> {
    subject: Subject<'a>,
    work: &'a mut Workspace,
    node: Node,
    /// Every node is in the first sweep, in which its uses add their needs.
    is_first_sweep: bool,
}

impl Workspace {
    pub(super) fn check(&mut self, subject: Subject<'_>) -> Result<()> {
        let Listing { mir, cfg, .. } = subject.code;
        self.touched.drain(..).for_each(|place| self.current[place as usize].clear());
        self.current.resize(FIRST_SLOT as usize + mir.slots.len(), Vec::new());
        self.needed_units = 0;
        self.waiting.reset(cfg.nodes.len(), Vec::new());
        self.unwinding.reset(cfg.nodes.len(), Vec::new());
        self.seen = FxHashSet::default();
        self.next_sweep.clear();
        self.sweep.clear();
        self.sweep.extend(cfg.nodes.ids());
        let mut flow = Flow { subject, work: self, node: Node(0), is_first_sweep: true };
        flow.survey();
        while !flow.work.sweep.is_empty() {
            while let Some(node) = flow.work.sweep.pop() {
                flow.visit(node)?;
            }
            flow.is_first_sweep = false;
            flow.work.sweep.extend(flow.work.next_sweep.drain(..));
        }
        Ok(())
    }

    fn add(&mut self, need: Need, reader: Reader) {
        let needs = &mut self.current[need.place as usize];
        if needs.is_empty() {
            self.touched.push(need.place);
            self.needed_units |= 1u64.checked_shl(need.place).unwrap_or(0);
        }
        if needs.iter().all(|known| known.0 != need) {
            needs.push((need, reader));
        }
    }

    fn take(&mut self, place: Place) -> Needs {
        self.needed_units &= !1u64.checked_shl(place).unwrap_or(0);
        std::mem::take(&mut self.current[place as usize])
    }

    fn take_all(&mut self) -> Needs {
        let mut all = Vec::new();
        self.touched.drain(..).for_each(|place| all.append(&mut self.current[place as usize]));
        self.needed_units = 0;
        all
    }
}

impl Flow<'_> {
    fn survey(&mut self) {
        let Subject { selected, code: Listing { mir, cfg, .. } } = self.subject;
        self.work.definitions.reset(mir.registers.len(), (Node::NONE, 0));
        self.work.dominators.run(cfg);
        self.work.stores.clear();
        for node in cfg.nodes.ids() {
            for position in selected.blocks[node].operands.range() {
                if selected.operands[position].role.is_def() {
                    self.work.definitions[selected.operands[position].vreg()] = (node, position as u32);
                }
            }
            let edges = cfg.successors(node).map(|edge| (mir.edges[edge].insts, 2 * node.0 + 1));
            // A store after the call of an `invoke` is not on the way to the landing pad.
            let own = 2 * node.0 + u32::from(mir.blocks[node].exit == Exit::Invoke);
            for (insts, position) in edges.chain([(mir.blocks[node].insts, own)]) {
                let operands = mir.insts[insts.range()].iter().flat_map(|&inst| mir.operands_of(inst));
                for &result in operands.filter(|operand| operand.role == Role::MemoryDef) {
                    self.work.stores.push((self.slot_of(result), position));
                }
            }
        }
        self.work.stores.sort_unstable();
    }

    fn slot_of(&self, operand: Operand) -> Place {
        FIRST_SLOT + self.subject.code.mir.registers[operand.vreg()].slot.0
    }

    /// The needs that say that an operand's value is in the operand's register or slot.
    fn parts(&self, operand: Operand) -> impl Iterator<Item = Need> + use<> {
        let (machine, ty) = (self.subject.code.machine, self.subject.ty(operand));
        let slot = (!operand.reg.is_some()).then(|| self.slot_of(operand));
        let shape = machine.shape_of(ty);
        let count =
            if shape.is_wide { shape.units.iter().map(|units| units.count_ones()).fold(1, u32::max) } else { 1 };
        let units = shape.units[operand.reg.index()].max(1);
        let (value, bits, per_unit) =
            (operand.vreg(), (ty.bits() / count) as u8, (count / units.count_ones()).max(1) as u8);
        (0..count as u8).map(move |part| {
            let in_register = (units.trailing_zeros() + u32::from(part / per_unit), part % per_unit);
            let (place, piece) = slot.map_or(in_register, |slot| (slot, part));
            Need { place, piece, value, part, bits }
        })
    }

    fn visit(&mut self, node: Node) -> Result<()> {
        let Listing { mir, cfg, .. } = self.subject.code;
        self.node = node;
        std::mem::take(&mut self.work.waiting[node]).into_iter().for_each(|(need, reader)| self.work.add(need, reader));
        self.pass_through(mir.blocks[node].insts)?;
        for &phi in mir.operands[mir.blocks[node].phi_operands()].iter().filter(|_| self.is_first_sweep) {
            if !phi.reg.is_some() && mir.slots.get(mir.registers[phi.vreg()].slot.index()).is_none() {
                return Err(Error::internal(format_args!("register allocation gave the phi {} no place", phi.vreg())));
            }
            self.parts(phi).for_each(|need| self.work.add(need, Reader::Phi(phi.vreg())));
        }
        let mut needs = self.work.take_all();
        if let Some(&(need, reader)) = needs.first().filter(|_| node == Node(0)) {
            return Err(self.fault(need, reader, "on some path nothing puts it there".into()));
        }
        needs.retain(|&(need, reader)| {
            let leap = self.leap(need);
            leap.inspect(|&start| self.wait_at(start, need, reader));
            leap.is_none() && self.work.seen.insert((node, need))
        });
        cfg.predecessors(node).iter().filter(|_| !needs.is_empty()).try_for_each(|&edge| self.cross(edge, &needs))
    }

    /// The earliest dominator from whose end on nothing changes a slot, or defines its value, on any way to here.
    /// Those ways stay after the dominator, and get past here only in loops that start after it.
    fn leap(&self, need: Need) -> Option<Node> {
        let (cfg, stores) = (self.subject.code.cfg, &self.work.stores);
        if need.place < FIRST_SLOT {
            return None;
        }
        let (earlier, later) = stores.split_at(stores.partition_point(|&store| store < (need.place, 2 * self.node.0)));
        let position = |store: Option<&(Place, u32)>| store.filter(|store| store.0 == need.place).map(|store| store.1);
        let home = Some(self.work.definitions[need.value].0).filter(|&home| home != Node::NONE).unwrap_or_default();
        let mut limit = home.max(Node(position(earlier.last()).map_or(0, |position| position.div_ceil(2))));
        if let Some(next) = position(later.first()) {
            let loops = std::iter::successors(cfg.loop_of(self.node), |inner| cfg.loops.get(inner.parent.index()));
            let mut loops = loops.enumerate();
            let around = loops.find(|(depth, inner)| inner.last.0 >= next / 2 || *depth == MAX_LEAP_DEPTH);
            limit = around.map_or(limit, |(_, inner)| limit.max(inner.header));
        }
        Some(self.work.dominators.highest_from(limit, self.node)).filter(|&start| start != self.node)
    }

    /// Takes the needs at the start of the node in hand back along an edge.
    fn cross(&mut self, edge: EdgeId, needs: &Needs) -> Result<()> {
        let Listing { mir, cfg, .. } = self.subject.code;
        let phis = mir.blocks[self.node].phi_operands();
        for &(mut need, reader) in needs {
            let (home, position) = self.work.definitions[need.value];
            if home == self.node && phis.contains(&(position as usize)) {
                let input = mir.operands[(mir.edges[edge].arguments + position) as usize - phis.start];
                if input.role == Role::Undefined {
                    continue;
                }
                // The input may be narrower than the phi's register, whose upper bits then mean nothing.
                need = Need {
                    value: input.vreg(),
                    bits: self.subject.ty(input).bits().min(need.bits.into()) as u8,
                    ..need
                };
            }
            self.work.add(need, reader);
        }
        self.pass_through(mir.edges[edge].insts)?;
        let (from, needs) = (cfg.edges[edge].from, self.work.take_all());
        if !cfg.nodes[self.node].is_pad {
            needs.into_iter().for_each(|(need, reader)| self.wait_at(from, need, reader));
        } else if !needs.is_empty() {
            self.schedule(from);
            self.work.unwinding[from].extend(needs);
        }
        Ok(())
    }

    fn wait_at(&mut self, node: Node, need: Need, reader: Reader) {
        self.schedule(node);
        self.work.waiting[node].push((need, reader));
    }

    /// Sees to it that a node which is about to get needs is visited.
    fn schedule(&mut self, node: Node) {
        if self.work.waiting[node].is_empty() && self.work.unwinding[node].is_empty() {
            if node >= self.node {
                self.work.next_sweep.push(node);
            } else if !self.is_first_sweep {
                self.work.sweep.push(node);
            }
        }
    }

    fn pass_through(&mut self, insts: Span) -> Result<()> {
        let mir = self.subject.code.mir;
        for index in insts.range().rev() {
            let (inst, operands) = (mir.insts[index], mir.operands_of(mir.insts[index]));
            if operands.iter().any(|operand| operand.role == Role::Unwinds) {
                let needs = std::mem::take(&mut self.work.unwinding[self.node]);
                needs.into_iter().for_each(|(need, reader)| self.work.add(need, reader));
            }
            if self.subject.transfer(inst).is_some() {
                self.follow_move(inst)?;
            } else {
                operands
                    .iter()
                    .filter(|operand| operand.role.is_def())
                    .try_for_each(|&result| self.meet(inst, result))?;
            }
            if let Some(unit) = registers_of(self.subject.destroyed(inst) & self.work.needed_units).next() {
                let (need, reader) = self.work.current[unit.index()][0];
                return Err(self.blame(need, reader, inst, "destroys it"));
            }
            if self.is_first_sweep && self.subject.transfer(inst).is_none() {
                for &input in operands.iter().filter(|operand| operand.role < Role::Argument) {
                    self.parts(input).for_each(|need| self.work.add(need, Reader::Inst(index as u32)));
                }
            }
        }
        Ok(())
    }

    /// Takes the needs of the places that a result is written to. Each comes with the part that lands on it.
    fn overwritten(&mut self, result: Operand) -> Vec<(Need, Reader, Option<Need>)> {
        let mut all = Vec::new();
        for place in self.parts(result).map(|part| part.place) {
            for (need, reader) in self.work.take(place) {
                all.push((
                    need,
                    reader,
                    self.parts(result).find(|part| (part.place, part.piece) == (place, need.piece)),
                ));
            }
        }
        all
    }

    fn meet(&mut self, inst: MachineInst, result: Operand) -> Result<()> {
        for (need, reader, written) in self.overwritten(result) {
            if written.is_none_or(|written| (written.value, written.part) != (need.value, need.part)) {
                return Err(self.blame(need, reader, inst, "overwrites it"));
            }
        }
        Ok(())
    }

    fn follow_move(&mut self, inst: MachineInst) -> Result<()> {
        let operands = self.subject.code.mir.operands_of(inst);
        let width = self.subject.transfer(inst).map_or(0, |(_, ty)| ty.bits() / self.parts(operands[0]).count() as u32);
        for (need, reader, written) in self.overwritten(operands[0]) {
            let source = written.and_then(|written| self.parts(operands[1]).nth(written.part.into()));
            let Some(Need { place, piece, .. }) = source.filter(|_| width >= need.bits.into()) else {
                return Err(self.blame(need, reader, inst, "is too narrow"));
            };
            self.work.add(Need { place, piece, ..need }, reader);
        }
        Ok(())
    }

    #[cold]
    fn blame(&self, need: Need, reader: Reader, culprit: MachineInst, deed: &str) -> Error {
        self.fault(need, reader, format!("`{}` in or before {} {deed}", self.subject.code.inst(culprit), self.node))
    }

    #[cold]
    fn fault(&self, need: Need, reader: Reader, cause: String) -> Error {
        let what = format_args!("does not get {}: {cause}", need.value);
        match reader {
            Reader::Inst(index) => self.subject.fault(self.subject.code.mir.insts[index as usize], what),
            Reader::Phi(phi) => Error::internal(format_args!("register allocation is wrong: the phi {phi} {what}")),
        }
    }
}
