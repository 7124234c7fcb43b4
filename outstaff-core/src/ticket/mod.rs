//! Tickets, as any tracker has them.

mod edit;
mod extras;

use serde::{Deserialize, Serialize};

pub(crate) use edit::NO_NEED;
pub use edit::{EditOutcome, Expect, LinkKind, TicketEdit, plan_edits};
pub use extras::{Attachment, MilestoneDetail};

use crate::ids::{CommentId, Label, Login, MilestoneId, PrId, TicketKey};
use crate::time::Timestamp;

words! {
    /// Where a ticket stands. Adapters translate the tracker's own names through `workflow.statuses`.
    pub enum Status {
        /// Not to be started yet.
        Backlog = "backlog",
        /// Can be started.
        Ready = "ready",
        /// Being worked on.
        Active = "active",
        /// Waits for a review.
        Review = "review",
        /// Cannot go on without help.
        Blocked = "blocked",
        /// Finished.
        Done = "done",
        /// Given up.
        Canceled = "canceled",
        /// A status of the tracker's that `workflow.statuses` does not name. Nothing can be moved to it.
        Unmapped = "unmapped",
    }
}

impl Status {
    /// Done or canceled.
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Canceled)
    }

    /// All that are not closed.
    pub fn open() -> Vec<Self> {
        Self::ALL.iter().copied().filter(|status| !status.is_closed()).collect()
    }

    /// Open, but not there to be worked on.
    pub(crate) fn is_set_aside(self) -> bool {
        !matches!(self, Self::Ready | Self::Active) && !self.is_closed()
    }
}

/// A ticket, without its long texts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ticket {
    /// Its key, as the tracker spells it.
    pub key: TicketKey,
    /// Its title.
    pub title: String,
    /// Where a person reads it, if it has a page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Where it stands.
    pub status: Status,
    /// Who has it.
    pub assignee: Option<Login>,
    /// Who filed it.
    pub author: Option<Login>,
    /// Its labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<Label>,
    /// How urgent it is; 1 is the most.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<u8>,
    /// The milestone that it is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub milestone: Option<Milestone>,
    /// The ticket that it is a sub-ticket of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<TicketKey>,
    /// Its sub-tickets, open and closed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<TicketKey>,
    /// The tickets that block it, open and closed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked_by: Vec<TicketKey>,
    /// The tickets that it blocks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<TicketKey>,
    /// When it last changed. A later read never has an earlier time.
    pub updated_at: Timestamp,
}

impl Ticket {
    /// A ticket that nobody has and that is linked to nothing.
    pub fn new(key: TicketKey, title: impl Into<String>, status: Status) -> Self {
        Self {
            key,
            title: title.into(),
            url: None,
            status,
            assignee: None,
            author: None,
            labels: Vec::new(),
            priority: None,
            milestone: None,
            parent: None,
            children: Vec::new(),
            blocked_by: Vec::new(),
            blocks: Vec::new(),
            updated_at: Timestamp::default(),
        }
    }

    /// Where it stands and who has it.
    pub fn standing(&self) -> Standing {
        Standing { status: self.status, assignee: self.assignee.clone() }
    }
}

/// Where a ticket stands and who has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    /// Where it stands.
    pub status: Status,
    /// Who has it.
    pub assignee: Option<Login>,
}

/// A ticket with its description and its latest comments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TicketDetail {
    /// The ticket.
    #[serde(flatten)]
    pub ticket: Ticket,
    /// Its description.
    pub body: String,
    /// The latest comments, oldest first.
    pub comments: Vec<Comment>,
    /// How many older comments were left out.
    pub earlier_comments: usize,
    /// The pull requests that were linked on it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prs: Vec<PrId>,
    /// The tickets that it relates to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<TicketKey>,
}

impl TicketDetail {
    /// A ticket with no description and no comments.
    pub fn bare(ticket: Ticket) -> Self {
        Self {
            ticket,
            body: String::new(),
            comments: Vec::new(),
            earlier_comments: 0,
            prs: Vec::new(),
            related: Vec::new(),
        }
    }
}

/// A comment on a ticket, pull request or document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comment {
    /// Its id in its own service.
    pub id: CommentId,
    /// Who wrote it.
    pub author: Login,
    /// What they wrote.
    pub body: String,
    /// When.
    pub at: Timestamp,
}

/// A group of tickets with a common goal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Milestone {
    /// Its id.
    pub id: MilestoneId,
    /// Its title.
    pub title: String,
}

/// A ticket to be filed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewTicket {
    /// Its title.
    pub title: String,
    /// Its description.
    pub body: String,
    /// Where it starts.
    pub status: Status,
    /// Who gets it.
    pub assignee: Option<Login>,
    /// The ticket that it is a sub-ticket of.
    pub parent: Option<TicketKey>,
    /// Its labels.
    pub labels: Vec<Label>,
    /// How urgent it is; 1 is the most.
    pub priority: Option<u8>,
    /// The milestone that it is in.
    pub milestone: Option<MilestoneId>,
}

impl NewTicket {
    /// A ready ticket with only a title.
    pub fn titled(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            body: String::new(),
            status: Status::Ready,
            assignee: None,
            parent: None,
            labels: Vec::new(),
            priority: None,
            milestone: None,
        }
    }
}

/// Which tickets to list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TicketFilter {
    /// Only those in one of these statuses; empty for any.
    pub statuses: Vec<Status>,
    /// Only those that this login has.
    pub assignee: Option<Login>,
    /// Only those in this milestone.
    pub milestone: Option<MilestoneId>,
    /// At most this many, the newest first; `None` for all.
    pub limit: Option<usize>,
}

impl TicketFilter {
    /// All open tickets.
    pub fn open() -> Self {
        Self { statuses: Status::open(), ..Self::default() }
    }

    /// Whether a ticket passes it.
    pub fn passes(&self, ticket: &Ticket) -> bool {
        self.passes_standing(&ticket.standing()) && self.passes_milestone(ticket.milestone.as_ref())
    }

    /// Whether a ticket that stands like this passes `statuses` and `assignee`.
    pub fn passes_standing(&self, standing: &Standing) -> bool {
        (self.statuses.is_empty() || self.statuses.contains(&standing.status))
            && (self.assignee.is_none() || self.assignee == standing.assignee)
    }

    /// Whether a ticket in this milestone passes `milestone`.
    pub fn passes_milestone(&self, milestone: Option<&Milestone>) -> bool {
        self.milestone.is_none() || self.milestone.as_ref() == milestone.map(|milestone| &milestone.id)
    }
}
