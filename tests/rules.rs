//! The tests that are derived from the rules of every built-in target, and those of vectors of every shape.

use frazil::target::BUILT_IN;
use frazil_testing::{Report, Target, Tools};

fn on_every_target(test: impl Fn(Target<'_>) -> Report + Sync) {
    let reports = std::thread::scope(|scope| {
        let tests = BUILT_IN.iter().map(|machine| {
            let tools = Tools::built_in(machine.name).expect("each built-in target has tools");
            let test = &test;
            scope.spawn(move || test(Target { machine, crate_root: env!("CARGO_MANIFEST_DIR"), tools }))
        });
        Vec::from_iter(tests).into_iter().map(|test| test.join().unwrap()).collect::<Vec<_>>()
    });
    reports.iter().for_each(|report| println!("{report:#}"));
    assert!(reports.iter().all(|report| report.passed()));
}

#[test]
fn every_rule_fires_and_agrees_with_the_interpreter() {
    on_every_target(|target| target.test_rules(""));
}

/// `VECTOR_SHARE=1` runs all of the operations.
#[test]
fn vectors_of_every_shape_agree_with_the_interpreter_and_with_llc() {
    let share = std::env::var("VECTOR_SHARE").map_or(24, |share| share.parse().expect("VECTOR_SHARE is a number"));
    on_every_target(|target| target.test_vectors(share));
}
