//! Operands that are used before they are defined.
//!
//! Each such use gets a placeholder: an `undef` whose attribute is its [`State`], and whose first argument is set
//! to the real value once that is known. At the end every operand is patched, and placeholders are plain `undef`s.

use rustc_hash::FxHashMap;

use super::{Operand, OperandType, Translator};
use crate::error::Result;
use crate::ir::{Inst, Op, Type, Value};
use crate::llvm::constants::{ConstantId, Form};

#[repr(u8)]
enum State {
    Open = 1,
    Visiting,
    /// The first argument is the end of the chain.
    Settled,
}

#[derive(Default)]
pub struct Placeholders {
    values: Vec<Value>,
    /// Some are operands of other instructions than phis.
    outside_phis: bool,
    /// Constants that phis use and that may take instructions to compute.
    phi_constants: Vec<(ConstantId, Operand)>,
}

impl Placeholders {
    pub fn clear(&mut self) {
        self.values.clear();
        self.outside_phis = false;
        self.phi_constants.clear();
    }
}

#[inline]
pub fn is_placeholder(inst: &Inst) -> bool {
    inst.op == Op::Undef && inst.attribute != 0
}

impl Translator<'_> {
    /// A stand-in for a value that is defined later, to be passed to [`Self::resolve`].
    #[inline]
    pub fn placeholder(&mut self, ty: OperandType, for_phi: bool) -> Result<Operand> {
        self.forward.outside_phis |= !for_phi;
        match ty {
            OperandType::Scalar(ty) => Ok(self.scalar_placeholder(ty).into()),
            OperandType::Aggregate(ty) => self.build_aggregate(ty, |this, _, ty, _| Ok(this.scalar_placeholder(ty))),
        }
    }

    #[inline]
    fn scalar_placeholder(&mut self, ty: Type) -> Value {
        let value = self.function.push(Op::Undef, State::Open as u8, ty, [Value(0); 3]);
        self.forward.values.push(value);
        value
    }

    #[inline]
    pub fn resolve(&mut self, placeholder: Operand, definition: Operand) -> Result<()> {
        self.expect(definition, self.type_of(placeholder))?;
        for index in 0..self.scalar_count(placeholder) {
            let (from, to) = (self.scalar_at(placeholder, index), self.scalar_at(definition, index));
            self.function.insts[from].args[0] = to;
        }
        Ok(())
    }

    /// A constant as the input of a phi, where no instruction can be put.
    #[inline]
    pub fn phi_constant(&mut self, id: ConstantId) -> Result<Operand> {
        let constant = self.constants.get(id)?;
        let ty = self.operand_type(constant.ty)?;
        let is_plain = matches!(constant.form, Form::Bits(_) | Form::Zero | Form::Undef | Form::Global);
        if is_plain && matches!(ty, OperandType::Scalar(ty) if !ty.is_vector()) {
            return self.constant(id);
        }
        let placeholder = self.placeholder(ty, true)?;
        self.forward.phi_constants.push((id, placeholder));
        Ok(placeholder)
    }

    /// Computes the phis' constants, in a block of their own after the entry block if they need one.
    pub(super) fn compute_phi_constants(&mut self) -> Result<()> {
        let start = self.function.insts.len();
        let mut computed = FxHashMap::default();
        for index in 0..self.forward.phi_constants.len() {
            let (id, placeholder) = self.forward.phi_constants[index];
            let operand = match computed.get(&id) {
                Some(&operand) => operand,
                None => self.constant(id)?,
            };
            computed.insert(id, operand);
            self.resolve(placeholder, operand)?;
        }
        if !self.only_constants_since(start) {
            self.end_entry_with(start);
        }
        Ok(())
    }

    /// Follows each placeholder to its value. A cycle, which only unreachable code can hold, ends in an `undef`.
    fn settle_placeholders(&mut self) {
        let insts = &mut self.function.insts;
        let is_in = |inst: &Inst, state: State| inst.op == Op::Undef && inst.attribute == state as u8;
        for &first in &self.forward.values {
            let mut end = first;
            while is_in(&insts[end], State::Open) {
                insts[end].attribute = State::Visiting as u8;
                end = insts[end].args[0];
            }
            if is_in(&insts[end], State::Settled) {
                end = insts[end].args[0];
            }
            let mut link = first;
            while is_in(&insts[link], State::Visiting) {
                insts[link].attribute = State::Settled as u8;
                link = std::mem::replace(&mut insts[link].args[0], end);
            }
        }
    }

    pub(super) fn patch_forward_references(&mut self) {
        let Some(&first) = self.forward.values.first() else { return };
        self.settle_placeholders();
        let function = &mut self.function;
        let real = |insts: &[Inst], value: Value| {
            let inst = &insts[value.0 as usize];
            if is_placeholder(inst) { inst.args[0] } else { value }
        };
        for operand in &mut function.operand_pool {
            *operand = real(&function.insts, *operand);
        }
        if self.forward.outside_phis {
            for user in (first.0..function.insts.len() as u32).map(Value) {
                let op = function.op(user);
                for index in 0..if op.has_operand_list() { 0 } else { op.info().operands.len() } {
                    function.insts[user].args[index] = real(&function.insts, function.insts[user].args[index]);
                }
            }
        }
        for &placeholder in &self.forward.values {
            let inst = &mut function.insts[placeholder];
            (inst.attribute, inst.args[0]) = (0, Value(0));
        }
    }
}
