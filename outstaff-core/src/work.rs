//! The vocabulary of work items that the office and its agents share.

use serde::{Deserialize, Serialize};

use crate::ids::{CommentId, Handle, Login, ModelName, Subject, ThreadId};
use crate::pull_request::Place;
use crate::time::Timestamp;

words! {
    /// Why an agent was woken, which decides how its round is briefed and may end.
    pub enum WorkKind {
        /// A ticket was given to it.
        Assigned = "assigned",
        /// Work that was asked for in chat, on a team with no tracker.
        Request = "request",
        /// A chat message.
        Chat = "chat",
        /// A teammate's question.
        Question = "question",
        /// It was mentioned on a ticket.
        Asked = "asked",
        /// A comment on its ticket.
        TicketComment = "ticket_comment",
        /// A review of, or a comment on, its open pull request.
        ReviewFeedback = "review_feedback",
        /// A comment on its merged pull request.
        MergedFeedback = "merged_feedback",
        /// Its pull request must be brought up to date with its base.
        Rebase = "rebase",
        /// The checks on its pull request failed.
        CiFailed = "ci_failed",
        /// Its pull request is ready to be merged.
        Merge = "merge",
        /// The checks failed after its pull request was merged.
        MergeChecksFailed = "merge_checks_failed",
        /// A teammate's pull request is to be reviewed.
        Review = "review",
        /// A comment on its document.
        DocFeedback = "doc_feedback",
        /// A teammate is blocked, and it is the PM.
        Unblock = "unblock",
        /// What blocked its ticket has closed.
        Unblocked = "unblocked",
        /// Every ticket of a milestone has closed, and it is the PM.
        Milestone = "milestone",
        /// The board has tickets that look stale, and it is the PM.
        Reconcile = "reconcile",
        /// Its ticket was closed while it worked on it.
        TicketClosed = "ticket_closed",
        /// A schedule came due.
        Scheduled = "scheduled",
        /// It has mail.
        Mail = "mail",
    }
}

impl WorkKind {
    /// Whether a round of this kind may end with nothing for anyone to look at.
    pub fn may_end_silent(self) -> bool {
        !matches!(self, Self::Assigned | Self::Request)
    }

    /// Whether the start of such a round gives the ticket to the agent and makes it active.
    pub fn takes_ticket(self) -> bool {
        use WorkKind::*;
        matches!(self, Assigned | Unblocked | ReviewFeedback | TicketComment | Rebase | CiFailed | MergeChecksFailed)
    }

    /// Whether the end of such a round may move its ticket.
    pub(crate) fn hands_ticket_back(self) -> bool {
        use WorkKind::*;
        !matches!(self, Chat | Question | Review | Unblock | Milestone | Reconcile | TicketClosed)
    }
}

words! {
    /// Who or what set a work item off.
    pub enum Trigger {
        /// A trusted human.
        Human = "human",
        /// A teammate.
        Agent = "agent",
        /// The office, or a check.
        Automation = "automation",
        /// A schedule.
        Scheduled = "scheduled",
    }
}

words! {
    /// Where a work item stands.
    pub enum ItemStatus {
        /// In its person's queue.
        Queued = "queued",
        /// Being run.
        Active = "active",
        /// Waits for the answer to a question.
        Waiting = "waiting",
        /// Cannot go on without a human.
        Blocked = "blocked",
        /// Finished.
        Done = "done",
        /// No longer wanted.
        Canceled = "canceled",
    }
}

impl ItemStatus {
    /// Done or canceled.
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Canceled)
    }
}

words! {
    /// How an agent ends a round.
    pub enum HandBackStatus {
        /// There is a result to review.
        Done = "done",
        /// It needs something from someone.
        Blocked = "blocked",
        /// Nothing was needed, so nothing is handed on.
        Silent = "silent",
        /// It asked a teammate and waits for the answer.
        Waiting = "waiting",
        /// The round was cut short, by a shutdown or a stop.
        Interrupted = "interrupted",
    }
}

words! {
    /// Where a piece of feedback was given.
    pub enum FeedbackKind {
        /// The summary of a review that asks for changes.
        ChangesRequested = "changes_requested",
        /// The summary of any other review.
        Review = "review",
        /// A comment on a line.
        InlineComment = "inline_comment",
        /// A comment on a pull request's conversation.
        PrComment = "pr_comment",
        /// A comment on a ticket.
        TicketComment = "ticket_comment",
        /// A comment on a document.
        DocComment = "doc_comment",
        /// A check that failed.
        Check = "check",
        /// A chat message.
        Chat = "chat",
        /// A mail, or a reply to one.
        Mail = "mail",
        /// What a teammate said when it handed its work back.
        HandBack = "hand_back",
        /// The one request of a chat message that the item is for, in the agent's own words.
        Request = "request",
        /// A teammate's question.
        Question = "question",
        /// A teammate's answer.
        Answer = "answer",
        /// A human's message to the work item itself.
        Message = "message",
    }
}

/// Words that a round was woken to respond to. They are other people's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feedback {
    /// Where it was given.
    pub kind: FeedbackKind,
    /// What it is on.
    pub on: Subject,
    /// Who gave it, if anyone did.
    pub author: Option<Login>,
    /// What it says.
    pub body: String,
    /// The comment, for a reaction; or what tells one message from another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<CommentId>,
    /// The review thread, for a reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<ThreadId>,
    /// The line that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

impl Feedback {
    /// Words that are no comment, and in no review thread.
    pub fn new(kind: FeedbackKind, on: Subject, author: Option<Login>, body: &str) -> Self {
        Self { kind, on, author, body: body.to_owned(), comment: None, thread: None, place: None }
    }
}

words! {
    /// What a journal entry is.
    pub enum JournalKind {
        /// What the office asks of the round. Only these entries are instructions.
        Instruction = "instruction",
        /// Something that the office recorded about the item.
        Office = "office",
        /// What the agent said while it worked.
        Progress = "progress",
        /// What the agent wrote down for later rounds.
        Entry = "entry",
        /// A teammate's question or answer. A round gets these as feedback.
        Exchange = "exchange",
        /// The summary of a hand-back.
        HandBack = "hand_back",
    }
}

/// A line in a work item's history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JournalEntry {
    /// When it was written.
    pub at: Timestamp,
    /// What it is.
    pub kind: JournalKind,
    /// The teammate whose words it holds, if it is an exchange.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<Handle>,
    /// What it says.
    pub text: String,
}

/// A step of a round.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum TranscriptEntry {
    /// The model was given a prompt. A long one comes in several pieces.
    Asked { text: String },
    /// It was given a message that this human sent to the item.
    Told { by: String, text: String },
    /// The model said something.
    Said { text: String },
    /// It called a tool. `input` is the gist: the command line, the path or the verb's options.
    Called { tool: String, input: String },
    /// The call ended, with the end of its output.
    Returned { ok: bool, output: String },
    /// The permission policy refused the call.
    Denied { rule: String, reason: String },
}

/// What one model used in one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelUsage {
    /// The model.
    pub model: ModelName,
    /// Tokens read, apart from the cache.
    pub input_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
    /// Tokens read from the cache.
    pub cache_read_tokens: u64,
    /// Tokens put in the cache.
    pub cache_creation_tokens: u64,
    /// The cost at list prices, in millionths of a US dollar; `None` when the price is not known.
    pub cost_micro_usd: Option<u64>,
}

/// How much of a subscription's limit is used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UsageWindow {
    /// The window, such as `five_hour`.
    pub name: String,
    /// From 0 to 1.
    pub utilization: f64,
    /// When it starts afresh.
    pub resets_at: Option<Timestamp>,
}
