//! Replaces each `switch` by branches, jump tables and bit tests.
//!
//! The cases are sorted, merged into ranges and clustered. A search tree, balanced by weight, leads to chains of at
//! most three clusters. Each node knows the bounds of the values that reach it, and tests only what they leave open.
//!
//! The new blocks are appended and share the switch block's `phi_name`, so no phi changes. Every edge gets a weight:
//! the source's if it gave any, and else the number of cases behind the edge.

use smallvec::SmallVec;

use super::cluster::{Cluster, Clustering, Limits, Range, Test};
use super::known::upper_bound;
use crate::index::{Span, sort_by_number};
use crate::ir::{Block, BlockData, Function, Op, Predicate, Successor, Type, Value};
use crate::options::Level;

const MAX_CHAIN: usize = 3;
/// Weights are multiplied by this, so that the default's can be shared among many edges.
const WEIGHT_SCALE: u64 = 256;
/// A table starts at zero, and saves a subtraction, if that adds at most this many entries.
const MAX_LEADING_HOLES: i128 = 4;

/// Lowers switches. It holds only working memory.
#[derive(Default)]
pub struct SwitchLowering {
    ranges: Vec<Range>,
    clusters: Vec<Cluster>,
    clustering: Clustering,
    edges: Vec<Edge>,
}

type Edge = (Block, u64);

/// The values that can reach a point, and the weight of those among them that no case takes.
#[derive(Clone, Copy)]
struct Domain {
    low: i128,
    high: i128,
    missed: u64,
}

impl SwitchLowering {
    pub fn run(&mut self, function: &mut Function, level: Level) {
        for block in function.blocks.ids() {
            if function.op(function.terminator(block)) == Op::Switch {
                self.lower(function, block, level);
            }
        }
    }

    fn lower(&mut self, function: &mut Function, block: Block, level: Level) {
        let (switch, original) = (function.terminator(block), function.blocks[block]);
        let operands = function.insts[switch].list();
        let value = function.operands(switch)[0];
        let limits = Limits {
            entries_per_case: if function.attributes.optimize_size { 3 } else { 10 },
            allows_tables: !function.attributes.no_jump_tables,
            mask_bits: if level == Level::Om1 { 0 } else { function.word.bits().into() },
        };
        let default = function.successors(block)[0].block;
        let exhaustive =
            function.block_insts(default).next().is_some_and(|first| function.op(first) == Op::Unreachable);
        let weighted = function.successors(block).iter().any(|edge| edge.weight != 0);
        self.edges.clear();
        self.edges.extend(function.successors(block).iter().map(|&edge| (edge.block, weigh(function, edge, weighted))));

        let mut tree = Tree { function, block, original, value, signed: false, default, exhaustive };
        tree.enter(switch);
        if tree.function.ty(value).bits() > 64 {
            return tree.equality_chain(operands, &self.edges);
        }
        let domain = self.collect_ranges(&mut tree, operands);
        tree.widen();
        let total = self.ranges.iter().map(|range| range.weight).sum::<u64>() + domain.missed;
        let dominant = self.ranges.iter().position(|range| weighted && range.weight > total / 3 * 2);
        if let Some(index) = dominant.filter(|_| self.ranges.len() > 1) {
            let range = self.ranges.remove(index);
            let inside = tree.is_within(range.low, range.high, domain);
            tree.leave_if(inside, (range.target, range.weight), total - range.weight);
        }
        self.clustering.run(&self.ranges, limits, &mut self.clusters);
        tree.search(&mut self.clusters, &self.ranges, domain, &mut self.edges);
    }

