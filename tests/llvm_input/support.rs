//! Reads whole modules, and runs LLVM's tools.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::io::{Seek, Write as _};
use std::process::Command;

use frazil::error::Result;
use frazil::ir::{Function, GlobalKind, Module, Piece, verify};
use frazil::llvm::{self, ReadOptions};
use frazil_harness::toolchain::{ORACLE_LLVM, llvm as tool};

/// The modules that were written for these tests.
pub const MODULES: [(&str, &str); 3] = [
    ("data", include_str!("modules/data.ll")),
    ("instructions", include_str!("modules/instructions.ll")),
    ("calls", include_str!("modules/calls.ll")),
];

/// A module and its bodies, in order.
pub fn read(bytes: &[u8]) -> Result<(Module, Vec<Function>)> {
    let options = ReadOptions { default_data_layout: "e-i64:64-i128:128-f80:128", keep_names: true };
    let (module, bodies) = llvm::read(bytes, &options)?;
    let (mut reader, mut functions) = (bodies.reader(), Vec::new());
    for id in module.globals.ids().filter(|&id| matches!(module.globals[id].kind, GlobalKind::Function)) {
        functions.push(Function::default());
        reader.read(id, functions.last_mut().unwrap())?;
    }
    Ok((module, functions))
}

/// Everything about a module, verified, in a form that does not depend on where constants and zeros were put.
pub fn describe(bytes: &[u8]) -> Result<String> {
    let (mut module, functions) = read(bytes)?;
    for global in module.globals.iter_mut() {
        if let GlobalKind::Variable(variable) = &mut global.kind {
            variable.pieces = without_zeros(&variable.pieces);
        }
    }
    let mut text = module.to_string();
    for function in &functions {
        verify(function).unwrap_or_else(|error| panic!("{error}\n{}", function.display(&module)));
        text += &renumber(&function.display(&module).to_string());
        if !function.exported_blocks.is_empty() {
            writeln!(text, "exports {:?}", function.exported_blocks).unwrap();
        }
    }
    Ok(text)
}

fn without_zeros(pieces: &[Piece]) -> Vec<Piece> {
    let bytes = pieces.iter().flat_map(|piece| (piece.offset..).zip(piece.bytes.iter().copied()));
    let bytes: Vec<_> = bytes.filter(|byte| byte.1 != 0).collect();
    let runs = bytes.chunk_by(|a, b| a.0 + 1 == b.0);
    runs.map(|run| Piece { offset: run[0].0, bytes: run.iter().map(|byte| byte.1).collect() }).collect()
}

/// Numbers values in the order in which they appear.
fn renumber(text: &str) -> String {
    let (mut numbers, mut result) = (HashMap::new(), String::new());
    for piece in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        match word.strip_prefix('v').map(str::parse::<u32>) {
            Some(Ok(old)) => {
                let next = numbers.len();
                write!(result, "v{}{}", numbers.entry(old).or_insert(next), &piece[word.len()..]).unwrap();
            }
            _ => result += piece,
        }
    }
    result
}

/// What a command writes when it is given `input`.
pub fn pipe(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).and_then(|()| file.rewind()).unwrap();
    let output = command.args(["-o", "-"]).stdin(file).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub fn assemble(text: &str) -> Vec<u8> {
    pipe(&mut tool("llvm-as", ORACLE_LLVM), text.as_bytes())
}

/// Fails at the first line that differs.
#[track_caller]
pub fn assert_same_lines(a: &str, b: &str, context: &str) {
    for (a, b) in a.lines().zip(b.lines()) {
        assert_eq!(a, b, "{context}");
    }
    assert_eq!(a.len(), b.len(), "{context}");
}
