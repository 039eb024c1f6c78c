//! Fills in the text of inline assembly: its operands with their modifiers, its dialect, and what follows it.
//!
//! An `asm goto` jumps to stubs at its own end, which put the label's number in a last output. A `switch` on that
//! follows in the IR, so the allocator sees an ordinary instruction.

use super::function::Writer;
use super::{Address, Emitter};
use crate::error::{Error, Result};
use crate::ir::{InlineAsm, Symbol};
use crate::layout::names::write_global;
use crate::mir::{Bound, Operand, Role, Statement};
use crate::target::{Modifier, intel};

/// What an operand comes to once it has its register.
#[derive(Clone, Copy)]
enum Shown<'a> {
    /// By view and number.
    Register(usize, i64),
    Memory(Address),
    Number(i64),
    Symbol(Symbol, i32),
    Text(&'a str),
}

pub(super) struct Template<'a, 'b> {
    writer: &'a Writer<'b>,
    statement: &'a Statement,
    assembly: &'a InlineAsm,
    operands: &'a [Operand],
    /// No other statement of the module has it.
    unique: u64,
    is_intel: bool,
    out: Vec<u8>,
}

fn malformed(what: &str) -> Error {
    Error::invalid(format_args!("inline assembly {what}"))
}

impl<'a, 'b> Template<'a, 'b> {
    pub fn fill(
        writer: &'a Writer<'b>,
        statement: &'a Statement,
        operands: &'a [Operand],
        unique: u64,
    ) -> Result<Vec<u8>> {
        let (assembly, syntax) = (&writer.function.assembly[statement.assembly], &writer.machine.syntax);
        let is_intel = assembly.is_intel && syntax.has_intel_dialect;
        let mut template = Self { writer, statement, assembly, operands, unique, is_intel, out: Vec::new() };
        if is_intel {
            // On the same line, so that errors count the statement's own.
            template.out.extend(format!("\t{};", intel::START).bytes());
        }
        template.line(&assembly.text, &[])?;
        if std::mem::take(&mut template.is_intel) {
            template.line(intel::END.as_bytes(), &[])?;
        }
        template.add_conditions()?;
        if let (Some(taken), false) = (assembly.outputs.last(), assembly.labels.is_empty()) {
            let (taken, end) = (template.words(taken.number)[0], template.label(u32::MAX));
            for (position, label) in (0..).zip([None].into_iter().chain(assembly.labels.clone().map(Some))) {
                if let Some(label) = label {
                    template.own_line(syntax.jump_text, "`asm goto`", &[Shown::Text(&end)])?;
                    template.out.extend(format!("{}:\n", template.label(label)).bytes());
                    template.add_conditions()?;
                }
                template.own_line(syntax.constant_text, "`asm goto`", &[taken, Shown::Number(position)])?;
            }
            template.out.extend(format!("{end}:\n").bytes());
        }
        Ok(template.out)
    }

    fn label(&self, number: u32) -> String {
        format!(".L$goto{}_{number}", self.unique)
    }

    fn add_conditions(&mut self) -> Result<()> {
        for output in &self.assembly.outputs {
            if let Some(condition) = output.condition() {
                let operands = [self.words(output.number)[0], Shown::Text(condition)];
                self.own_line(self.writer.machine.syntax.condition_text, "a condition as an output", &operands)?;
            }
        }
        Ok(())
    }

