//! The sizes, alignments and offsets of C's types.

use std::sync::Arc;

use super::{Target, require};
use crate::error::Result;
use crate::ir::{Convention, Type};
use crate::target::Machine;

/// No larger struct travels in registers, so none needs its scalars listed.
const MAX_LISTED_BYTES: u64 = 64;
/// The most bytes of arguments that a call can pass.
const MAX_BYTES: u64 = 1 << 30;

/// How a C type lies in memory on one target. A [`Param::Struct`](crate::Param::Struct) passes it by value.
///
/// ```
/// use frazil::{Layout, Target, Type};
///
/// // struct { char tag; double values[2]; }
/// let target = Target::from_triple("i686-linux-gnu")?;
/// let values = Layout::scalar(&target, Type::F64)?.array(2)?;
/// let tagged = Layout::structure(&[Layout::scalar(&target, Type::I8)?, values])?;
/// assert_eq!((tagged.size(), tagged.align(), tagged.offsets()), (20, 4, &[0, 4][..]));
/// # Ok::<(), frazil::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout(pub(super) Arc<Shape>);

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub machine: &'static str,
    size: u32,
    align: u32,
    offsets: Vec<u32>,
    /// Each scalar with its offset, in order. Empty if the type is large.
    pub scalars: Vec<(u32, Type)>,
}

/// The alignment that C gives a value of this type.
#[inline]
pub(super) fn align_of(machine: &Machine, ty: Type) -> u32 {
    let stated = machine.convention(Convention::C).map_or(0, |convention| convention.member_align[ty.index()]);
    if stated != 0 { stated } else { ty.bytes().next_power_of_two().min(16) }
}

impl Layout {
    /// An integer, a float or a vector.
    ///
    /// # Errors
    /// If C has no such type: its size is not a power of two of at most 16 bytes, and it is no float.
    pub fn scalar(target: &Target, ty: Type) -> Result<Self> {
        let is_plain = ty.is_common() || ty.bits() >= 8 && ty.bits().is_power_of_two() && ty.bytes() <= 16;
        require!(is_plain && ty != Type::VOID, "C has no type like {ty}");
        let align = align_of(target.machine(), ty);
        let (size, scalars) = (ty.bytes().next_multiple_of(align), vec![(0, ty)]);
        Ok(Self(Arc::new(Shape { machine: target.name(), size, align, offsets: Vec::new(), scalars })))
    }

    /// A struct of these members, in order.
    ///
    /// # Errors
    /// If there are none, or they are for different targets, or they take more than 1 GiB.
    pub fn structure(members: &[Self]) -> Result<Self> {
        let mut end = 0u64;
        Self::composed(members, |member| {
            let offset = end.next_multiple_of(member.align().into());
            end = offset + u64::from(member.size());
            offset
        })
    }

    /// A union of these members.
    ///
    /// # Errors
    /// As for [`Self::structure`].
    pub fn union(members: &[Self]) -> Result<Self> {
        Self::composed(members, |_| 0)
    }

    /// An array of `count` of these. By value, it is passed as a struct that holds it would be.
    ///
    /// # Errors
    /// If it is empty or takes more than 1 GiB.
    pub fn array(&self, count: u32) -> Result<Self> {
        let size = u64::from(self.size()) * u64::from(count);
        require!((1..=MAX_BYTES).contains(&size), "an array must have from 1 byte to 1 GiB");
        let starts = (0..if size <= MAX_LISTED_BYTES { count } else { 0 }).map(|index| index * self.size());
        let scalars = starts.flat_map(|start| self.scalars_at(start)).collect();
        Ok(Self(Arc::new(Shape { size: size as u32, offsets: Vec::new(), scalars, ..*self.0 })))
    }

    /// The size in bytes, with the padding at the end.
    pub fn size(&self) -> u32 {
        self.0.size
    }

    /// The alignment in bytes.
    pub fn align(&self) -> u32 {
        self.0.align
    }

    /// The offset of each member of a struct or union.
    pub fn offsets(&self) -> &[u32] {
        &self.0.offsets
    }

    pub(super) fn align_log2(&self) -> u8 {
        self.align().ilog2() as u8
    }

    fn scalars_at(&self, start: u32) -> impl Iterator<Item = (u32, Type)> {
        self.0.scalars.iter().map(move |&(offset, ty)| (start + offset, ty))
    }

    fn composed(members: &[Self], mut place: impl FnMut(&Self) -> u64) -> Result<Self> {
        require!(!members.is_empty(), "a struct or union needs a member");
        let (machine, mut end, mut align, mut offsets) = (members[0].0.machine, 0, 1, Vec::new());
        for member in members {
            require!(member.0.machine == machine, "the members are laid out for different targets");
            let offset = place(member);
            (end, align) = (end.max(offset + u64::from(member.size())), align.max(member.align()));
            require!(end <= MAX_BYTES, "a struct must not take more than 1 GiB");
            offsets.push(offset as u32);
        }
        let size = end.next_multiple_of(align.into());
        let listed = members.iter().zip(&offsets).filter(|_| size <= MAX_LISTED_BYTES);
        let mut scalars: Vec<_> = listed.flat_map(|(member, &offset)| member.scalars_at(offset)).collect();
        scalars.sort_unstable_by_key(|&(offset, ty)| (offset, ty.index()));
        scalars.dedup();
        Ok(Self(Arc::new(Shape { machine, size: size as u32, align, offsets, scalars })))
    }
}
