//! Emits inline assembly. Text is passed on as it is. For bytes each statement is assembled by itself: its own code
//! goes among the function's, and its symbols, relocations and other sections go with the [`Code`] to the module.

use std::sync::Arc;

use super::function::Writer;
use super::template::Template;
use super::{Code, Emitter};
use crate::error::{Error, Result};
use crate::ir::{Module, Type};
use crate::layout::Assembled;
use crate::mir::{MachineInst, Operand, Role};
use crate::target::{Features, FormId, Machine};

#[cfg(feature = "assembler")]
type Definitions = crate::assemble::Definitions;
#[cfg(not(feature = "assembler"))]
type Definitions = ();

/// What a statement is taken to need if its size is not known: enough to make any literal pool go before it.
const UNKNOWN_SIZE: u64 = 1 << 16;

/// What the last module's own assembly text defines for its functions.
#[derive(Default)]
pub(super) struct ModuleDefinitions(Option<(Arc<[u8]>, &'static Machine, Definitions)>);

/// The statements of the function being emitted.
pub(super) struct Statements<'a> {
    pub module: &'a Module,
    of_module: &'a mut ModuleDefinitions,
    /// What the module and the earlier statements have defined.
    definitions: Option<Definitions>,
    /// Each with the label at its start.
    placed: Vec<(i64, Assembled)>,
    count: u64,
    fault: Option<Error>,
}

impl<'a> Statements<'a> {
    pub fn new(module: &'a Module, of_module: &'a mut ModuleDefinitions) -> Self {
        Self { module, of_module, definitions: None, placed: Vec::new(), count: 0, fault: None }
    }

    /// The emitter has given the finished bytes.
    pub fn give_to(self, code: &mut Code, emitter: &Emitter<'_>) -> Result<()> {
        for (label, assembled) in self.placed {
            code.align_log2 = code.align_log2.max(assembled.sections[0].contents.align_log2);
            code.statements.push((emitter.branches.offset_of(label as u32), assembled));
        }
        self.fault.map_or(Ok(()), Err)
    }

    #[cfg(feature = "assembler")]
    fn assemble(&mut self, machine: &'static Machine, text: &[u8], frame_offset: i64) -> Result<Assembled> {
        let (own, cached) = (&self.module.assembly, &mut self.of_module.0);
        cached.take_if(|(text, known, _)| !Arc::ptr_eq(text, own) || !std::ptr::eq(*known, machine));
        let definitions = self.definitions.take().unwrap_or_else(|| {
            // A fault in the module's text is reported when that is added to the output.
            let read = || assemble_module(machine, own).map_or_else(|_| Definitions::new(machine), |result| result.1);
            cached.get_or_insert_with(|| (own.clone(), machine, read())).2.clone()
        });
        let (assembled, definitions) = crate::assemble::statement(machine, text, definitions, frame_offset)?;
        self.definitions = Some(definitions);
        Ok(assembled)
    }

    #[cfg(not(feature = "assembler"))]
    fn assemble(&mut self, _: &'static Machine, _: &[u8], _: i64) -> Result<Assembled> {
        let _ = (&self.of_module.0, &self.definitions);
        Err(without_assembler())
    }
}

/// Assembles a module's own text.
#[cfg(feature = "assembler")]
pub fn assemble_module(machine: &'static Machine, text: &[u8]) -> Result<(Assembled, Definitions)> {
    crate::assemble::assemble(machine, "<module assembly>", text, &Default::default())
}

#[cfg(not(feature = "assembler"))]
pub fn assemble_module(_: &'static Machine, _: &[u8]) -> Result<(Assembled, Definitions)> {
    Err(without_assembler())
}

#[cfg(not(feature = "assembler"))]
fn without_assembler() -> Error {
    Error::unsupported("assembly text in a build without the cargo feature `assembler`")
}

/// This many bytes of code that does nothing.
pub fn padding(machine: &'static Machine, size: usize) -> Vec<u8> {
    let mut emitter = Emitter::new(machine, Features::default());
    emitter.pad(size);
    emitter.out
}

impl Emitter<'_> {
    pub(super) fn pad(&mut self, mut size: usize) {
        let (machine, fill) = (self.machine, self.machine.object.code_fill);
        if machine.hooks.pad == FormId::NONE || machine.loop_align < 2 {
            self.out.resize(self.out.len() + size % fill.len(), 0);
            return self.out.extend(fill.repeat(size / fill.len()));
        }
        while size != 0 {
            let part = size.min(machine.loop_align as usize - 1);
            self.inst(machine.hooks.pad, &[part as i64]);
            size -= part;
        }
    }
}

