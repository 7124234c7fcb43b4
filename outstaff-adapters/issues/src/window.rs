//! The cursor of a feed that is read from lists, by time.

use std::collections::BTreeMap;
use std::time::Duration;

use outstaff_core::event::{FeedEntry, Page};
use outstaff_core::ids::{Cursor, RepoName};
use outstaff_core::time::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A host may show something this long after the time that it gives it.
const OVERLAP: Duration = Duration::from_secs(5 * 60);

/// The stretch of one repository's time that is still being read, on the host's own clock.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Window {
    from: Timestamp,
    polled: Timestamp,
    seen: BTreeMap<String, Timestamp>,
}

/// The window of each repository in a cursor, or of whatever else is read by itself, and the news that moving them has
/// brought.
#[derive(Debug)]
pub struct Windows<Key = RepoName> {
    windows: BTreeMap<Key, Window>,
    news: Vec<FeedEntry>,
}

impl<Key: Clone + Ord + Serialize + DeserializeOwned> Windows<Key> {
    /// Those that a cursor holds.
    pub fn of(cursor: Option<&Cursor>) -> Self {
        let windows = cursor.and_then(|cursor| serde_json::from_str(cursor.as_str()).ok()).unwrap_or_default();
        Self { windows, news: Vec::new() }
    }

    /// From when on a repository must be read; `None` when it is yet to get its baseline, which is the present second.
    pub fn start(&self, repo: &Key) -> Option<Timestamp> {
        self.windows.get(repo).map(|window| window.from)
    }

    /// When its last read began.
    pub fn polled(&self, repo: &Key) -> Option<Timestamp> {
        self.windows.get(repo).map(|window| window.polled)
    }

    /// Takes in what a read that began at `now` found, and keeps as news what is neither old nor seen before.
    pub fn advance(&mut self, repo: &Key, now: Timestamp, mut found: Vec<FeedEntry>) {
        let is_baseline = !self.windows.contains_key(repo);
        let window =
            self.windows.entry(repo.clone()).or_insert(Window { from: now, polled: now, seen: BTreeMap::new() });
        found.retain(|entry| entry.at >= window.from && window.seen.insert(entry.id.clone(), entry.at).is_none());
        if !is_baseline {
            self.news.extend(found);
        }
        // Every stretch is read twice, even after an outage: a deletion between two pages hides an entry from one read.
        window.from = window.from.max(window.polled.min(now) - OVERLAP);
        window.polled = now;
        window.seen.retain(|_, at| *at >= window.from);
    }

    /// Gives a repository that could not be read its baseline, if it has none. That cannot wait, or the read that makes
    /// it would swallow what happens until then.
    pub fn begin(&mut self, repo: &Key, now: Timestamp) {
        if self.start(repo).is_none() {
            self.advance(repo, now, Vec::new());
        }
    }

    /// Forgets the repositories that are not wanted, so that one which comes back starts afresh.
    pub fn retain(&mut self, is_wanted: impl Fn(&Key) -> bool) {
        self.windows.retain(|repo, _| is_wanted(repo));
    }

    /// The news, oldest first and otherwise as it was found, with the next cursor.
    pub fn page(mut self) -> Page {
        self.news.sort_by_key(|entry| entry.at);
        let cursor = serde_json::to_string(&self.windows).expect("maps with text for keys are JSON");
        Page { entries: self.news, cursor: cursor.into(), more: false }
    }
}
