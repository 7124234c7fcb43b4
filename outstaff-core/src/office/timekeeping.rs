//! Keeping order and waits true on a clock that may be set back.
//!
//! Every moment that the office compares or waits for is set back with the clock. Those that it only shows stay as
//! they were, and so do schedules, which are for a time of day.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Level, Office, RecordKey};
use crate::event::Source;
use crate::time::Timestamp;

const INSTANT: Duration = Duration::from_millis(1);

/// What the office knows of its clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Timekeeping {
    /// The time of the latest commit. A start before it shows that the clock was set back.
    pub(super) committed_at: Timestamp,
    /// For a source whose times have been in doubt, the moment after which all its further events count.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    floors: BTreeMap<Source, Timestamp>,
}

impl Timekeeping {
    /// When an event counts as having happened. One whose own time cannot be right keeps its place in its feed.
    pub(super) fn date(&mut self, source: Source, at: Timestamp, now: Timestamp) -> Timestamp {
        let earliest = self.floors.get(&source).map_or(at.min(now), |&floor| floor + INSTANT);
        let dated = at.min(now).max(earliest);
        if dated != at {
            self.floors.insert(source, dated);
        }
        dated
    }
}

impl Office {
    /// Takes note that the clock was set back by this much. Untold, the office sees only a time before the last that it
    /// was given, so its waits grow by however long ago that was.
    pub fn clock_was_set_back(&mut self, by: Duration, now: Timestamp) {
        self.wind_back(by);
        self.set_time(now);
    }

    pub(super) fn set_time(&mut self, now: Timestamp) {
        if now < self.now {
            self.wind_back(self.now.since(now));
            // It went back further than that, so an event may be dated before something that it followed.
            self.timekeeping.floors.extend(Source::ALL.iter().map(|&source| (source, now)));
        }
        self.now = now;
    }

    fn wind_back(&mut self, by: Duration) {
        self.log(Level::Info, format!("the clock was set back by {:.3} s", by.as_secs_f64()));
        let back = |at: &mut Timestamp| {
            // That one stands for "never".
            if *at != Timestamp::default() {
                *at = *at - by;
            }
        };
        self.now = self.now - by;
        self.timers.wind_back(by);
        self.flush_by.iter_mut().chain(self.reads.moments()).chain(self.trust.moments()).for_each(back);
        self.feeds.values_mut().flat_map(|feed| &mut feed.cued_at).for_each(back);

        self.timekeeping.floors.values_mut().chain(&mut self.books.swept_at).for_each(back);
        let mut changed = vec![RecordKey::Timekeeping, RecordKey::Books];
        self.intake.moments().for_each(back);
        changed.extend(self.intake.all().map(|pending| RecordKey::Pending(pending.number)));
        for (person, record) in &mut self.scheduler.people {
            record.moments().for_each(back);
            changed.push(RecordKey::Person(person.clone()));
        }
        for ((person, subject), runs) in &mut self.scheduler.recent_runs {
            runs.starts.iter_mut().for_each(back);
            changed.push(RecordKey::RecentRuns(person.clone(), subject.clone()));
        }
        for (key, spend) in &mut self.scheduler.spending.tickets {
            spend.due.iter_mut().for_each(|(at, _)| back(at));
            changed.push(RecordKey::TicketSpend(key.clone()));
        }
        for ((by, human), notices) in &mut self.notices.held {
            notices.moments().for_each(back);
            changed.push(RecordKey::Notices(by.clone(), human.clone()));
        }
        for (&number, alert) in &mut self.alerts {
            back(&mut alert.raised_at);
            changed.push(RecordKey::Alert(number));
        }
        changed.into_iter().for_each(|key| self.memory.touch(key));

        for id in Vec::from_iter(self.scheduler.items().map(|item| item.id)) {
            self.edit_item(id, |item| item.moments().for_each(back));
        }
        for key in Vec::from_iter(self.world.tickets().map(|ticket| ticket.key.clone())) {
            self.edit_ticket(&key, |ticket| ticket.moments().for_each(back));
        }
        for id in Vec::from_iter(self.world.prs().map(|pr| pr.id.clone())) {
            self.edit_pr(&id, |pr| pr.merge.iter_mut().flat_map(|watch| watch.moments()).for_each(back));
        }
    }
}
