//! Compiles `specs/common` into the IR's `Op` type and the `backend!` macro, checks every spec, and writes the
//! samples that `tests/encodings` reads.

use std::path::{Path, PathBuf};

use frazil_spec::{File, Project, Report, generate, samples};

const TARGETS: [&str; 2] = ["specs/x86", "specs/arm32"];

fn main() {
    println!("cargo::rerun-if-changed=specs");
    if let Err(report) = build() {
        eprintln!("{report}");
        std::process::exit(1);
    }
}

fn build() -> Result<(), Report> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let write = |name: &str, text: String| std::fs::write(out.join(name), text).expect("OUT_DIR is writable");
    let common = frazil_spec::read_common(Path::new(""))?;
    write("operations.rs", generate::formatted(generate::operations(&frazil_spec::check_operations(&common)?)));
    write("backend.rs", generate::backend_macro(&common).to_string());
    for root in TARGETS {
        let project = Project::load(&common, File::read(Path::new(""), root)?);
        for spec in project.check(&project.targets())? {
            write(&format!("{}.samples", spec.name), samples::listing(&spec));
        }
    }
    Ok(())
}
