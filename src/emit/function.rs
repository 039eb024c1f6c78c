//! Emits one function: its blocks in order, the jumps between them, and the code on their edges.

use super::assembly::{ModuleDefinitions, Statements};
use super::branches::Branches;
use super::frame::Frame;
use super::handlers::{CallRanges, settle_ranges};
use super::layout::Layout;
use super::text::Names;
use super::unwind::Rows;
use super::{Code, Emitted, Emitter, Fields, Lines, LocalData, Relocation};
use crate::analyze::{Cfg, Edge, EdgeId, Node};
use crate::built::{HAS_TEXT, HAS_TRACES};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{Function, Symbol};
use crate::mir::{Exit, MachineFunction, MachineInst, Role};
use crate::options::{Level, Output};
use crate::pipeline::Session;
use crate::target::{Features, FormTraits, Machine};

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
    relocations: Vec<Relocation>,
    /// Edges whose code is yet to be emitted, away from both their blocks.
    detours: Vec<EdgeId>,
    definitions: ModuleDefinitions,
    /// If it is wanted: what the last function's code consists of.
    pub emitted: Option<Vec<Emitted>>,
}

/// An edge out of a branch.
#[derive(Clone, Copy)]
struct Way {
    edge: EdgeId,
    target: Node,
    frequency: f32,
    /// If the branch takes it, its code lies away from both its blocks.
    is_detour: bool,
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
    pub detours: &'a mut Vec<EdgeId>,
    /// What encodings call the registers that hold a word.
    pub word_numbers: &'static [u8; 64],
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
        let (machine, is_text) = (session.machine, HAS_TEXT && session.options.output == Output::Assembly);
        self.frame.lay_out(machine, mir)?;
        self.layout.plan(function, cfg, mir);
        let mut data = std::mem::take(&mut mir.data);
        let mut emitter = Emitter::new(machine, features);
        (emitter.out, emitter.branches) = (std::mem::take(&mut self.bytes), std::mem::take(&mut self.branches));
        emitter.out.clear();
        emitter.relocations = std::mem::take(&mut self.relocations);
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
            word_numbers: &machine.shape_of(machine.word).numbers,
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
        code.type_check = function.attributes.type_check;
        writer.add_handlers(&mut code);
        let Writer { mut emitter, mut rows, statements, .. } = writer;
        let trace = emitter.trace.take().filter(|_| HAS_TRACES);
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
            code.relocations = emitter.relocations.clone();
        }
        statements.give_to(&mut code, &emitter)?;
        if let Some(trace) = trace {
            let emitted = trace.finish(&emitter.branches, code.bytes.len());
            let lines = || Box::new(Lines::new(machine, function, cfg, &trace, &emitted));
            code.lines = (!function.source.is_empty()).then(lines);
            self.emitted = self.emitted.is_some().then_some(emitted);
        }
        rows.give_to(&mut code);
        emitter.relocations.clear();
        (self.bytes, self.branches, self.relocations) = (emitter.out, emitter.branches, emitter.relocations);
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
        let is_hot_loop = cfg.is_header(node)
            && cfg.loop_of(node).is_some_and(|inner| inner.is_innermost)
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
        // A jump, even one that goes nowhere, keeps the next label from having this block's address.
        let needs_jump = self.function.blocks[cfg.nodes[node].block].is_distinct;
        match block.exit {
            Exit::Jump | Exit::Invoke => self.follow(first_edge, next.filter(|_| !needs_jump)),
            Exit::Nowhere if needs_jump => self.emitter.inst(self.machine.hooks.jump, &[node.0.into()]),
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
    #[inline(always)]
    fn lead_in(&self, node: Node) -> Option<EdgeId> {
        let cfg = self.cfg;
        let edge = *(cfg.is_header(node) && self.optimizes_speed).then(|| cfg.predecessors(node).last())??;
        let is_hot = cfg.edges[edge].frequency > 0.5 * cfg.nodes[node].frequency;
        (is_hot && self.has_code(edge) && self.mir.blocks[cfg.edges[edge].from].exit == Exit::Branch).then_some(edge)
    }

    #[inline(always)]
    fn way(&self, edge: EdgeId) -> Way {
        let Edge { to, frequency, .. } = self.cfg.edges[edge];
        let is_detour = self.has_code(edge) && self.lead_in(to) != Some(edge);
        Way { edge, target: self.layout.landing(to), frequency, is_detour }
    }

    #[inline]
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

    pub(super) fn final_symbol(&self, symbol: Symbol) -> Symbol {
        if let Symbol::Label(label) = symbol { Symbol::Label(self.final_label(label)) } else { symbol }
    }

    fn retarget(&self, data: &mut [LocalData]) {
        data.iter_mut()
            .flat_map(|data| &mut data.references)
            .for_each(|entry| entry.target = self.final_symbol(entry.target));
    }

    /// Emits an edge's code, and gets to its target.
    #[inline]
    pub(super) fn follow(&mut self, edge: EdgeId, next: Option<Node>) {
        self.begin_stretch(self.cfg.edges[edge].from);
        self.insts(self.mir.edges[edge].insts);
        let target = self.target(edge);
        if Some(target) != next {
            self.jump_along(edge, target);
        }
    }

    fn jump_along(&mut self, edge: EdgeId, target: Node) {
        let block = &self.mir.blocks[target];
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
        let (form, [first, second]) = (self.machine.form(inst.form), [self.way(first), self.way(EdgeId(first.0 + 1))]);
        let cost = |taken: Way, fallen: Way| {
            taken.frequency * if taken.is_detour { 2.1 } else { 1.0 }
                + if Some(fallen.target) != next { 1.1 * fallen.frequency + 0.1 * taken.frequency } else { 0.0 }
        };
        let inverts = form.inverts.filter(|_| cost(second, first) < cost(first, second));
        let (taken, fallen) = if inverts.is_some() { (second, first) } else { (first, second) };
        self.announce(inst);
        let mut fields = Fields::default();
        self.resolve(inst, form, &mut fields);
        if let Some((operand, bits)) = inverts {
            fields[usize::from(operand)] ^= i64::from(bits);
        }
        if let Some(label) = self.mir.operands_of(inst).iter().position(|operand| operand.role == Role::Label) {
            fields[label] = self.entry_of(taken.edge).into();
        }
        self.emitter.emit(inst.form, &fields);
        if taken.is_detour {
            self.detours.push(taken.edge);
        }
        self.follow(fallen.edge, next);
    }
}
