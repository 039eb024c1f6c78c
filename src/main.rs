use std::process::ExitCode;

fn main() -> ExitCode {
    frazil::cli::main(frazil::target::BUILT_IN)
}
