//! Readable text for functions and modules. It is for people: nothing reads it back.
//!
//! Constants appear at their uses, and symbols by name. A function prints only if its indices are in range.

use std::fmt::{self, Display, Formatter, from_fn};

use super::{
    Block, Convention, Function, Global, GlobalId, GlobalKind, Grouping, Module, Op, Param, Passing, Place, Signature,
    Symbol, SymbolId, Tail, Traits, Type, Value, Variable, Visibility,
};
use crate::index::Span;

const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "uge", "ugt", "ule", "slt", "sge", "sgt", "sle"];
const FLOAT_PREDICATES: [&str; 15] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une"];
const ORDERINGS: [&str; 5] = ["relaxed", "acquire", "release", "acq_rel", "seq_cst"];

/// Displays a whole function, or one of its instructions or operands.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    function: &'a Function,
    module: Option<&'a Module>,
}

impl Function {
    /// The function as text. Without a module, globals appear by number.
    pub fn display<'a>(&'a self, module: impl Into<Option<&'a Module>>) -> Printer<'a> {
        Printer { function: self, module: module.into() }
    }
}

impl Printer<'_> {
    /// One instruction, on one line.
    pub fn inst(self, value: Value) -> impl Display {
        from_fn(move |f| {
            let function = self.function;
            let inst = function.insts[value];
            if inst.ty != Type::VOID {
                let results = function.results_of(value);
                let typed = |result| from_fn(move |f| write!(f, "{}: {}", self.name(result), function.ty(result)));
                write!(f, "{} = ", list(results.map(typed)))?;
            }
            if inst.op.is(Traits::CONSTANT) {
                return self.operand(value).fmt(f);
            }
            f.write_str(inst.op.info().name)?;
            self.write_operands(f, value)?;
            write_attribute(f, inst.op, inst.attribute)
        })
    }

    /// A value as its users show it: a constant in full, anything else by name.
    pub fn operand(self, value: Value) -> impl Display {
        from_fn(move |f| {
            let inst = self.function.insts[value];
            match inst.op {
                Op::Const if inst.ty == Type::I1 => write!(f, "{}", inst.bits() != 0),
                Op::Const => write!(f, "{} {}", inst.ty, inst.bits()),
                Op::Fconst => match (inst.ty, f32::from_bits(inst.bits() as u32), f64::from_bits(inst.bits() as u64)) {
                    (Type::F32, single, _) if !single.is_nan() => write!(f, "f32 {single:?}"),
                    (Type::F64, _, double) if !double.is_nan() => write!(f, "f64 {double:?}"),
                    _ => write!(f, "{} {:#x}", inst.ty, inst.ty.unsigned(inst.bits())),
                },
                Op::WideConst => {
                    let words = self.function.word_pool[inst.list().range()].iter().rev();
                    let mut words = words.skip_while(|&&word| word == 0);
                    write!(f, "{} {:#x}", inst.ty, words.next().unwrap_or(&0))?;
                    words.try_for_each(|word| write!(f, "{word:016x}"))
                }
                Op::Undef => write!(f, "{} undef", inst.ty),
                Op::Symbol => write!(f, "{}{}", self.symbol(inst.symbol()), offset(inst.offset().into())),
                Op::TlsSymbol => write!(f, "tls {}{}", self.symbol(inst.symbol()), offset(inst.offset().into())),
                Op::Slot => write!(f, "{}{}", inst.slot(), offset(inst.offset().into())),
                Op::BlockAddress => write!(f, "&{}", Block(inst.args[0].0)),
                _ => self.name(value).fmt(f),
            }
        })
    }

    pub fn symbol(self, symbol: SymbolId) -> impl Display {
        from_fn(move |f| match self.function.resolve(symbol) {
            Symbol::Global(id) => global_name(self.module, id).fmt(f),
            Symbol::Runtime(name) => write!(f, "@{name}"),
            Symbol::Data(index) => write!(f, "data{index}"),
            Symbol::Label(index) => write!(f, "label{index}"),
        })
    }

    fn name(self, value: Value) -> impl Display {
        from_fn(move |f| match self.function.value_name(value) {
            Some(name) => write!(f, "{value}.{}", quoted_if_needed(name)),
            None => value.fmt(f),
        })
    }

    fn write_operands(self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let function = self.function;
        let (inst, operands) = (function.insts[value], function.operands(value));
        let all = |from: usize| list(operands.iter().skip(from).map(move |&operand| self.operand(operand)));
        match inst.op {
            Op::Param => write!(f, " {}", inst.args[0].0),
            Op::Phi => {
                let input = |(block, input)| from_fn(move |f| write!(f, "[{block}: {}]", self.operand(input)));
                write!(f, " {}", list(function.phi_inputs(value).collect::<Vec<_>>().into_iter().map(input)))
            }
            Op::Call => {
                let site = function.calls[inst.table_index()];
                let params = function.params(site.signature.params);
                let arguments = operands.iter().skip(1).zip(params).map(|(&argument, param)| {
                    from_fn(move |f| write!(f, "{}{}", self.operand(argument), passing(param)))
                });
                write!(f, " {}({}){}", self.operand(operands[0]), list(arguments), manner(site.signature))?;
                f.write_str(match site.tail {
                    Tail::Never => "",
                    Tail::Allowed => " tail",
                    Tail::Required => " must_tail",
                })?;
                f.write_str(if site.returns_twice { " returns_twice" } else { "" })
            }
            Op::Intrinsic | Op::EffectfulIntrinsic => {
                write!(f, " \"{}\"({})", function.intrinsics[inst.table_index()].name.escape_debug(), all(0))
            }
            Op::InlineAsm => {
                write!(f, " \"{}\"({})", function.assembly[inst.table_index()].text.escape_ascii(), all(0))
            }
            _ if operands.is_empty() => Ok(()),
            _ => write!(f, " {}", all(0)),
        }
    }

    fn params(self, span: Span) -> impl Display {
        let params = self.function.params(span).iter();
        list(params.map(|param| from_fn(move |f| write!(f, "{}{}", param.ty, passing(param)))))
    }

    fn write_block(self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let function = self.function;
        let data = function.blocks[block];
        write!(f, "{block}")?;
        if data.phi_name != block {
            write!(f, " as {}", data.phi_name)?;
        }
        f.write_str(if data.cold { " cold:" } else { ":" })?;
        for value in function.block_insts(block).filter(|&value| function.op(value) != Op::Result) {
            write!(f, "\n    {}", self.inst(value))?;
        }
        let edges = function.successors(block).iter().map(|edge| {
            from_fn(move |f| match edge.weight {
                0 => edge.block.fmt(f),
                weight => write!(f, "{} ({weight})", edge.block),
            })
        });
        if data.successors.is_empty() { writeln!(f) } else { writeln!(f, " -> {}", list(edges)) }
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (function, signature) = (self.function, self.function.signature);
        write!(f, "function {}({})", global_name(self.module, function.id), self.params(signature.params))?;
        if !signature.results.is_empty() {
            write!(f, " -> {}", self.params(signature.results))?;
        }
        writeln!(f, "{} {{", manner(signature))?;
        for (id, slot) in function.slots.ids().zip(function.slots.iter()) {
            writeln!(f, "    {id}: {} bytes, align {}", slot.size, alignment(slot.align_log2))?;
        }
        function.blocks.ids().try_for_each(|block| self.write_block(f, block))?;
        writeln!(f, "}}")
    }
}

