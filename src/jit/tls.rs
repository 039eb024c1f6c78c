//! Thread-locals of code in memory, which the system's loader knows nothing of.
//!
//! The code passes `__tls_get_addr` two words. Here they are the address of a [`Storage`] and an offset, and the
//! name is bound to [`address`]. A thread gets its copy of the variables when it first asks for one.

use std::ffi::{CString, c_void};

use super::host::loaded_symbol;
use super::memory::Memory;
use crate::error::{Error, Result};
use crate::ir::Piece;

/// How often POSIX promises to go over a thread's keys when it ends.
const DESTRUCTOR_ROUNDS: u8 = 4;

pub(super) enum Storage {
    Own(Template),
    /// A library's variable.
    Imported(CString),
}

/// What each thread's copy of an image's thread-locals starts as.
pub(super) struct Template {
    key: libc::pthread_key_t,
    size: usize,
    align: usize,
    contents: Vec<Piece>,
}

/// One thread's copy.
struct Instance {
    memory: Memory,
    key: libc::pthread_key_t,
    rounds_left: u8,
}

#[repr(C)]
pub(crate) struct Descriptor {
    storage: *const Storage,
    offset: usize,
}

impl Template {
    pub fn new(size: usize, align: usize, contents: Vec<Piece>) -> Result<Self> {
        let mut key = 0;
        // SAFETY: only `instance` sets the key, to what `release` expects.
        match unsafe { libc::pthread_key_create(&mut key, Some(release)) } {
            0 => Ok(Self { key, size, align, contents }),
            _ => Err(Error::system("cannot make a key for thread-locals")),
        }
    }

    /// The address of the calling thread's copy.
    fn instance(&self) -> usize {
        // SAFETY: the key is live, and holds null or an `Instance` that only this thread uses.
        if let Some(instance) = unsafe { libc::pthread_getspecific(self.key).cast::<Instance>().as_ref() } {
            return instance.memory.address(0);
        }
        let mut memory = Memory::new(self.size, self.align).unwrap_or_else(|error| {
            eprintln!("frazil: error: no room for a thread's variables: {error}");
            std::process::abort()
        });
        self.contents.iter().for_each(|piece| memory.write(piece.offset as usize, &piece.bytes));
        let address = memory.address(0);
        let instance = Box::new(Instance { memory, key: self.key, rounds_left: DESTRUCTOR_ROUNDS });
        // SAFETY: the key is live, and `release` takes the box back.
        unsafe { libc::pthread_setspecific(self.key, Box::into_raw(instance).cast()) };
        address
    }
}

impl Drop for Template {
    fn drop(&mut self) {
        // SAFETY: the code that used the key is unmapped with its image.
        unsafe { libc::pthread_key_delete(self.key) };
    }
}

/// Frees a thread's copy in the last round, since the program's own key destructors may still use it.
unsafe extern "C" fn release(instance: *mut c_void) {
    // SAFETY: this is the box that `Template::instance` gave the key, and the system has just cleared the key.
    let mut instance = unsafe { Box::from_raw(instance.cast::<Instance>()) };
    instance.rounds_left -= 1;
    if instance.rounds_left != 0 {
        // SAFETY: as when the key was first set.
        unsafe { libc::pthread_setspecific(instance.key, Box::into_raw(instance).cast()) };
    }
}

/// Stands in for `__tls_get_addr`.
pub(crate) unsafe extern "C" fn address(descriptor: &Descriptor) -> usize {
    // SAFETY: the image wrote the descriptor, and keeps the storage for as long as its code exists.
    match unsafe { &*descriptor.storage } {
        Storage::Own(template) => template.instance().wrapping_add(descriptor.offset),
        Storage::Imported(name) => loaded_symbol(name).unwrap_or(0),
    }
}
