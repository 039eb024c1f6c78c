//! What liveness and allocation know of each value, and of each operand that names one.

use crate::analyze::Node;
use crate::mir::{VReg, VirtualRegister};
use crate::target::{ClassId, Machine, Reg};

/// An index in the operand pool.
pub type Position = u32;
pub const NEVER: Position = Link::NEXT;

/// For one operand: the next use of its value, and two marks.
#[derive(Clone, Copy)]
pub struct Link(u32);

impl Link {
    const NEXT: u32 = (1 << 30) - 1;
    const COLD: u32 = 1 << 30;
    const LAST: u32 = 1 << 31;

    #[inline]
    pub fn new(next: Position, is_cold: bool, is_last: bool) -> Self {
        Self(next | (u32::from(is_cold) * Self::COLD) | (u32::from(is_last) * Self::LAST))
    }

    #[inline]
    pub fn next(self) -> Position {
        self.0 & Self::NEXT
    }

    /// Whether the operand is in a cold block.
    #[inline]
    pub fn is_cold(self) -> bool {
        self.0 & Self::COLD != 0
    }

    /// Whether the value needs no register after this operand.
    #[inline]
    pub fn is_last(self) -> bool {
        self.0 & Self::LAST != 0
    }
}

/// These two lie past the end of every row.
pub const LOCAL: u32 = u32::MAX;
pub const HOMED: u32 = u32::MAX - 1;

/// All that liveness and allocation know of one value.
#[derive(Clone, Copy)]
pub struct Life {
    /// The nodes between which it may be live. For a constant, `last` is the end of the loop that keeps it.
    pub first: Node,
    pub last: Node,
    pub column: u32,
    /// Its defining operand.
    pub def: Position,
    /// Its first use from where the pass in hand stands.
    pub next_use: Position,
    /// Before allocation, its last use in the block that was linked last. Then, the use most recently passed.
    pub last_use: Position,
    /// The phi or the tied result that would like to share its register.
    pub partner: VReg,
    /// Its entry in the allocator's list of values that need a slot.
    pub spill: u32,
    /// The allocated instruction after which it could first be stored, and its register there.
    pub stored_after: u32,
    pub first_reg: Reg,
    /// Where it is now.
    pub reg: Reg,
    /// Where it was last, or where it is wanted.
    pub hint: Reg,
    pub class: ClassId,
    pub shape: u8,
    pub bank: u8,
    /// Some register of its shape has more than one unit.
    pub is_wide: bool,
    pub is_constant: bool,
    /// It is live across a call that is not cold.
    pub crosses_call: bool,
}

impl Life {
    #[inline]
    pub fn new(machine: &Machine, register: &VirtualRegister) -> Self {
        let info = machine.type_info(register.ty);
        Life {
            first: Node(0),
            last: Node(0),
            column: LOCAL,
            def: 0,
            next_use: NEVER,
            last_use: 0,
            partner: VReg::NONE,
            spill: u32::MAX,
            stored_after: 0,
            first_reg: Reg::NONE,
            reg: Reg::NONE,
            hint: Reg::NONE,
            class: info.class,
            shape: info.shape,
            bank: info.bank,
            is_wide: machine.shape_of(register.ty).is_wide,
            is_constant: register.is_constant(),
            crosses_call: false,
        }
    }

    /// Notes that the allocator has come to the use at `position`.
    #[inline]
    pub fn pass_use(&mut self, position: Position, link: Link) {
        (self.next_use, self.last_use) = (link.next(), position);
    }

    /// Whether the use with this link, in `node`, is the last that wants it in a register.
    #[inline]
    pub fn ends_at(&self, link: Link, node: Node) -> bool {
        link.is_last() & !(self.is_constant & (node < self.last))
    }

    /// The units that it takes in a register.
    #[inline]
    pub fn units(&self, machine: &Machine, reg: Reg) -> u64 {
        if self.is_wide { machine.shapes[usize::from(self.shape)].units[reg.index()] } else { reg.bit() }
    }

    #[inline]
    pub fn is_homed(&self) -> bool {
        self.column == HOMED
    }

    #[inline]
    pub fn is_local(&self) -> bool {
        self.column == LOCAL
    }

    #[inline]
    pub fn column(&self) -> Option<usize> {
        (self.column < HOMED).then_some(self.column as usize)
    }
}
