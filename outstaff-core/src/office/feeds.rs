//! Reading the sources' feeds: cursors, the baseline, nudges, polling and backoff.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::timers::Timer;
use super::{Bookmark, Level, Observation, Office, Read, ReadError, RecordKey, SourceHealth};
use crate::adapter::PortKind;
use crate::event::{Cue, Event, Happening, Source};
use crate::failure::Failure;
use crate::ids::{AdapterName, Cursor};
use crate::team::{EventMode, Team};
use crate::text::first_line;
use crate::ticket::Status;
use crate::time::Timestamp;
use crate::world::{ReadNo, TicketRecord};

/// With webhooks, a poll only catches up on deliveries that were missed.
const CATCH_UP: Duration = Duration::from_secs(5 * 60);

/// A delivery can be quicker than the service's own lists, so they are read once more this long after it.
const AFTER_DELIVERY: Duration = Duration::from_secs(10);

/// A tracker's feed tells of every change, so its tickets are listed only as a safety net.
const TICKET_RESCAN: Duration = Duration::from_secs(60 * 60);

/// No further page is read while this many of a source's events wait.
const MOST_WAITING: usize = 1024;

#[derive(Debug)]
pub(super) struct Feed {
    adapter: AdapterName,
    /// Whether it nudges for everything, and so is never polled.
    built_in: bool,
    cursor: Option<Cursor>,
    due: bool,
    reading: bool,
    listening: bool,
    /// When a webhook last called for a read.
    pub(super) cued_at: Option<Timestamp>,
    /// Every event from before this read began has been received.
    caught_up_to: Option<ReadNo>,
    succeeded_at: Timestamp,
    failures: u32,
    /// Whether the latest of those was no outage, so that waiting will not help.
    is_broken: bool,
    error: Option<String>,
}

/// The feeds that a team has.
pub(super) fn of(team: &Team, now: Timestamp) -> BTreeMap<Source, Feed> {
    let documents = team.policies.feedback.doc_comments.then_some((Source::Knowledge, PortKind::Knowledge));
    let ports = [(Source::Tracker, PortKind::Tracker), (Source::Vcs, PortKind::Vcs)].into_iter().chain(documents);
    let feed = |port| {
        Some(Feed {
            adapter: team.integration(port, None).filter(|_| team.has(port))?.adapter.clone(),
            built_in: team.is_built_in(port),
            cursor: None,
            due: true,
            reading: false,
            listening: false,
            cued_at: None,
            caught_up_to: None,
            succeeded_at: now,
            failures: 0,
            is_broken: false,
            error: None,
        })
    };
    ports.filter_map(|(source, port)| Some((source, feed(port)?))).collect()
}

impl Feed {
    pub(super) fn bookmark(&self, source: Source) -> Option<Bookmark> {
        Some(Bookmark { source, adapter: self.adapter.clone(), cursor: self.cursor.clone()? })
    }

    pub(super) fn health(&self, source: Source, waiting: usize) -> SourceHealth {
        SourceHealth {
            source,
            adapter: self.adapter.clone(),
            read_at: self.succeeded_at,
            waiting,
            error: self.error.clone(),
        }
    }
}

impl Office {
    /// Whether each feed has its baseline, so that whatever happens from now on is news. An outside service that
    /// failed to give one is not waited for.
    pub fn is_listening(&self) -> bool {
        self.feeds.values().all(|feed| feed.cursor.is_some() || (!feed.built_in && feed.failures > 0))
    }

    /// Takes a webhook's verified delivery. Its cues are recorded by the next commit. What happened is taken from the
    /// feeds of that service, so that an event has one id however the office hears of it, and a restart finds it too.
    pub fn take_delivery(&mut self, source: Source, cues: Vec<Cue>, now: Timestamp) -> Result<(), Failure> {
        self.set_time(now);
        let Some(adapter) = self.feeds.get(&source).filter(|it| it.cursor.is_some()).map(|it| it.adapter.clone())
        else {
            let message = format!("The office has yet to reach its {source}. Deliver this again later.");
            return Err(Failure::new("webhook.unavailable", message));
        };
        for feed in self.feeds.values_mut().filter(|feed| feed.adapter == adapter) {
            feed.due |= feed.failures == 0;
            feed.cued_at = Some(now);
        }
        for cue in cues {
            self.reread(cue).into_iter().for_each(|cue| self.read_again(cue));
        }
        Ok(())
    }

