//! The names of things.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

names! {
    /// An agent's short name in the team file, such as `sam`.
    Handle;
    /// A role, such as `developer`.
    RoleId;
    /// A repository's name in the team file.
    RepoName;
    /// A ticket's key, such as `ACME-12`.
    TicketKey;
    /// A label on a ticket.
    Label;
    /// A milestone in the tracker.
    MilestoneId;
    /// A branch, without `refs/heads/`.
    Branch;
    /// A commit's full hexadecimal id.
    CommitId;
    /// A comment on a ticket, pull request or document.
    CommentId;
    /// A review of a pull request.
    ReviewId;
    /// A thread of inline review comments.
    ThreadId;
    /// A file attached to a ticket.
    AttachmentId;
    /// A page in the knowledge base.
    DocId;
    /// A chat channel or direct conversation.
    ChannelId;
    /// A chat message.
    MessageId;
    /// A chat thread, a mail thread or a question between agents.
    ConversationId;
    /// An entry of `schedules:` in the team file.
    ScheduleId;
    /// An event, as `<source>:<the source's own id>`.
    EventId;
    /// An act, as `<event id>:<policy>`.
    ActId;
    /// A policy, such as `assigned_to_assignee`.
    PolicyId;
    /// A runtime's conversation, which a later round can resume.
    SessionId;
    /// An adapter, such as `local`.
    AdapterName;
    /// A model, by its alias or its full id.
    ModelName;
    /// A position in a source's feed. Only the adapter that made it can read it.
    Cursor;
    /// Marks a write, so that repeating it after a crash or a lost reply changes nothing.
    OnceKey;
}

/// An account on a code host, tracker or chat service. Logins that differ only in ASCII case are equal.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Login(smol_str::SmolStr);

name_methods!(Login);

impl Login {
    fn folded(&self) -> impl Iterator<Item = u8> {
        self.0.bytes().map(|byte| byte.to_ascii_lowercase())
    }
}

impl PartialEq for Login {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl Eq for Login {}

impl Hash for Login {
    fn hash<H: Hasher>(&self, state: &mut H) {
        smol_str::StrExt::to_ascii_lowercase_smolstr(self.as_str()).hash(state);
    }
}

impl Ord for Login {
    fn cmp(&self, other: &Self) -> Ordering {
        self.folded().cmp(other.folded())
    }
}

impl PartialOrd for Login {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Text that does not have the shape of the id that was expected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{found}` does not look like `{example}`")]
pub struct MalformedId {
    found: String,
    example: &'static str,
}

/// A pull request, written `shop#4`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PrId {
    /// The repository that it belongs to.
    pub repo: RepoName,
    /// Its number there.
    pub number: u64,
}

serde_as_text!(PrId);

impl fmt::Display for PrId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.repo, self.number)
    }
}

impl FromStr for PrId {
    type Err = MalformedId;

    fn from_str(text: &str) -> Result<Self, MalformedId> {
        text.rsplit_once('#')
            .filter(|(repo, _)| !repo.is_empty())
            .and_then(|(repo, number)| Some(Self { repo: repo.into(), number: number.parse().ok()? }))
            .ok_or_else(|| MalformedId { found: text.to_owned(), example: "shop#4" })
    }
}

/// A work item, written `w12`. The office numbers them in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId(pub u64);

serde_as_text!(ItemId);

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "w{}", self.0)
    }
}

impl FromStr for ItemId {
    type Err = MalformedId;

    fn from_str(text: &str) -> Result<Self, MalformedId> {
        text.strip_prefix('w')
            .and_then(|number| number.parse().ok())
            .map(Self)
            .ok_or_else(|| MalformedId { found: text.to_owned(), example: "w12" })
    }
}

/// A question between agents, written `q12`: the number is that of the item that answers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct QuestionId(pub ItemId);

serde_as_text!(QuestionId);

impl fmt::Display for QuestionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "q{}", self.0.0)
    }
}

impl FromStr for QuestionId {
    type Err = MalformedId;

    fn from_str(text: &str) -> Result<Self, MalformedId> {
        let number = text.strip_prefix('q').and_then(|number| number.parse().ok());
        number.map(ItemId).map(Self).ok_or_else(|| MalformedId { found: text.to_owned(), example: "q12" })
    }
}

/// One run of a work item, written `w12.1`. A message about any but the item's latest run is out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId {
    /// The item.
    pub item: ItemId,
    /// Which of its runs this is, from 1.
    pub number: u32,
}

serde_as_text!(RunId);

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.item, self.number)
    }
}

impl FromStr for RunId {
    type Err = MalformedId;

    fn from_str(text: &str) -> Result<Self, MalformedId> {
        text.split_once('.')
            .and_then(|(item, number)| Some(Self { item: item.parse().ok()?, number: number.parse().ok()? }))
            .ok_or_else(|| MalformedId { found: text.to_owned(), example: "w12.1" })
    }
}

/// What an event or a work item is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// A ticket.
    Ticket(TicketKey),
    /// A pull request.
    Pr(PrId),
    /// A document.
    Doc(DocId),
    /// A conversation in chat or mail.
    Conversation(ConversationId),
    /// A schedule.
    Schedule(ScheduleId),
    /// The tracker's board as a whole.
    Board,
}

impl Subject {
    /// The ticket, when the subject is one.
    pub fn ticket(&self) -> Option<&TicketKey> {
        if let Self::Ticket(key) = self { Some(key) } else { None }
    }

    /// The pull request, when the subject is one.
    pub fn pr(&self) -> Option<&PrId> {
        if let Self::Pr(id) = self { Some(id) } else { None }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ticket(key) => key.fmt(f),
            Self::Pr(id) => id.fmt(f),
            Self::Doc(id) => write!(f, "doc:{id}"),
            Self::Conversation(id) => write!(f, "conversation:{id}"),
            Self::Schedule(id) => write!(f, "schedule:{id}"),
            Self::Board => f.write_str("board"),
        }
    }
}
