//! Atomic instructions. They act on integers; an update that has no operation of its own is a `cmpxchg` loop.

use super::arithmetic::has_floats;
use super::{Access, Operand, Translator, inapplicable};
use crate::error::{Error, Result};
use crate::ir::{Op, Ordering, Predicate, Type, Value};
use crate::llvm::opcodes::{Atomicity, Cast, Update};
use crate::llvm::types::TypeId;

impl Translator<'_> {
    /// The integer that an atomic access of `ty` acts on, and its ordering as an attribute.
    fn atomic_form(&self, ty: Type, address: Value, access: Access) -> Result<(Type, u8)> {
        self.address(address)?;
        let integer = Type::integer(ty.bits()).filter(|_| ty.bits() >= 8 && ty.bits().is_power_of_two());
        let integer = integer.ok_or_else(|| inapplicable("an atomic access", ty))?;
        if u32::from(access.align_log2) < ty.bytes().ilog2() {
            return Err(Error::unsupported("an atomic access that is not aligned to its size"));
        }
        Ok((integer, access.atomicity.ordering()? as u8))
    }

    pub(super) fn atomic_load(&mut self, ty: Type, address: Value, access: Access) -> Result<Value> {
        let (integer, ordering) = self.atomic_form(ty, address, access)?;
        let bits = self.function.operation(Op::AtomicLoad, ordering, integer, &[address]);
        self.cast(Cast::Bitcast, bits, ty)
    }

    pub(super) fn atomic_store(&mut self, address: Value, value: Value, access: Access) -> Result<()> {
        let (integer, ordering) = self.atomic_form(self.function.ty(value), address, access)?;
        let bits = self.cast(Cast::Bitcast, value, integer)?;
        self.function.operation(Op::AtomicStore, ordering, Type::VOID, &[address, bits]);
        Ok(())
    }

    pub fn fence(&mut self, atomicity: Atomicity, single_thread: bool) -> Result<()> {
        let ordering = if single_thread { Ordering::Relaxed } else { atomicity.ordering()? };
        self.function.operation(Op::Fence, ordering as u8, Type::VOID, &[]);
        Ok(())
    }

    /// `cmpxchg` of an address, an expected value and a new one. `pair` is the type of its result.
    pub fn compare_exchange(
        &mut self,
        pair: TypeId,
        operands: [Value; 3],
        access: Access,
        on_failure: Atomicity,
    ) -> Result<Operand> {
        let [address, expected, new] = operands;
        let atomicity = match (access.atomicity, on_failure) {
            (_, Atomicity::SeqCst) => Atomicity::SeqCst,
            (Atomicity::Monotonic, Atomicity::Acquire) => Atomicity::Acquire,
            (Atomicity::Release, Atomicity::Acquire) => Atomicity::AcqRel,
            (on_success, _) => on_success,
        };
        let (integer, ordering) =
            self.atomic_form(self.function.ty(expected), address, Access { atomicity, ..access })?;
        self.expect_scalar(expected, integer)?;
        self.expect_scalar(new, integer)?;
        let old = self.function.operation(Op::Cmpxchg, ordering, integer, &operands);
        let succeeded = self.function.icmp(Predicate::Eq, old, expected);
        self.assemble(self.operand_type(pair)?, &[old, succeeded])
    }

    /// `atomicrmw`.
    pub fn atomic_update(&mut self, update: Update, address: Value, operand: Value, access: Access) -> Result<Value> {
        let ty = self.function.ty(operand);
        let (integer, ordering) = self.atomic_form(ty, address, access)?;
        let applies = match update {
            Update::Xchg => true,
            Update::Fadd | Update::Fsub | Update::Fmax | Update::Fmin | Update::Fmaximum | Update::Fminimum => {
                has_floats(ty)
            }
            _ => ty.is_integer(),
        };
        if !applies {
            return Err(inapplicable("this atomic operation", ty));
        }
        let op = match update {
            _ if integer.bits() > self.function.word.bits() => None,
            Update::Xchg => Some(Op::AtomicSwap),
            Update::Add | Update::Sub => Some(Op::AtomicAdd),
            Update::And => Some(Op::AtomicAnd),
            Update::Or => Some(Op::AtomicOr),
            Update::Xor => Some(Op::AtomicXor),
            _ => None,
        };
        let old = match op {
            Some(op) => {
                let bits = self.cast(Cast::Bitcast, operand, integer)?;
                let bits = if update == Update::Sub { self.negated(bits) } else { bits };
                self.function.operation(op, ordering, integer, &[address, bits])
            }
            None => {
                // A torn first read does no harm: the exchange then fails and gives the true value.
                let first = self.function.load(integer, address, access.align_log2);
                self.repeat_until(first, |this, expected| {
                    let current = this.cast(Cast::Bitcast, expected, ty)?;
                    let new = this.updated(update, current, operand)?;
                    let new = this.cast(Cast::Bitcast, new, integer)?;
                    let old = this.function.operation(Op::Cmpxchg, ordering, integer, &[address, expected, new]);
                    Ok((old, this.function.icmp(Predicate::Eq, old, expected)))
                })?
            }
        };
        self.cast(Cast::Bitcast, old, ty)
    }

    fn negated(&mut self, value: Value) -> Value {
        let ty = self.function.ty(value);
        match self.function.as_const(value) {
            Some(number) => self.function.constant(ty, number.wrapping_neg()),
            None => {
                let zero = self.function.constant(ty, 0);
                self.function.binary(Op::Sub, zero, value)
            }
        }
    }

    /// What memory holds after an update.
    fn updated(&mut self, update: Update, old: Value, operand: Value) -> Result<Value> {
        let function = &mut self.function;
        let op = match update {
            Update::Xchg => return Ok(operand),
            Update::Add => Op::Add,
            Update::Sub => Op::Sub,
            Update::And => Op::And,
            Update::Or => Op::Or,
            Update::Xor => Op::Xor,
            Update::Max => Op::Smax,
            Update::Min => Op::Smin,
            Update::Umax => Op::Umax,
            Update::Umin => Op::Umin,
            Update::UsubSat => Op::UsubSat,
            Update::Fadd => Op::Fadd,
            Update::Fsub => Op::Fsub,
            Update::Fmax => Op::Fmax,
            Update::Fmin => Op::Fmin,
            Update::Fmaximum | Update::Fminimum => {
                let op = if update == Update::Fmaximum { Op::Fmax } else { Op::Fmin };
                let ty = function.ty(old);
                return self
                    .lane_by_lane(ty, &[old, operand], |this, _, lanes| this.extremum(op, true, lanes[0], lanes[1]));
            }
            Update::Nand => {
                let both = function.binary(Op::And, old, operand);
                return Ok(function.binary_const(Op::Xor, both, -1));
            }
            Update::UincWrap => {
                let wraps = function.icmp(Predicate::Uge, old, operand);
                let (zero, next) = (function.constant(function.ty(old), 0), function.binary_const(Op::Add, old, 1));
                return Ok(function.select(wraps, zero, next));
            }
            Update::UdecWrap => {
                // Zero wraps to the largest value, so one comparison covers it and values above the operand.
                let previous = function.binary_const(Op::Add, old, -1);
                return Ok(function.binary(Op::Umin, previous, operand));
            }
            Update::UsubCond => {
                let (fits, difference) =
                    (function.icmp(Predicate::Uge, old, operand), function.binary(Op::Sub, old, operand));
                return Ok(function.select(fits, difference, old));
            }
        };
        Ok(function.binary(op, old, operand))
    }
}
