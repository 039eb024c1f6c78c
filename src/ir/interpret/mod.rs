//! A reference interpreter: what the IR means, written for plainness and not for speed.
//!
//! A verified function and its arguments go in, and its results come out. A lane whose value the IR leaves open is
//! undefined, and so is whatever is computed from it. Undefined behaviour stops the run.

mod float;
mod integer;
mod memory;
#[cfg(test)]
mod tests;
mod vector;

pub use memory::Memory;
pub use num_bigint::BigUint;

use super::{Block, Function, Inst, Op, Param, SlotId, Symbol, Traits, Type, TypeSet, Value};
use crate::index::IdVec;
use integer::{low_bits, word};

/// The bits of a scalar, or `None` if they are undefined.
pub type Lane = Option<BigUint>;
/// A value. A scalar has one lane.
pub type Datum = Vec<Lane>;

/// Why a function did not return.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("undefined behaviour: {0}")]
    Undefined(&'static str),
    #[error("a trap")]
    Trap,
    #[error("too many steps")]
    OutOfFuel,
    #[error("`{}` has no meaning without a machine", .0.info().name)]
    NeedsMachine(Op),
}

/// A call that the interpreted function makes.
pub struct Call<'a> {
    pub callee: Symbol,
    pub params: &'a [Param],
    pub arguments: &'a [Datum],
    pub results: &'a [Param],
}

/// Carries out calls, and gives their results.
pub type Host<'a> = dyn FnMut(&mut Interpreter, Call<'_>) -> Result<Vec<Datum>, Stop> + 'a;

pub struct Interpreter {
    pub memory: Memory,
    /// The addresses of symbols. One that is missing gets an address with no bytes behind it.
    pub symbols: Vec<(Symbol, u64)>,
    /// How many more instructions may run.
    pub fuel: u64,
}

impl Default for Interpreter {
    fn default() -> Self {
        Self { memory: Memory::default(), symbols: Vec::new(), fuel: 10_000_000 }
    }
}

struct Frame<'a> {
    function: &'a Function,
    /// A value that is not computed yet has no lanes.
    values: IdVec<Value, Datum>,
    slots: IdVec<SlotId, u64>,
}

impl Interpreter {
    /// Runs a function that makes no calls.
    pub fn run(&mut self, function: &Function, arguments: &[Datum]) -> Result<Vec<Datum>, Stop> {
        self.run_with(function, arguments, &mut |_, _| Err(Stop::NeedsMachine(Op::Call)))
    }

    pub fn run_with(
        &mut self,
        function: &Function,
        arguments: &[Datum],
        host: &mut Host<'_>,
    ) -> Result<Vec<Datum>, Stop> {
        let mut frame = Frame { function, values: IdVec::default(), slots: IdVec::default() };
        frame.slots.extend(function.slots.iter().map(|slot| self.memory.allocate(slot.size, slot.align_log2)));
        for inst in function.insts.iter() {
            let datum = if inst.op.is(Traits::CONSTANT) { self.constant(&frame, inst) } else { Datum::new() };
            frame.values.push(datum);
        }
        let mut block = Block(0);
        loop {
            for value in function.block_insts(block) {
                let inst = function.insts[value];
                self.fuel = self.fuel.checked_sub(1).ok_or(Stop::OutOfFuel)?;
                let results = match inst.op {
                    Op::Phi | Op::Result => continue,
                    Op::Param => vec![arguments[inst.args[0].0 as usize].clone()],
                    Op::Return => return frame.operands(value),
                    op if op.is(Traits::TERMINATOR) => {
                        block = frame.leave(block)?;
                        break;
                    }
                    _ => self.execute(function, value, &frame.operands(value)?, host)?,
                };
                function.results_of(value).zip(results).for_each(|(result, datum)| frame.values[result] = datum);
            }
        }
    }

    fn constant(&mut self, frame: &Frame<'_>, inst: &Inst) -> Datum {
        let bits = match inst.op {
            Op::Const | Op::Fconst => inst.bits() as u64,
            Op::WideConst => {
                let words = frame.function.word_pool[inst.list().range()].iter();
                let whole = [Some(words.rfold(BigUint::ZERO, |upper, &word| (upper << 64u8) + word))];
                return regroup(&whole, inst.ty.bits(), inst.ty.lane().bits(), inst.ty.lanes());
            }
            Op::Symbol | Op::TlsSymbol => {
                self.address_of(frame.function.resolve(inst.symbol())).wrapping_add_signed(inst.offset().into())
            }
            Op::Slot => frame.slots[inst.slot()].wrapping_add_signed(inst.offset().into()),
            Op::BlockAddress => inst.args[0].0.into(),
            _ => return undefined(inst.ty),
        };
        vec![Some(inst.ty.unsigned(bits as i64).into())]
    }

    fn address_of(&mut self, symbol: Symbol) -> u64 {
        self.symbols.iter().find(|known| known.0 == symbol).map(|known| known.1).unwrap_or_else(|| {
            let address = self.memory.allocate(0, 4);
            self.symbols.push((symbol, address));
            address
        })
    }

