//! What every [`Store`] does.
#![expect(missing_docs, reason = "each case is named for what it shows")]

use std::sync::Arc;

use outstaff_core::event::{Actor, Event, Happening};
use outstaff_core::ids::{EventId, ItemId, Subject};
use outstaff_core::ledger::LedgerHead;
use outstaff_core::office::{Changes, Keep, Lookup, Record, RecordKey, TraceFilter};
use outstaff_core::pipeline::{Sequel, Trace};
use outstaff_core::ticket::{Status, Ticket};
use outstaff_core::time::Timestamp;
use outstaff_core::work::{JournalEntry, JournalKind};
use outstaff_core::world::{Situation, TicketRecord};

use super::workplace::AWKWARD;
use crate::{Commit, Epoch, PortError, Store};

/// Declares the tests of a store, given an expression for something that is `AsRef<dyn Store>` and empty.
#[macro_export]
macro_rules! store_contract {
    ($harness:expr) => {
        $crate::contract_tests!(store, $harness;
            only_live_records_are_loaded_and_the_rest_are_found_by_key,
            a_commit_is_all_or_nothing,
            a_repeated_commit_changes_nothing,
            an_earlier_office_cannot_commit,
            what_was_kept_for_a_while_is_forgotten,
            traces_are_found_by_subject_time_and_page,
            a_journal_gives_its_end,
            the_ledger_keeps_its_bytes,
            a_large_commit_fits,
        );
    };
}

/// An office's hold on a store.
pub(super) struct Holder<'a> {
    store: &'a dyn Store,
    epoch: Epoch,
    commits: u64,
}

impl<'a> Holder<'a> {
    pub(super) async fn load(store: &'a impl AsRef<dyn Store>) -> (Self, Vec<Record>) {
        let (epoch, live) = store.as_ref().load().await.unwrap();
        (Self { store: store.as_ref(), epoch, commits: 0 }, live)
    }

    fn next(&mut self, changes: Changes) -> Commit {
        self.commits += 1;
        Commit { epoch: self.epoch, number: self.commits, changes }
    }

    pub(super) async fn commit(&mut self, changes: Changes) {
        self.store.commit(&self.next(changes)).await.unwrap();
    }

    async fn tickets(&self, keys: &[&str]) -> Vec<Record> {
        let records = keys.iter().map(|&key| RecordKey::Ticket(key.into())).collect();
        self.store.look_up(&Lookup { records, ..Lookup::default() }).await.unwrap().records
    }
}

fn record_of(key: &str) -> Arc<TicketRecord> {
    Arc::new(TicketRecord::new(Ticket::new(key.into(), format!("{AWKWARD} \0"), Status::Ready)))
}

fn ticket(key: &str) -> Record {
    Record::Ticket(record_of(key))
}

fn put(records: impl IntoIterator<Item = (Record, Keep)>) -> Changes {
    Changes { put: records.into_iter().collect(), ..Changes::default() }
}

fn trace(id: &str, at: i64, what: Happening, ticket: Option<&str>) -> Trace {
    Trace {
        event: Event { id: id.into(), at: Timestamp(at), actor: Actor::Office, echo: None, what },
        situation: Situation { ticket: ticket.map(record_of), ..Situation::default() },
        policies: Vec::new(),
        decisions: Vec::new(),
        sequels: Vec::new(),
    }
}

fn filed(id: &str, at: i64, key: &str) -> Trace {
    trace(id, at, Happening::TicketCreated { ticket: key.into() }, Some(key))
}

fn entry(item: u64, text: impl Into<String>) -> (ItemId, JournalEntry) {
    (ItemId(item), JournalEntry { at: Timestamp(1), kind: JournalKind::Entry, by: None, text: text.into() })
}

pub async fn only_live_records_are_loaded_and_the_rest_are_found_by_key(store: &impl AsRef<dyn Store>) {
    let (mut office, live) = Holder::load(store).await;
    assert_eq!(live, []);
    office.commit(put(["A-1", "A-2", "A-3"].map(|key| (ticket(key), Keep::Live)))).await;
    office.commit(Changes { remove: vec![ticket("A-3").key()], ..put([(ticket("A-2"), Keep::Always)]) }).await;

    let (office, live) = Holder::load(store).await;
    assert_eq!(live, [ticket("A-1")]);
    assert_eq!(office.tickets(&["A-2", "A-3", "A-4"]).await, [ticket("A-2")]);
}

pub async fn a_commit_is_all_or_nothing(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    office.commit(Changes { traces: vec![filed("e1", 1, "A-1")], ..Changes::default() }).await;
    let judged_twice =
        office.next(Changes { traces: vec![filed("e1", 1, "A-1")], ..put([(ticket("A-1"), Keep::Live)]) });
    assert!(office.store.commit(&judged_twice).await.is_err_and(|error| !error.is_outage()));
    assert_eq!(office.tickets(&["A-1"]).await, []);
}

pub async fn a_repeated_commit_changes_nothing(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    let commit = office.next(Changes {
        traces: vec![filed("e1", 1, "A-1")],
        journal: vec![entry(1, "Once.")],
        ..Changes::default()
    });
    for _ in 0..2 {
        office.store.commit(&commit).await.unwrap();
    }
    let lookup = Lookup { events: vec!["e1".into(), "e2".into()], journals: vec![ItemId(1)], ..Lookup::default() };
    let found = office.store.look_up(&lookup).await.unwrap();
    assert_eq!((found.events, found.journal), (vec!["e1".into()], vec![entry(1, "Once.")]));
}

