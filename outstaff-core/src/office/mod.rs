//! The office's mind: a state machine that takes inputs, and asks for reads, commits and effects.
//!
//! Whoever drives it repeats this:
//!
//! 1. [`Office::take`] every input that is waiting.
//! 2. [`Office::advance`]. Begin the reads from [`Office::reads_to_start`], whose answers are later inputs. While it
//!    asks for a [`Lookup`], get that from the store, give it to [`Office::found`] and advance again.
//!    Do what [`Office::transcribing`] asks, and give the seals to [`Office::sealed`].
//! 3. If [`Office::flush`] gives a batch: commit its changes, and only then carry out its effects.
//! 4. Wait for an input, or for [`Office::deadline`].
//!
//! What was not committed has not been acknowledged to anyone, so a crash at any point loses nothing: the office is
//! made again from the store, and the feeds and the agents repeat themselves.

mod activity;
mod acts;
mod agents;
mod alerts;
mod attaching;
mod budgets;
mod calling_off;
mod chat;
mod checkups;
mod chronicle;
mod context;
mod feeds;
mod filing;
mod gather;
mod halting;
mod hand_back;
mod history;
mod intake;
mod judging;
mod known;
mod memory;
mod merges;
mod messages;
mod mirrors;
mod moments;
mod notices;
mod observe;
mod offers;
mod questions;
mod reads;
mod record;
mod reports;
mod requests;
mod revisions;
mod runs;
mod schedules;
mod setbacks;
mod spending;
mod start;
mod steering;
mod submitting;
mod ticket_totals;
mod timekeeping;
mod timers;
mod upkeep;
mod views;
mod wakes;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

pub use activity::{Activity, Doing, Level};
pub use alerts::Alert;
pub use checkups::Checkup;
pub use chronicle::{Muster, Transcribing};
pub use mirrors::Mirror;
pub use notices::Notices;
pub use reads::{Observation, Read, ReadError, ReadErrorKind};
pub use record::{Bookmark, Books, Changes, Found, Keep, Lookup, Owed, Pending, Record, RecordKey};
pub use revisions::Revisions;
pub use schedules::{ScheduleMark, ScheduleView};
pub use steering::Command;
pub use ticket_totals::USAGE_FIELDS;
pub use timekeeping::Timekeeping;
pub use views::{
    Health, ItemHistory, ItemView, NeedsHuman, PersonView, Remembered, SourceHealth, StoppedPerson, TraceFilter,
    WaitingPr, WaitingTicket,
};

use self::timers::{Timer, Timers};
use crate::chat::InboxMark;
use crate::doctor::Check;
use crate::event::Source;
use crate::ids::{ChannelId, Handle, ItemId, OnceKey, QuestionId, ScheduleId, TicketKey};
use crate::pipeline::Pipeline;
use crate::protocol::{AgentMessage, FrameId, OfficeMessage};
use crate::scheduler::{Question, Scheduler};
use crate::team::{Team, Webhook};
use crate::time::Timestamp;
use crate::world::{ReadNo, World};

/// How long changes that nobody waits for may stay uncommitted while reads are under way. What those reads lead to
/// then shares their commit.
const COMMIT_WITHIN: Duration = Duration::from_millis(20);

/// How often an agent sends a heartbeat, at most.
const HEARTBEAT: Duration = Duration::from_secs(30);

/// Tells one of an agent's connections from the next. One that was opened later has a greater id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u64);

/// Something for the office to take in.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Input {
    /// A read has been answered.
    Observed { read: ReadNo, result: Result<Observation, ReadError> },
    /// The post of this number was made, or else failed like this.
    Posted { number: u64, error: Option<String> },
    /// The call of this number to a webhook was answered, or else failed like this.
    Called { number: u64, error: Option<String> },
    /// The office's own checks have been made.
    Examined { checks: Vec<Check> },
    /// An agent has proved who it is with this `hello` frame.
    Connected { person: Handle, connection: ConnectionId, hello: FrameId },
    /// An agent sent a frame.
    Said { person: Handle, connection: ConnectionId, frame: FrameId, message: AgentMessage },
    /// A connection has closed.
    Disconnected { person: Handle, connection: ConnectionId },
}

