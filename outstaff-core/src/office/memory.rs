//! Between memory and the store: what has changed, what must be looked up, and what can be let go.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::reads::{Ready, Wait};
use super::timers::Timer;
use super::upkeep::CLOSED_KEPT;
use super::{Changes, Keep, Lookup, Office, Record, RecordKey};
use crate::ids::{EventId, Handle, ItemId, PrId, Subject, TicketKey};
use crate::pipeline::Sequel;
use crate::scheduler::Item;
use crate::team::System;
use crate::text::clip;
use crate::time::Timestamp;
use crate::work::{JournalEntry, JournalKind};
use crate::world::{PrRecord, TicketRecord};

/// The most characters of one journal entry.
const LONGEST_ENTRY: usize = 16_000;

/// It holds trees, since each pass walks or clears them, and a hash table would stay as large as it ever was.
#[derive(Debug, Default)]
pub(super) struct Memory {
    /// The history to append at the next commit.
    pub(super) draft: Changes,
    /// The records to write or delete at the next commit.
    dirty: BTreeSet<RecordKey>,
    /// Records that are in memory though they may not be live.
    visiting: BTreeSet<RecordKey>,
    /// Records that the store is known not to have.
    absent: BTreeSet<RecordKey>,
    /// The visitors that have no index of their own.
    shelf: BTreeMap<RecordKey, Record>,
    journals: BTreeMap<ItemId, Vec<JournalEntry>>,
    /// What something that is still waiting asked for in the latest pass.
    wanted: BTreeSet<RecordKey>,
    pub(super) asking: Lookup,
    asked: Lookup,
}

impl Memory {
    /// Marks a record to be written as it then is, or deleted if it is then gone.
    pub(super) fn touch(&mut self, key: RecordKey) {
        self.dirty.insert(key);
    }

    /// Takes back [`Memory::touch`] for a record that came and went between two commits.
    pub(super) fn never_mind(&mut self, key: &RecordKey) {
        self.dirty.remove(key);
    }

    /// How many things it holds or knows to be absent, beside the live records.
    pub(super) fn len(&self) -> usize {
        self.shelf.len() + self.absent.len() + self.journals.len()
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.dirty.is_empty() || !self.draft.is_empty()
    }

    pub(super) fn shelved(&self, key: &RecordKey) -> Option<&Record> {
        self.shelf.get(key)
    }

    /// Writes a record that is not live.
    pub(super) fn shelve(&mut self, record: Record) {
        self.changed(record.key());
        self.shelf.insert(record.key(), record);
    }

    /// Deletes such a record.
    pub(super) fn unshelve(&mut self, key: RecordKey) {
        self.shelf.remove(&key);
        self.touch(key);
    }

    /// As [`Memory::touch`], for a record that is let go once it is neither live nor in use.
    pub(super) fn changed(&mut self, key: RecordKey) {
        self.absent.remove(&key);
        self.visiting.insert(key.clone());
        self.touch(key);
    }

    pub(super) fn begin_pass(&mut self) {
        self.wanted.clear();
    }

    pub(super) fn lookup(&mut self) -> Option<Lookup> {
        self.asked = std::mem::take(&mut self.asking);
        self.asked.records.sort();
        self.asked.records.dedup();
        (!self.asked.is_empty()).then(|| self.asked.clone())
    }
}

impl Office {
    /// Ready once the record is in memory, or is known not to be in the store.
    pub(super) fn stored(&mut self, key: RecordKey) -> Ready {
        let here = match &key {
            RecordKey::Ticket(key) => self.world.ticket(key).is_some(),
            RecordKey::Pr(id) => self.world.pr(id).is_some(),
            RecordKey::Item(id) => self.scheduler.item(*id).is_some(),
            RecordKey::TicketSpend(key) => self.scheduler.spending.tickets.contains_key(key),
            _ => self.memory.shelf.contains_key(&key),
        };
        // One that is changed and not here has been deleted, whatever the store still has.
        let known = here || self.memory.absent.contains(&key) || self.memory.dirty.contains(&key);
        if !known {
            self.memory.asking.records.push(key.clone());
        }
        self.memory.wanted.insert(key);
        if known { Ok(()) } else { Err(Wait::Answer) }
    }

