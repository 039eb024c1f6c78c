//! The assembler's directives for ARM's unwind tables, from `.fnstart` to `.fnend`.

use object::elf;

use super::exception_index::{DEPENDENCE, DISTANCE, Entry, INDEX_SECTION, Prologue, Step, TABLE_SECTION};
use crate::assemble::Assembler;
use crate::assemble::cursor::Cursor;
use crate::assemble::symbols::SymbolId;
use crate::error::{Error, Result};
use crate::index::bits_of;
use crate::layout::Section;

const STACK_POINTER: usize = 13;
/// No frame has more steps.
const MAX_STEPS: usize = 64;

/// A function between `.fnstart` and `.fnend`.
pub(crate) struct IndexedFunction {
    start: SymbolId,
    section: usize,
    steps: Vec<Step>,
    /// How far the stack pointer has gone down: by now, and by the last register that was saved.
    depth: i32,
    saved_depth: i32,
    /// The frame pointer, and the depth that it points to.
    frame: Option<(u8, i32)>,
    can_unwind: bool,
    personality: Option<SymbolId>,
    /// Its entry in the table, once that is written, and the routine that reads it.
    written: Option<(SymbolId, Option<&'static str>)>,
}

impl IndexedFunction {
    fn save(&mut self, step: Step, bytes: u32) -> Result<()> {
        if self.steps.len() > MAX_STEPS {
            return Err(Error::unsupported("a frame with so many steps"));
        }
        self.steps.extend([Step::Pad(self.depth - self.saved_depth), step]);
        self.depth += bytes as i32;
        self.saved_depth = self.depth;
        Ok(())
    }

