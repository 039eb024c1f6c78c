//! The interpreter's operations against Rust's own.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::ir::Predicate;

/// The results of one operation on scalars of type `from`.
fn apply(op: Op, attribute: u8, ty: Type, from: Type, operands: &[u64]) -> Result<Vec<Option<u64>>, Stop> {
    let data: Vec<Datum> = operands.iter().map(|&bits| vec![Some(bits.into())]).collect();
    let results = compute(Inst { op, attribute, ty, args: [Value(0); 3] }, &vec![from; operands.len()], &data)?;
    Ok(results.iter().map(|datum| datum[0].as_ref().map(word)).collect())
}

fn edgy() -> impl Strategy<Value = u32> {
    prop_oneof![any::<u32>(), 0..40u32, Just(u32::MAX), Just(1 << 31), Just(i32::MAX as u32)]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn integers(a in edgy(), b in edgy(), c in edgy()) {
        let (x, y, both) = (a as i32, b as i32, u64::from(a) << 32 | u64::from(b));
        let total = [
            (Op::Add, a.wrapping_add(b)), (Op::Sub, a.wrapping_sub(b)), (Op::Mul, a.wrapping_mul(b)),
            (Op::And, a & b), (Op::Or, a | b), (Op::Xor, a ^ b),
            (Op::UmulHigh, a.carrying_mul(b, 0).1), (Op::SmulHigh, ((i64::from(x) * i64::from(y)) >> 32) as u32),
            (Op::Fshl, (both << (c % 32) >> 32) as u32), (Op::Fshr, (both >> (c % 32)) as u32),
            (Op::Umin, a.min(b)), (Op::Umax, a.max(b)), (Op::Smin, x.min(y) as u32), (Op::Smax, x.max(y) as u32),
            (Op::Abs, x.unsigned_abs()), (Op::Ctlz, a.leading_zeros()), (Op::Cttz, a.trailing_zeros()),
            (Op::Ctpop, a.count_ones()), (Op::Bswap, a.swap_bytes()), (Op::Bitreverse, a.reverse_bits()),
            (Op::UaddSat, a.saturating_add(b)), (Op::SaddSat, x.saturating_add(y) as u32),
            (Op::UsubSat, a.saturating_sub(b)), (Op::SsubSat, x.saturating_sub(y) as u32),
            (Op::UaddOverflows, a.overflowing_add(b).1.into()), (Op::SaddOverflows, x.overflowing_add(y).1.into()),
            (Op::UmulOverflows, a.overflowing_mul(b).1.into()), (Op::SmulOverflows, x.overflowing_mul(y).1.into()),
            (Op::SsubOverflows, x.overflowing_sub(y).1.into()),
        ];
        let partial = [
            (Op::Shl, a.checked_shl(b)), (Op::Lshr, a.checked_shr(b)), (Op::Ashr, x.checked_shr(b).map(|n| n as u32)),
            (Op::Udiv, a.checked_div(b)), (Op::Sdiv, x.checked_div(y).map(|n| n as u32)),
            (Op::Urem, a.checked_rem(b)), (Op::Srem, x.checked_rem(y).map(|n| n as u32)),
        ];
        let operands = [a, b, c].map(u64::from);
        for (op, expected) in total.map(|(op, n)| (op, Some(n))).into_iter().chain(partial) {
            let found = apply(op, 0, Type::I32, Type::I32, &operands[..op.info().operands.len()]);
            prop_assert_eq!(found.ok().and_then(|results| results[0]), expected.map(u64::from), "{:?}", op);
        }
        let answers = [a == b, a != b, a < b, a >= b, a > b, a <= b, x < y, x >= y, x > y, x <= y];
        for (predicate, holds) in Predicate::ALL.into_iter().zip(answers) {
            let found = apply(Op::Icmp, predicate as u8, Type::I1, Type::I32, &operands[..2]);
            prop_assert_eq!(found, Ok(vec![Some(holds.into())]));
        }
    }

    #[test]
    fn floats(a in prop_oneof![-9.0..9.0, -1e19..1e19, any::<f64>()], b in -9.0..9.0f64, whole in any::<i64>()) {
        let operands = [a, b, b].map(f64::to_bits);
        for (op, expected) in [
            (Op::Fadd, a + b), (Op::Fsub, a - b), (Op::Fmul, a * b), (Op::Fdiv, a / b), (Op::Frem, a % b),
            (Op::Fma, a.mul_add(b, b)), (Op::Fneg, -a), (Op::Fabs, a.abs()), (Op::Copysign, a.copysign(b)),
            (Op::Sqrt, a.sqrt()), (Op::Floor, a.floor()), (Op::Ceil, a.ceil()), (Op::Ftrunc, a.trunc()),
            (Op::Rint, a.round_ties_even()), (Op::Fmin, a.min(b)), (Op::Fmax, a.max(b)),
        ] {
            let found = apply(op, 0, Type::F64, Type::F64, &operands[..op.info().operands.len()]).unwrap()[0].unwrap();
            prop_assert!(found == expected.to_bits() || expected.is_nan() && f64::from_bits(found).is_nan(), "{:?}", op);
        }
        let convert = |op, to, from, bits| apply(op, 0, to, from, &[bits]).unwrap()[0];
        let single = |float: f32| Some(u64::from(float.to_bits()));
        prop_assert_eq!(convert(Op::Fptrunc, Type::F32, Type::F64, operands[0]), single(a as f32));
        prop_assert_eq!(convert(Op::Sitofp, Type::F32, Type::I64, whole as u64), single(whole as f32));
        prop_assert_eq!(convert(Op::Uitofp, Type::F32, Type::I64, whole as u64), single(whole as u64 as f32));
        let signed = i64::try_from(a as i128).ok().map(|whole| whole as u64);
        prop_assert_eq!(convert(Op::Fptosi, Type::I64, Type::F64, operands[0]), signed);
        prop_assert_eq!(convert(Op::Fptoui, Type::I64, Type::F64, operands[0]), u64::try_from(a as i128).ok());
    }
}

#[test]
fn memory_stops_stray_and_misaligned_accesses() {
    let mut memory = Memory::default();
    let start = memory.allocate(6, 2);
    let mut load = |offset: u64, attribute| {
        let inst = Inst { op: Op::Load, attribute, ty: Type::I32, args: [Value(0); 3] };
        memory.execute(inst, &[Type::I32], &[vec![Some((start + offset).into())]])
    };
    assert_eq!(load(2, 1), Ok(vec![vec![None]]));
    assert_eq!(load(2, 2), Err(Stop::Undefined("a misaligned access")));
    assert_eq!(load(3, 0), Err(Stop::Undefined("an access outside any object")));
}
