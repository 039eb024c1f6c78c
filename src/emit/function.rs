//! Emits one function: its blocks in order, the jumps between them, and the code on their edges.

use super::assembly::{ModuleDefinitions, Statements};
use super::branches::Branches;
use super::frame::Frame;
use super::handlers::{CallRanges, settle_ranges};
use super::layout::Layout;
use super::text::Names;
use super::unwind::Rows;
use super::{Address, Code, Emitted, Emitter, Fields, Lines, LocalData, UnwindStep};
use crate::analyze::{Cfg, EdgeId, Node};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{Function, SlotId, Symbol, SymbolId};
use crate::mir::{Exit, MachineFunction, MachineInst, Operand, Role};
use crate::options::{Level, Output};
use crate::pipeline::Session;
use crate::target::{Features, FormId, FormTraits, Machine, Reg};

/// A block that ends in an indirect jump is copied into its predecessors if it has at most this many instructions.
/// Each copy is then predicted by itself, which is what interpreters live on.
const MAX_COPIED_DISPATCH: usize = 12;
/// A loop is aligned if it runs this many times for each call of the function.
const ALIGNED_LOOP_FREQUENCY: f32 = 6.0;

/// The emitter's working memory.
#[derive(Default)]
pub struct Workspace {
    frame: Frame,
    layout: Layout,
    branches: Branches,
    bytes: Vec<u8>,
    /// Edges whose code is yet to be emitted, away from both their blocks.
    detours: Vec<EdgeId>,
    definitions: ModuleDefinitions,
    /// If it is wanted: what the last function's code consists of.
    pub emitted: Option<Vec<Emitted>>,
}

pub(super) struct Writer<'a> {
    pub machine: &'static Machine,
    pub mir: &'a MachineFunction,
    pub frame: &'a Frame,
    pub emitter: Emitter<'a>,
    /// How far the arguments of a call have lowered the stack pointer.
    pub pending: i64,
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub layout: &'a Layout,
    detours: &'a mut Vec<EdgeId>,
    pub rows: Rows,
    pub calls: CallRanges,
    /// If indirect branches must land on marks: the labels that get one, in order.
    pub marked_labels: Option<Vec<u32>>,
    pub statements: Statements<'a>,
    optimizes_speed: bool,
}

impl Workspace {
    pub fn run(
        &mut self,
        session: Session<'_>,
        features: Features,
        function: &Function,
        cfg: &Cfg,
        mir: &mut MachineFunction,
    ) -> Result<Code> {
        let (machine, is_text) = (session.machine, session.options.output == Output::Assembly);
        self.frame.lay_out(machine, mir)?;
        self.layout.plan(cfg, mir);
        let mut data = std::mem::take(&mut mir.data);
        let mut emitter = Emitter::new(machine, features);
        (emitter.out, emitter.branches) = (std::mem::take(&mut self.bytes), std::mem::take(&mut self.branches));
        emitter.out.clear();
        emitter.branches.reset(cfg.nodes.len() + cfg.edges.len());
        emitter.names = is_text.then_some(Names { module: session.module, function: function.id });
        emitter.trace = (self.emitted.is_some() || !function.source.is_empty()).then(Box::default);
        self.detours.clear();
        let mut writer = Writer {
            machine,
            mir,
            frame: &self.frame,
            emitter,
            pending: 0,
            function,
            cfg,
            layout: &self.layout,
            detours: &mut self.detours,
            rows: Rows::new(function, machine.object.unwind_format),
            calls: CallRanges::default(),
            marked_labels: session.module.protection.branches.then(Vec::new),
            statements: Statements::new(session.module, &mut self.definitions),
            optimizes_speed: session.options.level == Level::O2 && !function.attributes.optimize_size,
        };
        if is_text && session.options.verbose {
            writer.start_notes(session.module);
        }
        writer.body()?;
        writer.retarget(&mut data);
        let exported = function
            .exported_blocks
            .iter()
            .map(|&block| (block, writer.final_label(cfg.address_label(function, block))));
        let mut code = Code { exported_blocks: exported.collect(), data, features, ..Code::default() };
        writer.add_handlers(&mut code);
        let Writer { mut emitter, mut rows, statements, .. } = writer;
        let trace = emitter.trace.take();
        code.align_log2 = if function.attributes.optimize_size {
            machine.object.code_fill.len().ilog2()
        } else {
            machine.function_align.ilog2()
        } as u8;
        if is_text {
            code.bytes = emitter.out.clone();
            code.slots = emitter.notes.take().map(|notes| notes.slots).unwrap_or_default();
        } else {
            code.bytes = emitter.assemble(rows.all());
            let names_label = |symbol: Symbol| matches!(symbol, Symbol::Label(_));
            if !code.exported_blocks.is_empty()
                || code.data.iter().any(|data| !data.references.is_empty())
                || emitter.relocations.iter().any(|entry| names_label(entry.symbol))
            {
                code.labels = emitter.branches.label_offsets();
            }
            code.handlers.inspect(|handlers| settle_ranges(&mut code.data[handlers.table as usize], &code.labels));
            code.data_ranges = emitter.data_ranges();
            code.relocations = std::mem::take(&mut emitter.relocations);
        }
        statements.give_to(&mut code, &emitter)?;
        if let Some(trace) = trace {
            let emitted = trace.finish(&emitter.branches, code.bytes.len());
            let lines = || Box::new(Lines::new(machine, function, cfg, &trace, &emitted));
            code.lines = (!function.source.is_empty()).then(lines);
            self.emitted = self.emitted.is_some().then_some(emitted);
        }
        rows.give_to(&mut code);
        (self.bytes, self.branches) = (emitter.out, emitter.branches);
        match emitter.misfit {
            Some(form) if machine.form(form).is(FormTraits::UNSERVED) => Err(Error::unsupported(format_args!(
                "code that needs {}, which no instruction of {} serves",
                machine.form(form).name,
                machine.name
            ))),
            Some(form) => Err(Error::internal(format_args!(
                "an operand does not fit the encoding of `{}`",
                machine.form(form).name
            ))),
            None => Ok(code),
        }
    }
}

