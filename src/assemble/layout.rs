//! Gives every site a size that agrees with the distances between labels.
//!
//! All start empty, and each round sizes them by the places that the round before gave. An instruction never
//! shrinks where it has the choice, so this comes to an end. A branch is encoded again only if its distance has changed.

use super::Assembler;
use super::cursor::shown;
use super::data::leb128;
use super::expression::Value;
use super::instruction::Instruction;
use super::pattern::Role;
use super::sections::{Content, MAX_STORED_BYTES, Position, Site, too_large};
use crate::error::{Error, Result};

/// From this round on, an instruction that must grow makes all others take their longest forms.
const PATIENT_ROUNDS: usize = 16;
const MAX_ROUNDS: usize = 48;
/// The most bytes that a site may take, zeros included.
const MAX_SITE_BYTES: u64 = 1 << 32;

impl Assembler<'_> {
    pub(super) fn lay_out(&mut self) -> Result<()> {
        self.for_each_site(Self::settle_early);
        self.sections.is_laid_out = true;
        for round in 0..MAX_ROUNDS {
            self.measure();
            let (mut has_changed, mut fault) = (false, None);
            self.for_each_site(|assembler, site, place| {
                match assembler.size_of(site, place, round >= PATIENT_ROUNDS) {
                    Ok(size) => has_changed |= std::mem::replace(&mut site.size, size) != size,
                    Err(error) => _ = fault.get_or_insert_with(|| assembler.sources.locate(error, site.origin)),
                }
            });
            // Until the sizes stand, a value that does not fit may yet do so.
            if !has_changed {
                return fault.map_or_else(|| self.check_stored_bytes(), Err);
            }
        }
        Err(Error::invalid("the sizes of instructions and directives depend on each other without end"))
    }

    fn for_each_site(&mut self, mut visit: impl FnMut(&Self, &mut Site, Position)) {
        for section in 0..self.sections.list.len() {
            for index in 0..self.sections.list[section].sites.len() {
                let held = &mut self.sections.list[section].sites[index];
                let place = Position { section, bytes: held.bytes, sites: index as u32 };
                let stand_in = Content::Padding { align_log2: 0, fill: None, most: 0 };
                let mut site = Site { content: std::mem::replace(&mut held.content, stand_in), ..*held };
                visit(self, &mut site, place);
                self.sections.list[section].sites[index] = site;
            }
        }
    }

    /// Encodes an instruction for good, if it names no place whose distance matters.
    fn settle_early(&self, site: &mut Site, place: Position) {
        let Content::Instruction(instruction) = &mut site.content else { return };
        let expressions = || instruction.readings.iter().flat_map(|reading| &reading.expressions);
        let is_free = expressions().all(|(role, written)| {
            self.evaluate(written.expression).is_ok_and(|value| {
                let is_near = || value.plus.and_then(|plus| self.place_of(plus)).is_some();
                value.minus.is_none() && !(matches!(role, Role::Label(_)) && is_near())
            })
        });
        if is_free && let Ok(Some(encoding)) = self.best_encoding(&instruction.readings, place, 0) {
            site.size = encoding.bytes.len() as u64;
            **instruction = Instruction { encoding: Some(encoding), is_final: true, ..Instruction::default() };
        }
    }

    /// Places the sites by their sizes, and sizes the padding.
    fn measure(&mut self) {
        for section in &mut self.sections.list {
            section.site_bytes = 0;
            for site in &mut section.sites {
                site.before = section.site_bytes;
                if let Content::Padding { align_log2, most, .. } = site.content {
                    let size = (u64::from(site.bytes) + site.before).wrapping_neg() % (1 << align_log2);
                    site.size = if size <= most { size } else { 0 };
                }
                section.site_bytes += site.size;
            }
        }
    }

    fn size_of(&self, site: &mut Site, place: Position, is_hurried: bool) -> Result<u64> {
        let size = match &mut site.content {
            Content::Instruction(instruction) if !instruction.is_final => {
                let reach = self.reach(instruction, place).filter(|_| !is_hurried);
                if reach.is_some() && reach == instruction.encoded_for {
                    return Ok(site.size);
                }
                let least = if is_hurried { u64::MAX } else { site.size };
                let encoding = self.best_encoding(&instruction.readings, place, least)?;
                let encoding = encoding.ok_or_else(|| self.misfit(instruction))?;
                instruction.encoded_for = reach;
                instruction.encoding.insert(encoding).bytes.len() as i64
            }
            Content::Instruction(_) | Content::Padding { .. } => return Ok(site.size),
            Content::Repeat { count, unit } => self.number(*count)?.saturating_mul(unit.len() as i64),
            Content::Leb128 { value, is_signed } => {
                (leb128(self.number(*value)?, *is_signed).len() as i64).max(site.size as i64)
            }
            Content::Advance { target, .. } => {
                let target = self.evaluate(*target)?;
                let from_start =
                    target.as_constant().map(|offset| offset.wrapping_sub(self.sections.offset(place) as i64));
                let size = from_start.or_else(|| self.distance_from(place, target));
                size.ok_or_else(|| Error::invalid("expected a place in this section"))?
            }
        };
        match u64::try_from(size) {
            Ok(size @ 0..=MAX_SITE_BYTES) => Ok(size),
            Ok(_) => Err(too_large()),
            Err(_) => Err(Error::invalid("this would move backward")),
        }
    }

    /// The target and its distance, if nothing else about an instruction depends on the layout.
    fn reach(&self, instruction: &Instruction, place: Position) -> Option<(Value, i64)> {
        let mut expressions = instruction.readings.iter().flat_map(|reading| &reading.expressions);
        let first = expressions.next()?.1;
        let target = self.evaluate(first.expression).ok().filter(|_| expressions.all(|other| other.1 == first))?;
        Some((target, self.distance_from(place, target)?))
    }

    /// Refuses sizes that would fill memory, before any of it is taken.
    fn check_stored_bytes(&self) -> Result<()> {
        let mut total = self.sections.stored_bytes;
        for section in &self.sections.list {
            for site in section.sites.iter().filter(|site| !site.is_zeros(section)) {
                total += site.size;
                if total > MAX_STORED_BYTES {
                    return Err(self.sources.locate(too_large(), site.origin));
                }
            }
        }
        Ok(())
    }

    fn misfit(&self, instruction: &Instruction) -> Error {
        Error::invalid(format_args!(
            "no instruction in the specs of {} takes the operands of `{}`: a value may be out of range, a label out of \
             reach or undefined, or an `inst` entry missing",
            self.machine.name,
            shown(&instruction.text)
        ))
    }
}
