//! `policies.custom`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::event::EventType;
use crate::ids::{Handle, Label, PolicyId, RoleId};
use crate::team::{Condition, Template};
use crate::ticket::Status;
use crate::work::WorkKind;
use crate::yaml::{TextOr, one_or_many};

/// A policy that the team wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CustomPolicy {
    /// Its name in traces.
    pub id: PolicyId,
    /// The events that it listens to.
    #[serde(deserialize_with = "one_or_many")]
    pub on: Vec<EventType>,
    /// What must hold; `None` for always.
    pub when: Option<Condition>,
    /// What it proposes.
    #[serde(deserialize_with = "one_or_many")]
    pub then: Vec<Action>,
    /// Why, for the trace.
    pub reason: Option<String>,
}

/// What a team's own policy proposes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// A round for an agent.
    Wake(WakeAction),
    /// Changes to the event's ticket, which an agent makes with no model.
    Act(ActAction),
    /// Nothing, with a reason on the trace.
    Drop(DropAction),
    /// That other policies' wakes do not happen.
    Suppress(SuppressAction),
}

/// A round for an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WakeAction {
    /// The agent.
    pub person: Who,
    /// The kind of round; `asked`, which leaves the ticket as it is, unless it is given.
    #[serde(default = "asked")]
    pub kind: WorkKind,
    /// What it is asked to do.
    pub instruction: Option<Template>,
}

fn asked() -> WorkKind {
    WorkKind::Asked
}

/// Changes to the event's ticket.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActAction {
    /// The agent who makes them.
    pub r#as: Who,
    /// The status to move it to.
    pub r#move: Option<Status>,
    /// Who gets it. A name here may also be a human's tracker identity.
    pub assign: Option<Who>,
    /// A comment to leave.
    pub comment: Option<Template>,
    /// Labels to add.
    #[serde(default, deserialize_with = "one_or_many")]
    pub add_label: Vec<Label>,
    /// Labels to remove.
    #[serde(default, deserialize_with = "one_or_many")]
    pub remove_label: Vec<Label>,
}

/// A decision to do nothing. Text alone is the reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "TextOr<DropKeys>")]
pub struct DropAction {
    /// Why, in place of the policy's reason.
    pub reason: Option<String>,
}

#[derive(Deserialize)]
struct DropKeys {
    reason: Option<String>,
}

impl From<TextOr<DropKeys>> for DropAction {
    fn from(written: TextOr<DropKeys>) -> Self {
        match written {
            TextOr::Text(reason) => Self { reason: Some(reason) },
            TextOr::Full(DropKeys { reason }) => Self { reason },
        }
    }
}

section! {
    /// Which wakes do not happen.
    SuppressAction {
        /// Whose; `None` for everyone's.
        person: Option<Who>,
        /// Of which kind; `None` for every kind.
        kind: Option<WorkKind>,
    }
}

/// Someone, by name or by their part in an event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Who {
    /// Who has the ticket.
    Assignee,
    /// Who opened the pull request or wrote the document.
    Author,
    /// The pull request's author if an agent, else the ticket's assignee if an agent, else its last worker.
    Owner,
    /// The agent who last worked on the ticket.
    LastWorker,
    /// The human who asked for the work.
    Requester,
    /// Who caused the event.
    Actor,
    /// `role:<role>`: an agent with the role.
    Role(RoleId),
    /// This agent.
    Handle(Handle),
}

serde_as_text!(Who);

impl Who {
    /// The parts that someone can have in an event, with their words.
    pub(in crate::team) const PARTS: [(&str, Self); 6] = [
        ("assignee", Self::Assignee),
        ("author", Self::Author),
        ("owner", Self::Owner),
        ("last_worker", Self::LastWorker),
        ("requester", Self::Requester),
        ("actor", Self::Actor),
    ];
}

impl FromStr for Who {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let part = Self::PARTS.into_iter().find(|(word, _)| *word == text).map(|(_, part)| part);
        let role = || text.strip_prefix("role:").map(|role| Self::Role(role.into()));
        Ok(part.or_else(role).unwrap_or_else(|| Self::Handle(text.into())))
    }
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Role(role) => write!(f, "role:{role}"),
            Self::Handle(handle) => handle.fmt(f),
            _ => Self::PARTS.iter().filter(|(_, part)| part == self).try_for_each(|(word, _)| f.write_str(word)),
        }
    }
}
