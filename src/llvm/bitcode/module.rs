//! The module's block: its declarations, and the places of the tables and bodies inside it.

use std::borrow::Cow;

use super::body::Bitcode;
use super::constants::{find_borrowed_blocks, read_constants};
use super::metadata::Metadata;
use super::stream::{Entry, Extent, Record, Stream, alignment, damaged, too_short};
use super::tables::{read_attributes, read_types};
use super::{File, block};
use crate::error::{Error, Result};
use crate::index::Id;
use crate::ir::{ComdatId, Linkage, Module, TlsModel, Visibility};
use crate::llvm::ReadOptions;
use crate::llvm::constants::{Constant, ConstantId, Form, Pool};
use crate::llvm::globals::{
    CODE_MODEL, Declaration, Entity, GARBAGE_COLLECTION, MEMORY_TAG, PREFIX_DATA, Source, comdat,
};
use crate::llvm::layout::Layout;
use crate::llvm::types::{ADDRESS_SPACE, TypeId};

const VERSION: u64 = 1;
pub const TRIPLE: u64 = 2;
const DATA_LAYOUT: u64 = 3;
const ASSEMBLY: u64 = 4;
const SECTION_NAME: u64 = 5;
const VARIABLE: u64 = 7;
const FUNCTION: u64 = 8;
const COMDAT: u64 = 12;
const ALIAS: u64 = 14;
const SOURCE_NAME: u64 = 16;
const INDIRECT_FUNCTION: u64 = 18;

/// What the records of the module's block say, and where its sub-blocks are.
#[derive(Default)]
struct Outline<'a> {
    strings: &'a [u8],
    module: Module,
    layout: Option<Layout>,
    sections: Vec<Vec<u8>>,
    declarations: Vec<Declaration<'a>>,
    /// How many functions have a body.
    definitions: usize,
    bodies: Vec<Extent>,
    tables: Vec<Extent>,
    /// How many more bytes of names may be copied. Names can overlap, and sections are shared.
    name_budget: usize,
}

pub fn read<'a>(bytes: &'a [u8], options: &ReadOptions<'_>) -> Result<(Module, Bitcode<'a>)> {
    let File { mut stream, module, strings } = File::open(bytes)?;
    let mut outline = Outline { strings, name_budget: bytes.len().saturating_mul(64), ..Outline::default() };
    if let Some(info) = outline.read(&stream, module)? {
        stream.read_block_info(info)?;
    }
    let Outline { mut module, layout, mut declarations, bodies, tables, .. } = outline;
    let table = |id| tables.iter().copied().find(|extent| extent.id == id);

    let layout = layout.map_or_else(|| Layout::parse(options.default_data_layout.as_bytes()), Ok)?;
    let types = read_types(&stream, table(block::TYPES), layout)?;
    let attributes =
        read_attributes(&stream, table(block::ATTRIBUTE_GROUPS), table(block::ATTRIBUTE_LISTS), &types.all)?;
    let locate = |offset: usize| stream.locate(offset as u64 * 8);
    for declaration in &mut declarations {
        if types.all.id(declaration.ty.0.into()).is_err() || declaration.attributes as usize >= attributes.len() {
            return Err(
                declaration.blame(damaged("an undefined type or attribute list").at(locate(declaration.offset)))
            );
        }
    }
    let mut constants = Pool::default();
    constants.items.resize(declarations.len(), Constant { ty: types.pointer, form: Form::Global });
    if let Some(extent) = table(block::CONSTANTS) {
        read_constants(&stream, extent, &mut Record::default(), &types.all, &mut constants)?;
    }
    let mut source = Source::new(types.all, declarations, constants, attributes, options.keep_names);
    let metadata = Metadata::of_module(&stream, table(block::METADATA), &source, &mut module)?;
    for &index in &metadata.associated {
        let declaration = source.declarations.get_mut(index as usize);
        declaration.ok_or_else(|| damaged("metadata is attached to an undefined symbol"))?.is_associated = true;
    }
    source.borrowed_blocks = find_borrowed_blocks(&stream, &source, &bodies)?;
    source.translate(&mut module, bytes.len(), locate)?;
    Ok((module, Bitcode { stream, source, bodies, metadata, flagged_pairs: types.flagged_pairs }))
}

impl<'a> Outline<'a> {
    /// Gives the block of shared abbreviations.
    fn read(&mut self, stream: &Stream<'a>, extent: Extent) -> Result<Option<Extent>> {
        let (mut contents, mut record) = (stream.open(extent), Record::default());
        loop {
            match contents.next(&mut record) {
                Ok(Entry::End) if self.bodies.len() != self.definitions => Err(damaged("a function's body is missing")),
                Ok(Entry::End) => return Ok(self.tables.iter().copied().find(|extent| extent.id == block::INFO)),
                Ok(Entry::Block(extent)) => {
                    if extent.id == block::FUNCTION { &mut self.bodies } else { &mut self.tables }.push(extent);
                    Ok(())
                }
                Ok(Entry::Record(code)) => self.record(code, &record, (contents.entry_start / 8) as usize),
                Err(error) => Err(error),
            }
            .map_err(|error| error.at(stream.locate(contents.entry_start)))?;
        }
    }

