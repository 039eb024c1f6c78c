//! From a rule's tests to one tree of IR that passes them.
//!
//! The tree's shape comes from the tests. Its constants and attributes, and the features, are sampled: as long as a
//! guard fails, one of its variables is drawn again. Whether the rule then wins over its rivals is for the selector
//! to say.

use std::collections::BTreeMap;

use fastrand::Rng;
use frazil::ir::{Op, Traits, Type};
use frazil::target::{Features, Machine};
use frazil_spec::Spec;
use frazil_spec::model::{self, Path, Rule, Term, Test, TypeSlot, Variable};

use super::numbers;
use super::setting::Setting;

/// How often variables are drawn again before a rule is given up.
const MAX_DRAWS: usize = 400;

#[derive(Clone, Debug)]
pub struct Node {
    /// `None` for any value.
    pub op: Option<Op>,
    pub ty: Type,
    pub attribute: u8,
    /// The value of a constant.
    pub bits: u128,
    /// If the value is an address, the type that lies there.
    pub points_to: Option<Type>,
    pub operands: Vec<Path>,
}

#[derive(Clone, Debug)]
pub struct Tree {
    /// The root has the empty path. A value that is used twice has only its first.
    pub nodes: BTreeMap<Path, Node>,
    pub is_used: bool,
    pub setting: Setting,
}

impl Tree {
    /// An operation of the tree that has an attribute, and only constants for operands.
    pub fn folded_operation(&self) -> Option<Op> {
        let is_constant = |path| self.nodes[path].op.is_some_and(|op| op.is(Traits::CONSTANT));
        let nodes = self.nodes.values().filter(|node| node.ty != Type::VOID && !node.operands.is_empty());
        nodes
            .filter(|node| node.operands.iter().all(is_constant))
            .find_map(|node| node.op.filter(|op| op.info().attribute.is_some()))
    }
}

impl Tree {
    /// Whether the target has all of the tree's operations on vectors, with the tree's features.
    pub fn has_its_vector_operations(&self, machine: &Machine) -> bool {
        self.nodes.values().all(|node| {
            let Some(op) = node.op.filter(|op| !op.is(frazil::ir::Traits::CONSTANT)) else { return true };
            let types = op.info().bindings(node.ty, |position| self.nodes[&node.operands[position]].ty);
            !types.iter().any(|ty| ty.is_vector())
                || machine.has_vector_operation(op, types, Features(self.setting.features))
        }) && (machine.has_vectors(Features(self.setting.features))
            || self.nodes.values().all(|node| !node.ty.is_vector()))
    }

    /// Makes each attribute that names a lane name one that exists.
    fn confine_places(&mut self) {
        let has_place = |node: &Node| node.op.is_some_and(|op| op.info().attribute == Some("place"));
        let lanes = |(path, node): (&Path, &Node)| (path.clone(), self.nodes[&node.operands[0]].ty.lanes() as u8);
        for (path, lanes) in Vec::from_iter(self.nodes.iter().filter(|(_, node)| has_place(node)).map(lanes)) {
            self.nodes.entry(path).and_modify(|node| node.attribute %= lanes);
        }
    }
}

pub struct Pattern<'a> {
    spec: &'a Spec,
    machine: &'a Machine,
    rule: &'a Rule,
    /// The numbers that the guards mention.
    bounds: Vec<i64>,
}

pub fn ir_type(ty: model::Type) -> Type {
    use Type as T;
    let scalars = [T::VOID, T::I1, T::I8, T::I16, T::I32, T::I64, T::I128, T::F16, T::F32, T::F64, T::F80, T::F128];
    scalars.get(ty.0).copied().unwrap_or_else(|| T::WHOLE_VECTORS[ty.0 - scalars.len()])
}

pub fn guards(rule: &Rule) -> impl Iterator<Item = &Term> {
    rule.tests.iter().filter_map(|test| if let Test::Guard(guard) = test { Some(guard) } else { None })
}

pub fn variables(term: &Term) -> Vec<Variable> {
    let mut found = Vec::new();
    term.walk(&mut |term| {
        found.extend(if let Term::Variable(variable) = term { Some(variable.clone()) } else { None })
    });
    found
}

