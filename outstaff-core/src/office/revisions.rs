//! Which of the office's answers a commit may have changed.

use super::{Changes, RecordKey};

/// A counter for each sort of answer, which goes up when that may have changed. Whoever compares two of these has
/// missed nothing, however late they look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revisions {
    /// The agents, and what they are doing.
    pub people: u64,
    /// Work items with their runs and journals, schedules, and what is known of tickets and pull requests.
    pub items: u64,
    /// Traces.
    pub events: u64,
    /// Tokens and cost.
    pub usage: u64,
    /// The doctor's checks, the outbox and the events that wait.
    pub health: u64,
}

impl Revisions {
    /// Counts a commit.
    pub fn count(&mut self, changes: &Changes) {
        use RecordKey::*;

        for key in changes.put.iter().map(|(record, _)| record.key()).chain(changes.remove.iter().cloned()) {
            // The books have the team's pause.
            let is_work = matches!(key, Books | Item(_) | Person(_));
            self.people += u64::from(is_work);
            self.items += u64::from(is_work || matches!(key, Ticket(_) | Pr(_) | Schedule(_)));
            self.usage += u64::from(matches!(key, Purse(_) | DaySpend(_) | TicketSpend(_)));
            self.health += u64::from(matches!(key, Checkup(_) | Pending(_) | Owed(_) | Alert(_)));
        }
        self.items += u64::from(!changes.journal.is_empty());
        self.events += u64::from(!changes.traces.is_empty() || !changes.sequels.is_empty());
    }

    /// Counts a changed team file, which any answer may show.
    pub fn count_new_team(&mut self) {
        for counter in [&mut self.people, &mut self.items, &mut self.usage, &mut self.health] {
            *counter += 1;
        }
    }

    /// The names of the counters that differ from those of `earlier`.
    pub fn changed_since(self, earlier: Self) -> Vec<&'static str> {
        let counters = [
            ("people", self.people != earlier.people),
            ("items", self.items != earlier.items),
            ("events", self.events != earlier.events),
            ("usage", self.usage != earlier.usage),
            ("health", self.health != earlier.health),
        ];
        counters.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect()
    }
}
