//! The records of a function's block, each decoded into one call of the translator.

use super::body::Reader;
use super::debug;
use super::stream::{Extent, Fields, alignment, damaged, signed};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{Tail, Type, Value};
use crate::llvm::constants::ConstantId;
use crate::llvm::opcodes::{Atomicity, Binary, Cast, Comparison, Update, refuse_instruction};
use crate::llvm::translate::{Access, Call, Callee, Operand, OperandType, SPECIAL_ALLOCA};
use crate::llvm::types::{ADDRESS_SPACE, Kind};

const DECLARE_BLOCKS: u64 = 1;
const BINARY: u64 = 2;
const CAST: u64 = 3;
const EXTRACT_ELEMENT: u64 = 6;
const INSERT_ELEMENT: u64 = 7;
const SHUFFLE: u64 = 8;
const RETURN: u64 = 10;
const BRANCH: u64 = 11;
const SWITCH: u64 = 12;
const INVOKE: u64 = 13;
const CALL_AND_BRANCH: u64 = 57;
const UNREACHABLE: u64 = 15;
const PHI: u64 = 16;
const ALLOCA: u64 = 19;
const LOAD: u64 = 20;
const NEXT_ARGUMENT: u64 = 23;
const EXTRACT_VALUE: u64 = 26;
const INSERT_VALUE: u64 = 27;
const COMPARE: u64 = 28;
const SELECT: u64 = 29;
const INDIRECT_BRANCH: u64 = 31;
const SAME_LOCATION: u64 = 33;
const CALL: u64 = 34;
const LOCATION: u64 = 35;
const FENCE: u64 = 36;
const RESUME: u64 = 39;
const ATOMIC_LOAD: u64 = 41;
const ELEMENT_ADDRESS: u64 = 43;
const STORE: u64 = 44;
const ATOMIC_STORE: u64 = 45;
const COMPARE_EXCHANGE: u64 = 46;
const LANDING_PAD: u64 = 47;
const OPERAND_BUNDLE: u64 = 55;
const NEGATE: u64 = 56;
const FREEZE: u64 = 58;
const ATOMIC_UPDATE: u64 = 59;
const BLOCK_ADDRESS_USERS: u64 = 60;
const FIRST_DEBUG_RECORD: u64 = 61;
const LAST_DEBUG_RECORD: u64 = 66;

/// The alignment and volatility that end a load or a store, and the ordering of an atomic one.
#[inline(always)]
fn access(fields: &mut Fields<'_>, is_atomic: bool) -> Result<Access> {
    let (align_log2, volatile) = (alignment(fields.next()?)?.unwrap_or(0), fields.next()? != 0);
    Ok(Access {
        align_log2,
        volatile,
        atomicity: if is_atomic { Atomicity::from_code(fields.next()?)? } else { Atomicity::None },
    })
}