    /// The end of an item's journal.
    pub(super) fn stored_journal(&mut self, id: ItemId) -> Ready<Vec<JournalEntry>> {
        self.memory.wanted.insert(RecordKey::Item(id));
        self.memory.journals.get(&id).cloned().ok_or_else(|| {
            self.memory.asking.journals.push(id);
            Wait::Answer
        })
    }

    pub(super) fn remember(&mut self, records: Vec<Record>, journal: Vec<(ItemId, JournalEntry)>) {
        let asked = std::mem::take(&mut self.memory.asked);
        self.memory.absent.extend(asked.records);
        for mut record in records {
            // A closed ticket is not set back with the clock, and what was decided on it must not outrank what comes.
            if let Record::Ticket(ticket) = &mut record {
                let ahead = Arc::make_mut(ticket).moments().filter(|at| **at > self.now);
                ahead.for_each(|at| *at = Timestamp::default());
            }
            // A step may have made the record between the question and this answer.
            let key = record.key();
            if self.memory.absent.remove(&key) && !self.memory.dirty.contains(&key) {
                self.memory.visiting.insert(key);
                self.restore(record);
            }
        }
        for id in asked.journals {
            let entries = journal.iter().chain(&self.memory.draft.journal).filter(|(item, _)| *item == id);
            self.memory.journals.insert(id, entries.map(|(_, entry)| entry.clone()).collect());
        }
    }

    /// Puts a stored record where it belongs.
    pub(super) fn restore(&mut self, record: Record) {
        match record {
            Record::Books(books) => self.books = books,
            Record::Timekeeping(timekeeping) => self.timekeeping = timekeeping,
            Record::Bookmark(bookmark) => self.restore_bookmark(bookmark),
            Record::Pending(pending) => self.intake.restore(*pending),
            Record::Owed(owed) => self.outbox.add(owed),
            Record::Ticket(ticket) => self.world.put_ticket(ticket),
            Record::Pr(pr) => self.world.put_pr(pr),
            Record::Item(item) => self.scheduler.put(*item),
            Record::Person(record) => {
                self.scheduler.people.insert(record.person.clone(), record);
            }
            Record::RecentRuns(runs) => {
                self.timers.set(Timer::RecentRuns(runs.person.clone(), runs.subject.clone()), Some(runs.expiry()));
                self.scheduler.recent_runs.insert((runs.person.clone(), runs.subject.clone()), runs);
            }
            Record::Inbox(mark) => {
                self.inboxes.insert(mark.person.clone(), mark);
            }
            Record::Notices(notices) => self.hold_notices(notices),
            Record::Mirror(mirror) => self.resume_mirror(mirror),
            Record::Schedule(mark) => _ = self.schedules.insert(mark.id.clone(), mark),
            Record::Checkup(checkup) => _ = self.checkups.latest.insert(checkup.scope.clone(), checkup),
            Record::Purse(purse) => {
                self.scheduler.spending.purses.insert(purse.person.clone(), *purse);
            }
            Record::TicketSpend(spend) => self.restore_ticket_spend(*spend),
            Record::Alert(alert) => self.restore_alert(alert),
            Record::Threads(..) | Record::Doc(_) | Record::DaySpend(_) | Record::Run(_) | Record::Conversation(_) => {
                self.memory.shelf.insert(record.key(), record);
            }
        }
    }

