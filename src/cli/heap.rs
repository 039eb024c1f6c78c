//! Puts the heap on huge pages. Taking its small pages one fault at a time is a tenth of a compilation.

use std::sync::OnceLock;

/// Less input than this needs fewer small pages than it pays to clear a huge one for.
const LEAST_INPUT_BYTES: usize = 64 << 10;

static PREPARED: OnceLock<()> = OnceLock::new();

/// Prepares the calling thread's heap for compiling this much input. Only touched pages ever take memory. It
/// gives some up for good, so a driver that compiles many modules does it only once.
pub(super) fn prepare(input_bytes: usize) {
    #[cfg(target_env = "gnu")]
    if input_bytes >= LEAST_INPUT_BYTES && PREPARED.set(()).is_ok() {
        const HUGE_PAGE: usize = 2 << 20;
        /// Nearly the largest block that the C library can be told to take from its heap.
        const LARGEST_BLOCK: usize = 15 * HUGE_PAGE;
        /// More than the heap has spare, so that it must grow.
        const FIRST_BLOCK: usize = 256 << 10;
        // A module that is one function needs about a hundred times its size.
        let room = input_bytes.saturating_mul(128).clamp(LARGEST_BLOCK, 128 * HUGE_PAGE);
        // SAFETY: these only tune the allocator, and advise on memory that it owns.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_BLOCK as i32);
            libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
            libc::mallopt(libc::M_TOP_PAD, room as i32);
            let first = libc::malloc(FIRST_BLOCK);
            // Other threads' heaps would grow page by page.
            libc::mallopt(libc::M_TOP_PAD, HUGE_PAGE as i32);
            // The allocator has written just past the block, and memory that has a small page gets no huge one.
            let written = FIRST_BLOCK + 64;
            let start = written + first.wrapping_byte_add(written).align_offset(HUGE_PAGE);
            libc::madvise(first.wrapping_byte_add(start), room, libc::MADV_HUGEPAGE);
            // What lies before the first huge page stays taken, and the rest serves all later requests.
            libc::realloc(first, start);
        }
    }
}