pub async fn an_earlier_office_cannot_commit(store: &impl AsRef<dyn Store>) {
    let (mut earlier, _) = Holder::load(store).await;
    let (mut later, _) = Holder::load(store).await;
    assert!(later.epoch > earlier.epoch);
    later.commit(put([(ticket("A-2"), Keep::Live)])).await;
    let refused = earlier.store.commit(&earlier.next(put([(ticket("A-1"), Keep::Live)]))).await;
    assert!(matches!(refused, Err(PortError::Forbidden(_))), "{refused:?}");
    assert_eq!(later.tickets(&["A-1", "A-2"]).await, [ticket("A-2")]);
}

pub async fn what_was_kept_for_a_while_is_forgotten(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    let until = |at| Keep::Until(Timestamp(at));
    office
        .commit(
            put([("A-1", until(10)), ("A-2", until(30)), ("A-3", until(10))].map(|(key, keep)| (ticket(key), keep))),
        )
        .await;
    office.commit(put([(ticket("A-3"), Keep::Live)])).await;
    office.commit(Changes { forget_before: Some(Timestamp(20)), ..Changes::default() }).await;
    let mut kept: Vec<_> = office.tickets(&["A-1", "A-2", "A-3"]).await.iter().map(Record::key).collect();
    kept.sort();
    assert_eq!(kept, [ticket("A-2").key(), ticket("A-3").key()]);
}

pub async fn traces_are_found_by_subject_time_and_page(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    let pr = || "shop#4".parse().unwrap();
    let opened = trace("e3", 30, Happening::PrOpened { pr: pr() }, Some("A-1"));
    let traces = vec![filed("e1", 10, "A-1"), filed("e2", 40, "A-2"), opened, filed("e4", 20, "A-2")];
    office.commit(Changes { traces, ..Changes::default() }).await;
    let sequel = Sequel::ActDelivered { id: "e1:policy".into() };
    office.commit(Changes { sequels: vec![("e1".into(), Timestamp(50), sequel.clone())], ..Changes::default() }).await;

    let ids = async |filter| -> Vec<String> {
        office.store.traces(&filter).await.unwrap().iter().map(|trace| trace.event.id.to_string()).collect()
    };
    let all = || TraceFilter::latest(10);
    assert_eq!(ids(TraceFilter::latest(2)).await, ["e4", "e3"]);
    assert_eq!(ids(TraceFilter { before: Some("e3".into()), ..all() }).await, ["e2", "e1"]);
    assert_eq!(ids(TraceFilter { about: Some(Subject::Ticket("A-1".into())), ..all() }).await, ["e3", "e1"]);
    assert_eq!(ids(TraceFilter { about: Some(Subject::Pr(pr())), ..all() }).await, ["e3"]);
    assert_eq!(ids(TraceFilter { since: Some(Timestamp(30)), ..all() }).await, ["e3", "e2"]);
    assert_eq!(ids(TraceFilter { since: Some(Timestamp(41)), ..all() }).await, [""; 0]);

    let whole = Trace { sequels: vec![(Timestamp(50), sequel)], ..filed("e1", 10, "A-1") };
    assert_eq!(office.store.traces(&all()).await.unwrap().last(), Some(&whole));
    assert_eq!(office.store.trace(&"e1".into()).await.unwrap(), Some(whole));
    assert_eq!(office.store.trace(&EventId::new(AWKWARD)).await.unwrap(), None);
}

pub async fn a_journal_gives_its_end(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    let journal: Vec<_> =
        (0..Lookup::JOURNAL_TAIL + 5).flat_map(|n| [entry(1, n.to_string()), entry(2, "Other.")]).collect();
    office.commit(Changes { journal, ..Changes::default() }).await;
    let found = office.store.look_up(&Lookup { journals: vec![ItemId(1)], ..Lookup::default() }).await.unwrap();
    assert_eq!(found.journal, (5..Lookup::JOURNAL_TAIL + 5).map(|n| entry(1, n.to_string())).collect::<Vec<_>>());
}

pub async fn the_ledger_keeps_its_bytes(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    let mut head = LedgerHead::default();
    let ledger = [r#"{"b":1,  "a":2}"#, AWKWARD, "{}"].map(|body| head.append(body.to_owned())).to_vec();
    office.commit(Changes { ledger: ledger.clone(), ..Changes::default() }).await;
    assert_eq!(office.store.ledger(0, 2).await.unwrap(), ledger[..2]);
    assert_eq!(office.store.ledger(2, 10).await.unwrap(), ledger[2..]);
}

/// More rows than one statement has variables for.
pub async fn a_large_commit_fits(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    let keys: Vec<_> = (0..9000).map(|n| format!("A-{n}")).collect();
    office.commit(put(keys.iter().map(|key| (ticket(key), Keep::Always)))).await;
    assert_eq!(office.tickets(&keys.iter().map(String::as_str).collect::<Vec<_>>()).await.len(), keys.len());
}
