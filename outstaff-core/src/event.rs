//! What happens: in the team's systems, and in the office itself.

use serde::{Deserialize, Serialize};

use crate::ids::{CommentId, Cursor, DocId, Login, PrId, ReviewId, TicketKey};
use crate::pull_request::{InlineComment, ReviewState};
use crate::ticket::Status;
use crate::time::Timestamp;

words! {
    /// The type of an event, which is what policies listen to.
    #[expect(missing_docs, reason = "described on `Happening`")]
    pub enum EventType {
        TicketCreated = "ticket.created",
        TicketAssigned = "ticket.assigned",
        TicketMoved = "ticket.moved",
        TicketCommented = "ticket.commented",
        TicketEdited = "ticket.edited",
        TicketClosed = "ticket.closed",
        TicketUnblocked = "ticket.unblocked",
        TicketBlockMaybeResolved = "ticket.block_maybe_resolved",
        PrOpened = "pr.opened",
        PrChanged = "pr.changed",
        PrMerged = "pr.merged",
        PrClosed = "pr.closed",
        PrReviewSubmitted = "pr.review_submitted",
        PrComment = "pr.comment",
        PrLinked = "pr.linked",
        PrConflicted = "pr.conflicted",
        PrBehindBase = "pr.behind_base",
        PrBaseMerged = "pr.base_merged",
        PrCiFailed = "pr.ci_failed",
        PrCiPassed = "pr.ci_passed",
        PrMergeChecksPassed = "pr.merge_checks_passed",
        PrMergeChecksFailed = "pr.merge_checks_failed",
        DocCommented = "doc.commented",
        DocLinked = "doc.linked",
        ChatMessage = "chat.message",
        MailReceived = "mail.received",
        ScheduleDue = "schedule.due",
        BoardStale = "board.stale",
        AgentStarted = "agent.started",
        AgentHandedBack = "agent.handed_back",
        AgentIdle = "agent.idle",
    }
}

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

/// An account as its own service describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// Its login.
    pub login: Login,
    /// Whether the service says that it is a program.
    pub bot: bool,
}

/// What happened, with the facts that cannot be read back later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Happening {
    /// A ticket was filed. An assignment made with it is no event of its own.
    #[serde(rename = "ticket.created")]
    TicketCreated { ticket: TicketKey },
    /// A ticket was given to someone, or to nobody.
    #[serde(rename = "ticket.assigned")]
    TicketAssigned { ticket: TicketKey, to: Option<Login> },
    /// A ticket changed its status.
    #[serde(rename = "ticket.moved")]
    TicketMoved { ticket: TicketKey, from: Status, to: Status },
    /// Someone commented on a ticket.
    #[serde(rename = "ticket.commented")]
    TicketCommented { ticket: TicketKey, comment: CommentId, body: String },
    /// A ticket's title, labels, priority, milestone, parent, sub-tickets or blocking links changed. It is read
    /// again, and nothing is judged.
    #[serde(rename = "ticket.edited")]
    TicketEdited { ticket: TicketKey },
    /// A pull request was opened, or a draft became ready for review.
    #[serde(rename = "pr.opened")]
    PrOpened { pr: PrId },
    /// A pull request's head, base, text, threads, mergeability or checks (those of its merge commit too) may have
    /// changed. It is read again, and nothing is judged but what follows from that.
    #[serde(rename = "pr.changed")]
    PrChanged { pr: PrId },
    /// A pull request was merged.
    #[serde(rename = "pr.merged")]
    PrMerged { pr: PrId },
    /// A pull request was closed without a merge.
    #[serde(rename = "pr.closed")]
    PrClosed { pr: PrId },
    /// A review was submitted, with all its inline comments. A reply in a thread is a review with one comment.
    #[serde(rename = "pr.review_submitted")]
    PrReviewSubmitted { pr: PrId, review: ReviewId, state: ReviewState, body: String, comments: Vec<InlineComment> },
    /// Someone commented on a pull request's conversation.
    #[serde(rename = "pr.comment")]
    PrComment { pr: PrId, comment: CommentId, body: String },
    /// Someone commented on a document, perhaps on a passage of it.
    #[serde(rename = "doc.commented")]
    DocCommented { doc: DocId, comment: CommentId, body: String, anchor_text: Option<String> },
}