    fn execute(
        &mut self,
        function: &Function,
        value: Value,
        operands: &[Datum],
        host: &mut Host<'_>,
    ) -> Result<Vec<Datum>, Stop> {
        let inst = function.insts[value];
        let types: Vec<Type> = function.operands(value).iter().map(|&operand| function.ty(operand)).collect();
        match inst.op {
            Op::Call => {
                let (address, signature) = (address(&operands[0])?, function.calls[inst.table_index()].signature);
                let callee = self.symbols.iter().find(|known| known.1 == address);
                let callee = callee.ok_or(Stop::Undefined("a call to no function"))?.0;
                let (params, results) = (function.params(signature.params), function.params(signature.results));
                host(self, Call { callee, params, arguments: &operands[1..], results })
            }
            Op::InlineAsm if !function.assembly[inst.table_index()].has_code() => {
                let inputs = &function.assembly[inst.table_index()].inputs;
                let output = |(n, result)| match inputs.iter().position(|input| input.tied_to == Some(n)) {
                    Some(input) => operands[input].clone(),
                    None => undefined(function.ty(result)),
                };
                Ok((0..).zip(function.results_of(value)).map(output).collect())
            }
            Op::Intrinsic | Op::EffectfulIntrinsic => Err(Stop::NeedsMachine(inst.op)),
            Op::Trap | Op::DebugTrap => Err(Stop::Trap),
            Op::LifetimeStart | Op::LifetimeEnd | Op::Prefetch | Op::Fence | Op::StackRestore => Ok(Vec::new()),
            Op::StackSave => Ok(vec![undefined(inst.ty)]),
            op if op.is(Traits::READING.with(Traits::EFFECTFUL)) => self.memory.execute(inst, &types, operands),
            _ => compute(inst, &types, operands),
        }
    }
}

impl Frame<'_> {
    fn get(&self, value: Value) -> Result<Datum, Stop> {
        Some(self.values[value].clone())
            .filter(|lanes| !lanes.is_empty())
            .ok_or(Stop::Undefined("a use before its definition"))
    }

    fn operands(&self, value: Value) -> Result<Vec<Datum>, Stop> {
        self.function.operands(value).iter().map(|&operand| self.get(operand)).collect()
    }

    /// Follows the terminator of `block`, and sets the phis of the block that it reaches.
    fn leave(&mut self, block: Block) -> Result<Block, Stop> {
        let function = self.function;
        let (terminator, successors) = (function.terminator(block), function.successors(block));
        let operands = self.operands(terminator)?;
        if operands.first().is_some_and(|selector| selector[0].is_none()) {
            return Err(Stop::Undefined("a branch on an undefined value"));
        }
        let selector = || operands[0][0].as_ref().map_or(0, word);
        let edge = match function.op(terminator) {
            Op::Jump | Op::Invoke => successors.first(),
            Op::Branch => successors.get(usize::from(selector() == 0)),
            Op::Switch => successors.get((1..operands.len()).find(|&case| operands[case] == operands[0]).unwrap_or(0)),
            Op::JumpTable => successors.get(selector() as usize),
            Op::IndirectBranch => successors.iter().find(|edge| u64::from(edge.block.0) == selector()),
            _ => None,
        };
        let next = edge.ok_or(Stop::Undefined("a block with nowhere to go"))?.block;
        let mut inputs = Vec::new();
        for phi in function.block_insts(next).take_while(|&value| function.op(value) == Op::Phi) {
            let input = function.phi_inputs(phi).find(|input| input.0 == function.blocks[block].phi_name);
            inputs.push((phi, self.get(input.ok_or(Stop::Undefined("a phi without an input"))?.1)?));
        }
        inputs.into_iter().for_each(|(phi, datum)| self.values[phi] = datum);
        Ok(next)
    }
}

fn undefined(ty: Type) -> Datum {
    vec![None; ty.lanes() as usize]
}

fn address(datum: &Datum) -> Result<u64, Stop> {
    datum[0].as_ref().map(word).ok_or(Stop::Undefined("an undefined address or size"))
}

