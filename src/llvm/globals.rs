//! What a reader finds outside function bodies, and its translation into an [`ir::Module`](Module).

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::AttributeList;
use super::constants::{ConstantId, Folded, Form, Pool, Scope};
use super::data::Initializers;
use super::limits::Fuel;
use super::screening::refuses_flag;
use super::translate::{Builtin, Intrinsic};
use super::types::{TypeId, Types};
use crate::error::{Error, Position, Result};
use crate::index::IdVec;
use crate::ir::{
    Block, Comdat, ComdatId, Global, GlobalId, GlobalKind, Linkage, Module, Place, Reference, Structor, TlsModel,
    Variable, Visibility,
};

pub const GARBAGE_COLLECTION: &str = "a garbage collection strategy";
pub const PREFIX_DATA: &str = "prefix or prologue data";
pub const CODE_MODEL: &str = "a code model other than `small`";
pub const MEMORY_TAG: &str = "the `sanitize_memtag` attribute";

#[derive(Clone, Copy, Debug)]
pub enum Entity {
    /// `body` is a place that only its reader understands.
    Function {
        convention: u64,
        body: Option<u64>,
    },
    Variable {
        read_only: bool,
        initializer: Option<ConstantId>,
    },
    Alias(ConstantId),
    Indirect(ConstantId),
}

/// A function, a variable, an alias or an indirect function.
#[derive(Debug)]
pub struct Declaration<'a> {
    pub name: Cow<'a, [u8]>,
    /// The offset in the input.
    pub offset: usize,
    pub entity: Entity,
    pub ty: TypeId,
    /// An index in [`Source::attributes`].
    pub attributes: u32,
    pub linkage: Linkage,
    /// The definition is only a copy of one that lies elsewhere.
    pub available_externally: bool,
    pub visibility: Visibility,
    pub dso_local: bool,
    pub thread_local: Option<TlsModel>,
    pub unnamed_address: bool,
    pub align_log2: Option<u8>,
    pub section: Option<Box<[u8]>>,
    pub comdat: Option<ComdatId>,
    pub personality: Option<ConstantId>,
    /// It has `!associated`: a linker may discard it only along with some other symbol. It is then never discarded,
    /// which is what happens to both when the linker collects no garbage.
    pub is_associated: bool,
    /// Something about it that is refused.
    pub refused: Option<&'static str>,
    /// Its symbol. A name that starts with `llvm.` has none.
    pub id: GlobalId,
    pub intrinsic: Option<Intrinsic>,
    pub builtin: Option<Builtin>,
}

impl<'a> Declaration<'a> {
    pub fn new(name: Cow<'a, [u8]>, offset: usize, entity: Entity) -> Self {
        Self {
            name,
            offset,
            entity,
            ty: TypeId::NONE,
            attributes: 0,
            linkage: Linkage::External,
            available_externally: false,
            visibility: Visibility::Default,
            dso_local: false,
            thread_local: None,
            unnamed_address: false,
            align_log2: None,
            section: None,
            comdat: None,
            personality: None,
            is_associated: false,
            refused: None,
            id: GlobalId::NONE,
            intrinsic: None,
            builtin: None,
        }
    }

    /// Names the declaration in an error.
    pub fn blame(&self, error: Error) -> Error {
        let what = match self.entity {
            Entity::Function { .. } | Entity::Indirect(_) => "function",
            Entity::Variable { .. } => "variable",
            Entity::Alias(_) => "alias",
        };
        error.within(what, &self.name)
    }
}

/// Everything outside function bodies. It does not change while bodies are read.
pub struct Source<'a> {
    pub types: Types,
    /// Declaration `n` is constant `n`.
    pub declarations: Vec<Declaration<'a>>,
    pub constants: Pool,
    /// The first is empty.
    pub attributes: Vec<AttributeList>,
    pub keep_names: bool,
    /// The index of each symbol's declaration.
    pub symbols: IdVec<GlobalId, u32>,
    pub exported_blocks: FxHashMap<GlobalId, Vec<Block>>,
    /// The blocks whose addresses other functions take, in order. A variable after the symbols lists the addresses.
    pub borrowed_blocks: Vec<(GlobalId, Block)>,
}

