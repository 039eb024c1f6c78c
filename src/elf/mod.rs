//! Writes a [`Unit`] as a relocatable ELF object, of either class, with or without explicit addends.
//!
//! [`Object::new`] does all that can fail for a reason of the module's, so that writing fails only as the system
//! does. The section table runs: the null section, the groups, each of the unit's sections followed by its
//! relocations, and the tables that every object has.

mod named;
#[cfg(feature = "jit")]
mod symbol_file;
mod symbols;

use std::io::{self, Write};

use object::Endianness;
use object::elf::{self, SectionFlags, SectionType};
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader};

#[cfg(feature = "jit")]
pub(crate) use self::symbol_file::symbol_file;
use self::symbols::SymbolTable;
use crate::error::{Error, Result};
use crate::index::{Id, IdVec};
use crate::ir::{ComdatId, GlobalKind, Piece};
use crate::layout::{self, SectionId, Unit};
use crate::target::RelocationOrigin;

type ElfEncoder = Encoder<Endianness>;

/// The greatest alignment that a section's bytes get within the file. Only their address needs more.
const MAX_FILE_ALIGN: u64 = 64;

/// No code reaches data that is farther away than this, and the limit keeps a stray size from filling the disk.
const MAX_FILE_SIZE: u64 = 1 << 31;

/// A whole object file. What no piece covers is zero.
pub struct Object {
    pieces: Vec<Piece>,
}

impl Object {
    pub fn new(mut unit: Unit<'_>) -> Result<Self> {
        let session = unit.plan.session;
        let format = &session.machine.object;
        let machine = elf::Machine(format.elf_machine);
        let encoder = Encoder::new(Endianness::Little, format.word_bytes == 8, machine);
        let numbers = Numbers::new(&unit);
        let mut symbols = SymbolTable::new(&mut unit, &numbers, encoder)?;
        let mut file = File::new(encoder);

        for (comdat, members) in numbers.groups() {
            let flags = if unit.plan.comdat(comdat).deduplicate { elf::GRP_COMDAT.0 } else { 0 };
            let words = [flags].iter().chain(members).flat_map(|word| word.to_le_bytes()).collect();
            let (sh_link, sh_info) = (numbers.symbol_table, symbols.signature(comdat));
            file.add(&[b".group"], SectionHeader { sh_link, sh_info, ..encoder.comdat_section_header() }, words);
        }
        for id in unit.contents.ids() {
            add_section(&mut file, &mut unit, id, &numbers, &symbols);
        }
        let num_local = symbols.local_count();
        let header = encoder.symtab_section_header(numbers.symbol_table + 1, num_local);
        file.add(&[b".symtab"], header, std::mem::take(&mut symbols.entries));
        file.add(&[b".strtab"], encoder.strtab_section_header(), symbols.names);
        if symbols.large_indices.iter().any(|&index| index != 0) {
            let words = symbols.large_indices.iter().flat_map(|index| index.to_le_bytes()).collect();
            file.add(&[b".symtab_shndx"], encoder.symtab_shndx_section_header(numbers.symbol_table), words);
        }
        if !format.attribute_section.is_empty() {
            let header = plain(SectionType(format.attribute_section_type), SectionFlags(0));
            file.add(&[format.attribute_section.as_bytes()], header, unit.plan.attribute_section());
        }
        if let Some(words) = unit.plan.property_note() {
            let header =
                SectionHeader { sh_addralign: format.word_bytes.into(), ..plain(elf::SHT_NOTE, elf::SHF_ALLOC) };
            file.add(&[b".note.gnu.property"], header, words.into_iter().flat_map(u32::to_le_bytes).collect());
        }
        let comment = SectionHeader { sh_entsize: 1, ..plain(elf::SHT_PROGBITS, elf::SHF_MERGE | elf::SHF_STRINGS) };
        file.add(&[b".comment"], comment, format!("\0{}\0", layout::MARK).into_bytes());
        file.add(&[b".note.GNU-stack"], plain(elf::SHT_PROGBITS, SectionFlags(0)), Vec::new());

        let uses_extensions =
            unit.plan.sections.iter().any(|section| section.has(elf::SHF_GNU_RETAIN))
                || unit.named.symbols.iter().map(|symbol| &symbol.attributes).any(|stated| {
                    stated.kind == Some(elf::STT_GNU_IFUNC) || stated.binding == Some(elf::STB_GNU_UNIQUE)
                })
                || session.module.globals.iter().any(|global| matches!(global.kind, GlobalKind::Indirect { .. }));
        file.finish(&FileHeader {
            os_abi: if uses_extensions { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: machine,
            e_entry: 0,
            e_flags: elf::FileFlags(format.elf_flags),
        })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut position = 0;
        for piece in &self.pieces {
            io::copy(&mut io::Read::take(io::repeat(0), piece.offset - position), out)?;
            out.write_all(&piece.bytes)?;
            position = piece.offset + piece.bytes.len() as u64;
        }
        Ok(())
    }
}

/// Adds one of the unit's sections, and its relocations if it has any.
fn add_section(file: &mut File, unit: &mut Unit<'_>, id: SectionId, numbers: &Numbers, symbols: &SymbolTable) {
    let format = &unit.plan.session.machine.object;
    let is_rela = format.explicit_addends;
    let (section, contents) = (&unit.plan.sections[id], &mut unit.contents[id]);
    let group = if section.comdat.is_some() { elf::SHF_GROUP } else { SectionFlags(0) };
    let header = SectionHeader {
        sh_size: contents.size,
        sh_addralign: 1 << contents.align_log2,
        sh_entsize: section.entry_size.into(),
        sh_link: section.link.map_or(0, |link| numbers.sections[link]),
        ..plain(section.kind, section.flags | group)
    };
    file.add_runs(&[&section.name], header, std::mem::take(&mut contents.runs));
    if contents.fixups.is_empty() {
        return;
    }
    let mut entries = Vec::with_capacity(contents.fixups.len() * file.encoder.rel_size(is_rela) as usize);
    let is_special = format.structor_elf_type != 0 && matches!(section.kind, elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY);
    for (fixup, &(symbol, r_addend)) in contents.fixups.iter().zip(&symbols.references[id]) {
        let is_structor =
            is_special && (fixup.kind.origin, fixup.kind.size) == (RelocationOrigin::Zero, format.word_bytes);
        let r_type = elf::RelocationType(if is_structor { format.structor_elf_type } else { fixup.kind.elf_type });
        let entry = Rel { r_offset: fixup.offset, r_sym: symbols.index(symbol), r_type, r_addend };
        file.encoder.relocation(&mut entries, is_rela, &entry);
    }
    let mut header = file.encoder.relocation_section_header(is_rela);
    (header.sh_link, header.sh_info) = (numbers.symbol_table, numbers.sections[id]);
    header.sh_flags |= group;
    file.add(&[if is_rela { b".rela" } else { b".rel" }, &section.name], header, entries);
}

fn plain(sh_type: SectionType, sh_flags: SectionFlags) -> SectionHeader {
    SectionHeader { sh_type, sh_flags, sh_addralign: 1, ..SectionHeader::default() }
}

/// The places of things in the section table.
struct Numbers {
    sections: IdVec<SectionId, u32>,
    /// The sections in each group. A comdat without members has no group.
    members: IdVec<ComdatId, Vec<u32>>,
    symbol_table: u32,
}

impl Numbers {
    fn new(unit: &Unit<'_>) -> Self {
        let mut members = IdVec::<ComdatId, Vec<u32>>::default();
        members.reset(unit.plan.comdat_count(), Vec::new());
        let mut sections = IdVec::default();
        let mut next = 1;
        for (section, contents) in unit.plan.sections.iter().zip(unit.contents.iter()) {
            let end = next + 1 + u32::from(!contents.fixups.is_empty());
            sections.add(next);
            if let Some(comdat) = section.comdat {
                members[comdat].extend(next..end);
            }
            next = end;
        }
        let groups = members.iter().filter(|members| !members.is_empty()).count() as u32;
        sections.iter_mut().chain(members.iter_mut().flatten()).for_each(|number| *number += groups);
        Self { sections, members, symbol_table: next + groups }
    }

