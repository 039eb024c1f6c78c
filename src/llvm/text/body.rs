//! A function's body: its names, blocks and operands.
//!
//! Blocks are numbered as they are first mentioned, and at the end renumbered in the order of their definitions.

use rustc_hash::FxHashMap;

use super::debug::TextNodes;
use super::lexer::{Kind, Lexer, Name, Token, locate};
use super::outline::{Outline, defined_twice, undefined};
use super::types::{POINTER, TypeIndex};
use super::{Host, Parser, metadata};
use crate::error::{Error, Result};
use crate::index::{Id, IdVec};
use crate::ir::{Block, Bodies, BodyReader, Function, GlobalId, Op, Value};
use crate::llvm::attributes::AttributeList;
use crate::llvm::constants::{Constant, ConstantId, Form, Pool};
use crate::llvm::debug::{Node, NodeId, Nodes};
use crate::llvm::globals::{Declaration, Entity, Source};
use crate::llvm::translate::{Operand, Translator};
use crate::llvm::types::{TypeId, Types};

/// Where a function's parameters and its blocks open.
#[derive(Clone, Copy)]
pub struct BodyPlace {
    pub params: usize,
    pub blocks: usize,
    pub subprogram: NodeId,
    pub type_check: Option<usize>,
}

/// A module whose declarations are read.
pub struct Text<'a> {
    pub(super) text: &'a [u8],
    pub(super) outline: Outline<'a>,
    pub(super) type_index: TypeIndex<'a>,
    pub source: Source<'a>,
    pub(super) bodies: Vec<BodyPlace>,
    /// Another function's block, by the place of the label that names it.
    pub(super) borrowed: FxHashMap<usize, Block>,
}

#[derive(Clone, Copy)]
enum Local {
    /// The IR does not tell pointers from words, so a value comes with its type where its definition states it.
    Value(Operand, Option<TypeId>),
    Block {
        block: Block,
        is_defined: bool,
    },
}

/// The state of one body's parse.
pub struct Body<'a> {
    pub translator: Translator<'a>,
    module: &'a Text<'a>,
    /// The IR is thrown away, and other functions' blocks have no numbers yet.
    only_numbers_blocks: bool,
    locals: FxHashMap<Name<'a>, Local>,
    /// The number of the next value or block that has no name.
    next_number: u32,
    /// Each use of a value before its definition, with its type and placeholder.
    forward: Vec<(Token<'a>, TypeId, Operand)>,
    /// The first mention of each block that was not defined then.
    forward_labels: Vec<Token<'a>>,
    /// The blocks in the order of their definitions.
    order: Vec<Block>,
    /// For each block, its final number.
    numbers: IdVec<Block, Block>,
    /// Constants by their type and spelling.
    spelled: FxHashMap<(TypeId, &'a [u8]), ConstantId>,
    names: Vec<(Operand, Box<[u8]>)>,
    /// The place of the `!prof` node of the current instruction.
    pub profile: Option<usize>,
    /// Its `!dbg` node.
    pub location: Option<NodeId>,
    /// The type of the current instruction's result, if the instruction states it.
    pub result_type: Option<TypeId>,
    weighted: Vec<(usize, Block)>,
    /// Scratch lists.
    pub operands: Vec<Operand>,
    pub values: Vec<Value>,
    pub blocks: Vec<Block>,
    pub inputs: Vec<(Block, Operand)>,
}

pub type Reader<'a> = Parser<'a, 'a, Body<'a>>;

impl Bodies for Text<'_> {
    fn reader(&self) -> Box<dyn BodyReader + '_> {
        Box::new(self.parser())
    }
}

