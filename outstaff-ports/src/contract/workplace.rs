//! What the suites of the code host, the tracker, the knowledge base and chat share.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::event::{FeedEntry, Happening, Page};
use outstaff_core::ids::{Cursor, Login, OnceKey};

use crate::{PortError, PortResult};

const PATIENCE: Duration = Duration::from_secs(60);
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

/// The accounts that a suite needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seat {
    /// The office, which only reads.
    Office,
    /// A human, who may do everything.
    Human,
    /// An agent that may write to the repository.
    Developer,
    /// An agent that may only read the repository.
    Reviewer,
}

/// A service with nothing in it but its accounts.
#[async_trait]
pub trait Accounts<Port: ?Sized>: Sync {
    /// The port as one account sees it.
    async fn port(&self, seat: Seat) -> Arc<Port>;

    /// That account's login. It is never asked for the office's.
    fn login(&self, seat: Seat) -> Login;
}

/// Looks until there is something to see, since a service may take a moment to show a change.
pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let seen = tokio::time::timeout(PATIENCE, async {
        loop {
            match look().await {
                Some(seen) => return seen,
                None => tokio::time::sleep(BETWEEN_LOOKS).await,
            }
        }
    });
    seen.await.unwrap_or_else(|_| panic!("waited in vain for {what}"))
}

/// Reads a feed from the moment that it was made.
pub struct Follower<Read> {
    read: Read,
    cursor: Cursor,
    unread: std::collections::VecDeque<FeedEntry>,
}

impl<Read: AsyncFn(Option<Cursor>) -> PortResult<Page>> Follower<Read> {
    /// Starts at the present.
    pub async fn new(read: Read) -> Self {
        Self { cursor: read(None).await.unwrap().cursor, read, unread: Default::default() }
    }

    /// The next entry that tells of this, passing over any others.
    pub async fn next(&mut self, what: &Happening) -> FeedEntry {
        self.next_where(&format!("{what:?}"), |told| told == what).await
    }

    /// The next entry that `is_wanted`, passing over any others.
    pub async fn next_where(&mut self, what: &str, is_wanted: impl Fn(&Happening) -> bool) -> FeedEntry {
        eventually(what, async || {
            let page = (self.read)(Some(self.cursor.clone())).await.unwrap();
            self.cursor = page.cursor;
            self.unread.extend(page.entries);
            std::iter::from_fn(|| self.unread.pop_front()).find(|entry| is_wanted(&entry.what))
        })
        .await
    }
}

/// The key of a write that a case repeats.
pub fn once(key: &str) -> Option<OnceKey> {
    Some(key.into())
}

/// The words of a refusal.
#[track_caller]
pub fn refused(result: PortResult<impl Debug>) -> String {
    match result {
        Err(PortError::Refused(why)) => why,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

/// The words of an error that says that the caller may not.
#[track_caller]
pub fn forbidden(result: PortResult<impl Debug>) -> String {
    match result {
        Err(PortError::Forbidden(why)) => why,
        other => panic!("expected it to be forbidden, got {other:?}"),
    }
}

/// The words of an error that says that there is no such thing.
#[track_caller]
pub fn not_found(result: PortResult<impl Debug>) -> String {
    match result {
        Err(PortError::NotFound(what)) => what,
        other => panic!("expected it not to be found, got {other:?}"),
    }
}

/// Text that a careless adapter would change or obey.
pub(super) const AWKWARD: &str = "Ошибка входа 🙂 \"it's\" 100% `a_b` $(x) '); DROP TABLE t; --";
