//! What `-asm-verbose` adds to a function's text: comments, and symbols for stack slots.
//!
//! It only reads the allocated function. A slot's terms are worked out from the resolved address, so they add up to
//! the offset that plain text has. The symbols are left as holes, since only the module's writer can make them unique.

use std::fmt::{Display, from_fn};
use std::io::Write;

use super::function::Writer;
use super::live::live_units;
use super::{Emitter, SlotSymbol, SlotSymbols};
use crate::analyze::{EdgeId, Node};
use crate::index::{Id, IdVec};
use crate::ir::{Module, Op, SlotId, Symbol, Type, Value};
use crate::mir::{MachineInst, Role, SlotKind};
use crate::target::{FormId, registers_of};

/// How far an instruction's operands are searched for those that were folded into it.
const MAX_FOLDED_DEPTH: usize = 3;

/// The slot that an address lies in, and how much of its offset is a pending adjustment of the stack pointer.
#[derive(Clone, Copy, Debug)]
pub struct SlotTerms {
    pub slot: SlotId,
    pub pending: i32,
}

pub(super) struct Notes<'a> {
    module: &'a Module,
    pub slots: SlotSymbols,
    live: IdVec<Node, u64>,
    /// Among the blocks that are emitted.
    predecessors: IdVec<Node, Vec<Node>>,
    /// Whether some machine instruction comes from the value.
    has_code: IdVec<Value, bool>,
    /// The IR instruction that was last shown.
    origin: Value,
    /// What goes at the end of the next instruction's line.
    remark: String,
    /// The next line starts to compute an address, and has not named its slot yet.
    owes_slot: bool,
}

impl Emitter<'_> {
    /// Writes the address's offset as a sum around its slot's symbol. Gives whether it did.
    pub(super) fn slot_displacement(&mut self) -> bool {
        let (Some(notes), Some(SlotTerms { slot, pending })) = (&mut self.notes, self.address.slot) else {
            return false;
        };
        let within = self.address.offset - notes.slots.symbols[slot].offset - i64::from(pending);
        if pending != 0 {
            _ = write!(self.out, "{pending}+");
        }
        notes.owes_slot = false;
        notes.slots.mentions.push((self.out.len() as u32, slot));
        if within != 0 {
            _ = write!(self.out, "{within:+}");
        }
        true
    }

    /// A slot's address may be computed by plain arithmetic. Writes a number in that by the slot's terms, if it is
    /// the whole offset. Gives whether it did.
    pub(super) fn spell_slot_offset(&mut self, number: i64) -> bool {
        if !self.owes_slot() || number.unsigned_abs() != self.address.offset.unsigned_abs() {
            return false;
        }
        let (open, close) = if number == self.address.offset { ("", "") } else { ("-(", ")") };
        self.text(open);
        self.slot_displacement();
        self.text(close);
        true
    }

    fn owes_slot(&self) -> bool {
        self.address.names_slot() && self.notes.as_ref().is_some_and(|notes| notes.owes_slot)
    }

    /// Ends an instruction's line.
    pub(super) fn end_line(&mut self) {
        if self.owes_slot() {
            self.comment("address of ");
            self.slot_displacement();
        }
        if let Some(notes) = self.notes.as_mut().filter(|notes| !notes.remark.is_empty()) {
            _ = write!(self.out, "\t{} {}", self.machine.object.comment, std::mem::take(&mut notes.remark));
        }
        self.out.push(b'\n');
    }

    /// Starts a line that holds only a comment. The text must have no line break.
    fn comment(&mut self, text: impl Display) {
        _ = write!(self.out, "\t{} {text}", self.machine.object.comment);
    }
}

impl<'a> Writer<'a> {
    #[inline]
    pub(super) fn is_verbose(&self) -> bool {
        crate::built::HAS_TEXT && self.emitter.notes.is_some()
    }

    #[cold]
    pub(super) fn start_notes(&mut self, module: &'a Module) {
        let (mut predecessors, mut has_code) = (IdVec::<Node, Vec<Node>>::default(), IdVec::default());
        predecessors.reset(self.cfg.nodes.len(), Vec::new());
        for node in self.cfg.nodes.ids().filter(|&node| self.layout.landing(node) == node) {
            for edge in self.cfg.successors(node) {
                let list = &mut predecessors[self.layout.landing(self.cfg.edges[edge].to)];
                list.extend((list.last() != Some(&node)).then_some(node));
            }
        }
        has_code.reset(self.function.insts.len(), false);
        self.mir.insts.iter().filter(|inst| inst.origin != Value::NONE).for_each(|inst| has_code[inst.origin] = true);
        let slots = SlotSymbols { symbols: self.slot_symbols(), mentions: Vec::new() };
        let (live, origin, remark) = (live_units(self.machine, self.cfg, self.mir), Value::NONE, String::new());
        self.emitter.notes =
            Some(Box::new(Notes { module, slots, live, predecessors, has_code, origin, remark, owes_slot: false }));
    }

