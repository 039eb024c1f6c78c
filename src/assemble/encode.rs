//! From the readings of an instruction to its bytes, by the same encoders that the compiler uses.
//!
//! An encoder takes numbers, and one symbol in an address. Any other expression that is left to the linker is given
//! to it as a number that stands out, whose place in the bytes is then the place of the relocation.

use smallvec::SmallVec;

use super::Assembler;
use super::expression::Value;
use super::pattern::{Reading, Role};
use super::relocate::Relocation;
use super::sections::Position;
use super::solve::{Fact, HAS_SYMBOL, OFFSET, Solution, Want};
use crate::emit::{self, Instance};
use crate::error::{Error, Result};
use crate::ir::Symbol;
use crate::layout::{patch, unit};
use crate::target::{OperandUse, RelocationBase, RelocationKind, RelocationOrigin};

#[derive(Clone, Debug, Default)]
pub(super) struct Encoding {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// What an encoder is given for an expression.
#[derive(Clone, Copy)]
enum Guise {
    Number(i64),
    /// The symbol of the address, with this offset.
    Symbol(i64),
    /// A number that needs this many bytes.
    Probe(u8),
    /// Zero, in the field of this relocation.
    Field(&'static RelocationKind),
}

fn probe(size: u8, operand: usize) -> i64 {
    (0x5A4B_3C2D_1E6F_7867 >> (64 - 8 * size)) + operand as i64
}

/// Takes a number of at most `bits` bits, with a sign or without, as signed.
fn wrapped(number: i64, bits: u8) -> i64 {
    if bits < 64 && matches!(number >> bits, 0 | -1) { number << (64 - bits) >> (64 - bits) } else { number }
}

impl Assembler<'_> {
    /// The shortest encoding of at least `least` bytes, or else the longest.
    pub(super) fn best_encoding(&self, readings: &[Reading], place: Position, least: u64) -> Result<Option<Encoding>> {
        let mut best: Option<(_, u8, Encoding)> = None;
        for reading in readings {
            let values = reading.expressions.iter().map(|(_, value)| self.evaluate(value.expression));
            let values = values.collect::<Result<SmallVec<[_; 2]>>>()?;
            let Some(encoding) = self.encode(reading, &values, place, &mut SmallVec::new()) else { continue };
            let operators = reading.expressions.iter().filter(|(_, value)| value.operator.is_some()).count();
            let size = encoding.bytes.len() as u64;
            let rank = (reading.guess != 0, least.saturating_sub(size), size, encoding.relocations.len(), operators);
            match &best {
                Some((_, guess @ 1.., other)) if *guess != reading.guess && other.bytes != encoding.bytes => {
                    return Err(Error::invalid("the operands do not tell the size of this instruction: state it"));
                }
                Some((better, ..)) if *better <= rank => {}
                _ => best = Some((rank, reading.guess, encoding)),
            }
        }
        Ok(best.map(|best| best.2))
    }

    /// Whether the registers and the like suit the form, whatever its expressions come to.
    pub(super) fn may_hold(&self, reading: &Reading) -> bool {
        !Solution::new(self.machine.syntax.grammar.terms).is_refuted(&reading.facts)
    }

    /// Tries each guise of each expression that `guises` has none for yet.
    fn encode(
        &self,
        reading: &Reading,
        values: &[Value],
        place: Position,
        guises: &mut SmallVec<[Guise; 2]>,
    ) -> Option<Encoding> {
        let Some(&value) = values.get(guises.len()) else { return self.encode_as(reading, values, place, guises) };
        let (role, written) = reading.expressions[guises.len()];
        let number = value.as_constant().filter(|_| written.operator.is_none());
        let mut choices = SmallVec::<[Guise; 6]>::new();
        match (role, number) {
            (Role::Label(_), _) if written.operator.is_some() => {}
            (Role::Label(_), _) => choices.extend(self.distance_from(place, value).map(Guise::Number)),
            (Role::Number(_), Some(number)) => choices.push(Guise::Number(wrapped(number, reading.bits))),
            (Role::Displacement, Some(number)) => {
                choices.push(Guise::Number(wrapped(number, self.address_bits(reading))));
                choices.extend((!self.machine.form(reading.form).has_symbol()).then_some(Guise::Symbol(0)));
            }
            (_, None) => {
                // Only an operand that is a symbol by itself may be encoded by its offset.
                let offset = if self.machine.form(reading.form).has_symbol() { value.constant as i32 } else { 0 };
                choices.extend((role == Role::Displacement).then_some(Guise::Symbol(offset.into())));
                choices.extend([Guise::Probe(8), Guise::Probe(4)]);
                choices.extend(self.field_relocations(written.operator, value).into_iter().map(Guise::Field));
            }
        }
        choices.into_iter().find_map(|guise| {
            guises.push(guise);
            let encoding = self.encode(reading, values, place, guises);
            guises.pop();
            encoding
        })
    }