    fn record(&mut self, code: u64, record: &Record<'_>, offset: usize) -> Result<()> {
        match (code, record.fields()) {
            (VERSION, [version]) if *version != 2 => {
                return Err(Error::unsupported(format_args!("bitcode of version {version}")));
            }
            (DATA_LAYOUT, [_, ..]) => self.layout = Some(Layout::parse(&record.text())?),
            (ASSEMBLY, _) => self.module.assembly = record.text().into(),
            (SECTION_NAME, _) => self.sections.push(record.text()),
            (SOURCE_NAME, _) => self.module.source_name = record.text().into(),
            (COMDAT, &[start, size, kind, ..]) => {
                let kind: &[u8] = match kind {
                    1 => b"any",
                    4 => b"nodeduplicate",
                    _ => b"",
                };
                let comdat = comdat(self.name(start, size)?, kind)?;
                self.module.comdats.push(comdat);
            }
            (VARIABLE | FUNCTION | ALIAS | INDIRECT_FUNCTION, &[start, size, ref fields @ ..]) if fields.len() >= 4 => {
                let mut declaration =
                    Declaration::new(Cow::Borrowed(self.name(start, size)?), offset, Entity::Alias(ConstantId::NONE));
                self.declare(&mut declaration, code, fields).map_err(|error| declaration.blame(error))?;
                self.declarations.push(declaration);
            }
            (COMDAT | VARIABLE | FUNCTION | ALIAS | INDIRECT_FUNCTION, _) => return Err(too_short()),
            _ => {}
        }
        Ok(())
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.name_budget =
            self.name_budget.checked_sub(bytes).ok_or_else(|| damaged("names far longer than the file"))?;
        Ok(())
    }

    fn name(&mut self, start: u64, size: u64) -> Result<&'a [u8]> {
        let name = || self.strings.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(size).ok()?);
        let name = name().ok_or_else(|| damaged("a name lies outside the string table"))?;
        self.spend(name.len())?;
        Ok(name)
    }

    /// Fills in a declaration. Each kind has its fields in an order of its own, and may leave out the last ones.
    fn declare(&mut self, declaration: &mut Declaration<'a>, code: u64, fields: &[u64]) -> Result<()> {
        const ABSENT: usize = usize::MAX;
        const IS_TAGGED: u64 = 4;
        const SMALL_CODE_MODEL: u64 = 2;
        let field = |index: usize| fields.get(index).copied().unwrap_or(0);
        let constant = |number: u64| ConstantId(number as u32);
        let refuse_if = |condition: bool, what| condition.then_some(what);
        let [align, section, visibility, thread_local, unnamed, comdat, attributes, dso_local] = match code {
            VARIABLE => {
                declaration.entity = Entity::Variable {
                    read_only: field(1) & 1 != 0,
                    initializer: field(2).checked_sub(1).map(constant),
                };
                declaration.refused = refuse_if(field(1) >> 2 != 0, ADDRESS_SPACE)
                    .or(refuse_if(field(16) & IS_TAGGED != 0, MEMORY_TAG))
                    .or(refuse_if(!matches!(field(17), 0 | SMALL_CODE_MODEL), CODE_MODEL));
                [4, 5, 6, 7, 8, 11, 12, 13]
            }
            FUNCTION => {
                let body = (field(2) == 0).then_some(self.definitions as u64);
                self.definitions += usize::from(body.is_some());
                declaration.entity = Entity::Function { convention: field(1), body };
                declaration.personality = field(14).checked_sub(1).map(constant);
                declaration.refused = refuse_if(field(8) != 0, GARBAGE_COLLECTION)
                    .or(refuse_if(field(10) != 0 || field(13) != 0, PREFIX_DATA))
                    .or(refuse_if(field(16) != 0, ADDRESS_SPACE));
                [5, 6, 7, ABSENT, 9, 12, 4, 15]
            }
            ALIAS => {
                declaration.entity = Entity::Alias(constant(field(2)));
                [ABSENT, ABSENT, 4, 6, 7, ABSENT, ABSENT, 8]
            }
            _ => {
                declaration.entity = Entity::Indirect(constant(field(2)));
                [ABSENT, ABSENT, 4, ABSENT, ABSENT, ABSENT, ABSENT, 5]
            }
        }
        .map(field);
        declaration.ty = TypeId(field(0) as u32);
        declaration.attributes = attributes as u32;
        declaration.available_externally = field(3) == 12;
        declaration.linkage = match field(3) {
            0 | 2 | 12 => Linkage::External,
            3 => Linkage::Internal,
            7 | 16..=19 => Linkage::Weak,
            8 => Linkage::Common,
            9 => Linkage::Private,
            _ => return Err(damaged("an unknown linkage")),
        };
        declaration.visibility = match visibility {
            1 => Visibility::Hidden,
            2 => Visibility::Protected,
            _ => Visibility::Default,
        };
        declaration.thread_local = match thread_local {
            0 => None,
            3 => Some(TlsModel::InitialExec),
            4 => Some(TlsModel::LocalExec),
            _ => Some(TlsModel::GeneralDynamic),
        };
        declaration.dso_local = dso_local != 0;
        declaration.unnamed_address = unnamed == 1;
        declaration.align_log2 = alignment(align)?;
        if section > self.sections.len() as u64 || comdat > self.module.comdats.len() as u64 {
            return Err(damaged("an undefined section or comdat"));
        }
        declaration.comdat = (comdat as usize).checked_sub(1).map(ComdatId::new);
        declaration.section = (section as usize).checked_sub(1).map(|index| self.sections[index].as_slice().into());
        self.spend(declaration.section.as_ref().map_or(0, |section| section.len()))
    }
}
