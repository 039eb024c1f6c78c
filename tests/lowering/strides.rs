//! Random loops access the same addresses once their arithmetic is hoisted and their strides are reduced.

use frazil::analyze::{Analyzer, Cfg, Node};
use frazil::ir::{Block, Function, GlobalId, Op, Type, Value};
use frazil::target::BUILT_IN;

use crate::Random;

const ROUNDS: usize = 3;

struct Sample<'a> {
    random: &'a mut Random,
    function: Function,
    /// What the present loop does not change.
    invariants: Vec<Value>,
}

impl Sample<'_> {
    /// Loops in a row, each entered from the last block of the one before.
    fn fill(&mut self, word: Type) {
        self.function.reset(GlobalId(0), word);
        let [mut before, mut header] = [(); 2].map(|()| self.function.new_block());
        self.function.begin_block(before);
        self.invariants = (0..3).map(|position| self.function.param(word, position)).collect();
        let slot = self.function.new_slot(64, 3);
        let constants = [(); 2].map(|()| self.constant());
        self.invariants.extend(constants.into_iter().chain([slot]));
        self.function.end_block(before, Op::Jump, &[], [header.into()]);
        for _ in 0..1 + self.random.below(3) {
            (before, header) = self.add_loop(before, header);
        }
        self.function.begin_block(header);
        self.function.end_block(header, Op::Return, &[], []);
    }

    /// Gives the loop's last block, and the one after it.
    fn add_loop(&mut self, before: Block, header: Block) -> (Block, Block) {
        let [latch, after] = [(); 2].map(|()| self.function.new_block());
        self.function.begin_block(header);
        let starts = [(); 2].map(|()| self.random.pick(&self.invariants));
        let phis = starts.map(|start| self.function.phi(self.function.word, [(before, start), (latch, start)]));
        let mut counters = phis.to_vec();
        self.add_accesses(&counters);
        self.function.end_block(header, Op::Jump, &[], [latch.into()]);

        self.function.begin_block(latch);
        for phi in phis {
            let next = self.function.binary(Op::Add, phi, self.random.pick(&self.invariants));
            self.function.operands_mut(phi)[1] = next;
            counters.push(next);
        }
        self.add_accesses(&counters);
        let condition = self.function.undef(Type::I1);
        self.function.end_block(latch, Op::Branch, &[condition], [header.into(), after.into()]);
        self.invariants.push(self.random.pick(&counters));
        (latch, after)
    }

    fn add_accesses(&mut self, counters: &[Value]) {
        for _ in 0..self.random.below(4) {
            let (counter, depth) = (self.random.pick(counters), self.random.below(6));
            let start = self.expression(counter, depth);
            for _ in 0..1 + self.random.below(3) {
                let address =
                    self.function.offset(start, self.random.pick(&[0, 0, 4, -8, 300, 5000, -1 << 29, 1 << 30]));
                self.function.load(self.random.pick(&[Type::I8, Type::I16, Type::I32, Type::F64]), address, 0);
            }
        }
    }

    fn constant(&mut self) -> Value {
        let any = self.random.bits();
        let number = self.random.pick(&[0, 1, 1, -1, 2, 3, 4, 8, -12, 1 << 16, 1 << 31, 1 << 32, i64::MIN, any]);
        self.function.constant(self.function.word, number)
    }

    /// Arithmetic on `seed` and on invariants, with `depth` operations above the seed.
    fn expression(&mut self, seed: Value, depth: usize) -> Value {
        let Some(depth) = depth.checked_sub(1) else { return seed };
        let (inner, op) =
            (self.expression(seed, depth), self.random.pick(&[Op::Add, Op::Add, Op::Sub, Op::Mul, Op::Shl]));
        let other = match (op, self.random.below(3)) {
            (Op::Shl, _) => self.function.constant(self.function.word, self.random.pick(&[1, 2, 2, 3, 5, 31])),
            (_, 0) => self.constant(),
            _ => {
                let (invariant, depth) = (self.random.pick(&self.invariants), self.random.below(depth + 1));
                self.expression(invariant, depth)
            }
        };
        let is_swapped = op != Op::Shl && self.random.below(4) == 0;
        if is_swapped { self.function.binary(op, other, inner) } else { self.function.binary(op, inner, other) }
    }
}

