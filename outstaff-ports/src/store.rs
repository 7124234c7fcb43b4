//! Where the office keeps its state and its history.

use async_trait::async_trait;
use outstaff_core::ids::{EventId, Handle};
use outstaff_core::ledger::LedgerEntry;
use outstaff_core::office::{Changes, Found, Lookup, Record, TraceFilter};
use outstaff_core::pipeline::Trace;
use outstaff_core::recall::{Moment, RecallQuery};

use crate::{PortError, PortResult};

/// Counts the offices that have loaded a store. Only the latest may commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Epoch(pub u64);

/// One transaction.
#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    /// The epoch of the office that makes it.
    pub epoch: Epoch,
    /// Its place among that office's commits, from 1.
    pub number: u64,
    /// What it changes.
    pub changes: Changes,
}

/// The office's store.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait Store: Send + Sync {
    /// Begins a new epoch, and gives the live records. No office that loaded earlier can commit any more.
    async fn load(&self) -> PortResult<(Epoch, Vec<Record>)>;

    /// Makes the changes durable, all or none. Repeating a commit whose outcome was unknown is safe. `Forbidden`
    /// means that another office has loaded the store since.
    async fn commit(&self, commit: &Commit) -> PortResult<()>;

    /// Whatever it has of these things, live or not.
    async fn look_up(&self, lookup: &Lookup) -> PortResult<Found>;

    /// An event's trace, with its sequels.
    async fn trace(&self, event: &EventId) -> PortResult<Option<Trace>>;

    /// The traces that pass the filter, with their sequels, the last judged first.
    async fn traces(&self, filter: &TraceFilter) -> PortResult<Vec<Trace>>;

    /// The latest moments of a person's history that meet the query, the newest first. A store that keeps no index of
    /// words refuses.
    async fn recall(&self, _person: &Handle, _query: &RecallQuery) -> PortResult<Vec<Moment>> {
        Err(PortError::Unsupported("The office's store cannot be searched. Use `ost ticket list` instead.".into()))
    }

    /// At most `limit` entries of the ledger after the one numbered `after`, in order.
    async fn ledger(&self, after: u64, limit: usize) -> PortResult<Vec<LedgerEntry>>;
}
