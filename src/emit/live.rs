//! Which registers are live on entry to each block of an allocated function.

use crate::analyze::{Cfg, EdgeId, Node};
use crate::index::{IdVec, Span};
use crate::mir::{MachineFunction, Operand, Role};
use crate::target::{FormId, Machine};

/// What a run of instructions does to a set of live units, seen from its end.
#[derive(Clone, Copy, Default)]
struct Effect {
    read: u64,
    written: u64,
}

impl Effect {
    fn before(self, after: u64) -> u64 {
        after & !self.written | self.read
    }
}

/// The units that are read before they are written, from the start of each block. Parameters are live at the entry.
pub(super) fn live_units(machine: &Machine, cfg: &Cfg, mir: &MachineFunction) -> IdVec<Node, u64> {
    let units = |operand: &Operand| match operand.reg.is_some() {
        true => machine.shape_of(mir.registers[operand.vreg()].ty).units[operand.reg.index()],
        false => 0,
    };
    let effect_of = |insts: Span| {
        let insts = mir.insts[insts.range()].iter().rev().filter(|inst| inst.form != FormId::ENTRY);
        insts.fold(Effect::default(), |later, &inst| {
            let of_role = |wanted: fn(Role) -> bool| {
                let operands = mir.operands_of(inst).iter().filter(|operand| wanted(operand.role));
                operands.fold(0, |all, operand| all | units(operand))
            };
            let own = Effect { read: of_role(Role::is_register_use), written: of_role(Role::is_def) };
            Effect { read: own.before(later.read), written: own.written | later.written }
        })
    };
    // Nothing writes the register of a phi whose input is undefined.
    let of_edge = |edge: EdgeId| {
        let phis = &mir.operands[mir.blocks[cfg.edges[edge].to].phi_operands()];
        let pairs = phis.iter().zip(&mir.operands[mir.edges[edge].arguments as usize..]);
        let effect = effect_of(mir.edges[edge].insts);
        let undefined = pairs.filter(|(_, input)| input.role == Role::Undefined);
        Effect { written: undefined.fold(effect.written, |all, (phi, _)| all | units(phi)), ..effect }
    };
    let (mut blocks, mut edges, mut live) =
        (IdVec::<Node, _>::default(), IdVec::<EdgeId, _>::default(), IdVec::default());
    blocks.extend(mir.blocks.iter().map(|block| effect_of(block.insts)));
    edges.extend(cfg.edges.ids().map(of_edge));
    live.extend(blocks.iter().map(|effect| effect.read));
    // A set only grows, so a block comes back at most once for each unit.
    let mut changed: Vec<_> = cfg.nodes.ids().collect();
    while let Some(node) = changed.pop() {
        for &edge in cfg.predecessors(node) {
            let from = cfg.edges[edge].from;
            let added = blocks[from].before(edges[edge].before(live[node])) & !live[from];
            live[from] |= added;
            changed.extend((added != 0).then_some(from));
        }
    }
    live
}
