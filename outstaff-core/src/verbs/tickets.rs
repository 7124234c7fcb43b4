//! What the options of `ost ticket` come to, as far as that can be said without the tracker.

use super::{TicketCreate, TicketUpdate, lookup};
use crate::failure::Failure;
use crate::team::{Member, Team};
use crate::ticket::{Expect, LinkKind, NewTicket, Status, TicketEdit};

impl TicketCreate {
    /// The ticket to file, still without its parent and its milestone.
    pub fn new_ticket(&self, team: &Team, caller: Member<'_>, from_chat: bool) -> Result<NewTicket, Failure> {
        let status = self.status.as_deref().map(|name| lookup::status(team, name)).transpose()?;
        // A request from chat is the agent's own work, unless it is for someone else or for later.
        let own = (from_chat && status != Some(Status::Backlog)).then_some("me");
        let assignee = self.assignee.as_deref().or(own).map(|who| lookup::assignee(team, caller, who));
        let assignee = assignee.transpose()?.flatten();
        // What an agent files for nobody waits for a human to want it.
        let usual =
            if matches!(caller, Member::Agent(_)) && assignee.is_none() { Status::Backlog } else { Status::Ready };
        Ok(NewTicket {
            body: self.body.clone().unwrap_or_default(),
            status: status.unwrap_or(usual),
            assignee,
            labels: self.label.iter().map(|label| label.trim().into()).collect(),
            priority: self.priority.and_then(priority),
            ..NewTicket::titled(self.title.trim())
        })
    }
}

/// A ticket as it is first filed, and the edits that then give it its links. Nobody may be woken for it before its
/// blockers are on it, so with any of those its status and its assignee come last.
pub fn filing_steps(mut new: NewTicket, mut links: Vec<TicketEdit>) -> (NewTicket, Vec<TicketEdit>) {
    if links.iter().any(|edit| matches!(edit, TicketEdit::Link { kind: LinkKind::BlockedBy, .. })) {
        let status = std::mem::replace(&mut new.status, Status::Backlog);
        links.push(TicketEdit::Move { to: status, expect: Expect::Anything });
        links.push(TicketEdit::Assign { to: new.assignee.take(), expect: Expect::Anything });
    }
    (new, links)
}

impl TicketUpdate {
    /// Its edits, but for that of the milestone.
    pub fn edits(&self) -> Vec<TicketEdit> {
        let mut edits = Vec::new();
        edits.extend(self.title.as_deref().map(|title| TicketEdit::Retitle(title.trim().to_owned())));
        edits.extend(self.body.clone().map(TicketEdit::Describe));
        edits.extend(self.remove_label.iter().map(|label| TicketEdit::RemoveLabel(label.trim().into())));
        edits.extend(self.label.iter().map(|label| TicketEdit::AddLabel(label.trim().into())));
        edits.extend(self.priority.map(|number| TicketEdit::SetPriority(priority(number))));
        edits.extend(self.field.iter().map(|it| TicketEdit::SetField { name: it.name.clone(), value: it.value }));
        edits
    }
}

/// The priority with this number. 0 is none, and the tracker refuses one that it does not have.
fn priority(number: u64) -> Option<u8> {
    (number > 0).then(|| u8::try_from(number).unwrap_or(u8::MAX))
}
