//! The keys of a scenario file. People are names until the team says who they are.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::event::EventType;
use crate::ids::{Branch, CommitId, DocId, Label, Login, MilestoneId, PrId, ScheduleId, TicketKey};
use crate::pull_request::{CheckState, PrState, ReviewState};
use crate::ticket::Status;
use crate::work::WorkKind;
use crate::yaml::one_or_many;

#[derive(Deserialize)]
pub(super) struct File {
    #[serde(default)]
    pub world: WorldKeys,
    pub event: EventKeys,
    pub expect: Option<Vec<BTreeMap<String, Value>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct WorldKeys {
    pub tickets: BTreeMap<TicketKey, TicketKeys>,
    pub prs: BTreeMap<PrId, PrKeys>,
    pub docs: BTreeMap<DocId, DocKeys>,
    pub loads: BTreeMap<Login, usize>,
    #[serde(deserialize_with = "one_or_many")]
    pub trusted: Vec<Login>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TicketKeys {
    pub title: String,
    pub status: Option<Status>,
    #[serde(deserialize_with = "written")]
    pub assignee: Option<Option<Login>>,
    pub requester: Option<Login>,
    pub last_worker: Option<Login>,
    pub blocked_agent: Option<Login>,
    #[serde(deserialize_with = "one_or_many")]
    pub labels: Vec<Label>,
    pub priority: Option<u8>,
    pub parent: Option<TicketKey>,
    #[serde(deserialize_with = "one_or_many")]
    pub blocked_by: Vec<TicketKey>,
    pub milestone: Option<MilestoneId>,
    pub waiting_on: BTreeMap<Login, Names>,
    pub pullable: Option<bool>,
}

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Names(#[serde(deserialize_with = "one_or_many")] pub Vec<Login>);

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PrKeys {
    pub title: String,
    pub state: Option<PrState>,
    pub author: Option<Login>,
    pub ticket: Option<TicketKey>,
    pub draft: bool,
    pub base: Option<Branch>,
    pub head: Option<Branch>,
    pub checks: Option<CheckState>,
    #[serde(deserialize_with = "listed")]
    pub approved_by: Option<Vec<Login>>,
    #[serde(deserialize_with = "listed")]
    pub changes_requested_by: Option<Vec<Login>>,
}

#[derive(Deserialize)]
pub(super) struct DocKeys {
    pub author: Login,
    pub ticket: Option<TicketKey>,
}

#[derive(Deserialize)]
pub(super) struct EventKeys {
    pub r#type: EventType,
    pub actor: Option<Login>,
    /// A switch, or the policy whose act the event reports.
    pub echo: Option<String>,
    #[serde(default)]
    pub in_round: bool,
    pub ticket: Option<TicketKey>,
    pub pr: Option<PrId>,
    pub doc: Option<DocId>,
    #[serde(default, alias = "summary")]
    pub body: String,
    pub from: Option<Status>,
    /// A status or a name, by the event's type.
    #[serde(default, deserialize_with = "written")]
    pub to: Option<Option<String>>,
    #[serde(alias = "addressed")]
    pub person: Option<Login>,
    pub state: Option<ReviewState>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub comments: Vec<String>,
    pub closed_by: Option<Login>,
    pub blocker: Option<TicketKey>,
    pub merged: Option<PrId>,
    pub recovered_on: Option<CommitId>,
    pub schedule: Option<ScheduleId>,
    #[serde(default, deserialize_with = "listed")]
    pub tickets: Option<Vec<TicketKey>>,
    pub kind: Option<WorkKind>,
    /// A ticket's or a hand-back's, by the event's type.
    pub status: Option<String>,
    pub before: Option<BeforeKeys>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub others: Vec<TicketKey>,
    /// Tickets and pull requests.
    #[serde(default, deserialize_with = "one_or_many")]
    pub waiting_on: Vec<String>,
    #[serde(default)]
    pub from_chat: bool,
    #[serde(default)]
    pub overruled: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct BeforeKeys {
    pub status: Option<Status>,
    #[serde(deserialize_with = "written")]
    pub assignee: Option<Option<Login>>,
}

/// Tells a key that says `null` from one that is left out.
fn written<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Tells an empty list from one that is left out.
fn listed<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<Vec<T>>, D::Error> {
    one_or_many(deserializer).map(Some)
}
