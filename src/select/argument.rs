//! What a rule gives for each operand of an instruction.
//!
//! Each kind has a type of its own, and an instruction's are a list such as `(Output, (Register, ()))`. So every
//! shape of instruction gets code that neither loops nor asks for kinds, which takes a third of the time.

use super::Selector;
use crate::address::{Address, Anchor};
use crate::ir::Value;
use crate::mir::{Operand, Role};
use crate::target::OperandSpec;

/// What the operands so far say of the instruction being made.
#[derive(Default)]
pub struct Draft {
    /// The position of the operand in hand.
    position: usize,
    /// The positions of its results; of those among them that are tied inputs; and of its temporaries.
    pub(super) results: u64,
    pub(super) tied: u64,
    pub(super) temporaries: u64,
    pub(super) address: Option<Address>,
    /// The position of the condition code, and the `i1` that it is to test.
    pub(super) condition: Option<(usize, Value)>,
}

pub trait Argument {
    /// Lowers what the argument needs, and gives the draft's next operand. A result has no value yet.
    fn lower(self, selector: &mut Selector<'_>, spec: &OperandSpec, draft: &mut Draft) -> Operand;
}

pub trait Arguments {
    const COUNT: usize;

    fn lower(self, selector: &mut Selector<'_>, specs: &[OperandSpec], operands: &mut [Operand], draft: &mut Draft);
}

impl Arguments for () {
    const COUNT: usize = 0;

    #[inline(always)]
    fn lower(self, _: &mut Selector<'_>, _: &[OperandSpec], _: &mut [Operand], _: &mut Draft) {}
}

impl<First: Argument, Rest: Arguments> Arguments for (First, Rest) {
    const COUNT: usize = 1 + Rest::COUNT;

    #[inline(always)]
    fn lower(self, selector: &mut Selector<'_>, specs: &[OperandSpec], operands: &mut [Operand], draft: &mut Draft) {
        operands[0] = self.0.lower(selector, &specs[0], draft);
        draft.position += 1;
        self.1.lower(selector, &specs[1..], &mut operands[1..], draft);
    }
}

#[inline(always)]
fn virtual_operand(role: Role, value: Value, spec: &OperandSpec) -> Operand {
    Operand { detail: spec.bytes, ..Operand::of_class(role, value.0, spec.class) }
}

/// Declares each kind of argument, with the body of its [`Argument::lower`].
macro_rules! arguments {
    ($selector:ident, $spec:ident, $draft:ident; $($(#[$doc:meta])* $name:ident $(($field:ident: $ty:ty))? $body:block)*) => {$(
        $(#[$doc])*
        pub struct $name $((pub $ty))?;

        impl Argument for $name {
            #[inline(always)]
            #[allow(unused_variables, reason = "each kind needs only some of them")]
            fn lower(self, $selector: &mut Selector<'_>, $spec: &OperandSpec, $draft: &mut Draft) -> Operand {
                $(let $field = self.0;)?
                $body
            }
        }
    )*};
}

arguments! {
    selector, spec, draft;

    Register(value: Value) { virtual_operand(Role::Use, selector.need(value), spec) }

    Tied(value: Value) {
        draft.results |= 1 << draft.position;
        draft.tied |= 1 << draft.position;
        virtual_operand(Role::TiedUse, selector.need(value), spec)
    }

    /// A value for an operand that may be in a register or in memory.
    Either(value: Value) {
        match selector.memory_of(value, spec) {
            Some(pointer) => Pointer(pointer).lower(selector, spec, draft),
            None => virtual_operand(Role::UseEither, selector.need(value), spec),
        }
    }

    /// A value for an operand that must be in memory.
    Memory(value: Value) {
        match selector.memory_of(value, spec) {
            Some(pointer) => Pointer(pointer).lower(selector, spec, draft),
            None => virtual_operand(Role::UseMemory, selector.need(value), spec),
        }
    }

    /// The memory that a value points to.
    Pointer(pointer: Value) {
        Exactly(selector.address(pointer, spec)).lower(selector, spec, draft)
    }

    /// Exactly this address.
    Exactly(address: Address) {
        draft.address = Some(selector.need_address(address));
        Operand { detail: address.shift, ..Operand::new(Role::Address, address.offset as u32) }
    }

    Symbol(symbol: Value) {
        let inst = &selector.function.insts[symbol];
        let (anchor, offset) = (Anchor::Symbol(inst.symbol()), inst.offset());
        Exactly(Address { anchor, offset, ..Address::of(Value::NONE) }).lower(selector, spec, draft)
    }

    Number(number: i64) { selector.immediate(number) }

    /// An `i1`, for the condition code that tests it.
    Condition(value: Value) {
        draft.condition = Some((draft.position, value));
        Operand::new(Role::Immediate, 0)
    }

    /// The target of the branch being lowered.
    Taken { Operand::new(Role::Label, selector.cfg.nodes[selector.node].successors.start) }

    Output {
        draft.results |= 1 << draft.position;
        virtual_operand(Role::Def, Value::NONE, spec)
    }

    EarlyOutput { Operand { role: Role::EarlyDef, ..Output.lower(selector, spec, draft) } }

    MemoryOutput { Operand { role: Role::MemoryDef, ..Output.lower(selector, spec, draft) } }

    Temporary {
        draft.temporaries |= 1 << draft.position;
        virtual_operand(Role::EarlyDef, Value::NONE, spec)
    }
}

impl Exactly {
    #[inline]
    pub fn composed(base: Value, index: Value, shift: i64, offset: i64) -> Self {
        Self(Address { anchor: Anchor::None, base, index, shift: shift as u8, offset: offset as i32 })
    }
}
