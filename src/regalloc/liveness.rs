//! Which values are live where, and where each is used next.
//!
//! Only values that cross blocks take part in the sets. Each gets a column of a bit matrix for as long as it may be
//! live, which in the order of the blocks is one interval, and then hands the column on. When the columns run out, or
//! at `-Om1`, a value is *homed*: stored where it is defined, and never held in a register across blocks.
//!
//! A last pass runs backward over the operands. It links each to the next use of its value and marks the last, and
//! gathers what the allocator wants to know in advance: hints, calls crossed, and each loop's pressure.

use crate::analyze::{Cfg, Edge, LoopId, Node};
use crate::index::{Id, IdVec, Span, bits_of};
use crate::mir::{MachineBlock, MachineFunction, MachineInst, Operand, Role, VReg, VirtualRegister};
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
    const NEXT: u32 = MachineBlock::NO_CALL;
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

/// These two lie past the end of every row.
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
    /// Some register of its shape has more than one unit.
    pub is_wide: bool,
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
            is_wide: machine.shape_of(register.ty).is_wide,
            is_constant: register.is_constant(),
            crosses_call: false,
        }
    }

    /// Notes that the allocator has come to the use at `position`.
    #[inline]
    pub fn pass_use(&mut self, position: Position, link: Link) {
        (self.next_use, self.last_use) = (link.next(), position);
    }

    /// Whether the use with this link, in `node`, is the last that wants it in a register.
    #[inline]
    pub fn ends_at(&self, link: Link, node: Node) -> bool {
        link.is_last() && !(self.is_constant && node < self.last)
    }

    /// The units that it takes in a register.
    #[inline]
    pub fn units(&self, machine: &Machine, reg: Reg) -> u64 {
        if self.is_wide { machine.shapes[usize::from(self.shape)].units[reg.index()] } else { reg.bit() }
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
    row.get(column / 64).is_some_and(|word| word >> (column % 64) & 1 != 0)
}

/// The values that may be in registers on entry to a node.
#[derive(Clone, Copy)]
pub struct Entering<'a> {
    row: &'a [u64],
    node: Node,
}

impl Entering<'_> {
    /// The value must be live at the end of a predecessor.
    #[inline]
    pub fn contains(self, life: &Life) -> bool {
        has_bit(self.row, life.column as usize) || life.is_constant && life.first <= self.node && self.node < life.last
    }
}

impl Liveness {
    pub fn run(&mut self, machine: &Machine, cfg: &Cfg, mir: &MachineFunction, optimizes: bool) {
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
        self.link(machine, cfg, mir);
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

    #[inline]
    pub fn entering(&self, node: Node) -> Entering<'_> {
        Entering { row: self.live_in.get(self.row(node)).unwrap_or_default(), node }
    }

    /// Whether a value is live at the end of a node of its interval.
    pub fn is_live_out(&self, life: &Life, node: Node) -> bool {
        life.column().is_some_and(|column| has_bit(&self.live_out[self.row(node)], column))
    }

    pub fn live_in_columns(&self, node: Node) -> impl Iterator<Item = usize> {
        let words = self.live_in.get(self.row(node)).unwrap_or_default().iter().enumerate();
        words.flat_map(|(word, &bits)| bits_of(bits).map(move |bit| word * 64 + bit))
    }

    pub fn columns(&self) -> usize {
        self.word_banks.len() * 64
    }

