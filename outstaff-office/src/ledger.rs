//! Keeping transcripts, and checking them and the ledger afterwards.

use futures_util::future::join_all;
use outstaff_core::ledger::{Anchor, Audit, Flaw, LedgerHead};
use outstaff_core::office::{Lookup, Office as Mind, Record, RecordKey, Transcribing};
use outstaff_ports::{PortError, PortResult, Store, Transcripts};

const PAGE: usize = 2000;

/// Writes what has gathered, and seals the runs that have ended. A transcript that cannot be kept stops no work.
pub(crate) async fn transcribe(mind: &mut Mind, transcripts: &dyn Transcripts) {
    let complain = |error: &PortError| tracing::error!("transcripts: {error}");
    let Transcribing { append, seal } = mind.transcribing();
    for (part, lines) in append {
        transcripts.append(part, lines).await.unwrap_or_else(|error| complain(&error));
    }
    let seals = join_all(seal.into_iter().map(|part| transcripts.seal(part))).await;
    mind.sealed(&Vec::from_iter(seals.into_iter().filter_map(|seal| seal.inspect_err(complain).ok()?)));
}

/// Where the office last knew the ledger to end. It needs no running office, and disturbs none.
pub async fn ledger_head(store: &dyn Store) -> PortResult<LedgerHead> {
    let found = store.look_up(&Lookup { records: vec![RecordKey::Books], ..Lookup::default() }).await?;
    Ok(match found.records.into_iter().next() {
        Some(Record::Books(books)) => books.ledger,
        _ => LedgerHead::default(),
    })
}

/// Checks the whole chain and every transcript that it vouches for, and that it passes through `anchor`. Gives its
/// head, or its first flaw. It needs no running office, and disturbs none.
pub async fn verify_ledger(
    store: &dyn Store,
    transcripts: &dyn Transcripts,
    anchor: Option<Anchor>,
) -> PortResult<Result<LedgerHead, Flaw>> {
    let mut audit = Audit::new(anchor.into_iter().chain([ledger_head(store).await?.into()]));
    let mut page = store.ledger(0, PAGE).await?;
    while let Some(last) = page.last().map(|entry| entry.number) {
        for entry in &page {
            let Some(sealed) = audit.take(entry).then(|| entry.seal()).flatten() else { continue };
            let (entry, file) = (entry.number, sealed.of.to_string());
            match transcripts.measure(sealed.of).await? {
                None => return Ok(Err(Flaw::TranscriptRemoved { entry, file })),
                Some(found) if found != sealed => return Ok(Err(Flaw::TranscriptChanged { entry, file })),
                Some(_) => {}
            }
        }
        page = store.ledger(last, PAGE).await?;
    }
    Ok(audit.finish())
}