    fn groups(&self) -> impl Iterator<Item = (ComdatId, &[u32])> {
        let all = self.members.iter().enumerate().map(|(index, members)| (ComdatId::new(index), &members[..]));
        all.filter(|(_, members)| !members.is_empty())
    }
}

/// The file, as its sections are added in order.
struct File {
    encoder: ElfEncoder,
    pieces: Vec<Piece>,
    size: u64,
    /// Without the null section's.
    headers: Vec<SectionHeader>,
    section_names: Vec<u8>,
}

impl File {
    fn new(encoder: ElfEncoder) -> Self {
        let pieces = vec![Piece { offset: 0, bytes: Vec::new() }];
        Self { encoder, pieces, size: encoder.file_header_size(), headers: Vec::new(), section_names: vec![0] }
    }

    fn add(&mut self, name: &[&[u8]], header: SectionHeader, bytes: Vec<u8>) {
        self.add_runs(name, SectionHeader { sh_size: bytes.len() as u64, ..header }, [Piece { offset: 0, bytes }]);
    }

    /// Adds a section whose name is made of the parts in `name`.
    fn add_runs(&mut self, name: &[&[u8]], header: SectionHeader, runs: impl IntoIterator<Item = Piece>) {
        let sh_name = self.section_names.len() as u32;
        self.section_names.extend(name.iter().copied().flatten().chain(&[0]));
        let sh_offset = self.size.checked_next_multiple_of(header.sh_addralign.min(MAX_FILE_ALIGN)).unwrap_or(u64::MAX);
        if header.sh_type != elf::SHT_NOBITS {
            self.size = sh_offset.saturating_add(header.sh_size);
            self.pieces
                .extend(runs.into_iter().map(|run| Piece { offset: sh_offset.saturating_add(run.offset), ..run }));
        }
        self.headers.push(SectionHeader { sh_name, sh_offset, ..header });
    }

    fn finish(mut self, header: &FileHeader) -> Result<Object> {
        const NAME: &[u8] = b".shstrtab";
        let encoder = self.encoder;
        self.add(&[NAME], encoder.strtab_section_header(), [&self.section_names, NAME, b"\0"].concat());
        if self.size > MAX_FILE_SIZE {
            return Err(Error::unsupported("an object of more than 2 GiB"));
        }
        let last = self.headers.len() as u32;
        let e_shoff = self.size.next_multiple_of(encoder.address_size());
        let layout =
            FileHeaderLayout { e_phoff: 0, segment_num: 0, e_shoff, section_num: last + 1, shstrtab_index: last };
        encoder.file_header(&mut self.pieces[0].bytes, header, &layout).map_err(Error::internal)?;
        let mut table = Vec::new();
        encoder.null_section_header(&mut table, &layout);
        self.headers.iter().for_each(|header| encoder.section_header(&mut table, header));
        self.pieces.push(Piece { offset: e_shoff, bytes: table });
        Ok(Object { pieces: self.pieces })
    }
}
