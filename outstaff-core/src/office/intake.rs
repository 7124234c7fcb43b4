//! Intake: each event is recorded once, and judged in its source's order.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Display;
use std::time::Duration;

use super::reads::Wait;
use super::{Level, Office, Pending, RecordKey};
use crate::event::{Actor, Event, FeedEntry, Happening, Source};
use crate::failure::Failure;
use crate::ids::{EventId, Subject, TicketKey};
use crate::team::System;
use crate::text::first_line;
use crate::time::Timestamp;
use crate::world::ReadNo;

/// How many events of one source have their reads under way at once.
const READ_AHEAD: usize = 64;

/// How often a read may fail for good before its event is given up on.
const MOST_ATTEMPTS: u32 = 5;

/// For how long a polled feed may go on repeating an event.
const REPEATED_WITHIN: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, Default)]
pub(super) struct Intake {
    /// Received, but perhaps seen before.
    incoming: Vec<(Source, Event)>,
    /// Each with the first read that is sure to show it.
    pending: BTreeMap<u64, (Pending, ReadNo)>,
    /// The pending events that have not been given up on.
    lanes: BTreeMap<Source, BTreeSet<u64>>,
    pending_ids: HashSet<EventId>,
    /// Judged since the last commit, so not yet known to the store.
    just_judged: BTreeSet<EventId>,
    /// The events that were dealt with and left no trace, each with when it was last seen.
    passed_over: BTreeMap<EventId, Timestamp>,
    /// The last number that a commit has covered.
    committed: u64,
}

impl Intake {
    pub(super) fn restore(&mut self, pending: Pending) {
        self.add(pending, ReadNo::default());
    }

    fn add(&mut self, pending: Pending, since: ReadNo) {
        if pending.given_up.is_none() {
            self.lanes.entry(pending.source).or_default().insert(pending.number);
        }
        self.pending_ids.insert(pending.event.id.clone());
        self.pending.insert(pending.number, (pending, since));
    }

    fn remove(&mut self, number: u64) -> Option<Pending> {
        let (pending, _) = self.pending.remove(&number)?;
        self.lanes.entry(pending.source).or_default().remove(&number);
        self.pending_ids.remove(&pending.event.id);
        Some(pending)
    }

    pub(super) fn pending(&self, number: u64) -> Option<&Pending> {
        self.pending.get(&number).map(|(pending, _)| pending)
    }

    /// Every event that is recorded and not judged, oldest first.
    pub(super) fn all(&self) -> impl Iterator<Item = &Pending> {
        self.pending.values().map(|(pending, _)| pending)
    }

    pub(super) fn moments(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        self.pending.values_mut().map(|(pending, _)| &mut pending.event.at).chain(self.passed_over.values_mut())
    }

    pub(super) fn waiting(&self, source: Source) -> usize {
        self.lanes.get(&source).map_or(0, BTreeSet::len)
    }

    pub(super) fn has_incoming(&self, source: Source) -> bool {
        self.incoming.iter().any(|(from, _)| *from == source)
    }

    /// What a source has reported that is yet to be judged.
    fn unjudged(&self, source: Source) -> impl Iterator<Item = &Happening> {
        let incoming = self.incoming.iter().filter(move |(from, _)| *from == source).map(|(_, event)| event);
        let recorded = self.lanes.get(&source).into_iter().flatten().map(|number| &self.pending[number].0.event);
        incoming.chain(recorded).map(|event| &event.what)
    }

    /// The tickets that the office has seen close, and has yet to decide on.
    pub(super) fn closing(&self) -> impl Iterator<Item = &TicketKey> {
        self.unjudged(Source::WorkState)
            .filter_map(|what| if let Happening::TicketClosed { ticket, .. } = what { Some(ticket) } else { None })
    }

    /// Whether a hand-back of a ticket is yet to be judged.
    pub(super) fn is_handing_back(&self, key: &TicketKey) -> bool {
        self.unjudged(Source::Office).filter_map(Happening::round).any(|round| round.ticket.as_ref() == Some(key))
    }

    /// Whether the filing, a move or an assignment of a ticket is yet to be judged.
    pub(super) fn is_changing_hands(&self, key: &TicketKey) -> bool {
        use Happening::{TicketAssigned, TicketCreated, TicketMoved};
        self.unjudged(Source::Tracker).any(|what| match what {
            TicketCreated { ticket } | TicketMoved { ticket, .. } | TicketAssigned { ticket, .. } => ticket == key,
            _ => false,
        })
    }

