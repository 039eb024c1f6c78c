//! Writes out the sections once they are laid out. Fields whose values are known are filled, and the rest are left
//! to the linker, with the symbols that it needs.

use std::sync::Arc;

use object::elf;
use rustc_hash::FxHashMap;

use super::cursor::{Label, shown};
use super::data::{fitted, leb128};
use super::expression::{Expression, Node};
use super::relocate::Relocation;
use super::sections::{Content, Field, Position, Section, Site};
use super::source::Origin;
use super::symbols::{Meaning, SymbolId};
use super::{Assembler, Definitions};
use crate::emit::padding;
use crate::error::{Error, Result};
use crate::layout::{self, Assembled, AssembledField, AssembledSection, AssembledSymbol, Contents, Definition};
use crate::target::{RelocationBase, RelocationOrigin};

/// The symbols of the result, and the place among them of each that has been asked for.
#[derive(Default)]
struct Exported {
    symbols: Vec<AssembledSymbol>,
    places: FxHashMap<SymbolId, usize>,
}

impl Assembler<'_> {
    /// Ends an inline statement: control must go on behind its literals.
    pub(super) fn end_statement(&mut self) -> Result<()> {
        if self.sections.current != 0 {
            return Err(Error::invalid("the statement ends in another section than its function's"));
        }
        if !self.sections.in_hand().literals.is_empty() {
            const BEHIND: u64 = u32::MAX as u64;
            self.instruction(self.machine.syntax.jump_text.replace("$0", &format!("{BEHIND}f")).as_bytes())?;
            self.write_literals()?;
            self.define_label(Label::Numbered(BEHIND))?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<(Assembled, Definitions)> {
        self.write_out().map_err(|error| self.sources.locate(error, self.origin))?;
        for symbol in self.symbols.list.iter().filter(|symbol| !symbol.name.is_empty()) {
            if let Meaning::Equal(Expression::Constant(value)) = symbol.value
                && self.definitions.constants.get(&symbol.name) != Some(&value)
            {
                Arc::make_mut(&mut self.definitions.constants).insert(symbol.name.clone(), value);
            }
        }
        Ok((self.result, self.definitions))
    }

    fn write_out(&mut self) -> Result<()> {
        if self.indexed_function.is_some() || self.frames.is_open() {
            return Err(Error::invalid("the description of a function's frame has no end"));
        }
        (0..self.sections.list.len()).try_for_each(|section| self.within(section, Self::write_literals))?;
        self.name_sections();
        self.lay_out()?;
        self.write_frames()?;
        self.write_lines()?;
        let mut exported = Exported::default();
        for id in self.symbols.list.ids() {
            let symbol = &self.symbols.list[id];
            let is_stated = symbol.attributes != Default::default();
            // A number that only has a name is for the assembler alone.
            let is_address = !matches!(symbol.value, Meaning::Undefined | Meaning::Equal(Expression::Constant(_)));
            if !symbol.name.is_empty() && (is_stated || is_address) {
                self.export(id, &mut exported)?;
            }
        }
        for index in 0..self.sections.list.len() {
            let section = self.write_section(index, &mut exported)?;
            self.result.sections.push(section);
        }
        self.result.symbols = exported.symbols;
        Ok(())
    }

    fn export(&mut self, id: SymbolId, exported: &mut Exported) -> Result<usize> {
        if let Some(&place) = exported.places.get(&id) {
            return Ok(place);
        }
        let origin = self.symbols.list[id].origin;
        let symbol = self.describe(id, exported).map_err(|error| self.sources.locate(error, origin))?;
        exported.symbols.push(symbol);
        exported.places.insert(id, exported.symbols.len() - 1);
        Ok(exported.symbols.len() - 1)
    }

    fn describe(&mut self, id: SymbolId, exported: &mut Exported) -> Result<AssembledSymbol> {
        let itself = self.node(Node::Symbol(id));
        let (number, symbol) = (self.evaluate(itself)?.as_constant(), &self.symbols.list[id]);
        let (name, mut attributes) = (symbol.name.clone(), symbol.attributes.clone());
        if let Some((size, origin)) = symbol.size {
            attributes.size = Some(self.number(size).map_err(|error| self.sources.locate(error, origin))? as u64);
        }
        let definition = match (number, symbol.value, self.resolve(id)) {
            (Some(number), ..) => Definition::Number(number),
            (_, Meaning::Undefined, _) if name.is_empty() => {
                return Err(Error::invalid("a numbered label that is said to follow does not"));
            }
            (_, Meaning::Undefined, _) => Definition::None,
            (_, Meaning::Common(align), _) => Definition::Common(align),
            (_, Meaning::Label(place), _) => Definition::At((place.section, self.sections.offset(place))),
            (.., Some((target, offset))) => Definition::Alias(self.export(target, exported)?, offset),
            _ if attributes.is_local() => Definition::None,
            _ => return Err(Error::invalid(format_args!("`{}` is neither a number nor an address", shown(&name)))),
        };
        Ok(AssembledSymbol { name, attributes, definition })
    }

    fn write_section(&mut self, index: usize, exported: &mut Exported) -> Result<AssembledSection> {
        let section = &self.sections.list[index];
        let (mut contents, mut copied) = (Contents { align_log2: section.align_log2, ..Contents::default() }, 0);
        let mut relocations = Vec::new();
        for (site, number) in section.sites.iter().zip(0..) {
            let place = Position { section: index, bytes: site.bytes, sites: number };
            contents.append(&section.bytes[std::mem::replace(&mut copied, site.bytes as usize)..copied]);
            self.write_site(section, site, &mut contents).map_err(|error| self.sources.locate(error, site.origin))?;
            if let Content::Instruction(instruction) = &site.content {
                let own = instruction.encoding.iter().flat_map(|encoding| &encoding.relocations);
                relocations.extend(own.map(|&relocation| (place, relocation, site.origin)));
            }
        }
        contents.append(&section.bytes[copied..]);
        for &(place, ref field, origin) in &section.fields {
            let relocation = self.fill_field(field, place, &mut contents);
            let relocation = relocation.map_err(|error| self.sources.locate(error, origin))?;
            relocations.extend(relocation.map(|relocation| (place, relocation, origin)));
        }
        let markers = section.markers.iter().map(|&(place, is_data)| (self.sections.offset(place), is_data)).collect();
        let link = section.link.map(|link| self.place_of(link).map(|place| place.0.section));
        let link = link.map(|link| link.ok_or_else(|| Error::invalid("a section follows a symbol that is no label")));
        let (header, group, subsection) = (section.header.clone(), section.group.clone(), section.subsection);
        let fields = self.settle(relocations, &mut contents, exported)?;
        if let Some(header) = header.as_ref().filter(|header| header.is_zeros()) {
            if !fields.is_empty() || contents.runs.iter().flat_map(|run| &run.bytes).any(|&byte| byte != 0) {
                return Err(Error::invalid(format_args!("the section `{}` holds only zeros", shown(&header.name))));
            }
            contents.runs.clear();
        }
        Ok(AssembledSection { header, group, link: link.transpose()?, subsection, contents, fields, markers })
    }

    fn write_site(&self, section: &Section, site: &Site, contents: &mut Contents) -> Result<()> {
        let size = site.size as usize;
        let repeated = |unit: &[u8]| unit.repeat(size.div_ceil(unit.len()));
        match &site.content {
            _ if site.is_zeros(section) => contents.size += site.size,
            Content::Instruction(instruction) => {
                instruction.encoding.iter().for_each(|encoding| contents.append(&encoding.bytes))
            }
            Content::Leb128 { value, is_signed } => {
                let value = self.number(*value)?;
                let mut bytes = leb128(value, *is_signed).bytes().to_vec();
                bytes.resize(size, if *is_signed && value < 0 { 0x7F } else { 0 });
                bytes[..size - 1].iter_mut().for_each(|byte| *byte |= 0x80);
                contents.append(&bytes);
            }
            Content::Padding { fill: None, .. } => contents.append(&padding(self.machine, size)),
            Content::Padding { fill: Some(unit), .. } | Content::Repeat { unit, .. } => {
                contents.append(&repeated(unit)[..size])
            }
            Content::Advance { fill, .. } => contents.append(&repeated(&[*fill])),
        }
        Ok(())
    }

    /// Gives the field's relocation, unless it is a number.
    fn fill_field(&self, field: &Field, place: Position, contents: &mut Contents) -> Result<Option<Relocation>> {
        let (size, written) = match *field {
            Field::Stated(relocation) => return Ok(Some(relocation)),
            Field::Data { size, value } => (size, value),
        };
        let value = self.evaluate(written.expression)?;
        if let Some(number) = value.as_constant().filter(|_| written.operator.is_none()) {
            let bytes = &fitted(number, size)?[..size.into()];
            contents.bytes_at(self.sections.offset(place))[..bytes.len()].copy_from_slice(bytes);
            return Ok(None);
        }
        let blank = self.whole_relocation(size, written.operator, false);
        let blank = blank.map(|kind| Relocation { offset: 0, kind, symbol: None, addend: 0 });
        let relocation = blank.and_then(|blank| self.in_instruction(blank, value, place));
        let lack = || {
            Error::unsupported(format_args!("this expression in a field of {size} bytes: no relocation computes it"))
        };
        relocation.ok_or_else(lack).map(Some)
    }

    /// Fills the fields that need no linker, and gives the others.
    fn settle(
        &mut self,
        mut relocations: Vec<(Position, Relocation, Origin)>,
        contents: &mut Contents,
        exported: &mut Exported,
    ) -> Result<Vec<AssembledField>> {
        relocations.sort_by_key(|(place, relocation, _)| self.sections.offset(*place) + u64::from(relocation.offset));
        let (mut fields, mut settled) = (Vec::new(), FxHashMap::default());
        for (place, Relocation { offset: within, kind, mut symbol, mut addend }, origin) in relocations {
            self.origin = origin;
            let offset = self.sections.offset(place) + u64::from(within);
            if kind.base == RelocationBase::Previous && within != 0 {
                // The first of the pair starts the same instruction.
                (symbol, addend) = (Some(self.nameless(Meaning::Label(place))), 0);
            }
            let is_fixed = |symbol: &SymbolId| {
                let attributes = &self.symbols.list[*symbol].attributes;
                attributes.is_local() && attributes.kind != Some(elf::STT_GNU_IFUNC)
            };
            let near = symbol.filter(is_fixed).and_then(|symbol| self.place_of(symbol));
            let near = near.filter(|target| target.0.section == place.section);
            let near = near.map(|(target, ahead)| self.sections.offset(target).wrapping_add_signed(ahead));
            let value = match (kind.base, kind.origin, near) {
                _ if symbol.is_none() => Some(addend),
                (RelocationBase::Previous, _, Some(first)) => settled.get(&first).copied(),
                (RelocationBase::Symbol | RelocationBase::Callee, RelocationOrigin::Place, Some(target)) => {
                    Some((target.wrapping_sub(offset) as i64).wrapping_add(addend))
                }
                _ => None,
            };
            let is_stored = contents.runs.first().is_some_and(|run| run.offset <= offset) && {
                let run = &contents.runs[contents.runs.partition_point(|run| run.offset <= offset) - 1];
                offset + u64::from(kind.size) <= run.offset + run.bytes.len() as u64
            };
            match (value, symbol) {
                _ if !is_stored => return Err(Error::invalid("this relocation has no bytes to change")),
                (None, Some(symbol)) => {
                    let symbol = self.export(symbol, exported)?;
                    fields.push(AssembledField { offset, kind, symbol, addend });
                }
                _ => {
                    layout::patch(contents.bytes_at(offset), kind, value.unwrap_or(addend))?;
                    settled.extend(value.map(|value| (offset, value)));
                }
            }
        }
        Ok(fields)
    }
}
