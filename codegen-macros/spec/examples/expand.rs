//! Checks a target's specs, and prints the Rust that `backend!` makes of them.
//!
//! ```sh
//! cargo run -p frazil-spec --example expand -- specs/x86          # checks all its targets
//! cargo run -p frazil-spec --example expand -- specs/x86 x86_64   # also prints this one's code
//! ```

use std::error::Error;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use frazil_spec::{File, Project, generate};

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let result = match &arguments[..] {
        [root] => expand(root, None),
        [root, target] => expand(root, Some(target)),
        _ => Err("usage: expand ROOT [TARGET]".into()),
    };
    result.map_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn expand(root: &str, target: Option<&str>) -> Result<(), Box<dyn Error>> {
    let common = frazil_spec::read_common(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))?;
    let project = Project::load(&common, File::read(Path::new(""), root)?);
    for spec in project.check(&target.map_or_else(|| project.targets(), |target| vec![target]))? {
        let rules: usize = spec.rules.values().map(Vec::len).sum();
        eprintln!("{}: {} instruction forms and {rules} rules, no faults", spec.name, spec.forms.len());
        if target.is_some() {
            let code = generate::formatted(generate::backend(&spec, &"frazil".parse()?));
            std::io::stdout().write_all(code.as_bytes())?;
        }
    }
    Ok(())
}
