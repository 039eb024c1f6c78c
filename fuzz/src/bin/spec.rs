//! The input is a whole target, which has the toy target's few operations for its `specs/common`.

#![no_main]

use frazil_spec::{File, Project, generate};

const COMMON: &str = include_str!("../../../codegen-macros/spec/tests/toy/common.spec");

libfuzzer_sys::fuzz_target!(|input: &str| {
    if frazil_fuzz::may_include(input.as_bytes()) {
        return;
    }
    let file = |name: &str, text: &str| File { name: name.into(), path: None, text: text.into() };
    let project = Project::load(&[file("common.spec", COMMON)], file("fuzz.spec", input));
    for spec in project.check(&project.targets()).unwrap_or_default() {
        generate::backend(&spec, &"frazil".parse().expect("a path is tokens"));
    }
});
