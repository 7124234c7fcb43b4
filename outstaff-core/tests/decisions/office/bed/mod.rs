//! A test bed: an office, its store, a workplace and agents, on a clock that only moves when it is told to.
//!
//! All that is on its way from one to another is a [`Move`]. They are made oldest first, or in a seeded random order.

mod agent;
mod deeds;
mod faults;
mod sights;
mod spend;
mod store;
mod talk;
mod team;
mod workplace;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use agent::Agent;
pub(crate) use agent::hand_back;
pub(crate) use deeds::{check, pr};
use outstaff_core::event::Source;
use outstaff_core::ids::Handle;
use outstaff_core::office::{Activity, ConnectionId, Effect, Input, Level, Observation, Office, Read, RecordKey};
use outstaff_core::pipeline::Pipeline;
use outstaff_core::protocol::{FRAME_LIMIT, OfficeMessage};
use outstaff_core::team::Team;
use outstaff_core::time::Timestamp;
use outstaff_core::world::ReadNo;
use proptest::prelude::Rng;
use proptest::test_runner::TestRng;
pub(crate) use spend::used;
use store::Store;
pub(crate) use team::{Flavour, team};
use workplace::Workplace;

pub(crate) const SECOND: Duration = Duration::from_secs(1);
pub(crate) const MINUTE: Duration = Duration::from_secs(60);
pub(crate) const HOUR: Duration = Duration::from_secs(60 * 60);
pub(crate) const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// An office that takes this many moves or lookups to come to rest never will.
const ENDLESS: usize = 100_000;

enum Move {
    /// The workplace answers a read.
    Serve(ReadNo, Read),
    ToOffice(Input),
    ToAgent(ConnectionId, Option<u64>, OfficeMessage),
    /// An agent's process does something.
    Work(Handle),
    /// The office advances, and commits if that is due.
    Turn,
}

impl Move {
    /// The connection that it travels on, and whether towards the office. Frames keep their order.
    fn line(&self) -> Option<(ConnectionId, bool)> {
        match self {
            Self::ToOffice(Input::Said { connection, .. } | Input::Connected { connection, .. }) => {
                Some((*connection, true))
            }
            Self::ToAgent(connection, ..) => Some((*connection, false)),
            _ => None,
        }
    }
}

pub(crate) struct Bed {
    pub(crate) office: Office,
    pub(crate) store: Store,
    pub(crate) place: Workplace,
    pub(crate) agents: BTreeMap<Handle, Agent>,
    /// Shuffles the moves.
    pub(crate) dice: Option<TestRng>,
    /// Whether each frame of an agent's and each entry of a feed arrives twice.
    pub(crate) stutters: bool,
    /// Whether deeds leave their moves waiting.
    pub(crate) frozen: bool,
    /// The reads since a test last emptied this.
    pub(crate) reads: Vec<Read>,
    /// The records of each lookup since a test last emptied this.
    pub(crate) lookups: Vec<Vec<RecordKey>>,
    /// When the office asked for its own checks.
    pub(crate) examinations: Vec<Timestamp>,
    /// The time spent inside the office.
    pub(crate) spent: Duration,
    /// The body of each attempt to call a webhook.
    pub(crate) calls: Vec<serde_json::Value>,
    pub(crate) refuses_calls: bool,
    reports: u32,
    activity: Vec<Activity>,
    logs: Vec<(Level, String)>,
    moves: VecDeque<Move>,
    nudges: Vec<(ReadNo, Read)>,
    /// The answers to these reads are made at once, and arrive once they are released.
    delays: fn(&Read) -> bool,
    delayed: Vec<Move>,
    /// Whose each connection is.
    callers: Vec<Handle>,
}

impl Bed {
    /// `sam` and `kim` on the built-in workplace.
    pub(crate) fn built_in() -> Self {
        Self::new(Flavour::BuiltIn, "sam kim", "")
    }

    /// `sam` and `kim` on outside services.
    pub(crate) fn outside() -> Self {
        Self::new(Flavour::Outside, "sam kim", "")
    }

    /// As [`Bed::built_in`], once `sam` has handed `ACME-1` and `shop#1` to `ada`, as `w1`.
    pub(crate) fn in_review() -> Self {
        Self::built_in().with_a_delivery()
    }

    pub(crate) fn with_a_delivery(mut self) -> Self {
        self.file("ada", "sam");
        self.wait(2 * MINUTE);
        self.deliver("sam");
        self.wait(2 * MINUTE);
        self.story();
        self
    }

    /// A running office for this [`team`], with every agent connected.
    pub(crate) fn new(flavour: Flavour, people: &str, yaml: &str) -> Self {
        Self::unstarted(flavour, team(flavour, people, yaml)).started()
    }

