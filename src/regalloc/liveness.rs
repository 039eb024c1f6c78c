//! Which values are live where, and where each is used next.
//!
//! Only values that cross blocks take part in the sets. Each gets a column of a bit matrix for as long as it may be
//! live, which in the order of the blocks is one interval, and then hands the column on. When the columns run out, or
//! at `-Om1`, a value is *homed*: stored where it is defined, and never held in a register across blocks.
//!
//! A last pass runs backward over the operands. It links each to the next use of its value and marks the last, and
//! gathers what the allocator wants to know in advance: hints, calls crossed, and each loop's pressure.

use crate::analyze::{Cfg, Edge, LoopId, Node};
use crate::index::{Id, IdVec};
use crate::mir::{MachineFunction, Operand, Role, VReg, VirtualRegister};
use crate::target::{ClassId, FormTraits, Machine, Reg};

pub const MAX_BANKS: usize = 4;
/// The most words that one bit matrix may have.
const MATRIX_WORDS: usize = 1 << 19;

/// An index in the operand pool.
pub type Position = u32;
pub const NEVER: Position = Link::NEXT;

/// For one operand: the next use of its value, and two marks.
#[derive(Clone, Copy)]
pub struct Link(u32);

impl Link {
    const NEXT: u32 = (1 << 30) - 1;
    const COLD: u32 = 1 << 30;
    const LAST: u32 = 1 << 31;

    #[inline]
    pub fn next(self) -> Position {
        self.0 & Self::NEXT
    }

    /// Whether the operand is in a cold block.
    #[inline]
    pub fn is_cold(self) -> bool {
        self.0 & Self::COLD != 0
    }

    /// Whether the value needs no register after this operand.
    #[inline]
    pub fn is_last(self) -> bool {
        self.0 & Self::LAST != 0
    }
}

const LOCAL: u32 = u32::MAX;
const HOMED: u32 = u32::MAX - 1;

/// All that liveness and allocation know of one value.
#[derive(Clone, Copy)]
pub struct Life {
    /// The nodes between which it may be live. For a constant, `last` is the end of the loop that keeps it.
    pub first: Node,
    pub last: Node,
    column: u32,
    /// Its defining operand.
    pub def: Position,
    /// Its first use from where the pass in hand stands.
    pub next_use: Position,
    /// While going backward, its last use in the block. While allocating, the use most recently passed.
    pub last_use: Position,
    /// The phi or the tied result that would like to share its register.
    pub partner: VReg,
    /// Its entry in the allocator's list of values that need a slot.
    pub spill: u32,
    /// The allocated instruction after which it could first be stored, and its register there.
    pub stored_after: u32,
    pub first_reg: Reg,
    /// Where it is now.
    pub reg: Reg,
    /// Where it was last, or where it is wanted.
    pub hint: Reg,
    pub class: ClassId,
    pub shape: u8,
    pub bank: u8,
    pub is_constant: bool,
    /// It is live across a call that is not cold.
    pub crosses_call: bool,
}

impl Life {
    #[inline]
    pub fn new(machine: &Machine, register: &VirtualRegister) -> Self {
        let info = machine.type_info(register.ty);
        Life {
            first: Node(0),
            last: Node(0),
            column: LOCAL,
            def: 0,
            next_use: NEVER,
            last_use: 0,
            partner: VReg::NONE,
            spill: u32::MAX,
            stored_after: 0,
            first_reg: Reg::NONE,
            reg: Reg::NONE,
            hint: Reg::NONE,
            class: info.class,
            shape: info.shape,
            bank: info.bank,
            is_constant: register.is_constant(),
            crosses_call: false,
        }
    }

    #[inline]
    pub fn is_homed(&self) -> bool {
        self.column == HOMED
    }

    #[inline]
    pub fn is_local(&self) -> bool {
        self.column == LOCAL
    }

    #[inline]
    pub fn column(&self) -> Option<usize> {
        (self.column < HOMED).then_some(self.column as usize)
    }
}

/// What the hot blocks of a loop ask of the registers.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    /// The most values of each bank that are live at once.
    pub pressure: [u32; MAX_BANKS],
    /// How often calls are made.
    pub calls: f32,
    /// Registers that instructions other than calls insist on.
    pub fixed: u64,
}

