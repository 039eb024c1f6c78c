//! The draft target of `docs/new-target.md` compiles what it has rules for, and refuses the rest.
//!
//! This program is the draft's command line too, when it is given a triple.

use std::io::Write;
use std::process::{Command, ExitCode, Stdio};

// The list of what the draft lacks comes as this warning.
#[expect(deprecated)]
mod tiny {
    frazil::backend!("tests/tiny");
}

const TRIPLE: &str = "-mtriple=riscv64-linux-gnu";

/// The exit code and all that was printed.
fn compile(body: &str, file_type: &str) -> (Option<i32>, String) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([TRIPLE, &format!("-filetype={file_type}"), "-", "-o", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    write!(child.stdin.take().unwrap(), "define i64 @f(i64 %a, i64 %b) {{\n{body}\n}}").unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn main() -> ExitCode {
    if std::env::args().any(|argument| argument == TRIPLE) {
        return frazil::cli::main(&[&tiny::MACHINE]);
    }
    let blocks =
        include_str!("../../../docs/new-target.md").split("```").filter_map(|part| part.strip_prefix("spec\n"));
    assert_eq!(blocks.collect::<Vec<_>>().join("\n"), include_str!("tiny/tiny.spec"), "the guide has changed");

    let (code, text) = compile("%c = add i64 %a, %b\nret i64 %c", "asm");
    assert!(code == Some(0) && text.contains("add x10, x10, x11"), "{text}");
    for (body, lack) in [
        ("%c = sub i64 %a, %b\nret i64 %c", "no rule"),
        ("%c = call i64 @llvm.fshl.i64(i64 %a, i64 %b, i64 %a)\nret i64 %c", "no rule"),
        ("br label %again\nagain:\nbr label %again", "`jump`"),
    ] {
        for file_type in ["asm", "obj"] {
            let (code, text) = compile(body, file_type);
            assert!(code == Some(1) && text.contains(lack) && text.contains("`f`"), "{text}");
        }
    }
    ExitCode::SUCCESS
}
