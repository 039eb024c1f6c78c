//! The tests that are derived from the rules of every built-in target.

use frazil::target::BUILT_IN;
use frazil_testing::{Target, Tools};

#[test]
fn every_rule_fires_and_agrees_with_the_interpreter() {
    let reports = std::thread::scope(|scope| {
        let tests = BUILT_IN.iter().map(|machine| {
            let tools = Tools::built_in(machine.name).expect("each built-in target has tools");
            scope.spawn(move || Target { machine, crate_root: env!("CARGO_MANIFEST_DIR"), tools }.test_rules(""))
        });
        Vec::from_iter(tests).into_iter().map(|test| test.join().unwrap()).collect::<Vec<_>>()
    });
    reports.iter().for_each(|report| println!("{report:#}"));
    assert!(reports.iter().all(|report| report.passed()));
}
