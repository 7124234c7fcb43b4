//! An agent's process: it speaks the protocol and makes acts by itself, and a story plays its rounds.

use std::collections::{BTreeMap, VecDeque};

use outstaff_core::act::{Act, ActResult, Op};
use outstaff_core::event::Source;
use outstaff_core::ids::{ActId, Cursor, Handle, RunId, Subject};
use outstaff_core::office::ConnectionId;
use outstaff_core::protocol::{AgentMessage, HandBack, Offer, OfficeMessage};
use outstaff_core::work::{Feedback, HandBackStatus, WorkKind};

use super::workplace::Workplace;

#[derive(Debug, PartialEq)]
enum Stage {
    Offered,
    /// This frame is not answered yet.
    Accepting(u64),
    /// It starts once these acts are made.
    Accepted(Vec<ActId>),
    Running,
    Ending(u64),
}

#[derive(Debug)]
pub(crate) struct Round {
    pub(crate) offer: Offer,
    /// The pull requests that it opened or pushed to.
    pub(crate) results: Vec<Subject>,
    stage: Stage,
    stopped: bool,
}

/// How a process misbehaves.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Habits {
    pub(crate) makes_no_acts: bool,
    pub(crate) accepts_nothing: bool,
    pub(crate) sends_no_heartbeat: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Agent {
    pub(crate) connection: Option<ConnectionId>,
    pub(crate) habits: Habits,
    /// Every round that it started.
    pub(crate) started: Vec<Offer>,
    /// The office's latest answer.
    pub(crate) answer: Option<OfficeMessage>,
    /// Its answer to each frame.
    pub(crate) answers: BTreeMap<u64, OfficeMessage>,
    /// Where the latest welcome said to read chat from.
    pub(crate) chat_cursor: Option<Cursor>,
    /// The runs for which this process has sent `work_check`.
    pub(crate) checked: Vec<RunId>,
    /// The messages that the office has passed on to it.
    pub(crate) told: Vec<(RunId, Feedback)>,
    /// How often it was asked for its checks.
    pub(crate) checkups: usize,
    /// The frames that are about to go out.
    pub(super) outgoing: Vec<(u64, AgentMessage)>,
    welcomed: bool,
    frames: u64,
    unanswered: BTreeMap<u64, AgentMessage>,
    acts: VecDeque<Act>,
    rounds: Vec<Round>,
}

impl Agent {
    /// The round that it is playing.
    pub(crate) fn round(&mut self) -> Option<&mut Round> {
        self.rounds.iter_mut().find(|round| round.stage == Stage::Running)
    }

    pub(crate) fn running(&self) -> impl Iterator<Item = &Offer> {
        self.rounds.iter().filter(|round| round.stage == Stage::Running).map(|round| &round.offer)
    }

    /// Whether it waits for no answer.
    pub(crate) fn is_answered(&self) -> bool {
        self.unanswered.is_empty()
    }

    /// Sends a message, and again on each connection until it is answered.
    pub(crate) fn say(&mut self, message: AgentMessage) -> u64 {
        self.frames += 1;
        self.outgoing.extend(self.welcomed.then(|| (self.frames, message.clone())));
        self.unanswered.insert(self.frames, message);
        self.frames
    }

    pub(super) fn has_a_pulse(&self) -> bool {
        self.welcomed && !self.habits.sends_no_heartbeat && !self.rounds.is_empty()
    }

    pub(super) fn beat(&mut self) {
        let runs = self.rounds.iter().map(|round| round.offer.run).collect();
        self.outgoing.push((0, AgentMessage::Heartbeat { runs }));
    }

    pub(super) fn hang_up(&mut self) -> Option<ConnectionId> {
        self.welcomed = false;
        self.connection.take()
    }

    /// Forgets all that a process holds.
    pub(super) fn restart(&mut self) {
        *self = Self { started: std::mem::take(&mut self.started), ..Self::default() };
    }

    /// Ends a run with this message.
    pub(crate) fn end(&mut self, run: RunId, message: AgentMessage) {
        let frame = self.say(message);
        self.rounds.iter_mut().filter(|round| round.offer.run == run).for_each(|it| it.stage = Stage::Ending(frame));
    }

