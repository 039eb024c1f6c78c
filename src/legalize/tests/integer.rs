//! Every integer operation, at odd and wide types.

use super::*;
use crate::ir::{Predicate, Traits, TypeSet, TypeSlot};

const WIDTHS: [u32; 24] =
    [2, 3, 7, 9, 15, 17, 24, 31, 33, 40, 48, 63, 64, 65, 80, 96, 100, 127, 128, 129, 160, 192, 256, 300];

/// The operations whose operands are all of one integer type. Those with two results are made after legalization.
fn arithmetic() -> impl Iterator<Item = Op> {
    Op::ALL.into_iter().filter(|op| {
        let info = op.info();
        info.t == TypeSet::Integer
            && info.results.len() == 1
            && !op.is(Traits::CONSTANT)
            && info.operands.iter().all(|&slot| slot == TypeSlot::T)
    })
}

fn divides(op: Op) -> bool {
    matches!(op, Op::Udiv | Op::Sdiv | Op::Urem | Op::Srem)
}

impl Tester {
    /// `param`, or one of the shapes that the legalizer looks for in an operand.
    fn shaped(&mut self, function: &mut Function, param: Value) -> Value {
        let ty = function.ty(param);
        let bits = self.number(ty.bits());
        let some_place = self.below(ty.bits());
        let place = self.pick(&[some_place, 1, 8, 31, 32, 33, 63, 64]).min(ty.bits() - 1);
        match self.below(8) {
            0..3 => constant(function, ty, &bits),
            shape @ (3 | 4) => {
                let narrow = function.resize(param, int(place.max(1)), false);
                function.resize(narrow, ty, shape == 3)
            }
            5 => {
                let mask = if self.below(2) == 0 { bits } else { self.pick(&[31u8, 32, 63, 64]).into() };
                let mask = constant(function, ty, &mask);
                function.binary(Op::And, param, mask)
            }
            _ => function.binary_const(self.pick(&[Op::Shl, Op::Lshr, Op::Ashr]), param, place.into()),
        }
    }

    /// Checks `op` on parameters, of which each is shaped with a chance of `shaping` in 3.
    fn operation(&mut self, word: Type, op: Op, ty: Type, shaping: u32, rounds: usize) {
        if op == Op::Bswap && !ty.bits().is_multiple_of(16) {
            return;
        }
        let (mut function, mut operands) = begin(word, vec![ty; op.info().operands.len()]);
        for operand in &mut operands {
            if self.below(3) < shaping {
                *operand = self.shaped(&mut function, *operand);
            }
        }
        let attributes = op.info().attribute.map_or(1, |_| if op == Op::Icmp { Predicate::ALL.len() } else { 2 });
        let result = if op.info().results == [TypeSlot::T] { ty } else { Type::I1 };
        let results: Vec<_> = (0..attributes).map(|n| function.operation(op, n as u8, result, &operands)).collect();
        finish(&mut function, Block(0), &results);
        self.check(&function, rounds);
    }
}

/// Whether the operation becomes a loop over bits, which is slow to interpret.
fn is_slow(word: Type, op: Op, bits: u32) -> bool {
    bits > 2 * word.bits() && (divides(op) || matches!(op, Op::Fshl | Op::Fshr) && !bits.is_power_of_two())
}

#[test]
fn arithmetic_at_many_widths() {
    let mut tester = Tester::new();
    for (word, op) in WORDS.into_iter().flat_map(|word| arithmetic().map(move |op| (word, op))) {
        let before = tester.compared;
        for bits in WIDTHS {
            if !is_slow(word, op, bits) {
                tester.operation(word, op, int(bits), 0, 10);
                (0..3).for_each(|_| tester.operation(word, op, int(bits), 2, 2));
            } else if matches!(bits, 65 | 96 | 128 | 129) {
                tester.operation(word, op, int(bits), 0, 2);
                tester.operation(word, op, int(bits), 2, 1);
            }
        }
        assert!(tester.compared > before + 40, "too few results of {op:?} were defined");
    }
}

