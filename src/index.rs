//! Typed 32-bit indices, and the vectors that they index.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut, Range};

/// A 32-bit index of one kind of thing.
pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Defines an index type that prints as `prefix` and its number.
macro_rules! define_id {
    ($(#[$meta:meta])* $name:ident, $prefix:literal) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// An index that refers to nothing.
            pub const NONE: Self = Self(u32::MAX);
        }

        impl $crate::index::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}
pub(crate) use define_id;

/// A vector indexed by `I`.
#[derive(Debug)]
pub struct IdVec<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> IdVec<I, T> {
    /// Appends an item and gives its index.
    #[inline]
    pub fn add(&mut self, item: T) -> I {
        let id = self.next_id();
        self.0.push(item);
        id
    }

    #[inline]
    pub fn next_id(&self) -> I {
        I::new(self.0.len())
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    /// Makes the vector `len` copies of `item`, keeping its memory.
    pub fn reset(&mut self, len: usize, item: T)
    where
        T: Clone,
    {
        self.0.clear();
        self.0.resize(len, item);
    }
}

impl<I, T: Clone> Clone for IdVec<I, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }

    fn clone_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }
}

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I, T> Deref for IdVec<I, T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<I, T> DerefMut for IdVec<I, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

/// A run of items in a pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// Appends `items` to `pool` and gives their place.
    #[inline]
    pub fn append<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(items);
        Self::new(start, pool.len())
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// The places of the set bits, from the lowest.
#[inline]
pub fn bits_of(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        first
    })
}

/// A stable sort. With one type of key, all callers share the sorting code, of which each copy is several kilobytes.
pub fn sort_by_number<T>(items: &mut [T], key: impl Fn(&T) -> u64) {
    if !items.is_sorted_by_key(&key) {
        items.sort_by_cached_key(key);
    }
}

/// A list that is filled without a branch: every item is written, and only one that is kept is stepped over.
#[derive(Debug)]
pub struct Sieve<T> {
    buffer: Vec<T>,
    kept: usize,
}

/// A [`Sieve`] while it is filled.
pub struct Filling<'a, T> {
    buffer: &'a mut [T],
    next: usize,
    kept: &'a mut usize,
}

impl<T: Clone + Default> Sieve<T> {
    /// Starts afresh, with room to keep `most` items.
    #[inline]
    pub fn fill(&mut self, most: usize) -> Filling<'_, T> {
        if self.buffer.len() <= most {
            self.buffer.resize(most + 1, T::default());
        }
        Filling { buffer: &mut self.buffer, next: 0, kept: &mut self.kept }
    }

    #[inline]
    pub fn items(&self) -> &[T] {
        &self.buffer[..self.kept]
    }
}

impl<T> Default for Sieve<T> {
    fn default() -> Self {
        Self { buffer: Vec::new(), kept: 0 }
    }
}

impl<T> Filling<'_, T> {
    #[inline(always)]
    pub fn offer(&mut self, item: T, is_kept: bool) {
        self.buffer[self.next] = item;
        self.next += usize::from(is_kept);
    }
}

impl<T> Drop for Filling<'_, T> {
    #[inline]
    fn drop(&mut self) {
        *self.kept = self.next;
    }
}
