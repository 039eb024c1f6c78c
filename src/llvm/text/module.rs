//! The declarations of a module: variables, aliases and the headers of functions.

use rustc_hash::FxHashMap;

use super::body::{BodyPlace, Text};
use super::lexer::{Kind, Lexer, Name, Token, locate};
use super::metadata::apply_module_flags;
use super::outline::{Outline, Rank, undefined};
use super::types::{POINTER, TypeList, add_keyword_types};
use super::{Host, Parser, without_byte_order_mark};
use crate::error::{Error, Result};
use crate::ir::{Block, ComdatId, Linkage, Module, TlsModel, Visibility};
use crate::llvm::ReadOptions;
use crate::llvm::attributes::AttributeList;
use crate::llvm::constants::{Constant, ConstantId, Form, Pool};
use crate::llvm::debug::NodeId;
use crate::llvm::globals::{
    CODE_MODEL, Declaration, Entity, GARBAGE_COLLECTION, MEMORY_TAG, PREFIX_DATA, Source, comdat,
};
use crate::llvm::layout::{Layout, align_log2};
use crate::llvm::types::{ADDRESS_SPACE, Shape, Types};

struct Tables<'a> {
    module: Module,
    types: Types,
    constants: Pool,
    attributes: Vec<AttributeList>,
    comdats: FxHashMap<Name<'a>, ComdatId>,
    bodies: Vec<BodyPlace>,
    /// The function and label of each `blockaddress`. Until bodies are read, such a constant holds its index here.
    labels: Vec<(ConstantId, Token<'a>)>,
}

impl<'a> Host<'a> for Tables<'a> {
    fn types(&mut self) -> &mut Types {
        &mut self.types
    }

    fn pool(&mut self) -> &mut Pool {
        &mut self.constants
    }

    fn add_constant(&mut self, constant: Constant) -> ConstantId {
        self.constants.items.push(constant);
        ConstantId(self.constants.items.len() as u32 - 1)
    }

    fn block_address(&mut self, function: ConstantId, label: Token<'a>) -> Result<Form> {
        self.labels.push((function, label));
        Ok(Form::BlockAddress(function, Block(self.labels.len() as u32 - 1)))
    }
}

pub fn read<'a>(bytes: &'a [u8], options: &ReadOptions<'_>) -> Result<(Module, Text<'a>)> {
    let text = without_byte_order_mark(bytes);
    let outline = Outline::of(text)?;
    let layout = match outline.layout {
        Some(stated) => Layout::parse(&stated.string()).map_err(|error| error.at(locate(text, stated.start)))?,
        None => Layout::parse(options.default_data_layout.as_bytes())?,
    };
    let mut tables = Tables {
        module: Module {
            source_name: outline.source_name.as_slice().into(),
            assembly: outline.assembly.as_slice().into(),
            ..Module::default()
        },
        types: Types::new(layout),
        constants: Pool::default(),
        attributes: vec![AttributeList::default()],
        comdats: FxHashMap::default(),
        bodies: Vec::new(),
        labels: Vec::new(),
    };
    add_keyword_types(&mut tables.types)?;
    tables.constants.items.resize(outline.declarations.len(), Constant { ty: POINTER, form: Form::Global });
    apply_module_flags(text, &outline, &mut tables.module)?;

    let mut parser = Parser {
        lexer: Lexer::new(text, 0),
        outline: &outline,
        type_index: Default::default(),
        depth: 0,
        host: tables,
    };
    parser.define_named_types()?;
    let mut declarations = Vec::with_capacity(outline.declarations.len());
    for &(rank, start, name) in &outline.declarations {
        let mut declaration = Declaration::new(name.name().into_text(), start, Entity::Alias(ConstantId::NONE));
        parser.seek(start);
        let parsed = parser.declaration(rank, &mut declaration);
        parsed.map_err(|error| declaration.blame(parser.lexer.blame(error)))?;
        declarations.push(declaration);
    }

    let first_borrowed = parser.host.labels.len();
    for &(function, label) in &outline.borrowed_labels {
        parser.seek(function.start);
        let function = parser.global()?;
        parser.host.labels.push((function, label));
    }

    let Parser { type_index, host: Tables { mut module, types, constants, attributes, bodies, labels, .. }, .. } =
        parser;
    let source = Source::new(types, declarations, constants, attributes, options.keep_names);
    let mut whole = Text { text, outline, type_index, source, bodies, borrowed: FxHashMap::default() };
    let blocks = whole.find_blocks(&labels)?;
    for constant in &mut whole.source.constants.items {
        if let Form::BlockAddress(_, block) = &mut constant.form {
            *block = blocks[block.0 as usize];
        }
    }
    for (&(function, label), &block) in labels.iter().zip(&blocks).skip(first_borrowed) {
        whole.borrowed.insert(label.start, block);
        whole.source.borrowed_blocks.push((whole.source.scope().global(function)?, block));
    }
    whole.source.translate(&mut module, text.len(), |offset| locate(text, offset))?;
    Ok((module, whole))
}

