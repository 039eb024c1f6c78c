use std::process::ExitCode;

fn main() -> ExitCode {
    frazil::cli::main(&[&frazil_riscv64::MACHINE])
}