impl Writer<'_> {
    #[cold]
    pub(super) fn inline_assembly(&mut self, inst: MachineInst) {
        if let Err(fault) = self.statement(self.mir.operands_of(inst)) {
            self.statements.fault.get_or_insert(fault);
        }
    }

    fn statement(&mut self, operands: &[Operand]) -> Result<()> {
        let (machine, mir) = (self.machine, self.mir);
        let statement = &mir.statements[operands[0].value as usize];
        self.check_frame(operands)?;
        let unique =
            self.statements.count * self.statements.module.globals.len() as u64 + u64::from(self.function.id.0);
        self.statements.count += 1;
        let text = Template::fill(self, statement, operands, unique)?;
        let assembled = self.statements.assemble(machine, &text, self.frame_offset());
        let size = assembled.as_ref().map_or(UNKNOWN_SIZE, |assembled| assembled.sections[0].contents.size);
        if size > 1 << 28 {
            return Err(Error::unsupported("inline assembly of more than 256 MiB"));
        }
        self.emitter.pool.position += size as i64;
        self.emitter.check_pool();
        let stack = machine.type_info(Type::F80);
        for &position in statement.pushed.iter().rev() {
            self.address_spilled(operands[usize::from(position)], 0);
            self.emitter.inst(stack.reload, &[0, -1]);
        }
        self.emitter.note(FormId::ASSEMBLY);
        if self.emitter.is_text() {
            self.emitter.out.extend(text);
        } else {
            self.splice(assembled?);
        }
        self.emitter.scratch = None;
        for &position in &statement.popped {
            self.address_spilled(operands[usize::from(position)], 0);
            self.emitter.inst(stack.spill, &[-1, 0]);
        }
        Ok(())
    }

    /// Refuses a statement that would destroy a register by which the function finds its frame.
    fn check_frame(&self, operands: &[Operand]) -> Result<()> {
        let (machine, needs) = (self.machine, &self.mir.frame);
        let clobbers = operands.last().filter(|last| last.role == Role::Clobbers);
        let clobbered = clobbers.map_or(0, |&units| self.mir.number(units) as u64);
        let kept = [
            (machine.frame_pointer, needs.has_frame_pointer),
            (machine.base_pointer, needs.is_dynamic && needs.realign_log2.is_some()),
        ];
        if let Some((register, _)) =
            kept.into_iter().find(|&(register, is_used)| is_used && clobbered & register.bit() != 0)
        {
            let name = machine.name_of(register, machine.word);
            return Err(Error::unsupported(format_args!(
                "inline assembly that clobbers `{name}`, which points to the frame"
            )));
        }
        if self.function.attributes.is_naked && !self.frame.is_empty(machine) {
            return Err(Error::unsupported("a naked function that needs a frame"));
        }
        Ok(())
    }

    /// Adds a statement's own code. It starts as aligned as anything in it.
    fn splice(&mut self, mut assembled: Assembled) {
        let (own, least_size) = (&mut assembled.sections[0], self.machine.object.code_fill.len());
        if 1 << own.contents.align_log2 > least_size {
            self.emitter.align(1 << own.contents.align_log2);
        }
        let start = self.emitter.out.len();
        let label_at = |emitter: &mut Emitter<'_>, offset: u64| {
            emitter.out.resize(start + offset as usize, 0);
            let label = emitter.new_label();
            emitter.bind(label);
            label
        };
        let (label, size) = (label_at(&mut self.emitter, 0), own.contents.size.next_multiple_of(least_size as u64));
        let ends = own.markers.iter().skip(1).map(|next| next.0).chain([size]);
        for (&(offset, _), end) in own.markers.iter().zip(ends).filter(|(marker, end)| marker.1 && marker.0 < *end) {
            let ends = [offset, end].map(|offset| label_at(&mut self.emitter, offset));
            self.emitter.data.push(ends);
        }
        for row in &assembled.rows {
            self.emitter.out.resize(start + row.offset as usize, 0);
            self.unwind(row.step);
        }
        self.emitter.out.resize(start + size as usize, 0);
        for run in std::mem::take(&mut own.contents.runs) {
            self.emitter.out[start + run.offset as usize..][..run.bytes.len()].copy_from_slice(&run.bytes);
        }
        self.statements.placed.push((label, assembled));
    }
}
