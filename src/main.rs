//! The `beliefq` command.

fn main() -> std::process::ExitCode {
    beliefq::cli::run(std::env::args_os()).into()
}
