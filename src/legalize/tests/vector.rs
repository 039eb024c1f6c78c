//! Vectors, made of parameters and taken apart again.

use super::*;
use crate::ir::Predicate;

fn shapes() -> impl Iterator<Item = (Type, Type)> {
    let lanes = [Type::I1, int(3), Type::I8, int(24), Type::I32, int(40), Type::I64, Type::I128, Type::F32, Type::F64];
    let vectors = lanes.into_iter().flat_map(|lane| [1, 2, 3, 4, 12].map(|count| Type::vector(lane, count).unwrap()));
    vectors.flat_map(|vector| WORDS.map(|word| (word, vector)))
}

/// A function with two vectors, and two lane numbers that may be one too great.
fn begin_with_vectors(word: Type, ty: Type) -> (Function, [Value; 2], [Value; 2]) {
    let count = ty.lanes() as usize;
    let (mut function, params) = begin(word, [vec![word; 2], vec![ty.lane(); 2 * count]].concat());
    let vectors = [0, count].map(|start| function.operation(Op::BuildVector, 0, ty, &params[2 + start..][..count]));
    let places = [0, 1].map(|n| function.binary_const(Op::Urem, params[n], count as i64 + 1));
    (function, vectors, places)
}

fn finish_with_lanes(function: &mut Function, values: &[Value]) {
    let mut lanes = Vec::new();
    for &value in values {
        let ty = function.ty(value);
        for place in 0..ty.lanes() {
            let place = function.constant(function.word, place.into());
            lanes.push(if ty.is_vector() {
                function.operation(Op::ExtractLane, 0, ty.lane(), &[value, place])
            } else {
                value
            });
        }
    }
    finish(function, Block(0), &lanes);
}

#[test]
fn lane_by_lane() {
    let mut tester = Tester::new();
    for (word, ty) in shapes() {
        let (mut function, [a, b], places) = begin_with_vectors(word, ty);
        let of = |lane| Type::vector(lane, ty.lanes()).unwrap();
        let (compare, ops, conversion) = match ty.lane().is_float() {
            true => (Op::Fcmp, [Op::Fadd, Op::Fsub, Op::Copysign], (Op::Fptosi, Type::I128)),
            false => (Op::Icmp, [Op::Sub, Op::Mul, Op::Smax], (Op::Sitofp, Type::F64)),
        };
        let mut results = ops.map(|op| function.binary(op, a, b)).to_vec();
        let mask = function.operation(compare, Predicate::Slt as u8, of(Type::I1), &[a, b]);
        let whole = function.icmp(Predicate::Ult, places[0], places[1]);
        results.extend([mask, function.select(mask, a, b), function.select(whole, a, b)]);
        results.extend([function.unary(conversion.0, of(conversion.1), a), function.unary(Op::Sext, of(int(7)), mask)]);
        finish_with_lanes(&mut function, &results);
        tester.check(&function, 2);
    }
}

#[test]
fn moving_lanes() {
    let mut tester = Tester::new();
    for (word, ty) in shapes() {
        let (mut function, [a, b], places) = begin_with_vectors(word, ty);
        let lane = function.operation(Op::ExtractLane, 0, ty.lane(), &[a, places[0]]);
        let inserted = function.operation(Op::InsertLane, 0, ty, &[b, lane, places[1]]);
        let mut operands = vec![a, b, function.undef(Type::I32)];
        operands.extend((0..4).map(|_| function.constant(Type::I32, tester.below(2 * ty.lanes()).into())));
        let shuffled = function.operation(Op::Shuffle, 0, Type::vector(ty.lane(), 5).unwrap(), &operands);
        finish_with_lanes(&mut function, &[lane, inserted, shuffled]);
        tester.check(&function, 4);
    }
}

#[test]
fn bitcasts_and_memory() {
    let mut tester = Tester::new();
    for (word, ty) in shapes() {
        let (mut function, [a, _], _) = begin_with_vectors(word, ty);
        let lanes = [int(2), int(6), Type::I16, Type::F32, int(48), Type::I64].into_iter();
        let others =
            lanes.filter_map(|lane| Type::vector(lane, ty.bits() / lane.bits())).filter(|other| other.lanes() < 40);
        let slot = function.new_slot(ty.bytes().into(), 3);
        function.store(slot, a, 3);
        let mut results = vec![function.load(ty, slot, 3), function.load(int(ty.bits()), slot, 3)];
        for other in others.chain([int(ty.bits())]).filter(|&other| other != ty && other.bits() == ty.bits()) {
            let cast = function.unary(Op::Bitcast, other, a);
            results.extend([cast, function.unary(Op::Bitcast, ty, cast)]);
        }
        finish_with_lanes(&mut function, &results);
        tester.check(&function, 2);
    }
}
