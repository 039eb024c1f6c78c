//! A target's registers, address modes, calling conventions and relocations.

use std::collections::BTreeMap;

use super::{Piece, Term, Type};

/// The smallest part of a register file that can be allocated. A target has at most 64, numbered in the order of
/// allocation. A register is a set of units, and goes by the lowest.
pub type Unit = usize;

#[derive(Clone, Debug, Default)]
pub struct Registers {
    pub banks: Vec<String>,
    pub views: Vec<View>,
    /// The ways to divide a bank into registers. Each lists its registers' units by hardware number.
    pub shapes: Vec<Vec<u64>>,
    pub allocatable: u64,
    /// Units that are kept from the allocator when a condition on features holds.
    pub reserved: Vec<(u64, FeatureTest)>,
}

/// A bank's registers as they hold, and are named for, some types.
#[derive(Clone, Debug)]
pub struct View {
    pub bank: usize,
    pub shape: usize,
    pub types: Vec<Type>,
    /// By hardware number.
    pub names: Vec<String>,
    /// What goes before each name in assembly text.
    pub prefix: String,
    pub dwarf: Vec<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub view: usize,
    pub number: usize,
}

impl Registers {
    pub fn view_of(&self, ty: Type) -> Option<usize> {
        self.views.iter().position(|view| view.types.contains(&ty))
    }

    pub fn shape_of(&self, ty: Type) -> Option<usize> {
        self.view_of(ty).map(|view| self.views[view].shape)
    }

    pub fn units(&self, register: Register) -> u64 {
        self.shapes[self.views[register.view].shape][register.number]
    }

    pub fn first_unit(&self, register: Register) -> Unit {
        self.units(register).trailing_zeros() as Unit
    }

    pub fn of_view(&self, view: usize) -> impl Iterator<Item = Register> {
        (0..self.views[view].names.len()).map(move |number| Register { view, number })
    }

    /// The first units of the view's registers that lie wholly in `units`.
    pub fn within(&self, view: usize, units: u64) -> u64 {
        let inside = self.of_view(view).filter(|&register| self.units(register) & !units == 0);
        inside.fold(0, |mask, register| mask | 1 << self.first_unit(register))
    }
}

#[derive(Clone, Debug)]
pub struct Feature {
    pub name: String,
    /// As `-mattr` and LLVM IR spell it.
    pub spelling: String,
    /// This feature and all that it implies, as a mask.
    pub closure: u64,
}

/// A set of integers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Immediate {
    pub min: i64,
    pub max: i64,
    /// A further condition on `Local(0)`.
    pub condition: Term,
}

impl Immediate {
    pub fn between(min: i64, max: i64) -> Self {
        Self { min, max, condition: Term::TRUE }
    }

    pub fn contains(&self, value: &Term) -> Term {
        let above = if self.min == i64::MIN { Term::TRUE } else { value.clone().with(">=", self.min) };
        let below = if self.max == i64::MAX { Term::TRUE } else { value.clone().with("<=", self.max) };
        let condition =
            self.condition.substitute(&mut |variable| (*variable == super::Variable::Local(0)).then(|| value.clone()));
        Term::binary("&&", Term::binary("&&", above, below), condition)
    }
}

/// A kind of memory operand.
#[derive(Clone, Debug)]
pub struct AddressKind {
    pub name: String,
    pub modes: Vec<AddressMode>,
    pub text: Vec<Piece>,
}

#[derive(Clone, Debug)]
pub struct AddressMode {
    pub base: bool,
    /// Bit `n` is set if the index may be shifted left by `n`. Zero if there is no index.
    pub shifts: u32,
    pub symbol: bool,
    pub offsets: (i64, i64),
    /// The offset is a multiple of this.
    pub step: i64,
    pub guard: FeatureTest,
}

/// The features that must be present, and those that must be absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FeatureTest {
    pub present: u64,
    pub absent: u64,
}

/// The clauses of an entry that only states facts, such as `target` or `convention`.
pub type Facts = BTreeMap<&'static str, Fact>;

#[derive(Clone, Debug)]
pub enum Fact {
    Flag(bool),
    Number(i64),
    Text(String),
    Texts(Vec<String>),
    Bytes(Vec<u8>),
    Type(Type),
    Types(Vec<Type>),
    /// The name of a variant, with that of its Rust type.
    Choice(&'static str, &'static str),
    Register(Option<Unit>),
    Units(u64),
    GuardedTexts(Vec<(String, FeatureTest)>),
    /// Tags, each with a number or a text.
    Attributes(Vec<(i64, Fact, FeatureTest)>),
    RegistersByType(BTreeMap<Type, Vec<Unit>>),
    NumberByType(BTreeMap<Type, i64>),
}

#[derive(Clone, Debug)]
pub struct Relocation {
    pub name: String,
    pub elf_type: i64,
    pub addend_shift: i64,
    pub base: &'static str,
    pub origin: &'static str,
    /// The unit's new contents, from `Local(0)`, the old ones, and `Local(1)`, the value.
    pub unit: super::BitGroup,
}
