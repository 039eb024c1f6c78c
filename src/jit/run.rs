//! Runs an image as this process's program.

use std::convert::Infallible;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::null_mut;

use super::Image;
use crate::error::Result;

/// `main` and the constructors all get the arguments and the environment, and may ignore them.
type Entry = extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
    fn __cxa_atexit(function: usize, argument: *mut c_void, owner: *mut c_void) -> c_int;
}

/// Runs the constructors and `main`, then ends the process as C's `exit` does, with `main`'s result.
///
/// # Safety
/// `main` must be the address of a function of the image, and the image's code must be sound.
pub unsafe fn run_main(image: Image, main: usize, arguments: Vec<CString>) -> Result<Infallible> {
    // The program's threads and exit handlers use all of this until the process ends.
    let image = Box::leak(Box::new(image));
    let count = arguments.len() as c_int;
    let arguments = arguments.into_iter().map(CString::into_raw).chain([null_mut()]).collect::<Vec<_>>().leak();

    // SAFETY: the caller vouches for the code. The addresses are of functions that take what a C program's do.
    unsafe {
        // Rust's runtime changed these, and a C program expects the defaults.
        for signal in [libc::SIGPIPE, libc::SIGSEGV, libc::SIGBUS] {
            libc::signal(signal, libc::SIG_DFL);
        }
        image.bind_indirect_functions()?;
        // Exit handlers run in reverse, so these come after any that the program adds.
        for &destructor in &image.destructors {
            __cxa_atexit(destructor, null_mut(), null_mut());
        }
        let mut call = |address| std::mem::transmute::<usize, Entry>(address)(count, arguments.as_mut_ptr(), environ);
        *libc::__errno_location() = 0;
        for &constructor in &image.constructors {
            call(constructor);
        }
        libc::exit(call(main))
    }
}
