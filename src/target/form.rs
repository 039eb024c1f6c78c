//! Instruction forms and address modes.

use super::{ClassId, FeatureTest};
use crate::emit::{Emitter, Fields};
use crate::ir::Type;

/// Indexes [`Machine::forms`](super::Machine). The first few are the core's own, and stand for the target's hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormId(pub u16);

impl FormId {
    pub const NONE: Self = Self(u16::MAX);
    /// Defines parameters where the caller left them, or an exception where the unwinder did. Emits nothing.
    pub const ENTRY: Self = Self(0);
    /// Inline assembly. It has text if its first operand is an immediate: see [`Statement`](crate::mir::Statement).
    pub const ASSEMBLY: Self = Self(1);
    /// Defines operand 0 from the register that the immediate operand 1 names, which is not allocated.
    pub const READ_REGISTER: Self = Self(2);
    /// Sets the register that the immediate operand 1 names from operand 0.
    pub const WRITE_REGISTER: Self = Self(3);
    /// Adds the immediate operand to the stack pointer, around a call.
    pub const ADJUST_STACK: Self = Self(4);
    /// Copies the register of operand 1 to that of operand 0. Like the next two, only the allocator makes it.
    pub const MOVE: Self = Self(5);
    /// Stores the register of operand 1 in the slot of operand 0.
    pub const SPILL: Self = Self(6);
    /// Loads the register of operand 0 from the slot of operand 1.
    pub const RELOAD: Self = Self(7);
    pub const FIRST_OF_TARGET: u16 = 8;
}

pub const CORE_FORMS: [Form; FormId::FIRST_OF_TARGET as usize] = [
    Form::core("entry", FormTraits::CONSTRAINED),
    Form::core("assembly", FormTraits::CONSTRAINED.with(FormTraits::WRITES_FLAGS)),
    Form::core("read_register", FormTraits::NONE),
    Form::core("write_register", FormTraits::NONE),
    Form::core("adjust_stack", FormTraits::WRITES_FLAGS),
    Form::core("move", FormTraits::NONE),
    Form::core("spill", FormTraits::NONE),
    Form::core("reload", FormTraits::NONE),
];

/// One member of an `inst` entry.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub name: &'static str,
    pub operands: &'static [OperandSpec],
    pub traits: FormTraits,
    /// Units that the instruction may change at any point.
    pub clobbers: u64,
    /// The results are zero from this bit up.
    pub zero_above: u8,
    /// The most bytes that it takes, once it has grown. Zero for a sequence.
    pub most_bytes: u8,
    /// The least and the greatest distance from the start of a branch to its target, or step of a base.
    pub reach: (i32, i32),
    /// The form that takes this one's place when the target is out of reach.
    pub grows: FormId,
    /// The operand, and the bits of it to flip, to branch on the opposite condition.
    pub inverts: Option<(u8, u8)>,
    pub encode: Routine,
}

impl Form {
    pub const MAX_OPERANDS: usize = 10;

    const fn core(name: &'static str, traits: FormTraits) -> Self {
        Self {
            name,
            operands: &[],
            traits,
            clobbers: 0,
            zero_above: u8::MAX,
            most_bytes: 0,
            reach: (0, 0),
            grows: FormId::NONE,
            inverts: None,
            encode: Routine::NOTHING,
        }
    }

    /// Stands in for a hook that a draft lacks, so that a function that needs it is refused.
    pub const fn unserved(name: &'static str, own_id: &'static [i64; 1]) -> Self {
        let refuse = Routine { shape: |emitter, _, id| emitter.refuse(FormId(id[0] as u16)), constants: own_id };
        Self { encode: refuse, ..Self::core(name, FormTraits::UNSERVED) }
    }

    /// Whether the form has any of `traits`.
    #[inline]
    pub fn is(&self, traits: FormTraits) -> bool {
        self.traits.0 & traits.0 != 0
    }

    pub fn has_symbol(&self) -> bool {
        self.operands.iter().any(|operand| operand.usage == OperandUse::Symbol)
    }
}

