//! Groups the sorted cases of a switch into ranges, jump tables and bit tests.
//!
//! The grouping is greedy: from the lowest case left, it takes the longest run that is dense enough for a table or
//! narrow enough for a mask.

use smallvec::SmallVec;

use crate::index::Span;
use crate::ir::Block;

/// A table replaces at least this many ranges.
const MIN_TABLE_RANGES: usize = 4;
/// The compares that bit tests must replace, for one, two and three targets.
const MIN_COMPARES: [usize; 3] = [3, 5, 6];

/// Consecutive values with one target.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub low: i128,
    pub high: i128,
    pub target: Block,
    pub weight: u64,
    /// How many of the switch's cases it stands for.
    pub cases: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Test {
    Range,
    Table,
    Bits,
}

/// A run of ranges that one test tells apart.
#[derive(Clone, Copy)]
pub(super) struct Cluster {
    pub test: Test,
    pub ranges: Span,
    pub low: i128,
    pub high: i128,
    pub weight: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The most table entries that a case may cost.
    pub entries_per_case: i128,
    pub allows_tables: bool,
    /// The widest mask.
    pub mask_bits: i128,
}

#[derive(Default)]
pub(super) struct Clustering {
    /// For each range, the greatest surplus of any range from it on. The surplus of a range is the entries that the
    /// cases up to it pay for, less its highest value; a run is dense if the surplus does not fall across it.
    best_surplus: Vec<i128>,
}

impl Clustering {
    pub fn run(&mut self, ranges: &[Range], limits: Limits, clusters: &mut Vec<Cluster>) {
        let paid_by = |range: &Range| i128::from(range.cases) * limits.entries_per_case;
        let mut paid = 0;
        self.best_surplus.clear();
        self.best_surplus.extend(ranges.iter().map(|range| {
            paid += paid_by(range);
            paid - range.high
        }));
        for index in (1..ranges.len()).rev() {
            self.best_surplus[index - 1] = self.best_surplus[index - 1].max(self.best_surplus[index]);
        }

        clusters.clear();
        let (mut start, mut paid) = (0, 0);
        while let Some(first) = ranges.get(start) {
            let dense = self.best_surplus[start..].partition_point(|&surplus| surplus > paid - first.low);
            let masked = masked_run(&ranges[start..], limits.mask_bits);
            let (test, count) = match masked {
                _ if limits.allows_tables && dense >= MIN_TABLE_RANGES && dense > masked => (Test::Table, dense),
                0 => (Test::Range, 1),
                _ => (Test::Bits, masked),
            };
            let run = &ranges[start..start + count];
            let weight = run.iter().map(|range| range.weight).sum();
            let ranges = Span::new(start, start + count);
            clusters.push(Cluster { test, ranges, low: first.low, high: run[count - 1].high, weight });
            paid += run.iter().map(paid_by).sum::<i128>();
            start += count;
        }
    }
}

/// How many of the first ranges are worth testing by masks.
fn masked_run(ranges: &[Range], mask_bits: i128) -> usize {
    let mut targets = SmallVec::<[Block; 4]>::new();
    let (mut compares, mut best) = (0, 0);
    for (index, range) in ranges.iter().enumerate().take_while(|(_, range)| range.high - ranges[0].low < mask_bits) {
        if !targets.contains(&range.target) {
            targets.push(range.target);
        }
        compares += if range.low == range.high { 1 } else { 2 };
        match MIN_COMPARES.get(targets.len() - 1) {
            Some(&least) if compares >= least => best = index + 1,
            Some(_) => {}
            None => break,
        }
    }
    best
}