impl Text<'_> {
    fn parser(&self) -> Reader<'_> {
        let host = Body {
            translator: Translator::new(&self.source),
            module: self,
            only_numbers_blocks: false,
            locals: FxHashMap::default(),
            next_number: 0,
            forward: Vec::new(),
            forward_labels: Vec::new(),
            order: Vec::new(),
            numbers: IdVec::default(),
            spelled: FxHashMap::default(),
            names: Vec::new(),
            profile: None,
            location: None,
            result_type: None,
            weighted: Vec::new(),
            operands: Vec::new(),
            values: Vec::new(),
            blocks: Vec::new(),
            inputs: Vec::new(),
        };
        Parser {
            lexer: Lexer::new(self.text, 0),
            outline: &self.outline,
            type_index: self.type_index.clone(),
            depth: 0,
            host,
        }
    }

    /// The blocks that labels name in functions. Only a parse of a body can number its blocks.
    pub(super) fn find_blocks(&self, labels: &[(ConstantId, Token<'_>)]) -> Result<Vec<Block>> {
        let mut order: Vec<usize> = (0..labels.len()).collect();
        order.sort_by_key(|&index| labels[index].0);
        let (mut blocks, mut parser) = (vec![Block::NONE; labels.len()], None);
        for sharing in order.chunk_by(|&a, &b| labels[a].0 == labels[b].0) {
            let parser = parser.get_or_insert_with(|| self.parser());
            let declaration = &self.source.declarations[labels[sharing[0]].0.index()];
            let has_body = matches!(declaration.entity, Entity::Function { body: Some(_), .. })
                && declaration.id != GlobalId::NONE;
            parser.host.locals.clear();
            parser.host.only_numbers_blocks = true;
            if has_body {
                parser.read(declaration.id, &mut Function::default())?;
            }
            for &index in sharing {
                let label = labels[index].1;
                let Some(&Local::Block { block, .. }) = parser.host.locals.get(&label.name()) else {
                    return Err(undefined(&parser.lexer, label));
                };
                blocks[index] = parser.host.numbers[block];
            }
        }
        Ok(blocks)
    }
}

impl<'a> Host<'a> for Body<'a> {
    fn types(&mut self) -> &mut Types {
        &mut self.translator.types
    }

    fn pool(&mut self) -> &mut Pool {
        &mut self.translator.constants.local
    }

    fn add_constant(&mut self, constant: Constant) -> ConstantId {
        self.translator.add_constant(constant)
    }

    fn block_address(&mut self, function: ConstantId, label: Token<'a>) -> Result<Form> {
        if self.translator.constants.global(function)? == self.translator.function.id {
            return Ok(Form::BlockAddress(function, self.mention(label)?));
        }
        match self.module.borrowed.get(&label.start) {
            Some(&block) => Ok(Form::BlockAddress(function, block)),
            None if self.only_numbers_blocks => Ok(Form::Undef),
            None => Err(Error::invalid("a comment cannot stand between `blockaddress` and its operands")),
        }
    }
}

impl<'a> Body<'a> {
    fn mention(&mut self, label: Token<'a>) -> Result<Block> {
        let local = self.locals.entry(label.name()).or_insert_with(|| {
            self.forward_labels.push(label);
            Local::Block { block: self.translator.function.new_block(), is_defined: false }
        });
        match *local {
            Local::Block { block, .. } => Ok(block),
            Local::Value(..) => Err(Error::invalid(format_args!("`%{}` is not a label", label.name()))),
        }
    }

    fn renumber_blocks(&mut self) {
        let (function, numbers) = (&mut self.translator.function, &mut self.numbers);
        numbers.reset(function.blocks.len(), Block::NONE);
        for (number, &block) in self.order.iter().enumerate() {
            numbers[block] = Block::new(number);
        }
        for (number, unlabelled) in
            (self.order.len()..).zip(numbers.iter_mut().filter(|number| **number == Block::NONE))
        {
            *unlabelled = Block::new(number);
        }
        for (block, data) in numbers.iter().zip(function.blocks.to_vec()) {
            function.blocks[*block] = data;
        }
        let successors = function.successor_pool.iter_mut().map(|successor| &mut successor.block);
        let names = function.blocks.iter_mut().map(|data| &mut data.phi_name);
        successors.chain(names).chain(&mut function.phi_blocks).for_each(|block| *block = numbers[*block]);
        for address in function.insts.iter_mut().filter(|inst| inst.op == Op::BlockAddress) {
            address.args[0].0 = numbers[Block(address.args[0].0)].0;
        }
    }
}

#[inline]
fn check_pointer(name: Token<'_>, defined: Option<TypeId>, used: TypeId) -> Result<()> {
    match defined.map(|defined| (defined == POINTER, used == POINTER)) {
        Some((true, false)) => Err(Error::invalid(format_args!("`%{}` is a pointer", name.name()))),
        Some((false, true)) => Err(Error::invalid(format_args!("`%{}` is not a pointer", name.name()))),
        _ => Ok(()),
    }
}

