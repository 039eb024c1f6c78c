//! A module: its symbols and their data. Function bodies are not held here but read one at a time.

use super::{Block, Function, TlsModel};
use crate::error::Result;
use crate::index::{IdVec, define_id};

define_id!(
    /// A function, a variable or an alias.
    GlobalId, "g"
);
define_id!(
    /// A group of globals of which the linker keeps one copy.
    ComdatId, "comdat"
);

#[derive(Debug, Default)]
pub struct Module {
    pub source_name: Box<[u8]>,
    /// The size of a pointer, if the module was laid out by a data layout. The target must agree.
    pub word_bytes: Option<u8>,
    pub globals: IdVec<GlobalId, Global>,
    pub comdats: IdVec<ComdatId, Comdat>,
    /// Module-level assembly text.
    pub assembly: std::sync::Arc<[u8]>,
    pub constructors: Vec<Structor>,
    pub destructors: Vec<Structor>,
    /// The code is for an executable, not a shared library, even if it is position-independent.
    pub is_executable: bool,
    pub protection: FlowProtection,
}

/// Which checks of control flow the processor may make on a module's code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FlowProtection {
    /// An indirect jump or call must land on a mark.
    pub branches: bool,
    /// A return must go where a shadow stack says.
    pub returns: bool,
}

#[derive(Debug)]
pub struct Global {
    /// Exactly as the object file has it, but for the prefix of a private symbol. Empty if it has no name.
    pub name: Box<[u8]>,
    pub kind: GlobalKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// The symbol is known to be defined in the same executable or library as its users.
    pub dso_local: bool,
    /// The slowest way to reach the variable that is allowed, if it is thread-local.
    pub thread_local: Option<TlsModel>,
    /// Only the contents matter, so equal constants may share an address.
    pub unnamed_address: bool,
    /// The linker must not collect it as garbage.
    pub retained: bool,
    pub align_log2: u8,
    pub section: Option<Box<[u8]>>,
    pub comdat: Option<ComdatId>,
}

#[derive(Debug)]
pub enum GlobalKind {
    /// A function that is defined elsewhere.
    ExternalFunction,
    /// A variable that is defined elsewhere.
    ExternalVariable,
    Function,
    Variable(Variable),
    /// Another name for a place in a function or variable that this module defines.
    Alias {
        target: GlobalId,
        offset: i64,
        size: u64,
    },
    /// A function whose address the loader gets by calling `resolver`.
    Indirect {
        resolver: GlobalId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    /// A definition that another may replace, or a declaration that may stay null.
    Weak,
    Common,
    Internal,
    /// Internal, and absent from the symbol table.
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

#[derive(Debug, Default)]
pub struct Variable {
    pub read_only: bool,
    pub size: u64,
    /// The contents in order of offset. What no piece or reference covers is zero.
    pub pieces: Vec<Piece>,
    /// In order of offset.
    pub references: Vec<Reference<Place>>,
    /// If the variable is a string with one terminator, at its end: the size of a character.
    pub string_unit: Option<u8>,
}

#[derive(Debug)]
pub struct Piece {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

/// What a variable's contents can point to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Global(GlobalId),
    Block(GlobalId, Block),
}

/// A field of `size` bytes that holds `target + addend`, less `minus` if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference<T> {
    pub offset: u64,
    pub size: u8,
    pub target: T,
    pub minus: Option<T>,
    pub addend: i64,
}

#[derive(Debug)]
pub struct Comdat {
    pub name: Box<[u8]>,
    /// If false, the members only live and die together.
    pub deduplicate: bool,
}

/// A function that runs before or after `main`.
#[derive(Clone, Copy, Debug)]
pub struct Structor {
    pub priority: u32,
    pub function: GlobalId,
    /// The entry is dropped if the linker drops this global's comdat.
    pub associated: Option<GlobalId>,
}

impl Global {
    pub fn is_defined(&self) -> bool {
        !matches!(self.kind, GlobalKind::ExternalFunction | GlobalKind::ExternalVariable)
    }
}

/// Where function bodies come from. Each thread takes a reader of its own.
pub trait Bodies: Sync {
    fn reader(&self) -> Box<dyn BodyReader + '_>;

    /// Roughly how large a body is beside the others, if that is known.
    fn size(&self, _: GlobalId) -> u64 {
        0
    }
}

pub trait BodyReader {
    /// Replaces `function` with the body of `id`, a [`GlobalKind::Function`].
    fn read(&mut self, id: GlobalId, function: &mut Function) -> Result<()>;
}
