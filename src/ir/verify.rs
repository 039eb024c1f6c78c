//! Checks that a function is well formed: its indices, its blocks and the types of its operations.
//!
//! The order of definitions is not checked here, and an instruction may refer to itself. What lies in no block is
//! checked only for its indices, and nothing in a block may use it unless it is a constant.

use std::fmt::Display;

use super::{Block, Function, Op, Ordering, Predicate, SymbolId, Traits, Type, TypeSet, TypeSlot, Value};
use crate::error::{Error, Result};
use crate::index::{IdVec, Span};

/// What is wrong, without its place.
type Check = std::result::Result<(), String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

/// Gives the first fault in `function`, as an [`Error::invalid`] that names its place.
pub fn verify(function: &Function) -> Result<()> {
    let at = |place: &dyn Display, fault: String| Error::invalid(format!("{place}: {fault}"));
    let mut verifier = Verifier { function, owner: IdVec::default() };
    verifier.owner.reset(function.insts.len(), Block::NONE);
    verifier.header().map_err(Error::invalid)?;
    for value in function.insts.ids() {
        verifier.indices(value).map_err(|fault| at(&value, fault))?;
    }
    for block in function.blocks.ids() {
        verifier.block(block).map_err(|fault| at(&block, fault))?;
    }

    let mut edges: Vec<(Block, Block)> = (function.blocks.ids())
        .flat_map(|from| function.successors(from).iter().map(move |to| (to.block, function.blocks[from].phi_name)))
        .collect();
    edges.sort_unstable();
    edges.dedup();
    for block in function.blocks.ids() {
        let incoming = &edges[edges.partition_point(|edge| edge.0 < block)..];
        let incoming = &incoming[..incoming.partition_point(|edge| edge.0 == block)];
        for value in function.block_insts(block) {
            let checked = verifier.inst(block, value, incoming);
            checked.map_err(|fault| at(&format_args!("{block}: `{}`", function.display(None).inst(value)), fault))?;
        }
    }
    Ok(())
}

struct Verifier<'a> {
    function: &'a Function,
    /// The block that each instruction lies in.
    owner: IdVec<Value, Block>,
}

fn fits<T>(span: Span, pool: &[T]) -> bool {
    pool.get(span.range()).is_some()
}

