//! One instruction by itself, as bytes or as text. Tests of encodings are built on this.

use super::text::Names;
use super::{Address, Code, Emitter, Fields};
use crate::error::{Error, Result};
use crate::ir::{GlobalId, Module};
use crate::target::{Features, FormId, FormTraits, Machine, OperandUse};

/// A form with its operands.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    pub machine: &'static Machine,
    pub features: Features,
    pub form: FormId,
    /// A label is given as its distance from the start of the instruction. That of a sequence must be 0.
    pub fields: Fields,
    /// Its symbol, if it has one, is a [`Symbol::Runtime`](crate::ir::Symbol::Runtime).
    pub address: Address,
}

impl Instance {
    /// The bytes, with their relocations and a sequence's labels. Refuses an operand that does not fit.
    pub fn encode(&self) -> Result<Code> {
        let (form, mut emitter) = (self.machine.form(self.form), self.emitter());
        if form.is(FormTraits::BRANCHES) && form.is(FormTraits::SEQUENCE) {
            emitter.bind(0);
            emitter.emit(self.form, &self.fields);
        } else if form.is(FormTraits::BRANCHES) {
            emitter.encode(self.form, &self.fields);
        } else {
            emitter.emit(self.form, &self.fields);
        }
        emitter.write_pool();
        let bytes = emitter.assemble(&mut []);
        if emitter.misfit.is_some() {
            return Err(Error::invalid(format_args!("an operand does not fit the encoding of `{}`", form.name)));
        }
        Ok(Code {
            bytes,
            labels: emitter.branches.label_offsets(),
            relocations: emitter.relocations,
            ..Code::default()
        })
    }

    /// The bytes and relocations of a form that is no sequence, if its operands fit.
    pub fn encode_alone(&self) -> Option<(Vec<u8>, Vec<super::Relocation>)> {
        let mut emitter = Emitter::new(self.machine, self.features);
        emitter.address = self.address;
        emitter.encode(self.form, &self.fields);
        emitter.misfit.is_none().then_some((emitter.out, emitter.relocations))
    }

    /// The lines of assembly text. A label operand is relative to `.`, and a sequence's own labels are named as those
    /// of `function` would be.
    pub fn text(&self, function: GlobalId) -> String {
        let (module, mut emitter, mut fields) = (Module::default(), self.emitter(), self.fields);
        emitter.names = Some(Names { module: &module, function });
        let label = self.machine.form(self.form).operands.iter().position(|operand| operand.usage == OperandUse::Label);
        let distance = label.map(|position| std::mem::take(&mut fields[position]));
        emitter.label(0);
        let name_length = emitter.out.len();
        emitter.emit(self.form, &fields);
        emitter.write_pool();
        let written = String::from_utf8_lossy(&emitter.out);
        let (name, text) = written.split_at(name_length);
        match distance {
            None => text.to_owned(),
            Some(distance) if text.lines().count() == 1 => text.replace(name, &format!(".{distance:+}")),
            Some(distance) => format!("\t.set {name}, .{distance:+}\n{text}"),
        }
    }

    /// An emitter in which label 0 stands for the label operand.
    fn emitter<'a>(&self) -> Emitter<'a> {
        let mut emitter = Emitter::new(self.machine, self.features);
        emitter.address = self.address;
        emitter.branches.reset(1);
        emitter
    }
}
