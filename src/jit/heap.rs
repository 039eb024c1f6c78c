//! Memory for functions that come and go while others run.
//!
//! Changing a page's protection would fault the code that is running on it, so each chunk is mapped twice: once
//! writable, and once with its first half executable and its second read-only, with a guard between. A function's code
//! and constants lie in one chunk, and so in reach of each other. Only a chunk's coming and going takes system calls,
//! apart from the flushing of a cache.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::atomic::{AtomicUsize, Ordering};

use libc::{MAP_ANONYMOUS, MAP_FIXED, MAP_SHARED, PROT_EXEC, PROT_READ, PROT_WRITE};

use super::memory::PAGE;
use crate::error::{Error, Result};
use crate::target::native;

/// Every size is a multiple of this, and every place is aligned to it.
const GRAIN: usize = 16;
/// The sizes of a chunk's halves. Each new chunk is as large as all others together.
const HALF_SIZES: Range<usize> = 256 << 10..8 << 20;
/// Code reaches the constants of its chunk by distances of 31 bits.
const MAX_BYTES: usize = 1 << 28;

/// A size and an alignment.
#[derive(Clone, Copy, Default)]
pub struct Need {
    pub size: usize,
    pub align_log2: u8,
}

impl Need {
    /// Adds room for something, and gives its offset.
    pub fn add(&mut self, size: usize, align_log2: u8) -> usize {
        let offset = self.size.next_multiple_of(1 << align_log2);
        *self = Self { size: offset + size, align_log2: self.align_log2.max(align_log2) };
        offset
    }

    /// What has to be taken so that an aligned place can be found in it.
    fn padded(self) -> usize {
        if self.size == 0 {
            0
        } else {
            self.size.next_multiple_of(GRAIN) + (1usize << self.align_log2).saturating_sub(GRAIN)
        }
    }
}

/// Room for code and for its constants.
pub struct Block {
    chunk: u32,
    /// What was taken of each half of the chunk.
    taken: [Range<u32>; 2],
    /// Whether other code has been here.
    is_reused: bool,
    /// The addresses at which the program sees the two.
    pub code: usize,
    pub constants: usize,
}

#[derive(Default)]
pub struct Heap {
    chunks: Vec<Option<Chunk>>,
    /// Whether chunks have no file. Only then does `perf` look for the names of their functions.
    pub is_anonymous: bool,
}

struct Chunk {
    file: Option<File>,
    visible: Mapping,
    writable: Mapping,
    half: usize,
    areas: [Area; 2],
}

/// Which parts of a half are free: all from `top` on, and the gaps below, of which no two touch.
#[derive(Default)]
struct Area {
    top: u32,
    /// The highest that `top` has been.
    peak: u32,
    /// Each gap's size by its start, and each size with its start.
    gaps: BTreeMap<u32, u32>,
    by_size: BTreeSet<(u32, u32)>,
}

struct Mapping(Range<usize>);

impl Heap {
    /// Takes room for code and constants. The constants are zero.
    pub fn allocate(&mut self, needs: [Need; 2]) -> Result<Block> {
        if needs.iter().any(|need| need.size > MAX_BYTES || need.align_log2 > PAGE.ilog2() as u8) {
            return Err(Error::unsupported("more than 256 MiB of code or constants in one piece"));
        }
        let sizes = needs.map(|need| need.padded() as u32);
        let has_room = |chunk: &Option<Chunk>| {
            chunk
                .as_ref()
                .is_some_and(|chunk| (0..2).all(|half| chunk.areas[half].has_room(sizes[half], chunk.half - PAGE)))
        };
        let index = self.chunks.iter().position(has_room).map_or_else(|| self.grow(sizes[0].max(sizes[1])), Ok)?;
        let chunk = self.chunks[index].as_mut().expect("it has room");
        let peak = chunk.areas[0].peak;
        let taken = [0, 1].map(|half| chunk.areas[half].take(sizes[half]));
        let [code, constants] = [0, 1].map(|half| {
            (chunk.visible.0.start + half * chunk.half + taken[half].start as usize)
                .next_multiple_of(1 << needs[half].align_log2)
        });
        let block = Block { chunk: index as u32, is_reused: taken[0].start < peak, taken, code, constants };
        self.bytes(&block)[1].fill(0);
        Ok(block)
    }

