//! Tickets that look forgotten, from the office's own records.

use std::time::Duration;

use super::{TicketRecord, World};
use crate::event::Staleness;
use crate::ids::TicketKey;
use crate::team::{System, Team};
use crate::ticket::Status;
use crate::time::Timestamp;

/// A ticket that changed this recently is more likely in motion than forgotten.
const SETTLED_AFTER: Duration = Duration::from_secs(10 * 60);

/// The most tickets in one list. The rest wait for the next sweep.
const MOST_LISTED: usize = 50;

impl World {
    /// The tickets to bring before the PM, longest in their status first. `worked_on` tells whether an agent has
    /// a queued, running or waiting item on a ticket.
    pub(crate) fn stale_tickets(
        &self,
        team: &Team,
        worked_on: impl Fn(&TicketKey) -> bool,
        now: Timestamp,
    ) -> Vec<(TicketKey, Staleness)> {
        let mut stale: Vec<_> = self
            .tickets()
            .filter(|ticket| !ticket.status.is_closed() && ticket.updated_at + SETTLED_AFTER <= now)
            .filter(|ticket| !worked_on(&ticket.key))
            .filter_map(|ticket| Some((ticket, self.staleness(team, ticket)?)))
            .filter(|(ticket, why)| ticket.may_remind(why.as_str(), now))
            .collect();
        stale.sort_by_key(|(ticket, _)| (ticket.status_since, &ticket.key));
        stale.into_iter().take(MOST_LISTED).map(|(ticket, why)| (ticket.key.clone(), why)).collect()
    }

    fn staleness(&self, team: &Team, ticket: &TicketRecord) -> Option<Staleness> {
        // Every open ticket is in memory, so one that is not there is closed.
        let is_open = |key: &TicketKey| self.ticket(key).is_some_and(|other| !other.status.is_closed());
        let all_closed = |keys: &[TicketKey]| !keys.is_empty() && !keys.iter().any(is_open);
        let in_flight = ticket.open_prs().next().is_some()
            || ticket.prs.keys().any(|id| self.pr(id).is_some_and(|pr| pr.is_live()))
            || ticket.children.iter().any(is_open);
        let with_a_human = ticket.assignee.as_ref().is_some_and(|login| team.agent(System::Tracker, login).is_none());
        match ticket.status {
            Status::Blocked if all_closed(&ticket.blocked_by) => Some(Staleness::NoBlockerLeft),
            _ if in_flight => None,
            Status::Review if !ticket.prs.is_empty() => Some(Staleness::NothingToReview),
            _ if all_closed(&ticket.children) => Some(Staleness::SubticketsClosed),
            Status::Active if !with_a_human => Some(Staleness::NobodyOnIt),
            _ => None,
        }
    }
}
