//! Operations that compute a value from others: arithmetic, comparisons and conversions.

use super::{FunctionBuilder, Operand, Value};
use crate::api::require;
use crate::error::Result;
use crate::ir::{self, FloatPredicate, Op, Predicate, Traits, Type, TypeSet, TypeSlot};

/// `lane` itself, or a vector of as many as `model` has.
#[inline]
fn shaped_like(model: Type, lane: Type) -> Type {
    if model.is_vector() { Type::vector(lane, model.lanes()).unwrap_or(Type::VOID) } else { lane }
}

/// Checks that `ty` is of the integers or floats that an operation takes.
#[inline]
fn check_class(set: TypeSet, ty: Type) -> Result<()> {
    match set {
        TypeSet::Float => require!(ty.is_float() || ty.lane().is_float(), "expected a float, found {ty}"),
        _ => require!(ty.is_integer() || ty.lane().is_integer(), "expected an integer, found {ty}"),
    }
    Ok(())
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident($first:ident $(, $rest:ident)*) = $op:ident $(($promise:literal))?;)*) => {$(
        $(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $name(&mut self, $first: Value $(, $rest: impl Into<Operand>)*) -> Value {
            self.arithmetic(Op::$op, 0 $(| $promise)?, $first, [$($rest.into()),*])
        }
    )*};
}

