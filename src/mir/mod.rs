//! Machine IR: a target's instructions over virtual registers, still in SSA form.
//!
//! Blocks are those of the [`Cfg`](crate::analyze::Cfg), in its order. Their operands lie in one pool in the same
//! order (a block's phis, its instructions' operands, then its edges' arguments), so an operand's index is also its
//! place in the program. The allocator writes a register into each operand, replaces the list of instructions with
//! one that has its own among them, and appends their operands to the pool.

mod print;
mod statement;

use crate::analyze::{EdgeId, Node};
use crate::emit::LocalData;
use crate::index::{IdVec, Span, define_id};
use crate::ir::{SlotId, Type, Value};
use crate::target::{ClassId, FormId, Reg};

pub use print::{Line, Listing};
pub use statement::{Binding, Bound, Statement};

define_id!(
    /// A virtual register.
    VReg, "%"
);

/// What an operand is. The uses come first, then the definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A value in a register of the class.
    Use,
    /// The same, or in its stack slot, of which `detail` bytes are read. The allocator makes it one or the other.
    UseEither,
    /// A value whose register a `TiedDef` overwrites.
    TiedUse,
    /// The base register of the instruction's address.
    Base,
    Index,
    /// A value in its stack slot.
    UseMemory,
    /// A value anywhere, such as the input of a phi.
    Argument,

    Def,
    /// Shares no register with any use.
    EarlyDef,
    /// Takes the register of the instruction's operand number `detail`.
    TiedDef,
    /// Is written to its stack slot.
    MemoryDef,
    /// After allocation it is in `reg`, or else in its stack slot.
    Phi,

    /// A sign-extended `i32`.
    Immediate,
    /// Indexes [`MachineFunction::wide`].
    WideImmediate,
    /// An [`EdgeId`].
    Label,
    /// Memory: `value` is the offset and `detail` the index's shift. `Base`, `Index`, `Slot` and `Symbol` operands
    /// after the declared ones are its other parts.
    Address,
    Slot,
    Symbol,
    /// Indexes [`MachineFunction::wide`] for a set of units that the instruction destroys.
    Clobbers,
    /// The [`EdgeId`] that a call takes if it unwinds.
    Unwinds,
    /// How many bytes of arguments the callee takes off the stack.
    Frees,
    /// A phi's input that may be anything.
    Undefined,
}

impl Role {
    #[inline]
    pub fn is_use(self) -> bool {
        self <= Self::Argument
    }

    /// Whether the value is, or may be, read from a register.
    #[inline]
    pub fn is_register_use(self) -> bool {
        self <= Self::Index
    }

    #[inline]
    pub fn is_def(self) -> bool {
        (Self::Def..=Self::Phi).contains(&self)
    }

    /// Whether the operand's value is a [`VReg`].
    #[inline]
    pub fn is_virtual(self) -> bool {
        self <= Self::Phi
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: u32,
    pub role: Role,
    pub class: ClassId,
    /// What the allocator chose.
    pub reg: Reg,
    pub detail: u8,
}

impl Operand {
    #[inline]
    pub fn new(role: Role, value: u32) -> Self {
        Self::of_class(role, value, ClassId::NONE)
    }

    #[inline]
    pub fn of_class(role: Role, value: u32, class: ClassId) -> Self {
        Self { value, role, class, reg: Reg::NONE, detail: 0 }
    }

    #[inline]
    pub fn vreg(self) -> VReg {
        VReg(self.value)
    }
}

/// An instruction. The operands that its form declares come first, in their order.
#[derive(Clone, Copy, Debug)]
pub struct MachineInst {
    pub form: FormId,
    pub count: u8,
    /// The flags hold a value that this or a later instruction reads.
    pub flags_live: bool,
    pub first: u32,
    /// The IR instruction that it comes from.
    pub origin: Value,
}

impl MachineInst {
    pub const MAX_OPERANDS: usize = u8::MAX as usize;

