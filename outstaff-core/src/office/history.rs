//! Putting a work item's past together from the store.

use super::{Found, ItemHistory, Lookup, Record, RecordKey};
use crate::failure::Failure;
use crate::ids::{ItemId, RunId};
use crate::scheduler::Item;

/// The most runs that a history lists.
const MOST_RUNS: usize = 100;

fn item_in(found: &Found) -> Option<&Item> {
    found.records.iter().find_map(|record| if let Record::Item(item) = record { Some(&**item) } else { None })
}

impl ItemHistory {
    /// What to look up first.
    pub fn lookup(id: ItemId) -> Lookup {
        Lookup { records: vec![RecordKey::Item(id)], events: Vec::new(), journals: vec![id] }
    }

    /// What to look up once the item is found.
    pub fn lookup_runs(found: &Found) -> Lookup {
        let runs =
            item_in(found).into_iter().flat_map(|item| (1..=item.runs).map(|number| RunId { item: item.id, number }));
        Lookup { records: runs.rev().take(MOST_RUNS).map(RecordKey::Run).collect(), ..Lookup::default() }
    }

    /// The history, from what both lookups found.
    pub fn assemble(id: ItemId, found: Found) -> Result<Self, Failure> {
        let item = item_in(&found).ok_or_else(|| {
            Failure::new("work.not_found", format!("There is no work item {id}. `ost work` lists the open ones."))
        })?;
        let ended =
            found.records.iter().filter_map(|record| if let Record::Run(run) = record { Some(run) } else { None });
        let mut runs: Vec<_> = item.run.iter().chain(ended).cloned().collect();
        runs.sort_by_key(|run| run.id);
        runs.dedup_by_key(|run| run.id);
        let (events, refs, item) = (item.wakes.events.clone(), item.refs.clone(), item.into());
        Ok(Self { item, events, refs, runs, journal: found.journal.into_iter().map(|(_, entry)| entry).collect() })
    }
}
