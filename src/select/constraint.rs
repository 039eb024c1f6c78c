//! What the letters of a constraint allow. Those that GCC has for every machine are here, and the rest in the specs.

use smallvec::{SmallVec, smallvec};

use crate::error::{Error, Result};
use crate::ir::{Constraint, Type};
use crate::target::{ClassId, ConstraintKind, Machine, Reg};

/// Where an operand that is no number and no memory goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// In a register of the class, as this type.
    Class(ClassId, Type),
    /// In a register that the allocator never hands out.
    Unallocated(Reg),
    Stacked(u8),
}

pub(super) struct Allowed<'a> {
    machine: &'static Machine,
    codes: &'a str,
    kinds: SmallVec<[ConstraintKind; 8]>,
    /// A register by name, and its units.
    named: Option<(Reg, u64)>,
    /// Whether any register that holds a word will do, and whether any register at all.
    takes_word: bool,
    takes_anything: bool,
    takes_symbol: bool,
    /// Present if memory will do: whether it must be addressed by a register alone.
    pub memory: Option<bool>,
}

/// Splits off the first code: a name in braces, two letters after a caret, or one letter.
fn split_code(codes: &str) -> Option<(&str, &str)> {
    match codes.chars().next()? {
        '{' => codes.split_at_checked(codes.find('}').map_or(codes.len(), |end| end + 1)),
        '^' => codes[1..].split_at_checked(2),
        letter => codes.split_at_checked(letter.len_utf8()),
    }
}

impl<'a> Allowed<'a> {
    pub fn new(machine: &'static Machine, constraint: &'a Constraint) -> Result<Self> {
        let (kinds, named, takes_word, takes_anything, takes_symbol, memory) = Default::default();
        let codes = &*constraint.codes;
        let mut allowed = Self { machine, codes, kinds, named, takes_word, takes_anything, takes_symbol, memory };
        // An output of a condition is set by an instruction after the statement's own.
        let mut rest = if constraint.condition().is_some() { machine.syntax.condition_constraint } else { codes };
        while let Some((code, after)) = split_code(rest) {
            allowed.add(code);
            rest = after;
        }
        let is_known =
            allowed.has_registers() || allowed.takes_symbol || allowed.memory.is_some() || !allowed.kinds.is_empty();
        if is_known { Ok(allowed) } else { Err(allowed.refusal("")) }
    }

