//! Durable feeds, read by cursor. Where each ends is known in memory, so waiting and an empty read cost nothing.

use std::collections::HashMap;
use std::sync::Arc;

use outstaff_core::event::{Account, FeedEntry, Happening, Page};
use outstaff_core::ids::{Cursor, Login};
use outstaff_core::time::Timestamp;
use outstaff_database::{Database, Transaction};
use parking_lot::Mutex;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::{OnceCell, watch};

use super::tables::entry;
use super::{BATCH, Records, Write};
use crate::account::folded;
use crate::fault::{Outcome, refused};

const PAGE: u64 = 100;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Feed {
    Forge,
    Tracker,
    Knowledge,
    /// The chat messages for one account.
    Inbox(Login),
}

impl Feed {
    fn name(&self) -> String {
        match self {
            Self::Forge => "forge".into(),
            Self::Tracker => "tracker".into(),
            Self::Knowledge => "knowledge".into(),
            Self::Inbox(login) => format!("inbox {}", folded(login)),
        }
    }
}

/// Entries with their positions, and where to read on.
pub(crate) struct Stretch<T> {
    pub(crate) entries: Vec<(i64, T)>,
    pub(crate) cursor: Cursor,
    pub(crate) more: bool,
}

#[derive(Serialize, Deserialize)]
struct Event {
    at: Timestamp,
    by: Option<Login>,
    what: Happening,
}

/// The position of each feed's last entry.
#[derive(Default)]
pub(super) struct FeedEnds(Mutex<HashMap<Feed, Arc<End>>>);

#[derive(Default)]
struct End {
    position: watch::Sender<i64>,
    /// Set once `position` also covers what earlier processes wrote.
    loaded: OnceCell<()>,
}

impl End {
    async fn load(&self, db: &Database, feed: &Feed) -> Outcome<()> {
        let last = entry::Entity::find()
            .select_only()
            .column(entry::Column::Position)
            .filter(entry::Column::Feed.eq(feed.name()))
            .order_by_desc(entry::Column::Position);
        self.reach(last.into_tuple().one(db).await?.unwrap_or(0));
        Ok(())
    }

    fn reach(&self, position: i64) {
        self.position.send_modify(|known| *known = position.max(*known));
    }
}

impl FeedEnds {
    fn of(&self, feed: &Feed) -> Arc<End> {
        self.0.lock().entry(feed.clone()).or_default().clone()
    }

    pub(super) fn advance(&self, written: Vec<(Feed, i64)>) {
        for (feed, position) in written {
            self.of(&feed).reach(position);
        }
    }
}

/// Writes entries, and says how far each feed now goes.
pub(super) async fn append(db: &Transaction, news: Vec<(Feed, String)>) -> Outcome<Vec<(Feed, i64)>> {
    let mut written = Vec::new();
    for batch in news.chunk_by(|one, next| one.0 == next.0).flat_map(|run| run.chunks(BATCH)) {
        let rows = batch.iter().map(|(feed, record)| entry::ActiveModel {
            position: NotSet,
            feed: Set(feed.name()),
            record: Set(record.clone()),
        });
        let positions = entry::Entity::insert_many(rows).exec_with_returning_keys(db).await?;
        written.extend(positions.into_iter().max().map(|last| (batch[0].0.clone(), last)));
    }
    Ok(written)
}

impl Write {
    /// Reports an event, with the commit. `by` is `None` for what the workplace did by itself.
    pub(crate) fn announce(&mut self, feed: Feed, by: Option<&Login>, what: Happening) -> Outcome<()> {
        self.deliver(feed, &Event { at: self.now, by: by.cloned(), what })
    }

    pub(crate) fn deliver(&mut self, feed: Feed, entry: &impl Serialize) -> Outcome<()> {
        self.news.push((feed, serde_json::to_string(entry)?));
        Ok(())
    }
}

impl Records {
    /// The events after `cursor`.
    pub(crate) async fn page(&self, feed: &Feed, cursor: Option<Cursor>) -> Outcome<Page> {
        let Stretch { entries, cursor, more } = self.stretch(feed, cursor).await?;
        let entries = entries.into_iter().map(|(position, Event { at, by, what })| FeedEntry {
            id: position.to_string(),
            at,
            by: by.map(|login| Account { login, bot: false }),
            what,
        });
        Ok(Page { entries: entries.collect(), cursor, more })
    }

    pub(crate) async fn stretch<T: DeserializeOwned>(
        &self,
        feed: &Feed,
        cursor: Option<Cursor>,
    ) -> Outcome<Stretch<T>> {
        let end = *self.end(feed).await?.borrow();
        let after = cursor.as_ref().map_or(Ok(end), position)?;
        let mut entries = Vec::new();
        if after < end {
            let rows = entry::Entity::find()
                .filter(entry::Column::Feed.eq(feed.name()))
                .filter(entry::Column::Position.gt(after))
                .order_by_asc(entry::Column::Position)
                .limit(PAGE);
            for row in rows.all(&self.db).await? {
                entries.push((row.position, serde_json::from_str(&row.record)?));
            }
        }
        let reached = entries.last().map_or(after, |(position, _)| *position);
        Ok(Stretch { entries, cursor: reached.to_string().into(), more: reached < end })
    }

    /// Returns once the feed goes past `cursor`. If that cannot be told it returns at once, and the read says why.
    pub(crate) async fn nudged(&self, feed: &Feed, cursor: &Cursor) {
        if let (Ok(mut end), Ok(after)) = (self.end(feed).await, position(cursor)) {
            end.wait_for(|&end| end > after).await.ok();
        }
    }

    /// Whether the feeds have got as far as a cursor of any of them. They share one count of positions.
    pub(crate) async fn have_reached(&self, cursors: &[&Cursor]) -> Outcome<bool> {
        let Some(furthest) = cursors.iter().filter_map(|cursor| position(cursor).ok()).max() else { return Ok(true) };
        let positions = entry::Entity::find().select_only().column(entry::Column::Position);
        let last: Option<i64> = positions.order_by_desc(entry::Column::Position).into_tuple().one(&self.db).await?;
        Ok(furthest <= last.unwrap_or(0))
    }

    async fn end(&self, feed: &Feed) -> Outcome<watch::Receiver<i64>> {
        let end = self.ends.of(feed);
        end.loaded.get_or_try_init(|| end.load(&self.db, feed)).await?;
        Ok(end.position.subscribe())
    }

    /// A commit whose answer was lost may have been made. This finds out, once the database is back.
    pub(super) async fn find_ends(self, written: Vec<(Feed, i64)>) {
        for (feed, _) in written {
            let end = self.ends.of(&feed);
            while !self.closed.is_raised() && end.load(&self.db, &feed).await.is_err() {
                self.clock.sleep(super::RETRY_EVERY).await;
            }
        }
        self.bell.ring();
    }
}

fn position(cursor: &Cursor) -> Outcome<i64> {
    cursor.as_str().parse().map_err(|_| {
        refused(format!("The cursor `{cursor}` is not one of the built-in workplace's. Read the feed with none."))
    })
}
