//! The assembler: GNU assembly text in, sections and symbols out. It knows instructions only by the target's grammar.
//!
//! The text is read once. Macros and conditions are expanded then, and whatever depends on no symbol is encoded at
//! once. The rest waits in its section as a *site*, until [`layout`] has found sizes that agree with all distances.
//! The result is an [`Assembled`], which a module's builder takes in like a compiled function.

mod attributes;
pub(crate) mod cursor;
mod data;
mod encode;
pub(crate) mod expression;
mod finish;
mod frames;
mod instruction;
mod layout;
mod lines;
mod macros;
mod pattern;
mod relocate;
pub(crate) mod sections;
mod solve;
mod source;
#[doc(hidden)]
pub mod symbols;

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::cursor::Cursor;
use self::expression::{Expression, Node};
use self::sections::Sections;
use self::source::{Origin, Sources};
use self::symbols::Symbols;
use crate::elf::Object;
use crate::error::{Error, Result};
use crate::ir::Module;
use crate::layout::{Assembled, Builder, Plan};
use crate::pipeline::Session;
use crate::target::exception_directives::IndexedFunction;
use crate::target::{Machine, UnwindFormat, entries};

/// What the command line of an assembler says.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Where `.include` and `.incbin` look after the working folder.
    pub include_folders: Vec<PathBuf>,
    /// Symbols that are numbers from the start.
    pub constants: Vec<(String, i64)>,
    pub starts_in_intel_syntax: bool,
}

/// Assembles a file and gives the bytes of an ELF object. Errors call the file `name`.
pub fn object(machine: &'static Machine, name: &str, text: &[u8], settings: &Settings) -> Result<Vec<u8>> {
    let (assembled, _) = assemble(machine, name, text, settings)?;
    let module = &Module { source_name: assembled.file_name.clone(), ..Module::default() };
    let options = &Default::default();
    let mut builder = Builder::new(Plan::new(Session { machine, module, options })?);
    let added = builder.add_assembled(&assembled, None);
    let object = added.and_then(|()| builder.finish()).and_then(Object::new).map_err(|error| error.in_file(name))?;
    let mut bytes = Vec::new();
    object.write(&mut bytes).map_err(Error::system)?;
    Ok(bytes)
}

/// Assembles a whole text. Also gives what it has defined for the texts that follow it.
pub fn assemble(
    machine: &'static Machine,
    name: &str,
    text: &[u8],
    settings: &Settings,
) -> Result<(Assembled, Definitions)> {
    let mut assembler = Assembler::new(machine, settings, Definitions::new(machine));
    assembler.read(name, text)?;
    assembler.finish()
}

/// Assembles one inline statement, whose own code is the first section. `frame_offset` is how far the canonical
/// frame address lies above its register there.
pub fn statement(
    machine: &'static Machine,
    text: &[u8],
    definitions: Definitions,
    frame_offset: i64,
) -> Result<(Assembled, Definitions)> {
    let settings = &Settings::default();
    let mut assembler = Assembler::new(machine, settings, definitions);
    assembler.sections.start_in_function();
    assembler.frames.start_in_function(frame_offset);
    assembler.read("<inline assembly>", text)?;
    assembler.end_statement().map_err(|error| assembler.sources.locate(error, assembler.origin))?;
    assembler.finish()
}

/// What one text leaves for the next: macros, symbols that are numbers, and the names of registers.
#[derive(Clone, Debug)]
pub struct Definitions {
    macros: Arc<FxHashMap<Vec<u8>, Arc<macros::Macro>>>,
    constants: Arc<FxHashMap<Vec<u8>, i64>>,
    /// In lower case, each with its view and number.
    registers: Arc<FxHashMap<Vec<u8>, (usize, usize)>>,
}

impl Definitions {
    pub fn new(machine: &Machine) -> Self {
        let names = machine.register_names().map(|(name, view, number)| (name.to_lowercase().into(), (view, number)));
        Self { macros: Arc::default(), constants: Arc::default(), registers: Arc::new(names.collect()) }
    }
}

