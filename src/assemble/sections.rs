//! Sections as they fill: bytes that are known, and between them sites whose sizes are not.

use object::elf::{self, SectionFlags, SectionType};
use rustc_hash::FxHashMap;

use super::Assembler;
use super::cursor::{Cursor, shown};
use super::expression::{Expression, Operated};
use super::instruction::Instruction;
use super::relocate::Relocation;
use super::source::Origin;
use super::symbols::SymbolId;
use crate::error::{Error, Result};
use crate::layout::{Group, Section as Header};

/// The most bytes that all sections together may hold, not counting long runs of zeros.
pub(super) const MAX_STORED_BYTES: u64 = 1 << 30;

/// A place in a section: after this many of its known bytes, and this many of its sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub section: usize,
    pub bytes: u32,
    pub sites: u32,
}

pub(super) enum Content {
    Instruction(Box<Instruction>),
    /// Padding of at most `most` bytes, which does nothing if it is code and has no `fill`.
    Padding {
        align_log2: u8,
        fill: Option<Vec<u8>>,
        most: u64,
    },
    Repeat {
        count: Expression,
        unit: Vec<u8>,
    },
    /// Padding up to an offset or a label.
    Advance {
        target: Expression,
        fill: u8,
    },
    Leb128 {
        value: Expression,
        is_signed: bool,
    },
}

pub(super) struct Site {
    pub content: Content,
    pub origin: Origin,
    /// Its place among the known bytes, and how many bytes the sites before it take.
    pub bytes: u32,
    pub before: u64,
    pub size: u64,
}

impl Site {
    /// Whether it is a run of zeros, which is not stored.
    pub fn is_zeros(&self, section: &Section) -> bool {
        match &self.content {
            Content::Padding { fill: None, .. } => !section.is_code(),
            Content::Padding { fill: Some(unit), .. } | Content::Repeat { unit, .. } => {
                unit.iter().all(|&byte| byte == 0)
            }
            Content::Advance { fill, .. } => *fill == 0,
            Content::Instruction(_) | Content::Leb128 { .. } => false,
        }
    }
}

/// A field among the known bytes that depends on a symbol.
pub(super) enum Field {
    Data { size: u8, value: Operated },
    Stated(Relocation),
}

#[derive(Default)]
pub(crate) struct Section {
    /// `None` for the section of the function that an inline statement is in.
    pub header: Option<Header>,
    pub group: Group,
    /// A symbol in the section whose order this one follows.
    pub link: Option<SymbolId>,
    pub subsection: i64,
    pub align_log2: u8,
    pub bytes: Vec<u8>,
    pub(super) sites: Vec<Site>,
    /// How many bytes all sites take.
    pub(super) site_bytes: u64,
    pub(super) fields: Vec<(Position, Field, Origin)>,
    /// Where data starts, or if `false` code.
    pub(super) markers: Vec<(Position, bool)>,
    /// The words that wait for a literal pool, with their labels.
    pub(super) literals: Vec<(Operated, SymbolId)>,
}

impl Section {
    pub fn is_code(&self) -> bool {
        self.header.as_ref().is_none_or(|header| header.has(elf::SHF_EXECINSTR))
    }
}

/// What tells one section from another: its name, group, number and subsection.
type Key = (Option<Vec<u8>>, Group, i64, i64);

pub(crate) struct Sections {
    pub list: Vec<Section>,
    keys: Vec<Key>,
    by_key: FxHashMap<Key, usize>,
    pub current: usize,
    previous: usize,
    pushed: Vec<(usize, usize)>,
    /// Whether the sites have sizes.
    pub(super) is_laid_out: bool,
    /// How many known bytes all sections have.
    pub(super) stored_bytes: u64,
}

impl Sections {
    pub(super) fn new() -> Self {
        let (list, keys, by_key, pushed) = Default::default();
        let mut sections =
            Self { list, keys, by_key, current: 0, previous: 0, pushed, is_laid_out: false, stored_bytes: 0 };
        sections.named(b".text");
        sections
    }

    /// Makes the first section that of a function.
    pub(super) fn start_in_function(&mut self) {
        (self.list[0].header, self.keys[0].0) = (None, None);
        self.by_key = [(self.keys[0].clone(), 0)].into_iter().collect();
    }

    pub(super) fn named(&mut self, name: &[u8]) -> usize {
        self.find(Some(Header::implied_by(name)), Group::None, -1, 0)
    }

