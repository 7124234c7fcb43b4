//! The coding runtime: what turns a prompt into tool calls.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{Handle, ModelName, SessionId};
use outstaff_core::permissions::{ToolCall, Verdict};
use outstaff_core::scheduler::Setback;
use outstaff_core::verbs::{Answer, VerbSpec};
use outstaff_core::work::{ModelUsage, TranscriptEntry, UsageWindow, WorkKind};

use crate::{PortResult, ProcessGroup, Stop};

/// A coding runtime, for one person. An adapter checks that it is installed and has a credential when it is made,
/// not in the middle of a round.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait Runtime: Send + Sync {
    /// Starts or resumes a session for one round. `NotFound` means that the session to resume is lost.
    async fn open(&self, spec: SessionSpec, host: Arc<dyn RoundHost>) -> PortResult<Box<dyn Session>>;

    /// How much of the subscription is used, if that can be known without calling a model. Empty means unknown.
    async fn probe_usage(&self) -> PortResult<Vec<UsageWindow>>;
}

/// What a round runs with.
#[derive(Clone, Debug)]
pub struct SessionSpec {
    /// Whose round it is.
    pub person: Handle,
    /// Why they were woken.
    pub kind: WorkKind,
    /// The item's title.
    pub title: String,
    /// The model.
    pub model: ModelName,
    /// The session to resume.
    pub resume: Option<SessionId>,
    /// Who the agent is, to be added to the runtime's system prompt. The same bytes in every round.
    pub identity: String,
    /// The tools to offer besides the runtime's own.
    pub tools: Vec<Tool>,
    /// The runtime's working directory, with the rendered files.
    pub work_dir: PathBuf,
    /// Where the round's commands belong: the item's worktree, or its scratch directory when it has none.
    pub item_dir: PathBuf,
    /// Other directories that the round works in.
    pub other_dirs: Vec<PathBuf>,
    /// A directory that is the round's alone and goes with it, for the runtime's own files.
    pub temp_dir: PathBuf,
    /// The whole environment of the round's commands, with `HOME` the agent's home.
    pub env: BTreeMap<OsString, OsString>,
}

/// A verb, or a tool of one of the team's `mcp_servers`, as a model's tool.
#[derive(Clone, Debug)]
pub struct Tool {
    /// Its tool name.
    pub name: String,
    /// What it does.
    pub about: String,
    /// The JSON Schema of its options.
    pub schema: serde_json::Value,
    /// What a call of it is to the policy.
    pub call: ToolCall,
}

impl From<&VerbSpec> for Tool {
    fn from(verb: &VerbSpec) -> Self {
        let (name, about) = (verb.name.to_owned(), verb.about.to_owned());
        Self { call: ToolCall::Verb(name.clone()), name, about, schema: verb.schema() }
    }
}

/// What a runtime may ask of the agent during a round.
#[async_trait]
pub trait RoundHost: Send + Sync {
    /// Judges a tool call. The runtime asks before every one, and runs none without an `Allow`.
    fn judge(&self, call: &ToolCall) -> Verdict;

    /// Runs one of the round's tools, or any other verb, as the agent.
    async fn run_verb(&self, name: &str, options: serde_json::Value) -> Result<Answer, Failure>;

    /// Takes note of what the runtime reports.
    fn report(&self, event: RuntimeEvent);

    /// The next message that a human has sent the round, worded for the model. Safe to cancel. What it returns counts
    /// as heard, so ask only when it can be passed on. A message that is never asked for goes to the next round.
    async fn next_message(&self) -> String {
        std::future::pending().await
    }

    /// Where the runtime starts its processes. The agent ends the group with the round.
    fn processes(&self) -> &dyn ProcessGroup;
}

/// What a runtime reports while it runs.
#[derive(Clone, Debug, PartialEq)]
pub enum RuntimeEvent {
    /// The session has an id that a later round can resume, and runs on this model if the runtime says which.
    Session(SessionId, Option<ModelName>),
    /// A step of the round.
    Step(TranscriptEntry),
    /// How much of the subscription is used.
    Windows(Vec<UsageWindow>),
    /// What the turn under way has used so far, so that a budget can stop it. It replaces the turn's earlier reports,
    /// and is replaced by its [`TurnResult::usage`] unless that is empty.
    Spent(Vec<ModelUsage>),
}

/// A conversation with a runtime.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait Session: Send {
    /// Sends a prompt and returns when the runtime has finished with it, or soon after `stop` is raised. A runtime
    /// that has no gentler way to stop its work ends the round's process group.
    async fn turn(&mut self, turn: Turn, stop: Stop) -> TurnResult;

    /// Lets the runtime save the session and exit.
    async fn close(&mut self);
}

/// One prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Turn {
    /// What it is for.
    pub purpose: TurnPurpose,
    /// Its text, which the runtime must pass on as it is, expanding nothing.
    pub prompt: String,
}

/// What a turn is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnPurpose {
    /// The round's work.
    Work,
    /// The one reminder that there is nothing to review.
    Reminder,
    /// Asks for the journal entry. The host denies every tool call.
    Journal,
}

/// How a turn went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TurnResult {
    /// How it ended.
    pub end: TurnEnd,
    /// The last thing that the model said, perhaps nothing.
    pub message: String,
    /// What this turn alone used.
    pub usage: Vec<ModelUsage>,
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TurnEnd {
    /// The model finished.
    Finished,
    /// It was stopped.
    Interrupted,
    /// The runtime or the model's service failed, for this reason.
    Failed(String),
    /// The runtime can work on no item for now, for this reason.
    SetBack(Setback, String),
}