#[test]
fn arithmetic_at_every_width() {
    let mut tester = Tester::new();
    for (word, bits) in WORDS.into_iter().flat_map(|word| (2..=300).chain([511, 1000]).map(move |bits| (word, bits))) {
        let ops: Vec<Op> = arithmetic().filter(|&op| !is_slow(word, op, bits)).collect();
        for _ in 0..if bits > 300 { 60 } else { 3 } {
            let op = tester.pick(&ops);
            tester.operation(word, op, int(bits), 1, 2);
        }
    }
    tester.operation(Type::I64, Op::Srem, int(300), 0, 2);
}

#[test]
fn double_words_with_known_halves() {
    let mut tester = Tester::new();
    for (word, op) in WORDS.into_iter().flat_map(|word| arithmetic().map(move |op| (word, op))) {
        for _ in 0..if divides(op) || matches!(op, Op::Icmp | Op::Mul) { 150 } else { 30 } {
            tester.operation(word, op, int(2 * word.bits()), 2, 4);
        }
    }
}

#[test]
fn division_by_constants_next_to_their_multiples() {
    let mut tester = Tester::new();
    for (word, round) in WORDS.into_iter().flat_map(|word| (0..100u32).map(move |round| (word, round))) {
        let ty = int(2 * word.bits());
        let divisor = if round < 30 { (round + 1).into() } else { tester.number(ty.bits()).max(1u8.into()) };
        let (mut function, params) = begin(word, [ty]);
        let by = constant(&mut function, ty, &divisor);
        let results = [Op::Udiv, Op::Urem, Op::Sdiv, Op::Srem].map(|op| function.binary(op, params[0], by));
        finish(&mut function, Block(0), &results);
        let after = tester.legalized(&function);
        for top in [ones(ty.bits()), ones(ty.bits() - 1), ones(ty.bits() - 1) + 1u8] {
            let multiple = &top - &top % &divisor;
            for dividend in [(&multiple + ones(ty.bits())) & ones(ty.bits()), multiple, top] {
                tester.compare(&function, &after, &[dividend]);
            }
        }
    }
}

#[test]
fn conversions() {
    let mut tester = Tester::new();
    for (word, bits) in
        WORDS.into_iter().flat_map(|word| WIDTHS.into_iter().chain([1100]).map(move |bits| (word, bits)))
    {
        let (mut function, params) = begin(word, [int(bits)]);
        let targets = WIDTHS.into_iter().chain([1, 8, 16, 32]).flat_map(|to| [(to, false), (to, true)]);
        let results: Vec<_> = targets.map(|(to, signed)| function.resize(params[0], int(to), signed)).collect();
        finish(&mut function, Block(0), &results);
        tester.check(&function, 4);

        for (float, shaped) in FLOATS.into_iter().flat_map(|float| [(float, false), (float, true)]) {
            let (mut function, params) = begin(word, [int(bits), float]);
            let integer = if shaped { tester.shaped(&mut function, params[0]) } else { params[0] };
            let mut results = [Op::Sitofp, Op::Uitofp].map(|op| function.unary(op, float, integer)).to_vec();
            results.extend([Op::Fptosi, Op::Fptoui].map(|op| function.unary(op, int(bits), params[1])));
            if bits == float.bits() {
                results.extend([
                    function.unary(Op::Bitcast, float, integer),
                    function.unary(Op::Bitcast, int(bits), params[1]),
                ]);
            }
            finish(&mut function, Block(0), &results);
            tester.check(&function, if shaped { 3 } else { 8 });
        }
    }
}

#[test]
fn narrow_fields_of_a_double_word() {
    let mut tester = Tester::new();
    for (word, field) in WORDS.into_iter().flat_map(|word| [1, 5, 8, 16, 32].map(move |bits| (word, int(bits)))) {
        let (mut function, params) = begin(word, [int(2 * word.bits())]);
        let field_at = |start: u32| {
            let shifted = function.binary_const(Op::Lshr, params[0], start.into());
            function.resize(shifted, field, false)
        };
        let results: Vec<_> = (0..2 * word.bits()).map(field_at).collect();
        finish(&mut function, Block(0), &results);
        tester.check(&function, 10);
    }
}

