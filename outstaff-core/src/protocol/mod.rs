//! The messages between the office and its agents. `docs/protocol.md` describes the exchange.

mod offer;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use offer::{
    CurrentWork, DocBrief, FailedCheck, MergeContext, NearbyPr, Offer, OfferContext, PrBrief, PrRelation, RefRole,
    ReviewDecision, ThreadBrief, TicketBrief, WakeContext,
};

use crate::act::{Act, ActResult};
use crate::chat::{ChatMessage, Filed, RequestKey, Target};
use crate::doctor::Check;
use crate::failure::Failure;
use crate::ids::{
    ActId, AdapterName, CommentId, Cursor, DocId, Handle, ItemId, Login, ModelName, OnceKey, QuestionId, RunId,
    SessionId, Subject, TicketKey,
};
use crate::notes::NotesChange;
use crate::office::ItemView;
use crate::recall::{Moment, RecallQuery};
use crate::scheduler::{Placement, Setback};
use crate::team::Team;
use crate::ticket::Ticket;
use crate::vault::{Publication, Published};
use crate::work::{Feedback, HandBackStatus, ModelUsage, TranscriptEntry, UsageWindow, WorkKind};

/// The version that both sides must speak.
pub const VERSION: u32 = 1;

/// The most bytes that one frame may have on the wire.
pub const FRAME_LIMIT: usize = 1 << 20;

/// After this many heartbeats' time without a word from the other side, a connection counts as lost.
pub const SILENT_BEATS: u32 = 3;

/// The most characters of a round's final message, so that it fits a frame however JSON spells it.
pub(crate) const SUMMARY_LIMIT: usize = 100_000;

/// One message: `{id, replyTo, type, payload}`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame<M> {
    /// Chosen by the sender, and unique on the connection.
    pub id: FrameId,
    /// The frame that this one answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<FrameId>,
    /// Its `type` and `payload`.
    #[serde(flatten)]
    pub message: M,
}

names! {
    /// A frame's id.
    FrameId;
}

/// The secret that an agent proves who it is with. It never shows in `Debug`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AgentToken(pub String);

impl fmt::Debug for AgentToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AgentToken(…)")
    }
}

/// What an agent sends. Each is answered, once it is committed, with `ok`, `error` or the reply
/// that it names. Each can safely be sent again after a lost connection.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum AgentMessage {
    /// The first frame of a connection, answered with `welcome`.
    Hello { person: Handle, token: AgentToken, version: u32 },
    /// The agent is alive, and so are these runs.
    Heartbeat { runs: Vec<RunId> },
    /// Takes an offer, naming what will run it. Answered with `accepted`, or with `error` if the offer was withdrawn.
    Accept { run: RunId, runtime: AdapterName, model: ModelName },
    /// Gives back a run that this process is not running, to be offered again. Nothing is counted against it.
    Decline { run: RunId },
    /// The runtime's session for the item, and the model that it really runs.
    Session { run: RunId, session_id: SessionId, model: Option<ModelName> },
    /// A line on how the round is going, for the journal.
    Progress { run: RunId, text: String },
    /// A note for the item's journal.
    Journal { item: ItemId, text: String },
    /// Steps of the round, for its transcript and for those who watch it. They are numbered from `first`, so that a
    /// repeat shows.
    Transcript {
        run: RunId,
        #[serde(default)]
        first: u64,
        entries: Vec<TranscriptEntry>,
    },
    /// The round filed a ticket, opened a pull request or wrote a document.
    WorkCreated { run: RunId, subject: Subject },
    /// The runtime has been given the message of a `tell`, whose `comment` this is.
    Heard { run: RunId, message: CommentId },
    /// Ends a run.
    Handback(HandBack),
    /// Ends a run that failed.
    Fail { run: RunId, error: String, usage: Vec<ModelUsage> },
    /// Ends a run whose runtime cannot work on any item for now. Nothing is counted against it.
    SetBack { run: RunId, setback: Setback, reason: String, on_fallback: bool, usage: Vec<ModelUsage> },
    /// All that the run has used so far. The reports are numbered from 1, and each replaces those before it.
    Spent { run: RunId, number: u32, usage: Vec<ModelUsage> },
    /// Answers an act.
    ActResult(ActResult),
    /// How much of the model subscription is used.
    Usage { windows: Vec<UsageWindow> },
    /// The agent's own checks, in place of its earlier ones.
    DoctorReport { checks: Vec<Check> },
    /// Something happened to the agent's notes, which are on this page if the knowledge base keeps them.
    NotesChanged { change: NotesChange, page: Option<DocId> },
    /// Asks the office to make its vault, or to check its protected files there, and says which of them it had to put
    /// right in its checkout. Answered once that is done or has failed.
    TendVault { restored: Vec<String> },
    /// Part of the file of the next `publish`, in Base64. It is not answered, and is lost with the connection.
    ArtifactPiece { offset: usize, content: String },
    /// Asks for an artifact to be committed to its vault. Answered with `published`.
    Publish(Publication),
    /// Asks where these items stand. Answered with `work_states`.
    WorkStatus { items: Vec<ItemId> },
    /// Asks for its own open items. Answered with `work_items`.
    WorkList {},
    /// Moves one of its own queued items.
    WorkMove { item: ItemId, to: Placement },
    /// As `work_created`, for a document that is for this ticket and not for the item's.
    DocCreated { run: RunId, doc: DocId, ticket: TicketKey },
    /// A trusted human wrote this to the agent. The same message again starts nothing more.
    ChatMessage(Box<ChatMessage>),
    /// Every message before this place in its inbox has been sent.
    ChatCursor { cursor: Cursor },
    /// Asks whether a chat session has filed a request, before a ticket is created for it. Like the next four, it is
    /// answered with `work_link_result`.
    WorkCheck { run: RunId, request: RequestKey },
    /// The session filed this ticket as its agent's own work, which is now queued.
    WorkLink { run: RunId, request: RequestKey, ticket: Box<Ticket>, say: Option<String> },
    /// The session filed this ticket for someone else, or for later.
    WorkFileFor { run: RunId, request: RequestKey, ticket: Box<Ticket> },
    /// The session queues work that has no ticket.
    WorkQueue { run: RunId, title: String, body: String, say: Option<String> },
    /// The session adds its request to work of its agent's.
    WorkAttach { run: RunId, target: Target, confirmed: bool, say: Option<String> },
    /// The session is about to give a ticket to this account.
    Assigning { run: RunId, ticket: Box<Ticket>, to: Login },
    /// Answers one of `reports`.
    ReportPosted(ActResult),
    /// Asks a teammate, by handle or role. Answered with `asked`.
    Ask { run: RunId, key: OnceKey, to: String, question: String },
    /// Answers a question. Answered with `asked`, which names the asker.
    QuestionAnswer { id: QuestionId, answer: String },
    /// Asks who is at what. Answered with `roster`.
    Roster {},
    /// Searches its own history. Answered with `recalled`.
    Recall(RecallQuery),
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HandBack {
    /// The run.
    pub run: RunId,
    /// How it ended.
    pub status: HandBackStatus,
    /// The round's last message.
    pub summary: String,
    /// The links in that message.
    #[serde(default)]
    pub links: Vec<String>,
    /// What there is to review, when it is done.
    #[serde(default)]
    pub to_review: Vec<Subject>,
    /// The round's journal entry. It travels with the hand-back, so that neither is stored without the other.
    #[serde(default)]
    pub journal: Option<String>,
    /// What this run used, apart from earlier runs of its session.
    #[serde(default)]
    pub usage: Vec<ModelUsage>,
}

