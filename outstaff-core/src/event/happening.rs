//! Each kind of event, and its facts.

use serde::{Deserialize, Serialize};

use super::Actor;
use crate::chat::Origin;
use crate::ids::{
    CommentId, CommitId, ConversationId, DocId, Handle, ItemId, Login, PrId, ReviewId, ScheduleId, Subject, TicketKey,
};
use crate::pull_request::{Check, InlineComment, ReviewState};
use crate::ticket::{Standing, Status};
use crate::work::{HandBackStatus, WorkKind};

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

impl EventType {
    pub(crate) fn is_only_a_cue(self) -> bool {
        matches!(self, Self::TicketEdited | Self::PrChanged)
    }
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
    /// A ticket changed its status. One that is `unmapped` has the tracker's own name for it.
    #[serde(rename = "ticket.moved")]
    TicketMoved {
        ticket: TicketKey,
        from: Status,
        to: Status,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        from_name: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        to_name: Option<String>,
    },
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
    /// A ticket that the office knew as open is done or canceled.
    #[serde(rename = "ticket.closed")]
    TicketClosed { ticket: TicketKey, status: Status, closed_by: Option<Actor> },
    /// The last open blocker of a blocked ticket closed.
    #[serde(rename = "ticket.unblocked")]
    TicketUnblocked { ticket: TicketKey, blocker: Option<TicketKey>, closed_by: Option<Actor> },
    /// One of a blocked ticket's several blockers closed, or its failed merge check recovered.
    #[serde(rename = "ticket.block_maybe_resolved")]
    TicketBlockMaybeResolved { ticket: TicketKey, cause: Option<Subject> },
    /// A pull request that was already open turned out to be for a ticket.
    #[serde(rename = "pr.linked")]
    PrLinked { pr: PrId },
    /// A pull request's head conflicts with its base.
    #[serde(rename = "pr.conflicted")]
    PrConflicted { pr: PrId },
    /// The code host will not merge a pull request until it is brought up to date.
    #[serde(rename = "pr.behind_base")]
    PrBehindBase { pr: PrId },
    /// The pull request that this one was stacked on was merged.
    #[serde(rename = "pr.base_merged")]
    PrBaseMerged { pr: PrId, merged: Option<PrId> },
    /// Checks on a pull request's head failed.
    #[serde(rename = "pr.ci_failed")]
    PrCiFailed { pr: PrId, checks: Vec<Check> },
    /// Every check on a pull request's head passed.
    #[serde(rename = "pr.ci_passed")]
    PrCiPassed { pr: PrId },
    /// The checks on a merge commit passed: there, or after a failure on the later commit that is named.
    #[serde(rename = "pr.merge_checks_passed")]
    PrMergeChecksPassed { pr: PrId, recovered_on: Option<CommitId> },
    /// Checks on a merge commit failed, or did not finish in time.
    #[serde(rename = "pr.merge_checks_failed")]
    PrMergeChecksFailed { pr: PrId, checks: Vec<Check> },
    /// An agent wrote a document for a ticket.
    #[serde(rename = "doc.linked")]
    DocLinked { doc: DocId, ticket: TicketKey },
    /// Someone wrote to an agent in chat. With no `origin` there is no thread to answer in.
    #[serde(rename = "chat.message")]
    ChatMessage {
        conversation: ConversationId,
        addressed: Handle,
        body: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        origin: Option<Origin>,
    },
    /// An agent has new mail.
    #[serde(rename = "mail.received")]
    MailReceived { conversation: ConversationId, to: Handle, body: String },
    /// An entry of `schedules:` came due.
    #[serde(rename = "schedule.due")]
    ScheduleDue { schedule: ScheduleId },
    /// The sweep of the board found tickets that look forgotten.
    #[serde(rename = "board.stale")]
    BoardStale { tickets: Vec<(TicketKey, Staleness)> },
    /// An agent, the actor, accepted a round on a ticket or on one of its pull requests.
    #[serde(rename = "agent.started")]
    AgentStarted { round: Round },
    /// An agent, the actor, ended a round; or the scheduler blocked its item, or called off one that held a ticket.
    #[serde(rename = "agent.handed_back")]
    AgentHandedBack { round: Round, ending: Ending },
    /// An agent with nothing to do has this ready ticket.
    #[serde(rename = "agent.idle")]
    AgentIdle { person: Handle, ticket: TicketKey },
}

/// The round that an event is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Round {
    /// Its work item.
    pub item: ItemId,
    /// Why the agent was woken.
    pub kind: WorkKind,
    /// What the item is about.
    pub subject: Subject,
    /// The item's ticket.
    pub ticket: Option<TicketKey>,
    /// Whether the work was asked for in chat.
    #[serde(default)]
    pub from_chat: bool,
    /// Whether someone took the ticket away, or set it aside, after the agent was woken.
    #[serde(default)]
    pub overruled: bool,
}

/// How a round ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    /// What the office takes it as, which may not be what the agent said.
    pub status: HandBackStatus,
    /// The agent's last message, or why the scheduler blocked the item.
    pub summary: String,
    /// The ticket as the round found it.
    pub before: Option<Standing>,
    /// The item's other tickets: those that it filed, and those of the pull requests that it opened.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<TicketKey>,
    /// The work in flight that the ticket waits on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waiting_on: Vec<Subject>,
}

