//! Register files. A target has at most 64 units, numbered in the order of allocation. A register is a set of
//! units and goes by its first, so any set of registers of one shape is a `u64`.

use super::{Features, FormId, Machine};
use crate::index::bits_of;
use crate::ir::Type;

/// A register, by its first unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u8);

impl Reg {
    pub const NONE: Self = Self(u8::MAX);

    /// The first register of a set that is not empty.
    #[inline]
    pub fn first_of(set: u64) -> Self {
        Self(set.trailing_zeros() as u8)
    }

    #[inline]
    pub fn is_some(self) -> bool {
        self != Self::NONE
    }

    /// The set of this register alone. Empty for [`Self::NONE`].
    #[inline]
    pub fn bit(self) -> u64 {
        // One load, where a checked shift takes five instructions.
        const BITS: [u64; 256] = {
            let (mut bits, mut unit) = ([0; 256], 0);
            while unit < 64 {
                bits[unit] = 1 << unit;
                unit += 1;
            }
            bits
        };
        BITS[usize::from(self.0)]
    }

    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0 & 63)
    }
}

/// The members of a set, in order.
#[inline]
pub fn registers_of(set: u64) -> impl Iterator<Item = Reg> {
    bits_of(set).map(|unit| Reg(unit as u8))
}

/// A set of registers that an operand may take. Each of the first 64 classes is the one register of its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassId(pub u8);

impl ClassId {
    pub const NONE: Self = Self(u8::MAX);

    #[inline]
    pub fn only(register: Reg) -> Self {
        Self(register.0)
    }

    /// The class's register, if it has just one.
    #[inline]
    pub fn fixed(self) -> Option<Reg> {
        (self.0 < 64).then_some(Reg(self.0))
    }
}

/// One way to divide a bank into registers. Both tables are by first unit.
#[derive(Debug)]
pub struct RegisterShape {
    pub units: [u64; 64],
    /// What encodings call each register.
    pub numbers: [u8; 64],
    /// Whether some register has more than one unit.
    pub is_wide: bool,
}

impl RegisterShape {
    pub fn register_numbered(&self, number: usize) -> Option<Reg> {
        (0..64)
            .map(Reg)
            .find(|register| self.units[register.index()] != 0 && usize::from(self.numbers[register.index()]) == number)
    }

    /// The registers of `set` that have no unit in `blocked`.
    #[inline(never)]
    pub fn clear_of(&self, set: u64, blocked: u64) -> u64 {
        registers_of(set & !blocked)
            .filter(|register| self.units[register.index()] & blocked == 0)
            .fold(0, |set, register| set | register.bit())
    }
}

/// A shape's registers as they are named for some types. Both tables are by hardware number.
#[derive(Debug)]
pub struct RegisterView {
    pub names: &'static [&'static str],
    pub dwarf: &'static [u16],
    pub shape: u8,
}

/// Where values of a type are held, and the instructions that move them.
#[derive(Debug)]
pub struct TypeInfo {
    pub bank: u8,
    pub shape: u8,
    pub view: u8,
    pub class: ClassId,
    pub copy: FormId,
    pub spill: FormId,
    pub reload: FormId,
    /// Pushes callee-saved registers. Without it they are spilled.
    pub save: FormId,
    pub restore: FormId,
}

impl TypeInfo {
    pub const NONE: Self = Self {
        bank: 0,
        shape: 0,
        view: 0,
        class: ClassId::NONE,
        copy: FormId::NONE,
        spill: FormId::NONE,
        reload: FormId::NONE,
        save: FormId::NONE,
        restore: FormId::NONE,
    };
}

impl Machine {
    #[inline]
    pub fn class(&self, class: ClassId) -> u64 {
        self.classes[usize::from(class.0)]
    }

    #[inline]
    pub fn shape_of(&self, ty: Type) -> &'static RegisterShape {
        &self.shapes[usize::from(self.type_info(ty).shape)]
    }

    /// Whether some register holds the type.
    pub fn holds(&self, ty: Type) -> bool {
        self.type_info(ty).class != ClassId::NONE
    }

    /// The units that a function with these features may use.
    pub fn usable_units(&self, features: Features) -> u64 {
        self.reserved
            .iter()
            .filter(|(_, test)| features.pass(*test))
            .fold(self.allocatable, |usable, (units, _)| usable & !units)
    }

    /// Whether the features take away all registers for the type.
    pub fn forbids(&self, ty: Type, features: Features) -> bool {
        let class = self.class(self.type_info(ty).class);
        class & self.allocatable != 0 && class & self.usable_units(features) == 0
    }

    /// The widest type that the same registers hold.
    pub fn widest_like(&self, ty: Type) -> Type {
        let mut types = [Type::I32, Type::I64, Type::F32, Type::F64, Type::V2I64].into_iter();
        types.rfind(|&other| self.holds(other) && self.type_info(other).shape == self.type_info(ty).shape).unwrap_or(ty)
    }

    /// The hardware number of a register that holds `ty`.
    #[inline]
    pub fn number_of(&self, register: Reg, ty: Type) -> u8 {
        self.shape_of(ty).numbers[register.index()]
    }

    /// How a register that holds `ty` is named.
    pub fn name_of(&self, register: Reg, ty: Type) -> &'static str {
        let ty = if ty.is_integer() && ty.bits() < 32 { Type::I32 } else { ty };
        let names = self.views[usize::from(self.type_info(ty).view)].names;
        names.get(usize::from(self.number_of(register, ty))).copied().unwrap_or("?")
    }

    /// The register with this name, which may lack the assembler's prefix, and the units that it covers.
    pub fn register_named(&self, name: &str) -> Option<(Reg, u64)> {
        let is_named =
            |known: &&str| known.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).eq_ignore_ascii_case(name);
        self.views.iter().find_map(|view| {
            let shape = &self.shapes[usize::from(view.shape)];
            let register = shape.register_numbered(view.names.iter().position(is_named)?)?;
            Some((register, shape.units[register.index()]))
        })
    }

    /// The size of the stack slot of a value of type `ty`. Any instruction may read that much of it.
    #[inline]
    pub fn slot_bytes(&self, ty: Type) -> u32 {
        ty.bytes().next_power_of_two().max(self.word.bytes())
    }
}

/// The table of classes, filled up so that any [`ClassId`] indexes it.
pub const fn padded<const N: usize>(classes: [u64; N]) -> [u64; 256] {
    let mut table = [0; 256];
    table.split_at_mut(N).0.copy_from_slice(&classes);
    table
}
