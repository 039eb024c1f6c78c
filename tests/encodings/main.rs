//! Every instruction form of every built-in target, on the samples that the spec compiler makes of it.

#[cfg(feature = "workbench")]
mod evaluator;

use frazil::target::BUILT_IN;
use frazil_testing::{Target, Tools};

fn targets() -> impl Iterator<Item = Target<'static>> {
    BUILT_IN.iter().map(|machine| {
        let tools = Tools::built_in(machine.name).expect("each built-in target has tools");
        Target { machine, crate_root: env!("CARGO_MANIFEST_DIR"), tools }
    })
}

#[test]
fn text_and_bytes_match_the_snapshots() {
    for (name, text) in targets().flat_map(|target| target.encoding_snapshots().unwrap()) {
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, text);
        });
    }
}

#[test]
fn llvm_mc_makes_the_same_bytes_and_no_operand_is_cut_short() {
    let reports: Vec<_> = targets().map(|target| target.test_encodings("")).collect();
    reports.iter().for_each(|report| println!("{report}"));
    reports.iter().for_each(|report| report.assert_passed());
}
