//! The address-mode optimizer against plain arithmetic, for every kind of address of every target.

use std::collections::HashMap;

use frazil::address::{Access, Address, Anchor};
use frazil::analyze::{Analyzer, Cfg};
use frazil::ir::{Block, Function, GlobalId, Op, SymbolId, Type, Value};
use frazil::target::{AddressMode, BUILT_IN, Features};

use crate::{Random, frazil};

/// The symbol that only the global offset table leads to.
const INDIRECT: SymbolId = SymbolId(1);

/// Where the symbols and the slot are taken to lie.
fn location(anchor: Anchor) -> i64 {
    match anchor {
        Anchor::None => 0,
        Anchor::Slot(_) => 0x7FFD_7FFF_FF00,
        Anchor::Symbol(symbol) => 0x5555_0000_1000 << symbol.0,
    }
}

/// A function of random arithmetic, with what each value comes to.
struct Sample<'a> {
    random: &'a mut Random,
    modes: &'a [AddressMode],
    function: Function,
    numbers: HashMap<Value, i64>,
    /// The words that later instructions may use.
    words: Vec<Value>,
    accesses: Vec<(Block, Value)>,
}

impl Sample<'_> {
    /// An entry, a loop, and a block that cannot be reached, whose instructions feed themselves and the loop's phi.
    fn fill(&mut self, word: Type) {
        self.function.reset(GlobalId(0), word);
        let [entry, body, dead] = [(); 3].map(|()| self.function.new_block());
        self.function.begin_block(entry);
        for position in 0..2 {
            let (param, number) = (self.function.param(word, position), self.random.bits());
            self.define(param, number);
        }
        let slot = self.function.new_slot(64, 3);
        self.define(slot, location(Anchor::Slot(self.function.insts[slot].slot())));
        self.steps(entry);
        self.function.end_block(entry, Op::Jump, &[], [body.into()]);

        self.function.begin_block(body);
        let first = self.operand();
        let (phi, number) =
            (self.function.phi(word, [entry, body, dead].map(|from| (from, first))), self.random.bits());
        self.define(phi, number);
        self.steps(body);
        self.function.operands_mut(phi)[1] = self.operand();
        self.function.end_block(body, Op::Jump, &[], [body.into()]);

        self.function.begin_block(dead);
        let amount = self.random.pick(&[0, 1, 4]);
        let cycle = self.function.binary_const(self.random.pick(&[Op::Add, Op::Shl]), first, amount);
        let sum = self.function.binary(Op::Add, cycle, cycle);
        self.function.operands_mut(cycle)[0] = self.random.pick(&[cycle, sum]);
        self.function.operands_mut(phi)[2] = sum;
        self.accesses.extend([(dead, cycle), (dead, sum)]);
        self.function.end_block(dead, Op::Jump, &[], [body.into()]);
    }

    fn define(&mut self, value: Value, number: i64) {
        self.numbers.insert(value, self.function.word.wrap(number));
        self.words.push(value);
    }

    /// Most often the latest word, so that chains are long.
    fn operand(&mut self) -> Value {
        let reach = self.random.pick(&[1, 1, 3, self.words.len()]).min(self.words.len());
        self.words[self.words.len() - 1 - self.random.below(reach)]
    }

    /// A number at or beside some limit, or a part of one that a shift or a second term makes whole.
    fn constant(&mut self) -> i64 {
        let mode = &self.modes[self.random.below(self.modes.len())];
        let (min, max) = (i64::from(mode.min), i64::from(mode.max));
        let limits = [0, 0, 8, min, max, min, max, i32::MIN.into(), i32::MAX.into(), 1 << 32, i64::MIN];
        let limit = self.random.pick(&limits) >> self.random.pick(&[0, 0, 0, 1, 2, 3]);
        limit.wrapping_add(self.random.pick(&[0, 0, 1, -1, 4, -4, 3]))
    }

    fn steps(&mut self, block: Block) {
        for _ in 0..self.random.below(12) {
            let (value, number) = self.step();
            self.define(value, number);
            if self.random.below(3) == 0 {
                self.function.load(Type::I8, value, 0);
                self.accesses.push((block, value));
            }
        }
    }

    fn step(&mut self) -> (Value, i64) {
        let (a, b, constant, word) = (self.operand(), self.operand(), self.constant(), self.function.word);
        let (x, y, function) = (self.numbers[&a], self.numbers[&b], &mut self.function);
        match self.random.below(16) {
            0..4 => (function.binary_const(Op::Add, a, constant), x.wrapping_add(constant)),
            4 => (function.offset(a, constant), x.wrapping_add(constant)),
            5..9 => (function.binary(Op::Add, a, b), x.wrapping_add(y)),
            9..12 => {
                let amount = self.random.pick(&[0, 1, 1, 2, 2, 3, 4, 16, 31, i64::from(word.bits()) - 1]);
                (function.binary_const(Op::Shl, a, amount), x << amount)
            }
            12 => {
                let (symbol, offset) = (self.random.pick(&[SymbolId(0), SymbolId(0), INDIRECT]), constant as i32);
                (function.symbol(symbol, offset), location(Anchor::Symbol(symbol)) + i64::from(offset))
            }
            13 => (function.unary(Op::Copy, word, a), x),
            14 => (function.binary_const(Op::Sub, a, constant), x.wrapping_sub(constant)),
            _ => {
                let narrow = self.random.pick(&[Type::I8, Type::I16, Type::integer(word.bits() / 2).unwrap()]);
                let (part, is_signed) = (function.resize(a, narrow, false), self.random.below(2) == 0);
                let (sum, number) = (function.binary_const(Op::Add, part, constant), x.wrapping_add(constant));
                let widened = if is_signed { narrow.wrap(number) } else { narrow.unsigned(number) as i64 };
                (function.resize(sum, word, is_signed), widened)
            }
        }
    }

    fn evaluate(&self, address: Address) -> i64 {
        let term = |value| if value == Value::NONE { 0 } else { self.numbers[&value] };
        let terms = [location(address.anchor), term(address.base), term(address.index) << address.shift];
        self.function.word.wrap(terms.into_iter().fold(address.offset.into(), i64::wrapping_add))
    }
}

