//! Modules whose functions are written by hand, each instruction as both bytes and text.

use frazil::emit::{Code, LocalData, Relocation, UnwindRow, UnwindStep};
use frazil::error::Result;
use frazil::ir::*;
use frazil::layout::{Builder, Plan, Unit, write_symbol};
use frazil::options::{Options, Output};
use frazil::pipeline::Session;
use frazil::target::Machine;
use frazil::{asm, elf};

pub enum Line {
    Plain(&'static str, &'static [u8]),
    /// Its last four bytes follow these, and are a field of the named kind. `{}` in the text is the symbol.
    Field(&'static str, &'static [u8], &'static str, Symbol),
    /// The next label.
    Label,
    /// The frame is now this deep.
    Depth(i32),
}

/// A constant's bytes, or the labels of a jump table.
pub enum Data {
    Bytes(Vec<u8>),
    Table(Vec<u32>),
}

pub struct Program {
    pub module: Module,
    pub options: Options,
    machine: &'static Machine,
    bodies: Vec<(GlobalId, Vec<Line>, Vec<Data>)>,
}

pub fn call(symbol: Symbol) -> Line {
    Line::Field("call {}@PLT", &[0xe8], "call", symbol)
}

pub const RETURN: Line = Line::Plain("ret", &[0xc3]);

impl Program {
    pub fn new(machine: &'static Machine) -> Self {
        let module = Module { source_name: b"dir/a \"b\".c"[..].into(), ..Module::default() };
        Self { module, options: Options::default(), machine, bodies: Vec::new() }
    }

    pub fn add(&mut self, name: &str, linkage: Linkage, kind: GlobalKind) -> GlobalId {
        self.module.globals.add(Global {
            name: name.as_bytes().into(),
            kind,
            linkage,
            visibility: Visibility::Default,
            dso_local: false,
            thread_local: None,
            unnamed_address: false,
            retained: false,
            align_log2: 3,
            section: None,
            comdat: None,
        })
    }

    /// A function that exports each of its labels as the block of the same number.
    pub fn function(&mut self, name: &str, linkage: Linkage, lines: Vec<Line>, data: Vec<Data>) -> GlobalId {
        let id = self.add(name, linkage, GlobalKind::Function);
        self.bodies.push((id, lines, data));
        id
    }

    pub fn variable(&mut self, name: &str, linkage: Linkage, read_only: bool, bytes: &[u8]) -> GlobalId {
        let pieces = vec![Piece { offset: 0, bytes: bytes.to_vec() }];
        let variable = Variable { read_only, size: bytes.len() as u64, pieces, ..Variable::default() };
        self.add(name, linkage, GlobalKind::Variable(variable))
    }

    pub fn contents(&mut self, id: GlobalId) -> &mut Variable {
        match &mut self.module.globals[id].kind {
            GlobalKind::Variable(variable) => variable,
            _ => panic!("not a variable"),
        }
    }

    /// Adds a field at the end of a variable.
    pub fn point(&mut self, id: GlobalId, size: u8, target: Place, minus: Option<Place>, addend: i64) {
        let variable = self.contents(id);
        variable.references.push(Reference { offset: variable.size, size, target, minus, addend });
        variable.size += u64::from(size);
    }

    pub fn unit(&self) -> Result<Unit<'_>> {
        let mut builder = Builder::new(self.plan()?);
        for (id, lines, data) in &self.bodies {
            builder.add_function(*id, &self.code(*id, lines, data, Output::Object))?;
        }
        builder.finish()
    }

    pub fn object(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        elf::Object::new(self.unit()?)?.write(&mut bytes).unwrap();
        Ok(bytes)
    }

    pub fn assembly(&self) -> Result<Vec<u8>> {
        let mut writer = asm::Writer::new(self.plan()?)?;
        for (id, lines, data) in &self.bodies {
            writer.add_function(*id, &self.code(*id, lines, data, Output::Assembly));
        }
        Ok(writer.finish())
    }

    fn plan(&self) -> Result<Plan<'_>> {
        Plan::new(Session { machine: self.machine, module: &self.module, options: &self.options })
    }

    fn code(&self, id: GlobalId, lines: &[Line], data: &[Data], output: Output) -> Code {
        let name = |symbol| {
            let mut name = Vec::new();
            write_symbol(&mut name, &self.module, id, symbol);
            String::from_utf8(name).unwrap()
        };
        let (mut code, mut rows, mut text) = (Code::default(), Vec::new(), ".cfi_startproc\n".to_owned());
        for line in lines {
            let offset = code.bytes.len() as u32;
            text += &match *line {
                Line::Plain(text, bytes) => {
                    code.bytes.extend(bytes);
                    text.to_owned()
                }
                Line::Field(text, bytes, kind, symbol) => {
                    let kind = self.machine.object.relocations.iter().find(|known| known.name == kind).unwrap();
                    code.relocations.push(Relocation { offset: offset + bytes.len() as u32, kind, symbol, addend: -4 });
                    code.bytes.extend(bytes.iter().chain(&[0; 4]));
                    text.replace("{}", &name(symbol))
                }
                Line::Label => {
                    let label = code.labels.len() as u32;
                    code.labels.push(offset);
                    code.exported_blocks.push((Block(label), label));
                    name(Symbol::Label(label)) + ":"
                }
                Line::Depth(depth) => {
                    rows.push(UnwindRow { offset, step: UnwindStep::FrameOffset(depth) });
                    format!(".cfi_def_cfa_offset {depth}")
                }
            };
            text.push('\n');
        }
        code.data = (0..).zip(data).map(|(index, data)| local_data(index, data)).collect();
        match output {
            Output::Assembly => code.bytes = (text + ".cfi_endproc\n").into(),
            _ => code.unwind = Some(rows),
        }
        code
    }
}

fn local_data(index: u32, data: &Data) -> LocalData {
    match data {
        Data::Bytes(bytes) => LocalData { align_log2: 2, bytes: bytes.clone(), references: Vec::new() },
        Data::Table(labels) => {
            let minus = Some(Symbol::Data(index));
            let entry = |(at, &label): (u64, _)| Reference {
                offset: at * 4,
                size: 4,
                target: Symbol::Label(label),
                minus,
                addend: 0,
            };
            LocalData {
                align_log2: 2,
                bytes: vec![0; labels.len() * 4],
                references: (0..).zip(labels).map(entry).collect(),
            }
        }
    }
}
