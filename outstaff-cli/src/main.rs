//! The `ost` command.

fn main() -> std::process::ExitCode {
    outstaff_cli::Outstaff::new().main()
}
