//! Who is doing what.

use serde::{Deserialize, Serialize};

use crate::adapter::PortKind;
use crate::ids::{AdapterName, EventId, Handle, ItemId, ModelName, RoleId, TicketKey};
use crate::office::Office;
use crate::scheduler::{Footing, Hold, Item, Reference, Run};
use crate::team::Person;
use crate::time::Timestamp;
use crate::work::{ItemStatus, JournalEntry, Trigger, UsageWindow, WorkKind};

/// An agent, and what it is doing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PersonView {
    /// Its handle.
    pub handle: Handle,
    /// Its name.
    pub name: String,
    /// Its role.
    pub role: RoleId,
    /// What its role is called.
    pub title: String,
    /// What it does, in a sentence.
    pub summary: Option<String>,
    /// The model that it is configured with.
    pub model: ModelName,
    /// The runtime that it runs on.
    pub runtime: AdapterName,
    /// Whether its process is connected.
    pub connected: bool,
    /// Whether it, or the whole team, is paused.
    pub paused: bool,
    /// What it is running.
    pub current: Vec<ItemView>,
    /// How many items it has queued.
    pub queued: usize,
    /// The first of those.
    pub next: Option<ItemView>,
    /// The fullest window of its subscription, while that is known.
    pub usage: Option<UsageWindow>,
    /// Until when its fallback takes its rounds, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback_until: Option<Timestamp>,
}

/// A work item in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ItemView {
    /// Its id.
    pub id: ItemId,
    /// Whose it is.
    pub person: Handle,
    /// Why they were woken.
    pub kind: WorkKind,
    /// Who or what woke them.
    pub trigger: Trigger,
    /// Where it stands.
    pub status: ItemStatus,
    /// What it is about: a ticket's key, `repo#number`, and so on.
    pub subject: String,
    /// Its ticket.
    pub ticket: Option<TicketKey>,
    /// The title of its subject.
    pub title: String,
    /// When its current run started, or else when it was queued.
    pub since: Timestamp,
    /// Why it cannot start now, if it is queued.
    pub hold: Option<Hold>,
    /// Why it is blocked, or was canceled.
    pub reason: Option<String>,
    /// How many of its runs have failed in a row.
    pub failures: u32,
}

impl From<&Item> for ItemView {
    fn from(item: &Item) -> Self {
        Self {
            id: item.id,
            person: item.person.clone(),
            kind: item.kind,
            trigger: item.trigger,
            status: item.status,
            subject: item.subject.to_string(),
            ticket: item.ticket.clone(),
            title: item.title.clone(),
            since: item
                .run
                .as_ref()
                .filter(|_| item.status == ItemStatus::Active)
                .map_or(item.created_at, |run| run.started_at),
            hold: None,
            reason: item.reason.clone(),
            failures: item.failures,
        }
    }
}

/// A work item, open or closed, with its past.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ItemHistory {
    /// The item.
    #[serde(flatten)]
    pub item: ItemView,
    /// The events that woke it.
    pub events: Vec<EventId>,
    /// What it refers to.
    pub refs: Vec<Reference>,
    /// Its runs, oldest first.
    pub runs: Vec<Run>,
    /// The end of its journal, oldest first.
    pub journal: Vec<JournalEntry>,
}

impl Office {
    pub(in crate::office) fn view(&self, item: &Item, now: Timestamp) -> ItemView {
        let hold = (item.status == ItemStatus::Queued).then(|| self.scheduler.hold(&self.team, item, now)).flatten();
        ItemView { hold, ..item.into() }
    }

    /// Every agent, in the team file's order.
    pub fn people(&self, now: Timestamp) -> Vec<PersonView> {
        let view = |person: &Person| {
            let handle = &person.handle;
            let current: Vec<_> = self.scheduler.taken(handle).map(|item| self.view(item, now)).collect();
            let runtime =
                self.team.integration(PortKind::Runtime, Some(person)).unwrap_or(&self.team.integrations.runtime);
            PersonView {
                handle: handle.clone(),
                name: person.name.clone(),
                role: person.role.clone(),
                title: self.team.role_title(person).to_owned(),
                summary: self.team.role_summary(person).map(str::to_owned),
                model: person.model.clone(),
                runtime: runtime.adapter.clone(),
                connected: self.connected.contains_key(handle),
                paused: self.scheduler.is_paused(handle),
                queued: self.scheduler.load(handle) - current.len(),
                next: self.scheduler.queued(handle).next().map(|item| self.view(item, now)),
                current,
                usage: self.scheduler.people.get(handle).and_then(|record| record.busiest(now)).cloned(),
                fallback_until: match self.scheduler.footing(&self.team, handle, now) {
                    Footing::Fallback { until } => Some(until),
                    Footing::Usual | Footing::Nothing(_) => None,
                },
            }
        };
        self.team.people.iter().map(view).collect()
    }

    /// The open items of one person or of all: running, then queued in order, then waiting and blocked.
    pub fn items(&self, only: Option<&Handle>, now: Timestamp) -> Vec<ItemView> {
        let people =
            self.team.people.iter().map(|person| &person.handle).filter(|&it| only.is_none_or(|only| only == it));
        let items = people
            .flat_map(|it| self.scheduler.taken(it).chain(self.scheduler.queued(it)).chain(self.scheduler.parked(it)));
        items.map(|item| self.view(item, now)).collect()
    }
}
