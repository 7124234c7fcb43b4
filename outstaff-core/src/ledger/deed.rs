//! What the ledger records.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::act::ActResult;
use crate::ids::{ConversationId, Handle, RoleId, Subject};
use crate::scheduler::Run;
use crate::text::first_line;
use crate::transcript::Seal;
use crate::vault::{Artifact, Upkeep};

/// Something that was done. `Display` gives one line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Deed {
    /// The office began to work by a team file whose settings have this digest.
    Team { sha256: String },
    /// An agent joined the team.
    Hire { person: Handle, role: RoleId },
    /// An agent left it.
    Fire { person: Handle },
    /// A run ended, or was cut short. It has no transcript if it took no step.
    Run {
        person: Handle,
        subject: Subject,
        run: Run,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        transcript: Option<Seal>,
    },
    /// An agent's process made an act.
    Act { person: Handle, result: ActResult },
    /// A vault was made, or these protected files of it were written.
    Vault { person: Handle, what: Upkeep, files: Vec<String> },
    /// A message with this digest was added to a mail.
    Mail { conversation: ConversationId, from: String, to: Handle, sha256: String },
    /// An artifact was published.
    Artifact { id: String, artifact: Artifact },
}

impl Deed {
    /// Whether it undid what someone had no right to do, which the operator should hear of.
    pub fn undoes_tampering(&self) -> bool {
        matches!(self, Self::Vault { what: Upkeep::Restored | Upkeep::RestoredInCheckout, .. })
    }
}

impl fmt::Display for Deed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Team { sha256 } => write!(f, "the team's settings are now {sha256:.12}"),
            Self::Hire { person, role } => write!(f, "{person} joined the team as {role}"),
            Self::Fire { person } => write!(f, "{person} left the team"),
            Self::Run { person, subject, run, transcript } => {
                write!(f, "{person}'s run {} on {subject}: {}", run.id, run.state)?;
                transcript.iter().try_for_each(|seal| write!(f, " (transcript {:.12})", seal.sha256))
            }
            Self::Vault { person, what, files } => {
                let files = files.join(", ");
                let files = first_line(&files, 200);
                match what {
                    Upkeep::Created => write!(f, "{person}'s vault was made"),
                    Upkeep::Updated => write!(f, "{person}'s vault follows the team file: {files}"),
                    Upkeep::Restored => write!(f, "restored in {person}'s vault: {files}"),
                    Upkeep::RestoredInCheckout => write!(f, "restored in the checkout of {person}'s vault: {files}"),
                }
            }
            Self::Artifact { id, artifact } => {
                write!(f, "{} published {id} ({:.12})", artifact.author, artifact.sha256)
            }
            Self::Mail { conversation, from, .. } => write!(f, "{from} wrote in {conversation}"),
            Self::Act { person, result: ActResult { lines, error, .. } } => {
                let done = if lines.is_empty() { "changed nothing".to_owned() } else { lines.join(", ") };
                write!(f, "{person} {}", first_line(&done, 200))?;
                error.iter().try_for_each(|error| write!(f, " (stopped: {})", first_line(error, 200)))
            }
        }
    }
}