    /// Sorts and merges the cases, as signed numbers if that brings them closer together.
    fn collect_ranges(&mut self, tree: &mut Tree<'_>, operands: Span) -> Domain {
        let function = &*tree.function;
        let (ty, bound) = (function.ty(tree.value), upper_bound(function, tree.value));
        let cases = function.operand_pool[operands.range()][1..].iter().map(|&case| function.insts[case].bits());
        let number = |bits, signed| if signed { i128::from(bits) } else { ty.unsigned(bits).into() };
        let spread = |signed| {
            let numbers = cases.clone().map(|bits| number(bits, signed));
            numbers.clone().max().unwrap_or(0) - numbers.min().unwrap_or(0)
        };
        let signed = bound == ty.unsigned(-1) && spread(true) < spread(false);
        let low = if signed { -1 << (ty.bits() - 1) } else { 0 };
        let mut domain = Domain { low, high: low + i128::from(bound), missed: self.edges[0].1 };

        self.ranges.clear();
        for (bits, &(target, weight)) in cases.zip(&self.edges[1..]) {
            match number(bits, signed) {
                _ if target == tree.default => domain.missed += weight,
                case if case > domain.high => {}
                case => self.ranges.push(Range { low: case, high: case, target, weight, cases: 1 }),
            }
        }
        sort_by_number(&mut self.ranges, |range| (range.low - low) as u64);
        self.ranges.dedup_by_key(|range| range.low);
        self.ranges.dedup_by(|next, range| {
            let joins = next.target == range.target && (tree.exhaustive || next.low == range.high + 1);
            if joins {
                (range.high, range.weight, range.cases) = (next.high, range.weight + next.weight, range.cases + 1);
            }
            joins
        });
        tree.signed = signed;
        Domain { missed: if tree.exhaustive { 0 } else { domain.missed }, ..domain }
    }
}

fn weigh(function: &Function, edge: Successor, weighted: bool) -> u64 {
    let is_rare =
        || function.blocks[edge.block].cold || function.op(function.terminator(edge.block)) == Op::Unreachable;
    let weight = if weighted { edge.weight.into() } else { u64::from(!is_rare()) };
    (weight * WEIGHT_SCALE).max(1)
}

/// Builds the blocks of one switch.
struct Tree<'a> {
    function: &'a mut Function,
    /// The block that has begun and not ended.
    block: Block,
    original: BlockData,
    value: Value,
    /// Whether cases are ordered as signed numbers.
    signed: bool,
    default: Block,
    /// Whether some case always matches.
    exhaustive: bool,
}

