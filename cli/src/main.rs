//! The `spirl` command.

fn main() -> std::process::ExitCode {
    spirl_cli::main(std::env::args_os().collect()).into()
}
