//! What the office answers about itself. The command line and the HTTP API show these.

use serde::{Deserialize, Serialize};

use super::{Office, Pending};
use crate::adapter::PortKind;
use crate::doctor::StoredCheck;
use crate::event::Source;
use crate::ids::{AdapterName, EventId, Handle, ItemId, Login, ModelName, PrId, RoleId, Subject, TicketKey};
use crate::scheduler::{Footing, Hold, Item, Reference, Run};
use crate::spend::BudgetView;
use crate::team::{Person, System};
use crate::ticket::Status;
use crate::time::Timestamp;
use crate::work::{ItemStatus, JournalEntry, Trigger, UsageWindow, WorkKind};
use crate::world::{PrRecord, TicketRecord};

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

/// What will not move until a human acts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NeedsHuman {
    /// The tickets in review or blocked that no agent has, longest waiting first.
    pub tickets: Vec<WaitingTicket>,
    /// How many more there are than are listed.
    pub more_tickets: usize,
    /// The agents' pull requests that are for no ticket and that no agent is working on, longest waiting first.
    #[serde(default)]
    pub prs: Vec<WaitingPr>,
    /// The blocked items that no listed ticket accounts for.
    pub items: Vec<ItemView>,
    /// How many events the office has given up on.
    pub events_given_up: usize,
    /// The budgets that are used up.
    #[serde(default)]
    pub budgets: Vec<BudgetView>,
    /// The agents whose runtime or fallback needs mending.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stopped: Vec<StoppedPerson>,
}

/// An agent whose runtime or fallback needs mending.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoppedPerson {
    /// The agent.
    pub person: Handle,
    /// What is wrong, and how to mend it.
    pub reason: String,
}

/// A ticket that waits for a human.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitingTicket {
    /// Its key.
    pub key: TicketKey,
    /// Its title.
    pub title: String,
    /// In review, or blocked.
    pub status: Status,
    /// Who has it.
    pub assignee: Option<Login>,
    /// Since when it has been in that status.
    pub since: Timestamp,
    /// Its open pull requests.
    pub prs: Vec<PrId>,
    /// What its agent said it needs.
    pub reason: Option<String>,
}

/// A pull request that waits for a human, with no ticket to show that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitingPr {
    /// Its repository and number.
    pub id: PrId,
    /// Its title.
    pub title: String,
    /// The agent's account that opened it.
    pub author: Login,
    /// When it last changed.
    pub since: Timestamp,
}

impl From<&PrRecord> for WaitingPr {
    fn from(pr: &PrRecord) -> Self {
        Self { id: pr.id.clone(), title: pr.title.clone(), author: pr.author.clone(), since: pr.updated_at }
    }
}

/// How the office's sources and its outbox are doing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    /// Whether every source answers and no event has been given up on.
    pub ok: bool,
    /// Each source.
    pub sources: Vec<SourceHealth>,
    /// How many events are recorded and not yet judged.
    pub pending_events: usize,
    /// How many acts have not been answered.
    pub owed_acts: usize,
    /// How many calls to `notify.webhooks` have yet to succeed.
    #[serde(default)]
    pub owed_calls: usize,
    /// Why the latest of those that were tried failed.
    #[serde(default)]
    pub call_error: Option<String>,
    /// The events that were given up on.
    pub given_up: Vec<Pending>,
    /// The latest result of each of the doctor's checks. They have no bearing on `ok`.
    #[serde(default)]
    pub doctor: Vec<StoredCheck>,
}

/// How one source is doing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceHealth {
    /// The source.
    pub source: Source,
    /// Its adapter.
    pub adapter: AdapterName,
    /// When it last answered, or else when the office started.
    pub read_at: Timestamp,
    /// How many of its events wait to be judged.
    pub waiting: usize,
    /// Why its last poll failed.
    pub error: Option<String>,
}

/// How much the office holds in memory. It is all zero once every ticket and pull request is closed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remembered {
    /// Tickets.
    pub tickets: usize,
    /// Pull requests.
    pub prs: usize,
    /// Work items.
    pub items: usize,
    /// All else that belongs to a piece of work: events, acts, answers to reads, journals and loop-guard counts.
    pub other: usize,
}

/// Which traces to read. They come newest first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceFilter {
    /// Only those on this ticket, with those on its pull requests and those of its sub-tickets' that bear on it, or on this pull request.
    pub about: Option<Subject>,
    /// Only those that were judged before this event was: the last of the previous page.
    pub before: Option<EventId>,
    /// Only events from this time on.
    pub since: Option<Timestamp>,
    /// At most this many.
    pub limit: usize,
}

impl TraceFilter {
    /// The most traces that one read gives.
    pub const MOST: usize = 1000;

    /// The latest `limit` traces.
    pub fn latest(limit: usize) -> Self {
        Self { about: None, before: None, since: None, limit }
    }
}

