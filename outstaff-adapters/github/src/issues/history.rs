//! What was done to an issue, and by whom.

use std::time::Duration;

use outstaff_core::event::Account;
use outstaff_core::time::Timestamp;
use outstaff_issues::{Deed, Event, IssueState};
use outstaff_ports::PortResult;

use super::wire::closed_as;
use crate::client::Repo;
use crate::wire::{self, account};

/// An agent's label covers no more than this, in case the agent crashed before it could take it off.
const SIGNED_FOR: Duration = Duration::from_secs(60);

impl Repo<'_> {
    pub(super) async fn history(&self, number: u64) -> PortResult<Vec<Event>> {
        let mut events: Vec<wire::Event> = self.get(&[&"issues", &number, &"events"]).all().await?;
        events.sort_by_key(|event| (event.created_at.0, event.id));
        let mut signer: Option<(Account, Timestamp)> = None;
        let mut history = Vec::new();
        for event in events {
            // On an assignment, `actor` can be the one who was assigned.
            let (by, at) = (account(event.assigner.as_ref().or(event.actor.as_ref())), event.created_at.0);
            if let Some(agent) = event.label.as_ref().and_then(|label| self.client.behind_label(&by, &label.name)) {
                signer = (event.event == "labeled").then_some((agent, at + SIGNED_FOR));
                continue;
            }
            let is_shared = self.client.shared_login.as_ref() == Some(&by.login);
            let by = signer.clone().filter(|(_, until)| is_shared && at <= *until).map_or(by, |(agent, _)| agent);
            let id = format!("event:{}", event.id);
            history.extend(deed(event).map(|deed| Event { id, at, by, deed }));
        }
        for comment in self.get(&[&"issues", &number, &"comments"]).all::<wire::Comment>().await? {
            let (by, body) = self.client.authorship(comment.user.as_ref(), comment.body.as_deref());
            let deed = Deed::Commented(comment.id.to_string().into(), body);
            history.push(Event { id: format!("comment:{}", comment.id), at: comment.created_at.0, by, deed });
        }
        history.sort_by_key(|event| event.at);
        Ok(history)
    }
}

fn deed(event: wire::Event) -> Option<Deed> {
    Some(match event.event.as_str() {
        "labeled" => Deed::Labeled(event.label?.name),
        "unlabeled" => Deed::Unlabeled(event.label?.name),
        "assigned" => Deed::Assigned(event.assignee?.login),
        "unassigned" => Deed::Unassigned(event.assignee?.login),
        "closed" => Deed::Became(closed_as(event.state_reason.as_deref())),
        "reopened" => Deed::Became(IssueState::Open),
        _ => return None,
    })
}
