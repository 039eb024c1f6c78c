//! Compiles and links one function by itself, so that it can be freed by itself.
//!
//! Its code is followed by a stub for each callee, used only if that is out of reach. Its constants start with its own
//! global offset table, and end with its unwind table. So nothing that it refers to has to be near.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::heap::{Block, Heap, Need};
use super::segments::{UNWIND_TERMINATOR, WORD, stub_size};
use crate::emit::{Code, LocalData};
use crate::error::{Error, Result};
use crate::ir::{BodyReader, GlobalId, Module, Symbol};
use crate::layout::{self, LocalId, Location, SectionId, Target, UnwindTable, data_relocation};
use crate::options::{Options, Output, RelocationModel};
use crate::pipeline::{Context, Session};
use crate::target::exception_index::{self, Entry};
use crate::target::native::Registration;
use crate::target::{Machine, RelocationBase, RelocationKind, RelocationOrigin, UnwindFormat};

/// Compiles functions for one target's settings, on any number of threads.
pub struct Compiler {
    options: Options,
    /// `None` if the machine has no stubs.
    stub_size: Option<usize>,
    idle: Mutex<Vec<Box<Context>>>,
}

/// A compiled function, and where its parts go.
pub struct Piece {
    pub id: GlobalId,
    code: Code,
    /// The fields of `code.data`.
    fields: Vec<Field>,
    /// Which of `code.data` is the unwind table.
    unwind: Option<usize>,
    /// The offset of each of `code.data` among the constants.
    offsets: SmallVec<[usize; 4]>,
    /// The offset of each symbol's stub in the code, or of its entry among the constants.
    links: FxHashMap<(Symbol, bool), usize>,
    pub needs: [Need; 2],
}

struct Field {
    data: usize,
    offset: usize,
    kind: &'static RelocationKind,
    symbol: Symbol,
    addend: i64,
}

impl Compiler {
    pub fn new(machine: &Machine, options: &Options) -> Self {
        // An address of 32 bits reaches everywhere.
        let reaches = machine.object.word_bytes <= 4;
        let relocation_model = if reaches { RelocationModel::Static } else { RelocationModel::Pic };
        let options = Options { output: Output::Memory, relocation_model, direct: Some(reaches), ..options.clone() };
        Self { options, stub_size: stub_size(machine).ok(), idle: Mutex::default() }
    }

    /// Compiles the functions `ids`, and appends them to `pieces`.
    pub fn compile(
        &self,
        (machine, module): (&'static Machine, &Module),
        reader: &mut dyn BodyReader,
        mut ids: impl Iterator<Item = GlobalId>,
        pieces: &mut SmallVec<[Piece; 1]>,
    ) -> Result<()> {
        let stub_size = self.stub_size.map_or_else(|| stub_size(machine), Ok)?;
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut context, session) =
            (idle().pop().unwrap_or_default(), Session { machine, module, options: &self.options });
        ids.try_for_each(|id| {
            let piece = Piece::new(machine, stub_size, id, context.compile(session, reader, id)?);
            pieces.push(piece.map_err(|error| error.within("function", &module.globals[id].name))?);
            Ok::<_, Error>(())
        })?;
        idle().push(context);
        Ok(())
    }
}

impl Piece {
    fn new(machine: &Machine, stub_size: usize, id: GlobalId, code: Code) -> Result<Self> {
        if code.type_check.is_some() {
            return Err(Error::unsupported("`-fsanitize=function` in a function that is placed by itself"));
        }
        let needs = [Need { size: code.bytes.len().max(1), align_log2: code.align_log2 }, Need::default()];
        let (fields, offsets, links) = Default::default();
        let mut piece = Self { id, code, fields, unwind: None, offsets, links, needs };
        // A function that never changes its frame makes no call, so nothing unwinds through it.
        if piece.code.unwind.as_ref().is_some_and(|rows| !rows.is_empty()) {
            match machine.object.unwind_format {
                UnwindFormat::CallFrames => piece.add_call_frames(machine)?,
                UnwindFormat::ExceptionIndex => piece.add_exception_index()?,
            }
        }
        let Self { code, fields, offsets, links, needs, .. } = &mut piece;
        for (data, contents) in code.data.iter().enumerate() {
            for field in &contents.references {
                let (origin, distance) = match field.minus {
                    None => (RelocationOrigin::Zero, 0),
                    Some(minus) if minus == Symbol::Data(data as u32) => (RelocationOrigin::Place, field.offset as i64),
                    Some(_) => return Err(Error::internal("a field subtracts the address of other data")),
                };
                let (kind, addend) = (data_relocation(&machine.object, field.size, origin)?, field.addend + distance);
                fields.push(Field { data, offset: field.offset as usize, kind, symbol: field.target, addend });
            }
        }
        let in_code = code.relocations.iter().map(|relocation| (relocation.kind, relocation.symbol));
        for (kind, symbol) in in_code.chain(fields.iter().map(|field| (field.kind, field.symbol))) {
            let (half, size, align) = match kind.base {
                RelocationBase::Callee => (0, stub_size, machine.object.code_fill.len()),
                RelocationBase::GotEntry => (1, WORD, WORD),
                _ => continue,
            };
            links.entry((symbol, half == 0)).or_insert_with(|| needs[half].add(size, align.ilog2() as u8));
        }
        offsets.extend(code.data.iter().map(|data| needs[1].add(data.bytes.len(), data.align_log2)));
        Ok(piece)
    }