    #[inline]
    pub fn operands(self) -> std::ops::Range<usize> {
        self.first as usize..self.first as usize + usize::from(self.count)
    }
}

/// How a block is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    /// By its last instruction, or not at all.
    #[default]
    Nowhere,
    /// Along its only edge, for which there is no instruction yet.
    Jump,
    /// Along its first edge if its last instruction branches, else along its second.
    Branch,
    /// Its last instruction jumps to the label of one of its edges.
    Indirect,
    /// As by `Jump` along its first edge, or along its second from within the call that `Unwinds`.
    Invoke,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MachineBlock {
    pub insts: Span,
    /// All its operands, from before allocation.
    pub operands: Span,
    /// How many of them are phis.
    pub phis: u32,
    /// Where the edges' arguments start among them.
    pub arguments: u32,
    pub exit: Exit,
}

impl MachineBlock {
    #[inline]
    pub fn phi_operands(&self) -> std::ops::Range<usize> {
        self.operands.start as usize..(self.operands.start + self.phis) as usize
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MachineEdge {
    /// The first of its operands: one for each phi of the target.
    pub arguments: u32,
    /// The instructions that the allocator put on it.
    pub insts: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct VirtualRegister {
    pub ty: Type,
    /// The register is zero from this bit up.
    pub zero_above: u8,
    /// If it is a constant, its index in [`MachineFunction::constants`]. Then nothing defines it, and the allocator
    /// makes it where it is needed.
    pub constant: u32,
    /// Its stack slot, if it has one.
    pub slot: SlotId,
    /// The IR value that it holds.
    pub source: Value,
}

impl VirtualRegister {
    pub const NOT_CONSTANT: u32 = u32::MAX;

    #[inline]
    pub fn is_constant(&self) -> bool {
        self.constant != Self::NOT_CONSTANT
    }
}

/// The instruction that makes a constant, whose operand 0 is the result. Its operands are in
/// [`MachineFunction::constant_operands`].
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub best: MachineInst,
    pub keeping_flags: MachineInst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Local,
    /// Lies between all other slots and the saved registers.
    Guard,
    Spill,
    /// At this offset in the arguments that the caller left on the stack.
    Incoming(u32),
    /// The arguments of the function's own calls.
    Outgoing,
}

#[derive(Clone, Copy, Debug)]
pub struct FrameSlot {
    pub size: u64,
    pub align_log2: u8,
    pub kind: SlotKind,
}

/// What the instructions ask of the frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameNeeds {
    pub has_calls: bool,
    /// The stack pointer moves by amounts that are not known until run time.
    pub is_dynamic: bool,
    pub has_frame_pointer: bool,
    /// The stack pointer is aligned further than the caller did, to this power of two.
    pub realign_log2: Option<u8>,
    /// The function calls something like `setjmp`.
    pub returns_twice: bool,
    /// The units that the convention has the function preserve.
    pub preserved: u64,
    /// The units that the allocator may hand out.
    pub allocatable: u64,
    /// The units that only the options keep from it. An instruction that must have one gets it for that moment.
    pub excluded: u64,
    /// The units that the function writes.
    pub written: u64,
    pub stack_align: u32,
    pub red_zone: u32,
    /// The bytes just below the incoming arguments that hold those which came in registers.
    pub argument_area: u32,
    /// The most that the stack pointer may move down between two touches of the stack.
    pub probe_interval: Option<u32>,
}

impl FrameNeeds {
    /// A frame of more intervals than this is probed in a loop.
    pub const MOST_UNROLLED_PROBES: u32 = 8;
}

#[derive(Debug, Default)]
pub struct MachineFunction {
    pub blocks: IdVec<Node, MachineBlock>,
    pub edges: IdVec<EdgeId, MachineEdge>,
    pub insts: Vec<MachineInst>,
    pub operands: Vec<Operand>,
    pub registers: IdVec<VReg, VirtualRegister>,
    /// The operands of each call that is not cold, in order.
    pub hot_calls: Vec<(Node, Span)>,
    pub constants: Vec<Recipe>,
    pub constant_operands: Vec<Operand>,
    /// Numbers of more than 32 bits.
    pub wide: Vec<i64>,
    /// The IR's slots, under the same indices, then the allocator's.
    pub slots: IdVec<SlotId, FrameSlot>,
    pub data: Vec<LocalData>,
    pub statements: Vec<Statement>,
    pub frame: FrameNeeds,
}

impl MachineFunction {
    #[inline]
    pub fn operands_of(&self, inst: MachineInst) -> &[Operand] {
        &self.operands[inst.operands()]
    }

    /// The number in an `Immediate`, a `WideImmediate` or a `Clobbers`.
    #[inline]
    pub fn number(&self, operand: Operand) -> i64 {
        if operand.role == Role::Immediate { (operand.value as i32).into() } else { self.wide[operand.value as usize] }
    }
}
