//! `ost completions`.

use clap_complete::Shell;
use outstaff_core::failure::Failure;
use serde_json::json;

use crate::output::Outcome;

pub(crate) fn run(shell: Shell) -> Result<Outcome, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::command(), "ost", &mut script);
    Ok(Outcome::of(String::from_utf8_lossy(&script), json!({ "shell": shell.to_string() })))
}
