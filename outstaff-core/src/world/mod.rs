//! The work state: the office's picture of the team's tickets and pull requests.
//!
//! It holds what is open, and for a moment whatever closed record a step has asked for.

mod merge_watch;
mod pr;
mod provenance;
mod situation;
mod stale;
mod ticket;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

pub use merge_watch::{MergeOutcome, MergeWatch};
pub use pr::PrRecord;
pub use situation::{DocRecord, Situation};
pub use ticket::TicketRecord;

use crate::ids::{Branch, Handle, Login, MilestoneId, PrId, RepoName, Subject, TicketKey};
use crate::index::set_under;
use crate::team::Person;
use crate::time::Timestamp;

/// Numbers the office's reads in the order that they began. It starts again with each process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReadNo(pub u64);

/// Whether an observation is older than the one that a record holds: by the source's own time, then by which read
/// began first.
fn is_older(observed: (Timestamp, ReadNo), held: (Timestamp, ReadNo)) -> bool {
    observed < held
}

/// The most urgent first, then the one that has been ready longest.
type PullOrder = (u16, Timestamp, TicketKey);

/// Tickets and pull requests, with the indexes that keep every lookup independent of how many there are.
#[derive(Debug, Default)]
pub(crate) struct World {
    tickets: HashMap<TicketKey, Arc<TicketRecord>>,
    prs: HashMap<PrId, Arc<PrRecord>>,
    pullable: HashMap<Login, BTreeSet<PullOrder>>,
    held_up: BTreeMap<(Timestamp, TicketKey), Arc<TicketRecord>>,
    open_by_assignee: HashMap<Login, BTreeSet<TicketKey>>,
    open_by_last_worker: HashMap<Handle, BTreeSet<TicketKey>>,
    open_by_author: HashMap<Login, BTreeSet<PrId>>,
    open_in_milestone: HashMap<MilestoneId, u32>,
    open_prs: HashMap<RepoName, BTreeSet<u64>>,
    open_by_head: HashMap<(RepoName, Branch), PrId>,
    /// The open pull requests into each branch that is not a default one.
    open_by_base: HashMap<(RepoName, Branch), BTreeSet<PrId>>,
}

impl World {
    pub(crate) fn ticket(&self, key: &TicketKey) -> Option<&Arc<TicketRecord>> {
        self.tickets.get(key)
    }

    /// A ticket as it will be once the acts under way are made. Every decision is taken on this.
    pub(crate) fn projected(&self, key: &TicketKey) -> Option<Arc<TicketRecord>> {
        self.ticket(key).map(TicketRecord::projected)
    }

    pub(crate) fn pr(&self, id: &PrId) -> Option<&Arc<PrRecord>> {
        self.prs.get(id)
    }

    /// A subject that is a ticket, or the ticket of one that is a pull request.
    pub(crate) fn ticket_for<'a>(&'a self, subject: &'a Subject) -> Option<&'a TicketKey> {
        subject.ticket().or_else(|| self.pr(subject.pr()?)?.ticket.as_ref())
    }

    pub(crate) fn tickets(&self) -> impl Iterator<Item = &Arc<TicketRecord>> {
        self.tickets.values()
    }

    /// The tickets that are in review or blocked, those that have been so longest first.
    pub(crate) fn held_up(&self) -> impl Iterator<Item = &Arc<TicketRecord>> {
        self.held_up.values()
    }

    pub(crate) fn prs(&self) -> impl Iterator<Item = &Arc<PrRecord>> {
        self.prs.values()
    }

    /// A repository's open pull requests, oldest first.
    pub(crate) fn open_prs(&self, repo: &RepoName) -> impl Iterator<Item = &Arc<PrRecord>> {
        let numbers = self.open_prs.get(repo).into_iter().flatten();
        numbers.filter_map(|&number| self.pr(&PrId { repo: repo.clone(), number }))
    }

    /// The open pull request whose branch is this one's base.
    pub(crate) fn stacked_on(&self, record: &PrRecord) -> Option<&PrId> {
        let base = (record.id.repo.clone(), record.base_ref.clone());
        self.open_by_head.get(&base).filter(|_| !record.base_is_default)
    }

    /// The open pull requests whose base is this one's branch.
    pub(crate) fn stacked_above(&self, record: &PrRecord) -> impl Iterator<Item = &PrId> {
        self.open_by_base.get(&(record.id.repo.clone(), record.head_ref.clone())).into_iter().flatten()
    }

