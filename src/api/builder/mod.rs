//! The function builder. Calls go in, and a well-formed IR function comes out, or the first misuse.
//!
//! Blocks are filled one at a time, so each is one run of the draft. Every operation checks its operands as it is
//! made. What needs the whole function waits for `finish`: that every block is ended, that each value which crosses
//! blocks is defined on all paths, and the phis for [`variables`].

mod arithmetic;
mod call;
mod constants;
mod control;
mod exceptions;
mod frontier;
mod memory;
mod special;
mod variables;
mod vector;

use std::cell::Cell;
use std::fmt;
use std::panic::Location;

pub use exceptions::{Catch, Filter, LandingPad};
pub use memory::AtomicOperation;

use self::variables::Variables;
use super::abi::Pieces;
use super::{Module, Place, Stamp, blame, require};
use crate::analyze::{Analyzer, Cfg, Node};
use crate::error::{Error, Result};
use crate::index::IdVec;
use crate::ir::{self, Function, GlobalId, Op, Successor, Type};
use crate::target::{FormId, Machine};

/// The most values and operands of one function.
const MAX_VALUES: usize = 1 << 24;
/// The least size of the guard below a stack.
const PROBE_INTERVAL: u32 = 4096;
const ENTRY: ir::Block = ir::Block(0);

/// The result of an operation. It can be used wherever every path has passed that operation; a constant anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    function: Stamp,
    id: ir::Value,
    /// The block that must come before each use.
    home: ir::Block,
    ty: Type,
}

impl Value {
    /// What a failed operation gives.
    const FAILED: Self = Self { function: Stamp::NONE, id: ir::Value::NONE, home: ENTRY, ty: Type::VOID };

    /// The value's type.
    pub fn ty(self) -> Type {
        self.ty
    }
}

/// A value, or a number that becomes a constant of the type that is needed, as in `f.add(x, 1)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    /// A value.
    Value(Value),
    /// An integer, for each lane.
    Integer(i64),
    /// An `f32` or `f64`, for each lane.
    Float(f64),
}

/// A basic block: operations that run one after another, and a last one that says where to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    function: Stamp,
    id: ir::Block,
}

/// A mutable variable. It has no address, and costs no more than the values that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    function: Stamp,
    index: u32,
}

/// Builds one function, starting in its entry block.
///
/// No operation returns an error. The first misuse is kept, with the line of the call, and [`Self::finish`] returns
/// it. Operations on integers and floats also work on vectors of them, lane by lane. An address is an integer of the
/// target's [pointer type](crate::Target::pointer_type), and a condition is a [`Type::I1`].
///
/// ```
/// use frazil::{Jit, Linkage, Module, Predicate, Signature, Target, Type};
///
/// type Factorial = extern "C" fn(u64) -> u64;
/// let mut module = Module::new(&Target::host()?);
/// let factorial = module.declare_function("factorial", &Signature::of::<Factorial>(), Linkage::Export)?;
///
/// let mut f = module.define_function(factorial)?;
/// let (count, product) = (f.variable(Type::I64), f.variable(Type::I64));
/// let (test, body, exit) = (f.block(), f.block(), f.block());
/// let argument = f.param(0);
/// f.set(count, argument);
/// f.set(product, 1);
/// f.jump(test);
///
/// f.switch_to(test);
/// let left = f.get(count);
/// let goes_on = f.icmp(Predicate::Ugt, left, 1);
/// f.branch(goes_on, body, exit);
///
/// f.switch_to(body);
/// let so_far = f.get(product);
/// let (larger, fewer) = (f.mul(so_far, left), f.sub(left, 1));
/// f.set(product, larger);
/// f.set(count, fewer);
/// f.jump(test);
///
/// f.switch_to(exit);
/// let result = f.get(product);
/// f.ret(&[result]);
/// f.finish()?;
///
/// let jit = Jit::new();
/// jit.add(&module)?;
/// // SAFETY: the code is sound, and is not called after `jit` is dropped.
/// let factorial = unsafe { jit.function::<Factorial>("factorial") }?;
/// assert_eq!(factorial(20), 2_432_902_008_176_640_000);
/// # Ok::<(), frazil::Error>(())
/// ```
#[must_use = "the function is defined only by `finish`"]
pub struct FunctionBuilder<'m> {
    module: &'m mut Module,
    /// The module's stamp, in case the caller puts another in its place.
    owner: Stamp,
    machine: &'static Machine,
    stamp: Stamp,
    work: Box<Workspace>,
    /// The block being filled. `Block::NONE` between blocks, and after a misuse.
    current: ir::Block,
    /// The call being served.
    place: Place,
    fault: Option<Error>,
}

