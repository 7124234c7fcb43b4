//! When the office next needs the time.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use super::Office;
use crate::doctor::Scope;
use crate::event::Source;
use crate::ids::{Handle, ItemId, Login, PrId, ScheduleId, Subject, TicketKey};
use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Timer {
    /// What held a person's work back ends.
    Dispatch(Handle),
    /// A running item has gone without a heartbeat.
    Stale(ItemId),
    Poll(Source),
    /// Read the open pull requests or tickets of a service that does not report every change.
    Rescan(Source),
    MergeChecks(PrId),
    /// The loop guard's count has run out.
    RecentRuns(Handle, Subject),
    /// What an agent holds for a human may be due.
    Notices(Handle, Login),
    /// A ticket's rounds have been quiet for long enough to total its usage.
    Total(TicketKey),
    /// A call to a webhook is tried again.
    Alert(u64),
    Schedule(ScheduleId),
    /// Checks are to be made, or have taken too long.
    Checkup(Scope),
    SweepBoard,
    Forget,
}

/// At most one deadline for each timer.
#[derive(Debug, Default)]
pub(super) struct Timers {
    due: BTreeSet<(Timestamp, Timer)>,
    set: HashMap<Timer, Timestamp>,
}

impl Timers {
    pub(super) fn set(&mut self, timer: Timer, at: Option<Timestamp>) {
        if let Some(earlier) = self.set.remove(&timer) {
            self.due.remove(&(earlier, timer.clone()));
        }
        if let Some(at) = at {
            self.due.insert((at, timer.clone()));
            self.set.insert(timer, at);
        }
    }

    pub(super) fn next(&self) -> Option<Timestamp> {
        self.due.first().map(|(at, _)| *at)
    }

    /// Only a schedule is for a time of day. The others are for a while from when they were set.
    pub(super) fn wind_back(&mut self, by: Duration) {
        let whiles = self.due.iter().filter(|(_, timer)| !matches!(timer, Timer::Schedule(_)));
        for (at, timer) in Vec::from_iter(whiles.cloned()) {
            self.set(timer, Some(at - by));
        }
    }

    /// Takes the timers that have come due, with their deadlines.
    pub(super) fn take_due(&mut self, now: Timestamp) -> Vec<(Timestamp, Timer)> {
        let due: Vec<_> = self.due.iter().take_while(|(at, _)| *at <= now).cloned().collect();
        due.iter().for_each(|(_, timer)| self.set(timer.clone(), None));
        due
    }
}

impl Office {
    /// Takes note that the machine has slept, so the silence of its runs says nothing about their agents.
    pub fn wake_from_sleep(&mut self, now: Timestamp) {
        self.set_time(now);
        let awaited = self.timers.due.iter().filter_map(|(_, timer)| match timer {
            Timer::Stale(item) => Some(*item),
            _ => None,
        });
        Vec::from_iter(awaited).into_iter().for_each(|item| self.expect_heartbeat(item));
    }
}
