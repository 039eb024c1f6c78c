//! Tells debuggers and profilers the names of functions in memory.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use crate::elf;
use crate::error::{Error, Result};
use crate::target::Machine;

/// A function's name and where it lies.
pub type Named<'a> = (&'a [u8], Range<usize>);

/// Who is told.
#[derive(Default)]
pub struct Audience {
    pub debugger: bool,
    pub profiler: bool,
    map: Option<File>,
}

impl Audience {
    #[inline]
    pub fn is_anyone(&self) -> bool {
        self.debugger || self.profiler
    }

    /// A debugger knows the functions until the result is dropped.
    #[cold]
    pub fn tell(&mut self, machine: &Machine, functions: &[Named<'_>]) -> Result<Option<Announcement>> {
        if self.profiler {
            self.extend_map(functions)
                .map_err(|error| Error::system(format_args!("cannot write the map for perf: {error}")))?;
        }
        self.debugger.then(|| elf::symbol_file(&machine.object, functions).map(Announcement::new)).transpose()
    }

    fn extend_map(&mut self, functions: &[Named<'_>]) -> std::io::Result<()> {
        let mut options = OpenOptions::new();
        options.append(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW);
        let map = self.map.take().map_or_else(|| options.open(format!("/tmp/perf-{}.map", std::process::id())), Ok)?;
        let line = |(name, code): &Named<'_>| format!("{:x} {:x} {}\n", code.start, code.len(), name.escape_ascii());
        self.map.insert(map).write_all(functions.iter().map(line).collect::<String>().as_bytes())
    }
}

/// One of the objects that the debugger reads, as its JIT interface lays them out.
#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    start: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    subject: *mut Entry,
    first: *mut Entry,
}

const ADDED: u32 = 1;
const REMOVED: u32 = 2;

/// Guards the descriptor and its list.
static LOCK: Mutex<()> = Mutex::new(());

// SAFETY: debuggers look for these two names, and give them this meaning.
#[unsafe(no_mangle)]
static mut __jit_debug_descriptor: Descriptor =
    Descriptor { version: 1, action: 0, subject: null_mut(), first: null_mut() };

/// A debugger stops here, and reads the descriptor.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __jit_debug_register_code() {
    std::hint::black_box(&raw const __jit_debug_descriptor);
}

pub struct Announcement {
    entry: *mut Entry,
    _object: Box<[u8]>,
}

// SAFETY: the entry is touched only under the lock.
unsafe impl Send for Announcement {}

impl Announcement {
    fn new(object: Vec<u8>) -> Self {
        let (object, _guard) = (object.into_boxed_slice(), LOCK.lock().unwrap_or_else(PoisonError::into_inner));
        // SAFETY: the lock is held, and every entry in the list is live.
        unsafe {
            let next = __jit_debug_descriptor.first;
            let entry = Entry { next, previous: null_mut(), start: object.as_ptr(), size: object.len() as u64 };
            let entry = Box::into_raw(Box::new(entry));
            next.as_mut().into_iter().for_each(|next| next.previous = entry);
            __jit_debug_descriptor = Descriptor { version: 1, action: ADDED, subject: entry, first: entry };
            __jit_debug_register_code();
            Self { entry, _object: object }
        }
    }
}

impl Drop for Announcement {
    fn drop(&mut self) {
        let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the lock is held, every entry in the list is live, and this one is the box that `new` made.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            next.as_mut().into_iter().for_each(|next| next.previous = previous);
            previous.as_mut().into_iter().for_each(|previous| previous.next = next);
            let first = if previous.is_null() { next } else { __jit_debug_descriptor.first };
            __jit_debug_descriptor = Descriptor { version: 1, action: REMOVED, subject: self.entry, first };
            __jit_debug_register_code();
            drop(Box::from_raw(self.entry));
        }
    }
}