/// What is kept from one function to the next.
#[derive(Default)]
struct Workspace {
    function: Function,
    params: Vec<ir::Value>,
    /// How the function's result travels if it is a struct.
    result: Option<Pieces>,
    /// For each block, where it was made, or where it was begun.
    places: IdVec<ir::Block, Option<Place>>,
    /// The blocks in the order in which they were begun.
    order: Vec<ir::Block>,
    /// Each use of a value outside its block: the value's block, the user's, and the call.
    crossings: Vec<(ir::Block, ir::Block, Place)>,
    operands: Vec<ir::Value>,
    variables: Variables,
    analyzer: Analyzer,
    cfg: Cfg,
}

thread_local! {
    static SPARE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

impl<'m> FunctionBuilder<'m> {
    pub(super) fn new(module: &'m mut Module, id: GlobalId, place: Place) -> Result<Self> {
        let (machine, mut work) =
            (module.target.machine(), SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default());
        work.function.reset(id, machine.word);
        work.function.attributes.no_unwind_table = !module.target.0.unwind_tables;
        work.function.attributes.probe_interval = (machine.hooks.probe_stack != FormId::NONE).then_some(PROBE_INTERVAL);
        work.params.clear();
        work.places.clear();
        work.order.clear();
        work.crossings.clear();
        work.variables.clear();
        let (owner, stamp) = (module.stamp, Stamp::new());
        let mut builder = Self { module, owner, machine, stamp, work, current: ir::Block::NONE, place, fault: None };
        let entry = builder.new_block();
        builder.begin(entry);
        builder.receive_params().map_err(|error| blame(builder.module.within(error, id), place))?;
        Ok(builder)
    }

    /// The module, to declare and define other things while this function is being built.
    pub fn module(&mut self) -> &mut Module {
        self.module
    }

    /// The integer type of addresses and sizes.
    pub fn pointer_type(&self) -> Type {
        self.machine.word
    }

    /// Checks the function and defines it.
    ///
    /// # Errors
    /// The first misuse of the builder, such as a type that does not fit, a block that is not ended, or a value that
    /// is another function's or is not defined on every path to its use. The function then stays undefined.
    #[track_caller]
    pub fn finish(mut self) -> Result<()> {
        self.place = Location::caller();
        let id = self.work.function.id;
        if self.module.stamp != self.owner {
            return Err(blame(Error::invalid("the builder's module has been exchanged for another"), self.place));
        }
        let result = self.fault.take().map_or_else(|| self.complete(), Err);
        let result = result.map_err(|error| blame(self.module.within(error, id), self.place));
        if result.is_ok() {
            let item = &mut self.module.items[id];
            (item.body, item.is_defined) = (Some(Box::new(self.work.function.clone())), true);
        }
        // A thread that is ending has no next function.
        let _ = SPARE.try_with(|spare| spare.set(Some(self.work)));
        result
    }

    fn complete(&mut self) -> Result<()> {
        let Workspace { function, places, order, crossings, variables, analyzer, cfg, .. } = &mut *self.work;
        require!(!self.module.items[function.id].is_defined, "it is defined already");
        if let Some(open) = function.blocks.ids().find(|&block| function.blocks[block].insts.is_empty()) {
            let fault = Error::invalid(format_args!("block {open} does not end in a jump, a branch or a return"));
            return Err(blame(fault, places[open].unwrap_or(self.place)));
        }
        if function.insts.len() + function.operand_pool.len() > MAX_VALUES {
            return Err(Error::unsupported(format_args!("more than {MAX_VALUES} values and operands")));
        }
        if function.blocks.len() == 1 {
            return Ok(());
        }
        let dominators = analyzer.find_dominators(function, cfg)?;
        for &(home, user, place) in &*crossings {
            let (from, to) = (cfg.node_of.get(home.0 as usize).copied().unwrap_or(Node::NONE), cfg.node_of[user]);
            if to != Node::NONE && (from == Node::NONE || !dominators.dominates(from, to)) {
                let fault =
                    format_args!("in block {user}: a value of block {home} is used, which not every path passes");
                return Err(blame(Error::invalid(fault), place));
            }
        }
        variables.resolve(function, order, cfg, dominators)
    }

    /// Serves a call that needs no open block. After a misuse it does nothing.
    #[inline]
    #[track_caller]
    fn attempt<T>(&mut self, name: &str, act: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        if self.fault.is_some() {
            return None;
        }
        self.place = Location::caller();
        act(self).map_err(|error| self.fail(name, error)).ok()
    }

    #[cold]
    fn fail(&mut self, name: &str, error: Error) {
        let error = match std::mem::replace(&mut self.current, ir::Block::NONE) {
            ir::Block::NONE => error.prefixed(format_args!("`{name}`")),
            block => error.prefixed(format_args!("`{name}` in block {block}")),
        };
        self.fault = Some(blame(error, self.place));
    }

    /// Serves a call that adds to the current block.
    #[inline]
    #[track_caller]
    fn append<T>(&mut self, name: &str, act: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        self.attempt(name, |this| {
            require!(this.current != ir::Block::NONE, "the block has ended, and no other is begun");
            act(this)
        })
    }

    /// Serves a call that computes a value in the current block.
    #[inline]
    #[track_caller]
    fn compute(&mut self, name: &str, act: impl FnOnce(&mut Self) -> Result<ir::Value>) -> Value {
        self.append(name, act).map_or(Value::FAILED, |id| self.handle(id, self.current))
    }

    /// Serves a call whose value can be used in every block.
    #[inline]
    #[track_caller]
    fn provide(&mut self, name: &str, act: impl FnOnce(&mut Self) -> Result<ir::Value>) -> Value {
        self.attempt(name, act).map_or(Value::FAILED, |id| self.handle(id, ENTRY))
    }

    #[inline]
    fn handle(&self, id: ir::Value, home: ir::Block) -> Value {
        Value { function: self.stamp, id, home, ty: self.work.function.ty(id) }
    }

    /// Accepts a value as an operand in the current block.
    #[inline]
    fn take(&mut self, value: Value) -> Result<ir::Value> {
        let is_own = value.function == self.stamp && (value.id.0 as usize) < self.work.function.insts.len();
        require!(is_own, "a value belongs to another function");
        require!(value.ty != Type::VOID, "an operand is a call that has no result");
        if value.home != ENTRY && value.home != self.current {
            let crossings = &mut self.work.crossings;
            if crossings.last().is_none_or(|last| (last.0, last.1) != (value.home, self.current)) {
                crossings.push((value.home, self.current, self.place));
            }
        }
        Ok(value.id)
    }

    /// Accepts an operand that must have type `ty`.
    #[inline]
    fn take_as(&mut self, operand: impl Into<Operand>, ty: Type) -> Result<ir::Value> {
        match operand.into() {
            Operand::Value(value) => {
                let id = self.take(value)?;
                require!(value.ty == ty, "expected {ty}, found {}", value.ty);
                Ok(id)
            }
            Operand::Integer(number) if !ty.is_vector() => self.integer(ty, number),
            number => self.number(ty, number),
        }
    }

    #[inline]
    fn take_word(&mut self, operand: impl Into<Operand>) -> Result<ir::Value> {
        self.take_as(operand, self.machine.word)
    }

    #[inline]
    fn take_block(&self, block: Block) -> Result<ir::Block> {
        let is_own = block.function == self.stamp && (block.id.0 as usize) < self.work.function.blocks.len();
        require!(is_own, "a block belongs to another function");
        Ok(block.id)
    }

    #[inline]
    fn take_symbol(&self, symbol: super::Symbol) -> Result<GlobalId> {
        require!(self.module.stamp == self.owner, "the builder's module has been exchanged for another");
        self.module.find(symbol)
    }

    /// Appends an operation whose operands have been checked.
    #[inline]
    fn push(&mut self, op: Op, attribute: u8, ty: Type, operands: &[ir::Value]) -> Result<ir::Value> {
        Ok(self.work.function.operation(op, attribute, ty, operands))
    }

    fn new_block(&mut self) -> ir::Block {
        self.work.places.push(Some(self.place));
        self.work.function.new_block()
    }

    fn begin(&mut self, block: ir::Block) {
        self.work.function.begin_block(block);
        self.work.places[block] = Some(self.place);
        self.work.order.push(block);
        self.current = block;
    }

    #[inline]
    fn end(&mut self, op: Op, operands: &[ir::Value], successors: impl IntoIterator<Item = Successor>) -> Result<()> {
        let block = std::mem::replace(&mut self.current, ir::Block::NONE);
        self.work.function.end_block(block, op, operands, successors);
        self.work.variables.end_block(block);
        Ok(())
    }
}

impl fmt::Debug for FunctionBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FunctionBuilder")
            .field("block", &self.current)
            .field("fault", &self.fault)
            .finish_non_exhaustive()
    }
}
