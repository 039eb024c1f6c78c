//! Runs an image's constructors, and its `main` as this process's program.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::null_mut;

/// `main` and the constructors all get the arguments and the environment, and may ignore them.
type Entry = extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
    fn __cxa_atexit(function: usize, argument: *mut c_void, owner: *mut c_void) -> c_int;
}

/// The addresses of the functions that run before and after `main`.
#[derive(Clone, Default)]
pub struct Startup {
    /// In order.
    pub constructors: Vec<usize>,
    /// From the last to the first.
    pub destructors: Vec<usize>,
}

impl Startup {
    pub fn is_empty(&self) -> bool {
        self.constructors.is_empty() && self.destructors.is_empty()
    }

    /// Runs the constructors, and has the destructors run when the process ends. Then it calls `main`, if there is one,
    /// and ends the process as C's `exit` does, with the result.
    ///
    /// # Safety
    /// The addresses must be of sound functions, which stay until the process ends.
    pub unsafe fn run(&self, main: Option<usize>, arguments: Vec<CString>) {
        let count = arguments.len() as c_int;
        // The program may keep these.
        let arguments = arguments.into_iter().map(CString::into_raw).chain([null_mut()]).collect::<Vec<_>>().leak();
        // SAFETY: the caller vouches for the code. The addresses are of functions that take what a C program's do.
        unsafe {
            if main.is_some() {
                // Rust's runtime changed these, and a program expects the defaults.
                for signal in [libc::SIGPIPE, libc::SIGSEGV, libc::SIGBUS] {
                    libc::signal(signal, libc::SIG_DFL);
                }
            }
            // Exit handlers run in reverse, so these come after any that the program adds.
            for &destructor in &self.destructors {
                __cxa_atexit(destructor, null_mut(), null_mut());
            }
            let mut call =
                |address| std::mem::transmute::<usize, Entry>(address)(count, arguments.as_mut_ptr(), environ);
            *libc::__errno_location() = 0;
            self.constructors.iter().for_each(|&constructor| _ = call(constructor));
            if let Some(main) = main {
                libc::exit(call(main))
            }
        }
    }
}