/// Acts on a module flag. `value` is its number, if it has one.
pub fn apply_flag(module: &mut Module, name: &[u8], value: Option<i64>) -> Result<()> {
    const SMALL_CODE_MODEL: i64 = 1;
    let number = value.unwrap_or(0);
    match name {
        b"PIE Level" => module.is_executable = number != 0,
        b"cf-protection-branch" => module.protection.branches = number != 0,
        b"cf-protection-return" => module.protection.returns = number != 0,
        b"Code Model" if number > SMALL_CODE_MODEL => return Err(Error::unsupported(CODE_MODEL)),
        _ if refuses_flag(name, value) => {
            return Err(Error::unsupported(format_args!("the `{}` module flag", name.escape_ascii())));
        }
        _ => {}
    }
    Ok(())
}

/// A comdat of a selection kind that ELF has.
pub fn comdat(name: &[u8], kind: &[u8]) -> Result<Comdat> {
    match kind {
        b"any" | b"nodeduplicate" => Ok(Comdat { name: name.into(), deduplicate: kind == b"any" }),
        _ => Err(Error::unsupported("a comdat that is neither `any` nor `nodeduplicate`").within("comdat", name)),
    }
}

impl<'a> Source<'a> {
    /// Gives each declaration its symbol or its intrinsic.
    pub fn new(
        types: Types,
        mut declarations: Vec<Declaration<'a>>,
        constants: Pool,
        attributes: Vec<AttributeList>,
        keep_names: bool,
    ) -> Self {
        let mut symbols = IdVec::default();
        for (index, declaration) in declarations.iter_mut().enumerate() {
            match (declaration.name.strip_prefix(b"llvm."), declaration.entity) {
                (Some(name), Entity::Function { .. }) => declaration.intrinsic = Some(Intrinsic::named(name)),
                (Some(b"global_ctors" | b"global_dtors" | b"used" | b"compiler.used"), _) => {}
                _ if declaration.section.as_deref() == Some(b"llvm.metadata")
                    && declaration.name.starts_with(b"llvm.") => {}
                _ => declaration.id = symbols.add(index as u32),
            }
            if matches!(declaration.entity, Entity::Function { body: None, .. }) {
                declaration.builtin = Builtin::named(&declaration.name);
            }
        }
        Self {
            types,
            declarations,
            constants,
            attributes,
            keep_names,
            symbols,
            exported_blocks: FxHashMap::default(),
            borrowed_blocks: Vec::new(),
        }
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope { declarations: &self.declarations, shared: &self.constants, local: Pool::default() }
    }

    /// A function's declaration and the place of its body.
    pub fn body(&self, id: GlobalId) -> Result<(&Declaration<'a>, u64)> {
        match self.symbols.get(id.0 as usize).map(|&index| &self.declarations[index as usize]) {
            Some(declaration @ &Declaration { entity: Entity::Function { body: Some(body), .. }, .. }) => {
                Ok((declaration, body))
            }
            _ => Err(Error::internal(format_args!("{id} has no body"))),
        }
    }

    /// Fills `module` with the symbols and their data. `locate` turns an offset in the input into a position.
    pub fn translate(
        &mut self,
        module: &mut Module,
        input_size: usize,
        locate: impl Fn(usize) -> Position,
    ) -> Result<()> {
        module.word_bytes = Some((self.types.layout.word.bits() / 8) as u8);
        self.borrowed_blocks.sort_unstable();
        self.borrowed_blocks.dedup();
        let scope = self.scope();
        let blame =
            |declaration: &Declaration<'_>, error: Error| declaration.blame(error.at(locate(declaration.offset)));
        let mut initializers = Initializers::new(&self.types, &scope, input_size);
        let mut names = FxHashSet::with_capacity_and_hasher(self.symbols.len(), Default::default());
        module.globals.reserve(self.symbols.len());
        for &index in self.symbols.iter() {
            let declaration = &self.declarations[index as usize];
            let global =
                self.global(declaration, &scope, &mut initializers).map_err(|error| blame(declaration, error))?;
            if global.is_defined() && !global.name.is_empty() && !names.insert(symbol_name(&declaration.name)) {
                return Err(blame(declaration, Error::invalid("the symbol is defined twice")));
            }
            module.globals.push(global);
        }
        for declaration in self.declarations.iter().filter(|declaration| declaration.id == GlobalId::NONE) {
            self.apply_list(declaration, &scope, module).map_err(|error| blame(declaration, error))?;
        }
        if !self.borrowed_blocks.is_empty() {
            module.globals.push(self.table_of_borrowed_blocks());
        }
        let mut exported = FxHashMap::<_, Vec<_>>::default();
        for (function, block) in initializers.into_blocks(&self.borrowed_blocks) {
            if !matches!(module.globals[function].kind, GlobalKind::Function) {
                let declaration = &self.declarations[self.symbols[function] as usize];
                return Err(blame(declaration, Error::invalid("`blockaddress` needs a function with a body")));
            }
            exported.entry(function).or_default().push(block);
        }
        self.exported_blocks = exported;
        Ok(())
    }

