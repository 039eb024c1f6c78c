//! Every spelling of a module gives the same IR.

use frazil::ir::{Function, GlobalKind};
use frazil::llvm::{self, ReadOptions};
use frazil_harness::in_repository;
use frazil_harness::toolchain::{ORACLE_LLVM, PEER_LLVM, TARGETS, X86_64, llvm as tool};

use crate::support::{MODULES, assemble, assert_same_lines, describe, pipe, read};

#[test]
fn text_and_bitcode_of_written_modules_agree() {
    for (name, text) in MODULES {
        assert_same_lines(&describe(text.as_bytes()).unwrap(), &describe(&assemble(text)).unwrap(), name);
    }
}

#[test]
fn text_and_bitcode_from_clang_agree() {
    const PROGRAMS: [&str; 7] =
        ["aggregates", "atomics", "builtins", "computed-goto", "initializers", "switches", "varargs"];
    let levels = [&["-O0", "-g"][..], &["-O2"], &["-O2", "-g"], &["-O1", "-fno-discard-value-names"]];
    let mut settings = TARGETS.into_iter().cycle().zip(levels.into_iter().cycle());
    for (program, version) in PROGRAMS.into_iter().flat_map(|program| [(program, PEER_LLVM), (program, ORACLE_LLVM)]) {
        let (target, flags) = settings.next().unwrap();
        let bitcode = pipe(target.clang(version, flags).arg(in_repository(&format!("tests/cases/{program}.c"))), b"");
        let text = pipe(&mut tool("llvm-dis", version), &bitcode);
        let context = format!("{program} by clang {version} {flags:?} for {}", target.name);
        assert_same_lines(&describe(&text).expect(&context), &describe(&bitcode).expect(&context), &context);
        let attributes = |bytes| {
            read(bytes).unwrap().1.iter().map(|function| format!("{:?}", function.attributes)).collect::<Vec<_>>()
        };
        assert_eq!(attributes(&text), attributes(&bitcode), "{context}");
        assert!(llvm::triple(&text).unwrap().is_some());
        assert_eq!(llvm::triple(&text).unwrap(), llvm::triple(&bitcode).unwrap());
    }
}

#[test]
fn weights_are_found_among_debug_information() {
    let source = "void g(void); void shared(int x) { if (__builtin_expect(x, 0)) g(); }
        void again(int x) { if (__builtin_expect(x, 0)) g(); }
        void own(int x) { if (__builtin_expect_with_probability(x, 1, 0.25)) g(); }";
    for flags in [&["-O2"][..], &["-O2", "-g"]] {
        let bitcode = pipe(X86_64.clang(ORACLE_LLVM, flags).args(["-xc", "-"]), source.as_bytes());
        let (module, functions) = read(&bitcode).unwrap();
        let odds = |function: &Function| {
            let weights = function.successor_pool[..2].iter().map(|successor| successor.weight);
            (f64::from(weights.clone().max().unwrap()) / f64::from(weights.min().unwrap())).round()
        };
        assert_eq!(functions.iter().map(odds).collect::<Vec<_>>(), [2000.0, 2000.0, 3.0]);
        assert!(module.is_executable);
    }
}

#[test]
fn line_ends_and_spacing_do_not_matter() {
    for (name, text) in MODULES {
        let clean = describe(text.as_bytes()).unwrap();
        let without_comments: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with(';')).collect();
        let variants = [
            text.replace('\n', "\r\n"),
            format!("\u{FEFF}{text}"),
            text.replace("\n  ", "\n\t").replace(" = ", "\t=\t").replace('\n', "\n\n"),
            text.trim_end().to_owned(),
            without_comments.join(" "),
            without_comments.join(" /* } \" */ "),
        ];
        for variant in variants {
            assert_same_lines(&describe(variant.as_bytes()).unwrap(), &clean, name);
        }
    }
}

#[test]
fn a_wrapper_is_looked_through() {
    let bitcode = assemble(MODULES[0].1);
    let header = [0x0B17_C0DE, 0, 20, bitcode.len() as u32, 7].map(u32::to_le_bytes).concat();
    assert_eq!(describe(&[&header[..], &bitcode, &[0; 12]].concat()).unwrap(), describe(&bitcode).unwrap());
}

#[test]
fn a_body_does_not_depend_on_what_was_read_before() {
    for bytes in MODULES.into_iter().flat_map(|(_, text)| [text.as_bytes().to_vec(), assemble(text)]) {
        let (module, bodies) = llvm::read(&bytes, &ReadOptions::default()).unwrap();
        let (mut reused_reader, mut reused) = (bodies.reader(), Function::default());
        let ids = module.globals.ids().filter(|&id| matches!(module.globals[id].kind, GlobalKind::Function));
        for id in ids.rev() {
            let mut fresh = Function::default();
            bodies.reader().read(id, &mut fresh).unwrap();
            reused_reader.read(id, &mut reused).unwrap();
            assert_eq!(format!("{reused:?}"), format!("{fresh:?}"));
        }
    }
}