    fn reread(&self, cue: Cue) -> Vec<Happening> {
        match cue {
            Cue::Ticket(ticket) => vec![Happening::TicketEdited { ticket }],
            Cue::Pr(pr) => self.team.repo(&pr.repo).map(|_| Happening::PrChanged { pr }).into_iter().collect(),
            Cue::Commit(repo, commit) => {
                let prs = self.world.prs().filter(|pr| pr.id.repo == repo);
                let prs = prs.filter(|pr| pr.head_commit == commit || pr.merge_commit.as_ref() == Some(&commit));
                let ids: BTreeSet<_> = prs.map(|pr| pr.id.clone()).collect();
                ids.into_iter().map(|pr| Happening::PrChanged { pr }).collect()
            }
        }
    }

    pub(super) fn restore_bookmark(&mut self, bookmark: Bookmark) {
        if let Some(feed) = self.feeds.get_mut(&bookmark.source).filter(|feed| feed.adapter == bookmark.adapter) {
            feed.cursor = Some(bookmark.cursor);
        }
    }

    /// Whether a source may report an event more than once.
    pub(super) fn repeats_itself(&self, source: Source) -> bool {
        self.feeds.get(&source).is_some_and(|feed| !feed.built_in)
    }

    pub(super) fn store_cursor(&mut self, source: Source) {
        if self.feeds.get(&source).is_some_and(|feed| feed.cursor.is_some()) {
            self.memory.touch(RecordKey::Bookmark(source));
        }
    }

    pub(super) fn poll_soon(&mut self, source: Source) {
        if let Some(feed) = self.feeds.get_mut(&source) {
            feed.due = true;
        }
    }

    /// Whether a source has reported all that happened before read `since` began, or cannot say for now. If not, it
    /// is asked.
    pub(super) fn has_caught_up(&mut self, source: Source, since: ReadNo) -> bool {
        let Some(feed) = self.feeds.get_mut(&source) else { return true };
        let received = feed.failures > 0 || feed.caught_up_to >= Some(since);
        feed.due |= !received && !feed.reading;
        received && !self.intake.has_incoming(source)
    }

    /// Whether a move or an assignment that a ticket's record already shows may have yet to be judged. The tracker is
    /// asked, and its outage is waited out.
    pub(super) fn has_more_to_tell(&mut self, ticket: &TicketRecord) -> bool {
        let is_down =
            |feed: &Feed| feed.failures > 0 && !feed.is_broken && feed.caught_up_to < Some(ticket.stands_since);
        self.feeds.get(&Source::Tracker).is_some_and(is_down)
            || !self.has_caught_up(Source::Tracker, ticket.stands_since)
            || self.intake.is_changing_hands(&ticket.key)
    }

    /// Whether an event would send a ticket to review before the tracker has said if a human put it where it is. `since`
    /// is the first read that began after the event was recorded.
    pub(super) fn may_miss_a_move(&mut self, event: &Event, ticket: &TicketRecord, since: ReadNo) -> bool {
        match (&event.what, ticket.status) {
            (Happening::PrOpened { .. }, Status::Backlog) => {
                !ticket.provenance.explains_status(ticket) && self.has_more_to_tell(ticket)
            }
            // It may have gone and come back, so a status that is explained proves nothing.
            (Happening::PrOpened { .. }, Status::Ready | Status::Active)
            | (Happening::AgentHandedBack { .. }, Status::Active) => {
                ticket.updated_at > event.at
                    && (self.has_more_to_tell(ticket) || !self.has_caught_up(Source::Tracker, since))
            }
            _ => false,
        }
    }

    pub(super) fn poll_feeds(&mut self) {
        for (&source, feed) in &mut self.feeds {
            if feed.due && !feed.reading && self.intake.waiting(source) < MOST_WAITING {
                (feed.due, feed.reading) = (false, true);
                self.reads.start(Read::Feed(source, feed.cursor.clone()));
            }
        }
    }

