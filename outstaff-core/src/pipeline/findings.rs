//! What a trace's situation shows, in words.

use std::fmt::Display;

use super::Trace;
use crate::event::{Actor, Happening};
use crate::ids::TicketKey;
use crate::policies::Facet;
use crate::pull_request::CheckState;
use crate::ticket::Status;
use crate::world::{PrRecord, TicketRecord};

/// The most related tickets that one line names.
const MOST_NAMED: usize = 5;

impl Trace {
    /// Why a condition on this facet failed, as a clause.
    pub(super) fn found(&self, facet: Facet) -> Option<String> {
        let (world, what) = (&self.situation, &self.event.what);
        let (ticket, pr) = (world.ticket.as_deref(), world.pr.as_deref());
        let parent = || world.relative(ticket?.parent.as_ref()?);
        let still_open = |keys: &[TicketKey]| {
            let mut open = world.relatives(keys).filter(|other| !other.status.is_closed());
            let mut each: Vec<_> = open.by_ref().take(MOST_NAMED).map(standing).collect();
            each.extend(Some(open.count()).filter(|&more| more > 0).map(|more| format!("{more} more are open")));
            if each.is_empty() { "all are closed".to_owned() } else { each.join("; ") }
        };
        Some(match facet {
            Facet::Plain => return None,
            Facet::Actor => format!("it was {}", who(&self.event.actor)),
            Facet::Status => format!("it is {}", status(ticket?.status)),
            Facet::Assignee => format!("it is {}", holder(ticket?)),
            Facet::Blockers => still_open(&ticket?.blocked_by),
            Facet::BlockedAgent => format!("{} did", ticket?.blocked_agent.as_ref()?),
            Facet::Author => format!("{} did", pr?.author),
            Facet::PrState => format!("it is {}", pr?.state),
            Facet::Base => format!("it targets {}", pr?.base_ref),
            Facet::OtherPrs => format!("it has {}", ticket?.open_prs().find(|&id| Some(id) != pr.map(|it| &it.id))?),
            Facet::Reviews => reviews(pr?).unwrap_or_else(|| "nobody has approved it".to_owned()),
            Facet::Checks => checks(pr?).unwrap_or("it has none yet").to_owned(),
            Facet::Parent => standing(parent()?),
            Facet::Children => still_open(&ticket?.children),
            Facet::Siblings => still_open(&parent()?.children),
            Facet::Milestone => format!("it has {} open", world.open_in_milestone?),
            Facet::Kind => format!("its kind is {}", what.round()?.kind),
            Facet::Ending => {
                let Happening::AgentHandedBack { ending, .. } = what else { return None };
                format!("it ended as {}", ending.status)
            }
        })
    }
}

pub(super) fn who(actor: &Actor) -> String {
    match actor {
        Actor::Office | Actor::Automation { login: None } => actor.to_string(),
        Actor::Agent { .. } => format!("{actor}, an agent"),
        Actor::Human { trusted: true, .. } => format!("{actor}, a trusted human"),
        Actor::Human { trusted: false, .. } => format!("{actor}, an untrusted human"),
        Actor::Automation { .. } => format!("{actor}, a program"),
    }
}

pub(super) fn standing(ticket: &TicketRecord) -> String {
    format!("{} is {} and {}", ticket.key, status(ticket.status), holder(ticket))
}

pub(super) fn pr_standing(pr: &PrRecord) -> String {
    let draft = if pr.draft { " as a draft" } else { "" };
    let state = format!("{} (by {}, into {}) is {}{draft}", pr.id, pr.author, pr.base_ref, pr.state);
    let parts: Vec<_> = [state].into_iter().chain(checks(pr).map(Into::into)).chain(reviews(pr)).collect();
    parts.join("; ")
}

fn status(status: Status) -> &'static str {
    match status {
        Status::Backlog => "in the backlog",
        Status::Review => "in review",
        Status::Unmapped => "in a status that `workflow.statuses` does not name",
        other => other.as_str(),
    }
}

fn holder(ticket: &TicketRecord) -> String {
    ticket.assignee.as_ref().map_or_else(|| "unassigned".to_owned(), |login| format!("assigned to {login}"))
}

fn checks(pr: &PrRecord) -> Option<&'static str> {
    Some(match CheckState::overall(&pr.checks)? {
        CheckState::Pending => "a check is still running",
        CheckState::Passed => "its checks have passed",
        CheckState::Failed => "a check has failed",
    })
}

fn reviews(pr: &PrRecord) -> Option<String> {
    let verdicts = [(&pr.approved_by, "approved it"), (&pr.changes_requested_by, "asked for changes")];
    let given = verdicts.iter().filter(|(by, _)| !by.is_empty()).map(|(by, did)| format!("{} {did}", joined(by, ", ")));
    given.reduce(|approved, objected| format!("{approved} and {objected}"))
}

pub(super) fn joined(parts: &[impl Display], joint: &str) -> String {
    parts.iter().map(ToString::to_string).collect::<Vec<_>>().join(joint)
}
