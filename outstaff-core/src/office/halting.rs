//! A human stops a work item. It keeps its worktree and its session, and waits for a human's word.

use super::timers::Timer;
use super::{Doing, Office};
use crate::act::Act;
use crate::event::Event;
use crate::failure::Failure;
use crate::ids::{ItemId, Login, Subject};
use crate::policies::{Edits, Wake};
use crate::protocol::OfficeMessage;
use crate::scheduler::{Halt, Item, RunState, Stopped};
use crate::team::System;
use crate::ticket::{Status, TicketEdit};
use crate::verbs::{lookup, within_team};
use crate::work::{ItemStatus, JournalKind, Trigger, WorkKind};

/// Whoever gives an order.
pub(super) struct Steerer {
    pub(super) name: String,
    pub(super) login: Option<Login>,
}

impl Office {
    /// The human of this identity, or else the first. A team that lists none can still be steered.
    pub(super) fn steerer(&self, identity: Option<&str>) -> Result<Steerer, Failure> {
        if identity.is_none() && self.team.humans().is_empty() {
            return Ok(Steerer { name: "the operator".to_owned(), login: None });
        }
        let human = &self.team.humans()[lookup::human(&self.team, identity)?];
        Ok(Steerer { name: human.name.clone(), login: human.identities.tracker.clone() })
    }

    /// An item that can still be stopped or told something.
    pub(super) fn steerable(&self, id: ItemId) -> Result<&Item, Failure> {
        let is_called_off = |item: &Item| item.stop.is_some() && !item.is_halted();
        match self.scheduler.item(id).filter(|item| !item.status.is_closed()) {
            Some(item) if item.status == ItemStatus::Active && is_called_off(item) => {
                Err(Failure::new("work.over", format!("{id} is ending already. `ost work show {id}` says why.")))
            }
            Some(item) => Ok(item),
            None if (1..=self.books.items).contains(&id.0) => Err(Failure::new(
                "work.over",
                format!("{id} is over. A comment on its ticket or pull request starts a new round."),
            )),
            None => Err(Failure::new("work.not_found", format!("There is no work item {id}. `ost work` lists them."))),
        }
    }

    pub(super) fn halt(&mut self, id: ItemId, by: Steerer) -> Result<String, Failure> {
        let item = self.steerable(id)?.clone();
        if item.is_ending() {
            return Err(Failure::new("work.over", format!("{id} has just been handed back, so nothing runs.")));
        }
        let go_on = format!("`ost work tell {id} TEXT` has it go on.");
        if item.is_halted() && item.status == ItemStatus::Blocked {
            // What was said before this second stop must not have it go on either.
            let now = self.now;
            self.edit_item(id, |item| {
                item.stop.iter_mut().flat_map(|stop| &mut stop.halt).for_each(|halt| halt.at = now)
            });
            return Ok(format!("{id} is stopped already. {go_on}"));
        }
        // Someone waits for the answer of these, and there is nothing to take up again.
        let can_go_on = !matches!(item.kind, WorkKind::Chat | WorkKind::Question);
        let halt = can_go_on.then_some(Halt { by: by.login, at: self.now, lifted: false });
        let stop = Stopped { notice: format!("Stopped by {}.", by.name), interrupt: true, halt };
        self.edit_item(id, |item| item.stop = Some(stop.clone()));
        self.absorb_queued(&item);
        let state = match item.run_in(RunState::Running) {
            Some(run) => {
                let is_heard = self.send(&item.person, OfficeMessage::Stop { run: run.id, reason: stop.notice });
                if is_heard { "is being stopped".to_owned() } else { format!("stops once {} is back", item.person) }
            }
            None => {
                self.end_stopped(id, stop);
                "is stopped".to_owned()
            }
        };
        Ok(if can_go_on { format!("{id} {state}, and keeps its work. {go_on}") } else { format!("{id} {state}.") })
    }

    /// What is queued on the same work would start as soon as the round has ended.
    fn absorb_queued(&mut self, stopped: &Item) {
        let same_work =
            self.scheduler.about(&work_of(stopped)).filter(|it| it.person == stopped.person && it.id != stopped.id);
        let queued = same_work.filter(|it| it.status == ItemStatus::Queued && carries_on(it.kind));
        for other in queued.filter(|_| carries_on(stopped.kind)).cloned().collect::<Vec<_>>() {
            self.edit_item(stopped.id, |item| item.receive(other.trigger, other.wakes));
            self.cancel(other.id, format!("It waits with {}, which is stopped.", stopped.id));
        }
    }