/// The operations that a rule matches, the root first.
pub fn operations(rule: &Rule) -> impl Iterator<Item = Op> {
    let inner = rule.tests.iter().filter_map(|test| if let Test::Operation(_, op) = test { Some(*op) } else { None });
    rule.subject.operation.into_iter().chain(inner).map(|operation| Op::ALL[operation])
}

/// The values that an operation's attribute can take.
pub fn attributes(op: Op) -> std::ops::Range<u8> {
    match op.info().attribute {
        None => 0..1,
        Some("predicate") if matches!(op, Op::Fcmp | Op::FcmpMask) => 1..15,
        Some("predicate") if matches!(op, Op::Icmp | Op::IcmpMask) => 0..10,
        Some("predicate") => 2..10,
        Some("ordering" | "align") => 0..5,
        Some("hint") => 0..8,
        Some("place") => 0..16,
        Some("picks") => 0..255,
        Some(_) => 0..2,
    }
}

impl<'a> Pattern<'a> {
    pub fn new(spec: &'a Spec, machine: &'a Machine, rule: &'a Rule) -> Self {
        let mut bounds = Vec::new();
        guards(rule).for_each(|guard| guard.walk(&mut |term| bounds.extend(term.as_const())));
        Self { spec, machine, rule, bounds }
    }

    /// A tree that passes the tests, if one is found. Successive turns start from successive attributes.
    pub fn sample(&self, rng: &mut Rng, switches: u64, turn: usize) -> Option<Tree> {
        let setting = Setting::sample(rng, self.machine, switches);
        let mut tree = Tree { nodes: BTreeMap::new(), is_used: rng.u8(..8) != 0 || turn == 0, setting };
        self.grow(rng, &mut tree, vec![], self.rule.subject.is_condition.then_some(model::Type::I1))?;
        for node in tree.nodes.values_mut() {
            let choices = attributes(node.op.unwrap_or(Op::Copy));
            node.attribute =
                if choices.len() > 16 { rng.u8(choices) } else { choices.start + (turn % choices.len()) as u8 };
            self.draw_constant(rng, node);
        }
        for _ in 0..MAX_DRAWS {
            tree.confine_places();
            let Some(failed) = guards(self.rule).find(|guard| self.fails(guard, &tree)) else {
                let asks_for_use = |variable: &Variable| matches!(variable, Variable::Fact("is_used", _));
                tree.is_used |= !guards(self.rule).flat_map(variables).any(|variable| asks_for_use(&variable));
                return Some(tree);
            };
            match rng.choice(variables(failed))? {
                Variable::Feature(_) => tree.setting = Setting::sample(rng, self.machine, switches),
                Variable::Fact("is_used", _) => tree.is_used ^= true,
                Variable::Bits(path) | Variable::Fact(_, path) => self.draw_constant(rng, tree.nodes.get_mut(&path)?),
                Variable::Attribute(path) => {
                    let node = tree.nodes.get_mut(&path)?;
                    node.attribute = rng.u8(attributes(node.op?));
                }
                _ => return None,
            }
        }
        None
    }

    fn draw_constant(&self, rng: &mut Rng, node: &mut Node) {
        if !matches!(node.op, Some(Op::Const | Op::Fconst | Op::WideConst)) {
            return;
        }
        if node.ty.is_vector() && rng.u8(..4) != 0 {
            let number = rng.choice([&self.bounds[..], &[0, 1]].concat()).unwrap_or(0);
            let number = if rng.u8(..8) == 0 { rng.i64(0..256) } else { number };
            let ty = if rng.u8(..4) == 0 { Type::V16I8 } else { node.ty };
            node.bits = numbers::from_lanes(ty, |_| numbers::low_bits(number as u128, ty.lane()));
            return;
        }
        node.bits = match rng.choice(&self.bounds).filter(|_| node.op != Some(Op::WideConst) && rng.bool()) {
            Some(bound) => numbers::low_bits(bound.wrapping_add([0, 0, 1, -1][rng.usize(..4)]) as u128, node.ty),
            None => numbers::sample(rng, node.ty, &[]),
        };
    }

