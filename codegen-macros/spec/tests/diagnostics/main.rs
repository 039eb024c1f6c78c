//! What the spec compiler says about faulty specs, and that it says something about every one.

mod mutation;
mod toy;

use frazil_spec::{Report, Spec, generate};

macro_rules! fault_tests {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let reports = toy::reports(include_str!(concat!("../faults/", stringify!($name), ".cases")));
            insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(stringify!($name), reports);
            });
        }
    )*};
}

fault_tests!(syntax names machine instructions rules);

/// The generated Rust, or the report.
fn outcome(result: Result<Vec<Spec>, Report>) -> Result<String, String> {
    let backend = |specs: Vec<Spec>| generate::backend(&specs[0], &"frazil".parse().unwrap());
    result.map(|specs| generate::formatted(backend(specs))).map_err(|report| report.0)
}

#[test]
fn the_toy_is_valid_and_its_code_names_its_lines() {
    let code = outcome(toy::check("toy.spec", toy::read("toy.spec").text)).unwrap();
    assert!(code.contains("pub static MACHINE") && code.contains("`ALU<add>` at toy.spec:54"), "{code}");
}

#[test]
fn line_ends_marks_and_tabs_change_nothing() {
    let clean = toy::read("toy.spec").text;
    let faulty = clean.replace("dst:3 a:3", "dst:3 a:2").replace("; cc.eq", "; cc.eq +");
    for (text, is_valid) in [(clean, true), (faulty, false)] {
        let expected = outcome(toy::check("toy.spec", text.clone()));
        assert_eq!(expected.is_ok(), is_valid);
        let variants = [
            text.replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
            text.trim_end().to_owned(),
            text.replace("\n\n", "\n \t\n"),
            format!("\u{feff}{}", text.replace('\n', "\r\n").trim_end()),
        ];
        for variant in variants {
            assert_eq!(outcome(toy::check("toy.spec", variant)), expected);
        }
        // A report quotes its lines, so with tabs only the code and the words can be the same.
        let words = |report: String| report.lines().filter(|line| !line.contains(['|', '>'])).collect::<String>();
        for variant in [text.replace("\n  ", "\n\t").replace("  ", "\t"), text.replace('\n', " \t\n")] {
            assert_eq!(outcome(toy::check("toy.spec", variant)).map_err(words), expected.clone().map_err(words));
        }
    }
}