/// Something to do once the changes that led to it are committed.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Effect {
    /// Send a frame, if the connection is still open.
    Send { connection: ConnectionId, reply_to: Option<FrameId>, message: OfficeMessage },
    /// Post in a channel under the office's own account, and answer with [`Input::Posted`].
    Post { number: u64, channel: ChannelId, text: String, once: OnceKey },
    /// Call a webhook, and answer with [`Input::Called`].
    Call { webhook: Webhook, alert: Alert },
    /// Make the office's own checks, in place of any that are under way, and answer with [`Input::Examined`].
    Examine,
    /// Tell those who watch.
    Tell(Activity),
    /// Write a log line. It never holds what anyone wrote.
    Log(Level, String),
}

/// One commit, and what follows it.
#[derive(Debug)]
pub struct Batch {
    /// What to commit, perhaps nothing.
    pub changes: Changes,
    /// What to do afterwards, in order.
    pub effects: Vec<Effect>,
}

/// One team's office.
pub struct Office {
    team: Arc<Team>,
    pipeline: Pipeline,
    now: Timestamp,
    timekeeping: Timekeeping,
    books: Books,
    world: World,
    scheduler: Scheduler,
    feeds: BTreeMap<Source, feeds::Feed>,
    intake: intake::Intake,
    outbox: acts::Outbox,
    reads: reads::Reads,
    memory: memory::Memory,
    chronicle: chronicle::Chronicle,
    timers: Timers,
    trust: gather::TrustCache,
    notices: notices::NoticeDesk,
    mirrors: BTreeMap<u64, Mirror>,
    alerts: BTreeMap<u64, Alert>,
    /// The tickets whose rounds have gone quiet, and whose usage is yet to be totalled.
    due_totals: BTreeSet<TicketKey>,
    schedules: BTreeMap<ScheduleId, ScheduleMark>,
    checkups: checkups::Checkups,
    inboxes: HashMap<Handle, InboxMark>,
    /// Answers, each with who gave it, whose askers' items are being looked up. None outlasts a call of `advance`.
    answers: Vec<(QuestionId, Handle, Question)>,
    connected: HashMap<Handle, ConnectionId>,
    /// Those whose usage is unknown, once that has been warned of.
    unmetered: HashSet<Handle>,
    /// What agents did, in order.
    inbox: VecDeque<Input>,
    /// Answers that the work state has yet to take in.
    arrivals: Vec<observe::Arrival>,
    /// The people who may have something to be offered, each with the item whose context is being read.
    restless: BTreeMap<Handle, Option<(ItemId, ReadNo)>>,
    effects: Vec<Effect>,
    /// Whether an agent waits for one of the effects.
    urgent: bool,
    flush_by: Option<Timestamp>,
}

impl Office {
    /// The team.
    pub fn team(&self) -> &Arc<Team> {
        &self.team
    }

    /// Takes an input. Nothing comes of it before [`Office::advance`].
    pub fn take(&mut self, input: Input, now: Timestamp) {
        self.set_time(now);
        match input {
            Input::Observed { read, result } => match self.reads.land(read, result.as_ref().err(), now) {
                Some(Read::Feed(source, _)) => self.take_page(source, read, result),
                Some(Read::Nudge(source, _)) => self.take_nudge(source),
                Some(what) => self.arrivals.push(observe::Arrival { no: read, read: what, result }),
                None => {}
            },
            Input::Posted { number, error } => self.posted(number, error),
            Input::Called { number, error } => self.called(number, error),
            Input::Examined { checks } => self.office_examined(checks),
            from_an_agent => self.inbox.push_back(from_an_agent),
        }
    }