    pub(super) fn take_nudge(&mut self, source: Source) {
        if let Some(feed) = self.feeds.get_mut(&source) {
            feed.listening = false;
            feed.due |= feed.failures == 0;
        }
    }

    pub(super) fn take_page(&mut self, source: Source, no: ReadNo, result: Result<Observation, ReadError>) {
        let Some(feed) = self.feeds.get_mut(&source) else { return };
        feed.reading = false;
        let page = match result {
            Ok(Observation::Page(page)) => page,
            Ok(_) => return,
            Err(error) => return self.poll_failed(source, &error),
        };
        if std::mem::take(&mut feed.failures) > 0 {
            self.reads.recovered(source);
        }
        (feed.succeeded_at, feed.error, feed.is_broken) = (self.now, None, false);
        feed.due |= page.more;
        let may_hold_baselines = !feed.built_in && feed.caught_up_to.is_none();
        if !page.more {
            feed.caught_up_to = Some(no);
            if !std::mem::replace(&mut feed.listening, true) {
                self.reads.start(Read::Nudge(source, page.cursor.clone()));
            }
        }
        let every = self.team.office.poll_interval_seconds.duration();
        let by_webhook = self.team.office.events == EventMode::Webhook && source != Source::Knowledge;
        let every = if by_webhook { every.max(CATCH_UP) } else { every };
        let once_more = feed.cued_at.map(|at| at + AFTER_DELIVERY).filter(|&at| at > self.now);
        self.timers.set(Timer::Poll(source), (!feed.built_in).then(|| once_more.unwrap_or(self.now + every)));

        // The cursor is stored with the next new event. Until then, the old one leads to the same place, but for
        // the first after a start: that sets the baseline of a repository which is new in the team file.
        if feed.cursor.replace(page.cursor).is_some() {
            if may_hold_baselines {
                self.store_cursor(source);
            }
            self.receive(source, page.entries);
        } else {
            self.store_cursor(source);
            self.log(Level::Info, format!("intake: baseline set for {source}"));
            self.list_open(source);
        }
    }

    fn poll_failed(&mut self, source: Source, error: &ReadError) {
        let Some(feed) = self.feeds.get_mut(&source) else { return };
        let cause = first_line(&error.message, 200).into_owned();
        feed.failures += 1;
        (feed.due, feed.error, feed.is_broken) = (false, Some(cause.clone()), !error.is_outage());
        self.timers.set(Timer::Poll(source), Some(self.now + error.backoff(feed.failures)));
        let silent_for = self.now.since(feed.succeeded_at);
        self.log(Level::Error, format!("intake: the poll of {source} failed: {cause}"));
        if silent_for >= self.team.office.poll_warn_after_minutes.duration() {
            self.log(
                Level::Warn,
                format!("intake: no poll of {source} has succeeded for {} minutes", silent_for.as_secs() / 60),
            );
        }
    }

    /// Checks and mergeability change with no event on an outside service, so what is open there is read again.
    pub(super) fn rescan(&mut self, source: Source) {
        let Some(feed) = self.feeds.get(&source) else { return };
        let (built_in, is_new) = (feed.built_in, feed.cursor.is_none());
        let (every, knows_none) = match source {
            Source::Vcs => (self.team.office.poll_interval_seconds.duration(), self.world.prs().next().is_none()),
            _ => (TICKET_RESCAN, self.world.tickets().next().is_none()),
        };
        // A built-in feed misses nothing, but a crash may have cut short the listing that follows its baseline.
        if !is_new && (!built_in || knows_none) {
            self.list_open(source);
        }
        self.timers.set(Timer::Rescan(source), (!built_in).then(|| self.now + every));
    }

    fn list_open(&mut self, source: Source) {
        let repos =
            self.team.repos.iter().filter(|_| source == Source::Vcs).map(|repo| Read::OpenPrs(repo.name.clone()));
        for read in repos.chain((source == Source::Tracker).then_some(Read::OpenTickets)) {
            self.reads.refresh(&read, self.now);
        }
    }
}