macro_rules! conversions {
    ($($(#[$doc:meta])* $name:ident = $op:ident;)*) => {$(
        $(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $name(&mut self, ty: Type, a: Value) -> Value {
            self.convert(Op::$op, ty, a)
        }
    )*};
}

/// # Integer arithmetic
///
/// The operands have one type. A division by zero, or of the least signed number by -1, is undefined, and a shift by
/// the type's width or more gives any value.
impl FunctionBuilder<'_> {
    operations! {
        /// The wrapping sum.
        add(a, b) = Add;
        /// The wrapping difference.
        sub(a, b) = Sub;
        /// The wrapping product.
        mul(a, b) = Mul;
        /// The upper half of the unsigned product.
        umul_high(a, b) = UmulHigh;
        /// The upper half of the signed product.
        smul_high(a, b) = SmulHigh;
        /// The unsigned quotient.
        udiv(a, b) = Udiv;
        /// The signed quotient, rounded toward zero.
        sdiv(a, b) = Sdiv;
        /// The unsigned quotient, or any value if there is a remainder. It is quicker for a constant `b`.
        udiv_exact(a, b) = Udiv(1);
        /// The signed quotient, or any value if there is a remainder. It is quicker for a constant `b`.
        sdiv_exact(a, b) = Sdiv(1);
        /// The unsigned remainder.
        urem(a, b) = Urem;
        /// The signed remainder, which has the sign of `a`.
        srem(a, b) = Srem;
        /// Bitwise and.
        and(a, b) = And;
        /// Bitwise or.
        or(a, b) = Or;
        /// Bitwise exclusive or.
        xor(a, b) = Xor;
        /// Shifts left.
        shl(a, amount) = Shl;
        /// Shifts right, filling with zeros.
        lshr(a, amount) = Lshr;
        /// Shifts right, filling with the sign.
        ashr(a, amount) = Ashr;
        /// The upper half of `high:low` shifted left by the amount modulo the width. With equal halves, a rotation.
        fshl(high, low, amount) = Fshl;
        /// The lower half of `high:low` shifted right by the amount modulo the width.
        fshr(high, low, amount) = Fshr;
        /// The signed minimum.
        smin(a, b) = Smin;
        /// The signed maximum.
        smax(a, b) = Smax;
        /// The unsigned minimum.
        umin(a, b) = Umin;
        /// The unsigned maximum.
        umax(a, b) = Umax;
        /// The wrapping absolute value.
        abs(a) = Abs;
        /// The number of leading zeros.
        ctlz(a) = Ctlz;
        /// The number of trailing zeros.
        cttz(a) = Cttz;
        /// The number of leading zeros, or any value if `a` is zero.
        ctlz_nonzero(a) = Ctlz(1);
        /// The number of trailing zeros, or any value if `a` is zero.
        cttz_nonzero(a) = Cttz(1);
        /// The number of set bits.
        ctpop(a) = Ctpop;
        /// The bytes in reverse order. There must be an even number.
        bswap(a) = Bswap;
        /// The bits in reverse order.
        bitreverse(a) = Bitreverse;
        /// The unsigned saturating sum.
        uadd_sat(a, b) = UaddSat;
        /// The signed saturating sum.
        sadd_sat(a, b) = SaddSat;
        /// The unsigned saturating difference.
        usub_sat(a, b) = UsubSat;
        /// The signed saturating difference.
        ssub_sat(a, b) = SsubSat;
        /// Whether the unsigned sum wraps.
        uadd_overflows(a, b) = UaddOverflows;
        /// Whether the signed sum wraps.
        sadd_overflows(a, b) = SaddOverflows;
        /// Whether the signed difference wraps.
        ssub_overflows(a, b) = SsubOverflows;
        /// Whether the unsigned product wraps.
        umul_overflows(a, b) = UmulOverflows;
        /// Whether the signed product wraps.
        smul_overflows(a, b) = SmulOverflows;
    }

    /// The wrapping negation.
    #[track_caller]
    pub fn neg(&mut self, a: Value) -> Value {
        self.compute("neg", |this| {
            let (id, zero) = (this.take(a)?, this.take_as(0, a.ty)?);
            this.push(Op::Sub, 0, a.ty, &[zero, id])
        })
    }

    /// Every bit flipped.
    #[track_caller]
    pub fn not(&mut self, a: Value) -> Value {
        self.xor(a, -1)
    }
}

/// # Float arithmetic
///
/// The operands have one type. What the processor lacks calls the C library.
impl FunctionBuilder<'_> {
    operations! {
        /// The sum.
        fadd(a, b) = Fadd;
        /// The difference.
        fsub(a, b) = Fsub;
        /// The product.
        fmul(a, b) = Fmul;
        /// The quotient.
        fdiv(a, b) = Fdiv;
        /// C's `fmod`.
        frem(a, b) = Frem;
        /// `a * b + c`, rounded once.
        fma(a, b, c) = Fma;
        /// The operand with its sign flipped.
        fneg(a) = Fneg;
        /// The operand with its sign cleared.
        fabs(a) = Fabs;
        /// `a` with the sign of `b`.
        copysign(a, b) = Copysign;
        /// The square root.
        sqrt(a) = Sqrt;
        /// Rounds down.
        floor(a) = Floor;
        /// Rounds up.
        ceil(a) = Ceil;
        /// Rounds toward zero.
        ftrunc(a) = Ftrunc;
        /// Rounds in the current mode: by default to the nearest, and a tie to the even one.
        rint(a) = Rint;
        /// C's `fmin`, which ignores one NaN.
        fmin(a, b) = Fmin;
        /// C's `fmax`, which ignores one NaN.
        fmax(a, b) = Fmax;
    }
}

