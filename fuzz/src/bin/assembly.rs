#![no_main]

use frazil::assemble::{Settings, object};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for machine in frazil::target::BUILT_IN.iter().filter(|_| !frazil_fuzz::may_include(input)) {
        frazil_fuzz::expect_no_internal_error(object(machine, "fuzz.s", input, &Settings::default()));
    }
});
