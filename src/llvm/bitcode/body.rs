//! A function's block: its constants, instructions, names, branch weights and source locations.

use rustc_hash::FxHashMap;

use super::block;
use super::constants::read_constants;
use super::metadata::{Metadata, Nodes};
use super::stream::{Entry, Extent, Fields, Record, Stream, damaged};
use crate::error::{Error, Result};
use crate::ir::{Block, Bodies, BodyReader, Function, GlobalId, Type, Value};
use crate::llvm::constants::{Constant, ConstantId, Form};
use crate::llvm::debug::NodeId;
use crate::llvm::globals::{Declaration, Source};
use crate::llvm::translate::{Operand, OperandType, Translator};
use crate::llvm::types::TypeId;

/// A module whose tables are read.
pub struct Bitcode<'a> {
    pub(super) stream: Stream<'a>,
    pub source: Source<'a>,
    pub(super) bodies: Vec<Extent>,
    pub(super) metadata: Metadata<'a>,
    pub(super) flagged_pairs: FxHashMap<Type, TypeId>,
}

impl Bodies for Bitcode<'_> {
    fn size(&self, id: GlobalId) -> u64 {
        self.source.body(id).map_or(0, |(_, body)| self.bodies[body as usize].bits())
    }

    fn reader(&self) -> Box<dyn BodyReader + '_> {
        Box::new(Reader {
            module: self,
            translator: Translator::new(&self.source),
            record: Record::default(),
            metadata: Metadata::default(),
            position: 0,
            next_block: 0,
            instructions: 0,
            first_value: Value(0),
            has_bundle: false,
            forward: Vec::new(),
            branches: Vec::new(),
            operands: Vec::new(),
            values: Vec::new(),
            blocks: Vec::new(),
            inputs: Vec::new(),
        })
    }
}

pub struct Reader<'a> {
    pub module: &'a Bitcode<'a>,
    pub translator: Translator<'a>,
    record: Record<'a>,
    /// The function's own metadata.
    metadata: Metadata<'a>,
    /// Where the current record starts.
    position: u64,
    /// The input's block that the next instruction belongs to.
    next_block: usize,
    /// How many instructions were read.
    pub instructions: u64,
    /// The first value that the last instruction made.
    pub first_value: Value,
    /// The next call has an operand bundle.
    pub has_bundle: bool,
    /// For each forward reference: the value's number, its placeholder and where it was used.
    forward: Vec<(u32, Operand, u64)>,
    /// The terminators that may have weights, by instruction number.
    branches: Vec<(u64, Block)>,
    /// Scratch lists.
    pub operands: Vec<Operand>,
    pub values: Vec<Value>,
    pub blocks: Vec<Block>,
    pub inputs: Vec<(Block, Operand)>,
}

impl BodyReader for Reader<'_> {
    fn read(&mut self, id: GlobalId, function: &mut Function) -> Result<()> {
        let (declaration, body) = self.module.source.body(id)?;
        let mut record = std::mem::take(&mut self.record);
        std::mem::swap(&mut self.translator.function, function);
        let result = self.read_body(declaration, self.module.bodies[body as usize], &mut record);
        std::mem::swap(&mut self.translator.function, function);
        self.record = record;
        result.map_err(|error| declaration.blame(error.at(self.module.stream.locate(self.position))))
    }
}

