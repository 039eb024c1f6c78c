//! The toy target in `tests/toy`, and ways to spoil it.

use std::path::Path;

use frazil_spec::{File, Project, Report, Spec};

pub fn read(name: &str) -> File {
    File::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/toy"), name).unwrap()
}

/// Checks `text` as a root file called `name`, which lies beside the toy.
pub fn check(name: &str, text: String) -> Result<Vec<Spec>, Report> {
    let path = read("toy.spec").path.map(|path| path.with_file_name(name));
    let project = Project::load(&[read("common.spec")], File { name: name.into(), path, text });
    project.check(&project.targets())
}

/// Runs the cases of a file in `tests/faults`, and gives their reports.
///
/// Each case starts with `=== title`. It is a list of entries to add to the toy, or else pairs of lines `- old` and
/// `+ new` that change it, where `\n` starts another line.
pub fn reports(cases: &str) -> String {
    let report = |case: &str| {
        let (title, body) = case.split_once('\n').unwrap();
        let lines: Vec<_> = body.trim_end().lines().collect();
        let result = if body.starts_with("- ") {
            let changed = lines.chunks(2).fold(read("toy.spec").text, |text, pair| {
                assert!(text.contains(&pair[0][2..]), "{title}: the toy lacks `{}`", pair[0]);
                text.replacen(&pair[0][2..], &pair[1][1..].trim_start().replace("\\n", "\n"), 1)
            });
            check("toy.spec", changed)
        } else {
            check("case.spec", format!("{}\n\ninclude \"toy.spec\"\n", lines.join("\n")))
        };
        let Err(report) = result else { panic!("{title}: the checker found no fault") };
        assert_well_formed(&report);
        format!("=== {title}\n{report}\n\n")
    };
    cases.split("=== ").skip(1).map(report).collect()
}

/// Every fault has a file and line, a caret, and help.
pub fn assert_well_formed(report: &Report) {
    for fault in report.0.split("\n\nerror: ") {
        let is_placed = fault.contains("--> ") && fault.contains(".spec:") && fault.contains('^');
        assert!(is_placed && fault.contains("= help: "), "{fault}");
    }
}
