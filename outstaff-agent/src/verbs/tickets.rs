//! `ost ticket`.

use outstaff_core::failure::Failure;
use outstaff_core::ids::{Subject, TicketKey};
use outstaff_core::ticket::{Expect, NewTicket, Status, Ticket, TicketEdit, TicketFilter};
use outstaff_core::verbs::{
    Answer, TicketAssign, TicketComment, TicketCreate, TicketList, TicketMove, TicketShow, answers, lookup,
};
use outstaff_ports::Tracker;

use super::{Caller, found};

const COMMENTS_SHOWN: usize = 500;

/// A model pays for every line of a list.
const LISTED_IN_A_ROUND: usize = 50;

impl Caller<'_> {
    pub(super) fn tracker(&self) -> Result<&dyn Tracker, Failure> {
        self.workplace.tracker.as_deref().ok_or_else(|| {
            Failure::new("tracker.missing", "The team has no tracker. Add `integrations.tracker` to the team file.")
        })
    }

    async fn ticket(&self, key: &str) -> Result<Ticket, Failure> {
        let key = TicketKey::new(key.trim());
        found(self.tracker()?.ticket(&key).await, || lookup::no_ticket(&key))
    }

    pub(super) async fn ticket_create(&self, options: TicketCreate) -> Result<Answer, Failure> {
        let assignee =
            options.assignee.map(|who| lookup::assignee(self.team, self.member, &who)).transpose()?.flatten();
        // What an agent files for nobody waits for a human to want it.
        let usual = if self.round.is_some() && assignee.is_none() { Status::Backlog } else { Status::Ready };
        let status = options.status.map_or(Ok(usual), |name| lookup::status(self.team, &name))?;
        let body = options.body.unwrap_or_default();
        let new = NewTicket { body, status, assignee, ..NewTicket::titled(options.title.trim()) };

        let (tracker, whose) = (self.tracker()?, new.assignee.as_ref().map_or("", |login| login.as_str()));
        let ticket = self.once(&["ticket", &new.title, &new.body, whose], |once| tracker.create(&new, once)).await?;
        self.record(|deeds| deeds.filed.push(ticket.key.clone()));
        self.created(Subject::Ticket(ticket.key.clone()));
        Ok(answers::ticket_changed("Filed", &ticket))
    }

    pub(super) async fn ticket_show(&self, options: TicketShow) -> Result<Answer, Failure> {
        let key = TicketKey::new(options.key.trim());
        let detail = found(self.tracker()?.detail(&key, COMMENTS_SHOWN).await, || lookup::no_ticket(&key))?;
        Ok(answers::ticket_show(&detail))
    }

    pub(super) async fn ticket_list(&self, options: TicketList) -> Result<Answer, Failure> {
        let status = options.status.map(|name| lookup::status(self.team, &name)).transpose()?;
        let assignee = options.assignee.map(|who| lookup::assignee(self.team, self.member, &who)).transpose()?;
        let limit = options.limit.map(|limit| usize::try_from(limit).unwrap_or(usize::MAX));
        let limit = limit.or(self.round.map(|_| LISTED_IN_A_ROUND));
        // Trackers cannot be asked for nobody's tickets, so those are picked out here.
        let nobodys = assignee == Some(None);
        let filter = TicketFilter {
            statuses: status.into_iter().collect(),
            assignee: assignee.flatten(),
            milestone: None,
            limit: limit
                .filter(|_| !nobodys)
                .and_then(|limit| u32::try_from(limit).ok())
                .map(|limit| limit as usize + 1),
        };
        let mut tickets = self.tracker()?.list(&filter).await?;
        tickets.retain(|ticket| !nobodys || ticket.assignee.is_none());
        let more = limit.is_some_and(|limit| tickets.len() > limit);
        tickets.truncate(limit.unwrap_or(usize::MAX));
        Ok(answers::ticket_list(&tickets, more))
    }

    pub(super) async fn ticket_comment(&self, options: TicketComment) -> Result<Answer, Failure> {
        let (tracker, ticket) = (self.tracker()?, self.ticket(&options.key).await?);
        let edits = [TicketEdit::Comment(options.body.clone())];
        self.once(&["comment", ticket.key.as_str(), &options.body], |once| tracker.edit(&ticket.key, &edits, once))
            .await?;
        Ok(answers::ticket_changed("Commented on", &ticket))
    }

    pub(super) async fn ticket_assign(&self, options: TicketAssign) -> Result<Answer, Failure> {
        let assignee = lookup::assignee(self.team, self.member, &options.who)?;
        let ticket = Ticket { assignee: assignee.clone(), ..self.ticket(&options.key).await? };
        self.tracker()?
            .edit(&ticket.key, &[TicketEdit::Assign { to: assignee, expect: Expect::Anything }], None)
            .await?;
        Ok(answers::ticket_changed("Assigned", &ticket))
    }

    pub(super) async fn ticket_move(&self, options: TicketMove) -> Result<Answer, Failure> {
        let status = lookup::status(self.team, &options.status)?;
        let ticket = Ticket { status, ..self.ticket(&options.key).await? };
        self.tracker()?.edit(&ticket.key, &[TicketEdit::Move { to: status, expect: Expect::Anything }], None).await?;
        self.record(|deeds| deeds.moved(ticket.key.clone(), status));
        Ok(answers::ticket_changed("Moved", &ticket))
    }
}
