//! Filling in the `{{variables}}` of a team's own instructions.

use super::Case;
use crate::ids::Handle;
use crate::team::{Template, Variable};
use crate::text::first_line;

impl Case<'_> {
    /// The template's text for this event and this agent. `detail` is what the policy would have said itself.
    pub(crate) fn fill(&self, template: &Template, person: &Handle, detail: &str) -> String {
        let (ticket, pr) = (self.world.ticket.as_deref(), self.world.pr.as_deref());
        template.render(|variable| {
            let value = match variable {
                Variable::Ticket => ticket.map(|ticket| ticket.key.to_string()),
                Variable::Title => self.title().map(quoted),
                Variable::Pr => pr.map(|pr| pr.id.to_string()),
                Variable::Actor => Some(self.event.actor.to_string()),
                Variable::Person => Some(person.to_string()),
                Variable::Subject => Some(self.event.what.subject().to_string()),
                Variable::Event => Some(self.event.what.event_type().to_string()),
                Variable::Status => ticket.map(|ticket| ticket.status.to_string()),
                Variable::Assignee => ticket.and_then(|ticket| ticket.assignee.as_ref()).map(ToString::to_string),
                Variable::Requester => ticket.and_then(|ticket| self.recipient(ticket)).map(ToString::to_string),
                Variable::Base => pr.map(|pr| pr.base_ref.to_string()),
                Variable::Detail => Some(detail.to_owned()),
            };
            value.unwrap_or_else(|| "(none)".to_owned())
        })
    }
}

/// Someone's title inside an instruction: one short line, in quotation marks that it cannot close.
pub(super) fn quoted(title: &str) -> String {
    serde_json::Value::from(first_line(title, 200)).to_string()
}
