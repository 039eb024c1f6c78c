//! Instruction selection: from legal IR to machine IR, by the target's generated matchers.
//!
//! Blocks and their instructions are taken backward, so an instruction is lowered only if it has an effect or
//! something already lowered needs its value. What a rule folds into its root is thus never lowered by itself.
//! Rules may make new IR, which is appended to the function and lowered where its value is first needed, or at
//! once if it touches memory. Until [`linear`] numbers them, virtual registers go by the IR values that they hold.

pub mod argument;
pub mod arithmetic;
mod assembly;
mod call;
mod constant;
mod constraint;
mod control;
mod division;
mod entry;
mod exceptions;
mod fuse;
mod linear;
mod matching;
mod memory;
mod operand;
mod protect;
mod trace;
mod vector;
mod words;

use crate::address::Address;
use crate::analyze::{Cfg, EdgeId, Node, Usage};
use crate::error::{Error, Result};
use crate::index::{Id, IdVec, Span};
use crate::ir::{Function, Op, Traits, Type, Value};
use crate::mir::{MachineFunction, MachineInst, Operand, VReg, VirtualRegister};
use crate::options::Level;
use crate::pipeline::Session;
use crate::target::{Features, FormId, Machine};
pub use trace::{Firing, RuleTrace};

/// Lowers a value, or tests it and gives a condition code. Gives `None` if no rule matches.
pub type Matcher = fn(&mut Selector<'_>, Value) -> Option<i64>;
pub type Matchers = [Matcher; Op::ALL.len()];
pub const NO_MATCHERS: Matchers = [|_, _| None; Op::ALL.len()];

/// How deep rules may lower what other rules made.
const MAX_DEPTH: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Progress {
    /// Nothing needs the value in a register yet.
    Unneeded,
    /// It will be lowered in its turn.
    Needed,
    Lowered,
    /// It is lowered at each use: a constant that takes more than one instruction or a register to make, or part of
    /// an address that the analysis made.
    Costly,
}

/// What selection knows of an IR value.
#[derive(Clone, Copy, Debug)]
struct Selected {
    progress: Progress,
    has_one_use: bool,
    /// The value whose register holds this one too.
    alias: Value,
    /// As in [`VirtualRegister`].
    constant: u32,
    vreg: VReg,
}

impl Selected {
    fn new(has_one_use: bool) -> Self {
        let (alias, constant, vreg) = (Value::NONE, VirtualRegister::NOT_CONSTANT, VReg::NONE);
        Self { progress: Progress::Unneeded, has_one_use, alias, constant, vreg }
    }

    #[inline]
    fn is_live_phi(&self) -> bool {
        self.progress == Progress::Needed && self.alias == Value::NONE
    }
}

/// The selector's working memory.
#[derive(Default)]
pub struct Workspace {
    values: IdVec<Value, Selected>,
    /// The function's instructions, the last first.
    insts: Vec<MachineInst>,
    operands: Vec<Operand>,
    /// Each node's range of `insts`.
    blocks: IdVec<Node, Span>,
    /// Where each edge's inputs to phis start in `arguments`.
    edges: IdVec<EdgeId, u32>,
    arguments: Vec<Value>,
    /// The operands that the next call or return takes besides its own.
    pending: Vec<Operand>,
    /// For each call that is being made, the outermost first: where its part of `pending` ends.
    claimed: Vec<usize>,
    /// Parameters that stay in the caller's memory, with their offsets.
    homes: Vec<(Value, u32)>,
    /// The constants in the function's data, with their symbols' values.
    pooled: rustc_hash::FxHashMap<(u128, u32), Value>,
    /// The vectors of zeros that rules have asked for. Each takes a register in a loop, so they are shared.
    zeros: rustc_hash::FxHashMap<Type, Value>,
    edge_to: IdVec<Node, EdgeId>,
    /// If it is wanted: each root's addresses, the last first.
    pub folded_addresses: Option<Vec<(Value, Address)>>,
    /// If it is wanted: the rules that fired.
    pub trace: Option<RuleTrace>,
}

/// The state of selecting one function. Its public methods are what generated matchers call.
pub struct Selector<'a> {
    pub features: Features,
    /// Whether a constant must be made without changing the flags.
    pub keeps_flags: bool,
    session: Session<'a>,
    machine: &'static Machine,
    function: &'a mut Function,
    cfg: &'a Cfg,
    mir: &'a mut MachineFunction,
    work: Workspace,
    own: entry::OwnSignature,
    /// Values from here on lie in no block. Most were made by rules.
    first_made: Value,
    node: Node,
    /// The instructions of the node, and the one being lowered.
    block: Span,
    root: Value,
    /// The root stands in its place in the block, and nothing that was made for it so far has an effect.
    folds_loads: bool,
    /// The index in `insts` of the last that wrote the flags.
    flags_writer: usize,
    /// A division, and the later one of the same operands that waits to be lowered with it.
    division_pair: Option<(Value, Value)>,
    /// Present if large constants are to be kept out of the code.
    protector: Option<Box<protect::Protector>>,
    depth: u32,
    fault: Option<Error>,
}

