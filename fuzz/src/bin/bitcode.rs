#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if frazil::llvm::is_bitcode(input) {
        frazil_fuzz::compile(input);
    }
});
