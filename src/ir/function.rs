//! A function in SSA form, as flat arrays.
//!
//! Every value is an instruction. A block is a run of instructions that ends in a terminator; blocks lie in any
//! order, and block 0 is the entry. Constants lie wherever they were made, inside a run or not, and belong to no
//! block: whoever walks a block skips them.

use std::sync::Arc;

use super::{
    CallSite, Exceptions, GlobalId, InlineAsm, IntrinsicCall, Op, PadId, Param, Signature, SourceMap, Traits, Type,
    TypeMask,
};
use crate::index::{IdVec, Span, define_id};

define_id!(
    /// An instruction, and its first result.
    Value, "v"
);
define_id!(
    /// A basic block.
    Block, "b"
);
define_id!(
    /// A stack slot.
    SlotId, "slot"
);

impl Value {
    /// Result `n` of the instruction.
    #[inline]
    pub fn result(self, n: usize) -> Value {
        Value(self.0 + n as u32)
    }
}

/// One instruction. Up to three operands are in `args`. Other operations use `args` thus:
///
/// | operation | `args` |
/// |---|---|
/// | with an operand list | start and end in [`Function::operand_pool`], then the index of a call or assembly |
/// | `phi` | the same, with the blocks from the third on in [`Function::phi_blocks`] |
/// | `const`, `fconst` | the lower and upper half of the bits |
/// | `wide_const` | start and end in [`Function::word_pool`] |
/// | `symbol`, `tls_symbol`, `slot` | the symbol or slot, then an `i32` offset |
/// | `block_address` | the block |
/// | `param` | its position |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    /// The predicate, alignment, ordering or flag that the operation declares.
    pub attribute: u8,
    pub ty: Type,
    pub args: [Value; 3],
}

impl Inst {
    /// The bits of a `const` or an `fconst`.
    #[inline]
    pub fn bits(&self) -> i64 {
        i64::from(self.args[0].0) | i64::from(self.args[1].0) << 32
    }

    /// The offset of a `symbol` or a `slot`.
    #[inline]
    pub fn offset(&self) -> i32 {
        self.args[1].0 as i32
    }

    /// The symbol of a `symbol` or a `tls_symbol`.
    #[inline]
    pub fn symbol(&self) -> SymbolId {
        SymbolId(self.args[0].0)
    }

    /// The slot of a `slot`.
    #[inline]
    pub fn slot(&self) -> SlotId {
        SlotId(self.args[0].0)
    }

    /// The place of an operand list or of a wide constant's words.
    #[inline]
    pub fn list(&self) -> Span {
        Span { start: self.args[0].0, end: self.args[1].0 }
    }

    /// The index of a call's [`CallSite`], an [`InlineAsm`] or a phi's first block.
    #[inline]
    pub fn table_index(&self) -> usize {
        self.args[2].0 as usize
    }
}

/// A [`Symbol`] in 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub u32);

impl SymbolId {
    const KIND_SHIFT: u32 = 30;

    pub fn global(id: GlobalId) -> Self {
        Self(id.0)
    }

    pub(crate) fn runtime(index: usize) -> Self {
        Self(1 << Self::KIND_SHIFT | index as u32)
    }

    pub(crate) fn data(index: usize) -> Self {
        Self(2 << Self::KIND_SHIFT | index as u32)
    }

    pub(crate) fn label(index: u32) -> Self {
        Self(3 << Self::KIND_SHIFT | index)
    }
}

/// Something with an address, as one function sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Global(GlobalId),
    /// A function of the C library or the compiler's runtime. If the module has a global of that name, that one.
    Runtime(&'static str),
    /// One of the function's own constants and jump tables.
    Data(u32),
    /// A place in the function's own code.
    Label(u32),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BlockData {
    /// The instructions, as a range of values.
    pub insts: Span,
    /// In [`Function::successor_pool`].
    pub successors: Span,
    /// The name by which the successors' phis know this block: its own, unless it was split from another.
    pub phi_name: Block,
    /// Whether the block is known to run rarely.
    pub cold: bool,
    /// Whether its address must differ from every other block's, even if it does nothing.
    pub is_distinct: bool,
    /// Its clauses, if it is a landing pad.
    pub pad: Option<PadId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Successor {
    pub block: Block,
    /// How often the edge is taken, relative to the block's others. All are 0 when nothing is known.
    pub weight: u32,
}

impl From<Block> for Successor {
    fn from(block: Block) -> Self {
        Self { block, weight: 0 }
    }
}

/// Stack memory that lasts as long as the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub size: u64,
    pub align_log2: u8,
}

/// Which functions keep a frame pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FramePointer {
    /// Those that need one.
    #[default]
    None,
    /// Also those that call.
    NonLeaf,
    All,
}

