//! What the office does now and then, unasked: it sweeps the board, and forgets what is long over.

use std::time::Duration;

use super::timers::Timer;
use super::{Office, RecordKey};
use crate::event::{Happening, Source};
use crate::ids::TicketKey;
use crate::scheduler::Item;
use crate::team::StockRole;
use crate::work::ItemStatus;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// How long the record of a closed ticket or pull request is kept.
pub(super) const CLOSED_KEPT: Duration = DAY.saturating_mul(14);

/// Upkeep waits until start-up is well past, and the feeds have caught up.
const AFTER_START: Duration = Duration::from_secs(10 * 60);

impl Office {
    pub(super) fn plan_upkeep(&mut self) {
        self.timers.set(Timer::Forget, Some(self.now + AFTER_START));
        let Some(every) = self.sweep_interval() else { return };
        if self.books.swept_at.is_none() {
            self.memory.touch(RecordKey::Books);
        }
        let last = self.now.min(*self.books.swept_at.get_or_insert(self.now));
        self.timers.set(Timer::SweepBoard, Some((last + every).max(self.now + every.min(AFTER_START))));
    }

    /// With no PM, nobody would be told of a stale ticket, so the board is not swept.
    fn sweep_interval(&self) -> Option<Duration> {
        self.team.with_role(&StockRole::Pm.id()).next()?;
        self.team.policies.reconcile.every.duration()
    }

    pub(super) fn sweep_board(&mut self) {
        let now = self.now;
        let worked_on = |key: &TicketKey| self.scheduler.on_ticket(key).any(|item| item.status != ItemStatus::Blocked);
        let tickets = self.world.stale_tickets(&self.team, worked_on, now);
        for (key, why) in &tickets {
            self.edit_ticket(key, |record| record.remind(why.as_str(), now));
        }
        if !tickets.is_empty() {
            self.raise(Happening::BoardStale { tickets }, now.0);
        }
        // A sweep that finds nothing is not worth a commit: at worst, a restart brings the next one forward.
        self.books.swept_at = Some(now);
        self.timers.set(Timer::SweepBoard, self.sweep_interval().map(|every| now + every));
    }

    pub(super) fn forget_old(&mut self) {
        let mut abandoned: Vec<_> = self.scheduler.items().filter(|it| self.is_abandoned(it)).map(|it| it.id).collect();
        abandoned.sort();
        for id in abandoned {
            self.cancel(id, "Nobody took it up in two weeks, and it is about nothing that is still open.".to_owned());
        }
        // A quiet feed's cursor is stored too, before its service can stop honouring the old one.
        Source::ALL.iter().for_each(|&source| self.store_cursor(source));
        self.memory.draft.forget_before = Some(self.now);
        self.trust.forget_expired(self.now);
        self.timers.set(Timer::Forget, Some(self.now + DAY));
    }

    /// Whether an item has long been parked, with no ticket or pull request whose closing would let it go.
    fn is_abandoned(&self, item: &Item) -> bool {
        let since = item.run.as_ref().and_then(|run| run.ended_at).unwrap_or(item.created_at);
        item.is_parked()
            && since + CLOSED_KEPT <= self.now
            && item.ticket.as_ref().and_then(|key| self.world.ticket(key)).is_none_or(|it| it.status.is_closed())
            && item.subject.pr().and_then(|id| self.world.pr(id)).is_none_or(|pr| !pr.is_open())
    }
}