    /// Adds a text of the specs, which `construct` needs.
    fn own_line(&mut self, text: &str, construct: &str, operands: &[Shown<'_>]) -> Result<()> {
        if text.is_empty() {
            return Err(Error::unsupported(format_args!("{construct} on {}", self.writer.machine.name)));
        }
        self.line(text.as_bytes(), operands)
    }

    /// Adds a text whose operands are `own`, or else the statement's.
    fn line(&mut self, mut text: &[u8], own: &[Shown<'_>]) -> Result<()> {
        self.out.push(b'\t');
        // Which of the alternatives in `$(a$|b$)` is being read.
        let mut dialect = None;
        while let Some((&byte, rest)) = text.split_first() {
            let is_wanted = dialect.is_none_or(|dialect| dialect == usize::from(self.is_intel));
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let (reference, length) = match (byte, rest) {
                (b'$', [b'{', inner @ ..]) => {
                    let end =
                        inner.iter().position(|&byte| byte == b'}').ok_or_else(|| malformed("has `${` without `}`"))?;
                    (Some(&inner[..end]), end + 2)
                }
                (b'$', _) if digits != 0 => (Some(&rest[..digits]), digits),
                (b'$', [mark @ (b'(' | b'|' | b')' | b'$'), ..]) => {
                    match (mark, dialect) {
                        (b'(', _) => dialect = Some(0),
                        (b'|', Some(last)) => dialect = Some(last + 1),
                        (b')', Some(_)) => dialect = None,
                        _ => self.out.extend(is_wanted.then_some(if *mark == b')' { b'}' } else { *mark })),
                    }
                    (None, 1)
                }
                (b'$', _) => return Err(malformed("has a `$` that names no operand")),
                _ => {
                    self.out.extend(is_wanted.then_some(byte));
                    (None, 0)
                }
            };
            if let Some(reference) = reference.filter(|_| is_wanted) {
                self.reference(&String::from_utf8_lossy(reference), own)?;
            }
            text = &rest[length..];
        }
        self.out.push(b'\n');
        Ok(())
    }

    /// Adds what `number:modifier` stands for.
    fn reference(&mut self, reference: &str, own: &[Shown<'_>]) -> Result<()> {
        let unknown = || {
            malformed(&format!("has `${{{}}}`, which names no operand or does not suit it", reference.escape_debug()))
        };
        let (number, letters) = reference.split_once(':').unwrap_or((reference, ""));
        let special = match (number, letters) {
            ("", "uid") => self.unique.to_string(),
            ("", "comment") => self.writer.machine.object.comment.into(),
            ("", "private") => ".L".into(),
            _ => {
                let number: u32 = number.parse().map_err(|_| unknown())?;
                let label = self.label(number);
                let words = match own {
                    [] if self.assembly.labels.contains(&number) => vec![Shown::Text(&label)],
                    [] => self.words(number),
                    _ => own.get(number as usize).copied().into_iter().collect(),
                };
                return self.modified(&words, letters).ok_or_else(unknown);
            }
        };
        self.out.extend(special.bytes());
        Ok(())
    }

    fn words(&self, number: u32) -> Vec<Shown<'static>> {
        let (writer, machine) = (self.writer, self.writer.machine);
        let in_slot = |slot, offset: i32| {
            let address = writer.in_slot(slot, Address { offset: offset.into(), ..Address::default() });
            Shown::Memory(Address { slot: None, ..address })
        };
        let register =
            |register, ty| Shown::Register(machine.type_info(ty).view.into(), machine.number_of(register, ty).into());
        let bound = self.statement.bindings.iter().filter(|binding| binding.number == number);
        let shown = bound.map(|binding| match binding.to {
            Bound::Operand(position, ty) => match self.operands[usize::from(position)] {
                operand if operand.role == Role::UseMemory => in_slot(writer.mir.registers[operand.vreg()].slot, 0),
                operand => register(operand.reg, ty),
            },
            Bound::Memory(position) => {
                let base = Some(writer.word_number(self.operands[usize::from(position)].reg));
                Shown::Memory(Address { base, ..Address::default() })
            }
            Bound::Slot(slot, offset) => in_slot(slot, offset),
            Bound::Register(fixed) => register(fixed, machine.word),
            Bound::Stacked(depth) => Shown::Text(machine.stacked_name(depth)),
            Bound::Number(number) => Shown::Number(number),
            Bound::Symbol(symbol, offset) => Shown::Symbol(writer.function.resolve(symbol), offset),
        });
        shown.collect()
    }

    fn modified(&mut self, words: &[Shown<'_>], letters: &str) -> Option<()> {
        let (syntax, mut shown) = (&self.writer.machine.syntax, *words.first()?);
        let mut is_marked = !matches!(letters, "c" | "n" | "a" | "l");
        let stated = syntax.modifiers.iter().find(|known| letters.chars().eq([known.0])).map(|known| known.1);
        match (stated, letters, &mut shown) {
            (Some(Modifier::Register(view, renumber)), _, Shown::Register(own_view, number)) => {
                let machine = self.writer.machine;
                let bank = |view: usize| {
                    machine.shapes[usize::from(machine.views[view].shape)]
                        .units
                        .iter()
                        .fold(0, |all, units| all | units)
                };
                (bank(view) & bank(*own_view) != 0).then_some(())?;
                (*own_view, *number) = (view, renumber(*number));
            }
            (Some(Modifier::Register(..)), ..) | (None, "" | "c" | "l", _) => {}
            (Some(Modifier::Number(change)), _, Shown::Number(number)) => {
                (*number, is_marked) = (change(*number), false)
            }
            (Some(Modifier::Number(_)), ..) => is_marked = false,
            (Some(Modifier::Word(word)), _, Shown::Register(..)) => shown = *words.get(word)?,
            (Some(Modifier::Displaced(bytes)), _, Shown::Memory(address)) => address.offset += bytes,
            (None, "n", Shown::Number(number)) => *number = number.wrapping_neg(),
            (None, "a", Shown::Register(_, number)) => {
                shown = Shown::Memory(Address { base: Some(*number as u8), ..Address::default() })
            }
            (None, "a", Shown::Symbol(symbol, offset)) if !self.is_intel => {
                shown = Shown::Memory(Address { symbol: Some(*symbol), offset: (*offset).into(), ..Address::default() })
            }
            (None, "a", _) => {}
            _ => return None,
        }
        self.show(shown, is_marked)
    }

    fn show(&mut self, shown: Shown<'_>, is_marked: bool) -> Option<()> {
        let (machine, is_intel) = (self.writer.machine, self.is_intel);
        let plain = |name: &str| name.trim_start_matches(|mark| is_intel && mark == '%').to_owned();
        let text = match shown {
            Shown::Register(view, number) => {
                plain(machine.register_names().find(|name| (name.1, name.2 as i64) == (view, number))?.0)
            }
            Shown::Memory(address) if is_intel => intel::address_text(machine, &address),
            Shown::Memory(address) => {
                // The symbol is printed as the assembler will know it, which is not by its local alias.
                let mut emitter = Emitter::new(machine, Default::default());
                let start = self.out.len();
                address.symbol.inspect(|&symbol| self.symbol(symbol));
                (emitter.address, emitter.out) = (address, self.out.split_off(start));
                (machine.syntax.print_address)(&mut emitter);
                self.out.extend(emitter.out);
                return Some(());
            }
            Shown::Number(number) => {
                format!("{}{number}", if is_marked && !is_intel { machine.syntax.immediate_mark } else { "" })
            }
            Shown::Symbol(symbol, offset) => {
                let mark = if is_intel { "offset " } else { machine.syntax.immediate_mark };
                self.out.extend(mark.bytes().filter(|_| is_marked));
                self.symbol(symbol);
                if offset == 0 { String::new() } else { format!("{offset:+}") }
            }
            Shown::Text(text) => plain(text),
        };
        self.out.extend(text.bytes());
        Some(())
    }

    fn symbol(&mut self, symbol: Symbol) {
        let module = self.writer.statements.module;
        match symbol {
            Symbol::Global(global) => write_global(&mut self.out, module, global),
            _ => crate::layout::write_symbol(&mut self.out, module, self.writer.function.id, symbol),
        }
    }
}
