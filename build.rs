//! Compiles `specs/common` into the IR's `Op` type and the `backend!` macro, and checks the specs of the targets that
//! are built in. A build without a target does not depend on its specs.

use std::path::{Path, PathBuf};

use frazil_spec::{File, Project, Report, generate};

const TARGETS: [(&str, bool); 2] =
    [("specs/x86", cfg!(any(feature = "x86_64", feature = "x86_32"))), ("specs/arm32", cfg!(feature = "arm32"))];

fn main() {
    println!("cargo::rerun-if-changed=specs/common");
    // Such a build is for a crate with a target of its own, whose program is `cli::main`.
    if TARGETS.iter().all(|target| !target.1) && !cfg!(feature = "jit") {
        for name in ["assembler", "cli", "jit", "llvm", "text", "vectors"] {
            println!("cargo::rustc-cfg=feature=\"{name}\"");
        }
    }
    // Relocating the targets' tables at load time would take as long as compiling a small file.
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|library| library == "gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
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
    write("common.rs", format!("{:?}", common.iter().map(|file| (&file.name, &file.text)).collect::<Vec<_>>()));
    for (root, _) in TARGETS.into_iter().filter(|target| target.1) {
        println!("cargo::rerun-if-changed={root}");
        let project = Project::load(&common, File::read(Path::new(""), root)?);
        project.check(&project.targets())?;
    }
    Ok(())
}