    /// The section with these marks. It is made if it is new, and otherwise keeps its flags.
    pub(crate) fn find(&mut self, header: Option<Header>, group: Group, number: i64, subsection: i64) -> usize {
        let key = (header.as_ref().map(|header| header.name.to_vec()), group.clone(), number, subsection);
        *self.by_key.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            self.list.push(Section { header, group, subsection, ..Section::default() });
            self.list.len() - 1
        })
    }

    fn subsection_of(&mut self, section: usize, subsection: i64) -> usize {
        let Section { header, group, link, .. } = &self.list[section];
        let link = *link;
        let found = self.find(header.clone(), group.clone(), self.keys[section].2, subsection);
        self.list[found].link = link;
        found
    }

    fn enter(&mut self, section: usize) {
        self.previous = std::mem::replace(&mut self.current, section);
    }

    pub(super) fn in_hand(&mut self) -> &mut Section {
        &mut self.list[self.current]
    }

    pub(crate) fn position(&self) -> Position {
        let section = &self.list[self.current];
        Position { section: self.current, bytes: section.bytes.len() as u32, sites: section.sites.len() as u32 }
    }

    pub(super) fn offset(&self, Position { section, bytes, sites }: Position) -> u64 {
        let section = &self.list[section];
        u64::from(bytes) + section.sites.get(sites as usize).map_or(section.site_bytes, |next| next.before)
    }

    pub(super) fn distance(&self, to: Position, from: Position) -> Option<i64> {
        let is_known = to.section == from.section && (self.is_laid_out || to.sites == from.sites);
        is_known.then(|| self.offset(to).wrapping_sub(self.offset(from)) as i64)
    }
}

