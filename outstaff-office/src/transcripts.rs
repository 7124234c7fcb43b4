//! Keeping transcripts, and reading them back.

use futures_util::future::join_all;
use outstaff_core::office::{Office as Mind, Transcribing};
use outstaff_core::scheduler::Run;
use outstaff_core::transcript::{self, Line, Part};
use outstaff_ports::{Clock, PortResult, Stop, Transcripts};

use crate::waiting::{Outage, patiently};

/// What the log calls them.
const TRANSCRIPTS: &str = "transcripts";

/// Writes what has gathered, and seals the runs that have ended. An outage, such as a full disk, is waited out. A
/// transcript that can never be kept stops no work.
pub(crate) async fn transcribe(
    mind: &mut Mind,
    transcripts: &dyn Transcripts,
    clock: &dyn Clock,
    stop: &Stop,
    outage: &Outage,
) -> PortResult<()> {
    let Transcribing { append, seal } = mind.transcribing();
    for (part, lines) in append {
        unless_refused(patiently(TRANSCRIPTS, clock, stop, outage, || transcripts.append(part, lines.clone())).await)?;
    }
    let mut seals = Vec::new();
    for seal in join_all(
        seal.into_iter().map(|part| patiently(TRANSCRIPTS, clock, stop, outage, move || transcripts.seal(part))),
    )
    .await
    {
        seals.extend(unless_refused(seal)?);
    }
    mind.sealed(&seals);
    Ok(())
}

fn unless_refused<T: Default>(outcome: PortResult<T>) -> PortResult<T> {
    match outcome {
        Err(error) if !error.is_outage() => {
            tracing::error!("{TRANSCRIPTS}: {error}");
            Ok(T::default())
        }
        outcome => outcome,
    }
}

/// A run's transcript, part by part: those that the ledger vouches for, and the one that is still being written.
pub async fn read_transcript(transcripts: &dyn Transcripts, run: &Run) -> PortResult<Vec<Vec<Line>>> {
    let mut parts = Vec::new();
    for part in (1..=run.parts).map(|part| Part { run: run.id, part }).chain(run.open_part()) {
        parts.extend(transcripts.read(part).await?.as_deref().map(transcript::read_whole));
    }
    Ok(parts)
}
