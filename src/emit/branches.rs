//! Labels, branches and padding. These are left out as the rest is encoded, and go in once their sizes are known:
//! every branch starts in its shortest form, and grows if its target is out of reach.

use std::ops::Range;

use super::{Address, Emitter, Fields, UnwindRow};
use crate::index::sort_by_number;
use crate::target::{FormId, FormTraits, OperandUse};

/// After this many rounds every branch that can grow does, which bounds the time.
const MAX_ROUNDS: usize = 12;

/// A branch, or padding.
#[derive(Clone, Copy)]
struct Site {
    /// Its place among the other bytes.
    offset: u32,
    /// How many bytes the sites before it take.
    before: u32,
    size: u32,
    /// [`FormId::NONE`] for padding.
    form: FormId,
    /// Which of `fields` is the label.
    label_field: u8,
    /// The target, or the alignment.
    label: u32,
    fields: [i32; 4],
}

#[derive(Default)]
pub(super) struct Branches {
    sites: Vec<Site>,
    /// Each label's place among the other bytes, and how many sites come before it.
    labels: Vec<(u32, u32)>,
    /// The size of each form that has been a site.
    sizes: Vec<(FormId, u32)>,
    total: u32,
    /// The address of each site that is data, in order.
    addresses: Vec<Address>,
}

impl Branches {
    pub fn reset(&mut self, labels: usize) {
        self.sites.clear();
        self.total = 0;
        self.labels.clear();
        self.labels.resize(labels, (0, 0));
        self.sizes.clear();
        self.addresses.clear();
    }

    pub fn offset_of(&self, label: u32) -> u32 {
        self.offset_at(self.labels[label as usize])
    }

    /// The place in the finished bytes of what [`Emitter::here`] gave.
    pub fn offset_at(&self, (offset, sites): (u32, u32)) -> u32 {
        offset + self.sites.get(sites as usize).map_or(self.total, |next| next.before)
    }

    pub fn label_offsets(&self) -> Vec<u32> {
        (0..self.labels.len() as u32).map(|label| self.offset_of(label)).collect()
    }

    fn measure(&mut self) {
        self.total = 0;
        for site in &mut self.sites {
            site.before = self.total;
            if site.form == FormId::NONE {
                site.size = (site.offset + site.before).wrapping_neg() % site.label;
            }
            self.total += site.size;
        }
    }

    fn distance(&self, site: &Site) -> i64 {
        i64::from(self.offset_of(site.label)) - i64::from(site.offset + site.before)
    }
}