impl Writer<'_> {
    fn body(&mut self) -> Result<()> {
        self.check_probes()?;
        self.start_unwinding();
        // The entry has no predecessor, so its label only stands for the addresses of unreachable blocks.
        self.emitter.bind(0);
        self.start_marks()?;
        self.prologue();
        self.end_prologue()?;
        let (order, hot) = (&self.layout.order, self.layout.hot);
        for (index, &node) in order.iter().enumerate() {
            let ends_part = index + 1 == hot || index + 1 == order.len();
            self.block(node, order.get(index + 1).copied().filter(|&next| !ends_part && self.lead_in(next).is_none()));
            if ends_part {
                self.flush_detours();
            }
        }
        if self.function.exceptions.personality.is_some() {
            self.end_call_ranges();
        }
        self.end_unwinding();
        Ok(())
    }

    fn block(&mut self, node: Node, next: Option<Node>) {
        let (cfg, block) = (self.cfg, &self.mir.blocks[node]);
        let is_hot_loop = cfg.loop_of(node).is_some_and(|inner| inner.header == node && inner.is_innermost)
            && cfg.nodes[node].frequency >= ALIGNED_LOOP_FREQUENCY;
        let lead_in = self.lead_in(node);
        if is_hot_loop && self.optimizes_speed && self.machine.loop_align > 1 && !cfg.nodes[node].is_cold {
            self.emitter.align(self.machine.loop_align);
        }
        if let Some(edge) = lead_in {
            self.emitter.bind(cfg.edge_label(edge).into());
            self.begin_stretch(cfg.edges[edge].from);
            self.insts(self.mir.edges[edge].insts);
        }
        if node != Node(0) {
            self.bind_and_mark(node.0);
        }
        self.begin_stretch(node);
        if self.is_verbose() {
            self.describe_block(node);
        }
        let first_edge = EdgeId(cfg.nodes[node].successors.start);
        if block.exit == Exit::Branch {
            self.insts(Span { end: block.insts.end - 1, ..block.insts });
            return self.branch(self.mir.insts[block.insts.end as usize - 1], first_edge, next);
        }
        self.insts(block.insts);
        match block.exit {
            Exit::Jump => {
                if self.function.op(self.function.terminator(cfg.nodes[node].block)) == crate::ir::Op::IndirectBranch
                    && self.has_code(first_edge)
                {
                    self.emitter.bind(cfg.edge_label(first_edge).into());
                }
                self.follow(first_edge, next);
            }
            Exit::Invoke => self.follow(first_edge, next),
            Exit::Indirect => {
                self.detours.extend(cfg.successors(node).filter(|&edge| !self.mir.edges[edge].insts.is_empty()))
            }
            _ => {}
        }
        if !matches!(block.exit, Exit::Jump | Exit::Invoke) {
            self.emitter.write_pool();
        }
    }

    /// The edge whose code goes right before a node: the conditional branch that closes its loop. The loop is then
    /// entered by a jump, and runs without one.
    fn lead_in(&self, node: Node) -> Option<EdgeId> {
        let cfg = self.cfg;
        let edge = *cfg.predecessors(node).last().filter(|_| self.optimizes_speed && cfg.is_header(node))?;
        let is_hot = cfg.edges[edge].frequency > 0.5 * cfg.nodes[node].frequency;
        (is_hot && self.has_code(edge) && self.mir.blocks[cfg.edges[edge].from].exit == Exit::Branch).then_some(edge)
    }

    /// Whether an edge's code, if a branch takes it, lies away from both its blocks.
    fn is_detour(&self, edge: EdgeId) -> bool {
        self.has_code(edge) && self.lead_in(self.cfg.edges[edge].to) != Some(edge)
    }

    pub(super) fn has_code(&self, edge: EdgeId) -> bool {
        !self.mir.edges[edge].insts.is_empty()
    }

    pub(super) fn target(&self, edge: EdgeId) -> Node {
        self.layout.landing(self.cfg.edges[edge].to)
    }

    /// The label to jump to in order to take an edge.
    pub(super) fn entry_of(&self, edge: EdgeId) -> u32 {
        if self.has_code(edge) { self.cfg.edge_label(edge) } else { self.target(edge).0 }
    }

    /// The label that is bound in the code for one that selection named.
    fn final_label(&self, label: u32) -> u32 {
        match label.checked_sub(self.cfg.nodes.len() as u32) {
            Some(edge) => self.entry_of(EdgeId(edge)),
            None => self.layout.landing(Node(label)).0,
        }
    }

    fn final_symbol(&self, symbol: Symbol) -> Symbol {
        if let Symbol::Label(label) = symbol { Symbol::Label(self.final_label(label)) } else { symbol }
    }

    fn retarget(&self, data: &mut [LocalData]) {
        data.iter_mut()
            .flat_map(|data| &mut data.references)
            .for_each(|entry| entry.target = self.final_symbol(entry.target));
    }

    /// Emits an edge's code, and gets to its target.
    pub(super) fn follow(&mut self, edge: EdgeId, next: Option<Node>) {
        self.begin_stretch(self.cfg.edges[edge].from);
        self.insts(self.mir.edges[edge].insts);
        let target = self.target(edge);
        let block = &self.mir.blocks[target];
        if Some(target) == next {
            return;
        }
        let is_dispatch = block.exit == Exit::Indirect && block.insts.len() <= MAX_COPIED_DISPATCH;
        let is_return = block.exit == Exit::Nowhere && block.insts.len() == 1 && self.frame.is_empty(self.machine);
        // Inline assembly may have labels, which a copy would define again.
        let may_copy = self.optimizes_speed && self.mir.statements.is_empty();
        if (is_dispatch || is_return) && may_copy && !self.cfg.nodes[self.cfg.edges[edge].from].is_cold {
            self.insts(block.insts);
        } else {
            self.emitter.inst(self.machine.hooks.jump, &[target.0.into()]);
        }
        self.emitter.write_pool();
    }

    /// Branches along one edge and falls along the other: the one that leads to the next block, unless that would
    /// send the likelier edge round by a detour.
    fn branch(&mut self, inst: MachineInst, first: EdgeId, next: Option<Node>) {
        self.emitter.check_pool();
        let second = EdgeId(first.0 + 1);
        let cost = |taken: EdgeId, fallen: EdgeId| {
            let frequency = |edge: EdgeId| self.cfg.edges[edge].frequency;
            let jumps_after = Some(self.target(fallen)) != next;
            frequency(taken) * if self.is_detour(taken) { 2.1 } else { 1.0 }
                + if jumps_after { 1.1 * frequency(fallen) + 0.1 * frequency(taken) } else { 0.0 }
        };
        let inverts = self.machine.form(inst.form).inverts.filter(|_| cost(second, first) < cost(first, second));
        let (taken, fallen) = if inverts.is_some() { (second, first) } else { (first, second) };
        if self.is_verbose() {
            self.describe_inst(inst);
        }
        self.emitter.attribute_to(Some(inst));
        let mut fields = self.fields(inst);
        if let Some((operand, bits)) = inverts {
            fields[usize::from(operand)] ^= i64::from(bits);
        }
        if let Some(label) = self.mir.operands_of(inst).iter().position(|operand| operand.role == Role::Label) {
            fields[label] = self.entry_of(taken).into();
        }
        self.emitter.emit(inst.form, &fields);
        self.detours.extend(self.is_detour(taken).then_some(taken));
        self.follow(fallen, next);
    }

    fn flush_detours(&mut self) {
        for index in 0..self.detours.len() {
            self.bind_and_mark(self.cfg.edge_label(self.detours[index]));
            if self.is_verbose() {
                self.describe_edge(self.detours[index]);
            }
            self.follow(self.detours[index], None);
        }
        self.detours.clear();
    }

    fn insts(&mut self, insts: Span) {
        for &inst in &self.mir.insts[insts.range()] {
            self.emitter.check_pool();
            if self.is_verbose() {
                self.describe_inst(inst);
            }
            self.emitter.attribute_to(Some(inst));
            if inst.form.0 < FormId::FIRST_OF_TARGET {
                self.core_inst(inst);
                continue;
            }
            let form = self.machine.form(inst.form);
            if form.is(FormTraits::CALLS) && self.function.exceptions.personality.is_some() {
                self.note_call(inst);
            }
            let leaves_frame = form.is(FormTraits::RETURNS) && !self.frame.is_empty(self.machine);
            if leaves_frame {
                self.unwind(UnwindStep::RememberState);
            }
            if !(leaves_frame && self.epilogue(form.operands.is_empty())) {
                let fields = self.fields(inst);
                self.emitter.emit(inst.form, &fields);
            }
            if form.is(FormTraits::CALLS) {
                self.emitter.scratch = None;
            }
            if leaves_frame {
                self.unwind(UnwindStep::RestoreState);
            } else if form.is(FormTraits::PUSHES) {
                self.note_stack_change(-i64::from(self.machine.word.bytes()));
            } else if form.is(FormTraits::CALLS)
                && let Some(freed) = self.mir.operands_of(inst).last().filter(|operand| operand.role == Role::Frees)
            {
                self.note_stack_change(freed.value.into());
            }
            if form.is(FormTraits::CALLS) {
                self.mark_second_return(inst.origin);
            }
        }
        self.emitter.attribute_to(None);
    }

    /// Resolves an instruction's operands to its fields and the emitter's address.
    #[inline]
    fn fields(&mut self, inst: MachineInst) -> Fields {
        let (specs, operands) = (self.machine.form(inst.form).operands, self.mir.operands_of(inst));
        let (mut fields, mut address) = (Fields::default(), Address::default());
        for ((field, spec), &operand) in fields.iter_mut().zip(specs).zip(operands) {
            *field = match operand.role {
                Role::Immediate | Role::WideImmediate => self.mir.number(operand),
                Role::Address => {
                    (address.offset, address.shift) = ((operand.value as i32).into(), operand.detail);
                    operands[specs.len()..].iter().for_each(|&part| self.address_part(part, &mut address));
                    self.emitter.address = address;
                    if self.machine.scratch_register.is_some() && operands.iter().any(|part| part.role == Role::Slot) {
                        self.bring_in_reach(spec.address);
                    }
                    -1
                }
                Role::UseMemory | Role::MemoryDef => self.address_spilled(operand, spec.address),
                _ => self.machine.shapes[usize::from(spec.shape)].numbers[operand.reg.index()].into(),
            };
        }
        fields
    }

    #[inline]
    fn address_part(&self, part: Operand, address: &mut Address) {
        match part.role {
            Role::Base => address.base = Some(self.word_number(part.reg)),
            Role::Index => address.index = Some(self.word_number(part.reg)),
            Role::Slot => self.resolve_slot(SlotId(part.value), address),
            Role::Symbol => address.symbol = Some(self.final_symbol(self.function.resolve(SymbolId(part.value)))),
            _ => {}
        }
    }

    /// Makes a value's slot the emitter's address. Gives the field that stands for memory.
    pub(super) fn address_spilled(&mut self, operand: Operand, kind: u8) -> i64 {
        let mut address = Address::default();
        self.resolve_slot(self.mir.registers[operand.vreg()].slot, &mut address);
        self.emitter.address = address;
        self.bring_in_reach(kind);
        -1
    }

    fn core_inst(&mut self, inst: MachineInst) {
        let (machine, operands) = (self.machine, self.mir.operands_of(inst));
        let ty = |operand: usize| self.mir.registers[operands[operand].vreg()].ty;
        let number = |operand: usize| i64::from(machine.number_of(operands[operand].reg, ty(operand)));
        let (form, fields) = match inst.form {
            FormId::MOVE => (machine.type_info(ty(0)).copy, [number(0), number(1)]),
            FormId::SPILL => (machine.type_info(ty(0)).spill, [-1, number(1)]),
            FormId::RELOAD => (machine.type_info(ty(1)).reload, [number(0), -1]),
            FormId::READ_REGISTER => return self.copy_word(operands[0].reg, Reg(operands[1].value as u8)),
            FormId::WRITE_REGISTER => {
                self.emitter.scratch = None;
                return self.copy_word(Reg(operands[1].value as u8), operands[0].reg);
            }
            FormId::ASSEMBLY if operands.first().is_some_and(|first| first.role == Role::Immediate) => {
                return self.inline_assembly(inst);
            }
            FormId::ADJUST_STACK => return self.adjust_for_call(self.mir.number(operands[0])),
            _ => return,
        };
        if let Some(memory) = fields.iter().position(|&field| field < 0) {
            self.address_spilled(operands[memory], machine.form(form).operands[memory].address);
        }
        self.emitter.inst(form, &fields);
    }
}
