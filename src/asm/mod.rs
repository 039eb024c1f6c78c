//! Writes a module as GNU assembly text, from which GNU `as` and `llvm-mc` make the equal of Frazil's own object.
//!
//! A [`Plan`] and the text of each function's body go in, in module order. Names that an assembler would misread
//! are refused before any function is compiled.

mod data;
mod debug;
mod handlers;
mod slots;

use object::elf;
use rustc_hash::FxHashSet;

use self::data::{write_contents, write_string};
use self::debug::DebugText;
use self::slots::SlotNames;
use crate::emit::{Code, LocalData};
use crate::error::{Error, Result};
use crate::index::IdVec;
use crate::ir::{ComdatId, Global, GlobalId, GlobalKind, Linkage, Module, Place, Symbol, Variable, Visibility};
use crate::layout::names::{self, definition, write_block, write_decimal, write_global, write_name, write_symbol};
use crate::layout::{MARK, Plan, SectionId, SharedData};
use crate::target::{AttributeValue, intel};

pub struct Writer<'a> {
    plan: Plan<'a>,
    module: &'a Module,
    out: Vec<u8>,
    current: SectionId,
    /// For each section so far, whether an assembler would take it for an earlier one unless it is numbered.
    numbered: IdVec<SectionId, bool>,
    seen: FxHashSet<(Vec<u8>, Option<ComdatId>)>,
    shared: SharedData<(GlobalId, Symbol)>,
    slot_names: SlotNames,
    /// The personalities whose pointers are written.
    personalities: FxHashSet<GlobalId>,
    debug: DebugText,
}

impl<'a> Writer<'a> {
    pub fn new(plan: Plan<'a>) -> Result<Self> {
        check_names(&plan)?;
        let module = plan.session.module;
        let mut out = Vec::new();
        if !plan.file_name().is_empty() {
            out.extend_from_slice(b"\t.file\t");
            write_string(&mut out, plan.file_name());
        }
        for line in module.assembly.split_inclusive(|&byte| byte == b'\n') {
            // To LLVM, which writes this line, registers have no mark in that dialect. GNU `as` must be told.
            let is_short = line.trim_ascii() == intel::SHORT_START.as_bytes();
            out.extend(if is_short { intel::START.as_bytes() } else { line.trim_ascii_end() }.iter().chain(b"\n"));
        }
        let (numbered, seen, shared, slot_names, debug) = Default::default();
        Ok(Self {
            plan,
            module,
            out,
            current: SectionId::NONE,
            numbered,
            seen,
            shared,
            slot_names,
            personalities: FxHashSet::default(),
            debug,
        })
    }

    pub fn add_function(&mut self, id: GlobalId, code: &Code) {
        let module = self.module;
        let section = self.plan.home(id).expect("every function has a section");
        let align_log2 = code.align_log2.max(module.globals[id].align_log2);
        if let Some((zeros, prefix)) = code.prefix(align_log2) {
            self.enter(section, align_log2);
            write_contents(&mut self.out, zeros + prefix.len() as u64, [(zeros, &prefix[..])], &[], |_, (), _| {});
        }
        self.open(id, section, align_log2);
        let (mut copy, size) = (self.slot_names.define(&mut self.out, code), code.bytes.len() as u32);
        let format = &self.plan.session.machine.object;
        self.debug.note_frames(format, code);
        match &code.lines {
            Some(lines) => self.debug.write_body(&mut self.out, format, (id, section, size), lines, copy),
            None => copy(&mut self.out, 0..size),
        }
        code.handlers.inspect(|&handlers| self.end_with_handlers(id, code, handlers));
        self.plan.use_features(code.features);
        self.directive(".size", id).extend_from_slice(b", .-");
        write_global(&mut self.out, module, id);
        self.out.push(b'\n');
        for &(block, label) in &code.exported_blocks {
            self.equate(|out| write_block(out, id, block), |out| write_symbol(out, module, id, Symbol::Label(label)));
        }
        for (index, data) in (0..).zip(&code.data) {
            let symbol = Symbol::Data(index);
            if let Some(handlers) = code.handlers.filter(|handlers| handlers.table == index) {
                self.add_handlers(id, data, handlers);
            } else if let Some((function, earlier)) = self.shared.share(data, (id, symbol)) {
                let name = |out: &mut _| write_symbol(out, module, id, symbol);
                self.equate(name, |out| write_symbol(out, module, function, earlier));
            } else {
                let section = self.plan.data_section(id, data);
                self.enter(section, data.align_log2);
                self.write_data(id, index, data);
            }
        }
    }

