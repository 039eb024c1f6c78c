//! The translation of LLVM's instructions into the IR, shared by both readers.
//!
//! A reader calls [`Translator::begin`], then one method for each instruction, then [`Translator::finish`]. Every
//! method checks its operands' types, so what comes out is well typed whatever went in. Pointers become words,
//! aggregates become lists of scalars, and an instruction that changes no bits becomes its operand.

mod aggregate;
mod arithmetic;
mod assembly;
mod atomic;
mod bytes;
mod call;
mod constant;
mod control;
mod exceptions;
mod float;
mod forward;
mod guard;
mod intrinsic;
mod library;
mod memory;
mod strict;
mod vector;

pub use call::{Call, Callee};
pub use intrinsic::Intrinsic;
pub use library::Builtin;
pub use memory::{Access, SPECIAL_ALLOCA};

use super::constants::{ConstantId, Scope};
use super::debug::Locations;
use super::globals::{Declaration, Source};
use super::limits::MAX_VALUES;
use super::types::{TypeId, Types};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{Block, Function, Op, Type, Value};

/// What an LLVM value became: an IR value, or an index in [`Translator::aggregates`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand(u32);

impl Operand {
    const AGGREGATE: u32 = 1 << 31;
    /// Nothing yet.
    pub const UNKNOWN: Self = Self(u32::MAX);

    #[inline]
    pub fn scalar(self) -> Result<Value> {
        self.as_scalar().ok_or_else(|| Error::invalid("an aggregate is not allowed here"))
    }

    #[inline]
    pub fn as_scalar(self) -> Option<Value> {
        (self.0 < Self::AGGREGATE).then_some(Value(self.0))
    }
}

impl From<Value> for Operand {
    #[inline]
    fn from(value: Value) -> Self {
        Self(value.0)
    }
}

/// The type of an [`Operand`]. A vector counts as a scalar: it is one IR value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandType {
    Scalar(Type),
    Aggregate(TypeId),
}

/// One thread's translation of one function after another.
pub struct Translator<'a> {
    pub source: &'a Source<'a>,
    /// The module's types, to which a reader may add.
    pub types: Types,
    pub constants: Scope<'a>,
    pub function: Function,
    pub locations: Locations,
    /// What each constant became, if that holds in the whole function. Bitcode numbers its other values in the
    /// same sequence, so its reader appends them.
    pub known: Vec<Operand>,
    /// Which of the module's constants are in `known`.
    touched: Vec<ConstantId>,
    /// Each aggregate's type and its scalars in `scalars`.
    aggregates: Vec<(TypeId, Span)>,
    scalars: Vec<Value>,
    forward: forward::Placeholders,
    guard: guard::Guard,
    /// No block of the input has this index or a higher one.
    pub input_blocks: usize,
    /// The block being filled.
    block: Block,
    /// The block that holds the end of LLVM's entry block.
    entry_end: Block,
    /// Where the current block's last phi ends.
    phis_end: usize,
    result: Option<OperandType>,
    no_tail_calls: bool,
    /// No function of the C library may be taken to do what its name says.
    no_builtins: bool,
    stored_bytes: bytes::Bytes,
    /// In a `strictfp` function: the slot that pins results, once there is one.
    pub strict_slot: Option<Value>,
    personality: Option<ConstantId>,
    /// Some lifetime marker's slot is unknown.
    vague_lifetimes: bool,
    /// The bytes of inline assembly so far. Bitcode states a text once for all its uses.
    assembly_bytes: usize,
    /// Scratch lists.
    layout: Vec<(Type, u64)>,
    values: Vec<Value>,
}