/// # Comparisons and conversions
impl FunctionBuilder<'_> {
    /// Compares integers.
    #[inline]
    #[track_caller]
    pub fn icmp(&mut self, predicate: Predicate, a: Value, b: impl Into<Operand>) -> Value {
        self.compare(Op::Icmp, predicate as u8, a, b.into())
    }

    /// Compares floats.
    #[inline]
    #[track_caller]
    pub fn fcmp(&mut self, predicate: FloatPredicate, a: Value, b: impl Into<Operand>) -> Value {
        self.compare(Op::Fcmp, predicate as u8, a, b.into())
    }

    /// `a` if the condition holds, else `b`. Vectors may have a condition for each lane.
    #[track_caller]
    pub fn select(&mut self, condition: Value, a: Value, b: impl Into<Operand>) -> Value {
        self.compute("select", |this| {
            let shape = if condition.ty.is_vector() { shaped_like(a.ty, Type::I1) } else { Type::I1 };
            let operands = [this.take_as(condition, shape)?, this.take(a)?, this.take_as(b, a.ty)?];
            Ok(this.work.function.push(Op::Select, 0, a.ty, operands))
        })
    }

    conversions! {
        /// Widens an integer with zeros. Like the other changes of width, it accepts the type that `a` has.
        zext = Zext;
        /// Widens an integer with its sign.
        sext = Sext;
        /// The lower bits of an integer.
        trunc = Trunc;
        /// Widens a float.
        fpext = Fpext;
        /// Narrows a float.
        fptrunc = Fptrunc;
        /// A float as a signed integer, rounded toward zero. One that does not fit gives any value.
        fptosi = Fptosi;
        /// A float as an unsigned integer, rounded toward zero. One that does not fit gives any value.
        fptoui = Fptoui;
        /// A signed integer as a float.
        sitofp = Sitofp;
        /// An unsigned integer as a float.
        uitofp = Uitofp;
    }

    /// The same bits as another type of the same size.
    #[track_caller]
    pub fn bitcast(&mut self, ty: Type, a: Value) -> Value {
        self.compute("bitcast", |this| {
            let id = this.take(a)?;
            require!(ty.bits() == a.ty.bits(), "{} and {ty} differ in size", a.ty);
            if ty == a.ty { Ok(id) } else { this.push(Op::Bitcast, 0, ty, &[id]) }
        })
    }

    #[track_caller]
    fn arithmetic<const N: usize>(&mut self, op: Op, attribute: u8, first: Value, rest: [Operand; N]) -> Value {
        let info = op.info();
        self.compute(info.name, |this| {
            let (ty, mut operands) = (first.ty, [this.take(first)?, ir::Value(0), ir::Value(0)]);
            check_class(info.t, ty)?;
            require!(op != Op::Bswap || ty.lane().bits().is_multiple_of(16), "{ty} is not an even number of bytes");
            for (operand, given) in operands[1..].iter_mut().zip(rest) {
                *operand = this.take_as(given, ty)?;
            }
            let function = &mut this.work.function;
            if op.is(Traits::COMMUTATIVE) && function.op(operands[0]) == Op::Const {
                operands.swap(0, 1);
            }
            let result = if info.results[0] == TypeSlot::T { ty } else { shaped_like(ty, Type::I1) };
            Ok(function.push(op, attribute, result, operands))
        })
    }

    #[track_caller]
    fn compare(&mut self, op: Op, predicate: u8, a: Value, b: Operand) -> Value {
        self.compute(op.info().name, |this| {
            let left = this.take(a)?;
            check_class(op.info().t, a.ty)?;
            let right = this.take_as(b, a.ty)?;
            if a.ty.is_integer() {
                return Ok(this.work.function.icmp(Predicate::from_attribute(predicate), left, right));
            }
            this.push(op, predicate, shaped_like(a.ty, Type::I1), &[left, right])
        })
    }

    #[track_caller]
    fn convert(&mut self, op: Op, to: Type, a: Value) -> Value {
        self.compute(op.info().name, |this| {
            let (id, from) = (this.take(a)?, a.ty);
            check_class(op.info().s, from)?;
            check_class(op.info().t, to)?;
            let wrong_way = if to.bits() < from.bits() { Traits::WIDENING } else { Traits::NARROWING };
            let is_possible = from == to || shaped_like(from, to.lane()) == to && !op.is(wrong_way);
            require!(is_possible, "it cannot make {to} of {from}");
            match op {
                _ if from == to => Ok(id),
                Op::Zext | Op::Sext | Op::Trunc if !to.is_vector() => {
                    Ok(this.work.function.resize(id, to, op == Op::Sext))
                }
                _ => this.push(op, 0, to, &[id]),
            }
        })
    }
}
