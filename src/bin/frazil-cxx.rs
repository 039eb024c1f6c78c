mod alias;

fn main() -> std::process::ExitCode {
    alias::run("c++")
}