impl<'a> Translator<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        Self {
            source,
            types: source.types.clone(),
            constants: source.scope(),
            function: Function::default(),
            locations: Locations::default(),
            known: vec![Operand::UNKNOWN; source.constants.items.len()],
            touched: Vec::new(),
            aggregates: Vec::new(),
            scalars: Vec::new(),
            forward: forward::Placeholders::default(),
            guard: guard::Guard::default(),
            input_blocks: 0,
            block: Block(0),
            entry_end: Block(0),
            phis_end: 0,
            result: None,
            no_tail_calls: false,
            no_builtins: false,
            stored_bytes: bytes::Bytes::default(),
            strict_slot: None,
            personality: None,
            vague_lifetimes: false,
            assembly_bytes: 0,
            layout: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Starts a function and its entry block, and fills `params`.
    pub fn begin(&mut self, declaration: &Declaration<'_>, params: &mut Vec<Operand>) -> Result<()> {
        self.function.reset(declaration.id, self.types.layout.word);
        self.constants.local.clear();
        self.known.truncate(self.constants.count());
        for id in self.touched.drain(..) {
            self.known[id.0 as usize] = Operand::UNKNOWN;
        }
        self.locations.clear();
        self.aggregates.clear();
        self.scalars.clear();
        self.forward.clear();
        self.stored_bytes = bytes::Bytes::default();
        self.vague_lifetimes = false;
        self.personality = declaration.personality;
        self.assembly_bytes = 0;
        self.entry_end = self.function.new_block();
        self.begin_block(self.entry_end);
        params.clear();
        self.declare_signature(declaration, params)
    }

    /// Completes a function whose blocks have all ended and whose forward references are resolved.
    pub fn finish(&mut self) -> Result<()> {
        self.compute_phi_constants()?;
        self.patch_forward_references();
        self.finish_guard();
        self.finish_exceptions(self.personality)?;
        if self.vague_lifetimes {
            // A slot with only some of its markers would seem dead while it is in use.
            for value in self.function.insts.ids() {
                if matches!(self.function.op(value), Op::LifetimeStart | Op::LifetimeEnd) {
                    self.function.erase(value);
                }
            }
        }
        Ok(())
    }

    /// Takes the numbers of `-fsanitize=function`. Before LLVM 17 one of the two was an address.
    pub fn set_type_check(&mut self, numbers: &[u32]) -> Result<()> {
        let words = numbers.try_into().map_err(|_| Error::unsupported("`-fsanitize=function` of LLVM 15 or 16"))?;
        self.function.attributes.type_check = Some(words);
        Ok(())
    }

    /// Lists the blocks whose addresses the module's data holds.
    pub fn export_blocks(&mut self) -> Result<()> {
        if let Some(blocks) = self.source.exported_blocks.get(&self.function.id) {
            if !blocks.iter().all(|block| (1..self.input_blocks).contains(&(block.0 as usize))) {
                return Err(constant::bad_block_address());
            }
            self.function.exported_blocks.extend(blocks);
        }
        Ok(())
    }

    /// Gives names to values. Where two of the input's values became one, the earlier name stands.
    pub fn name_values(&mut self, names: impl Iterator<Item = (Operand, Box<[u8]>)>) {
        let function = &mut self.function;
        for (operand, name) in names {
            if let Some(value) =
                operand.as_scalar().filter(|&value| !function.is_constant(value) || function.op(value) == Op::Slot)
            {
                function.value_names.push((value, name));
            }
        }
        function.value_names.sort_by_key(|named| named.0);
        function.value_names.dedup_by_key(|named| named.0);
    }

    #[inline]
    pub fn operand_type(&self, ty: TypeId) -> Result<OperandType> {
        match &self.types[ty] {
            info if info.scalar != Type::VOID => Ok(OperandType::Scalar(info.scalar)),
            info if info.is_aggregate() => Ok(OperandType::Aggregate(ty)),
            info => Err(info.misuse()),
        }
    }

    #[inline]
    pub fn type_of(&self, operand: Operand) -> OperandType {
        match operand.as_scalar() {
            Some(value) => OperandType::Scalar(self.function.ty(value)),
            None => OperandType::Aggregate(self.aggregate(operand).0),
        }
    }

    /// Passes `operand` on if its type is `expected`.
    #[inline(always)]
    pub fn expect(&self, operand: Operand, expected: OperandType) -> Result<Operand> {
        match (operand.as_scalar(), expected) {
            (Some(value), OperandType::Scalar(ty)) if self.function.ty(value) == ty => Ok(operand),
            _ => self.expect_aggregate(operand, expected),
        }
    }

    #[cold]
    fn expect_aggregate(&self, operand: Operand, expected: OperandType) -> Result<Operand> {
        let found = self.type_of(operand);
        match (expected, found) {
            (OperandType::Aggregate(a), OperandType::Aggregate(b)) if self.types.are_alike(a, b) => Ok(operand),
            _ => Err(mismatch(expected, found)),
        }
    }

    #[inline]
    fn expect_scalar(&self, value: Value, expected: Type) -> Result<Value> {
        let found = self.function.ty(value);
        if found == expected {
            Ok(value)
        } else {
            Err(mismatch(OperandType::Scalar(expected), OperandType::Scalar(found)))
        }
    }

    /// Stops a function that aggregates or constants have expanded out of proportion.
    fn check_size(&self) -> Result<()> {
        let function = &self.function;
        let pools = function.operand_pool.len()
            + function.word_pool.len()
            + self.scalars.len()
            + function.exceptions.allowed.len();
        if function.insts.len() + pools + self.assembly_bytes > MAX_VALUES {
            return Err(Error::unsupported(format_args!("a function of more than {MAX_VALUES} values and operands")));
        }
        Ok(())
    }
}

#[cold]
fn mismatch(expected: OperandType, found: OperandType) -> Error {
    match (expected, found) {
        (OperandType::Scalar(expected), OperandType::Scalar(found)) => {
            Error::invalid(format_args!("expected a value of type {expected}, found {found}"))
        }
        (OperandType::Scalar(expected), _) => {
            Error::invalid(format_args!("expected a value of type {expected}, found an aggregate"))
        }
        (_, OperandType::Scalar(found)) => Error::invalid(format_args!("expected an aggregate, found {found}")),
        _ => Error::invalid("expected an aggregate of another type"),
    }
}

/// The error for an operation that does not apply to `ty`.
#[cold]
fn inapplicable(what: &str, ty: Type) -> Error {
    Error::invalid(format_args!("{what} does not apply to {ty}"))
}
