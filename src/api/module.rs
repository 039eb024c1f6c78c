//! A module: declarations, data and finished functions, and the outputs that it compiles to.

use std::fmt;
use std::panic::Location;

use rustc_hash::FxHashMap;

use super::{Data, FunctionBuilder, Signature, Stamp, Target, abi, blame, require};
use crate::compile::Driver;
use crate::elf::Object;
use crate::error::{Error, Result};
use crate::index::IdVec;
use crate::ir::{self, Bodies, BodyReader, Function, Global, GlobalId, GlobalKind, Piece, Place, Reference, TlsModel};
use crate::options::{Options, Output};
use crate::pipeline::Session;

/// The greatest alignment of data and of stack slots.
const MAX_ALIGN: u32 = 4096;

/// Where a name is defined, and who sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Linkage {
    /// It is defined elsewhere.
    Import,
    /// It is defined here, for this module alone.
    Local,
    /// It is defined here, for everyone.
    Export,
    /// An exported function that the JIT can replace. Every call of it there costs one more jump.
    Replaceable,
}

/// A function or a data object of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    module: Stamp,
    id: GlobalId,
}

/// A function of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(Symbol);

/// A data object of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DataId(Symbol);

impl From<FunctionId> for Symbol {
    fn from(function: FunctionId) -> Self {
        function.0
    }
}

impl From<DataId> for Symbol {
    fn from(data: DataId) -> Self {
        data.0
    }
}

/// Functions and data that are compiled together: to an [object](Self::object), to [assembly text](Self::assembly), or
/// into the memory of a `Jit`.
///
/// ```
/// use frazil::{Linkage, Module, Signature, Target, Type};
///
/// let mut module = Module::new(&Target::from_triple("armv7a-linux-gnueabihf")?);
/// let twice = module.declare_function("twice", &Signature::new(&[Type::I32], &[Type::I32]), Linkage::Export)?;
/// let mut f = module.define_function(twice)?;
/// let number = f.param(0);
/// let sum = f.add(number, number);
/// f.ret(&[sum]);
/// f.finish()?;
///
/// assert!(module.assembly()?.contains("add r0, r0, r0"));
/// assert!(module.object()?.starts_with(b"\x7FELF"));
/// # Ok::<(), frazil::Error>(())
/// ```
pub struct Module {
    pub(super) stamp: Stamp,
    pub(super) target: Target,
    pub(super) ir: ir::Module,
    pub(super) items: IdVec<GlobalId, Item>,
    /// Empty while there are few globals.
    names: FxHashMap<Box<[u8]>, GlobalId>,
    /// Present if the JIT cannot link the functions apart.
    #[cfg(feature = "jit")]
    pub(super) links_whole: Option<super::jit::LinkWhole>,
}

/// What the IR's module does not hold of a global.
pub(super) struct Item {
    pub linkage: Linkage,
    /// `None` for data, and for a function of LLVM IR that has not been declared.
    pub signature: Option<Signature>,
    pub body: Option<Box<Function>>,
    pub is_defined: bool,
}

/// The base-2 logarithm of an alignment that a caller gave.
pub(super) fn align_log2(bytes: u32) -> Result<u8> {
    require!(
        bytes.is_power_of_two() && bytes <= MAX_ALIGN,
        "an alignment of {bytes} is no power of two up to {MAX_ALIGN}"
    );
    Ok(bytes.ilog2() as u8)
}

impl Module {
    /// Up to this many globals are searched one by one.
    const FEW_GLOBALS: usize = 8;

    /// An empty module.
    pub fn new(target: &Target) -> Self {
        let (ir, items, names) = Default::default();
        Self {
            stamp: Stamp::new(),
            target: target.clone(),
            ir,
            items,
            names,
            #[cfg(feature = "jit")]
            links_whole: None,
        }
    }

    /// What the module is compiled for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Declares a function. Declaring a name again gives the same function, and may turn an import into a definition.
    ///
    /// # Errors
    /// If the name is empty or has a zero byte, if an earlier declaration disagrees, or if the target has no such
    /// signature.
    #[track_caller]
    pub fn declare_function(&mut self, name: &str, signature: &Signature, linkage: Linkage) -> Result<FunctionId> {
        self.declare(name, Some(signature), linkage, None).map(FunctionId)
    }

    /// Declares a data object.
    ///
    /// # Errors
    /// As for [`Self::declare_function`].
    #[track_caller]
    pub fn declare_data(&mut self, name: &str, linkage: Linkage) -> Result<DataId> {
        self.declare(name, None, linkage, None).map(DataId)
    }