    fn global(
        &self,
        declaration: &Declaration<'_>,
        scope: &Scope<'_>,
        initializers: &mut Initializers<'_>,
    ) -> Result<Global> {
        if let Some(what) = declaration.refused {
            return Err(Error::unsupported(what));
        }
        if declaration.name.contains(&0) || declaration.section.as_ref().is_some_and(|section| section.contains(&0)) {
            return Err(Error::invalid("a name holds a zero byte"));
        }
        let elsewhere = declaration.available_externally || declaration.section.as_deref() == Some(b"llvm.metadata");
        let mut align_log2 = declaration.align_log2.unwrap_or(0);
        let kind = match declaration.entity {
            Entity::Function { body: Some(_), .. } if !elsewhere => GlobalKind::Function,
            Entity::Function { .. } => GlobalKind::ExternalFunction,
            Entity::Variable { read_only, initializer: Some(initializer) } if !elsewhere => {
                self.attributes[declaration.attributes as usize].function.of_definition()?;
                align_log2 = self.variable_alignment(declaration)?;
                GlobalKind::Variable(initializers.variable(declaration.ty, initializer, read_only)?)
            }
            Entity::Variable { .. } => GlobalKind::ExternalVariable,
            Entity::Alias(aliasee) if let Some(resolver) = self.resolver_at(scope, aliasee)? => {
                self.indirect_function(scope, resolver)?
            }
            Entity::Alias(aliasee) => {
                let (target, offset) = self.definition_at(scope, aliasee)?;
                GlobalKind::Alias { target, offset, size: self.types[declaration.ty].size }
            }
            Entity::Indirect(resolver) => self.indirect_function(scope, resolver)?,
        };
        let is_defined = !matches!(kind, GlobalKind::ExternalFunction | GlobalKind::ExternalVariable);
        let linkage = match declaration.linkage {
            _ if elsewhere => Linkage::External,
            Linkage::Common | Linkage::Internal | Linkage::Private if !is_defined => {
                return Err(Error::invalid("a declaration must have external linkage"));
            }
            Linkage::Common if !matches!(&kind, GlobalKind::Variable(data) if data.pieces.is_empty() && data.references.is_empty()) =>
            {
                return Err(Error::invalid("only a variable that is all zeros can be `common`"));
            }
            linkage => linkage,
        };
        let is_local = matches!(declaration.linkage, Linkage::Internal | Linkage::Private);
        let is_confined = declaration.visibility != Visibility::Default && (is_defined || linkage != Linkage::Weak);
        Ok(Global {
            name: symbol_name(&declaration.name).into(),
            kind,
            linkage,
            visibility: declaration.visibility,
            dso_local: declaration.dso_local || is_local || is_confined,
            thread_local: declaration.thread_local,
            unnamed_address: declaration.unnamed_address,
            retained: declaration.is_associated && is_defined,
            align_log2,
            section: declaration.section.clone().filter(|_| is_defined),
            comdat: declaration.comdat.filter(|_| is_defined),
        })
    }

    fn table_of_borrowed_blocks(&self) -> Global {
        let size = self.types.layout.word.bytes() as u8;
        let entry = |(index, &(function, block)): (u64, _)| Reference {
            offset: index * u64::from(size),
            size,
            target: Place::Block(function, block),
            minus: None,
            addend: 0,
        };
        let references: Vec<_> = (0..).zip(&self.borrowed_blocks).map(entry).collect();
        let table = Variable {
            read_only: true,
            size: references.len() as u64 * u64::from(size),
            references,
            ..Variable::default()
        };
        Global {
            name: Box::default(),
            kind: GlobalKind::Variable(table),
            linkage: Linkage::Private,
            visibility: Visibility::Default,
            dso_local: true,
            thread_local: None,
            unnamed_address: true,
            retained: false,
            align_log2: size.ilog2() as u8,
            section: None,
            comdat: None,
        }
    }

