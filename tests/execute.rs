//! Programs that Frazil compiles must behave as `llc`'s builds do: at both levels, as objects and through text.
//!
//! `cargo campaign` runs the same suites, with a filter and more options.

use frazil_harness::Result;
use frazil_harness::campaign::{Campaign, Report};
use frazil_harness::frazil::Frazil;
use frazil_harness::toolchain::{self, Target};

fn expect(target: &Target, suite: fn(&Campaign) -> Result<Report>) {
    let frazil = Frazil::at(env!("CARGO_BIN_EXE_frazil"));
    let campaign = Campaign { through_text: true, ..Campaign::new(target, Some(&frazil)) };
    suite(&campaign).unwrap().assert_all_passed();
}

macro_rules! test_target {
    ($name:ident, $target:ident) => {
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
            fn signatures() {
                expect(&toolchain::$target, |campaign| campaign.signatures(1, 150));
            }

            #[test]
            fn same_bytes_with_any_thread_count() {
                expect(&toolchain::$target, |campaign| campaign.threads());
            }
        }
    };
}

test_target!(x86_64, X86_64);
test_target!(i686, I686);
test_target!(armv7a, ARMV7A);
