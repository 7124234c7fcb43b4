//! Calling off work that is no longer wanted.

use super::reports::Outcome;
use super::timers::Timer;
use super::{Doing, Office};
use crate::act::Act;
use crate::ids::{Handle, ItemId, Login, Subject, TicketKey};
use crate::pipeline::Sequel;
use crate::policies::{Edits, MERGED_FEEDBACK};
use crate::protocol::OfficeMessage;
use crate::pull_request::{CheckState, PrState};
use crate::scheduler::{Item, RunState, Stopped};
use crate::team::System;
use crate::ticket::Status;
use crate::work::{Feedback, FeedbackKind, HandBackStatus, ItemStatus, JournalKind, WorkKind};
use crate::world::{MergeOutcome, TicketRecord};

impl Office {
    /// Calls off the items on a subject that what has happened since has left with nothing to do.
    pub(super) fn call_off_moot(&mut self, subject: &Subject) {
        for id in self.scheduler.about(subject).map(|item| item.id).collect::<Vec<_>>() {
            self.call_off_if_moot(id);
        }
    }

    /// Cancels such an item, or turns it into the round that is still called for. Says whether it did either.
    pub(super) fn call_off_if_moot(&mut self, id: ItemId) -> bool {
        let Some(item) = self.scheduler.item(id) else { return true };
        let is_merged =
            item.subject.pr().and_then(|id| self.world.pr(id)).is_some_and(|pr| pr.state == PrState::Merged);
        let is_said = |feedback: &Feedback| feedback.kind != FeedbackKind::Check;
        if is_merged && item.status == ItemStatus::Queued && needs_an_open_pr(item.kind) {
            let mut heard = item.wakes.feedback.iter().chain(item.late.iter().flat_map(|(_, late)| &late.feedback));
            if item.kind != WorkKind::Review && heard.any(is_said) {
                self.edit_item(id, |item| {
                    item.requeue();
                    item.wakes.feedback.retain(is_said);
                    (item.kind, item.wakes.instructions) = (WorkKind::MergedFeedback, vec![MERGED_FEEDBACK.to_owned()]);
                });
                self.journal(id, JournalKind::Instruction, MERGED_FEEDBACK);
                return true;
            }
        }
        let Some(reason) = self.why_moot(item) else { return false };
        if self.still_holds_ticket(item) {
            self.hand_back_for(&item.clone(), HandBackStatus::Silent, reason.clone());
        }
        self.cancel(id, reason);
        true
    }

    /// Whether an earlier run of an item took its ticket, and neither a person nor another round has taken it since.
    fn still_holds_ticket(&self, item: &Item) -> bool {
        let mut on_ticket = item.ticket.iter().flat_map(|key| self.scheduler.on_ticket(key));
        item.before.is_some()
            && !self.is_overruled(item)
            && !on_ticket.any(|other| other.status == ItemStatus::Active && other.kind.takes_ticket())
    }

    fn why_moot(&self, item: &Item) -> Option<String> {
        use WorkKind::*;

        let pr = item.subject.pr().and_then(|id| self.world.pr(id));
        let standing = || self.standing(item.ticket.as_ref());
        // A parked item with a ticket says why that is blocked, and goes when the ticket closes.
        let can_go = item.status == ItemStatus::Queued || (item.is_parked() && item.ticket.is_none());
        match (item.kind, pr) {
            _ if !can_go => None,
            (Assigned | Unblocked, _) if self.is_overruled(item) => standing().map(|now| {
                let holder = now.assignee.as_ref().map_or("nobody", |login| login.as_str());
                format!("{} is now {}, with {holder}.", item.subject, now.status)
            }),
            (TicketClosed, _) => {
                standing().filter(|now| !now.status.is_closed()).map(|_| "Its ticket is open again.".to_owned())
            }
            (kind, Some(pr)) if needs_an_open_pr(kind) && !pr.is_open() => {
                Some(format!("{} is no longer open.", pr.id))
            }
            // Other wakes may have been folded in, and those still stand.
            _ if item.wakes.instructions.len() > 1 => None,
            (CiFailed, Some(pr)) if CheckState::overall(&pr.checks) == Some(CheckState::Passed) => {
                Some(format!("The checks on {} pass now.", pr.id))
            }
            (MergeChecksFailed, Some(pr)) if pr.merge.as_ref()?.outcome == MergeOutcome::Passed => {
                Some(format!("The checks after the merge of {} pass now.", pr.id))
            }
            _ => None,
        }
    }