#[derive(Default)]
pub struct Liveness {
    pub lives: IdVec<VReg, Life>,
    pub links: Vec<Link>,
    pub demands: IdVec<LoopId, Demand>,
    /// The bank whose values have the columns of each word of a row.
    word_banks: Vec<u8>,
    live_in: Vec<u64>,
    /// First what each block defines, then what is live at its end.
    live_out: Vec<u64>,
    /// The columns whose values are live through a block that calls.
    crossing: Vec<u64>,
    /// The values that cross blocks, and the blocks that use them.
    globals: Vec<VReg>,
    uses: Vec<(Node, VReg)>,
    open_loops: Vec<LoopId>,
    free_columns: [Vec<u32>; MAX_BANKS],
    expiring: std::collections::BinaryHeap<std::cmp::Reverse<(Node, u32)>>,
}

#[inline]
fn has_bit(row: &[u64], column: usize) -> bool {
    row[column / 64] >> (column % 64) & 1 != 0
}

impl Liveness {
    pub fn run(&mut self, machine: &Machine, cfg: &Cfg, mir: &mut MachineFunction, optimizes: bool) {
        self.lives.clear();
        self.lives.extend(mir.registers.iter().map(|register| Life::new(machine, register)));
        self.find_intervals(cfg, mir);
        self.word_banks.clear();
        if optimizes && !self.globals.is_empty() {
            self.assign_columns((MATRIX_WORDS / cfg.nodes.len()).max(2));
            self.solve(cfg);
        }
        self.links.resize(mir.operands.len(), Link(0));
        self.demands.reset(cfg.loops.len(), Demand::default());
        self.crossing.clear();
        self.crossing.resize(self.word_banks.len(), 0);
        for node in cfg.nodes.ids().rev() {
            self.link_block(machine, cfg, mir, node);
        }
        for inner in cfg.loops.ids() {
            let demand = self.demands[inner];
            if let Some(outer) = self.demands.get_mut(cfg.loops[inner].parent.index()) {
                outer.include(demand);
            }
        }
    }

    #[inline]
    fn row(&self, node: Node) -> std::ops::Range<usize> {
        let words = self.word_banks.len();
        node.index() * words..(node.index() + 1) * words
    }

    /// Whether a value may be in a register on entry to a node. The value must be live at the end of a predecessor.
    #[inline]
    pub fn is_live_in(&self, life: &Life, node: Node) -> bool {
        match life.column() {
            Some(column) => has_bit(&self.live_in[self.row(node)], column),
            None => life.is_constant && life.first <= node && node < life.last,
        }
    }

    /// Whether a value is live at the end of a node of its interval.
    pub fn is_live_out(&self, life: &Life, node: Node) -> bool {
        life.column().is_some_and(|column| has_bit(&self.live_out[self.row(node)], column))
    }

    pub fn live_in_columns(&self, node: Node) -> impl Iterator<Item = usize> {
        let words = self.live_in.get(self.row(node)).unwrap_or_default().iter().enumerate();
        words.flat_map(|(word, &bits)| crate::target::registers_of(bits).map(move |bit| word * 64 + bit.index()))
    }

    pub fn columns(&self) -> usize {
        self.word_banks.len() * 64
    }

    /// A value lives to its last use, or to the end of the outermost loop that holds the use but not the value.
    fn find_intervals(&mut self, cfg: &Cfg, mir: &MachineFunction) {
        self.globals.clear();
        self.uses.clear();
        self.open_loops.clear();
        for (node, block) in mir.blocks.ids().zip(mir.blocks.iter()) {
            while self.open_loops.pop_if(|open| cfg.loops[*open].last < node).is_some() {}
            self.open_loops.extend(cfg.is_header(node).then_some(cfg.nodes[node].in_loop));
            for (position, operand) in (block.operands.start..).zip(&mir.operands[block.operands.range()]) {
                if !operand.role.is_virtual() {
                    continue;
                }
                let life = &mut self.lives[operand.vreg()];
                if operand.role.is_def() {
                    (life.first, life.last, life.def) = (node, node, position);
                } else if life.def < block.operands.start && !life.is_constant && life.last_use != node.0 {
                    life.last_use = node.0;
                    self.uses.push((node, operand.vreg()));
                    if life.is_local() {
                        life.column = HOMED;
                        self.globals.push(operand.vreg());
                    }
                    if life.last < node {
                        let outside = self.open_loops.partition_point(|&open| cfg.loops[open].header <= life.first);
                        life.last = self.open_loops.get(outside).map_or(node, |&open| cfg.loops[open].last);
                    }
                }
            }
        }
    }