#[test]
fn long_integers_round_once() {
    let mut tester = Tester::new();
    for (word, (float, precision)) in
        WORDS.into_iter().flat_map(|word| FLOATS.into_iter().zip([24, 53, 64]).map(move |f| (word, f)))
    {
        let (mut function, params) = begin(word, [int(256)]);
        let result = function.unary(Op::Uitofp, float, params[0]);
        finish(&mut function, Block(0), &[result]);
        let after = tester.legalized(&function);
        for (top, even) in [(70u32, 0u8), (127, 0), (127, 2), (255, 0), (255, 2)] {
            let tie = ((BigUint::from(1u8) << precision) + even + 1u8) << (top - precision);
            [&tie - 1u8, &tie + 1u8, tie].into_iter().for_each(|number| tester.compare(&function, &after, &[number]));
        }
    }
}

#[test]
fn accesses_touch_exactly_their_bytes() {
    let mut tester = Tester::new();
    for (word, bits) in WORDS.into_iter().flat_map(|word| (2..=140).map(move |bits| (word, bits))) {
        let (ty, align) = (int(bits), tester.below(5) as u8);
        let (mut function, params) = begin(word, [ty]);
        let slot = function.new_slot(ty.bytes().into(), align);
        function.store(slot, params[0], align);
        let mut results = [Op::Load, Op::VolatileLoad].map(|op| function.operation(op, align, ty, &[slot])).to_vec();
        for offset in 0..ty.bytes() {
            let address = function.offset(slot, offset.into());
            results.push(function.load(Type::I8, address, 0));
        }
        finish(&mut function, Block(0), &results);
        tester.check(&function, 2);
    }
}

#[test]
fn atomic_double_words() {
    let mut tester = Tester::new();
    for word in WORDS {
        let ty = int(2 * word.bits());
        let (mut function, params) = begin(word, [ty; 2]);
        let slot = function.new_slot(16, 4);
        function.store(slot, params[0], 4);
        let mut results = vec![function.operation(Op::Cmpxchg, 4, ty, &[slot, params[1], params[0]])];
        for op in [Op::AtomicAdd, Op::AtomicXor, Op::AtomicOr, Op::AtomicAnd, Op::AtomicSwap] {
            let operand = function.binary(Op::Sub, results[results.len() - 1], params[1]);
            results.push(function.operation(op, 4, ty, &[slot, operand]));
        }
        function.operation(Op::AtomicStore, 2, Type::VOID, &[slot, params[1]]);
        results.push(function.operation(Op::Cmpxchg, 0, ty, &[slot, params[1], results[2]]));
        results.push(function.operation(Op::AtomicLoad, 1, ty, &[slot]));
        finish(&mut function, Block(0), &results);
        tester.check(&function, 20);
    }
}

/// A loop that swaps two phis and splits its block, with its exit laid out first and a cycle in unreachable code.
#[test]
fn phis_and_blocks_in_any_order() {
    let mut tester = Tester::new();
    for (word, bits) in WORDS.into_iter().flat_map(|word| [5, 64, 128, 300, 600].map(move |bits| (word, bits))) {
        let ty = int(bits);
        let (mut function, params) = begin(word, [ty, ty, Type::I1]);
        let [exit, dead, body] = [(); 3].map(|()| function.new_block());
        function.end_block(Block(0), Op::Jump, &[], [body.into()]);
        function.begin_block(exit);
        let chosen = function.select(params[2], params[0], params[0]);
        finish(&mut function, exit, &[chosen]);
        function.begin_block(dead);
        let cycle = function.push(Op::Add, 0, ty, [function.insts.next_id(); 3]);
        function.end_block(dead, Op::Jump, &[], [body.into()]);

        function.begin_block(body);
        let three = function.constant(Type::I8, 3);
        let [a, b] = [0, 1].map(|n| function.phi(ty, [(Block(0), params[n]), (body, params[n]), (dead, cycle)]));
        let count = function.phi(Type::I8, [(Block(0), three), (body, three), (dead, three)]);
        let (product, left) = (function.binary(Op::Mul, a, b), function.binary_const(Op::Sub, count, 1));
        let again = function.icmp(Predicate::Ult, left, three);
        function.end_block(body, Op::Branch, &[again], [body.into(), exit.into()]);
        for (user, input) in [(a, product), (b, a), (count, left), (chosen, b)] {
            function.operands_mut(user)[1] = input;
        }
        function.operands_mut(chosen)[2] = product;
        tester.check(&function, 6);
    }
}
