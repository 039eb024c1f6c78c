//! What the assembler makes of a text, and how that joins a module.
//!
//! Its sections are appended to the module's of the same names. Its symbols meet those of other texts and the module's
//! globals by name, so each can define what another refers to.

use std::borrow::Cow;

use object::elf::{self, SymbolBind, SymbolType};
use rustc_hash::FxHashMap;

use super::sections::ZEROS;
use super::{Builder, Contents, Extent, Fixup, Location, Section, SectionId, Target, Unit};
use crate::emit::UnwindRow;
use crate::error::{Error, Result};
use crate::index::Id;
use crate::ir::{GlobalId, Visibility};
use crate::options::Output;
use crate::target::{RelocationBase, RelocationKind};

#[derive(Debug, Default)]
pub struct Assembled {
    pub sections: Vec<AssembledSection>,
    pub symbols: Vec<AssembledSymbol>,
    pub attributes: Vec<(u32, StatedAttribute)>,
    pub file_name: Box<[u8]>,
    /// What an inline statement says of its function's frame.
    pub rows: Vec<UnwindRow>,
}

#[derive(Debug)]
pub struct AssembledSection {
    /// `None` for the section of the function that an inline statement is in.
    pub header: Option<Section>,
    pub group: Group,
    /// The section whose order this one follows.
    pub link: Option<usize>,
    /// Parts of one section lie in this order.
    pub subsection: i64,
    pub contents: Contents,
    pub fields: Vec<AssembledField>,
    /// Where data starts among code, or if `false` code again.
    pub markers: Vec<(u64, bool)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Group {
    #[default]
    None,
    Named {
        name: Box<[u8]>,
        deduplicate: bool,
    },
    /// That of the function that an inline statement is in.
    OfFunction,
}

/// A field that depends on an address. Its bits are zero.
#[derive(Clone, Copy, Debug)]
pub struct AssembledField {
    pub offset: u64,
    pub kind: &'static RelocationKind,
    pub symbol: usize,
    pub addend: i64,
}

#[derive(Clone, Debug, Default)]
pub struct AssembledSymbol {
    /// Empty if only its own text can name it.
    pub name: Vec<u8>,
    pub attributes: SymbolAttributes,
    pub definition: Definition,
}

/// Sections and symbols go by their places in the [`Assembled`] or the [`Unit`] that holds this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Definition {
    #[default]
    None,
    At((usize, u64)),
    Number(i64),
    /// Space that the linker gives, with this alignment.
    Common(u64),
    Alias(usize, i64),
}

/// What directives have said of a symbol.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SymbolAttributes {
    pub binding: Option<SymbolBind>,
    pub visibility: Option<Visibility>,
    pub kind: Option<SymbolType>,
    pub size: Option<u64>,
    pub is_weak_if_undefined: bool,
    /// Its names with versions, such as `name@V1`.
    pub versions: Vec<Vec<u8>>,
}

#[derive(Clone, Debug)]
pub enum StatedAttribute {
    Number(u32),
    Text(Vec<u8>),
}

/// The symbols that assembly text defines or names.
#[derive(Default)]
pub struct Named {
    /// What [`Target::Named`] indexes.
    pub symbols: Vec<AssembledSymbol>,
    pub by_name: FxHashMap<Vec<u8>, usize>,
    /// Those that are also globals of the module.
    pub of_globals: FxHashMap<GlobalId, usize>,
}

impl SymbolAttributes {
    /// Whether a definition is for its own object alone.
    pub fn is_local(&self) -> bool {
        self.binding.is_none_or(|binding| binding == elf::STB_LOCAL)
    }

    fn update(&mut self, newer: &Self) {
        (self.binding, self.visibility) = (newer.binding.or(self.binding), newer.visibility.or(self.visibility));
        (self.kind, self.size) = (newer.kind.or(self.kind), newer.size.or(self.size));
        self.is_weak_if_undefined |= newer.is_weak_if_undefined;
        self.versions.extend_from_slice(&newer.versions);
    }
}

impl AssembledSymbol {
    pub fn location(&self) -> Option<Location> {
        let Definition::At((section, offset)) = self.definition else { return None };
        Some(Location { section: SectionId::new(section), offset })
    }

    /// Whether it may stay null if nothing defines it.
    pub fn is_weak(&self) -> bool {
        self.attributes.binding == Some(elf::STB_WEAK) || self.attributes.is_weak_if_undefined
    }