    /// A label for the start of the code.
    fn start(&mut self) -> Symbol {
        self.code.labels.push(0);
        Symbol::Label(self.code.labels.len() as u32 - 1)
    }

    fn add_data(&mut self, bytes: Vec<u8>) -> usize {
        self.code.data.push(LocalData { align_log2: WORD.ilog2() as u8, bytes, references: Vec::new() });
        self.code.data.len() - 1
    }

    fn add_call_frames(&mut self, machine: &Machine) -> Result<()> {
        // Here a table's local targets stand for the function's data, and a section for the personality's word.
        let (mut table, handlers) = (UnwindTable::new(&machine.object), self.code.handlers);
        let personality = handlers.map(|handlers| {
            let (data, symbol) = (self.add_data(vec![0; WORD]), Symbol::Global(handlers.personality));
            let kind = data_relocation(&machine.object, WORD as u8, RelocationOrigin::Zero)?;
            self.fields.push(Field { data, offset: 0, kind, symbol, addend: 0 });
            let word = Location { section: SectionId(data as u32), offset: 0 };
            Ok::<_, Error>((word, Target::Local(LocalId(handlers.table))))
        });
        let personality = personality.transpose()?;
        table.add(self.id, self.code.bytes.len(), self.code.unwind.as_deref().unwrap_or_default(), personality);
        let (encoded, start) = (table.encode()?, self.start());
        let mut bytes = encoded.bytes.into_vec();
        bytes.resize(bytes.len() + UNWIND_TERMINATOR as usize, 0);
        let data = self.add_data(bytes);
        let kind = data_relocation(&machine.object, UnwindTable::POINTER_SIZE, RelocationOrigin::Place)?;
        self.fields.extend(encoded.fields.iter().map(|&(offset, pointer)| {
            let symbol = match pointer.target {
                Target::Local(LocalId(index)) | Target::Section(SectionId(index)) => Symbol::Data(index),
                _ => start,
            };
            Field { data, offset: offset as usize, kind, symbol, addend: pointer.addend }
        }));
        self.unwind = Some(data);
        Ok(())
    }

    fn add_exception_index(&mut self) -> Result<()> {
        let (words, handlers) = (Entry::of(&self.code)?.words, self.code.handlers);
        let inline = if let [word] = words[..] { Some(word) } else { None };
        let (index, start) = (self.add_data([0, inline.unwrap_or(0)].map(u32::to_le_bytes).concat()), self.start());
        let field = Field { data: index, offset: 0, kind: &exception_index::DISTANCE, symbol: start, addend: 0 };
        if inline.is_none() {
            // The table of handlers must follow the entry, and its fields count from its own start.
            let data = handlers.map_or_else(|| self.add_data(Vec::new()), |handlers| handlers.table as usize);
            let (table, shift) = (&mut self.code.data[data], size_of_val(&words[..]));
            table.bytes.splice(..0, words.iter().flat_map(|word| word.to_le_bytes()));
            for field in &mut table.references {
                (field.offset, field.addend) = (field.offset + shift as u64, field.addend - shift as i64);
            }
            self.fields.push(Field { offset: 4, symbol: Symbol::Data(data as u32), ..field });
            let personality = handlers.map(|handlers| Symbol::Global(handlers.personality));
            self.fields.extend(personality.map(|symbol| Field {
                data,
                kind: &exception_index::ROUTINE,
                symbol,
                ..field
            }));
        }
        self.fields.push(field);
        self.unwind = Some(index);
        Ok(())
    }