impl Assembler<'_> {
    /// Appends bytes of data, or of code.
    pub(crate) fn append(&mut self, bytes: &[u8], is_data: bool) -> Result<()> {
        self.mark(is_data);
        self.sections.stored_bytes += bytes.len() as u64;
        if self.sections.stored_bytes > MAX_STORED_BYTES {
            return Err(too_large());
        }
        self.sections.in_hand().bytes.extend_from_slice(bytes);
        Ok(())
    }

    pub(super) fn mark(&mut self, is_data: bool) {
        let (position, section) = (self.sections.position(), self.sections.in_hand());
        if section.markers.last().is_none_or(|last| last.1 != is_data) && section.is_code() {
            section.markers.push((position, is_data));
        }
    }

    pub(super) fn add_site(&mut self, content: Content) {
        let (origin, section) = (self.origin, self.sections.in_hand());
        section.sites.push(Site { content, origin, bytes: section.bytes.len() as u32, before: 0, size: 0 });
    }

    pub(super) fn add_field(&mut self, field: Field) {
        let (position, origin) = (self.sections.position(), self.origin);
        self.sections.in_hand().fields.push((position, field, origin));
    }

    /// Does something in another section, and comes back.
    pub(crate) fn within<T>(&mut self, section: usize, action: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.sections.current, section);
        let outcome = action(self);
        self.sections.current = outer;
        outcome
    }

    pub(super) fn section_directive(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Option<Result<()>> {
        let sections = &mut self.sections;
        let section = match name {
            b".text" | b".data" | b".bss" => {
                let whole = self.plain_section(name);
                self.numbered_part(whole, cursor)
            }
            b".subsection" => self.numbered_part(self.sections.current, cursor),
            b".section" => self.described_section(cursor, false),
            b".pushsection" => {
                sections.pushed.push((sections.current, sections.previous));
                self.described_section(cursor, true)
            }
            b".popsection" => {
                let restored = sections.pushed.pop().map(|outer| (sections.current, sections.previous) = outer);
                return Some(restored.ok_or_else(|| Error::invalid("`.popsection` has no `.pushsection`")));
            }
            b".previous" => Ok(sections.previous),
            _ => return None,
        };
        Some(section.map(|section| self.sections.enter(section)))
    }

    /// Inline assembly goes back to its function by `.text`, whatever that section is called.
    fn plain_section(&mut self, name: &[u8]) -> usize {
        if name == b".text" { 0 } else { self.sections.named(name) }
    }

    fn numbered_part(&mut self, section: usize, cursor: &mut Cursor<'_>) -> Result<usize> {
        let subsection = if cursor.is_empty() { 0 } else { self.constant(cursor)? };
        Ok(self.sections.subsection_of(section, subsection))
    }

    /// `name, subsection, "flags", type, entry size, linked symbol, group, comdat, unique, number`, as the flags need.
    fn described_section(&mut self, cursor: &mut Cursor<'_>, is_pushed: bool) -> Result<usize> {
        let name = match cursor.peek() {
            Some(b'"') => cursor.expect_name()?,
            _ => cursor.take_while(|byte| byte > b' ' && byte != b','),
        };
        if matches!(name, b"" | b".symtab" | b".strtab" | b".shstrtab") {
            return Err(Error::invalid(format_args!("no section can be called `{}`", shown(name))));
        }
        let (mut header, mut subsection, mut letters) = (Header::implied_by(name), 0, Vec::new());
        if cursor.eat(",") && is_pushed && cursor.peek() != Some(b'"') {
            subsection = self.constant(cursor)?;
            cursor.eat(",");
        }
        if !cursor.is_empty() {
            letters = cursor.string()?;
        }
        for letter in &letters {
            header.flags |= section_flag(*letter)?;
        }
        if cursor.eat(",") {
            header.kind = self.section_type(cursor)?;
        }
        if name == b".note.GNU-stack" && letters.contains(&b'x') {
            return Err(Error::unsupported("an executable stack"));
        }
        if letters.contains(&b'M') {
            cursor.expect(",")?;
            header.entry_size = self.bounded(cursor, u8::MAX.into())? as u8;
        }
        let mut next_name =
            |letter| letters.contains(&letter).then(|| cursor.expect(",").and_then(|()| cursor.expect_name()));
        let (link, group) = (next_name(b'o').transpose()?, next_name(b'G').transpose()?);
        let mut is_next = |word| {
            let mut after = *cursor;
            let is_there = after.eat(",") && after.eat_word(word);
            *cursor = if is_there { after } else { *cursor };
            is_there
        };
        let group = match (group, &self.sections.list[self.sections.current]) {
            (Some(name), _) => Group::Named { name: name.into(), deduplicate: is_next("comdat") },
            (None, Section { header: None, .. }) if letters.contains(&b'?') => Group::OfFunction,
            (None, current) if letters.contains(&b'?') => current.group.clone(),
            (None, _) => Group::None,
        };
        let link = link.map(|name| self.symbol(name));
        let mut number = link.map_or(-1, |link| -2 - i64::from(link.0));
        if is_next("unique") {
            cursor.expect(",")?;
            number = self.bounded(cursor, u32::MAX.into())? as i64;
        }
        let is_plain = !is_pushed && name == b".text" && number == -1 && group == Group::None;
        let section = if is_plain { 0 } else { self.sections.find(Some(header), group, number, 0) };
        self.sections.list[section].link = link;
        Ok(self.sections.subsection_of(section, subsection))
    }

    fn section_type(&mut self, cursor: &mut Cursor<'_>) -> Result<SectionType> {
        cursor.take_while(|byte| b"@%".contains(&byte));
        Ok(match cursor.name() {
            Some(b"progbits") => elf::SHT_PROGBITS,
            Some(b"nobits") => elf::SHT_NOBITS,
            Some(b"note") => elf::SHT_NOTE,
            Some(b"init_array") => elf::SHT_INIT_ARRAY,
            Some(b"fini_array") => elf::SHT_FINI_ARRAY,
            Some(b"preinit_array") => elf::SHT_PREINIT_ARRAY,
            Some(b"unwind") => SectionType(self.machine.object.unwind_section_type),
            Some(other) => return Err(Error::unsupported(format_args!("the section type `{}`", shown(other)))),
            None => SectionType(self.bounded(cursor, u32::MAX.into())? as u32),
        })
    }
}

fn section_flag(letter: u8) -> Result<SectionFlags> {
    Ok(match letter {
        b'a' => elf::SHF_ALLOC,
        b'w' => elf::SHF_WRITE,
        b'x' => elf::SHF_EXECINSTR,
        b'e' => elf::SHF_EXCLUDE,
        b'o' => elf::SHF_LINK_ORDER,
        b'M' => elf::SHF_MERGE,
        b'S' => elf::SHF_STRINGS,
        b'T' => elf::SHF_TLS,
        b'R' => elf::SHF_GNU_RETAIN,
        b'G' | b'?' => SectionFlags(0),
        _ => return Err(Error::unsupported(format_args!("the section flag `{}`", shown(&[letter])))),
    })
}

pub(super) fn too_large() -> Error {
    Error::unsupported("more than 1 GiB of code and data")
}
