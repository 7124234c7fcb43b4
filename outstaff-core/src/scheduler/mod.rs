//! The scheduler: which work item each person runs next.

mod item;
mod limits;
mod order;
mod question;
mod run;
mod setback;
mod stop;

use std::collections::{BTreeSet, HashMap};

pub(crate) use item::Place;
pub use item::{Item, Reference, Wakes};
pub(crate) use limits::retry_delay;
pub use limits::{Hold, PersonRecord, RecentRuns};
pub use order::Placement;
pub(crate) use question::{Asked, Question};
pub use run::{Run, RunState};
pub use setback::Setback;
pub(crate) use setback::{Footing, Spell};
pub(crate) use stop::{Halt, Stopped};

use crate::ids::{Handle, ItemId, RepoName, Subject, TicketKey};
use crate::index::{set, set_under};
use crate::spend::Spending;
use crate::team::Team;
use crate::time::Timestamp;
use crate::work::{ItemStatus, WorkKind};

/// Every open item, indexed by person and by subject; and what holds people back.
#[derive(Debug, Default)]
pub(crate) struct Scheduler {
    items: HashMap<ItemId, Item>,
    desks: HashMap<Handle, Desk>,
    /// The open items on each subject. An item on a pull request is also listed under its ticket.
    about: HashMap<Subject, BTreeSet<ItemId>>,
    /// The open merge items of each repository.
    merges: HashMap<RepoName, BTreeSet<ItemId>>,
    pub(crate) people: HashMap<Handle, PersonRecord>,
    pub(crate) recent_runs: HashMap<(Handle, Subject), RecentRuns>,
    pub(crate) team_paused: bool,
    pub(crate) spending: Spending,
}

/// One person's open items.
#[derive(Debug, Default)]
struct Desk {
    work: Lane,
    chat: Lane,
    /// Waiting or blocked.
    parked: BTreeSet<ItemId>,
}

#[derive(Debug, Default)]
struct Lane {
    queue: BTreeSet<(Place, ItemId)>,
    /// On offer or being run.
    taken: BTreeSet<ItemId>,
}

impl Desk {
    fn lane(&self, kind: WorkKind) -> &Lane {
        if kind == WorkKind::Chat { &self.chat } else { &self.work }
    }
}

/// What a person can be offered.
pub(crate) enum Next {
    Item(ItemId),
    /// Nothing, until then at the earliest unless something changes.
    Nothing(Option<Timestamp>),
}

impl Scheduler {
    pub(crate) fn item(&self, id: ItemId) -> Option<&Item> {
        self.items.get(&id)
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = &Item> {
        self.items.values()
    }

    pub(crate) fn put(&mut self, item: Item) {
        self.remove(item.id);
        self.index(&item, true);
        self.items.insert(item.id, item);
    }

    pub(crate) fn remove(&mut self, id: ItemId) -> Option<Item> {
        let item = self.items.remove(&id)?;
        self.index(&item, false);
        Some(item)
    }

    fn index(&mut self, item: &Item, present: bool) {
        if item.status.is_closed() {
            return;
        }
        let desk = self.desks.entry(item.person.clone()).or_default();
        let lane = if item.kind == WorkKind::Chat { &mut desk.chat } else { &mut desk.work };
        match item.status {
            _ if item.holds_lane() => set(&mut lane.taken, item.id, present),
            ItemStatus::Queued => set(&mut lane.queue, (item.place, item.id), present),
            _ => set(&mut desk.parked, item.id, present),
        }
        for subject in [item.subject.clone()].into_iter().chain(item.ticket.clone().map(Subject::Ticket)) {
            set_under(&mut self.about, &subject, item.id, present);
        }
        if let Some(repo) = item.merge_lane() {
            set_under(&mut self.merges, repo, item.id, present);
        }
    }

    fn resolve<'a>(&'a self, ids: impl IntoIterator<Item = &'a ItemId>) -> impl Iterator<Item = &'a Item> {
        ids.into_iter().map(|id| &self.items[id])
    }

    /// The open items on a subject, oldest first.
    pub(crate) fn about<'a>(&'a self, subject: &Subject) -> impl Iterator<Item = &'a Item> + use<'a> {
        self.resolve(self.about.get(subject).into_iter().flatten())
    }

    /// The open items on a ticket or on its pull requests, oldest first.
    pub(crate) fn on_ticket<'a>(&'a self, key: &TicketKey) -> impl Iterator<Item = &'a Item> + use<'a> {
        self.about(&Subject::Ticket(key.clone()))
    }

    pub(crate) fn merges_in<'a>(&'a self, repo: &RepoName) -> impl Iterator<Item = &'a Item> + use<'a> {
        self.resolve(self.merges.get(repo).into_iter().flatten())
    }

    fn lanes<'a>(&'a self, person: &Handle) -> impl Iterator<Item = &'a Lane> + use<'a> {
        self.desks.get(person).into_iter().flat_map(|desk| [&desk.chat, &desk.work])
    }

    /// A person's items that are on offer or being run.
    pub(crate) fn taken<'a>(&'a self, person: &Handle) -> impl Iterator<Item = &'a Item> + use<'a> {
        self.resolve(self.lanes(person).flat_map(|lane| &lane.taken))
    }

    /// A person's queued items that are not on offer, in the order in which they run.
    pub(crate) fn queued<'a>(&'a self, person: &Handle) -> impl Iterator<Item = &'a Item> + use<'a> {
        self.resolve(self.lanes(person).flat_map(|lane| &lane.queue).map(|(_, id)| id))
    }

    /// A person's waiting and blocked items.
    pub(crate) fn parked<'a>(&'a self, person: &Handle) -> impl Iterator<Item = &'a Item> + use<'a> {
        self.resolve(self.desks.get(person).into_iter().flat_map(|desk| &desk.parked))
    }

    /// How many items a person has queued or running.
    pub(crate) fn load(&self, person: &Handle) -> usize {
        self.lanes(person).map(|lane| lane.queue.len() + lane.taken.len()).sum()
    }

    /// A person's chat sessions that are queued or running.
    pub(crate) fn chats<'a>(&'a self, person: &Handle) -> impl Iterator<Item = &'a Item> + use<'a> {
        let lane = self.desks.get(person).map(|desk| &desk.chat).into_iter();
        self.resolve(lane.flat_map(|lane| lane.taken.iter().chain(lane.queue.iter().map(|(_, id)| id))))
    }

    /// Notes that recall has all that an item refers to.
    pub(crate) fn mark_recalled(&mut self, id: ItemId) {
        self.items.entry(id).and_modify(|item| item.recalled = item.refs.len());
    }

    /// Whether a person has no work item queued or running. Chat does not count.
    pub(crate) fn is_idle(&self, person: &Handle) -> bool {
        self.desks.get(person).is_none_or(|desk| desk.work.queue.is_empty() && desk.work.taken.is_empty())
    }

    /// The first of a person's queued items that nothing holds back.
    pub(crate) fn next(&self, team: &Team, person: &Handle, now: Timestamp) -> Next {
        let mut earliest: Option<Timestamp> = None;
        for lane in self.lanes(person) {
            for item in self.resolve(lane.queue.iter().map(|(_, id)| id)) {
                match self.hold(team, item, now) {
                    None => return Next::Item(item.id),
                    Some(Hold::Paused | Hold::Stopped | Hold::LaneFull) => break,
                    Some(hold) => earliest = earliest.into_iter().chain(hold.until()).min(),
                }
            }
        }
        Next::Nothing(earliest)
    }
}
