//! The examples do what they say.

#[path = "../../examples/arm_object.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod arm_object;
#[path = "../../examples/toy.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod toy;

use frazil_harness::toolchain::ARMV7A;

#[test]
fn the_toy_language_runs_and_redefines_its_functions() {
    assert_eq!(toy::run(toy::SAMPLE).unwrap(), [832_040, 111, 42, 63]);
    for (source, fault) in [("1 +", "expected a number"), ("f(1)", "undefined symbol `f`"), ("x", "`x` has no value")] {
        assert!(toy::run(source).unwrap_err().to_string().contains(fault), "{source}");
    }
}

#[test]
fn the_arm_object_links_and_runs() {
    let (object, folder) = (arm_object::module().unwrap().object().unwrap(), tempfile::tempdir().unwrap());
    assert_eq!(crate::run_with_c(&ARMV7A, &object, "", folder.path()), "the length of (3, 4) is 5.0\n");
}