/// The results of an operation that touches no memory.
fn compute(inst: Inst, types: &[Type], operands: &[Datum]) -> Result<Vec<Datum>, Stop> {
    let index = |lane: &Lane| lane.as_ref().map(|index| word(index) as usize);
    let datum = match (inst.op, operands) {
        (Op::BuildVector, _) => operands.concat(),
        (Op::ExtractLane, [vector, place]) => vec![index(&place[0]).and_then(|place| vector.get(place)?.clone())],
        (Op::InsertLane, [vector, lane, place]) => match index(&place[0]).filter(|&place| place < vector.len()) {
            Some(place) => [&vector[..place], lane, &vector[place + 1..]].concat(),
            None => undefined(inst.ty),
        },
        (Op::Shuffle, [a, b, picks @ ..]) => {
            picks.iter().map(|pick| a.iter().chain(b).nth(index(&pick[0])?)?.clone()).collect()
        }
        (Op::Bitcast, [a]) => regroup(a, types[0].lane().bits(), inst.ty.lane().bits(), inst.ty.lanes()),
        (op, _) if op.info().name.ends_with("_wide") => return double_word(inst, types, operands),
        (Op::JoinFloat, _) => regroup(&operands.concat(), types[0].bits(), inst.ty.bits(), 1),
        (Op::SplitFloat, [a]) => return Ok(halves(a, inst.ty)),
        (Op::Udivrem | Op::Sdivrem, _) => {
            let parts = if inst.op == Op::Udivrem { [Op::Udiv, Op::Urem] } else { [Op::Sdiv, Op::Srem] };
            return parts.map(|op| Ok(compute(Inst { op, ..inst }, types, operands)?.concat())).into_iter().collect();
        }
        (op, []) => return Err(Stop::NeedsMachine(op)),
        (op, _) if [op.info().t, op.info().s].contains(&TypeSet::Vector) => vector::compute(inst, types[0], operands)?,
        _ => {
            let lane = |place: usize| {
                let lanes: Vec<&Lane> = operands.iter().map(|datum| datum.get(place).unwrap_or(&datum[0])).collect();
                scalar(Inst { ty: inst.ty.lane(), ..inst }, types[0].lane(), &lanes)
            };
            (0..inst.ty.lanes() as usize).map(lane).collect::<Result<_, _>>()?
        }
    };
    Ok(vec![datum])
}

/// An operation on scalars, of which the first has type `source`.
fn scalar(inst: Inst, source: Type, lanes: &[&Lane]) -> Result<Lane, Stop> {
    let defined: Option<Vec<&BigUint>> = lanes.iter().map(|lane| lane.as_ref()).collect();
    match (inst.op, defined) {
        // Any value will do for an undefined one, and zero would hide mistakes.
        (Op::Copy, _) => {
            Ok(lanes[0].clone().or_else(|| Some(low_bits(&0xA5A5_A5A5_A5A5_A5A5u64.into(), source.bits()))))
        }
        (Op::Select, _) => Ok(lanes[0].as_ref().and_then(|holds| lanes[2 - word(holds) as usize].clone())),
        (Op::Udiv | Op::Sdiv | Op::Urem | Op::Srem, _) if lanes[1].as_ref().is_none_or(|by| by.bits() == 0) => {
            Err(Stop::Undefined("division by zero"))
        }
        (_, None) => Ok(None),
        (_, Some(operands)) if source.is_float() || inst.ty.is_float() => float::compute(inst, source, &operands),
        (_, Some(operands)) => integer::compute(inst, source, &operands),
    }
}

/// A `_wide` operation, as the plain one on integers of two words.
fn double_word(inst: Inst, types: &[Type], operands: &[Datum]) -> Result<Vec<Datum>, Stop> {
    let name = inst.op.info().name.trim_end_matches("_wide");
    let op = Op::ALL.into_iter().find(|op| op.info().name == name).unwrap_or(Op::Mul);
    let word = if types[0].is_float() { inst.ty } else { types[0] };
    let double = if word == Type::I32 { Type::I64 } else { Type::I128 };
    let widen = |op, datum: &Datum| scalar(Inst { op, ty: double, ..inst }, word, &[&datum[0]]);
    let join = |words: &[Datum]| match words {
        [amount] => widen(Op::Zext, amount),
        _ => Ok(regroup(&words.concat(), word.bits(), double.bits(), 1).remove(0)),
    };
    let (source, lanes): (Type, Result<Vec<Lane>, Stop>) = match inst.op {
        Op::UmulWide => (double, operands.iter().map(|factor| widen(Op::Zext, factor)).collect()),
        Op::SmulWide => (double, operands.iter().map(|factor| widen(Op::Sext, factor)).collect()),
        Op::FptosiWide | Op::FptouiWide => (types[0], Ok(operands[0].clone())),
        _ => (double, operands.chunks(2).map(join).collect()),
    };
    let splits = inst.op.info().results.len() == 2;
    let plain = Inst { op, ty: if splits { double } else { inst.ty }, ..inst };
    let result = vec![scalar(plain, source, &lanes?.iter().collect::<Vec<_>>())?];
    Ok(if splits { halves(&result, word) } else { vec![result] })
}

fn halves(whole: &[Lane], word: Type) -> Vec<Datum> {
    regroup(whole, 2 * word.bits(), word.bits(), 2).into_iter().map(|half| vec![half]).collect()
}

/// The same bits, followed by zeros, as `count` lanes of `to` bits. A lane is undefined if any of its bits is.
pub fn regroup(lanes: &[Lane], from: u32, to: u32, count: u32) -> Datum {
    let lane = |place: u32| {
        let (start, first) = (place * to, place * to / from);
        let overlapping = lanes.iter().take((start + to).div_ceil(from) as usize).skip(first as usize);
        let bits = overlapping.rev().try_fold(BigUint::ZERO, |upper, lane| Some((upper << from) + lane.as_ref()?))?;
        Some(low_bits(&(bits >> (start - first * from)), to))
    };
    (0..count).map(lane).collect()
}