    fn write_data(&mut self, function: GlobalId, index: u32, data: &LocalData) {
        let name = |out: &mut _, symbol, _| write_symbol(out, self.module, function, symbol);
        name(&mut self.out, Symbol::Data(index), false);
        self.out.extend_from_slice(b":\n");
        write_contents(&mut self.out, data.bytes.len() as u64, [(0, &data.bytes[..])], &data.references, name);
    }

    /// Adds everything but the functions, all of which are in by now, and gives the text.
    pub fn finish(mut self) -> Vec<u8> {
        let format = &self.plan.session.machine.object;
        for (id, variable) in self.plan.variables() {
            self.add_variable(id, variable);
        }
        for (section, function) in std::mem::take(&mut self.plan.structors) {
            self.enter(section, format.word_bytes.ilog2() as u8);
            self.directive(data::field_directive(format.word_bytes), function)
                .extend(format.structor_suffix.bytes().chain(*b"\n"));
        }
        self.out.push(b'\n');
        for id in self.module.globals.ids() {
            match self.module.globals[id].kind {
                GlobalKind::Alias { target, offset, size } => self.add_alias(id, target, offset, size),
                GlobalKind::Indirect { resolver } => self.add_alias(id, resolver, 0, 0),
                GlobalKind::ExternalFunction | GlobalKind::ExternalVariable => self.bind(id),
                GlobalKind::Function | GlobalKind::Variable(_) => {}
            }
        }
        self.debug.write_sections(&mut self.out, format);
        let prefix = format.type_prefix;
        if let Some(words) = self.plan.property_note() {
            let (align, words) = (format.word_bytes, Vec::from_iter(words.iter().map(u32::to_string)).join(", "));
            let note =
                format!("\t.section\t.note.gnu.property,\"a\",{prefix}note\n\t.balign\t{align}\n\t.long\t{words}\n");
            self.out.extend(note.bytes());
        }
        self.out
            .extend(format!("\t.ident\t\"{MARK}\"\n\t.section\t\".note.GNU-stack\",\"\",{prefix}progbits\n").bytes());
        self.out.splice(..0, self.preamble());
        self.out
    }

    /// The lines that open the file. They depend on the features of every function.
    fn preamble(&self) -> Vec<u8> {
        let (format, features, mut out) = (&self.plan.session.machine.object, self.plan.features(), Vec::new());
        for (line, _) in format.preamble.iter().filter(|line| features.pass(line.1)) {
            out.extend(format!("\t{}\n", line.trim()).bytes());
        }
        out.extend(self.debug.preamble().bytes());
        for (tag, value) in self.plan.attributes() {
            out.extend(format!("\t{}\t{tag}, ", format.attribute_directive).bytes());
            match value {
                AttributeValue::Number(number) => out.extend(format!("{number}\n").bytes()),
                AttributeValue::Text(text) => write_string(&mut out, text.as_bytes()),
            }
        }
        out
    }