/// What the office sends.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum OfficeMessage {
    /// Answers `hello`.
    Welcome(Welcome),
    /// Work to do. It is sent again until it is accepted.
    Offer(Box<Offer>),
    /// Answers `accept`. The round starts once the agent has made these acts, which were sent before this frame.
    Accepted { acts: Vec<ActId> },
    /// Changes to make. It is sent again until it is answered.
    Act(Act),
    /// Interrupt this run, keep its work, and hand it back as `interrupted`.
    Stop { run: RunId, reason: String },
    /// A human's message for this run. It is sent again on each connection until `heard` names it.
    Tell { run: RunId, message: Feedback },
    /// Make your checks, and send `doctor_report`.
    Doctor {},
    /// Answers `work_status`, in the order asked.
    WorkStates { states: Vec<(ItemId, WorkState)> },
    /// Answers `work_list`, in the order in which they run, with at most the first 200.
    WorkItems { items: Vec<ItemView> },
    /// Answers `publish`.
    Published(Box<Published>),
    /// Replies to post in chat. Each is sent again until it is answered with `report_posted`.
    Reports { reports: Vec<Act> },
    /// What a request is filed as, if it is.
    WorkLinkResult { filed: Option<Filed> },
    /// A question, and the teammate at its other end.
    Asked { id: QuestionId, to: Handle },
    /// Answers `roster`, in the team file's order.
    Roster { people: Vec<Presence> },
    /// Answers `recall`, newest first, each with an excerpt for its text.
    Recalled { moments: Vec<Moment> },
    /// Another connection took this person's place. The agent ends, and does not reconnect.
    Replaced {},
    /// The message was taken in.
    Ok {},
    /// The message was refused.
    Error(Failure),
}

impl OfficeMessage {
    /// The message that carries an entry of the outbox.
    pub(crate) fn carrying(act: Act) -> Self {
        if act.is_report() { Self::Reports { reports: vec![act] } } else { Self::Act(act) }
    }
}

/// What an agent is at, as its teammates see it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Presence {
    /// The agent.
    pub handle: Handle,
    /// Whether it, or the whole team, is paused.
    pub paused: bool,
    /// The kind of the work item that it runs.
    pub running: Option<WorkKind>,
    /// What that is about, unless it is a conversation.
    pub subject: Option<Subject>,
    /// How many items it has queued.
    pub queued: usize,
}

/// What an agent needs to know when it connects.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Welcome {
    /// The team.
    pub team: Arc<Team>,
    /// How often to send a heartbeat. Three times this long in silence ends the connection.
    pub heartbeat_seconds: u64,
    /// The runs that it accepted and has not ended. It declines those that it is not running.
    pub resume: Vec<RunId>,
    /// The first of the acts that it has not answered, in order. The rest follow as messages, and so do its reports.
    pub acts: Vec<Act>,
    /// Where it left off reading its chat messages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chat_cursor: Option<Cursor>,
}

words! {
    /// Whether an agent still needs what it keeps on disk for an item.
    pub enum WorkState {
        /// The item is queued, active, waiting or blocked.
        Open = "open",
        /// It is finished.
        Done = "done",
        /// It was canceled.
        Canceled = "canceled",
        /// The office has no such item.
        Unknown = "unknown",
        /// It is someone else's.
        NotYours = "not_yours",
    }
}