    /// An office that has not read anything yet.
    pub(crate) fn unstarted(flavour: Flavour, team: Arc<Team>) -> Self {
        let place = Workplace::new(flavour);
        Self {
            agents: team.people.iter().map(|person| (person.handle.clone(), Agent::default())).collect(),
            office: Office::new(Pipeline::new(team), Vec::new(), place.now),
            store: Store::default(),
            place,
            dice: None,
            stutters: false,
            frozen: true,
            reads: Vec::new(),
            lookups: Vec::new(),
            examinations: Vec::new(),
            spent: Duration::ZERO,
            calls: Vec::new(),
            refuses_calls: false,
            reports: 0,
            activity: Vec::new(),
            logs: Vec::new(),
            moves: [Move::Turn].into(),
            nudges: Vec::new(),
            delays: |_| false,
            delayed: Vec::new(),
            callers: Vec::new(),
        }
    }

    pub(crate) fn started(mut self) -> Self {
        self.agents.keys().cloned().collect::<Vec<_>>().iter().for_each(|person| self.connect(person.as_str()));
        self.frozen = false;
        self.settle();
        self
    }

    /// Does several things before the office or any agent hears of the first.
    pub(crate) fn at_once(&mut self, deeds: impl FnOnce(&mut Self)) {
        let was = std::mem::replace(&mut self.frozen, true);
        deeds(self);
        self.frozen = was;
        self.follow_through();
    }

    /// What every deed ends with.
    fn follow_through(&mut self) {
        if !self.frozen {
            self.settle();
        }
    }

    /// Makes moves until there is none.
    pub(crate) fn settle(&mut self) {
        assert!((0..ENDLESS).any(|_| !self.step()), "the office does not come to rest");
    }

    /// Lets time pass, with the heartbeats and the deadlines that fall in it.
    pub(crate) fn wait(&mut self, time: Duration) {
        let (end, beat) = (self.place.now + time, Office::heartbeat_interval(self.office.team()));
        let mut next_beat = self.place.now + beat;
        self.settle();
        while self.place.now < end {
            let deadline = self.office.deadline().unwrap_or(end);
            assert!(deadline > self.place.now - SECOND, "the office's deadline stays in the past");
            let beating: Vec<_> = self.agents.iter().filter(|it| it.1.has_a_pulse()).map(|it| it.0.clone()).collect();
            let until = if beating.is_empty() { deadline } else { deadline.min(next_beat) };
            self.place.now = self.place.now.max(until.min(end));
            if next_beat <= self.place.now {
                next_beat = self.place.now + beat;
                beating.iter().for_each(|person| self.with_agent(person.as_str(), Agent::beat));
            }
            self.moves.push_back(Move::Turn);
            self.settle();
        }
    }

    /// Lets time pass as it does for a machine that is suspended.
    pub(crate) fn sleep(&mut self, time: Duration) {
        self.place.now = self.place.now + time;
        self.moves.push_back(Move::Turn);
        self.settle();
    }

    /// Makes one move, and says whether there was one.
    pub(crate) fn step(&mut self) -> bool {
        let place = &self.place;
        let due = |(_, read): &mut _| matches!(read, Read::Nudge(source, cursor) if place.has_more(*source, cursor));
        let nudges = self.nudges.extract_if(.., due);
        self.moves
            .extend(nudges.map(|(read, _)| Move::ToOffice(Input::Observed { read, result: Ok(Observation::Nudge) })));

        let count = self.moves.len().max(1);
        let chosen = self.dice.as_mut().map_or(0, |dice| dice.next_u32() as usize % count);
        let line = self.moves.get(chosen).and_then(Move::line);
        let first_in_line = line.and_then(|line| self.moves.iter().position(|other| other.line() == Some(line)));
        match self.moves.remove(first_in_line.unwrap_or(chosen)) {
            None => return false,
            Some(Move::Serve(no, read)) => self.serve(no, read),
            Some(Move::ToOffice(input)) => {
                let now = self.place.now;
                self.timed(|office| office.take(input, now));
                if !self.moves.iter().rev().any(|other| matches!(other, Move::Turn)) {
                    self.moves.push_back(Move::Turn);
                }
            }
            Some(Move::ToAgent(connection, reply_to, message)) => {
                let person = self.callers[connection.0 as usize].clone();
                if self.agents[&person].connection == Some(connection) {
                    self.drive(&person, |agent, _| agent.hear(reply_to, message));
                    self.moves.push_back(Move::Work(person));
                }
            }
            Some(Move::Work(person)) => {
                if self.drive(&person, |agent, place| agent.work(&person, place)) {
                    self.moves.push_back(Move::Work(person));
                }
            }
            // With an answer delayed, nothing would come before the deadline for a commit.
            Some(Move::Turn) => self.turn(!self.delayed.is_empty()),
        }
        true
    }

