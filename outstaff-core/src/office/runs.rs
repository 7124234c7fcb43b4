//! A run's life, short of its hand-back: accepted, alive, stale, declined, failed.

use super::reports::Outcome;
use super::timers::Timer;
use super::{Doing, Level, Office, Record, RecordKey};
use crate::act::Op;
use crate::event::{Actor, Ending, Event, Happening, Round, Source};
use crate::failure::Failure;
use crate::ids::{AdapterName, Handle, ItemId, ModelName, RunId, Subject};
use crate::protocol::OfficeMessage;
use crate::scheduler::{Item, RecentRuns, Run, RunState, retry_delay};
use crate::text::first_line;
use crate::ticket::Status;
use crate::time::Timestamp;
use crate::work::{HandBackStatus, ItemStatus, JournalKind, Trigger};

impl Office {
    pub(super) fn accept(
        &mut self,
        person: &Handle,
        id: RunId,
        runtime: AdapterName,
        model: ModelName,
    ) -> Result<OfficeMessage, Failure> {
        let is_repeat = self.open_run(person, id).is_some_and(|item| item.status == ItemStatus::Active);
        if !is_repeat {
            let offered = self.scheduler.item(id.item).filter(|item| item.person == *person && item.offer == Some(id));
            let hold = offered.map(|item| self.scheduler.hold(&self.team, item, self.now));
            match hold {
                Some(None) => self.start_run(id, runtime, model),
                Some(Some(hold)) => {
                    self.edit_item(id.item, Item::requeue);
                    return Err(Failure::new("offer.withdrawn", format!("{id} cannot start now: {hold}.")));
                }
                None => return Err(Failure::new("offer.withdrawn", format!("{id} is no longer on offer."))),
            }
        }
        let ticket = self.scheduler.item(id.item).and_then(|item| item.ticket.as_ref());
        let on_ticket = |op: &Op| op.ticket_edits().is_some_and(|(key, _)| Some(key) == ticket);
        let acts = self.outbox.of(person).filter(|owed| owed.act.ops.iter().any(on_ticket));
        Ok(OfficeMessage::Accepted { acts: acts.map(|owed| owed.act.id.clone()).collect() })
    }

    fn start_run(&mut self, id: RunId, runtime: AdapterName, model: ModelName) {
        let Some(mut item) = self.scheduler.remove(id.item) else { return };
        let (now, person) = (self.now, item.person.clone());
        let round = item.round(self.is_overruled(&item));
        let resumed = item.run.take().filter(|run| run.id == id);
        let is_new = resumed.is_none();
        let run = resumed.unwrap_or(Run {
            id,
            runtime,
            model,
            started_at: now,
            ended_at: None,
            state: RunState::Running,
            results: Vec::new(),
            usage: Vec::new(),
            meter: Default::default(),
            parts: 0,
        });
        (item.status, item.offer, item.run) = (ItemStatus::Active, None, Some(run.resumed()));
        item.forget_what_was_offered();
        item.budget_told = false;
        if is_new && item.is_guarded() {
            self.edit_recent_runs(&item, |runs| runs.count(now));
        }
        let (kind, subject, title) = (item.kind, item.subject.clone(), item.title.clone());
        self.tell(Doing::Started { run: id, person: person.clone(), kind, subject, title });
        self.put_item(item);
        self.expect_heartbeat(id.item);
        self.send_unheard(id.item);

        if is_new {
            self.judge_start(id, person, round);
        }
    }

    fn judge_start(&mut self, run: RunId, person: Handle, round: Round) {
        let Some(key) = round.ticket.clone() else { return };
        if round.kind.takes_ticket() && !round.overruled {
            self.edit_ticket(&key, |record| {
                record.last_worker = Some(person.clone());
                record.provenance.assume_assignee(&record.ticket);
            });
        }
        let before = self.standing(Some(&key));
        let (id, actor) =
            (Source::Office.event_id(format_args!("agent.started:{run}")), Actor::Agent { handle: person });
        self.judge(Event { id, at: self.now, actor, echo: None, what: Happening::AgentStarted { round } });
        // A start that changes nothing leaves a silent hand-back nothing to put back.
        if self.standing(Some(&key)) != before {
            // An earlier run may have left it active or in review. Any other status is someone's later word.
            let is_own_doing = before.as_ref().is_some_and(|it| matches!(it.status, Status::Active | Status::Review));
            self.edit_item(run.item, |item| item.before = item.before.take().filter(|_| is_own_doing).or(before));
        }
    }