impl<'a> Reader<'a> {
    fn read_body(&mut self, declaration: &Declaration<'_>, extent: Extent, record: &mut Record<'a>) -> Result<()> {
        let stream = &self.module.stream;
        (self.position, self.next_block, self.instructions, self.has_bundle) = (extent.start, 0, 0, false);
        self.first_value = Value::NONE;
        self.forward.clear();
        self.branches.clear();
        self.translator.input_blocks = 0;
        self.translator.begin(declaration, &mut self.operands)?;
        let params = self.operands.len();
        self.translator.constants.local.items.resize(params, Constant { ty: TypeId::NONE, form: Form::Missing });
        self.translator.known.extend(&self.operands);

        let (mut contents, mut names, mut metadata, mut attachments) = (stream.open(extent), None, None, None);
        loop {
            self.position = contents.position;
            match contents.next(record)? {
                Entry::Record(code) => self.record(code, Fields(record.fields()), extent)?,
                Entry::Block(inner) => match inner.id {
                    block::CONSTANTS if self.instructions > 0 => {
                        return Err(damaged("constants come after instructions"));
                    }
                    block::CONSTANTS => {
                        let translator = &mut self.translator;
                        read_constants(stream, inner, record, &translator.types, &mut translator.constants.local)?;
                        translator.known.resize(translator.constants.count(), Operand::UNKNOWN);
                    }
                    block::VALUE_NAMES if self.module.source.keep_names => names = Some(inner),
                    block::METADATA if self.translator.strict_slot.is_some() => {
                        self.metadata.read(stream, inner, record)?;
                        metadata = Some(inner);
                    }
                    block::METADATA => metadata = Some(inner),
                    block::ATTACHMENTS => attachments = Some(inner),
                    _ => {}
                },
                Entry::End => break,
            }
        }
        if self.next_block == 0 || self.next_block != self.translator.input_blocks {
            return Err(Error::invalid("a block has no terminator"));
        }
        for &(number, placeholder, position) in &self.forward {
            let definition =
                self.translator.known.get(number as usize).copied().filter(|&known| known != Operand::UNKNOWN);
            let definition = definition.ok_or_else(|| Error::invalid("a value is used but never defined"));
            let resolved = definition.and_then(|definition| self.translator.resolve(placeholder, definition));
            resolved.map_err(|error| error.at(stream.locate(position)))?;
        }
        attachments.map_or(Ok(()), |attachments| self.read_weights(metadata, attachments, record))?;
        names.map_or(Ok(()), |names| self.read_names(names, record))?;
        self.translator.export_blocks()?;
        self.translator.finish()?;
        self.read_own_metadata(metadata, attachments, record)
    }

    /// Acts on what is attached to the function itself.
    fn read_own_metadata(
        &mut self,
        own: Option<Extent>,
        attached: Option<Extent>,
        record: &mut Record<'a>,
    ) -> Result<()> {
        const DEBUG: u64 = 0;
        const TYPE_CHECK: u64 = 32;
        let Bitcode { stream, source, metadata: module, .. } = self.module;
        let (mut subprogram, mut type_check) = (None, None);
        if let Some(attached) = attached
            && let Entry::Record(_) = stream.open(attached).next(record)?
            && let (pairs, []) = record.fields().as_chunks()
        {
            [subprogram, type_check] =
                [DEBUG, TYPE_CHECK].map(|kind| pairs.iter().find(|[is, _]| *is == kind).map(|pair| pair[1]));
        }
        if let Some(own) = own.filter(|_| subprogram.or(type_check).is_some() && !self.metadata.is_read()) {
            self.metadata.read(stream, own, record)?;
        }
        let mut nodes = Nodes { stream, source, module, function: &self.metadata, record };
        if let Some(node) = type_check {
            self.translator.set_type_check(&nodes.numbers(node)?)?;
        }
        if self.translator.locations.is_empty() {
            return Ok(());
        }
        let subprogram = subprogram.map_or(NodeId::NONE, |node| NodeId(node as u32));
        self.translator.locations.resolve(&mut self.translator.function, subprogram, &mut nodes)
    }

