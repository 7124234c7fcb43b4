//! What a round has at hand besides its offer and its worktree.

use std::collections::BTreeMap;

use crate::chat::ChatMessage;
use crate::ids::{CommitId, PrId, RepoName};
use crate::notes::Recollection;
use crate::time::Timestamp;

/// What the agent found and made ready for a round.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Holdings {
    /// Its notes; `None` when they could not be read.
    pub notes: Option<Recollection>,
    /// Whether they are in a vault.
    pub in_vault: bool,
    /// For a chat session: the time, and the earlier messages that it does not know, if they could be read.
    pub conversation: Option<(Timestamp, Vec<ChatMessage>)>,
    /// The further repositories in which the item has a worktree.
    pub other_worktrees: Vec<RepoName>,
    /// The pull request that is checked out in its scratch directory.
    pub inspected: Option<PrId>,
    /// Where the base clones are, for a round that reads them.
    pub clones: BTreeMap<RepoName, CloneState>,
    /// For each of its other checkouts, the files that say how work is done in that repository.
    pub conventions: BTreeMap<RepoName, Vec<String>>,
    /// The `setup` commands that failed.
    pub failed_setups: Vec<FailedSetup>,
}

/// Where a base clone's files are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CloneState {
    /// The commit.
    pub commit: CommitId,
    /// Whether that was the tip of the default branch at the last refresh.
    pub latest: bool,
}

/// A repository's `setup` that failed in a checkout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedSetup {
    /// The repository.
    pub repo: RepoName,
    /// The command.
    pub command: String,
    /// The end of what it printed, with secrets masked.
    pub output: String,
}