impl Tree<'_> {
    /// Takes the switch out of its block, and begins the first block of its replacement.
    fn enter(&mut self, switch: Value) {
        if let Some(location) = self.function.location(switch) {
            self.function.locations.push((self.function.insts.next_id(), location));
        }
        self.function.insts[switch].op = Op::Jump;
        if self.function.block_insts(self.block).next() == Some(switch) {
            return self.begin(self.block);
        }
        let first = self.new_block();
        self.function.blocks[self.block].successors = Span::append(&mut self.function.successor_pool, [first.into()]);
        self.begin(first);
    }

    /// Extends a narrow or odd value once, and not for every test.
    fn widen(&mut self) {
        let ty = if self.function.ty(self.value).bits() <= 32 { Type::I32 } else { Type::I64 };
        self.value = self.function.resize(self.value, ty, self.signed);
    }

    fn equality_chain(&mut self, operands: Span, edges: &[Edge]) {
        let mut rest: u64 = edges.iter().map(|edge| edge.1).sum();
        for (case, &edge) in operands.range().zip(edges).skip(1) {
            let equal = self.function.icmp(Predicate::Eq, self.value, self.function.operand_pool[case]);
            rest -= edge.1;
            self.leave_if(equal, edge, rest);
        }
        self.jump(self.default);
    }

    fn search(&mut self, clusters: &mut [Cluster], ranges: &[Range], domain: Domain, entries: &mut Vec<Edge>) {
        if clusters.len() <= MAX_CHAIN {
            return self.chain(clusters, ranges, domain, entries);
        }
        let total = weight_of(clusters);
        let mut before = 0;
        let lighter = clusters.iter().take_while(|cluster| {
            before += cluster.weight;
            2 * before - cluster.weight < total
        });
        let middle = lighter.count().clamp(1, clusters.len() - 1);
        let (pivot, missed) = (clusters[middle].low, domain.missed / 2);
        let (left, right) = clusters.split_at_mut(middle);
        let halves =
            [(left, Domain { high: pivot - 1, missed, ..domain }), (right, Domain { low: pivot, missed, ..domain })];
        let settled = halves.each_ref().map(|(half, domain)| self.only_target(half, ranges, *domain));
        let edges = [0, 1].map(|n| (settled[n].unwrap_or_else(|| self.new_block()), weight_of(halves[n].0) + missed));
        let below = self.compare(if self.signed { Predicate::Slt } else { Predicate::Ult }, self.value, pivot);
        self.branch(below, edges[0], edges[1]);
        for (n, (half, domain)) in halves.into_iter().enumerate().filter(|(n, _)| settled[*n].is_none()) {
            self.begin(edges[n].0);
            self.search(half, ranges, domain, entries);
        }
    }

    /// Where all of `domain` goes, if that takes no test.
    fn only_target(&self, clusters: &[Cluster], ranges: &[Range], domain: Domain) -> Option<Block> {
        match clusters {
            [] => Some(self.default),
            [only] if only.test == Test::Range && self.covers(only.low, only.high, domain) => {
                Some(ranges[only.ranges.start as usize].target)
            }
            _ => None,
        }
    }

    fn covers(&self, low: i128, high: i128, domain: Domain) -> bool {
        self.exhaustive || low <= domain.low && domain.high <= high
    }

    /// Tests the clusters in turn, the heaviest first.
    fn chain(&mut self, clusters: &mut [Cluster], ranges: &[Range], mut domain: Domain, entries: &mut Vec<Edge>) {
        if let Some(target) = self.only_target(clusters, ranges, domain) {
            return self.jump(target);
        }
        sort_by_number(clusters, |cluster| !cluster.weight);
        for (index, cluster) in clusters.iter().enumerate() {
            let (later, own) = (&clusters[index + 1..], &ranges[cluster.ranges.range()]);
            let reaching = domain;
            if cluster.low == domain.low {
                domain.low = cluster.high + 1;
            } else if cluster.high == domain.high {
                domain.high = cluster.low - 1;
            }
            let settled = self.only_target(later, ranges, domain);
            let next = (settled.unwrap_or_else(|| self.new_block()), weight_of(later) + domain.missed);
            match cluster.test {
                Test::Range => {
                    let inside = self.is_within(cluster.low, cluster.high, reaching);
                    self.branch(inside, (own[0].target, cluster.weight), next);
                }
                Test::Table => self.table(cluster, own, reaching, later.is_empty(), next, entries),
                Test::Bits => self.bit_tests(cluster, own, reaching, later.is_empty(), next),
            }
            if settled.is_some() {
                return;
            }
            self.begin(next.0);
        }
    }

    fn table(
        &mut self,
        cluster: &Cluster,
        own: &[Range],
        domain: Domain,
        last: bool,
        next: Edge,
        entries: &mut Vec<Edge>,
    ) {
        // Only the last cluster of a chain may grow: no other waits for the values that it would take.
        let (mut low, mut high) = (cluster.low, cluster.high);
        if last && !self.exhaustive && domain.high - domain.low <= (high - low) * 3 / 2 + MAX_LEADING_HOLES {
            (low, high) = (domain.low, domain.high);
        }
        if last && (1..=MAX_LEADING_HOLES).contains(&low) {
            low = 0;
        }
        let (index, missed) = self.index(cluster, (low, high), domain, last, next);
        let index = self.function.resize(index, self.function.word, false);
        let holes = high - low + 1 - own.iter().map(|range| range.high - range.low + 1).sum::<i128>();
        let hole = if self.exhaustive { (own[0].target, 0) } else { (self.default, missed / holes.max(1) as u64) };
        entries.clear();
        entries.resize((high - low + 1) as usize, hole);
        for range in own {
            let taken = &mut entries[(range.low - low) as usize..=(range.high - low) as usize];
            taken.fill((range.target, range.weight / taken.len() as u64));
        }
        self.end(Op::JumpTable, &[index], entries);
    }

    fn bit_tests(&mut self, cluster: &Cluster, own: &[Range], domain: Domain, last: bool, next: Edge) {
        let word = self.function.word;
        let low = if last && cluster.low > 0 && cluster.high < word.bits().into() { 0 } else { cluster.low };
        let (index, missed) = self.index(cluster, (low, cluster.high), domain, last, next);
        let ty = if cluster.high - low < 32 { Type::I32 } else { word };
        let index = self.function.resize(index, ty, false);

        let mut tests = SmallVec::<[(Edge, u64); 3]>::new();
        for range in own {
            let mask = u64::MAX >> (63 - (range.high - range.low)) << (range.low - low);
            match tests.iter_mut().find(|test| test.0.0 == range.target) {
                Some(test) => *test = ((range.target, test.0.1 + range.weight), test.1 | mask),
                None => tests.push(((range.target, range.weight), mask)),
            }
        }
        sort_by_number(&mut tests, |test| !test.0.1);
        let taken: u32 = tests.iter().map(|test| test.1.count_ones()).sum();
        let complete = self.exhaustive || i128::from(taken) > cluster.high - low;
        let otherwise = complete.then(|| tests.pop()).flatten().map_or((self.default, missed), |test| test.0);
        let mut rest = tests.iter().map(|test| test.0.1).sum::<u64>() + otherwise.1;
        for (n, &(edge, mask)) in tests.iter().enumerate() {
            let mask = self.function.constant(ty, mask as i64);
            let shifted = self.function.binary(Op::Lshr, mask, index);
            let bit = self.function.binary_const(Op::And, shifted, 1);
            let set = self.compare(Predicate::Ne, bit, 0);
            rest -= edge.1;
            if n + 1 == tests.len() {
                return self.branch(set, edge, otherwise);
            }
            self.leave_if(set, edge, rest);
        }
        self.jump(otherwise.0);
    }

    /// Leaves for `next` unless the value is within `bounds`. Gives its distance from the lower bound, and the weight
    /// of the values within that no case takes.
    fn index(
        &mut self,
        cluster: &Cluster,
        bounds: (i128, i128),
        domain: Domain,
        last: bool,
        next: Edge,
    ) -> (Value, u64) {
        let index = self.distance(bounds.0);
        if last && self.covers(bounds.0, bounds.1, domain) {
            return (index, domain.missed);
        }
        let (inside, missed) = (self.new_block(), domain.missed / 2);
        let within = self.compare(Predicate::Ule, index, bounds.1 - bounds.0);
        self.branch(within, (inside, cluster.weight + missed), (next.0, next.1 - missed));
        self.begin(inside);
        (index, missed)
    }

    fn is_within(&mut self, low: i128, high: i128, domain: Domain) -> Value {
        let at_most = if self.signed { Predicate::Sle } else { Predicate::Ule };
        if low == high {
            self.compare(Predicate::Eq, self.value, low)
        } else if low <= domain.low {
            self.compare(at_most, self.value, high)
        } else if high >= domain.high {
            self.compare(at_most.swapped(), self.value, low)
        } else {
            let distance = self.distance(low);
            self.compare(Predicate::Ule, distance, high - low)
        }
    }

    fn distance(&mut self, from: i128) -> Value {
        if from == 0 { self.value } else { self.function.binary_const(Op::Add, self.value, -from as i64) }
    }

    fn compare(&mut self, predicate: Predicate, value: Value, with: i128) -> Value {
        let with = self.function.constant(self.function.ty(value), with as i64);
        self.function.icmp(predicate, value, with)
    }

    fn new_block(&mut self) -> Block {
        self.function.blocks.add(BlockData { pad: None, ..self.original })
    }

    fn begin(&mut self, block: Block) {
        self.block = block;
        self.function.begin_block(block);
    }

    /// Takes `edge` if the condition holds, and else goes on in a new block.
    fn leave_if(&mut self, condition: Value, edge: Edge, weight_of_rest: u64) {
        let rest = self.new_block();
        self.branch(condition, edge, (rest, weight_of_rest));
        self.begin(rest);
    }

    fn branch(&mut self, condition: Value, taken: Edge, other: Edge) {
        if taken.0 == other.0 { self.jump(taken.0) } else { self.end(Op::Branch, &[condition], &[taken, other]) }
    }

    fn jump(&mut self, target: Block) {
        self.function.end_block(self.block, Op::Jump, &[], [target.into()]);
    }

    /// Ends the block, with weights scaled so that their sum fits 32 bits.
    fn end(&mut self, terminator: Op, operands: &[Value], edges: &[Edge]) {
        let excess = 33u32.saturating_sub(edges.iter().map(|edge| edge.1).sum::<u64>().leading_zeros());
        let successors =
            edges.iter().map(|&(block, weight)| Successor { block, weight: (weight >> excess).max(1) as u32 });
        self.function.end_block(self.block, terminator, operands, successors);
    }
}

fn weight_of(clusters: &[Cluster]) -> u64 {
    clusters.iter().map(|cluster| cluster.weight).sum()
}
