//! Puts compiled code in this process's memory. No page is ever writable and executable at once.
//!
//! A built function is linked by itself, as a [`Piece`] in the [`Heap`], and the [`Ledger`] says when it can go. A module
//! that needs sections, as one from LLVM IR may, is linked whole, as an [`Image`]. Neither runs any of the code:
//! [`Startup`] does what a loader and the C library's start-up code would.

mod announce;
mod function;
mod heap;
mod host;
mod image;
mod ledger;
mod link;
mod memory;
mod run;
mod segments;
mod tls;

pub(crate) use announce::{Announcement, Audience};
pub(crate) use function::{Compiler, Piece, fill_with_idle_code};
pub(crate) use heap::{Block, Heap, Need};
pub use host::Host;
pub use image::{Image, Imports};
pub(crate) use ledger::{BatchId, ItemId, Ledger};
pub(crate) use memory::Memory;
pub(crate) use run::Startup;
pub(crate) use segments::FAR_ADDRESS;
pub(crate) use tls::address as thread_local_address;