    /// A block's code and constants, to be written before any thread is told of them.
    pub fn bytes(&mut self, block: &Block) -> [&mut [u8]; 2] {
        let chunk = self.chunk(block);
        [(0, block.code), (1, block.constants)].map(|(half, start)| {
            let (start, end) = (start - chunk.visible.0.start, half * chunk.half + block.taken[half].end as usize);
            // SAFETY: the range lies in the writable view and is this block's alone, and the heap is borrowed.
            unsafe {
                std::slice::from_raw_parts_mut(
                    with_exposed_provenance_mut(chunk.writable.0.start + start),
                    end.saturating_sub(start),
                )
            }
        })
    }

    /// Changes the first word of a block's constants, which running code may be reading.
    pub fn store(&self, block: &Block, word: usize) {
        let chunk = self.chunk(block);
        assert!(!block.taken[1].is_empty());
        let place = with_exposed_provenance_mut(block.constants - chunk.visible.0.start + chunk.writable.0.start);
        // SAFETY: the word is aligned and is this block's, and is written in no other way once it is in use.
        unsafe { AtomicUsize::from_ptr(place) }.store(word, Ordering::SeqCst);
    }

    /// Lets the processor run the code that has been written to a block.
    #[inline]
    pub fn publish(&self, block: &Block) -> Result<()> {
        let (chunk, taken) = (self.chunk(block), &block.taken[0]);
        let (base, start, end) = (chunk.visible.0.start, taken.start as usize, taken.end as usize);
        // An emulator does not see writes through the other view, but forgets its translations of remapped pages.
        if let Some(file) = chunk.file.as_ref().filter(|_| native::HAS_INSTRUCTION_CACHE && block.is_reused) {
            let first = start / PAGE * PAGE;
            let (place, size) = (with_exposed_provenance_mut(base + first), end.next_multiple_of(PAGE) - first);
            // SAFETY: the same pages of the same file take their own place, in one step.
            let mapped = unsafe {
                libc::mmap(place, size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, file.as_raw_fd(), first as _)
            };
            check(mapped != libc::MAP_FAILED).map_err(refusal)?;
        }
        native::flush(base + start..base + end);
        Ok(())
    }

    /// Gives a block back. One empty chunk is kept for the next function.
    pub fn free(&mut self, block: Block) {
        let index = block.chunk as usize;
        let chunk = self.chunks[index].as_mut().expect("a block's chunk is mapped");
        chunk.areas.iter_mut().zip(block.taken).for_each(|(area, taken)| area.give(taken));
        let is_empty = |chunk: &Chunk| chunk.areas.iter().all(|area| area.top == 0);
        if is_empty(chunk)
            && (chunk.half > HALF_SIZES.end || self.chunks.iter().flatten().filter(|chunk| is_empty(chunk)).count() > 1)
        {
            self.chunks[index] = None;
        }
    }

    fn chunk(&self, block: &Block) -> &Chunk {
        self.chunks[block.chunk as usize].as_ref().expect("a block's chunk is mapped")
    }

    #[cold]
    fn grow(&mut self, size: u32) -> Result<usize> {
        let total: usize = self.chunks.iter().flatten().map(|chunk| chunk.half).sum();
        let half = total.clamp(HALF_SIZES.start, HALF_SIZES.end).max(size as usize + PAGE).next_multiple_of(PAGE);
        let chunk = Chunk::new(half, self.is_anonymous).map_err(refusal)?;
        let index = self.chunks.iter().position(Option::is_none).unwrap_or(self.chunks.len());
        self.chunks.resize_with(self.chunks.len().max(index + 1), || None);
        self.chunks[index] = Some(chunk);
        Ok(index)
    }
}

