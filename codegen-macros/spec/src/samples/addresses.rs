//! Addresses for samples: each mode of an address kind, with one part varied at a time.

use super::{Sample, Sampler, compared, numbers, registers};
use crate::model::{AddressKind, AddressMode, Direction, Form, Variable};

/// `symbol + base + (index << shift) + offset`, with registers by their hardware numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Option<i64>,
    pub index: Option<i64>,
    pub shift: u32,
    pub offset: i64,
    pub has_symbol: bool,
}

/// Whether some mode takes a base and this offset.
pub fn admits(kind: &AddressKind, offset: i64) -> bool {
    let mut plain = kind.modes.iter().filter(|mode| mode.base && mode.shifts == 0 && !mode.symbol);
    plain.any(|mode| (mode.offsets.0..=mode.offsets.1).contains(&offset) && offset % mode.step == 0)
}

fn offsets(mode: &AddressMode, compared: impl IntoIterator<Item = i64>) -> Vec<i64> {
    let (min, max) = mode.offsets;
    let offsets = numbers::edges(min, max).into_iter().chain([mode.step, -mode.step]).chain(compared);
    let mut offsets: Vec<_> = offsets.map(|offset| offset - offset % mode.step).collect();
    offsets.retain(|offset| (min..=max).contains(offset));
    offsets.sort_unstable();
    offsets
}

impl Sampler<'_> {
    /// `start` with each address to try, and whether that is worth showing.
    pub(super) fn addresses(&self, form: &Form, kind: usize, start: &Sample) -> Vec<(bool, Sample)> {
        let compared = compared(self.spec, form, Variable::Address("offset"));
        // An address may share registers with inputs and plain outputs, but no other operand changes to make room.
        let mut kept = start.clone();
        for (field, operand) in kept.fields.iter_mut().zip(&form.operands) {
            *field = if matches!(operand.direction, Direction::In | Direction::Out) { -1 } else { *field };
        }
        let [mut bases, mut indices] = [self.bases(), self.usable(self.word_view(), u64::MAX)];
        let blocked = self.taken(form, &kept);
        [&mut bases, &mut indices].iter_mut().for_each(|all| all.retain(|&number| self.is_free_word(number, blocked)));
        let is_spare = |&number: &i64| self.is_free_word(number, self.taken(form, start));
        let spare = indices.iter().copied().filter(is_spare).find(|&number| Some(number) > start.address.base);

        let mut samples = Vec::new();
        for mode in &self.spec.addresses[kind].modes {
            let features = (start.features | mode.guard.present) & !mode.guard.absent;
            let mut add = |is_shown, address| samples.push((is_shown, Sample { features, address, ..start.clone() }));
            let shifts: Vec<_> = (0..32).filter(|shift| mode.shifts >> shift & 1 != 0).collect();
            let plain = Address {
                base: start.address.base.filter(|_| mode.base),
                index: spare.or(indices.first().copied()).filter(|_| mode.shifts != 0),
                shift: shifts.first().copied().unwrap_or(0) as u32,
                offset: 0.max(mode.offsets.0).min(mode.offsets.1),
                has_symbol: mode.symbol,
            };
            let is_simple = plain.index.is_none() && !mode.symbol;
            add(true, plain);
            let offsets = offsets(mode, compared.iter().copied().filter(|_| !mode.symbol));
            for &offset in &offsets {
                add(is_simple || Some(&offset) == offsets.last(), Address { offset, ..plain });
            }
            for base in if mode.symbol { registers::edges(&bases) } else { bases.clone() } {
                if mode.base {
                    add(is_simple, Address { base: Some(base), ..plain });
                }
                if let Some(&offset) = offsets.iter().find(|&&offset| offset > 0 && mode.base && is_simple) {
                    add(false, Address { base: Some(base), offset, ..plain });
                }
            }
            if plain.index.is_some() {
                for index in if mode.symbol { registers::edges(&indices) } else { indices.clone() } {
                    add(!mode.symbol && Some(&index) == indices.last(), Address { index: Some(index), ..plain });
                }
                for shift in if shifts.len() > 4 { [&shifts[..3], &registers::edges(&shifts)].concat() } else { shifts }
                {
                    add(!mode.symbol, Address { shift: shift as u32, ..plain });
                }
            }
        }
        samples
    }
}