    /// The alignment that `llc` gives a variable.
    fn variable_alignment(&self, declaration: &Declaration<'_>) -> Result<u8> {
        let info = self.types.sized(declaration.ty)?;
        Ok(match declaration.align_log2 {
            Some(stated) if declaration.section.is_some() => stated,
            Some(stated) => stated.max(info.align.required),
            None if info.size > 16 => info.align.preferred.max(4),
            None => info.align.preferred,
        })
    }

    /// The symbol and offset that a constant points to, if it is a pointer into a symbol.
    fn pointee(&self, scope: &Scope<'_>, pointer: ConstantId) -> Result<Option<(GlobalId, i64)>> {
        Ok(match scope.fold(&self.types, pointer, &mut Fuel::new(), 0)? {
            Some(Folded { target: Some(Place::Global(target)), minus: None, addend }) => Some((target, addend)),
            _ => None,
        })
    }

    fn indirect_function(&self, scope: &Scope<'_>, resolver: ConstantId) -> Result<GlobalKind> {
        match self.definition_at(scope, resolver)? {
            (resolver, 0) => Ok(GlobalKind::Indirect { resolver }),
            _ => Err(Error::invalid("a resolver must be a function")),
        }
    }

    /// The resolver of the indirect function that a pointer points to, if it does.
    fn resolver_at(&self, scope: &Scope<'_>, pointer: ConstantId) -> Result<Option<ConstantId>> {
        let Some((target, 0)) = self.pointee(scope, pointer)? else { return Ok(None) };
        let entity = self.declarations[self.symbols[target] as usize].entity;
        Ok(if let Entity::Indirect(resolver) = entity { Some(resolver) } else { None })
    }

    /// The definition and offset that a pointer leads to, through any aliases.
    fn definition_at(&self, scope: &Scope<'_>, mut pointer: ConstantId) -> Result<(GlobalId, i64)> {
        let (mut offset, mut fuel) = (0i64, Fuel::new());
        for depth in 0.. {
            fuel.burn(depth)?;
            let Some((target, addend)) = self.pointee(scope, pointer)? else { break };
            offset = offset.wrapping_add(addend);
            let declaration = &self.declarations[self.symbols[target] as usize];
            match declaration.entity {
                Entity::Alias(next) => pointer = next,
                Entity::Function { body: Some(_), .. } | Entity::Variable { initializer: Some(_), .. }
                    if !declaration.available_externally =>
                {
                    return Ok((target, offset));
                }
                _ => break,
            }
        }
        Err(Error::unsupported("an alias or resolver that is not a place in a function or variable of this module"))
    }

    /// Acts on the lists of constructors, destructors and used symbols.
    fn apply_list(&self, declaration: &Declaration<'_>, scope: &Scope<'_>, module: &mut Module) -> Result<()> {
        let list = match declaration.entity {
            Entity::Variable { initializer: Some(list), .. } => list,
            Entity::Function { body: Some(_), .. } => return Err(Error::invalid("an intrinsic cannot have a body")),
            _ => return Ok(()),
        };
        let parts = |id| match scope.get(id)?.form {
            Form::Aggregate(span) => Ok(&self.constants.operands[span.range()]),
            Form::Zero | Form::Undef => Ok(&[][..]),
            _ => Err(Error::invalid("expected an aggregate constant")),
        };
        let symbol = |pointer| Ok::<_, Error>(self.pointee(scope, pointer)?.map(|pointee| pointee.0));
        let structors = match &*declaration.name {
            b"llvm.global_ctors" => &mut module.constructors,
            b"llvm.global_dtors" => &mut module.destructors,
            b"llvm.used" => {
                for &entry in parts(list)? {
                    if let Some(used) = symbol(entry)? {
                        module.globals[used].retained = true;
                    }
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        for &entry in parts(list)? {
            let &[priority, function, ref associated @ ..] = parts(entry)? else { break };
            let Some(function) = symbol(function)? else { break };
            let priority = scope.fold(&self.types, priority, &mut Fuel::new(), 0)?.and_then(Folded::number);
            let priority = priority.ok_or_else(|| Error::invalid("a priority must be a number"))? as u32;
            let associated = associated.first().map_or(Ok(None), |&associated| symbol(associated))?;
            structors.push(Structor { priority: priority.min(u16::MAX.into()), function, associated });
        }
        Ok(())
    }
}

/// A name without the byte that asks for it to be left unmangled.
fn symbol_name(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\x01").unwrap_or(name)
}
