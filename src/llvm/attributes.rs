//! Attributes, digested into what the back end acts on. Both readers supply them by their names in text.
//!
//! An attribute that only informs an optimizer is dropped. One that changes what code must do is kept or refused.

use std::sync::Arc;

use super::layout::align_log2;
use super::types::TypeId;
use crate::error::{Error, Result};
use crate::ir::{Attributes, FramePointer, Passing};

/// Attributes of a function or variable that the back end would have to implement, and does not.
const REFUSED: [&str; 28] = [
    "bss-section",
    "data-section",
    "fentry-call",
    "fn_ret_thunk_extern",
    "function-instrument",
    "implicit-section-name",
    "instrument-function-entry",
    "instrument-function-entry-inlined",
    "instrument-function-exit",
    "instrument-function-exit-inlined",
    "interrupt",
    "naked",
    "no-jump-tables",
    "no_caller_saved_registers",
    "noimplicitfloat",
    "patchable-function",
    "patchable-function-entry",
    "patchable-function-prefix",
    "relro-section",
    "rodata-section",
    "safestack",
    "shadowcallstack",
    "speculative_load_hardening",
    "split-stack",
    "strictfp",
    "use-soft-float",
    "xray-instruction-threshold",
    "zero-call-used-regs",
];
/// The size of a guard page, unless `stack-probe-size` says otherwise.
const PAGE_BYTES: u32 = 4096;
/// Values with which those attributes ask for nothing.
const INERT: [&[u8]; 4] = [b"false", b"0", b"skip", b"xray-never"];
const REFUSED_ON_PARAMETERS: [&str; 5] = ["inalloca", "preallocated", "swiftasync", "swifterror", "swiftself"];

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
    no_unwind: bool,
    unwind_table: bool,
    probes_stack: bool,
    probe_size: Option<u32>,
    refused: Option<&'static str>,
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
            b"noredzone" => self.kept.no_red_zone = true,
            b"optsize" | b"minsize" => self.kept.optimize_size = true,
            b"alignstack" if matches!(argument, Argument::Number(17..)) => self.refused = Some("alignstack"),
            b"alignstack" | b"stackrealign" => self.kept.realign_stack = true,
            b"probe-stack" if matches!(text, b"inline-asm" | b"__rust_probestack") => self.probes_stack = true,
            b"probe-stack" => self.refused = Some("probe-stack"),
            b"stack-probe-size" => match str::from_utf8(text).ok().and_then(|text| text.parse::<u64>().ok()) {
                Some(size) => self.probe_size = Some(1 << size.clamp(16, 1 << 16).ilog2()),
                None => self.refused = Some("stack-probe-size"),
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
            _ if INERT.contains(&text) => {}
            _ => self.refused = self.refused.or(REFUSED.into_iter().find(|refused| refused.as_bytes() == name)),
        }
    }

    /// Adds the attributes of a group.
    pub fn merge(&mut self, other: &Self) {
        self.protection = self.protection.max(other.protection);
        self.cold |= other.cold;
        self.returns_twice |= other.returns_twice;
        self.no_tail_calls |= other.no_tail_calls;
        self.no_unwind |= other.no_unwind;
        self.unwind_table |= other.unwind_table;
        self.probes_stack |= other.probes_stack;
        self.probe_size = other.probe_size.or(self.probe_size);
        self.refused = self.refused.or(other.refused);
        let (kept, other) = (&mut self.kept, &other.kept);
        if other.frame_pointer != FramePointer::None {
            kept.frame_pointer = other.frame_pointer;
        }
        kept.no_red_zone |= other.no_red_zone;
        kept.realign_stack |= other.realign_stack;
        kept.optimize_size |= other.optimize_size;
        kept.cpu = other.cpu.clone().or(kept.cpu.take());
        kept.features = other.features.clone().or(kept.features.take());
    }

    /// The attributes of a definition, unless one is refused.
    pub fn of_definition(&self) -> Result<Attributes> {
        match self.refused {
            Some(name) => Err(refusal(name)),
            None => Ok(Attributes {
                no_unwind_table: self.no_unwind && !self.unwind_table,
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