    /// A value lives to its last use, or to the end of the outermost loop that holds the use but not the value.
    #[inline(never)]
    fn find_intervals(&mut self, cfg: &Cfg, mir: &MachineFunction) {
        self.globals.clear();
        self.uses.clear();
        self.open_loops.clear();
        let (lives, operands) = (self.lives.as_mut_slice(), mir.operands.as_slice());
        for (node, block) in mir.blocks.ids().zip(mir.blocks.iter()) {
            while self.open_loops.pop_if(|open| cfg.loops[*open].last < node).is_some() {}
            if cfg.is_header(node) {
                self.open_loops.push(cfg.nodes[node].in_loop);
            }
            for (position, operand) in (block.operands.start..).zip(&operands[block.operands.range()]) {
                if !operand.role.is_virtual() {
                    continue;
                }
                let life = &mut lives[operand.vreg().index()];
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

    #[inline(never)]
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
    #[inline(never)]
    fn solve(&mut self, cfg: &Cfg) {
        let words = self.word_banks.len();
        for matrix in [&mut self.live_in, &mut self.live_out] {
            matrix.clear();
            matrix.resize(words * cfg.nodes.len(), 0);
        }
        let (lives, live_in, defined) = (&self.lives, &mut self.live_in[..], &mut self.live_out[..]);
        let mark = |matrix: &mut [u64], node: Node, value: VReg| {
            if let Some(column) = lives[value].column() {
                matrix[node.index() * words + column / 64] |= 1 << (column % 64);
            }
        };
        self.uses.iter().for_each(|&(node, value)| mark(live_in, node, value));
        self.globals.iter().for_each(|&value| mark(defined, lives[value].first, value));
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
    }

    #[inline(never)]
    fn link(&mut self, machine: &Machine, cfg: &Cfg, mir: &MachineFunction) {
        let words = self.word_banks.len();
        let mut walk = Walk {
            lives: &mut self.lives,
            links: &mut self.links,
            operands: &mir.operands,
            live_out: &[],
            crossing: &mut self.crossing,
            block: Span::default(),
            cold: 0,
            first_call: NEVER,
            next_call: NEVER,
            live: [0; MAX_BANKS],
        };
        let mut rows = &mut self.live_out[..words * cfg.nodes.len()];
        for (node, (block, data)) in cfg.nodes.ids().zip(mir.blocks.iter().zip(cfg.nodes.iter())).rev() {
            let (edges, insts) = (&cfg.edges.as_slice()[data.successors.range()], &mir.insts[block.insts.range()]);
            let live_out = rows.split_off_mut(node.index() * words..).unwrap_or_default();
            for (word, out) in live_out.iter_mut().enumerate() {
                *out = edges.iter().fold(0, |all, edge| all | self.live_in[edge.to.index() * words + word]);
            }
            (walk.live_out, walk.block) = (live_out, block.operands);
            walk.cold = if data.is_cold { Link::COLD } else { 0 };
            (walk.first_call, walk.next_call) = (if data.is_cold { NEVER } else { block.first_call_end }, NEVER);
            let demand = self.demands.get_mut(data.in_loop.index()).filter(|_| !data.is_cold);
            if demand.is_some() {
                walk.live = [0; MAX_BANKS];
                for (&bank, out) in self.word_banks.iter().zip(walk.live_out) {
                    walk.live[usize::from(bank) % MAX_BANKS] += out.count_ones();
                }
            }
            if block.arguments != block.operands.end {
                walk.visit_arguments(cfg, mir, node);
            }
            if let Some(demand) = demand {
                walk.visit_in_loop(machine, insts, data.frequency, demand);
            } else if walk.first_call != NEVER {
                walk.visit_with_calls(machine, insts, block.arguments);
            } else {
                walk.visit(block.operands.start + block.phis..block.arguments);
            }
            block.phi_operands().for_each(|position| walk.visit_def(position as Position, walk.operands[position]));
            if walk.first_call != NEVER {
                let live_through = self.live_in[node.index() * words..].iter().zip(walk.live_out);
                walk.crossing
                    .iter_mut()
                    .zip(live_through)
                    .for_each(|(crossing, (start, end))| *crossing |= start & end);
            }
        }
    }
}

impl Demand {
    #[inline]
    fn note_pressure(&mut self, live: [u32; MAX_BANKS]) {
        self.pressure = std::array::from_fn(|bank| self.pressure[bank].max(live[bank]));
    }

    fn include(&mut self, other: Self) {
        self.note_pressure(other.pressure);
        self.calls += other.calls;
        self.fixed |= other.fixed;
    }
}

/// The backward pass, within one block.
struct Walk<'a> {
    lives: &'a mut [Life],
    links: &'a mut [Link],
    operands: &'a [Operand],
    live_out: &'a [u64],
    crossing: &'a mut [u64],
    /// The block's operands.
    block: Span,
    cold: u32,
    /// Where the block's first hot call ends, and where the next one does.
    first_call: Position,
    next_call: Position,
    /// How many values of each bank are live. It means something only in a loop.
    live: [u32; MAX_BANKS],
}

impl Walk<'_> {
    fn visit_arguments(&mut self, cfg: &Cfg, mir: &MachineFunction, node: Node) {
        for edge in cfg.successors(node).rev() {
            let (to, first) = (cfg.edges[edge].to, mir.edges[edge].arguments);
            let phis = &self.operands[mir.blocks[to].phi_operands()];
            for (position, phi) in (first..first + phis.len() as u32).zip(phis).rev() {
                let input = self.operands[position as usize];
                if input.role == Role::Argument {
                    let life = self.visit_use(position, input);
                    if life.partner == VReg::NONE || to <= node {
                        life.partner = phi.vreg();
                    }
                }
            }
        }
    }

    /// Takes one instruction at a time, to learn what it asks of the registers.
    fn visit_in_loop(&mut self, machine: &Machine, insts: &[MachineInst], frequency: f32, demand: &mut Demand) {
        demand.note_pressure(self.live);
        for inst in insts.iter().rev() {
            let (form, end) = (machine.form(inst.form), inst.operands().end as Position);
            self.visit(inst.first..end);
            demand.note_pressure(self.live);
            if form.is(FormTraits::CALLS) {
                self.next_call = end;
                demand.calls += frequency;
            } else if form.is(FormTraits::CONSTRAINED) {
                let fixed = self.operands[inst.operands()].iter().filter_map(|operand| operand.class.fixed());
                demand.fixed |= fixed.fold(form.clobbers, |all, fixed| all | fixed.bit());
            }
        }
    }

    /// Takes the operands before `end` from call to call.
    fn visit_with_calls(&mut self, machine: &Machine, insts: &[MachineInst], mut end: Position) {
        for call in insts.iter().rev().filter(|inst| machine.form(inst.form).is(FormTraits::CALLS)) {
            self.visit(call.first..end);
            (end, self.next_call) = (call.first, call.operands().end as Position);
        }
        self.visit(insts.first().map_or(end, |inst| inst.first)..end);
    }

    #[inline(always)]
    fn visit(&mut self, positions: std::ops::Range<Position>) {
        let operands = &self.operands[positions.start as usize..positions.end as usize];
        // The result of an instruction's first tied input. It comes after all inputs, and before any other.
        let mut tied = VReg::NONE;
        for (position, &operand) in positions.zip(operands).rev() {
            if operand.role.is_use() {
                let is_wanted_later = self.lives[operand.vreg().index()].next_use < self.block.end;
                let life = self.visit_use(position, operand);
                if operand.role == Role::TiedUse && !is_wanted_later && life.partner == VReg::NONE {
                    life.partner = tied;
                }
            } else if operand.role.is_def() {
                tied = if operand.role == Role::TiedDef { operand.vreg() } else { tied };
                self.visit_def(position, operand);
            }
        }
    }

    #[inline(always)]
    fn visit_use(&mut self, position: Position, operand: Operand) -> &mut Life {
        let life = &mut self.lives[operand.vreg().index()];
        let is_last = life.next_use >= self.block.end && !has_bit(self.live_out, life.column as usize);
        self.links[position as usize] = Link(life.next_use | self.cold | if is_last { Link::LAST } else { 0 });
        life.next_use = position;
        if is_last {
            life.last_use = position;
            life.crosses_call |= self.first_call <= position && life.def < self.block.start && life.column().is_some();
            let live = &mut self.live[usize::from(life.bank) % MAX_BANKS];
            *live = live.wrapping_add(1);
        }
        if let Some(fixed) = operand.class.fixed().filter(|_| self.cold == 0) {
            life.hint = fixed;
        }
        life
    }

    #[inline(always)]
    fn visit_def(&mut self, position: Position, operand: Operand) {
        let life = &mut self.lives[operand.vreg().index()];
        let is_live_out = has_bit(self.live_out, life.column as usize);
        let is_dead = life.next_use >= self.block.end && !is_live_out;
        self.links[position as usize] = Link(life.next_use | self.cold | if is_dead { Link::LAST } else { 0 });
        if !is_dead {
            let live = &mut self.live[usize::from(life.bank) % MAX_BANKS];
            *live = live.wrapping_sub(1);
            life.crosses_call |= self.next_call != NEVER && (is_live_out || self.next_call <= life.last_use);
        }
        if let Some(crossing) = self.crossing.get_mut(life.column as usize / 64) {
            life.crosses_call |= *crossing >> (life.column % 64) & 1 != 0;
            *crossing &= !(1 << (life.column % 64));
        }
        life.last_use = 0;
    }
}
