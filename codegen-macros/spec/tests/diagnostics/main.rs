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

#[test]
fn what_grows_without_bound_is_refused() {
    let doubled = |body: &str, seed: &str| {
        format!("fn d(x) = {body}\nfn e(x) = d(d(d(d(d(d(x))))))\nconst huge = e(e(e(e(e(e({seed}))))))")
    };
    let chain = |link: &dyn Fn(usize) -> String| {
        let links: String = (0..30).map(|n| format!("const c{} = {}\n", n + 1, link(n))).collect();
        format!("const c0 = 1\n{links}const huge = c30")
    };
    let family: Vec<_> = (0..12).map(|n| format!("p{n}: 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7")).collect();
    let cases = [
        (format!("const huge = {}1", "-".repeat(500)), "is too long"),
        (format!("const huge = 1{}", " + 1".repeat(10_000)), "is too long"),
        (format!("const huge = i32{}", ".lane".repeat(10_000)), "is too long"),
        (chain(&|n| format!("c{n} + c{n}")), "expands too far"),
        (chain(&|n| format!("{}c{n}", "-".repeat(100))), "expands too far"),
        (doubled("x && x", "pic"), "expands too far"),
        (doubled("x | x", "i32"), "expands too far"),
        (doubled("\"{x}{x}\"", "1"), "expands too far"),
        (format!("const huge = 1\nrule<{}> i32 add(a, 77) => a", family.join(", ")), "more than 50000 members"),
        ("const huge = 1\nrule<n: (0..0x7FFF_FFFF_FFFF)> i32 add(a, n) => a".into(), "more than 50000 members"),
        ("const huge = 1\ninclude \"../toy/toy.spec\"".into(), "already included"),
    ];
    for (entries, words) in cases {
        let text = format!("{}\n{entries}\nfeature large if huge == 1\n", toy::read("toy.spec").text);
        // The limits are made for the stack of a main thread, and a test's is smaller.
        let check = std::thread::Builder::new().stack_size(8 << 20).spawn(|| toy::check("toy.spec", text).map(drop));
        let report = check.unwrap().join().unwrap().expect_err(words);
        toy::assert_well_formed(&report);
        assert!(report.0.contains(words), "{report}");
    }
}

#[test]
fn a_format_tells_apart_rows_that_share_a_key() {
    let entries = |name: &str, code: u8| {
        format!("table {name}s(code)\n  same {code}\ninst {name}<op: {name}s>()\n  asm \"x\"\n  bytes coded(op)\n")
    };
    let toy = toy::read("toy.spec").text;
    let text = format!("{toy}\nformat coded(op)\n  [op.code:16]\n{}{}", entries("FIRST", 1), entries("SECOND", 2));
    let spec = toy::check("toy.spec", text).unwrap().remove(0);
    let [.., first, second] = &spec.forms[..] else { panic!("the forms are missing") };
    assert_eq!([&first.name, &second.name], ["FIRST<same>", "SECOND<same>"]);
    assert_ne!(first.steps, second.steps);
}

#[test]
fn a_target_may_take_the_names_of_the_common_specs() {
    let with_name = |name: &str| {
        let entries = format!("fn {name}(n) = n + 1\nrule i32 add(a, 77) => sub(a, {name}(-78))");
        outcome(toy::check("toy.spec", format!("{}\n{entries}\n", toy::read("toy.spec").text))).unwrap()
    };
    // A common expansion is for the operation `negate`, and the other name is a type's.
    assert!(["negate", "v4f32"].map(with_name) == ["increase", "next"].map(with_name));
}
