//! `ost office` and `ost agent`: the two halves of `ost up`, a process each, set up by the environment.

pub(crate) mod agent;
pub(crate) mod office;

use std::str::FromStr;

use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_ports::Stop;

use crate::outlet::start_json_logging;
use crate::output::Outcome;
use crate::project::variable;
use crate::up::on_interrupt;

/// The secret with which an agent proves who it is.
pub(crate) const AGENT_TOKEN: &str = "OUTSTAFF_AGENT_TOKEN";

/// The secret that opens the office's API.
pub(crate) const API_TOKEN: &str = "OUTSTAFF_API_TOKEN";

/// What the office calls a person's [`AGENT_TOKEN`].
pub(crate) fn token_name(person: &Handle) -> String {
    format!("{AGENT_TOKEN}_{}", person.as_str().to_ascii_uppercase().replace('-', "_"))
}

/// The value of a variable, if it is set. `expected` says what it must be.
pub(crate) fn setting<T: FromStr>(name: &str, expected: &str) -> Result<Option<T>, Failure> {
    let read = |value: std::path::PathBuf| {
        value.to_str().and_then(|text| text.parse().ok()).ok_or_else(|| {
            Failure::new("env.invalid", format!("{name} is `{}`. Set it to {expected}.", value.display()))
        })
    };
    variable(name).map(read).transpose()
}

/// Runs one half with a log in JSON, until it fails or a signal raises the `Stop` that it is given.
async fn run_until_stopped(half: impl AsyncFnOnce(Stop) -> Result<(), Failure>) -> Result<Outcome, Failure> {
    let (log, interrupted) = (start_json_logging()?, on_interrupt()?);
    let outcome = half(interrupted).await;
    match &outcome {
        Ok(()) => tracing::info!(event = "stopped", "Stopped."),
        Err(failure) => tracing::error!(event = "failed", code = %failure.code, "{failure}"),
    }
    log.drain();
    outcome.map(|()| Outcome::Nothing)
}
