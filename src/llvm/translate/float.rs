//! The float intrinsics that have no operation of their own.

use smallvec::smallvec;

use super::arithmetic::shaped_like;
use super::intrinsic::{Results, bad_signature};
use super::{OperandType, Translator};
use crate::error::{Error, Result};
use crate::ir::{FloatFormat, FloatPredicate, Op, Predicate, Type, Value};
use crate::llvm::opcodes::Cast;

/// A library function's names for `f32`, `f64`, `f80` and `f128`.
type Names = &'static [&'static str; 4];

macro_rules! libm {
    ($name:literal) => {
        &[concat!($name, "f"), $name, concat!($name, "l"), concat!($name, "f128")]
    };
}

#[derive(Clone, Copy, Debug)]
pub enum FloatIntrinsic {
    /// A library function of this many floats.
    Library(Names, u8),
    /// A library function of a float and an `int`.
    Scale(Names),
    /// Library functions that give a `long` and a `long long`.
    ToInteger(Names, Names),
    /// `frexp` or `modf`, which store their second result.
    Split(Names),
    SinCos,
    MultiplyAdd,
    Canonicalize,
    /// `fmin` or `fmax` with -0 below +0, and whether a NaN wins.
    Extremum(Op, bool),
    /// `fptosi` or `fptoui`, clamped.
    Saturate(Op),
    IsClass,
}

impl FloatIntrinsic {
    /// The library's `fmin` or `fmax`.
    pub fn library_extremum(is_greater: bool) -> Self {
        Self::Library(if is_greater { libm!("fmax") } else { libm!("fmin") }, 2)
    }
}

pub fn float_intrinsic(stem: &str) -> Option<FloatIntrinsic> {
    use FloatIntrinsic::*;
    macro_rules! library {
        ($($name:literal)*) => { [$(libm!($name)),*] };
    }
    const UNARY: [Names; 18] = library!(
        "sin" "cos" "tan" "asin" "acos" "atan" "sinh" "cosh" "tanh" "exp" "exp2" "exp10" "log" "log2" "log10" "round"
        "roundeven" "nearbyint"
    );
    Some(match stem {
        "pow" => Library(libm!("pow"), 2),
        "atan2" => Library(libm!("atan2"), 2),
        "powi" => Scale(&["__powisf2", "__powidf2", "__powixf2", "__powitf2"]),
        "ldexp" => Scale(libm!("ldexp")),
        "lround" | "llround" => ToInteger(libm!("lround"), libm!("llround")),
        "lrint" | "llrint" => ToInteger(libm!("lrint"), libm!("llrint")),
        "frexp" => Split(libm!("frexp")),
        "modf" => Split(libm!("modf")),
        "sincos" => SinCos,
        "fmuladd" => MultiplyAdd,
        "canonicalize" => Canonicalize,
        "minimum" | "minimumnum" => Extremum(Op::Fmin, stem == "minimum"),
        "maximum" | "maximumnum" => Extremum(Op::Fmax, stem == "maximum"),
        "fptosi.sat" => Saturate(Op::Fptosi),
        "fptoui.sat" => Saturate(Op::Fptoui),
        "is.fpclass" => IsClass,
        _ => Library(UNARY.into_iter().find(|names| names[1] == stem)?, 1),
    })
}

fn format_of(ty: Type) -> Result<FloatFormat> {
    ty.is_float().then(|| FloatFormat::of(ty)).ok_or_else(bad_signature)
}

