//! Calls that may unwind into the function, and the places that they unwind to.

use super::call::Callee;
use super::{Block, FunctionBuilder, Value};
use crate::api::{DataId, FunctionId, Signature, Stamp, require};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{self, Clause, Op, Tail};

/// A block that only exceptions and panics lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LandingPad(Block);

/// The types that pass a [`Catch::AllBut`], as a C++ exception specification lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Filter {
    function: Stamp,
    allowed: Span,
}

/// One reason for an exception to stop at a [`LandingPad`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Catch {
    /// It has the type with this descriptor, such as a C++ `type_info`.
    Type(DataId),
    /// It has any type.
    All,
    /// It has none of the [filter](FunctionBuilder::filter)'s types. The selector is some negative number.
    AllBut(Filter),
    /// It passes through, and the code will [resume](FunctionBuilder::resume) it.
    Cleanup,
}

/// # Exceptions
///
/// Exceptions and panics pass through a function that makes plain calls. These operations let it clean up or catch, as
/// the Itanium C++ ABI has it.
impl FunctionBuilder<'_> {
    /// A new landing pad, to be filled later.
    #[track_caller]
    pub fn landing_pad(&mut self) -> LandingPad {
        LandingPad(self.block())
    }

    /// [`Self::call`], which goes to `pad` if the callee unwinds. Otherwise the block goes on.
    #[track_caller]
    pub fn invoke(&mut self, function: FunctionId, arguments: &[Value], pad: LandingPad) -> Value {
        self.compute("invoke", |this| this.unwinding_call(Callee::Function(function), arguments, pad))
    }

    /// The same for the function at an address.
    #[track_caller]
    pub fn invoke_indirect(
        &mut self,
        signature: &Signature,
        address: Value,
        arguments: &[Value],
        pad: LandingPad,
    ) -> Value {
        self.compute("invoke_indirect", |this| this.unwinding_call(Callee::Address(signature, address), arguments, pad))
    }

    /// Begins to fill a landing pad. Gives the exception, and the [selector](Self::selector) of the first of `catches`
    /// that applies. All pads of a function have one `personality`, such as `__gcc_personality_v0` for cleanups or
    /// `__gxx_personality_v0` for C++.
    #[track_caller]
    pub fn switch_to_landing_pad(
        &mut self,
        pad: LandingPad,
        personality: FunctionId,
        catches: &[Catch],
    ) -> (Value, Value) {
        self.switch_to(pad.0);
        let exception = self.compute("switch_to_landing_pad", |this| {
            require!(!catches.is_empty(), "a landing pad needs something to catch");
            let routine = this.take_symbol(personality.into())?;
            let first = *this.work.function.exceptions.personality.get_or_insert(routine);
            require!(first == routine, "another landing pad has another personality");
            let clauses = catches.iter().map(|&catch| this.clause(catch)).collect::<Result<Vec<_>>>()?;
            Ok(this.work.function.landing_pad(this.current, clauses))
        });
        (exception, self.compute("switch_to_landing_pad", |_| Ok(exception.id.result(1))))
    }

    /// A filter of the types with these descriptors, for this function's landing pads.
    #[track_caller]
    pub fn filter(&mut self, descriptors: &[DataId]) -> Filter {
        let allowed = self.attempt("filter", |this| {
            let selectors = descriptors.iter().map(|&one| this.selector_of(one)).collect::<Result<Vec<_>>>()?;
            Ok(Span::append(&mut this.work.function.exceptions.allowed, selectors))
        });
        Filter { function: self.stamp, allowed: allowed.unwrap_or_default() }
    }

    /// The number by which this function's landing pads report `catch`, which is no filter. It has the pointer type.
    #[track_caller]
    pub fn selector(&mut self, catch: Catch) -> Value {
        self.provide("selector", |this| {
            let selector = match this.clause(catch)? {
                Clause::Catch(selector) => selector,
                Clause::Cleanup => 0,
                Clause::Filter(_) => return Err(Error::invalid("of a filter's selector only the sign is known")),
            };
            Ok(this.work.function.constant(this.machine.word, selector.into()))
        })
    }

    /// Lets an exception that a landing pad gave go on unwinding. It ends the block.
    #[track_caller]
    pub fn resume(&mut self, exception: Value) {
        self.on_words(Op::Resume, &[exception]);
        self.unreachable();
    }

    fn unwinding_call(&mut self, callee: Callee<'_>, arguments: &[Value], pad: LandingPad) -> Result<ir::Value> {
        self.make_call(callee, arguments, Tail::Never, Some(self.take_block(pad.0)?))
    }

    fn clause(&mut self, catch: Catch) -> Result<Clause> {
        Ok(match catch {
            Catch::Type(descriptor) => Clause::Catch(self.selector_of(descriptor)?),
            Catch::All => Clause::Catch(self.work.function.exceptions.selector(None)),
            Catch::AllBut(Filter { function, allowed }) => {
                let is_listed = self.work.function.exceptions.allowed.get(allowed.range()).is_some();
                require!(function == self.stamp && is_listed, "a filter belongs to another function");
                Clause::Filter(allowed)
            }
            Catch::Cleanup => Clause::Cleanup,
        })
    }

    fn selector_of(&mut self, descriptor: DataId) -> Result<u32> {
        let id = self.take_symbol(descriptor.into())?;
        require!(self.module.ir.globals[id].thread_local.is_none(), "a thread-local has no one address");
        Ok(self.work.function.exceptions.selector(Some(id)))
    }
}