fn atomic_access(ordering: u64, align: u64) -> Result<Access> {
    Ok(Access {
        align_log2: alignment(align)?.unwrap_or(0),
        volatile: true,
        atomicity: Atomicity::from_code(ordering)?,
    })
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn record(&mut self, code: u64, mut fields: Fields<'_>, extent: Extent) -> Result<()> {
        let (fields, first_value) = (&mut fields, self.translator.function.insts.next_id());
        let result: Option<Operand> = match code {
            LOCATION | SAME_LOCATION => {
                self.translator.locations.note(
                    &mut self.translator.function,
                    self.first_value,
                    debug::location(fields.0),
                );
                self.first_value = Value::NONE;
                return Ok(());
            }
            BLOCK_ADDRESS_USERS | FIRST_DEBUG_RECORD..=LAST_DEBUG_RECORD => return Ok(()),
            DECLARE_BLOCKS => return self.declare_blocks(fields.next()?, extent),
            _ if !self.is_in_block() => return Err(damaged("an instruction lies outside every block")),
            OPERAND_BUNDLE => {
                self.has_bundle = true;
                return Ok(());
            }
            LOAD | ATOMIC_LOAD => {
                let (address, ty) = (self.scalar(fields)?, self.ty(fields)?);
                Some(self.translator.load(ty, address, access(fields, code == ATOMIC_LOAD)?)?)
            }
            STORE | ATOMIC_STORE => {
                let (address, value) = (self.scalar(fields)?, self.operand(fields)?);
                self.translator.store(address, value, access(fields, code == ATOMIC_STORE)?)?;
                None
            }
            ELEMENT_ADDRESS => {
                fields.next()?;
                let source = self.ty(fields)?;
                self.values.clear();
                while !fields.0.is_empty() {
                    let value = self.scalar(fields)?;
                    self.values.push(value);
                }
                Some(self.translator.element_address(source, &self.values)?.into())
            }
            BINARY => {
                let ((a, b), operator) = (self.pair(fields)?, Binary::from_code(fields.next()?)?);
                Some(self.translator.binary(operator, a, b, fields.optional().unwrap_or(0) & 1 != 0)?.into())
            }
            COMPARE => {
                let (a, b) = self.pair(fields)?;
                Some(self.translator.compare(Comparison::from_code(fields.next()?)?, a, b)?.into())
            }
            CAST => {
                let (a, to) = (self.scalar(fields)?, self.translator.types.scalar(self.ty(fields)?)?);
                Some(self.translator.cast(Cast::from_code(fields.next()?)?, a, to)?.into())
            }
            BRANCH => {
                let taken = self.block(fields.next()?)?;
                let other = fields.optional();
                match other {
                    None => self.translator.jump(taken)?,
                    Some(other) => {
                        let (other, condition) = (self.block(other)?, self.scalar_of(Type::I1, fields)?);
                        self.translator.branch(condition, [taken, other])?;
                    }
                }
                self.end_block(other.is_some());
                None
            }
            PHI => Some(self.phi(Fields(fields.0))?),
            CALL => self.call(Fields(fields.0))?,
            INVOKE => self.invoke(Fields(fields.0))?,
            CALL_AND_BRANCH => self.call_and_branch(Fields(fields.0))?,
            _ => self.rare_instruction(code, Fields(fields.0))?,
        };
        if let Some(result) = result {
            self.translator.known.push(result);
        }
        self.instructions += 1;
        self.first_value = first_value;
        Ok(())
    }

    fn phi(&mut self, mut fields: Fields<'_>) -> Result<Operand> {
        let ty = self.translator.operand_type(self.ty(&mut fields)?)?;
        self.inputs.clear();
        for &[distance, block] in fields.0.as_chunks().0 {
            let (number, block) = (self.number(signed(distance) as u64), self.block(block)?);
            let input = match self.translator.known.get(number as usize) {
                Some(&Operand::UNKNOWN) => self.translator.phi_constant(ConstantId(number))?,
                Some(&input) => input,
                None => self.forward(number, ty, true)?,
            };
            self.inputs.push((block, self.translator.expect(input, ty)?));
        }
        self.translator.phi(ty, &self.inputs)
    }

    fn call(&mut self, mut fields: Fields<'_>) -> Result<Option<Operand>> {
        const TAIL: u64 = 1;
        const MUST_TAIL: u64 = 1 << 14;
        const HAS_FAST_MATH_FLAGS: u64 = 1 << 17;
        let [attributes, flags] = fields.array()?;
        if flags & HAS_FAST_MATH_FLAGS != 0 {
            fields.next()?;
        }
        let tail = match flags & (TAIL | MUST_TAIL) {
            0 => Tail::Never,
            TAIL => Tail::Allowed,
            _ => Tail::Required,
        };
        let call = Call { tail, ..self.callee_and_arguments(attributes, flags >> 1, &mut fields)? };
        self.translator.call(&call, &self.operands)
    }

    fn invoke(&mut self, mut fields: Fields<'_>) -> Result<Option<Operand>> {
        let [attributes, convention, normal, pad] = fields.array()?;
        let targets = [self.block(normal)?, self.block(pad)?];
        let call = self.callee_and_arguments(attributes, convention, &mut fields)?;
        let result = self.translator.invoke(&call, &self.operands, targets)?;
        self.end_block(false);
        Ok(result)
    }

    #[cold]
    fn call_and_branch(&mut self, mut fields: Fields<'_>) -> Result<Option<Operand>> {
        let [attributes, convention, next, count] = fields.array()?;
        let targets = [next].into_iter().chain(fields.take(count)?.iter().copied()).map(|block| self.block(block));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        let call = self.callee_and_arguments(attributes, convention >> 1, &mut fields)?;
        let result = self.translator.call_and_branch(&call, &self.operands, &targets)?;
        self.end_block(false);
        Ok(result)
    }

    /// Reads what all kinds of call end in. The arguments go to `operands`.
    #[inline(always)]
    fn callee_and_arguments(&mut self, attributes: u64, convention: u64, fields: &mut Fields<'_>) -> Result<Call<'a>> {
        let attributes = self.module.source.attributes.get(attributes as usize);
        let attributes = attributes.ok_or_else(|| damaged("an undefined attribute list"))?;
        let ty = self.ty(fields)?;
        let number = self.number(fields.0.first().copied().unwrap_or(0));
        let is_constant = (number as usize) < self.module.source.declarations.len()
            || self.translator.known.get(number as usize) == Some(&Operand::UNKNOWN);
        let callee = if is_constant {
            fields.next()?;
            self.translator.constant_callee(ConstantId(number))?
        } else {
            Callee::Address(self.scalar(fields)?, None)
        };
        let signature = self.translator.types.function(ty)?;
        self.operands.clear();
        if callee.takes_metadata() {
            self.arguments_with_metadata(signature.params, fields)?;
        } else if !callee.vanishes() {
            for position in 0..signature.params.len() {
                let ty = self.translator.operand_type(self.translator.types.members(signature.params)[position].ty)?;
                let argument = self.numbered(self.number(fields.next()?), ty)?;
                self.operands.push(argument);
            }
            while signature.variadic && !fields.0.is_empty() {
                let argument = self.operand(fields)?;
                self.operands.push(argument);
            }
        }
        let (convention, has_bundle) = (convention & 0x3FF, std::mem::take(&mut self.has_bundle));
        Ok(Call { callee, ty, attributes, convention, tail: Tail::Never, has_bundle, unwinds: false })
    }

    #[cold]
    fn arguments_with_metadata(&mut self, params: Span, fields: &mut Fields<'_>) -> Result<()> {
        for position in 0..params.len() {
            let (ty, number) = (self.translator.types.members(params)[position].ty, self.number(fields.next()?));
            let argument = match self.translator.types[ty].kind {
                Kind::Opaque => self.translator.metadata_argument(self.metadata_string(number).unwrap_or_default()),
                _ => self.numbered(number, self.translator.operand_type(ty)?)?,
            };
            self.operands.push(argument);
        }
        Ok(())
    }

    fn landing_pad(&mut self, fields: &mut Fields<'_>) -> Result<Operand> {
        let (ty, [is_cleanup, count]) = (self.ty(fields)?, fields.array()?);
        self.operands.clear();
        for _ in 0..count {
            // A clause's type already tells a filter from a catch.
            fields.next()?;
            let clause = self.operand(fields)?;
            self.operands.push(clause);
        }
        self.translator.landing_pad(ty, is_cleanup != 0, &self.operands)
    }

    fn rare_instruction(&mut self, code: u64, mut fields: Fields<'_>) -> Result<Option<Operand>> {
        let fields = &mut fields;
        Ok(Some(match code {
            SELECT => {
                let a = self.operand(fields)?;
                let b = self.numbered(self.number(fields.next()?), self.translator.type_of(a))?;
                let condition = self.scalar(fields)?;
                self.translator.select(condition, a, b)?
            }
            ALLOCA => self.alloca(fields)?,
            LANDING_PAD => self.landing_pad(fields)?,
            EXTRACT_VALUE => {
                let aggregate = self.operand(fields)?;
                self.translator.extract_value(aggregate, fields.0)?
            }
            INSERT_VALUE => {
                let (aggregate, member) = (self.operand(fields)?, self.operand(fields)?);
                self.translator.insert_value(aggregate, member, fields.0)?
            }
            NEXT_ARGUMENT => {
                let list = self.scalar_of(self.translator.types.scalar(self.ty(fields)?)?, fields)?;
                self.translator.next_argument(list, self.ty(fields)?)?
            }
            FREEZE => self.operand(fields).and_then(|a| self.translator.freeze(a))?,
            NEGATE => self.scalar(fields).and_then(|a| self.translator.negate(a))?.into(),
            EXTRACT_ELEMENT => {
                let (vector, index) = (self.scalar(fields)?, self.scalar(fields)?);
                self.translator.extract_lane(vector, index)?.into()
            }
            INSERT_ELEMENT => {
                let vector = self.scalar(fields)?;
                let (lane, index) =
                    (self.scalar_of(self.translator.vector_type(vector)?.lane(), fields)?, self.scalar(fields)?);
                self.translator.insert_lane(vector, lane, index)?.into()
            }
            SHUFFLE => {
                let (a, b) = self.pair(fields)?;
                self.translator.shuffle(a, b, ConstantId(self.number(fields.next()?)))?.into()
            }
            COMPARE_EXCHANGE => {
                let (address, (expected, new)) = (self.scalar(fields)?, self.pair(fields)?);
                let [_, on_success, _, on_failure, _, align] = fields.array()?;
                let pair = self.module.flagged_pairs.get(&self.translator.function.ty(new));
                let pair = *pair.ok_or_else(|| damaged("the result type of `cmpxchg` is undefined"))?;
                let (access, on_failure) = (atomic_access(on_success, align)?, Atomicity::from_code(on_failure)?);
                self.translator.compare_exchange(pair, [address, expected, new], access, on_failure)?
            }
            ATOMIC_UPDATE => {
                let (address, operand) = (self.scalar(fields)?, self.scalar(fields)?);
                let [update, _, ordering, _, align] = fields.array()?;
                self.translator
                    .atomic_update(Update::from_code(update)?, address, operand, atomic_access(ordering, align)?)?
                    .into()
            }
            FENCE => {
                let (atomicity, scope) = (Atomicity::from_code(fields.next()?)?, fields.next()?);
                return self.translator.fence(atomicity, scope == 0).map(|()| None);
            }
            _ => return self.rare_terminator(code, fields).map(|()| None),
        }))
    }

    fn alloca(&mut self, fields: &mut Fields<'_>) -> Result<Operand> {
        const IN_ALLOCA: u64 = 1 << 5;
        const SWIFT_ERROR: u64 = 1 << 7;
        let (ty, count_type) = (self.ty(fields)?, self.translator.types.scalar(self.ty(fields)?)?);
        let count = self.numbered(fields.next()? as u32, OperandType::Scalar(count_type))?.scalar()?;
        let flags = fields.next()?;
        if flags & (IN_ALLOCA | SWIFT_ERROR) != 0 {
            return Err(Error::unsupported(SPECIAL_ALLOCA));
        }
        if fields.optional().unwrap_or(0) != 0 {
            return Err(Error::unsupported(ADDRESS_SPACE));
        }
        Ok(self.translator.alloca(ty, Some(count), alignment(flags & 31 | (flags >> 8 & 7) << 5)?)?.into())
    }

    fn rare_terminator(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<()> {
        self.values.clear();
        self.blocks.clear();
        match code {
            RETURN => {
                let result = if fields.0.is_empty() { None } else { Some(self.operand(fields)?) };
                self.translator.ret(result)?;
            }
            UNREACHABLE => self.translator.unreachable()?,
            RESUME => self.operand(fields).and_then(|exception| self.translator.resume(exception))?,
            SWITCH => {
                let ty = self.translator.types.scalar(self.ty(fields)?)?;
                let value = self.scalar_of(ty, fields)?;
                self.values.push(value);
                self.blocks.push(self.block(fields.next()?)?);
                for &[case, block] in fields.0.as_chunks().0 {
                    let case = self.numbered(case as u32, OperandType::Scalar(ty))?.scalar()?;
                    self.values.push(case);
                    self.blocks.push(self.block(block)?);
                }
                self.translator.switch(&self.values, &self.blocks)?;
            }
            INDIRECT_BRANCH => {
                let address = self.scalar_of(self.translator.types.scalar(self.ty(fields)?)?, fields)?;
                for &block in fields.0 {
                    self.blocks.push(self.block(block)?);
                }
                self.translator.indirect_branch(address, &self.blocks)?;
            }
            _ => return Err(refusal(code)),
        }
        self.end_block(matches!(code, SWITCH | INDIRECT_BRANCH));
        Ok(())
    }
}

fn refusal(code: u64) -> Error {
    refuse_instruction(match code {
        48 => "cleanupret",
        49 => "catchret",
        50 => "catchpad",
        51 => "cleanuppad",
        52 => "catchswitch",
        _ => return Error::unsupported(format_args!("an instruction with code {code}")),
    })
}
