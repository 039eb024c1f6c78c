//! From a tree to a function that tests it.
//!
//! The function takes the address of an area of memory. It reads its operands from cells there and writes its
//! results to others, so what it does is the change that it makes to the area. Each case has two versions: the one
//! that is compiled, and a reference for the interpreter, which lacks the bystanders.

use std::collections::BTreeMap;

use fastrand::Rng;
use frazil::index::Span;
use frazil::ir::{Block, Constraint, Function, GlobalId, InlineAsm, Op, Predicate, Traits, Type, Value};
use frazil::target::Machine;
use frazil_spec::model::Path;

use super::numbers;
use super::pattern::{Node, Tree};

/// Where the bystanders come from in the area, and where they go. `driver.c` has the same numbers.
const BYSTANDERS: [usize; 2] = [512, 1024];
/// The probe is compared with this.
pub const PROBE_LIMIT: i64 = 64;

/// What else goes on around the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surroundings {
    /// A comparison follows, whose flags are then made to live across the tree as far as the specs allow.
    LiveFlags,
    /// Values live across the tree in every register.
    LiveRegisters,
    /// Some do, so that the operands get other registers.
    SomeRegisters,
    /// Many operands are constants. The allocator makes them where they are needed, in ways that may change the flags.
    Constants,
}

impl Surroundings {
    pub const ALL: [Self; 4] = [Self::LiveFlags, Self::LiveRegisters, Self::SomeRegisters, Self::Constants];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// An operand whose register has random bits above it.
    Dirty,
    /// An operand that is read from memory as it is.
    Exact,
    /// The index of an address.
    Index(u8),
    Probe,
    Result,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub offset: usize,
    pub ty: Type,
    pub content: Content,
}

pub struct Case {
    pub function: Function,
    pub root: Value,
    pub cells: Vec<Cell>,
    /// The bytes of the cells, and those of the bystanders.
    pub size: usize,
    pub bystander_bytes: usize,
}

struct Builder<'a> {
    case: Case,
    tree: &'a Tree,
    rng: Rng,
    surroundings: Surroundings,
    is_reference: bool,
    area: Value,
    block: Block,
    values: BTreeMap<&'a Path, Value>,
}

/// Builds a case. The same seed gives the same cells in both versions.
pub fn build(machine: &Machine, tree: &Tree, surroundings: Surroundings, seed: u64, is_reference: bool) -> Case {
    let mut function = Function::default();
    function.reset(GlobalId(0), machine.word);
    function.signature.params = Span::append(&mut function.param_pool, [machine.word.into()]);
    function.attributes.no_unwind_table = true;
    let (block, area) = (function.new_block(), function.param(machine.word, 0));
    let case = Case { function, root: area, cells: Vec::new(), size: 0, bystander_bytes: 0 };
    let mut builder = Builder {
        case,
        tree,
        rng: Rng::with_seed(seed),
        surroundings,
        is_reference,
        area,
        block,
        values: BTreeMap::new(),
    };
    builder.body(machine);
    builder.case
}

impl<'a> Builder<'a> {
    fn body(&mut self, machine: &Machine) {
        let probe = (self.surroundings == Surroundings::LiveFlags).then(|| self.input(Type::I32, Content::Probe));
        let early = self.rng.bool().then(|| self.load_bystanders(machine));
        let operands = self.register_operands();
        let choices = [(); 2].map(|()| self.operand(machine.word));
        let bystanders = early.unwrap_or_else(|| self.load_bystanders(machine));

        let (root_path, root) = self.tree.nodes.first_key_value().expect("a tree has a root");
        if root.op == Some(Op::Branch) {
            let condition = self.value(&root.operands[0]);
            self.branch(condition);
        } else {
            let value = self.value(root_path);
            self.case.root = value;
            let results: Vec<_> = self.case.function.results_of(value).filter(|_| self.tree.is_used).collect();
            match (root.ty, self.rng.u8(..3)) {
                (Type::I1, 0) if self.tree.is_used => self.branch(value),
                (Type::I1, 1) if self.tree.is_used => {
                    let chosen = self.case.function.select(value, choices[0], choices[1]);
                    self.output(chosen);
                }
                _ => self.output_results(root, &results),
            }
        }
        for operand in operands {
            if self.rng.bool() {
                self.output(operand);
            }
        }
        for (offset, value) in bystanders {
            let place = self.place(BYSTANDERS[1] + offset);
            self.case.function.store(place, value, 2);
        }
        if let Some(probe) = probe {
            let limit = self.case.function.constant(Type::I32, PROBE_LIMIT);
            let holds = self.case.function.icmp(Predicate::Ule, probe, limit);
            self.output(holds);
        }
        self.case.function.end_block(self.block, Op::Return, &[], []);
    }

