//! What will not move until a human acts.

use serde::{Deserialize, Serialize};

use super::ItemView;
use crate::ids::{Handle, Login, PrId, Subject, TicketKey};
use crate::office::Office;
use crate::scheduler::Item;
use crate::spend::BudgetView;
use crate::team::System;
use crate::ticket::Status;
use crate::time::Timestamp;
use crate::work::ItemStatus;
use crate::world::{PrRecord, TicketRecord};

/// The most tickets, and the most pull requests, that [`NeedsHuman`] lists.
const MOST_WAITING: usize = 100;

/// What will not move until a human acts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NeedsHuman {
    /// The tickets in review or blocked that no agent has, longest waiting first.
    pub tickets: Vec<WaitingTicket>,
    /// How many more there are than are listed.
    pub more_tickets: usize,
    /// The agents' pull requests that are for no ticket and that no agent is working on, longest waiting first.
    #[serde(default)]
    pub prs: Vec<WaitingPr>,
    /// The blocked items that no listed ticket accounts for.
    pub items: Vec<ItemView>,
    /// How many events the office has given up on.
    pub events_given_up: usize,
    /// The budgets that are used up.
    #[serde(default)]
    pub budgets: Vec<BudgetView>,
    /// The agents whose runtime or fallback needs mending.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stopped: Vec<StoppedPerson>,
}

/// An agent whose runtime or fallback needs mending.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoppedPerson {
    /// The agent.
    pub person: Handle,
    /// What is wrong, and how to mend it.
    pub reason: String,
}

/// A ticket that waits for a human.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitingTicket {
    /// Its key.
    pub key: TicketKey,
    /// Its title.
    pub title: String,
    /// In review, or blocked.
    pub status: Status,
    /// Who has it.
    pub assignee: Option<Login>,
    /// Since when it has been in that status.
    pub since: Timestamp,
    /// Its open pull requests.
    pub prs: Vec<PrId>,
    /// What its agent said it needs.
    pub reason: Option<String>,
}

/// A pull request that waits for a human, with no ticket to show that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitingPr {
    /// Its repository and number.
    pub id: PrId,
    /// Its title.
    pub title: String,
    /// The agent's account that opened it.
    pub author: Login,
    /// When it last changed.
    pub since: Timestamp,
}

impl From<&PrRecord> for WaitingPr {
    fn from(pr: &PrRecord) -> Self {
        Self { id: pr.id.clone(), title: pr.title.clone(), author: pr.author.clone(), since: pr.updated_at }
    }
}

impl Office {
    pub(in crate::office) fn waits_for_a_human(&self, ticket: &TicketRecord) -> bool {
        let with_an_agent = |login: &Login| self.team.agent(System::Tracker, login).is_some();
        ticket.is_held_up() && !ticket.assignee.as_ref().is_some_and(with_an_agent)
    }

    pub(in crate::office) fn waiting_ticket(&self, ticket: &TicketRecord) -> WaitingTicket {
        let blocked = |item: &&Item| item.status == ItemStatus::Blocked;
        WaitingTicket {
            key: ticket.key.clone(),
            title: ticket.title.clone(),
            status: ticket.status,
            assignee: ticket.assignee.clone(),
            since: ticket.status_since,
            prs: ticket.open_prs().cloned().collect(),
            reason: self.scheduler.on_ticket(&ticket.key).filter(blocked).last().and_then(|item| item.reason.clone()),
        }
    }

    /// Whether an agent has put this up for review with no ticket, as from a schedule or on a team with no tracker.
    pub(in crate::office) fn is_unticketed_delivery(&self, pr: &PrRecord) -> bool {
        pr.is_open() && !pr.draft && pr.ticket.is_none() && self.team.agent(System::Vcs, &pr.author).is_some()
    }

    fn waiting_prs(&self) -> Vec<WaitingPr> {
        let is_in_hand = |pr: &PrRecord| self.scheduler.about(&Subject::Pr(pr.id.clone())).next().is_some();
        let mut waiting: Vec<&PrRecord> = self.world.prs().map(|pr| &**pr).collect();
        waiting.retain(|pr| self.is_unticketed_delivery(pr) && !is_in_hand(pr));
        waiting.sort_by_key(|pr| (pr.updated_at, pr.id.clone()));
        waiting.into_iter().take(MOST_WAITING).map(WaitingPr::from).collect()
    }

    /// What will not move until a human acts.
    pub fn needs_human(&self, now: Timestamp) -> NeedsHuman {
        let waits = |ticket: &TicketRecord| self.waits_for_a_human(ticket);
        let waiting: Vec<_> = self.world.held_up().filter(|ticket| waits(ticket)).collect();
        let blocked = |item: &&Item| item.status == ItemStatus::Blocked;
        let tickets = waiting.iter().take(MOST_WAITING).map(|ticket| self.waiting_ticket(ticket));
        let accounted_for = |item: &Item| {
            let ticket = item.ticket.as_ref().and_then(|key| self.world.ticket(key));
            let taken_up = |key| self.scheduler.on_ticket(key).any(|other| other.status != ItemStatus::Blocked);
            ticket.is_some_and(|ticket| waits(ticket) || taken_up(&ticket.key))
        };
        let parked = self.team.people.iter().flat_map(|person| self.scheduler.parked(&person.handle));
        NeedsHuman {
            tickets: tickets.collect(),
            more_tickets: waiting.len().saturating_sub(MOST_WAITING),
            prs: self.waiting_prs(),
            items: parked
                .filter(blocked)
                .filter(|item| !accounted_for(item))
                .map(|item| self.view(item, now))
                .collect(),
            events_given_up: self.intake.all().filter(|pending| pending.given_up.is_some()).count(),
            budgets: self.budgets_used_up(now),
            stopped: self.stopped_people(),
        }
    }
}