    pub(super) fn judged(&mut self, id: &EventId) {
        self.just_judged.insert(id.clone());
    }

    pub(super) fn committed(&mut self, up_to: u64) {
        self.just_judged.clear();
        self.committed = up_to;
    }
}

impl Office {
    /// Takes in what a source reports.
    pub(super) fn receive(&mut self, source: Source, entries: Vec<FeedEntry>) {
        let system = match source {
            Source::Vcs => System::Vcs,
            Source::Chat => System::Chat,
            _ => System::Tracker,
        };
        self.intake.passed_over.retain(|_, seen| self.now < *seen + REPEATED_WITHIN);
        for FeedEntry { id, at, by, what } in entries {
            if what.subject().pr().is_some_and(|pr| self.team.repo(&pr.repo).is_none()) {
                self.log_dropped(Level::Debug, source, &what, "not one of the team's repositories");
                continue;
            }
            let actor = Actor::identify(&self.team, system, by.as_ref());
            self.intake.incoming.push((source, Event { id: source.event_id(id), at, actor, echo: None, what }));
        }
    }

    /// Raises an event of the work state's. `occasion` tells it from earlier ones of its type on its subject: with the
    /// same occasion, it is raised only once.
    pub(super) fn raise(&mut self, what: Happening, occasion: impl Display) {
        self.raise_as_of(self.now, what, occasion);
    }

    /// As [`Office::raise`], for something that happened earlier.
    pub(super) fn raise_as_of(&mut self, at: Timestamp, what: Happening, occasion: impl Display) {
        let id = Source::WorkState.event_id(format_args!("{}:{}:{occasion}", what.event_type(), what.subject()));
        self.raise_event(Event { id, at, actor: Actor::Office, echo: None, what });
    }

    pub(super) fn raise_event(&mut self, event: Event) {
        self.intake.incoming.push((Source::WorkState, event));
    }

    /// Has a ticket or pull request read again, and keeps at it through outages and restarts.
    pub(super) fn read_again(&mut self, cue: Happening) {
        let id = Source::Office.event_id(format_args!("cue:{}", self.books.numbered));
        self.record(Source::Office, Event { id, at: self.now, actor: Actor::Office, echo: None, what: cue });
    }

    /// Asks the store which of the incoming events it has seen.
    pub(super) fn ask_about_incoming(&mut self) {
        self.memory.asking.events.extend(self.intake.incoming.iter().map(|(_, event)| event.id.clone()));
    }

    /// Records the incoming events, but for those that are repeats.
    pub(super) fn admit_incoming(&mut self, judged: &[EventId]) {
        let judged: HashSet<_> = judged.iter().collect();
        for (source, mut event) in std::mem::take(&mut self.intake.incoming) {
            let Intake { pending_ids, just_judged, passed_over, .. } = &mut self.intake;
            let id = &event.id;
            let was_passed_over = passed_over.get_mut(id).map(|seen| *seen = self.now).is_some();
            if was_passed_over || judged.contains(id) || pending_ids.contains(id) || just_judged.contains(id) {
                self.log_dropped(Level::Debug, source, &event.what, format_args!("a duplicate of {id}"));
                continue;
            }
            // Whichever read first shows the ticket closed, the event that follows can say who closed it.
            if let Happening::TicketMoved { ticket, to, .. } = &event.what {
                self.edit_ticket(ticket, |record| record.closed_by = to.is_closed().then(|| event.actor.clone()));
            }
            event.at = self.timekeeping.date(source, event.at, self.now);
            self.store_cursor(source);
            self.record(source, event);
        }
    }

    /// Notes an event that gets no trace, so that the store cannot tell a repeat of it. A human may wonder why nothing
    /// came of what they did, so the log says why.
    pub(super) fn pass_over(&mut self, source: Source, event: Event, why: &str) {
        if event.actor != Actor::Office {
            let level = if matches!(event.actor, Actor::Human { .. }) { Level::Info } else { Level::Debug };
            self.log_dropped(level, source, &event.what, why);
        }
        if self.repeats_itself(source) {
            self.intake.passed_over.insert(event.id, self.now);
        }
    }