/// The globals with their data, one after another. Function bodies are not in a module.
impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = |id| global_name(Some(self), id);
        for (id, global) in self.globals.ids().zip(self.globals.iter()) {
            write!(f, "{} = ", name(id))?;
            match &global.kind {
                GlobalKind::ExternalFunction => f.write_str("declared function"),
                GlobalKind::ExternalVariable => f.write_str("declared variable"),
                GlobalKind::Function => f.write_str("function"),
                GlobalKind::Variable(variable) => {
                    let kind = if variable.read_only { "constant" } else { "variable" };
                    write!(f, "{kind} of {} bytes", variable.size)
                }
                GlobalKind::Alias { target, offset: bytes, size } => {
                    write!(f, "alias of {size} bytes at {}{}", name(*target), offset(*bytes))
                }
                GlobalKind::Indirect { resolver } => write!(f, "function resolved by {}", name(*resolver)),
            }?;
            self.write_properties(f, global)?;
            if let GlobalKind::Variable(variable) = &global.kind {
                self.write_contents(f, variable)?;
            }
        }
        for (kind, entries) in [("constructor", &self.constructors), ("destructor", &self.destructors)] {
            for entry in entries {
                writeln!(f, "{kind} {}, priority {}", name(entry.function), entry.priority)?;
            }
        }
        Ok(())
    }
}