    /// A record as it is in memory, and how it is to be kept.
    fn current(&self, key: &RecordKey) -> Option<(Record, Keep)> {
        let closed = Keep::Until(self.now + CLOSED_KEPT);
        let unless_live = |keep| if self.is_live(key) { Keep::Live } else { keep };
        let live = match key {
            RecordKey::Ticket(key) => {
                return Some((Record::Ticket(self.world.ticket(key)?.clone()), unless_live(closed)));
            }
            RecordKey::Pr(id) => return Some((Record::Pr(self.world.pr(id)?.clone()), unless_live(closed))),
            RecordKey::Item(id) => {
                return Some((Record::Item(Box::new(self.scheduler.item(*id)?.clone())), unless_live(Keep::Always)));
            }
            RecordKey::TicketSpend(key) => {
                let spend = self.scheduler.spending.tickets.get(key)?.clone();
                return Some((Record::TicketSpend(Box::new(spend)), unless_live(Keep::Always)));
            }
            RecordKey::Threads(_) => return Some((self.memory.shelved(key)?.clone(), closed)),
            RecordKey::Doc(_) | RecordKey::Run(_) | RecordKey::Conversation(..) | RecordKey::DaySpend(_) => {
                return Some((self.memory.shelved(key)?.clone(), Keep::Always));
            }
            RecordKey::Timekeeping => Record::Timekeeping(self.timekeeping.clone()),
            RecordKey::Books => Record::Books(self.books.clone()),
            RecordKey::Bookmark(source) => Record::Bookmark(self.feeds.get(source)?.bookmark(*source)?),
            RecordKey::Pending(number) => Record::Pending(Box::new(self.intake.pending(*number)?.clone())),
            RecordKey::Owed(number) => Record::Owed(self.outbox.get(*number)?.clone()),
            RecordKey::Inbox(person) => Record::Inbox(self.inboxes.get(person)?.clone()),
            RecordKey::Notices(by, human) => {
                Record::Notices(self.notices.held.get(&(by.clone(), human.clone()))?.clone())
            }
            RecordKey::Mirror(number) => Record::Mirror(self.mirrors.get(number)?.clone()),
            RecordKey::Purse(owner) => Record::Purse(Box::new(self.scheduler.spending.purses.get(owner)?.clone())),
            RecordKey::Alert(number) => Record::Alert(self.alerts.get(number)?.clone()),
            RecordKey::Schedule(id) => Record::Schedule(self.schedules.get(id)?.clone()),
            RecordKey::Checkup(scope) => Record::Checkup(self.checkups.latest.get(scope)?.clone()),
            RecordKey::Person(person) => Record::Person(self.scheduler.people.get(person)?.clone()),
            RecordKey::RecentRuns(person, subject) => {
                Record::RecentRuns(self.scheduler.recent_runs.get(&(person.clone(), subject.clone()))?.clone())
            }
        };
        Some((live, Keep::Live))
    }

    pub(super) fn take_changes(&mut self) -> Changes {
        let mut changes = std::mem::take(&mut self.memory.draft);
        let mut dirty = std::mem::take(&mut self.memory.dirty);
        if !dirty.is_empty() {
            self.timekeeping.committed_at = self.now;
            dirty.insert(RecordKey::Timekeeping);
        }
        let items = dirty.iter().filter_map(|key| if let RecordKey::Item(id) = key { Some(*id) } else { None });
        self.add_moments(&mut changes, items);
        for key in dirty {
            match self.current(&key) {
                Some(record) => changes.put.push(record),
                None => changes.remove.push(key),
            }
        }
        self.intake.committed(self.books.numbered);
        changes
    }

    /// Lets go of the closed records that nothing is waiting to use. Every change must have been taken.
    pub(super) fn evict(&mut self) {
        let Memory { wanted, absent, journals, .. } = &mut self.memory;
        absent.retain(|key| wanted.contains(key));
        journals.retain(|&id, _| wanted.contains(&RecordKey::Item(id)));
        for key in std::mem::take(&mut self.memory.visiting) {
            if self.is_live(&key) {
                continue;
            }
            if self.is_in_use(&key) {
                self.memory.visiting.insert(key);
                continue;
            }
            match &key {
                RecordKey::Ticket(key) => {
                    self.world.remove_ticket(key);
                }
                RecordKey::Pr(id) => {
                    self.world.remove_pr(id);
                }
                RecordKey::Item(id) => {
                    self.scheduler.remove(*id);
                }
                RecordKey::TicketSpend(key) => {
                    self.scheduler.spending.tickets.remove(key);
                }
                _ => {
                    self.memory.shelf.remove(&key);
                }
            }
        }
    }

    fn is_live(&self, key: &RecordKey) -> bool {
        match key {
            RecordKey::Ticket(key) => self.world.ticket(key).is_some_and(|ticket| ticket.is_live()),
            RecordKey::Pr(id) => self.world.pr(id).is_some_and(|pr| pr.is_live()),
            RecordKey::Item(id) => self.scheduler.item(*id).is_some_and(|item| !item.status.is_closed()),
            RecordKey::TicketSpend(key) => self.scheduler.spending.tickets.get(key).is_some_and(|it| it.due.is_some()),
            _ => false,
        }
    }