impl Emitter<'_> {
    pub fn new_label(&mut self) -> i64 {
        self.branches.labels.push((0, 0));
        self.branches.labels.len() as i64 - 1
    }

    #[inline]
    pub fn bind(&mut self, label: i64) {
        self.scratch = None;
        if self.is_text() {
            self.label(label);
            self.text(":\n");
        }
        self.branches.labels[label as usize] = self.here();
    }

    pub(super) fn here(&self) -> (u32, u32) {
        (self.out.len() as u32, self.branches.sites.len() as u32)
    }

    pub(super) fn align(&mut self, alignment: u32) {
        self.note(FormId::NONE);
        if self.is_text() {
            return self.directive(".p2align", &[alignment.ilog2().into()]);
        }
        self.branches.sites.push(Site {
            offset: self.out.len() as u32,
            before: 0,
            size: 0,
            form: FormId::NONE,
            label_field: 0,
            label: alignment,
            fields: [0; 4],
        });
    }

    pub(super) fn add_branch(&mut self, form: FormId, fields: &Fields) {
        let offset = self.out.len() as u32;
        let mut site = Site { offset, before: 0, size: 0, form, label_field: 0, label: 0, fields: [0; 4] };
        for (position, (spec, &field)) in self.machine.form(form).operands.iter().zip(fields).enumerate() {
            match (spec.usage, site.fields.get_mut(position), field.try_into()) {
                (OperandUse::Label, ..) => (site.label_field, site.label) = (position as u8, field as u32),
                (_, Some(kept), Ok(field)) => *kept = field,
                _ => self.refuse(form),
            }
        }
        site.size = self.size_of(&site);
        self.branches.sites.push(site);
    }

    pub(super) fn add_data(&mut self, form: FormId, fields: &Fields) {
        let ends = [self.new_label(), self.new_label()];
        self.bind(ends[0]);
        if self.machine.form(form).is(FormTraits::BRANCHES) {
            self.branches.addresses.push(self.address);
            self.add_branch(form, fields);
        } else {
            self.encode(form, fields);
        }
        self.bind(ends[1]);
        self.data.push(ends);
    }

    /// Where the data is in the finished bytes. Neighbouring pieces are one.
    pub(super) fn data_ranges(&self) -> Vec<Range<u32>> {
        let offset = |label: i64| self.branches.offset_of(label as u32);
        let runs = self.data.chunk_by(|first, second| offset(first[1]) == offset(second[0]));
        runs.map(|run| offset(run[0][0])..offset(run[run.len() - 1][1])).collect()
    }

    /// A branch's size depends on its form alone.
    #[inline]
    fn size_of(&mut self, site: &Site) -> u32 {
        let known = self.branches.sizes.iter().find(|known| known.0 == site.form).map(|known| known.1);
        known.unwrap_or_else(|| self.try_out(site))
    }

    #[cold]
    fn try_out(&mut self, site: &Site) -> u32 {
        let (start, relocations) = (self.out.len(), self.relocations.len());
        self.encode_branch(site, 0);
        self.relocations.truncate(relocations);
        let size = self.out.drain(start..).len() as u32;
        self.branches.sizes.push((site.form, size));
        size
    }

    #[inline]
    fn encode_branch(&mut self, site: &Site, distance: i64) {
        let mut fields = Fields::default();
        fields.iter_mut().zip(site.fields).for_each(|(field, value)| *field = value.into());
        fields[usize::from(site.label_field)] = distance;
        self.encode(site.form, &fields);
    }

    #[inline(never)]
    fn relax(&mut self) {
        for round in 0.. {
            self.branches.measure();
            let mut has_grown = false;
            for index in 0..self.branches.sites.len() {
                let site = self.branches.sites[index];
                let Some(form) =
                    self.machine.forms.get(usize::from(site.form.0)).filter(|form| form.grows != FormId::NONE)
                else {
                    continue;
                };
                if round >= MAX_ROUNDS
                    || !(form.reach.0.into()..=form.reach.1.into()).contains(&self.branches.distance(&site))
                {
                    let grown = Site { form: form.grows, ..site };
                    self.branches.sites[index] = Site { size: self.size_of(&grown), ..grown };
                    has_grown = true;
                }
            }
            if !has_grown {
                return;
            }
        }
    }

    /// Gives the finished bytes, and moves the relocations and `rows` to their places in them. A row describes the
    /// instruction before it, and a relocation the one after.
    #[inline(never)]
    pub(super) fn assemble(&mut self, rows: &mut [UnwindRow]) -> Vec<u8> {
        self.relax();
        let size = self.out.len() + self.branches.total as usize;
        let (rest, mut copied) = (std::mem::replace(&mut self.out, Vec::with_capacity(size)), 0);
        let (unshifted, mut addresses) =
            (self.relocations.len(), std::mem::take(&mut self.branches.addresses).into_iter());
        for index in 0..self.branches.sites.len() {
            let site = self.branches.sites[index];
            self.out.extend_from_slice(&rest[copied..site.offset as usize]);
            copied = site.offset as usize;
            match site.form {
                FormId::NONE => self.pad(site.size as usize),
                form => {
                    if self.machine.form(form).is(FormTraits::DATA) {
                        self.address = addresses.next().unwrap_or_default();
                    }
                    self.encode_branch(&site, self.branches.distance(&site));
                }
            }
        }
        self.out.extend_from_slice(&rest[copied..]);
        let Branches { sites, total, .. } = &self.branches;
        let shifted =
            |offset: u32, sites_before: usize| offset + sites.get(sites_before).map_or(*total, |next| next.before);
        let mut passed = 0;
        for relocation in &mut self.relocations[..unshifted] {
            passed += sites[passed..].iter().take_while(|site| site.offset <= relocation.offset).count();
            relocation.offset = shifted(relocation.offset, passed);
        }
        if self.relocations.len() > unshifted {
            sort_by_number(&mut self.relocations, |relocation| relocation.offset.into());
        }
        passed = 0;
        for row in rows {
            passed += sites[passed..].iter().take_while(|site| site.offset < row.offset).count();
            row.offset = shifted(row.offset, passed);
        }
        std::mem::replace(&mut self.out, rest)
    }
}