    pub(super) fn edit_recent_runs(&mut self, item: &Item, edit: impl FnOnce(&mut RecentRuns)) {
        let (person, subject) = item.guard_key();
        let fresh = RecentRuns { person: person.clone(), subject: subject.clone(), starts: Vec::new() };
        let runs = self.scheduler.recent_runs.entry(item.guard_key()).or_insert(fresh);
        edit(runs);
        if runs.starts.is_empty() {
            return self.forget_recent_runs(person, subject);
        }
        self.timers.set(Timer::RecentRuns(person.clone(), subject.clone()), Some(runs.expiry()));
        self.memory.touch(RecordKey::RecentRuns(person, subject));
    }

    pub(super) fn forget_recent_runs(&mut self, person: Handle, subject: Subject) {
        if let Some(RecentRuns { person, subject, .. }) = self.scheduler.recent_runs.remove(&(person, subject)) {
            self.timers.set(Timer::RecentRuns(person.clone(), subject.clone()), None);
            self.memory.touch(RecordKey::RecentRuns(person, subject));
        }
    }

    pub(super) fn expect_heartbeat(&mut self, id: ItemId) {
        self.timers.set(Timer::Stale(id), Some(self.now + self.team.policies.run.stale_after_minutes.duration()));
    }

    pub(super) fn heartbeat(&mut self, person: &Handle, run: RunId) {
        let is_offered = self.scheduler.item(run.item).is_some_and(|item| item.offer == Some(run));
        match self.open_run(person, run).map(|item| item.status) {
            Some(ItemStatus::Active) => self.expect_heartbeat(run.item),
            Some(_) if self.revive(person, run.item) => self.expect_heartbeat(run.item),
            None if is_offered => {}
            _ => {
                let reason = "The office no longer counts on this run.".to_owned();
                self.send(person, OfficeMessage::Stop { run, reason });
            }
        }
    }

    /// Lets a stale run go on, since it was only out of touch, unless its lane has been given to another run.
    fn revive(&mut self, person: &Handle, id: ItemId) -> bool {
        self.withdraw_offers(person);
        let has_room = self.scheduler.item(id).is_some_and(|item| self.scheduler.has_room_for(&self.team, item));
        if has_room {
            self.edit_item(id, |item| {
                (item.status, item.lapsed, item.interrupted) = (ItemStatus::Active, false, false);
                item.run = item.run.take().map(Run::resumed);
            });
            self.send_unheard(id);
        }
        has_room
    }

    pub(super) fn go_stale(&mut self, id: ItemId, due: Timestamp) {
        if self.scheduler.item(id).is_some_and(|item| item.offer.is_some()) {
            self.log(Level::Warn, format!("scheduler: the offer of work item {id} was not answered"));
            self.edit_item(id, Item::requeue);
            return;
        }
        let Some(item) = self.scheduler.item(id).filter(|item| item.run_in(RunState::Running).is_some()) else {
            return;
        };
        if self.now.since(due) > Self::heartbeat_interval(&self.team) {
            // The office itself was asleep, or its clock jumped.
            return self.expect_heartbeat(id);
        }
        let again = item.lapsed && !item.is_halted();
        self.log(Level::Warn, format!("scheduler: work item {id} has gone without a heartbeat"));
        self.end_run(id, RunState::Stale);
        self.edit_item(id, |item| item.lapsed = true);
        if again {
            self.block(id, "Its agent stopped answering twice while running it.".to_owned());
        } else {
            self.journal(id, JournalKind::Office, "The agent stopped answering, so this is offered again.");
            self.run_again_first(id);
        }
    }

    pub(super) fn decline(&mut self, id: ItemId) {
        self.end_run(id, RunState::Declined);
        self.edit_item(id, |item| item.reoffered = false);
        self.run_again_first(id);
    }

