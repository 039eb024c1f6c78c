//! The bytes of one section. Long stretches of zeros are not stored.

use super::Fixup;
use crate::error::{Error, Result};
use crate::ir::Piece;
use crate::target::RelocationKind;

/// Fewer zeros than this between two runs of bytes are stored, which joins the runs.
const MIN_GAP: u64 = 4096;

#[derive(Debug, Default)]
pub struct Contents {
    pub size: u64,
    pub align_log2: u8,
    /// In order of offset. What no run covers is zero.
    pub runs: Vec<Piece>,
    /// The fields that are left to the linker. Each lies within one run.
    pub fixups: Vec<Fixup>,
}

impl Contents {
    /// Appends `size` zeros, suitably aligned, and gives their offset.
    pub(super) fn reserve(&mut self, size: u64, align_log2: u8) -> u64 {
        self.align_log2 = self.align_log2.max(align_log2);
        let offset = self.size.next_multiple_of(1 << align_log2);
        self.size = offset + size;
        offset
    }

    /// Stores `bytes` at the end.
    pub fn append(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            let offset = self.reserve(bytes.len() as u64, 0);
            self.write(offset, bytes);
        }
    }

    /// Stores `bytes` at `offset`, which is no earlier than where the last write began.
    pub(super) fn write(&mut self, offset: u64, bytes: &[u8]) {
        match self.runs.last_mut() {
            Some(run) if offset < run.offset + run.bytes.len() as u64 + MIN_GAP => {
                let start = (offset - run.offset) as usize;
                if start > run.bytes.len() {
                    run.bytes.resize(start, 0);
                }
                let (overlap, rest) = bytes.split_at(bytes.len().min(run.bytes.len() - start));
                run.bytes[start..start + overlap.len()].copy_from_slice(overlap);
                run.bytes.extend_from_slice(rest);
            }
            _ => self.runs.push(Piece { offset, bytes: bytes.to_vec() }),
        }
    }

    /// The stored bytes from `offset` to the end of their run.
    pub fn bytes_at(&mut self, offset: u64) -> &mut [u8] {
        let index = self.runs.partition_point(|run| run.offset <= offset) - 1;
        let run = &mut self.runs[index];
        &mut run.bytes[(offset - run.offset) as usize..]
    }
}

/// Up to eight bytes as a number, the lowest first.
pub(crate) fn unit(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |unit, &byte| unit << 8 | u64::from(byte))
}

/// Puts `value` in the field of the unit with which `bytes` start.
pub fn patch(bytes: &mut [u8], kind: &RelocationKind, value: i64) -> Result<()> {
    let bytes = &mut bytes[..kind.size.into()];
    let unit = (kind.patch)(unit(bytes), value).ok_or_else(|| {
        Error::unsupported(format_args!("the value {value} in a `{}` relocation, whose field is too narrow", kind.name))
    })?;
    bytes.copy_from_slice(&unit.to_le_bytes()[..bytes.len()]);
    Ok(())
}