/// What bears on a function's code besides its instructions.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub frame_pointer: FramePointer,
    /// The function neither unwinds nor asks for an unwind table.
    pub no_unwind_table: bool,
    pub no_red_zone: bool,
    /// The body is inline assembly, and gets no frame.
    pub is_naked: bool,
    /// The stack may be less aligned on entry than the convention says.
    pub realign_stack: bool,
    pub optimize_size: bool,
    /// Every callee-saved register is in the frame, where a garbage collector finds it.
    pub saves_all_registers: bool,
    pub no_jump_tables: bool,
    /// Float and vector registers serve only values of those types.
    pub no_implicit_float: bool,
    /// The entry has no mark for indirect calls, even if the module's [`FlowProtection`](super::FlowProtection) asks.
    pub untracked: bool,
    /// The stack is touched at least once in this many bytes as it grows: a power of two from 16 to 65,536.
    pub probe_interval: Option<u32>,
    /// Two words that lie right before the function, where indirect calls check its type.
    pub type_check: Option<[u32; 2]>,
    /// As for `-mcpu`.
    pub cpu: Option<Arc<str>>,
    /// As for `-mattr`.
    pub features: Option<Arc<str>>,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub id: GlobalId,
    /// The integer as wide as a pointer.
    pub word: Type,
    pub signature: Signature,
    pub attributes: Attributes,
    pub insts: IdVec<Value, Inst>,
    pub blocks: IdVec<Block, BlockData>,
    pub slots: IdVec<SlotId, Slot>,
    /// The slot of the stack protector, which must lie above the others.
    pub guard_slot: Option<SlotId>,
    pub calls: Vec<CallSite>,
    pub assembly: Vec<InlineAsm>,
    pub exceptions: Exceptions,
    pub intrinsics: Vec<IntrinsicCall>,
    /// Blocks whose addresses the module's data holds.
    pub exported_blocks: Vec<Block>,
    pub operand_pool: Vec<Value>,
    pub phi_blocks: Vec<Block>,
    pub successor_pool: Vec<Successor>,
    pub param_pool: Vec<Param>,
    /// The words of wide constants, the lowest first. Bits above the type's width are zero.
    pub word_pool: Vec<u64>,
    pub runtime_symbols: Vec<&'static str>,
    /// Every type that an instruction has.
    pub types: TypeMask,
    /// The names that the source gave, in order of value. Empty unless they were asked for.
    pub value_names: Vec<(Value, Box<[u8]>)>,
    /// For each run of instructions, its first value and its source location. Empty without debug information.
    pub locations: Vec<(Value, u32)>,
    /// What the locations stand for.
    pub source: SourceMap,
}

impl Function {
    /// Empties the function and keeps its memory.
    pub fn reset(&mut self, id: GlobalId, word: Type) {
        self.id = id;
        self.word = word;
        self.signature = Signature::default();
        self.attributes = Attributes::default();
        self.insts.clear();
        self.blocks.clear();
        self.slots.clear();
        self.guard_slot = None;
        self.calls.clear();
        self.assembly.clear();
        self.exceptions.clear();
        self.intrinsics.clear();
        self.exported_blocks.clear();
        self.operand_pool.clear();
        self.phi_blocks.clear();
        self.successor_pool.clear();
        self.param_pool.clear();
        self.word_pool.clear();
        self.runtime_symbols.clear();
        self.types = TypeMask::EMPTY;
        self.value_names.clear();
        self.locations.clear();
        self.source.clear();
    }