    /// Puts an item whose run was cut short at the head of its queue, unless it was stopped meanwhile.
    pub(super) fn run_again_first(&mut self, id: ItemId) {
        let Some(item) = self.scheduler.item(id) else { return };
        if let Some(stop) = item.stop.clone() {
            return self.end_stopped(id, stop);
        }
        let place = self.scheduler.first_place(item);
        self.edit_item(id, |item| {
            item.requeue();
            (item.place, item.interrupted) = (place, true);
        });
    }

    pub(super) fn fail(&mut self, id: ItemId, error: &str) {
        self.end_run(id, RunState::Failed);
        self.journal(id, JournalKind::Office, &format!("The run failed: {error}"));
        let Some(mut item) = self.scheduler.remove(id) else { return };
        item.requeue();
        (item.failures, item.interrupted) = (item.failures + 1, false);
        item.not_before = self.now + retry_delay(&self.team, item.failures);
        let (failures, stop) = (item.failures, item.stop.clone());
        let gives_up = failures >= self.team.policies.retry.max_failures;
        if let Some(run) = &item.run {
            let retry_at = (!gives_up && stop.is_none()).then_some(item.not_before);
            let (person, subject) = (item.person.clone(), item.subject.clone());
            self.tell(Doing::Failed { run: run.id, person, subject, error: error.to_owned(), retry_at });
        }
        if !gives_up && stop.is_none() && !std::mem::replace(&mut item.failure_told, true) {
            self.report(&item, Outcome::Failed);
        }
        self.put_item(item);
        if let Some(stop) = stop {
            self.end_stopped(id, stop);
        } else if gives_up {
            let times = if failures == 1 { "time" } else { "times" };
            self.block(id, format!("failed {failures} {times}: {}", first_line(error, 500)));
        }
    }

    /// Closes the books on an item's latest run.
    pub(super) fn end_run(&mut self, id: ItemId, state: RunState) {
        let now = self.now;
        self.timers.set(Timer::Stale(id), None);
        let ended = self.edit_item(id, |item| {
            let run = item.run.as_mut()?;
            (run.state, run.ended_at) = (state, Some(now));
            run.parts += u32::from(state != RunState::Ending);
            Some((run.clone(), item.person.clone(), item.subject.clone()))
        });
        if let Some((run, person, subject)) = ended.flatten().filter(|_| state != RunState::Ending) {
            self.record_run(person, subject, run.clone());
            self.memory.shelve(Record::Run(run));
        }
    }

    /// Blocks an item on the scheduler's own word. It is then reported like a blocked hand-back.
    pub(super) fn block(&mut self, id: ItemId, reason: String) {
        let Some(mut item) = self.scheduler.remove(id) else { return };
        item.requeue();
        (item.status, item.failures, item.reason) = (ItemStatus::Blocked, 0, Some(reason.clone()));
        self.journal(id, JournalKind::Office, &format!("Blocked: {reason}"));
        self.log(
            Level::Warn,
            format!("scheduler: blocked work item {id} of {}: {}", item.person, first_line(&reason, 200)),
        );
        let (person, subject) = (item.person.clone(), item.subject.clone());
        self.tell(Doing::SetAside { item: id, person, subject, reason: reason.clone() });
        let late = item.late.take().filter(|&(trigger, _)| trigger == Trigger::Human);
        self.put_item(item.clone());
        self.report(&item, Outcome::GivenUp(&reason));
        self.hand_back_for(&item, HandBackStatus::Blocked, reason);
        self.close_superseded(&item, HandBackStatus::Blocked);
        self.follow_up_on_late(&item, late);
    }

    /// Hands back, in its agent's name, an item that no run will end.
    pub(super) fn hand_back_for(&mut self, item: &Item, status: HandBackStatus, reason: String) {
        let id =
            Source::Office.event_id(format_args!("agent.handed_back:{}:{status}:{}", item.id, self.books.numbered));
        let actor = Actor::Agent { handle: item.person.clone() };
        let ending = Ending::new(status, reason, item.before.clone());
        let what = Happening::AgentHandedBack { round: item.round(false), ending };
        self.record(Source::Office, Event { id, at: self.now, actor, echo: None, what });
    }
}
