//! How the office itself is doing.

use serde::{Deserialize, Serialize};

use crate::doctor::StoredCheck;
use crate::event::Source;
use crate::ids::AdapterName;
use crate::office::{Office, Pending};
use crate::time::Timestamp;

/// How the office's sources and its outbox are doing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    /// Whether every source answers and no event has been given up on.
    pub ok: bool,
    /// Each source.
    pub sources: Vec<SourceHealth>,
    /// How many events are recorded and not yet judged.
    pub pending_events: usize,
    /// How many acts have not been answered.
    pub owed_acts: usize,
    /// How many calls to `notify.webhooks` have yet to succeed.
    #[serde(default)]
    pub owed_calls: usize,
    /// Why the latest of those that were tried failed.
    #[serde(default)]
    pub call_error: Option<String>,
    /// The events that were given up on.
    pub given_up: Vec<Pending>,
    /// The latest result of each of the doctor's checks. They have no bearing on `ok`.
    #[serde(default)]
    pub doctor: Vec<StoredCheck>,
}

/// How one source is doing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceHealth {
    /// The source.
    pub source: Source,
    /// Its adapter.
    pub adapter: AdapterName,
    /// When it last answered, or else when the office started.
    pub read_at: Timestamp,
    /// How many of its events wait to be judged.
    pub waiting: usize,
    /// Why its last poll failed.
    pub error: Option<String>,
}

/// How much the office holds in memory. It is all zero once every ticket and pull request is closed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remembered {
    /// Tickets.
    pub tickets: usize,
    /// Pull requests.
    pub prs: usize,
    /// Work items.
    pub items: usize,
    /// All else that belongs to a piece of work: events, acts, answers to reads, journals and loop-guard counts.
    pub other: usize,
}

impl Office {
    /// How much it holds in memory.
    pub fn remembered(&self) -> Remembered {
        let waiting = self.intake.all().count() + self.outbox.len() + self.arrivals.len() + self.restless.len();
        let waiting = waiting + self.notices.held.len() + self.mirrors.len();
        let waiting = waiting + self.alerts.len() + self.scheduler.spending.tickets.len();
        Remembered {
            tickets: self.world.tickets().count(),
            prs: self.world.prs().count(),
            items: self.scheduler.items().count(),
            other: waiting + self.reads.len() + self.memory.len() + self.scheduler.recent_runs.len(),
        }
    }

    /// How the sources and the outbox are doing.
    pub fn health(&self) -> Health {
        let sources: Vec<_> =
            self.feeds.iter().map(|(&source, feed)| feed.health(source, self.intake.waiting(source))).collect();
        let given_up: Vec<_> = self.intake.all().filter(|pending| pending.given_up.is_some()).cloned().collect();
        Health {
            ok: given_up.is_empty() && sources.iter().all(|source| source.error.is_none()),
            pending_events: Source::ALL.iter().map(|&source| self.intake.waiting(source)).sum(),
            owed_acts: self.outbox.len(),
            owed_calls: self.alerts.len(),
            call_error: self.alerts.values().rev().find_map(|alert| alert.error.clone()),
            sources,
            given_up,
            doctor: self.stored_checks(),
        }
    }
}
