//! Reading the ledger, and checking it and the transcripts that it vouches for.

use std::collections::{BTreeMap, BTreeSet};

use outstaff_core::ledger::{Anchor, Audit, Deed, Flaw, LedgerEntry, LedgerHead};
use outstaff_core::office::{Lookup, Record, RecordKey};
use outstaff_core::time::Timestamp;
use outstaff_core::transcript::Part;
use outstaff_ports::{PortResult, Store, Transcripts};

const PAGE: usize = 2000;
const RUNS_AT_ONCE: usize = 200;

/// Where the office last knew the ledger to end. It needs no running office, and disturbs none.
pub async fn ledger_head(store: &dyn Store) -> PortResult<LedgerHead> {
    let found = store.look_up(&Lookup { records: vec![RecordKey::Books], ..Lookup::default() }).await?;
    Ok(match found.records.into_iter().next() {
        Some(Record::Books(books)) => books.ledger,
        _ => LedgerHead::default(),
    })
}

/// Whether the ledger has a deed that was done no earlier than `since`. It is read from its end.
pub(crate) async fn is_on_record(store: &dyn Store, deed: &Deed, since: Timestamp) -> PortResult<bool> {
    let mut end = ledger_head(store).await?.length;
    while end > 0 {
        let start = end.saturating_sub(PAGE as u64);
        let deeds = Vec::from_iter(store.ledger(start, PAGE).await?.iter().filter_map(LedgerEntry::deed));
        if deeds.iter().any(|(_, done)| done == deed) {
            return Ok(true);
        }
        end = if deeds.first().is_some_and(|(at, _)| *at < since) { 0 } else { start };
    }
    Ok(false)
}

/// Checks the whole chain and every transcript, and that the chain passes through `anchor`. Gives its head, or its
/// first flaw. It needs no running office, and disturbs none.
pub async fn verify_ledger(
    store: &dyn Store,
    transcripts: &dyn Transcripts,
    anchor: Option<Anchor>,
) -> PortResult<Result<LedgerHead, Flaw>> {
    let mut unvouched = transcripts.parts().await?;
    // Before the chain is read, so that a run that ends meanwhile is found either open or in it.
    for part in open_parts(store, &unvouched).await? {
        unvouched.remove(&part);
    }
    let mut audit = Audit::new(anchor.into_iter().chain([ledger_head(store).await?.into()]));
    let mut page = store.ledger(0, PAGE).await?;
    while let Some(last) = page.last().map(|entry| entry.number) {
        for entry in &page {
            let Some(sealed) = audit.take(entry).then(|| entry.seal()).flatten() else { continue };
            let (entry, file) = (entry.number, sealed.of.to_string());
            match transcripts.measure(sealed.of).await? {
                None => return Ok(Err(Flaw::TranscriptRemoved { entry, file })),
                Some(found) if found != sealed => return Ok(Err(Flaw::TranscriptChanged { entry, file })),
                Some(_) => _ = unvouched.remove(&sealed.of),
            }
        }
        page = store.ledger(last, PAGE).await?;
    }
    let added = unvouched.first().map(|part| Flaw::TranscriptAdded { file: part.to_string() });
    Ok(audit.finish().and_then(|head| added.map_or(Ok(head), Err)))
}

/// The parts that the runs of these are still writing.
async fn open_parts(store: &dyn Store, parts: &BTreeSet<Part>) -> PortResult<Vec<Part>> {
    let (runs, mut open) = (Vec::from_iter(parts.iter().map(|part| part.run)), Vec::new());
    for runs in runs.chunks(RUNS_AT_ONCE) {
        let records = runs.iter().flat_map(|&run| [RecordKey::Item(run.item), RecordKey::Run(run)]).collect();
        let lookup = Lookup { records, ..Lookup::default() };
        let mut found = BTreeMap::new();
        for record in store.look_up(&lookup).await?.records {
            match record {
                // An item has the later word on its latest run, which may have ended once and gone on.
                Record::Item(item) => found.extend(item.run.map(|run| (run.id, run.open_part()))),
                Record::Run(run) => _ = found.entry(run.id).or_insert(run.open_part()),
                _ => {}
            }
        }
        open.extend(found.into_values().flatten());
    }
    Ok(open)
}
