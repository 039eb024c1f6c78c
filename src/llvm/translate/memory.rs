//! Addresses, stack memory, loads and stores.

use super::{Operand, OperandType, Translator};
use crate::error::{Error, Result};
use crate::ir::{Op, Type, Value, align_at};
use crate::llvm::opcodes::Atomicity;
use crate::llvm::types::{Step, TypeId};

pub const SPECIAL_ALLOCA: &str = "an `inalloca` or `swifterror` allocation";

/// How a load or a store touches memory.
#[derive(Clone, Copy)]
pub struct Access {
    pub align_log2: u8,
    pub volatile: bool,
    pub atomicity: Atomicity,
}

impl Translator<'_> {
    #[inline]
    pub(super) fn address(&self, value: Value) -> Result<Value> {
        self.expect_scalar(value, self.function.word)
    }

    #[inline]
    fn scaled(&mut self, count: Value, size: u64) -> Value {
        match size {
            0 => self.function.constant(self.function.word, 0),
            1 => count,
            _ if size.is_power_of_two() => self.function.binary_const(Op::Shl, count, size.ilog2().into()),
            // An address mode may take the shift.
            _ if size.is_multiple_of(2) && matches!(size >> size.trailing_zeros(), 3 | 5 | 9) => {
                let odd = self.scaled(count, size >> size.trailing_zeros());
                self.scaled(odd, 1 << size.trailing_zeros())
            }
            _ => self.function.binary_const(Op::Mul, count, size as i64),
        }
    }

    /// `getelementptr` of a base and indices: the variable terms, then one constant offset.
    #[inline]
    pub fn element_address(&mut self, source: TypeId, operands: &[Value]) -> Result<Value> {
        let Some((&base, indices)) = operands.split_first() else {
            return Err(Error::invalid("`getelementptr` needs a base"));
        };
        let word = self.function.word;
        let (mut address, mut offset, mut reached) = (base, 0i64, None);
        if self.function.ty(base) != word {
            return self.element_addresses(source, operands);
        }
        for &index in indices {
            let constant = self.function.as_const(index);
            let (next, step) = match reached {
                None => (source, Step::Stride(self.types.sized(source)?.size)),
                Some(_) if constant.is_none() && self.function.ty(index).is_vector() => {
                    return self.element_addresses(source, operands);
                }
                Some(outer) => self.types.step(outer, constant)?,
            };
            reached = Some(next);
            match (step, constant) {
                (Step::Offset(bytes), _) => offset = offset.wrapping_add(bytes as i64),
                (Step::Stride(size), Some(count)) => offset = offset.wrapping_add(count.wrapping_mul(size as i64)),
                _ if !self.function.ty(index).is_integer() => return self.element_addresses(source, operands),
                (Step::Stride(0), None) => {}
                (Step::Stride(size), None) => {
                    let count = self.function.resize(index, word, true);
                    let term = self.scaled(count, size);
                    address = self.function.binary(Op::Add, address, term);
                }
            }
        }
        Ok(self.function.offset(address, offset))
    }

    /// Room for `count` values, or for one.
    pub fn alloca(&mut self, ty: TypeId, count: Option<Value>, align_log2: Option<u8>) -> Result<Value> {
        let info = *self.types.sized(ty)?;
        let align_log2 = align_log2.unwrap_or(info.align.preferred);
        let fixed =
            count.map_or(Some(1), |count| Some(self.function.ty(count).unsigned(self.function.as_const(count)?)));
        let size = fixed.map(|count| count.saturating_mul(info.size));
        if size.is_some_and(|size| size > self.types.max_size()) {
            return Err(Error::unsupported("an `alloca` too large for the address space"));
        }
        let size = match (size, count) {
            (Some(size), _) if self.block == self.entry_end => {
                return Ok(self.function.new_slot(size.max(1), align_log2));
            }
            (None, Some(count)) => self.as_word(count).map(|count| self.scaled(count, info.size))?,
            _ => self.function.constant(self.function.word, size.unwrap_or(0) as i64),
        };
        Ok(self.function.operation(Op::DynamicAlloca, align_log2, self.function.word, &[size]))
    }

    #[inline]
    pub fn load(&mut self, ty: TypeId, address: Value, access: Access) -> Result<Operand> {
        self.address(address)?;
        if access.atomicity != Atomicity::None {
            return self.atomic_load(self.types.scalar(ty)?, address, access).map(Operand::from);
        }
        let op = if access.volatile { Op::VolatileLoad } else { Op::Load };
        match self.operand_type(ty)? {
            OperandType::Scalar(ty) => {
                Ok(self.function.push(op, access.align_log2, ty, [address, Value(0), Value(0)]).into())
            }
            OperandType::Aggregate(ty) => self.load_aggregate(op, ty, address, access.align_log2),
        }
    }

    fn load_aggregate(&mut self, op: Op, ty: TypeId, address: Value, align_log2: u8) -> Result<Operand> {
        self.build_aggregate(ty, |this, _, ty, offset| {
            let address = this.function.offset(address, offset as i64);
            Ok(this.function.operation(op, align_at(align_log2, offset), ty, &[address]))
        })
    }

    #[inline]
    pub fn store(&mut self, address: Value, value: Operand, access: Access) -> Result<()> {
        self.address(address)?;
        match value.as_scalar() {
            _ if access.atomicity != Atomicity::None => self.atomic_store(address, value.scalar()?, access),
            Some(byte)
                if self.function.op(byte) == Op::Trunc && self.function.ty(byte) == Type::I8 && !access.volatile =>
            {
                self.store_byte(address, byte);
                Ok(())
            }
            Some(value) => {
                self.function.store(address, value, access.align_log2);
                Ok(())
            }
            None => self.store_aggregate(address, value, access.align_log2),
        }
    }

    fn store_aggregate(&mut self, address: Value, aggregate: Operand, align_log2: u8) -> Result<()> {
        self.for_each_scalar(self.aggregate(aggregate).0, |this, index, _, offset| {
            let (address, value) = (this.function.offset(address, offset as i64), this.scalar_at(aggregate, index));
            this.function.store(address, value, align_at(align_log2, offset));
            Ok(())
        })
    }

    /// `va_arg`.
    pub fn next_argument(&mut self, list: Value, ty: TypeId) -> Result<Operand> {
        let Some(ty) = self.types.scalar(ty).ok().filter(|ty| !ty.is_vector() && ty.bits() <= 64) else {
            return Err(Error::unsupported("a `va_arg` of anything but a number of up to 64 bits or a pointer"));
        };
        Ok(self.function.next_argument(self.address(list)?, ty).into())
    }

    /// Copies or fills `size` bytes with plain stores, for callers that must not call the C library.
    pub(super) fn transfer_inline(&mut self, op: Op, [to, from, size]: [Value; 3], align_log2: u8) -> Result<()> {
        const MAX_BYTES: i64 = 1 << 16;
        let Some(size @ 0..=MAX_BYTES) = self.function.as_const(size) else {
            return Err(Error::unsupported(format_args!(
                "an inline copy or fill that is not of a constant size up to {MAX_BYTES}"
            )));
        };
        let mut offset = 0;
        for ty in [self.function.word, Type::I32, Type::I16, Type::I8] {
            let mut pattern = None;
            while size - offset >= ty.bytes().into() {
                let align_log2 = align_at(align_log2, offset as u64);
                let value = if op == Op::Memset {
                    *pattern.get_or_insert_with(|| {
                        let byte = self.function.resize(from, ty, false);
                        self.function.binary_const(Op::Mul, byte, 0x0101_0101_0101_0101)
                    })
                } else {
                    let source = self.function.offset(from, offset);
                    self.function.load(ty, source, align_log2)
                };
                let destination = self.function.offset(to, offset);
                self.function.store(destination, value, align_log2);
                offset += i64::from(ty.bytes());
            }
        }
        self.check_size()
    }
}
