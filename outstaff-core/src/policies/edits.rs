//! Building the changes of an act.

use crate::act::Op;
use crate::ids::Login;
use crate::team::Person;
use crate::ticket::{Expect, Status, Ticket, TicketEdit};

/// Changes to one ticket. It keeps only those still needed, and each names the value that it expects to replace.
#[must_use]
pub struct Edits<'a> {
    ticket: &'a Ticket,
    edits: Vec<TicketEdit>,
}

impl<'a> Edits<'a> {
    /// No changes yet.
    pub fn of(ticket: &'a Ticket) -> Self {
        Self { ticket, edits: Vec::new() }
    }

    /// Moves it.
    pub fn move_to(self, to: Status) -> Self {
        let from = self.ticket.status;
        if from == to { self } else { self.with(TicketEdit::Move { to, expect: Expect::Still(from) }) }
    }

    /// Gives it to an account, or to nobody.
    pub fn assign(self, to: Option<&Login>) -> Self {
        let from = &self.ticket.assignee;
        if from.as_ref() == to {
            return self;
        }
        self.with(TicketEdit::Assign { to: to.cloned(), expect: Expect::Still(from.clone()) })
    }

    /// Gives it to an agent, if that agent has an account in the tracker.
    pub fn give_to(self, agent: &Person) -> Self {
        match &agent.identities.tracker {
            Some(login) => self.assign(Some(login)),
            None => self,
        }
    }

    /// Explains the changes so far in a comment, if there are any.
    pub fn note(self, text: impl FnOnce() -> String) -> Self {
        if self.edits.is_empty() {
            return self;
        }
        let text = text();
        if text.trim().is_empty() { self } else { self.with(TicketEdit::Note(text)) }
    }

    /// Adds any other change.
    pub fn with(mut self, edit: TicketEdit) -> Self {
        self.edits.push(edit);
        self
    }

    pub(crate) fn into_op(self) -> Option<Op> {
        (!self.edits.is_empty()).then(|| Op::EditTicket { ticket: self.ticket.key.clone(), edits: self.edits })
    }
}