/// The most tickets, and the most pull requests, that [`NeedsHuman`] lists.
const MOST_WAITING: usize = 100;

impl Office {
    pub(super) fn view(&self, item: &Item, now: Timestamp) -> ItemView {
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

    pub(super) fn waits_for_a_human(&self, ticket: &TicketRecord) -> bool {
        let with_an_agent = |login: &Login| self.team.agent(System::Tracker, login).is_some();
        ticket.is_held_up() && !ticket.assignee.as_ref().is_some_and(with_an_agent)
    }

    pub(super) fn waiting_ticket(&self, ticket: &TicketRecord) -> WaitingTicket {
        let blocked = |item: &&Item| item.status == ItemStatus::Blocked;
        WaitingTicket {
            key: ticket.key.clone(),
            title: ticket.title.clone(),
            status: ticket.status,
            assignee: ticket.assignee.clone(),
            since: ticket.status_since,
            prs: ticket.open_prs().cloned().collect(),
            reason: self.scheduler.on_ticket(&ticket.key).filter(blocked).last().and_then(|item| item.reason.clone()),
        }
    }

    /// Whether an agent has put this up for review with no ticket, as from a schedule or on a team with no tracker.
    pub(super) fn is_unticketed_delivery(&self, pr: &PrRecord) -> bool {
        pr.is_open() && !pr.draft && pr.ticket.is_none() && self.team.agent(System::Vcs, &pr.author).is_some()
    }

    fn waiting_prs(&self) -> Vec<WaitingPr> {
        let is_in_hand = |pr: &PrRecord| self.scheduler.about(&Subject::Pr(pr.id.clone())).next().is_some();
        let mut waiting: Vec<&PrRecord> = self.world.prs().map(|pr| &**pr).collect();
        waiting.retain(|pr| self.is_unticketed_delivery(pr) && !is_in_hand(pr));
        waiting.sort_by_key(|pr| (pr.updated_at, pr.id.clone()));
        waiting.into_iter().take(MOST_WAITING).map(WaitingPr::from).collect()
    }

    /// What will not move until a human acts.
    pub fn needs_human(&self, now: Timestamp) -> NeedsHuman {
        let waits = |ticket: &TicketRecord| self.waits_for_a_human(ticket);
        let waiting: Vec<_> = self.world.held_up().filter(|ticket| waits(ticket)).collect();
        let blocked = |item: &&Item| item.status == ItemStatus::Blocked;
        let tickets = waiting.iter().take(MOST_WAITING).map(|ticket| self.waiting_ticket(ticket));
        let accounted_for = |item: &Item| {
            let ticket = item.ticket.as_ref().and_then(|key| self.world.ticket(key));
            let taken_up = |key| self.scheduler.on_ticket(key).any(|other| other.status != ItemStatus::Blocked);
            ticket.is_some_and(|ticket| waits(ticket) || taken_up(&ticket.key))
        };
        let parked = self.team.people.iter().flat_map(|person| self.scheduler.parked(&person.handle));
        NeedsHuman {
            tickets: tickets.collect(),
            more_tickets: waiting.len().saturating_sub(MOST_WAITING),
            prs: self.waiting_prs(),
            items: parked
                .filter(blocked)
                .filter(|item| !accounted_for(item))
                .map(|item| self.view(item, now))
                .collect(),
            events_given_up: self.intake.all().filter(|pending| pending.given_up.is_some()).count(),
            budgets: self.budgets_used_up(now),
            stopped: self.stopped_people(),
        }
    }

    /// How much it holds in memory.
    pub fn remembered(&self) -> Remembered {
        let waiting = self.intake.all().count() + self.outbox.len() + self.arrivals.len() + self.restless.len();
        let waiting = waiting + self.notices.held.len() + self.mirrors.len();
        let waiting = waiting + self.alerts.len() + self.scheduler.spending.tickets.len();
        Remembered {
            tickets: self.world.tickets().count(),
            prs: self.world.prs().count(),
            items: self.scheduler.items().count(),
            other: waiting + self.reads.len() + self.memory.len() + self.scheduler.recent_runs.len(),
        }
    }

    /// How the sources and the outbox are doing.
    pub fn health(&self) -> Health {
        let sources: Vec<_> =
            self.feeds.iter().map(|(&source, feed)| feed.health(source, self.intake.waiting(source))).collect();
        let given_up: Vec<_> = self.intake.all().filter(|pending| pending.given_up.is_some()).cloned().collect();
        Health {
            ok: given_up.is_empty() && sources.iter().all(|source| source.error.is_none()),
            pending_events: Source::ALL.iter().map(|&source| self.intake.waiting(source)).sum(),
            owed_acts: self.outbox.len(),
            owed_calls: self.alerts.len(),
            call_error: self.alerts.values().rev().find_map(|alert| alert.error.clone()),
            sources,
            given_up,
            doctor: self.stored_checks(),
        }
    }
}