    fn log_dropped(&mut self, level: Level, source: Source, what: &Happening, why: impl Display) {
        self.log(level, format!("intake: dropped {source} {} on {}: {why}", what.event_type(), what.subject()));
    }

    /// Records an event that is known to be new.
    pub(super) fn record(&mut self, source: Source, event: Event) {
        let number = self.number();
        self.memory.touch(RecordKey::Pending(number));
        self.intake.add(Pending { number, source, event, attempts: 0, given_up: None }, self.reads.next_no());
    }

    /// Judges every event whose turn it is and whose reads are in. Says whether there was one.
    pub(super) fn judge_pending(&mut self) -> bool {
        Source::ALL.iter().fold(false, |progress, &source| self.judge_lane(source) | progress)
    }

    fn judge_lane(&mut self, source: Source) -> bool {
        let mut progress = false;
        // An event that waits out an outage holds up only later events on its own subject.
        let mut parked: HashSet<Subject> = HashSet::new();
        let (mut from, mut reading) = (0, 0);
        while reading < READ_AHEAD
            && let Some(&number) = self.intake.lanes.get(&source).and_then(|lane| lane.range(from..).next())
        {
            from = number + 1;
            let (Pending { event, .. }, since) = &self.intake.pending[&number];
            let (subject, since) = (event.what.subject(), *since);
            if parked.contains(&subject) {
                continue;
            }
            let mut event = event.clone();
            match self.gather(source, &mut event, since) {
                Ok(()) if reading == 0 => {
                    self.take_pending(number);
                    self.handle(source, event);
                    progress = true;
                }
                Ok(()) | Err(Wait::Answer) => reading += 1,
                Err(Wait::Outage) => {
                    parked.insert(subject);
                }
                Err(Wait::Broken(attempts, error)) => {
                    progress |= self.count_attempt(number, attempts, &error);
                    parked.insert(subject);
                }
            }
        }
        progress
    }

    fn take_pending(&mut self, number: u64) {
        self.intake.remove(number);
        if number > self.intake.committed {
            self.memory.never_mind(&RecordKey::Pending(number));
        } else {
            self.memory.touch(RecordKey::Pending(number));
        }
    }

    /// Notes a failed attempt, and says whether it was the last.
    fn count_attempt(&mut self, number: u64, attempts: u32, error: &str) -> bool {
        let Some((pending, since)) = self.intake.pending.get(&number).filter(|(it, _)| it.attempts != attempts) else {
            return false;
        };
        let (mut pending, since, error) = (pending.clone(), *since, first_line(error, 200));
        let (id, last) = (pending.event.id.clone(), attempts >= MOST_ATTEMPTS);
        if last && pending.event.what.round().is_some() {
            // An agent's lane must not stay taken, so a hand-back is judged on what the office already knows.
            self.log(Level::Error, format!("intake: judging {id} without a fresh read: {error}"));
            self.take_pending(number);
            self.handle(pending.source, pending.event);
            return true;
        }
        pending.attempts = attempts;
        pending.given_up = last.then(|| error.to_string());
        self.intake.remove(number);
        self.intake.add(pending, since);
        self.memory.touch(RecordKey::Pending(number));
        if last {
            self.log(Level::Error, format!("intake: gave up on {id}: {error} `ost events retry` tries it again."));
            let text = format!("The office gave up on the event {id}. `ost events retry` tries it again.");
            self.alert(super::alerts::Need::Event(&id), text);
        } else {
            self.log(Level::Warn, format!("intake: attempt {attempts} at {id} failed: {error}"));
        }
        last
    }

    /// Puts one event that was given up on, or all of them, back in line. Returns how many.
    pub(super) fn retry_events(&mut self, only: Option<&EventId>) -> Result<usize, Failure> {
        let chosen = |it: &&Pending| it.given_up.is_some() && only.is_none_or(|id| *id == it.event.id);
        let chosen: Vec<_> = self.intake.all().filter(chosen).cloned().collect();
        if let Some(id) = only.filter(|_| chosen.is_empty()) {
            let message =
                format!("The office has not given up on an event {id}. `ost events` lists those that it has.");
            return Err(Failure::new("event.not_found", message));
        }
        for pending in &chosen {
            self.memory.touch(RecordKey::Pending(pending.number));
            self.intake.add(Pending { attempts: 0, given_up: None, ..pending.clone() }, self.reads.next_no());
        }
        Ok(chosen.len())
    }
}
