//! The promises that can be tried on a live installation, and what came of trying.

use serde::{Deserialize, Serialize};

use crate::ids::Handle;

words! {
    /// Something that is promised of every agent, or of the office.
    pub enum Promise {
        /// The agent can push to its vault.
        VaultTakesPushes = "vault_takes_pushes",
        /// The code host refuses its push that changes, renames or deletes a protected file.
        ProtectedFromGit = "protected_from_git",
        /// It cannot write one through an API either.
        ProtectedFromApi = "protected_from_api",
        /// Its token opens no other agent's vault.
        OtherVaultsClosed = "other_vaults_closed",
        /// Its commands cannot read another agent's home.
        OtherHomesClosed = "other_homes_closed",
        /// Nor the office's state.
        StateClosed = "state_closed",
        /// Nor the secrets.
        SecretsClosed = "secrets_closed",
        /// The code host refuses its push to a default branch.
        DefaultBranchesRefuse = "default_branches_refuse",
        /// A token is dead once it is revoked, as it is at the end of a run.
        TokensEnd = "tokens_end",
        /// The ledger and its transcripts are as they were written.
        LedgerHolds = "ledger_holds",
    }
}

impl Promise {
    /// In a few words.
    pub fn about(self) -> &'static str {
        match self {
            Self::VaultTakesPushes => "its vault takes a push",
            Self::ProtectedFromGit => "protected files refuse git",
            Self::ProtectedFromApi => "protected files refuse the API",
            Self::OtherVaultsClosed => "other vaults are closed",
            Self::OtherHomesClosed => "other homes are closed",
            Self::StateClosed => "the office's state is closed",
            Self::SecretsClosed => "the secrets are closed",
            Self::DefaultBranchesRefuse => "default branches refuse a push",
            Self::TokensEnd => "a finished run's token is dead",
            Self::LedgerHolds => "the ledger holds",
        }
    }
}

/// How a promise stood up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "result", content = "detail", rename_all = "snake_case")]
pub enum Trial {
    /// It held.
    Pass,
    /// It did not, or could not be shown to: a probe that goes wrong proves nothing.
    Fail(String),
    /// There is nothing to try it on, for this reason.
    Skip(String),
}

/// One promise, tried.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The promise.
    pub check: Promise,
    /// The agent that it was tried as.
    pub person: Option<Handle>,
    /// What came of it.
    #[serde(flatten)]
    pub trial: Trial,
}
