//! Gathers the debug information of functions, and adds its sections to a [`Unit`].

use object::elf::SectionFlags;

use super::check::data_relocation;
use super::sections::READ_ONLY;
use super::unwind::UnwindTable;
use super::{Contents, Fixup, Section, SectionId, Target, Unit};
use crate::dwarf::{DebugInfo, Point};
use crate::emit::Lines;
use crate::error::{Error, Result};
use crate::ir::{GlobalId, Piece};
use crate::target::{ObjectFormat, RelocationOrigin};

pub(super) struct DebugSections {
    info: DebugInfo,
    frames: UnwindTable,
    /// The first function, which is blamed for a field that cannot be filled.
    owner: GlobalId,
}

/// The offset and size of a field, and the address that it holds.
type Field = (u64, u8, Target, i64);

impl DebugSections {
    pub fn new(format: &ObjectFormat, owner: GlobalId, lines: &Lines) -> Self {
        Self {
            info: DebugInfo::new(lines, format.word_bytes, false),
            frames: UnwindTable::for_debuggers(format),
            owner,
        }
    }

    pub fn add_function(&mut self, id: GlobalId, section: SectionId, size: usize, lines: &Lines) {
        self.info.add_function(id, section, size as u32, lines);
        lines.unwind.iter().for_each(|rows| self.frames.add(id, size, rows, None));
    }

    pub fn add_to(mut self, unit: &mut Unit<'_>) -> Result<()> {
        for fragment in self.info.finish() {
            let section = unit.debug_section(fragment.section.name());
            let fields = fragment.fields.iter().map(|field| {
                let (target, addend) = match field.target {
                    Point::Section(section) => (Target::Section(unit.debug_section(section.name())), field.addend),
                    Point::Code(function, offset) => (Target::Definition(function), offset.into()),
                };
                (field.offset, field.size, target, addend)
            });
            let fields = fields.collect();
            unit.fill_debug_section(section, fragment.bytes, fields, self.owner)?;
        }
        let frames = self.frames.encode()?;
        if frames.fields.is_empty() {
            return Ok(());
        }
        let (section, word) = (unit.debug_section(".debug_frame"), unit.plan.session.machine.object.word_bytes);
        let entries = frames.links.iter().zip(&frames.fields).flat_map(|(&(link, common), &(start, function))| {
            [(link, 4, Target::Section(section), common), (start, word, function.target, 0)]
        });
        unit.fill_debug_section(section, frames.bytes.into_vec(), entries.collect(), self.owner)
    }
}

impl Unit<'_> {
    fn debug_section(&mut self, name: &'static str) -> SectionId {
        self.plan.section(Section { name: name.as_bytes().into(), flags: SectionFlags(0), ..READ_ONLY.into() })
    }

    fn fill_debug_section(&mut self, id: SectionId, bytes: Vec<u8>, fields: Vec<Field>, owner: GlobalId) -> Result<()> {
        let fixup = |(offset, size, target, addend): Field| {
            let kind = data_relocation(&self.plan.session.machine.object, size, RelocationOrigin::Zero)?;
            Ok(Fixup { offset, kind, target, addend, owner })
        };
        let fixups = fields.into_iter().map(fixup).collect::<Result<_>>()?;
        self.contents.resize_with(self.plan.sections.len(), Contents::default);
        if self.contents[id].size != 0 {
            return Err(Error::unsupported("debug information both in a module and in its assembly text"));
        }
        let (size, runs) = (bytes.len() as u64, vec![Piece { offset: 0, bytes }]);
        self.contents[id] = Contents { size, align_log2: 0, runs, fixups };
        Ok(())
    }
}
