//! Taking what was read into the work state, and raising the events that follow from what changed.

use std::collections::HashSet;

use super::reads::{Ready, all, best_effort, is_absence};
use super::{Level, Observation, Office, Read, ReadError, RecordKey};
use crate::event::Happening;
use crate::ids::{PrId, Subject, TicketKey};
use crate::pull_request::{LinkedBy, PrState, PullRequest, ticket_candidates};
use crate::text::first_line;
use crate::ticket::Ticket;
use crate::world::{PrRecord, ReadNo, TicketRecord};

/// The answer to a read.
#[derive(Debug)]
pub(super) struct Arrival {
    pub(super) no: ReadNo,
    pub(super) read: Read,
    pub(super) result: Result<Observation, ReadError>,
}

impl Arrival {
    fn tickets(&self) -> &[Ticket] {
        match &self.result {
            Ok(Observation::Tickets(tickets)) => tickets,
            Ok(Observation::Detail(detail)) => std::slice::from_ref(&detail.ticket),
            _ => &[],
        }
    }

    fn prs(&self) -> &[PullRequest] {
        match (&self.read, &self.result) {
            (Read::Pr(_) | Read::OpenPrs(_), Ok(Observation::Prs(prs))) => prs,
            _ => &[],
        }
    }
}

impl Office {
    /// Takes in each answer whose earlier records are in memory. Says whether there was one.
    pub(super) fn take_in_arrivals(&mut self) -> bool {
        let mut progress = false;
        for arrival in std::mem::take(&mut self.arrivals) {
            let tickets =
                all(arrival.tickets().iter().map(|ticket| self.stored(RecordKey::Ticket(ticket.key.clone()))));
            let prs = all(arrival.prs().iter().map(|pr| self.gather_links(pr)));
            if all([tickets, prs]).is_err() {
                self.arrivals.push(arrival);
                continue;
            }
            self.take_in(&arrival);
            self.reads.settle(&arrival.read, arrival.result, self.now);
            progress = true;
        }
        progress
    }

    fn take_in(&mut self, arrival: &Arrival) {
        arrival.tickets().iter().for_each(|ticket| self.observe_ticket(ticket, arrival.no));
        arrival.prs().iter().for_each(|pr| self.observe_pr(pr, arrival.no));
        match (&arrival.read, &arrival.result) {
            (Read::OpenTickets, Ok(_)) => {
                let listed: HashSet<_> = arrival.tickets().iter().map(|ticket| &ticket.key).collect();
                let missing = self.world.tickets().filter(|it| !it.status.is_closed() && !listed.contains(&it.key));
                let mut missing: Vec<_> = missing.map(|ticket| ticket.key.clone()).collect();
                missing.sort();
                missing.into_iter().for_each(|ticket| self.read_again(Happening::TicketEdited { ticket }));
            }
            (Read::OpenPrs(repo), Ok(_)) => {
                let listed: HashSet<_> = arrival.prs().iter().map(|pr| &pr.id).collect();
                let missing = self.world.open_prs(repo).filter(|pr| !listed.contains(&pr.id));
                missing.for_each(|pr| self.reads.refresh(&Read::Pr(pr.id.clone()), self.now));
            }
            (Read::MergeChecks(pr, _) | Read::LaterChecks(pr, ..), Ok(Observation::Checks(commit, checks))) => {
                self.weigh_merge_checks(pr, matches!(arrival.read, Read::LaterChecks(..)), commit.as_ref(), checks);
            }
            (Read::MergeChecks(pr, _) | Read::LaterChecks(pr, ..), Err(error)) if !error.is_outage() => {
                self.merge_checks_are_unreadable(pr, error);
            }
            (Read::Ticket(key) | Read::Detail(key, _), Err(error)) if is_absence(&arrival.read, error) => {
                self.ticket_is_gone(key, arrival.no);
            }
            (Read::Pr(id), Err(error)) if is_absence(&arrival.read, error) => self.pr_is_gone(id, arrival.no),
            (Read::OpenTickets | Read::OpenPrs(_), Err(error)) => {
                self.log(Level::Warn, format!("work state: a rescan failed: {}", first_line(&error.message, 200)));
            }
            _ => {}
        }
    }

    fn observe_ticket(&mut self, ticket: &Ticket, no: ReadNo) {
        if self.reads.deleted.get(&ticket.key).is_some_and(|&gone| no < gone) {
            return;
        }
        let earlier = self.world.ticket(&ticket.key).cloned();
        let mut record = earlier.as_deref().cloned().unwrap_or_else(|| TicketRecord::new(ticket.clone()));
        record.observe(ticket.clone(), no);
        if earlier.as_ref().is_none_or(|earlier| earlier.standing() != record.standing()) {
            record.stands_since = self.reads.next_no();
        }
        let (status, since) = (record.status, record.status_since);
        self.put_ticket(record);
        self.withdraw_overtaken_acts(&ticket.key);
        match earlier.map(|earlier| (earlier.status.is_closed(), status.is_closed())) {
            Some((false, true)) => {
                let closed = Happening::TicketClosed { ticket: ticket.key.clone(), status, closed_by: None };
                self.raise_as_of(since.min(self.now), closed, since.0);
            }
            Some((true, false)) => self.lift_stops(&ticket.key),
            _ => {}
        }
        self.call_off_moot(&Subject::Ticket(ticket.key.clone()));
    }

