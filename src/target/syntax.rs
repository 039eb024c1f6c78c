//! How a target's assembly is written: what the assembler and inline assembly need of its specs.
//!
//! A list of words is one string, with spaces between them. In a table each word is `name=value`.

use super::{ClassId, Machine, Reg};
use crate::emit::Emitter;

/// The clauses of the `syntax` entry, under their names.
#[derive(Debug)]
pub struct Syntax {
    /// The endings that a mnemonic may leave out.
    pub suffixes: &'static str,
    /// The characters of a text that may be left out.
    pub optional: &'static str,
    /// A table from the directives and mnemonics that have no effect to the operand that they must have, if any.
    pub ignored: &'static str,
    /// Tables from other names to those of the specs, or of the assembler.
    pub mnemonic: &'static str,
    pub intel_mnemonic: &'static str,
    pub directive: &'static str,
    /// For each `condition` entry, a table from each name to its code.
    pub conditions: &'static [&'static str],
    /// A table from further names of registers to 64 times the view, plus the number.
    pub registers: &'static str,
    /// A table from the words that may go before a mnemonic to their bytes.
    pub prefixes: &'static str,
    /// A table from names to positions among the relocations.
    pub relocation_names: &'static str,
    /// The text before and after an expression, and the relocation that it asks for.
    pub operators: &'static [(&'static str, &'static str, usize)],
    /// A `condition` entry whose codes any instruction may take, their lowest bit, and the code for always.
    pub predicate: Option<(usize, i64, i64)>,
    pub has_intel_dialect: bool,
    /// What goes before an immediate operand of inline assembly.
    pub immediate_mark: &'static str,
    /// Inline assembly that jumps to `$0`, that puts the number `$1` in `$0`, and that puts there whether the
    /// condition named `$1` holds.
    pub jump_text: &'static str,
    pub constant_text: &'static str,
    pub condition_text: &'static str,
    /// The constraint of the register in that last text.
    pub condition_constraint: &'static str,
    /// The mnemonics whose label may be `=value`, a word in a literal pool.
    pub literal_loads: &'static str,
    /// What `.cfi_` directives call the return address, if that is no register.
    pub program_counter: &'static str,
    /// The registers of a stack, from the top.
    pub stacked_names: &'static str,
    /// A table from how the names of wider registers start to how those of the specs do.
    pub wider: &'static str,
    pub constraints: &'static [(&'static str, ConstraintKind)],
    pub modifiers: &'static [(char, Modifier)],
    /// Prints the emitter's address as the first address kind does.
    pub print_address: fn(&mut Emitter<'_>),
    pub grammar: Grammar,
}

/// One thing that a constraint of inline assembly allows.
#[derive(Clone, Copy, Debug)]
pub enum ConstraintKind {
    /// A value whose type has this view, in a register of this class.
    Registers(u8, ClassId),
    /// A value of two words, in one of these pairs of a low and a high register.
    Pairs(&'static [Reg]),
    Immediate(fn(i64) -> bool),
    Memory {
        is_at_register: bool,
    },
    /// A value this many places below the top of a stack of registers.
    Stacked(u8),
}

/// How a letter changes the way that an operand of inline assembly is printed.
#[derive(Clone, Copy, Debug)]
pub enum Modifier {
    /// As the register of this view whose number the function gives.
    Register(usize, fn(i64) -> i64),
    /// As the number that the function gives, without the mark of an immediate.
    Number(fn(i64) -> i64),
    /// As this word of a value that has several.
    Word(usize),
    /// As the memory this many bytes further on.
    Displaced(i64),
}

/// Every text of every form, as patterns.
#[derive(Debug)]
pub struct Grammar {
    pub text: &'static str,
    pub terms: &'static [Term],
    pub cells: &'static [Cell],
    /// In order of mnemonic.
    pub patterns: &'static [Pattern],
}

impl Grammar {
    pub const EMPTY: Self = Self { text: "", terms: &[], cells: &[], patterns: &[] };
}

/// An index into [`Grammar::terms`].
pub type TermId = u32;
/// An index into [`Grammar::cells`].
pub type CellId = u32;

/// The start and the end of a part of [`Grammar::text`].
#[derive(Clone, Copy, Debug)]
pub struct Excerpt(pub u32, pub u32);

/// A mnemonic, what it says of the operands, the first cell of their text, the form, and how many bits of a number
/// count.
#[derive(Clone, Copy, Debug)]
pub struct Pattern(pub Excerpt, pub TermId, pub CellId, pub u16, pub u8);

/// A step in reading an instruction's operands. The last index of each is the step that follows.
#[derive(Clone, Copy, Debug)]
pub enum Cell {
    End,
    Either(CellId, CellId),
    Require(TermId, CellId),
    /// A byte goes before the instruction.
    Prefix(u8, CellId),
    Literal(Excerpt, CellId),
    Number(TermId, CellId),
    Label(TermId, CellId),
    /// The name of a register of a view.
    Register(u8, TermId, CellId),
    List(u8, TermId, CellId),
    /// A code of a `condition` entry.
    Condition(u8, TermId, CellId),
    /// The cells of an address kind, up to their end.
    Address(CellId, CellId),
    Displacement(CellId),
}

/// An expression of the spec language.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    Constant(i64),
    /// The fields come first, then the parts of the address, then the features.
    Variable(u8),
    /// An operator of one operand has it twice.
    Apply(Operator, TermId, TermId),
    Choose(TermId, TermId, TermId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Not,
    TrailingZeros,
    LeadingZeros,
    Ones,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightLogical,
    Both,
    Either,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// The names and values of a table.
pub fn entries(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
    table.split(' ').filter_map(|entry| entry.rsplit_once('='))
}

/// The same for a table of numbers.
pub fn numbered_entries(table: &'static str) -> impl Iterator<Item = (&'static str, usize)> + Clone {
    entries(table).filter_map(|(name, number)| Some((name, number.parse().ok()?)))
}

impl Machine {
    /// Every name of every register, with its view and number. The names that Frazil prints come first.
    pub fn register_names(&self) -> impl Iterator<Item = (&'static str, usize, usize)> + use<> {
        let views = self.views.iter().enumerate();
        let own = views.flat_map(|(view, entry)| entry.names.iter().zip(0..).map(move |(&name, n)| (name, view, n)));
        own.chain(numbered_entries(self.syntax.registers).map(|(name, place)| (name, place / 64, place % 64)))
    }

    /// The register that a constraint or a clobber names, and the units that it covers.
    pub fn register_in_constraint(&self, name: &str) -> Option<(Reg, u64)> {
        let wider =
            entries(self.syntax.wider).find_map(|(wide, own)| Some(format!("{own}{}", name.strip_prefix(wide)?)));
        let name = wider.as_deref().unwrap_or(name);
        let (_, view, number) =
            self.register_names().find(|known| known.0.trim_start_matches('%').eq_ignore_ascii_case(name))?;
        let shape = &self.shapes[usize::from(self.views[view].shape)];
        shape.register_numbered(number).map(|register| (register, shape.units[register.index()]))
    }

    /// How far below the top of the stack of registers a clobber lies, if it is there.
    pub fn depth_of(&self, name: &str) -> Option<u8> {
        self.syntax.constraints.iter().find_map(|known| match known.1 {
            ConstraintKind::Stacked(depth) if known.0.trim_matches(['{', '}']) == name => Some(depth),
            _ => None,
        })
    }

    /// The name of the register at this depth of the stack.
    pub fn stacked_name(&self, depth: u8) -> &'static str {
        self.syntax.stacked_names.split(' ').nth(depth.into()).unwrap_or_default()
    }
}
