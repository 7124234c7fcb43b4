//! What the office asks its ports, and the table of what is being read or was just read.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use crate::doc::DocSummary;
use crate::event::{Page, Source};
use crate::ids::{Branch, CommitId, Cursor, DocId, Login, PrId, RepoName, TicketKey};
use crate::pull_request::{Check, PullRequest, ReviewThread};
use crate::repository::Access;
use crate::ticket::{Ticket, TicketDetail};
use crate::time::Timestamp;
use crate::world::ReadNo;

/// The shortest and the longest wait before a read is tried again.
const SHORTEST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5 * 60);

/// A question for a port. Each names the [`Observation`] that answers it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Read {
    /// The next page of a source's feed: `Page`.
    Feed(Source, Option<Cursor>),
    /// Returns when that feed has more, which may be never: `Nudge`.
    Nudge(Source, Cursor),
    /// One ticket: `Tickets`.
    Ticket(TicketKey),
    /// Every open ticket: `Tickets`.
    OpenTickets,
    /// A ticket with this many of its last comments: `Detail`.
    Detail(TicketKey, usize),
    /// A document, without its text: `Doc`.
    Doc(DocId),
    /// One pull request: `Prs`.
    Pr(PrId),
    /// A repository's open pull requests: `Prs`.
    OpenPrs(RepoName),
    /// This many of a repository's latest merges: `Prs`.
    RecentMerges(RepoName, usize),
    /// A pull request's review threads: `Threads`.
    Threads(PrId),
    /// The paths that a pull request changes: `Files`.
    Files(PrId),
    /// The checks on this pull request's merge commit: `Checks`.
    MergeChecks(PrId, CommitId),
    /// The checks on the tip of a branch, if the tip contains this pull request's merge commit: `Checks`.
    LaterChecks(PrId, Branch, CommitId),
    /// The checks on the tip of a branch: `Checks`.
    BranchChecks(RepoName, Branch),
    /// The log of the check of this name on a commit: `Log`.
    Log(RepoName, CommitId, String),
    /// What an account may do to a repository: `Permission`.
    Permission(RepoName, Login),
}

impl Read {
    /// The system that is asked.
    pub fn source(&self) -> Source {
        match self {
            Self::Feed(source, _) | Self::Nudge(source, _) => *source,
            Self::Ticket(_) | Self::OpenTickets | Self::Detail(..) => Source::Tracker,
            Self::Doc(_) => Source::Knowledge,
            _ => Source::Vcs,
        }
    }
}

/// What a port answered.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "described on `Read`")]
pub enum Observation {
    Page(Page),
    Nudge,
    Tickets(Vec<Ticket>),
    Detail(Box<TicketDetail>),
    Doc(Box<DocSummary>),
    Prs(Vec<PullRequest>),
    Threads(Vec<ReviewThread>),
    Files(Vec<String>),
    /// The commit that was looked at, if there was one, and its checks.
    Checks(Option<CommitId>, Vec<Check>),
    Log(String),
    Permission(Option<Access>),
}

/// Why a port did not answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    /// What to do about it.
    pub kind: ReadErrorKind,
    /// What the port said.
    pub message: String,
}

/// What to do about a read that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadErrorKind {
    /// Wait it out, for this long if the service says. It is never counted against an event.
    Outage(Option<Duration>),
    /// The thing does not exist.
    Missing,
    /// The office may not see it.
    Forbidden,
    /// Anything else. An event that meets it five times is given up on.
    Broken,
}

impl ReadError {
    pub(super) fn is_outage(&self) -> bool {
        matches!(self.kind, ReadErrorKind::Outage(_))
    }

    /// How long to wait after this many failures in a row.
    pub(super) fn backoff(&self, failures: u32) -> Duration {
        let doubled = Duration::from_secs(2u64.saturating_pow(failures.saturating_sub(1)));
        let asked = if let ReadErrorKind::Outage(asked) = self.kind { asked } else { None };
        asked.unwrap_or(doubled).clamp(SHORTEST_BACKOFF, LONGEST_BACKOFF)
    }
}

/// Why something cannot be decided yet, from the mildest to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wait {
    /// An answer is on its way. What comes after it in its lane waits too.
    Answer,
    /// It may take long, so other subjects go first.
    Outage,
    /// A read has failed for good this many times.
    Broken(u32, String),
}

