//! The `regex` crate, for the workload in `regex.c` to call.

use std::ffi::{CStr, c_char};
use std::slice;

use regex::bytes::Regex;

/// Writes `text` to `out` with each match of `pattern` replaced, and gives the length of that.
///
/// # Safety
///
/// The first two are C strings, `text` has `size` bytes and `out` has `room`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn regex_replace(
    pattern: *const c_char,
    replacement: *const c_char,
    text: *const u8,
    size: usize,
    out: *mut u8,
    room: usize,
) -> usize {
    // SAFETY: the caller's promise.
    let (pattern, replacement) = unsafe { (CStr::from_ptr(pattern), CStr::from_ptr(replacement)) };
    // SAFETY: the same.
    let (text, out) = unsafe { (slice::from_raw_parts(text, size), slice::from_raw_parts_mut(out, room)) };
    let regex = Regex::new(&pattern.to_string_lossy()).expect("the workload's patterns are valid");
    let result = regex.replace_all(text, replacement.to_bytes());
    out[..result.len()].copy_from_slice(&result);
    result.len()
}
