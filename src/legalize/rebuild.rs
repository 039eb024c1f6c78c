//! Rebuilds a function, replacing each value of an unwanted type by its parts.
//!
//! Blocks keep their numbers. They are visited along edges from the entry, so every operand but a phi's is rebuilt
//! before its use, and can be folded. Phis get their inputs at the end. Blocks that are never reached are emptied.

use std::mem::swap;

use super::emitter::{Emitter, Parts, Split};
use super::splitting::{Splitting, Step};
use crate::error::{Error, Result};
use crate::index::IdVec;
use crate::ir::{Block, Function, Op, Traits, Type, Value};

/// Marks an entry of the map that is an index into the pool of parts.
const SPLIT: u32 = 1 << 31;

#[derive(Default)]
pub(super) struct Rebuilder {
    pub vectors: super::vector::VectorUnit,
    /// The instructions as they were. Slots, parameters, successors and wide constants stay in the function.
    old: Function,
    map: IdVec<Value, Value>,
    pool: Vec<Value>,
    operands: Vec<Split>,
    values: Vec<Value>,
    phis: Vec<Value>,
    reached: IdVec<Block, bool>,
    pending: Vec<Block>,
    pub lineage: Option<super::Lineage>,
}

pub(super) struct Rebuild<'a> {
    pub splitting: Splitting,
    pub old: &'a Function,
    pub out: Emitter<'a>,
    /// For each old value: the new one, or [`SPLIT`] and the place of its parts, or [`Value::NONE`].
    map: &'a mut IdVec<Value, Value>,
    /// The operands of the instruction being made.
    pub values: &'a mut Vec<Value>,
    phis: &'a mut Vec<Value>,
    /// The block's [`Self::forwarded_call`], which also makes the return, or [`Value::NONE`].
    pub forwarded: Value,
    /// Where the function's results go, if this rebuild moves them to memory, or else [`Value::NONE`].
    pub result_address: Value,
}

impl Rebuilder {
    pub fn run(&mut self, function: &mut Function, splitting: Splitting) -> Result<()> {
        self.take_instructions(function);
        let Self { old, map, pool, operands, values, phis, reached, pending, lineage, vectors, .. } = self;
        map.reset(old.insts.len(), Value::NONE);
        reached.reset(old.blocks.len(), false);
        phis.clear();
        pending.clear();
        let mut rebuild = Rebuild {
            splitting,
            old,
            out: Emitter::new(function, pool, vectors),
            map,
            values,
            phis,
            forwarded: Value::NONE,
            result_address: Value::NONE,
        };

        reached[Block(0)] = true;
        pending.push(Block(0));
        while let Some(block) = pending.pop() {
            rebuild.block(block, operands)?;
            for edge in rebuild.out.function.successor_pool[old.blocks[block].successors.range()].iter().rev() {
                if !std::mem::replace(&mut reached[edge.block], true) {
                    pending.push(edge.block);
                }
            }
        }
        for block in reached.ids().filter(|&block| !reached[block]) {
            rebuild.out.begin(block);
            rebuild.out.function.end_block(block, Op::Unreachable, &[], []);
        }
        rebuild.fill_phis();
        rebuild.carry_names();
        lineage.iter_mut().for_each(|lineage| lineage.push(rebuild.descendants()));
        Ok(())
    }

    fn take_instructions(&mut self, function: &mut Function) {
        let old = &mut self.old;
        old.reset(function.id, function.word);
        old.signature = function.signature;
        old.blocks.extend_from_slice(&function.blocks);
        swap(&mut old.types, &mut function.types);
        swap(&mut old.insts, &mut function.insts);
        swap(&mut old.operand_pool, &mut function.operand_pool);
        swap(&mut old.phi_blocks, &mut function.phi_blocks);
        swap(&mut old.calls, &mut function.calls);
        swap(&mut old.assembly, &mut function.assembly);
        swap(&mut old.value_names, &mut function.value_names);
        swap(&mut old.locations, &mut function.locations);
    }
}

