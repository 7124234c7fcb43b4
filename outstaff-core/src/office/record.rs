//! What the office keeps in its store, and how it gets there and back.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Alert, Mirror, Notices};
use crate::act::Act;
use crate::chat::{InboxMark, ThreadRecord};
use crate::doctor::Scope;
use crate::event::{Event, Source};
use crate::ids::{
    AdapterName, ConversationId, Cursor, DocId, EventId, Handle, ItemId, Login, PrId, RunId, ScheduleId, Subject,
    TicketKey,
};
use crate::ledger::{LedgerEntry, LedgerHead};
use crate::pipeline::{Sequel, Trace};
use crate::pull_request::ReviewThread;
use crate::recall::{Concern, Moment};
use crate::scheduler::{Item, PersonRecord, RecentRuns, Run};
use crate::spend::{Date, DaySpend, Purse, TicketSpend};
use crate::time::Timestamp;
use crate::work::JournalEntry;
use crate::world::{DocRecord, PrRecord, TicketRecord};

/// A piece of the office's state. A store keeps it whole, under its key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// What there is one of.
    Books(Books),
    /// How far a source has been read.
    Bookmark(Bookmark),
    /// An event that is recorded but not yet judged.
    Pending(Box<Pending>),
    /// An entry of the outbox.
    Owed(Owed),
    /// A ticket.
    Ticket(Arc<TicketRecord>),
    /// A pull request.
    Pr(Arc<PrRecord>),
    /// The review threads of a merged pull request, so that they are read once.
    Threads(PrId, Vec<ReviewThread>),
    /// A document that an agent wrote.
    Doc(DocRecord),
    /// A work item.
    Item(Box<Item>),
    /// A run that has ended.
    Run(Run),
    /// A person's pause and usage.
    Person(PersonRecord),
    /// What the loop guard counts.
    RecentRuns(RecentRuns),
    /// How far an agent has read its chat messages.
    Inbox(InboxMark),
    /// An agent's side of a chat thread.
    Conversation(ThreadRecord),
    /// What an agent has yet to tell a human.
    Notices(Notices),
    /// A question or an answer that humans have yet to be shown.
    Mirror(Mirror),
    /// What the team, or a person, has used lately.
    Purse(Box<Purse>),
    /// What was used on a day.
    DaySpend(DaySpend),
    /// What a ticket has used.
    TicketSpend(Box<TicketSpend>),
    /// A call to a webhook that has yet to succeed.
    Alert(Alert),
    /// How far a schedule has got.
    Schedule(super::ScheduleMark),
    /// The latest checks of the office or of an agent.
    Checkup(super::Checkup),
    /// What the office knows of its clock.
    Timekeeping(super::Timekeeping),
}

/// The key of a [`Record`]. Its `Display` form is unique and never changes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "described on `Record`")]
pub enum RecordKey {
    Books,
    Bookmark(Source),
    Pending(u64),
    Owed(u64),
    Ticket(TicketKey),
    Pr(PrId),
    Threads(PrId),
    Doc(DocId),
    Item(ItemId),
    Run(RunId),
    Person(Handle),
    RecentRuns(Handle, Subject),
    Inbox(Handle),
    Conversation(Handle, ConversationId),
    Notices(Handle, Login),
    Mirror(u64),
    Purse(Option<Handle>),
    DaySpend(Date),
    TicketSpend(TicketKey),
    Alert(u64),
    Schedule(ScheduleId),
    Checkup(Scope),
    Timekeeping,
}

impl fmt::Display for RecordKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Books => f.write_str("books"),
            Self::Bookmark(source) => write!(f, "bookmark/{source}"),
            Self::Pending(number) => write!(f, "pending/{number}"),
            Self::Owed(number) => write!(f, "owed/{number}"),
            Self::Ticket(key) => write!(f, "ticket/{key}"),
            Self::Pr(id) => write!(f, "pr/{id}"),
            Self::Threads(id) => write!(f, "threads/{id}"),
            Self::Doc(id) => write!(f, "doc/{id}"),
            Self::Item(id) => write!(f, "item/{id}"),
            Self::Run(id) => write!(f, "run/{id}"),
            Self::Person(handle) => write!(f, "person/{handle}"),
            Self::RecentRuns(handle, subject) => write!(f, "recent_runs/{handle}/{subject}"),
            Self::Inbox(handle) => write!(f, "inbox/{handle}"),
            Self::Conversation(handle, id) => write!(f, "conversation/{handle}/{id}"),
            Self::Notices(handle, human) => write!(f, "notices/{handle}/{}", human.as_str().to_ascii_lowercase()),
            Self::Mirror(number) => write!(f, "mirror/{number}"),
            Self::Purse(None) => f.write_str("purse"),
            Self::Purse(Some(handle)) => write!(f, "purse/{handle}"),
            Self::DaySpend(date) => write!(f, "day_spend/{date}"),
            Self::TicketSpend(key) => write!(f, "ticket_spend/{key}"),
            Self::Alert(number) => write!(f, "alert/{number}"),
            Self::Schedule(id) => write!(f, "schedule/{id}"),
            Self::Checkup(scope) => write!(f, "checkup/{scope}"),
            Self::Timekeeping => f.write_str("timekeeping"),
        }
    }
}