impl<'a> Parser<'a, '_, Tables<'a>> {
    fn declaration(&mut self, rank: Rank, declaration: &mut Declaration<'a>) -> Result<()> {
        let first = self.lexer.next();
        if rank == Rank::Function {
            return self.function(declaration, first.text == b"define");
        }
        if rank == Rank::Variable {
            declaration.entity = Entity::Variable { read_only: false, initializer: None };
        }
        self.lexer.expect(b'=')?;
        let is_external = matches!(self.lexer.word(), b"external" | b"extern_weak");
        while self.property(declaration)? {}
        let keyword = self.lexer.word();
        if !self.lexer.eat_if(matches!(keyword, b"global" | b"constant" | b"alias" | b"ifunc")) {
            return Err(self.lexer.expected("`global`, `constant`, `alias` or `ifunc`"));
        }
        declaration.ty = self.ty()?;
        declaration.entity = if rank == Rank::Variable {
            let initializer = if is_external { None } else { Some(self.constant(declaration.ty)?) };
            Entity::Variable { read_only: keyword == b"constant", initializer }
        } else {
            self.lexer.expect(b',')?;
            let is_untyped =
                matches!(self.lexer.word(), b"getelementptr" | b"bitcast" | b"inttoptr" | b"addrspacecast");
            let target = if is_untyped { self.constant(POINTER)? } else { self.typed_constant()? };
            if rank == Rank::Alias { Entity::Alias(target) } else { Entity::Indirect(target) }
        };
        while self.lexer.eat(b',') {
            if !self.property(declaration)? {
                declaration.is_associated |= self.attachment(b"associated")?.is_some();
            }
        }
        let mut attributes = AttributeList::default();
        let start = self.lexer.token.start;
        self.function_attributes(&mut attributes.function)?;
        if self.lexer.token.start != start {
            self.set_attributes(declaration, attributes);
        }
        self.outline.expect_entity(&self.lexer)
    }

    fn set_attributes(&mut self, declaration: &mut Declaration<'_>, attributes: AttributeList) {
        declaration.attributes = self.host.attributes.len() as u32;
        self.host.attributes.push(attributes);
    }

    fn function(&mut self, declaration: &mut Declaration<'a>, has_body: bool) -> Result<()> {
        let body = has_body.then_some(self.host.bodies.len() as u64);
        declaration.entity = Entity::Function { convention: 0, body };
        self.attachments()?;
        while self.lexer.word() != b"align" && self.property(declaration)? {}
        declaration.entity = Entity::Function { convention: self.convention()?, body };
        let mut attributes = AttributeList { result: self.param_attributes()?, ..AttributeList::default() };
        let result = self.ty()?;
        self.lexer.expect_kind(Kind::Global, "the function's name")?;
        let params_start = self.lexer.token.start;
        let (params, variadic) = self.params(&mut attributes, |_| {})?;
        declaration.ty = self.intern(Shape::Function { result, params: &params, variadic })?;
        self.function_attributes(&mut attributes.function)?;
        while self.property(declaration)? {
            self.function_attributes(&mut attributes.function)?;
        }
        self.set_attributes(declaration, attributes);
        if !has_body {
            return self.outline.expect_entity(&self.lexer);
        }
        let (subprogram, type_check) = self.attachments()?;
        self.host.bodies.push(BodyPlace {
            params: params_start,
            blocks: self.lexer.token.start,
            subprogram,
            type_check,
        });
        self.lexer.expect(b'{')
    }

    /// Steps over a function's metadata, and gives its subprogram and the place of its `!func_sanitize` node.
    fn attachments(&mut self) -> Result<(NodeId, Option<usize>)> {
        let (mut subprogram, mut type_check) = (NodeId::NONE, None);
        while self.lexer.token.kind == Kind::Metadata {
            subprogram = self.debug_attachment().unwrap_or(subprogram);
            type_check = self.attachment(b"func_sanitize")?.or(type_check);
        }
        Ok((subprogram, type_check))
    }