    fn assign_columns(&mut self, max_words: usize) {
        self.free_columns.iter_mut().for_each(Vec::clear);
        self.expiring.clear();
        let mut fresh = [0; MAX_BANKS];
        let reuses = self.globals.len() > 64;
        if reuses {
            // Registers are numbered in the order of their definitions.
            self.globals.sort_unstable();
        }
        for &value in &self.globals {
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
    fn solve(&mut self, cfg: &Cfg) {
        let words = self.word_banks.len();
        for matrix in [&mut self.live_in, &mut self.live_out] {
            matrix.clear();
            matrix.resize(words * cfg.nodes.len(), 0);
        }
        let lives = &self.lives;
        let mark = |matrix: &mut [u64], node: Node, value: VReg| {
            if let Some(column) = lives[value].column() {
                matrix[node.index() * words + column / 64] |= 1 << (column % 64);
            }
        };
        self.uses.iter().for_each(|&(node, value)| mark(&mut self.live_in, node, value));
        self.globals.iter().for_each(|&value| mark(&mut self.live_out, lives[value].first, value));
        let mut pass_back = |edge: &Edge, word: usize| {
            let (from, to) = (edge.from.index() * words + word, edge.to.index() * words + word);
            let gained = self.live_in[to] & !self.live_out[from] & !self.live_in[from];
            self.live_in[from] |= gained;
            gained != 0
        };
        cfg.edges.iter().rev().for_each(|edge| (0..words).for_each(|word| _ = pass_back(edge, word)));
        for word in 0..if cfg.is_reducible { 0 } else { words } {
            let mut pending: Vec<_> = cfg.edges.iter().filter(|edge| edge.to <= edge.from).collect();
            while let Some(edge) = pending.pop() {
                if pass_back(edge, word) {
                    pending.extend(cfg.predecessors(edge.from).iter().map(|&edge| &cfg.edges[edge]));
                }
            }
        }
        for node in cfg.nodes.ids().take(if cfg.is_reducible && !cfg.loops.is_empty() { usize::MAX } else { 0 }) {
            let around = cfg
                .loop_of(node)
                .and_then(|inner| if inner.header == node { cfg.loops.get(inner.parent.index()) } else { Some(inner) });
            if let Some(around) = around {
                (0..words).for_each(|word| {
                    self.live_in[node.index() * words + word] |= self.live_in[around.header.index() * words + word]
                });
            }
        }
    }

    fn link_block(&mut self, machine: &Machine, cfg: &Cfg, mir: &mut MachineFunction, node: Node) {
        let (block, data, row) = (mir.blocks[node], &cfg.nodes[node], self.row(node));
        let mut live = [0; MAX_BANKS];
        for (word, &bank) in self.word_banks.iter().enumerate() {
            let successors =
                cfg.successors(node).map(|edge| self.live_in[cfg.edges[edge].to.index() * row.len() + word]);
            let out = successors.fold(0, |all, live_in| all | live_in);
            self.live_out[row.start + word] = out;
            live[usize::from(bank)] += out.count_ones();
        }
        let insts = &mut mir.insts[block.insts.range()];
        let is_call = |form| !data.is_cold && machine.form(form).is(FormTraits::CALLS);
        let first_call =
            insts.iter().find(|inst| is_call(inst.form)).map_or(NEVER, |call| call.operands().end as Position);
        let mut walk = Walk {
            lives: &mut self.lives,
            links: &mut self.links,
            operands: &mir.operands,
            live_out: self.live_out.get(row.clone()).unwrap_or_default(),
            crossing: &mut self.crossing,
            start: block.operands.start,
            end: block.operands.end,
            cold: if data.is_cold { Link::COLD } else { 0 },
            first_call,
            next_call: NEVER,
            live,
            demand: Demand { pressure: live, ..Demand::default() },
        };
        for edge in cfg.successors(node).rev().take(if block.arguments == block.operands.end { 0 } else { usize::MAX })
        {
            for (column, phi) in mir.blocks[cfg.edges[edge].to].phi_operands().enumerate().rev() {
                let position = mir.edges[edge].arguments as usize + column;
                if walk.operands[position].role == Role::Argument {
                    walk.visit_use(position);
                    let life = &mut walk.lives[walk.operands[position].vreg()];
                    if life.partner == VReg::NONE || cfg.edges[edge].to <= node {
                        life.partner = walk.operands[phi].vreg();
                    }
                }
            }
        }
        let mut flags_live = false;
        for inst in insts.iter_mut().rev() {
            let (form, operands) = (machine.form(inst.form), inst.operands());
            flags_live = form.is(FormTraits::READS_FLAGS) || flags_live && !form.is(FormTraits::WRITES_FLAGS);
            inst.flags_live = flags_live;
            walk.visit_inst(operands.clone());
            if is_call(inst.form) {
                walk.next_call = operands.end as Position;
                walk.demand.calls += data.frequency;
            } else if form.is(FormTraits::CONSTRAINED) {
                walk.demand.fixed |= walk.operands[operands]
                    .iter()
                    .filter_map(|operand| operand.class.fixed())
                    .fold(form.clobbers, |all, fixed| all | fixed.bit());
            }
        }
        block.phi_operands().for_each(|position| walk.visit_def(position));
        let demand = walk.demand;
        if first_call != NEVER {
            (0..row.len()).for_each(|word| {
                self.crossing[word] |= self.live_in[row.start + word] & self.live_out[row.start + word]
            });
        }
        if let Some(inner) = self.demands.get_mut(data.in_loop.index()).filter(|_| !data.is_cold) {
            inner.include(demand);
        }
    }
}

impl Demand {
    fn include(&mut self, other: Self) {
        self.pressure = std::array::from_fn(|bank| self.pressure[bank].max(other.pressure[bank]));
        self.calls += other.calls;
        self.fixed |= other.fixed;
    }
}

/// The backward pass within one block.
struct Walk<'a> {
    lives: &'a mut IdVec<VReg, Life>,
    links: &'a mut [Link],
    operands: &'a [Operand],
    live_out: &'a [u64],
    crossing: &'a mut [u64],
    start: Position,
    end: Position,
    cold: u32,
    /// Where the block's first hot call ends, and where the next one does.
    first_call: Position,
    next_call: Position,
    live: [u32; MAX_BANKS],
    demand: Demand,
}

impl Walk<'_> {
    #[inline]
    fn visit_inst(&mut self, operands: std::ops::Range<usize>) {
        for position in operands.clone().filter(|&position| self.operands[position].role.is_def()) {
            self.visit_def(position);
            let Operand { role, detail, value, .. } = self.operands[position];
            if role == Role::TiedDef {
                let life = &mut self.lives[self.operands[operands.start + usize::from(detail)].vreg()];
                if life.partner == VReg::NONE && life.next_use >= self.end {
                    life.partner = VReg(value);
                }
            }
        }
        for position in operands.rev().filter(|&position| self.operands[position].role.is_use()) {
            self.visit_use(position);
        }
    }

