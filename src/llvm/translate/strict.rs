//! The constrained float intrinsics: operations that depend on the rounding mode, and whose exceptions count.
//!
//! No pass folds a float operation, or runs it before its place. So it is enough to pin each result with a store and
//! a volatile load, which keeps the operation from being dropped, repeated or put off past a call. The few whose
//! usual code could raise another exception, or give another zero, are spelled differently.

use super::float::{FloatIntrinsic, float_intrinsic};
use super::intrinsic::bad_signature;
use super::{Operand, Translator};
use crate::error::{Error, Result};
use crate::ir::{FloatPredicate, Op, Type, Value};
use crate::llvm::opcodes::{Binary, Cast, Comparison};

/// The size of the slot that results go through.
const SLOT_BYTES: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub enum Constrained {
    Arithmetic(Op),
    Cast(Cast),
    /// Whether a quiet NaN raises an exception too.
    Compare {
        signals: bool,
    },
    Float(FloatIntrinsic),
}

impl Constrained {
    /// `stem` comes after `experimental.constrained.`.
    pub fn named(stem: &str) -> Option<Self> {
        Some(match stem {
            "fcmp" | "fcmps" => Self::Compare { signals: stem == "fcmps" },
            "fma" => Self::Arithmetic(Op::Fma),
            "sqrt" => Self::Arithmetic(Op::Sqrt),
            "floor" => Self::Arithmetic(Op::Floor),
            "ceil" => Self::Arithmetic(Op::Ceil),
            "trunc" => Self::Arithmetic(Op::Ftrunc),
            "rint" => Self::Arithmetic(Op::Rint),
            "minnum" | "maxnum" => Self::Float(FloatIntrinsic::library_extremum(stem == "maxnum")),
            "minimum" | "maximum" => return None,
            _ => {
                let operator = Binary::from_float_name(stem.as_bytes()).and_then(Binary::on_floats);
                let cast = || Cast::from_name(stem.as_bytes()).map(Self::Cast);
                return operator.map(Self::Arithmetic).or_else(cast).or_else(|| float_intrinsic(stem).map(Self::Float));
            }
        })
    }
}

impl Translator<'_> {
    /// Stands for a string among the arguments: a predicate's number, or else nothing. The rounding mode and the
    /// treatment of exceptions only promise what the strictest code does not need.
    pub fn metadata_argument(&mut self, text: &[u8]) -> Operand {
        match Comparison::from_name(true, text) {
            Some(Comparison::Float(outcomes)) => self.function.constant(Type::I8, outcomes.into()),
            _ => self.function.undef(Type::I1),
        }
        .into()
    }

    pub(super) fn constrained(&mut self, intrinsic: Constrained, arguments: &[Value], ty: Type) -> Result<Value> {
        let is_promise = |&&value: &&Value| (self.function.op(value), self.function.ty(value)) == (Op::Undef, Type::I1);
        let arguments = &arguments[..arguments.len() - arguments.iter().skip(1).rev().take_while(is_promise).count()];
        if arguments.iter().map(|&argument| self.function.ty(argument)).chain([ty]).any(|ty| ty.lane() == Type::F16) {
            return Err(Error::unsupported("a constrained operation on `half`"));
        }
        self.lane_by_lane(ty, arguments, |this, ty, lanes| {
            let result = match (intrinsic, lanes) {
                (Constrained::Arithmetic(op), _) => this.arithmetic(op, lanes)?,
                (Constrained::Cast(cast), &[a]) => this.strict_cast(cast, a, ty)?,
                (Constrained::Compare { signals }, &[a, b, outcomes]) => {
                    let holds = this.compare(Comparison::Float(this.immediate(outcomes, 15)? as u8), a, b)?;
                    if signals {
                        this.signal_if_unordered(a, b)?;
                    }
                    holds
                }
                (Constrained::Float(intrinsic), _) => {
                    let results = this.float_intrinsic(intrinsic, lanes, Some(super::OperandType::Scalar(ty)))?;
                    results[0]
                }
                _ => return Err(bad_signature()),
            };
            this.pinned(result)
        })
    }

    fn strict_cast(&mut self, cast: Cast, a: Value, to: Type) -> Result<Value> {
        let from = self.function.ty(a);
        match cast {
            // A sum of the pieces of zero is negative when rounding down.
            Cast::UiToFp => self.cast(cast, a, to).map(|float| self.function.unary(Op::Fabs, to, float)),
            // The usual code converts two ways and picks one.
            Cast::FpToUi if from.is_float() && to == self.function.word => {
                let (limit, zero) = (self.power_of_two(from, to.bits() - 1)?, self.number(from, 0));
                let is_large = self.float_compare(FloatPredicate::Oge, a, limit);
                let excess = self.select_quietly(is_large, limit, zero)?;
                let rest = self.function.binary(Op::Fsub, a, excess);
                let (rest, top) = (self.cast(Cast::FpToSi, rest, to)?, self.function.resize(is_large, to, false));
                let top = self.function.binary_const(Op::Shl, top, (to.bits() - 1).into());
                Ok(self.function.binary(Op::Xor, rest, top))
            }
            Cast::FpToUi | Cast::FpToSi | Cast::SiToFp | Cast::FpTrunc | Cast::FpExt => self.cast(cast, a, to),
            _ => Err(bad_signature()),
        }
    }

    /// Converting a NaN to an integer is invalid, and converting zero is exact.
    fn signal_if_unordered(&mut self, a: Value, b: Value) -> Result<()> {
        let is_unordered = self.float_compare(FloatPredicate::Uno, a, b);
        let [nan, zero] = [f32::NAN, 0.0].map(|float| self.number(Type::F32, float.to_bits().into()));
        let float = self.select_quietly(is_unordered, nan, zero)?;
        let integer = self.cast(Cast::FpToSi, float, Type::I32)?;
        self.pinned(integer).map(drop)
    }

    /// A `select` that is not folded with its comparison, since the instructions for that may signal.
    fn select_quietly(&mut self, condition: Value, a: Value, b: Value) -> Result<Value> {
        self.pinned(condition).map(|condition| self.function.select(condition, a, b))
    }

    fn pinned(&mut self, value: Value) -> Result<Value> {
        let ty = self.function.ty(value);
        let slot =
            self.strict_slot.as_mut().ok_or_else(|| Error::invalid("a constrained intrinsic needs `strictfp`"))?;
        if *slot == Value::NONE {
            *slot = self.function.new_slot(SLOT_BYTES.into(), 3);
        }
        let slot = if ty.bytes() > SLOT_BYTES { self.function.new_slot(ty.bytes().into(), 3) } else { *slot };
        self.function.store(slot, value, 3);
        Ok(self.function.operation(Op::VolatileLoad, 3, ty, &[slot]))
    }
}
