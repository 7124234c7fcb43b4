//! The Outstaff office's store, in SQLite or PostgreSQL.

mod commit;
mod history;
mod migrations;
mod recall;
mod tables;

use std::path::Path;

use async_trait::async_trait;
use outstaff_core::ids::{EventId, Handle};
use outstaff_core::ledger::LedgerEntry;
use outstaff_core::office::{Found, Lookup, Record, TraceFilter};
use outstaff_core::pipeline::Trace;
use outstaff_core::recall::{Moment, RecallQuery};
use outstaff_database::{Database, failed_to};
use outstaff_ports::{Commit, Epoch, PortResult, Store};
use sea_orm::DbErr;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use migrations::OfficeTables;
pub use outstaff_database::{Filling, Lease, Location, Pause, Snapshot, is_filled};

/// The most rows or keys in one statement, which stays well within what a database allows.
const CHUNK: usize = 500;

/// A store in a database.
#[derive(Clone, Debug)]
pub struct SqlStore {
    database: Database,
}

impl SqlStore {
    /// Opens the SQLite file at `path`, creating it and its folder if need be, and brings it up to date. One that a
    /// newer version wrote is refused untouched.
    pub async fn open(path: &Path) -> PortResult<Self> {
        Self::open_at(&Location::File(path.to_owned())).await
    }

    /// As [`open`](Self::open), in any database. An office on PostgreSQL should open its [`Lease`]'s location.
    pub async fn open_at(location: &Location) -> PortResult<Self> {
        Ok(Self { database: outstaff_database::open::<OfficeTables>(location).await? })
    }

    /// A store that lasts as long as it and its clones.
    pub async fn in_memory() -> PortResult<Self> {
        Self::open_at(&Location::Memory).await
    }

    /// Brings recall's index up to date. A copy has none, and would otherwise make it while the office waits.
    pub async fn index(&self) -> PortResult<()> {
        let index = async {
            let transaction = self.database.begin_write().await?;
            recall::catch_up(&transaction).await?;
            transaction.commit().await
        };
        index.await.map_err(failed_to("index the history"))
    }

    /// Closes it, for all its clones. What was committed is safe without this; it only tidies the files.
    pub async fn close(&self) {
        self.database.close().await.ok();
    }
}

#[async_trait]
impl Store for SqlStore {
    async fn load(&self) -> PortResult<(Epoch, Vec<Record>)> {
        commit::load(&self.database).await.map_err(failed_to("load the office's state"))
    }

    async fn commit(&self, commit: &Commit) -> PortResult<()> {
        commit::commit(&self.database, commit).await
    }

    async fn look_up(&self, lookup: &Lookup) -> PortResult<Found> {
        history::look_up(&self.database, lookup).await.map_err(failed_to("read the office's state"))
    }

    async fn trace(&self, event: &EventId) -> PortResult<Option<Trace>> {
        history::trace(&self.database, event).await.map_err(failed_to("read a trace"))
    }

    async fn traces(&self, filter: &TraceFilter) -> PortResult<Vec<Trace>> {
        history::traces(&self.database, filter).await.map_err(failed_to("read the traces"))
    }

    async fn recall(&self, person: &Handle, query: &RecallQuery) -> PortResult<Vec<Moment>> {
        recall::search(&self.database, person, query).await.map_err(failed_to("search the history"))
    }

    async fn ledger(&self, after: u64, limit: usize) -> PortResult<Vec<LedgerEntry>> {
        history::ledger(&self.database, after, limit).await.map_err(failed_to("read the ledger"))
    }
}

fn to_json(value: &impl Serialize) -> Result<String, DbErr> {
    serde_json::to_string(value).map_err(|error| DbErr::Json(error.to_string()))
}

fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, DbErr> {
    serde_json::from_str(text).map_err(|error| DbErr::Json(error.to_string()))
}