impl Verifier<'_> {
    fn header(&self) -> Check {
        let function = self.function;
        require!(matches!(function.word, Type::I32 | Type::I64), "the word is {}", function.word);
        require!(!function.blocks.is_empty(), "the function has no block");
        for signature in function.calls.iter().map(|site| site.signature).chain([function.signature]) {
            let pool = &function.param_pool;
            require!(fits(signature.params, pool) && fits(signature.results, pool), "a signature is out of range");
            let fixed = signature.fixed_params.unwrap_or(0) as usize;
            require!(fixed <= signature.params.len(), "a signature declares more parameters than it has");
        }
        require!(function.exported_blocks.iter().all(|&block| self.has(block)), "an exported block does not exist");
        Ok(())
    }

    fn has(&self, block: Block) -> bool {
        (block.0 as usize) < self.function.blocks.len()
    }

    /// Everything that must hold before the instruction can be looked at or printed.
    fn indices(&self, value: Value) -> Check {
        let function = self.function;
        let inst = function.insts[value];
        require!(function.types.contains(inst.ty), "{} is missing from the function's types", inst.ty);
        require!(!inst.op.has_operand_list() || fits(inst.list(), &function.operand_pool), "operands out of range");
        let operands = function.operands(value);
        require!(operands.iter().all(|used| (used.0 as usize) < function.insts.len()), "an operand does not exist");
        let (ty, is_word) = (inst.ty, inst.ty == function.word);
        let sound = match inst.op {
            Op::Const => ty.is_integer() && ty.bits() <= 64 && ty.wrap(inst.bits()) == inst.bits(),
            Op::Fconst => ty.is_float() && ty.bits() <= 64,
            Op::WideConst => {
                let counted =
                    fits(inst.list(), &function.word_pool) && inst.list().len() as u32 == ty.bits().div_ceil(64);
                counted && ty.bits() > 64 && (!ty.is_vector() || ty.is_common())
            }
            Op::Symbol | Op::TlsSymbol => {
                let unknown = SymbolId::runtime(function.runtime_symbols.len()).0..SymbolId::data(0).0;
                is_word && !unknown.contains(&inst.symbol().0)
            }
            Op::Slot => is_word && (inst.slot().0 as usize) < function.slots.len(),
            Op::BlockAddress => is_word && self.has(Block(inst.args[0].0)),
            Op::Phi => inst.table_index() + operands.len() <= function.phi_blocks.len(),
            Op::Call => inst.table_index() < function.calls.len() && !operands.is_empty(),
            Op::Intrinsic | Op::EffectfulIntrinsic => inst.table_index() < function.intrinsics.len(),
            Op::InlineAsm => inst.table_index() < function.assembly.len(),
            _ => true,
        };
        require!(sound, "a malformed `{}` of type {ty}", inst.op.info().name);
        Ok(())
    }

    fn block(&mut self, block: Block) -> Check {
        let function = self.function;
        let data = function.blocks[block];
        require!(fits(data.insts, &function.insts) && !data.insts.is_empty(), "the block is unfinished");
        require!(fits(data.successors, &function.successor_pool), "the successors are out of range");
        require!(function.successors(block).iter().all(|edge| self.has(edge.block)), "a successor does not exist");
        require!(function.successors(block).iter().all(|edge| edge.block != Block(0)), "an edge leads to the entry");
        let last = function.terminator(block);
        require!(function.op(last).is(Traits::TERMINATOR), "the block does not end in a terminator");

        let (mut params, mut opening) = (0, true);
        for value in function.block_insts(block) {
            let inst = function.insts[value];
            let other = std::mem::replace(&mut self.owner[value], block);
            require!(other == Block::NONE, "{value} is also in {other}");
            require!(value == last || !inst.op.is(Traits::TERMINATOR), "the terminator {value} is not last");
            match inst.op {
                Op::Phi => {
                    require!(opening && block != Block(0), "the phi {value} does not open a block after the entry")
                }
                Op::Param => {
                    require!(opening && block == Block(0), "the parameter {value} does not open the entry");
                    let declared = function.params(function.signature.params).get(params);
                    let matches = declared.is_some_and(|param| param.ty == inst.ty) && inst.args[0].0 == params as u32;
                    require!(matches, "{value} is not parameter {params} of the signature");
                    params += 1;
                }
                _ => opening = false,
            }
        }
        require!(block != Block(0) || params == function.signature.params.len(), "parameters are missing");
        Ok(())
    }

    fn inst(&self, block: Block, value: Value, incoming: &[(Block, Block)]) -> Check {
        let function = self.function;
        let (inst, operands) = (function.insts[value], function.operands(value));
        for &operand in operands {
            require!(function.is_constant(operand) || self.owner[operand] != Block::NONE, "{operand} is in no block");
            require!(function.ty(operand) != Type::VOID, "{operand} has no value");
        }
        if inst.op.is(Traits::TERMINATOR) {
            let count = function.successors(block).len();
            let right = match inst.op {
                Op::Jump => count == 1,
                Op::Branch | Op::Invoke => count == 2,
                Op::Switch => count == operands.len(),
                Op::JumpTable => count > 0,
                Op::Return | Op::Unreachable => count == 0,
                _ => true,
            };
            require!(right, "it has {count} successors");
        }
        let types = || operands.iter().map(|&operand| function.ty(operand));
        match inst.op {
            Op::Param | Op::Machine | Op::Intrinsic | Op::EffectfulIntrinsic => {}
            Op::Result => {
                let previous = function.insts[Value(value.0.saturating_sub(1))];
                let continues = matches!(
                    previous.op,
                    Op::Result | Op::Call | Op::InlineAsm | Op::Machine | Op::Intrinsic | Op::EffectfulIntrinsic
                );
                let follows = value.0 > 0 && (continues || previous.op.info().results.len() > 1);
                require!(follows, "it follows nothing that has several results");
            }
            Op::Phi => {
                require!(types().all(|ty| ty == inst.ty), "an input has another type");
                let mut names: Vec<_> = function.phi_inputs(value).map(|input| input.0).collect();
                names.sort_unstable();
                for (_, name) in incoming {
                    require!(names.binary_search(name).is_ok(), "it has no input for {name}");
                }
            }
            Op::Call => {
                let signature = function.calls[inst.table_index()].signature;
                require!(function.ty(operands[0]) == function.word, "the callee is not an address");
                require!(types().skip(1).eq(self.types(signature.params)), "the arguments do not match the signature");
                require!(
                    self.results(value).eq(self.types(signature.results)),
                    "the results do not match the signature"
                );
            }
            Op::InlineAsm => {
                let assembly = &function.assembly[inst.table_index()];
                let outputs = assembly.outputs.len();
                require!(assembly.inputs.len() == operands.len(), "the operands do not match the constraints");
                require!(outputs == self.results(value).count(), "the results do not match the constraints");
                let mut ties = assembly.inputs.iter().filter_map(|input| input.tied_to);
                require!(ties.all(|output| (output as usize) < outputs), "an input is tied to no output");
            }
            Op::Return => {
                require!(types().eq(self.types(function.signature.results)), "the values do not match the signature");
            }
            Op::Switch => {
                let ty = types().next().unwrap_or(Type::VOID);
                require!(ty.is_integer() && types().all(|case| case == ty), "the operands are not of one integer type");
                let constant = |&case: &Value| matches!(function.op(case), Op::Const | Op::WideConst);
                require!(operands[1..].iter().all(constant), "a case is not a constant");
            }
            Op::BuildVector => {
                let lanes = inst.ty.is_vector() && inst.ty.lanes() as usize == operands.len();
                require!(lanes && types().all(|ty| ty == inst.ty.lane()), "the operands are not its lanes");
            }
            Op::Shuffle => {
                require!(inst.ty.is_vector() && operands.len() == 2 + inst.ty.lanes() as usize, "a lane has no index");
                let source = function.ty(operands[0]);
                let alike = source == function.ty(operands[1]) && source.is_vector() && source.lane() == inst.ty.lane();
                require!(alike, "the vectors differ in type");
                let in_range = |index: i64| (0..2 * i64::from(source.lanes())).contains(&index);
                let picks =
                    |&pick: &Value| function.op(pick) == Op::Undef || function.as_const(pick).is_some_and(in_range);
                require!(operands[2..].iter().all(picks), "an index is not the number of a lane");
            }
            _ => self.operation(value)?,
        }
        Ok(())
    }

    fn types(&self, params: Span) -> impl Iterator<Item = Type> {
        self.function.params(params).iter().map(|param| param.ty)
    }

    fn results(&self, value: Value) -> impl Iterator<Item = Type> {
        self.function.results_of(value).map(|result| self.function.ty(result))
    }

    /// Checks an operation against its line in the list of operations.
    fn operation(&self, value: Value) -> Check {
        let function = self.function;
        let (inst, operands) = (function.insts[value], function.operands(value));
        let (op, info) = (inst.op, inst.op.info());
        require!(operands.len() == info.operands.len(), "it needs {} operands", info.operands.len());
        require!(self.results(value).count() == info.results.len(), "it has {} results", info.results.len());
        let attributes = match info.attribute {
            Some("predicate") if matches!(op, Op::Fcmp | Op::FcmpMask) => 1..=14,
            Some("predicate") if matches!(op, Op::Icmp | Op::IcmpMask) => 0..=Predicate::Sle as u8,
            Some("predicate") => Predicate::Ult as u8..=Predicate::Sle as u8,
            Some("ordering") => 0..=Ordering::SeqCst as u8,
            Some("exact" | "nonzero") => 0..=1,
            Some("picks") => 0..=u8::MAX,
            _ => 0..=63,
        };
        require!(attributes.contains(&inst.attribute), "its attribute is out of range");

        let typed = || {
            let operands = operands.iter().map(|&operand| function.ty(operand));
            info.results.iter().zip(self.results(value)).chain(info.operands.iter().zip(operands))
        };
        let bound = |variable| typed().find(|(slot, _)| **slot == variable).map(|(_, ty)| ty);
        let (t, s) = (bound(TypeSlot::T), bound(TypeSlot::S));
        let lane_by_lane = |ty: Type| t.is_some_and(|t| t.is_vector() && Type::vector(Type::I1, t.lanes()) == Some(ty));
        for (slot, ty) in typed() {
            let right = match *slot {
                TypeSlot::T => Some(ty) == t && self.allows(info.t, ty),
                TypeSlot::S => Some(ty) == s && self.allows(info.s, ty),
                TypeSlot::Word => ty == function.word,
                TypeSlot::Fixed(Type::I1) if t.is_some_and(Type::is_vector) => {
                    lane_by_lane(ty) || op == Op::Select && ty == Type::I1
                }
                TypeSlot::Fixed(fixed) => ty == fixed,
            };
            require!(right, "{ty} does not fit the operation");
        }
        let (Some(t), Some(s)) = (t, s) else { return Ok(()) };
        let related = match op {
            Op::ExtractLane | Op::LaneAt => t == s.lane(),
            Op::InsertLane | Op::WithLane | Op::VectorOf | Op::Splat => s == t.lane(),
            _ if info.t == TypeSet::Vector => t.bits() == s.bits(),
            Op::Bitcast => t != s && t.bits() == s.bits(),
            _ if t.lanes() != s.lanes() || t.is_vector() != s.is_vector() => false,
            _ if op.is(Traits::WIDENING) => t.bits() > s.bits(),
            _ => !op.is(Traits::NARROWING) || t.bits() < s.bits(),
        };
        require!(related, "it cannot make {t} of {s}");
        Ok(())
    }

    fn allows(&self, set: TypeSet, ty: Type) -> bool {
        match set {
            TypeSet::Any | TypeSet::Scalar => true,
            TypeSet::Integer => ty.lane().is_integer(),
            TypeSet::Bytes => ty.is_integer() && ty.bits().is_multiple_of(8),
            TypeSet::Float => ty.lane().is_float(),
            TypeSet::DoubleFloat => ty.is_float() && ty.bits() == 2 * self.function.word.bits(),
            TypeSet::Vector => ty.is_vector(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::GlobalId;

    const PARAM: Value = Value(0);
    const PHI: Value = Value(2);
    const SUM: Value = Value(4);
    const AGAIN: Value = Value(5);
    const LOOP: Block = Block(1);

    fn counting_loop() -> Function {
        let mut function = Function::default();
        function.reset(GlobalId(0), Type::I64);
        let one_integer = Span::append(&mut function.param_pool, [Type::I32.into()]);
        (function.signature.params, function.signature.results) = (one_integer, one_integer);
        let [entry, _, exit] = [(); 3].map(|()| function.new_block());
        function.param(Type::I32, 0);
        function.end_block(entry, Op::Jump, &[], [LOOP.into()]);
        function.begin_block(LOOP);
        function.phi(Type::I32, [(entry, PARAM), (LOOP, SUM)]);
        function.binary_const(Op::Add, PHI, 1);
        function.icmp(Predicate::Ne, SUM, PARAM);
        function.end_block(LOOP, Op::Branch, &[AGAIN], [LOOP.into(), exit.into()]);
        function.begin_block(exit);
        function.end_block(exit, Op::Return, &[SUM], []);
        function
    }

    #[test]
    fn each_fault_is_named_with_its_place() {
        verify(&counting_loop()).unwrap();
        let faults: [fn(&mut Function); 14] = [
            |function| function.operands_mut(SUM)[0] = Value(99),
            |function| function.operands_mut(SUM)[0] = AGAIN,
            |function| function.operands_mut(SUM)[0] = Value(1),
            |function| function.operands_mut(PHI)[1] = AGAIN,
            |function| function.insts[SUM].op = Op::Fadd,
            |function| function.insts[SUM].op = Op::Zext,
            |function| function.insts[SUM].op = Op::Jump,
            |function| function.insts[AGAIN].attribute = 10,
            |function| function.insts[PARAM].ty = Type::I1,
            |function| function.blocks[LOOP].phi_name = Block(7),
            |function| function.blocks[LOOP].successors.end -= 1,
            |function| function.blocks[LOOP].insts.end -= 1,
            |function| function.signature.results = Span::default(),
            |function| _ = function.new_block(),
        ];
        let messages = faults.map(|fault| {
            let mut function = counting_loop();
            fault(&mut function);
            verify(&function).unwrap_err().to_string()
        });
        insta::assert_snapshot!(format!("{}\n{}", counting_loop().display(None), messages.join("\n")));
    }
}
