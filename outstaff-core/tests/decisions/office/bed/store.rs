//! A store in memory, which keeps everything as JSON.

use std::collections::{BTreeMap, HashMap};

use outstaff_core::ids::{EventId, ItemId};
use outstaff_core::ledger::LedgerHead;
use outstaff_core::office::{Changes, Found, Keep, Lookup, Record, RecordKey};
use outstaff_core::pipeline::{Sequel, Trace};
use outstaff_core::recall::{Concern, Moment};
use outstaff_core::scheduler::Item;
use outstaff_core::time::Timestamp;
use outstaff_core::work::JournalEntry;
use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Store {
    pub(crate) records: BTreeMap<RecordKey, (String, Keep)>,
    pub(crate) journals: HashMap<ItemId, Vec<JournalEntry>>,
    pub(crate) ledger: LedgerHead,
    pub(crate) moments: Vec<Moment>,
    pub(crate) concerns: Vec<Concern>,
    /// How many commits changed anything.
    pub(crate) commits: usize,
    /// Each with its sequels.
    traces: Vec<(String, Vec<String>)>,
    judged: HashMap<EventId, usize>,
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).unwrap_or_else(|error| panic!("{error} in {json}"))
}

impl Store {
    pub(crate) fn commit(&mut self, changes: Changes) {
        self.commits += usize::from(!changes.is_empty());
        let Changes { put, remove, traces, sequels, journal, moments, concerns, ledger, forget_before } = changes;
        self.moments.extend(moments);
        self.concerns.extend(concerns);
        for (record, keep) in put {
            assert!(!remove.contains(&record.key()), "{} is both written and deleted", record.key());
            self.records.insert(record.key(), (json(&record), keep));
        }
        for key in remove {
            self.records.remove(&key);
        }
        for trace in traces {
            let earlier = self.judged.insert(trace.event.id.clone(), self.traces.len());
            assert_eq!(earlier, None, "{} is judged twice", trace.event.id);
            self.traces.push((json(&trace), Vec::new()));
        }
        for (event, at, sequel) in sequels {
            let trace = self.judged.get(&event).unwrap_or_else(|| panic!("{event} has a sequel but no trace"));
            self.traces[*trace].1.push(json(&(at, sequel)));
        }
        for (item, entry) in journal {
            self.journals.entry(item).or_default().push(entry);
        }
        for entry in ledger {
            assert_eq!(self.ledger.append(entry.body.clone()), entry, "the ledger's chain is broken");
        }
        if let Some(before) = forget_before {
            self.records.retain(|_, (_, keep)| !matches!(keep, Keep::Until(until) if *until < before));
        }
    }

    pub(crate) fn look_up(&self, lookup: &Lookup) -> Found {
        let tail = |&item: &ItemId| {
            let journal = self.journals.get(&item).map(Vec::as_slice).unwrap_or_default();
            journal[journal.len().saturating_sub(Lookup::JOURNAL_TAIL)..].iter().map(move |entry| (item, entry.clone()))
        };
        Found {
            records: lookup.records.iter().filter_map(|key| self.record(key)).collect(),
            events: lookup.events.iter().filter(|id| self.judged.contains_key(id)).cloned().collect(),
            journal: lookup.journals.iter().flat_map(tail).collect(),
        }
    }

    pub(crate) fn live(&self) -> Vec<Record> {
        self.records.values().filter(|(_, keep)| *keep == Keep::Live).map(|(json, _)| parse(json)).collect()
    }

    pub(crate) fn record(&self, key: &RecordKey) -> Option<Record> {
        self.records.get(key).map(|(json, _)| parse(json))
    }

    pub(crate) fn item(&self, number: u64) -> Item {
        let Some(Record::Item(item)) = self.record(&RecordKey::Item(ItemId(number))) else { panic!("no w{number}") };
        *item
    }

    /// Every trace, oldest first.
    pub(crate) fn traces(&self) -> Vec<Trace> {
        let whole = |(trace, sequels): &(String, Vec<String>)| Trace {
            sequels: sequels.iter().map(|sequel| parse::<(Timestamp, Sequel)>(sequel)).collect(),
            ..parse(trace)
        };
        self.traces.iter().map(whole).collect()
    }
}