impl Ending {
    /// An ending that takes in no other ticket and waits on nothing.
    pub fn new(status: HandBackStatus, summary: String, before: Option<Standing>) -> Self {
        Self { status, summary, before, others: Vec::new(), waiting_on: Vec::new() }
    }
}

words! {
    /// Why a ticket looks forgotten.
    pub enum Staleness {
        /// It is in review, but each of its pull requests is merged or closed.
        NothingToReview = "nothing_to_review",
        /// It is blocked, but each of its blockers is closed.
        NoBlockerLeft = "no_blocker_left",
        /// It is active, but nobody is on it.
        NobodyOnIt = "nobody_on_it",
        /// Each of its sub-tickets is closed.
        SubticketsClosed = "subtickets_closed",
    }
}

impl Staleness {
    /// The reason, as the rest of a sentence that starts with the ticket.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::NothingToReview => "is in review, but each of its pull requests is merged or closed",
            Self::NoBlockerLeft => "is blocked, but each of its blockers is closed",
            Self::NobodyOnIt => "is active, but nobody is on it",
            Self::SubticketsClosed => "is open, but each of its sub-tickets is closed",
        }
    }
}

macro_rules! same_variant {
    ($happening:expr; $($variant:ident)+) => {
        match $happening {
            $(Happening::$variant { .. } => EventType::$variant,)+
        }
    };
}

impl Happening {
    /// A move between two statuses that need no names of the tracker's.
    pub fn moved(ticket: TicketKey, from: Status, to: Status) -> Self {
        Self::TicketMoved { ticket, from, to, from_name: None, to_name: None }
    }

    /// Its type.
    pub fn event_type(&self) -> EventType {
        same_variant!(self;
            TicketCreated TicketAssigned TicketMoved TicketCommented TicketEdited TicketClosed TicketUnblocked
            TicketBlockMaybeResolved PrOpened PrChanged PrMerged PrClosed PrReviewSubmitted PrComment PrLinked
            PrConflicted PrBehindBase PrBaseMerged PrCiFailed PrCiPassed PrMergeChecksPassed PrMergeChecksFailed
            DocCommented DocLinked ChatMessage MailReceived ScheduleDue BoardStale AgentStarted AgentHandedBack
            AgentIdle)
    }

    /// What it is about.
    pub fn subject(&self) -> Subject {
        match self {
            Self::TicketCreated { ticket }
            | Self::TicketAssigned { ticket, .. }
            | Self::TicketMoved { ticket, .. }
            | Self::TicketCommented { ticket, .. }
            | Self::TicketEdited { ticket }
            | Self::TicketClosed { ticket, .. }
            | Self::TicketUnblocked { ticket, .. }
            | Self::TicketBlockMaybeResolved { ticket, .. }
            | Self::AgentIdle { ticket, .. } => Subject::Ticket(ticket.clone()),
            Self::PrOpened { pr }
            | Self::PrChanged { pr }
            | Self::PrMerged { pr }
            | Self::PrClosed { pr }
            | Self::PrReviewSubmitted { pr, .. }
            | Self::PrComment { pr, .. }
            | Self::PrLinked { pr }
            | Self::PrConflicted { pr }
            | Self::PrBehindBase { pr }
            | Self::PrBaseMerged { pr, .. }
            | Self::PrCiFailed { pr, .. }
            | Self::PrCiPassed { pr }
            | Self::PrMergeChecksPassed { pr, .. }
            | Self::PrMergeChecksFailed { pr, .. } => Subject::Pr(pr.clone()),
            Self::DocCommented { doc, .. } | Self::DocLinked { doc, .. } => Subject::Doc(doc.clone()),
            Self::ChatMessage { conversation, .. } | Self::MailReceived { conversation, .. } => {
                Subject::Conversation(conversation.clone())
            }
            Self::ScheduleDue { schedule } => Subject::Schedule(schedule.clone()),
            Self::BoardStale { .. } => Subject::Board,
            Self::AgentStarted { round } | Self::AgentHandedBack { round, .. } => round.subject.clone(),
        }
    }

    /// Whether it only tells the office to read something again.
    pub fn is_only_a_cue(&self) -> bool {
        self.event_type().is_only_a_cue()
    }

    /// The round that it is about.
    pub fn round(&self) -> Option<&Round> {
        match self {
            Self::AgentStarted { round } | Self::AgentHandedBack { round, .. } => Some(round),
            _ => None,
        }
    }

    /// What someone wrote with it.
    pub fn body(&self) -> Option<&str> {
        match self {
            Self::TicketCommented { body, .. }
            | Self::PrReviewSubmitted { body, .. }
            | Self::PrComment { body, .. }
            | Self::DocCommented { body, .. }
            | Self::ChatMessage { body, .. }
            | Self::MailReceived { body, .. } => Some(body),
            Self::AgentHandedBack { ending, .. } => Some(&ending.summary),
            _ => None,
        }
    }

    /// Who closed the ticket that it follows from, if that is known.
    pub fn closed_by(&self) -> Option<&Actor> {
        match self {
            Self::TicketClosed { closed_by, .. } | Self::TicketUnblocked { closed_by, .. } => closed_by.as_ref(),
            _ => None,
        }
    }
}