pub(super) type Ready<T = ()> = Result<T, Wait>;

/// Goes through every need, so that all their reads are under way at once, and gives the worst wait.
pub(super) fn all(needs: impl IntoIterator<Item = Ready>) -> Ready {
    needs.into_iter().filter_map(Result::err).max().map_or(Ok(()), Err)
}

/// Goes on without what cannot be read.
pub(super) fn best_effort(need: Ready) -> Ready {
    if need == Err(Wait::Answer) { need } else { Ok(()) }
}

#[derive(Debug)]
enum State {
    InFlight,
    /// Answered, but not yet in the work state.
    Arrived,
    Seen(Observation),
    Failed(ReadError, Timestamp),
}

#[derive(Debug)]
struct Sighting {
    no: ReadNo,
    state: State,
    /// How often it has failed in a row, and how many of those were no outage.
    failures: u32,
    attempts: u32,
    /// Whether something that is still waiting asked for it in the latest pass.
    wanted: bool,
    /// Whether to read it once more, because it may have changed since this read began.
    again: bool,
}

/// The reads that are under way, and the answers that something is still waiting to use.
#[derive(Debug, Default)]
pub(super) struct Reads {
    next: ReadNo,
    sightings: BTreeMap<Read, Sighting>,
    in_flight: HashMap<ReadNo, Read>,
    /// How many of those are nudges, which may never return.
    listening: usize,
    /// Services that asked us to stay away until then.
    rate_limited: BTreeMap<Source, Timestamp>,
    /// The tickets that a read found gone, for as long as an earlier read may still show them.
    pub(super) deleted: BTreeMap<TicketKey, ReadNo>,
    pub(super) to_start: Vec<(ReadNo, Read)>,
    /// The earliest time at which something that is wanted may be read again.
    pub(super) retry_at: Option<Timestamp>,
}

impl Reads {
    /// The number of the next read to begin: it and all later ones see what has happened so far.
    pub(super) fn next_no(&self) -> ReadNo {
        self.next
    }

    pub(super) fn len(&self) -> usize {
        self.sightings.len() + self.deleted.len()
    }

    pub(super) fn is_busy(&self) -> bool {
        self.in_flight.len() > self.listening
    }

    /// Begins a read whose answer is not kept in the table.
    pub(super) fn start(&mut self, read: Read) -> ReadNo {
        let no = self.next;
        self.next.0 += 1;
        self.listening += usize::from(matches!(read, Read::Nudge(..)));
        self.in_flight.insert(no, read.clone());
        self.to_start.push((no, read));
        no
    }

    fn launch(&mut self, read: &Read, wanted: bool) {
        let (failures, attempts) = self.sightings.get(read).map_or((0, 0), |it| (it.failures, it.attempts));
        let (no, state) = (self.start(read.clone()), State::InFlight);
        self.sightings.insert(read.clone(), Sighting { no, state, failures, attempts, wanted, again: false });
    }

    /// Reads something again for the work state's sake, with nothing waiting for it.
    pub(super) fn refresh(&mut self, read: &Read, now: Timestamp) {
        match self.sightings.get_mut(read) {
            Some(sighting) if matches!(sighting.state, State::InFlight | State::Arrived) => sighting.again = true,
            _ if self.rate_limited.get(&read.source()).is_some_and(|&until| now < until) => {}
            _ => self.launch(read, false),
        }
    }

    /// Ready once a read that began at `since` or later has been answered, or has found that there is no such thing.
    pub(super) fn need(&mut self, read: &Read, since: ReadNo, now: Timestamp) -> Ready {
        let mut held = self.rate_limited.get(&read.source()).map(|&until| (until, Wait::Outage));
        if let Some(sighting) = self.sightings.get_mut(read) {
            sighting.wanted = true;
            let fresh = sighting.no >= since;
            match &sighting.state {
                // While a read that failed is tried again, what waits for it still lets others pass.
                State::InFlight if sighting.failures > 0 => return Err(Wait::Outage),
                State::InFlight | State::Arrived => return Err(Wait::Answer),
                State::Seen(_) if fresh => return Ok(()),
                State::Seen(_) => {}
                State::Failed(error, _) if is_absence(read, error) && fresh => return Ok(()),
                State::Failed(error, _) if is_absence(read, error) => {}
                State::Failed(error, retry_at) => {
                    let wait = if error.is_outage() {
                        Wait::Outage
                    } else {
                        Wait::Broken(sighting.attempts, error.message.clone())
                    };
                    held = held.max(Some((*retry_at, wait)));
                }
            }
        }
        match held {
            Some((until, wait)) if now < until => {
                self.retry_at = Some(self.retry_at.map_or(until, |earlier| earlier.min(until)));
                Err(wait)
            }
            _ => {
                self.launch(read, true);
                self.need(read, since, now)
            }
        }
    }