    /// A slot that several values share is named after the first that has a name.
    fn slot_symbols(&self) -> IdVec<SlotId, SlotSymbol> {
        let (function, mut names) = (self.function, vec![None; self.mir.slots.len()]);
        let locals = function.value_names.iter().filter(|(value, _)| function.op(*value) == Op::Slot);
        let locals = locals.map(|&(value, _)| (function.insts[value].slot(), value));
        for (slot, value) in locals.chain(self.mir.registers.iter().map(|register| (register.slot, register.source))) {
            if let Some(name @ None) = names.get_mut(slot.index()) {
                *name = function.value_name(value);
            }
        }
        let mut symbols = IdVec::default();
        symbols.extend(self.mir.slots.ids().zip(names).map(|(slot, name)| {
            let letter = |&byte: &u8| if byte.is_ascii_alphanumeric() || byte == b'.' { byte.into() } else { '_' };
            let name = match (name, self.mir.slots[slot].kind) {
                (Some(name), _) => name.iter().map(letter).collect(),
                (None, SlotKind::Spill) => format!("spill{}", slot.0),
                (None, SlotKind::Incoming(offset)) => format!("incoming{offset}"),
                (None, SlotKind::Outgoing) => "outgoing".into(),
                (None, _) => slot.to_string(),
            };
            SlotSymbol { name, offset: self.frame.offset_of(slot) }
        }));
        symbols
    }

    /// Says where control comes from at a block's label, and in which loop and with which registers.
    #[cold]
    pub(super) fn describe_block(&mut self, node: Node) {
        let Some(notes) = &mut self.emitter.notes else { return };
        let (predecessors, live) = (std::mem::take(&mut notes.predecessors[node]), notes.live[node]);
        notes.origin = Value::NONE;
        self.emitter.comment(format_args!("block {}, predecessors:", self.cfg.nodes[node].block));
        self.emitter.text(if predecessors.is_empty() { " none" } else { "" });
        for predecessor in predecessors {
            self.emitter.text(" ");
            self.emitter.symbol(Symbol::Label(predecessor.0));
        }
        let (depth, live) = (self.cfg.loop_of(node).map_or(0, |inner| inner.depth), self.register_names(live));
        self.emitter.text(&format!(", loop depth: {depth}, live: {live}\n"));
    }

    #[cold]
    pub(super) fn describe_edge(&mut self, edge: EdgeId) {
        self.emitter.comment("edge from ");
        self.emitter.symbol(Symbol::Label(self.cfg.edges[edge].from.0));
        self.emitter.text("\n");
    }

    /// Covers a set of units with the widest registers that lie within it.
    fn register_names(&self, mut units: u64) -> String {
        let (machine, mut names) = (self.machine, Vec::new());
        for ty in [machine.word, Type::V2I64, Type::F64, Type::F32].into_iter().filter(|&ty| machine.holds(ty)) {
            for register in registers_of(units) {
                let own = machine.shape_of(ty).units[register.index()];
                if own != 0 && own & !units == 0 {
                    units &= !own;
                    names.push(machine.name_of(register, ty));
                }
            }
        }
        if names.is_empty() { "none".into() } else { names.join(" ") }
    }

    /// Shows the IR behind an instruction if that is new, and marks what it spills or reloads.
    #[cold]
    pub(super) fn describe_inst(&mut self, inst: MachineInst) {
        let Some(notes) = self.emitter.notes.as_mut().filter(|_| inst.form != FormId::ENTRY) else { return };
        let printer = self.function.display(notes.module);
        let remarks = self.mir.operands_of(inst).iter().filter_map(|operand| {
            let what = match operand.role {
                Role::MemoryDef => "spill",
                Role::UseMemory => "reload",
                _ => return None,
            };
            let source = self.mir.registers[operand.vreg()].source;
            let value =
                from_fn(|f| if source == Value::NONE { Ok(()) } else { write!(f, " {}", printer.operand(source)) });
            Some(format!("{what}{value}"))
        });
        notes.remark = remarks.collect::<Vec<_>>().join(", ");
        let has_slot = self.mir.operands_of(inst).iter().any(|operand| operand.role == Role::Slot);
        notes.owes_slot = has_slot && inst.form == self.machine.hooks.address;
        // What the entry does for the whole function has any origin.
        let is_operation = |value| !self.function.is_constant(value) && self.function.op(value) != Op::Param;
        let is_new = std::mem::replace(&mut notes.origin, inst.origin) != inst.origin;
        if !is_new || inst.origin == Value::NONE || !is_operation(inst.origin) {
            return;
        }
        let is_folded = |value: Value| {
            is_operation(value) && !matches!(self.function.op(value), Op::Phi | Op::Result) && !notes.has_code[value]
        };
        let (mut shown, mut level) = (vec![inst.origin], 0..1);
        for _ in 0..MAX_FOLDED_DEPTH {
            for index in level.clone() {
                for &operand in self.function.operands(shown[index]) {
                    shown.extend((is_folded(operand) && !shown.contains(&operand)).then_some(operand));
                }
            }
            level = level.end..shown.len();
        }
        shown[1..].sort();
        shown.rotate_left(1);
        for value in shown {
            self.emitter.comment(printer.inst(value));
            self.emitter.text("\n");
        }
    }
}
