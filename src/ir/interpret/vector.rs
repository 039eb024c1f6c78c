//! The operations on whole vectors that the legalizer makes, in terms of those on scalars.

use super::integer::word;
use super::{BigUint, Datum, Lane, Stop, scalar};
use crate::ir::{FloatPredicate, Inst, Op, Type};

/// `source` is the type of the first operand.
pub(super) fn compute(inst: Inst, source: Type, operands: &[Datum]) -> Result<Datum, Stop> {
    let (a, count, lane, from) = (&operands[0], inst.ty.lanes() as usize, inst.ty.lane(), source.lane());
    let apply = |op, ty, source, lanes: &[&Lane]| scalar(Inst { op, ty, ..inst }, source, lanes);
    let number = |number: u64| Some(BigUint::from(number));
    let signed = |bits: &Lane, ty: Type| bits.as_ref().map(|bits| ty.wrap(word(bits) as i64));
    let (place, both) = (usize::from(inst.attribute), operands.concat());
    if inst.op == Op::SignBits {
        let append =
            |upper: u64, lane: &Lane| Some(upper << 1 | u64::from(lane.as_ref()?.bit((from.bits() - 1).into())));
        return Ok(vec![a.iter().rev().try_fold(0, append).and_then(number)]);
    }
    let result = |at: usize| match inst.op {
        Op::VectorOf if at > 0 => Ok(None),
        Op::VectorOf | Op::Splat => Ok(a[0].clone()),
        Op::LaneAt => Ok(a.get(place).cloned().flatten()),
        Op::WithLane => Ok(if at == place { &operands[1][0] } else { &a[at] }.clone()),
        Op::IcmpMask | Op::FcmpMask => {
            let op = if inst.op == Op::IcmpMask { Op::Icmp } else { Op::Fcmp };
            let holds = apply(op, Type::I1, from, &[&a[at], &operands[1][at]])?;
            Ok(holds.and_then(|holds| number(lane.unsigned(-(word(&holds) as i64)))))
        }
        Op::BitSelect => {
            let [mask, a, b] = [0, 1, 2].map(|operand| operands[operand][at].as_ref().map(word));
            Ok(mask.zip(a).zip(b).and_then(|((mask, a), b)| number(a & mask | b & !mask)))
        }
        Op::ShlLanes => apply(Op::Shl, lane, lane, &[&a[at], &operands[1][0]]),
        Op::LshrLanes => apply(Op::Lshr, lane, lane, &[&a[at], &operands[1][0]]),
        Op::AshrLanes => apply(Op::Ashr, lane, lane, &[&a[at], &operands[1][0]]),
        Op::ZextLow => Ok(a[at].clone()),
        Op::ZextHigh => Ok(a[count + at].clone()),
        Op::SextLow => apply(Op::Sext, lane, from, &[&a[at]]),
        Op::SextHigh => apply(Op::Sext, lane, from, &[&a[count + at]]),
        Op::PackSigned | Op::PackUnsigned => {
            let least = if inst.op == Op::PackSigned { -1 << (lane.bits() - 1) } else { 0 };
            let clamped = signed(&both[at], from).map(|whole| whole.clamp(least, least + (1 << lane.bits()) - 1));
            Ok(clamped.and_then(|clamped| number(lane.unsigned(clamped))))
        }
        Op::Average => Ok(a[at].as_ref().zip(operands[1][at].as_ref()).map(|(a, b)| (a + b + 1u8) >> 1)),
        Op::UmulHalves | Op::SmulHalves => {
            let half = Type::integer(lane.bits() / 2).ok_or(Stop::NeedsMachine(inst.op))?;
            let widened = |factor: i64| if inst.op == Op::UmulHalves { half.unsigned(factor) as i64 } else { factor };
            let [a, b] = [0, 1].map(|operand| signed(&operands[operand][at], half).map(widened));
            Ok(a.zip(b).and_then(|(a, b)| number(lane.unsigned(a.wrapping_mul(b)))))
        }
        Op::SumProducts => {
            let product = |at: usize| Some(signed(&a[at], from)? * signed(&operands[1][at], from)?);
            Ok(product(2 * at).zip(product(2 * at + 1)).and_then(|(a, b)| number(lane.unsigned(a.wrapping_add(b)))))
        }
        Op::Lesser | Op::Greater => {
            let predicate = if inst.op == Op::Lesser { FloatPredicate::Olt } else { FloatPredicate::Ogt };
            let test = Inst { op: Op::Fcmp, ty: Type::I1, attribute: predicate as u8, ..inst };
            let holds = scalar(test, lane, &[&a[at], &operands[1][at]])?;
            Ok(holds.and_then(|holds| operands[usize::from(word(&holds) == 0)][at].clone()))
        }
        Op::ConvertLow => apply(if from.is_float() { Op::Fpext } else { Op::Sitofp }, lane, from, &[&a[at]]),
        Op::ConvertNarrow if at >= a.len() => Ok(number(0)),
        Op::ConvertNarrow => apply(if lane.is_float() { Op::Fptrunc } else { Op::Fptosi }, lane, from, &[&a[at]]),
        Op::LookupBytes => Ok(match operands[1][at].as_ref().map(word) {
            Some(128..) => number(0),
            index => index.and_then(|index| a.get(index as usize)?.clone()),
        }),
        op => {
            let pick = op.source_lane(inst.attribute, count, at).ok_or(Stop::NeedsMachine(op))?;
            Ok(both.get(pick).cloned().flatten())
        }
    };
    (0..count).map(result).collect()
}
