//! `-asm-verbose`.

use std::fs;

use frazil::options::Level;

use crate::objects::SAMPLER;
use crate::program::{Program, platforms};
use crate::unwinding::FRAMES;

const SLOTS: &str = include_str!("verbose.ll");

#[test]
fn no_byte_of_any_object_changes() {
    for (platform, source) in platforms().flat_map(|platform| [SLOTS, FRAMES, SAMPLER].map(|source| (platform, source)))
    {
        for level in [Level::O2, Level::Om1] {
            let (mut program, folder) = (Program::new(platform, source), tempfile::tempdir().unwrap());
            let [plain, verbose] = [false, true].map(|verbose| {
                (program.options.level, program.options.verbose) = (level, verbose);
                program.three_objects(folder.path()).map(|object| fs::read(object).unwrap())
            });
            for (maker, (plain, verbose)) in ["Frazil", "as", "llvm-mc"].iter().zip(plain.iter().zip(&verbose)) {
                assert!(plain == verbose, "{maker} for {} at {level:?}", platform.tools.name);
            }
            let text = String::from_utf8(program.assembly().unwrap()).unwrap();
            let defined = text.lines().filter(|line| line.starts_with("\t.L$lv$"));
            let mut symbols: Vec<_> = defined.map(|line| line.split_once(" = ").unwrap().0).collect();
            symbols.sort();
            assert!(symbols.is_sorted_by(|a, b| a != b), "{text}");
            assert!(["+-", "+0(", "+0]", "\t0+", " 0+", "#0+"].iter().all(|blemish| !text.contains(blemish)), "{text}");
        }
    }
}

/// At `-Om1`, which spills and whose code seldom changes.
#[test]
fn the_text_is_as_recorded() {
    for platform in platforms() {
        let mut program = Program::new(platform, SLOTS);
        (program.options.level, program.options.verbose) = (Level::Om1, true);
        let text = String::from_utf8(program.assembly().unwrap()).unwrap();
        let functions = &text[text.find("sum:").unwrap()..text.find("\t.ident").unwrap()];
        insta::assert_snapshot!(platform.tools.name, functions);
    }
}