    /// A string that an instruction names. Only a `strictfp` function has read its own by now.
    pub fn metadata_string(&self, id: u32) -> Option<&'a [u8]> {
        let Bitcode { stream, source, metadata: module, .. } = self.module;
        Nodes { stream, source, module, function: &self.metadata, record: &mut Record::default() }.string(id.into())
    }

    fn read_names(&mut self, extent: Extent, record: &mut Record<'a>) -> Result<()> {
        const VALUE_NAME: u64 = 1;
        let mut names = Vec::new();
        self.module.stream.for_each_record(extent, record, |code, record| {
            if let (VALUE_NAME, &[number, ..]) = (code, record.fields())
                && let Some(&operand) = self.translator.known.get(number as usize)
            {
                names.push((number, operand, record.text()[1..].into()));
            }
            Ok(())
        })?;
        names.sort_by_key(|name| name.0);
        self.translator.name_values(names.into_iter().map(|(_, operand, name)| (operand, name)));
        Ok(())
    }

    /// Looks at the instructions' metadata only if the name `branch_weights` occurs at all.
    fn read_weights(&mut self, metadata: Option<Extent>, attachments: Extent, record: &mut Record<'a>) -> Result<()> {
        const PROFILE: u64 = 2;
        let Bitcode { stream, source, metadata: module, .. } = self.module;
        self.metadata.clear();
        let Some(&(last_branch, _)) = self.branches.last() else { return Ok(()) };
        if !module.has_weights {
            metadata.map_or(Ok(()), |metadata| self.metadata.peek(stream, metadata, record))?;
            if !self.metadata.has_weights {
                return Ok(());
            }
        }
        let (mut contents, mut weighted) = (stream.open(attachments), Vec::new());
        while let Entry::Record(_) = contents.next(record)? {
            // An instruction's record is its number and then pairs. The function's own has only pairs.
            let (&[instruction], pairs) = record.fields().as_rchunks() else { continue };
            if let Some(&[_, node]) = pairs.iter().find(|pair| pair[0] == PROFILE)
                && let Ok(index) = self.branches.binary_search_by_key(&instruction, |branch| branch.0)
            {
                weighted.push((node, self.branches[index].1));
            }
            if instruction >= last_branch {
                break;
            }
        }
        weighted.sort_unstable();
        if let Some(metadata) = metadata.filter(|_| weighted.last().is_some_and(|last| last.0 >= module.count())) {
            self.metadata.read(stream, metadata, record)?;
        }
        let mut nodes = Nodes { stream, source, module, function: &self.metadata, record };
        for sharing in weighted.chunk_by(|a, b| a.0 == b.0) {
            let weights = nodes.weights(sharing[0].0)?;
            sharing.iter().for_each(|&(_, block)| self.translator.set_weights(block, &weights));
        }
        Ok(())
    }

    pub fn declare_blocks(&mut self, count: u64, extent: Extent) -> Result<()> {
        if self.translator.input_blocks != 0 || count == 0 || count > extent.bits() / 2 {
            return Err(damaged("an impossible number of blocks"));
        }
        self.translator.input_blocks = count as usize;
        for _ in 1..count {
            self.translator.function.new_block();
        }
        Ok(())
    }

    #[inline(always)]
    pub fn is_in_block(&self) -> bool {
        self.next_block < self.translator.input_blocks
    }

    /// Moves on after a terminator.
    #[inline]
    pub fn end_block(&mut self, may_have_weights: bool) {
        if may_have_weights {
            self.branches.push((self.instructions, self.translator.current_block()));
        }
        self.next_block += 1;
        if self.is_in_block() {
            self.translator.begin_block(Block(self.next_block as u32));
        }
    }

    #[inline]
    pub fn block(&self, field: u64) -> Result<Block> {
        if field < self.translator.input_blocks as u64 {
            Ok(Block(field as u32))
        } else {
            Err(damaged("an undefined block"))
        }
    }

    #[inline(always)]
    pub fn ty(&self, fields: &mut Fields<'_>) -> Result<TypeId> {
        self.translator.types.id(fields.next()?)
    }

    /// The number of the value that lies `distance` before the next one.
    #[inline(always)]
    pub fn number(&self, distance: u64) -> u32 {
        (self.translator.known.len() as u32).wrapping_sub(distance as u32)
    }

    /// A value by its number, unless it is defined later.
    #[inline(always)]
    pub fn defined(&mut self, number: u32) -> Result<Option<Operand>> {
        match self.translator.known.get(number as usize) {
            Some(&Operand::UNKNOWN) => self.translator.constant(ConstantId(number)).map(Some),
            known => Ok(known.copied()),
        }
    }

    pub fn forward(&mut self, number: u32, ty: OperandType, for_phi: bool) -> Result<Operand> {
        let placeholder = self.translator.placeholder(ty, for_phi)?;
        self.forward.push((number, placeholder, self.position));
        Ok(placeholder)
    }

    /// An operand whose type follows it if it is defined later.
    #[inline(always)]
    pub fn operand(&mut self, fields: &mut Fields<'_>) -> Result<Operand> {
        let number = self.number(fields.next()?);
        match self.defined(number)? {
            Some(operand) => Ok(operand),
            None => self.typed_forward(number, fields.next()?),
        }
    }

    #[cold]
    fn typed_forward(&mut self, number: u32, ty: u64) -> Result<Operand> {
        self.forward(number, self.translator.operand_type(self.translator.types.id(ty)?)?, false)
    }

    #[inline(always)]
    pub fn scalar(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        self.operand(fields)?.scalar()
    }

    /// A value whose type the instruction implies.
    #[inline(always)]
    pub fn numbered(&mut self, number: u32, ty: OperandType) -> Result<Operand> {
        match self.defined(number)? {
            Some(operand) => self.translator.expect(operand, ty),
            None => self.forward(number, ty, false),
        }
    }

    #[inline(always)]
    pub fn scalar_of(&mut self, ty: Type, fields: &mut Fields<'_>) -> Result<Value> {
        self.numbered(self.number(fields.next()?), OperandType::Scalar(ty))?.scalar()
    }

    /// Two operands of one type.
    #[inline(always)]
    pub fn pair(&mut self, fields: &mut Fields<'_>) -> Result<(Value, Value)> {
        let a = self.scalar(fields)?;
        Ok((a, self.scalar_of(self.translator.function.ty(a), fields)?))
    }
}
