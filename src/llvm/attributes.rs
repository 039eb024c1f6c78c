//! Attributes, digested into what the back end acts on. Both readers supply them by their names in text.
//!
//! An attribute that only informs an optimizer is dropped. One that changes what code must do is kept or refused: see
//! [`screening`](super::screening).

use std::sync::Arc;

use super::layout::align_log2;
use super::screening::{UNKNOWN_ATTRIBUTE, refuses_attribute};
use super::types::TypeId;
use crate::error::{Error, Result};
use crate::ir::{Attributes, FramePointer, Passing};

/// The size of a guard page, unless `stack-probe-size` says otherwise.
const PAGE_BYTES: u32 = 4096;
const REFUSED_ON_PARAMETERS: [&str; 6] =
    [UNKNOWN_ATTRIBUTE, "inalloca", "preallocated", "swiftasync", "swifterror", "swiftself"];

/// What follows an attribute's name.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    None,
    Number(u64),
    Type(TypeId),
    Text(&'a [u8]),
}

/// When a function has a stack protector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    #[default]
    Never,
    /// If a store could run past the end of its stack memory.
    IfExposed,
    Always,
}

#[derive(Clone, Debug, Default)]
pub struct FunctionAttributes {
    pub protection: Protection,
    pub cold: bool,
    pub returns_twice: bool,
    pub no_tail_calls: bool,
    /// On a call or a declaration: it is not the C library's. On a definition: some of those that it calls are not.
    pub no_builtins: bool,
    /// The function may use the constrained float intrinsics.
    pub is_strict: bool,
    /// The function first calls `mcount`, for `gprof`.
    pub counts_calls: bool,
    no_unwind: bool,
    unwind_table: bool,
    probes_stack: bool,
    probe_size: Option<u32>,
    /// The function's address is not checked when it is called: `nocf_check`.
    pub untracked: bool,
    /// A trap is to call a function instead.
    traps_by_call: bool,
    /// The function may change every register. A definition is free to save some all the same.
    saves_no_registers: bool,
    refused: Option<Arc<str>>,
    kept: Attributes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParamAttributes {
    pub passing: Passing,
    pub in_register: bool,
    pub align_log2: Option<u8>,
    pub stack_align_log2: Option<u8>,
    /// The type of a `byval` parameter.
    pub pointee: Option<TypeId>,
    /// An index in [`REFUSED_ON_PARAMETERS`].
    refused: Option<u8>,
}

/// The attributes of a function or a call.
#[derive(Clone, Debug, Default)]
pub struct AttributeList {
    pub function: FunctionAttributes,
    pub result: ParamAttributes,
    /// The parameters that have any, by position, in order.
    pub params: Vec<(u32, ParamAttributes)>,
}

fn refusal(name: &str) -> Error {
    Error::unsupported(format_args!("the `{name}` attribute"))
}

impl FunctionAttributes {
    pub fn apply(&mut self, name: &[u8], argument: Argument<'_>) {
        let text = if let Argument::Text(text) = argument { text } else { b"" };
        let shared = || Some(Arc::from(String::from_utf8_lossy(text)));
        match name {
            b"cold" => self.cold = true,
            b"returns_twice" => self.returns_twice = true,
            b"disable-tail-calls" => self.no_tail_calls = text == b"true",
            b"ssp" | b"sspstrong" => self.protection = self.protection.max(Protection::IfExposed),
            b"sspreq" => self.protection = Protection::Always,
            b"nounwind" => self.no_unwind = true,
            b"uwtable" => self.unwind_table = true,
            b"naked" => self.kept.is_naked = true,
            b"noredzone" => self.kept.no_red_zone = true,
            b"optsize" | b"minsize" => self.kept.optimize_size = true,
            b"alignstack" if matches!(argument, Argument::Number(17..)) => self.refuse(name),
            b"alignstack" | b"stackrealign" => self.kept.realign_stack = true,
            b"probe-stack" if matches!(text, b"inline-asm" | b"__rust_probestack") => self.probes_stack = true,
            b"probe-stack" => self.refuse(name),
            b"stack-probe-size" => match str::from_utf8(text).ok().and_then(|text| text.parse::<u64>().ok()) {
                Some(size) => self.probe_size = Some(1 << size.clamp(16, 1 << 16).ilog2()),
                None => self.refuse(name),
            },
            b"target-cpu" => self.kept.cpu = shared(),
            b"target-features" => self.kept.features = shared(),
            b"frame-pointer" => {
                self.kept.frame_pointer = match text {
                    b"none" => FramePointer::None,
                    b"non-leaf" | b"non-leaf-no-reserve" => FramePointer::NonLeaf,
                    _ => FramePointer::All,
                }
            }
            b"instrument-function-entry-inlined" if text == b"mcount" => self.counts_calls = true,
            b"nocf_check" => self.untracked = true,
            b"no-jump-tables" => self.kept.no_jump_tables = text == b"true",
            b"noimplicitfloat" => self.kept.no_implicit_float = true,
            b"strictfp" => self.is_strict = true,
            b"trap-func-name" => self.traps_by_call = !text.is_empty(),
            b"no_callee_saved_registers" => self.saves_no_registers = true,
            _ if name == b"nobuiltin" || name.starts_with(b"no-builtin") => self.no_builtins = true,
            _ if refuses_attribute(name, text) => self.refuse(name),
            _ => {}
        }
    }