impl Module {
    fn write_properties(&self, f: &mut Formatter<'_>, global: &Global) -> fmt::Result {
        write!(f, ", {:?}", global.linkage)?;
        if global.visibility != Visibility::Default {
            write!(f, ", {:?}", global.visibility)?;
        }
        let flags =
            [(global.dso_local, "local"), (global.unnamed_address, "unnamed address"), (global.retained, "retained")];
        flags.iter().filter(|flag| flag.0).try_for_each(|flag| write!(f, ", {}", flag.1))?;
        if let Some(model) = global.thread_local {
            write!(f, ", thread-local {model:?}")?;
        }
        if let Some(section) = &global.section {
            write!(f, ", section {}", quoted_if_needed(section))?;
        }
        if let Some(comdat) = global.comdat {
            write!(f, ", comdat {}", quoted_if_needed(&self.comdats[comdat].name))?;
        }
        writeln!(f, ", align {}", alignment(global.align_log2))
    }

    fn write_contents(&self, f: &mut Formatter<'_>, variable: &Variable) -> fmt::Result {
        let place = |place| {
            from_fn(move |f| match place {
                Place::Global(id) => global_name(Some(self), id).fmt(f),
                Place::Block(id, block) => write!(f, "{}:{block}", global_name(Some(self), id)),
            })
        };
        for piece in &variable.pieces {
            writeln!(f, "    {}: \"{}\"", piece.offset, piece.bytes.escape_ascii())?;
        }
        for reference in &variable.references {
            write!(f, "    {}: {}{}", reference.offset, place(reference.target), offset(reference.addend))?;
            if let Some(minus) = reference.minus {
                write!(f, " - {}", place(minus))?;
            }
            writeln!(f, " in {} bytes", reference.size)?;
        }
        Ok(())
    }
}

fn write_attribute(f: &mut Formatter<'_>, op: Op, attribute: u8) -> fmt::Result {
    let Some(kind) = op.info().attribute else { return Ok(()) };
    let names: &[&str] = match kind {
        "predicate" if matches!(op, Op::Fcmp | Op::FcmpMask) => &FLOAT_PREDICATES,
        "predicate" => &PREDICATES,
        "ordering" => &ORDERINGS,
        _ => &[],
    };
    match (names.get(attribute as usize), kind, attribute) {
        (Some(name), ..) => write!(f, ", {name}"),
        (_, "align", _) => write!(f, ", align {}", alignment(attribute)),
        (_, "exact" | "nonzero", 0) => Ok(()),
        (_, "exact" | "nonzero", 1) => write!(f, ", {kind}"),
        _ => write!(f, ", {kind} {attribute}"),
    }
}

/// What a signature says besides its types.
fn manner(signature: Signature) -> impl Display {
    from_fn(move |f| {
        if signature.convention != Convention::C {
            write!(f, " {}", signature.convention.0)?;
        }
        signature.fixed_params.map_or(Ok(()), |fixed| write!(f, " variadic after {fixed}"))
    })
}

fn passing(param: &Param) -> impl Display {
    from_fn(move |f| {
        let align = alignment(param.align_log2);
        match param.passing {
            Passing::Plain => Ok(()),
            Passing::ZeroExtended => f.write_str(" zext"),
            Passing::SignExtended => f.write_str(" sext"),
            Passing::ByValue => write!(f, " by_value({}, align {align})", param.size),
            Passing::StructReturn => f.write_str(" struct_return"),
            Passing::Nest => f.write_str(" nest"),
            Passing::UpperHalf => f.write_str(" upper_half"),
            Passing::Softened => f.write_str(" softened"),
        }?;
        match param.grouping {
            Grouping::Alone => Ok(()),
            Grouping::Words => write!(f, " words({}, align {align})", param.size),
            Grouping::Quad => write!(f, " quad({}, align {align})", param.size),
            Grouping::Members => write!(f, " members({}, align {align})", param.size),
        }?;
        f.write_str(if param.in_register { " in_register" } else { "" })
    })
}

fn alignment(log2: u8) -> u64 {
    1u64.wrapping_shl(log2.into())
}

fn offset(bytes: i64) -> impl Display {
    from_fn(move |f| if bytes == 0 { Ok(()) } else { write!(f, "{bytes:+}") })
}

fn global_name(module: Option<&Module>, id: GlobalId) -> impl Display {
    from_fn(move |f| match module.and_then(|module| module.globals.get(id.0 as usize)) {
        Some(global) if !global.name.is_empty() => write!(f, "@{}", quoted_if_needed(&global.name)),
        _ => id.fmt(f),
    })
}

/// A name on one line, whatever bytes it has.
fn quoted_if_needed(name: &[u8]) -> impl Display {
    let quote = if name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte)) { "" } else { "\"" };
    from_fn(move |f| write!(f, "{quote}{}{quote}", name.escape_ascii()))
}

fn list(items: impl Iterator<Item: Display> + Clone) -> impl Display {
    from_fn(move |f| {
        items.clone().enumerate().try_for_each(|(n, item)| write!(f, "{}{item}", if n == 0 { "" } else { ", " }))
    })
}
