//! Programs that Frazil compiles must behave as `llc`'s builds do: at both levels, as objects and through text.
//!
//! `cargo campaign` runs the same suites, with a filter and more options.

use frazil::target::BUILT_IN;
use frazil_harness::Result;
use frazil_harness::campaign::{Campaign, Report};
use frazil_harness::frazil::Frazil;
use frazil_harness::toolchain::{self, Target};

fn expect(target: &Target, suite: fn(&Campaign) -> Result<Report>) {
    let frazil = Frazil::at(env!("CARGO_BIN_EXE_frazil"));
    let campaign = Campaign { through_text: true, ..Campaign::new(target, Some(&frazil)) };
    suite(&campaign).unwrap().assert_all_passed();
}

/// Runs the cases and the operations with only the registers in `kept` to allocate.
fn expect_with_only(target: &Target, kept: &[&str]) {
    let machine = BUILT_IN.iter().find(|machine| machine.architectures.contains(&target.name)).unwrap();
    let units = |name: &str| machine.register_named(name).unwrap().1;
    let kept = kept.iter().fold(0, |all, name| all | units(name));
    let names = machine.views.iter().flat_map(|view| view.names).map(|name| name.trim_start_matches('%'));
    let excluded: Vec<_> = names.filter(|name| units(name) & kept == 0).collect();
    let frazil = Frazil::at(env!("CARGO_BIN_EXE_frazil"));
    let flags = vec![format!("-reg-exclude={}", excluded.join(","))];
    let campaign = Campaign { flags, ..Campaign::new(target, Some(&frazil)) };
    campaign.frugal_cases().unwrap().assert_all_passed();
    campaign.operations().unwrap().assert_all_passed();
}

/// Runs the cases with their large constants kept out of the code.
fn expect_protected(target: &Target, how: &str) {
    let frazil = Frazil::at(env!("CARGO_BIN_EXE_frazil"));
    let flags = vec![format!("-randomize-pool-immediates={how}"), "-rng-seed=1".into()];
    Campaign { flags, ..Campaign::new(target, Some(&frazil)) }.cases().unwrap().assert_all_passed();
}

macro_rules! test_target {
    ($name:ident, $target:ident, $fewest:expr) => {
        mod $name {
            use super::*;

            #[test]
            fn cases() {
                expect(&toolchain::$target, |campaign| campaign.cases());
            }

            #[test]
            fn operations() {
                expect(&toolchain::$target, |campaign| campaign.operations());
            }

            #[test]
            fn fewest_registers() {
                expect_with_only(&toolchain::$target, &$fewest);
            }

            #[test]
            fn protected_constants() {
                expect_protected(&toolchain::$target, "randomize");
                expect_protected(&toolchain::$target, "pool");
            }

            #[test]
            fn signatures() {
                expect(&toolchain::$target, |campaign| campaign.signatures(1, 150));
            }

            #[test]
            fn passing() {
                expect(&toolchain::$target, |campaign| campaign.passing(1, 200));
            }

            #[test]
            fn random_functions() {
                expect(&toolchain::$target, |campaign| campaign.random(1, 400));
            }

            #[test]
            fn same_bytes_with_any_thread_count() {
                expect(&toolchain::$target, |campaign| campaign.threads());
            }
        }
    };
}

test_target!(x86_64, X86_64, ["r8", "r9", "r15", "xmm14", "xmm15"]);
test_target!(i686, I686, ["ebx", "ecx", "esi", "edi", "xmm6", "xmm7"]);
test_target!(armv7a, ARMV7A, ["r4", "r5", "r7", "r8", "r12", "d6", "d7", "d8"]);