    /// The ready tickets that this account could start by itself, best first.
    pub(crate) fn pullable(&self, login: &Login) -> impl Iterator<Item = &TicketKey> {
        self.pullable.get(login).into_iter().flatten().map(|(_, _, key)| key)
    }

    /// The open tickets that an agent has, or last worked on.
    pub(crate) fn tickets_of(&self, agent: &Person) -> Vec<&Arc<TicketRecord>> {
        let held = agent.identities.tracker.as_ref().and_then(|login| self.open_by_assignee.get(login));
        let keys: BTreeSet<_> = held.into_iter().chain(self.open_by_last_worker.get(&agent.handle)).flatten().collect();
        keys.into_iter().map(|key| &self.tickets[key]).collect()
    }

    /// An agent's open pull requests, oldest first.
    pub(crate) fn prs_of(&self, agent: &Person) -> impl DoubleEndedIterator<Item = &Arc<PrRecord>> {
        let ids = agent.identities.vcs.as_ref().and_then(|login| self.open_by_author.get(login));
        ids.into_iter().flatten().map(|id| &self.prs[id])
    }

    fn index_owners(&mut self, record: &TicketRecord, present: bool) {
        let present = present && !record.status.is_closed();
        record
            .assignee
            .iter()
            .for_each(|login| set_under(&mut self.open_by_assignee, login, record.key.clone(), present));
        let worker = record.last_worker.iter();
        worker.for_each(|agent| set_under(&mut self.open_by_last_worker, agent, record.key.clone(), present));
    }

    pub(crate) fn put_ticket(&mut self, record: Arc<TicketRecord>) {
        self.remove_ticket(&record.key);
        self.index_owners(&record, true);
        if let Some((login, order)) = pull_order(&record) {
            self.pullable.entry(login.clone()).or_default().insert(order);
        }
        if let Some(milestone) = open_milestone(&record) {
            *self.open_in_milestone.entry(milestone.clone()).or_default() += 1;
        }
        if record.is_held_up() {
            self.held_up.insert((record.status_since, record.key.clone()), record.clone());
        }
        self.tickets.insert(record.key.clone(), record);
    }

    pub(crate) fn remove_ticket(&mut self, key: &TicketKey) -> Option<Arc<TicketRecord>> {
        let record = self.tickets.remove(key)?;
        self.index_owners(&record, false);
        self.held_up.remove(&(record.status_since, record.key.clone()));
        if let Some((login, order)) = pull_order(&record)
            && let Some(ready) = self.pullable.get_mut(login)
        {
            ready.remove(&order);
        }
        if let Some(milestone) = open_milestone(&record)
            && let Some(open) = self.open_in_milestone.get_mut(milestone)
        {
            *open -= 1;
        }
        Some(record)
    }

    pub(crate) fn put_pr(&mut self, record: Arc<PrRecord>) {
        self.remove_pr(&record.id);
        if record.is_open() {
            set_under(&mut self.open_by_author, &record.author, record.id.clone(), true);
            self.open_prs.entry(record.id.repo.clone()).or_default().insert(record.id.number);
            self.open_by_head.insert((record.id.repo.clone(), record.head_ref.clone()), record.id.clone());
            if !record.base_is_default {
                let base = (record.id.repo.clone(), record.base_ref.clone());
                self.open_by_base.entry(base).or_default().insert(record.id.clone());
            }
        }
        self.prs.insert(record.id.clone(), record);
    }

    pub(crate) fn remove_pr(&mut self, id: &PrId) -> Option<Arc<PrRecord>> {
        let record = self.prs.remove(id)?;
        set_under(&mut self.open_by_author, &record.author, id.clone(), false);
        if let Some(open) = self.open_prs.get_mut(&id.repo) {
            open.remove(&id.number);
        }
        let head = (id.repo.clone(), record.head_ref.clone());
        if self.open_by_head.get(&head) == Some(id) {
            self.open_by_head.remove(&head);
        }
        let base = (id.repo.clone(), record.base_ref.clone());
        set_under(&mut self.open_by_base, &base, id.clone(), false);
        Some(record)
    }
}

fn pull_order(record: &TicketRecord) -> Option<(&Login, PullOrder)> {
    Some((record.puller()?, (record.priority.map_or(u16::MAX, u16::from), record.status_since, record.key.clone())))
}

fn open_milestone(record: &TicketRecord) -> Option<&MilestoneId> {
    record.milestone.as_ref().filter(|_| !record.status.is_closed()).map(|milestone| &milestone.id)
}
