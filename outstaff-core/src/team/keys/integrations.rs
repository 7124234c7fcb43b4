//! `integrations` and `workflow`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::adapter::{Capability, PortKind};
use crate::ids::{AdapterName, Label};
use crate::ticket::Status;
use crate::yaml::TextOr;

/// What each adapter that the team uses can do, for each port.
pub(in crate::team) type Capabilities = BTreeMap<PortKind, BTreeMap<AdapterName, Vec<Capability>>>;

/// The systems that the team works in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Integrations {
    /// The code host.
    pub vcs: Integration,
    /// The coding runtime.
    pub runtime: Integration,
    /// The tracker.
    pub tracker: Option<Integration>,
    /// The knowledge base.
    pub knowledge: Option<Integration>,
    /// Chat.
    pub chat: Option<Integration>,
}

impl Integrations {
    /// The team's choice for a port.
    pub fn of(&self, port: PortKind) -> Option<&Integration> {
        match port {
            PortKind::Vcs => Some(&self.vcs),
            PortKind::Tracker => self.tracker.as_ref(),
            PortKind::Knowledge => self.knowledge.as_ref(),
            PortKind::Chat => self.chat.as_ref(),
            PortKind::Runtime => Some(&self.runtime),
        }
    }

    pub(in crate::team) fn of_mut(&mut self, port: PortKind) -> Option<&mut Integration> {
        match port {
            PortKind::Vcs => Some(&mut self.vcs),
            PortKind::Tracker => self.tracker.as_mut(),
            PortKind::Knowledge => self.knowledge.as_mut(),
            PortKind::Chat => self.chat.as_mut(),
            PortKind::Runtime => Some(&mut self.runtime),
        }
    }
}

/// An adapter and its options. Text alone names an adapter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "TextOr<IntegrationKeys>")]
pub struct Integration {
    /// The adapter.
    pub adapter: AdapterName,
    /// The options that its descriptor declares.
    #[serde(flatten)]
    pub options: BTreeMap<String, serde_json::Value>,
}

#[derive(Deserialize)]
struct IntegrationKeys {
    adapter: AdapterName,
    #[serde(flatten)]
    options: BTreeMap<String, serde_json::Value>,
}

impl From<TextOr<IntegrationKeys>> for Integration {
    fn from(written: TextOr<IntegrationKeys>) -> Self {
        match written {
            TextOr::Text(adapter) => Self { adapter: adapter.into(), options: BTreeMap::new() },
            TextOr::Full(IntegrationKeys { adapter, options }) => Self { adapter, options },
        }
    }
}

section! {
    /// The tracker's own words.
    Workflow {
        /// The tracker's name for each status.
        statuses: StatusNames,
        /// The label that keeps a ticket with a human.
        needs_human_label: Label = Label::from_static("needs-human"),
    }
}

section! {
    /// The tracker's name for each status.
    StatusNames {
        /// Not to be started yet.
        backlog: String = "Backlog".into(),
        /// Can be started.
        ready: String = "Ready".into(),
        /// Being worked on.
        active: String = "In Progress".into(),
        /// Waits for a review.
        review: String = "In Review".into(),
        /// Cannot go on without help.
        blocked: String = "Blocked".into(),
        /// Finished.
        done: String = "Done".into(),
        /// Given up.
        canceled: String = "Canceled".into(),
    }
}

impl StatusNames {
    /// The tracker's name for a status; `None` for the unmapped one.
    pub fn name(&self, status: Status) -> Option<&str> {
        Some(match status {
            Status::Backlog => &self.backlog,
            Status::Ready => &self.ready,
            Status::Active => &self.active,
            Status::Review => &self.review,
            Status::Blocked => &self.blocked,
            Status::Done => &self.done,
            Status::Canceled => &self.canceled,
            Status::Unmapped => return None,
        })
    }

    /// The status that the tracker calls by this name, ignoring ASCII case.
    pub fn status(&self, name: &str) -> Status {
        let named = |&status: &Status| self.name(status).is_some_and(|known| known.eq_ignore_ascii_case(name));
        Status::ALL.iter().copied().find(named).unwrap_or(Status::Unmapped)
    }
}
