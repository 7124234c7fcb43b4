//! The part of the work state that one event is judged against.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{PrRecord, TicketRecord, World};
use crate::event::Happening;
use crate::ids::{DocId, Handle, PrId, Subject, TicketKey};
use crate::ticket::Status;

/// A document that an agent wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DocRecord {
    /// The document.
    pub id: DocId,
    /// Who wrote it.
    pub author: Handle,
    /// The ticket that it is for.
    pub ticket: Option<TicketKey>,
}

/// All that policies can see of the world when they judge an event: the state after it. It is kept on the trace, so
/// the event can be explained, and judged again under other policies, long after the world has moved on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Situation {
    /// The event's ticket: its subject, or its subject's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<Arc<TicketRecord>>,
    /// The event's pull request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pr: Option<Arc<PrRecord>>,
    /// The event's document, if an agent wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc: Option<DocRecord>,
    /// The ticket's relatives that bear on this type of event: parent, sub-tickets, siblings or blockers.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub relatives: BTreeMap<TicketKey, Arc<TicketRecord>>,
    /// The other open pull requests of the ticket and of those relatives.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_prs: Vec<Arc<PrRecord>>,
    /// How many known tickets of the ticket's milestone are open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_in_milestone: Option<u32>,
    /// The queued and running items of those whom a policy may choose between. Whoever is missing has none.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub loads: BTreeMap<Handle, usize>,
    /// Whether the actor is an agent in a round of its own on the ticket.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub actor_in_round: bool,
}

impl Situation {
    /// A pull request that it holds.
    pub fn pull_request(&self, id: &PrId) -> Option<&PrRecord> {
        self.pr.iter().chain(&self.other_prs).find(|pr| pr.id == *id).map(|pr| &**pr)
    }

    /// Those of these tickets that it holds.
    pub fn relatives<'a>(&'a self, keys: &'a [TicketKey]) -> impl Iterator<Item = &'a TicketRecord> + Clone {
        keys.iter().filter_map(|key| self.relative(key))
    }

    /// The event's ticket or a relative of it.
    pub fn relative(&self, key: &TicketKey) -> Option<&TicketRecord> {
        self.ticket.as_ref().filter(|ticket| ticket.key == *key).or_else(|| self.relatives.get(key)).map(|t| &**t)
    }

    /// The parent of the event's ticket, when the event bears on it.
    pub fn parent(&self) -> Option<&TicketRecord> {
        self.relative(self.ticket.as_ref()?.parent.as_ref()?)
    }

    /// A ticket's open pull requests.
    pub fn open_prs<'a>(&'a self, ticket: &'a TicketRecord) -> impl Iterator<Item = &'a PrRecord> {
        ticket.open_prs().filter_map(|id| self.pull_request(id))
    }
}

impl World {
    /// The ticket that an event bears on.
    pub(crate) fn ticket_of(&self, what: &Happening, doc: Option<&DocRecord>) -> Option<TicketKey> {
        match (what, what.subject()) {
            (Happening::DocLinked { ticket, .. }, _) => Some(ticket.clone()),
            (Happening::AgentStarted { round } | Happening::AgentHandedBack { round, .. }, _) => round.ticket.clone(),
            (_, Subject::Ticket(key)) => Some(key),
            (_, Subject::Pr(id)) => self.pr(&id)?.ticket.clone(),
            _ => doc?.ticket.clone(),
        }
    }

    /// The other tickets that judging this event takes, beside its own. Siblings show once the parent is in memory.
    pub(crate) fn relatives_of(&self, what: &Happening, ticket: Option<&TicketRecord>) -> Vec<TicketKey> {
        use Happening as H;

        let Some(ticket) = ticket else {
            return match what {
                H::AgentHandedBack { round, ending } if round.kind.hands_ticket_back() => ending.others.clone(),
                _ => Vec::new(),
            };
        };
        let parent = ticket.parent.iter();
        match what {
            H::TicketCreated { .. } | H::TicketAssigned { .. } if ticket.status == Status::Blocked => {
                ticket.blocked_by.clone()
            }
            H::PrOpened { .. } | H::PrMergeChecksPassed { .. } => ticket.children.clone(),
            H::AgentHandedBack { ending, .. } => ticket.children.iter().chain(&ending.others).cloned().collect(),
            H::TicketUnblocked { blocker, .. } => parent.chain(blocker).cloned().collect(),
            H::TicketClosed { .. } | H::TicketMoved { to: Status::Review, .. } | H::AgentIdle { .. } => {
                let siblings = parent.clone().filter_map(|key| self.ticket(key)).flat_map(|parent| &parent.children);
                parent.chain(siblings).filter(|key| **key != ticket.key).cloned().collect()
            }
            _ => Vec::new(),
        }
    }

    /// What an event meets, apart from what only the scheduler knows.
    pub(crate) fn situation(&self, what: &Happening, doc: Option<DocRecord>) -> Situation {
        let pr = what.subject().pr().and_then(|id| self.pr(id)).cloned();
        let ticket = self.ticket_of(what, doc.as_ref()).and_then(|key| self.projected(&key));
        let relatives: BTreeMap<_, _> = self
            .relatives_of(what, ticket.as_deref())
            .into_iter()
            .filter_map(|key| self.projected(&key).map(|relative| (key, relative)))
            .collect();
        let other_prs = ticket
            .iter()
            .chain(relatives.values())
            .flat_map(|ticket| ticket.open_prs())
            .filter(|&id| pr.as_ref().is_none_or(|own| own.id != *id))
            .filter_map(|id| self.pr(id).cloned())
            .collect();
        let milestone = ticket.as_ref().and_then(|ticket| ticket.milestone.as_ref());
        let open_in_milestone =
            milestone.map(|milestone| self.open_in_milestone.get(&milestone.id).copied().unwrap_or(0));
        Situation { ticket, pr, doc, relatives, other_prs, open_in_milestone, ..Situation::default() }
    }
}
