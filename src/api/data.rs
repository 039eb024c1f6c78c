//! The contents of data objects.

use super::Symbol;

/// What a data object starts as. It is read-only and aligned to 16 bytes, unless it is told otherwise.
///
/// ```
/// use frazil::{Data, Linkage, Module, Target};
///
/// let mut module = Module::new(&Target::host()?);
/// let text = module.add_data(Data::new(b"hello\0"))?;
/// // char *greeting = &text[1];
/// let greeting = module.declare_data("greeting", Linkage::Export)?;
/// module.define_data(greeting, Data::zeroed(8).writable().with_address(0, text, 1))?;
/// # Ok::<(), frazil::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    pub(super) bytes: Vec<u8>,
    pub(super) size: u64,
    pub(super) align: u32,
    pub(super) is_writable: bool,
    /// Each field's offset, with what it points to and how far into that.
    pub(super) addresses: Vec<(u64, Symbol, i64)>,
}

impl Data {
    /// These bytes.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self { size: bytes.len() as u64, bytes, align: 16, is_writable: false, addresses: Vec::new() }
    }

    /// `size` zeros.
    pub fn zeroed(size: u64) -> Self {
        Self { size, ..Self::new([]) }
    }

    /// Lets the program change it.
    #[must_use]
    pub fn writable(self) -> Self {
        Self { is_writable: true, ..self }
    }

    /// Aligns it to a power of two, of at most 4,096 bytes.
    #[must_use]
    pub fn with_align(self, bytes: u32) -> Self {
        Self { align: bytes, ..self }
    }

    /// Makes the word at `offset` the address of `symbol`, plus `addend`.
    #[must_use]
    pub fn with_address(mut self, offset: u64, symbol: impl Into<Symbol>, addend: i64) -> Self {
        self.addresses.push((offset, symbol.into(), addend));
        self
    }
}