    fn add_variable(&mut self, id: GlobalId, variable: &Variable) {
        let module = self.module;
        let align_log2 = module.globals[id].align_log2;
        let Some(section) = self.plan.home(id) else {
            self.bind(id);
            return self
                .directive(".comm", id)
                .extend(format!(",{},{}\n", variable.size.max(1), 1u64 << align_log2).bytes());
        };
        self.open(id, section, align_log2);
        let stored = if self.plan.sections[section].is_zeros() { &[][..] } else { &variable.pieces };
        let pieces = stored.iter().map(|piece| (piece.offset, &piece.bytes[..]));
        write_contents(
            &mut self.out,
            variable.size,
            pieces,
            &variable.references,
            |out, place, relative| match place {
                Place::Global(global) if relative => write_symbol(out, module, id, Symbol::Global(global)),
                Place::Global(global) => write_global(out, module, global),
                Place::Block(function, block) => write_block(out, function, block),
            },
        );
        self.size(id, variable.size);
    }

    fn add_alias(&mut self, id: GlobalId, target: GlobalId, offset: i64, size: u64) {
        let module = self.module;
        let value = |out: &mut _| {
            write_global(out, module, target);
            data::write_addend(out, offset);
        };
        self.bind(id);
        self.equate(|out| write_global(out, module, id), value);
        if names::has_local_alias(module, id) {
            self.equate(|out| write_symbol(out, module, id, Symbol::Global(id)), value);
        }
        if (offset, size) != (0, 0) {
            self.size(id, size);
        }
    }

    /// Starts the definition of a function or variable.
    fn open(&mut self, id: GlobalId, section: SectionId, align_log2: u8) {
        self.out.push(b'\n');
        self.enter(section, align_log2);
        self.bind(id);
        write_global(&mut self.out, self.module, id);
        self.out.extend_from_slice(b":\n");
        if names::has_local_alias(self.module, id) {
            write_symbol(&mut self.out, self.module, id, Symbol::Global(id));
            self.out.extend_from_slice(b":\n");
        }
    }

    /// States a global's linkage, visibility and type.
    fn bind(&mut self, id: GlobalId) {
        let global = &self.module.globals[id];
        let linkage = match global.linkage {
            Linkage::External if global.is_defined() => Some(".globl"),
            Linkage::Weak => Some(".weak"),
            _ => None,
        };
        let visibility = match global.visibility {
            _ if matches!(global.linkage, Linkage::Internal | Linkage::Private) => None,
            Visibility::Default => None,
            Visibility::Hidden => Some(".hidden"),
            Visibility::Protected => Some(".protected"),
        };
        for directive in linkage.into_iter().chain(visibility) {
            self.directive(directive, id).push(b'\n');
        }
        let kind = match self.module.globals[definition(self.module, id)].kind {
            GlobalKind::Function => "function",
            GlobalKind::Variable(_) => "object",
            GlobalKind::Indirect { .. } => "gnu_indirect_function",
            _ => return,
        };
        let prefix = self.plan.session.machine.object.type_prefix;
        self.directive(".type", id).extend([",", prefix, kind, "\n"].into_iter().flat_map(str::bytes));
    }

    fn size(&mut self, id: GlobalId, size: u64) {
        self.directive(".size", id).extend_from_slice(b", ");
        write_decimal(&mut self.out, size);
        self.out.push(b'\n');
    }

    /// Starts a line with a directive and a global's name, and gives the text to go on with.
    fn directive(&mut self, directive: &str, id: GlobalId) -> &mut Vec<u8> {
        self.out.extend(["\t", directive, "\t"].into_iter().flat_map(str::bytes));
        write_global(&mut self.out, self.module, id);
        &mut self.out
    }

    fn equate(&mut self, name: impl Fn(&mut Vec<u8>), value: impl Fn(&mut Vec<u8>)) {
        self.out.extend_from_slice(b"\t.set\t");
        name(&mut self.out);
        self.out.extend_from_slice(b", ");
        value(&mut self.out);
        self.out.push(b'\n');
    }