    fn is_in_use(&self, key: &RecordKey) -> bool {
        let has_items = |subject| self.scheduler.about(&subject).next().is_some();
        self.memory.wanted.contains(key)
            || match key {
                RecordKey::Ticket(key) => has_items(Subject::Ticket(key.clone())),
                RecordKey::Pr(id) => has_items(Subject::Pr(id.clone())),
                RecordKey::TicketSpend(key) => self.scheduler.on_ticket(key).any(|item| !item.is_parked()),
                RecordKey::Conversation(_, id) => has_items(Subject::Conversation(id.clone())),
                _ => false,
            }
    }

    pub(super) fn put_ticket(&mut self, record: TicketRecord) {
        if self.world.ticket(&record.key).is_none_or(|earlier| !earlier.stores_as(&record)) {
            self.memory.changed(RecordKey::Ticket(record.key.clone()));
        }
        let puller = record.puller().and_then(|login| self.team.agent(System::Tracker, login));
        if let Some(agent) = puller.map(|agent| agent.handle.clone()) {
            self.stir(&agent);
        }
        self.alert_if_waiting(&record);
        self.world.put_ticket(Arc::new(record));
    }

    /// Changes a ticket's record, if it is in memory.
    pub(super) fn edit_ticket<T>(&mut self, key: &TicketKey, edit: impl FnOnce(&mut TicketRecord) -> T) -> Option<T> {
        let mut record = TicketRecord::clone(self.world.ticket(key)?);
        let result = edit(&mut record);
        self.put_ticket(record);
        Some(result)
    }

    pub(super) fn put_pr(&mut self, record: PrRecord) {
        if self.world.pr(&record.id).is_none_or(|earlier| !earlier.stores_as(&record)) {
            self.memory.changed(RecordKey::Pr(record.id.clone()));
        }
        self.world.put_pr(Arc::new(record));
    }

    /// Changes a pull request's record, if it is in memory.
    pub(super) fn edit_pr<T>(&mut self, id: &PrId, edit: impl FnOnce(&mut PrRecord) -> T) -> Option<T> {
        let mut record = PrRecord::clone(self.world.pr(id)?);
        let result = edit(&mut record);
        self.put_pr(record);
        Some(result)
    }

    pub(super) fn put_item(&mut self, item: Item) {
        self.memory.changed(RecordKey::Item(item.id));
        self.stir(&item.person);
        // Whoever waits for this repository's merge lane may get it now.
        let waiting = item.merge_lane().into_iter().flat_map(|repo| self.scheduler.merges_in(repo));
        for person in waiting.map(|other| other.person.clone()).collect::<Vec<_>>() {
            self.stir(&person);
        }
        self.scheduler.put(item);
    }

    /// Changes an item, if it is in memory.
    pub(super) fn edit_item<T>(&mut self, id: ItemId, edit: impl FnOnce(&mut Item) -> T) -> Option<T> {
        let mut item = self.scheduler.remove(id)?;
        let result = edit(&mut item);
        self.put_item(item);
        Some(result)
    }

    pub(super) fn journal(&mut self, item: ItemId, kind: JournalKind, text: &str) {
        self.journal_of(item, kind, None, text);
    }

    /// As [`Office::journal`], for words that may be a teammate's.
    pub(super) fn journal_of(&mut self, item: ItemId, kind: JournalKind, by: Option<&Handle>, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        let entry = JournalEntry { at: self.now, kind, by: by.cloned(), text: clip(text, LONGEST_ENTRY).into_owned() };
        if let Some(journal) = self.memory.journals.get_mut(&item) {
            journal.push(entry.clone());
        }
        self.memory.draft.journal.push((item, entry));
    }

    /// Adds to a journal that has been looked up, unless its end has these words already: an agent that missed the
    /// answer says them again.
    pub(super) fn journal_once(&mut self, item: ItemId, kind: JournalKind, text: &str) {
        let text = clip(text, LONGEST_ENTRY);
        if !self.memory.journals.get(&item).into_iter().flatten().any(|it| it.kind == kind && it.text == text) {
            self.journal(item, kind, &text);
        }
    }

    pub(super) fn add_to_trace(&mut self, event: EventId, sequel: Sequel) {
        self.memory.draft.sequels.push((event, self.now, sequel));
    }
}
