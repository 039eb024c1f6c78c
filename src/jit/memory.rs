//! One mapping, divided into parts that are protected differently.

use std::io;
use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};

use crate::error::{Error, Result};

/// A multiple of every host's page size.
pub(super) const PAGE: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Execute,
    Read,
    Write,
}

/// Zeroed, writable memory. Pages cost nothing until they are touched.
pub(crate) struct Memory {
    map: MmapMut,
    /// Where the aligned part of the mapping starts.
    skip: usize,
}

impl Memory {
    pub fn new(size: usize, align: usize) -> Result<Self> {
        let map = MmapOptions::new().len(size.saturating_add(align)).no_reserve_swap().map_anon();
        let map = map.map_err(|error| Error::system(format_args!("cannot map {size} bytes: {error}")))?;
        let start = map.as_ptr().expose_provenance();
        Ok(Self { skip: start.next_multiple_of(align) - start, map })
    }

    pub fn address(&self, offset: usize) -> usize {
        self.map.as_ptr().addr() + self.skip + offset
    }

    pub fn bytes(&self, range: Range<usize>) -> &[u8] {
        &self.map[self.skip..][range]
    }

    /// The bytes from `offset` on. The caller writes only where it has not forbidden that.
    pub fn at(&mut self, offset: usize) -> &mut [u8] {
        &mut self.map[self.skip + offset..]
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.at(offset)[..bytes.len()].copy_from_slice(bytes);
    }

    /// Sets what may be done with `range`, which is made of whole pages.
    pub(super) fn protect(&mut self, range: Range<usize>, access: Access) -> Result<()> {
        let protection = match access {
            Access::Execute => libc::PROT_READ | libc::PROT_EXEC,
            Access::Read => libc::PROT_READ,
            Access::Write => libc::PROT_READ | libc::PROT_WRITE,
        };
        let pages = &mut self.at(range.start)[..range.len()];
        // SAFETY: the pages are this mapping's own, and stay readable.
        match unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), protection) } {
            0 => Ok(()),
            _ => Err(Error::system(format_args!("cannot protect memory: {}", io::Error::last_os_error()))),
        }
    }
}