    /// Decides all that can be decided now. If it needs something from the store, that comes first.
    #[must_use]
    pub fn advance(&mut self, now: Timestamp) -> Option<Lookup> {
        self.set_time(now);
        for (due, timer) in self.timers.take_due(now) {
            self.fire(timer, due);
        }
        loop {
            self.reads.begin_pass();
            self.memory.begin_pass();
            // Not short-circuiting: each stage must say again what it is waiting for.
            let progress = self.hear_agents() | self.take_in_arrivals() | self.judge_pending();
            let progress = progress | self.deliver_answers() | self.mirror_on_tickets() | self.send_notices();
            let progress = progress | self.total_tickets() | self.dispatch();
            self.ask_about_incoming();
            self.poll_feeds();
            let lookup = self.memory.lookup();
            if lookup.is_some() {
                return lookup;
            }
            if !progress {
                self.reads.end_pass();
                return None;
            }
        }
    }

    /// Takes the store's answer to the lookup that [`Office::advance`] just asked for.
    pub fn found(&mut self, found: Found) {
        self.admit_incoming(&found.events);
        self.remember(found.records, found.journal);
    }

    /// The reads to begin. Each is answered with [`Input::Observed`], in any order.
    pub fn reads_to_start(&mut self) -> Vec<(ReadNo, Read)> {
        std::mem::take(&mut self.reads.to_start)
    }

    /// What to commit and do, once that is due or `at_once`. Nothing else may be called until it is committed.
    #[must_use]
    pub fn flush(&mut self, at_once: bool) -> Option<Batch> {
        if self.effects.is_empty() && !self.memory.has_changes() {
            self.evict();
            return None;
        }
        let due = *self.flush_by.get_or_insert(self.now + COMMIT_WITHIN);
        if !at_once && !self.urgent && self.reads.is_busy() && self.now < due {
            return None;
        }
        (self.urgent, self.flush_by) = (false, None);
        // A driver that keeps no transcripts has left the runs that ended unrecorded.
        self.sealed(&[]);
        let changes = self.take_changes();
        self.evict();
        Some(Batch { changes, effects: std::mem::take(&mut self.effects) })
    }

    /// When to advance again if no input comes first.
    pub fn deadline(&self) -> Option<Timestamp> {
        [self.timers.next(), self.reads.retry_at, self.flush_by].into_iter().flatten().min()
    }

    /// How often agents are asked for a heartbeat.
    pub fn heartbeat_interval(team: &Team) -> Duration {
        (team.policies.run.stale_after_minutes.duration() / 3).clamp(Duration::from_secs(1), HEARTBEAT)
    }

    fn fire(&mut self, timer: Timer, due: Timestamp) {
        match timer {
            Timer::Dispatch(person) => self.stir(&person),
            Timer::Stale(item) => self.go_stale(item, due),
            Timer::Poll(source) => self.poll_soon(source),
            Timer::Rescan(source) => self.rescan(source),
            Timer::MergeChecks(pr) => self.read_merge_checks(&pr),
            Timer::RecentRuns(person, subject) => self.forget_recent_runs(person, subject),
            Timer::Notices(by, human) => self.notices.due.extend([(by, human)]),
            Timer::Total(ticket) => self.due_totals.extend([ticket]),
            Timer::Alert(number) => self.call(number),
            Timer::Schedule(id) => self.fire_schedule(id, due),
            Timer::Checkup(scope) => self.checkup_is_due(scope),
            Timer::SweepBoard => self.sweep_board(),
            Timer::Forget => self.forget_old(),
        }
    }

    /// The next number for an event or an act.
    fn number(&mut self) -> u64 {
        self.memory.touch(RecordKey::Books);
        self.books.numbered += 1;
        self.books.numbered
    }

    /// Sends a message to a person, and says whether they are connected.
    fn send(&mut self, person: &Handle, message: OfficeMessage) -> bool {
        let connection = self.connected.get(person).copied();
        if let Some(connection) = connection {
            self.send_on(connection, None, message);
        }
        connection.is_some()
    }

    fn send_on(&mut self, connection: ConnectionId, reply_to: Option<FrameId>, message: OfficeMessage) {
        self.urgent = true;
        self.effects.push(Effect::Send { connection, reply_to, message });
    }

    fn tell(&mut self, what: Doing) {
        self.effects.push(Effect::Tell(Activity { at: self.now, what }));
    }

    fn log(&mut self, level: Level, line: String) {
        self.effects.push(Effect::Log(level, line));
    }
}
