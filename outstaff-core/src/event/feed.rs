//! What a source reports, before the office has worked out who acted.

use serde::{Deserialize, Serialize};

use super::Happening;
use crate::ids::{CommitId, Cursor, Login, PrId, RepoName, TicketKey};
use crate::time::Timestamp;

/// A stretch of a source's feed, oldest first.
#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    /// What happened.
    pub entries: Vec<FeedEntry>,
    /// Where the next page starts.
    pub cursor: Cursor,
    /// Whether the next page can be read at once.
    pub more: bool,
}

/// Something that a source reports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeedEntry {
    /// The source's own id for it, the same however often and by whatever way it is reported.
    pub id: String,
    /// When it happened.
    pub at: Timestamp,
    /// Who did it; `None` when the service did it by itself.
    pub by: Option<Account>,
    /// What happened.
    pub what: Happening,
}

/// What a webhook's delivery says to read again, beyond the feed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cue {
    /// A ticket.
    Ticket(TicketKey),
    /// A pull request.
    Pr(PrId),
    /// The checks on a commit.
    Commit(RepoName, CommitId),
}

/// An account as its own service describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// Its login.
    pub login: Login,
    /// Whether the service says that it is a program.
    pub bot: bool,
}