impl Rebuild<'_> {
    #[inline]
    pub fn keeps(&self, ty: Type) -> bool {
        self.splitting.keeps(ty)
    }

    /// The type and the number of a value's parts.
    pub fn shape(&self, ty: Type) -> (Type, usize) {
        match self.splitting.step {
            _ if self.keeps(ty) => (ty, 1),
            Step::Vectors => self.out.vector_shape(ty),
            _ => self.out.limbs(ty),
        }
    }

    fn block(&mut self, block: Block, operands: &mut Vec<Split>) -> Result<()> {
        let (old, data) = (self.old, self.old.blocks[block]);
        self.out.begin(block);
        if block == Block(0) {
            self.params()?;
        }
        self.forwarded = self.forwarded_call(block).unwrap_or(Value::NONE);
        for value in old.block_insts(block) {
            if !old.locations.is_empty() {
                self.locate(value);
            }
            // Parameters and later results are made before their turn.
            if self.map[value] == Value::NONE && !self.copy(value) {
                self.rewrite(value, operands)?;
                if value == self.forwarded {
                    break;
                }
            }
        }
        let end = self.out.function.insts.len() as u32;
        let last = &mut self.out.function.blocks[self.out.block];
        (last.insts.end, last.successors, last.phi_name) = (end, data.successors, data.phi_name);
        Ok(())
    }

    fn locate(&mut self, value: Value) {
        let function = &mut *self.out.function;
        if let Some(location) = self.old.location(value)
            && function.locations.last().is_none_or(|run| run.1 != location)
        {
            function.locations.push((function.insts.next_id(), location));
        }
    }

    /// Copies an instruction, if it has a simple form and only types that are kept.
    #[inline]
    fn copy(&mut self, value: Value) -> bool {
        let inst = &self.old.insts[value];
        let info = inst.op.info();
        if !self.keeps(inst.ty) || inst.op.has_operand_list() || info.results.len() > 1 {
            return false;
        }
        let args = std::array::from_fn(|n| if n < info.operands.len() { self.entry(inst.args[n]) } else { Value(0) });
        if args.iter().any(|arg| arg.0 >= SPLIT) {
            return false;
        }
        self.map[value] = self.out.function.push(inst.op, inst.attribute, inst.ty, args);
        true
    }

    /// A value's entry in the map. A constant is rebuilt at its first use.
    #[inline]
    fn entry(&mut self, value: Value) -> Value {
        if self.map[value] == Value::NONE {
            self.constant(value);
        }
        self.map[value]
    }

    #[inline(never)]
    fn constant(&mut self, value: Value) {
        let inst = self.old.insts[value];
        if !inst.op.is(Traits::CONSTANT) {
            return;
        }
        if self.keeps(inst.ty) {
            self.map[value] = self.out.function.push(inst.op, inst.attribute, inst.ty, inst.args);
            return;
        }
        if inst.ty.is_vector() && inst.op == Op::WideConst {
            let words = &self.out.function.word_pool[inst.list().range()];
            let parts = self.out.vector_constant(inst.ty, u128::from(words[1]) << 64 | u128::from(words[0]));
            return self.define(value, parts);
        }
        let (ty, count) = self.shape(inst.ty);
        let parts = self.out.collect(count, |out, index| {
            let start = index * ty.bits() as usize;
            let bits = match inst.op {
                Op::Const | Op::Fconst => inst.bits(),
                Op::WideConst => out.function.word_pool[inst.list().range()][start / 64] as i64,
                _ => return out.function.undef(ty),
            };
            out.function.constant(ty, bits >> (start % 64))
        });
        self.define(value, parts);
    }

    pub fn define(&mut self, value: Value, mut parts: Parts) {
        if self.splitting.step == Step::Vectors && self.old.ty(value).is_vector() {
            parts = self.out.settled(value, Split { ty: self.old.ty(value), parts });
        }
        self.map[value] =
            if self.keeps(self.old.ty(value)) { self.out.low(parts) } else { Value(SPLIT | parts.start()) };
    }

    /// The parts of a value, unless it is not defined yet.
    fn parts(&mut self, value: Value) -> Option<Parts> {
        match self.entry(value) {
            Value::NONE => None,
            Value(entry @ SPLIT..) if self.splitting.step == Step::Vectors => {
                Some(self.out.vector_parts(self.old.ty(value), entry - SPLIT))
            }
            Value(entry @ SPLIT..) => Some(Parts::new(entry - SPLIT, self.shape(self.old.ty(value)).1)),
            kept => Some(self.out.parts([kept])),
        }
    }

    #[inline(never)]
    fn rewrite(&mut self, value: Value, operands: &mut Vec<Split>) -> Result<()> {
        let (old, inst) = (self.old, self.old.insts[value]);
        self.splitting.check(inst.ty, inst.op)?;
        if inst.op == Op::Phi {
            self.phi(value);
            return Ok(());
        }
        operands.clear();
        for &operand in old.operands(value) {
            let ty = old.ty(operand);
            self.splitting.check(ty, inst.op)?;
            let early = || Error::invalid(format!("`{}` uses a value before its definition", inst.op.info().name));
            operands.push(Split { ty, parts: self.parts(operand).ok_or_else(early)? });
        }
        self.values.clear();
        match inst.op {
            Op::Call => self.call(value, operands)?,
            Op::InlineAsm => self.inline_asm(value, operands)?,
            Op::Intrinsic | Op::EffectfulIntrinsic => self.intrinsic(value, operands)?,
            Op::Return => self.exit(operands)?,
            _ if self.keeps(inst.ty) && operands.iter().all(|operand| self.keeps(operand.ty)) => {
                self.values.extend(operands.iter().map(|operand| self.out.low(operand.parts)));
                let first = self.out.function.operation(inst.op, inst.attribute, inst.ty, self.values);
                self.receive(old.results_of(value), first);
            }
            _ => {
                let parts = match self.splitting.step {
                    Step::Vectors if crate::built::HAS_VECTORS => self.out.vector_operation(inst, operands),
                    _ => self.scalar_operation(inst, operands),
                }?;
                if inst.ty != Type::VOID {
                    self.define(value, parts);
                }
            }
        }
        Ok(())
    }

    /// Makes a phi for each part. Its inputs are old values until [`Self::fill_phis`].
    fn phi(&mut self, value: Value) {
        let (old, (ty, count)) = (self.old, self.shape(self.old.ty(value)));
        let parts = self.out.collect(count, |out, _| out.function.phi(ty, old.phi_inputs(value)));
        self.define(value, parts);
        self.phis.push(value);
    }

    fn fill_phis(&mut self) {
        while let Some(phi) = self.phis.pop() {
            let Some(phis) = self.parts(phi) else { continue };
            for (position, &input) in self.old.operands(phi).iter().enumerate() {
                let inputs = self.parts(input);
                for index in 0..phis.len() {
                    let phi = self.out.at(phis, index);
                    self.out.function.operands_mut(phi)[position] = match inputs {
                        Some(inputs) => self.out.at(inputs, index),
                        None => self.out.function.undef(self.out.function.ty(phi)),
                    };
                }
            }
        }
    }

    /// The new values that each old one became.
    #[cold]
    fn descendants(&mut self) -> IdVec<Value, Vec<Value>> {
        let mut all = IdVec::default();
        for value in self.old.insts.ids() {
            let parts = (self.map[value] != Value::NONE).then(|| self.parts(value)).flatten();
            all.push(parts.map_or(vec![], |parts| (0..parts.len()).map(|index| self.out.at(parts, index)).collect()));
        }
        all
    }

    /// Gives each value's name to its first part.
    fn carry_names(&mut self) {
        for (value, name) in &self.old.value_names {
            if let Some(parts) = self.parts(*value) {
                let first = self.out.low(parts);
                self.out.function.value_names.push((first, name.clone()));
            }
        }
        self.out.function.value_names.sort_by_key(|named| named.0);
        self.out.function.value_names.dedup_by_key(|named| named.0);
    }
}

pub(super) fn refusal(op: Op, ty: Type) -> Error {
    let kind = if ty.is_vector() { "vector type" } else { "type" };
    Error::unsupported(format_args!("the {kind} {ty} in `{}`", op.info().name))
}
