//! The office's loop: observe, decide, commit, act.

use std::collections::BTreeMap;
use std::sync::Arc;

use outstaff_core::failure::Failure;
use outstaff_core::office::{Activity, ConnectionId, Effect, Input, Level, Office as Mind, Revisions};
use outstaff_core::protocol::{Frame, FrameId, OfficeMessage};
use outstaff_core::time::Timestamp;
use outstaff_ports::{Bell, Clock, Commit, Epoch, FrameSender, Stop, Store, Transcripts, Workplace};
use tokio::sync::{broadcast, mpsc, watch};

use crate::calls::Calls;
use crate::channel::Channel;
use crate::doctor::Doctor;
use crate::observe::Observer;
use crate::staffing::Change;
use crate::waiting::{Jump, Jumps, Outage, patiently, until};

/// The most inputs that share one turn, so that a flood cannot put off the commit for ever.
const MOST_PER_TURN: usize = 1024;

/// What the log calls the store.
const STORE: &str = "store";

/// Hands an answer over, once what it shows is committed.
pub(crate) type Reply = Box<dyn FnOnce() + Send>;

/// Asks or steers the core.
pub(crate) type Visit = Box<dyn FnOnce(&mut Mind, Timestamp) -> Reply + Send>;

/// What reaches the loop from outside.
pub(crate) enum Mail {
    Input(Input),
    /// Frames for this connection go here.
    Attach(ConnectionId, FrameSender<OfficeMessage>),
    Visit(Visit),
    /// The answer to a frame that the core never saw. It too leaves only once all before it is committed.
    Answer(ConnectionId, FrameId, Box<OfficeMessage>),
    Change(Box<Change>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Phase {
    Starting,
    Running,
    Ended(Result<(), Failure>),
}

pub(crate) struct Turns {
    mind: Mind,
    observer: Observer,
    channel: Channel,
    pub(crate) calls: Calls,
    store: Arc<dyn Store>,
    pub(crate) transcripts: Option<Arc<dyn Transcripts>>,
    pub(crate) doctor: Doctor,
    revisions: Revisions,
    /// The revisions as of the latest turn that has ended.
    pub(crate) published: watch::Sender<Revisions>,
    pub(crate) bell: Bell,
    pub(crate) outage: Outage,
    epoch: Epoch,
    commits: u64,
    clock: Arc<dyn Clock>,
    jumps: Jumps,
    activity: broadcast::Sender<Activity>,
    stop: Stop,
    connections: BTreeMap<ConnectionId, FrameSender<OfficeMessage>>,
    frames_sent: u64,
    replies: Vec<Reply>,
    change: Option<Box<Change>>,
}

impl Turns {
    pub(crate) fn new(
        mind: Mind,
        workplace: Workplace,
        store: Arc<dyn Store>,
        epoch: Epoch,
        clock: Arc<dyn Clock>,
        activity: broadcast::Sender<Activity>,
        stop: Stop,
    ) -> Self {
        let (connections, replies) = (BTreeMap::new(), Vec::new());
        let (channel, observer) = (Channel::new(workplace.chat.clone()), Observer::new(workplace));
        Self {
            mind,
            observer,
            channel,
            calls: Calls::new(None),
            store,
            transcripts: None,
            doctor: Doctor::default(),
            revisions: Revisions::default(),
            published: watch::Sender::default(),
            bell: Bell::default(),
            outage: Outage::default(),
            epoch,
            commits: 0,
            jumps: Jumps::on(&*clock),
            clock,
            activity,
            stop,
            connections,
            frames_sent: 0,
            replies,
            change: None,
        }
    }

    pub(crate) async fn run(mut self, mut mail: mpsc::UnboundedReceiver<Mail>, phase: watch::Sender<Phase>) {
        self.doctor.attend(&mut self.mind);
        let outcome = loop {
            let starting = *phase.borrow() == Phase::Starting;
            let stopping = self.stop.is_raised();
            if let Err(failure) = self.turn(starting || stopping || self.change.is_some()).await {
                break Err(failure);
            }
            if stopping {
                break Ok(());
            }
            if let Some(change) = self.change.take() {
                match self.take_up(*change).await {
                    Ok(()) => continue,
                    Err(failure) => break Err(failure),
                }
            }
            if starting && self.mind.is_listening() {
                phase.send_replace(Phase::Running);
            }
            self.take_inputs(&mut mail).await;
        };
        drop((self, mail));
        phase.send_replace(Phase::Ended(outcome));
    }

    /// As after a restart, the feeds and the agents repeat whatever the old core had not committed.
    async fn take_up(&mut self, Change { pipeline, workplace, done }: Change) -> Result<(), Failure> {
        let (epoch, live) = patiently(STORE, &*self.clock, &self.stop, &self.outage, || self.store.load()).await?;
        (self.epoch, self.commits) = (epoch, 0);
        self.channel = Channel::new(workplace.chat.clone());
        self.calls = Calls::new(self.calls.notifier.take());
        let now = self.now();
        (self.mind, self.observer) = (Mind::new(pipeline, live, now), Observer::new(workplace));
        self.doctor.attend(&mut self.mind);
        self.revisions.count_new_team();
        self.connections.clear();
        self.replies.push(Box::new(|| done.send(()).unwrap_or(())));
        Ok(())
    }

    /// Waits for something to happen, and then takes in all that is waiting.
    async fn take_inputs(&mut self, mail: &mut mpsc::UnboundedReceiver<Mail>) {
        let (clock, deadline) = (self.clock.clone(), self.mind.deadline());
        let first = tokio::select! {
            biased;
            () = self.stop.raised() => None,
            observed = self.observer.next() => Some(Mail::Input(observed)),
            posted = self.channel.next() => Some(Mail::Input(posted)),
            called = self.calls.next() => Some(Mail::Input(called)),
            examined = self.doctor.next() => Some(Mail::Input(examined)),
            Some(mail) = mail.recv() => Some(mail),
            () = until(&*clock, deadline.unwrap_or_default()), if deadline.is_some() => None,
        };
        let now = self.now();
        first.into_iter().for_each(|mail| self.open(mail, now));
        while let Some(observed) = self.observer.try_next() {
            self.mind.take(observed, now);
        }
        std::iter::from_fn(|| mail.try_recv().ok()).take(MOST_PER_TURN).for_each(|mail| self.open(mail, now));
    }

    /// The time, once the core has heard of any jump in it.
    fn now(&mut self) -> Timestamp {
        let (now, jump) = self.jumps.read(&*self.clock);
        match jump {
            Some(Jump::Ahead) => self.mind.wake_from_sleep(now),
            Some(Jump::Back(by)) => self.mind.clock_was_set_back(by, now),
            None => {}
        }
        now
    }

    fn open(&mut self, mail: Mail, now: Timestamp) {
        match mail {
            Mail::Input(input) => {
                if let Input::Disconnected { connection, .. } = &input {
                    self.connections.remove(connection);
                }
                self.revisions.people +=
                    u64::from(matches!(input, Input::Connected { .. } | Input::Disconnected { .. }));
                self.mind.take(input, now);
            }
            Mail::Attach(connection, sender) => {
                self.connections.insert(connection, sender);
            }
            Mail::Answer(connection, asked, message) => {
                self.frames_sent += 1;
                let frame =
                    Frame { id: format!("o{}", self.frames_sent).into(), reply_to: Some(asked), message: *message };
                let sender = self.connections.get(&connection).cloned();
                self.replies.push(Box::new(move || sender.map_or((), |sender| sender.send(frame))));
            }
            Mail::Change(change) => self.change = Some(change),
            Mail::Visit(visit) => self.replies.push(visit(&mut self.mind, now)),
        }
    }

    async fn turn(&mut self, commit_at_once: bool) -> Result<(), Failure> {
        loop {
            let now = self.now();
            let lookup = self.mind.advance(now);
            self.observer.start(self.mind.reads_to_start());
            let Some(lookup) = lookup else { break };
            let found =
                patiently(STORE, &*self.clock, &self.stop, &self.outage, || self.store.look_up(&lookup)).await?;
            self.mind.found(found);
        }
        if let Some(transcripts) = &self.transcripts {
            crate::transcripts::transcribe(&mut self.mind, &**transcripts, &*self.clock, &self.stop, &self.outage)
                .await?;
        }
        if let Some(batch) = self.mind.flush(commit_at_once || !self.replies.is_empty()) {
            if !batch.changes.is_empty() {
                self.commits += 1;
                self.revisions.count(&batch.changes);
                let commit = Commit { epoch: self.epoch, number: self.commits, changes: batch.changes };
                patiently(STORE, &*self.clock, &self.stop, &self.outage, || self.store.commit(&commit)).await?;
            }
            batch.effects.into_iter().for_each(|effect| self.act(effect));
        }
        if self.published.send_if_modified(|it| std::mem::replace(it, self.revisions) != self.revisions) {
            self.bell.ring();
        }
        self.replies.drain(..).for_each(|reply| reply());
        Ok(())
    }

    fn act(&mut self, effect: Effect) {
        match effect {
            Effect::Send { connection, reply_to, message } => {
                let last = matches!(message, OfficeMessage::Replaced {});
                self.frames_sent += 1;
                if let Some(sender) = self.connections.get(&connection) {
                    sender.send(Frame { id: format!("o{}", self.frames_sent).into(), reply_to, message });
                }
                if last {
                    self.connections.remove(&connection);
                }
            }
            Effect::Post { number, channel, text, once } => self.channel.post(number, channel, text, once),
            Effect::Call { webhook, alert } => self.calls.call(webhook, alert),
            Effect::Examine => self.doctor.examine(self.mind.team().clone()),
            Effect::Tell(activity) => {
                // It fails only when nobody is watching.
                self.activity.send(activity).ok();
            }
            Effect::Log(Level::Debug, line) => tracing::debug!("{line}"),
            Effect::Log(Level::Info, line) => tracing::info!("{line}"),
            Effect::Log(Level::Warn, line) => tracing::warn!("{line}"),
            Effect::Log(Level::Error, line) => tracing::error!("{line}"),
        }
    }
}