    fn entry(&self) -> Entry {
        let last = match self.frame {
            Some((register, depth)) => Step::SetFrame { register, offset: self.saved_depth - depth },
            None => Step::Pad(self.depth - self.saved_depth),
        };
        let prologue = Prologue(self.steps.iter().copied().chain([last]).collect());
        match self.personality {
            _ if !self.can_unwind => Entry::none(),
            Some(_) => prologue.entry_with_handlers(),
            None => prologue.entry(),
        }
    }
}

impl Assembler<'_> {
    pub(crate) fn exception_directive(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Option<Result<()>> {
        const WITHIN: &str = ".fnend .cantunwind .personality .handlerdata .save .vsave .pad .setfp";
        if name == b".fnstart" && self.indexed_function.is_none() {
            let (start, section) = (self.here(), self.sections.current);
            let (steps, depth, saved_depth, frame, personality, written) = Default::default();
            let function = IndexedFunction {
                start,
                section,
                steps,
                depth,
                saved_depth,
                frame,
                can_unwind: true,
                personality,
                written,
            };
            self.indexed_function = Some(function);
            return Some(Ok(()));
        }
        WITHIN.split(' ').chain([".fnstart"]).find(|known| known.as_bytes() == name)?;
        let Some(mut function) = self.indexed_function.take().filter(|_| name != b".fnstart") else {
            return Some(Err(Error::invalid("this directive does not fit between one `.fnstart` and its `.fnend`")));
        };
        let outcome = self.describe_function(name, cursor, &mut function);
        self.indexed_function = (name != b".fnend").then_some(function);
        Some(outcome)
    }

    fn describe_function(
        &mut self,
        name: &[u8],
        cursor: &mut Cursor<'_>,
        function: &mut IndexedFunction,
    ) -> Result<()> {
        match name {
            b".cantunwind" => function.can_unwind = false,
            b".personality" => function.personality = Some(self.symbol(cursor.expect_name()?)),
            b".pad" => function.depth = self.stack_offset(cursor, function.depth)?,
            b".setfp" => {
                let (register, _, from) =
                    (self.core_register(cursor)?, cursor.expect(",")?, self.core_register(cursor)?);
                let base =
                    if from == STACK_POINTER { function.depth } else { function.frame.map_or(0, |frame| frame.1) };
                let depth = if cursor.eat(",") { -self.stack_offset(cursor, -base)? } else { base };
                function.frame = Some((register as u8, depth));
            }
            b".save" | b".vsave" => {
                cursor.expect("{")?;
                let wanted =
                    self.machine.type_info(if name == b".save" { self.machine.word } else { crate::ir::Type::F64 });
                let list = self.register_list(cursor).filter(|list| list.0 == wanted.view.into());
                let (_, set) =
                    list.ok_or_else(|| Error::invalid("these are not the registers that the directive saves"))?;
                cursor.expect("}")?;
                if name == b".save" {
                    return function.save(Step::Save(set as u16), 4 * set.count_ones());
                }
                let numbers: Vec<_> = bits_of(set).map(|number| number as u8).collect();
                for run in numbers.chunk_by(|low, high| low + 1 == *high && *high != 16).rev() {
                    function.save(Step::SaveDoubles { first: run[0], count: run.len() as u8 }, 8 * run.len() as u32)?;
                }
            }
            b".handlerdata" if function.personality.is_none() => {
                return Err(Error::unsupported("`.handlerdata` without `.personality`"));
            }
            b".handlerdata" => self.sections.current = self.write_table_entry(function)?,
            _ => return self.end_function(function),
        }
        Ok(())
    }

    fn core_register(&mut self, cursor: &mut Cursor<'_>) -> Result<usize> {
        let view = self.machine.type_info(self.machine.word).view.into();
        let found = self.register(cursor).filter(|found| found.0 == view);
        found.map(|found| found.1).ok_or_else(|| cursor.expected("a core register"))
    }

    /// `base` plus the offset that comes next.
    fn stack_offset(&mut self, cursor: &mut Cursor<'_>, base: i32) -> Result<i32> {
        cursor.eat("#");
        let sum = self.constant(cursor)?.saturating_add(base.into());
        let is_possible = (-0x1000..1 << 30).contains(&sum) || base < 0 && sum.unsigned_abs() < 1 << 30;
        (is_possible && sum % 4 == 0).then_some(sum as i32).ok_or_else(|| Error::invalid("no frame has this offset"))
    }

    /// A section that goes with the function's own.
    fn companion(&mut self, function: &IndexedFunction, prefix: &[u8]) -> Result<usize> {
        let home = &self.sections.list[function.section];
        let header = home.header.as_ref().ok_or_else(|| Error::unsupported("`.fnstart` within a function"))?;
        let (mut header, group): (Section, _) = (header.companion(prefix), home.group.clone());
        let is_index = prefix == INDEX_SECTION;
        if is_index {
            header.kind = elf::SectionType(self.machine.object.unwind_section_type);
            header.flags |= elf::SHF_LINK_ORDER;
        }
        let section = self.sections.find(Some(header), group, function.section as i64, 0);
        self.sections.list[section].link = is_index.then_some(function.start);
        self.within(section, |assembler| assembler.align(2, None, u64::MAX)).map(|()| section)
    }

    /// Gives the table's section.
    fn write_table_entry(&mut self, function: &mut IndexedFunction) -> Result<usize> {
        let (table, entry) = (self.companion(function, TABLE_SECTION)?, function.entry());
        if entry.words.len() > u8::MAX.into() {
            return Err(Error::unsupported("a frame with so many steps"));
        }
        self.within(table, |assembler| {
            function.written = Some((assembler.here(), entry.reader));
            function.personality.inspect(|&personality| assembler.relocate(&DISTANCE, personality));
            entry.words.iter().try_for_each(|word| assembler.append(&word.to_le_bytes(), true)).map(|()| table)
        })
    }

    fn end_function(&mut self, function: &mut IndexedFunction) -> Result<()> {
        let entry = function.entry();
        if function.written.is_none() && entry.words.len() > 1 {
            self.write_table_entry(function)?;
        }
        let index = self.companion(function, INDEX_SECTION)?;
        self.sections.current = function.section;
        self.within(index, |assembler| {
            assembler.relocate(&DISTANCE, function.start);
            if let Some(reader) = function.written.map_or(entry.reader, |written| written.1) {
                let reader = assembler.symbol(reader.as_bytes());
                assembler.relocate(&DEPENDENCE, reader);
            }
            assembler.append(&[0; 4], true)?;
            function.written.inspect(|written| assembler.relocate(&DISTANCE, written.0));
            assembler.append(&if function.written.is_some() { 0 } else { entry.words[0] }.to_le_bytes(), true)
        })
    }
}
