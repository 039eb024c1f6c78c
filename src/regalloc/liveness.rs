//! Which values are live where.
//!
//! Only values that cross blocks take part in the sets. Each gets a column of a bit matrix for as long as it may be
//! live, which in the order of the blocks is one interval, and then hands the column on. When the columns run out, or
//! at `-Om1`, a value is *homed*: stored where it is defined, and never held in a register across blocks.
//!
//! The operands are first sorted into a list of uses and one of definitions. Every later step, here and in
//! [`links`](super::links), is one flat loop that seldom branches: wrongly predicted branches would be most of its time.

use std::hint::select_unpredictable;

use super::life::{HOMED, Life, Link, Position};
use super::links::{Demand, Site};
use crate::analyze::{Cfg, Edge, LoopId, Node};
use crate::index::{Id, IdVec, Sieve, bits_of};
use crate::mir::{MachineFunction, VReg};
use crate::target::Machine;

pub const MAX_BANKS: usize = 4;
/// The most words that one bit matrix may have.
const MATRIX_WORDS: usize = 1 << 19;
/// A value that is used this many loops inside its definition is taken to live to the end of the outermost.
const MAX_CLIMB: usize = 16;

/// An operand that names a value.
#[derive(Clone, Copy, Default)]
pub(super) struct Mention {
    pub position: Position,
    pub value: VReg,
    pub node: Node,
}

#[derive(Default)]
pub struct Liveness {
    pub lives: IdVec<VReg, Life>,
    pub links: Vec<Link>,
    pub demands: IdVec<LoopId, Demand>,
    /// The bank whose values have the columns of each word of a row.
    pub(super) word_banks: Vec<u8>,
    /// Each matrix ends in a word of zeros.
    pub(super) live_in: Vec<u64>,
    /// First what each block defines, then what is live at its end.
    pub(super) live_out: Vec<u64>,
    /// The columns whose values are live through a block that calls.
    pub(super) crossing: Vec<u64>,
    pub(super) sites: IdVec<Node, Site>,
    pub(super) uses: Sieve<Mention>,
    pub(super) definitions: Sieve<Mention>,
    /// The values that cross blocks, in the order of their definitions, and their uses in other blocks.
    globals: Sieve<VReg>,
    far_uses: Sieve<Mention>,
    /// For each loop, the last node of the outermost around it.
    nest_ends: IdVec<LoopId, Node>,
    free_columns: [Vec<u32>; MAX_BANKS],
    expiring: std::collections::BinaryHeap<std::cmp::Reverse<(Node, u32)>>,
}

/// One node's row of a matrix, and all that follows it.
#[derive(Clone, Copy)]
pub struct Row<'a>(pub(super) &'a [u64]);

impl Row<'_> {
    /// A value without a column finds the zeros at the end.
    #[inline(always)]
    pub fn has(self, life: &Life) -> bool {
        self.0[(life.column as usize / 64).min(self.0.len() - 1)] >> (life.column % 64) & 1 != 0
    }
}

/// The values that may be in registers on entry to a node.
#[derive(Clone, Copy)]
pub struct Entering<'a> {
    row: Row<'a>,
    node: Node,
}

impl Entering<'_> {
    /// The value must be live at the end of a predecessor.
    #[inline]
    pub fn contains(self, life: &Life) -> bool {
        self.row.has(life) | (life.is_constant & (life.first <= self.node) & (self.node < life.last))
    }
}

impl Liveness {
    pub fn run(&mut self, machine: &Machine, cfg: &Cfg, mir: &MachineFunction, optimizes: bool) {
        self.lives.clear();
        self.lives.extend(mir.registers.iter().map(|register| Life::new(machine, register)));
        self.list_mentions(mir);
        self.find_intervals(cfg);
        self.word_banks.clear();
        if optimizes {
            self.assign_columns((MATRIX_WORDS / cfg.nodes.len()).max(2));
        }
        self.solve(cfg);
        self.link(cfg, mir);
        self.demands.reset(cfg.loops.len(), Demand::default());
        if optimizes {
            self.pair_phis(cfg, mir);
            self.find_demands(machine, cfg, mir);
        }
    }

    #[inline]
    pub(super) fn row_start(&self, node: Node) -> usize {
        node.index() * self.word_banks.len()
    }