impl Translator<'_> {
    /// The optimizer does not look inside `fmuladd`, so a factor may be 1 or -1.
    fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Result<Value> {
        let factor = self.function.insts[b];
        let factor = match (factor.op, factor.ty, self.strict_slot) {
            (Op::Fconst, Type::F32, None) => f32::from_bits(factor.bits() as u32).into(),
            (Op::Fconst, Type::F64, None) => f64::from_bits(factor.bits() as u64),
            _ => 0.0,
        };
        if factor.abs() == 1.0 {
            self.expect_scalar(b, self.function.ty(a))?;
            return self.arithmetic(if factor > 0.0 { Op::Fadd } else { Op::Fsub }, &[c, a]);
        }
        let product = self.arithmetic(Op::Fmul, &[a, b])?;
        self.arithmetic(Op::Fadd, &[product, c])
    }

    pub(super) fn float_intrinsic(
        &mut self,
        intrinsic: FloatIntrinsic,
        arguments: &[Value],
        result: Option<OperandType>,
    ) -> Result<Results> {
        use FloatIntrinsic::*;
        let first = arguments.first().map_or(Type::VOID, |&first| self.function.ty(first));
        format_of(first.lane())?;
        let ty = if let Some(OperandType::Scalar(ty)) = result { ty } else { first };
        Ok(match (intrinsic, arguments) {
            (MultiplyAdd, &[a, b, c]) => smallvec![self.multiply_add(a, b, c)?],
            (SinCos, &[_]) => {
                let mut apply =
                    |names| self.lane_by_lane(ty, arguments, |this, ty, lanes| this.library(names, lanes, ty));
                smallvec![apply(libm!("sin"))?, apply(libm!("cos"))?]
            }
            (Split(names), &[_]) => {
                let mut seconds = Vec::new();
                let firsts = self.lane_by_lane(first, arguments, |this, _, lanes| {
                    let (first, second) = this.split_float(names, lanes[0])?;
                    seconds.push(second);
                    Ok(first)
                })?;
                let ty = shaped_like(first, self.function.ty(seconds[0]));
                let is_vector = first.is_vector();
                smallvec![
                    firsts,
                    if is_vector { self.function.operation(Op::BuildVector, 0, ty, &seconds) } else { seconds[0] }
                ]
            }
            _ => smallvec![self.lane_by_lane(ty, arguments, |this, ty, lanes| this.float_lane(intrinsic, lanes, ty))?],
        })
    }

    /// Both results of `frexp` or `modf`.
    fn split_float(&mut self, names: Names, a: Value) -> Result<(Value, Value)> {
        let ty = self.function.ty(a);
        let is_exponent = names[1] == "frexp";
        let stored = if is_exponent {
            Type::I32
        } else if ty == Type::F16 {
            Type::F32
        } else {
            ty
        };
        let align_log2 = stored.bytes().next_power_of_two().ilog2() as u8;
        let slot = self.function.new_slot(1 << align_log2, align_log2);
        let (first, second) = (self.library(names, &[a, slot], ty)?, self.function.load(stored, slot, align_log2));
        Ok((first, if is_exponent || stored == ty { second } else { self.cast(Cast::FpTrunc, second, ty)? }))
    }

    fn float_lane(&mut self, intrinsic: FloatIntrinsic, arguments: &[Value], ty: Type) -> Result<Value> {
        use FloatIntrinsic::*;
        let all_have_result_type = arguments.iter().all(|&argument| self.function.ty(argument) == ty);
        match (intrinsic, arguments) {
            (Library(names, count), _) if arguments.len() == count.into() && all_have_result_type => {
                self.library(names, arguments, ty)
            }
            (Scale(names), &[a, power]) if self.function.ty(a) == ty => match self.function.ty(power) {
                Type::I8 | Type::I16 | Type::I32 => {
                    let power = self.function.resize(power, Type::I32, true);
                    self.library(names, &[a, power], ty)
                }
                other => Err(Error::unsupported(format_args!("an exponent of type {other}"))),
            },
            (ToInteger(long, long_long), &[_]) if ty.is_integer() => {
                let word = self.function.word;
                let (names, returned) = if ty.bits() <= word.bits() { (long, word) } else { (long_long, Type::I64) };
                let rounded = self.library(names, arguments, returned)?;
                Ok(self.function.resize(rounded, ty, true))
            }
            (Canonicalize, &[a]) if all_have_result_type => {
                let one = self.power_of_two(ty, 0)?;
                Ok(self.function.binary(Op::Fmul, a, one))
            }
            (Extremum(op, nan_wins), &[a, b]) => self.extremum(op, nan_wins, a, b),
            (Saturate(op), &[a]) if ty.is_integer() => self.saturate(op, a, ty),
            (IsClass, &[a, classes]) => self.is_class(a, self.immediate(classes, 0x3FF)?),
            _ => Err(bad_signature()),
        }
    }

    /// Calls the function for the first argument's type. The library has none for `f16`, which goes through `f32`.
    fn library(&mut self, names: Names, arguments: &[Value], result: Type) -> Result<Value> {
        let name = match self.function.ty(arguments[0]) {
            Type::F16 | Type::F32 => names[0],
            Type::F64 => names[1],
            Type::F80 => names[2],
            _ => names[3],
        };
        let widened = |ty| if ty == Type::F16 { Type::F32 } else { ty };
        let mut passed = Results::from(arguments);
        for argument in &mut passed {
            if self.function.ty(*argument) == Type::F16 {
                *argument = self.cast(Cast::FpExt, *argument, Type::F32)?;
            }
        }
        let value = self.function.call_runtime(name, &passed, &[widened(result)]);
        if result == Type::F16 { self.cast(Cast::FpTrunc, value, result) } else { Ok(value) }
    }

    pub(super) fn power_of_two(&mut self, ty: Type, power: u32) -> Result<Value> {
        Ok(self.number(ty, format_of(ty)?.power_of_two(power)))
    }

    pub(super) fn float_compare(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> Value {
        self.function.operation(Op::Fcmp, predicate as u8, Type::I1, &[a, b])
    }

    /// C's `FLT_ROUNDS`, found by watching how two sums round: 0 toward zero, 1 to nearest, 2 up and 3 down.
    pub(super) fn rounding_mode(&mut self) -> Value {
        // The volatile load keeps the sums in order with the calls that set the mode.
        let (slot, one) = (self.function.new_slot(4, 2), self.number(Type::F32, 1f32.to_bits().into()));
        self.function.store(slot, one, 2);
        let one = self.function.operation(Op::VolatileLoad, 2, Type::F32, &[slot]);
        let minus_one = self.function.unary(Op::Fneg, Type::F32, one);
        let nudge = self.number(Type::F32, (0.75 * f32::EPSILON).to_bits().into());
        let [rose, fell] = [(Op::Fadd, one), (Op::Fsub, minus_one)].map(|(op, start)| {
            let sum = self.function.binary(op, start, nudge);
            let moved = self.float_compare(FloatPredicate::Une, sum, start);
            self.function.resize(moved, Type::I32, false)
        });
        let is_directed = self.function.binary(Op::Xor, rose, fell);
        let upper_bit = self.function.binary_const(Op::Shl, is_directed, 1);
        self.function.binary(Op::Or, upper_bit, fell)
    }

    /// A float's bits, and whether its sign is set.
    fn bits_and_sign(&mut self, a: Value) -> Result<(Value, Value)> {
        let integer = Type::integer(self.function.ty(a).bits()).ok_or_else(bad_signature)?;
        let (bits, zero) = (self.cast(Cast::Bitcast, a, integer)?, self.function.constant(integer, 0));
        Ok((bits, self.function.icmp(Predicate::Slt, bits, zero)))
    }

    pub(super) fn extremum(&mut self, op: Op, nan_wins: bool, a: Value, b: Value) -> Result<Value> {
        let ordinary = self.arithmetic(op, &[a, b])?;
        let (_, is_negative) = self.bits_and_sign(a)?;
        let (if_negative, if_positive) = if op == Op::Fmin { (a, b) } else { (b, a) };
        let by_sign = self.function.select(is_negative, if_negative, if_positive);
        let are_equal = self.float_compare(FloatPredicate::Oeq, a, b);
        let number = self.function.select(are_equal, by_sign, ordinary);
        if !nan_wins {
            return Ok(number);
        }
        let (has_nan, nan) = (self.float_compare(FloatPredicate::Uno, a, b), self.function.binary(Op::Fadd, a, b));
        Ok(self.function.select(has_nan, nan, number))
    }

    fn saturate(&mut self, op: Op, a: Value, ty: Type) -> Result<Value> {
        let float = self.function.ty(a);
        let format = format_of(float)?;
        let magnitude_bits = ty.bits() - u32::from(op == Op::Fptosi);
        // The number whose bits below `magnitude_bits` are set, or else all the others.
        let mut limit = |flip: u64| {
            let words = (0..ty.bits())
                .step_by(64)
                .map(|start| u64::MAX.unbounded_shr((start + 64).saturating_sub(magnitude_bits)) ^ flip);
            match ty.bits() {
                ..=64 => self.function.constant(ty, words.sum::<u64>() as i64),
                _ => self.function.wide_constant(ty, words),
            }
        };
        let (largest, least, zero) = (limit(0), limit(u64::MAX), self.function.constant(ty, 0));
        let bound = format.power_of_two(magnitude_bits);
        let mut value = self.function.unary(op, ty, a);
        let mut clamp = |predicate, bound: u128, limit: Value| {
            let bound = self.number(float, bound);
            let is_beyond = self.float_compare(predicate, a, bound);
            value = self.function.select(is_beyond, limit, value);
        };
        clamp(FloatPredicate::Oge, bound, largest);
        if op == Op::Fptosi {
            clamp(FloatPredicate::Ole, bound | format.sign(), least);
            clamp(FloatPredicate::Uno, 0, zero);
        } else {
            clamp(FloatPredicate::Ule, 0, zero);
        }
        Ok(value)
    }

    /// Each class is a range of magnitudes and a sign, so neighbouring classes share one test.
    fn is_class(&mut self, a: Value, classes: u64) -> Result<Value> {
        let format = format_of(self.function.ty(a))?;
        let infinity = format.with_exponent(format.top_exponent());
        let quiet = infinity | 1 << (format.fraction - 1);
        // The least magnitude of each kind of float, and the bits that ask for its negative and its positive values.
        let kinds = [
            (0, 5, 6),
            (1, 4, 7),
            (format.with_exponent(1), 3, 8),
            (infinity, 2, 9),
            (infinity + 1, 0, 0),
            (quiet, 1, 1),
        ];
        let mut ranges = kinds
            .map(|(least, negative, positive)| (least, (classes >> negative & 1 != 0, classes >> positive & 1 != 0)))
            .to_vec();
        ranges.dedup_by_key(|range| range.1);

        let (bits, is_negative) = self.bits_and_sign(a)?;
        let integer = self.function.ty(bits);
        let mask = self.number(integer, format.sign() - 1);
        let magnitude = self.function.binary(Op::And, bits, mask);
        let mut answer = None;
        for (index, &(least, (negative, positive))) in
            ranges.iter().enumerate().filter(|range| range.1.1 != (false, false))
        {
            let end = ranges.get(index + 1).map_or(format.sign(), |next| next.0);
            let (start, length) = (self.number(integer, least), self.number(integer, end - least));
            let distance = if least == 0 { magnitude } else { self.function.binary(Op::Sub, magnitude, start) };
            let mut holds = self.function.icmp(Predicate::Ult, distance, length);
            if negative != positive {
                let has_sign = if negative { is_negative } else { self.function.binary_const(Op::Xor, is_negative, 1) };
                holds = self.function.binary(Op::And, holds, has_sign);
            }
            answer = Some(answer.map_or(holds, |earlier| self.function.binary(Op::Or, earlier, holds)));
        }
        Ok(answer.unwrap_or_else(|| self.function.constant(Type::I1, 0)))
    }
}