    /// How many bits of an address count: fewer than a word's if it is only computed, into a narrower register.
    fn address_bits(&self, reading: &Reading) -> u8 {
        match self.machine.form(reading.form).operands {
            [result, address]
                if (result.usage, address.usage, address.bytes) == (OperandUse::Output, OperandUse::Memory, 0) =>
            {
                result.ty.bits() as u8
            }
            _ => 8 * self.machine.object.word_bytes,
        }
    }

    /// What the encoder makes of the guises, with `in_field` for any in a field.
    fn run(&self, reading: &Reading, guises: &[Guise], in_field: i64) -> Option<(Vec<u8>, Vec<emit::Relocation>)> {
        let mut solution = Solution::new(self.machine.syntax.grammar.terms);
        let mut facts = SmallVec::<[Fact; 24]>::new();
        let has_symbol = guises.iter().any(|guise| matches!(guise, Guise::Symbol(_)));
        solution.set(HAS_SYMBOL, has_symbol.into());
        for (operand, (&(role, _), &guise)) in reading.expressions.iter().zip(guises).enumerate() {
            let number = match guise {
                Guise::Number(number) | Guise::Symbol(number) => number,
                Guise::Probe(size) => probe(size, operand),
                Guise::Field(_) => in_field,
            };
            match role {
                Role::Number(term) | Role::Label(term) => facts.push((term, Want::Equal(number))),
                Role::Displacement => solution.set(OFFSET, number),
            }
        }
        facts.extend_from_slice(&reading.facts);
        solution.solve(&facts).then_some(())?;
        let address = emit::Address { symbol: has_symbol.then_some(Symbol::Label(0)), ..solution.address() };
        let (features, fields) = (solution.features(), solution.fields());
        Instance { machine: self.machine, features, form: reading.form, fields, address }.encode_alone()
    }

    fn encode_as(&self, reading: &Reading, values: &[Value], place: Position, guises: &[Guise]) -> Option<Encoding> {
        let (mut bytes, own) = self.run(reading, guises, 0)?;
        // A form that names a symbol of its own is several instructions.
        own.iter().all(|relocation| relocation.symbol == Symbol::Label(0)).then_some(())?;
        let (start, mut relocations) = (reading.prefix.len() as u32, Vec::new());
        for (operand, ((&(role, written), &guise), &value)) in
            reading.expressions.iter().zip(guises).zip(values).enumerate()
        {
            let mut add = |offset: u32, kind, addend| {
                let blank = Relocation { offset: start + offset, kind, symbol: None, addend };
                self.in_instruction(blank, value, place).map(|relocation| relocations.push(relocation))
            };
            match guise {
                Guise::Number(_) => {}
                Guise::Symbol(_) if let Some(number) = value.as_constant() => {
                    // Only an address from the instruction itself has a symbol, though its text has a number.
                    let [field] = own[..] else { return None };
                    (field.kind.origin == RelocationOrigin::Place && written.operator.is_none()).then_some(())?;
                    patch(&mut bytes[field.offset as usize..], field.kind, number).ok()?;
                }
                Guise::Symbol(offset) => {
                    for field in &own {
                        let is_relative = field.kind.origin == RelocationOrigin::Place;
                        (value.minus.is_none() || !is_relative && field.kind.base != RelocationBase::Previous)
                            .then_some(())?;
                        add(field.offset, self.replacement(field.kind, written.operator)?, field.addend - offset)?;
                    }
                }
                Guise::Probe(size) => {
                    let wanted = &probe(size, operand).to_le_bytes()[..size.into()];
                    let offset = bytes.windows(wanted.len()).rposition(|window| window == wanted)?;
                    bytes[offset..][..wanted.len()].fill(0);
                    let is_extended = role == Role::Displacement || reading.bits > 8 * size;
                    add(offset as u32, self.whole_relocation(size, written.operator, is_extended)?, 0)?;
                }
                Guise::Field(kind) => {
                    // The relocation must fill the very bits that the operand does.
                    let field = !(kind.patch)(u64::MAX, 0)? & u64::MAX >> (64 - 8 * kind.size);
                    let all_ones = [-1, (u64::MAX >> (64 - field.count_ones().max(1))) as i64];
                    let fills = |number| {
                        self.run(reading, guises, number).is_some_and(|full| unit(&full.0) ^ unit(&bytes) == field)
                    };
                    (bytes.len() == kind.size.into() && all_ones.into_iter().any(fills)).then_some(())?;
                    add(0, kind, 0)?;
                }
            }
        }
        if let (Some(code), Some((_, bit, always))) = (reading.predicate, self.machine.syntax.predicate) {
            let word = u32::from_le_bytes(bytes[..].try_into().ok()?);
            (i64::from(word >> bit) == always).then_some(())?;
            bytes = (word ^ ((always ^ code) as u32) << bit).to_le_bytes().into();
        }
        bytes.splice(..0, reading.prefix.iter().copied());
        Some(Encoding { bytes, relocations })
    }
}