    /// Makes the function a copy of `other`, and keeps its memory.
    pub fn copy_from(&mut self, other: &Self) {
        macro_rules! copy {
            ($($field:ident)*) => {
                let Self { $($field),* } = other;
                $(self.$field.clone_from($field);)*
            };
        }
        copy!(
            id word signature attributes insts blocks slots guard_slot calls assembly intrinsics exceptions
            exported_blocks operand_pool phi_blocks successor_pool param_pool word_pool runtime_symbols types
            value_names locations source
        );
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.insts[value].op
    }

    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        self.operands_of(&self.insts[value])
    }

    #[inline]
    pub fn operands_of<'a>(&'a self, inst: &'a Inst) -> &'a [Value] {
        if inst.op.has_operand_list() {
            &self.operand_pool[inst.list().range()]
        } else {
            &inst.args[..inst.op.held_operands()]
        }
    }

    #[inline]
    pub fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &mut self.insts[value];
        if inst.op.has_operand_list() {
            &mut self.operand_pool[inst.list().range()]
        } else {
            &mut inst.args[..inst.op.held_operands()]
        }
    }

    /// A phi's inputs, each with the [`BlockData::phi_name`] of the predecessor that supplies it.
    pub fn phi_inputs(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> {
        let inst = &self.insts[phi];
        let blocks = self.phi_blocks[inst.table_index()..].iter().copied();
        blocks.zip(self.operand_pool[inst.list().range()].iter().copied())
    }

    /// The values that an instruction defines.
    pub fn results_of(&self, value: Value) -> impl Iterator<Item = Value> + Clone {
        let defines = move |&result: &Value| match self.insts.get(result.0 as usize) {
            Some(inst) => inst.ty != Type::VOID && (result == value || inst.op == Op::Result),
            None => false,
        };
        (value.0..).map(Value).take_while(defines)
    }

    /// The call that these instructions end with, apart from those that make no code.
    pub fn last_call(&self, insts: std::ops::Range<u32>) -> Option<(Value, CallSite)> {
        let is_silent = |op: Op| op.is(Traits::CONSTANT) || matches!(op, Op::Result | Op::LifetimeEnd);
        let call = insts.rev().map(Value).find(|&value| !is_silent(self.op(value)))?;
        (self.op(call) == Op::Call).then(|| (call, self.calls[self.insts[call].table_index()]))
    }

    /// The source location of an instruction.
    pub fn location(&self, value: Value) -> Option<u32> {
        let runs = self.locations.partition_point(|run| run.0 <= value);
        self.locations[..runs].last().map(|run| run.1)
    }

    /// The name that the source gave to a value.
    pub fn value_name(&self, value: Value) -> Option<&[u8]> {
        let place = self.value_names.binary_search_by_key(&value, |named| named.0).ok()?;
        Some(&self.value_names[place].1)
    }

    /// The value of a `const`.
    #[inline]
    pub fn as_const(&self, value: Value) -> Option<i64> {
        let inst = &self.insts[value];
        (inst.op == Op::Const).then(|| inst.bits())
    }

    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        self.op(value).is(Traits::CONSTANT)
    }

    /// The bits of a `wide_const` of at most 128.
    pub fn as_wide_const(&self, value: Value) -> Option<u128> {
        let inst = &self.insts[value];
        let words = (inst.op == Op::WideConst).then(|| &self.word_pool[inst.list().range()])?;
        Some(words.iter().rfold(0, |bits, &word| bits << 64 | u128::from(word)))
    }

    /// The bits that are in every lane of a constant 128-bit vector, sign-extended.
    pub fn as_splat_const(&self, value: Value) -> Option<i64> {
        let (bits, lane) = (self.as_wide_const(value)?, self.ty(value).lane());
        (bits.rotate_left(lane.bits()) == bits).then(|| lane.wrap(bits as i64))
    }

    /// Whether two values are one, or equal constants.
    #[inline]
    pub fn is_same(&self, a: Value, b: Value) -> bool {
        a == b || self.insts[a] == self.insts[b] && self.is_constant(a)
    }

    /// The instructions of a block, without the constants among them.
    pub fn block_insts(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> {
        let span = self.blocks[block].insts;
        (span.start..span.end).map(Value).filter(|&value| !self.is_constant(value))
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        Value(self.blocks[block].insts.end - 1)
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Successor] {
        &self.successor_pool[self.blocks[block].successors.range()]
    }

    pub fn params(&self, span: Span) -> &[Param] {
        &self.param_pool[span.range()]
    }

    #[inline]
    pub fn resolve(&self, symbol: SymbolId) -> Symbol {
        let index = symbol.0 & ((1 << SymbolId::KIND_SHIFT) - 1);
        match symbol.0 >> SymbolId::KIND_SHIFT {
            0 => Symbol::Global(GlobalId(index)),
            1 => Symbol::Runtime(self.runtime_symbols[index as usize]),
            2 => Symbol::Data(index),
            _ => Symbol::Label(index),
        }
    }
}
