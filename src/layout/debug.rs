//! Adds the debug sections to a [`Unit`].

use object::elf::SectionFlags;

use super::check::data_relocation;
use super::sections::READ_ONLY;
use super::{Contents, Fixup, Section, SectionId, Target, Unit};
use crate::dwarf::{DebugInfo, DebugSection, Point};
use crate::error::Result;
use crate::ir::{GlobalId, Piece};
use crate::target::RelocationOrigin;

impl Unit<'_> {
    fn debug_section(&mut self, section: DebugSection) -> SectionId {
        self.plan.section(Section {
            name: section.name().as_bytes().into(),
            flags: SectionFlags(0),
            ..READ_ONLY.into()
        })
    }

    /// `owner` is a function to blame for a field that cannot be filled.
    pub(super) fn add_debug_info(&mut self, info: DebugInfo, owner: GlobalId) -> Result<()> {
        let format = &self.plan.session.machine.object;
        for fragment in info.finish() {
            let (section, mut fixups) = (self.debug_section(fragment.section), Vec::new());
            for field in &fragment.fields {
                let (target, addend) = match field.target {
                    Point::Section(section) => (Target::Section(self.debug_section(section)), field.addend),
                    Point::Code(function, offset) => (Target::Definition(function), offset.into()),
                };
                let kind = data_relocation(format, field.size, RelocationOrigin::Zero)?;
                fixups.push(Fixup { offset: field.offset, kind, target, addend, owner });
            }
            let (size, runs) = (fragment.bytes.len() as u64, vec![Piece { offset: 0, bytes: fragment.bytes }]);
            self.contents.resize_with(self.plan.sections.len(), Contents::default);
            self.contents[section] = Contents { size, align_log2: 0, runs, fixups };
        }
        Ok(())
    }
}
