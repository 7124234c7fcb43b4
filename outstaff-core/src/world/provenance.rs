//! Who last moved and assigned a ticket, and when.
//!
//! An event is judged on a later read of its ticket, which may already show what a human decided after that event.
//! Only the tracker's own events can tell which came first.

use serde::{Deserialize, Serialize};

use crate::event::{Event, Happening};
use crate::ids::Login;
use crate::ticket::{Status, Ticket};
use crate::time::Timestamp;

/// The latest move and the latest assignment that were judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    status: Option<Change<Status>>,
    assignee: Option<Change<Option<Login>>>,
    /// Whether a stranger filed or assigned it, and no trusted human has moved it or commented on it since.
    #[serde(default, rename = "byStranger", skip_serializing_if = "std::ops::Not::not")]
    by_stranger: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Change<T> {
    to: T,
    /// When it was made, if a trusted human made it.
    decided_at: Option<Timestamp>,
    /// Whether it is the office's own doing.
    by_act: bool,
}

fn latest_to<'a, T: PartialEq>(change: &'a Option<Change<T>>, value: &T) -> Option<&'a Change<T>> {
    change.as_ref().filter(|change| change.to == *value)
}

impl Provenance {
    pub(crate) fn is_unknown(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn moments(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        let moved = self.status.iter_mut().flat_map(|change| &mut change.decided_at);
        moved.chain(self.assignee.iter_mut().flat_map(|change| &mut change.decided_at))
    }

    pub(crate) fn note(&mut self, event: &Event) {
        let (decided_at, by_act) = (event.actor.is_trusted_human().then_some(event.at), event.echo.is_some());
        match &event.what {
            Happening::TicketMoved { to, .. } => self.status = Some(Change { to: *to, decided_at, by_act }),
            Happening::TicketAssigned { to, .. } => self.assignee = Some(Change { to: to.clone(), decided_at, by_act }),
            _ => {}
        }
        match &event.what {
            Happening::TicketCreated { .. } | Happening::TicketAssigned { .. } if !event.actor.is_automation() => {
                self.by_stranger = event.actor.is_untrusted();
            }
            Happening::TicketMoved { .. } | Happening::TicketCommented { .. } => {
                self.by_stranger &= !event.actor.is_trusted_human();
            }
            _ => {}
        }
    }

    /// Whether its holder has it only on a stranger's word.
    pub(crate) fn is_given_by_stranger(&self) -> bool {
        self.by_stranger
    }

    /// Notes a holder that no event has named yet: one that an act will give it to, or the agent that it was filed for.
    pub(crate) fn assume_assignee(&mut self, ticket: &Ticket) {
        if !self.explains_assignee(ticket) {
            self.assignee = Some(Change { to: ticket.assignee.clone(), decided_at: None, by_act: false });
        }
    }

    /// Notes a status that an act gives it, and that no event has named yet.
    pub(crate) fn assume_act_moved(&mut self, ticket: &Ticket) {
        if !self.explains_status(ticket) {
            self.status = Some(Change { to: ticket.status, decided_at: None, by_act: true });
        }
    }

    /// Whether an act gave the ticket its status.
    pub(crate) fn is_moved_by_act(&self, ticket: &Ticket) -> bool {
        latest_to(&self.status, &ticket.status).is_some_and(|change| change.by_act)
    }

    /// Whether the ticket has changed hands since the event that is being judged.
    pub(crate) fn is_reassigned(&self, ticket: &Ticket) -> bool {
        self.assignee.is_some() && !self.explains_assignee(ticket)
    }

    /// Whether it is known who gave the ticket its status.
    pub(crate) fn explains_status(&self, ticket: &Ticket) -> bool {
        latest_to(&self.status, &ticket.status).is_some()
    }

    /// Whether it is known who gave the ticket to its holder.
    pub(crate) fn explains_assignee(&self, ticket: &Ticket) -> bool {
        latest_to(&self.assignee, &ticket.assignee).is_some()
    }

    /// When a human gave the ticket its status, if one did.
    pub(crate) fn moved_at(&self, ticket: &Ticket) -> Option<Timestamp> {
        latest_to(&self.status, &ticket.status)?.decided_at
    }

    /// When a human gave the ticket to its holder, if one did.
    pub(crate) fn assigned_at(&self, ticket: &Ticket) -> Option<Timestamp> {
        latest_to(&self.assignee, &ticket.assignee)?.decided_at
    }
}