fn fits(address: Address, mode: &AddressMode, features: Features) -> bool {
    let bases = usize::from(address.base != Value::NONE) + usize::from(matches!(address.anchor, Anchor::Slot(_)));
    let index_fits = match address.index {
        Value::NONE => mode.shifts == 0 && address.shift == 0,
        _ => mode.shifts >> address.shift & 1 == 1,
    };
    features.pass(mode.guard)
        && index_fits
        && bases == usize::from(mode.base)
        && mode.symbol == matches!(address.anchor, Anchor::Symbol(_))
        && address.anchor != Anchor::Symbol(INDIRECT)
        && (mode.min..=mode.max).contains(&address.offset)
        && address.offset % mode.step == 0
}

#[test]
fn addresses_are_exact_and_legal() {
    let (mut random, mut analyzer, mut cfg) = (Random::new(), Analyzer::default(), Cfg::default());
    for (machine, modes) in
        BUILT_IN.iter().flat_map(|machine| machine.addresses.iter().map(move |&modes| (machine, modes)))
    {
        let mut reached = [false; 3];
        for _ in 0..5000 {
            let features = Features(random.bits() as u64);
            let (function, numbers, words, accesses) = Default::default();
            let mut sample = Sample { random: &mut random, modes, function, numbers, words, accesses };
            sample.fill(machine.word);
            let function = &sample.function;
            analyzer.run(function, &mut cfg).unwrap();
            for &(block, pointer) in &sample.accesses {
                let (node, is_direct) = (cfg.node_of[block], |symbol| symbol != INDIRECT);
                let address =
                    Access { function, usage: &cfg.usage, node, modes, features, is_direct }.optimize(pointer);
                let context =
                    || format!("{}: {pointer} became {address:?} in\n{}", machine.name, function.display(None));
                assert!(modes.iter().any(|mode| fits(address, mode, features)), "illegal: {}", context());
                let parts =
                    [address.offset != 0, address.index != Value::NONE, matches!(address.anchor, Anchor::Symbol(_))];
                reached = std::array::from_fn(|part| reached[part] || parts[part]);
                // What feeds itself has no number. It is enough that the optimizer ends.
                if let Some(&number) = sample.numbers.get(&pointer) {
                    assert_eq!(sample.evaluate(address), number, "{}", context());
                }
            }
        }
        let allows = |part: fn(&AddressMode) -> bool| modes.iter().any(part);
        let allowed = [allows(|mode| mode.min < mode.max), allows(|mode| mode.shifts != 0), allows(|mode| mode.symbol)];
        assert_eq!(reached, allowed, "{}: offsets, indices and symbols in {modes:?}", machine.name);
    }
}

#[test]
fn the_dump_shows_what_each_access_folded() {
    let flags = ["-print-after=address", "-relocation-model=static"];
    let finished = frazil("x86_64-linux-gnu", include_str!("addresses.ll"), &flags);
    insta::assert_snapshot!(finished.checked().unwrap().stderr);
}
