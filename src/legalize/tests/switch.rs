//! Random switches, and the shape of some plain ones.

use super::*;
use crate::ir::Successor;
use crate::legalize::SwitchLowering;
use crate::options::Level;

/// A function that gives the number of the target that the switch picks, through a phi. Target 0 is the default.
fn switch(word: Type, ty: Type, mask: i64, cases: &[(BigUint, u32, u32)], exhaustive: bool) -> Function {
    let (mut function, params) = begin(word, [ty]);
    let targets: Vec<Block> =
        (0..=cases.iter().map(|case| case.1).max().unwrap_or(0)).map(|_| function.new_block()).collect();
    let (head, join) = (function.new_block(), function.new_block());
    function.end_block(Block(0), Op::Jump, &[], [head.into()]);
    function.begin_block(head);
    let mut operands = vec![if mask == -1 { params[0] } else { function.binary_const(Op::And, params[0], mask) }];
    operands.extend(cases.iter().map(|case| constant(&mut function, ty, &case.0)));
    let target = |number: u32| if number == 1 { join } else { targets[number as usize] };
    let edges = cases.iter().map(|case| Successor { block: target(case.1), weight: case.2 });
    function.end_block(head, Op::Switch, &operands, std::iter::once(targets[0].into()).chain(edges));

    let mut inputs = vec![(head, function.constant(word, 1))];
    for (number, &block) in targets.iter().enumerate() {
        function.begin_block(block);
        inputs.push((block, function.constant(word, number as i64)));
        match number {
            0 if exhaustive => function.end_block(block, Op::Unreachable, &[], []),
            _ => function.end_block(block, Op::Jump, &[], [join.into()]),
        };
    }
    function.begin_block(join);
    let picked = function.phi(word, inputs);
    finish(&mut function, join, &[picked]);
    function
}

fn lowered(function: &Function, level: Level) -> Function {
    let mut after = function.clone();
    SwitchLowering::default().run(&mut after, level);
    assert_verifies(&after);
    assert_eq!(count(&after, Op::Switch), 0);
    after
}

fn count(function: &Function, op: Op) -> usize {
    function
        .blocks
        .ids()
        .flat_map(|block| function.block_insts(block))
        .filter(|&value| function.op(value) == op)
        .count()
}

#[test]
fn random_switches_pick_the_same_target() {
    let mut tester = Tester::new();
    let mut tables = 0;
    for _ in 0..600 {
        let (word, bits) = (tester.pick(&WORDS), tester.pick(&[1, 2, 3, 5, 8, 8, 16, 32, 32, 33, 64, 64, 100]));
        let (targets, weights, gap) = (tester.pick(&[2, 3, 4, 30]), tester.below(3), tester.pick(&[1, 2, 5, 30]));
        let mut cases: Vec<(BigUint, u32, u32)> = Vec::new();
        for _ in 0..tester.below(5) {
            let mut case = if tester.below(2) == 0 { tester.below(6).into() } else { tester.number(bits) };
            for _ in 0..tester.pick(&[1, 2, 5, 12]) {
                case = (case + 1u8 + tester.below(gap)) & ones(bits);
                let weight = [0, tester.below(10), u32::MAX >> tester.below(32)][weights as usize];
                if cases.iter().all(|known| known.0 != case) {
                    cases.push((case.clone(), tester.below(targets), weight));
                }
            }
        }
        let (exhaustive, mask) = (tester.below(4) == 0, tester.pick(&[-1, -1, -1, 15, 70]));
        let before = switch(word, int(bits), mask, &cases, exhaustive);
        let after = lowered(&before, tester.pick(&[Level::O2, Level::O2, Level::Om1]));
        tables += count(&after, Op::JumpTable);

        let centres =
            cases.iter().map(|case| case.0.clone()).chain([BigUint::ZERO, ones(bits - 1), tester.noise(bits)]);
        for probe in centres.flat_map(|centre| [&centre + 1u8, &centre + ones(bits), centre]) {
            let arguments = [vec![Some(probe & ones(bits))]];
            let [expected, found] = [&before, &after].map(|function| Interpreter::default().run(function, &arguments));
            let agrees = found == expected || exhaustive && expected.is_err();
            assert!(agrees, "on {arguments:?}\n{}{}", before.display(None), after.display(None));
        }
    }
    assert!(tables > 50);
}

/// The numbers of branches, tables and bit tests that a switch on an `i32` becomes.
fn shape(mask: i64, cases: impl IntoIterator<Item = (i32, u32)>, exhaustive: bool) -> [usize; 3] {
    let cases: Vec<_> = cases.into_iter().map(|(case, target)| ((case as u32).into(), target, 0)).collect();
    let after = lowered(&switch(Type::I64, Type::I32, mask, &cases, exhaustive), Level::O2);
    [Op::Branch, Op::JumpTable, Op::Lshr].map(|op| count(&after, op))
}

#[test]
fn plain_switches_take_few_tests() {
    let dense = |from: i32| (from..from + 8).zip(1..);
    assert_eq!(shape(-1, dense(100), false), [1, 1, 0]);
    assert_eq!(shape(-1, dense(-3), false), [1, 1, 0]);
    assert_eq!(shape(-1, dense(100), true), [0, 1, 0]);
    assert_eq!(shape(7, dense(0), false), [0, 1, 0]);
    assert_eq!(shape(-1, dense(0).chain(dense(5000)), false), [2, 2, 0]);
    assert_eq!(shape(-1, (48..58).map(|case| (case, 1)), false), [1, 0, 0]);
    assert_eq!(shape(-1, [9, 10, 13, 32].map(|case| (case, 1)), false), [2, 0, 1]);
    assert_eq!(shape(-1, [(1, 1), (500, 2)], true), [1, 0, 0]);
}

#[test]
fn a_sparse_switch_is_searched_in_logarithmic_steps() {
    let cases: Vec<_> = (0..20_000u32).map(|n| ((n * 1000).into(), n % 50 + 1, 0)).collect();
    let after = lowered(&switch(Type::I32, Type::I32, -1, &cases, false), Level::O2);
    let mut interpreter = Interpreter { fuel: 45, ..Interpreter::default() };
    assert_eq!(interpreter.run(&after, &[vec![Some(12_345_000u32.into())]]), Ok(vec![vec![Some(46u8.into())]]));
}
