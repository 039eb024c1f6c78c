//! Draws what each register holds, as bars beside the lines of the allocated function.
//!
//! The allocator keeps no such record, so it is found from the operands: a register holds a value from where it is
//! written to where it is last read. Each line has an upper half, before its instruction, and a lower half.

use super::escape;
use super::links::Links;
use crate::analyze::EdgeId;
use crate::mir::{Line, Listing, MachineInst, Operand, Role, VReg};
use crate::target::{Machine, Reg, registers_of};

/// The value that is still needed in each unit.
type Contents = [VReg; 64];
const EMPTY: Contents = [VReg::NONE; 64];

struct Flow<'a> {
    listing: Listing<'a>,
    /// For each node, after its phis.
    entries: Vec<Contents>,
}

impl Flow<'_> {
    fn put(&self, contents: &mut Contents, operand: Operand, value: VReg) {
        if operand.reg.is_some() {
            let shape = self.listing.machine.shape_of(self.listing.mir.registers[operand.vreg()].ty);
            registers_of(shape.units[operand.reg.index()]).for_each(|unit| contents[unit.index()] = value);
        }
    }

    /// Takes `live` from after an instruction to before it, and gives the halves of its line.
    fn pass_over(&self, inst: MachineInst, live: &mut Contents) -> [Contents; 2] {
        let (operands, mut after) = (self.listing.mir.operands_of(inst), *live);
        for &operand in operands.iter().filter(|operand| operand.role.is_def()) {
            self.put(&mut after, operand, operand.vreg());
            self.put(live, operand, VReg::NONE);
        }
        for &operand in operands.iter().filter(|operand| operand.role.is_register_use()) {
            self.put(live, operand, operand.vreg());
        }
        [*live, after]
    }

    /// What the end of an edge needs: the target's entry, with each phi under the name of its input.
    fn end_of(&self, edge: EdgeId) -> Contents {
        let (mir, to) = (self.listing.mir, self.listing.cfg.edges[edge].to);
        let mut live = self.entries[to.0 as usize];
        let inputs = &mir.operands[mir.edges[edge].arguments as usize..];
        for (&phi, input) in mir.operands[mir.blocks[to].phi_operands()].iter().zip(inputs) {
            self.put(&mut live, phi, if input.role == Role::Undefined { VReg::NONE } else { input.vreg() });
        }
        live
    }

    /// Goes backward over the lines once, and gives their halves, the last line first.
    fn sweep(&mut self, lines: &[Line]) -> Vec<[Contents; 2]> {
        let (mut halves, mut live) = (Vec::new(), EMPTY);
        for part in lines.chunk_by(|_, next| matches!(next, Line::EdgeInst(_))).rev() {
            match part[0] {
                Line::Inst(inst) => halves.push(self.pass_over(inst, &mut live)),
                Line::Block(node) => {
                    halves.push([EMPTY, live]);
                    merge(&mut self.entries[node.0 as usize], &std::mem::replace(&mut live, EMPTY));
                }
                Line::Edge(edge) => {
                    let mut on_edge = self.end_of(edge);
                    for line in part.iter().rev() {
                        halves.push(match *line {
                            Line::EdgeInst(inst) => self.pass_over(inst, &mut on_edge),
                            _ => [on_edge; 2],
                        });
                    }
                    merge(&mut live, &on_edge);
                    // What a later edge of the block needs stays in its register meanwhile.
                    halves.last_mut().into_iter().for_each(|line| *line = [live; 2]);
                }
                _ => halves.push([EMPTY; 2]),
            }
        }
        halves
    }
}

fn merge(known: &mut Contents, more: &Contents) {
    known.iter_mut().zip(more).filter(|(known, _)| **known == VReg::NONE).for_each(|(known, &more)| *known = more);
}

/// The name of the first register that starts at this unit, by preference one that has no other.
fn unit_name(machine: &Machine, unit: Reg) -> &'static str {
    let named = machine.views.iter().filter_map(|view| {
        let shape = &machine.shapes[usize::from(view.shape)];
        let name =
            view.names.get(usize::from(shape.numbers[unit.index()])).filter(|_| shape.units[unit.index()] != 0)?;
        Some((shape.units[unit.index()] != unit.bit(), *name))
    });
    named.min_by_key(|named| named.0).map_or("", |named| named.1.trim_start_matches(|c: char| !c.is_alphanumeric()))
}

pub fn draw(listing: Listing<'_>, lines: &[Line], links: &Links<'_>) -> String {
    let mut flow = Flow { listing, entries: vec![EMPTY; listing.cfg.nodes.len()] };
    let halves: Vec<Contents> = loop {
        let (known, halves) = (flow.entries.clone(), flow.sweep(lines));
        if known == flow.entries {
            break halves.into_iter().rev().flatten().collect();
        }
    };
    let is_used = |unit: &Reg| halves.iter().any(|half| half[unit.index()] != VReg::NONE);
    let units: Vec<_> = registers_of(u64::MAX).filter(is_used).collect();
    let (mut names, mut bars) = (String::new(), String::new());
    for (column, &unit) in units.iter().enumerate() {
        let (name, mut y) = (escape(unit_name(listing.machine, unit)), 0);
        names += &format!("<span>{name}</span>");
        for run in halves.chunk_by(|a, b| a[unit.index()] == b[unit.index()]) {
            let (vreg, height) = (run[0][unit.index()], run.len());
            if vreg != VReg::NONE {
                // Steps of the golden angle keep neighbouring registers' colours apart.
                let (keys, hue) = (links.of_register(vreg), u64::from(vreg.0) * 137 % 360);
                bars += &format!(
                    r#"<rect data-keys="{keys}" x="{column}.15" y="{y}" width=".7" height="{height}" style="--hue:{hue}"><title>{vreg} in {name}</title></rect>"#
                );
            }
            y += height;
        }
    }
    let (columns, rows) = (units.len(), lines.len());
    format!(
        r#"<div class="names">{names}</div><svg class="registers" style="--columns:{columns};--rows:{rows}" viewBox="0 0 {columns} {}" preserveAspectRatio="none">{bars}</svg>"#,
        2 * rows,
    )
}