    fn refuse(&mut self, name: &[u8]) {
        self.refused.get_or_insert_with(|| name.escape_ascii().to_string().into());
    }

    /// Checks the attributes of a call of a trapping intrinsic.
    pub fn check_trap(&self) -> Result<()> {
        if self.traps_by_call { Err(refusal("trap-func-name")) } else { Ok(()) }
    }

    /// Checks the attributes of a call, or of the function that it calls.
    #[inline]
    pub fn check_call(&self) -> Result<()> {
        if self.saves_no_registers { Err(refusal("no_callee_saved_registers")) } else { Ok(()) }
    }

    /// Adds the attributes of a group.
    pub fn merge(&mut self, other: &Self) {
        self.protection = self.protection.max(other.protection);
        self.cold |= other.cold;
        self.returns_twice |= other.returns_twice;
        self.no_tail_calls |= other.no_tail_calls;
        self.no_builtins |= other.no_builtins;
        self.no_unwind |= other.no_unwind;
        self.unwind_table |= other.unwind_table;
        self.probes_stack |= other.probes_stack;
        self.probe_size = other.probe_size.or(self.probe_size);
        self.untracked |= other.untracked;
        self.counts_calls |= other.counts_calls;
        self.is_strict |= other.is_strict;
        self.traps_by_call |= other.traps_by_call;
        self.saves_no_registers |= other.saves_no_registers;
        self.refused = self.refused.take().or_else(|| other.refused.clone());
        let (kept, other) = (&mut self.kept, &other.kept);
        if other.frame_pointer != FramePointer::None {
            kept.frame_pointer = other.frame_pointer;
        }
        kept.no_red_zone |= other.no_red_zone;
        kept.is_naked |= other.is_naked;
        kept.no_jump_tables |= other.no_jump_tables;
        kept.no_implicit_float |= other.no_implicit_float;
        kept.realign_stack |= other.realign_stack;
        kept.optimize_size |= other.optimize_size;
        kept.cpu = other.cpu.clone().or(kept.cpu.take());
        kept.features = other.features.clone().or(kept.features.take());
    }

    /// The attributes of a definition, unless one is refused.
    pub fn of_definition(&self) -> Result<Attributes> {
        match &self.refused {
            Some(name) => Err(refusal(name)),
            None => Ok(Attributes {
                no_unwind_table: self.no_unwind && !self.unwind_table,
                untracked: self.untracked,
                probe_interval: self.probes_stack.then(|| self.probe_size.unwrap_or(PAGE_BYTES)),
                ..self.kept.clone()
            }),
        }
    }
}

impl ParamAttributes {
    pub fn apply(&mut self, name: &[u8], argument: Argument<'_>) -> Result<()> {
        match (name, argument) {
            (b"zeroext", _) => self.passing = Passing::ZeroExtended,
            (b"signext", _) => self.passing = Passing::SignExtended,
            (b"sret", _) => self.passing = Passing::StructReturn,
            (b"nest", _) => self.passing = Passing::Nest,
            (b"inreg", _) => self.in_register = true,
            (b"byval", Argument::Type(ty)) => (self.passing, self.pointee) = (Passing::ByValue, Some(ty)),
            (b"byval", _) => return Err(Error::invalid("`byval` needs a type")),
            (b"align", Argument::Number(bytes)) => self.align_log2 = Some(align_log2(bytes)?),
            (b"alignstack", Argument::Number(bytes)) => self.stack_align_log2 = Some(align_log2(bytes)?),
            _ => {
                let refused = REFUSED_ON_PARAMETERS.iter().position(|refused| refused.as_bytes() == name);
                self.refused = self.refused.or(refused.map(|index| index as u8));
            }
        }
        Ok(())
    }

    /// These attributes, with `other`'s where they are silent.
    pub fn or(self, other: Self) -> Self {
        Self {
            passing: if self.passing == Passing::Plain { other.passing } else { self.passing },
            in_register: self.in_register || other.in_register,
            align_log2: self.align_log2.or(other.align_log2),
            stack_align_log2: self.stack_align_log2.or(other.stack_align_log2),
            pointee: self.pointee.or(other.pointee),
            refused: self.refused.or(other.refused),
        }
    }

    pub fn check(&self) -> Result<()> {
        self.refused.map_or(Ok(()), |index| Err(refusal(REFUSED_ON_PARAMETERS[usize::from(index)])))
    }
}

impl AttributeList {
    #[inline]
    pub fn param(&self, position: usize) -> Option<ParamAttributes> {
        self.params.binary_search_by_key(&position, |param| param.0 as usize).ok().map(|index| self.params[index].1)
    }

    /// Sets a parameter's attributes. Positions must come in order.
    pub fn push_param(&mut self, position: u32, attributes: ParamAttributes) {
        if attributes != ParamAttributes::default() {
            self.params.push((position, attributes));
        }
    }
}