/// Empties a map, in time that does not depend on the largest function so far.
fn empty<K: Eq + std::hash::Hash, V>(map: &mut FxHashMap<K, V>) {
    map.clear();
    map.shrink_to(1024);
}

impl BodyReader for Reader<'_> {
    fn read(&mut self, id: GlobalId, function: &mut Function) -> Result<()> {
        let (declaration, body) = self.host.translator.source.body(id)?;
        std::mem::swap(&mut self.host.translator.function, function);
        let result = self.body(declaration, self.host.module.bodies[body as usize]);
        std::mem::swap(&mut self.host.translator.function, function);
        result.map_err(|error| declaration.blame(error.at(locate(self.lexer.text, declaration.offset))))
    }
}

impl<'a> Reader<'a> {
    fn body(&mut self, declaration: &Declaration<'_>, place: BodyPlace) -> Result<()> {
        let body = &mut self.host;
        empty(&mut body.locals);
        empty(&mut body.spelled);
        body.next_number = 0;
        body.forward.clear();
        body.forward_labels.clear();
        body.order.clear();
        body.names.clear();
        body.weighted.clear();
        body.translator.input_blocks = usize::MAX;
        body.translator.begin(declaration, &mut body.operands)?;

        let mut names = Vec::new();
        self.seek(place.params);
        let (types, _) = self.params(&mut AttributeList::default(), |name| names.push(name))?;
        for (position, name) in names.into_iter().enumerate() {
            self.define_value(name, self.host.operands[position], Some(types[position]))?;
        }
        self.seek(place.blocks + 1);
        while self.host.order.is_empty()
            || !(self.lexer.at(b'}') || matches!(self.lexer.word(), b"uselistorder" | b"uselistorder_bb"))
        {
            self.block()?;
        }
        self.lexer.close_group()?;
        self.outline.expect_entity(&self.lexer)?;
        self.finish()?;
        let (mut nodes, translator) = (self.nodes(), &mut self.host.translator);
        if let Some(node) = place.type_check {
            translator.set_type_check(&super::metadata::numbers(nodes.text, node))?;
        }
        if translator.locations.is_empty() {
            return Ok(());
        }
        translator.locations.resolve(&mut translator.function, place.subprogram, &mut nodes)
    }

    fn nodes(&self) -> TextNodes<'a, 'a> {
        TextNodes { text: self.lexer.text, outline: self.outline }
    }

    fn finish(&mut self) -> Result<()> {
        let (body, lexer) = (&mut self.host, &self.lexer);
        for &label in &body.forward_labels {
            if !matches!(body.locals.get(&label.name()), Some(Local::Block { is_defined: true, .. })) {
                return Err(undefined(lexer, label));
            }
        }
        for &(name, ty, placeholder) in &body.forward {
            let Some(&Local::Value(definition, stated)) = body.locals.get(&name.name()) else {
                return Err(undefined(lexer, name));
            };
            body.translator
                .resolve(placeholder, definition)
                .and_then(|()| check_pointer(name, stated, ty))
                .map_err(|error| error.at(locate(lexer.text, name.start)))?;
        }
        body.weighted.sort_unstable();
        for sharing in body.weighted.chunk_by(|a, b| a.0 == b.0) {
            let weights = metadata::weights(lexer.text, sharing[0].0);
            sharing.iter().for_each(|&(_, block)| body.translator.set_weights(block, &weights));
        }
        body.translator.name_values(body.names.drain(..));
        body.translator.finish()?;
        body.renumber_blocks();
        body.translator.input_blocks = body.order.len();
        body.translator.export_blocks()
    }

