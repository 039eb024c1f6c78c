//! Seeded property tests: a function means the same to the interpreter before and after it is rewritten.

mod boundary;
mod integer;
mod switch;
mod vector;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::Legalizer;
use crate::index::Span;
use crate::ir::interpret::{BigUint, Datum, Interpreter, Stop, regroup};
use crate::ir::{Block, Function, GlobalId, Op, Param, Type, TypeMask, Value, verify};

const WORDS: [Type; 2] = [Type::I32, Type::I64];
const FLOATS: [Type; 3] = [Type::F32, Type::F64, Type::F80];

fn legal(word: Type) -> TypeMask {
    let integers = [Type::VOID, Type::I1, Type::I8, Type::I16, Type::I32, word];
    integers.into_iter().chain(FLOATS).fold(TypeMask::EMPTY, TypeMask::with)
}

fn int(bits: u32) -> Type {
    Type::integer(bits).unwrap()
}

fn ones(bits: u32) -> BigUint {
    (BigUint::from(1u8) << bits) - 1u8
}

fn constant(function: &mut Function, ty: Type, bits: &BigUint) -> Value {
    match ty.bits() {
        ..=64 => function.constant(ty, bits.iter_u64_digits().next().unwrap_or(0) as i64),
        _ => function.wide_constant(ty, bits.iter_u64_digits()),
    }
}

/// A function whose entry block has begun, and its parameters.
fn begin(word: Type, params: impl IntoIterator<Item: Into<Param>>) -> (Function, Vec<Value>) {
    let mut function = Function::default();
    function.reset(GlobalId(0), word);
    function.signature.params = Span::append(&mut function.param_pool, params.into_iter().map(Into::into));
    let entry = function.new_block();
    function.begin_block(entry);
    let params =
        function.signature.params.range().map(|n| function.param(function.param_pool[n].ty, n as u32)).collect();
    (function, params)
}

fn finish(function: &mut Function, block: Block, results: &[Value]) {
    let types = results.iter().map(|&result| Param::from(function.insts[result].ty));
    function.signature.results = Span::append(&mut function.param_pool, types);
    function.end_block(block, Op::Return, results, []);
}

#[track_caller]
fn assert_verifies(function: &Function) {
    verify(function).unwrap_or_else(|error| panic!("{error}\n{}", function.display(None)));
}

/// The type and the number of the values in which a scalar crosses a call.
fn carrier(word: Type, ty: Type) -> (Type, u32) {
    match ty.bits() {
        _ if ty.is_float() || ty == Type::I1 => (ty, 1),
        bits if bits <= word.bits() => (int(bits.next_power_of_two().max(8)), 1),
        bits => (word, bits.div_ceil(word.bits())),
    }
}

struct Tester {
    random: TestRng,
    legalizer: Legalizer,
    /// How many results were defined, and so compared.
    compared: usize,
}

impl Tester {
    fn new() -> Self {
        Self {
            random: TestRng::deterministic_rng(RngAlgorithm::XorShift),
            legalizer: Legalizer::default(),
            compared: 0,
        }
    }

    fn below(&mut self, limit: u32) -> u32 {
        self.random.random_range(0..limit)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize].clone()
    }

    fn noise(&mut self, bits: u32) -> BigUint {
        BigUint::new((0..bits.div_ceil(32)).map(|_| self.random.random()).collect()) & ones(bits)
    }

    /// A number that is likely to lie on some edge.
    fn number(&mut self, bits: u32) -> BigUint {
        let (place, power) = (self.below(bits), |place| BigUint::from(1u8) << place);
        let number = match self.below(10) {
            0 => self.below(3).into(),
            1 => self.below(bits + 1).into(),
            2 => power(bits - 1) + self.below(2),
            3 => power(place),
            4 => power(place / 32 * 32) + 1u8 - self.below(3),
            5 => BigUint::new((0..bits.div_ceil(32)).map(|_| self.pick(&[0, 1, u32::MAX, 1 << 31])).collect()),
            6 | 7 => self.noise(place + 1),
            _ => self.noise(bits),
        } & ones(bits);
        if self.below(4) == 0 { number ^ ones(bits) } else { number }
    }

    /// A float of either sign, from well below 1 to two to the `range`.
    fn float(&mut self, ty: Type, range: u32) -> BigUint {
        let (fraction, bias) = match ty {
            Type::F32 => (23, 127),
            Type::F64 => (52, 1023),
            _ => (64, 16383),
        };
        let exponent = (bias - 2 + self.below(range + 3)).min(2 * bias);
        let mut bits = (BigUint::from(exponent) << fraction) + self.number(fraction);
        bits.set_bit((ty.bits() - 1).into(), self.below(3) == 0);
        if ty == Type::F80 {
            bits.set_bit(63, true);
        }
        bits
    }

    fn legalized(&mut self, function: &Function) -> Function {
        assert_verifies(function);
        let mut after = function.clone();
        self.legalizer.run(&mut after, legal(function.word)).unwrap();
        assert_verifies(&after);
        assert!(after.insts.iter().all(|inst| legal(after.word).contains(inst.ty)), "{}", after.display(None));
        after
    }

    /// Compares the function before and after legalization, on `rounds` sets of arguments.
    fn check(&mut self, before: &Function, rounds: usize) {
        let after = self.legalized(before);
        let range = before.insts.iter().map(|inst| inst.ty.lane().bits()).max().unwrap();
        for _ in 0..rounds {
            let mut arguments: Vec<BigUint> = Vec::new();
            for param in before.params(before.signature.params) {
                let bits = param.ty.bits();
                arguments.push(match arguments.last() {
                    _ if param.ty.is_float() => self.float(param.ty, range),
                    Some(last) if self.below(5) == 0 => (last ^ (self.noise(1) << self.below(bits))) & ones(bits),
                    _ => self.number(bits),
                });
            }
            self.compare(before, &after, &arguments);
        }
    }

    fn compare(&mut self, before: &Function, after: &Function, arguments: &[BigUint]) {
        let whole: Vec<Datum> = arguments.iter().map(|bits| vec![Some(bits.clone())]).collect();
        let expected = match Interpreter::default().run(before, &whole) {
            Err(Stop::Undefined("division by zero" | "a quotient that does not fit")) => return,
            outcome => outcome.unwrap(),
        };
        let mut split = Vec::new();
        for (param, bits) in before.params(before.signature.params).iter().zip(arguments) {
            let (limb, count) = carrier(before.word, param.ty);
            let dirty = (self.noise(limb.bits() * count - param.ty.bits()) << param.ty.bits()) + bits;
            split.extend(
                regroup(&[Some(dirty)], limb.bits() * count, limb.bits(), count).into_iter().map(|lane| vec![lane]),
            );
        }
        let context = || format!("on {arguments:x?}\n{}{}", before.display(None), after.display(None));
        let found = Interpreter::default().run(after, &split).unwrap_or_else(|stop| panic!("{stop} {}", context()));
        let mut limbs = found.into_iter().flatten();
        for (result, expected) in before.params(before.signature.results).iter().zip(expected) {
            let (limb, count) = carrier(before.word, result.ty);
            let limbs: Datum = limbs.by_ref().take(count as usize).collect();
            let found = regroup(&limbs, limb.bits(), result.ty.bits(), 1);
            if expected[0].is_some() {
                assert!(found == expected, "{found:x?} should be {expected:x?} {}", context());
                self.compared += 1;
            }
        }
    }
}