    #[inline]
    pub fn entering(&self, node: Node) -> Entering<'_> {
        Entering { row: Row(&self.live_in[self.row_start(node)..]), node }
    }

    /// Whether a value is live at the end of a node of its interval.
    pub fn is_live_out(&self, life: &Life, node: Node) -> bool {
        Row(&self.live_out[self.row_start(node)..]).has(life)
    }

    pub fn live_in_columns(&self, node: Node) -> impl Iterator<Item = usize> {
        let words = self.live_in[self.row_start(node)..][..self.word_banks.len()].iter().enumerate();
        words.flat_map(|(word, &bits)| bits_of(bits).map(move |bit| word * 64 + bit))
    }

    pub fn columns(&self) -> usize {
        self.word_banks.len() * 64
    }

    #[inline(never)]
    fn list_mentions(&mut self, mir: &MachineFunction) {
        let (mut uses, mut definitions) =
            (self.uses.fill(mir.operands.len()), self.definitions.fill(mir.registers.len()));
        let mut ends = mir.blocks.iter().map(|block| block.operands.end);
        let (mut node, mut end) = (Node(0), ends.next().unwrap_or(0));
        for (position, operand) in (0..).zip(&mir.operands) {
            while position == end {
                (node, end) = (Node(node.0 + 1), ends.next().unwrap_or(u32::MAX));
            }
            let mention = Mention { position, value: operand.vreg(), node };
            uses.offer(mention, operand.role.is_use());
            definitions.offer(mention, operand.role.is_def());
        }
    }

    /// A value lives to its last use, or to the end of the outermost loop that holds the use but not the value.
    #[inline(never)]
    fn find_intervals(&mut self, cfg: &Cfg) {
        let lives = self.lives.as_mut_slice();
        for &Mention { position, value, node } in self.definitions.items() {
            let life = &mut lives[value.index()];
            (life.first, life.last, life.def) = (node, node, position);
        }
        let mut far_uses = self.far_uses.fill(self.uses.items().len());
        for &mention in self.uses.items() {
            let life = &lives[mention.value.index()];
            far_uses.offer(mention, (life.first != mention.node) & !life.is_constant);
        }
        drop(far_uses);
        for &Mention { value, node, .. } in self.far_uses.items() {
            let life = &mut lives[value.index()];
            (life.column, life.last) = (HOMED, node);
        }
        let mut globals = self.globals.fill(lives.len());
        self.definitions.items().iter().for_each(|def| globals.offer(def.value, lives[def.value.index()].is_homed()));
        drop(globals);
        self.nest_ends.reset(cfg.loops.len(), Node(0));
        for id in cfg.loops.ids().rev() {
            self.nest_ends[id] =
                self.nest_ends.get(cfg.loops[id].parent.index()).copied().unwrap_or(cfg.loops[id].last);
        }
        for value in self.globals.items().iter().take(if cfg.loops.is_empty() { 0 } else { usize::MAX }) {
            let life = &mut lives[value.index()];
            let mut around = cfg.nodes[life.last].in_loop;
            for climbed in 0..=MAX_CLIMB {
                let Some(inner) = cfg.loops.get(around.index()).filter(|inner| inner.header > life.first) else {
                    break;
                };
                life.last = select_unpredictable(climbed < MAX_CLIMB, inner.last, self.nest_ends[around]);
                around = inner.parent;
            }
        }
    }

    #[inline(never)]
    fn assign_columns(&mut self, max_words: usize) {
        self.free_columns.iter_mut().for_each(Vec::clear);
        self.expiring.clear();
        let mut fresh = [0; MAX_BANKS];
        let reuses = self.globals.items().len() > 64;
        for &value in self.globals.items() {
            let life = &mut self.lives[value];
            while let Some(&std::cmp::Reverse((_, column))) =
                self.expiring.peek().filter(|expiry| expiry.0.0 < life.first)
            {
                self.free_columns[usize::from(self.word_banks[column as usize / 64])].push(column);
                self.expiring.pop();
            }
            let bank = usize::from(life.bank);
            life.column = match self.free_columns[bank].pop() {
                Some(column) => column,
                None if fresh[bank] % 64 == 0 && self.word_banks.len() == max_words => continue,
                None => {
                    if fresh[bank] % 64 == 0 {
                        fresh[bank] = 64 * self.word_banks.len() as u32;
                        self.word_banks.push(life.bank);
                    }
                    fresh[bank] += 1;
                    fresh[bank] - 1
                }
            };
            if reuses {
                self.expiring.push(std::cmp::Reverse((life.last, life.column)));
            }
        }
    }

    /// One backward pass, then what is live at a loop's header is live throughout it. That holds only if loops are
    /// entered at their headers; else what the backward edges bring is passed on, edge by edge.
    #[inline(never)]
    fn solve(&mut self, cfg: &Cfg) {
        let words = self.word_banks.len();
        for matrix in [&mut self.live_in, &mut self.live_out] {
            matrix.clear();
            matrix.resize(words * cfg.nodes.len() + 1, 0);
        }
        if words == 0 {
            return;
        }
        let (lives, live_in, defined) = (&self.lives, &mut self.live_in[..], &mut self.live_out[..]);
        let mark = |matrix: &mut [u64], node: Node, value: VReg| {
            if let Some(column) = lives[value].column() {
                matrix[node.index() * words + column / 64] |= 1 << (column % 64);
            }
        };
        self.far_uses.items().iter().for_each(|far| mark(live_in, far.node, far.value));
        self.globals.items().iter().for_each(|&value| mark(defined, lives[value].first, value));
        for word in 0..words {
            let place = |node: Node| node.index() * words + word;
            let mut pass_back = |edge: &Edge| {
                let gained = live_in[place(edge.to)] & !defined[place(edge.from)] & !live_in[place(edge.from)];
                live_in[place(edge.from)] |= gained;
                gained != 0
            };
            cfg.edges.iter().rev().for_each(|edge| _ = pass_back(edge));
            if !cfg.is_reducible {
                let mut pending: Vec<_> = cfg.edges.iter().filter(|edge| edge.to <= edge.from).collect();
                while let Some(edge) = pending.pop() {
                    if pass_back(edge) {
                        pending.extend(cfg.predecessors(edge.from).iter().map(|&edge| &cfg.edges[edge]));
                    }
                }
            }
        }
        for outermost in cfg.loops.iter().filter(|inner| cfg.is_reducible && inner.depth == 1) {
            for node in (outermost.header.0 + 1..outermost.last.0 + 1).map(Node) {
                let inner = &cfg.loops[cfg.nodes[node].in_loop];
                let header = if inner.header == node { cfg.loops[inner.parent].header } else { inner.header };
                (0..words)
                    .for_each(|word| live_in[node.index() * words + word] |= live_in[header.index() * words + word]);
            }
        }
        let live_out = defined;
        live_out.fill(0);
        for word in 0..words {
            let place = |node: Node| node.index() * words + word;
            cfg.edges.iter().for_each(|edge| live_out[place(edge.from)] |= live_in[place(edge.to)]);
        }
    }
}