impl Workspace {
    pub fn run(
        &mut self,
        session: Session<'_>,
        features: Features,
        function: &mut Function,
        cfg: &Cfg,
        mir: &mut MachineFunction,
    ) -> Result<()> {
        self.values.clear();
        self.values.extend(cfg.usage.iter().map(|usage: &Usage| Selected::new(usage.count == 1)));
        self.values.resize(function.insts.len(), Selected::new(true));
        for (selected, inst) in self.values.iter_mut().zip(function.insts.iter()).skip(cfg.usage.len()) {
            selected.progress = if inst.op.is(Traits::CONSTANT) { Progress::Unneeded } else { Progress::Costly };
        }
        self.insts.clear();
        self.operands.clear();
        self.blocks.reset(cfg.nodes.len(), Span::default());
        self.edges.reset(cfg.edges.len(), 0);
        self.edge_to.reset(cfg.nodes.len(), EdgeId::NONE);
        self.arguments.clear();
        self.pending.clear();
        self.homes.clear();
        self.pooled.clear();
        self.zeros.clear();
        self.trace.iter_mut().for_each(RuleTrace::clear);
        mir.blocks.reset(cfg.nodes.len(), Default::default());
        mir.constants.clear();
        mir.constant_operands.clear();
        mir.wide.clear();
        mir.data.clear();
        mir.statements.clear();
        mir.frame = Default::default();
        let (first_made, given) = (cfg.usage.next_id(), function.insts.next_id());
        let own = entry::OwnSignature::new(session.machine, function)?;
        let mut selector = Selector {
            features,
            keeps_flags: false,
            session,
            machine: session.machine,
            first_made,
            function,
            cfg,
            mir,
            work: std::mem::take(self),
            own,
            node: Node(0),
            block: Span::default(),
            root: Value(0),
            folds_loads: false,
            flags_writer: 0,
            division_pair: None,
            protector: None,
            depth: 0,
            fault: None,
        };
        selector.prepare();
        selector.start_protecting(given);
        selector.align_moving_stack();
        cfg.nodes.ids().rev().for_each(|node| selector.select_block(node));
        if selector.fault.is_none() {
            selector.linearize();
            selector.describe_frame();
            selector.refuse_forbidden_registers();
        }
        *self = selector.work;
        selector.fault.map_or(Ok(()), Err)
    }
}