    pub(super) fn hear(&mut self, reply_to: Option<u64>, message: OfficeMessage) {
        let answered = reply_to.filter(|frame| self.unanswered.remove(frame).is_some());
        if let Some(frame) = answered {
            self.answers.insert(frame, message.clone());
            self.answer = Some(message.clone());
        }
        match message {
            OfficeMessage::Welcome(welcome) => {
                (self.welcomed, self.chat_cursor) = (true, welcome.chat_cursor);
                self.outgoing.extend(self.unanswered.clone());
                let lost: Vec<_> = welcome.resume.into_iter().filter(|&run| !self.has(run)).collect();
                for run in lost {
                    self.say(AgentMessage::Decline { run });
                }
                welcome.acts.into_iter().for_each(|act| self.hear(None, OfficeMessage::Act(act)));
            }
            OfficeMessage::Offer(offer) if !self.has(offer.run) && !self.habits.accepts_nothing => {
                self.stop(|run| run.item == offer.run.item && run.number < offer.run.number);
                self.rounds.push(Round { offer: *offer, results: Vec::new(), stage: Stage::Offered, stopped: false });
            }
            OfficeMessage::Act(act) if self.acts.iter().all(|known| known.id != act.id) => self.acts.push_back(act),
            OfficeMessage::Reports { reports } => {
                reports.into_iter().for_each(|it| self.hear(None, OfficeMessage::Act(it)))
            }
            OfficeMessage::Tell { run, message } => self.told.push((run, message)),
            OfficeMessage::Doctor {} => self.checkups += 1,
            OfficeMessage::Stop { run, .. } => self.stop(|other| other == run),
            OfficeMessage::Accepted { acts } => {
                if let Some(round) =
                    self.rounds.iter_mut().find(|it| Some(&it.stage) == answered.map(Stage::Accepting).as_ref())
                {
                    round.stage = Stage::Accepted(acts);
                }
            }
            _ => self.rounds.retain(|round| match round.stage {
                Stage::Accepting(frame) | Stage::Ending(frame) => answered != Some(frame),
                _ => true,
            }),
        }
    }

    fn has(&self, run: RunId) -> bool {
        self.rounds.iter().any(|round| round.offer.run == run)
    }

    fn stop(&mut self, which: impl Fn(RunId) -> bool) {
        self.rounds.iter_mut().for_each(|round| round.stopped |= which(round.offer.run));
        self.rounds.retain(|round| !round.stopped || round.stage != Stage::Offered);
    }

    /// Does one thing that needs no model, and says whether there was one.
    pub(super) fn work(&mut self, me: &Handle, place: &mut Workplace) -> bool {
        let can_act = !self.habits.makes_no_acts && !place.down.contains_key(&Source::Tracker);
        if let Some(act) = self.acts.pop_front_if(|_| can_act) {
            self.say(AgentMessage::ActResult(make(me, &act, place)));
            return true;
        }
        let is_busy = self.rounds.iter().any(|it| it.stage != Stage::Offered && it.offer.kind != WorkKind::Chat);
        for at in 0..self.rounds.len() {
            let Round { offer, stage, stopped, .. } = &self.rounds[at];
            let run = offer.run;
            match stage {
                Stage::Offered if !is_busy || offer.kind == WorkKind::Chat => {
                    let accept = AgentMessage::Accept { run, runtime: "scripted".into(), model: "sonnet".into() };
                    self.rounds[at].stage = Stage::Accepting(self.say(accept));
                }
                Stage::Accepted(_) | Stage::Running if *stopped => {
                    self.end(run, hand_back(run, HandBackStatus::Interrupted, Vec::new()));
                }
                Stage::Accepted(first) if self.acts.iter().all(|act| !first.contains(&act.id)) => {
                    self.rounds[at].stage = Stage::Running;
                    self.started.push(self.rounds[at].offer.clone());
                }
                _ => continue,
            }
            return true;
        }
        false
    }
}

pub(crate) fn hand_back(run: RunId, status: HandBackStatus, to_review: Vec<Subject>) -> AgentMessage {
    let summary = match status {
        HandBackStatus::Done => "Have a look.",
        HandBackStatus::Blocked => "I need the key.",
        _ => "",
    };
    let (summary, links, usage) = (summary.to_owned(), Vec::new(), Vec::new());
    AgentMessage::Handback(HandBack { run, status, summary, links, to_review, journal: None, usage })
}

fn make(me: &Handle, act: &Act, place: &mut Workplace) -> ActResult {
    let mut result = ActResult { id: act.id.clone(), lines: Vec::new(), error: None };
    for (index, op) in act.ops.iter().enumerate() {
        let Some((key, edits)) = op.ticket_edits() else {
            let said = match op {
                Op::ChatDm { to, text } => Some(format!("{me} to {to}: {text}")),
                Op::ChatPost { thread, mentions, text, .. } => {
                    let mentions: String = mentions.iter().map(|login| format!(" @{login}")).collect();
                    Some(format!("{me} in {}{mentions}: {text}", thread.root))
                }
                _ => None,
            };
            result.error = said.and_then(|line| place.post(act.once_key(index), line).err());
            result.lines.push(op.to_string());
            continue;
        };
        let Some(outcomes) = place.edit(me.as_str(), key, edits, Some(act.once_key(index))) else {
            return ActResult { error: Some(format!("There is no ticket {key}.")), ..result };
        };
        result.lines.extend(edits.iter().zip(outcomes).map(|(edit, outcome)| edit.report(key, outcome)));
    }
    result
}