    /// Deals with a stopped item that no longer runs.
    pub(super) fn end_stopped(&mut self, id: ItemId, Stopped { notice, halt, .. }: Stopped) {
        let Some(halt) = halt else {
            let item = self.scheduler.item(id).cloned();
            self.cancel(id, notice);
            if let Some(Item { person, ticket: Some(key), before: Some(before), .. }) = item {
                self.undo_late_start(&key, &person, before.status);
            }
            return;
        };
        self.journal(id, JournalKind::Office, &notice);
        if halt.lifted {
            self.edit_item(id, |item| (item.stop, item.not_before) = (None, Default::default()));
            return self.run_again_first(id);
        }
        self.timers.set(Timer::Stale(id), None);
        let reason = format!("{notice} Its work is kept: `ost work tell {id} TEXT` has it go on.");
        let set_aside = |item: &mut Item| {
            item.requeue();
            (item.status, item.failures, item.reason) = (ItemStatus::Blocked, 0, Some(reason.clone()));
            item.interrupted = item.run.is_some();
            item.clone()
        };
        let Some(item) = self.edit_item(id, set_aside) else { return };
        self.reply(&item, &notice);
        self.say_so_on_ticket(&item, halt.by, &notice);
        self.tell(Doing::SetAside { item: id, person: item.person, subject: item.subject, reason });
    }

    /// The ticket goes to whoever stopped the work, and not to the PM, who would start it again.
    fn say_so_on_ticket(&mut self, item: &Item, human: Option<Login>, notice: &str) {
        let ticket = item.ticket.as_ref().and_then(|key| self.world.projected(key));
        let Some(ticket) = ticket.filter(|ticket| !ticket.status.is_closed()) else { return };
        let holder = ticket.assignee.as_ref().and_then(|login| self.team.agent(System::Tracker, login));
        let is_held = item.kind.takes_ticket()
            && matches!(ticket.status, Status::Ready | Status::Active)
            && holder.is_some_and(|agent| agent.handle == item.person)
            && !self.scheduler.on_ticket(&ticket.key).any(|it| it.holds_lane() && it.kind.takes_ticket());
        let (mut edits, mut ways) = (Edits::of(&ticket), format!("`ost work tell {} TEXT`", item.id));
        if is_held {
            edits = edits.move_to(Status::Blocked).assign(human.as_ref().or(ticket.requester.as_ref()));
            ways = format!("a comment here, or {ways},");
        }
        let note = format!("{notice} My work so far is kept, and {ways} has me go on.");
        let op = edits.with(TicketEdit::Note(within_team(&self.team, System::Tracker, &note))).into_op();
        let act = Act { id: self.act_id("stop"), ops: Vec::from_iter(op) };
        self.owe(&item.person, item.wakes.events.first(), act);
        if is_held {
            self.edit_ticket(&ticket.key, |record| record.note_blocked(item.person.clone()));
        }
    }

    /// The stopped item that a wake belongs to. Only a human's has it run again; any other waits in it.
    pub(super) fn halted_item_for(&self, wake: &Wake, event: &Event) -> Option<ItemId> {
        let pr = wake.subject.pr().and_then(|id| self.world.pr(id));
        let work = pr.and_then(|pr| pr.ticket.clone()).map_or_else(|| wake.subject.clone(), Subject::Ticket);
        let takes_it = |item: &&Item| {
            let is_elsewhere = event.trigger() == Trigger::Human && item.subject != wake.subject;
            item.is_halted() && item.person == wake.person && carries_on(item.kind) && !is_elsewhere
        };
        self.scheduler.about(&work).filter(|_| carries_on(wake.kind)).find(takes_it).map(|item| item.id)
    }
}

fn work_of(item: &Item) -> Subject {
    item.ticket.clone().map_or_else(|| item.subject.clone(), Subject::Ticket)
}

/// Whether such a round takes the work itself further, and does not only talk about it.
pub(super) fn carries_on(kind: WorkKind) -> bool {
    kind.takes_ticket() || kind == WorkKind::Merge
}