pub(crate) struct Assembler<'a> {
    pub machine: &'static Machine,
    settings: &'a Settings,
    definitions: Definitions,
    sources: Sources,
    /// Where the statement in hand is.
    origin: Origin,
    pub sections: Sections,
    pub symbols: Symbols,
    nodes: Vec<Node>,
    frames: frames::Frames,
    lines: lines::Lines,
    pub indexed_function: Option<IndexedFunction>,
    is_intel: bool,
    /// The bytes of instructions that depend on no address, by their text. Most lines of a program repeat another.
    encodings: FxHashMap<Box<[u8]>, SmallVec<[u8; 16]>>,
    /// The parts of the result that directives state outright.
    result: Assembled,
}

impl<'a> Assembler<'a> {
    fn new(machine: &'static Machine, settings: &'a Settings, definitions: Definitions) -> Self {
        let (sources, origin, symbols, nodes, frames, lines, result) = Default::default();
        let mut assembler = Self {
            machine,
            settings,
            definitions,
            sources,
            origin,
            sections: Sections::new(),
            symbols,
            nodes,
            frames,
            lines,
            indexed_function: None,
            is_intel: settings.starts_in_intel_syntax && machine.syntax.has_intel_dialect,
            encodings: FxHashMap::default(),
            result,
        };
        for (name, value) in &settings.constants {
            let symbol = assembler.symbol(name.as_bytes());
            assembler.symbols.list[symbol].value = symbols::Meaning::Equal(Expression::Constant(*value));
        }
        assembler
    }

    fn read(&mut self, name: &str, text: &[u8]) -> Result<()> {
        self.sources.open_file(name, text.into())?;
        let mut statement = Vec::new();
        loop {
            let outcome = match self.next_statement(&mut statement) {
                Ok(true) => self.statement(Cursor::new(&statement)),
                Ok(false) => return Ok(()),
                Err(error) => Err(error),
            };
            outcome.map_err(|error| self.sources.locate(error, self.origin))?;
        }
    }

    fn statement(&mut self, mut cursor: Cursor<'_>) -> Result<()> {
        if self.sources.is_skipping() {
            cursor.skip_labels();
            let word = cursor.word().to_ascii_lowercase();
            return self.conditional(&word, &mut cursor).unwrap_or(Ok(()));
        }
        while let Some(label) = cursor.label() {
            self.define_label(label)?;
        }
        let mut after = cursor;
        if let Some(name) = after.name() {
            if after.eat("=") {
                return self.assign(name, &mut after, true).and_then(|()| after.end());
            }
            if after.eat_word(".req") {
                return self.name_register(name, &mut after);
            }
        }
        let mut after = cursor;
        let word = after.word().to_ascii_lowercase();
        let is_ignored = |(name, operand): (&str, &str)| {
            name.as_bytes() == word && (operand.is_empty() || after.rest().trim_ascii_end() == operand.as_bytes())
        };
        if cursor.is_empty() || entries(self.machine.syntax.ignored).any(is_ignored) {
            Ok(())
        } else if let Some(definition) = self.definitions.macros.get(&word).cloned() {
            self.expand(&definition, after)
        } else if word.starts_with(b".") {
            self.directive(&word, &mut after).and_then(|()| after.end())
        } else {
            self.instruction(cursor.rest())
        }
    }

    fn directive(&mut self, written: &[u8], cursor: &mut Cursor<'_>) -> Result<()> {
        let known_as = entries(self.machine.syntax.directive).find(|entry| entry.0.as_bytes() == written);
        let name = known_as.map_or(written, |entry| entry.1.as_bytes());
        let has_index = self.machine.object.unwind_format == UnwindFormat::ExceptionIndex;
        let outcome = (self.data_directive(name, cursor))
            .or_else(|| self.section_directive(name, cursor))
            .or_else(|| self.attribute_directive(name, cursor))
            .or_else(|| self.frame_directive(name, cursor))
            .or_else(|| self.line_directive(name, cursor))
            .or_else(|| self.conditional(name, cursor))
            .or_else(|| self.macro_directive(name, cursor))
            .or_else(|| has_index.then(|| self.exception_directive(name, cursor))?);
        outcome.unwrap_or_else(|| Err(Error::unsupported(format_args!("the directive `{}`", written.escape_ascii()))))
    }
}
