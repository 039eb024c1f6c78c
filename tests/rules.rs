//! The tests that are derived from the rules of every built-in target, and those of vectors of every shape.

use frazil::ir::Type;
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

/// An operation that drops out of this list still works, lane by lane, so no other test would notice.
#[test]
fn the_operations_in_vector_registers_are_those_of_the_snapshot() {
    let mut text = String::new();
    for machine in BUILT_IN {
        for group in machine.vector_operations.chunk_by(|a, b| a.op == b.op) {
            text += &format!("{} {}:", machine.name, group[0].op.info().name);
            for known in group {
                let types = known.types.iter().filter(|&&ty| ty != Type::VOID).map(Type::to_string);
                text += &format!(" {}", Vec::from_iter(types).join("/"));
                if known.features != u64::MAX && machine.has_vectors(machine.resolve_features(None, [])) {
                    text += &format!("({})", machine.features[known.features.trailing_zeros() as usize].0);
                }
            }
            text += "\n";
        }
    }
    insta::assert_snapshot!("vector_operations", text);
}

/// `VECTOR_SHARE=1` runs all of the operations.
#[test]
fn vectors_of_every_shape_agree_with_the_interpreter_and_with_llc() {
    let share = std::env::var("VECTOR_SHARE").map_or(24, |share| share.parse().expect("VECTOR_SHARE is a number"));
    on_every_target(|target| target.test_vectors(share));
}
