//! LLVM's constants as the readers found them, and their folding into a symbol plus an offset.
//!
//! Nothing is checked when a constant is added: operands may be undefined or ill-typed until it is used.

use super::globals::Declaration;
use super::limits::Fuel;
use super::opcodes::{Binary, Cast, Comparison};
use super::types::{Step, TypeId, Types};
use crate::error::{Error, Result};
use crate::index::{Span, define_id};
use crate::ir::{Block, GlobalId, Place, Type};

define_id!(
    /// A constant. The module's declarations come first, then its other constants, then those of one function.
    ConstantId, "constant"
);

#[derive(Clone, Copy, Debug)]
pub struct Constant {
    pub ty: TypeId,
    pub form: Form,
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// A number that stands for something other than a constant.
    Missing,
    /// An expression that is refused.
    Refused,
    /// The address of the declaration with the same index.
    Global,
    /// The same as another constant.
    Same(ConstantId),
    Zero,
    Undef,
    /// A sign-extended integer, or a float of at most 64 bits. In a vector, every lane.
    Bits(i64),
    /// A wider number, or the elements of an array or vector, in little-endian order. Missing bytes are zero.
    Bytes(Span),
    /// One operand for each member, element or lane.
    Aggregate(Span),
    /// A vector with the same constant in each lane.
    Splat(ConstantId),
    Cast(Cast, ConstantId),
    Binary(Binary, ConstantId, ConstantId),
    Compare(Comparison, ConstantId, ConstantId),
    Select([ConstantId; 3]),
    /// `getelementptr`: the base, then the indices.
    Element(TypeId, Span),
    BlockAddress(ConstantId, Block),
    /// Bytes: the text, and from `split` on the constraints.
    Assembly {
        bytes: Span,
        split: u32,
        intel: bool,
        aligns_stack: bool,
    },
}

#[derive(Debug, Default)]
pub struct Pool {
    pub items: Vec<Constant>,
    pub operands: Vec<ConstantId>,
    pub bytes: Vec<u8>,
}

impl Pool {
    pub fn clear(&mut self) {
        self.items.clear();
        self.operands.clear();
        self.bytes.clear();
    }
}

/// The constants of a module, and those of one of its functions.
pub struct Scope<'a> {
    pub declarations: &'a [Declaration<'a>],
    pub shared: &'a Pool,
    pub local: Pool,
}

/// `target - minus + addend`.
#[derive(Clone, Copy, Default)]
pub struct Folded {
    pub target: Option<Place>,
    pub minus: Option<Place>,
    pub addend: i64,
}

impl Folded {
    pub fn number(self) -> Option<i64> {
        (self.target.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    fn plus(self, other: Self) -> Option<Self> {
        let (mut targets, mut minuses) = ([self.target, other.target], [self.minus, other.minus]);
        for target in &mut targets {
            if let Some(minus) = minuses.iter_mut().find(|minus| *minus == target) {
                (*target, *minus) = (None, None);
            }
        }
        let one = |[a, b]: [Option<Place>; 2]| (a.is_none() || b.is_none()).then_some(a.or(b));
        Some(Self { target: one(targets)?, minus: one(minuses)?, addend: self.addend.wrapping_add(other.addend) })
    }

    fn negated(self) -> Self {
        Self { target: self.minus, minus: self.target, addend: self.addend.wrapping_neg() }
    }
}

impl From<i64> for Folded {
    fn from(addend: i64) -> Self {
        Self { addend, ..Self::default() }
    }
}

pub fn ill_typed() -> Error {
    Error::invalid("a constant does not fit its type")
}

pub fn refused() -> Error {
    Error::unsupported("a constant expression on vector lanes, or with pointer authentication")
}

impl Scope<'_> {
    /// How many constants there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.shared.items.len() + self.local.items.len()
    }

    #[inline]
    pub fn get(&self, id: ConstantId) -> Result<Constant> {
        let index = id.0 as usize;
        let constant = self.shared.items.get(index).or_else(|| self.local.items.get(index - self.shared.items.len()));
        match constant {
            None | Some(Constant { form: Form::Missing, .. }) => Err(Error::invalid("expected a constant")),
            Some(&constant) => Ok(constant),
        }
    }

