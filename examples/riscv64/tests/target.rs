//! The tests that the built-in targets have: those that the specs write for themselves, and whole programs.

use frazil_harness::campaign::Campaign;
use frazil_harness::frazil::Frazil;
use frazil_harness::toolchain::RISCV64;
use frazil_testing::{Target, Tools};

static TARGET: Target = Target {
    machine: &frazil_riscv64::MACHINE,
    crate_root: env!("CARGO_MANIFEST_DIR"),
    tools: Tools {
        compiler: "riscv64-linux-gnu-gcc -Wl,--no-as-needed -latomic",
        runner: "qemu-riscv64 -L /usr/riscv64-linux-gnu",
        assembler: "llvm-mc-22 -triple=riscv64 -mattr=+m,+a,+f,+d",
    },
};

#[test]
fn text_and_bytes_match_the_snapshots() {
    for (name, text) in TARGET.encoding_snapshots().unwrap() {
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, text);
        });
    }
}

#[test]
fn llvm_mc_makes_the_same_bytes() {
    TARGET.test_encodings("").assert_passed();
}

#[test]
fn every_rule_fires_and_agrees_with_the_interpreter() {
    TARGET.test_rules("").assert_passed();
}

#[test]
fn cases_behave_as_with_llc() {
    let frazil = Frazil::at(env!("CARGO_BIN_EXE_frazil-riscv64"));
    Campaign::new(&RISCV64, Some(&frazil)).cases().unwrap().assert_all_passed();
}
