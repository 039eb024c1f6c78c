//! An object that holds nothing but the names and addresses of functions in memory, for a debugger to read.

use std::ops::Range;

use object::write::elf::{Encoder, FileHeader, SectionHeader, Sym};
use object::{Endianness, elf};

use super::symbols::undefined;
use super::{File, plain};
use crate::error::{Error, Result};
use crate::target::ObjectFormat;

pub fn symbol_file(format: &ObjectFormat, functions: &[(&[u8], Range<usize>)]) -> Result<Vec<u8>> {
    let (e_machine, e_flags) = (elf::Machine(format.elf_machine), elf::FileFlags(format.elf_flags));
    let encoder = Encoder::new(Endianness::Little, format.word_bytes == 8, e_machine);
    let start = functions.iter().map(|function| function.1.start).min().unwrap_or(0);
    let end = functions.iter().map(|function| function.1.end).max().unwrap_or(0);
    let (mut file, mut entries, mut names) = (File::new(encoder), Vec::new(), vec![0]);
    encoder.symbol(&mut entries, &undefined(elf::STB_LOCAL, elf::STT_NOTYPE));
    for (name, code) in functions {
        let (st_name, st_value, st_size) = (names.len() as u32, (code.start - start) as u64, code.len() as u64);
        let symbol = Sym { section: Some(1), st_name, st_value, st_size, ..undefined(elf::STB_GLOBAL, elf::STT_FUNC) };
        encoder.symbol(&mut entries, &symbol);
        names.extend(name.iter().chain(&[0]));
    }
    let text = plain(elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR);
    file.add_runs(&[b".text"], SectionHeader { sh_addr: start as u64, sh_size: (end - start) as u64, ..text }, []);
    file.add(&[b".symtab"], encoder.symtab_section_header(3, 1), entries);
    file.add(&[b".strtab"], encoder.strtab_section_header(), names);
    let header =
        FileHeader { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_type: elf::ET_REL, e_machine, e_entry: 0, e_flags };
    let mut bytes = Vec::new();
    file.finish(&header)?.write(&mut bytes).map_err(Error::system)?;
    Ok(bytes)
}
