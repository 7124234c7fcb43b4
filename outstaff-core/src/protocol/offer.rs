//! A work item as it is offered, with what the office knows about it.
//!
//! Titles, descriptions, comments, feedback and logs in here are other people's text. A prompt quotes them as data.

use serde::{Deserialize, Serialize};

use crate::chat::{Origin, Written};
use crate::ids::{ConversationId, DocId, Handle, Login, PrId, QuestionId, RunId, SessionId, Subject, TicketKey};
use crate::office::ItemView;
use crate::pull_request::{Check, Place, PullRequest, ReviewThread};
use crate::ticket::{Comment, Ticket, TicketDetail};
use crate::work::{Feedback, JournalEntry, Trigger, WorkKind};

/// A round to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    /// The item, and which of its runs this will be.
    pub run: RunId,
    /// Why the agent was woken.
    pub kind: WorkKind,
    /// Who or what woke it.
    pub trigger: Trigger,
    /// The title of its subject.
    pub title: String,
    /// What it is about.
    pub subject: Subject,
    /// The subject if it is a ticket, or else the subject's ticket.
    pub ticket: Option<TicketKey>,
    /// The runtime session to resume.
    pub session_id: Option<SessionId>,
    /// Whether the run before this one was cut short.
    pub interrupted: bool,
    /// Whether it is for the person's fallback, because their quota has run out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_fallback: bool,
    /// What the office knows.
    pub context: OfferContext,
}

/// Marks the sessions of a fallback, since neither it nor the usual runtime may resume the other's.
const OF_FALLBACK: &str = "fallback:";

impl Offer {
    /// The stored session, unless the other of the person's usual runtime and their fallback made it.
    pub fn resumable(&self) -> Option<SessionId> {
        let stored = self.session_id.as_ref()?.as_str();
        let of_fallback = stored.strip_prefix(OF_FALLBACK);
        (of_fallback.is_some() == self.on_fallback).then(|| of_fallback.unwrap_or(stored).into())
    }

    /// What to have the office store for a session that this round runs in.
    pub fn storable(&self, session: SessionId) -> SessionId {
        if self.on_fallback { format!("{OF_FALLBACK}{session}").into() } else { session }
    }

    /// The pull request that the round is about: its subject, or else the only open one of its ticket that is the
    /// agent's own.
    pub fn pr(&self) -> Option<&PrBrief> {
        let mut prs = self.context.wake.prs.iter();
        if let Subject::Pr(id) = &self.subject {
            return prs.find(|brief| brief.pr.id == *id);
        }
        let mut own = prs.filter(|brief| {
            brief.own
                && brief.pr.state == crate::pull_request::PrState::Open
                && brief.ticket.is_some()
                && brief.ticket == self.ticket
        });
        own.next().filter(|_| own.next().is_none())
    }
}

/// The history and surroundings of an item.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OfferContext {
    /// The latest of its journal, oldest first, with the office's instructions.
    pub journal: Vec<JournalEntry>,
    /// What it was woken to respond to, oldest first.
    pub feedback: Vec<Feedback>,
    /// What it is linked to.
    pub wake: WakeContext,
    /// The chat messages that asked for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub origins: Vec<Origin>,
    /// The question that it is to answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<QuestionId>,
    /// The questions that its earlier runs asked, and that are still open.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub awaits: Vec<QuestionId>,
}

/// What an item is linked to, closest first, within the limits of `pipeline.context`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct WakeContext {
    /// Its tickets.
    pub tickets: Vec<TicketBrief>,
    /// Its pull requests.
    pub prs: Vec<PrBrief>,
    /// Its documents.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub docs: Vec<DocBrief>,
    /// For a merge, what else is going on in the repository.
    pub merge: Option<MergeContext>,
    /// The checks whose failure woke it.
    pub failed_checks: Vec<FailedCheck>,
    /// The agent's own chat threads that the work came from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub threads: Vec<ThreadBrief>,
    /// For a chat session, what its agent has in hand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<CurrentWork>,
    /// Whether any text was cut short or anything left out.
    pub trimmed: bool,
}

/// A document in a wake context. The round reads its text for itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DocBrief {
    /// The document.
    pub id: DocId,
    /// Its title, unless the knowledge base could not be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Where a person reads it, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Why it is here.
    pub role: RefRole,
    /// The agent who wrote it, if one did.
    pub author: Option<Handle>,
    /// The ticket that it is for.
    pub ticket: Option<TicketKey>,
}

