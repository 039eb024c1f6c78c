//! Cases that are written as LLVM text, so that Frazil and `llc` can both compile them.

use frazil::ir::{Function, GlobalKind};
use frazil::llvm::{self, ReadOptions};
use frazil::pipeline::{Context, Session};

use super::setting::{Setting, object};
use crate::tools::{command, require};
use crate::{Result, Target};

/// A type as LLVM spells it.
pub fn spelled(ty: frazil::ir::Type) -> String {
    let lane = match (ty.lane().is_float(), ty.lane().bits()) {
        (true, 16) => "half".into(),
        (true, 32) => "float".into(),
        (true, 80) => "x86_fp80".into(),
        (true, _) => "double".into(),
        (false, bits) => format!("i{bits}"),
    };
    if ty.is_vector() { format!("<{} x {lane}>", ty.lanes()) } else { lane }
}

/// Names `%NAME.at` for the place at `offset` in `%area`.
pub fn place(name: &str, offset: usize) -> String {
    format!("%{name}.at = getelementptr i8, ptr %area, i32 {offset}\n")
}

/// A module with a function of `%area` for each body, and the table of them that `driver.c` runs.
pub fn module<'a>(bodies: impl IntoIterator<Item = &'a String>) -> String {
    let define = |(n, body)| format!("define internal void @case{n}(ptr %area) {{\nentry:\n{body}\nret void\n}}\n");
    let functions: Vec<_> = bodies.into_iter().enumerate().map(define).collect();
    let table: Vec<_> = (0..functions.len()).map(|n| format!("ptr @case{n}")).collect();
    format!("{}@cases = global [{} x ptr] [{}]\n", functions.concat(), table.len(), table.join(", "))
}

/// Frazil's object for a module, and its functions as they were read.
pub fn compile(Target { machine, .. }: &Target<'_>, text: &str, setting: &Setting) -> Result<(Vec<u8>, Vec<Function>)> {
    let read_options = ReadOptions { default_data_layout: machine.data_layout, ..ReadOptions::default() };
    let (options, (mut module, bodies)) = (setting.options(), llvm::read(text.as_bytes(), &read_options)?);
    frazil::compile::apply_relocation_model(&mut module, machine, &options);
    let session = Session { machine, module: &module, options: &options };
    let (mut context, mut reader, mut functions, mut compiled) = (Context::default(), bodies.reader(), vec![], vec![]);
    for id in module.globals.ids().filter(|&id| matches!(module.globals[id].kind, GlobalKind::Function)) {
        let mut function = Function::default();
        reader.read(id, &mut function)?;
        let code = setting.compile(&mut context, session, &function);
        compiled.push((id, code.map_err(|error| format!("with {setting}: {error}\n{}", function.display(&module)))?));
        functions.push(function);
    }
    Ok((object(machine, &module, &options, compiled.iter().map(|(id, code)| (*id, code)))?, functions))
}

/// The object of the `llc` that goes with the target's `llvm-mc`. `flags` name the processor and its features.
pub fn compile_by_llc(Target { tools, .. }: &Target<'_>, text: &str, flags: &str) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("cases.ll"), text)?;
    let words = tools.assembler.split(' ').filter(|word| !word.starts_with("-mcpu") || !flags.contains("-mcpu"));
    let llc = Vec::from_iter(words).join(" ").replace("llvm-mc", "llc").replace("-triple", "-mtriple");
    Ok(require(command(folder.path(), &format!("{llc} -O1 {flags} -filetype=obj cases.ll -o -")))?.stdout)
}
