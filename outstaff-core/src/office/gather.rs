//! What must be read before an event can be judged.

use std::collections::HashMap;
use std::time::Duration;

use super::reads::{Ready, Wait, all, best_effort};
use super::{Observation, Office, Read, Record, RecordKey};
use crate::event::{Actor, Event, Happening, Source};
use crate::ids::{Login, PrId, RepoName, Subject, TicketKey};
use crate::pull_request::ticket_keys_in;
use crate::repository::Access;
use crate::time::Timestamp;
use crate::world::{DocRecord, ReadNo};

/// How long a permission on a repository is believed.
const TRUST_KEPT: Duration = Duration::from_secs(10 * 60);

/// Who may write to which repository, and until when that is believed.
#[derive(Debug, Default)]
pub(super) struct TrustCache(HashMap<(RepoName, Login), (bool, Timestamp)>);

impl TrustCache {
    pub(super) fn moments(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        self.0.values_mut().map(|(_, until)| until)
    }

    pub(super) fn forget_expired(&mut self, now: Timestamp) {
        self.0.retain(|_, (_, until)| *until > now);
    }
}

impl Office {
    /// Ready once all that judging the event takes is in memory, and what may have changed was read after `since`.
    /// It fills in what only those reads can tell: trust, and who closed a ticket.
    pub(super) fn gather(&mut self, source: Source, event: &mut Event, since: ReadNo) -> Ready {
        let reported = matches!(source, Source::Tracker | Source::Vcs) || event.what.is_only_a_cue();
        let handed_back = matches!(event.what, Happening::AgentHandedBack { .. });
        let subject = event.what.subject();
        let own = match &subject {
            Subject::Ticket(key) if reported || handed_back => self.fresh_ticket(key, since),
            Subject::Pr(id) if reported => self.fresh_pr(id, since),
            Subject::Pr(id) => self.stored(RecordKey::Pr(id.clone())),
            Subject::Doc(id) => self.stored(RecordKey::Doc(id.clone())),
            _ => Ok(()),
        };
        if event.what.is_only_a_cue() {
            return own;
        }
        if let Happening::ChatMessage { addressed, body, origin: Some(_), .. } = &event.what {
            // Its session is offered at once, so the tickets that it names share its thread's lookup.
            let named = all(ticket_keys_in(body).map(|key| self.stored(RecordKey::Ticket(key))));
            all([named, self.stored_thread(addressed, &subject)])?;
        }
        all([own, self.settle_trust(&mut event.actor, &subject)])?;
        if handed_back {
            self.gather_hand_back(event, since)?;
        }
        let Some(key) = self.world.ticket_of(&event.what, self.doc(&subject)) else {
            return all(self.world.relatives_of(&event.what, None).iter().map(|other| self.fresh_ticket(other, since)));
        };
        if subject.pr().is_some() {
            // The code host's events go on through an outage of the tracker, on what the office knows.
            best_effort(self.fresh_ticket(&key, since))?;
        }
        self.known_ticket(&key)?;
        let Some(ticket) = self.world.ticket(&key).cloned() else { return Ok(()) };
        // What comes of an unblocking depends on who gave the ticket out.
        let is_early = matches!(event.what, Happening::TicketUnblocked { .. }) && self.intake.is_changing_hands(&key);
        if is_early || self.may_miss_a_move(event, &ticket, since) {
            return Err(Wait::Outage);
        }
        let relatives = self.world.relatives_of(&event.what, Some(&ticket));
        all(relatives.iter().map(|relative| {
            // A parent's list of sub-tickets changes with no event of its own in some trackers.
            let fresh = handed_back || Some(relative) == ticket.parent.as_ref();
            if fresh { self.fresh_ticket(relative, since) } else { self.known_ticket(relative) }
        }))?;
        if let Happening::TicketClosed { closed_by, .. } = &mut event.what {
            closed_by.clone_from(&ticket.closed_by);
            match closed_by {
                Some(closer) => self.settle_trust(closer, &subject)?,
                // The move that closed it may still be on its way.
                None if !self.has_caught_up(Source::Tracker, since) => return Err(Wait::Outage),
                None => {}
            }
            all(ticket.blocks.iter().map(|blocked| self.with_its_blockers(blocked, since)))?;
        }
        Ok(())
    }

    fn with_its_blockers(&mut self, key: &TicketKey, since: ReadNo) -> Ready {
        self.fresh_ticket(key, since)?;
        let blockers = self.world.ticket(key).map(|ticket| ticket.blocked_by.clone()).unwrap_or_default();
        all(blockers.iter().map(|blocker| self.known_ticket(blocker)))
    }

    /// Ready once the ticket is in memory as a read from `since` on showed it, or is known not to exist.
    pub(super) fn fresh_ticket(&mut self, key: &TicketKey, since: ReadNo) -> Ready {
        if self.team.integrations.tracker.is_none() {
            return Ok(());
        }
        all([self.reads.need(&Read::Ticket(key.clone()), since, self.now), self.stored(RecordKey::Ticket(key.clone()))])
    }

    /// Ready once the ticket is in memory, from wherever is cheapest, or is known not to exist.
    pub(super) fn known_ticket(&mut self, key: &TicketKey) -> Ready {
        self.stored(RecordKey::Ticket(key.clone()))?;
        if self.world.ticket(key).is_some() { Ok(()) } else { self.fresh_ticket(key, ReadNo::default()) }
    }

    /// As [`Office::fresh_ticket`], for a pull request.
    pub(super) fn fresh_pr(&mut self, id: &PrId, since: ReadNo) -> Ready {
        all([self.reads.need(&Read::Pr(id.clone()), since, self.now), self.stored(RecordKey::Pr(id.clone()))])
    }

    /// The record of a subject that is a document, once it has been looked up.
    pub(super) fn doc(&self, subject: &Subject) -> Option<&DocRecord> {
        let Subject::Doc(id) = subject else { return None };
        if let Record::Doc(doc) = self.memory.shelved(&RecordKey::Doc(id.clone()))? { Some(doc) } else { None }
    }

    /// On a team with no list of humans, trusts a human who may write to the repository.
    fn settle_trust(&mut self, actor: &mut Actor, subject: &Subject) -> Ready {
        let repo = subject.pr().map(|pr| &pr.repo).or_else(|| self.team.primary_repo().map(|repo| &repo.name));
        let (Some(login), Some(repo)) = (actor.needs_permission(&self.team), repo) else { return Ok(()) };
        let key = (repo.clone(), login.clone());
        let may_write = match self.trust.0.get(&key) {
            Some(&(may_write, until)) if self.now < until => may_write,
            _ => {
                let read = Read::Permission(key.0.clone(), key.1.clone());
                self.reads.need(&read, ReadNo::default(), self.now)?;
                let may_write = self.reads.seen(&read) == Some(&Observation::Permission(Some(Access::Write)));
                self.trust.0.insert(key, (may_write, self.now + TRUST_KEPT));
                may_write
            }
        };
        if let Actor::Human { trusted, .. } = actor {
            *trusted = may_write;
        }
        Ok(())
    }
}