    /// The pool that holds the operands and bytes of a constant.
    pub fn pool(&self, id: ConstantId) -> &Pool {
        if (id.0 as usize) < self.shared.items.len() { self.shared } else { &self.local }
    }

    /// The symbol whose address is the constant `id`.
    #[inline]
    pub fn global(&self, id: ConstantId) -> Result<GlobalId> {
        match self.declarations.get(id.0 as usize) {
            Some(declaration) if declaration.id != GlobalId::NONE => Ok(declaration.id),
            _ => Err(Error::invalid("only functions and variables outside `llvm.` have an address")),
        }
    }

    /// The value of an integer or pointer of at most 64 bits, if a linker could compute it.
    pub fn fold(&self, types: &Types, id: ConstantId, fuel: &mut Fuel, depth: usize) -> Result<Option<Folded>> {
        fuel.burn(depth)?;
        let constant = self.get(id)?;
        let ty = types[constant.ty].scalar;
        if !ty.is_integer() || ty.bits() > 64 {
            return Ok(None);
        }
        let mut operand =
            |id| Ok::<_, Error>(self.fold(types, id, fuel, depth + 1)?.zip(Some(types[self.get(id)?.ty].scalar)));
        let place = |place| (ty == types.layout.word).then_some(Folded { target: Some(place), ..Folded::default() });
        let folded = match constant.form {
            Form::Zero | Form::Undef => Some(0.into()),
            Form::Bits(bits) => Some(bits.into()),
            Form::Global => place(Place::Global(self.global(id)?)),
            Form::BlockAddress(function, block) => place(Place::Block(self.global(function)?, block)),
            Form::Same(other) => operand(other)?.filter(|other| other.1 == ty).map(|other| other.0),
            Form::Cast(cast, a) => operand(a)?.and_then(|(a, from)| match (cast, a.number()) {
                (Cast::FpToUi | Cast::FpToSi | Cast::UiToFp | Cast::SiToFp | Cast::FpTrunc | Cast::FpExt, _) => None,
                (Cast::Sext, Some(_)) => Some(a),
                (_, Some(number)) => Some((from.unsigned(number) as i64).into()),
                // The upper bits of a widened address are not known, so whoever takes the result must drop them.
                (_, None) => (ty.bits() <= from.bits() || from == types.layout.word).then_some(a),
            }),
            Form::Binary(operator, a, b) => match (operand(a)?, operand(b)?) {
                (Some((a, a_type)), Some((b, b_type))) if a_type == ty && b_type == ty => {
                    fold_binary(operator, ty, a, b)
                }
                _ => None,
            },
            Form::Element(source, operands) => {
                let Some((&base, indices)) = self.pool(id).operands[operands.range()].split_first() else {
                    return Err(ill_typed());
                };
                let Some((mut address, _)) = operand(base)?.filter(|base| base.1 == ty) else { return Ok(None) };
                let mut reached = None;
                for &index in indices {
                    let Some(index) = operand(index)?.and_then(|index| index.0.number()) else { return Ok(None) };
                    let (next, step) = match reached {
                        None => (source, Step::Stride(types.sized(source)?.size)),
                        Some(outer) => types.step(outer, Some(index))?,
                    };
                    reached = Some(next);
                    address.addend = address.addend.wrapping_add(match step {
                        Step::Offset(offset) => offset as i64,
                        Step::Stride(size) => index.wrapping_mul(size as i64),
                    });
                }
                Some(address)
            }
            _ => None,
        };
        Ok(folded.map(|folded| Folded { addend: ty.wrap(folded.addend), ..folded }))
    }
}

fn fold_binary(operator: Binary, ty: Type, a: Folded, b: Folded) -> Option<Folded> {
    match operator {
        Binary::Add => return a.plus(b),
        Binary::Sub => return a.plus(b.negated()),
        _ => {}
    }
    let (a, b) = (a.number()?, b.number()?);
    Some(Folded::from(match operator {
        Binary::Mul => a.wrapping_mul(b),
        Binary::Shl => a.wrapping_shl(b as u32),
        Binary::Lshr => ty.unsigned(a).wrapping_shr(b as u32) as i64,
        Binary::Ashr => a.wrapping_shr(b as u32),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        _ => return None,
    }))
}