fn check(succeeded: bool) -> io::Result<()> {
    if succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn refusal(error: io::Error) -> Error {
    Error::system(format_args!("cannot map memory for code: {error}"))
}

impl Chunk {
    fn new(half: usize, is_anonymous: bool) -> io::Result<Self> {
        let size = 2 * half;
        // SAFETY: each call makes a new file or mapping, or changes one that nothing uses yet.
        unsafe {
            let mut file = None;
            if !is_anonymous {
                let descriptor = libc::memfd_create(c"frazil".as_ptr(), libc::MFD_CLOEXEC);
                check(descriptor >= 0)?;
                file.insert(File::from_raw_fd(descriptor)).set_len(size as u64)?;
            }
            let (flags, descriptor) =
                file.as_ref().map_or((MAP_SHARED | MAP_ANONYMOUS, -1), |file| (MAP_SHARED, file.as_raw_fd()));
            let map = |protection| Mapping::new(libc::mmap(null_mut(), size, protection, flags, descriptor, 0), size);
            let visible = map(PROT_READ)?;
            let start = with_exposed_provenance_mut(visible.0.start);
            // With no old size, this maps the same pages once more.
            let again = || Mapping::new(libc::mremap(start, 0, size, libc::MREMAP_MAYMOVE), size);
            let writable = if is_anonymous { again() } else { map(PROT_READ) }?;
            check(libc::mprotect(with_exposed_provenance_mut(writable.0.start), size, PROT_READ | PROT_WRITE) == 0)?;
            check(libc::mprotect(start, half, libc::PROT_NONE) == 0)?;
            check(libc::mprotect(start, half - PAGE, PROT_READ | PROT_EXEC) == 0)?;
            Ok(Self { file, visible, writable, half, areas: Default::default() })
        }
    }
}

impl Mapping {
    fn new(start: *mut libc::c_void, size: usize) -> io::Result<Self> {
        check(start != libc::MAP_FAILED).map(|()| Self(start.expose_provenance()..start.addr() + size))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is this one's own, and whoever freed its last block has vouched that no code needs it.
        unsafe { libc::munmap(with_exposed_provenance_mut(self.0.start), self.0.len()) };
    }
}

impl Area {
    fn has_room(&self, size: u32, limit: usize) -> bool {
        self.top as usize + size as usize <= limit || self.by_size.last().is_some_and(|gap| gap.0 >= size)
    }

    /// Takes from the smallest gap that will do, or else from the top.
    fn take(&mut self, size: u32) -> Range<u32> {
        if size == 0 {
            return 0..0;
        }
        let Some(&(gap, start)) = self.by_size.range((size, 0)..).next() else {
            self.top += size;
            self.peak = self.peak.max(self.top);
            return self.top - size..self.top;
        };
        self.close(start, gap);
        self.open(start + size..start + gap);
        start..start + size
    }

    fn give(&mut self, mut range: Range<u32>) {
        if range.is_empty() {
            return;
        }
        if let Some((&start, &size)) =
            self.gaps.range(..range.start).next_back().filter(|gap| gap.0 + gap.1 == range.start)
        {
            self.close(start, size);
            range.start = start;
        }
        if let Some(&size) = self.gaps.get(&range.end) {
            self.close(range.end, size);
            range.end += size;
        }
        if range.end == self.top { self.top = range.start } else { self.open(range) }
    }

    fn open(&mut self, gap: Range<u32>) {
        if !gap.is_empty() {
            self.gaps.insert(gap.start, gap.len() as u32);
            self.by_size.insert((gap.len() as u32, gap.start));
        }
    }

    fn close(&mut self, start: u32, size: u32) {
        self.gaps.remove(&start);
        self.by_size.remove(&(size, start));
    }
}
