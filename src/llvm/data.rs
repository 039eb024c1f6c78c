//! Turns a variable's initializer into bytes and references.

use super::constants::{ConstantId, Folded, Form, Scope, ill_typed, refused};
use super::limits::{Fuel, MAX_DATA_GROWTH, MAX_NESTING, too_deep};
use super::types::{Kind, TypeId, Types};
use crate::error::{Error, Result};
use crate::ir::{Block, GlobalId, Piece, Place, Reference, Type, Variable};

/// The most zeros that are stored to keep two pieces together.
const MAX_GAP: u64 = 64;

pub struct Initializers<'a> {
    types: &'a Types,
    scope: &'a Scope<'a>,
    variable: Variable,
    /// How many more bytes all variables together may take.
    budget: usize,
    blocks: Vec<(GlobalId, Block)>,
}

impl<'a> Initializers<'a> {
    pub fn new(types: &'a Types, scope: &'a Scope<'a>, input_size: usize) -> Self {
        let budget = input_size.saturating_mul(32).saturating_add(MAX_DATA_GROWTH);
        Self { types, scope, variable: Variable::default(), budget, blocks: Vec::new() }
    }

    /// The blocks whose addresses were used and `others`, in order and each once.
    pub fn into_blocks(mut self, others: &[(GlobalId, Block)]) -> Vec<(GlobalId, Block)> {
        self.blocks.extend(others);
        self.blocks.sort_unstable();
        self.blocks.dedup();
        self.blocks
    }

    pub fn variable(&mut self, ty: TypeId, initializer: ConstantId, read_only: bool) -> Result<Variable> {
        self.variable = Variable { read_only, size: self.types.sized(ty)?.size, ..Variable::default() };
        self.write(ty, initializer, 0, 0)?;
        self.variable.string_unit = self.string_unit(ty);
        Ok(std::mem::take(&mut self.variable))
    }

    fn string_unit(&self, ty: TypeId) -> Option<u8> {
        let Kind::Array(count @ 1.., element) = self.types[ty].kind else { return None };
        let element = &self.types[element];
        if !matches!(element.scalar, Type::I8 | Type::I16 | Type::I32) || !self.variable.references.is_empty() {
            return None;
        }
        let bytes = match &self.variable.pieces[..] {
            [] => &[][..],
            [Piece { offset: 0, bytes }] => bytes,
            _ => return None,
        };
        let length = bytes.chunks(element.size as usize).take_while(|unit| unit.iter().any(|&byte| byte != 0)).count();
        (length as u64 == count - 1).then_some(element.size as u8)
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        let left = self.budget.checked_sub(bytes);
        self.budget =
            left.ok_or_else(|| Error::unsupported("initializers far larger than the file that states them"))?;
        Ok(())
    }

    fn put(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.spend(bytes.len())?;
        if bytes.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        match self.variable.pieces.last_mut() {
            Some(last) if offset - last.offset <= last.bytes.len() as u64 + MAX_GAP => {
                let gap = (offset - last.offset) as usize - last.bytes.len();
                last.bytes.resize(last.bytes.len() + gap, 0);
                last.bytes.extend_from_slice(bytes);
                self.spend(gap)
            }
            _ => {
                self.variable.pieces.push(Piece { offset, bytes: bytes.to_vec() });
                self.spend(MAX_GAP as usize)
            }
        }
    }

    /// Writes a number of type `ty`, sign-extended from `bits`.
    fn put_number(&mut self, offset: u64, ty: Type, bits: i64) -> Result<()> {
        let size = ty.bytes() as usize;
        if size <= 8 {
            return self.put(offset, &ty.unsigned(bits).to_le_bytes()[..size]);
        }
        let mut bytes = bits.to_le_bytes().to_vec();
        bytes.resize(size, (bits >> 63) as u8);
        bytes[size - 1] &= u8::MAX >> (ty.bytes() * 8 - ty.bits());
        self.put(offset, &bytes)
    }

    fn write(&mut self, ty: TypeId, id: ConstantId, offset: u64, depth: usize) -> Result<()> {
        let (types, scope) = (self.types, self.scope);
        let constant = scope.get(id)?;
        if constant.ty != ty {
            return Err(ill_typed());
        }
        if depth > MAX_NESTING {
            return Err(too_deep());
        }
        self.spend(4)?;
        let lane = match types[ty].kind {
            Kind::Vector(_, lane) if !matches!(constant.form, Form::Zero | Form::Undef) => Some(&types[lane]),
            _ => None,
        };
        if lane.is_some_and(|lane| u64::from(lane.scalar.bits()) != lane.size * 8) {
            return Err(Error::unsupported("an initializer with a vector whose lanes are not whole bytes"));
        }
        match constant.form {
            Form::Zero | Form::Undef => Ok(()),
            Form::Refused => Err(refused()),
            Form::Bits(bits) => match lane {
                None => self.put_number(offset, types.scalar(ty)?, bits),
                Some(lane) => (0..types.count(ty))
                    .try_for_each(|index| self.put_number(offset + index * lane.size, lane.scalar, bits)),
            },
            Form::Bytes(bytes) if bytes.len() as u64 <= types[ty].size => {
                self.put(offset, &scope.pool(id).bytes[bytes.range()])
            }
            Form::Aggregate(operands) if operands.len() as u64 != types.count(ty) => Err(ill_typed()),
            Form::Aggregate(operands) => {
                self.write_members(ty, offset, depth, |index| scope.pool(id).operands[operands.start as usize + index])
            }
            Form::Splat(lane) => self.write_members(ty, offset, depth, |_| lane),
            _ => self.write_expression(id, types.scalar(ty)?, offset),
        }
    }

    fn write_members(
        &mut self,
        ty: TypeId,
        offset: u64,
        depth: usize,
        part: impl Fn(usize) -> ConstantId,
    ) -> Result<()> {
        for index in 0..self.types.count(ty) {
            let member = self.types.member(ty, index)?;
            self.write(member.ty, part(index as usize), offset + member.offset, depth + 1)?;
        }
        Ok(())
    }

    fn write_expression(&mut self, id: ConstantId, ty: Type, offset: u64) -> Result<()> {
        let mut fuel = Fuel::new();
        let folded = self.scope.fold(self.types, id, &mut fuel, 0)?;
        self.spend(fuel.burnt() * 8)?;
        match folded {
            Some(Folded { target: None, minus: None, addend }) => self.put_number(offset, ty, addend),
            Some(Folded { target: Some(target), minus, addend })
                if matches!(ty.bits(), 8 | 16 | 32 | 64) && ty.bits() <= self.types.layout.word.bits() =>
            {
                for place in std::iter::once(target).chain(minus) {
                    if let Place::Block(function, block) = place {
                        self.blocks.push((function, block));
                    }
                }
                self.variable.references.push(Reference { offset, size: ty.bytes() as u8, target, minus, addend });
                self.spend(size_of::<Reference<Place>>())
            }
            _ => Err(Error::unsupported("an initializer that a linker cannot compute")),
        }
    }
}
