//! The interpreter's memory: separate objects of bytes, little-endian, each byte defined or not.
//!
//! An access must lie within one object and be as aligned as it claims. Nothing is ever freed.

use super::integer::word;
use super::{Datum, Lane, Stop, address, halves, regroup, scalar};
use crate::ir::{Inst, Op, Type};

/// Lies before each object, so that an access past one misses the next.
const GAP: u64 = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    /// Each object's address and bytes, in order of address.
    objects: Vec<(u64, Vec<Option<u8>>)>,
}

impl Memory {
    /// The address of `size` new and undefined bytes. It is no more aligned than asked.
    pub fn allocate(&mut self, size: u64, align_log2: u8) -> u64 {
        let end = self.objects.last().map_or(0, |(start, bytes)| start + bytes.len() as u64);
        let start = (end + GAP).next_multiple_of(2 << align_log2) + (1 << align_log2);
        self.objects.push((start, vec![None; size as usize]));
        start
    }

    pub fn bytes(&mut self, address: u64, size: u64) -> Result<&mut [Option<u8>], Stop> {
        let before = self.objects.partition_point(|object| object.0 <= address);
        let bytes = self.objects[..before]
            .last_mut()
            .and_then(|(start, bytes)| bytes.get_mut((address - *start) as usize..)?.get_mut(..size as usize));
        bytes.ok_or(Stop::Undefined("an access outside any object"))
    }

    pub fn load(&mut self, address: u64, ty: Type) -> Result<Datum, Stop> {
        let bytes: Vec<Lane> =
            self.bytes(address, ty.bytes().into())?.iter().map(|byte| byte.map(Into::into)).collect();
        Ok(regroup(&bytes, 8, ty.lane().bits(), ty.lanes()))
    }

    pub fn store(&mut self, address: u64, ty: Type, datum: &[Lane]) -> Result<(), Stop> {
        let bytes = regroup(datum, ty.lane().bits(), 8, ty.bytes());
        for (place, byte) in self.bytes(address, ty.bytes().into())?.iter_mut().zip(bytes) {
            *place = byte.map(|byte| word(&byte) as u8);
        }
        Ok(())
    }

    /// An operation that reads or writes memory.
    pub(super) fn execute(&mut self, inst: Inst, types: &[Type], operands: &[Datum]) -> Result<Vec<Datum>, Stop> {
        let (op, first) = (inst.op, address(operands.first().ok_or(Stop::NeedsMachine(inst.op))?)?);
        if op == Op::DynamicAlloca {
            return Ok(vec![vec![Some(self.allocate(first, inst.attribute).into())]]);
        }
        let double = if types[0] == Type::I32 { Type::I64 } else { Type::I128 };
        let ty = match op {
            Op::AtomicLoadWide | Op::CmpxchgWide => double,
            Op::Store | Op::AtomicStore => types[1],
            _ => inst.ty,
        };
        let align = if op.info().attribute == Some("ordering") { ty.bytes().into() } else { 1 << inst.attribute };
        if !first.is_multiple_of(align) {
            return Err(Stop::Undefined("a misaligned access"));
        }
        match (op, &operands[1..]) {
            (Op::Load | Op::VolatileLoad | Op::AtomicLoad, _) => return Ok(vec![self.load(first, ty)?]),
            (Op::AtomicLoadWide, _) => return Ok(halves(&self.load(first, ty)?, inst.ty)),
            (Op::Cmpxchg, [expected, new]) => return Ok(vec![self.exchange(first, ty, expected, new)?]),
            (Op::CmpxchgWide, words) => {
                let both = regroup(&words.concat(), inst.ty.bits(), ty.bits(), 2);
                return Ok(halves(&self.exchange(first, ty, &both[..1], &both[1..])?, inst.ty));
            }
            (Op::Store | Op::AtomicStore, [datum]) => self.store(first, ty, datum)?,
            (Op::Memcpy | Op::Memmove, [from, size]) if address(size)? > 0 => {
                let bytes = self.bytes(address(from)?, address(size)?)?.to_vec();
                self.bytes(first, bytes.len() as u64)?.copy_from_slice(&bytes);
            }
            (Op::Memset, [byte, size]) if address(size)? > 0 => {
                self.bytes(first, address(size)?)?.fill(byte[0].as_ref().map(|byte| word(byte) as u8));
            }
            (Op::Memcpy | Op::Memmove | Op::Memset, _) => {}
            (_, [operand]) => return Ok(vec![self.update(inst, first, &operand[0])?]),
            _ => return Err(Stop::NeedsMachine(op)),
        }
        Ok(Vec::new())
    }

    fn exchange(&mut self, address: u64, ty: Type, expected: &[Lane], new: &[Lane]) -> Result<Datum, Stop> {
        let old = self.load(address, ty)?;
        if old[0].is_none() || expected[0].is_none() {
            return Err(Stop::Undefined("a compare-and-exchange of an undefined value"));
        }
        if old == expected {
            self.store(address, ty, new)?;
        }
        Ok(old)
    }

    fn update(&mut self, inst: Inst, address: u64, operand: &Lane) -> Result<Datum, Stop> {
        let op = match inst.op {
            Op::AtomicSwap => None,
            Op::AtomicAdd => Some(Op::Add),
            Op::AtomicAnd => Some(Op::And),
            Op::AtomicOr => Some(Op::Or),
            Op::AtomicXor => Some(Op::Xor),
            op => return Err(Stop::NeedsMachine(op)),
        };
        let old = self.load(address, inst.ty)?;
        let new = op.map_or(Ok(operand.clone()), |op| scalar(Inst { op, ..inst }, inst.ty, &[&old[0], operand]))?;
        self.store(address, inst.ty, &[new])?;
        Ok(old)
    }
}
