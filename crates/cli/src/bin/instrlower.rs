//! The program `instrlower`.

fn main() -> std::process::ExitCode {
    instrlower_cli::main(std::env::args_os().collect())
}