/// A generated function that many forms share, and this form's constants for it.
#[derive(Clone, Copy, Debug)]
pub struct Routine {
    pub shape: fn(&mut Emitter<'_>, &Fields, &[i64]),
    pub constants: &'static [i64],
}

impl Routine {
    pub const NOTHING: Self = Self { shape: |_, _, _| {}, constants: &[] };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormTraits(u16);

impl FormTraits {
    pub const NONE: Self = Self(0);
    pub const READS_FLAGS: Self = Self(1);
    pub const WRITES_FLAGS: Self = Self(1 << 1);
    /// Clobbers what its calling convention does not preserve.
    pub const CALLS: Self = Self(1 << 2);
    /// Leaves the function. The epilogue goes before it.
    pub const RETURNS: Self = Self(1 << 3);
    /// Is a plain copy if its register operand is already zero from `zero_above` up.
    pub const EXTENDS: Self = Self(1 << 4);
    /// Its two inputs may be exchanged.
    pub const COMMUTES: Self = Self(1 << 5);
    /// Has a fixed register or a clobber.
    pub const CONSTRAINED: Self = Self(1 << 6);
    /// Expands to other instructions.
    pub const SEQUENCE: Self = Self(1 << 7);
    /// Has a label operand.
    pub const BRANCHES: Self = Self(1 << 8);
    /// Pushes a word, as an argument of a call.
    pub const PUSHES: Self = Self(1 << 9);
    /// Is data among the code, and never runs.
    pub const DATA: Self = Self(1 << 10);
    /// Accesses two words, and does it best with an even register and the next.
    pub const PAIRS: Self = Self(1 << 11);
    /// Accesses memory and steps its base, which is the tied result.
    pub const STEPS: Self = Self(1 << 12);
    /// Is no instruction: see [`Form::unserved`].
    pub const UNSERVED: Self = Self(1 << 15);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What one declared operand may be.
#[derive(Clone, Copy, Debug)]
pub struct OperandSpec {
    pub usage: OperandUse,
    pub ty: Type,
    pub class: ClassId,
    pub shape: u8,
    /// The address kind, if the operand may be in memory.
    pub address: u8,
    /// How much memory it touches.
    pub bytes: u8,
}

impl OperandSpec {
    pub const fn of(usage: OperandUse) -> Self {
        Self { usage, ty: Type::VOID, class: ClassId::NONE, shape: 0, address: 0, bytes: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandUse {
    Register,
    /// An input in a register or in memory.
    Either,
    Memory,
    /// A register that is read and then written.
    Tied,
    Immediate,
    Condition,
    List,
    Label,
    Symbol,
    Output,
    /// An output that is written before the inputs are read.
    EarlyOutput,
    /// An output that is written to its stack slot.
    MemoryOutput,
    Temporary,
}

impl OperandUse {
    /// Whether a rule supplies the operand.
    #[inline]
    pub fn is_input(self) -> bool {
        (self as u8) < Self::Output as u8
    }
}

/// What a plain load or store is fused with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    /// The same access to the next place in memory.
    Pair,
    /// An addition to its base, made before the access.
    Before,
    /// The same, made after it.
    After,
}

/// The instructions that the core emits by itself, whatever the type.
#[derive(Debug)]
pub struct Hooks {
    /// Computes an address and leaves the flags alone.
    pub address: FormId,
    pub jump: FormId,
    pub adjust_stack: FormId,
    pub align_stack: FormId,
    /// Up to a loop's alignment in bytes of code that does nothing.
    pub pad: FormId,
    pub far_jump: FormId,
    /// Jumps to the address that is held at an address.
    pub jump_through: FormId,
    /// Restores a list of registers, and returns to where the link register among them says.
    pub restore_and_return: FormId,
    /// Lowers the stack pointer by some bytes, which may be none, and touches the stack at each interval and there.
    pub probe_stack: FormId,
    /// Marks a place where an indirect jump or call may land.
    pub branch_mark: FormId,
}

/// One legal shape of address.
#[derive(Debug)]
pub struct AddressMode {
    pub base: bool,
    /// Bit `n` is set if the index may be shifted left by `n`. Zero if there is no index.
    pub shifts: u32,
    pub symbol: bool,
    pub min: i32,
    pub max: i32,
    /// The offset is a multiple of this.
    pub step: i32,
    pub guard: FeatureTest,
}

impl AddressMode {
    #[inline]
    pub fn takes(&self, offset: i64) -> bool {
        (self.min.into()..=self.max.into()).contains(&offset) && (self.step == 1 || offset % i64::from(self.step) == 0)
    }
}