impl Selector<'_> {
    fn optimizes(&self) -> bool {
        self.session.options.level == Level::O2
    }

    /// Records why the function cannot be compiled. Selection goes on, and its result is dropped.
    #[cold]
    fn refuse(&mut self, fault: Error) {
        self.fault.get_or_insert(fault);
    }

    fn refuse_forbidden_registers(&mut self) {
        let is_forbidden = |ty| self.machine.forbids(ty, self.features);
        if is_forbidden(Type::F64) && self.mir.registers.iter().any(|register| is_forbidden(register.ty)) {
            self.refuse(Error::unsupported("floating point in a function whose features forbid its registers"));
        }
    }

    fn select_block(&mut self, node: Node) {
        (self.node, self.block) = (node, self.function.blocks[self.cfg.nodes[node].block].insts);
        let (start, terminator) = (self.work.insts.len(), Value(self.block.end - 1));
        let tail_call = if self.is(terminator, Op::Return) { self.tail_call_before(terminator) } else { None };
        self.group(tail_call.unwrap_or(terminator), |selector| match tail_call {
            Some(call) => selector.lower_call(call, true),
            None => selector.lower_terminator(terminator),
        });
        if !self.cfg.hoisted.is_empty() {
            self.lower_hoisted();
        }
        let mut has_needed_result = false;
        for value in (self.block.start..tail_call.unwrap_or(terminator).0).rev().map(Value) {
            let op = self.function.op(value);
            has_needed_result |= self.work.values[value].progress == Progress::Needed;
            if op != Op::Result
                && (std::mem::take(&mut has_needed_result) || op.is(Traits::EFFECTFUL))
                && self.cfg.usage[value].node == node
            {
                self.group(value, |selector| match op {
                    Op::Udiv | Op::Sdiv | Op::Urem | Op::Srem => selector.lower_division(value),
                    _ => selector.lower(value),
                });
            }
        }
        if node == Node(0) {
            self.group(Value(self.block.start), Self::lower_entry);
        } else if self.cfg.nodes[node].is_pad {
            self.group(Value(self.block.start), Self::lower_landing);
        }
        if !self.machine.fusions.is_empty() && self.optimizes() {
            self.fuse(start);
        }
        self.work.blocks[node] = Span::new(start, self.work.insts.len());
    }

    /// Lowers what has been taken out of the loop that follows. It folds no load.
    fn lower_hoisted(&mut self) {
        let (node, hoisted) = (self.node, &self.cfg.hoisted);
        let end = hoisted.partition_point(|entry| entry.0 <= node);
        for &(_, value) in hoisted[..end].iter().rev().take_while(|entry| entry.0 == node) {
            if self.work.values[value].progress == Progress::Needed {
                self.group(value, |selector| {
                    selector.folds_loads = false;
                    selector.lower(value);
                });
            }
        }
    }

    /// Lowers one root. Its instructions are made in order, then turned round to match the rest.
    #[inline(always)]
    fn group(&mut self, root: Value, lower: impl FnOnce(&mut Self)) {
        let start = self.work.insts.len();
        (self.root, self.folds_loads) = (root, true);
        lower(self);
        match &mut self.work.insts[start..] {
            [] | [_] => {}
            [first, second] => std::mem::swap(first, second),
            several => several.reverse(),
        }
    }

    #[inline]
    fn lower(&mut self, value: Value) {
        let op = self.function.op(value);
        if op.is(Traits::BUILTIN) {
            self.lower_builtin(value, op);
        } else if (self.machine.lowerings[op as usize])(self, value).is_some() {
            self.leave_rule();
        } else {
            self.refuse_operation(value);
        }
    }

    /// Lowers a value that a rule made, or a constant, here and now.
    fn lower_now(&mut self, value: Value) {
        self.work.values[value].progress = Progress::Lowered;
        if self.fault.is_some() {
            return;
        }
        if self.depth == MAX_DEPTH && self.machine.draft {
            return self.refuse_operation(value);
        }
        if self.depth == MAX_DEPTH {
            let name = self.function.op(value).info().name;
            return self.refuse(Error::internal(format_args!("the rules for `{name}` lower it to itself")));
        }
        self.depth += 1;
        self.lower(value);
        self.depth -= 1;
    }

    #[cold]
    fn refuse_operation(&mut self, value: Value) {
        let inst = self.function.display(self.session.module).inst(value).to_string();
        let why = if self.machine.draft { ", a draft that has no rule for it" } else { "" };
        self.refuse(Error::unsupported(format_args!("`{}` on {}{why}", inst.trim(), self.machine.name)));
    }

    fn lower_builtin(&mut self, value: Value, op: Op) {
        match op {
            Op::Call => self.lower_call(value, false),
            Op::Phi => self.lower_phi(value),
            Op::Resume => self.lower_resume(value),
            Op::Param | Op::LandingPad | Op::Machine | Op::LifetimeStart | Op::LifetimeEnd => {}
            Op::Memcpy | Op::Memmove | Op::Memset => self.lower_bulk(value),
            Op::InlineAsm => self.lower_assembly(value),
            Op::Concealed => self.lower_concealed(value),
            Op::BuildVector => self.lower_build_vector(value),
            Op::Intrinsic | Op::EffectfulIntrinsic => self.lower_intrinsic(value),
            Op::VaStart => self.lower_va_start(value),
            Op::DynamicAlloca | Op::StackSave | Op::StackRestore | Op::FrameAddress => {
                self.lower_stack_operation(value)
            }
            _ => self.refuse_operation(value),
        }
    }

    /// Says that a value is needed in a register. Gives the value to name as the operand.
    #[inline(always)]
    fn need(&mut self, value: Value) -> Value {
        let progress = &mut self.work.values[value].progress;
        match progress {
            Progress::Needed | Progress::Lowered => value,
            _ if self.function.is_constant(value) => self.need_constant(value),
            _ if value < self.first_made => {
                *progress = Progress::Needed;
                value
            }
            _ => self.need_made(value),
        }
    }

    #[inline(never)]
    fn need_made(&mut self, value: Value) -> Value {
        if self.work.values[value].progress == Progress::Costly {
            return self.lower_copy(value);
        }
        let inst = (0..=value.0).rev().map(Value).find(|&inst| self.function.op(inst) != Op::Result).unwrap_or(value);
        if self.work.values[inst].progress != Progress::Lowered {
            self.lower_now(inst);
        }
        value
    }

    fn lower_copy(&mut self, value: Value) -> Value {
        let copy = self.function.insts.add(self.function.insts[value]);
        self.track(copy);
        self.lower_now(copy);
        copy
    }

    /// Gives every value that has been appended to the function its entry.
    #[inline]
    fn track(&mut self, value: Value) -> Value {
        if self.protector.is_some() {
            self.conceal_new();
        }
        self.work.values.resize(self.function.insts.len(), Selected::new(true));
        value
    }

    /// A new value that a machine instruction defines.
    #[inline]
    fn temporary(&mut self, ty: Type) -> Value {
        self.work.values.push(Selected { progress: Progress::Lowered, ..Selected::new(true) });
        self.function.push(Op::Machine, 0, ty, [Value(0); 3])
    }

    /// Appends an instruction whose operands are those of the pool from `first` on.
    #[inline]
    fn push_inst(&mut self, form: FormId, first: usize) {
        let count = self.work.operands.len() - first;
        if count > MachineInst::MAX_OPERANDS {
            return self.refuse(Error::unsupported("an instruction with more than 255 operands"));
        }
        let inst = MachineInst { form, count: count as u8, flags_live: false, first: first as u32, origin: self.root };
        self.work.insts.push(inst);
        if let (Some(trace), Some(&inst)) = (&mut self.work.trace, self.work.insts.last()) {
            trace.note_selected(inst);
        }
    }

    fn push_core(&mut self, form: FormId, operands: &[Operand]) {
        let first = self.work.operands.len();
        self.work.operands.extend(operands);
        self.push_inst(form, first);
    }

    fn usage(&self, value: Value) -> Usage {
        self.cfg.usage.get(value.index()).copied().unwrap_or(Usage { count: 1, ..Usage::UNUSED })
    }
}