    pub fn code_size(&self) -> usize {
        self.code.bytes.len()
    }

    /// Each field: which half it is in, its offset there, its kind, its symbol and its addend.
    fn all_fields(&self) -> impl Iterator<Item = (usize, usize, &'static RelocationKind, Symbol, i64)> {
        let in_code = self
            .code
            .relocations
            .iter()
            .map(|field| (0, field.offset as usize, field.kind, field.symbol, field.addend));
        let in_data = self
            .fields
            .iter()
            .map(|field| (1, self.offsets[field.data] + field.offset, field.kind, field.symbol, field.addend));
        in_code.chain(in_data)
    }

    /// The globals and the runtime's functions that the fields refer to, once for each field.
    pub fn targets(&self) -> impl Iterator<Item = Symbol> {
        let named =
            self.all_fields().filter(|field| !matches!(field.2.base, RelocationBase::Got | RelocationBase::Previous));
        named.map(|field| field.3).filter(|symbol| matches!(symbol, Symbol::Global(_) | Symbol::Runtime(_)))
    }

    /// Writes the function to its block, and registers its unwind table. `targets` has the address of each of
    /// [`Self::targets`].
    pub fn link(
        &self,
        machine: &Machine,
        heap: &mut Heap,
        block: &Block,
        targets: &[usize],
    ) -> Result<Option<Registration>> {
        let (code, starts, halves) = (&self.code, [block.code, block.constants], heap.bytes(block));
        let (own, rest) = halves[0].split_at_mut(code.bytes.len());
        own.copy_from_slice(&code.bytes);
        fill_with_idle_code(rest, machine);
        for (data, &offset) in code.data.iter().zip(&self.offsets) {
            halves[1][offset..][..data.bytes.len()].copy_from_slice(&data.bytes);
        }
        let (mut previous, mut targets) = (0, targets.iter().copied());
        for (half, offset, kind, symbol, addend) in self.all_fields() {
            let origin = match kind.origin {
                RelocationOrigin::Zero => 0,
                RelocationOrigin::Place => starts[half] + offset,
                RelocationOrigin::Got => block.constants,
            };
            let distance = |base: usize| base.wrapping_add(addend as usize).wrapping_sub(origin) as isize as i64;
            let mut address = || match symbol {
                Symbol::Data(index) => Ok(block.constants + self.offsets[index as usize]),
                Symbol::Label(index) => Ok(block.code + code.labels[index as usize] as usize),
                Symbol::Global(_) | Symbol::Runtime(_) => {
                    targets.next().ok_or_else(|| Error::internal("a field has no target"))
                }
            };
            previous = match kind.base {
                RelocationBase::Symbol => distance(address()?),
                RelocationBase::Got => distance(block.constants),
                RelocationBase::Previous => previous,
                RelocationBase::GotEntry => {
                    let entry = self.links[&(symbol, false)];
                    halves[1][entry..][..WORD].copy_from_slice(&address()?.to_ne_bytes());
                    distance(block.constants + entry)
                }
                RelocationBase::Callee => {
                    // An address that no instruction can have asks for another instruction set, which a stub enters.
                    let (callee, stub) = (address()?, self.links[&(symbol, true)]);
                    if callee.is_multiple_of(machine.object.code_fill.len())
                        && (kind.patch)(0, distance(callee)).is_some()
                    {
                        distance(callee)
                    } else {
                        let jump = (machine.far_jump)(callee as u64);
                        halves[0][stub..][..jump.len()].copy_from_slice(&jump);
                        distance(block.code + stub)
                    }
                }
                _ => return Err(Error::unsupported(format_args!("this `{}` relocation in memory", kind.name))),
            };
            layout::patch(&mut halves[half][offset..], kind, previous)?;
        }
        heap.publish(block)?;
        Ok(self.unwind.map(|data| {
            let table = block.constants + self.offsets[data];
            // SAFETY: the table is complete, and the caller drops the registration before it frees the block.
            unsafe {
                Registration::new(block.code..block.code + code.bytes.len(), table..table + code.data[data].bytes.len())
            }
        }))
    }
}

/// Overwrites what an earlier function left in `bytes`.
pub fn fill_with_idle_code(bytes: &mut [u8], machine: &Machine) {
    match machine.object.code_fill {
        &[byte] => bytes.fill(byte),
        fill => bytes.rchunks_exact_mut(fill.len()).for_each(|gap| gap.copy_from_slice(fill)),
    }
}
