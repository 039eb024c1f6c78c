//! Finds the symbols of this process and of the system's C libraries.

use std::ffi::{CStr, CString, c_int};

use rustc_hash::FxHashMap;

use super::Imports;
use crate::error::{Error, Result};
use crate::ir::GlobalId;

/// Libraries that a C or C++ program may expect besides those of this process. Each is loaded when first needed.
const LIBRARIES: [&CStr; 4] = [c"libm.so.6", c"libgcc_s.so.1", c"libatomic.so.1", c"libstdc++.so.6"];

/// Its address stands for the program in calls such as `__cxa_atexit`.
static DSO_HANDLE: usize = 0;

unsafe extern "C" {
    fn at_quick_exit(function: extern "C" fn()) -> c_int;
    fn __stack_chk_fail() -> !;
}

#[derive(Default)]
pub struct Host {
    /// How many of [`LIBRARIES`] have been asked for.
    loaded: usize,
    found: FxHashMap<CString, usize>,
}

impl Imports for Host {
    fn find(&mut self, _global: Option<GlobalId>, name: &CStr) -> Result<Option<usize>> {
        Ok(self.find(name))
    }
}

impl Host {
    /// Makes a shared library's symbols those of this process.
    ///
    /// # Safety
    /// Its start-up code runs, and must be sound.
    pub unsafe fn load_library(path: &CStr) -> Result<()> {
        // SAFETY: the caller vouches for the library. After a failure there is a message.
        unsafe {
            if libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL).is_null() {
                return Err(Error::system(format_args!(
                    "cannot load {}",
                    CStr::from_ptr(libc::dlerror()).to_string_lossy()
                )));
            }
        }
        Ok(())
    }

    pub fn find(&mut self, name: &CStr) -> Option<usize> {
        // These are linked into each program, and the shared C library does not export them.
        let own = match name.to_bytes() {
            b"atexit" => libc::atexit as *const (),
            b"at_quick_exit" => at_quick_exit as *const (),
            b"pthread_atfork" => libc::pthread_atfork as *const (),
            b"__stack_chk_fail_local" => __stack_chk_fail as *const (),
            b"__dso_handle" => (&raw const DSO_HANDLE).cast(),
            _ => return self.search(name),
        };
        Some(own.expose_provenance())
    }

    fn search(&mut self, name: &CStr) -> Option<usize> {
        if let Some(&address) = self.found.get(name) {
            return Some(address);
        }
        loop {
            if let Some(address) = loaded_symbol(name) {
                self.found.insert(name.into(), address);
                return Some(address);
            }
            let library = LIBRARIES.get(self.loaded)?;
            self.loaded += 1;
            // SAFETY: loading runs only the system's own start-up code. If a library is absent, so are its symbols.
            unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL) };
        }
    }
}

/// The address of a symbol of what is loaded now. For a thread-local, it is the calling thread's copy.
pub(super) fn loaded_symbol(name: &CStr) -> Option<usize> {
    // SAFETY: the name is a valid C string.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!address.is_null()).then(|| address.expose_provenance())
}
