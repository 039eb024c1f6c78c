//! Constants, and numbers that stand in for them.

use super::{FunctionBuilder, Operand, Value};
use crate::api::{Symbol, require};
use crate::error::Result;
use crate::ir::{self, Function, Op, SymbolId, Type};

macro_rules! operands {
    ($($rust:ty => $variant:ident),*) => {$(
        impl From<$rust> for Operand {
            #[inline]
            fn from(operand: $rust) -> Self {
                Self::$variant(operand.into())
            }
        }
    )*};
}

operands!(Value => Value, bool => Integer, i32 => Integer, u32 => Integer, i64 => Integer, f32 => Float, f64 => Float);

/// A scalar with these bits.
fn scalar(function: &mut Function, ty: Type, bits: u128) -> ir::Value {
    match ty.bits() {
        65.. => function.wide_constant(ty, [bits as u64, (bits >> 64) as u64]),
        _ if ty.is_float() => function.float_constant(ty, bits as u64),
        _ => function.constant(ty, bits as i64),
    }
}

/// `lane` itself, or a vector of it.
pub(super) fn spread(function: &mut Function, ty: Type, lane: ir::Value) -> ir::Value {
    if ty.is_vector() { function.operation(Op::BuildVector, 0, ty, &vec![lane; ty.lanes() as usize]) } else { lane }
}

pub(super) fn zero(function: &mut Function, ty: Type) -> ir::Value {
    let lane = scalar(function, ty.lane(), 0);
    spread(function, ty, lane)
}

/// # Constants
impl FunctionBuilder<'_> {
    /// An integer. The number must fit the type, as a signed or as an unsigned one.
    #[track_caller]
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.provide("int", |this| this.integer(ty, number))
    }

    /// An `f32` or an `f64`: the one nearest to `number`.
    #[track_caller]
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.provide("float", |this| this.real(ty, number))
    }

    /// An integer or a float with these bits. Those of a wider integer above them are zero.
    #[track_caller]
    pub fn bits(&mut self, ty: Type, bits: u128) -> Value {
        self.provide("bits", |this| {
            require!(ty.is_integer() || ty.is_float(), "{ty} is not an integer or a float");
            require!(bits.checked_shr(ty.bits()).unwrap_or(0) == 0, "{bits:#x} does not fit in {ty}");
            Ok(scalar(&mut this.work.function, ty, bits))
        })
    }

    /// Any bits at all, which may differ from use to use.
    #[track_caller]
    pub fn undefined(&mut self, ty: Type) -> Value {
        self.provide("undefined", |this| {
            require!(ty != Type::VOID, "no value has the type void");
            Ok(this.work.function.undef(ty))
        })
    }

    /// The address of a function or a data object. For a thread-local, that of the running thread's copy.
    #[track_caller]
    pub fn address_of(&mut self, symbol: impl Into<Symbol>) -> Value {
        let symbol = symbol.into();
        self.provide("address_of", |this| {
            let id = this.take_symbol(symbol)?;
            Ok(match this.module.ir.globals[id].thread_local {
                Some(_) => this.work.function.tls_symbol(SymbolId::global(id)),
                None => this.work.function.symbol(SymbolId::global(id), 0),
            })
        })
    }

    #[inline]
    pub(super) fn integer(&mut self, ty: Type, number: i64) -> Result<ir::Value> {
        require!(ty.is_integer(), "expected {ty}, found the integer {number}");
        require!(ty.wrap(number) == number || ty.unsigned(number) == number as u64, "{number} does not fit in {ty}");
        Ok(self.work.function.constant(ty, number))
    }

    fn real(&mut self, ty: Type, number: f64) -> Result<ir::Value> {
        require!(matches!(ty, Type::F32 | Type::F64), "expected {ty}, found an `f32` or `f64`");
        let bits = if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() };
        Ok(self.work.function.float_constant(ty, bits))
    }

    /// An operand in every lane of `ty`.
    pub(super) fn number(&mut self, ty: Type, operand: Operand) -> Result<ir::Value> {
        let lane = match operand {
            Operand::Float(number) => self.real(ty.lane(), number)?,
            other => self.take_as(other, ty.lane())?,
        };
        Ok(spread(&mut self.work.function, ty, lane))
    }
}