    /// A guard that calls a hand-written function is not known to fail.
    fn fails(&self, guard: &Term, tree: &Tree) -> bool {
        let value = guard.substitute(&mut |variable| {
            Some(Term::Const(match variable {
                Variable::Feature(bit) => Features(tree.setting.features).has(*bit).into(),
                Variable::Attribute(path) => tree.nodes.get(path)?.attribute.into(),
                Variable::Bits(path) => {
                    let node = tree.nodes.get(path)?;
                    if node.ty.is_float() { node.bits as i64 } else { node.ty.wrap(node.bits as i64) }
                }
                Variable::Fact("is_used", path) => (tree.is_used || !path.is_empty()).into(),
                Variable::Fact(fact @ ("is_splat" | "first_lane" | "low_half" | "high_half"), path) => {
                    let Node { bits, ty, .. } = *tree.nodes.get(path)?;
                    match *fact {
                        "is_splat" => (bits.rotate_left(ty.lane().bits()) == bits).into(),
                        "first_lane" => ty.lane().wrap(bits as i64),
                        "low_half" => bits as i64,
                        _ => (bits >> 64) as i64,
                    }
                }
                Variable::Fact("is_zero", path) => {
                    tree.nodes.get(path).map(|node| node.op.is_some() && node.bits == 0)?.into()
                }
                _ => return None,
            }))
        });
        value == Term::Const(0)
    }

    /// Adds the value at `path` and its operands. Types that the rule leaves open are drawn.
    fn grow(&self, rng: &mut Rng, tree: &mut Tree, path: Path, result: Option<model::Type>) -> Option<()> {
        let (tests, word) = (&self.rule.tests, self.spec.word());
        let tested = tests.iter().find_map(|test| match test {
            Test::Operation(at, operation) if *at == path => Some(*operation),
            _ => None,
        });
        let mut node = Node {
            op: None,
            ty: result.map_or(Type::VOID, ir_type),
            attribute: 0,
            bits: 0,
            points_to: None,
            operands: vec![],
        };
        let Some(index) = tested.or(self.rule.subject.operation.filter(|_| path.is_empty())) else {
            tree.nodes.insert(path, node);
            return Some(());
        };
        let operation = &self.spec.operations[index];
        let child = |position: usize| [&path[..], &[position as u8]].concat();
        let mut types = if path.is_empty() { self.rule.subject.types } else { [None; 2] };
        let written = operation.operands.iter().enumerate().filter_map(|(position, operand)| {
            tests.iter().find_map(|test| match test {
                Test::Type(at, ty) if *at == child(position) => Some((operand.1, *ty)),
                _ => None,
            })
        });
        for (slot, ty) in operation.results.first().copied().zip(result).into_iter().chain(written) {
            slot.bind(&mut types, word, ty).ok()?;
        }
        for variable in (0..2).filter(|&variable| operation.sets[variable].is_some()) {
            let with = |ty| std::array::from_fn(|at| if at == variable { types[at].or(Some(ty)) } else { types[at] });
            let choices = self.spec.held_types().filter(|ty| !ty.is_vector()).map(with);
            types = rng.choice(choices.filter(|&types| operation.admits(types, word)).collect::<Vec<_>>())?;
        }
        let resolve = |slot: &TypeSlot| slot.resolve(types, word);
        (node.op, node.ty) =
            (Some(Op::ALL[index]), operation.results.first().and_then(resolve).map_or(Type::VOID, ir_type));
        if node.op == Some(if node.ty.bits() > 64 { Op::Fconst } else { Op::WideConst }) {
            return None;
        }
        for (position, (name, slot)) in operation.operands.iter().enumerate() {
            let first = tests.iter().find_map(|test| match test {
                Test::Same(first, second) if *second == child(position) => Some(first.clone()),
                _ => None,
            });
            if first.is_none() {
                self.grow(rng, tree, child(position), resolve(slot))?;
            }
            let at = first.unwrap_or_else(|| child(position));
            let operand = tree.nodes.get_mut(&at).filter(|operand| Some(operand.ty) == resolve(slot).map(ir_type))?;
            if name == "address" {
                operand.points_to = Some(ir_type(types[0].or(types[1]).unwrap_or(word)));
            }
            node.operands.push(at);
        }
        tree.nodes.insert(path, node);
        Some(())
    }
}
