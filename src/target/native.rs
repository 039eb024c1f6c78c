//! What the JIT must do differently on each kind of computer that it runs on.

use std::ops::Range;

/// Whether instructions are fetched through a cache that does not see stores.
pub const HAS_INSTRUCTION_CACHE: bool = !cfg!(any(target_arch = "x86", target_arch = "x86_64"));

/// Makes the processor fetch `code` afresh.
#[inline]
pub fn flush(code: Range<usize>) {
    unsafe extern "C" {
        fn __clear_cache(start: usize, end: usize);
    }
    if HAS_INSTRUCTION_CACHE {
        // SAFETY: it changes no memory.
        unsafe { __clear_cache(code.start, code.end) }
    }
}

/// The names by which code asks for the address of a thread-local, each with a function that takes its argument as
/// that code passes it, and calls [`thread_local_address`](crate::jit::thread_local_address).
pub fn thread_local_getter(name: &[u8]) -> Option<*const ()> {
    #[cfg(target_arch = "x86")]
    // SAFETY: it is a whole function, which keeps the stack aligned and passes `eax` on.
    #[unsafe(naked)]
    extern "C" fn from_register() {
        std::arch::naked_asm!("sub esp, 8", "push eax", "call {}", "add esp, 12", "ret", sym crate::jit::thread_local_address)
    }
    match name {
        b"__tls_get_addr" => Some(crate::jit::thread_local_address as *const ()),
        #[cfg(target_arch = "x86")]
        b"___tls_get_addr" => Some(from_register as *const ()),
        _ => None,
    }
}

pub use unwinder::Registration;

#[cfg(not(target_arch = "arm"))]
mod unwinder {
    use std::ops::Range;

    unsafe extern "C" {
        fn __register_frame(table: usize);
        fn __deregister_frame(table: usize);
    }

    /// An unwind table that the unwinder knows until this is dropped.
    pub struct Registration(usize);

    impl Registration {
        /// # Safety
        /// `table` must describe `code`, end in a terminator, and stay as it is until the result is dropped.
        pub unsafe fn new(_code: Range<usize>, table: Range<usize>) -> Self {
            // SAFETY: the caller vouches for the table.
            unsafe { __register_frame(table.start) };
            Self(table.start)
        }
    }

    impl Drop for Registration {
        fn drop(&mut self) {
            // SAFETY: `new` registered the table, and it is still there.
            unsafe { __deregister_frame(self.0) };
        }
    }
}

/// ARM's unwinder takes no registrations. It asks the C library for the index that covers an address, so the program
/// answers in the library's place.
#[cfg(target_arch = "arm")]
mod unwinder {
    use std::collections::BTreeMap;
    use std::ffi::c_int;
    use std::ops::Range;
    use std::sync::{OnceLock, PoisonError, RwLock};

    const ENTRY_BYTES: usize = 8;

    /// By the start of some code: its end, and its index.
    static INDICES: RwLock<BTreeMap<usize, (usize, Range<usize>)>> = RwLock::new(BTreeMap::new());

    /// An exception index that the unwinder knows until this is dropped.
    pub struct Registration(usize);

    impl Registration {
        /// # Safety
        /// `table` must describe `code`, and stay as it is until the result is dropped.
        pub unsafe fn new(code: Range<usize>, table: Range<usize>) -> Self {
            INDICES.write().unwrap_or_else(PoisonError::into_inner).insert(code.start, (code.end, table));
            Self(code.start)
        }
    }

    impl Drop for Registration {
        fn drop(&mut self) {
            INDICES.write().unwrap_or_else(PoisonError::into_inner).remove(&self.0);
        }
    }

    // SAFETY: it has the type of the C library's function, to which it leaves every address that is not the JIT's.
    #[unsafe(no_mangle)]
    extern "C" fn __gnu_Unwind_Find_exidx(address: usize, count: &mut c_int) -> usize {
        type Find = extern "C" fn(usize, &mut c_int) -> usize;
        static LIBRARY: OnceLock<Option<Find>> = OnceLock::new();
        let indices = INDICES.read().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, (_, table))) = indices.range(..=address).next_back().filter(|(_, (end, _))| address < *end) {
            *count = (table.len() / ENTRY_BYTES) as c_int;
            return table.start;
        }
        drop(indices);
        // SAFETY: the next function of this name has this type, and a null pointer is `None`.
        let next = || unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"__gnu_Unwind_Find_exidx".as_ptr())) };
        LIBRARY.get_or_init(next).map_or(0, |find| find(address, count))
    }
}
