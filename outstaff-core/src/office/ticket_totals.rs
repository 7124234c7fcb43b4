//! Totalling a ticket with its sub-tickets once its rounds are quiet, and writing that in the tracker.

use std::time::Duration;

use super::reads::{Ready, Wait, all};
use super::timers::Timer;
use super::{Office, RecordKey};
use crate::act::{Act, Op};
use crate::adapter::{Capability, PortKind};
use crate::ids::{Handle, TicketKey};
use crate::spend::{Branch, Tally, TicketSpend, roll_up};
use crate::ticket::TicketEdit;
use crate::work::ItemStatus;

/// A burst of rounds is written once.
const QUIET_FOR: Duration = Duration::from_secs(30);

const TOKENS_FIELD: &str = "Agent tokens";
const COST_FIELD: &str = "Agent cost, USD (API-equivalent)";

/// The number fields that a ticket's totals are written to.
pub const USAGE_FIELDS: [&str; 2] = [TOKENS_FIELD, COST_FIELD];

impl Office {
    /// Has a ticket totalled once it has been quiet, in this person's name. Its totals must have been looked up.
    pub(super) fn total_soon(&mut self, key: &TicketKey, person: &Handle) {
        let (at, title) = (self.now + QUIET_FOR, self.branch(key).title);
        let spend = self.scheduler.spending.ticket(key);
        (spend.due, spend.title) = (Some((at, person.clone())), title);
        self.due_totals.remove(key);
        self.timers.set(Timer::Total(key.clone()), Some(at));
        self.memory.changed(RecordKey::TicketSpend(key.clone()));
    }

    pub(super) fn restore_ticket_spend(&mut self, spend: TicketSpend) {
        self.timers.set(Timer::Total(spend.key.clone()), spend.due.as_ref().map(|(at, _)| *at));
        self.scheduler.spending.tickets.insert(spend.key.clone(), spend);
    }

    /// Totals the tickets that are due. Says whether there was one.
    pub(super) fn total_tickets(&mut self) -> bool {
        let mut progress = false;
        for key in self.due_totals.clone() {
            if self.due_totals.contains(&key) && self.total(&key).is_ok() {
                self.due_totals.remove(&key);
                progress = true;
            }
        }
        progress
    }

    fn branch(&self, key: &TicketKey) -> Branch {
        Branch::of(self.world.ticket(key).map(AsRef::as_ref), self.scheduler.spending.tickets.get(key))
    }

    fn stored_branch(&mut self, key: &TicketKey) -> Ready<Branch> {
        all([self.stored(RecordKey::Ticket(key.clone())), self.stored(RecordKey::TicketSpend(key.clone()))])?;
        Ok(self.branch(key))
    }

    fn total(&mut self, key: &TicketKey) -> Ready {
        let Some((_, person)) = self.scheduler.spending.tickets.get(key).and_then(|spend| spend.due.clone()) else {
            return Ok(());
        };
        if self.scheduler.on_ticket(key).any(|item| item.status == ItemStatus::Active) {
            self.timers.set(Timer::Total(key.clone()), Some(self.now + QUIET_FOR));
            return Ok(());
        }
        let (total, _) = roll_up(key, &mut |key| self.stored_branch(key).ok()).ok_or(Wait::Answer)?;
        let parent = self.world.ticket(key).and_then(|ticket| ticket.parent.clone());
        parent.iter().try_for_each(|parent| self.stored_branch(parent).map(drop))?;

        let children = self.branch(key).children;
        let spend = self.scheduler.spending.ticket(key);
        (spend.due, spend.children) = (None, children);
        let has_changed = std::mem::replace(&mut spend.totalled, total.used) != total.used;
        self.memory.changed(RecordKey::TicketSpend(key.clone()));
        if has_changed {
            self.write_total(key, &person, total.used);
            parent.iter().for_each(|parent| self.total_soon(parent, &person));
        }
        Ok(())
    }

    /// A cost that is not known is left unwritten, since a number field can only say zero.
    fn write_total(&mut self, key: &TicketKey, person: &Handle, total: Tally) {
        let is_wanted = self.team.usage.tracker_fields && self.team.can(PortKind::Tracker, Capability::TrackerFields);
        if !is_wanted || self.team.person(person).is_none() || self.world.ticket(key).is_none() {
            return;
        }
        let dollars = total.cost_micro_usd.map(|_| total.cost().known.rounded().approximately());
        let fields = [(TOKENS_FIELD, Some(total.tokens() as f64)), (COST_FIELD, dollars)].into_iter();
        let edits = fields.filter_map(|(name, value)| Some(TicketEdit::SetField { name: name.into(), value: value? }));
        let (id, edits) = (self.act_id("usage"), edits.collect());
        self.owe(person, None, Act { id, ops: vec![Op::EditTicket { ticket: key.clone(), edits }] });
    }
}
