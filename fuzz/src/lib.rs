//! What the fuzz targets share. Any input may get an error, but not an internal one, a panic or a hang.

use frazil::compile::Driver;
use frazil::elf::Object;
use frazil::llvm::{self, ReadOptions};
use frazil::options::{Level, Options};
use frazil::pipeline::Session;
use frazil::target::{BUILT_IN, Machine};
use frazil::{ErrorKind, Result};

pub fn expect_no_internal_error<T>(result: Result<T>) {
    if let Err(error) = result {
        assert_ne!(error.kind(), ErrorKind::Internal, "{error}");
    }
}

/// Whether the text may name a file to read, which a fuzzer has no business with.
pub fn may_include(text: &[u8]) -> bool {
    text.windows(4).any(|word| word.eq_ignore_ascii_case(b"incl") || word.eq_ignore_ascii_case(b"incb"))
}

/// Compiles bitcode or text to an object, for each target that its pointers suit.
pub fn compile(input: &[u8]) {
    if !may_include(input) {
        expect_no_internal_error(llvm::triple(input));
        BUILT_IN.iter().for_each(|machine| expect_no_internal_error(compile_for(machine, input)));
    }
}

fn compile_for(machine: &'static Machine, input: &[u8]) -> Result<()> {
    let (module, bodies) =
        llvm::read(input, &ReadOptions { default_data_layout: machine.data_layout, keep_names: true })?;
    if module.word_bytes != Some(machine.object.word_bytes) {
        return Ok(());
    }
    let level = if input.len().is_multiple_of(8) { Level::Om1 } else { Level::O2 };
    let session = Session { machine, module: &module, options: &Options { level, ..Options::default() } };
    let mut driver =
        Driver { session, bodies: &*bodies, threads: 1, dumps: &mut std::io::sink(), times: Default::default() };
    Object::new(driver.unit()?).map(drop)
}