impl Record {
    /// Its key.
    pub fn key(&self) -> RecordKey {
        match self {
            Self::Books(_) => RecordKey::Books,
            Self::Bookmark(bookmark) => RecordKey::Bookmark(bookmark.source),
            Self::Pending(pending) => RecordKey::Pending(pending.number),
            Self::Owed(owed) => RecordKey::Owed(owed.number),
            Self::Ticket(ticket) => RecordKey::Ticket(ticket.key.clone()),
            Self::Pr(pr) => RecordKey::Pr(pr.id.clone()),
            Self::Threads(id, _) => RecordKey::Threads(id.clone()),
            Self::Doc(doc) => RecordKey::Doc(doc.id.clone()),
            Self::Item(item) => RecordKey::Item(item.id),
            Self::Run(run) => RecordKey::Run(run.id),
            Self::Person(record) => RecordKey::Person(record.person.clone()),
            Self::RecentRuns(runs) => RecordKey::RecentRuns(runs.person.clone(), runs.subject.clone()),
            Self::Inbox(mark) => RecordKey::Inbox(mark.person.clone()),
            Self::Conversation(thread) => RecordKey::Conversation(thread.person.clone(), thread.conversation.clone()),
            Self::Notices(notices) => RecordKey::Notices(notices.by.clone(), notices.human.clone()),
            Self::Mirror(mirror) => RecordKey::Mirror(mirror.number),
            Self::Purse(purse) => RecordKey::Purse(purse.person.clone()),
            Self::DaySpend(day) => RecordKey::DaySpend(day.date),
            Self::TicketSpend(spend) => RecordKey::TicketSpend(spend.key.clone()),
            Self::Alert(alert) => RecordKey::Alert(alert.number),
            Self::Schedule(mark) => RecordKey::Schedule(mark.id.clone()),
            Self::Checkup(checkup) => RecordKey::Checkup(checkup.scope.clone()),
            Self::Timekeeping(_) => RecordKey::Timekeeping,
        }
    }
}

/// The office's counters and switches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Books {
    /// How many work items there have been.
    pub items: u64,
    /// How many events and acts have been numbered.
    pub numbered: u64,
    /// Whether the whole team is paused.
    pub paused: bool,
    /// When the board was last known to be swept, or else when the office first ran.
    pub swept_at: Option<Timestamp>,
    /// The end of the ledger.
    pub ledger: LedgerHead,
    /// The team as the ledger last recorded it.
    pub muster: super::Muster,
}

/// How far a source has been read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    /// The source.
    pub source: Source,
    /// The adapter that made the cursor. Another one starts from a new baseline.
    pub adapter: AdapterName,
    /// Where its next page starts.
    pub cursor: Cursor,
}

/// An event that is recorded but not yet judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pending {
    /// Its place in the order of arrival.
    pub number: u64,
    /// Where it came from.
    pub source: Source,
    /// The event.
    pub event: Event,
    /// How often what it needs could not be read, outages aside.
    #[serde(default)]
    pub attempts: u32,
    /// Why the office gave up on it, if it has. It then waits for someone to retry it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub given_up: Option<String>,
}

/// An entry of the outbox: an act that is sent after its commit, and again until its agent answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Owed {
    /// Its place in the order of deciding.
    pub number: u64,
    /// The agent who makes it.
    pub person: Handle,
    /// The event whose trace tells of it.
    pub event: Option<EventId>,
    /// The act.
    pub act: Act,
    /// Whether it has been sent.
    pub delivered: bool,
}

/// How long a store keeps a record, and whether the office loads it at start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// It is part of the present: load it at start.
    Live,
    /// It is history: keep it, and load it when it is asked for.
    Always,
    /// As `Always`, until a commit forgets what is older than this.
    Until(Timestamp),
}

/// All that one or more steps changed. A store makes it durable whole, or not at all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    /// Records to write, each key once. Entries of the outbox are among them.
    pub put: Vec<(Record, Keep)>,
    /// Records to delete. None of them is also written.
    pub remove: Vec<RecordKey>,
    /// The events that were judged, in order. No event is judged twice.
    pub traces: Vec<Trace>,
    /// Additions to the traces of these events.
    pub sequels: Vec<(EventId, Timestamp, Sequel)>,
    /// Additions to the journals of these items.
    pub journal: Vec<(ItemId, JournalEntry)>,
    /// What agents can recall from now on, oldest first.
    pub moments: Vec<Moment>,
    /// What work items have come to refer to. One that the store has already is a repeat.
    pub concerns: Vec<Concern>,
    /// Additions to the ledger.
    pub ledger: Vec<LedgerEntry>,
    /// Delete the records that were kept until before this.
    pub forget_before: Option<Timestamp>,
}

impl Changes {
    /// Whether there is nothing to commit.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// What the office needs from its store before it can go on. Everything is by key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lookup {
    /// Records.
    pub records: Vec<RecordKey>,
    /// Events that may have been judged.
    pub events: Vec<EventId>,
    /// The last [`Lookup::JOURNAL_TAIL`] entries of these items' journals.
    pub journals: Vec<ItemId>,
}

impl Lookup {
    /// How many entries of a journal a lookup gives.
    pub const JOURNAL_TAIL: usize = 40;

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// What a store has of a [`Lookup`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// The records that it has.
    pub records: Vec<Record>,
    /// The events that were judged.
    pub events: Vec<EventId>,
    /// The entries, each journal's oldest first.
    pub journal: Vec<(ItemId, JournalEntry)>,
}