    fn ticket_is_gone(&mut self, key: &TicketKey, no: ReadNo) {
        if self.world.ticket(key).is_some_and(|record| record.was_read_after(no)) {
            return;
        }
        self.reads.deleted.insert(key.clone(), no);
        if self.world.remove_ticket(key).is_some() {
            self.memory.touch(RecordKey::Ticket(key.clone()));
            self.log(Level::Info, format!("work state: {key} no longer exists"));
            self.stop_work(key, None, &format!("{key} was deleted."), true);
        }
    }

    /// The keys that a pull request names, but for those that the tracker has already said it does not know.
    fn candidates(&self, pr: &PullRequest) -> Vec<(TicketKey, LinkedBy)> {
        let patterns = self.team.repo(&pr.id.repo).map(|repo| repo.ticket_link.as_slice()).unwrap_or_default();
        let unknown = self.world.pr(&pr.id).map(|record| record.unknown_keys.as_slice()).unwrap_or_default();
        let mut candidates = ticket_candidates(pr, patterns);
        candidates.retain(|(key, _)| !unknown.contains(key) || self.world.ticket(key).is_some());
        candidates
    }

    /// Ready once it is known which ticket a pull request is for, or the tracker cannot say for now.
    fn gather_links(&mut self, pr: &PullRequest) -> Ready {
        self.stored(RecordKey::Pr(pr.id.clone()))?;
        if let Some(key) = self.world.pr(&pr.id).and_then(|record| record.ticket.clone()) {
            self.stored(RecordKey::Ticket(key))?;
        }
        for (key, _) in self.candidates(pr) {
            best_effort(self.known_ticket(&key))?;
            if self.world.ticket(&key).is_some() {
                break;
            }
        }
        Ok(())
    }

    fn observe_pr(&mut self, pr: &PullRequest, no: ReadNo) {
        let earlier = self.world.pr(&pr.id).cloned();
        if earlier.as_ref().is_some_and(|earlier| earlier.is_newer_than(pr, no)) {
            return;
        }
        let mut record = earlier.as_deref().cloned().unwrap_or_else(|| PrRecord::new(pr.clone()));
        record.observe(pr.clone(), no);
        let linked = self.link(&mut record, pr);
        let news = earlier.as_ref().map(|earlier| record.conditions_since(earlier)).unwrap_or_default();
        let was_open = earlier.is_some_and(|earlier| earlier.state == PrState::Open);
        self.put_pr(record);

        if let Some(ticket) = linked.filter(|_| was_open && pr.state == PrState::Open) {
            self.raise(Happening::PrLinked { pr: pr.id.clone() }, ticket);
        }
        news.into_iter().for_each(|condition| self.raise(condition, &pr.head_commit));
        if was_open && pr.state == PrState::Merged {
            self.follow_merge(&pr.id);
        } else {
            self.read_merge_checks(&pr.id);
        }
        self.call_off_moot(&Subject::Pr(pr.id.clone()));
    }

    /// Ties a pull request to the first ticket that it names and the tracker knows. Returns the ticket if it is new.
    fn link(&mut self, record: &mut PrRecord, pr: &PullRequest) -> Option<TicketKey> {
        let mut found = None;
        for (key, by) in self.candidates(pr) {
            if self.world.ticket(&key).is_some() {
                found = Some((key, by));
                break;
            }
            let read = Read::Ticket(key.clone());
            if self.reads.error(&read).is_some_and(|error| is_absence(&read, error)) {
                record.unknown_keys.push(key);
            }
        }
        let former = std::mem::replace(&mut record.ticket, found.as_ref().map(|(key, _)| key.clone()));
        if let Some(key) = former.as_ref().filter(|_| former != record.ticket) {
            self.edit_ticket(key, |ticket| ticket.prs.remove(&pr.id));
        }
        let (key, by) = found?;
        self.edit_ticket(&key, |ticket| ticket.prs.insert(pr.id.clone(), pr.state));
        (former != record.ticket).then(|| {
            self.log(Level::Info, format!("work state: linked {} to {key} by its {by}", pr.id));
            key
        })
    }

    fn pr_is_gone(&mut self, id: &PrId, no: ReadNo) {
        let Some(record) = self.world.pr(id).filter(|it| it.is_open() && !it.was_read_after(no)).cloned() else {
            return;
        };
        self.log(Level::Info, format!("work state: the code host no longer shows {id}"));
        self.edit_pr(id, |record| record.gone = true);
        if let Some(key) = &record.ticket {
            self.edit_ticket(key, |ticket| ticket.prs.insert(id.clone(), PrState::Closed));
        }
        self.call_off_moot(&Subject::Pr(id.clone()));
    }
}
