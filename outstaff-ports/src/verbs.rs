//! Running a verb from outside a round.

use async_trait::async_trait;
use outstaff_core::failure::Failure;
use outstaff_core::verbs::Answer;

/// Runs verbs for humans. The command line and the HTTP API drive it.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait VerbRunner: Send + Sync {
    /// Runs the verb with this tool name and these options, as the human with the identity `acting_as`, or else as
    /// the first of the team's humans.
    async fn run(&self, verb: &str, options: serde_json::Value, acting_as: Option<String>) -> Result<Answer, Failure>;
}
