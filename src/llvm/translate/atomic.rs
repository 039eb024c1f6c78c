//! Atomic instructions. They act on integers; an update that has no operation of its own is a `cmpxchg` loop.
//!
//! An access that is misaligned, or wider than two words, calls the functions of `libatomic` that take any size.

use super::arithmetic::has_floats;
use super::{Access, Operand, Translator, inapplicable};
use crate::error::Result;
use crate::ir::{Op, Ordering, Predicate, Type, Value};
use crate::llvm::opcodes::{Atomicity, Cast, Update};
use crate::llvm::types::TypeId;

/// An ordering as an attribute, or `None` for an access that only the library can make.
type Native = Option<u8>;

impl Translator<'_> {
    /// The integer that an atomic access of `ty` acts on, and how.
    fn atomic_form(&self, ty: Type, address: Value, access: Access) -> Result<(Type, Native)> {
        self.address(address)?;
        let integer = Type::integer(ty.bits()).filter(|_| ty.bits() >= 8 && ty.bits().is_power_of_two());
        let integer = integer.ok_or_else(|| inapplicable("an atomic access", ty))?;
        let is_native =
            u32::from(access.align_log2) >= ty.bytes().ilog2() && ty.bits() <= 2 * self.function.word.bits();
        Ok((integer, Some(access.atomicity.ordering()? as u8).filter(|_| is_native)))
    }

    /// Calls the library with a slot for each of `values`, and gives what the first then holds.
    fn atomic_call(&mut self, name: &'static str, address: Value, values: &[Value]) -> Value {
        const SEQUENTIALLY_CONSISTENT: i64 = 5;
        let (ty, function) = (self.function.ty(values[0]), &mut self.function);
        let mut arguments = vec![function.constant(function.word, ty.bytes().into()), address];
        for &value in values {
            let slot = function.new_slot(ty.bytes().into(), 3);
            function.store(slot, value, 3);
            arguments.push(slot);
        }
        arguments.extend(values.iter().map(|_| function.constant(Type::I32, SEQUENTIALLY_CONSISTENT)));
        function.call_runtime(name, &arguments, &[]);
        function.load(ty, arguments[2], 3)
    }

    /// Gives the old value.
    fn exchange(&mut self, ordering: Native, [address, expected, new]: [Value; 3]) -> Value {
        match ordering {
            Some(ordering) => {
                self.function.operation(Op::Cmpxchg, ordering, self.function.ty(new), &[address, expected, new])
            }
            None => self.atomic_call("__atomic_compare_exchange", address, &[expected, new]),
        }
    }

    pub(super) fn atomic_load(&mut self, ty: Type, address: Value, access: Access) -> Result<Value> {
        let (integer, ordering) = self.atomic_form(ty, address, access)?;
        let bits = match ordering {
            Some(ordering) => self.function.operation(Op::AtomicLoad, ordering, integer, &[address]),
            None => {
                let anything = self.function.undef(integer);
                self.atomic_call("__atomic_load", address, &[anything])
            }
        };
        self.cast(Cast::Bitcast, bits, ty)
    }

    pub(super) fn atomic_store(&mut self, address: Value, value: Value, access: Access) -> Result<()> {
        let (integer, ordering) = self.atomic_form(self.function.ty(value), address, access)?;
        let bits = self.cast(Cast::Bitcast, value, integer)?;
        match ordering {
            Some(ordering) => self.function.operation(Op::AtomicStore, ordering, Type::VOID, &[address, bits]),
            None => self.atomic_call("__atomic_store", address, &[bits]),
        };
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
        let old = self.exchange(ordering, operands);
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
        let old = match op.zip(ordering) {
            Some((op, ordering)) => {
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
                    let old = this.exchange(ordering, [address, expected, new]);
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
