//! The workplace's database, and what its systems all keep in it: feeds, comments and the answers to repeated writes.

pub(crate) mod comments;
mod feed;
mod migrations;
pub(crate) mod tables;

use std::sync::Arc;
use std::time::Duration;

use outstaff_core::ids::{Login, OnceKey};
use outstaff_core::time::Timestamp;
use outstaff_database::{Database, Location, Transaction};
use outstaff_ports::{Bell, Clock, Stop};
use sea_orm::ActiveValue::Set;
use sea_orm::EntityTrait;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use feed::Feed;
pub use migrations::WorkplaceTables;

use crate::account::folded;
use crate::fault::Outcome;
use feed::FeedEnds;
use tables::answer;

/// Rows or values in one statement, well under every database's limit on parameters.
pub(crate) const BATCH: usize = 500;

/// How often what is owed is tried while the database or the disk fails.
pub(crate) const RETRY_EVERY: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(crate) struct Records {
    /// It has one connection: while a [`Write`] is open, its task must read through that.
    pub(crate) db: Database,
    pub(crate) bell: Bell,
    clock: Arc<dyn Clock>,
    ends: Arc<FeedEnds>,
    closed: Stop,
}

impl Records {
    pub(crate) async fn open(location: &Location, clock: Arc<dyn Clock>) -> Outcome<Self> {
        let db = outstaff_database::open::<WorkplaceTables>(location).await?;
        Ok(Self { db, bell: Bell::default(), clock, ends: Arc::default(), closed: Stop::new() })
    }

    pub(crate) async fn write(&self) -> Outcome<Write> {
        let db = self.db.begin_write().await?;
        Ok(Write { db, now: self.clock.now(), news: Vec::new(), records: self.clone() })
    }

    pub(crate) async fn close(&self) {
        self.closed.raise();
        if let Err(error) = self.db.close().await {
            tracing::warn!(%error, "The built-in workplace's database did not close cleanly");
        }
    }
}

/// One transaction, with what it will put on the feeds. Dropping it changes nothing.
pub(crate) struct Write {
    pub(crate) db: Transaction,
    pub(crate) now: Timestamp,
    news: Vec<(Feed, String)>,
    records: Records,
}

impl Write {
    /// The time of a change to something that last changed at `last`: later than that, whatever the clock does.
    pub(crate) fn after(&self, last: Timestamp) -> Timestamp {
        self.now.max(Timestamp(last.0.saturating_add(1)))
    }

    /// What this write was answered before, if it is a repeat.
    pub(crate) async fn recall<T: DeserializeOwned>(&self, once: &Once) -> Outcome<Option<T>> {
        let Some(key) = &once.0 else { return Ok(None) };
        let row = answer::Entity::find_by_id(key).one(&self.db).await?;
        Ok(row.map(|row| serde_json::from_str(&row.answer)).transpose()?)
    }

    pub(crate) async fn remember(&self, once: &Once, answer: &impl Serialize) -> Outcome<()> {
        let Some(key) = &once.0 else { return Ok(()) };
        let row = answer::ActiveModel { once: Set(key.clone()), answer: Set(serde_json::to_string(answer)?) };
        answer::Entity::insert(row).exec_without_returning(&self.db).await?;
        Ok(())
    }

    pub(crate) async fn commit(self) -> Outcome<()> {
        let Self { db, news, records, .. } = self;
        let written = feed::append(&db, news).await?;
        // In a task of its own, so that a caller who gives up cannot part the commit from its nudge.
        let commit = tokio::spawn(async move {
            if let Err(error) = db.commit().await {
                tokio::spawn(records.find_ends(written));
                return Err(error.into());
            }
            records.ends.advance(written);
            records.bell.ring();
            Ok(())
        });
        commit.await?
    }
}

/// A caller's [`OnceKey`], if there is one. Keys of different accounts, or for different writes, never meet.
pub(crate) struct Once(Option<String>);

impl Once {
    pub(crate) fn new(by: &Login, write: impl std::fmt::Display, key: Option<OnceKey>) -> Self {
        Self(key.map(|key| format!("{}\n{write}\n{key}", folded(by))))
    }
}

/// The row that an id names. No row has the number that a malformed id gets.
pub(crate) fn row_id(id: impl AsRef<str>) -> i64 {
    id.as_ref().parse().unwrap_or(-1)
}