    #[expect(clippy::disallowed_methods, reason = "only the benchmark looks at this")]
    fn timed<T>(&mut self, call: impl FnOnce(&mut Office) -> T) -> T {
        let start = Instant::now();
        let result = call(&mut self.office);
        self.spent += start.elapsed();
        result
    }

    fn serve(&mut self, no: ReadNo, read: Read) {
        let mut result = self.place.answer(&read);
        if let (Ok(Observation::Page(page)), true) = (&mut result, self.stutters) {
            page.entries.extend_from_within(..);
        }
        let answer = Move::ToOffice(Input::Observed { read: no, result });
        if (self.delays)(&read) {
            self.delayed.push(answer)
        } else {
            self.moves.push_back(answer)
        }
        self.reads.push(read);
    }

    /// Has the office advance, and commit if that is due or `at_once`.
    pub(crate) fn turn(&mut self, at_once: bool) {
        let now = self.place.now;
        for lookups in 0.. {
            assert!(lookups < ENDLESS, "the office never stops asking its store");
            let Some(lookup) = self.timed(|office| office.advance(now)) else { break };
            let found = self.store.look_up(&lookup);
            self.timed(|office| office.found(found));
            self.lookups.extend(Some(lookup.records).filter(|records| !records.is_empty()));
        }
        for (no, read) in self.timed(Office::reads_to_start) {
            match read {
                Read::Nudge(..) => self.nudges.push((no, read)),
                _ => self.moves.push_back(Move::Serve(no, read)),
            }
        }
        let Some(batch) = self.timed(|office| office.flush(at_once)) else { return };
        self.store.commit(batch.changes);
        for effect in batch.effects {
            match effect {
                Effect::Send { connection, reply_to, mut message } => {
                    if !matches!(message, OfficeMessage::Welcome(_)) {
                        let json = store::json(&message);
                        assert!(json.len() + 100 < FRAME_LIMIT, "a frame has {} bytes", json.len());
                        message = store::parse(&json);
                    }
                    let reply_to = reply_to.map(|frame| frame.as_str().parse().unwrap());
                    self.moves.push_back(Move::ToAgent(connection, reply_to, message));
                }
                Effect::Post { number, channel, text, once } => {
                    let error = self.place.post(once, format!("office in {channel}: {text}")).err();
                    self.moves.push_back(Move::ToOffice(Input::Posted { number, error }));
                }
                Effect::Call { alert, .. } => {
                    self.calls.push(store::parse(&alert.body));
                    let error = self.refuses_calls.then(|| "It answered 500.".to_owned());
                    self.moves.push_back(Move::ToOffice(Input::Called { number: alert.number, error }));
                }
                Effect::Examine => self.examinations.push(now),
                Effect::Tell(activity) => self.activity.push(activity),
                Effect::Log(level, line) => self.logs.push((level, line)),
            }
        }
    }

    /// Has an agent do something, and sends what it says.
    fn drive<T>(&mut self, person: &Handle, deed: impl FnOnce(&mut Agent, &mut Workplace) -> T) -> T {
        let agent = self.agents.get_mut(person).unwrap_or_else(|| panic!("{person} is no agent"));
        let result = deed(agent, &mut self.place);
        for (frame, message) in std::mem::take(&mut agent.outgoing) {
            let (connection, frame) = (agent.connection.unwrap(), frame.to_string().into());
            let said = Input::Said { person: person.clone(), connection, frame, message };
            self.moves.extend(std::iter::repeat_n(said, 1 + usize::from(self.stutters)).map(Move::ToOffice));
        }
        result
    }

    pub(crate) fn with_agent<T>(&mut self, person: &str, deed: impl FnOnce(&mut Agent) -> T) -> T {
        let result = self.drive(&person.into(), |agent, _| deed(agent));
        self.moves.push_back(Move::Work(person.into()));
        self.follow_through();
        result
    }

    /// Has a webhook tell the office that a source has news.
    pub(crate) fn call_webhook(&mut self, source: Source) {
        self.office.take_delivery(source, Vec::new(), self.place.now).unwrap();
        self.turn(true);
        self.settle();
    }

    /// Hands the office an input of a test's own.
    pub(crate) fn input(&mut self, input: Input) {
        self.moves.push_back(Move::ToOffice(input));
        self.follow_through();
    }
}
