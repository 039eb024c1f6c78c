//! Symbols, by name and by number. A name that is set again stands for a new symbol from there on.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Assembler;
use super::cursor::{Cursor, Label, shown};
use super::expression::Expression;
use super::sections::Position;
use super::source::Origin;
use crate::error::{Error, Result};
use crate::index::{IdVec, define_id};
use crate::layout::SymbolAttributes;

define_id!(
    /// A symbol of the text being assembled.
    SymbolId, "symbol"
);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Meaning {
    #[default]
    Undefined,
    Label(Position),
    Equal(Expression),
    /// Space that the linker gives, with this alignment.
    Common(u64),
}

#[derive(Debug, Default)]
pub(crate) struct Symbol {
    /// Empty if only this text can name it.
    pub name: Vec<u8>,
    pub value: Meaning,
    pub attributes: SymbolAttributes,
    pub size: Option<(Expression, Origin)>,
    /// Where it was set, or first named.
    pub origin: Origin,
}

#[derive(Default)]
pub(crate) struct Symbols {
    pub list: IdVec<SymbolId, Symbol>,
    by_name: FxHashMap<Vec<u8>, SymbolId>,
    /// For each number, the last label and the next.
    numbered: FxHashMap<u64, [Option<SymbolId>; 2]>,
}

impl Assembler<'_> {
    pub(crate) fn symbol(&mut self, name: &[u8]) -> SymbolId {
        if let Some(&known) = self.symbols.by_name.get(name) {
            self.symbols.list[known].attributes.is_weak_if_undefined = false;
            return known;
        }
        let inherited = self.definitions.constants.get(name).map(|&value| Meaning::Equal(Expression::Constant(value)));
        let (value, origin) = (inherited.unwrap_or_default(), self.origin);
        let symbol = self.symbols.list.add(Symbol { name: name.to_vec(), value, origin, ..Symbol::default() });
        self.symbols.by_name.insert(name.to_vec(), symbol);
        symbol
    }

    /// The target of a `.weakref`, which is weak for as long as nothing else names it.
    pub(super) fn weak_symbol(&mut self, name: &[u8]) -> SymbolId {
        self.symbols.by_name.get(name).copied().unwrap_or_else(|| {
            let symbol = self.symbol(name);
            self.symbols.list[symbol].attributes.is_weak_if_undefined = true;
            symbol
        })
    }

    pub(crate) fn nameless(&mut self, value: Meaning) -> SymbolId {
        self.symbols.list.add(Symbol { value, origin: self.origin, ..Symbol::default() })
    }

    /// A new label at the place in hand.
    pub(crate) fn here(&mut self) -> SymbolId {
        self.nameless(Meaning::Label(self.sections.position()))
    }

    pub(super) fn is_defined(&mut self, name: &[u8]) -> bool {
        let symbol = self.symbol(name);
        !matches!(self.symbols.list[symbol].value, Meaning::Undefined)
    }

    /// The name of a section stands for its start, unless it has another meaning.
    pub(super) fn name_sections(&mut self) {
        for (section, entry) in self.sections.list.iter().enumerate() {
            let Some(&id) = entry.header.as_ref().and_then(|header| self.symbols.by_name.get(&*header.name)) else {
                continue;
            };
            let symbol = &mut self.symbols.list[id];
            if matches!(symbol.value, Meaning::Undefined) && symbol.attributes == Default::default() {
                (symbol.name, symbol.value) = (Vec::new(), Meaning::Label(Position { section, bytes: 0, sites: 0 }));
            }
        }
    }

    /// What `1b` or `1f` means.
    pub(super) fn numbered_label(&mut self, number: u64, is_ahead: bool) -> Result<SymbolId> {
        match self.symbols.numbered.entry(number).or_default()[usize::from(is_ahead)] {
            Some(label) => Ok(label),
            None if is_ahead => {
                let label = self.nameless(Meaning::Undefined);
                self.symbols.numbered.entry(number).or_default()[1] = Some(label);
                Ok(label)
            }
            None => Err(Error::invalid(format_args!("no label `{number}:` comes before `{number}b`"))),
        }
    }

    pub(super) fn define_label(&mut self, label: Label<'_>) -> Result<()> {
        let symbol = match label {
            Label::Numbered(number) => {
                let label = self.numbered_label(number, true)?;
                self.symbols.numbered.insert(number, [Some(label), None]);
                label
            }
            Label::Named(name) => self.symbol(name),
        };
        self.define(symbol, Meaning::Label(self.sections.position()))
    }

    pub(super) fn define(&mut self, symbol: SymbolId, value: Meaning) -> Result<()> {
        let symbol = &mut self.symbols.list[symbol];
        if !matches!(symbol.value, Meaning::Undefined) {
            return Err(Error::invalid(format_args!("the symbol `{}` is defined already", shown(&symbol.name))));
        }
        (symbol.value, symbol.origin) = (value, self.origin);
        Ok(())
    }

    /// Sets `name` to the expression that comes next.
    pub(super) fn assign(&mut self, name: &[u8], cursor: &mut Cursor<'_>, may_repeat: bool) -> Result<()> {
        let value = self.expression(cursor)?;
        if name == b"." {
            return self.advance_to(value, 0);
        }
        if self.symbols.by_name.contains_key(name) {
            self.forget_encodings();
        }
        let mut symbol = self.symbol(name);
        let old = &mut self.symbols.list[symbol];
        if may_repeat && matches!(old.value, Meaning::Equal(_)) {
            let (name, attributes) = (std::mem::take(&mut old.name), std::mem::take(&mut old.attributes));
            symbol = self.symbols.list.add(Symbol { name: name.clone(), attributes, ..Symbol::default() });
            self.symbols.by_name.insert(name, symbol);
        }
        self.define(symbol, Meaning::Equal(value))
    }

    /// The view and number of the register that comes next, if one does.
    pub(crate) fn register(&self, cursor: &mut Cursor<'_>) -> Option<(usize, usize)> {
        let (mut after, registers) = (*cursor, &self.definitions.registers);
        let name = after.marked_word();
        let found = if name.iter().any(u8::is_ascii_uppercase) {
            registers.get(&name.to_ascii_lowercase())
        } else {
            registers.get(name)
        };
        found.copied().inspect(|_| *cursor = after)
    }

    /// The same, for a name that may lack its mark.
    pub(crate) fn bare_register(&self, cursor: &mut Cursor<'_>) -> Option<(usize, usize)> {
        self.register(cursor).or_else(|| {
            let mut after = *cursor;
            self.register(&mut Cursor::new(&[b"%", after.word()].concat())).inspect(|_| *cursor = after)
        })
    }

    /// `name .req register`.
    pub(super) fn name_register(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Result<()> {
        let register = self.register(cursor).ok_or_else(|| cursor.expected("a register"))?;
        self.forget_encodings();
        Arc::make_mut(&mut self.definitions.registers).insert(name.to_ascii_lowercase(), register);
        cursor.end()
    }
}