    /// A narrow result is also widened, which trusts what its instruction says of the upper bits.
    fn output_results(&mut self, root: &Node, results: &[Value]) {
        let hides = self.surroundings != Surroundings::LiveFlags || root.op.is_some_and(|op| op.is(Traits::CONSTANT));
        for &result in results {
            let mut value = if hides { self.opaque(result) } else { result };
            let function = &mut self.case.function;
            if root.op == Some(Op::Anyext) {
                value = function.unary(Op::Trunc, self.tree.nodes[&root.operands[0]].ty, value);
            }
            if root.op == Some(Op::VectorOf) {
                value = function.unary(Op::LaneAt, root.ty.lane(), value);
            }
            let (ty, word) = (function.ty(value), function.word);
            self.output(value);
            if ty.is_integer() && ty != word {
                let widened = self.case.function.unary(Op::Zext, word, value);
                self.output(widened);
            }
        }
    }

    fn branch(&mut self, condition: Value) {
        let function = &mut self.case.function;
        let [yes, no, join] = [(); 3].map(|()| function.new_block());
        let is_likely = u32::from(self.rng.bool());
        let edges = [(yes, is_likely), (no, 1 - is_likely)]
            .map(|(block, weight)| frazil::ir::Successor { block, weight: 1 + 9 * weight });
        self.case.root = function.end_block(self.block, Op::Branch, &[condition], edges);
        let offset = self.cell(Type::I8, Content::Result, 0);
        for (block, mark) in [(yes, 1), (no, 0)] {
            self.case.function.begin_block(block);
            let (place, mark) = (self.place(offset), self.case.function.constant(Type::I8, mark));
            self.case.function.store(place, mark, 0);
            self.case.function.end_block(block, Op::Jump, &[], [join.into()]);
        }
        self.case.function.begin_block(join);
        self.block = join;
    }

    /// Makes the leaves that no rule may fold. They come first, since their effects would keep loads from folding.
    fn register_operands(&mut self) -> Vec<Value> {
        let mut operands = Vec::new();
        for (path, node) in self.tree.nodes.iter().filter(|(_, node)| node.op.is_none()) {
            if node.points_to.is_some() {
                let pointer = self.pointer(path, node);
                self.values.insert(path, pointer);
            } else if self.rng.u8(..4) != 0 {
                let value = self.operand(node.ty);
                self.values.insert(path, value);
                operands.extend((!self.case.function.is_constant(value)).then_some(value));
            }
        }
        operands
    }

    /// A value in a register, or now and then a constant.
    fn operand(&mut self, ty: Type) -> Value {
        if self.rng.u8(..16) < if self.surroundings == Surroundings::Constants { 8 } else { 1 } {
            let bits = if self.rng.u8(..3) != 0 { 0 } else { numbers::sample(&mut self.rng, ty, &[]) };
            return self.constant(ty, bits);
        }
        self.input(ty, Content::Dirty)
    }

    fn input(&mut self, ty: Type, content: Content) -> Value {
        let offset = self.cell(ty, content, 0);
        let (place, function) = (self.place(offset), &mut self.case.function);
        let whole = if ty.is_integer() { function.word } else { ty };
        let loaded = function.load(whole, place, 3);
        let value = function.resize(loaded, ty, false);
        self.opaque(value)
    }

    /// The address of a new cell, no more aligned than its users say, in one of the shapes that address modes take.
    fn pointer(&mut self, path: &Path, node: &Node) -> Value {
        let users = self.tree.nodes.values().filter(|user| user.operands.contains(path));
        let aligns =
            users.map(
                |user| if user.op.is_some_and(|op| op.info().attribute == Some("align")) { user.attribute } else { 4 },
            );
        let skew = (1 << aligns.max().unwrap_or(4)) % 16;
        let offset = self.cell(node.points_to.unwrap_or(node.ty), Content::Exact, skew) as i64;
        let (shape, shift, index) = (self.rng.u8(..4), self.rng.i64(0..4), self.rng.u8(1..8));
        let reach = self.rng.u32(3..22);
        let distance = if self.rng.bool() { 0 } else { self.rng.i64(-1 << reach..1 << reach) & !3 };
        if shape == 0 {
            return self.place(offset as usize);
        }
        let scaled = if shape == 1 { 0 } else { i64::from(index) << shift };
        let base = self.case.function.offset(self.area, offset - distance - scaled);
        let mut address = self.opaque(base);
        if shape > 1 {
            let index = self.input(self.case.function.word, Content::Index(index));
            let scaled = self.case.function.binary_const(Op::Shl, index, shift);
            address = self.case.function.binary(Op::Add, address, scaled);
        }
        self.case.function.offset(address, distance)
    }