    /// Whether it stays out of an object's symbols, unless a relocation needs it there.
    pub fn is_temporary(&self) -> bool {
        self.attributes.is_local() && (self.name.is_empty() || self.name.starts_with(b".L"))
    }

    fn fault(&self, what: &str) -> Error {
        Error::invalid(format_args!("the symbol `{}` of assembly text {what}", self.name.escape_ascii()))
    }
}

impl Unit<'_> {
    /// What stands for a symbol of assembly text: the module's global of that name, if there is one.
    pub fn named_target(&self, symbol: usize) -> Target {
        self.plan.symbol(&self.named.symbols[symbol].name).map_or(Target::Named(symbol as u32), Target::Global)
    }
}

impl Builder<'_> {
    /// Adds module-level assembly, or else the rest of an inline statement whose own code lies in a function already.
    pub fn add_assembled(&mut self, assembled: &Assembled, inline: Option<(GlobalId, Location)>) -> Result<()> {
        let starts = self.place_sections(assembled, inline)?;
        let symbols: Vec<_> = assembled.symbols.iter().map(|symbol| self.name(symbol)).collect();
        for (symbol, &named) in assembled.symbols.iter().zip(&symbols) {
            let definition = match symbol.definition {
                Definition::None => continue,
                Definition::At((section, offset)) => {
                    Definition::At((starts[section].section.index(), starts[section].offset + offset))
                }
                Definition::Alias(target, offset) => Definition::Alias(symbols[target], offset),
                other => other,
            };
            match std::mem::replace(&mut self.unit.named.symbols[named].definition, definition) {
                Definition::None | Definition::Number(_) => {}
                _ => return Err(symbol.fault("is defined twice")),
            }
        }
        let owner = inline.map_or(GlobalId::NONE, |inline| inline.0);
        for (section, start) in assembled.sections.iter().zip(starts) {
            for &AssembledField { offset, kind, symbol, addend } in &section.fields {
                use RelocationBase::{TlsDescriptor, TlsOffset, TlsOffsetEntry};
                if matches!(kind.base, TlsDescriptor | TlsOffset | TlsOffsetEntry) {
                    self.unit.named.symbols[symbols[symbol]].attributes.kind = Some(elf::STT_TLS);
                }
                let (offset, target) = (start.offset + offset, self.unit.named_target(symbols[symbol]));
                self.unit.contents[start.section].fixups.push(Fixup { offset, kind, target, addend, owner });
            }
        }
        self.unit.plan.stated_attributes.extend_from_slice(&assembled.attributes);
        Ok(())
    }

    /// Gives where each section starts.
    fn place_sections(&mut self, assembled: &Assembled, inline: Option<(GlobalId, Location)>) -> Result<Vec<Location>> {
        let sections = &assembled.sections;
        let mut starts =
            vec![inline.map_or(Location { section: SectionId(0), offset: 0 }, |inline| inline.1); sections.len()];
        let mut order: Vec<_> = (usize::from(inline.is_some())..sections.len()).collect();
        order.sort_by_key(|&index| (sections[index].link.is_some(), sections[index].subsection));
        for index in order {
            let AssembledSection { header, group, link, contents, markers, .. } = &sections[index];
            let plan = &mut self.unit.plan;
            let (module, format) = (plan.session.module, &plan.session.machine.object);
            let comdat = match group {
                Group::None => None,
                Group::Named { name, deduplicate } => Some(plan.group(name, *deduplicate)),
                Group::OfFunction => inline.and_then(|inline| module.globals[inline.0].comdat),
            };
            let section = match header {
                // Every object has this one.
                Some(header) if &*header.name == b".note.GNU-stack" && contents.size == 0 => continue,
                Some(header) => {
                    plan.section(Section { comdat, link: link.map(|link| starts[link].section), ..header.clone() })
                }
                None => starts[index].section,
            };
            if plan.sections[section].name == Cow::Borrowed(b".eh_frame") {
                self.unit.unwind = Some(section);
            }
            let start = self.reserve(section, contents.size, contents.align_log2)?;
            contents
                .runs
                .iter()
                .for_each(|run| self.unit.contents[section].write(start.offset + run.offset, &run.bytes));
            for &(offset, is_data) in markers.iter().filter(|marker| marker.0 < contents.size) {
                let marker = if is_data { format.data_marker } else { format.code_marker };
                self.mark(Location { offset: start.offset + offset, ..start }, 0, marker);
            }
            starts[index] = start;
        }
        Ok(starts)
    }

    /// The unit's symbol for one of a text's.
    fn name(&mut self, symbol: &AssembledSymbol) -> usize {
        let Named { symbols, by_name, of_globals } = &mut self.unit.named;
        let known = by_name.get(&symbol.name).copied().filter(|_| !symbol.name.is_empty());
        let index = known.unwrap_or_else(|| {
            by_name.insert(symbol.name.clone(), symbols.len());
            of_globals.extend(self.unit.plan.symbol(&symbol.name).map(|global| (global, symbols.len())));
            symbols.push(AssembledSymbol { name: symbol.name.clone(), ..AssembledSymbol::default() });
            symbols.len() - 1
        });
        symbols[index].attributes.update(&symbol.attributes);
        index
    }

    /// Gives other names their places, and the module's declarations what assembly text defines. Every global has
    /// its place by now.
    pub(super) fn join_named(&mut self) -> Result<()> {
        let (module, mut renamed) = (self.unit.plan.session.module, FxHashMap::default());
        for index in 0..self.unit.named.symbols.len() {
            let (symbol, itself) = (self.unit.named.symbols[index].clone(), self.unit.named_target(index));
            let global = if let Target::Global(global) = itself { Some(global) } else { None };
            let place = match symbol.definition {
                Definition::None if global.is_none() && symbol.is_temporary() => {
                    return Err(symbol.fault("is not defined"));
                }
                Definition::None => continue,
                _ if global.is_some_and(|global| module.globals[global].is_defined()) => {
                    return Err(symbol.fault("is defined by the module too"));
                }
                Definition::Common(align) if self.unit.plan.session.options.output == Output::Memory => {
                    let zeros = self.unit.plan.section(ZEROS.into());
                    Some(self.reserve(zeros, symbol.attributes.size.unwrap_or(0), align.ilog2() as u8)?)
                }
                Definition::Alias(..) => {
                    let (target, offset) = self.aliased(index).ok_or_else(|| symbol.fault("is defined by itself"))?;
                    let place = self.unit.named.symbols[target]
                        .location()
                        .or(self.unit.location(self.unit.named_target(target)));
                    if place.is_none() && !symbol.attributes.is_local() {
                        return Err(symbol.fault("is another name for one that is not defined"));
                    }
                    renamed.extend(place.is_none().then(|| (itself, (self.unit.named_target(target), offset))));
                    self.inherit(index, target);
                    place.map(|place| Location { offset: place.offset.wrapping_add_signed(offset), ..place })
                }
                _ => symbol.location(),
            };
            let (Some(start), symbol) = (place, &mut self.unit.named.symbols[index]) else { continue };
            symbol.definition = Definition::At((start.section.index(), start.offset));
            global.inspect(|&global| self.unit.globals[global] = Some(Extent { start, size: 0 }));
        }
        let fixups =
            self.unit.contents.iter_mut().filter(|_| !renamed.is_empty()).flat_map(|contents| &mut contents.fixups);
        for fixup in fixups {
            if let Some(&(target, offset)) = renamed.get(&fixup.target) {
                (fixup.target, fixup.addend) = (target, fixup.addend.wrapping_add(offset));
            }
        }
        Ok(())
    }

    /// The symbol at the end of a chain of other names, and the offset from it.
    fn aliased(&self, mut symbol: usize) -> Option<(usize, i64)> {
        const MOST_LINKS: usize = 200;
        let mut offset = 0i64;
        for _ in 0..MOST_LINKS {
            let Definition::Alias(target, more) = self.unit.named.symbols[symbol].definition else {
                return Some((symbol, offset));
            };
            (symbol, offset) = (target, offset.wrapping_add(more));
        }
        None
    }

    /// Another name has the type and the size of what it names, unless it states its own.
    fn inherit(&mut self, alias: usize, target: usize) {
        let SymbolAttributes { mut kind, mut size, .. } = self.unit.named.symbols[target].attributes;
        if let Target::Global(global) = self.unit.named_target(target) {
            kind = kind.or(Some(self.unit.symbol_type(global)));
            size = size.or(self.unit.globals[global].map(|extent| extent.size));
        }
        let own = &mut self.unit.named.symbols[alias].attributes;
        (own.kind, own.size) = (own.kind.or(kind), own.size.or(size));
    }
}