    /// Moves to the next aligned place in a section.
    fn enter(&mut self, section: SectionId, align_log2: u8) {
        if std::mem::replace(&mut self.current, section) != section {
            self.write_section(section);
        }
        let align_log2 = self.plan.align_log2(section, align_log2);
        if align_log2 != 0 {
            self.out.extend_from_slice(b"\t.p2align\t");
            write_decimal(&mut self.out, align_log2.into());
            self.out.push(b'\n');
        }
    }

    fn write_section(&mut self, id: SectionId) {
        for section in self.plan.sections.iter().skip(self.numbered.len()) {
            let is_first = self.seen.insert((section.name.to_vec(), section.comdat));
            self.numbered.add(!is_first || section.has(elf::SHF_GNU_RETAIN));
        }
        let (section, out) = (&self.plan.sections[id], &mut self.out);
        out.extend_from_slice(b"\t.section\t");
        write_name(out, &section.name);
        out.extend_from_slice(b",\"a");
        let letters = [
            (section.has(elf::SHF_WRITE), b'w'),
            (section.has(elf::SHF_EXECINSTR), b'x'),
            (section.has(elf::SHF_MERGE), b'M'),
            (section.has(elf::SHF_STRINGS), b'S'),
            (section.has(elf::SHF_TLS), b'T'),
            (section.comdat.is_some(), b'G'),
            (section.has(elf::SHF_GNU_RETAIN), b'R'),
        ];
        out.extend(letters.into_iter().filter_map(|(present, letter)| present.then_some(letter)));
        let kind = match section.kind {
            elf::SHT_NOBITS => "nobits",
            elf::SHT_NOTE => "note",
            elf::SHT_INIT_ARRAY => "init_array",
            elf::SHT_FINI_ARRAY => "fini_array",
            elf::SHT_PREINIT_ARRAY => "preinit_array",
            _ => "progbits",
        };
        out.extend(["\",", self.plan.session.machine.object.type_prefix, kind].into_iter().flat_map(str::bytes));
        if section.entry_size != 0 {
            out.push(b',');
            write_decimal(out, section.entry_size.into());
        }
        if let Some(comdat) = section.comdat.map(|comdat| &self.module.comdats[comdat]) {
            out.push(b',');
            write_name(out, &comdat.name);
            if comdat.deduplicate {
                out.extend_from_slice(b",comdat");
            }
        }
        if self.numbered[id] {
            out.extend_from_slice(b",unique,");
            write_decimal(out, id.0.into());
        }
        out.push(b'\n');
    }
}

/// Refuses the names that an assembler would misread, drop or confuse with another.
fn check_names(plan: &Plan<'_>) -> Result<()> {
    const ALWAYS_PRESENT: [&[u8]; 6] = [b".data", b".bss", b".rodata", b".comment", b".eh_frame", b".note.GNU-stack"];
    let module = plan.session.module;
    let refuse = |what: &str, name: &[u8]| {
        Error::unsupported(format_args!(
            "the {what} name `{}` in assembly text (an object can hold it)",
            name.escape_ascii()
        ))
    };
    for id in module.globals.ids() {
        let Global { name, linkage, .. } = &module.globals[id];
        let is_usable = names::is_writable(name) && (names::is_operand(name) || names::has_local_alias(module, id));
        let is_reserved = name.starts_with(b".L") || name.starts_with(b".rodata.");
        if *linkage != Linkage::Private && !name.is_empty() && (is_reserved || !is_usable) {
            return Err(refuse("symbol", name));
        }
    }
    for name in plan.sections.iter().map(|section| &*section.name).chain(ALWAYS_PRESENT) {
        if !names::is_writable(name) {
            return Err(refuse("section", name));
        }
        if plan.symbol(name).is_some() {
            return Err(refuse("shared section and symbol", name));
        }
    }
    let mut comdats = plan.sections.iter().filter_map(|section| section.comdat).map(|id| &module.comdats[id].name);
    comdats.find(|name| !names::is_writable(name)).map_or(Ok(()), |name| Err(refuse("comdat", name)))
}