/// A chat thread in a wake context.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadBrief {
    /// The thread.
    pub conversation: ConversationId,
    /// The latest that humans wrote to the agent there, oldest first.
    pub messages: Vec<Written>,
    /// For a chat session, the items that were filed or attached there.
    pub work: Vec<ItemView>,
}

/// What an agent has in hand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CurrentWork {
    /// Its open work items, in the order in which they run.
    pub items: Vec<ItemView>,
    /// The open tickets that it has, or last worked on.
    pub tickets: Vec<Ticket>,
    /// Its open pull requests, each with its ticket.
    pub prs: Vec<(PullRequest, Option<TicketKey>)>,
}

words! {
    /// Why something belongs to a work item.
    pub enum RefRole {
        /// The item is about it.
        Subject = "subject",
        /// An event on it woke the item.
        Trigger = "trigger",
        /// A round of the item made it.
        Created = "created",
        /// The agent attached it.
        Attached = "attached",
        /// Feedback named it.
        Mentioned = "mentioned",
        /// It is linked to something else that belongs.
        Inferred = "inferred",
    }
}

impl RefRole {
    /// Whether it is part of the item's own work, and not merely around it.
    pub fn is_own_work(self) -> bool {
        matches!(self, Self::Subject | Self::Created | Self::Attached)
    }
}

/// A ticket in a wake context.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TicketBrief {
    /// The ticket. Its description and comments are empty when the tracker could not be read.
    #[serde(flatten)]
    pub detail: TicketDetail,
    /// Why it is here.
    pub role: RefRole,
    /// If the work is on it: what was said in reviews of its pull requests and its parent's, newest first.
    #[serde(default)]
    pub reviews: Vec<ReviewDecision>,
    /// How many older review comments were left out.
    #[serde(default)]
    pub earlier_reviews: usize,
}

/// A review comment that still binds the work, though its thread may be resolved and its pull request merged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewDecision {
    /// The pull request that it is on.
    pub pr: PrId,
    /// That pull request's ticket.
    pub ticket: TicketKey,
    /// The line that it is about.
    pub place: Place,
    /// Where a person reads its thread, if that has a page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Whether its thread is resolved.
    pub resolved: bool,
    /// The comment.
    pub comment: Comment,
}

/// A pull request in a wake context.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PrBrief {
    /// The pull request.
    #[serde(flatten)]
    pub pr: PullRequest,
    /// Why it is here.
    pub role: RefRole,
    /// Its ticket.
    pub ticket: Option<TicketKey>,
    /// Whether the agent that is offered the work opened it.
    pub own: bool,
    /// The open pull request whose branch is its base.
    #[serde(default)]
    pub stacked_on: Option<PrId>,
    /// Its unresolved threads.
    #[serde(default)]
    pub threads: Vec<ReviewThread>,
}

/// What to weigh before a merge.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MergeContext {
    /// The checks on the tip of the base.
    pub base_checks: Vec<Check>,
    /// The last merges into the base, newest first.
    pub recent_merges: Vec<NearbyPr>,
    /// The repository's other open pull requests, related ones first.
    pub open: Vec<NearbyPr>,
}

/// Another pull request in the same repository.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NearbyPr {
    /// Which one.
    pub id: PrId,
    /// Its title.
    pub title: String,
    /// Who opened it.
    pub author: Login,
    /// Whether it is a draft.
    pub draft: bool,
    /// What it has to do with the one to be merged.
    pub relation: PrRelation,
}

words! {
    /// What a pull request has to do with the one to be merged, closest first.
    pub enum PrRelation {
        /// Its base is this one's branch.
        StackedOnIt = "stacked_on_it",
        /// Its branch is this one's base.
        UnderIt = "under_it",
        /// It changes some of the same files.
        OverlappingFiles = "overlapping_files",
        /// It merges into the same branch.
        SameBase = "same_base",
        /// Nothing.
        Unrelated = "unrelated",
    }
}

/// A check that failed, with the end of its log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedCheck {
    /// The check.
    pub check: Check,
    /// The last lines of its log with secrets masked, or why there are none.
    pub log: String,
}
