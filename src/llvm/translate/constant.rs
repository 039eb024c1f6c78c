//! LLVM's constants as operands. One that becomes IR constants is made once in a function; one that takes
//! instructions is computed again at each use.

use smallvec::SmallVec;

use super::{Operand, OperandType, Translator};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{Block, GlobalId, Op, Place, SymbolId, Traits, Type, Value};
use crate::llvm::constants::{Constant, ConstantId, Folded, Form, ill_typed, refused};
use crate::llvm::limits::Fuel;
use crate::llvm::types::{Kind, TypeId};

pub fn bad_block_address() -> Error {
    Error::invalid("`blockaddress` must name a block other than the entry")
}

impl Translator<'_> {
    /// Adds a constant of this function.
    #[inline]
    pub fn add_constant(&mut self, constant: Constant) -> ConstantId {
        self.constants.local.items.push(constant);
        self.known.push(Operand::UNKNOWN);
        ConstantId(self.constants.count() as u32 - 1)
    }

    pub fn constant(&mut self, id: ConstantId) -> Result<Operand> {
        let constant = self.constants.get(id)?;
        if self.known[id.0 as usize] != Operand::UNKNOWN {
            return Ok(self.known[id.0 as usize]);
        }
        let ty = self.types[constant.ty].scalar;
        let operand = match constant.form {
            Form::Bits(bits) if ty.is_common() && ty.is_integer() => self.function.constant(ty, bits).into(),
            Form::Zero if ty.is_common() && ty.is_integer() => self.function.constant(ty, 0).into(),
            Form::Global => self.address_of(self.constants.global(id)?).into(),
            _ => {
                let start = self.function.insts.len();
                let operand = self.expand(id, &mut Fuel::new(), 0)?;
                self.check_size()?;
                if !self.only_constants_since(start) {
                    return Ok(operand);
                }
                operand
            }
        };
        self.known[id.0 as usize] = operand;
        if (id.0 as usize) < self.constants.shared.items.len() {
            self.touched.push(id);
        }
        Ok(operand)
    }

    #[inline]
    pub(super) fn only_constants_since(&self, start: usize) -> bool {
        self.function.insts.as_slice()[start..].iter().all(|inst| inst.op.is(Traits::CONSTANT))
    }

    #[inline]
    fn address_of(&mut self, global: GlobalId) -> Value {
        match self.source.declarations[self.source.symbols[global] as usize].thread_local {
            None => self.function.symbol(SymbolId::global(global), 0),
            Some(_) => self.function.tls_symbol(SymbolId::global(global)),
        }
    }

    fn block_address(&mut self, function: GlobalId, block: Block) -> Result<Value> {
        if function != self.function.id {
            let index =
                self.source.borrowed_blocks.binary_search(&(function, block)).map_err(|_| bad_block_address())?;
            let (word, table) = (self.function.word, SymbolId::global(self.source.symbols.next_id()));
            let entry = self.function.symbol(table, (index as u32 * word.bytes()) as i32);
            return Ok(self.function.load(word, entry, word.bytes().ilog2() as u8));
        }
        if block.0 == 0 || block.0 as usize >= self.input_blocks {
            return Err(bad_block_address());
        }
        Ok(self.function.block_address(block))
    }

    fn expand(&mut self, id: ConstantId, fuel: &mut Fuel, depth: usize) -> Result<Operand> {
        fuel.burn(depth)?;
        let constant = self.constants.get(id)?;
        let ty = self.operand_type(constant.ty)?;
        let depth = depth + 1;
        let operand = match (constant.form, ty) {
            (Form::Refused, _) => return Err(refused()),
            (Form::Zero | Form::Undef, OperandType::Aggregate(ty)) => {
                fuel.burn_many(self.types.scalar_count(ty)?)?;
                self.build_aggregate(ty, |this, _, ty, _| Ok(this.filled(ty, constant.form)))?
            }
            (Form::Zero | Form::Undef | Form::Bits(_), OperandType::Scalar(ty)) => {
                self.filled(ty, constant.form).into()
            }
            (Form::Bytes(bytes), OperandType::Scalar(ty)) if !ty.is_vector() => {
                self.number_from_bytes(id, bytes, ty).into()
            }
            (Form::Bytes(_) | Form::Aggregate(_) | Form::Splat(_), _) => {
                let values = self.expand_parts(id, fuel, depth)?;
                match ty {
                    OperandType::Scalar(ty) if ty.is_vector() => {
                        self.function.operation(Op::BuildVector, 0, ty, &values).into()
                    }
                    _ => self.assemble(ty, &values)?,
                }
            }
            (Form::Same(other), _) => self.expand(other, fuel, depth)?,
            (Form::Global, _) => self.address_of(self.constants.global(id)?).into(),
            (Form::BlockAddress(function, block), _) => {
                self.block_address(self.constants.global(function)?, block)?.into()
            }
            (_, OperandType::Scalar(ty)) => self.expand_expression(id, ty, fuel, depth)?.into(),
            _ => return Err(ill_typed()),
        };
        self.expect(operand, ty)
    }

    fn expand_expression(&mut self, id: ConstantId, ty: Type, fuel: &mut Fuel, depth: usize) -> Result<Value> {
        match self.constants.fold(&self.types, id, fuel, depth)? {
            Some(Folded { target: None, minus: None, addend }) => return Ok(self.function.constant(ty, addend)),
            Some(Folded { target: Some(Place::Global(global)), minus: None, addend }) if ty == self.function.word => {
                let address = self.address_of(global);
                return Ok(self.function.offset(address, addend));
            }
            _ => {}
        }
        let mut scalar = |this: &mut Self, id| this.expand(id, fuel, depth)?.scalar();
        match self.constants.get(id)?.form {
            Form::Cast(cast, a) => scalar(self, a).and_then(|a| self.cast(cast, a, ty)),
            Form::Binary(operator, a, b) => {
                let (a, b) = (scalar(self, a)?, scalar(self, b)?);
                self.binary(operator, a, b, false)
            }
            Form::Compare(comparison, a, b) => {
                let (a, b) = (scalar(self, a)?, scalar(self, b)?);
                self.compare(comparison, a, b)
            }
            Form::Select([condition, a, b]) => {
                let (condition, a, b) = (scalar(self, condition)?, scalar(self, a)?, scalar(self, b)?);
                self.select(condition, a.into(), b.into())?.scalar()
            }
            Form::Element(source, operands) => {
                let values = operands.range().map(|index| scalar(self, self.constants.pool(id).operands[index]));
                let values = values.collect::<Result<SmallVec<[Value; 8]>>>()?;
                self.element_address(source, &values)
            }
            _ => Err(ill_typed()),
        }
    }

    /// The scalars of an aggregate constant, or the lanes of a vector.
    fn expand_parts(&mut self, id: ConstantId, fuel: &mut Fuel, depth: usize) -> Result<Vec<Value>> {
        let Constant { ty, form } = self.constants.get(id)?;
        let mut values = Vec::new();
        let count = self.types.count(ty);
        if count == 0 && !self.types[ty].is_aggregate()
            || matches!(form, Form::Aggregate(parts) if parts.len() as u64 != count)
        {
            return Err(ill_typed());
        }
        self.types.scalar_count(ty)?;
        for index in 0..count {
            fuel.burn(depth)?;
            let member = self.types.member(ty, index)?;
            let part = match form {
                Form::Aggregate(parts) => {
                    self.expand(self.constants.pool(id).operands[parts.start as usize + index as usize], fuel, depth)?
                }
                Form::Splat(lane) => self.expand(lane, fuel, depth)?,
                Form::Bytes(bytes) => {
                    let start = u64::from(bytes.start).saturating_add(member.offset).min(bytes.end.into()) as u32;
                    self.number_from_bytes(id, Span { start, ..bytes }, self.types.scalar(member.ty)?.lane()).into()
                }
                _ => self.filled(self.types.scalar(member.ty)?, form).into(),
            };
            self.flatten(self.expect(part, self.operand_type(member.ty)?)?, &mut values);
        }
        Ok(values)
    }

    /// The lanes of a shuffle's mask, each an `i32` constant or `undef`.
    pub(super) fn mask_lanes(&mut self, mask: ConstantId) -> Result<Vec<Value>> {
        let Constant { ty, form } = self.constants.get(mask)?;
        let is_listed = matches!(
            form,
            Form::Zero | Form::Undef | Form::Bits(_) | Form::Bytes(_) | Form::Aggregate(_) | Form::Splat(_)
        );
        if !is_listed || !matches!(self.types[ty].kind, Kind::Vector(..)) || self.types.scalar(ty)?.lane() != Type::I32
        {
            return Err(Error::invalid("a shuffle's mask must be a constant vector of i32"));
        }
        self.expand_parts(mask, &mut Fuel::new(), 0)
    }

    /// A number or a vector that is `Zero`, `Undef` or `Bits`.
    pub(super) fn filled(&mut self, ty: Type, form: Form) -> Value {
        let bits = match form {
            Form::Undef => return self.function.undef(ty),
            Form::Bits(bits) => bits,
            _ => 0,
        };
        let lane = match ty.lane() {
            lane if lane.is_integer() => self.function.constant(lane, bits),
            lane => self.number(lane, (bits as u64).into()),
        };
        if !ty.is_vector() {
            return lane;
        }
        self.function.operation(Op::BuildVector, 0, ty, &vec![lane; ty.lanes() as usize])
    }

    /// The integer or float with these bits.
    pub(super) fn number(&mut self, ty: Type, bits: u128) -> Value {
        match ty.bits() {
            65.. => self.function.wide_constant(ty, [bits as u64, (bits >> 64) as u64]),
            _ if ty.is_float() => self.function.float_constant(ty, ty.unsigned(bits as i64)),
            _ => self.function.constant(ty, bits as i64),
        }
    }

    fn number_from_bytes(&mut self, id: ConstantId, bytes: Span, ty: Type) -> Value {
        let bytes = &self.constants.pool(id).bytes[bytes.range()];
        let mut words = bytes.chunks(8).map(|chunk| chunk.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
        if ty.bits() > 64 {
            return self.function.wide_constant(ty, words);
        }
        let bits = words.next().unwrap_or(0);
        self.number(ty, bits.into())
    }

    /// Any bits at all, as a value of type `ty`.
    pub(super) fn undefined(&mut self, ty: TypeId) -> Result<Operand> {
        match self.operand_type(ty)? {
            OperandType::Scalar(ty) => Ok(self.function.undef(ty).into()),
            OperandType::Aggregate(ty) => self.build_aggregate(ty, |this, _, ty, _| Ok(this.function.undef(ty))),
        }
    }
}