    /// Parses a keyword that describes a declaration, with what follows it, if one comes next.
    fn property(&mut self, declaration: &mut Declaration<'a>) -> Result<bool> {
        match self.lexer.word() {
            b"private" => declaration.linkage = Linkage::Private,
            b"internal" => declaration.linkage = Linkage::Internal,
            b"common" => declaration.linkage = Linkage::Common,
            b"weak" | b"weak_odr" | b"linkonce" | b"linkonce_odr" | b"extern_weak" => {
                declaration.linkage = Linkage::Weak
            }
            b"available_externally" => declaration.available_externally = true,
            b"dso_local" => declaration.dso_local = true,
            b"hidden" => declaration.visibility = Visibility::Hidden,
            b"protected" => declaration.visibility = Visibility::Protected,
            b"unnamed_addr" => declaration.unnamed_address = true,
            b"external"
            | b"appending"
            | b"dso_preemptable"
            | b"default"
            | b"dllimport"
            | b"dllexport"
            | b"local_unnamed_addr"
            | b"externally_initialized"
            | b"no_sanitize_address"
            | b"no_sanitize_hwaddress"
            | b"sanitize_address_dyninit" => {}
            b"sanitize_memtag" => declaration.refused = Some(MEMORY_TAG),
            _ => return self.property_with_argument(declaration),
        }
        self.lexer.advance();
        Ok(true)
    }

    fn property_with_argument(&mut self, declaration: &mut Declaration<'a>) -> Result<bool> {
        let keyword = self.lexer.word();
        if keyword == b"addrspace" {
            return if self.address_space()? == 0 { Ok(true) } else { Err(Error::unsupported(ADDRESS_SPACE)) };
        }
        let before = self.lexer.clone();
        self.lexer.advance();
        match keyword {
            b"thread_local" => declaration.thread_local = Some(self.tls_model()?),
            b"align" => {
                declaration.align_log2 = Some(align_log2(self.lexer.unsigned()?).map_err(|error| before.blame(error))?)
            }
            b"section" => {
                declaration.section = Some(self.lexer.string()?).filter(|name| !name.is_empty()).map(Box::from)
            }
            b"comdat" => declaration.comdat = Some(self.comdat(declaration)?),
            b"partition" => drop(self.lexer.string()?),
            b"code_model" => {
                if *self.lexer.string()? != *b"small" {
                    declaration.refused = Some(CODE_MODEL);
                }
            }
            b"personality" => declaration.personality = Some(self.typed_constant()?),
            b"gc" => return Err(before.blame(Error::unsupported(GARBAGE_COLLECTION))),
            b"prefix" | b"prologue" => return Err(before.blame(Error::unsupported(PREFIX_DATA))),
            _ => {
                self.lexer = before;
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn tls_model(&mut self) -> Result<TlsModel> {
        if !self.lexer.eat(b'(') {
            return Ok(TlsModel::GeneralDynamic);
        }
        let model = self.lexer.keyword("a thread-local model", |name| match name {
            b"localdynamic" => Some(TlsModel::GeneralDynamic),
            b"initialexec" => Some(TlsModel::InitialExec),
            b"localexec" => Some(TlsModel::LocalExec),
            _ => None,
        })?;
        self.lexer.expect(b')').map(|()| model)
    }

    /// Comdats are numbered as they are first used. Without a name, a declaration's own is meant.
    fn comdat(&mut self, declaration: &Declaration<'a>) -> Result<ComdatId> {
        let mut name = Name::Text(declaration.name.clone());
        if self.lexer.eat(b'(') {
            let token = self.lexer.expect_kind(Kind::Comdat, "a comdat's name")?;
            name = token.name();
            self.outline.comdats.get(&name).ok_or_else(|| undefined(&self.lexer, token))?;
            self.lexer.expect(b')')?;
        }
        if let Some(&id) = self.host.comdats.get(&name) {
            return Ok(id);
        }
        let kind =
            self.outline.comdats.get(&name).ok_or_else(|| Error::invalid(format_args!("`${name}` is not defined")))?;
        let id = self.host.module.comdats.add(comdat(&name.clone().into_text(), kind.text)?);
        self.host.comdats.insert(name, id);
        Ok(id)
    }
}

impl<'a, H: Host<'a>> Parser<'a, '_, H> {
    /// A function's parameters, and whether it takes more. `name` is told of each one's name.
    pub fn params(
        &mut self,
        attributes: &mut AttributeList,
        mut name: impl FnMut(Option<Token<'a>>),
    ) -> Result<(TypeList, bool)> {
        let (mut params, mut variadic) = (TypeList::new(), false);
        self.lexer.expect(b'(')?;
        self.list(b')', |this| {
            this.param_type(&mut params, &mut variadic)?;
            if !variadic {
                attributes.push_param(params.len() as u32 - 1, this.param_attributes()?);
                name((this.lexer.token.kind == Kind::Local).then(|| this.lexer.next()));
            }
            Ok(())
        })?;
        Ok((params, variadic))
    }
}
