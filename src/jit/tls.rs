//! Thread-locals of code in memory, which the system's loader knows nothing of.
//!
//! The code passes `__tls_get_addr` two words. Here they are the address of a [`Storage`] and an offset, and the
//! name is bound to [`address`]. A thread gets its copy of the variables when it first asks for one, and the copy goes
//! with the thread or with the image, whichever ends first. A process has few keys, so all images share one.

use std::ffi::{CString, c_void};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

use rustc_hash::FxHashMap;

use super::host::loaded_symbol;
use super::memory::Memory;
use crate::error::{Error, Result};
use crate::ir::Piece;

/// How often POSIX promises to go over a thread's keys when it ends.
const DESTRUCTOR_ROUNDS: u8 = 4;

/// Holds each thread's [`Loans`].
static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
    let mut key = 0;
    // SAFETY: only `Template::instance` sets the key, to what `release` expects.
    (unsafe { libc::pthread_key_create(&mut key, Some(release)) } == 0).then_some(key)
});

pub(super) enum Storage {
    Own(Arc<Template>),
    /// A library's variable.
    Imported(CString),
}

/// What each thread's copy of an image's thread-locals starts as.
pub(super) struct Template {
    key: libc::pthread_key_t,
    size: usize,
    align: usize,
    contents: Vec<Piece>,
    /// The threads' copies, by address.
    copies: Mutex<FxHashMap<usize, Memory>>,
}

/// The copies that one thread has. Each loan keeps its template's address from being used for another.
struct Loans {
    by_template: FxHashMap<*const Template, Loan>,
    key: libc::pthread_key_t,
    rounds_left: u8,
}

struct Loan {
    template: Weak<Template>,
    address: usize,
}

#[repr(C)]
pub(crate) struct Descriptor {
    storage: *const Storage,
    offset: usize,
}

impl Template {
    pub fn new(size: usize, align: usize, contents: Vec<Piece>) -> Result<Arc<Self>> {
        let key = KEY.ok_or_else(|| Error::system("cannot make a key for thread-locals"))?;
        Ok(Arc::new(Self { key, size, align, contents, copies: Mutex::default() }))
    }

    fn copies(&self) -> MutexGuard<'_, FxHashMap<usize, Memory>> {
        self.copies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The address of the calling thread's copy.
    fn instance(self: &Arc<Self>) -> usize {
        // SAFETY: the key holds null or a box of `Loans`, which only this thread uses and `release` takes back.
        let loans = unsafe {
            let mut loans = libc::pthread_getspecific(self.key).cast::<Loans>();
            if loans.is_null() {
                let none = Loans { by_template: FxHashMap::default(), key: self.key, rounds_left: DESTRUCTOR_ROUNDS };
                loans = Box::into_raw(Box::new(none));
                libc::pthread_setspecific(self.key, loans.cast());
            }
            &mut (*loans).by_template
        };
        loans.get(&Arc::as_ptr(self)).map(|loan| loan.address).unwrap_or_else(|| self.lend(loans))
    }

    #[cold]
    fn lend(self: &Arc<Self>, loans: &mut FxHashMap<*const Self, Loan>) -> usize {
        let mut memory = Memory::new(self.size, self.align).unwrap_or_else(|error| {
            eprintln!("frazil: error: no room for a thread's variables: {error}");
            std::process::abort()
        });
        self.contents.iter().for_each(|piece| memory.write(piece.offset as usize, &piece.bytes));
        let address = memory.address(0);
        self.copies().insert(address, memory);
        // Those of freed images are dropped seldom enough that this takes constant time on average.
        if loans.len() == loans.capacity() {
            loans.retain(|_, loan| loan.template.strong_count() != 0);
            loans.reserve(loans.len());
        }
        loans.insert(Arc::as_ptr(self), Loan { template: Arc::downgrade(self), address });
        address
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(template) = self.template.upgrade() {
            template.copies().remove(&self.address);
        }
    }
}

/// Frees a thread's copies in the last round, since the program's own key destructors may still use them.
unsafe extern "C" fn release(loans: *mut c_void) {
    // SAFETY: this is the box that `Template::instance` gave the key, and the system has just cleared the key.
    let mut loans = unsafe { Box::from_raw(loans.cast::<Loans>()) };
    loans.rounds_left -= 1;
    if loans.rounds_left != 0 {
        // SAFETY: as when the key was first set.
        unsafe { libc::pthread_setspecific(loans.key, Box::into_raw(loans).cast()) };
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