    fn block(&mut self) -> Result<()> {
        let label = (self.lexer.token.kind == Kind::Label).then(|| self.lexer.next());
        let name = self.claim_name(label)?;
        let body = &mut self.host;
        let block = match body.locals.get(&name) {
            Some(&Local::Block { block, is_defined: false }) => block,
            Some(_) => return Err(defined_twice(&self.lexer, label.unwrap_or(self.lexer.token))),
            None if body.order.is_empty() => Block(0),
            None => body.translator.function.new_block(),
        };
        body.locals.insert(name, Local::Block { block, is_defined: true });
        if !body.order.is_empty() {
            body.translator.begin_block(block);
        }
        body.order.push(block);
        loop {
            let (start, first_value) = (self.lexer.token.start, self.host.translator.function.insts.next_id());
            (self.host.profile, self.host.location, self.host.result_type) = (None, None, None);
            let is_last = self.statement().map_err(|error| error.at(locate(self.lexer.text, start)))?;
            if let Some(Node::Location(location)) = self.host.location.map(|id| self.nodes().node(id)).transpose()? {
                let translator = &mut self.host.translator;
                translator.locations.note(&mut translator.function, first_value, Some(location));
            }
            if is_last {
                self.host.weighted.extend(self.host.profile.map(|node| (node, self.host.translator.current_block())));
                return Ok(());
            }
        }
    }

    /// The name of what is being defined: the stated one, or else the next number.
    fn claim_name(&mut self, stated: Option<Token<'a>>) -> Result<Name<'a>> {
        let next = self.host.next_number;
        let name = stated.map_or(Name::Number(next), |stated| stated.name());
        if let Name::Number(number) = name {
            if number < next || number == u32::MAX {
                let error = Error::invalid(format_args!("expected the number {next} or a greater one, found {number}"));
                return Err(error.at(locate(self.lexer.text, stated.unwrap_or(self.lexer.token).start)));
            }
            self.host.next_number = number + 1;
        }
        Ok(name)
    }

    pub fn define_value(&mut self, stated: Option<Token<'a>>, operand: Operand, ty: Option<TypeId>) -> Result<()> {
        let name = self.claim_name(stated)?;
        if let (Name::Text(text), true) = (&name, self.host.translator.source.keep_names) {
            self.host.names.push((operand, text.as_ref().into()));
        }
        match self.host.locals.insert(name.clone(), Local::Value(operand, ty)) {
            None => Ok(()),
            Some(Local::Block { is_defined: false, .. }) => {
                Err(Error::invalid(format_args!("`%{name}` is used as a label")))
            }
            Some(_) => Err(defined_twice(&self.lexer, stated.unwrap_or(self.lexer.token))),
        }
    }

    /// `%name`, as a block.
    pub fn block_name(&mut self) -> Result<Block> {
        let label = self.lexer.expect_kind(Kind::Local, "a label")?;
        self.host.mention(label)
    }

    /// `label %name`.
    pub fn label(&mut self) -> Result<Block> {
        self.lexer.expect_word("label")?;
        self.block_name()
    }

    /// A value of type `ty`.
    pub fn operand_of(&mut self, ty: TypeId, for_phi: bool) -> Result<Operand> {
        let token = self.lexer.token;
        self.parse_operand(ty, for_phi).map_err(|error| error.at(locate(self.lexer.text, token.start)))
    }

    #[inline]
    fn parse_operand(&mut self, ty: TypeId, for_phi: bool) -> Result<Operand> {
        let (token, expected) = (self.lexer.token, self.host.translator.operand_type(ty)?);
        if !self.lexer.eat_if(token.kind == Kind::Local) {
            let mut id = self.constant(ty)?;
            if token.kind != Kind::Global {
                id = *self
                    .host
                    .spelled
                    .entry((ty, &self.lexer.text[token.start..self.lexer.previous_end]))
                    .or_insert(id);
            }
            return if for_phi { self.host.translator.phi_constant(id) } else { self.host.translator.constant(id) };
        }
        let body = &mut self.host;
        match body.locals.get(&token.name()) {
            Some(&Local::Value(operand, stated)) => {
                body.translator.expect(operand, expected)?;
                check_pointer(token, stated, ty).map(|()| operand)
            }
            Some(Local::Block { .. }) => Err(Error::invalid(format_args!("`%{}` is a label", token.name()))),
            None => {
                let placeholder = body.translator.placeholder(expected, for_phi)?;
                body.forward.push((token, ty, placeholder));
                Ok(placeholder)
            }
        }
    }

    /// A type and a value.
    pub fn operand(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        self.operand_of(ty, false)
    }

    pub fn scalar(&mut self) -> Result<Value> {
        self.operand()?.scalar()
    }
}