/// Runs a function, with each value computed where selection would lower it.
struct Run<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    params: [i64; 3],
    numbers: Vec<Option<i64>>,
}

impl Run<'_> {
    /// The address of each load, in order. Every loop runs [`ROUNDS`] times.
    fn addresses(function: &Function, cfg: &Cfg, params: [i64; 3]) -> Vec<i64> {
        let mut run = Run { function, cfg, params, numbers: vec![None; cfg.usage.len()] };
        let (mut node, mut round, mut addresses) = (Node(0), 0, Vec::new());
        loop {
            let own = function.block_insts(cfg.nodes[node].block).filter(|&value| cfg.usage[value].node == node);
            for value in own.chain(cfg.hoisted.iter().filter(|entry| entry.0 == node).map(|entry| entry.1)) {
                match function.op(value) {
                    Op::Load => addresses.push(run.number(function.operands(value)[0])),
                    Op::Phi | Op::Jump | Op::Branch => {}
                    Op::Return => return addresses,
                    _ => run.numbers[value.0 as usize] = Some(run.compute(value)),
                }
            }
            let is_latch = cfg.successors(node).len() == 2;
            round += usize::from(is_latch);
            let mut edges = cfg.successors(node).map(|edge| cfg.edges[edge]);
            let edge = edges.find(|edge| (edge.to <= node) == (is_latch && round % ROUNDS != 0)).unwrap();
            let inputs = cfg.phis_of(edge.to).iter().zip(&cfg.arguments[edge.arguments as usize..]);
            let inputs: Vec<_> = inputs.map(|(phi, &input)| (phi, run.number(input))).collect();
            inputs.into_iter().for_each(|(phi, number)| run.numbers[phi.0 as usize] = Some(number));
            node = edge.to;
        }
    }

    fn number(&self, value: Value) -> i64 {
        if self.function.is_constant(value) || value >= self.cfg.usage.next_id() {
            return self.compute(value);
        }
        self.numbers[value.0 as usize].unwrap_or_else(|| panic!("{value} is used before it is made"))
    }

    fn compute(&self, value: Value) -> i64 {
        let inst = self.function.insts[value];
        let operand = |position: usize| self.number(inst.args[position]);
        inst.ty.wrap(match inst.op {
            Op::Param => self.params[inst.args[0].0 as usize],
            Op::Const => inst.bits(),
            Op::Slot => 0x7FFF_FF00 + i64::from(inst.offset()),
            Op::Copy => operand(0),
            Op::Add => operand(0).wrapping_add(operand(1)),
            Op::Sub => operand(0).wrapping_sub(operand(1)),
            Op::Mul => operand(0).wrapping_mul(operand(1)),
            Op::Shl if (0..inst.ty.bits().into()).contains(&operand(1)) => operand(0) << operand(1),
            _ => panic!("{value} has no number"),
        })
    }
}

#[test]
fn every_access_keeps_its_address() {
    let (mut random, mut analyzer, mut cfg) = (Random::new(), Analyzer::default(), Cfg::default());
    for &machine in BUILT_IN {
        // How many functions gained a pointer, a new address without one, and a copy of something hoisted.
        let mut reached = [0; 3];
        for _ in 0..1500 {
            let params = [(); 3].map(|()| random.bits());
            let mut sample = Sample { random: &mut random, function: Function::default(), invariants: Vec::new() };
            sample.fill(machine.word);
            let function = &mut sample.function;
            analyzer.run(function, &mut cfg).unwrap();
            let (expected, phis) = (Run::addresses(function, &cfg, params), cfg.phis.len());
            analyzer.improve(function, &mut cfg, machine, machine.resolve_features(None, []));
            let found = Run::addresses(function, &cfg, params);
            assert_eq!(found, expected, "{}: {:?} in\n{}", machine.name, cfg.hoisted, function.display(None));
            let (has_pointer, has_address) = (cfg.phis.len() > phis, function.insts.len() > cfg.usage.len());
            let has_copy = cfg.hoisted.iter().any(|entry| function.op(entry.1) == Op::Copy);
            let gains = [has_pointer, has_address && !has_pointer, has_copy];
            reached = std::array::from_fn(|kind| reached[kind] + usize::from(gains[kind]));
        }
        assert!(reached.iter().all(|&count| count >= 5), "{}: {reached:?}", machine.name);
    }
}