    #[inline]
    fn visit_use(&mut self, position: usize) {
        let operand = self.operands[position];
        let life = &mut self.lives[operand.vreg()];
        let is_last = life.next_use >= self.end && life.column().is_none_or(|column| !has_bit(self.live_out, column));
        self.links[position] = Link(life.next_use | self.cold | if is_last { Link::LAST } else { 0 });
        life.next_use = position as Position;
        if is_last {
            life.last_use = position as Position;
            life.crosses_call |=
                life.def < self.start && self.first_call <= position as Position && life.column().is_some();
            let bank = usize::from(life.bank) % MAX_BANKS;
            self.live[bank] += 1;
            self.demand.pressure[bank] = self.demand.pressure[bank].max(self.live[bank]);
        }
        if let Some(fixed) = operand.class.fixed().filter(|_| self.cold == 0) {
            life.hint = fixed;
        }
    }

    #[inline]
    fn visit_def(&mut self, position: usize) {
        let life = &mut self.lives[self.operands[position].vreg()];
        let is_live_out = life.column().is_some_and(|column| has_bit(self.live_out, column));
        let is_dead = life.next_use >= self.end && !is_live_out;
        self.links[position] = Link(life.next_use | self.cold | if is_dead { Link::LAST } else { 0 });
        if !is_dead {
            self.live[usize::from(life.bank) % MAX_BANKS] -= 1;
            life.crosses_call |= self.next_call != NEVER && (is_live_out || self.next_call <= life.last_use);
        }
        if let Some(column) = life.column() {
            life.crosses_call |= has_bit(self.crossing, column);
            self.crossing[column / 64] &= !(1 << (column % 64));
        }
        life.last_use = 0;
    }
}