    /// An event is judged on a later read, so a stranger's assignment may have been taken for an earlier event's.
    pub(super) fn call_off_assignment(&mut self, key: &TicketKey, to: &Login) {
        let Some(agent) = self.team.agent(System::Tracker, to) else { return };
        let unstarted = self.scheduler.on_ticket(key).filter(|item| item.person == agent.handle && item.run.is_none());
        for id in unstarted.filter(|item| item.kind == WorkKind::Assigned).map(|item| item.id).collect::<Vec<_>>() {
            self.cancel(id, format!("{key} was assigned by someone who is not trusted."));
        }
    }

    /// Ends the work on a ticket of everyone but `except`. A running round is interrupted, or else left to end.
    pub(super) fn stop_work(&mut self, key: &TicketKey, except: Option<&Handle>, notice: &str, interrupt: bool) {
        let stopped = self.scheduler.on_ticket(key).filter(|item| Some(&item.person) != except);
        let running = |item: &Item| item.run_in(RunState::Running).map(|run| run.id);
        let stopped: Vec<_> = stopped.map(|item| (item.id, item.person.clone(), item.status, running(item))).collect();
        for (id, person, status, run) in stopped {
            if status != ItemStatus::Active {
                self.cancel(id, notice.to_owned());
                continue;
            }
            self.journal(id, JournalKind::Office, notice);
            self.edit_item(id, |item| {
                // An interruption cannot be taken back.
                let interrupt = interrupt || item.stop.as_ref().is_some_and(|stop| stop.interrupt);
                item.stop = Some(Stopped { notice: notice.to_owned(), interrupt, halt: None });
            });
            if let Some(run) = run.filter(|_| interrupt) {
                self.send(&person, OfficeMessage::Stop { run, reason: notice.to_owned() });
            }
        }
    }

    /// The start of a round that was called off can land after someone has reopened its ticket, and leave that active
    /// with nobody on it. This moves it back.
    pub(super) fn undo_late_start(&mut self, key: &TicketKey, person: &Handle, back_to: Status) {
        let is_left = |ticket: &TicketRecord| {
            let holder = ticket.assignee.as_ref().and_then(|login| self.team.agent(System::Tracker, login));
            ticket.status == Status::Active && ticket.pullable && holder.is_some_and(|agent| agent.handle == *person)
        };
        let has_landed = self.world.ticket(key).is_some_and(|it| is_left(it) && it.provenance.is_moved_by_act(it));
        let is_worked_on = self.scheduler.on_ticket(key).any(|item| item.status != ItemStatus::Blocked);
        if !has_landed || is_worked_on || back_to.is_closed() || back_to == Status::Unmapped {
            return;
        }
        let ticket = self.world.projected(key).filter(|ticket| is_left(ticket));
        if let Some(op) = ticket.and_then(|ticket| Edits::of(&ticket).move_to(back_to).into_op()) {
            let act = Act { id: self.act_id("undo"), ops: vec![op] };
            self.owe(person, None, act);
        }
    }

    /// Lets the rounds on a reopened ticket that were left to end go on as if it had never closed.
    pub(super) fn lift_stops(&mut self, key: &TicketKey) {
        let stopped = self.scheduler.on_ticket(key).filter(|it| it.stop.as_ref().is_some_and(|stop| !stop.interrupt));
        for id in stopped.map(|item| item.id).collect::<Vec<_>>() {
            self.journal(id, JournalKind::Office, &format!("{key} is open again."));
            self.edit_item(id, |item| item.stop = None);
        }
    }

    /// Cancels an item. If its agent is still at it, its next heartbeat is answered with a stop.
    pub(super) fn cancel(&mut self, id: ItemId, reason: String) {
        let Some(mut item) = self.scheduler.remove(id) else { return };
        self.timers.set(Timer::Stale(id), None);
        self.journal(id, JournalKind::Office, &format!("Canceled: {reason}"));
        let (person, subject) = (item.person.clone(), item.subject.clone());
        self.tell(Doing::SetAside { item: id, person, subject, reason: reason.clone() });
        if let Some(event) = item.wakes.events.first() {
            self.add_to_trace(event.clone(), Sequel::ItemCanceled { item: id, reason: reason.clone() });
        }
        // Whoever waits for a blocked item has heard how it ended.
        let is_awaited = !item.status.is_closed() && item.status != ItemStatus::Blocked;
        (item.status, item.offer, item.reason) = (ItemStatus::Canceled, None, Some(reason.clone()));
        self.put_item(item.clone());
        if is_awaited {
            self.report(&item, Outcome::CalledOff(&reason));
        }
        self.withdraw_questions(&item);
    }
}

fn needs_an_open_pr(kind: WorkKind) -> bool {
    use WorkKind::*;
    matches!(kind, ReviewFeedback | Rebase | CiFailed | Merge | Review)
}
