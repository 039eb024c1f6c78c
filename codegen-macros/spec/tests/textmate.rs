//! The TextMate grammar knows the words of the language, and no others.

use std::collections::BTreeSet;

use frazil_spec::model::TYPES;
use frazil_spec::{File, Project};

fn is_word(text: &&str) -> bool {
    text.len() > 1 && text.starts_with(char::is_lowercase) && text.chars().all(char::is_alphanumeric)
}

#[test]
fn its_keywords_are_those_of_the_language() {
    let groups = include_str!("../frazil-spec.tmLanguage.json").split('(').filter_map(|rest| rest.split_once(')'));
    let highlighted: BTreeSet<_> = groups.flat_map(|(group, _)| group.split('|')).filter(is_word).collect();

    // The parser's words are quoted in its grammar. The checker lists its own when it meets an unknown entry.
    let grammar = include_str!("../src/syntax/grammar.pest").replace("\\\\", "").replace("\\\"", "");
    let parsed = grammar.split('"').skip(1).step_by(2).filter(is_word);
    let root = File { name: "root".into(), path: None, text: "target some\nzzzzzz entry\n".into() };
    let report = Project::load(&[], root).check(&["some"]).unwrap_err().0;
    let checked = report.lines().find_map(|line| line.split_once("one of: ")).expect(&report).1.split(", ");
    let predefined = TYPES.iter().map(|ty| ty.0).chain(["word", "int", "true", "false"]);
    assert_eq!(highlighted, parsed.chain(checked).chain(predefined).collect());
}
