//! Asking for past decisions.

use crate::ids::{EventId, Subject};
use crate::time::Timestamp;

/// Which traces to read. They come newest first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceFilter {
    /// Only those on this ticket, with those on its pull requests and those of its sub-tickets' that bear on it, or on this pull request.
    pub about: Option<Subject>,
    /// Only those that were judged before this event was: the last of the previous page.
    pub before: Option<EventId>,
    /// Only events from this time on.
    pub since: Option<Timestamp>,
    /// At most this many.
    pub limit: usize,
}

impl TraceFilter {
    /// The most traces that one read gives.
    pub const MOST: usize = 1000;

    /// The latest `limit` traces.
    pub fn latest(limit: usize) -> Self {
        Self { about: None, before: None, since: None, limit }
    }
}