    fn value(&mut self, path: &'a Path) -> Value {
        if let Some(&known) = self.values.get(path) {
            return known;
        }
        let node = &self.tree.nodes[path];
        let mut operands: Vec<_> = node.operands.iter().map(|operand| self.value(operand)).collect();
        if node.op == Some(Op::LookupBytes) {
            let defined = self.constant(node.ty, u128::from_le_bytes([0x8F; 16]));
            operands[1] = self.case.function.binary(Op::And, operands[1], defined);
        }
        if matches!(node.op, Some(Op::Cmpxchg | Op::CmpxchgWide)) && self.rng.bool() {
            self.meet_expectation(&operands);
        }
        let value = match node.op {
            None => {
                let offset = self.cell(node.ty, Content::Exact, 0);
                let place = self.place(offset);
                self.case.function.load(node.ty, place, 4)
            }
            Some(op) if op.is(Traits::CONSTANT) => self.constant(node.ty, node.bits),
            Some(Op::Anyext) if self.is_reference => self.case.function.unary(Op::Zext, node.ty, operands[0]),
            Some(op) => self.case.function.operation(op, node.attribute, node.ty, &operands),
        };
        self.values.insert(path, value);
        value
    }

    /// Stores what a compare-and-exchange expects, which random memory would hardly ever hold.
    fn meet_expectation(&mut self, operands: &[Value]) {
        let function = &mut self.case.function;
        for (&expected, n) in operands[1..=operands.len() / 2].iter().zip(0..) {
            let place = function.offset(operands[0], n * i64::from(function.word.bytes()));
            function.store(place, expected, 0);
        }
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Value {
        match ty.bits() {
            65.. => self.case.function.wide_constant(ty, [bits as u64, (bits >> 64) as u64]),
            _ if ty.is_float() => self.case.function.float_constant(ty, bits as u64),
            _ => self.case.function.constant(ty, bits as i64),
        }
    }

    /// The same value in the same register, of which no rule can see the origin.
    fn opaque(&mut self, value: Value) -> Value {
        let constraint = |tied_to| Constraint { codes: "r".into(), tied_to, ..Constraint::default() };
        let (outputs, inputs) = (vec![constraint(None)], vec![constraint(Some(0))]);
        let assembly = InlineAsm { outputs, inputs, ..InlineAsm::default() };
        let ty = self.case.function.ty(value);
        self.case.function.inline_asm(assembly, &[value], &[ty])
    }

    /// As many values of each register file as it has registers, or fewer. Each comes with its offset.
    fn load_bystanders(&mut self, machine: &Machine) -> Vec<(usize, Value)> {
        let mut bystanders = Vec::new();
        let float = [Type::F64, Type::F32].into_iter().find(|&ty| machine.holds(ty));
        for ty in float.into_iter().chain([machine.word]) {
            let all = (machine.class(machine.type_info(ty).class) & machine.allocatable).count_ones();
            let count = match self.surroundings {
                Surroundings::LiveFlags | Surroundings::Constants => 0,
                Surroundings::LiveRegisters => all,
                Surroundings::SomeRegisters => self.rng.u32(..=all),
            };
            for _ in 0..if self.is_reference { 0 } else { count } {
                let offset = self.case.bystander_bytes;
                let place = self.place(BYSTANDERS[0] + offset);
                bystanders.push((offset, self.case.function.operation(Op::VolatileLoad, 2, ty, &[place])));
                self.case.bystander_bytes += ty.bytes() as usize;
            }
        }
        bystanders
    }

    fn output(&mut self, value: Value) {
        let offset = self.cell(self.case.function.ty(value), Content::Result, 0);
        let place = self.place(offset);
        self.case.function.store(place, value, 4);
    }

    /// A cell has room around its value, so that an access that is too wide shows.
    fn cell(&mut self, ty: Type, content: Content, skew: usize) -> usize {
        let offset = self.case.size + skew;
        self.case.cells.push(Cell { offset, ty, content });
        self.case.size = (offset + 16).next_multiple_of(16);
        assert!(self.case.size <= BYSTANDERS[0], "a pattern has too many operands to test");
        offset
    }

    fn place(&mut self, offset: usize) -> Value {
        self.case.function.offset(self.area, offset as i64)
    }
}