    /// A code that nothing defines allows nothing.
    fn add(&mut self, code: &str) {
        for &(_, kind) in self.machine.syntax.constraints.iter().filter(|known| known.0 == code) {
            match kind {
                ConstraintKind::Memory { is_at_register } => {
                    self.memory = Some(is_at_register && self.memory != Some(false))
                }
                _ => self.kinds.push(kind),
            }
        }
        if let Some(name) = code.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
            self.named = self.named.or(self.machine.register_in_constraint(name));
        }
        self.takes_word |= matches!(code, "r" | "g" | "p");
        self.takes_anything |= code == "X";
        self.takes_symbol |= matches!(code, "i" | "s" | "g" | "p" | "X" | "Ws");
        self.kinds.extend(matches!(code, "i" | "n" | "g" | "X").then_some(ConstraintKind::Immediate(|_| true)));
        if matches!(code, "m" | "o" | "V" | "<" | ">" | "g" | "X") {
            self.memory = Some(false);
        }
    }

    pub fn refusal(&self, operand: &str) -> Error {
        let (codes, name) = (self.codes.escape_debug(), self.machine.name);
        Error::unsupported(format_args!("the constraint `{codes}` of inline assembly on {name}{operand}"))
    }

    pub fn has_registers(&self) -> bool {
        let is_register = |kind: &ConstraintKind| !matches!(kind, ConstraintKind::Immediate(_));
        self.takes_word || self.takes_anything || self.named.is_some() || self.kinds.iter().any(is_register)
    }

    /// Position-independent code has no address as an immediate, so there a register is better.
    pub fn takes_symbol(&self, is_pic: bool) -> bool {
        self.takes_symbol && (self.takes_anything || !(is_pic && self.has_registers()))
    }

    /// A constant of this many words as the immediate that it may be, with its sign or without.
    pub fn number(&self, number: i64, ty: Type, words: usize) -> Option<i64> {
        let unsigned = number & (u64::MAX >> 64u32.saturating_sub(ty.bits() * words as u32)) as i64;
        // No instruction takes a larger one where it takes a register.
        let is_short = |number: i64| i32::try_from(number).is_ok() || !self.takes_word;
        let fits =
            |number| self.kinds.iter().any(|kind| matches!(kind, ConstraintKind::Immediate(test) if test(number)));
        [number, unsigned].into_iter().find(|&number| fits(number) && is_short(number))
    }

    /// A place for each word of a value. `taken` are the units that no pair may have.
    pub fn places(&self, ty: Type, words: usize, taken: &mut u64) -> Result<SmallVec<[Place; 2]>> {
        let machine = self.machine;
        let refusal = || self.refusal(&format!(", for this operand of {} bits", ty.bits() as usize * words));
        let pairs_of =
            |kind: &ConstraintKind| if let ConstraintKind::Pairs(pairs) = kind { Some(*pairs) } else { None };
        let fixed =
            |pair: &[Reg]| pair[..words].iter().map(|&register| Place::Class(ClassId::only(register), ty)).collect();
        if let Some(pairs) = self.kinds.iter().find_map(pairs_of).filter(|_| ty.is_integer() && words <= 2) {
            // The only pair is as good as named, and takes one word too.
            if pairs.len() == 2 {
                return Ok(fixed(pairs));
            } else if words == 2 {
                let usable = machine.allocatable & !*taken;
                let pair = pairs.chunks_exact(2).find(|pair| (pair[0].bit() | pair[1].bit()) & !usable == 0);
                let pair = pair.ok_or_else(|| {
                    Error::unsupported("inline assembly that needs more pairs of registers than there are")
                })?;
                *taken |= pair[0].bit() | pair[1].bit();
                return Ok(fixed(pair));
            }
        }
        if let (Some((low, _)), 2) = (self.named, words) {
            let general =
                machine.syntax.constraints.iter().filter(|known| known.0 == "r").find_map(|known| pairs_of(&known.1));
            return general
                .and_then(|pairs| pairs.chunks_exact(2).find(|pair| pair[0] == low))
                .map(fixed)
                .ok_or_else(refusal);
        }
        let other = [Type::I32, Type::I64, Type::F32, Type::F64]
            .into_iter()
            .find(|other| other.bits() == ty.bits() && *other != ty);
        let types = [ty].into_iter().chain(other.filter(|&other| words == 1 && machine.holds(other)));
        let place = types.into_iter().find_map(|ty| self.place(ty)).ok_or_else(refusal)?;
        let is_shared = matches!(place, Place::Class(class, _) if class.fixed().is_none());
        if words == 1 || is_shared { Ok(smallvec![place; words]) } else { Err(refusal()) }
    }

    fn place(&self, ty: Type) -> Option<Place> {
        let (machine, info) = (self.machine, self.machine.type_info(ty));
        let stated = self.kinds.iter().find_map(|kind| match *kind {
            ConstraintKind::Registers(view, class) if view == info.view => Some(Place::Class(class, ty)),
            ConstraintKind::Stacked(depth) if ty.is_float() => Some(Place::Stacked(depth)),
            _ => None,
        });
        let is_in_bank = |&(register, units): &(Reg, u64)| machine.shape_of(ty).units[register.index()] & units != 0;
        let named = self.named.filter(is_in_bank).map(|(register, _)| match machine.allocatable & register.bit() {
            0 => Place::Unallocated(register),
            _ => Place::Class(ClassId::only(register), ty),
        });
        let is_allocated = machine.class(info.class) & machine.allocatable != 0;
        let is_general =
            self.takes_anything && is_allocated || self.takes_word && info.bank == machine.type_info(machine.word).bank;
        stated.or(named).or(is_general.then_some(Place::Class(info.class, ty)))
    }
}