    /// The answer to a read that [`Reads::need`] found ready.
    pub(super) fn seen(&self, read: &Read) -> Option<&Observation> {
        if let State::Seen(observation) = &self.sightings.get(read)?.state { Some(observation) } else { None }
    }

    /// Why a read has no answer.
    pub(super) fn error(&self, read: &Read) -> Option<&ReadError> {
        if let State::Failed(error, _) = &self.sightings.get(read)?.state { Some(error) } else { None }
    }

    /// Takes a read off the list of those under way, and says which it was.
    pub(super) fn land(&mut self, no: ReadNo, error: Option<&ReadError>, now: Timestamp) -> Option<Read> {
        let read = self.in_flight.remove(&no)?;
        self.listening -= usize::from(matches!(read, Read::Nudge(..)));
        if let Some(error @ ReadError { kind: ReadErrorKind::Outage(Some(_)), .. }) = error {
            self.rate_limited.insert(read.source(), now + error.backoff(1));
        }
        if let Some(sighting) = self.sightings.get_mut(&read) {
            sighting.state = State::Arrived;
        }
        Some(read)
    }

    /// Makes an answer available, now that the work state has taken it in.
    pub(super) fn settle(&mut self, read: &Read, result: Result<Observation, ReadError>, now: Timestamp) {
        let Some(sighting) = self.sightings.get_mut(read) else { return };
        (sighting.failures, sighting.attempts) = match &result {
            Err(error) if !is_absence(read, error) => {
                (sighting.failures + 1, sighting.attempts + u32::from(!error.is_outage()))
            }
            _ => (0, 0),
        };
        sighting.state = match result {
            Ok(observation) => State::Seen(observation),
            Err(error) => {
                let retry_at = now + error.backoff(sighting.failures);
                State::Failed(error, retry_at)
            }
        };
        if std::mem::take(&mut sighting.again) && sighting.failures == 0 {
            self.refresh(read, now);
        }
    }

    /// A service answers again, so what failed there need not wait out its backoff.
    pub(super) fn recovered(&mut self, source: Source) {
        self.sightings.retain(|read, sighting| read.source() != source || !matches!(sighting.state, State::Failed(..)));
    }

    /// When its pauses end.
    pub(super) fn moments(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        let retries = self.sightings.values_mut().filter_map(|sighting| match &mut sighting.state {
            State::Failed(_, retry_at) => Some(retry_at),
            _ => None,
        });
        retries.chain(self.rate_limited.values_mut())
    }

    /// Starts a pass over all that waits.
    pub(super) fn begin_pass(&mut self) {
        self.retry_at = None;
        self.sightings.values_mut().for_each(|sighting| sighting.wanted = false);
    }

    /// Forgets the answers that nothing asked for in the latest pass.
    pub(super) fn end_pass(&mut self) {
        self.sightings
            .retain(|_, sighting| sighting.wanted || matches!(sighting.state, State::InFlight | State::Arrived));
        let under_way = self.sightings.values().filter(|it| matches!(it.state, State::InFlight | State::Arrived));
        let oldest = under_way.map(|sighting| sighting.no).min();
        self.deleted.retain(|_, gone| oldest.is_some_and(|no| no < *gone));
    }
}

/// Whether an error is itself the answer: there is no such thing, as far as the office can see.
pub(super) fn is_absence(read: &Read, error: &ReadError) -> bool {
    match error.kind {
        ReadErrorKind::Missing => true,
        // A tracker that refuses a ticket more likely has a bad key, which must not look like a deleted ticket.
        ReadErrorKind::Forbidden => read.source() == Source::Vcs,
        ReadErrorKind::Outage(_) | ReadErrorKind::Broken => false,
    }
}