    /// Declares a data object of which each thread has a copy.
    ///
    /// # Errors
    /// As for [`Self::declare_function`].
    #[track_caller]
    pub fn declare_thread_local(&mut self, name: &str, linkage: Linkage) -> Result<DataId> {
        self.declare(name, None, linkage, Some(TlsModel::GeneralDynamic)).map(DataId).inspect(|_| self.keep_whole())
    }

    /// Has the JIT link the module as one image.
    pub(super) fn keep_whole(&mut self) {
        #[cfg(feature = "jit")]
        self.links_whole.replace(super::jit::LINK_WHOLE);
    }

    /// Starts the body of a declared function. It is defined once the builder is [finished](FunctionBuilder::finish).
    ///
    /// # Errors
    /// If the function is another module's, an import, or defined already.
    #[track_caller]
    pub fn define_function(&mut self, function: FunctionId) -> Result<FunctionBuilder<'_>> {
        let place = Location::caller();
        let id = self.find_undefined(function.0).map_err(|error| blame(error, place))?;
        FunctionBuilder::new(self, id, place)
    }

    /// Gives a declared data object its contents.
    ///
    /// # Errors
    /// If the object is another module's, an import or defined already, or if its addresses overlap or do not fit.
    #[track_caller]
    pub fn define_data(&mut self, object: DataId, data: Data) -> Result<()> {
        let place = Location::caller();
        let id = self.find_undefined(object.0).map_err(|error| blame(error, place))?;
        let made = self.variable(data).map_err(|error| blame(self.within(error, id), place))?;
        self.fill(id, made);
        Ok(())
    }

    /// Adds a data object that has no name, such as a string.
    ///
    /// # Errors
    /// As for [`Self::define_data`].
    #[track_caller]
    pub fn add_data(&mut self, data: Data) -> Result<DataId> {
        let place = Location::caller();
        let made = self.variable(data).map_err(|error| blame(error, place))?;
        let id = self.add_global(b"", None, None);
        self.set_linkage(id, Linkage::Local);
        self.ir.globals[id].linkage = ir::Linkage::Private;
        self.fill(id, made);
        Ok(DataId(Symbol { module: self.stamp, id }))
    }

    /// Compiles the module to a relocatable ELF object.
    ///
    /// # Errors
    /// If something is declared but not defined, or a function cannot be compiled. The error names it.
    pub fn object(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.compile(Output::Object, |driver| Object::new(driver.unit()?))?.write(&mut bytes).map_err(Error::system)?;
        Ok(bytes)
    }

    /// Compiles the module to text for GNU `as` and `llvm-mc`.
    ///
    /// # Errors
    /// As for [`Self::object`], and if a name cannot be written so that assemblers read it back.
    #[cfg(feature = "text")]
    pub fn assembly(&self) -> Result<String> {
        let text = self.compile(Output::Assembly, |driver| driver.assembly())?;
        String::from_utf8(text).map_err(|_| Error::unsupported("assembly text that is not UTF-8"))
    }

    pub(super) fn compile<T>(
        &self,
        output: Output,
        finish: impl FnOnce(&mut Driver<'_, '_>) -> Result<T>,
    ) -> Result<T> {
        self.check_defined()?;
        let options = &Options { output, ..self.target.0.options.clone() };
        let (session, dumps) =
            (Session { machine: self.target.machine(), module: &self.ir, options }, &mut std::io::sink());
        finish(&mut Driver { session, bodies: &Reader(self), threads: 1, dumps, times: Default::default() })
    }

    pub(super) fn check_defined(&self) -> Result<()> {
        let lacks = |&id: &GlobalId| self.items[id].linkage != Linkage::Import && !self.items[id].is_defined;
        let fault = |id| Err(self.within(Error::invalid("it is declared, but not defined"), id));
        self.items.ids().find(lacks).map_or(Ok(()), fault)
    }

    /// The global that a handle stands for.
    #[inline]
    pub(super) fn find(&self, symbol: Symbol) -> Result<GlobalId> {
        require!(
            symbol.module == self.stamp && (symbol.id.0 as usize) < self.items.len(),
            "it names a symbol of another module"
        );
        Ok(symbol.id)
    }

    fn find_undefined(&self, symbol: Symbol) -> Result<GlobalId> {
        let id = self.find(symbol)?;
        match self.items[id] {
            Item { linkage: Linkage::Import, .. } => {
                Err(self.within(Error::invalid("an import cannot be defined"), id))
            }
            Item { is_defined: true, .. } => Err(self.within(Error::invalid("it is defined already"), id)),
            _ => Ok(id),
        }
    }

    pub(super) fn is_function(&self, id: GlobalId) -> bool {
        let kind = &self.ir.globals[crate::layout::names::definition(&self.ir, id)].kind;
        !matches!(kind, GlobalKind::Variable(_) | GlobalKind::ExternalVariable)
    }

    #[cold]
    pub(super) fn within(&self, error: Error, id: GlobalId) -> Error {
        error.within(if self.is_function(id) { "function" } else { "variable" }, &self.ir.globals[id].name)
    }

    #[track_caller]
    fn declare(
        &mut self,
        name: &str,
        signature: Option<&Signature>,
        linkage: Linkage,
        thread_local: Option<TlsModel>,
    ) -> Result<Symbol> {
        let (place, what) = (Location::caller(), if signature.is_some() { "function" } else { "variable" });
        let declared = self.declare_global(name.as_bytes(), signature, linkage, thread_local);
        declared
            .map(|id| Symbol { module: self.stamp, id })
            .map_err(|error| blame(error.within(what, name.as_bytes()), place))
    }

    fn declare_global(
        &mut self,
        name: &[u8],
        signature: Option<&Signature>,
        linkage: Linkage,
        thread_local: Option<TlsModel>,
    ) -> Result<GlobalId> {
        require!(!name.is_empty() && !name.contains(&0), "a name must not be empty or have a zero byte");
        require!(signature.is_some() || linkage != Linkage::Replaceable, "only a function can be replaceable");
        if let Some(signature) = signature {
            abi::check(self.target.machine(), signature)?;
            let is_complete = signature.named.is_none_or(|named| named as usize == signature.params.len());
            require!(is_complete, "only the signature of an indirect call can describe unnamed arguments");
        }
        let Some(id) = self.named(name) else {
            let id = self.add_global(name, signature, thread_local);
            self.set_linkage(id, linkage);
            return Ok(id);
        };
        let is_alike = self.is_function(id) == signature.is_some()
            && self.ir.globals[id].thread_local.is_some() == thread_local.is_some();
        require!(is_alike, "the name stands for another kind of thing already");
        match (&self.items[id].signature, signature) {
            (Some(old), Some(new)) => require!(old == new, "it is declared as {old} already, and now as {new}"),
            (None, Some(new)) => self.check_loaded_signature(id, new)?,
            _ => {}
        }
        match (self.items[id].linkage, linkage) {
            (old, new) if old == new || new == Linkage::Import => {}
            (Linkage::Import, _) => self.set_linkage(id, linkage),
            (Linkage::Export, Linkage::Replaceable) if matches!(self.ir.globals[id].kind, GlobalKind::Function) => {
                self.set_linkage(id, linkage)
            }
            (old, new) => require!(false, "its linkage is {old:?} already, and now {new:?}"),
        }
        self.items[id].signature = signature.cloned();
        Ok(id)
    }

    /// A function of LLVM IR must take and give the same values as its declaration would.
    fn check_loaded_signature(&self, id: GlobalId, signature: &Signature) -> Result<()> {
        let Some(body) = &self.items[id].body else { return Ok(()) };
        let mut pool = Vec::new();
        let (ours, theirs) = (abi::lower(self.target.machine(), signature, &mut pool)?.0, body.signature);
        // Front ends spell structs in several ways.
        let has_structs =
            signature.params.iter().chain(&signature.results).any(|param| matches!(param, super::Param::Struct(_)));
        let is_same = |ours: &[ir::Param], theirs: &[ir::Param]| {
            let is_signed = |param: &ir::Param| param.passing == ir::Passing::SignExtended && param.ty.bits() < 32;
            ours.iter()
                .map(|param| (param.ty, is_signed(param)))
                .eq(theirs.iter().map(|param| (param.ty, is_signed(param))))
        };
        let agrees = is_same(&pool[ours.params.range()], body.params(theirs.params))
            && is_same(&pool[ours.results.range()], body.params(theirs.results))
            && (ours.fixed_params, ours.convention) == (theirs.fixed_params, theirs.convention);
        require!(agrees || has_structs, "its definition in the LLVM IR does not have the signature {signature}");
        Ok(())
    }

    fn named(&mut self, name: &[u8]) -> Option<GlobalId> {
        let globals = &self.ir.globals;
        if globals.len() <= Self::FEW_GLOBALS {
            return globals.ids().find(|&id| *globals[id].name == *name);
        }
        if self.names.is_empty() {
            self.names.extend(globals.ids().map(|id| (globals[id].name.clone(), id)));
        }
        self.names.get(name).copied()
    }

    /// Adds an import.
    fn add_global(&mut self, name: &[u8], signature: Option<&Signature>, thread_local: Option<TlsModel>) -> GlobalId {
        let id = self.items.add(Item {
            linkage: Linkage::Import,
            signature: signature.cloned(),
            body: None,
            is_defined: false,
        });
        if !self.names.is_empty() {
            self.names.insert(name.into(), id);
        }
        let is_fixed = !self.target.0.options.is_pic() && !self.target.machine().object.static_uses_got;
        self.ir.globals.add(Global {
            name: name.into(),
            kind: if signature.is_some() { GlobalKind::ExternalFunction } else { GlobalKind::ExternalVariable },
            linkage: ir::Linkage::External,
            visibility: ir::Visibility::Default,
            dso_local: is_fixed && thread_local.is_none(),
            thread_local,
            unnamed_address: false,
            retained: false,
            align_log2: 0,
            section: None,
            comdat: None,
        })
    }

    fn set_linkage(&mut self, id: GlobalId, linkage: Linkage) {
        self.items[id].linkage = linkage;
        let global = &mut self.ir.globals[id];
        match global.kind {
            _ if linkage == Linkage::Import => return,
            GlobalKind::ExternalFunction => global.kind = GlobalKind::Function,
            GlobalKind::ExternalVariable => global.kind = GlobalKind::Variable(ir::Variable::default()),
            _ => {}
        }
        global.linkage = if linkage == Linkage::Local { ir::Linkage::Internal } else { ir::Linkage::External };
        (global.visibility, global.dso_local) = (ir::Visibility::Default, !self.target.0.options.is_pic());
    }

    /// Checks a data object. Gives it with the logarithm of its alignment.
    fn variable(&self, data: Data) -> Result<(ir::Variable, u8)> {
        let Data { mut bytes, size, align, is_writable, mut addresses } = data;
        let (word, mut end, mut references) = (self.target.machine().word, 0, Vec::new());
        require!(size < 1 << (word.bits() - 1), "{size} bytes fill half of the address space");
        addresses.sort_by_key(|address| address.0);
        for (offset, symbol, addend) in addresses {
            let id = self.find(symbol)?;
            require!(self.ir.globals[id].thread_local.is_none(), "a thread-local has no one address");
            require!(offset >= end, "the address at offset {offset} overlaps another");
            end = offset.saturating_add(word.bytes().into());
            require!(end <= size, "the address at offset {offset} does not fit in {size} bytes");
            bytes.iter_mut().take(end as usize).skip(offset as usize).for_each(|byte| *byte = 0);
            let (size, addend) = (word.bytes() as u8, word.wrap(addend));
            references.push(Reference { offset, size, target: Place::Global(id), minus: None, addend });
        }
        let pieces = if bytes.is_empty() { Vec::new() } else { vec![Piece { offset: 0, bytes }] };
        let variable =
            ir::Variable { read_only: !is_writable, size: size.max(1), pieces, references, string_unit: None };
        Ok((variable, align_log2(align)?))
    }

    fn fill(&mut self, id: GlobalId, (variable, align_log2): (ir::Variable, u8)) {
        let global = &mut self.ir.globals[id];
        (global.kind, global.align_log2) = (GlobalKind::Variable(variable), align_log2);
        self.items[id].is_defined = true;
    }
}

/// Shows the module's symbols and the IR of its functions, for people to read.
impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.ir)?;
        let mut bodies = self.items.iter().filter_map(|item| item.body.as_ref());
        bodies.try_for_each(|body| writeln!(f, "{}", body.display(&self.ir)))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("target", &self.target)
            .field("symbols", &self.items.len())
            .finish_non_exhaustive()
    }
}

/// Hands a module's functions to the passes, which change what they are given.
pub(super) struct Reader<'a>(pub &'a Module);

impl Bodies for Reader<'_> {
    fn reader(&self) -> Box<dyn BodyReader + '_> {
        Box::new(Reader(self.0))
    }
}

impl BodyReader for Reader<'_> {
    fn read(&mut self, id: GlobalId, function: &mut Function) -> Result<()> {
        let body = self.0.items[id].body.as_deref().ok_or_else(|| Error::internal("a function has no body"))?;
        function.copy_from(body);
        Ok(())
    }
}
